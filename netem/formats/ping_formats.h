#pragma once

// A reader for each format of ping log, and the code that they share. Each reader throws InputError.

#include <span>

#include "netem/formats/readers.h"

namespace netplay {

constexpr std::int64_t kMaxProbes = 20'000'000;        ///< The most pings that a text or CSV log may hold.
constexpr double kMaxPingRoundTripMillis = 3'600'000;  ///< One hour. A longer round trip in a log is invalid.
constexpr std::string_view kPingFormatsHint =
    "give the output of ping on Linux, macOS or Windows, irtt's JSON, or a CSV with a column such as rtt_ms";

ParsedPingLog read_ping_text(std::string_view text, std::string_view source);  ///< Reads what `ping` prints.
/// Reads a CSV with a row for each ping. Returns nothing if no column has round trips. `source` names it in errors.
std::optional<ParsedPingLog> read_ping_csv(std::string_view text, std::string_view source);

/// One parsed line of ping's output. Lines are recognized by their structure, because ping translates its words.
struct PingLine {
  enum class Shape : std::uint8_t {  ///< What kind of line it is.
    kHeading,                        ///< The line that starts a run, such as "PING host (address)".
    kWindowsHeading,                 ///< The heading of Windows ping, or a title that looks like one.
    kReply,
    kUnanswered,      ///< A report that a ping timed out or was refused.
    kSentence,        ///< Words that end in a full stop, which is how Windows reports a loss.
    kRemark,          ///< A line that does not give the outcome of any ping.
    kSummaryHeading,  ///< The line that starts the statistics at the end of a run.
    kCounts,          ///< The summary line with the numbers of packets sent and received.
    kExtremes,        ///< The summary line with the minimum, mean and maximum round trip.
    kDamaged,         ///< An incomplete or unreadable reply.
    kOther,
  };

  Shape shape = Shape::kOther;
  std::optional<double> sequence{};       ///< The ping's sequence number (icmp_seq), if the line has one.
  double round_trip_ms = 0;               ///< Set only for a kReply line.
  std::optional<double> epoch_seconds{};  ///< The Unix time that `ping -D` prints in front of a reply.
  PingSummary summary{};                  ///< The numbers in a kCounts or kExtremes line.
  std::optional<double> duration_ms{};    ///< How long the whole run took, if a kCounts line says so.
};

/// Parses one line of ping's output. `may_be_cut` means that it ends the file with no newline, so may be incomplete.
PingLine read_ping_line(std::string_view text, bool may_be_cut);

struct PingTimestamp {      ///< The send time of one ping in a log, used to estimate the interval between pings.
  std::int64_t probe = 0;   ///< The ping's position in the sequence of pings.
  double sent_seconds = 0;  ///< When the ping was sent, on the log's own clock.
};

/// Appends estimates of the interval between pings, each from two `stamps` that are a quarter of the list apart.
void add_interval_estimates(std::span<const PingTimestamp> stamps, std::vector<double>& estimates_seconds);
/// Sets the log's interval to the median estimate, and sets `has_interval`, if there is a median from 1 us to a day.
void set_interval(ParsedPingLog& parsed, std::vector<double> estimates_seconds);

}  // namespace netplay
