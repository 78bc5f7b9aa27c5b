#include "netem/link/traffic_meter.h"

namespace netplay {

void MeteredRates::add(double packets, double kbit, std::uint64_t seconds) {
  packets_per_second.add(packets, seconds);
  kbit_per_second.add(kbit, seconds);
}

void MeteredRates::merge(const MeteredRates& other) {
  packets_per_second.merge(other.packets_per_second);
  kbit_per_second.merge(other.kbit_per_second);
}

void MeteredTraffic::merge(const MeteredTraffic& other) {
  packets += other.packets;
  wire_bytes += other.wire_bytes;
  payload_bytes += other.payload_bytes;
  packet_bytes.merge(other.packet_bytes);
  rates.merge(other.rates);
  lasting_rates.merge(other.lasting_rates);
}

void TrafficMeter::add(Direction direction, Nanos now_ns, std::size_t payload_bytes, std::uint32_t wire_bytes) {
  if (!second_ends_ns_) second_ends_ns_ = now_ns + kSecond;
  if (now_ns >= *second_ends_ns_) close_seconds(now_ns);
  MeteredTraffic& traffic = traffic_[direction];
  ++traffic.packets;
  traffic.wire_bytes += wire_bytes;
  traffic.payload_bytes += payload_bytes;
  traffic.packet_bytes.add(wire_bytes);
  ++open_[direction].packets;
  open_[direction].wire_bytes += wire_bytes;
}

void TrafficMeter::close_seconds(Nanos now_ns) {
  const std::int64_t silent_seconds = (now_ns - *second_ends_ns_) / kSecond;
  for (const Direction direction : {Direction::kDown, Direction::kUp}) {
    MeteredRates& rates = traffic_[direction].rates;
    rates.add(open_[direction].packets, open_[direction].kbit());
    rates.add(0, 0, static_cast<std::uint64_t>(silent_seconds));
  }
  open_ = {};
  *second_ends_ns_ += (silent_seconds + 1) * kSecond;
}

BothWays<MeteredTraffic> TrafficMeter::finished() const {
  BothWays<MeteredTraffic> all = traffic_;
  for (const Direction direction : {Direction::kDown, Direction::kUp}) {
    MeteredRates& rates = all[direction].rates;
    if (all[direction].packets == 0) {
      rates = {};
      continue;
    }
    const Second& last = open_[direction];
    const bool lasted = rates.kbit_per_second.count() > 0;
    if (!lasted || last.kbit() > rates.kbit_per_second.max() || last.packets > rates.packets_per_second.max())
      rates.add(last.packets, last.kbit());
    if (lasted) all[direction].lasting_rates = rates;
  }
  return all;
}

}  // namespace netplay
