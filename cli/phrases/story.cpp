#include "cli/phrases/story.h"

#include "cli/phrases/units.h"
#include "harness/metrics/terms.h"

namespace netplay {
namespace {

using Sentences = std::vector<std::string>;

constexpr double kLongDelaySeconds = 0.3;  ///< A delay this long in one direction hurts any game.

std::string capitalized(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

/// Joins parts as "a, b and c". After the fourth it says how many more there are.
std::string listed(Sentences parts) {
  constexpr std::size_t kMaxParts = 4;
  if (parts.size() > kMaxParts + 1) {
    parts[kMaxParts] = fmt::format("{} more", parts.size() - kMaxParts);
    parts.resize(kMaxParts + 1);
  }
  if (parts.size() < 2) return join(parts, "");
  return join(std::span(parts).first(parts.size() - 1), ", ") + " and " + parts.back();
}

/// Names the commands that have this fate, as in "commands 720 to 734 and 740". Empty if there are none.
std::string commands_with(const Moment& moment, CommandFate fate) {
  constexpr std::size_t kMaxRuns = 4;
  std::vector<std::pair<double, double>> runs;
  const Moment::Command* telling = moment.telling_command();
  std::size_t last_before_error = 0;
  bool continues = false;
  for (const Moment::Command& command : moment.commands) {
    if (command.fate == fate && !continues) runs.emplace_back(command.number, command.number);
    continues = command.fate == fate;
    if (continues) runs.back().second = command.number;
    if (&command == telling && !runs.empty()) last_before_error = runs.size() - 1;
  }
  if (runs.empty()) return "";
  const auto run_text = [](const auto& run) {
    return run.first == run.second ? fmt::format("{:.0f}", run.first)
                                   : fmt::format("{:.0f} to {:.0f}", run.first, run.second);
  };
  if (runs.size() > kMaxRuns)
    return fmt::format("{} commands (including {})", std::ranges::count(moment.commands, fate, &Moment::Command::fate),
                       run_text(runs[last_before_error]));
  return (runs.size() == 1 && runs[0].first == runs[0].second ? "command " : "commands ") +
         listed(to_strings(runs, run_text));
}

std::string span_text(double seconds) { return human(1000 * seconds, "ms"); }

/// How long each packet that arrived took, in seconds, from the shortest to the longest.
std::vector<double> delays_of(const Moment& moment, Direction direction) {
  std::vector<double> delays;
  for (const Moment::Packet& packet : moment.packets)
    if (packet.direction == direction && packet.arrived) delays.push_back(*packet.arrived - packet.sent);
  std::ranges::sort(delays);
  return delays;
}

const char* reason_for_drop(std::string_view fate) {
  constexpr auto kReasons = std::to_array<const char*>({"by random loss", "by the link's full queue", "as corrupt",
                                                        "in the outage", "by the full queue of the host's link",
                                                        "for exceeding the MTU", "at an old address"});
  static_assert(kReasons.size() == kDropCauseNames.size());
  const auto index = static_cast<std::size_t>(std::ranges::find(kDropCauseNames, fate) - kDropCauseNames.begin());
  return index < kReasons.size() ? kReasons[index] : "by the link";
}

/// Such as "18 packets going up were dropped in the outage". Empty if none was dropped.
std::string drops_text(const Moment& moment, Direction direction) {
  Named<double> by_fate;
  double all = 0;
  for (const Moment::Packet& packet : moment.packets) {
    if (packet.direction != direction || packet.arrived) continue;
    by_fate.slot(packet.fate) += 1;
    all += 1;
  }
  if (all == 0) return "";
  const auto reason = [&](const auto& fate) {
    return (by_fate.size() > 1 ? exact_number(fate.second) + " " : "") + reason_for_drop(fate.first);
  };
  return fmt::format("{}{} going {} {} dropped{} {}", moment.packets_left_out > 0 ? "at least " : "",
                     counted(all, "packet"), name_of(direction), all == 1 ? "was" : "were",
                     by_fate.size() > 1 ? ":" : "", listed(to_strings(by_fate, reason)));
}

void tell_uplink(Sentences& story, const Moment& moment, const MomentCast& cast) {
  const std::string drops = drops_text(moment, Direction::kUp);
  const std::string lost = commands_with(moment, CommandFate::kLost);
  if (!drops.empty() && !lost.empty()) {
    story.push_back(
        fmt::format("{}, {} the {} never applied {}", drops, cast.is_real_game ? "and" : "so", cast.host(), lost));
  } else if (!lost.empty()) {
    story.push_back(fmt::format("the {} never applied {}{}", cast.host(), lost,
                                cast.has_packets ? ", although no packet going up was dropped in this time" : ""));
  } else if (!drops.empty()) {
    const Moment::Incident* correction = moment.largest_correction();
    const bool is_harmless = !moment.commands.empty() && !cast.has_peers &&
                             std::ranges::none_of(moment.commands, &Moment::Command::is_lost) &&
                             (correction == nullptr || correction->cause != Cause::kInput);
    story.push_back(drops + (is_harmless ? ", but no command was lost" : ""));
  }
  if (const std::string overflowed = commands_with(moment, CommandFate::kQueueFull); !overflowed.empty())
    story.push_back("the host's full queue dropped " + overflowed);
  if (const auto made_up = std::ranges::count(moment.incidents, IncidentType::kMadeUpCommand, &Moment::Incident::type))
    story.push_back(
        fmt::format("the host had no command for {}, and used a substitute", counted(as_number(made_up), "tick")));
}

/// Tells how long packets took, and the longest wait for one, if those are long or uneven.
void tell_delays(Sentences& story, const Moment& moment, Direction direction) {
  const std::vector<double> delays = delays_of(moment, direction);
  if (delays.empty()) return;
  const double usual = delays[delays.size() / 4];
  if (delays.back() > std::min(usual + std::max(usual / 2, 0.05), kLongDelaySeconds))
    story.push_back(fmt::format("packets going {} took from {} to {}", name_of(direction), span_text(delays.front()),
                                span_text(delays.back())));
  if (direction == Direction::kUp || delays.size() < 3 || moment.packets_left_out > 0) return;
  std::vector<double> arrivals;
  for (const Moment::Packet& packet : moment.packets)
    if (packet.direction == direction && packet.arrived) arrivals.push_back(*packet.arrived);
  std::ranges::sort(arrivals);
  std::size_t longest = 1;
  const auto wait_before = [&](std::size_t index) { return arrivals[index] - arrivals[index - 1]; };
  for (std::size_t index = 2; index < arrivals.size(); ++index)
    if (wait_before(index) > wait_before(longest)) longest = index;
  const double mean_wait = (arrivals.back() - arrivals.front() - wait_before(longest)) / as_number(arrivals.size() - 2);
  if (wait_before(longest) > std::max(2.5 * mean_wait, 0.1))
    story.push_back(
        fmt::format("nothing arrived for {}, until {:.2f} s", span_text(wait_before(longest)), arrivals[longest]));
}

/// Tells how long commands took, if the link does not explain that.
void tell_input_delay(Sentences& story, const Moment& moment, const MomentCast& cast) {
  std::vector<double> delays;
  for (const Moment::Command& command : moment.commands)
    if (command.applied) delays.push_back(*command.applied - command.predicted);
  if (delays.empty() || cast.has_peers) return;
  std::ranges::sort(delays);
  const std::vector<double> on_link = delays_of(moment, Direction::kUp);
  const double median = delays[delays.size() / 2];
  const double link_median = on_link.empty() ? 0 : on_link[on_link.size() / 2];
  if (median < (on_link.empty() ? kLongDelaySeconds : link_median + constant("late_command"))) return;
  story.push_back(
      fmt::format("the {} applied a typical command {} after it was predicted{}", cast.host(), span_text(median),
                  on_link.empty() ? "" : ", although a typical packet took only " + span_text(link_median)));
}

void tell_prediction(Sentences& story, const Moment& moment, const MomentCast& cast) {
  const Moment::Command* telling = moment.telling_command();
  if (telling == nullptr || telling->differing.empty()) return;
  const bool is_corrected = moment.largest_correction() != nullptr;
  bool was_right = false;
  for (const Moment::Command& earlier : std::span(moment.commands.data(), telling))
    if (earlier.applied) was_right = earlier.differing.empty();
  const std::string fields = fmt::format("the field{} {}", telling->differing.size() > 1 ? "s" : "",
                                         listed(to_strings(telling->differing, printable)));
  std::string how = was_right ? "went wrong" : "was wrong";
  if (!(was_right && is_corrected) && telling->error_m > constant("min_correction"))
    how = fmt::format("had an error of {}, and {}", human(telling->error_m, "m"), how);
  story.push_back(fmt::format("at {} {:.0f}, the prediction {} in {}", cast.command(), telling->number, how, fields));
  if (!is_corrected) story.emplace_back("no correction moved the player");
}

/// What led to a correction: the snapshot that had just arrived, a reconciliation or a rollback.
std::string corrector_of(const Moment& moment, const Moment::Incident& correction, const MomentCast& cast) {
  if (cast.has_peers) return fmt::format("a rollback at {:.2f} s", correction.seconds);
  Number arrived;
  for (const Moment::Packet& packet : moment.packets)
    if (packet.carries.starts_with("snapshot") && packet.arrived <= correction.seconds)
      arrived = std::max(arrived, packet.arrived);
  return arrived > correction.seconds - 0.05 ? fmt::format("the snapshot that arrived at {:.2f} s", *arrived)
                                             : fmt::format("the reconciliation at {:.2f} s", correction.seconds);
}

void tell_corrections(Sentences& story, const Moment& moment, const MomentCast& cast) {
  const auto count_of = [&](IncidentType type) {
    return as_number(std::ranges::count(moment.incidents, type, &Moment::Incident::type));
  };
  if (const Moment::Incident* deepest = moment.largest(IncidentType::kRollback))
    story.push_back(fmt::format("the peer made {}, of up to {}", counted(count_of(IncidentType::kRollback), "rollback"),
                                counted(deepest->size.value_or(0), "tick")));
  const Moment::Incident* largest = moment.largest_correction();
  if (largest == nullptr) return;
  const char* way = largest->is_backward.value_or(false) ? "back" : "forward";
  story.push_back(fmt::format("{} moved the player {} {}", corrector_of(moment, *largest, cast),
                              largest->is_backward ? way : "by", human(largest->size, "m")));
  if (const double all = count_of(IncidentType::kCorrection); all > 1)
    story.push_back(fmt::format("that was the largest of {} corrections", all));
  if (largest->cause && !cast.has_peers) {
    const Term& cause = kCauseTerms[static_cast<std::size_t>(*largest->cause)];
    story.push_back(
        fmt::format("its cause {} \"{}\": {}", cast.is_real_game ? "seems to be" : "is", cause.name, cause.meaning));
  }
}

}  // namespace

std::string event_text(const Moment::PlannedEvent& event) {
  std::string when = fmt::format("from {:.2f} s on", event.from);
  if (event.until == event.from)
    when = fmt::format("at {:.2f} s", event.from);
  else if (event.until)
    when = fmt::format("from {:.2f} to {:.2f} s", event.from, *event.until);
  const std::string subject = printable(event.subject);
  const std::string link = fmt::format("the {}link{}", event.direction ? name_of(*event.direction) : "",
                                       subject.empty() ? "" : " of " + subject);
  const std::string who = subject.empty() ? "this player" : subject;
  constexpr auto kTexts = std::to_array<std::string_view>(
      {"An event changed {0}", "An outage cut {0}", "A stall held the packets on {0}", "A hitch froze {1}",
       "An event displaced {1}", "A join started {1}", "A leave ended {1}", "A rebind gave {1} a new address"});
  static_assert(kTexts.size() == names_of(EventType()).size());
  return fmt::format(fmt::runtime(kTexts[static_cast<std::size_t>(event.type)]), link, who) + " " + when;
}

std::string story_of(const Moment& moment, const MomentCast& cast) {
  constexpr std::size_t kMaxEventsTold = 4;
  Sentences story =
      to_strings(std::span(moment.events).first(std::min(moment.events.size(), kMaxEventsTold)), event_text);
  const auto is_cut_short = [&](const Moment::PlannedEvent& event) {
    return event.from < moment.from || event.until.value_or(HUGE_VAL) > moment.until;
  };
  if (std::ranges::any_of(moment.events, is_cut_short))
    story.push_back(
        fmt::format("what follows covers only the time from {:.2f} to {:.2f} s", moment.from, moment.until));
  tell_uplink(story, moment, cast);
  tell_delays(story, moment, Direction::kUp);
  tell_input_delay(story, moment, cast);
  if (const std::string drops = drops_text(moment, Direction::kDown); !drops.empty()) story.push_back(drops);
  tell_delays(story, moment, Direction::kDown);
  if (const Moment::Incident* unused = moment.largest(IncidentType::kUnusedPackets))
    story.push_back(fmt::format("after a loss, newer packets arrived, but the client used none for {}, until {:.2f} s",
                                human(unused->size, "ms"), unused->seconds));
  tell_prediction(story, moment, cast);
  tell_corrections(story, moment, cast);
  if (moment.packets.empty() && moment.commands.empty())
    story.push_back(fmt::format("this {} has no packets and no {}s in this time", cast.player(), cast.command()));
  if (story.empty())
    story.push_back(fmt::format("{}{}", cast.has_packets ? "no packet was dropped or held up" : "no command was lost",
                                moment.commands.empty() ? "" : ", and the player was not corrected"));
  return join(to_strings(story, capitalized), ". ") + ".";
}

std::string packet_fate_text(const Moment::Packet& packet) {
  return packet.arrived ? "delivered" : "dropped: " + printable(packet.fate);
}

std::string field_values_text(const std::vector<Number>& values) {
  constexpr std::size_t kMaxValues = 4;
  const auto text_of = [](const Number& value) {
    return value ? fmt::format("{}", significant(*value, 6) + 0.0) : "NaN";
  };
  return values.empty() ? "-" : join_first(to_strings(values, text_of), kMaxValues);
}

std::string inspect_flags(const MomentPlace& place, bool with_seed) {
  return fmt::format(" --client {} --at {}s{}", place.client, place.seconds,
                     with_seed ? fmt::format(" --seed {}", place.seed) : "");
}

std::string inspect_instruction(const RunResult& run, const MomentPlace& place) {
  const bool can_replay = run.repeats().value_or(true);
  const char* source = run.has_source(kHasPackets) ? "the folder that --logs saved" : "the same logs";
  return fmt::format("netplay inspect{}{}, with {}", run.phase ? " --phase " + printable(run.phase->name) : "",
                     inspect_flags(place, can_replay && run.has_multiple_seeds),
                     can_replay ? "the scenario and the flags of this run" : source);
}

}  // namespace netplay
