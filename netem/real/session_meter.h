#pragma once

#include "netem/link/link_settings.h"
#include "netem/link/traffic_meter.h"

namespace netplay {

/// The traffic in one direction of a real client's session, or of several sessions merged.
struct SessionTraffic : TrafficCounts {
  /// The traffic rates without sessions shorter than a second, which would lower the mean.
  TrafficRates lasting_rates;
  Histogram silence_ms{};  ///< The gaps in which nothing was forwarded, including at the session's start and end.

  const TrafficRates& rates_for_mean() const {  ///< `lasting_rates`, or `rates` if no session lasted a second.
    return lasting_rates.kbit_per_second.count() > 0 ? lasting_rates : rates;
  }
  void merge_session(const SessionTraffic& other) {  ///< Adds another session's counts, rates and gaps to this total.
    merge(other);
    lasting_rates.merge(other.lasting_rates);
    silence_ms.merge(other.silence_ms);
  }
};

/// Measures the traffic of a session with no known start or end. It runs from the first packet to the last.
class SessionMeter {
 public:
  /// Counts one packet, whose size with all headers is `wire_bytes`. It first records the rates of finished seconds.
  void add(Direction direction, Nanos now_ns, std::size_t payload_bytes, std::uint32_t wire_bytes) {
    if (!second_ends_ns_) second_ends_ns_ = now_ns + kSecond;
    if (now_ns >= *second_ends_ns_) {
      const std::int64_t silent_seconds = (now_ns - *second_ends_ns_) / kSecond;
      for (TrafficMeter* meter : {&meters_.down, &meters_.up}) {
        meter->close_second(true);
        meter->counts.rates.add(0, 0, static_cast<std::uint64_t>(silent_seconds));
      }
      *second_ends_ns_ += (silent_seconds + 1) * kSecond;
    }
    meters_[direction].add(payload_bytes, wire_bytes);
  }

  /// The totals for one direction. The partial last second counts only if it is the busiest, so it neither hides a peak
  /// nor lowers the mean. With no packets there are no rates, so a silent server cannot pass a bandwidth rule.
  SessionTraffic finished(Direction direction) const {
    TrafficMeter meter = meters_[direction];
    if (meter.counts.packets == 0) return {};
    const TrafficRates& rates = meter.counts.rates;
    const TrafficMeter::Second last = meter.open_second();
    const bool lasted = rates.kbit_per_second.count() > 0;
    meter.close_second(!lasted || last.kbit() > rates.kbit_per_second.max() ||
                       last.packets > rates.packets_per_second.max());
    return {meter.counts, lasted ? rates : TrafficRates()};
  }

  const TrafficCounts& so_far(Direction direction) const { return meters_[direction].counts; }  ///< Running totals.

 private:
  BothWays<TrafficMeter> meters_;
  std::optional<Nanos> second_ends_ns_;  ///< When the current second ends. Empty before the first packet.
};

}  // namespace netplay
