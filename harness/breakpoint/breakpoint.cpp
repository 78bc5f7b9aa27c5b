#include "harness/breakpoint/breakpoint.h"

#include "harness/load/ineffective_settings.h"
#include "harness/load/overlaps.h"
#include "harness/load/read_parts.h"
#include "harness/scenario/builtin.h"
#include "netem/os/thread_pool.h"

namespace netplay {
namespace {

/// A breaking point is confirmed on this many sets of seeds. Set 0 is the scenario's own.
constexpr std::int64_t kSeedSets = constant_count("breakpoint_seed_sets");
constexpr std::int64_t kRegionStrips = 10;
/// A run that is further ahead rests on so many guesses that it is seldom needed.
constexpr std::size_t kMaxRunsAtOnce = 6;

/// A test on one step of a range. It is slow, and its answer may change more than once along the range.
using StepTest = std::function<bool(std::int64_t step)>;

/// Given a step `no` where the test is false and a step `yes` where it is true, finds a true step next to a false one.
std::int64_t bisect(std::int64_t no, std::int64_t yes, const StepTest& test) {
  while (std::abs(yes - no) > 1) {
    const std::int64_t middle = no + (yes - no) / 2;
    (test(middle) ? yes : no) = middle;
  }
  return yes;
}

/// Finds the first step where the test is true. It scans the range in tenths, and then bisects.
std::optional<std::int64_t> scan_for_first(std::int64_t last_step, const StepTest& test) {
  constexpr std::int64_t kScanParts = 10;
  for (std::int64_t part = 0, before = -1; part <= kScanParts; ++part) {
    const std::int64_t step = last_step * part / kScanParts;
    if (step > before && test(step)) return bisect(before, step, test);
    before = step;
  }
  return std::nullopt;
}

/// Finds the nearest step from `start` toward `end` where the test is true, by exponential search.
std::optional<std::int64_t> walk_to_nearest(std::int64_t start, std::int64_t end, const StepTest& test) {
  if (test(start)) return start;
  for (std::int64_t stride = end > start ? 1 : -1; start != end; stride *= 2) {
    const std::int64_t next = std::abs(end - start) > std::abs(stride) ? start + stride : end;
    if (test(next)) return bisect(start, next, test);
    start = next;
  }
  return std::nullopt;
}

}  // namespace

class BreakpointSearch::RangeOutcomes {
 public:
  RangeOutcomes(BreakpointSearch& search, const Range& range, const Play& play, std::vector<Override> fixed = {})
      : search_(search), range_(range), play_(play), fixed_(std::move(fixed)) {}

  std::vector<Override> settings(std::int64_t step, std::int64_t seed_set) const {
    std::vector<Override> all = fixed_;
    all.push_back(range_.at(step));
    if (seed_set > 0) all.push_back(search_.seed_override(seed_set));
    return all;
  }
  /// Returns what `search` finds in these outcomes. It is called again and again, with a guess for each outcome that
  /// is not known, and the first few that it asked for are then played at once. The answer is that of the call that
  /// needed no guess, so it does not depend on the number of cores.
  auto answer_of(const auto& search) {
    const std::size_t runs_each = std::size_t{search_.scenario_.repeat} * search_.scenario_.parts().size();
    for (;; wanted_.clear()) {
      auto answer = search(*this);
      if (wanted_.empty()) return answer;
      const auto at_once = static_cast<unsigned>(
          std::clamp<std::size_t>(play_.cores / runs_each, 1, std::min(wanted_.size(), kMaxRunsAtOnce)));
      std::vector<Outcome> played(at_once);
      ThreadPool(at_once).run(at_once, [&](std::size_t index) {
        played[index] =
            search_.play_with(settings(wanted_[index].first, wanted_[index].second), play_, play_.cores / at_once);
      });
      for (std::size_t index = 0; index < at_once; ++index) outcomes_[wanted_[index]] = std::move(played[index]);
    }
  }
  const Outcome& outcome(std::int64_t step, std::int64_t seed_set = 0) {
    const Key key{step, seed_set};
    if (const auto known = outcomes_.find(key); known != outcomes_.end()) {
      if (wanted_.empty()) search_.rely_on(known->second);
      return known->second;
    }
    if (!has_item(wanted_, key)) wanted_.push_back(key);
    // The guess is the outcome of the nearest step that was played, or a pass.
    const auto nearest =
        std::ranges::min_element(outcomes_, {}, [&](const auto& other) { return std::abs(other.first.first - step); });
    return nearest != outcomes_.end() ? nearest->second : pass_;
  }
  const std::optional<Expectation>& failure(std::int64_t step, std::int64_t seed_set = 0) {
    return outcome(step, seed_set).failure;
  }
  /// Returns the first set of seeds that fails at this step, or if `fail` is false, the first set that passes.
  std::optional<std::int64_t> seeds_that(bool fail, std::int64_t step) {
    for (std::int64_t seed_set = 0; seed_set < kSeedSets; ++seed_set)
      if (failure(step, seed_set).has_value() == fail) return seed_set;
    return std::nullopt;
  }
  /// Uses only the scenario's own seeds. Returns -1 if step 0 already fails.
  std::int64_t last_passing_step() {
    const auto fails = [&](std::int64_t step) { return failure(step).has_value(); };
    return scan_for_first(range_.last_step(), fails).value_or(range_.last_step() + 1) - 1;
  }

 private:
  using Key = std::pair<std::int64_t, std::int64_t>;  ///< A step and a set of seeds.

  BreakpointSearch& search_;
  const Range& range_;
  const Play& play_;
  std::vector<Override> fixed_;
  std::map<Key, Outcome> outcomes_;
  std::vector<Key> wanted_;  ///< What this call of the search has had to guess, in order.
  Outcome pass_;
};

BreakpointSearch::BreakpointSearch(ScenarioSources sources, const std::vector<Override>& ranges, GameFinder find_game,
                                   const std::function<void(const Scenario&)>& check_end)
    : sources_(std::move(sources)), find_game_(std::move(find_game)), scenario_(load({})) {
  if (std::ranges::all_of(scenario_.parts(), [](const Scenario& part) { return part.rules.empty(); }))
    throw InputError("a breaking point is where a rule fails, and there is none; add --expect 'RULE'");
  std::vector<Axis> axes;
  for (const Override& given : ranges) {
    with_location({"--range"}, [&] { ranges_.emplace_back(given, scenario_); });
    const Range& range = ranges_.back();
    if (std::ranges::count(ranges_, range.path(), &Range::path) > 1)
      throw InputError("--range: {} is given twice; keep one", printable(range.path()));
    axes.push_back({range.path(), {}, "--range"});
    check_axes_take_effect(axes, sources_.overrides);
    refuse_if_ineffective(range, check_end);
  }
}

void BreakpointSearch::refuse_if_ineffective(const Range& range,
                                             const std::function<void(const Scenario&)>& check_end) const {
  const auto reason_at = [&](std::int64_t step) {
    const Scenario scenario = load({range.at(step)});
    check_end(scenario);
    std::optional<std::string> reason;
    for (const Scenario& part : scenario.parts())
      if (reason = why_ineffective(part, range.at(step)); !reason) break;
    return reason;
  };
  const std::optional<std::string> at_start = reason_at(0);
  if (reason_at(range.last_step()) && at_start)
    throw InputError("--range: {} does nothing {}. Each range is searched with the other settings as they are given",
                     printable(range.path()), *at_start);
}

Override BreakpointSearch::seed_override(std::int64_t seed_set) const {
  return {"seed", std::to_string(scenario_.seed + static_cast<std::uint64_t>(seed_set) * scenario_.repeat),
          "a fresh seed"};
}

Scenario BreakpointSearch::load(const std::vector<Override>& settings) const {
  ScenarioSources sources = sources_;
  // link.netem would replace the whole profile, so it is dropped when a profile is played.
  if (!settings.empty() && settings[0].path == "link.profile")
    std::erase_if(sources.overrides, [](const Override& flag) { return same_name(flag.path, "link.netem"); });
  sources.overrides.insert(sources.overrides.end(), settings.begin(), settings.end());
  return load_scenario(sources, find_game_);
}

BreakpointSearch::Outcome BreakpointSearch::play_with(const std::vector<Override>& settings, const Play& play,
                                                      unsigned cores) const {
  try {
    const RunResult run = play.on_cores(load(settings), cores);
    const std::vector<Expectation> verdicts = run.verdicts();
    const auto failed = std::ranges::find(verdicts, false, &Expectation::passed);
    std::uint64_t digest = 0;
    for (const RunResult& part : run.parts()) digest = derive_seed(digest, part.figures_text());
    return {failed == verdicts.end() ? std::nullopt : std::optional(*failed), digest};
  } catch (const Contradiction& error) {
    return {failure_without_figure("the settings are possible", error.what())};
  } catch (const OutsideError& error) {
    std::string name;
    for (const Override& setting : settings) name += (name.empty() ? "" : " ") + setting.path + "=" + setting.value;
    return {failure_without_figure("the game runs", "it crashed"), 0, Crash{name, error.what()}};
  } catch (const InputError&) {
    return {std::nullopt, 0, std::nullopt, std::current_exception()};
  }
}

void BreakpointSearch::rely_on(const Outcome& outcome) {
  if (outcome.error) std::rethrow_exception(outcome.error);
  const std::scoped_lock lock(crashes_mutex_);
  if (outcome.crash) crashes_[outcome.crash->name] = outcome.crash->reason;
}

BreakingPoint BreakpointSearch::find_breaking_point(const Range& range, RangeOutcomes& outcomes) {
  const std::int64_t last = range.last_step();
  const std::int64_t own = outcomes.last_passing_step();
  const auto all_pass = [&](std::int64_t step) { return !outcomes.seeds_that(true, step); };
  const auto all_fail = [&](std::int64_t step) { return !outcomes.seeds_that(false, step); };
  const std::int64_t passes = own < 0 ? -1 : walk_to_nearest(own, 0, all_pass).value_or(-1);
  BreakingPoint point{range.path(), range.unit(), range.value(0), range.value(last)};
  if (passes >= 0) point.holds_at = range.value(passes);
  if (passes == last) {
    point.changed_nothing = outcomes.outcome(0).figures_digest == outcomes.outcome(last).figures_digest;
    return point;
  }
  // If no value fails on every set of seeds, report the first value that fails on any.
  const std::int64_t fails =
      passes < 0 || own == last ? passes + 1 : walk_to_nearest(own + 1, last, all_fail).value_or(passes + 1);
  const std::int64_t seed_set = outcomes.seeds_that(true, fails).value_or(0);
  point.fails_at = range.value(fails);
  point.blurred = fails > passes + 1 || !all_fail(fails);
  point.expectation = outcomes.failure(fails, seed_set);
  for (const Override& setting : outcomes.settings(fails, seed_set)) point.set.add(setting.path, setting.value);
  return point;
}

// The strips cover only the passing part of the first range, which may be a small part of it.
void BreakpointSearch::map_region(BreakpointResult& result, const RunTasks& run_tasks) {
  const Range& x = ranges_[0];
  const Range& y = ranges_[1];
  const auto last_passing_step = std::mem_fn(&RangeOutcomes::last_passing_step);
  std::int64_t widest = 0;
  run_tasks("sizing the region", 1, 10, [&](std::size_t, const Play& play) {
    widest = RangeOutcomes(*this, x, play, {y.at(0)}).answer_of(last_passing_step);
  });
  const std::int64_t strips = std::min(widest, kRegionStrips);
  result.region.resize(static_cast<std::size_t>(strips + 1));
  run_tasks("mapping the region", result.region.size(), 10, [&](std::size_t index, const Play& play) {
    const std::int64_t step = widest * static_cast<std::int64_t>(index) / std::max<std::int64_t>(strips, 1);
    const std::int64_t passes = RangeOutcomes(*this, y, play, {x.at(step)}).answer_of(last_passing_step);
    result.region[index] = {x.value(step), passes < 0 ? Number() : y.value(passes)};
  });
}

// Each profile is played, because it has jitter and bursts that the two axes of the region do not show.
void BreakpointSearch::try_profiles(BreakpointResult& result, const RunTasks& run_tasks) {
  const std::vector<std::string> names = builtin_names(Builtin::kProfile);
  result.profiles.resize(names.size());
  run_tasks("trying the profiles", names.size(), kSeedSets, [&](std::size_t index, const Play& play) {
    const Override profile{"link.profile", names[index], "--range"};
    const Json resolved = load({profile}).resolved;
    ProfileVerdict& verdict =
        result.profiles[index] = {names[index], true, ranges_[0].value_in(resolved), ranges_[1].value_in(resolved)};
    bool has_passed = false;
    for (std::int64_t seed_set = 0; seed_set < kSeedSets && !verdict.blurred; ++seed_set) {
      const Outcome outcome = play_with({profile, seed_override(seed_set)}, play, play.cores);
      rely_on(outcome);
      const std::optional<Expectation>& failure = outcome.failure;
      if (failure) verdict.rule = failure->rule;
      has_passed |= !failure;
      verdict.passed &= !failure;
      verdict.blurred = has_passed && !verdict.passed;
    }
  });
}

BreakpointResult BreakpointSearch::run(const RunTasks& run_tasks) {
  BreakpointResult result;
  result.scenario = {scenario_.shareable};
  result.ranges.resize(ranges_.size());
  run_tasks("searching", ranges_.size(), 20, [&](std::size_t index, const Play& play) {
    result.ranges[index] = RangeOutcomes(*this, ranges_[index], play)
                               .answer_of(std::bind_front(find_breaking_point, std::cref(ranges_[index])));
  });
  if (ranges_.size() > 1) map_region(result, run_tasks);
  if (ranges_.size() > 1 && (ranges_[0].is_of_link() || ranges_[1].is_of_link())) try_profiles(result, run_tasks);
  for (const auto& [name, reason] : crashes_) result.crashed.push_back({name, reason});
  const auto passes_somewhere = [](const BreakingPoint& point) { return point.holds_at.has_value(); };
  result.passed = crashes_.empty() && std::ranges::all_of(result.ranges, passes_somewhere);
  return result;
}

}  // namespace netplay
