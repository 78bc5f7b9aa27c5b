#pragma once

// A fragment, with sizes in bits:  tag 4 | message number 20 | index 12 | count 12 | its part of the message

#include "netem/transport/wire.h"

namespace netplay {

/// Fragments messages that exceed one packet, and reassembles received ones. A message is lost if any fragment is.
class Fragments {
 public:
  explicit Fragments(const Transport& transport);

  Sent send(Wire& wire, Nanos now_ns, Bytes message);
  /// Returns the whole message if this fragment completes it. The bytes are valid until the next call.
  std::optional<Bytes> receive(Nanos now_ns, Bytes datagram);

 private:
  struct Assembly {
    std::uint32_t number = 0;
    Nanos touched_ns = 0;
    std::size_t missing = 0;
    std::size_t size = 0;
    std::vector<bool> arrived;
    std::vector<std::uint8_t> bytes;
  };

  const Transport& transport_;
  bool header_is_payload_;
  std::size_t room_bytes_;
  std::uint32_t next_number_ = 0;
  std::vector<Assembly> assemblies_;
  /// The buffers of completed messages. They are reused because they are likely to be in the CPU cache.
  std::vector<std::vector<std::uint8_t>> spare_buffers_;
};

}  // namespace netplay
