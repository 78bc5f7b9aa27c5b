#pragma once

#include "harness/result/sweep_result.h"

namespace netplay {

/// Ranks the choices and recommends one. It reads only its arguments, so merged shards give an identical result.
SweepResult judge_sweep(const SweepDefinition& definition, std::vector<SweepCell> cells);

/// Parses the value of --shard, such as "1/4". Throws InputError.
Shard parse_shard(std::string_view text);
std::vector<std::size_t> cells_of_shard(const Shard& shard, std::size_t cell_count);  ///< The indexes to play.

ShardResult shard_result(const SweepDefinition& definition, const Shard& shard, std::vector<SweepCell> cells);
/// Combines shard files into the sweep's result. Throws InputError if a shard is missing, repeated or of another sweep.
SweepResult merge_shard_files(const std::vector<std::string>& paths, void (*on_file)());

}  // namespace netplay
