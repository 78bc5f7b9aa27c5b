#pragma once

// A segment:           tag 4 | ends a message 1 | 3 spare | number 32 | next wanted 32 | its share of the message
// An acknowledgement:  tag 4 | 4 spare | newest arrival 32 | next wanted 32 | which of the 32 before it arrived
//
// These stand for the transport's own header, and are counted at that header's size.

#include "netem/base/round_trip.h"
#include "netem/transport/wire.h"

namespace netplay {

/// Delivery once and in order, as TCP gives it: selective acknowledgements, fast retransmit, and a timeout that
/// backs off. There is no congestion window, no handshake and no joining of small writes.
class Stream {
 public:
  /// A sender waits when this many segments are unacknowledged, as it does when a socket's buffer is full.
  static constexpr std::size_t kBufferSegments = 2048;

  Stream(const Transport& transport, Direction direction) : transport_(transport), direction_(direction) {}

  bool has_room() const { return unacknowledged_.size() < kBufferSegments; }
  Sent send(Wire& wire, Nanos now_ns, Bytes message);
  void receive(Wire& wire, Nanos now_ns, Bytes datagram);
  /// The next message that is whole and in order, valid until the next call.
  std::optional<Bytes> take_message();

  Nanos next_wake_ns() const { return std::min(timeout_at_ns_, ack_due_ns_); }
  void wake(Wire& wire, Nanos now_ns);

 private:
  struct Outgoing {
    std::vector<std::uint8_t> bytes;
    std::int64_t framing_bytes = 0;
    bool ends_message = false;
    bool acknowledged = false;
    bool resent = false;
    Nanos sent_ns = 0;
    std::int64_t transmission = 0;  ///< Counts every segment put on the wire, resent ones too.
  };
  struct Incoming {
    std::vector<std::uint8_t> bytes;
    bool ends_message = false;
    bool arrived = false;
  };

  void transmit(Wire& wire, Nanos now_ns, std::size_t index);
  void retransmit(Wire& wire, Nanos now_ns, std::size_t index);
  void mark_acknowledged(std::int64_t number);
  void on_acknowledged(Wire& wire, Nanos now_ns, std::int64_t next_wanted);
  void restart_timer(Nanos now_ns);
  void on_segment(Wire& wire, Nanos now_ns, std::int64_t number, bool ends_message, Bytes piece);
  void acknowledge(Wire& wire, Nanos now_ns);
  bool has_arrived(std::int64_t number) const;

  const Transport& transport_;
  Direction direction_;
  BitWriter header_;
  std::vector<std::uint8_t> datagram_;

  Ring<Outgoing> unacknowledged_;
  std::int64_t first_unacknowledged_ = 0;
  std::int64_t transmissions_ = 0;
  std::int64_t newest_acknowledged_transmission_ = 0;
  /// When the newest segment that the acknowledgement in hand covers was sent, unless it was sent twice.
  std::optional<Nanos> timed_send_ns_;
  RoundTrip round_trip_;
  double backoff_ = 1;
  Nanos timeout_at_ns_ = kNever;

  Ring<Incoming> incoming_;
  std::int64_t first_incoming_ = 0;
  std::int64_t next_wanted_ = 0;
  std::int64_t newest_arrival_ = 0;
  Nanos ack_due_ns_ = kNever;
  std::vector<std::uint8_t> message_;
  bool message_taken_ = false;
};

}  // namespace netplay
