#pragma once

#include <array>
#include <list>

#include "netem/base/bits.h"
#include "netem/base/time.h"
#include "netem/os/atomic_file.h"

namespace netplay {

/// An IP address and a port. An IPv4 address takes the first four bytes.
struct IpPort {
  bool v6 = false;  ///< True for IPv6, and false for IPv4.
  std::array<std::uint8_t, 16> ip{};
  std::uint16_t port = 0;

  auto operator<=>(const IpPort&) const = default;
};

/// The sequence and acknowledgement numbers for a captured packet's TCP header.
struct TcpPosition {
  std::uint32_t sequence = 0;
  std::uint32_t acknowledged = 0;
};

struct CapturedPacket {  ///< One UDP or TCP packet for PcapWriter to write.
  Nanos time_ns = 0;     ///< The timestamp in the capture, which readers show as Unix time.
  IpPort from;
  IpPort to;
  /// The last bytes of the packet. Any space between the UDP or TCP header and the payload is filled with zeros.
  Bytes payload;
  std::uint32_t wire_bytes = 0;      ///< The size of the whole IP packet, with all headers.
  const TcpPosition* tcp = nullptr;  ///< The numbers for the TCP header. Null for a UDP packet.
};

/// Writes packets, with real headers and checksums, to files in the pcap format. Throws OutsideError.
class PcapWriter {
 public:
  explicit PcapWriter(std::span<const std::string> paths);  ///< Starts one pcap file at each path, all the same.

  void write(const CapturedPacket& packet);
  /// Ends the capture and hands over its files. Each appears at its path only when the caller commits it.
  std::list<AtomicFile> take_files() { return std::move(files_); }

 private:
  void write_record();  ///< Writes `record_` to every file, and clears it.

  std::list<AtomicFile> files_;
  std::string record_;  ///< The bytes being built: the file header, or one packet's record.
};

}  // namespace netplay
