#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "netem/formats/readers.h"

namespace netplay {

/// One parsed line of ping's output. Lines are recognized by their structure, because ping translates its words.
struct PingLine {
  enum class Shape : std::uint8_t {
    kHeading,
    kWindowsHeading,  ///< The heading of Windows ping, or a title that looks like one.
    kReply,
    kUnanswered,
    kSentence,  ///< Words that end in a full stop, which is how Windows reports a loss.
    kRemark,    ///< A line that does not give the outcome of any ping.
    kSummaryHeading,
    kCounts,    ///< The summary line with the numbers of packets sent and received.
    kExtremes,  ///< The summary line with the minimum, mean and maximum round trip.
    kDamaged,   ///< An incomplete or unreadable reply.
    kOther,
  };

  Shape shape = Shape::kOther;
  std::optional<double> sequence{};
  double round_trip_ms = 0;
  std::optional<double> epoch_seconds{};
  /// The figures of a kCounts or kExtremes line.
  PingSummary summary{};
  std::optional<double> duration_ms{};
};

/// `may_be_cut` means that the line is the last in its file and has no newline, so it may be incomplete.
PingLine read_ping_line(std::string_view text, bool may_be_cut);

}  // namespace netplay
