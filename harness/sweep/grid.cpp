#include "harness/sweep/grid.h"

#include <set>

#include "harness/advice/advice.h"
#include "harness/load/read_parts.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

constexpr const char* kInputDelay = "rollback.input_delay";

std::uint64_t digest_with(std::uint64_t digest, std::string_view text) {
  return derive_seed(digest, text, text.size());
}

/// Shortens an absolute path to the shortest ending that distinguishes it from the other values on the axis.
std::string file_label(const Axis& axis, const std::string& typed) {
  const auto with_slashes = [](std::string path) {
    std::ranges::replace(path, '\\', '/');
    return path.starts_with('/') ? path : "/" + path;
  };
  const std::string path = with_slashes(typed);
  for (std::size_t slash = path.rfind('/'); slash > 0; slash = path.rfind('/', slash - 1)) {
    const std::string tail = path.substr(slash);
    const auto is_alike = [&](const auto& other) { return other != typed && with_slashes(other).ends_with(tail); };
    if (std::ranges::none_of(axis.values, is_alike)) return "." + tail;
  }
  return "." + path;
}

/// Converts a swept value for the result. Rates and plain numbers become numbers, and other text stays as typed.
Json axis_value(const Axis& axis, const std::string& text) {
  if (is_absolute_path(text) && is_file(text)) return file_label(axis, text);
  try {
    if (axis.path.ends_with("_rate") && axis.path.find('.') == std::string::npos)
      return parse_quantity(text, Dimension::kHertz);
    const std::optional<NumberAndUnit> spelled = split_quantity(text);
    if (spelled && spelled->unit.empty()) return spelled->number;
  } catch (const InputError&) {
    return text;  // If the value is invalid, loading the cell reports that.
  }
  return text == "true" || text == "false" ? Json(text == "true") : Json(text);
}

void check_axis(Axis& axis) {
  const auto refuse = [&](const std::string& reason) { return InputError(axis.source + ": " + reason); };
  for (const char* name : {"tick_rate", "send_rate", "input_rate", "frame_rate", "players"})
    if (same_name(axis.path, name)) axis.path = name;
  if (same_name(axis.path, "repeat") || same_name(axis.path, "seed"))
    throw refuse("all cells share their seeds; use --seed and --repeat");
  if (same_name(axis.path, "expect")) throw refuse("all cells share their expectations; use --expect");
  std::set<std::string> seen;
  for (const std::string& value : axis.values) {
    if (value.empty()) throw refuse(fmt::format("the list for {} has an empty value", printable(axis.path)));
    if (!seen.insert(write_json_line(axis_value(axis, value))).second)
      throw refuse(fmt::format("{} is in the list twice; a comma always separates values", quote(value)));
  }
}

void check_run_count(double cells, double repeat) {
  if (cells * repeat <= kMaxSweepRuns) return;
  throw InputError(
      "the sweep has {:.0f} runs ({:.0f} cells x {:.0f}), over the limit of 100,000; shorten a list or lower --repeat",
      cells * repeat, cells, repeat);
}

/// Parses the name of a figure that ranks choices. A distribution defaults to its mean.
Measure lower_is_better(std::string_view flag, const std::string& name, const Scenario& scenario) {
  const std::vector<FigureInfo> figures = scenario.figures();
  const bool lacks_statistic = std::ranges::any_of(
      figures, [&](const FigureInfo& figure) { return figure.is_distribution && same_name(figure.name, name); });
  Measure measure;
  with_location({std::string(flag)}, [&] {
    measure = parse_measure(lacks_statistic ? name + ".mean" : name, figures);
    if (measure.is_better_when_higher())
      throw InputError("a higher {} is better; give it a lower limit with --expect", measure.figure);
    require_measure(scenario, measure);
  });
  return measure;
}

/// Replaces absolute paths by file names, because the message is saved in a result that may be shared.
std::string without_folders(std::string message, const std::vector<std::string>& files) {
  for (const std::string& path : files) {
    if (!is_absolute_path(path)) continue;
    for (std::size_t at = message.find(path); at != std::string::npos; at = message.find(path, at))
      message.replace(at, path.size(), file_name_of(path));
  }
  return message;
}

/// Two delays to try, if a delay that is given as a time covers under two snapshots in some phase.
std::vector<Json> longer_delays_for(const Scenario& scenario) {
  const auto snapshots_covered = [](const Scenario& part) {
    return to_seconds(part.interpolation.delay_ns) * part.rates.send_hz + 1e-6;
  };
  const Scenario& part = *std::ranges::min_element(scenario.parts(), {}, snapshots_covered);
  std::vector<Json> delays;
  if (!part.has(kSimulated) || !part.has(kInterpolates) || snapshots_covered(part) >= 2 ||
      part.resolved["interpolation"]["delay"].text().ends_with("snapshots"))
    return delays;
  for (const double snapshots : {1.5, 2.0, 3.0}) {
    if (snapshots <= snapshots_covered(part) || delays.size() == 2) continue;
    delays.push_back(settings_for(part, longer_delay(part, 1000 * snapshots / part.rates.send_hz)));
  }
  return delays;
}

void add_traffic(SweepCell& cell, const Scenario& scenario, const RunResult& result) {
  Ratio players;
  Ratio host_kbit_per_s;
  for (std::size_t index = 0; index < scenario.parts().size(); ++index) {
    const Scenario& part = scenario.parts()[index];
    const RunResult& run = result.parts()[index];
    const double played_seconds = to_seconds(length_of(part.measured));
    const double seconds = run.phase ? run.phase->seconds : played_seconds;
    // A run of under a second has no samples of bandwidth.
    const double down_kbit_per_s =
        run.traffic.down.wire_bytes * 0.008 / played_seconds / run.scenario["repeat"].number();
    const double kbit_per_s = part.has(kHasHost) ? rounded(run["host_bandwidth"].mean.value_or(down_kbit_per_s)) : 0;
    players.merge({seconds * part.player_count(), seconds});
    host_kbit_per_s.merge({seconds * kbit_per_s, seconds});
    if (run.phase)
      cell.phases.push_back({run.phase->name, run.passed, seconds, as_number(part.player_count()), kbit_per_s});
  }
  cell.seconds = players.base;
  cell.players = players.value().value_or(0);
  cell.host_kbit_per_second = host_kbit_per_s.value().value_or(0);
  cell.host_plays = scenario.host_plays;
  cell.is_large = std::ranges::any_of(scenario.parts(), is_large_run);
  if (scenario.snapshots.interest_radius_m > 0 && result.counts.entities_in_view)
    cell.in_view_percent = rounded(100 * *result.counts.entities_in_view / scenario.schema.slot_count());
}

/// The 95% prediction interval of one more seed, as a fraction of the figure. It is endless if that is not known.
double noise_of_one_seed(const RunResult& result, const std::string& metric) {
  double most = 0;
  for (const RunResult& part : result.parts()) {
    const std::optional<Interval>* interval = part.intervals.find(metric);
    if (interval == nullptr || !*interval || (*interval)->low <= 0) return std::numeric_limits<double>::max();
    const auto [low, high] = **interval;
    most = std::max(most, (high - low) / (high + low) * std::sqrt(part.scenario["repeat"].number() + 1));
  }
  return most;
}

void add_new_items(std::vector<std::string>& items, const std::vector<std::string>& more) {
  for (const std::string& item : more)
    if (!has_item(items, item)) items.push_back(item);
}

}  // namespace

Grid::Grid(SweepPlan plan, GameFinder find_game, const std::function<void()>& on_cell)
    : plan_(std::move(plan)), find_game_(std::move(find_game)) {
  std::stable_partition(plan_.axes.begin(), plan_.axes.end(), [](const Axis& axis) { return !axis.is_condition; });
  double cells = 1;
  for (auto axis = plan_.axes.begin(); axis != plan_.axes.end(); ++axis) {
    check_axis(*axis);
    const auto duplicate =
        std::find_if(plan_.axes.begin(), axis, [&](const Axis& other) { return same_name(other.path, axis->path); });
    if (duplicate != axis)
      throw InputError("{} is swept twice, by {} and {}; keep one", printable(axis->path), duplicate->source,
                       axis->source);
    cells *= static_cast<double>(axis->values.size());
  }
  check_run_count(cells, 1);
  cells_.resize(static_cast<std::size_t>(cells));
  std::uint64_t digest = 0;
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    on_cell();
    check_cell(cell);
    digest = derive_seed(digest, cells_[cell].digest);
  }
  if (definition_.scenario.settings.is_null())
    throw InputError("no cell of the sweep is possible: " + cells_[0].contradiction);
  if (plan_.minimize.empty()) choose_default_cost();
  if (definition_.has_peers && (plan_.concurrent_players || plan_.price_per_gb))
    throw InputError("--ccu and --price-per-gb price a host's egress, and authority peers has no host");
  if (!plan_.extra_digest_input.empty()) digest = digest_with(digest, plan_.extra_digest_input);
  // A game library can be rebuilt under the same name. The settings already include a digest of every other file.
  for (const std::string& file : libraries_) digest = digest_with(digest, read_file(file, 4 * kMaxDataFileBytes));
  digest = digest_with(digest_with(digest, write_json_line(to_json(definition_))), netplay_version());
  definition_.digest = fmt::format("{:016x}", digest);
}

void Grid::check_cell(std::size_t cell) {
  try {
    const Scenario scenario = load(cell);
    for (const auto& [flag, name] : {std::pair{"--minimize", plan_.minimize}, {"--quality", plan_.quality}}) {
      if (name.empty()) continue;
      const Measure measure = lower_is_better(flag, name, scenario);
      ranking_needs_all_seeds_ |= measure.rises_with_seeds() || measure.falls_with_seeds();
    }
    if (plan_.check_cell) plan_.check_cell(scenario);
    if (definition_.scenario.settings.is_null()) define(scenario);
    (scenario.has(kHasHost) ? has_hosts_ : definition_.has_peers) = true;
    add_new_items(files_, scenario.files);
    if (const std::string& library = scenario.game.source.library_path; !library.empty())
      add_new_items(libraries_, {library});
    add_new_items(warnings_, scenario.warnings);
    cells_[cell].digest = digest_with(0, write_json_line(scenario.shareable));
    for (const Scenario& part : scenario.parts()) cells_[cell].client_count += part.player_count();
    for (const Scenario& part : scenario.parts())
      cells_[cell].effort += to_seconds(part.measured.until_ns) * part.player_count() *
                             (part.rates.tick_hz + 2 * part.rates.send_hz + part.groups[0].frame_rate_hz);
  } catch (const Contradiction& error) {
    cells_[cell].contradiction = error.what();
  }
}

void Grid::define(const Scenario& first) {
  check_run_count(static_cast<double>(cells_.size()), plan_.max_seeds.value_or(first.repeat));
  definition_.max_seeds = plan_.max_seeds;
  definition_.scenario = {first.shareable};
  for (const Axis& axis : plan_.axes)
    for (const std::string& value : axis.values)
      (axis.is_condition ? definition_.across : definition_.vary).slot(axis.path).push_back(axis_value(axis, value));
  if (!plan_.minimize.empty()) {
    const Measure cost = lower_is_better("--minimize", plan_.minimize, first);
    definition_.cost = {cost.name(), cost.unit, 0};
  }
  definition_.ccu = plan_.concurrent_players;
  definition_.price_per_gb = plan_.price_per_gb;
  definition_.timed = plan_.timing;
  definition_.clock = plan_.clock;
  if (plan_.quality.empty()) return;
  const Measure quality = lower_is_better("--quality", plan_.quality, first);
  definition_.quality = {quality.name(), quality.unit};
}

// For peers, the cost is the input delay if that is varied. Otherwise it is the traffic to one player.
void Grid::choose_default_cost() {
  definition_.cost = {"host_bandwidth.mean", "kbit/s", constant("equal_cost_margin")};
  if (!definition_.has_peers) return;
  const auto varies_delay = [](const Axis& axis) { return !axis.is_condition && same_name(axis.path, kInputDelay); };
  if (!has_hosts_ && std::ranges::any_of(plan_.axes, varies_delay))
    definition_.cost = {kInputDelay, "ms", 0};
  else
    definition_.cost.metric = "down_bandwidth.mean";
}

bool Grid::cuts_short() const {
  return plan_.max_seeds && !ranking_needs_all_seeds_ && definition_.has_rules() &&
         combination_count(definition_.vary) > 1 && definition_.varied_conditions().empty();
}

std::vector<Override> Grid::overrides_of(std::size_t cell) const {
  std::vector<Override> overrides(plan_.axes.size());
  for (std::size_t index = overrides.size(); index-- > 0; cell /= plan_.axes[index].values.size()) {
    const Axis& axis = plan_.axes[index];
    overrides[index] = {axis.path, axis.values[cell % axis.values.size()], axis.source};
  }
  return overrides;
}

Scenario Grid::load(std::size_t cell) const {
  ScenarioSources sources = plan_.sources;
  std::ranges::move(overrides_of(cell), std::back_inserter(sources.overrides));
  return load_scenario(sources, find_game_);
}

SweepCell Grid::play_cell(std::size_t cell, const PlaySeeds& play, SeedLimit limit,
                          std::shared_ptr<PlayedSeeds> kept) const {
  SweepCell entry;
  const std::vector<Override> swept = overrides_of(cell);
  for (std::size_t axis = 0; axis < swept.size(); ++axis)
    entry.settings.add(swept[axis].path, axis_value(plan_.axes[axis], swept[axis].value));
  if (!cells_[cell].contradiction.empty()) {
    entry.status = CellStatus::kSkipped;
    entry.reason = without_folders(cells_[cell].contradiction, files_);
    return entry;
  }
  // The scenario is loaded again, because the scenarios of a large grid would not all fit in memory.
  Scenario scenario = load(cell);
  if (digest_with(0, write_json_line(scenario.shareable)) != cells_[cell].digest)
    throw OutsideError("the scenario was changed while the sweep ran; run it again");
  // netplay knows a real game's rates only if the sweep sets them.
  const auto is_known = [&](const char* rate) {
    return scenario.has(kSimulated) || entry.settings.find(rate) != nullptr;
  };
  if (is_known("tick_rate")) entry.settings.slot("tick_rate") = scenario.rates.tick_hz;
  if (is_known("send_rate") && scenario.has(kHasHost)) entry.settings.slot("send_rate") = scenario.rates.send_hz;
  const bool sweeps_delay =
      std::ranges::any_of(plan_.axes, [](const Axis& axis) { return axis.path.ends_with("interpolation.delay"); });
  std::vector<Json> delays = sweeps_delay ? std::vector<Json>() : longer_delays_for(scenario);
  entry = played(std::move(entry.settings), std::move(scenario), play, limit, std::move(kept));
  entry.longer_delays = std::move(delays);
  return entry;
}

std::optional<SweepCell> Grid::play_with_delay(std::size_t cell, const SweepCell& entry, const Json& longer,
                                               const PlaySeeds& play, SeedLimit limit,
                                               std::shared_ptr<PlayedSeeds> kept) const {
  const Scenario scenario = load(cell);
  if (scenario.resolved["trials"] == 0) return std::nullopt;
  SweptSettings settings = entry.settings;
  for (const auto& [path, value] : longer.members()) settings.slot(path) = value;
  try {
    return played(settings, with_settings(scenario, longer), play, limit, std::move(kept));
  } catch (const InputError&) {
    return std::nullopt;  // The delay contradicts another phase, or is over its limit.
  }
}

SweepCell Grid::played(SweptSettings settings, Scenario scenario, const PlaySeeds& play, SeedLimit limit,
                       std::shared_ptr<PlayedSeeds> kept) const {
  SweepCell entry;
  entry.settings = std::move(settings);
  SeedPlan seeds{.kept = std::move(kept)};
  if (plan_.max_seeds) seeds.automatic = {limit.value_or(*plan_.max_seeds), ranking_needs_all_seeds_};
  if (limit) scenario = with_settings(scenario, Json::object({{"repeat", *limit}}));
  RunResult result;
  try {
    result = play(scenario, seeds);
  } catch (const OutsideError& error) {
    entry.status = CellStatus::kCrashed;
    entry.reason = error.what();
    return entry;
  }
  const auto value_of = [&](std::string_view flag, const std::string& name) {
    return result.measured(lower_is_better(flag, name, scenario));
  };
  entry.status = result.passed ? CellStatus::kPassed : CellStatus::kFailed;
  add_traffic(entry, scenario, result);
  if (definition_.cost.metric == kInputDelay)
    entry.cost = rounded(1000 * as_number(scenario.rollback.input_delay_ticks) / scenario.rates.tick_hz);
  else if (plan_.minimize.empty() && !definition_.has_peers)
    entry.cost = entry.host_kbit_per_second;
  else
    entry.cost = value_of("--minimize", definition_.cost.metric);
  if (!limit && definition_.cost.metric != kInputDelay)
    entry.cost_noise = std::abs(entry.cost.value_or(0)) * noise_of_one_seed(result, definition_.cost.metric);
  entry.has_quality = !plan_.quality.empty();
  if (entry.has_quality) entry.quality = value_of("--quality", plan_.quality);
  entry.expectations = std::move(result.expectations);
  std::ranges::copy_if(result.findings, std::back_inserter(entry.findings), [&](const Finding& finding) {
    // A real game's findings are kept, because they say how reliable its figures are.
    const bool is_caveat = !result.has_source(kSimulated) && !finding.is("no_probe");
    return finding.fails || finding.is_accepted || is_caveat;
  });
  entry.metrics = std::move(result.metrics);
  entry.game = std::move(result.game);
  if (result.has_multiple_seeds) entry.intervals = std::move(result.intervals);
  entry.timing = result.timing;
  if (plan_.max_seeds) entry.seeds = static_cast<std::uint32_t>(result.scenario["repeat"].whole());
  entry.is_cut_short = limit.has_value();
  return entry;
}

}  // namespace netplay
