#include "harness/sweep/shards.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "harness/result/result.h"
#include "harness/result/saved_result.h"
#include "harness/sweep/grid.h"
#include "harness/sweep/recommend.h"
#include "netem/base/random.h"

namespace netplay {
namespace {

struct ShardFile {
  std::string path;
  Json result;
  Shard shard{};
  std::size_t cell_count = 0;

  std::string sweep_name() const { return fmt::format("{}/{}", result["sweep"]["digest"].text(), shard.count); }
};

std::string cells_digest(const Json& cells) {
  std::uint64_t digest = 0;
  for (const Json& cell : cells.items()) digest = derive_seed(digest, write_json_line(cell));
  return fmt::format("{:016x}", digest);
}

ShardFile read_shard_file(const std::string& path) {
  ShardFile file{path, read_saved_result(path, {"shard"}, "merge takes the shards that sweep --shard I/N writes")};
  blaming_result(path, [&] {
    const Json& result = file.result;
    file.shard = parse_shard(fmt::format("{}/{}", result["shard"]["index"].whole(), result["shard"]["count"].whole()));
    file.cell_count = combination_count(result["sweep"]["vary"]) * combination_count(result["sweep"]["across"]);
    if (file.cell_count > kMostSweepRuns || result["sweep"]["digest"].text().empty() ||
        result["cells"].items().size() != file.shard.cells_of(file.cell_count).size() ||
        result["cells_digest"].text() != cells_digest(result["cells"])) {
      throw InputError("its cells are not those that the shard wrote");
    }
  });
  if (file.result["netplay"].text() != netplay_version()) {
    throw InputError(fmt::format("{} was written by netplay {}, and this is {}; merge with the version that swept",
                                 printable(path), printable(file.result["netplay"].text()), netplay_version()));
  }
  return file;
}

std::string how_foreign(const ShardFile& stranger, const ShardFile& usual) {
  if (stranger.shard.count != usual.shard.count)
    return fmt::format("it is one of {} shards, not of {}", stranger.shard.count, usual.shard.count);
  for (const auto& [key, value] : usual.result["sweep"]["scenario"].members()) {
    if (stranger.result["sweep"]["scenario"][key] != value) return "they differ in " + printable(key);
  }
  for (const auto& [key, value] : usual.result["sweep"].members()) {
    if (key != "digest" && stranger.result["sweep"][key] != value) return "they differ in " + printable(key);
  }
  return "they read different files or settings";
}

/// The sweep that most of the files belong to is the one that was meant.
void refuse_foreign_shards(const std::vector<ShardFile>& files) {
  std::map<std::string, std::size_t> votes;
  for (const ShardFile& file : files) ++votes[file.sweep_name()];
  const ShardFile& usual = *std::max_element(files.begin(), files.end(), [&](const ShardFile& a, const ShardFile& b) {
    return votes[a.sweep_name()] < votes[b.sweep_name()];
  });
  for (const ShardFile& file : files) {
    if (file.shard.count == usual.shard.count && file.result["sweep"] == usual.result["sweep"]) continue;
    throw InputError(fmt::format("{} is a shard of another sweep than {}: {}", printable(file.path),
                                 printable(usual.path), how_foreign(file, usual)));
  }
}

void refuse_doubled_or_missing(const std::vector<ShardFile>& files) {
  const std::size_t count = files[0].shard.count;
  std::vector<const ShardFile*> by_index(count);
  for (const ShardFile& file : files) {
    const ShardFile* twin = std::exchange(by_index[file.shard.index - 1], &file);
    if (twin == nullptr) continue;
    throw InputError(fmt::format("shard {}/{} is given twice, as {} and {}", file.shard.index, count,
                                 printable(twin->path), printable(file.path)));
  }
  const std::size_t missing = count - files.size();
  if (missing == 0) return;
  std::vector<std::string> names;
  for (std::size_t index = 0; index < count && names.size() < 20; ++index) {
    if (by_index[index] == nullptr) names.push_back(fmt::format("{}/{}", index + 1, count));
  }
  if (missing > names.size()) names.push_back(fmt::format("and {} more", missing - names.size()));
  throw InputError(missing == 1 ? "shard " + names[0] + " is missing" : "shards " + join(names, ", ") + " are missing");
}

}  // namespace

std::vector<std::size_t> Shard::cells_of(std::size_t cell_count) const {
  std::vector<std::size_t> cells;
  for (std::size_t cell = index - 1; cell < std::min(cell_count, kMostSweepRuns); cell += count) cells.push_back(cell);
  return cells;
}

Shard parse_shard(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const auto number = [](std::string_view part) {
    std::size_t value = 0;
    part = trim(part);
    return std::from_chars(part.data(), part.data() + part.size(), value).ptr == part.data() + part.size() ? value : 0;
  };
  const Shard shard = parts.size() == 2 ? Shard{number(parts[0]), number(parts[1])} : Shard{0, 0};
  if (shard.index < 1 || shard.index > shard.count || shard.count > kMostSweepRuns) {
    throw InputError(
        fmt::format("--shard: {} should be I/N, with I from 1 to N and N up to 100,000, as in 1/4", quote(text)));
  }
  return shard;
}

Json shard_result(const Json& definition, const Shard& shard, Json cells) {
  Json result = new_result("shard");
  result.append("shard", Json::object({{"index", shard.index}, {"count", shard.count}}));
  result.append("sweep", definition);
  result.append("cells_digest", cells_digest(cells));
  result.append("cells", std::move(cells));
  return result;
}

Json merge_shard_files(const std::vector<std::string>& paths, void (*on_file)()) {
  std::vector<ShardFile> files;
  for (const std::string& path : paths) {
    on_file();
    files.push_back(read_shard_file(path));
  }
  refuse_foreign_shards(files);
  refuse_doubled_or_missing(files);
  std::sort(files.begin(), files.end(),
            [](const ShardFile& a, const ShardFile& b) { return a.shard.index < b.shard.index; });
  Json cells = Json::list();
  for (std::size_t cell = 0; cell < files[0].cell_count; ++cell)
    cells.push(std::move(files[cell % files.size()].result.slot("cells").item(cell / files.size())));
  return blaming_result(files[0].path, [&] { return sweep_result(files[0].result["sweep"], std::move(cells)); });
}

}  // namespace netplay
