#include "harness/load/read_parts.h"
#include "harness/wire/message_channel.h"
#include "harness/wire/protocol.h"
#include "netem/os/resources.h"

namespace netplay {
namespace {

/// A rough upper estimate: each client's copies of the entities that it sees, plus the host's and observer's histories.
double memory_needed_bytes(const Scenario& scenario) {
  const Schema& schema = scenario.schema;
  const double radius_m = scenario.snapshots.interest_radius_m;
  const double side_m = 2 * schema.half_extent_m();
  const double seen_fraction = radius_m > 0 ? std::min(1.0, 2 * kPi * radius_m * radius_m / (side_m * side_m)) : 1;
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
    client_bytes += seen_fraction * kind.capacity *
                    (450 + samples_bytes + state_bytes + snapshots_in_flight * (32 + state_bytes / 2));
    host_bytes += kind.capacity * (200 + 3 * state_bytes + 32 * history_ticks);
  }
  return host_bytes + client_bytes * scenario.player_count();
}

/// Each peer keeps a world for every tick of its window, and the observer keeps the first prediction of each.
double memory_among_peers_bytes(const Scenario& scenario) {
  double world_bytes = 0;
  for (const Kind& kind : scenario.schema.kinds) world_bytes += kind.capacity * (64 + 8.0 * kind.layout.value_count);
  return world_bytes * scenario.player_count() * 2 * as_number(scenario.rollback.window_ticks + 8);
}

void check_fits_transport(const MergedSettings& merged, const Scenario& scenario, std::string_view what,
                          std::int64_t bytes, std::string_view remedy) {
  const Transport& transport = scenario.transport;
  const bool refuses = transport.kind->above_limit == AboveLimit::kRefused;
  const std::int64_t max_bytes = refuses ? transport.max_payload_bytes
                                         : kMaxFragments * (transport.max_payload_bytes - kOwnFragmentHeaderBytes) / 2;
  if (bytes <= max_bytes) return;
  throw Contradiction("{} can reach {} B, and {} cannot carry an unreliable message over {} B; {}", what, bytes,
                      merged.describe("transport.name"), max_bytes, remedy);
}

void check_sizes(const MergedSettings& merged, const Scenario& scenario) {
  const Protocol protocol(scenario);
  const SnapshotSettings& snapshots = scenario.snapshots;
  check_fits_transport(merged, scenario, "a client's packet", protocol.client_packet.largest_bytes,
                       "lower inputs.redundancy, or make the fields smaller");
  if (snapshots.oversize == Oversize::kFragment) {
    check_fits_transport(merged, scenario, "a snapshot", protocol.largest_snapshot_bytes(),
                         "set snapshots.oversize to split or prioritize");
  }
  if (snapshots.oversize == Oversize::kPrioritize)
    check_fits_transport(merged, scenario, "a snapshot", snapshots.budget_bytes, "lower snapshots.budget");
  for (const Kind& kind : scenario.schema.kinds) {
    const bool beside_player = snapshots.oversize == Oversize::kPrioritize;
    const std::int64_t bytes = protocol.largest_snapshot_of_one_bytes(kind, beside_player);
    check_fits_transport(merged, scenario, "a snapshot of one " + kind.name, bytes, "make its fields smaller");
    if (beside_player && bytes > snapshots.budget_bytes) {
      throw Contradiction(
          "a snapshot of one {} beside the client's own player takes {} B, over the "
          "snapshots.budget of {} B; raise the budget, or make the fields smaller",
          kind.name, bytes, snapshots.budget_bytes);
    }
  }
  for (const MessageSpec& message : scenario.messages) {
    const std::int64_t max_bytes = kMaxMessageParts * message_part_bytes(scenario.transport);
    if (message.size_bytes <= max_bytes) continue;
    throw Contradiction("the size of the message {} is over {} B, the most that {} packets hold at {}", message.name,
                        max_bytes, kMaxMessageParts, merged.describe("transport.max_payload"));
  }
}

}  // namespace

void check_capacity(const MergedSettings& merged, const Scenario& scenario) {
  const bool has_host = scenario.has(kHasHost);
  if (has_host) {
    check_sizes(merged, scenario);
  } else {
    check_fits_transport(merged, scenario, "a peer's packet", peer_packet(scenario).largest_bytes,
                         "lower rollback.window or rollback.input_delay, or make the inputs smaller");
  }
  const double needed_bytes = has_host ? memory_needed_bytes(scenario) : memory_among_peers_bytes(scenario);
  const double limit_bytes = memory_limit_bytes();
  if (needed_bytes <= limit_bytes) return;
  throw InputError(
      "{} and {} entities would need about {:.1f} GiB of memory, and {:.1f} GiB is available; "
      "use fewer, or {}",
      merged.describe("players"), scenario.schema.slot_count() - scenario.player_count(), needed_bytes / 0x1p30,
      limit_bytes / 0x1p30, has_host ? "set snapshots.interest_radius" : "lower rollback.window");
}

}  // namespace netplay
