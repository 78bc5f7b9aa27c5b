#pragma once

#include <string>

#include "netem/link/link_settings.h"

namespace netplay {

struct ParsedNetem {
  LinkSettings settings;
  /// Where tc's meaning is not the one that most people expect.
  std::vector<std::string> warnings;
};

/// Reads `tc netem` arguments, pasted tc commands or the output of `tc qdisc show`, with tc's meanings. Throws
/// InputError.
ParsedNetem parse_netem(std::string_view text);

/// Reads a Mahimahi trace: one millisecond stamp a line. Throws InputError, naming `source` and the line.
CapacityTrace parse_capacity_trace(std::string_view text, std::string_view source);

/// The closing lines of a run of ping.
struct PingSummary {
  double probes = 0, answered = 0, min_ms = 0, mean_ms = 0, max_ms = 0;
  std::optional<double> deviation_ms{};
};

struct ParsedPingLog {
  PingLog log;
  /// Only for a log that has nothing else, as from `ping -q`. `log` then has no round trips.
  std::optional<PingSummary> summary;
  std::vector<std::string> warnings;
  /// False if the log does not say how far apart its probes were. They are then taken as a second apart.
  bool states_interval = false;
  /// The lost probes whose direction is known, as it is to irtt.
  BothWays<std::int64_t> lost_on_the_way{};
};

/// Reads the output of `ping` on Linux, macOS or Windows, irtt's JSON or a CSV of round trips. Throws InputError,
/// naming `source` and the line.
ParsedPingLog parse_ping_log(std::string_view text, std::string_view source);

}  // namespace netplay
