#pragma once

#include "harness/sweep/grid.h"

namespace netplay {

/// Calls `task` for each index of `efforts`, on any threads. An effort is a task's relative time.
using RunBatch = std::function<void(const char* stage, const std::vector<double>& efforts,
                                    const std::function<void(std::size_t, const PlaySeeds&)>& task)>;

/// Plays the cells with these numbers, which are all of them unless this is a shard. With --repeat auto, each first
/// plays one seed, and only those that can change the recommendation get more.
std::vector<SweepCell> play_cells(const Grid& grid, std::span<const std::size_t> numbers, bool is_shard,
                                  const RunBatch& run_batch);

}  // namespace netplay
