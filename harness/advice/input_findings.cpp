// Findings on commands, and on the state that they are replayed from.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

double commands_per_packet(const Adviser& run) {
  return std::ceil(run.scenario.rates.tick_hz / run.scenario.rates.input_hz - 1e-9);
}

/// The percentage of corrections that the scenario's own settings cause by replaying from a wrong state, or 0 if they
/// are too few or too small to matter.
double percent_from_inexact_state(const Adviser& run) {
  const double percent = run.percent_caused_by(Cause::kState) - run.percent_unrewound();
  const Number distance_m = run.result.correction_distance_by_cause.at(name_of(Cause::kState));
  return percent < run.threshold() || distance_m < run.metric("correction_distance") / 100 ? 0 : percent;
}

/// The field that most often differed first in the corrections with the cause `state`. There must be one.
const std::string& first_inexact_field(const Adviser& run) {
  const Named<double>& fields = run.result.correction_fields.at(name_of(Cause::kState));
  return std::ranges::max_element(fields, {}, &Named<double>::value_type::second)->first;
}

bool is_omitted_field_to_blame(const Adviser& run) {
  const Layout& layout = run.scenario.schema.player().layout;
  const FieldMask field = layout.mask_of(*layout.find(first_inexact_field(run)));
  return (run.scenario.prediction.omitted & field) != 0 || run.scenario.prediction.snap_state;
}

void add_inexact_state(Adviser& run, double percent, const std::string& cause, const Cure& cure) {
  const double of_state_m = run.result.correction_distance_by_cause.at(name_of(Cause::kState)).value_or(0);
  run.add({percent, rough_percent(percent) + " of corrections came from " + cause, "correction_distance", std::nullopt,
           run.metric("correction_distance") - of_state_m},
          {cure});
}

}  // namespace

void find_omitted_field(Adviser& run) {
  const double percent = percent_from_inexact_state(run);
  if (percent == 0 || !is_omitted_field_to_blame(run) || run.scenario.prediction.omitted == 0) return;
  add_inexact_state(run, percent, "replaying without " + first_inexact_field(run),
                    one_step("prediction.omit", Json::list()));
}

void find_rounded_state(Adviser& run) {
  const double percent = percent_from_inexact_state(run);
  if (percent == 0 || is_omitted_field_to_blame(run)) return;
  add_inexact_state(run, percent, "state that is rounded only in packets", one_step("prediction.snap_state", true));
}

void find_queue_overflow(Adviser& run) {
  const Scenario& scenario = run.scenario;
  auto symptom = run.find_breach("inputs_lost", "commands", [&](std::uint32_t client, double lost) {
    const double overflowed = run.metric(client, "inputs_overflowed");
    if (overflowed < lost / 2) return 0.0;
    // After an outage, a stream delivers all the delayed commands at once, as a long stall does.
    const bool floods = scenario.longest_hold_ns > 2 * kSecond ||
                        (scenario.transport.is_stream() && run.connectivity.percent_packets_cut(client) > 0);
    return floods ? overflowed - run.connectivity.percent_time_cut(client, Direction::kUp) : overflowed;
  });
  if (!symptom) return;
  symptom->text = "A full queue on the host dropped " + symptom->text;
  const double burst = to_seconds(scenario.longest_hold_ns) * scenario.rates.tick_hz + 2 * commands_per_packet(run);
  run.add(*symptom, {raising(scenario.inputs.queue_commands, std::max(burst, 2.0 * scenario.inputs.queue_commands),
                             [](double count) { return setting("inputs.queue_commands", count); })});
}

void find_lost_inputs(Adviser& run) {
  // A stream resends lost packets, so redundancy cannot help.
  if (run.scenario.transport.is_stream()) return;
  auto symptom = run.find_breach("inputs_lost", "commands", [&](std::uint32_t client, double lost) {
    const double overflowed = run.metric(client, "inputs_overflowed");
    const double by_chance = lost - overflowed - run.connectivity.percent_packets_cut(client, Direction::kUp);
    return overflowed > by_chance ? 0 : by_chance;
  });
  if (!symptom) return;
  symptom->text += " were lost";
  const InputSettings& inputs = run.scenario.inputs;
  const auto with_copies = [&](double copies) {
    if (copies > setting_at("inputs.redundancy").max) return Json();
    Json settings = setting("inputs.redundancy", copies);
    // The commands that one packet recovers all arrive at once, so the queue must hold them.
    const double burst = (copies - 1) * commands_per_packet(run) + inputs.target_depth;
    if (burst > inputs.queue_commands) settings.set("inputs.queue_commands", burst);
    return settings;
  };
  run.add(*symptom, {raising(inputs.redundancy, std::max(4, 2 * inputs.redundancy), with_copies)});
}

void find_starved_queue(Adviser& run) {
  const InputSettings& inputs = run.scenario.inputs;
  const double input_percent = run.percent_caused_by(Cause::kInput);
  if (inputs.on_starved == OnStarved::kWait || input_percent < 20) return;
  auto symptom = run.find_breach("ticks_starved", "ticks", [&](std::uint32_t client, double starved) {
    if (starved < 2 * run.metric(client, "inputs_lost")) return 0.0;
    return starved - run.connectivity.percent_time_cut(client, Direction::kUp);
  });
  if (!symptom) return;
  symptom->text = fmt::format("The host made up a command on {}, and {} of corrections came from inputs", symptom->text,
                              rough_percent(input_percent));
  run.add(*symptom, {raising(inputs.target_depth, inputs.target_depth + 2, [&](double depth) {
    return depth < inputs.queue_commands ? setting("inputs.target_depth", depth) : Json();
  })});
}

void find_late_queue(Adviser& run) {
  const double usual_depth = run.scenario.inputs.target_depth + commands_per_packet(run);
  const std::uint32_t worst =
      run.client_with_most([&](std::uint32_t client) { return run.metric(client, "queue_depth", Statistic::kP50); });
  const bool of_all = run.metric("queue_depth", Statistic::kP50) >= usual_depth + run.threshold();
  const Figures& holder = of_all ? static_cast<const Figures&>(run.result) : run.result.clients[worst];
  const double depth = holder["queue_depth"].p50.value_or(0);
  if (run.scenario.inputs.steering || (!of_all && depth < usual_depth + run.kind.info().thresholds.of_one)) return;
  const double delay_ms = holder["input_delay"].p50.value_or(0);
  run.add({depth - usual_depth,
           fmt::format("The host's queue{} stays {} commands deep, so input is applied {:.0f} ms late",
                       of_all ? "" : fmt::format(" for client {}", worst), depth, delay_ms),
           "input_delay.p50", of_all ? std::nullopt : std::optional(worst),
           delay_ms - (depth - usual_depth) * run.tick_ms()},
          {one_step("inputs.steering", true)});
}

}  // namespace netplay
