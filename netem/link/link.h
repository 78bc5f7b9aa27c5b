#pragma once

#include "netem/base/histogram.h"
#include "netem/link/bottleneck_stage.h"
#include "netem/link/delay_stage.h"
#include "netem/link/loss_stage.h"
#include "netem/link/packet_queue.h"
#include "netem/link/ping_replay_stage.h"

namespace netplay {

/// Why a link dropped a packet. kQueue is the link's full queue or memory limit, and kHostQueue a full SharedUplink.
enum class DropCause : std::uint8_t { kLoss, kQueue, kCorrupt, kOutage, kHostQueue };
constexpr std::array<std::string_view, 5> kDropCauseNames{"loss", "queue", "corrupt", "outage", "host_queue"};

/// The outcomes of the packets that were sent on one link during the measured time.
struct LinkCounts {
  std::uint64_t sent = 0;        ///< Packets given to the link, without the duplicates that it made.
  std::uint64_t duplicated = 0;  ///< The extra copies that the link made.
  std::uint64_t delivered = 0;   ///< Copies that have arrived, including duplicates.
  std::uint64_t in_flight = 0;   ///< Copies that will arrive, but have not yet.
  std::array<std::uint64_t, kDropCauseNames.size()> dropped{};  ///< Dropped copies, indexed by DropCause.
  std::uint64_t reordered = 0;  ///< Copies that were delivered after a packet that was sent later.
  std::uint64_t lost = 0;       ///< Packets of which no copy arrives.
  std::uint64_t bursts = 0;     ///< The number of runs of consecutive lost packets.
  Histogram delay_ms;           ///< The time from sending to arrival of each delivered copy.

  std::uint64_t all_dropped() const;  ///< The sum of `dropped` over all causes.
  void merge(const LinkCounts& other);
  /// Throws std::logic_error unless `packets` were sent, and each copy is delivered, in flight or dropped.
  void ensure_accounts_for(std::uint64_t packets) const;
};

/// The host's own connection, which the packets to all clients share before they reach their links.
struct SharedUplink {
  LinkSettings settings;  ///< The shared uplink's bandwidth and queue. Other settings are unused.
  BottleneckStage stage;  ///< The queue that all clients' packets share.
};

struct LinkSetup {                       ///< Everything that a Link is constructed from.
  std::shared_ptr<const LinkPlan> plan;  ///< The link's impairments over time.
  std::uint64_t seed = 0;  ///< The random seed. It differs between clients, but not between one's two directions.
  Direction direction = Direction::kDown;
  /// The link drops new packets while those in flight use this much memory. They count as DropCause::kQueue.
  std::size_t max_held_bytes = std::size_t{256} << 20U;
  SharedUplink* uplink = nullptr;  ///< The host's shared connection, which packets cross first. Null for none.
  /// If false, the seed picks where a capacity trace starts, so that many short runs cover the whole trace.
  bool plays_trace_from_start = false;
};

/// One direction of one client's simulated link. It reads no clock: the caller passes the time, which must never
/// decrease. Whether and when a packet arrives is decided at the moment that it is sent.
class Link {
 public:
  explicit Link(LinkSetup setup);

  /// Sends the datagram `bytes`, whose size with all headers is `wire_bytes`. A sender that paces its packets gives the
  /// time of departure in `leaves_ns`. Returns whether any copy will arrive, which only measuring code may use.
  bool send(Nanos now_ns, Bytes bytes, std::uint32_t wire_bytes, Nanos leaves_ns = 0);
  Nanos next_arrival_ns() const { return held_.next_arrival_ns(); }  ///< kNever if no packet is in flight.
  /// Removes and counts the packet that arrives next, which must exist. It stays valid until the next send.
  const Packet& deliver();

  /// Resets the counts, so that they cover only the packets that are sent from now on.
  void start_measuring();
  const LinkCounts& counts() const { return counts_; }

 private:
  const LinkPhase& phase_at(Nanos now_ns);  ///< Advances `phase_` to the phase in effect now, and returns it.
  /// Takes one copy of a packet, from `enters_ns`, through the queue, corruption and delay, and holds it for delivery.
  /// `recorded_ns` is extra delay from a ping log. Returns false if the copy is dropped.
  bool carry(const LinkSettings& settings, Nanos sent_ns, Nanos enters_ns, Nanos recorded_ns, Bytes bytes,
             std::uint32_t wire_bytes);
  /// Does the work of `send`: the uplink, outages, loss, duplication and `carry`. Returns whether any copy will arrive.
  bool pass_stages(Nanos now_ns, Bytes bytes, std::uint32_t wire_bytes, Nanos leaves_ns);
  Nanos after_stalls(Nanos now_ns, Nanos arrives_ns);  ///< `arrives_ns`, or the end of a stall that covers it.
  bool drop(DropCause cause);  ///< Counts a dropped copy. Always returns false, for "it will not arrive".

  LinkSetup setup_;
  std::size_t phase_ = 0;             ///< The index of the current phase in the plan.
  std::size_t first_open_stall_ = 0;  ///< The index of the plan's first stall that has not ended.
  LossStage loss_;
  CorrelatedDraw duplicate_;  ///< The random draws that pick the packets to duplicate.
  CorrelatedDraw corrupt_;    ///< The random draws that pick the packets to corrupt, and so to drop.
  BottleneckStage bottleneck_;
  DelayStage delay_;
  PingReplayStage ping_replay_;
  PacketQueue held_;                         ///< The packets in flight.
  std::size_t held_bytes_ = 0;               ///< The memory that the packets in `held_` use, which is limited.
  std::uint64_t latest_number_ = 0;          ///< The number of the latest packet sent. The first packet is 1.
  std::uint64_t newest_delivered_ = 0;       ///< The highest packet number delivered so far.
  std::uint64_t first_measured_number_ = 0;  ///< Packets with lower numbers are left out of the counts.
  bool last_was_lost_ = false;  ///< Whether the previous packet was lost, so that another loss continues a burst.
  LinkCounts counts_;
};

}  // namespace netplay
