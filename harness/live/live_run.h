#pragma once

#include "harness/live/real_programs.h"
#include "harness/play/play.h"

namespace netplay {

/// Plays a live scenario once for each seed, and throws what `run_real_programs` throws. With `tests_repeat`, a game on
/// the virtual clock plays its first seed twice, and the result says whether that gave the same figures.
RunResult play_live(const Scenario& scenario, const LiveGame& game, PlayOptions options, bool tests_repeat = false);

struct RepeatCheck {                               ///< What two runs of one seed on the virtual clock had in common.
  std::uint64_t packets = 0, probes = 0;           ///< How many of each the first run had.
  std::optional<RunTrace::Difference> difference;  ///< Empty if all packets and probes were the same.
  bool has_same_figures = false;
  std::string desync;  ///< The text of the first run's finding `desync` or `unchecked_ticks`. Empty if it has none.
};

/// Plays the scenario's first seed twice, and compares every packet and probe.
RepeatCheck check_repeat(const Scenario& scenario, const LiveGame& game, const OnProgress& on_progress);

}  // namespace netplay
