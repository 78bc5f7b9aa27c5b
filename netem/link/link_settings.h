#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "netem/base/time_spans.h"

namespace netplay {

/// The way that a packet travels. Down is from the host to a client, and up is from a client to the host.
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

enum class JitterShape : std::uint8_t { kUniform, kNormal, kPareto, kParetoNormal };  ///< netem's delay distributions.

/// A probability from 0 to 1, with netem's correlation between one draw and the next.
struct Chance {
  double probability = 0;  ///< From 0 to 1.
  double correlation = 0;  ///< The weight of the previous draw in the next, from 0 (independent) to 1.
};

/// The Gilbert-Elliott model of netem's `loss gemodel`. Each packet's loss is drawn before the state changes.
struct GilbertElliott {
  double to_bad = 0;          ///< The probability, at each packet, of going from the good state to the bad one.
  double to_good = 1;         ///< The probability, at each packet, of going from the bad state to the good one.
  double loss_when_bad = 1;   ///< The probability that a packet is lost in the bad state.
  double loss_when_good = 0;  ///< The probability that a packet is lost in the good state.
};

/// The Markov model of netem's `loss state`. The states are 1 good, 2 good inside a burst, 3 lost in a burst and 4 an
/// isolated loss. pXY is the probability of going from X to Y. A packet is lost if the new state is 3 or 4.
struct FourState {
  double p13 = 0;  ///< The probability, at each packet, of going from good to lost in a burst.
  double p31 = 1;  ///< The probability, at each packet, of going from lost in a burst to good.
  double p32 = 0;  ///< The probability, at each packet, of going from lost in a burst to good inside a burst.
  double p23 = 1;  ///< The probability, at each packet, of going from good inside a burst to lost in a burst.
  double p14 = 0;  ///< The probability, at each packet, of going from good to an isolated loss.
};

/// A Mahimahi trace. Each timestamp is an opportunity to deliver bytes. They never decrease, and the last is above 0.
struct CapacityTrace {
  static constexpr std::int64_t kBytesPerOpportunity = 1504;
  std::vector<std::uint32_t> timestamps_ms;  ///< When each opportunity comes. The trace repeats after the last.
};

/// The round trips of pings sent at a fixed interval, with kLost for no reply. At least one ping has a reply.
struct PingLog {
  static constexpr Nanos kLost = -1;  ///< The entry in `round_trips_ns` for a ping with no reply.
  Nanos interval_ns = kSecond;        ///< The time from sending one ping to sending the next.
  std::vector<Nanos> round_trips_ns;
};

/// The impairments of one direction of a link. The defaults give a perfect link.
struct LinkSettings {
  Nanos delay_ns = 0;   ///< The one-way delay, before jitter.
  Nanos jitter_ns = 0;  ///< The spread of the delay: the most either way if uniform, or else netem's sigma.
  JitterShape jitter_shape = JitterShape::kUniform;
  double jitter_correlation = 0;  ///< netem's correlation between one packet's jitter and the next, from 0 to 1.
  bool keeps_order = true;        ///< If true, jitter never lets a packet overtake an earlier one.

  Chance loss;               ///< The chance that a packet is lost. With bursts, it is the long-run average.
  Nanos burst_ns = 0;        ///< The mean duration of a burst of loss. If 0, `burst_packets` applies.
  double burst_packets = 0;  ///< The mean number of packets in a burst of loss. 0 gives independent losses.
  std::optional<GilbertElliott> gilbert_elliott;  ///< If set, this model decides losses in place of `loss`.
  std::optional<FourState> four_state;            ///< If set, this model decides losses in place of `loss`.

  Chance duplicate;              ///< The chance that the link makes a second copy of a packet.
  Chance corrupt;                ///< The chance that a packet uses bandwidth, and is then dropped for a bad checksum.
  Chance reorder;                ///< The chance that a packet skips the delay, and so overtakes earlier ones.
  std::int64_t reorder_gap = 1;  ///< After a reordered packet, the next `reorder_gap` - 1 are not reordered.

  double bits_per_second = 0;              ///< The bandwidth. 0 is no limit.
  std::int64_t packet_overhead_bytes = 0;  ///< Added to each packet's size for `bits_per_second`. May be negative.
  std::int64_t cell_bytes = 0;  ///< If above 0, a packet uses bandwidth in whole cells of this size, as in ATM.
  std::int64_t cell_overhead_bytes = 0;  ///< Added to the size of each cell of `cell_bytes`. May be negative.
  std::int64_t queue_packets = 1000;     ///< The most packets that may be queued or being sent. More are dropped.
  /// As in Linux, `queue_packets` also counts delayed packets, and with `keeps_order` the rate applies after the delay.
  bool is_netem = false;
  std::int64_t mtu_bytes = 0;  ///< A larger IP packet is dropped. 0 is no limit.
  Nanos slot_min_ns = 0;       ///< The shortest wait of netem's `slot`, which holds packets and releases them together.
  Nanos slot_max_ns = 0;       ///< The longest wait of a `slot`. Each wait is uniformly random. 0 turns slots off.

  std::shared_ptr<const CapacityTrace> trace;  ///< A recorded capacity that limits the bandwidth. Null for none.
  std::shared_ptr<const PingLog> ping_log;     ///< Recorded pings whose delays and losses are added. Null for none.
};

/// The settings that a link has from `from_ns` until the next phase begins.
struct LinkPhase {
  Nanos from_ns = 0;
  LinkSettings settings;
  bool outage = false;  ///< If true, every packet that is sent in this phase is dropped.
};

/// One direction of a link over time.
struct LinkPlan {
  /// Sorted by time from 0. A packet uses the phase in which it is sent, but capacity can change while it queues.
  std::vector<LinkPhase> phases{LinkPhase{}};
  /// Sorted by start time. A packet that would arrive during a stall arrives when the stall ends.
  Windows stalls;
  /// In order: when the receiver of this direction moves to a new address. Packets to an old address are lost.
  std::vector<Nanos> rebinds_ns{};

  std::size_t rebinds_until(Nanos time_ns) const {  ///< How often the receiver has moved by this time.
    return static_cast<std::size_t>(std::ranges::upper_bound(rebinds_ns, time_ns) - rebinds_ns.begin());
  }
  /// When the receiver leaves the address that it has after this many moves, or kNever.
  Nanos end_of_address_ns(std::size_t rebinds) const {
    return rebinds < rebinds_ns.size() ? rebinds_ns[rebinds] : kNever;
  }
};

}  // namespace netplay
