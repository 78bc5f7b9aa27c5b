#pragma once

#include "harness/scenario/scenario.h"
#include "harness/wire/command_codec.h"
#include "harness/wire/distance_schedule.h"
#include "harness/wire/ledger.h"
#include "harness/wire/packed.h"
#include "harness/wire/packets.h"

namespace netplay {

inline std::int64_t whole_bytes(std::size_t bits) { return static_cast<std::int64_t>((bits + 7) / 8); }

/// The size of the packet that a client or peer sends at its input rate. It has `count` commands, or one player state.
struct ClientPacket {
  bool holds_commands = false;     ///< False if the packet holds a player's state, as under client authority.
  std::size_t header_bits = 0;     ///< The size of what comes before the commands or the state.
  std::size_t count = 0;           ///< How many commands a typical packet has, repeats included. 1 for a state.
  std::size_t bits_each = 0;       ///< The size of one command or state.
  std::int64_t largest_bytes = 0;  ///< The size of the whole payload in the worst case.
};

/// Estimates the size of a peer's packet: on the slowest connection, with no loss, if every field always changes.
ClientPacket peer_packet(const Scenario& scenario);

/// What the host and the clients both derive from a scenario: the headers' format, when each field is sent, and sizes.
class Protocol {
 public:
  explicit Protocol(const Scenario& played);  ///< `played` must outlive the protocol.

  /// The fields of a kind that this snapshot may include. A field sent at 10 Hz is in every third snapshot at 30 Hz.
  FieldMask due_fields(std::size_t kind, std::int64_t snapshot) const {
    const FieldSchedule& schedule = schedules_[kind];
    return schedule.reduced.empty() ? schedule.always : fields_due_in(schedule, snapshot);
  }
  /// Whether this kind's position is due in every snapshot, rather than sent at a lower rate or relayed.
  bool sends_position_always(std::size_t kind) const {
    return (schedules_[kind].always & schema.kinds[kind].position.fields()) != 0;
  }
  /// Whether snapshots.distance_rates thins this kind's updates. A client's prediction needs all of them.
  bool thins_with_distance(const Kind& kind) const { return far_snapshots.is_on() && !kind.predicted; }
  /// Whether a client can keep this kind's entities as it first drew them. With split snapshots it cannot, because the
  /// age of each entity's newest state tells how much of a frame is unbuffered.
  bool is_scenery(const Kind& kind) const { return kind.is_static() && !shape.split; }
  /// True for players under client authority. The host relays their states, and snapshots only spawn and despawn them.
  bool relays(std::size_t kind) const { return kind == 0 && scenario.rates.relay_hz > 0; }
  /// The field with a player's forwarded commands, or 0 if there is none. A client's own player is updated without it.
  FieldMask forwarded_fields() const {
    return scenario.prediction.others == CommandGuess::kOff ? 0
                                                            : FieldMask{1} << (schema.player().layout.field_count - 1);
  }

  /// The size of a snapshot with no records: the longest header with these two values, and the end marker.
  std::size_t snapshot_header_bits(std::uint32_t age, std::uint32_t queue_depth) const;
  /// The size of a record with every field, if it skips no slots.
  static std::size_t whole_record_bits(const Kind& kind) {
    return gamma_bits(1) + 2 + kGenerationBits + kind.layout.bits;
  }

  std::int64_t largest_snapshot_bytes() const;  ///< An upper bound for a snapshot with a record for every slot.
  /// An upper bound for a snapshot with one entity of this kind and, if asked, the client's own player.
  std::int64_t largest_snapshot_of_one_bytes(const Kind& kind, bool beside_own_player) const;

  const Scenario& scenario;
  const Schema& schema;
  CommandCodec commands;  ///< Packs and unpacks a player's input.
  HeaderShape shape;      ///< Which optional parts the headers have.
  DistanceSchedule far_snapshots{scenario.snapshots.distance_rates, scenario.rates.send_hz};
  DistanceSchedule far_relays{scenario.snapshots.distance_rates, scenario.rates.relay_hz};
  ClientPacket client_packet;             ///< The size of the packet that a client sends at its input rate.
  FieldMask own_fields = 0;               ///< The fields of a client's own player that are due in every snapshot.
  std::vector<std::string> labels;        ///< The name of each label of a Ledger, such as "player.position".
  std::size_t input_label = 0;            ///< The Ledger label of the first input field. The others follow it.
  std::vector<std::size_t> field_labels;  ///< By kind: the Ledger label of its first field.
  std::size_t message_label = 0;          ///< The Ledger label of the first type of message. The others follow it.

 private:
  /// Fields that are sent in only a fraction of the snapshots.
  struct ReducedRate {
    FieldMask fields;
    double fraction;
  };
  struct FieldSchedule {   ///< Which of a kind's fields are due in which snapshots.
    FieldMask always = 0;  ///< The fields that are due in every snapshot.
    std::vector<ReducedRate> reduced;
  };

  FieldSchedule schedule_of(const Kind& kind) const;  ///< Groups the kind's fields by their send rates.
  static FieldMask fields_due_in(const FieldSchedule& schedule, std::int64_t snapshot);
  ClientPacket packet_of_commands() const;  ///< The size of a client's packet under host authority.
  ClientPacket packet_of_state() const;     ///< The size of a client's packet under client authority.
  void name_labels();                       ///< Fills in `labels`, `input_label`, `field_labels` and `message_label`.
  std::size_t largest_header_bits() const;  ///< An upper bound on `snapshot_header_bits`.

  std::vector<FieldSchedule> schedules_;  ///< By kind.
};

/// Adds `times` copies of these fields to the ledger, each under its own label. Returns the bits of one copy.
inline std::size_t count_field_bits(Ledger& ledger, std::size_t first_label, const Layout& layout, FieldMask fields,
                                    std::size_t times) {
  std::size_t bits = 0;
  while (fields != 0) {
    const unsigned index = pop_field(fields);
    ledger.add(first_label + index, times * layout.fields[index].bits);
    bits += layout.fields[index].bits;
  }
  return bits;
}

}  // namespace netplay
