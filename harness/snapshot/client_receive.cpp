// What a client does with the host's packets.

#include "harness/snapshot/client.h"
#include "netem/base/serial.h"

namespace netplay {
namespace {

constexpr double kBendPerCommand = 0.03;
constexpr double kMostBend = 0.08;

}  // namespace

void Client::receive(Nanos now_ns, Bytes message) {
  BitReader reader(message);
  const auto type = static_cast<PacketType>(reader.read(kPacketTypeBits));
  if (type == PacketType::kSnapshotOrCommands) take_snapshot(now_ns, reader);
  if (type == PacketType::kPlayerState) take_relayed_state(now_ns, reader);
  if (type == PacketType::kMessages && messages_) messages_->receive(now_ns, reader, {});
}

void Client::take_snapshot(Nanos now_ns, BitReader& reader) {
  DecodedUnit unit;
  const Decoded outcome = replica_.decode(reader, unit);
  if (outcome != Decoded::kTaken) {
    setup_.watcher.unit_refused(setup_.player, outcome);
    return;
  }
  setup_.watcher.unit_decoded(setup_.player, unit, replica_);
  if (unit.is_first_of_snapshot) {
    const Nanos local_ns = newest_unit_arrived_ns_ = clock_.read(now_ns);
    playback_.arrive(scenario_.rates.time_of_snapshot(unit.number), local_ns);
    if (unit.header.has_echo) {
      // Rounding can put the echo a step ahead of the clock.
      const std::int64_t stamp = to_stamp(local_ns);
      const std::int64_t echo = unwrap_back(unit.header.echo, kStampBits, stamp + to_stamp(5 * kSecond));
      round_trip_.add(std::max<std::int64_t>(0, stamp - echo) * kStampNanos);
      setup_.watcher.round_trip_estimated(setup_.player, round_trip_.smoothed_ns());
    }
    if (scenario_.inputs.steering && unit.header.has_applied) steer(now_ns, unit.header.queue_depth);
  }
  if (unit.covers(setup_.player)) reconcile(now_ns, unit);
}

// A queue that is too deep calls for longer ticks. News of a change takes a round trip to come back, so on a long
// one the full gain would overshoot for ever; and news that has stopped coming is not acted on for long.
void Client::steer(Nanos now_ns, std::uint32_t queue_depth) {
  const Rates& rates = scenario_.rates;
  const double loop_seconds = to_seconds(round_trip_.smoothed_ns()) + 1 / rates.send_hz + 1 / rates.input_hz;
  const double gain = std::min(kBendPerCommand, 0.5 / (loop_seconds * rates.tick_hz));
  bend_ = std::clamp(gain * (static_cast<double>(queue_depth) - scenario_.inputs.target_depth), -kMostBend, kMostBend);
  bend_until_ns_ = now_ns + from_seconds(std::max(0.5, 2 / rates.send_hz));
}

void Client::reconcile(Nanos now_ns, const DecodedUnit& unit) {
  const RemoteEntity* own = replica_.find(setup_.player);
  if (own == nullptr || !own->exists()) return;
  Reconciliation reconciliation{.snapshot = unit.number, .outcome = {}, .predictor = &predictor_};
  if (!predictor_.started()) {
    predictor_.start(replica_, own->words.data());
    // The first packet then holds a whole batch, and the host's queue starts at its steady depth.
    packets_earned_ = 0;
  } else if (!scenario_.client_authority) {
    const std::int64_t newest = predictor_.history().back().number;
    if (unit.header.has_applied)
      applied_ = std::max(applied_, unwrap_back(unit.header.applied_command, kCounterBits, newest));
    reconciliation.outcome = predictor_.reconcile(replica_, own->words.data(), applied_);
  }
  if (scenario_.prediction.enabled && !reconciliation.outcome.skipped) {
    reconciliation.applied = applied_;
    setup_.watcher.reconciled(setup_.player, now_ns, reconciliation);
    if (smoothing_kept_a_frame_ > 0) smoothing_offset_ = smoothing_offset_ - reconciliation.outcome.moved;
  }
  predictor_.forget_before(applied_, reconciliation.outcome);
}

void Client::take_relayed_state(Nanos now_ns, BitReader& reader) {
  const Layout& layout = scenario_.schema.player().layout;
  const auto player = static_cast<std::uint32_t>(reader.read(setup_.protocol.shape.slot_bits));
  const Nanos stamp_ns = static_cast<Nanos>(reader.read(kSampledAtBits)) * kMicrosecond;
  RemoteEntity* entity = player == setup_.player ? nullptr : replica_.find(player);
  if (entity == nullptr || !entity->clock || reader.bits_left() < layout.bits) return;
  if (!entity->clock->arrive(stamp_ns, clock_.read(now_ns))) return;
  read_fields(reader, layout, layout.all(), entity->words.data());
  entity->add_to_track(stamp_ns);
}

}  // namespace netplay
