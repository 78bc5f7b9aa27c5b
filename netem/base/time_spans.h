#pragma once

// Arithmetic on sets of time spans, such as the outages of a link.

#include <algorithm>
#include <vector>

#include "netem/base/time.h"

namespace netplay {

using Windows = std::vector<Window>;  ///< Spans of time, which may overlap unless a comment says otherwise.

/// The time that is in both windows. If there is none, the result ends no later than it begins.
constexpr Window overlap_of(Window a, Window b) {
  return {std::max(a.from_ns, b.from_ns), std::min(a.until_ns, b.until_ns)};
}
constexpr Nanos length_of(Window window) { return std::max<Nanos>(window.until_ns - window.from_ns, 0); }

inline Windows concatenated(Windows windows, const Windows& more) {
  windows.insert(windows.end(), more.begin(), more.end());
  return windows;
}

inline Windows intersection(const Windows& windows, const Windows& others) {
  Windows shared;
  for (const Window& window : windows)
    for (const Window& other : others)
      if (const Window overlap = overlap_of(window, other); length_of(overlap) > 0) shared.push_back(overlap);
  return shared;
}

inline Windows merged(Windows windows) {  ///< Sorts the windows, and joins those that overlap or touch.
  std::ranges::sort(windows, {}, &Window::from_ns);
  Windows joined;
  for (const Window& window : windows) {
    if (joined.empty() || window.from_ns > joined.back().until_ns) joined.push_back(window);
    joined.back().until_ns = std::max(joined.back().until_ns, window.until_ns);
  }
  return joined;
}

/// How much of `within` the windows cover. Time in which they overlap counts once.
inline Nanos covered_ns(const Windows& windows, Window within = {}) {
  Nanos total_ns = 0;
  for (const Window& window : merged(windows)) total_ns += length_of(overlap_of(window, within));
  return total_ns;
}

inline const Window* window_at(const Windows& windows, Nanos time_ns) {  ///< The first that has the time, or null.
  const auto found = std::ranges::find_if(windows, [&](const Window& window) { return window.contains(time_ns); });
  return found != windows.end() ? &*found : nullptr;
}

/// The first time at or after `time_ns` that is in none of the windows, which must be sorted by their start.
inline Nanos first_time_outside(const Windows& windows, Nanos time_ns) {
  for (const Window& window : windows)
    if (window.contains(time_ns)) time_ns = window.until_ns;
  return time_ns;
}

}  // namespace netplay
