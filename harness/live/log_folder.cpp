#include "harness/live/log_folder.h"

#include <utility>

#include "netem/os/atomic_file.h"
#include "netem/os/files.h"
#include "netem/os/system.h"
#include "netem/os/system_path.h"

namespace netplay {
namespace {

constexpr std::string_view kListName = ".netplay-logs";

bool is_numbered(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() > prefix.size() &&
         name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

/// Returns the files that have the names of a run's output. Throws InputError if netplay did not write one of them.
std::vector<std::string> files_to_replace(const std::string& folder) {
  const std::string list_path = path_in(folder, kListName);
  const Json sizes = is_file(list_path) ? parse_json(read_text_file(list_path, kMebibyte), list_path) : Json::object();
  std::vector<std::string> paths;
  for (const std::string& name : names_in(folder).value_or(std::vector<std::string>())) {
    // File names are case-insensitive on Windows and macOS.
    const std::string lower = lower_case(name);
    const std::string_view stem = std::string_view(lower).substr(0, lower.rfind('.'));
    const bool is_log = (lower.ends_with(".log") || lower.ends_with(".err")) &&
                        (stem == "server" || is_numbered(stem, "client-") || is_numbered(stem, "peer-"));
    if (!is_log && lower != LogFolder::kTraceName &&
        !(lower == "scenario.json" && is_numbered(file_name_of(folder), "run-")))
      continue;
    const std::string& path = paths.emplace_back(path_in(folder, name));
    const std::optional<std::uint64_t> bytes = size_of_file(path);
    if (bytes && sizes.has(name) && (sizes[name].is_null() || sizes[name] == Json(*bytes))) continue;
    throw InputError("--logs: {} {}, and would be lost; move it, or choose another folder", printable(path),
                     sizes.has(name) ? "has changed since netplay wrote it" : "was not written by this netplay");
  }
  return paths;
}

}  // namespace

void LogFolder::refuse_foreign_files(const std::string& folder) {
  if (is_file(folder)) throw InputError("--logs: {} is a file; name a folder", printable(folder));
  files_to_replace(folder);
  for (const std::string& name : names_in(folder).value_or(std::vector<std::string>()))
    if (is_numbered(name, "run-")) files_to_replace(path_in(folder, name));
}

LogFolder::LogFolder(std::string folder) : folder_(std::move(folder)) {
  make_folder(folder_);
  for (const std::string& path : files_to_replace(folder_)) remove_path(path);
  write_list();
}

LogFolder::~LogFolder() {
  for (auto& [name, file] : files_) {
    file.close();
    sizes_.set(name, size_of_file(path_in(folder_, name)).value_or(0));
  }
  try {
    write_list();
  } catch (const OutsideError&) {
    // This is harmless: the existing list names the same files, only without their sizes.
    return;
  }
}

void LogFolder::write_list() const { write_file(path_in(folder_, kListName), write_json(sizes_)); }

void LogFolder::append(const std::string& name, std::string_view bytes) {
  const auto [file, is_new] = files_.try_emplace(name);
  if (is_new) {
    sizes_.set(name, Json());
    is_list_stale_ = true;
    file->second.open(system_path(path_in(folder_, name)), std::ios::binary);
  }
  if (!(file->second << bytes))
    throw OutsideError("cannot write {}: {}", printable(path_in(folder_, name)), last_error_text());
}

void LogFolder::flush() {
  if (std::exchange(is_list_stale_, false)) write_list();
  for (auto& [name, file] : files_)
    if (!file.flush()) throw OutsideError("cannot write {}: {}", printable(path_in(folder_, name)), last_error_text());
}

}  // namespace netplay
