#pragma once

#include <span>

#include "netem/text/json.h"

namespace netplay {

/// The JSON files under scenarios/ are compiled into the program, so that it works from any folder.
struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};
std::span<const EmbeddedFile> embedded_files();

enum class Builtin : std::uint8_t { kScenario, kPreset, kProfile };  ///< The kinds of JSON file under scenarios/.

std::vector<std::string> builtin_names(Builtin kind);
/// Looks up a name, ignoring case and underscores, and returns its exact spelling.
std::optional<std::string> find_builtin(Builtin kind, std::string_view name);
/// The text of a built-in file. `name` must be spelled exactly as `find_builtin` returns it.
std::string_view builtin_text(Builtin kind, std::string_view name);
inline Json builtin_json(Builtin kind, std::string_view name) {
  return parse_json(std::string(builtin_text(kind, name)), name);
}

}  // namespace netplay
