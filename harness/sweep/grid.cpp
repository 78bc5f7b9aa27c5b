#include "harness/sweep/grid.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/compare/intervals.h"
#include "harness/result/result.h"
#include "netem/base/random.h"
#include "netem/os/files.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

std::uint64_t digest_with(std::uint64_t digest, std::string_view text) {
  return derive_seed(digest, text, text.size());
}

/// As `settings` holds it: rates and bare numbers are numbers, and the rest stays as it was typed.
Json axis_value(const Axis& axis, const std::string& text) {
  try {
    if (axis.path.ends_with("_rate") && axis.path.find('.') == std::string::npos)
      return parse_quantity(text, Dimension::kHertz);
    const std::optional<Spelled> spelled = split_quantity(text);
    if (spelled && spelled->unit.empty()) return spelled->number;
  } catch (const InputError&) {
    return text;  // Loading the cell says what is wrong with it, if anything is.
  }
  return text == "true" || text == "false" ? Json(text == "true") : Json(text);
}

void check_axis(Axis& axis) {
  const auto refuse = [&](const std::string& reason) { return InputError(axis.source + ": " + reason); };
  for (const char* name : {"tick_rate", "send_rate", "input_rate", "frame_rate", "players"}) {
    if (same_name(axis.path, name)) axis.path = name;
  }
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
  if (cells * repeat <= kMostSweepRuns) return;
  throw InputError(
      fmt::format("the sweep has {:.0f} runs ({:.0f} cells x {:.0f}), over the limit of 100,000; "
                  "shorten a list or lower --repeat",
                  cells * repeat, cells, repeat));
}

/// A figure as a rule, for `judged_value` to read. A distribution without a statistic means its mean.
Rule lower_is_better(std::string_view flag, const std::string& name, const Scenario& scenario) {
  const std::vector<Figure> figures = scenario_figures(scenario);
  const auto is_named = [&](const Figure& figure) { return figure.is_distribution && same_name(figure.name, name); };
  const bool lacks_statistic = std::any_of(figures.begin(), figures.end(), is_named);
  try {
    const Measure measure = parse_measure(lacks_statistic ? name + ".mean" : name, figures);
    if (measure.is_better_when_higher())
      throw InputError(fmt::format("more of {} is better; give it a floor with --expect", split(measure.path, '.')[1]));
    return {.text = "", .measure = measure, .op = "<"};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flag, error.what()));
  }
}

void add_new_items(std::vector<std::string>& items, const std::vector<std::string>& more) {
  for (const std::string& item : more) {
    if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
  }
}

}  // namespace

Grid::Grid(SweepPlan plan, GameFinder find_game, const std::function<void()>& on_cell)
    : plan_(std::move(plan)), find_game_(std::move(find_game)) {
  std::stable_partition(plan_.axes.begin(), plan_.axes.end(), [](const Axis& axis) { return !axis.is_condition; });
  double cells = 1;
  for (auto axis = plan_.axes.begin(); axis != plan_.axes.end(); ++axis) {
    check_axis(*axis);
    const auto twin =
        std::find_if(plan_.axes.begin(), axis, [&](const Axis& other) { return same_name(other.path, axis->path); });
    if (twin != axis) {
      throw InputError(
          fmt::format("{} is swept twice, by {} and {}; keep one", printable(axis->path), twin->source, axis->source));
    }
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
  if (definition_.is_null()) throw InputError("no cell of the sweep is possible: " + cells_[0].contradiction);
  // A trace or a game can change under the same name.
  for (const std::string& file : files_) digest = digest_with(digest, read_file(file, 4 * kMaxDataFileBytes));
  digest = digest_with(digest_with(digest, write_json_line(definition_)), netplay_version());
  definition_.append("digest", fmt::format("{:016x}", digest));
}

void Grid::check_cell(std::size_t cell) {
  try {
    const Scenario scenario = load(cell);
    if (definition_.is_null()) define(scenario);
    if (!plan_.minimize.empty()) lower_is_better("--minimize", plan_.minimize, scenario);
    if (!plan_.quality.empty()) lower_is_better("--quality", plan_.quality, scenario);
    add_new_items(files_, scenario.files);
    add_new_items(warnings_, scenario.warnings);
    cells_[cell].digest = digest_with(0, write_json_line(scenario.resolved));
    cells_[cell].effort = to_seconds(scenario.measured.until_ns) * scenario.player_count() *
                          (scenario.rates.tick_hz + 2 * scenario.rates.send_hz + scenario.groups[0].frame_rate_hz);
  } catch (const Contradiction& error) {
    cells_[cell].contradiction = error.what();
  }
}

void Grid::define(const Scenario& first) {
  check_run_count(static_cast<double>(cells_.size()), first.repeat);
  Json choices = Json::object();
  Json conditions = Json::object();
  for (const Axis& axis : plan_.axes) {
    for (const std::string& value : axis.values)
      (axis.is_condition ? conditions : choices).slot(axis.path).push(axis_value(axis, value));
  }
  const Measure cost =
      lower_is_better("--minimize", plan_.minimize.empty() ? "host_bandwidth" : plan_.minimize, first).measure;
  definition_ = Json::object({{"scenario", first.resolved},
                              {"vary", choices},
                              {"across", conditions},
                              {"cost", Json::object({{"metric", cost.name},
                                                     {"unit", cost.unit},
                                                     {"equal_within_percent", plan_.minimize.empty() ? 5 : 0}})},
                              {"ccu", plan_.concurrent_players},
                              {"price_per_gb", plan_.price_per_gb},
                              {"timed", plan_.timing}});
  if (plan_.quality.empty()) return;
  const Measure quality = lower_is_better("--quality", plan_.quality, first).measure;
  definition_.append("quality", Json::object({{"metric", quality.name}, {"unit", quality.unit}}));
}

std::vector<std::size_t> Grid::places_of(std::size_t cell) const {
  std::vector<std::size_t> places(plan_.axes.size());
  for (std::size_t axis = places.size(); axis-- > 0; cell /= plan_.axes[axis].values.size())
    places[axis] = cell % plan_.axes[axis].values.size();
  return places;
}

Scenario Grid::load(std::size_t cell) const {
  ScenarioSources sources = plan_.sources;
  const std::vector<std::size_t> places = places_of(cell);
  for (std::size_t axis = 0; axis < places.size(); ++axis)
    sources.overrides.push_back(
        {plan_.axes[axis].path, plan_.axes[axis].values[places[axis]], plan_.axes[axis].source});
  return load_scenario(sources, find_game_);
}

Json Grid::play_cell(std::size_t cell, const std::function<Json(const Scenario&)>& play) const {
  Json settings = Json::object();
  const std::vector<std::size_t> places = places_of(cell);
  for (std::size_t axis = 0; axis < places.size(); ++axis)
    settings.set(plan_.axes[axis].path, axis_value(plan_.axes[axis], plan_.axes[axis].values[places[axis]]));
  const auto unplayed = [&](std::string_view status, const Json& passed, std::string_view reason) {
    return Json::object(
        {{"settings", settings}, {"status", status}, {"passed", passed}, {"reason", reason}, {"metrics", Json()}});
  };
  if (!cells_[cell].contradiction.empty()) return unplayed("skipped", Json(), cells_[cell].contradiction);
  // Loaded again, because a large grid's scenarios would not all fit in memory.
  const Scenario scenario = load(cell);
  if (digest_with(0, write_json_line(scenario.resolved)) != cells_[cell].digest)
    throw OutsideError("the scenario was changed while the sweep ran; run it again");
  settings.set("tick_rate", scenario.rates.tick_hz);
  settings.set("send_rate", scenario.rates.send_hz);
  Json result;
  try {
    result = play(scenario);
  } catch (const OutsideError& error) {
    return unplayed("crashed", false, error.what());
  }
  const double seconds = to_seconds(scenario.measured.until_ns - scenario.measured.from_ns);
  // A run of under a second has no samples of bandwidth.
  const double host_kbit_per_s =
      result.at_path("metrics.host_bandwidth.mean")
          .optional_number()
          .value_or(result.at_path("traffic.down.wire_bytes").number() * 0.008 / seconds / scenario.repeat);
  const Json cost = plan_.minimize.empty()
                        ? figure_json(host_kbit_per_s)
                        : Json(judged_value(lower_is_better("--minimize", plan_.minimize, scenario), result).value);
  Json entry = Json::object({{"settings", settings},
                             {"status", result["passed"].flag() ? "passed" : "failed"},
                             {"passed", result["passed"]},
                             {"players", scenario.player_count()},
                             {"seconds", seconds},
                             {"host_kbit_per_second", figure_json(host_kbit_per_s)},
                             {"cost", cost}});
  if (!plan_.quality.empty())
    entry.append("quality", judged_value(lower_is_better("--quality", plan_.quality, scenario), result).value);
  for (const char* part : {"expectations", "metrics", "game", "intervals", "timing"}) {
    if (result.has(part)) entry.append(part, std::move(result.slot(part)));
  }
  return entry;
}

}  // namespace netplay
