#include "harness/wire/protocol.h"

namespace netplay {
namespace {

/// An update of all fields but one can be larger than a full record, if its change mask is longer than the generation.
std::size_t largest_record_bits(const Kind& kind) {
  return Protocol::whole_record_bits(kind) + std::max<std::size_t>(kind.layout.fields.size(), kGenerationBits + 2) -
         kGenerationBits - 2;
}

std::size_t client_header_bits(const HeaderShape& shape) {
  return kPacketTypeBits + serialized_bits(ClientHeader{.ack = {.any = true}}, shape);
}

}  // namespace

Protocol::Protocol(const Scenario& played) : scenario(played), schema(played.schema), commands(schema.input) {
  for (const Kind& kind : schema.kinds) schedules_.push_back(schedule_of(kind));
  if (relays(0))
    schedules_[0] = {};
  else
    own_fields = bit_mask(static_cast<unsigned>(schema.player().layout.game_field_count));
  shape.split = scenario.snapshots.oversize == Oversize::kSplit;
  shape.prioritized = scenario.snapshots.oversize == Oversize::kPrioritize;
  shape.slot_bits = bits_to_hold(schema.slot_count());
  // If a snapshot can leave out a field that has changed, the host must know exactly which snapshots arrived.
  const bool has_reduced_rates =
      std::ranges::any_of(schedules_, [](const FieldSchedule& schedule) { return !schedule.reduced.empty(); });
  if (has_reduced_rates || shape.prioritized || far_snapshots.is_on()) shape.ack_history_bits = 8;
  if (shape.split) shape.ack_history_bits = 32;
  client_packet = relays(0) ? packet_of_state() : packet_of_commands();
  name_labels();
}

Protocol::FieldSchedule Protocol::schedule_of(const Kind& kind) const {
  FieldSchedule schedule;
  for (std::size_t index = 0; index < kind.layout.fields.size(); ++index) {
    const double own_hz = kind.layout.fields[index].spec.send_rate_hz;
    const double fraction = (own_hz > 0 ? own_hz : kind.send_rate_hz) / scenario.rates.send_hz;
    const FieldMask field = FieldMask{1} << index;
    if (fraction <= 0 || fraction >= 1)
      schedule.always |= field;
    else if (!schedule.reduced.empty() && schedule.reduced.back().fraction == fraction)
      schedule.reduced.back().fields |= field;
    else
      schedule.reduced.push_back({field, fraction});
  }
  return schedule;
}

FieldMask Protocol::fields_due_in(const FieldSchedule& schedule, std::int64_t snapshot) {
  FieldMask due = schedule.always;
  for (const ReducedRate& reduced : schedule.reduced)
    if (is_kept(snapshot, reduced.fraction)) due |= reduced.fields;
  return due;
}

void Protocol::name_labels() {
  for (const char* part : {"snapshot_header", "entity_ids", "change_masks", "input_header", "moment_drawn",
                           "state_header", "message_headers", "fragment_headers", "resent", "padding"}) {
    labels.push_back(std::string("netplay.") + part);
  }
  input_label = labels.size();
  ensure(input_label == kOverheadCount, "each overhead has a name");
  for (const Field& field : schema.input.fields) labels.push_back("input." + field.spec.name);
  for (const Kind& kind : schema.kinds) {
    field_labels.push_back(labels.size());
    for (const Field& field : kind.layout.fields) labels.push_back(kind.name + "." + field.spec.name);
  }
  message_label = labels.size();
  for (const MessageSpec& message : scenario.messages) labels.push_back("messages." + message.name);
}

std::size_t Protocol::snapshot_header_bits(std::uint32_t age, std::uint32_t queue_depth) const {
  const SnapshotHeader header{
      .age = age, .has_applied = client_packet.holds_commands, .queue_depth = queue_depth, .has_echo = true};
  return kPacketTypeBits + serialized_bits(header, shape) + gamma_bits(0);
}

std::size_t Protocol::largest_header_bits() const {
  return snapshot_header_bits(static_cast<std::uint32_t>(scenario.snapshots.baselines),
                              static_cast<std::uint32_t>(scenario.inputs.queue_commands));
}

ClientPacket Protocol::packet_of_commands() const {
  const double due = scenario.inputs.redundancy * scenario.rates.tick_hz / scenario.rates.input_hz;
  const auto count = static_cast<std::uint32_t>(std::ceil(due - 1e-9));
  const std::size_t header_bits = client_header_bits(shape) + serialized_bits(CommandRun{.count = count});
  const std::size_t bits_each = commands.bits();
  // With time dilation, a client can produce one extra command between two packets.
  return {true, header_bits, count, bits_each, whole_bytes(header_bits + 2 + (count + 1) * (bits_each + kMomentBits))};
}

ClientPacket Protocol::packet_of_state() const {
  const std::size_t header_bits = client_header_bits(shape) + kSampledAtBits;
  return {false, header_bits, 1, schema.player().layout.bits, whole_bytes(header_bits + schema.player().layout.bits)};
}

ClientPacket peer_packet(const Scenario& scenario) {
  Nanos round_trip_ns = 0;
  for (const Connection& connection : connections_of(scenario)) {
    round_trip_ns = std::max(round_trip_ns, connection.link.down->phases[0].settings.delay_ns +
                                                connection.link.up->phases[0].settings.delay_ns);
  }
  // A peer stalls when it is this many ticks ahead of another's inputs, which limits the unacknowledged inputs.
  const auto max_lead_ticks =
      static_cast<std::uint32_t>(scenario.rollback.window_ticks + scenario.rollback.input_delay_ticks + 1);
  const Rates& rates = scenario.rates;
  // Every packet repeats an input until its acknowledgement comes back in the other peer's next packet.
  const double unacknowledged = (to_seconds(round_trip_ns) + 1 / rates.input_hz) * rates.tick_hz;
  const std::uint32_t count =
      std::min(static_cast<std::uint32_t>(std::ceil(unacknowledged - 1e-6)), 2 * max_lead_ticks);
  const auto header_bits = [](std::uint32_t inputs, std::uint32_t lead_ticks) {
    return kPacketTypeBits + serialized_bits(PeerHeader{.has_echo = true, .lead_ticks = lead_ticks, .count = inputs});
  };
  const std::size_t bits_each = 1 + scenario.schema.input.field_count + scenario.schema.input.bits;
  return {true, header_bits(count, count / 2), count, bits_each,
          whole_bytes(header_bits(2 * max_lead_ticks, max_lead_ticks) + 2 * max_lead_ticks * bits_each)};
}

std::int64_t Protocol::largest_snapshot_bytes() const {
  std::size_t bits = largest_header_bits();
  for (const Kind& kind : schema.kinds) bits += kind.capacity * largest_record_bits(kind);
  return whole_bytes(bits);
}

std::int64_t Protocol::largest_snapshot_of_one_bytes(const Kind& kind, bool beside_own_player) const {
  const auto anywhere_bits = [&](const Kind& of) {
    return largest_record_bits(of) - gamma_bits(1) + gamma_bits(of.end_slot());
  };
  return whole_bytes(largest_header_bits() + anywhere_bits(kind) +
                     (beside_own_player ? anywhere_bits(schema.player()) : 0));
}

}  // namespace netplay
