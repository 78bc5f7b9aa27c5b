#pragma once

// Both kinds of packet:  tag 4 | is a second copy 4 | next wanted 32 | latest arrival 32 | it was a second copy 8
//                        | highest arrival 32 | which of the 32 before that arrived
// A segment goes on:     number 32 | messages that end in it 8 | where each ends 16 | its bytes
//
// These headers replace the real transport's header, and traffic is counted with the real header's size.

#include <optional>

#include "netem/transport/wire.h"

namespace netplay {

/// An acknowledgement: which segments the receiver has.
struct StreamAck {
  std::uint32_t next_wanted = 0;       ///< Every segment below this number has arrived.
  std::uint32_t newest = ~0U;          ///< The segment that arrived most recently.
  std::uint8_t newest_was_resent = 0;  ///< 1 if that arrival was a retransmission, and otherwise 0.
  std::uint32_t highest = ~0U;         ///< The highest segment number that has arrived.
  std::uint32_t arrivals_before = 0;   ///< Bit n is set if segment `highest` - 1 - n has arrived out of order.
};

/// The header of a stream's packet, which is a segment or a bare acknowledgement.
struct StreamHeader {
  static constexpr std::size_t kMaxEnds = 255;   ///< The most messages that may end in one segment.
  static constexpr std::size_t kUsualEnds = 12;  ///< The capacity to reserve for `ends`, to avoid allocations.

  ControlTag tag = ControlTag::kSegment;  ///< kSegment, or kAcknowledgement for a packet with no data.
  std::uint8_t is_resent = 0;             ///< 1 if this segment is a retransmission, and otherwise 0.
  StreamAck ack{};
  std::uint32_t number = 0;           ///< The segment's sequence number, which counts segments and not bytes.
  std::vector<std::uint16_t> ends{};  ///< The offsets in this segment at which messages end.

  void serialize(auto& stream) {  ///< Writes the header to a BitWriter, or reads it from a BitReader.
    stream.field(tag, kControlTagBits);
    stream.field(is_resent, 4);
    stream.field(ack.next_wanted, 32);
    stream.field(ack.newest, 32);
    stream.field(ack.newest_was_resent, 8);
    stream.field(ack.highest, 32);
    stream.field(ack.arrivals_before, 32);
    if (tag != ControlTag::kSegment) return;
    stream.field(number, 32);
    std::size_t count = ends.size();
    stream.field(count, 8);
    ends.resize(count);
    for (std::uint16_t& end : ends) stream.field(end, 16);
  }
};

/// Puts a stream's segments in order, and cuts them into messages.
class StreamReceiver {
 public:
  /// A sender waits when this many segments are unacknowledged, as it does when a socket's buffer is full.
  static constexpr std::size_t kBufferSegments = 2048;

  /// Stores a segment's payload `piece`, and updates `ack`. True if it came in order and filled no gap.
  bool take_segment(const StreamHeader& header, Bytes piece);
  const StreamAck& ack() const { return ack_; }  ///< The acknowledgement to send for what has arrived.
  /// The next message that is whole and in order, valid until the next call.
  std::optional<Bytes> take_message();

 private:
  struct Segment {  ///< A received segment whose messages are not all taken yet, or the gap for a missing one.
    std::vector<std::uint8_t> bytes;
    std::vector<std::uint16_t> ends;  ///< The offsets in `bytes` at which messages end.
    bool arrived = false;             ///< False for a gap that a later segment has left.
  };

  bool has_arrived(std::int64_t number) const;  ///< Whether the segment with this sequence number was ever received.

  Ring<Segment> segments_;  ///< The segments from the oldest one not fully taken to the highest that has arrived.
  std::int64_t first_number_ = 0;  ///< The sequence number of `segments_[0]`.
  std::int64_t next_wanted_ = 0;   ///< The lowest sequence number that has not arrived.
  StreamAck ack_;
  std::size_t ends_taken_ = 0;         ///< How many messages have been taken from the first segment.
  std::vector<std::uint8_t> message_;  ///< The message being assembled, or the one that was returned last.
  bool message_taken_ = false;         ///< Whether `message_` is complete and has been returned.
};

}  // namespace netplay
