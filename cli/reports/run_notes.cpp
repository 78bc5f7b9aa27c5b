// The sentences in a run's report.

#include <fmt/ranges.h>

#include <set>

#include "cli/phrases/links.h"
#include "cli/reports/run_parts.h"
#include "harness/metrics/terms.h"
#include "netem/base/sorted.h"

namespace netplay {
namespace {

/// The sum of the two configured delays, such as "80ms". Empty if a direction has no delay or replays a ping log.
std::string round_trip_as_configured(const Json& link) {
  Nanos round_trip_ns = 0;
  for (const Direction direction : kDirections) {
    const Json& keys = link_keys_of(link, direction);
    if (!keys["delay"].is_text() || keys["ping_log"].is_text()) return "";
    round_trip_ns += parse_time(keys["delay"].text());
  }
  return format_time(round_trip_ns);
}

double dropped_percent(const LinkFigures& link) {
  double dropped = 0;
  for (const auto& [cause, packets] : link.dropped) dropped += packets;
  return dropped > 0 ? 100 * dropped / link.sent : 0;
}

bool is_over_stream(const RunResult& run) {
  return find_transport(run.scenario["transport.name"].text()).above_limit == AboveLimit::kStream;
}

/// Without a stream transport, a lost packet affects only a few ticks or frames. If the metric is over three times the
/// loss rate, the text says that loss is not the only cause.
std::string loss_effect_text(const RunResult& run, Metric metric, double loss_percent, std::string_view of_what) {
  const bool is_beyond_loss = run[metric].value > 3 * loss_percent && !is_over_stream(run);
  return fmt::format("{} of {}{}.", human(run[metric].value, "%"), of_what,
                     is_beyond_loss ? ", which is more than loss explains" : "");
}

std::string lost_commands_text(const RunResult& run, double loss_percent) {
  if (!run["inputs_lost"].value || loss_percent == 0) return "";
  if (run["inputs_lost"].value > 0)
    return " The host never applied " + loss_effect_text(run, "inputs_lost", loss_percent, "commands");
  const double copies = run.has_source(kSimulated) ? run.scenario["inputs.redundancy"].number() : 1;
  if (copies < 2 || is_over_stream(run)) return " No command was lost.";
  return fmt::format(" No command was lost, because each is sent in up to {} packets.", copies);
}

/// Explains what the packet loss did to the game. Empty if no packet was dropped.
std::string loss_text(const RunResult& run) {
  const double down = dropped_percent(run.link.down);
  const double up = dropped_percent(run.link.up);
  if (down + up == 0) return "";
  if (run.is_peer_to_peer() && !run.has_source(kSimulated)) return human(up, "%") + " of packets were dropped.";
  if (run.is_peer_to_peer()) {
    return human(up, "%") +
           " of packets were dropped. Peers send an input until it is acknowledged, so a loss only makes "
           "it late. They stalled for " +
           loss_effect_text(run, "ticks_stalled", up, "their ticks");
  }
  std::string text =
      fmt::format("The link dropped {} of packets going down and {} going up.", human(down, "%"), human(up, "%"));
  if (is_over_stream(run)) text += " The transport resends each lost packet, and later data waits for it.";
  text += lost_commands_text(run, up);
  if (const Number lost = run["snapshots_lost"].value; lost > 0)
    text += fmt::format(" {} of snapshots never arrived.", human(lost, "%"));
  if (const Number dry = run["frames_unbuffered"].value; dry && down > 0) {
    text += dry == 0 ? " The interpolation buffer hid every gap."
                     : " The interpolation buffer was empty in " +
                           loss_effect_text(run, "frames_unbuffered", down, "frames");
  }
  return text;
}

std::vector<ReportNote> cause_notes(const RunResult& run) {
  std::vector<ReportNote> notes;
  const auto count_of = [&](const Term& cause) { return run.correction_causes.at(cause.name).value.value_or(0); };
  std::vector<Term> causes(kCauseTerms.begin(), kCauseTerms.end());
  std::erase_if(causes, [&](const Term& cause) { return run.correction_causes.find(cause.name) == nullptr; });
  sort_stably(causes, std::greater(), count_of);
  for (const Term& cause : causes) {
    const Named<double>* fields = run.correction_fields.find(cause.name);
    if (fields == nullptr || fields->empty()) continue;
    const bool is_simulated = run.has_source(kSimulated);
    notes.push_back({notes.empty() ? "Corrections" : "",
                     fmt::format("{} {} cause \"{}\": {}.", exact_number(count_of(cause)),
                                 is_simulated ? "with" : "with the likely", cause.name, cause.meaning)});
    // After a lost command any field may differ first, so that would point at the wrong thing.
    if (is_simulated || (run.fields.size() > 1 && cause.name != name_of(Cause::kInput)))
      notes.back().text +=
          fmt::format(" The field that differed first was most often {}.",
                      printable(std::ranges::max_element(*fields, {}, &Named<double>::value_type::second)->first));
  }
  return notes;
}

std::string fields_text(const RunResult& run) {
  constexpr std::size_t kMaxFieldsShown = 8;
  std::vector<std::pair<double, std::string>> parts;
  for (const auto& [name, figures] : run.fields)
    if (const Number percent = figures.at("mispredicted").value; percent > 0) parts.emplace_back(*percent, name);
  if (parts.empty() || (!run.has_source(kSimulated) && run.fields.size() == 1)) return "";
  sort_stably(parts, std::greater(), &std::pair<double, std::string>::first);
  const auto phrase = [](const auto& part) { return printable(part.second) + " " + human(part.first, "%"); };
  const char* simulated_checks = run.is_peer_to_peer() ? "rollbacks" : "reconciliations";
  return fmt::format("Percentage of {} in which a field was mispredicted: {}.",
                     run.has_source(kSimulated) ? simulated_checks : "commands",
                     join_first(to_strings(parts, phrase), kMaxFieldsShown));
}

/// Reports the largest warm-up packet, if it was over 1.5 times the size of any packet in the measured time.
std::string joining_text(const RunResult& run) {
  std::vector<std::string> sentences;
  for (const Direction direction : kDirections) {
    const Figure& sizes = run[traffic_metrics(direction).packet_size];
    if (!sizes.max || sizes.warmup <= 1.5 * *sizes.max) continue;
    sentences.push_back(fmt::format("The largest packet on the way {} was {}, in the warm-up.", name_of(direction),
                                    human(sizes.warmup, "B")));
  }
  return join(sentences, " ");
}

std::string host_player_text(const RunResult& run) {
  const auto host = std::ranges::find_if(run.clients, &ClientResult::is_host);
  if (host == run.clients.end()) return "";
  if (run.has_source(kSimulated))
    return "Client #0 is the host's own player. It has no link, so the figures of all clients are those of the guests.";
  return fmt::format(
      "The server's own player counts as client #{}. It has no link, which lowers the means of delay and error.",
      host->id);
}

std::string worst_text(const RunResult& run) {
  if (run.worst_moments.empty()) return "";
  const CorrectionMoment& moment = run.worst_moments[0];
  return fmt::format("The largest correction was {}, for client #{} at {:.1f}s{}{}.", human(moment.size_m, "m"),
                     moment.client, moment.seconds,
                     run.has_multiple_seeds ? fmt::format(" of seed {}", moment.seed) : "",
                     moment.cause ? fmt::format(", with cause \"{}\"", name_of(*moment.cause)) : "");
}

std::string bytes_text(const TrafficTotals& traffic) {
  constexpr std::size_t kCategoriesShown = 3;
  if (traffic.wire_bytes == 0) return "";
  std::vector<ByteCategory> parts = byte_breakdown(traffic, false);
  parts.resize(std::min(parts.size(), kCategoriesShown));
  parts.push_back({"headers", traffic.header_bytes});
  sort_stably(parts, std::greater(), &ByteCategory::bytes);
  const auto phrase = [&](const ByteCategory& part) {
    return fmt::format("{} {:.0f}%", part.name, 100 * part.bytes / traffic.wire_bytes);
  };
  return join(to_strings(parts, phrase), ", ");
}

}  // namespace

Named<std::vector<std::size_t>> groups_by_link(const RunResult& run) {
  std::set<std::size_t> groups;
  for (const ClientResult& client : run.clients)
    if (!client.is_host) groups.insert(client.group);
  Named<std::vector<std::size_t>> links;
  for (const std::size_t group : groups) {
    const Json& link = link_of_group(run.scenario, group);
    // Between peers, both directions use the worse of `down` and `up`, so their sum is not the round trip.
    const std::string round_trip = run.is_peer_to_peer() && link.has("down") ? "" : round_trip_as_configured(link);
    links.slot(both_directions_as_configured(link) + (round_trip.empty() ? "" : "; round trip " + round_trip))
        .push_back(group);
  }
  return links;
}

std::vector<ReportNote> link_notes(const RunResult& run) {
  if (!run.has_source(kHasPackets)) return {};
  const Named<std::vector<std::size_t>> links = groups_by_link(run);
  std::vector<ReportNote> notes;
  for (const auto& [link, groups] : links) {
    const std::string whose = links.size() > 1 ? fmt::format("bots[{}]: ", fmt::join(groups, ", ")) : "";
    notes.push_back({notes.empty() ? "Link settings" : "", whose + link});
  }
  if (const Json& uplink = run.scenario["host.bandwidth"]; !uplink.is_null())
    notes.push_back({"", "host's uplink " + setting_text(uplink)});
  if (const Json& own = run.scenario["host.link"]; !own.is_null())
    notes.push_back({"", "and the host's link: " + both_directions_as_configured(own)});
  const Number down_ms = run.link.down.delay.mean;
  const Number up_ms = run.link.up.delay.mean;
  const std::string round_trip = "; round trip " + (down_ms && up_ms ? human(*down_ms + *up_ms, "ms") : "-");
  const std::string whose = links.size() > 1 ? "all groups together: " : "";
  if (run.is_peer_to_peer()) {
    notes.push_back({"Link measured", whose + "between peers " + link_as_measured(run.link.up) + round_trip});
  } else {
    notes.push_back({"Link measured", whose + "down " + link_as_measured(run.link.down)});
    notes.push_back({"", "up " + link_as_measured(run.link.up) + round_trip});
  }
  if (!run.live) return notes;
  std::ranges::copy(clock_notes(run.live->clock, run.scenario, run.has("connections_opened")),
                    std::back_inserter(notes));
  if (run.live->has_outside_server)
    notes.push_back({"Server",
                     "already running, so its probes were not read. For the figures that need them, add --logs, and "
                     "give those logs and the server's own to netplay measure"});
  return notes;
}

std::vector<ReportNote> explanation_notes(const RunResult& run) {
  std::vector<ReportNote> notes{{"Loss", loss_text(run)},
                                {"Fields", fields_text(run)},
                                {"Worst", worst_text(run)},
                                {"Joining", joining_text(run)},
                                {"Connecting", connections_text(run)},
                                {"Host", host_player_text(run)},
                                {"Bytes down", run.is_peer_to_peer() ? "" : bytes_text(run.traffic.down)},
                                {"Bytes up", bytes_text(run.traffic.up)}};
  const std::vector<ReportNote> causes = cause_notes(run);
  notes.insert(notes.begin() + 1, causes.begin(), causes.end());
  std::erase_if(notes, [](const ReportNote& note) { return note.text.empty(); });
  return notes;
}

std::vector<ReportNote> warning_notes(const RunResult& run) {
  const RunCounts& counts = run.counts;
  std::vector<ReportNote> notes;
  if (run.timing) notes.push_back({run.timing->deepest_rollback ? "CPU" : "Host", timing_text(*run.timing)});
  if (counts.values_clamped.count > 0) {
    notes.push_back(
        {"Note",
         fmt::format("{} left the declared range and were clamped when sent, so errors may be understated. First: {}.",
                     counted(as_number(counts.values_clamped.count), "value"),
                     printable(counts.values_clamped.first))});
  }
  if (counts.movement_rounded_away_percent >= 10) {
    notes.push_back(
        {"Note", fmt::format("Rounding undid {:.0f}% of the players' movement, so errors may be understated. "
                             "Declare a finer precision for their position.",
                             *counts.movement_rounded_away_percent)});
  }
  if (const double late = as_number(counts.snapshots_refused.late);
      late > 0.05 * run["snapshot_size"].count.value_or(0)) {
    notes.push_back({"Note", counted(late, "snapshot packet") +
                                 " came late or twice, and could not be used; snapshots_lost does not count them."});
  }
  if (counts.samples_unmeasured > 0) {
    notes.push_back({"Note", exact_number(as_number(counts.samples_unmeasured)) +
                                 " samples are left out, because the true state at their time was not recorded."});
  }
  if (run.live && run.live->repeats == false) {
    notes.push_back({"Note",
                     "The game gave other figures when it played the same seed again. netplay check, with the same "
                     "flags, shows where two runs first differ."});
  }
  for (ReportNote& note : notes) note.style = Style::kWarning;
  for (const Finding& finding : run.findings) notes.push_back(finding_note(finding));
  return notes;
}

}  // namespace netplay
