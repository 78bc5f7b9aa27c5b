#pragma once

#include "netem/text/json.h"

namespace netplay {

/// Shard I of N plays every Nth cell, so that each gets some of the heavy ones.
struct Shard {
  std::size_t index = 1;  ///< From 1.
  std::size_t count = 1;

  std::vector<std::size_t> cells_of(std::size_t cell_count) const;
};

/// Reads I/N. Throws InputError.
Shard parse_shard(std::string_view text);

/// A result of kind `shard`.
Json shard_result(const Json& definition, const Shard& shard, Json cells);

/// The result of the whole sweep. Throws InputError, naming any shard that is missing, doubled or foreign.
Json merge_shard_files(const std::vector<std::string>& paths, void (*on_file)());

}  // namespace netplay
