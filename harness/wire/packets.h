#pragma once

// The packet formats. Sizes are in bits, and "g" is an Elias gamma code. A part in [...] is present only if the bit
// before it is set, or if the scenario turns it on.
//
// Snapshot, host to client:
//   type 2 | number 32 | full 1 | age g | applied 1 [command 32] | queue depth g | echo 1 [stamp 20]
//   [split: sequence 16 | first slot | end slot] [prioritize: complete 1]
//   records, each:  slots skipped + 1 g | 0, change mask, changed fields
//                                       | 1, 0, generation 8, every field
//                                       | 1, 1 (the entity is gone)
//   0 g
//
// Commands, client to host:
//   type 2 | stamp 20 | ack 1 [sequence 16 | held 16 | [earlier 8 or 32]] | needs full 1 | count g [first 32]
//   commands, each:  may shoot 1 | every input field | [moment drawn 24]
//
// Under client authority, a player's state:
//   to the host:  type 2 | the same stamp and ack | sampled at 48 | every field
//   relayed:      type 2 | player | sampled at 48 | every field
//
// Inputs, from one peer to another:
//   type 2 | stamp 20 | echo 1 [stamp 20] | is behind 1 | lead g | acknowledged 16 | first 16 | count g
//   the first input:  every field
//   the others, each: changed 1 [change mask | changed fields]
//
// Messages are in message_channel.h. Type 3 belongs to the transport.

#include "netem/base/bits.h"
#include "netem/base/serial.h"
#include "netem/base/time.h"

namespace netplay {

/// The first field of every packet. The inputs between peers also use kSnapshotOrCommands.
enum class PacketType : std::uint8_t { kSnapshotOrCommands, kMessages, kPlayerState };
constexpr unsigned kPacketTypeBits = 2;  ///< The width of the PacketType that starts every packet.

constexpr unsigned kCounterBits = 32;    ///< The width of the number of a snapshot, command, message or message packet.
constexpr unsigned kSequenceBits = 16;   ///< The width of an acknowledged sequence number, or of a peer's tick.
constexpr unsigned kGenerationBits = 8;  ///< The width of the counter that tells apart the entities in one slot.
constexpr unsigned kSampledAtBits = 48;  ///< The width of the time of a player's state, in microseconds.

/// The unit of the timestamps and hold times in headers. Round-trip times are measured from them.
constexpr Nanos kStampNanos = 50 * kMicrosecond;
constexpr unsigned kStampBits = 20;  ///< The width of a timestamp or its echo. It wraps after about 52 s.
constexpr unsigned kHeldBits = 16;   ///< The width of `Acknowledgement::held`.
constexpr std::int64_t to_stamp(Nanos time_ns) { return (time_ns + kStampNanos / 2) / kStampNanos; }
/// The round-trip time, given the echo of one of our timestamps. It is 0 if rounding puts the echo in the future.
constexpr Nanos time_since_echo(std::uint32_t echo, Nanos local_ns) {
  const std::int64_t stamp = to_stamp(local_ns);
  return std::max<std::int64_t>(0, stamp - unwrap_back(echo, kStampBits, stamp + to_stamp(5 * kSecond))) * kStampNanos;
}

/// The width of the moment that a player was viewing, which a command that may shoot includes for lag compensation.
constexpr unsigned kMomentBits = 24;
constexpr double kMomentsPerTick = 256;  ///< The moment that a shooter was viewing is sent in 256ths of a tick.

/// An upper bound on the header of a snapshot, of a packet of commands or peer inputs, or of a player's state.
constexpr std::size_t kMaxHeaderBits = 320;

/// The optional parts of the headers, which a scenario's settings decide.
struct HeaderShape {
  bool split = false;             ///< A snapshot over the budget is split into parts.
  bool prioritized = false;       ///< A snapshot over the budget leaves out its least urgent entities.
  unsigned slot_bits = 0;         ///< The width of an entity's slot number.
  unsigned ack_history_bits = 0;  ///< The width of `Acknowledgement::earlier`: 0, 8 or 32.
};

struct SnapshotHeader {      ///< The start of each snapshot packet, from the host to a client.
  std::uint32_t number = 0;  ///< Counts the host's snapshots. All parts of a split snapshot have the same number.
  /// A full snapshot needs no baseline, and `age` counts the snapshots since the host reset its record of this client.
  /// In a delta snapshot, `age` counts back to the baseline, which is the newest snapshot that the client acknowledged.
  bool full = false;
  std::uint32_t age = 0;              ///< How many snapshots ago the baseline was or, if `full`, the last reset.
  bool has_applied = false;           ///< False until the host has applied a command of this client.
  std::uint32_t applied_command = 0;  ///< The client's newest command that the host has applied.
  std::uint32_t queue_depth = 0;      ///< The recent minimum of the client's queued commands, for time dilation.
  bool has_echo = false;              ///< Whether `echo` is sent. It needs a recent timestamp from the client.
  std::uint32_t echo = 0;             ///< The client's newest timestamp, plus the time since the host received it.
  /// The number that the client acknowledges. Each part of a split snapshot has its own, and covers a range of slots.
  std::uint32_t sequence = 0;
  std::uint32_t first_slot = 0;  ///< The first entity slot that this part covers.
  std::uint32_t end_slot = 0;    ///< One past the last entity slot that this part covers.
  bool complete = true;  ///< False if the budget left changes out. An entity with no record may then have changed.

  void serialize(auto& stream, const HeaderShape& shape) {  ///< Writes, reads or measures the header, as `stream` does.
    stream.field(number, kCounterBits);
    stream.flag(full);
    stream.gamma(age);
    stream.flag(has_applied);
    if (has_applied) stream.field(applied_command, kCounterBits);
    stream.gamma(queue_depth);
    stream.flag(has_echo);
    if (has_echo) stream.field(echo, kStampBits);
    if (shape.split) {
      stream.field(sequence, kSequenceBits);
      stream.field(first_slot, shape.slot_bits);
      stream.field(end_slot, shape.slot_bits);
    }
    if (shape.prioritized) stream.flag(complete);
  }
};

/// A client's acknowledgement of the snapshots, or parts of split snapshots, that it has received.
struct Acknowledgement {
  bool any = false;            ///< False until the first snapshot arrives.
  std::uint32_t sequence = 0;  ///< The newest sequence number received.
  std::uint32_t held = 0;      ///< How long ago `sequence` arrived, in kStampNanos. All ones if it does not fit.
  std::uint32_t earlier = 0;   ///< One bit for each earlier sequence number. Bit 0 is `sequence` - 1.
  bool needs_full = false;     ///< The client could not decode a snapshot, and asks for a full one.
};

struct ClientHeader {       ///< The start of a client's packet of commands, or of its player's state.
  std::uint32_t stamp = 0;  ///< The client's clock in units of kStampNanos. The host echoes it.
  Acknowledgement ack;      ///< Which snapshots the client has received.

  void serialize(auto& stream, const HeaderShape& shape) {  ///< Writes, reads or measures the header, as `stream` does.
    stream.field(stamp, kStampBits);
    stream.flag(ack.any);
    if (ack.any) {
      stream.field(ack.sequence, kSequenceBits);
      stream.field(ack.held, kHeldBits);
      stream.field(ack.earlier, shape.ack_history_bits);
    }
    stream.flag(ack.needs_full);
  }
};

/// The consecutive commands in a packet: how many there are, and the number of the first.
struct CommandRun {
  std::uint32_t count = 0;  ///< How many commands follow.
  std::uint32_t first = 0;  ///< The number of the oldest command. It is not sent if `count` is 0.

  void serialize(auto& stream) {  ///< Writes, reads or measures the CommandRun, as `stream` does.
    stream.gamma(count);
    if (count > 0) stream.field(first, kCounterBits);
  }
};

struct PeerHeader {                ///< The start of a packet of inputs, from one rollback or lockstep peer to another.
  std::uint32_t stamp = 0;         ///< The sender's clock, in units of kStampNanos.
  bool has_echo = false;           ///< Whether `echo` is sent.
  std::uint32_t echo = 0;          ///< The receiver's last timestamp, plus the time since it arrived.
  bool is_behind = false;          ///< Whether the sender's newest input is older than the newest from the receiver.
  std::uint32_t lead_ticks = 0;    ///< The ticks between the sender's newest input and the newest from the receiver.
  std::uint32_t acknowledged = 0;  ///< The tick of the newest input that the sender has from the receiver.
  std::uint32_t first = 0;         ///< The tick of the first input in this packet.
  std::uint32_t count = 0;         ///< How many inputs, of consecutive ticks, follow.

  void serialize(auto& stream) {  ///< Writes, reads or measures the header, as `stream` does.
    stream.field(stamp, kStampBits);
    stream.flag(has_echo);
    if (has_echo) stream.field(echo, kStampBits);
    stream.flag(is_behind);
    stream.gamma(lead_ticks);
    stream.field(acknowledged, kSequenceBits);
    stream.field(first, kSequenceBits);
    stream.gamma(count);
  }
};

/// A stream for `serialize` that only counts bits.
struct BitCounter {
  std::size_t bits = 0;

  void field(auto /*value*/, unsigned field_bits) { bits += field_bits; }
  void flag(bool /*value*/) { ++bits; }
  void gamma(std::uint32_t value) { bits += gamma_bits(value); }  ///< Counts an Elias gamma code.
};

std::size_t serialized_bits(auto header, const auto&... shape) {  ///< `shape` is a HeaderShape, if `header` needs one.
  BitCounter counter;
  header.serialize(counter, shape...);
  return counter.bits;
}

}  // namespace netplay
