#pragma once

#include "harness/load/layers.h"

namespace netplay {

/// A link value from the command line. These apply last, so they are handed back and not written at once.
struct LinkOverride {
  std::optional<std::size_t> group;  ///< All, if absent.
  Json patch;
};

struct AppliedOverride {
  std::string path;  ///< With exact keys, and with list items by index.
  std::optional<LinkOverride> link;
};

/// Writes one command-line setting into normalized settings. Throws InputError.
AppliedOverride apply_override(Json& settings, const Override& override);

/// Sets a key of an object whose keys the game decides, replacing another spelling of it.
void set_by_any_spelling(Json& object, const std::string& key, const Json& value);

}  // namespace netplay
