// Findings on commands, and on the state that they are replayed from.

#include "harness/advice/adviser.h"
#include "harness/wire/protocol.h"

namespace netplay {
namespace {

double commands_in_a_batch(const Adviser& run) {
  return std::ceil(run.scenario.rates.tick_hz / run.scenario.rates.input_hz - 1e-9);
}

/// As many as fit in one packet, and in the client's link.
double most_redundancy(const Adviser& run, std::uint32_t client) {
  constexpr double kMost = 64;
  const Scenario& scenario = run.scenario;
  double growth =
      as_number(scenario.transport.max_payload_bytes) / as_number(Protocol(scenario).client_packet.largest_bytes);
  for (const LinkPhase& phase : scenario.players[client].link.up->phases) {
    const double capacity = capacity_kbit_per_s(phase.settings, scenario);
    if (capacity > 0) growth = std::min(growth, capacity / run.metric(client, "up_bandwidth", Statistic::kMax));
  }
  return std::min(kMost, std::floor(growth * scenario.inputs.redundancy));
}

bool sends_too_fast(const Adviser& run, std::uint32_t client) {
  return run.scenario.group_of(client).clock_skew > (run.scenario.inputs.steering ? 0.08 : 0);
}

/// The percentage of corrections that the scenario's own settings cause by replaying from a wrong state, or 0 if they
/// are too few or too small to matter.
double percent_from_inexact_state(const Adviser& run) {
  const double percent = run.percent_caused_by(Cause::kState) - run.percent_unrewound();
  const Number distance_m = run.result.correction_distance_by_cause.at(name_of(Cause::kState));
  return percent < run.threshold() || distance_m < run.metric("correction_distance") / 100 ? 0 : percent;
}

bool is_omitted_field_to_blame(const Adviser& run) {
  const Layout& layout = run.scenario.schema.player().layout;
  const FieldMask field = layout.mask_of(*layout.find(run.field_first_for(Cause::kState)));
  return (run.scenario.prediction.omitted & field) != 0 || run.scenario.prediction.snap_state;
}

}  // namespace

void find_omitted_field(Adviser& run) {
  const double percent = percent_from_inexact_state(run);
  if (percent == 0 || !is_omitted_field_to_blame(run)) return;
  run.add({percent,
           rough_percent(percent) + " of corrections came from replaying without " + run.field_first_for(Cause::kState),
           "correction_distance", Advice(run.scenario).set("prediction.omit", Json::list())});
}

void find_rounded_state(Adviser& run) {
  const double percent = percent_from_inexact_state(run);
  if (percent == 0 || is_omitted_field_to_blame(run)) return;
  run.add({percent, rough_percent(percent) + " of corrections came from state that is rounded only on the wire",
           "correction_distance", Advice(run.scenario).set("prediction.snap_state", true)});
}

void find_queue_overflow(Adviser& run) {
  constexpr Nanos kLongestSensibleQueue = 2 * kSecond;
  const InputSettings& inputs = run.scenario.inputs;
  const auto fault = run.fault_in("inputs_overflowed", [&](std::uint32_t client, double overflowed) {
    if (sends_too_fast(run, client) || overflowed < run.metric(client, "inputs_lost") / 2) return 0.0;
    // A stream delivers all that an outage held up, as a stall does.
    const bool floods = run.scenario.longest_hold_ns > kLongestSensibleQueue ||
                        (run.scenario.transport.is_stream() && run.connectivity.packets_cut_off(client) > 0);
    return floods ? overflowed - run.connectivity.ticks_cut_off(client) : overflowed;
  });
  if (!fault) return;
  const double held =
      to_seconds(std::min(run.scenario.longest_hold_ns, kLongestSensibleQueue)) * run.scenario.rates.tick_hz;
  // After a lost or late packet, two batches come at once.
  const double burst = std::ceil(held) + 2 * (commands_in_a_batch(run) - 1) + 2 * inputs.target_depth;
  const double deeper = std::min(4096.0, std::max(2.0 * inputs.queue_commands, burst));
  run.add({fault->weight, "A full queue on the host dropped " + share_of(*fault, "commands"), "inputs_lost",
           Advice(run.scenario).raise("inputs.queue_commands", inputs.queue_commands, deeper), fault->client});
}

void find_lost_inputs(Adviser& run) {
  // A stream loses nothing by chance.
  if (run.scenario.transport.is_stream()) return;
  const int redundancy = run.scenario.inputs.redundancy;
  // The host skips the commands that a packet overtakes, unless that packet holds them too.
  const auto copies_for = [&](std::uint32_t client) {
    constexpr int kMostAgainstLoss = 16;
    const LinkQuality& link = run.links.of(client, Direction::kUp);
    const double overtaken = std::ceil(link.lead_ms / 1000 * run.scenario.rates.input_hz);
    return std::min(std::min(link.tries_to_outlast(0.001), kMostAgainstLoss) + overtaken, most_redundancy(run, client));
  };
  const auto fault = run.fault_in("inputs_lost", [&](std::uint32_t client, double lost) {
    // More copies do nothing for an outage, and what they save a full queue would drop.
    const double overflowed = run.metric(client, "inputs_overflowed");
    const double by_chance = lost - overflowed - run.connectivity.packets_cut_off(client, Direction::kUp);
    if (overflowed > by_chance || sends_too_fast(run, client)) return 0.0;
    const LinkQuality& link = run.links.of(client, Direction::kUp);
    const bool is_the_links_doing = link.lead_ms > 0 || 100 * link.all_lost(redundancy) >= by_chance / 10;
    return copies_for(client) > redundancy && is_the_links_doing ? by_chance : 0;
  });
  if (!fault) return;
  const double share = run.percent_caused_by(Cause::kInput);
  const bool explains_corrections = share >= 10 && !fault->client && fault->curable >= 0.8 * fault->measured;
  const InputSettings& inputs = run.scenario.inputs;
  const double copies = most_needed(*fault, copies_for);
  // The commands that a packet saves come all at once.
  const double burst = std::min(4096.0, (copies - 1) * commands_in_a_batch(run) + inputs.target_depth);
  run.add({fault->weight,
           explains_corrections ? rough_percent(share) + " of corrections came from lost inputs"
                                : share_of(*fault, "commands") + " were lost",
           "inputs_lost",
           Advice(run.scenario)
               .raise("inputs.redundancy", redundancy, copies)
               .raise("inputs.queue_commands", inputs.queue_commands, burst),
           fault->client});
}

void find_starved_queue(Adviser& run) {
  const double share = run.percent_caused_by(Cause::kInput);
  if (run.scenario.inputs.on_starved == OnStarved::kWait || share < 20) return;
  const auto fault = run.fault_in("ticks_starved", [&](std::uint32_t client, double starved) {
    return starved < 2 * run.metric(client, "inputs_lost") ? 0 : starved - run.connectivity.ticks_cut_off(client);
  });
  if (!fault) return;
  const double spread_ms =
      most_needed(*fault, [&](std::uint32_t client) { return run.links.of(client, Direction::kUp).spread_ms; });
  const int depth = run.scenario.inputs.target_depth;
  const double deeper = depth + std::max(1.0, std::ceil(spread_ms / 1000 * run.scenario.rates.tick_hz));
  if (deeper >= run.scenario.inputs.queue_commands) return;
  run.add({fault->weight,
           fmt::format("The host made up a command on {}, and {} of corrections came from inputs",
                       share_of(*fault, "ticks"), rough_percent(share)),
           "ticks_starved", Advice(run.scenario).raise("inputs.target_depth", depth, deeper), fault->client});
}

void find_late_queue(Adviser& run) {
  const double usual_depth = run.scenario.inputs.target_depth + commands_in_a_batch(run);
  const std::uint32_t worst =
      run.client_with_most([&](std::uint32_t client) { return run.metric(client, "queue_depth", Statistic::kP50); });
  const bool of_all = run.metric("queue_depth", Statistic::kP50) >= usual_depth + run.threshold();
  const Figures& holder = of_all ? static_cast<const Figures&>(run.result) : run.result.clients[worst];
  const double depth = holder["queue_depth"].p50.value_or(0);
  if (!of_all && depth < usual_depth + run.kind.info().thresholds.of_one) return;
  run.add(
      {depth - usual_depth,
       fmt::format("The host's queue{} stays {} commands deep, and input {:.0f} ms late",
                   of_all ? "" : fmt::format(" for client {}", worst), depth, holder["input_delay"].p50.value_or(0)),
       "input_delay.p50", Advice(run.scenario).set("inputs.steering", true),
       of_all ? std::nullopt : std::optional(worst)});
}

}  // namespace netplay
