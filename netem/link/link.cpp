#include "netem/link/link.h"

#include <numeric>
#include <utility>

namespace netplay {
namespace {

/// A sender's IP layer fragments a larger datagram, unless the link's MTU is larger too.
constexpr std::int64_t kEthernetMtuBytes = 1500;

std::uint64_t direction_seed(const LinkSetup& setup) {
  return derive_seed(setup.seed, setup.direction == Direction::kDown ? "down" : "up");
}

}  // namespace

void OversizedPackets::merge(const OversizedPackets& other) {
  if (other.count == 0) return;
  mtu_bytes = count == 0 ? other.mtu_bytes : std::min(mtu_bytes, other.mtu_bytes);
  largest_bytes = std::max(largest_bytes, other.largest_bytes);
  count += other.count;
}

std::uint64_t LinkCounts::all_dropped() const {
  return std::accumulate(dropped.begin(), dropped.end(), std::uint64_t{0});
}

void LinkCounts::ensure_accounts_for(std::uint64_t packets) const {
  ensure(sent == packets && sent + duplicated == delivered + in_flight + all_dropped(),
         "every packet is delivered, in flight or dropped");
}

void LinkCounts::merge(const LinkCounts& other) {
  sent += other.sent;
  duplicated += other.duplicated;
  delivered += other.delivered;
  in_flight += other.in_flight;
  for (std::size_t cause = 0; cause < dropped.size(); ++cause) dropped[cause] += other.dropped[cause];
  reordered += other.reordered;
  lost += other.lost;
  bursts += other.bursts;
  delay_ms.merge(other.delay_ms);
  oversized.merge(other.oversized);
}

Link::Link(LinkSetup setup)
    : setup_(std::move(setup)),
      loss_(direction_seed(setup_)),
      duplicate_(Random(direction_seed(setup_), "duplicate")),
      corrupt_(Random(direction_seed(setup_), "corrupt")),
      bottleneck_(setup_.plays_trace_from_start ? 0 : Random(setup_.seed, "trace").uniform()),
      delay_(direction_seed(setup_)),
      ping_replay_(setup_.seed, setup_.direction) {}

void Link::start_measuring() {
  counts_.oversized = std::exchange(counts_, {}).oversized;
  last_was_lost_ = false;
  first_measured_number_ = latest_number_ + 1;
}

[[gnu::flatten]] bool Link::send(Nanos now_ns, Bytes bytes, std::uint32_t wire_bytes, Nanos leaves_ns) {
  ++latest_number_;
  const bool arrives = pass_stages(now_ns, bytes, wire_bytes, leaves_ns);
  ++counts_.sent;
  if (!arrives) ++counts_.lost;
  if (!arrives && !last_was_lost_) ++counts_.bursts;
  last_was_lost_ = !arrives;
  return arrives;
}

bool Link::pass_stages(Nanos now_ns, Bytes bytes, std::uint32_t wire_bytes, Nanos leaves_ns) {
  const LinkPhase& phase = phase_at(now_ns);
  const LinkSettings& settings = phase.settings;
  const std::int64_t max_bytes = std::max(kEthernetMtuBytes + setup_.tunnel_bytes, settings.mtu_bytes);
  const bool is_fragmented = wire_bytes > max_bytes;
  const Passage entered = is_fragmented ? cross_as_fragments(phase, now_ns, wire_bytes, leaves_ns, max_bytes)
                                        : enter(phase, now_ns, wire_bytes, leaves_ns);
  const bool is_decided = is_fragmented || entered.dropped;
  bool arrives = false;
  for (bool is_duplicate = false;; is_duplicate = true) {
    arrives |= hold(is_decided ? entered : cross(settings, entered, wire_bytes), now_ns, bytes, wire_bytes);
    if (is_decided || is_duplicate || !draws_duplicate()) return arrives;
    ++counts_.duplicated;
  }
}

auto Link::enter(const LinkPhase& phase, Nanos now_ns, std::int64_t wire_bytes, Nanos leaves_ns) -> Passage {
  const LinkSettings& settings = phase.settings;
  Nanos enters_ns = std::max(now_ns, leaves_ns);
  if (setup_.shared != nullptr) [[unlikely]] {
    const Passage crossed = setup_.shared->lend_stages(now_ns, wire_bytes);
    if (crossed.dropped) return crossed;
    enters_ns = std::max(enters_ns, crossed.time_ns);
  }
  if (phase.outage) return {.dropped = DropCause::kOutage};
  if (settings.mtu_bytes > 0 && wire_bytes > settings.mtu_bytes) return {.dropped = DropCause::kMtu};
  if (loss_.drops(settings, now_ns)) return {.dropped = DropCause::kLoss};
  const std::optional<Nanos> recorded_ns = settings.ping_log ? ping_replay_.delay(*settings.ping_log, now_ns) : 0;
  if (!recorded_ns) return {.dropped = DropCause::kLoss};
  return {enters_ns, *recorded_ns};
}

[[gnu::noinline]] auto Link::lend_stages(Nanos now_ns, std::int64_t wire_bytes) -> Passage {
  const LinkPhase& phase = phase_at(now_ns);
  Passage passage = enter(phase, now_ns, wire_bytes, 0);
  if (!passage.dropped) passage = cross(phase.settings, passage, wire_bytes);
  if (passage.dropped == DropCause::kQueue) passage.dropped = DropCause::kHostQueue;
  return passage;
}

bool Link::draws_duplicate() {
  return duplicate_.happens(setup_.plan->phases[phase_].settings.duplicate) ||
         (setup_.shared != nullptr && setup_.shared->draws_duplicate());
}

std::int64_t Link::mtu_bytes() const {
  const std::int64_t own = setup_.plan->phases[phase_].settings.mtu_bytes;
  const std::int64_t shared = setup_.shared != nullptr ? setup_.shared->mtu_bytes() : 0;
  return own > 0 && shared > 0 ? std::min(own, shared) : own + shared;
}

auto Link::cross(const LinkSettings& settings, Passage passage, std::int64_t wire_bytes) -> Passage {
  const bool over_limit = settings.is_netem && static_cast<std::int64_t>(held_.size()) >= settings.queue_packets;
  if (over_limit || held_bytes_ >= setup_.max_held_bytes) return {.dropped = DropCause::kQueue};
  Nanos& time_ns = passage.time_ns;
  // netem applies the delay first and the rate second. A reordered packet skips both.
  const bool delays_first = settings.is_netem && settings.keeps_order && BottleneckStage::applies(settings);
  const bool skipped_delay = delays_first && delay_.skips_delay(settings);
  if (delays_first && !skipped_delay) time_ns = delay_.exit_time(settings, time_ns, passage.recorded_ns);
  if (BottleneckStage::applies(settings) && !skipped_delay) {
    const std::optional<Nanos> exit_ns =
        bottleneck_.exit_time(settings, std::span(setup_.plan->phases).subspan(phase_ + 1), time_ns, wire_bytes);
    if (!exit_ns) return {.dropped = DropCause::kQueue};
    time_ns = *exit_ns;
  }
  // A corrupt packet has already used bandwidth by the time that a checksum rejects it.
  if (corrupt_.happens(settings.corrupt)) return {.dropped = DropCause::kCorrupt};
  if (!delays_first && !delay_.skips_delay(settings))
    time_ns = delay_.exit_time(settings, time_ns, passage.recorded_ns);
  return passage;
}

// IPv6 adds a fragment header of 8 B. In both versions, each fragment but the last has a multiple of 8 B of data.
[[gnu::noinline]] auto Link::cross_as_fragments(const LinkPhase& phase, Nanos now_ns, std::int64_t wire_bytes,
                                                Nanos leaves_ns, std::int64_t max_bytes) -> Passage {
  const std::int64_t outer_bytes = setup_.ip_header_bytes + setup_.tunnel_bytes;
  const std::int64_t header_bytes = outer_bytes + (setup_.ip_header_bytes > 20 ? 8 : 0);
  const std::int64_t room_bytes = (max_bytes - header_bytes) / 8 * 8;
  Passage whole;
  for (std::int64_t left_bytes = wire_bytes - outer_bytes; left_bytes > 0; left_bytes -= room_bytes) {
    const std::int64_t fragment_bytes = header_bytes + std::min(left_bytes, room_bytes);
    Passage fragment = enter(phase, now_ns, fragment_bytes, leaves_ns);
    if (!fragment.dropped) fragment = cross(phase.settings, fragment, fragment_bytes);
    whole.time_ns = std::max(whole.time_ns, fragment.time_ns);
    if (!whole.dropped) whole.dropped = fragment.dropped;
  }
  return whole;
}

bool Link::hold(const Passage& passage, Nanos sent_ns, Bytes bytes, std::uint32_t wire_bytes) {
  const LinkPlan& plan = *setup_.plan;
  if (passage.dropped == DropCause::kMtu) counts_.oversized.merge({1, wire_bytes, mtu_bytes()});
  std::optional<DropCause> dropped = passage.dropped;
  const Nanos arrives_ns = dropped ? kNever : after_stalls(sent_ns, passage.time_ns);
  if (!dropped && !plan.rebinds_ns.empty() &&
      arrives_ns >= plan.end_of_address_ns(addressed_rebinds_.value_or(plan.rebinds_until(sent_ns))))
    dropped = DropCause::kOldAddress;
  if (records != nullptr) {
    // Member by member, because g++ stalls on copying a record that it has just built on the stack.
    PacketRecord& record = records->recycle_back();
    record.sent_ns = sent_ns;
    record.arrives_ns = dropped ? kNever : arrives_ns;
    record.wire_bytes = wire_bytes;
    record.dropped = dropped;
    record.cargo.assign(cargo);
  }
  if (dropped) {
    ++counts_.dropped[static_cast<std::size_t>(*dropped)];
    return false;
  }
  held_.push(sent_ns, arrives_ns, latest_number_, wire_bytes, bytes);
  held_bytes_ += sizeof(Packet) + bytes.size();
  ++counts_.in_flight;
  return true;
}

const Packet& Link::deliver() {
  const Packet& packet = held_.pop();
  held_bytes_ -= sizeof(Packet) + packet.size;
  if (packet.number >= first_measured_number_) {
    --counts_.in_flight;
    ++counts_.delivered;
    if (packet.number < newest_delivered_) ++counts_.reordered;
    counts_.delay_ms.add(to_millis(packet.arrives_ns - packet.sent_ns));
  }
  newest_delivered_ = std::max(newest_delivered_, packet.number);
  return packet;
}

const LinkPhase& Link::phase_at(Nanos now_ns) {
  const std::vector<LinkPhase>& phases = setup_.plan->phases;
  while (phase_ + 1 < phases.size() && phases[phase_ + 1].from_ns <= now_ns) {
    ++phase_;
    loss_.restart();
  }
  return phases[phase_];
}

Nanos Link::after_stalls(Nanos now_ns, Nanos arrives_ns) {
  const std::vector<Window>& stalls = setup_.plan->stalls;
  while (first_open_stall_ < stalls.size() && stalls[first_open_stall_].until_ns <= now_ns) ++first_open_stall_;
  for (std::size_t index = first_open_stall_; index < stalls.size() && stalls[index].from_ns <= arrives_ns; ++index)
    arrives_ns = std::max(arrives_ns, stalls[index].until_ns);
  return arrives_ns;
}

}  // namespace netplay
