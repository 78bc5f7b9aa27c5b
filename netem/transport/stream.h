#pragma once

#include <utility>

#include "netem/base/round_trip.h"
#include "netem/transport/congestion_window.h"
#include "netem/transport/stream_receiver.h"

namespace netplay {

/// One end of a reliable, ordered connection that follows the transport's ResendRules. It starts out open.
///
/// TCP has one timer, for its oldest segment, and finds other losses by time (RACK, RFC 8985). Messages that wait for
/// its congestion window are packed into shared segments. In other transports, each segment has its own timer.
class Stream {
 public:
  /// This end sends in `direction` through `wire`. `flow` is the connection's number, if several share `wire`.
  Stream(const Transport& transport, Direction direction, Wire& wire, std::optional<std::uint32_t> flow = {})
      : transport_(transport), rules_(transport.kind->resend), direction_(direction), wire_(wire), flow_(flow) {}

  /// False while the send buffer is full of segments that are unsent or unacknowledged.
  bool has_room() const { return segments_.size() < StreamReceiver::kBufferSegments; }
  std::size_t unsent_segments() const { return segments_.size() - sent_; }
  /// Turns Nagle's algorithm on or off. With it, a TCP segment that is not full waits until the last such one is
  /// acknowledged.
  void set_nagle(Nanos now_ns, bool is_on) {
    if (std::exchange(uses_nagle_, is_on) && !is_on) flush(now_ns);
  }
  void add_round_trip(Nanos round_trip_ns) {  ///< Adds a sample from which the retransmission timeout is set.
    round_trip_.add(round_trip_ns);
    min_round_trip_ns_ = std::min(min_round_trip_ns_, round_trip_ns);
  }
  /// The most payload in one segment. TCP fits it to the MTU that the link has at the first call, as a VPN makes it do
  /// when a connection opens (MSS clamping).
  std::int64_t segment_bytes(Nanos now_ns);
  /// Queues a message, and sends what the window allows. `cargo` says what is in it.
  Sent send(Nanos now_ns, Bytes message, Cargo cargo = {});
  void receive(Nanos now_ns, Bytes datagram);  ///< Handles a segment or an ACK from the other end.
  std::optional<Bytes> take_message() { return receiver_.take_message(); }  ///< The next whole message, if any.

  Nanos next_wake_ns() const { return next_wake_ns_; }  ///< When `wake` is next due, or kNever.
  void wake(Nanos now_ns);  ///< Runs the timers, and sends the retransmissions and ACKs that are due.

 private:
  enum class State : std::uint8_t { kUnsent, kInFlight, kLost, kAcknowledged };  ///< The status of an outgoing segment.
  struct Segment {  ///< One packet's worth of outgoing bytes, kept until it is acknowledged.
    std::vector<std::uint8_t> bytes;
    std::vector<std::uint16_t> ends;         ///< The offsets in `bytes` at which messages end.
    std::int64_t message_framing_bytes = 0;  ///< The WebSocket and TLS bytes that it carries besides `bytes`.
    bool is_piece = false;  ///< Whether its last message is too large for one packet, and so is fragmented.
    Cargo cargo;
    State state = State::kUnsent;
    bool resent = false;  ///< Whether its latest send was a retransmission.
    Nanos first_sent_ns = 0;
    Nanos sent_ns = 0;              ///< When it was last sent.
    Nanos timeout_ns = 0;           ///< How long after `sent_ns` it counts as lost. TCP has one shared timer instead.
    std::int64_t transmission = 0;  ///< The serial number of its latest send. Resends get new numbers.
  };

  std::int64_t room_in(const Segment& segment) const;  ///< How many more bytes fit in the segment.
  Segment& segment_with_room();  ///< The segment to fill next: a new one, or for TCP an unsent one with space.
  Nanos timeout_ns() const;      ///< The retransmission timeout for the current round trip, before any backoff.
  Nanos backed_off(Nanos timeout_ns) const;           ///< The timeout multiplied by the backoff, up to 60 s.
  void take_ack(Nanos now_ns, const StreamAck& ack);  ///< Updates the segments, round trip and timer from an ACK.
  void mark_acknowledged(Nanos now_ns, std::int64_t number);  ///< Records segment `number`'s first ACK and round trip.
  void mark_lost(Segment& segment);                           ///< Marks a segment that is in flight for retransmission.
  Nanos when_lost(const Segment& segment) const;  ///< When a segment in flight counts as lost: 0 for now, or kNever.
  void find_losses(Nanos now_ns);  ///< Marks the segments that now count as lost, and sets `next_loss_ns_`.
  /// Whether Nagle's algorithm lets the next unsent segment go. If so, the caller must send it.
  bool passes_nagle();
  /// Sends what the window allows, lost segments first, and then an acknowledgement that is due.
  void flush(Nanos now_ns);
  void transmit(Nanos now_ns, std::size_t index);  ///< Sends or resends `segments_[index]`.
  /// Sends a packet of `header_`, the current ACK and the payload `piece`. `framing_bytes` is the header size to count.
  void put(Nanos now_ns, Bytes piece, std::int64_t framing_bytes);

  const Transport& transport_;
  const ResendRules& rules_;
  Direction direction_;  ///< The direction in which this end sends.
  Wire& wire_;
  std::optional<std::uint32_t> flow_;  ///< This connection's number on a shared wire. Empty if the wire is not shared.
  StreamHeader header_;  ///< The header of the packet being sent or received. It is reused to avoid allocations.
  Nanos next_wake_ns_ = kNever;
  std::int64_t segment_bytes_ = 0;  ///< 0 until the first message is sent.

  Ring<Segment> segments_;             ///< The outgoing segments, from the oldest unacknowledged one.
  std::int64_t first_number_ = 0;      ///< The sequence number of `segments_[0]`.
  std::size_t sent_ = 0;               ///< How many of `segments_` have been sent at least once.
  std::size_t in_flight_ = 0;          ///< How many segments are sent, and neither acknowledged nor counted as lost.
  std::size_t lost_ = 0;               ///< How many segments count as lost and wait to be resent.
  std::int64_t transmissions_ = 0;     ///< How many times a segment has been sent, including resends.
  std::int64_t newest_delivered_ = 0;  ///< The highest `Segment::transmission` that has been acknowledged.
  Nanos newest_round_trip_ns_ = 0;     ///< The round trip of that transmission.
  std::optional<Nanos> round_trip_sample_ns_;  ///< The sample that the ACK being handled gives, if any.
  RoundTrip round_trip_;         ///< The smoothed round-trip time and its variation, which set the timeout.
  Nanos next_loss_ns_ = kNever;  ///< When the next segment in flight will count as lost.

  // Only TCP uses these.
  CongestionWindow window_;
  bool uses_nagle_ = false;
  /// With Nagle's algorithm: the last segment that was sent before it was full.
  std::int64_t small_segment_number_ = -1;
  Nanos min_round_trip_ns_ = kNever;  ///< The shortest round trip measured. kNever before the first.
  /// How many more loss recoveries wait an extra round trip before they start. A spurious retransmission sets it to 16.
  int cautious_recoveries_left_ = 0;
  Nanos timer_length_ns_ = 0;     ///< The current retransmission timeout, with backoff.
  Nanos timer_ends_ns_ = kNever;  ///< When the retransmission timer fires. kNever if nothing is unacknowledged.

  StreamReceiver receiver_;
  std::int64_t acks_owed_ = 0;  ///< How many received segments have not been acknowledged yet.
  Nanos ack_due_ns_ = kNever;   ///< When an ACK is sent alone, if no data has carried it. kNever if none is owed.
};

}  // namespace netplay
