#pragma once

// A fragment, with sizes in bits:  tag 4 | message number 20 | index 12 | count 12 | its part of the message

#include "netem/transport/wire.h"

namespace netplay {

/// Fragments messages that exceed one packet, and reassembles received ones. A message is lost if any fragment is.
class Fragments {
 public:
  explicit Fragments(const Transport& transport);

  Sent send(Wire& wire, Nanos now_ns, Bytes message);  ///< Cuts the message into fragments, and sends them all.
  /// Returns the whole message if this fragment completes it. The bytes are valid until the next call.
  std::optional<Bytes> receive(Nanos now_ns, Bytes datagram);

 private:
  struct Assembly {             ///< A message that is being reassembled.
    std::uint32_t number = 0;   ///< The message number in the headers of the message's fragments.
    Nanos touched_ns = 0;       ///< When a fragment of the message last arrived.
    std::size_t missing = 0;    ///< How many of the message's fragments have not arrived.
    std::size_t size = 0;       ///< The message's length in bytes, which is known once its last fragment arrives.
    std::vector<bool> arrived;  ///< Whether each fragment has arrived, by index.
    std::vector<std::uint8_t> bytes;
  };

  const Transport& transport_;
  bool header_is_payload_;  ///< Whether the game does the fragmenting, so that fragment headers count as payload.
  std::size_t room_bytes_;  ///< How many bytes of the message fit in one fragment.
  std::uint32_t next_number_ = 0;     ///< The number for the next message that is sent.
  std::vector<Assembly> assemblies_;  ///< The received messages in progress, indexed by number modulo the size.
  /// The buffers of completed messages. They are reused because they are likely to be in the CPU cache.
  std::vector<std::vector<std::uint8_t>> spare_buffers_;
};

}  // namespace netplay
