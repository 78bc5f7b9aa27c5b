#include "harness/advice/adviser.h"

namespace netplay {

void find_over_mtu(Adviser& run) {
  OversizedPackets all;
  std::vector<std::string> counts;
  for (const Direction direction : kDirections) {
    const OversizedPackets& oversized = run.measurements.links[direction].oversized;
    // Each packet between peers counts as down for its receiver, and as up for its sender.
    const bool has_peers = run.scenario.has(kPeerToPeer);
    if (oversized.count == 0 || (has_peers && direction == Direction::kDown)) continue;
    all.merge(oversized);
    counts.push_back(fmt::format("{} {}", oversized.count, has_peers ? "between peers" : name_of(direction)));
  }
  if (counts.empty()) return;
  const Transport& transport = run.scenario.transport;
  const std::string symptom =
      fmt::format("The link dropped the packets that exceeded its MTU of {} B ({}), of which the largest had {} B",
                  all.mtu_bytes, join(counts, " and "), all.largest_bytes);
  const char* metric = run.measurements.links.down.oversized.count > 0 ? "down_packet_size.max" : "up_packet_size.max";
  const std::int64_t room_bytes = all.mtu_bytes - transport.base_header_bytes();
  if (!run.scenario.has(kSimulated)) {
    std::string text = symptom + ". The sender is not told";
    if (!transport.kind->is_tcp())
      text += fmt::format(". Unless a datagram only tests the path, keep its payload to {} B", room_bytes);
    if (run.scenario.has(kHasConnections))
      text +=
          ". TCP chooses its segment size when a connection opens. If the MTU narrows later, the connection hangs at "
          "its first segment that is too large";
    run.report(metric, text);
    return;
  }
  const std::int64_t framing_bytes = std::max(transport.kind->framing_bytes, transport.kind->fragment_framing_bytes) +
                                     transport.kind->pads_payload_to - 1;
  const Cure smaller = room_bytes - framing_bytes < transport.max_payload_bytes
                           ? one_step("transport.max_payload", room_bytes - framing_bytes)
                           : Cure();
  run.add({1, symptom, metric}, {smaller});
}

}  // namespace netplay
