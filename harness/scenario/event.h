#pragma once

#include <optional>
#include <span>
#include <string>

#include "netem/base/vector.h"
#include "netem/link/link_settings.h"

namespace netplay {

enum class EventType : std::uint8_t { kLink, kOutage, kStall, kHitch, kDisplace, kJoin, kLeave, kRebind };
constexpr auto names_of(EventType /*each*/) {
  return std::to_array<std::string_view>({"link", "outage", "stall", "hitch", "displace", "join", "leave", "rebind"});
}

struct Event {  ///< One entry of a scenario's `events`.
  EventType type = EventType::kLink;
  /// When it happens, from the start of the warm-up. An event that takes no time ends as it begins.
  Window window;
  std::vector<std::uint32_t> players{};  ///< Sorted, with no duplicates.
  bool is_for_host = false;              ///< Whether a hitch freezes the host.
  BothWays<bool> affects{true, true};    ///< The directions that a link, outage or stall event changes.
  Vec3 by{};                             ///< How far a displace event moves the players, in metres.

  bool is_for(std::uint32_t player) const { return std::ranges::binary_search(players, player); }
  bool impairs_link() const { return type <= EventType::kStall; }
};

/// Names the event that best explains what happened at `time_ns`: one that is in force, or else the last that ended at
/// most `max_age_ns` earlier. Only the host's events and those of `player` count, or all if that is empty. The text
/// is like "during the outage from 10 s to 16 s" or "2.1 s after the rebind at 20 s", with times from `origin_ns`. It
/// is empty if there is no such event.
std::string describe_event_at(std::span<const Event> events, std::optional<std::uint32_t> player, Nanos time_ns,
                              Nanos origin_ns, Nanos max_age_ns = kNever);

}  // namespace netplay
