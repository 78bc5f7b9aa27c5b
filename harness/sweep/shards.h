#pragma once

#include "harness/result/sweep_result.h"

namespace netplay {

/// Reads I/N. Throws InputError.
Shard parse_shard(std::string_view text);
std::vector<std::size_t> cells_of(const Shard& shard, std::size_t cell_count);

ShardResult shard_result(const SweepDefinition& definition, const Shard& shard, std::vector<SweepCell> cells);
/// The whole sweep. Throws InputError, naming any shard that is missing, doubled or foreign.
SweepResult merge_shard_files(const std::vector<std::string>& paths, void (*on_file)());

}  // namespace netplay
