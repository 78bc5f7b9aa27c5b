#include "netem/formats/pcap.h"

namespace netplay {
namespace {

constexpr std::uint32_t kNanosecondPcapMagic = 0xa1b23c4d;
constexpr std::uint32_t kRawIpLinkType = 101;
constexpr std::uint32_t kSnapshotLength = 262144;
constexpr std::uint32_t kTcpProtocol = 6;
constexpr std::uint32_t kUdpProtocol = 17;

/// Appends big-endian values. The magic number declares that byte order for pcap's own headers too.
void put16(std::string& out, std::initializer_list<std::uint32_t> values) {
  for (const std::uint32_t value : values) {
    out += static_cast<char>(value >> 8U);
    out += static_cast<char>(value);
  }
}

void put32(std::string& out, std::initializer_list<std::uint32_t> values) {
  for (const std::uint32_t value : values) put16(out, {value >> 16U, value});
}

/// Stores at offset `at` the RFC 1071 checksum of the bytes from offset `from` to the end, starting from `sum`.
void store_checksum(std::string& out, std::size_t from, std::size_t at, std::uint64_t sum) {
  for (std::size_t index = from; index < out.size(); ++index)
    sum += std::uint64_t{static_cast<unsigned char>(out[index])} << ((index - from) % 2 == 0 ? 8U : 0U);
  while (sum > 0xffff) sum = (sum & 0xffffU) + (sum >> 16U);
  const std::uint64_t checksum = ~sum;
  out[at] = static_cast<char>(checksum >> 8U);
  out[at + 1] = static_cast<char>(checksum);
}

}  // namespace

PcapWriter::PcapWriter(std::span<const std::string> paths) {
  for (const std::string& path : paths) files_.emplace_back(path);
  put32(record_, {kNanosecondPcapMagic, 0x0002'0004, 0, 0, kSnapshotLength, kRawIpLinkType});
  write_record();
}

void PcapWriter::write(const CapturedPacket& packet) {
  const bool v6 = packet.from.v6;
  const bool tcp = packet.tcp != nullptr;
  const std::uint32_t protocol = tcp ? kTcpProtocol : kUdpProtocol;
  const std::uint32_t ip_bytes = v6 ? 40 : 20;
  ensure(packet.wire_bytes >= ip_bytes + (tcp ? 20U : 8U) + packet.payload.size(), "a packet has room for its headers");
  const std::uint32_t carried_bytes = packet.wire_bytes - ip_bytes;
  put32(record_, {static_cast<std::uint32_t>(packet.time_ns / kSecond),
                  static_cast<std::uint32_t>(packet.time_ns % kSecond), packet.wire_bytes, packet.wire_bytes});

  const std::size_t ip_at = record_.size();
  constexpr std::uint32_t kHops = 64;
  if (v6)
    put16(record_, {0x6000, 0, carried_bytes, (protocol << 8U) | kHops});
  else
    put16(record_, {0x4500, packet.wire_bytes, 0, 0x4000, (kHops << 8U) | protocol, 0});
  const std::size_t addresses_at = record_.size();
  for (const IpPort* end : {&packet.from, &packet.to}) record_.append(end->ip.begin(), end->ip.begin() + (v6 ? 16 : 4));
  if (!v6) store_checksum(record_, ip_at, ip_at + 10, 0);

  const std::size_t ports_at = record_.size();
  put16(record_, {packet.from.port, packet.to.port});
  if (tcp) {
    constexpr std::uint32_t kAcknowledges = 0x5010;
    constexpr std::uint32_t kPush = 0x8;
    put32(record_, {packet.tcp->sequence, packet.tcp->acknowledged});
    put16(record_, {kAcknowledges | (carried_bytes > 20 ? kPush : 0), 0xffff, 0, 0});
  } else {
    put16(record_, {carried_bytes, 0});
  }
  record_.resize(ip_at + packet.wire_bytes - packet.payload.size());
  record_.append(packet.payload.begin(), packet.payload.end());
  const std::size_t checksum_at = ports_at + (tcp ? 16 : 6);
  store_checksum(record_, addresses_at, checksum_at, protocol + carried_bytes);
  // To UDP a zero means that there is no checksum.
  if (!tcp && record_[checksum_at] == 0 && record_[checksum_at + 1] == 0) record_.replace(checksum_at, 2, 2, '\xff');
  write_record();
}

void PcapWriter::write_record() {
  for (AtomicFile& file : files_) file.write(record_);
  record_.clear();
}

}  // namespace netplay
