#pragma once

#include "netem/text/json.h"

namespace netplay {

/// A result of kind `sweep`, from a grid's definition and all its cells. It reads nothing else, so cells that come
/// from shards give the same bytes.
Json sweep_result(const Json& definition, Json cells);

/// How many combinations a definition's `vary` or `across` has.
std::size_t combination_count(const Json& axes);

}  // namespace netplay
