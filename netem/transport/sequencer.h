#pragma once

// A sequenced message, in bits:  tag 4 | spare 4 | number 32 | reliable messages sent before it 32 | the message

#include <map>

#include "netem/base/serial.h"
#include "netem/transport/wire.h"

namespace netplay {

/// Orders unreliable messages among reliable ones, as an ENet channel does. An unreliable message waits for the
/// reliable messages that were sent before it, and is dropped if a later message has already been delivered.
class Sequencer {
 public:
  void note_reliable_sent() { ++reliable_sent_; }  ///< Counts a reliable message. Later ones wait for it.
  /// Returns the message with a sequencing header in front. The bytes are valid until `wire` builds another datagram.
  Bytes wrap(Wire& wire, Bytes message) {
    return wire.with_header(Header{.number = next_number_++, .reliable_before = reliable_sent_}, message);
  }

  void receive(Bytes datagram, const auto& on_message) {  ///< Delivers, holds or drops a sequenced message.
    BitReader reader(datagram);
    Header header;
    header.serialize(reader);
    const Bytes message = datagram.last(reader.failed() ? 0 : reader.bits_left() / 8);
    const Place place{unwrap(header.reliable_before, 32, delivered_.first),
                      unwrap(header.number, 32, delivered_.second)};
    if (message.empty() || place <= delivered_) return;
    if (place.first == delivered_.first) {
      delivered_ = place;
      on_message(message);
    } else if (waiting_.size() < kMaxWaiting) {
      waiting_.try_emplace(place, message.begin(), message.end());
    }
  }

  /// Counts a delivered reliable message, and calls `on_message` with each unreliable one that was waiting for it.
  void note_reliable_delivered(const auto& on_message) {
    ++delivered_.first;
    for (; !waiting_.empty() && waiting_.begin()->first.first == delivered_.first; waiting_.erase(waiting_.begin())) {
      delivered_ = waiting_.begin()->first;
      on_message(Bytes(waiting_.begin()->second));
    }
  }

 private:
  static constexpr std::size_t kMaxWaiting = 4096;  ///< The most messages to hold. Further ones are dropped.

  struct Header {  ///< What `wrap` puts in front of an unreliable message, to give its place in the order.
    ControlTag tag = ControlTag::kSequenced;
    std::uint32_t number = 0;           ///< Counts the unreliable messages, from 0.
    std::uint32_t reliable_before = 0;  ///< How many reliable messages were sent before this one.

    void serialize(auto& stream) {
      stream.field(tag, 8);
      stream.field(number, 32);
      stream.field(reliable_before, 32);
    }
  };
  /// A message's position: the number of reliable messages sent before it, and then its own number.
  using Place = std::pair<std::int64_t, std::int64_t>;

  std::uint32_t next_number_ = 0;    ///< The number for the next unreliable message that is sent.
  std::uint32_t reliable_sent_ = 0;  ///< How many reliable messages have been sent.
  Place delivered_{0, -1};  ///< The count of reliable messages delivered, and the latest unreliable one's number.
  std::map<Place, std::vector<std::uint8_t>> waiting_;  ///< Unreliable messages that wait for a reliable one.
};

}  // namespace netplay
