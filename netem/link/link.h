#pragma once

#include "netem/base/histogram.h"
#include "netem/base/ring.h"
#include "netem/link/bottleneck_stage.h"
#include "netem/link/delay_stage.h"
#include "netem/link/loss_stage.h"
#include "netem/link/packet_queue.h"
#include "netem/link/ping_replay_stage.h"

namespace netplay {

/// Why a link dropped a packet. kQueue is the link's full queue or memory limit, and kHostQueue that of a HostLink.
/// kOldAddress means that the receiver had moved to another address.
enum class DropCause : std::uint8_t { kLoss, kQueue, kCorrupt, kOutage, kHostQueue, kMtu, kOldAddress };
constexpr auto kDropCauseNames =
    std::to_array<std::string_view>({"loss", "queue", "corrupt", "outage", "host_queue", "mtu", "old_address"});

struct Cargo {                         ///< What a packet carries, such as the commands 717 to 720.
  const char* noun = nullptr;          ///< A literal, in the singular if there are numbers. Null if it is not known.
  std::int64_t first = -1, last = -1;  ///< `first` is -1 if there are no numbers.
  bool is_resent = false;

  /// Copies member by member, because g++ would copy in wider pieces than were just written, and the CPU would stall.
  void assign(const Cargo& other) {
    noun = other.noun;
    first = other.first;
    last = other.last;
    is_resent = other.is_resent;
  }
};

struct PacketRecord {  ///< What a link did with one copy of a packet.
  Nanos sent_ns = 0;
  Nanos arrives_ns = kNever;
  std::uint32_t wire_bytes = 0;
  std::optional<DropCause> dropped{};
  Cargo cargo{};

  bool is_bare_acknowledgement() const {
    return cargo.noun != nullptr && std::string_view(cargo.noun) == "acknowledgement";
  }
};

/// The packets that were larger than a link's MTU. It includes the warm-up, since joining often sends the largest.
struct OversizedPackets {
  std::uint64_t count = 0;
  std::int64_t largest_bytes = 0;  ///< The size of the largest such datagram, with its headers.
  std::int64_t mtu_bytes = 0;      ///< The smallest MTU that dropped one.

  void merge(const OversizedPackets& other);
};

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
  OversizedPackets oversized;

  std::uint64_t all_dropped() const;  ///< The sum of `dropped` over all causes.
  void merge(const LinkCounts& other);
  /// Throws std::logic_error unless `packets` were sent, and each copy is delivered, in flight or dropped.
  void ensure_accounts_for(std::uint64_t packets) const;
};

class Link;

struct LinkSetup {                       ///< Everything that a Link is constructed from.
  std::shared_ptr<const LinkPlan> plan;  ///< The link's impairments over time.
  std::uint64_t seed = 0;  ///< The random seed. It differs between clients, but not between one's two directions.
  Direction direction = Direction::kDown;
  /// The link drops new packets while those in flight use this much memory. They count as DropCause::kQueue.
  std::size_t max_held_bytes = std::size_t{256} << 20U;
  Link* shared = nullptr;  ///< This direction of the HostLink, which packets cross first. Null for none.
  /// If false, the seed picks where a capacity trace starts, so that many short runs cover the whole trace.
  bool plays_trace_from_start = false;
  std::int64_t ip_header_bytes = 20;  ///< The header that each IP fragment of a large datagram gets.
  std::int64_t tunnel_bytes = 0;      ///< What a tunnel adds to each packet, after IP has fragmented it.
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

  /// The following packets go to the address that the receiver had after this many of its plan's rebinds. If it is
  /// empty, as it is at first, they go to the address that the receiver has when they are sent.
  void address_to(std::optional<std::size_t> rebinds) { addressed_rebinds_ = rebinds; }
  const LinkPhase& phase_at(Nanos now_ns);  ///< Advances to the phase in effect now, and returns it.
  const LinkPlan& plan() const { return *setup_.plan; }
  void set_plan(std::shared_ptr<const LinkPlan> plan) { setup_.plan = std::move(plan); }  ///< Only in the first phase.

  /// Resets the counts, so that they cover only the packets that are sent from now on.
  void start_measuring();
  const LinkCounts& counts() const { return counts_; }

  Ring<PacketRecord>* records = nullptr;  ///< If this is set, it gets a record of each packet. The owner empties it.
  Cargo cargo;                            ///< What the following packets carry, for `records`.

 private:
  struct Passage {                       ///< How far one IP packet has come.
    Nanos time_ns = 0;                   ///< When it reaches the next stage.
    Nanos recorded_ns = 0;               ///< The extra delay that a ping log gives it.
    std::optional<DropCause> dropped{};  ///< Set once a stage has dropped it.
  };

  /// Does the work of `send`: `enter`, duplication, `cross` and `hold`. Returns whether any copy will arrive.
  bool pass_stages(Nanos now_ns, Bytes bytes, std::uint32_t wire_bytes, Nanos leaves_ns);
  /// The stages before duplication: the host's link, outages, the MTU and loss.
  Passage enter(const LinkPhase& phase, Nanos now_ns, std::int64_t wire_bytes, Nanos leaves_ns);
  /// Passes a packet of another link through all stages of this one, which neither holds nor counts it.
  Passage lend_stages(Nanos now_ns, std::int64_t wire_bytes);
  bool draws_duplicate();          ///< Whether this link or the shared one copies the packet.
  std::int64_t mtu_bytes() const;  ///< The smaller MTU of this link and the shared one. 0 if neither has one.
  /// The stages that each copy passes alone: the queue, corruption and the delay.
  Passage cross(const LinkSettings& settings, Passage passage, std::int64_t wire_bytes);
  /// Passes a datagram as IP fragments of at most `max_bytes`. It arrives with the last, and is lost with any of them.
  Passage cross_as_fragments(const LinkPhase& phase, Nanos now_ns, std::int64_t wire_bytes, Nanos leaves_ns,
                             std::int64_t max_bytes);
  /// Holds a copy for delivery, or counts it as dropped and returns false.
  bool hold(const Passage& passage, Nanos sent_ns, Bytes bytes, std::uint32_t wire_bytes);
  Nanos after_stalls(Nanos now_ns, Nanos arrives_ns);  ///< `arrives_ns`, or the end of a stall that covers it.

  LinkSetup setup_;
  std::size_t phase_ = 0;                         ///< The index of the current phase in the plan.
  std::size_t first_open_stall_ = 0;              ///< The index of the plan's first stall that has not ended.
  std::optional<std::size_t> addressed_rebinds_;  ///< See `address_to`.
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

/// The host's own connection. The packets of all clients share its queue, its jitter and its bursts of loss, so they
/// must be sent in order of time. A link decides a packet's fate when it is sent, so both directions cross this first.
class HostLink {
 public:
  /// `plans` is indexed like a client's link, so `down` carries what the host sends. A null plan impairs nothing.
  HostLink(const BothWays<std::shared_ptr<const LinkPlan>>& plans, std::uint64_t seed) {
    for (const Direction direction : kDirections)
      if (plans[direction])
        links_[direction].emplace(LinkSetup{plans[direction], derive_seed(seed, "host"), direction});
  }
  Link* operator[](Direction direction) { return links_[direction] ? &*links_[direction] : nullptr; }

 private:
  BothWays<std::optional<Link>> links_;
};

}  // namespace netplay
