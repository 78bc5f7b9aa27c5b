#include "harness/result/saved_result.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/result/result.h"
#include "netem/os/files.h"

namespace netplay {

Json read_saved_result(const std::string& path, std::initializer_list<std::string_view> kinds, std::string_view use) {
  const auto refuse = [&](std::string_view reason) {
    return InputError(fmt::format("{}: {}", printable(path), reason));
  };
  std::string text = read_text_file(path, kMaxDataFileBytes);
  const bool begins_as_result = std::string_view(text).substr(0, 200).find("\"format_version\"") != std::string::npos;
  Json result;
  try {
    result = parse_json(std::move(text), path);
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{} ({})", error.what(),
        begins_as_result ? "the result is cut short or damaged" : "it is not a netplay result, or is cut short"));
  }
  const Json& version = result["format_version"];
  const Json ours = new_result("");
  if (version.is_number() && version.number() > ours["format_version"].number()) {
    throw refuse(fmt::format("has format_version {}, which is newer than the {} that netplay {} reads; upgrade netplay",
                             version.number(), ours["format_version"].number(), netplay_version()));
  }
  if (version != ours["format_version"] || !result["kind"].is_text() || !result["netplay"].is_text())
    throw refuse("is not a netplay result; save one with --out FILE.json");
  if (std::find(kinds.begin(), kinds.end(), result["kind"].text()) == kinds.end())
    throw refuse(fmt::format("is a result of the kind {}, and {}", quote(result["kind"].text()), use));
  return result;
}

const Json& item_at(const Json& list, std::size_t index) {
  if (index >= list.items().size()) throw InputError("a list is shorter than it should be");
  return list.items()[index];
}

}  // namespace netplay
