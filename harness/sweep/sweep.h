#pragma once

// From the cells of a grid to its result, whole or in shards.

#include "harness/result/sweep_result.h"

namespace netplay {

/// From a grid's definition and all its cells. It reads nothing else, so cells that come from shards give the same
/// bytes.
SweepResult judge_sweep(const SweepDefinition& definition, std::vector<SweepCell> cells);

/// Reads I/N. Throws InputError.
Shard parse_shard(std::string_view text);
std::vector<std::size_t> cells_of(const Shard& shard, std::size_t cell_count);

ShardResult shard_result(const SweepDefinition& definition, const Shard& shard, std::vector<SweepCell> cells);
/// The whole sweep. Throws InputError, naming any shard that is missing, doubled or foreign.
SweepResult merge_shard_files(const std::vector<std::string>& paths, void (*on_file)());

}  // namespace netplay
