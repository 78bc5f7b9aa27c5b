#pragma once

#include "netem/base/histogram.h"
#include "netem/link/bottleneck_stage.h"
#include "netem/link/delay_stage.h"
#include "netem/link/loss_stage.h"
#include "netem/link/packet_queue.h"
#include "netem/link/ping_replay_stage.h"

namespace netplay {

enum class DropCause : std::uint8_t { kLoss, kQueue, kCorrupt, kOutage, kHostQueue };
constexpr std::array<std::string_view, 5> kDropCauseNames{"loss", "queue", "corrupt", "outage", "host_queue"};

/// The outcomes of the packets that were sent on one link during the measured time.
struct LinkCounts {
  std::uint64_t sent = 0;
  std::uint64_t duplicated = 0;
  std::uint64_t delivered = 0;
  std::uint64_t in_flight = 0;
  std::array<std::uint64_t, kDropCauseNames.size()> dropped{};
  /// Packets that were delivered after a packet that was sent later.
  std::uint64_t reordered = 0;
  /// `lost` counts packets of which no copy arrives. `bursts` counts runs of consecutive lost packets.
  std::uint64_t lost = 0;
  std::uint64_t bursts = 0;
  Histogram delay_ms;

  std::uint64_t all_dropped() const;
  void merge(const LinkCounts& other);
  /// Throws std::logic_error unless `packets` were sent, and each copy is delivered, in flight or dropped.
  void ensure_accounts_for(std::uint64_t packets) const;
};

/// The host's own connection, which the packets to all clients share before they reach their links.
struct SharedUplink {
  LinkSettings settings;
  BottleneckStage stage;
};

struct LinkSetup {
  std::shared_ptr<const LinkPlan> plan;
  /// The same for both directions of one client, and different for each client.
  std::uint64_t seed = 0;
  Direction direction = Direction::kDown;
  /// The link drops new packets while it holds this much, so that memory stays bounded if it never delivers.
  std::size_t max_held_bytes = std::size_t{256} << 20U;
  SharedUplink* uplink = nullptr;
  /// If false, the seed picks where a capacity trace starts, so that many short runs cover the whole trace.
  bool plays_trace_from_start = false;
};

/// One direction of one client's simulated link. It reads no clock: the caller passes the time, which must never
/// decrease. Whether and when a packet arrives is decided at the moment that it is sent.
class Link {
 public:
  explicit Link(LinkSetup setup);

  /// `wire_bytes` is the size with all headers. The packet enters the link no earlier than `leaves_ns`. Returns whether
  /// it will arrive, which only measuring code may use.
  bool send(Nanos now_ns, Bytes bytes, std::uint32_t wire_bytes, Nanos leaves_ns = 0);
  Nanos next_arrival_ns() const { return held_.next_arrival_ns(); }
  /// Takes the packet that is due at `next_arrival_ns`. It stays valid until the next send.
  const Packet& deliver();

  /// Resets the counts, so that they cover only the packets that are sent from now on.
  void start_measuring();
  const LinkCounts& counts() const { return counts_; }

 private:
  const LinkPhase& phase_at(Nanos now_ns);
  /// Takes one copy through the stages that follow loss and duplication.
  bool carry(const LinkSettings& settings, Nanos sent_ns, Nanos enters_ns, Nanos recorded_ns, Bytes bytes,
             std::uint32_t wire_bytes);
  bool pass_stages(Nanos now_ns, Bytes bytes, std::uint32_t wire_bytes, Nanos leaves_ns);
  Nanos after_stalls(Nanos now_ns, Nanos arrives_ns);
  bool drop(DropCause cause);

  LinkSetup setup_;
  std::size_t phase_ = 0;
  std::size_t first_open_stall_ = 0;
  LossStage loss_;
  CorrelatedDraw duplicate_;
  CorrelatedDraw corrupt_;
  BottleneckStage bottleneck_;
  DelayStage delay_;
  PingReplayStage ping_replay_;
  PacketQueue held_;
  std::size_t held_bytes_ = 0;
  std::uint64_t next_number_ = 0;
  std::uint64_t newest_delivered_ = 0;
  std::uint64_t first_measured_number_ = 0;
  bool last_was_lost_ = false;
  LinkCounts counts_;
};

}  // namespace netplay
