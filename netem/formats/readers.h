#pragma once

#include <string>

#include "netem/link/link_settings.h"

namespace netplay {

struct ParsedNetem {      ///< The result of `parse_netem`.
  LinkSettings settings;  ///< The impairments that the netem text describes.
  /// Notes for the user, where tc's meaning is surprising or part of the input is not modelled.
  std::vector<std::string> warnings;
};

/// Reads netem arguments, pasted tc commands or `tc qdisc show` output, with tc's meanings. Throws InputError.
ParsedNetem parse_netem(std::string_view text);

/// Reads a Mahimahi trace: one timestamp in milliseconds per line. Throws InputError, naming `source` and the line.
CapacityTrace parse_capacity_trace(std::string_view text, std::string_view source);

/// The statistics that ping prints at the end of a run.
struct PingSummary {
  double probes = 0, answered = 0, min_ms = 0, mean_ms = 0, max_ms = 0;  ///< `probes` is the number of pings sent.
  std::optional<double> deviation_ms{};  ///< The standard deviation of the round trips, if ping printed it.
};

struct ParsedPingLog {  ///< The result of reading a ping log: the round trips, and what else the file showed.
  PingLog log;          ///< The round trip of each ping, and the interval between pings.
  /// Set only if the log has no individual replies, as with `ping -q`. `log` then has no round trips.
  std::optional<PingSummary> summary;
  std::vector<std::string> warnings;  ///< Notes for the user about how the log was read.
  /// False if the log does not show the interval between its pings. The interval is then assumed to be 1 s.
  bool has_interval = false;
  /// How many pings were lost in each direction. Only irtt records this; other formats leave it at 0.
  BothWays<std::int64_t> lost_by_direction{};
};

/// Reads the output of `ping` on Linux, macOS or Windows, irtt's JSON or a CSV of round trips. Throws InputError,
/// naming `source` and the line.
ParsedPingLog parse_ping_log(std::string_view text, std::string_view source);

}  // namespace netplay
