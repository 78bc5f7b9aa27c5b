#pragma once

#include <span>

#include "netem/text/json.h"

namespace netplay {

/// One JSON file from scenarios/. These files are compiled into the program, so that it works from any folder.
struct EmbeddedFile {
  std::string_view path;  ///< Relative to scenarios/, such as "presets/NAME.json".
  std::string_view text;
};
std::span<const EmbeddedFile> embedded_files();  ///< Every built-in scenario, preset and link profile.

enum class Builtin : std::uint8_t { kScenario, kPreset, kProfile };  ///< The kinds of JSON file under scenarios/.

std::vector<std::string> builtin_names(Builtin kind);  ///< The sorted file names, without folder or extension.
/// Returns the exact spelling of a built-in file's name, or nothing. The match ignores case and underscores.
std::optional<std::string> find_builtin(Builtin kind, std::string_view name);
/// The text of a built-in file. `name` must be spelled exactly as `find_builtin` returns it.
std::string_view builtin_text(Builtin kind, std::string_view name);
inline Json builtin_json(Builtin kind, std::string_view name) {
  return parse_json(std::string(builtin_text(kind, name)), name);
}

}  // namespace netplay
