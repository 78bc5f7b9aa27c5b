#pragma once

#include "netem/base/histogram.h"
#include "netem/base/time.h"

namespace netplay {

/// The distribution of traffic rates, with one sample for each second.
struct TrafficRates {
  Histogram packets_per_second;
  Histogram kbit_per_second;

  void add(double packets, double kbit, std::uint64_t seconds = 1) {  ///< Adds `seconds` seconds at these rates.
    packets_per_second.add(packets, seconds);
    kbit_per_second.add(kbit, seconds);
  }
  void merge(const TrafficRates& other) {
    packets_per_second.merge(other.packets_per_second);
    kbit_per_second.merge(other.kbit_per_second);
  }
};

/// The traffic that one end has sent on its link.
struct TrafficCounts {
  std::uint64_t packets = 0;
  std::uint64_t wire_bytes = 0;             ///< The bytes on the network, with all headers.
  std::uint64_t payload_bytes = 0;          ///< The game's bytes, without the IP, UDP, TCP and transport headers.
  std::uint64_t fragment_header_bytes = 0;  ///< The part of `payload_bytes` that is the game's fragment headers.
  std::uint64_t resent_bytes = 0;           ///< The part of `payload_bytes` that is retransmissions.
  /// The payload bytes given to reliable streams, minus those sent for the first time. Negative if a backlog shrank.
  std::int64_t waiting_bytes = 0;
  Histogram packet_bytes;  ///< The size of each packet, with all headers.
  TrafficRates rates;      ///< The packets and kilobits sent in each sampled second.

  void merge(const TrafficCounts& other) {
    packets += other.packets;
    wire_bytes += other.wire_bytes;
    payload_bytes += other.payload_bytes;
    fragment_header_bytes += other.fragment_header_bytes;
    resent_bytes += other.resent_bytes;
    waiting_bytes += other.waiting_bytes;
    packet_bytes.merge(other.packet_bytes);
    rates.merge(other.rates);
  }
};

/// Counts the packets of one direction. Its owner says when each second ends.
class TrafficMeter {
 public:
  struct Second {  ///< The traffic of one second.
    double packets = 0;
    double wire_bytes = 0;
    double payload_bytes = 0;
    double kbit() const { return wire_bytes * 8 / 1000; }
  };

  void add(std::size_t payload_bytes, std::uint32_t wire_bytes) {  ///< Counts one packet. `wire_bytes` has all headers.
    ++counts.packets;
    counts.wire_bytes += wire_bytes;
    counts.payload_bytes += payload_bytes;
    counts.packet_bytes.add(wire_bytes);
  }
  Second open_second() const {  ///< The traffic so far in the second that has not ended yet.
    return {static_cast<double>(counts.packets - closed_packets_),
            static_cast<double>(counts.wire_bytes - closed_bytes_),
            static_cast<double>(counts.payload_bytes - closed_payload_bytes_)};
  }
  /// Ends the current second and returns its traffic. The second is added to `counts.rates` only if `sampled` is true.
  Second close_second(bool sampled) {
    const Second second = open_second();
    if (sampled) counts.rates.add(second.packets, second.kbit());
    closed_packets_ = counts.packets;
    closed_bytes_ = counts.wire_bytes;
    closed_payload_bytes_ = counts.payload_bytes;
    return second;
  }

  TrafficCounts counts;  ///< The totals of all packets added, and the rates of the sampled seconds.

 private:
  std::uint64_t closed_packets_ = 0;  ///< The value of `counts.packets` when the last second ended.
  std::uint64_t closed_bytes_ = 0;    ///< The value of `counts.wire_bytes` when the last second ended.
  std::uint64_t closed_payload_bytes_ = 0;
};

/// Times the gaps between the packets that reach one end.
class SilenceMeter {
 public:
  explicit SilenceMeter(Nanos since_ns = 0) : last_ns_(since_ns) {}  ///< The first gap begins at `since_ns`.

  /// Adds the gap that ends now to `gaps_ms`, and begins the next. It does nothing if the gap begins after `now_ns`.
  void end_gap(Nanos now_ns, Histogram& gaps_ms) {
    if (now_ns < last_ns_) return;
    gaps_ms.add(to_millis(now_ns - last_ns_));
    last_ns_ = now_ns;
  }

 private:
  Nanos last_ns_;  ///< When the current gap began.
};

}  // namespace netplay
