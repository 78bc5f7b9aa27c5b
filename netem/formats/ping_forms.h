#pragma once

// A reader for each form of ping log, and what they share. Each throws InputError.

#include <span>

#include "netem/formats/readers.h"

namespace netplay {

constexpr std::int64_t kMaxProbes = 20'000'000;
constexpr double kLongestRoundTripMillis = 3'600'000;
constexpr std::string_view kPingForms =
    "give the output of ping on Linux, macOS or Windows, irtt's JSON, or a CSV with a column such as rtt_ms";

ParsedPingLog read_ping_text(std::string_view text, std::string_view source);
/// Nothing if the text has no column of round trips.
std::optional<ParsedPingLog> read_ping_csv(std::string_view text, std::string_view source);

struct ProbeStamp {
  std::int64_t probe = 0;
  double sent_seconds = 0;
};

/// Adds estimates of the time between probes. A stamp that is off spoils at most two of them.
void add_interval_estimates(std::span<const ProbeStamp> stamps, std::vector<double>& estimates_seconds);
/// To their median, if there are any.
void set_interval(ParsedPingLog& parsed, std::vector<double> estimates_seconds);

}  // namespace netplay
