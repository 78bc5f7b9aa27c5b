#include "netem/transport/fragments.h"

namespace netplay {
namespace {

constexpr std::size_t kAssemblies = 64;
/// This is shorter than the time in which message numbers wrap, so that old and new fragments never mix.
constexpr Nanos kAssemblyLifetime = 60 * kSecond;

struct FragmentHeader {
  ControlTag tag = ControlTag::kFragment;
  std::uint32_t number = 0;
  std::size_t index = 0;
  std::size_t count = 0;

  void serialize(auto& stream) {
    stream.field(tag, kControlTagBits);
    stream.field(number, 20);
    stream.field(index, 12);
    stream.field(count, 12);
  }
};

}  // namespace

Fragments::Fragments(const Transport& transport)
    : transport_(transport),
      header_is_payload_(transport.kind->above_limit == AboveLimit::kOwnFragments),
      room_bytes_(
          static_cast<std::size_t>(transport.max_payload_bytes - (header_is_payload_ ? kOwnFragmentHeaderBytes : 0))) {}

Sent Fragments::send(Wire& wire, Nanos now_ns, Bytes message) {
  FragmentHeader header{.number = next_number_++, .count = (message.size() + room_bytes_ - 1) / room_bytes_};
  ensure(header.count <= kMaxFragments, "a message fits in the most fragments that can be numbered");
  Sent sent{.packets = static_cast<std::uint32_t>(header.count)};
  for (; header.index < header.count; ++header.index) {
    const Bytes rest = message.subspan(header.index * room_bytes_);
    const Bytes piece = rest.first(std::min(rest.size(), room_bytes_));
    const Bytes datagram = wire.with_header(header, piece);
    const std::size_t payload_bytes = header_is_payload_ ? datagram.size() : piece.size();
    wire.meter.counts.fragment_header_bytes += payload_bytes - piece.size();
    const std::int64_t framing_bytes = transport_.packet_framing_bytes(static_cast<std::int64_t>(payload_bytes), true);
    if (!wire.put(now_ns, datagram, payload_bytes, framing_bytes)) sent.arrives = false;
  }
  return sent;
}

std::optional<Bytes> Fragments::receive(Nanos now_ns, Bytes datagram) {
  BitReader reader(datagram);
  FragmentHeader header;
  header.serialize(reader);
  if (reader.failed() || header.index >= header.count) return std::nullopt;
  const Bytes piece = datagram.subspan(kOwnFragmentHeaderBytes);
  const bool last = header.index + 1 == header.count;
  if (last ? piece.size() > room_bytes_ : piece.size() != room_bytes_) return std::nullopt;

  assemblies_.resize(kAssemblies);
  Assembly& assembly = assemblies_[header.number % kAssemblies];
  if (assembly.number != header.number || assembly.arrived.size() != header.count ||
      now_ns - assembly.touched_ns > kAssemblyLifetime) {
    assembly.number = header.number;
    assembly.missing = header.count;
    assembly.arrived.assign(header.count, false);
    if (assembly.bytes.empty() && !spare_buffers_.empty()) {
      assembly.bytes = std::move(spare_buffers_.back());
      spare_buffers_.pop_back();
    }
  }
  assembly.touched_ns = now_ns;
  if (assembly.arrived[header.index]) return std::nullopt;
  assembly.arrived[header.index] = true;
  const std::size_t offset = header.index * room_bytes_;
  assembly.bytes.resize(std::max(assembly.bytes.size(), offset + piece.size()));
  std::copy(piece.begin(), piece.end(), assembly.bytes.begin() + static_cast<std::ptrdiff_t>(offset));
  if (last) assembly.size = offset + piece.size();
  if (--assembly.missing > 0) return std::nullopt;
  return Bytes(spare_buffers_.emplace_back(std::move(assembly.bytes))).first(assembly.size);
}

}  // namespace netplay
