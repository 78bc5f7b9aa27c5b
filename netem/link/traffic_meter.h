#pragma once

#include "netem/base/histogram.h"
#include "netem/link/link_settings.h"

namespace netplay {

/// A sample for each second.
struct MeteredRates {
  Histogram packets_per_second;
  Histogram kbit_per_second;

  void add(double packets, double kbit, std::uint64_t seconds = 1);
  void merge(const MeteredRates& other);
};

struct MeteredTraffic {
  std::uint64_t packets = 0;
  std::uint64_t wire_bytes = 0;
  std::uint64_t payload_bytes = 0;
  Histogram packet_bytes;
  /// Empty if no packet came: a silent server has not kept to a budget.
  MeteredRates rates;
  /// Without traffic that lasted under a second, which would pull a mean down.
  MeteredRates lasting_rates;

  const MeteredRates& rates_for_mean() const {
    return lasting_rates.kbit_per_second.count() > 0 ? lasting_rates : rates;
  }
  void merge(const MeteredTraffic& other);
};

/// Measures traffic whose start and end nobody announces. Its seconds count from its first packet, and silence after
/// the last one is no part of it.
class TrafficMeter {
 public:
  void add(Direction direction, Nanos now_ns, std::size_t payload_bytes, std::uint32_t wire_bytes);
  /// The last second is cut short, so it counts only if it is the busiest: it must neither hide a peak nor pull the
  /// mean down.
  BothWays<MeteredTraffic> finished() const;
  const MeteredTraffic& so_far(Direction direction) const { return traffic_[direction]; }

 private:
  struct Second {
    double packets = 0;
    double wire_bytes = 0;

    double kbit() const { return wire_bytes * 8 / 1000; }
  };

  void close_seconds(Nanos now_ns);

  BothWays<MeteredTraffic> traffic_;
  BothWays<Second> open_;
  std::optional<Nanos> second_ends_ns_;
};

}  // namespace netplay
