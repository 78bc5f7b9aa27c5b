#include "harness/scenario/data_files.h"

#include "netem/base/random.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

constexpr std::size_t kDigestSuffixLength = 17;

/// Such as "#0123456789abcdef": a hash of the text that ignores line endings. A pipe is read only once, and has none.
std::string digest_suffix(const std::string& path) {
  if (!is_file(path) || !size_of_file(path)) return "";
  return fmt::format("#{:016x}", derive_seed(0, read_text_file(path, kMaxDataFileBytes)));
}

std::string without_digest(const std::string& named) { return named.substr(0, named.size() - kDigestSuffixLength); }

bool names_a_data_file(const JsonMember& member) {
  constexpr std::array<std::string_view, 4> kKeys{"trace", "ping_log", "recording", "profile"};
  // In a phase's `set`, a key may be a whole path.
  return !member.key.starts_with("game.") &&
         has_item(kKeys, std::string_view(member.key).substr(member.key.rfind('.') + 1)) && member.value.is_text() &&
         is_absolute_path(member.value.text());
}

void replace_file_paths(Json& value) {
  for (std::size_t index = 0; value.is_list() && index < value.items().size(); ++index)
    replace_file_paths(value.item(index));
  if (!value.is_object()) return;
  for (const JsonMember& member : value.members()) {
    // The game chooses the keys under these two, so a key named "trace" there is not a file.
    if (member.key == "game" || member.key == "input") continue;
    Json& inner = value.slot(member.key);
    if (names_a_data_file(member))
      inner = file_name_of(inner.text()) + digest_suffix(inner.text());
    else
      replace_file_paths(inner);
  }
}

}  // namespace

Json without_file_paths(Json settings) {
  replace_file_paths(settings);
  return settings;
}

bool has_file_digest(std::string_view named) {
  if (named.size() <= kDigestSuffixLength) return false;
  const std::string_view suffix = named.substr(named.size() - kDigestSuffixLength);
  return suffix[0] == '#' && suffix.find_first_not_of("0123456789abcdef", 1) == std::string_view::npos;
}

std::string find_data_file(const std::string& named, const std::string& folder) {
  std::string path = absolute_path(named, folder);
  if (!has_file_digest(named) || is_file(path)) return path;
  for (const std::string& base : {folder, std::string()}) {
    std::string found = absolute_path(without_digest(named), base);
    if (const std::string suffix = digest_suffix(found); !suffix.empty() && named.ends_with(suffix)) return found;
  }
  return named;
}

std::string read_data_file(const std::string& path) {
  if (!has_file_digest(path) || is_file(path)) return read_text_file(path, kMaxDataFileBytes);
  throw InputError(
      "the result was played with a file named {}, and no file with that name and the same contents is beside it or in "
      "the working folder; copy it there, or give its path with --set",
      quote(without_digest(path)));
}

}  // namespace netplay
