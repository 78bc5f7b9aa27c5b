#include "harness/sweep/sweep.h"

#include <map>

#include "harness/result/result.h"

namespace netplay {
namespace {

struct ShardFile : ShardResult {
  std::string path;
  Json definition = to_json(sweep);
  std::size_t cell_count = combination_count(sweep.vary) * combination_count(sweep.across);

  std::string sweep_name() const { return fmt::format("{}/{}", *sweep.digest, shard.count); }
};

std::string digest_of(const std::vector<SweepCell>& cells) {
  std::uint64_t digest = 0;
  for (const SweepCell& cell : cells) digest = derive_seed(digest, write_json_line(to_json(cell)));
  return fmt::format("{:016x}", digest);
}

ShardFile read_shard_file(const std::string& path) {
  const auto is_shard = [](ResultKind kind) { return kind == ResultKind::kShard; };
  const Json saved = read_result_file(path, is_shard, "merge takes the shards that sweep --shard I/N writes");
  if (const std::string& version = saved["netplay"].text(); version != netplay_version()) {
    throw InputError("{} was written by netplay {}, and this is {}; merge with the version that swept", printable(path),
                     printable(version), netplay_version());
  }
  return naming_file_in_errors(path, [&] {
    ShardFile file{std::get<ShardResult>(result_from_json(saved)), path};
    parse_shard(fmt::format("{}/{}", file.shard.index, file.shard.count));
    if (file.cell_count > kMaxSweepRuns || !file.sweep.digest ||
        file.cells.size() != cells_of_shard(file.shard, file.cell_count).size() ||
        file.cells_digest != digest_of(file.cells)) {
      throw InputError("its cells are not those that the shard wrote");
    }
    return file;
  });
}

std::string describe_mismatch(const ShardFile& foreign, const ShardFile& usual) {
  if (foreign.shard.count != usual.shard.count)
    return fmt::format("it is one of {} shards, not of {}", foreign.shard.count, usual.shard.count);
  for (const auto& [key, value] : usual.sweep.scenario.settings.members())
    if (foreign.sweep.scenario.settings[key] != value) return "they differ in " + printable(key);
  for (const auto& [key, value] : usual.definition.members())
    if (key != "digest" && foreign.definition[key] != value) return "they differ in " + printable(key);
  return "they read different files or settings";
}

/// Assumes that the user meant the sweep to which most of the files belong.
void refuse_foreign_shards(const std::vector<ShardFile>& files) {
  std::map<std::string, std::size_t> votes;
  for (const ShardFile& file : files) ++votes[file.sweep_name()];
  const auto& usual = *std::ranges::max_element(files, {}, [&](const auto& file) { return votes[file.sweep_name()]; });
  for (const ShardFile& file : files) {
    if (file.shard.count == usual.shard.count && file.definition == usual.definition) continue;
    throw InputError("{} is a shard of another sweep than {}: {}", printable(file.path), printable(usual.path),
                     describe_mismatch(file, usual));
  }
}

void refuse_duplicate_or_missing(const std::vector<ShardFile>& files) {
  const std::size_t count = files[0].shard.count;
  std::vector<const ShardFile*> by_index(count);
  for (const ShardFile& file : files) {
    const ShardFile* duplicate = std::exchange(by_index[file.shard.index - 1], &file);
    if (duplicate == nullptr) continue;
    throw InputError("shard {}/{} is given twice, as {} and {}", file.shard.index, count, printable(duplicate->path),
                     printable(file.path));
  }
  std::vector<std::string> missing;
  for (std::size_t index = 0; index < count; ++index)
    if (by_index[index] == nullptr) missing.push_back(fmt::format("{}/{}", index + 1, count));
  if (missing.size() == 1) throw InputError("shard {} is missing", missing[0]);
  if (!missing.empty()) throw InputError("shards {} are missing", join_first(missing, 20));
}

}  // namespace

std::vector<std::size_t> cells_of_shard(const Shard& shard, std::size_t cell_count) {
  std::vector<std::size_t> cells;
  for (std::size_t cell = shard.index - 1; cell < std::min(cell_count, kMaxSweepRuns); cell += shard.count)
    cells.push_back(cell);
  return cells;
}

Shard parse_shard(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const auto number = [](std::string_view part) { return parse_integer(trim(part)).value_or(0); };
  const Shard shard = parts.size() == 2 ? Shard{number(parts[0]), number(parts[1])} : Shard{0, 0};
  if (shard.index < 1 || shard.index > shard.count || shard.count > kMaxSweepRuns)
    throw InputError("--shard: {} should be I/N, with I from 1 to N and N up to 100,000, as in 1/4", quote(text));
  return shard;
}

ShardResult shard_result(const SweepDefinition& definition, const Shard& shard, std::vector<SweepCell> cells) {
  return {ShardResult::ResultHead(), shard, definition, digest_of(cells), std::move(cells)};
}

SweepResult merge_shard_files(const std::vector<std::string>& paths, void (*before_each_file)()) {
  std::vector<ShardFile> files;
  for (const std::string& path : paths) {
    before_each_file();
    files.push_back(read_shard_file(path));
  }
  refuse_foreign_shards(files);
  refuse_duplicate_or_missing(files);
  std::ranges::sort(files, {}, [](const ShardFile& file) { return file.shard.index; });
  std::vector<SweepCell> cells(files[0].cell_count);
  for (std::size_t cell = 0; cell < cells.size(); ++cell)
    cells[cell] = std::move(files[cell % files.size()].cells[cell / files.size()]);
  return naming_file_in_errors(files[0].path, [&] { return judge_sweep(files[0].sweep, std::move(cells)); });
}

}  // namespace netplay
