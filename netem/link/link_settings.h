#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "netem/base/time.h"

namespace netplay {

/// Down is from the host to a client.
enum class Direction : std::uint8_t { kDown, kUp };
inline constexpr std::array kDirections{Direction::kDown, Direction::kUp};
constexpr auto names_of(Direction /*each*/) { return std::to_array<std::string_view>({"down", "up"}); }
constexpr Direction opposite(Direction direction) {
  return direction == Direction::kDown ? Direction::kUp : Direction::kDown;
}

/// A pair of values, one for each direction.
template <typename Value>
struct BothWays {
  Value down{};
  Value up{};

  Value& operator[](Direction direction) { return direction == Direction::kDown ? down : up; }
  const Value& operator[](Direction direction) const { return direction == Direction::kDown ? down : up; }
  void serialize(auto& json) { json("down", down)("up", up); }
};

enum class JitterShape : std::uint8_t { kUniform, kNormal, kPareto, kParetoNormal };

/// A probability from 0 to 1, with netem's correlation between one draw and the next.
struct Chance {
  double probability = 0;
  double correlation = 0;
};

/// The Gilbert-Elliott model of netem's `loss gemodel`. Each packet's loss is drawn before the state changes.
struct GilbertElliott {
  double to_bad = 0;
  double to_good = 1;
  double loss_when_bad = 1;
  double loss_when_good = 0;
};

/// The Markov model of netem's `loss state`. The states are 1 good, 2 good inside a burst, 3 lost in a burst and 4 an
/// isolated loss. pXY is the probability of going from X to Y. A packet is lost if the new state is 3 or 4.
struct FourState {
  double p13 = 0;
  double p31 = 1;
  double p32 = 0;
  double p23 = 1;
  double p14 = 0;
};

/// A Mahimahi trace. Each timestamp is an opportunity to deliver bytes. They never decrease, and the last is above 0.
struct CapacityTrace {
  static constexpr std::int64_t kBytesPerOpportunity = 1504;
  std::vector<std::uint32_t> timestamps_ms;
};

/// The round trips of pings sent at a fixed interval, with kLost for no reply. At least one ping has a reply.
struct PingLog {
  static constexpr Nanos kLost = -1;
  Nanos interval_ns = kSecond;
  std::vector<Nanos> round_trips_ns;
};

/// The impairments of one direction of a link. The defaults give a perfect link.
struct LinkSettings {
  Nanos delay_ns = 0;
  Nanos jitter_ns = 0;
  JitterShape jitter_shape = JitterShape::kUniform;
  double jitter_correlation = 0;
  bool keeps_order = true;

  Chance loss;
  /// The mean length of a run of losses, in time or in packets; 0 for independent losses.
  Nanos burst_ns = 0;
  double burst_packets = 0;
  std::optional<GilbertElliott> gilbert_elliott;
  std::optional<FourState> four_state;

  Chance duplicate;
  Chance corrupt;
  /// A reordered packet skips the delay. At least `reorder_gap` - 1 normal packets come between two reordered ones.
  Chance reorder;
  std::int64_t reorder_gap = 1;

  double bits_per_second = 0;  ///< 0 is no limit.
  std::int64_t packet_overhead_bytes = 0;
  std::int64_t cell_bytes = 0;
  std::int64_t cell_overhead_bytes = 0;
  std::int64_t queue_packets = 1000;
  /// Behave as Linux netem: `queue_packets` also counts packets in the delay, and the rate applies after the delay.
  bool is_netem = false;
  /// netem's `slot`: packets are held and released together, after a random wait in this range.
  Nanos slot_min_ns = 0;
  Nanos slot_max_ns = 0;

  std::shared_ptr<const CapacityTrace> trace;
  std::shared_ptr<const PingLog> ping_log;
};

struct LinkPhase {
  Nanos from_ns = 0;
  LinkSettings settings;
  bool outage = false;
};

/// One direction of a link over time.
struct LinkPlan {
  /// Sorted by time from 0. A packet uses the phase in which it is sent, but capacity can change while it queues.
  std::vector<LinkPhase> phases{LinkPhase{}};
  /// Sorted by start time. A packet that would arrive during a stall arrives when the stall ends.
  std::vector<Window> stalls;
};

}  // namespace netplay
