#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "netem/formats/readers.h"

namespace netplay {

/// One line of ping's output. It is known by its shape, since ping speaks the language of its system.
struct PingLine {
  enum class Shape : std::uint8_t {
    kHeading,
    kWindowsHeading,  ///< Or a title that looks like one.
    kReply,
    kUnanswered,
    kSentence,  ///< Words and a full stop, which is how Windows tells of a loss.
    kRemark,    ///< It says nothing of a probe's fate.
    kSummaryHeading,
    kCounts,
    kExtremes,
    kDamaged,  ///< Part of a reply.
    kOther,
  };

  Shape shape = Shape::kOther;
  std::optional<double> sequence{};
  double round_trip_ms = 0;
  std::optional<double> epoch_seconds{};
  /// What a kCounts or a kExtremes says.
  PingSummary summary{};
  std::optional<double> duration_ms{};
};

/// `may_be_cut` says that the file ends inside the line.
PingLine read_ping_line(std::string_view spelled, bool may_be_cut);

}  // namespace netplay
