#include "harness/wire/peer_packet.h"

namespace netplay {

ClientPacket peer_packet(const Scenario& scenario) {
  Nanos round_trip_ns = 0;
  for (const Connection& connection : connections_of(scenario)) {
    round_trip_ns = std::max(round_trip_ns, connection.link.down->phases[0].settings.delay_ns +
                                                connection.link.up->phases[0].settings.delay_ns);
  }
  // A peer stalls when it is this many ticks ahead of another's inputs, which limits the unacknowledged inputs.
  const auto max_lead_ticks =
      static_cast<std::uint32_t>(scenario.rollback.window_ticks + scenario.rollback.input_delay_ticks + 1);
  const Rates& rates = scenario.rates;
  // Every packet repeats an input until its acknowledgement comes back in the other peer's next packet.
  const double unacknowledged = (to_seconds(round_trip_ns) + 1 / rates.input_hz) * rates.tick_hz;
  const std::uint32_t count =
      std::min(static_cast<std::uint32_t>(std::ceil(unacknowledged - 1e-6)), 2 * max_lead_ticks);
  const auto header_bits = [](std::uint32_t inputs, std::uint32_t lead_ticks) {
    return kPacketTypeBits + serialized_bits(PeerHeader{.has_echo = true, .lead_ticks = lead_ticks, .count = inputs});
  };
  const std::size_t bits_each = 1 + scenario.schema.input.field_count + scenario.schema.input.bits;
  return {true, header_bits(count, count / 2), count, bits_each,
          whole_bytes(header_bits(2 * max_lead_ticks, max_lead_ticks) + 2 * max_lead_ticks * bits_each)};
}

}  // namespace netplay
