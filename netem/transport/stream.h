#pragma once

#include "netem/base/round_trip.h"
#include "netem/transport/congestion_window.h"
#include "netem/transport/stream_receiver.h"

namespace netplay {

/// One end of a reliable, ordered connection that follows the transport's ResendRules. There is no handshake.
///
/// TCP has one timer, for its oldest segment, and finds other losses by time (RACK, RFC 8985). Messages that wait for
/// its congestion window are packed into shared segments. In other transports, each segment has its own timer.
class Stream {
 public:
  /// `flow` is this connection's number, if several connections share `wire`.
  Stream(const Transport& transport, Direction direction, Wire& wire, std::optional<std::uint32_t> flow = {})
      : transport_(transport), rules_(transport.kind->resend), direction_(direction), wire_(wire), flow_(flow) {}

  bool has_room() const { return segments_.size() < StreamReceiver::kBufferSegments; }
  std::size_t unsent_segments() const { return segments_.size() - sent_; }
  Sent send(Nanos now_ns, Bytes message);
  void receive(Nanos now_ns, Bytes datagram);
  std::optional<Bytes> take_message() { return receiver_.take_message(); }

  Nanos next_wake_ns() const { return next_wake_ns_; }
  void wake(Nanos now_ns);

 private:
  enum class State : std::uint8_t { kUnsent, kInFlight, kLost, kAcknowledged };
  struct Segment {
    std::vector<std::uint8_t> bytes;
    std::vector<std::uint16_t> ends;
    std::int64_t message_framing_bytes = 0;
    bool is_piece = false;
    State state = State::kUnsent;
    bool resent = false;
    Nanos first_sent_ns = 0;
    Nanos sent_ns = 0;
    Nanos timeout_ns = 0;
    std::int64_t transmission = 0;  ///< The serial number of its latest send. Resends get new numbers.
  };

  std::int64_t room_in(const Segment& segment) const;
  Segment& segment_with_room();
  Nanos timeout_ns() const;
  Nanos backed_off(Nanos timeout_ns) const;
  void take_ack(Nanos now_ns, const StreamAck& ack);
  void mark_acknowledged(Nanos now_ns, std::int64_t number);
  void mark_lost(Segment& segment);
  Nanos when_lost(const Segment& segment) const;
  void find_losses(Nanos now_ns);
  /// Sends what the window allows, lost segments first, and then an acknowledgement that is due.
  void flush(Nanos now_ns);
  void transmit(Nanos now_ns, std::size_t index);
  void put(Nanos now_ns, Bytes piece, std::int64_t framing_bytes);

  const Transport& transport_;
  const ResendRules& rules_;
  Direction direction_;
  Wire& wire_;
  std::optional<std::uint32_t> flow_;
  StreamHeader header_;
  Nanos next_wake_ns_ = kNever;

  Ring<Segment> segments_;  ///< Starts at the oldest unacknowledged segment.
  std::int64_t first_number_ = 0;
  std::size_t sent_ = 0;
  std::size_t in_flight_ = 0;
  std::size_t lost_ = 0;
  std::int64_t transmissions_ = 0;
  /// The latest transmission that was acknowledged, and its round trip.
  std::int64_t newest_delivered_ = 0;
  Nanos newest_round_trip_ns_ = 0;
  std::optional<Nanos> round_trip_sample_ns_;
  RoundTrip round_trip_;
  Nanos next_loss_ns_ = kNever;

  // Only TCP uses these.
  CongestionWindow window_;
  Nanos min_round_trip_ns_ = kNever;
  /// After a spurious retransmission, loss detection waits a whole extra round trip for this many recoveries.
  int cautious_recoveries_left_ = 0;
  Nanos timer_length_ns_ = 0;
  Nanos timer_ends_ns_ = kNever;

  StreamReceiver receiver_;
  std::int64_t acks_owed_ = 0;
  Nanos ack_due_ns_ = kNever;
};

}  // namespace netplay
