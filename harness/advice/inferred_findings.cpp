// Findings that name a fault in a real game's netcode. They rest on the clues that harness/probe/ collects.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

/// The clues that show a fault: those of all clients together, or else those of the first client that shows it alone.
struct Witness {
  const ClientMeasurements* clues = nullptr;
  std::optional<std::uint32_t> client{};

  std::string name() const { return client ? fmt::format("client {}", *client) : "the clients"; }
  std::string whose() const { return client ? fmt::format("client {}'s", *client) : "the"; }
};

std::optional<Witness> find_witness(const Adviser& run, const auto& shows_fault) {
  if (shows_fault(run.pooled(), run.threshold())) return Witness{&run.pooled()};
  for (const ClientMeasurements& client : run.measurements.clients)
    if (shows_fault(client, run.kind.info().thresholds.of_one)) return Witness{&client, client.id};
  return std::nullopt;
}

std::optional<Witness> find_prediction_fault(const Adviser& run, PredictionFault fault) {
  const PredictionFault of_all = run.pooled().prediction_clues.fault();
  if (of_all != PredictionFault::kNone && of_all != fault) return std::nullopt;
  return find_witness(run, [&](const ClientMeasurements& each, double /*threshold*/) {
    return each.prediction_clues.fault() == fault;
  });
}

void report_with_advice(Adviser& run, const char* metric, const std::string& evidence,
                        std::optional<std::uint32_t> client) {
  run.report(metric, fmt::format("{}. {}", evidence, run.kind.info().advice), client);
}

std::string percent_of(double part, double whole) { return rough_percent(100 * part / whole); }

std::string field_names(const std::vector<std::string>& names) {
  return join_first(to_strings(names, [](const std::string& name) { return "`" + name + "`"; }), 3);
}

std::string size_text(double bytes) {
  return bytes < 1e6 ? fmt::format("{} kB", significant(bytes / 1e3, 3))
                     : fmt::format("{} MB", significant(bytes / 1e6, 3));
}

/// Names the message that most of an overload consists of, as in ", mostly the message `level`". It may be empty.
std::string message_behind(const Adviser& run, const Overload& overload) {
  const Named<ProbedMessage>& messages = run.measurements.probed_messages;
  const auto peak_of = [&](const auto& named) { return named.second.peak_bytes[overload.direction]; };
  const auto largest = std::ranges::max_element(messages, {}, peak_of);
  if (largest == messages.end() || 2 * peak_of(*largest) < std::min(overload.wire_bytes, overload.bits_per_second / 8))
    return "";
  return fmt::format(", mostly the message `{}`", largest->first);
}

}  // namespace

void infer_replay_off_by_one(Adviser& run) {
  const std::optional<Witness> witness = find_prediction_fault(run, PredictionFault::kOffByOne);
  if (!witness) return;
  const PredictionClues& clues = witness->clues->prediction_clues;
  const bool is_ahead = clues.ahead > clues.behind;
  run.report(
      "prediction_error",
      fmt::format("In {} of {} moves, the prediction is one command {} the server, although no command was lost. "
                  "{}. Also check that both probes of a command print the position after it",
                  percent_of(std::max(clues.ahead, clues.behind), clues.moving_commands), witness->whose(),
                  is_ahead ? "ahead of" : "behind",
                  is_ahead ? "The replay probably repeats the command that the snapshot acknowledges, so start it "
                             "one command later"
                           : "The replay probably skips a command, so replay all those after the one that the "
                             "snapshot acknowledges"),
      witness->client);
}

void infer_differing_code(Adviser& run) {
  const std::optional<Witness> witness = find_prediction_fault(run, PredictionFault::kDifferingCode);
  if (!witness) return;
  const PredictionClues& clues = witness->clues->prediction_clues;
  std::string evidence =
      fmt::format("Each reconciliation corrects {} on {}, and the error then grows again, although no command was lost",
                  field_names(clues.wrong_fields()), witness->name());
  if (clues.has_steady_step_ratio()) {
    const double ratio = clues.step_ratio.percentile(0.5);
    evidence = fmt::format("A command moves the player about {:.0f}% {} on {} than on the server",
                           100 * std::abs(ratio - 1), ratio > 1 ? "further" : "less far", witness->name());
  }
  report_with_advice(run, "prediction_error", evidence, witness->client);
}

void infer_unrewound_state(Adviser& run) {
  const std::optional<Witness> witness = find_prediction_fault(run, PredictionFault::kUnrewoundState);
  if (!witness) return;
  const PredictionClues& clues = witness->clues->prediction_clues;
  // Snapshots that wait in a full link correct errors late.
  if (run.has_reported("saturated_link") && !clues.has_worsening_corrections()) return;
  std::vector<std::string> wrong = clues.wrong_fields();
  const auto is_restored = [&](const std::string& name) { return clues.fields.at(name).is_restored(); };
  if (!std::ranges::all_of(wrong, is_restored)) std::erase_if(wrong, is_restored);
  double persisted = 0;
  for (const auto& [name, field] : clues.fields) persisted = std::max(persisted, field.persisted);
  const std::string symptom =
      clues.has_worsening_corrections()
          ? fmt::format("{:.0f} of {} corrections moved the player away from its true position",
                        clues.worsening_corrections.amount, witness->whose())
          : fmt::format("For {} of {} commands, an error has lasted for longer than a correction takes",
                        percent_of(persisted, clues.commands), witness->whose());
  std::string culprit = fmt::format("The reconciliation seems not to restore {}", field_names(wrong));
  if (wrong.empty())
    culprit = clues.fields.size() > 1 ? "The other fields are right, so the reconciliation seems not to restore "
                                        "`position`, or some state that the probes lack"
                                      : "Add `fields` to the `predict` and `apply` probes, and netplay names the field";
  const char* doubt = "";
  if (wrong.empty() && clues.has_only_small_errors())
    doubt = ". The errors are under 10 cm, so coarse rounding in the snapshots could also cause them";
  else if (wrong.empty() && !clues.has_worsening_corrections() && !clues.never_corrects())
    doubt =
        ". If you already do, the two sides may compute a command differently, or the server pushes the player in a "
        "way that the client does not predict";
  run.report("prediction_error",
             fmt::format("{}, although no command was lost. {}. {}{}", symptom, culprit, run.kind.info().advice, doubt),
             witness->client);
}

void infer_saturated_link(Adviser& run) {
  const Overload& overload = run.measurements.overload;
  if (overload.severity_seconds() < run.threshold()) return;
  const bool is_down = overload.direction == Direction::kDown;
  const double from_seconds = to_seconds(overload.sending.from_ns - run.scenario.measured.from_ns);
  const char* player = run.scenario.has(kHasHost) ? "client" : "peer";
  const std::string link = overload.client
                               ? fmt::format("{}link of {} {}", name_of(overload.direction), player, *overload.client)
                               : fmt::format("server's {}link", name_of(opposite(overload.direction)));
  const std::string evidence = fmt::format(
      "{}, the game sent {}{}. The {} carries {} kbit/s, and needs {:.1f} s for that. {}",
      from_seconds < 0 ? "Before the warm-up ended, as in a join" : fmt::format("From {:.1f} s on", from_seconds),
      size_text(overload.wire_bytes), message_behind(run, overload), link,
      significant(overload.bits_per_second / 1000, 3), 8 * overload.wire_bytes / overload.bits_per_second,
      overload.dropped_packets > 0
          ? fmt::format("Its queue filled up, and dropped {:.0f} packets", overload.dropped_packets)
          : fmt::format("Packets waited up to {:.1f} s in its queue", overload.backlog_seconds));
  const char* client_metric = is_down ? "down_bandwidth.max" : "up_bandwidth.max";
  report_with_advice(run, overload.client ? client_metric : "host_bandwidth.max", evidence, overload.client);
}

void infer_lost_inputs(Adviser& run) {
  const std::optional<Witness> witness = find_witness(run, [&](const ClientMeasurements& each, double threshold) {
    const DeliveryClues& clues = each.delivery_clues;
    // The clues take a command for lost after a few seconds, and the metric waits longer.
    return clues.lost() >= 5 && 100 * clues.lost() >= threshold * clues.commands &&
           each.metrics.ratio("inputs_lost").amount >= clues.lost() / 2;
  });
  if (!witness) return;
  const DeliveryClues& clues = witness->clues->delivery_clues;
  std::vector<std::string> sentences{
      fmt::format("The server never applied {} of {} commands",
                  rough_percent(*witness->clues->metrics.ratio("inputs_lost").value(100)), witness->whose())};
  const auto add_if_common = [&](double count, const char* text) {
    if (count >= 0.2 * clues.lost())
      sentences.push_back(
          fmt::format(fmt::runtime(text), count == clues.lost() ? "all" : percent_of(count, clues.lost())));
  };
  add_if_common(clues.lost_on_link,
                "For {} of those, the link dropped the packet, or let a later one overtake it. Send each command in "
                "more packets, at best "
                "until the server acknowledges it");
  add_if_common(clues.lost_unsent,
                "No packet left the client for {} of those, so they were lost before the link. Look for a library that "
                "drops unreliable packets, as ENet's throttle does");
  add_if_common(clues.lost_otherwise,
                run.scenario.is_live()
                    ? "For {} of those, the packet arrived, so the loss is in the game. Check that the client "
                      "sends every command, and that the server does not discard those that come late or together"
                    : "Logs do not show packets, so use netplay live to see whether the link or the game loses them");
  run.report("inputs_lost", join(sentences, ". "), witness->client);
}

void infer_late_queue(Adviser& run) {
  const auto length_ns = [](const ClientMeasurements& each) {
    return length_of(each.delivery_clues.longest_late_run.applied);
  };
  const ClientMeasurements& worst = *std::ranges::max_element(run.measurements.clients, {}, length_ns);
  if (to_seconds(length_ns(worst)) < run.threshold()) return;
  const DeliveryClues::LateRun& late = worst.delivery_clues.longest_late_run;
  const Nanos origin_ns = run.scenario.measured.from_ns;
  const std::string event = run.scenario.describe_event(worst.id, late.applied.from_ns, constant_ns("max_probe_gap"));
  report_with_advice(
      run, "input_delay",
      fmt::format("From {:.1f} s to {:.1f} s, client {}'s commands took {:.0f} ms to cross the link, and then waited "
                  "{:.0f} ms more until the server applied them{}",
                  to_seconds(late.applied.from_ns - origin_ns), to_seconds(late.applied.until_ns - origin_ns), worst.id,
                  *late.link_ms.value(), *late.wait_ms.value(), event.empty() ? "" : ". That began " + event),
      worst.id);
}

void infer_held_up_stream(Adviser& run) {
  const double seconds = to_seconds(length_of(run.scenario.measured)) * run.scenario.repeat;
  const std::optional<Witness> witness = find_witness(run, [&](const ClientMeasurements& each, double threshold) {
    const DeliveryClues& clues = each.delivery_clues;
    const double clients = &each == &run.pooled() ? run.scenario.player_count() : 1;
    return clues.held_pauses.amount >= 3 && 2 * clues.held_pauses.amount >= clues.held_pauses.base &&
           clues.held_ms.amount / 10 >= threshold * clients * seconds;
  });
  if (!witness) return;
  const DeliveryClues& clues = witness->clues->delivery_clues;
  run.report("frames_frozen",
             fmt::format("After {:.0f} of {:.0f} losses, newer packets reached {}, and stayed unused for {:.0f} ms on "
                         "average. The snapshots behind a lost one wait until it is resent. {}",
                         clues.held_pauses.amount, clues.held_pauses.base, witness->name(), *clues.held_ms.value(),
                         run.scenario.transport.kind->is_tcp()
                             ? "TCP always does that, so send snapshots over UDP, WebTransport or WebRTC if you can"
                             : run.kind.info().advice),
             witness->client);
}

void infer_stutter(Adviser& run) {
  const std::optional<Witness> witness = find_witness(run, [](const ClientMeasurements& each, double threshold) {
    const FreezeClues& clues = each.freeze_clues;
    return clues.frozen.amount >= 10 && clues.frozen.value(100) >= threshold && clues.freeze_ms.base > 0;
  });
  if (!witness || run.has_reported("stale_entity") || run.has_reported("unserved_client")) return;
  const FreezeClues& clues = witness->clues->freeze_clues;
  const bool jumps = clues.frozen.value(100) >= 20 && clues.lone_moves.value(100) >= 40;
  if (!jumps && run.has_reported("held_up_stream")) return;
  run.report(
      "frames_frozen",
      fmt::format("In {} of {} frames, a moving entity is drawn where it was in the frame before. It stops for "
                  "{:.0f} ms on average{}",
                  rough_percent(*witness->clues->metrics.ratio("frames_frozen").value(100)), witness->whose(),
                  *clues.freeze_ms.value(),
                  jumps ? ", jumps, and stops again. So it moves only when a snapshot arrives. Interpolate in "
                          "every frame between the two snapshots around the time shown, and draw far enough in "
                          "the past to have both"
                        : ", and then moves on. So the interpolation buffer runs empty. Draw further in the past, "
                          "send snapshots more often, or extrapolate through short gaps"),
      witness->client);
}

void infer_stalls(Adviser& run) {
  const Ratio& speed = run.pooled().metrics.ratio("game_speed");
  const double missing_ticks = (speed.base - speed.amount) / as_number(run.measurements.clients.size());
  // The ticks that are confirmed late at the end of a short run are no stall.
  if (speed.value(100).value_or(100) >= run.threshold() || missing_ticks < 10 * run.scenario.repeat ||
      !run.scenario.events.empty())
    return;
  const Histogram& delay_ms = run.measurements.links.up.delay_ms;
  report_with_advice(
      run, "game_speed",
      fmt::format("The game runs at {}% of full speed{}", significant(*speed.value(100), 3),
                  delay_ms.count() == 0 ? ""
                                        : fmt::format(", and 1% of packets take {:.1f} ticks or more to arrive",
                                                      delay_ms.percentile(0.99) / run.tick_ms())),
      {});
}

}  // namespace netplay
