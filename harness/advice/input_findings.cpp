// Findings on commands, and on the state that they are replayed from.

#include "harness/advice/adviser.h"
#include "harness/wire/protocol.h"

namespace netplay {
namespace {

double commands_per_packet(const Adviser& run) {
  return std::ceil(run.scenario.rates.tick_hz / run.scenario.rates.input_hz - 1e-9);
}

/// The highest inputs.redundancy that fits in one packet, and in the client's bandwidth.
double max_redundancy(const Adviser& run, std::uint32_t client) {
  constexpr double kMaxRedundancy = 64;
  const Scenario& scenario = run.scenario;
  double growth =
      as_number(scenario.transport.max_payload_bytes) / as_number(Protocol(scenario).client_packet.largest_bytes);
  for (const LinkPhase& phase : scenario.players[client].link.up->phases) {
    const double capacity = capacity_kbit_per_s(phase.settings, scenario);
    if (capacity > 0) growth = std::min(growth, capacity / run.metric(client, "up_bandwidth", Statistic::kMax));
  }
  return std::min(kMaxRedundancy, std::floor(growth * scenario.inputs.redundancy));
}

/// Whether the client's clock runs faster than time dilation, which is at most 8%, can correct.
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
  run.add({percent, rough_percent(percent) + " of corrections came from state that is rounded only in packets",
           "correction_distance", Advice(run.scenario).set("prediction.snap_state", true)});
}

void find_queue_overflow(Adviser& run) {
  constexpr Nanos kLongestSensibleQueue = 2 * kSecond;
  const InputSettings& inputs = run.scenario.inputs;
  const auto breach = run.find_breach("inputs_overflowed", [&](std::uint32_t client, double overflowed) {
    if (sends_too_fast(run, client) || overflowed < run.metric(client, "inputs_lost") / 2) return 0.0;
    // After an outage, a stream delivers all the delayed commands at once, as a stall does.
    const bool floods = run.scenario.longest_hold_ns > kLongestSensibleQueue ||
                        (run.scenario.transport.is_stream() && run.connectivity.percent_packets_cut(client) > 0);
    return floods ? overflowed - run.connectivity.percent_time_cut(client, Direction::kUp) : overflowed;
  });
  if (!breach) return;
  const double held =
      to_seconds(std::min(run.scenario.longest_hold_ns, kLongestSensibleQueue)) * run.scenario.rates.tick_hz;
  // After a lost or late packet, the new commands of two packets arrive at once.
  const double burst = std::ceil(held) + 2 * (commands_per_packet(run) - 1) + 2 * inputs.target_depth;
  const double deeper = std::min(4096.0, std::max(2.0 * inputs.queue_commands, burst));
  run.add({breach->weight, "A full queue on the host dropped " + breach->percent_of("commands"), "inputs_lost",
           Advice(run.scenario).raise("inputs.queue_commands", inputs.queue_commands, deeper), breach->client});
}

void find_lost_inputs(Adviser& run) {
  // A stream resends lost packets, so redundancy cannot help.
  if (run.scenario.transport.is_stream()) return;
  const int redundancy = run.scenario.inputs.redundancy;
  // The host skips the commands that a packet overtakes, unless that packet holds them too.
  const auto copies_for = [&](std::uint32_t client) {
    constexpr int kMaxCopiesAgainstLoss = 16;
    const LinkQuality& link = run.links.of(client, Direction::kUp);
    const double overtaken = std::ceil(link.overtake_ms / 1000 * run.scenario.rates.input_hz);
    return std::min(std::min(link.tries_needed(0.001), kMaxCopiesAgainstLoss) + overtaken, max_redundancy(run, client));
  };
  const auto breach = run.find_breach("inputs_lost", [&](std::uint32_t client, double lost) {
    // More copies do not help in an outage, and a full queue would drop the commands that they save.
    const double overflowed = run.metric(client, "inputs_overflowed");
    const double by_chance = lost - overflowed - run.connectivity.percent_packets_cut(client, Direction::kUp);
    if (overflowed > by_chance || sends_too_fast(run, client)) return 0.0;
    const LinkQuality& link = run.links.of(client, Direction::kUp);
    const bool is_the_links_doing = link.overtake_ms > 0 || 100 * link.chance_all_lost(redundancy) >= by_chance / 10;
    return copies_for(client) > redundancy && is_the_links_doing ? by_chance : 0;
  });
  if (!breach) return;
  const double input_percent = run.percent_caused_by(Cause::kInput);
  const bool explains_corrections =
      input_percent >= 10 && !breach->client && breach->fixable_percent >= 0.8 * breach->measured_percent;
  const InputSettings& inputs = run.scenario.inputs;
  const double copies = max_over_clients(breach->affected_clients, copies_for);
  // The commands that one packet recovers all arrive at once, so the queue must hold them.
  const double burst = std::min(4096.0, (copies - 1) * commands_per_packet(run) + inputs.target_depth);
  run.add({breach->weight,
           explains_corrections ? rough_percent(input_percent) + " of corrections came from lost inputs"
                                : breach->percent_of("commands") + " were lost",
           "inputs_lost",
           Advice(run.scenario)
               .raise("inputs.redundancy", redundancy, copies)
               .raise("inputs.queue_commands", inputs.queue_commands, burst),
           breach->client});
}

void find_starved_queue(Adviser& run) {
  const double input_percent = run.percent_caused_by(Cause::kInput);
  if (run.scenario.inputs.on_starved == OnStarved::kWait || input_percent < 20) return;
  const auto breach = run.find_breach("ticks_starved", [&](std::uint32_t client, double starved) {
    return starved < 2 * run.metric(client, "inputs_lost")
               ? 0
               : starved - run.connectivity.percent_time_cut(client, Direction::kUp);
  });
  if (!breach) return;
  const double delay_tail_ms = max_over_clients(breach->affected_clients, [&](std::uint32_t client) {
    return run.links.of(client, Direction::kUp).delay_tail_ms;
  });
  const int depth = run.scenario.inputs.target_depth;
  const double deeper = depth + std::max(1.0, std::ceil(delay_tail_ms / 1000 * run.scenario.rates.tick_hz));
  if (deeper >= run.scenario.inputs.queue_commands) return;
  run.add({breach->weight,
           fmt::format("The host made up a command on {}, and {} of corrections came from inputs",
                       breach->percent_of("ticks"), rough_percent(input_percent)),
           "ticks_starved", Advice(run.scenario).raise("inputs.target_depth", depth, deeper), breach->client});
}

void find_late_queue(Adviser& run) {
  const double usual_depth = run.scenario.inputs.target_depth + commands_per_packet(run);
  const std::uint32_t worst =
      run.client_with_most([&](std::uint32_t client) { return run.metric(client, "queue_depth", Statistic::kP50); });
  const bool of_all = run.metric("queue_depth", Statistic::kP50) >= usual_depth + run.threshold();
  const Figures& holder = of_all ? static_cast<const Figures&>(run.result) : run.result.clients[worst];
  const double depth = holder["queue_depth"].p50.value_or(0);
  if (!of_all && depth < usual_depth + run.kind.info().thresholds.of_one) return;
  run.add(
      {depth - usual_depth,
       fmt::format("The host's queue{} stays {} commands deep, so input is applied {:.0f} ms late",
                   of_all ? "" : fmt::format(" for client {}", worst), depth, holder["input_delay"].p50.value_or(0)),
       "input_delay.p50", Advice(run.scenario).set("inputs.steering", true),
       of_all ? std::nullopt : std::optional(worst)});
}

}  // namespace netplay
