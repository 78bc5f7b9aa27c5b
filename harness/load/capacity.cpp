
#include "harness/load/read_parts.h"
#include "harness/wire/message_channel.h"
#include "harness/wire/peer_packet.h"
#include "netem/os/resources.h"

namespace netplay {

namespace {

/// Rough, and on the high side: what each client holds of what it sees, and the host's and the observer's histories.
double memory_needed_bytes(const Scenario& scenario) {
  const Schema& schema = scenario.schema;
  const double radius_m = scenario.snapshots.interest_radius_m;
  const double side_m = 2 * schema.half_extent_m();
  const double seen_share = radius_m > 0 ? std::min(1.0, 2 * kPi * radius_m * radius_m / (side_m * side_m)) : 1;
  const double snapshots_in_flight =
      std::min(64.0, 8 + 2 * to_seconds(scenario.longest_delay_ns) * scenario.rates.send_hz);
  const double history_ticks =
      scenario.rates.tick_hz * (2 + to_seconds(scenario.lag_compensation.history_ns + 4 * scenario.longest_delay_ns +
                                               4 * scenario.interpolation.max_delay_ns));
  const double commands_held = scenario.rates.tick_hz * (1 + 4 * to_seconds(scenario.longest_delay_ns));
  double client_bytes =
      150e3 + commands_held * (300 + 16.0 * (schema.player().layout.value_count + schema.input.word_count));
  double host_bytes = 0;
  for (const Kind& kind : schema.kinds) {
    const double state_bytes = 8.0 * kind.layout.word_count;
    const double samples_bytes = 32.0 * static_cast<double>(scenario.interpolation.buffer_snapshots);
    client_bytes +=
        seen_share * kind.capacity * (450 + samples_bytes + state_bytes + snapshots_in_flight * (32 + state_bytes / 2));
    host_bytes += kind.capacity * (200 + 3 * state_bytes + 32 * history_ticks);
  }
  return host_bytes + client_bytes * scenario.player_count();
}

/// Each peer keeps every tick of its window, and the observer what it first predicted for each.
double memory_among_peers_bytes(const Scenario& scenario) {
  double world_bytes = 0;
  for (const Kind& kind : scenario.schema.kinds) world_bytes += kind.capacity * (64 + 8.0 * kind.layout.value_count);
  return world_bytes * scenario.player_count() * 2 * as_number(scenario.rollback.window_ticks + 8);
}

void check_fits_transport(const Layered& layered, const Scenario& scenario, std::string_view what, std::int64_t bytes,
                          std::string_view cure) {
  const Transport& transport = scenario.transport;
  const bool refuses = transport.kind->above_limit == AboveLimit::kRefused;
  const std::int64_t most_bytes = refuses ? transport.max_payload_bytes
                                          : kMaxFragments * (transport.max_payload_bytes - kOwnFragmentHeaderBytes) / 2;
  if (bytes <= most_bytes) return;
  throw Contradiction("{} can reach {} B, and {} cannot carry an unreliable message over {} B; {}", what, bytes,
                      layered.cite("transport.name"), most_bytes, cure);
}

void check_sizes(const Layered& layered, const Scenario& scenario) {
  const Protocol protocol(scenario);
  const SnapshotSettings& snapshots = scenario.snapshots;
  check_fits_transport(layered, scenario, "a client's packet", protocol.client_packet.largest_bytes,
                       "lower inputs.redundancy, or make the fields smaller");
  if (snapshots.oversize == Oversize::kFragment) {
    check_fits_transport(layered, scenario, "a snapshot", protocol.largest_snapshot_bytes(),
                         "set snapshots.oversize to split or prioritize");
  }
  if (snapshots.oversize == Oversize::kPrioritize)
    check_fits_transport(layered, scenario, "a snapshot", snapshots.budget_bytes, "lower snapshots.budget");
  for (const Kind& kind : scenario.schema.kinds) {
    const bool beside_player = snapshots.oversize == Oversize::kPrioritize;
    const std::int64_t bytes = protocol.largest_snapshot_of_one_bytes(kind, beside_player);
    check_fits_transport(layered, scenario, "a snapshot of one " + kind.name, bytes, "make its fields smaller");
    if (beside_player && bytes > snapshots.budget_bytes) {
      throw Contradiction(
          "a snapshot of one {} beside the client's own player takes {} B, over the "
          "snapshots.budget of {} B; raise the budget, or make the fields smaller",
          kind.name, bytes, snapshots.budget_bytes);
    }
  }
  for (const MessageSpec& message : scenario.messages) {
    const std::int64_t most_bytes = kMaxMessageParts * message_part_bytes(scenario.transport);
    if (message.size_bytes <= most_bytes) continue;
    throw Contradiction("the size of the message {} is over {} B, the most that {} packets hold at {}", message.name,
                        most_bytes, kMaxMessageParts, layered.cite("transport.max_payload"));
  }
}

}  // namespace

void check_capacity(const Layered& layered, const Scenario& scenario) {
  const bool has_host = scenario.has(kHasHost);
  if (has_host) {
    check_sizes(layered, scenario);
  } else {
    check_fits_transport(layered, scenario, "a peer's packet", peer_packet(scenario).largest_bytes,
                         "lower rollback.window or rollback.input_delay, or make the inputs smaller");
  }
  const double needed_bytes = has_host ? memory_needed_bytes(scenario) : memory_among_peers_bytes(scenario);
  const double limit_bytes = memory_limit_bytes();
  if (needed_bytes <= limit_bytes) return;
  throw InputError(
      "{} and {} entities would need about {:.1f} GiB of memory, and {:.1f} GiB is available; "
      "use fewer, or {}",
      layered.cite("players"), scenario.schema.slot_count() - scenario.player_count(), needed_bytes / 0x1p30,
      limit_bytes / 0x1p30, has_host ? "set snapshots.interest_radius" : "lower rollback.window");
}

}  // namespace netplay
