#pragma once

#include "harness/metrics/figure_text.h"

namespace netplay {

/// A gap between two percentages: "1 point" or "2.5 points".
std::string percentage_points(double gap);
/// A length of time in minutes if it is whole minutes, as in "9 min", and otherwise in seconds.
std::string length_text(double seconds);
/// Formats a confidence interval, as in "1.2 to 3 cm". Empty if there is no interval.
std::string interval_text(const std::optional<Interval>& interval, std::string_view unit);

/// Escapes text for XML or HTML content and quoted attributes. It cuts text at about 2,000 bytes, to keep pages small.
std::string escape_markup(std::string_view text);

}  // namespace netplay
