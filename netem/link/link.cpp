#include "netem/link/link.h"

#include <numeric>

namespace netplay {
namespace {

std::uint64_t direction_seed(const LinkSetup& setup) {
  return derive_seed(setup.seed, setup.direction == Direction::kDown ? "down" : "up");
}

}  // namespace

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
  counts_ = {};
  last_was_lost_ = false;
  first_measured_number_ = latest_number_ + 1;
}

bool Link::send(Nanos now_ns, Bytes bytes, std::uint32_t wire_bytes, Nanos leaves_ns) {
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
  Nanos enters_ns = std::max(now_ns, leaves_ns);
  if (setup_.uplink != nullptr) {
    const std::optional<Nanos> exit_ns =
        setup_.uplink->stage.exit_time(setup_.uplink->settings, {}, now_ns, wire_bytes);
    if (!exit_ns) return drop(DropCause::kHostQueue);
    enters_ns = std::max(enters_ns, *exit_ns);
  }
  if (phase.outage) return drop(DropCause::kOutage);
  if (loss_.drops(settings, now_ns)) return drop(DropCause::kLoss);
  const std::optional<Nanos> recorded_ns = settings.ping_log ? ping_replay_.delay(*settings.ping_log, now_ns) : 0;
  if (!recorded_ns) return drop(DropCause::kLoss);
  const bool arrives = carry(settings, now_ns, enters_ns, *recorded_ns, bytes, wire_bytes);
  if (!duplicate_.happens(settings.duplicate)) return arrives;
  ++counts_.duplicated;
  return carry(settings, now_ns, enters_ns, *recorded_ns, bytes, wire_bytes) || arrives;
}

bool Link::carry(const LinkSettings& settings, Nanos sent_ns, Nanos enters_ns, Nanos recorded_ns, Bytes bytes,
                 std::uint32_t wire_bytes) {
  const bool over_limit = settings.is_netem && static_cast<std::int64_t>(held_.size()) >= settings.queue_packets;
  if (over_limit || held_bytes_ >= setup_.max_held_bytes) return drop(DropCause::kQueue);
  // netem applies the delay first and the rate second. A reordered packet skips both.
  const bool delays_first = settings.is_netem && settings.keeps_order && BottleneckStage::applies(settings);
  const bool skipped_delay = delays_first && delay_.skips_delay(settings);
  if (delays_first && !skipped_delay) enters_ns = delay_.exit_time(settings, enters_ns, recorded_ns);
  if (BottleneckStage::applies(settings) && !skipped_delay) {
    const std::optional<Nanos> exit_ns =
        bottleneck_.exit_time(settings, std::span(setup_.plan->phases).subspan(phase_ + 1), enters_ns, wire_bytes);
    if (!exit_ns) return drop(DropCause::kQueue);
    enters_ns = *exit_ns;
  }
  // A corrupt packet has already used bandwidth by the time that a checksum rejects it.
  if (corrupt_.happens(settings.corrupt)) return drop(DropCause::kCorrupt);
  if (!delays_first && !delay_.skips_delay(settings)) enters_ns = delay_.exit_time(settings, enters_ns, recorded_ns);
  held_.push(sent_ns, after_stalls(sent_ns, enters_ns), latest_number_, wire_bytes, bytes);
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

bool Link::drop(DropCause cause) {
  ++counts_.dropped[static_cast<std::size_t>(cause)];
  return false;
}

}  // namespace netplay
