#pragma once

// A reader for each format of ping log, and the code that they share. Each reader throws InputError.

#include <span>

#include "netem/formats/readers.h"

namespace netplay {

constexpr std::int64_t kMaxProbes = 20'000'000;
constexpr double kMaxPingRoundTripMillis = 3'600'000;
constexpr std::string_view kPingFormatsHint =
    "give the output of ping on Linux, macOS or Windows, irtt's JSON, or a CSV with a column such as rtt_ms";

ParsedPingLog read_ping_text(std::string_view text, std::string_view source);
/// Returns nothing if the text has no column of round trips.
std::optional<ParsedPingLog> read_ping_csv(std::string_view text, std::string_view source);

struct PingTimestamp {
  std::int64_t probe = 0;
  double sent_seconds = 0;
};

/// Appends estimates of the interval between pings. One wrong timestamp affects at most two of the estimates.
void add_interval_estimates(std::span<const PingTimestamp> stamps, std::vector<double>& estimates_seconds);
/// Sets the log's interval to the median estimate. It does nothing if there is none, or that is not from 1 us to a day.
void set_interval(ParsedPingLog& parsed, std::vector<double> estimates_seconds);

}  // namespace netplay
