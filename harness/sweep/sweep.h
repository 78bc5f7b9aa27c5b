#pragma once

#include "harness/result/sweep_result.h"

namespace netplay {

/// Ranks the played combinations of settings and recommends one. Merged shards give the same result as a whole sweep.
SweepResult judge_sweep(const SweepDefinition& definition, std::vector<SweepCell> cells);

/// The indexes of the cells, among those cut short, that need more seeds next. `numbers` has their places in the grid.
std::vector<std::size_t> cells_to_settle(const SweepDefinition& definition, std::span<const std::size_t> numbers,
                                         std::span<const SweepCell> cells);
bool may_fail_on_two_seeds(const SweepCell& cell);  ///< Whether it has had one seed, which missed a limit by far.

/// Whether the cell was played, and fails no rule that a longer interpolation.delay could not help.
bool fails_only_for_its_buffer(const SweepCell& cell);
/// The indexes of the cells to play with longer delays before `judge_sweep`. A whole sweep needs only those
/// of one choice. A shard cannot tell which choice that will be, so it gets every cell that may belong to it.
std::vector<std::size_t> cells_to_retry(const SweepDefinition& definition, std::span<const SweepCell> cells,
                                        bool is_shard);

/// Parses the value of --shard, such as "1/4". Throws InputError.
Shard parse_shard(std::string_view text);
std::vector<std::size_t> cells_of_shard(const Shard& shard, std::size_t cell_count);  ///< The indexes to play.

/// Bundles the cells that one shard played, with a digest of them, as the contents of a shard file.
ShardResult shard_result(const SweepDefinition& definition, const Shard& shard, std::vector<SweepCell> cells);
/// Combines shard files into the sweep's result. Throws InputError if a shard is missing, repeated or of another sweep.
SweepResult merge_shard_files(const std::vector<std::string>& paths, void (*before_each_file)());
/// Judges one cell as if it were a choice of its own. Its `settings` are the cell's --across values.
SweepChoice condition_alone(const SweepResult& sweep, std::size_t cell);

}  // namespace netplay
