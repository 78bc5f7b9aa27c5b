#include "harness/scenario/builtin.h"

#include <array>

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

std::optional<std::string_view> name_in(Builtin kind, std::string_view path) {
  constexpr std::array<std::string_view, 3> kFolders{"examples/", "presets/", "profiles/"};
  const std::string_view folder = kFolders[static_cast<std::size_t>(kind)];
  if (!path.starts_with(folder)) return std::nullopt;
  return path.substr(folder.size(), path.rfind('.') - folder.size());
}

}  // namespace

std::vector<std::string> builtin_names(Builtin kind) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_files())
    if (const std::optional<std::string_view> name = name_in(kind, file.path)) names.emplace_back(*name);
  std::ranges::sort(names);
  return names;
}

std::optional<std::string> find_builtin(Builtin kind, std::string_view name) {
  for (const std::string& known : builtin_names(kind))
    if (same_name(known, name)) return known;
  return std::nullopt;
}

std::string_view builtin_text(Builtin kind, std::string_view name) {
  for (const EmbeddedFile& file : embedded_files())
    if (name_in(kind, file.path) == name) return file.text;
  broken_invariant("a built-in file that was found can be read");
}

}  // namespace netplay
