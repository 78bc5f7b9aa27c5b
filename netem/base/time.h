#pragma once

#include <cstdint>

namespace netplay {

using Nanos = std::int64_t;  ///< A time or a duration, in nanoseconds.

constexpr Nanos kMicrosecond = 1'000;
constexpr Nanos kMillisecond = 1'000'000;
constexpr Nanos kSecond = 1'000'000'000;
/// A time that means "never". It is later than any run, yet safe to add a duration to.
constexpr Nanos kNever = std::int64_t{1} << 61;

constexpr std::int64_t round_to_whole(double value) {  ///< Rounds to the nearest integer, halves away from zero.
  return static_cast<std::int64_t>(value < 0 ? value - 0.5 : value + 0.5);
}
constexpr double to_seconds(Nanos time_ns) { return static_cast<double>(time_ns) / 1e9; }
constexpr double to_millis(Nanos time_ns) { return static_cast<double>(time_ns) / 1e6; }
constexpr Nanos from_seconds(double seconds) { return round_to_whole(seconds * 1e9); }

/// A span of time from `from_ns` up to, but not including, `until_ns`.
struct Window {
  Nanos from_ns = 0;
  Nanos until_ns = kNever;

  bool operator==(const Window&) const = default;
  constexpr bool contains(Nanos time_ns) const { return from_ns <= time_ns && time_ns < until_ns; }
};

}  // namespace netplay
