#include "netem/link/wait_timer.h"

#include "netem/base/sorted.h"
#include "netem/link/link_analysis.h"

namespace netplay {

WaitTimer::WaitTimer(const Windows& stays, const BothWays<std::shared_ptr<const LinkPlan>>& link,
                     const Windows& hitches) {
  Windows interruptions = concatenated(interruptions_of(*link.down), interruptions_of(*link.up));
  cut_off_ = intersection(stays, interruptions);
  for (const Nanos rebind_ns : link.down->rebinds_ns) interruptions.push_back({rebind_ns, rebind_ns});
  for (const Window& stay : stays) waits_.push_back({stay, true});
  pauses_ = merged(concatenated(interruptions, hitches));
  for (const Window& pause : pauses_) {
    const auto is_inside = [&](const Window& part) { return overlap_of(part, pause) == part; };
    const Window* stay = window_at(stays, pause.until_ns);
    if (stay != nullptr && std::ranges::any_of(interruptions, is_inside))
      waits_.push_back({{pause.until_ns, stay->until_ns}});
  }
  sort_stably(waits_, {}, [](const Wait& wait) { return wait.span.from_ns; });
}

void WaitTimer::take_commands_of(const WaitTimer& other) {
  for (std::size_t index = 0; index < waits_.size(); ++index)
    waits_[index].seen_ns[kCommand] = other.waits_[index].seen_ns[kCommand];
}

void WaitTimer::lengthen_recoveries(Nanos since_ns, Window unserved, bool is_endless) {
  for (Wait& wait : waits_) {
    Nanos& served_ns = wait.seen_ns[static_cast<std::size_t>(Direction::kDown)];
    // A first packet that came late in `unserved` already gives the time more exactly.
    if (wait.is_join || wait.span.from_ns < since_ns || wait.span.from_ns > unserved.from_ns ||
        served_ns >= unserved.from_ns + kSecond / 4)
      continue;
    served_ns = is_endless ? kNever : unserved.until_ns;
  }
}

void WaitTimer::leave_at(Nanos time_ns) {
  for (Wait& wait : waits_) {
    if (wait.is_join || !wait.span.contains(time_ns)) continue;
    wait.span.until_ns = time_ns;
    wait.is_abandoned = true;
  }
}

Nanos WaitTimer::Wait::playing_ns(bool has_commands) const {
  const auto [down_ns, up_ns, command_ns] = seen_ns;
  const Nanos joined_ns = has_commands ? command_ns : down_ns;
  return is_join ? joined_ns : std::max({down_ns, up_ns, joined_ns});
}

bool WaitTimer::is_interrupted(Nanos time_ns, bool has_commands) const {
  return window_at(cut_off_, time_ns) != nullptr || std::ranges::any_of(waits_, [&](const Wait& wait) {
           return !wait.is_join && wait.span.contains(time_ns) && time_ns < wait.playing_ns(has_commands);
         });
}

WaitTimes WaitTimer::times(Nanos end_ns, bool has_commands, const std::function<bool(Nanos)>& is_playing) const {
  WaitTimes times;
  times.has_endless_outage = window_at(cut_off_, end_ns - 1) != nullptr;
  for (const Wait& wait : waits_) {
    if (wait.span.from_ns >= end_ns || (is_playing && !wait.is_join && !is_playing(wait.span.from_ns))) continue;
    const Nanos until_ns = std::min(wait.span.until_ns, end_ns);
    const Nanos playing_ns = wait.playing_ns(has_commands);
    (wait.is_join ? times.joins_ms : times.recoveries_ms)
        .add(to_millis(length_of({wait.span.from_ns, std::min(playing_ns, until_ns)})));
    if (playing_ns > until_ns && !wait.is_abandoned)
      ++(wait.is_join ? times.unfinished_joins : times.unfinished_recoveries);
  }
  return times;
}

}  // namespace netplay
