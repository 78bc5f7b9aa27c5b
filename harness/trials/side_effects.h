#pragma once

#include "harness/advice/adviser.h"
#include "harness/trials/trials.h"

namespace netplay {

struct SideEffects {  ///< What other settings do to a run, apart from the finding that they are meant to cure.
  std::vector<FigureChange> costs;  ///< The figures that players feel and that got worse, the most harmful first.
  std::string objection;            ///< Why the settings must not be advised, after the word "but". It may be empty.
};
/// The costs are those of the phase `own_part`, which has the finding. An objection may come from any phase.
SideEffects side_effects(const Scenario& scenario, const RunResult& before, const RunResult& after,
                         std::size_t own_part);

/// Such as "view_lag.mean from 52 ms to 122 ms".
std::string figure_change_text(const FigureChange& change);

}  // namespace netplay
