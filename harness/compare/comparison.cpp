#include "harness/compare/comparison.h"

#include "harness/compare/significance.h"

namespace netplay {
namespace {

struct RunPair {
  bool are_in_virtual_time() const { return old_run.is_in_virtual_time() && new_run.is_in_virtual_time(); }
  /// Pairing asks what the figures would be if the game had not changed. Then a test of either side would hold for
  /// both.
  bool are_deterministic() const {
    const std::array repeats{old_run.repeats(), new_run.repeats()};
    return has_item(repeats, true) && !has_item(repeats, false);
  }
  bool has_same_seed() const {
    return old_run.scenario["seed"].number() == new_run.scenario["seed"].number() && are_deterministic();
  }
  /// Groups are matched by their index in `bots`.
  bool has_same_groups() const {
    return old_run.groups && new_run.groups && old_run.groups->size() == new_run.groups->size();
  }

  const RunResult& old_run;
  const RunResult& new_run;
  ClientSubsetResult old_worst = worst_client_of(old_run.clients);
  ClientSubsetResult new_worst = worst_client_of(new_run.clients);
};

/// The test for one set of clients (all, the worst, or one group), and the measures to apply it to.
struct TestedClients {
  std::size_t pair = 0;
  std::optional<std::size_t> group;
  SignificanceTest test;
  std::vector<ComparedMeasure> measures;
};

/// `part_of` returns the figures of the same clients in one seed's run, or null if the result does not list them.
RunSamples samples_of(const RunResult& result, const Figures& pooled, const auto& part_of) {
  RunSamples samples{&pooled};
  for (const SeedResult& run : result.runs)
    if (const Figures* part = part_of(run)) samples.runs.push_back(part);
  if (result.runs.empty()) samples.runs.push_back(&pooled);
  return samples;
}

std::vector<TestedClients> tests_of(const RunPair& runs, std::size_t pair, const std::vector<Tolerance>& tolerances) {
  std::vector<TestedClients> tests;
  const auto add = [&](ClientScope scope, std::optional<std::size_t> group, const Figures& before, const Figures& after,
                       const auto& part_of) {
    std::vector<ComparedMeasure> measures = compared_measures(runs.old_run, tolerances, scope);
    std::erase_if(measures, [&](const ComparedMeasure& measure) {
      // A removed entity kind, message or group is already listed among a simulated run's changed settings.
      const bool was_removed = after.find(measure.figure) == nullptr && measure.has_direction() && !measure.is_named &&
                               runs.new_run.has_source(kSimulated);
      return was_removed || (!before.value_of(measure) && !after.value_of(measure));
    });
    SignificanceTest test(samples_of(runs.old_run, before, part_of), samples_of(runs.new_run, after, part_of),
                          runs.has_same_seed());
    tests.push_back({pair, group, std::move(test), std::move(measures)});
  };
  add(ClientScope::kAll, {}, runs.old_run, runs.new_run, [](const SeedResult& run) { return &run; });
  add(ClientScope::kWorst, {}, runs.old_worst, runs.new_worst,
      [](const SeedResult& run) { return run.worst_client ? &*run.worst_client : nullptr; });
  for (std::size_t group = 0; runs.has_same_groups() && group < runs.old_run.groups->size(); ++group) {
    const auto group_in = [&](const SeedResult& run) {
      return run.groups && group < run.groups->size() ? &(*run.groups)[group] : nullptr;
    };
    add(ClientScope::kOneGroup, group, (*runs.old_run.groups)[group], (*runs.new_run.groups)[group], group_in);
  }
  return tests;
}

ChangeVerdict verdict_on(const RunPair& pair, const ComparedMeasure& measure, const SignificanceTest& test,
                         double alpha) {
  using enum ChangeVerdict;
  const Number before = test.before(measure);
  const Number after = test.after(measure);
  if (!before) return kNew;
  if (!after && !measure.is_judged()) return kUnjudged;
  // A real game may not have used a rare message or entity kind in this run.
  if (!after && !pair.new_run.has_source(kSimulated))
    return pair.new_run.find(measure.figure) == nullptr && !measure.is_named ? kUnjudged : kUnmeasured;
  if (!after)
    return pair.new_run.find(measure.figure) != nullptr && test.is_absent_by_chance(measure) ? kUncertain : kUnmeasured;
  const double allowed = std::max(std::abs(*before) * measure.tolerance_percent / 100, measure.info->negligible_change);
  if (std::abs(*after - *before) <= allowed * (1 + 1e-9)) return kSame;
  if (!measure.is_judged()) return kUnjudged;
  // A real game usually has only one run, so a very large change counts without a t-test.
  const bool is_obvious = !pair.new_run.has_source(kSimulated) && test.is_far_apart(measure, *after > *before);
  if (!is_obvious && test.is_within_noise(measure, *after > *before, alpha, measure.info->negligible_change))
    return kUncertain;
  if (!measure.has_direction()) return kChanged;
  return (*after > *before) == measure.info->higher_is_better ? kBetter : kWorse;
}

bool may_be_worse(const Change& change, const ComparedMeasure& measure) {
  return !change.after || !measure.has_direction() || (change.after > change.before) != measure.info->higher_is_better;
}

Change change_in(const RunPair& pair, const TestedClients& tested, const ComparedMeasure& measure, double alpha) {
  const Number before = tested.test.before(measure);
  const Number after = tested.test.after(measure);
  const Number percent = before && after ? if_finite(rounded(100 * (*after - *before) / std::abs(*before))) : Number();
  const auto interval_in = [&](const RunResult& run) { return tested.group ? std::nullopt : run.interval_of(measure); };
  Change change{measure.name(), pair.new_run.scenario.name(), measure.unit, before, after, percent};
  change.tolerance_percent = measure.tolerance_percent;
  change.old_interval = interval_in(pair.old_run);
  change.new_interval = interval_in(pair.new_run);
  change.pair = tested.pair;
  change.verdict = verdict_on(pair, measure, tested.test, alpha);
  change.group = tested.group;
  return change;
}

const char* why_unpaired(const RunPair& runs) {
  if (!runs.are_in_virtual_time()) return "In real time";
  if (runs.are_deterministic()) return "With other seeds";
  const bool was_tested = runs.old_run.repeats().has_value() || runs.new_run.repeats().has_value();
  return was_tested ? "With a game that gives other figures each time that it plays one seed,"
                    : "With no test of whether a seed repeats, which --out FILE.json and --baseline make,";
}

/// Returns a warning for the report if the comparison has too little data, and otherwise an empty string.
std::string caveat_on(const RunPair& runs, const SignificanceTest& test) {
  std::vector<std::string> caveats;
  if (!test.has_enough_runs() && runs.has_same_seed()) {
    caveats.emplace_back(
        "With under 5 runs, the noise between seeds cannot be estimated well. A change counts if every new run is "
        "worse than every old one. Use --repeat 10.");
  } else if (!runs.new_run.has_source(kSimulated) && !runs.new_run.realtime && !runs.new_run.is_in_virtual_time()) {
    caveats.emplace_back("With one session, most changes look like noise and do not fail. Use --expect too.");
  } else if (!test.has_enough_runs()) {
    caveats.push_back(
        fmt::format("{} and under 5 runs on a side, most changes look like noise and do not fail. Use --repeat 10.",
                    why_unpaired(runs)));
  }
  if (runs.old_run.live && runs.new_run.live && runs.old_run.live->clock != runs.new_run.live->clock)
    caveats.emplace_back("The results are from different clocks, and computing takes time only on the real one.");
  if ((runs.old_run.groups || runs.new_run.groups) && !runs.has_same_groups())
    caveats.emplace_back("The results do not have the same groups of bots, so a change in one may go unnoticed.");
  return join(caveats, " ");
}

void list_differences(const Json& before, const Json& after, const std::string& path,
                      std::vector<ComparedPair::Difference>& differences) {
  if (before == after) return;
  const auto inner = [&](const std::string& key) { return path.empty() ? key : path + "." + key; };
  if (before.is_object() && after.is_object()) {
    for (const auto& [key, value] : before.members()) list_differences(value, after[key], inner(key), differences);
    for (const auto& [key, value] : after.members())
      if (!before.has(key)) list_differences(Json(), value, inner(key), differences);
  } else if (before.is_list() && after.is_list() && before.items().size() == after.items().size()) {
    for (std::size_t item = 0; item < before.items().size(); ++item)
      list_differences(before.items()[item], after.items()[item], inner(std::to_string(item)), differences);
  } else {
    differences.push_back({path, before, after});
  }
}

ComparedPair describe_pair(const RunPair& runs, const SignificanceTest& test) {
  const auto side = [](const RunResult& run) {
    return ComparedPair::Side{run.scenario["seed"], run.scenario["repeat"], run.timeline};
  };
  ComparedPair pair{runs.new_run.scenario.name(), caveat_on(runs, test), side(runs.old_run), side(runs.new_run)};
  list_differences(runs.old_run.version, runs.new_run.version, "netplay_version", pair.differences);
  list_differences(runs.old_run.scenario.settings, runs.new_run.scenario.settings, "", pair.differences);
  return pair;
}

std::vector<RunPair> pair_runs(const Result& old_side, const Result& new_side, Comparison& comparison) {
  const bool both_alone = std::holds_alternative<RunResult>(old_side) && std::holds_alternative<RunResult>(new_side);
  const auto key_of = [&](const RunResult* run) {
    if (!both_alone || runs_in(old_side)[0].phases.empty() != runs_in(new_side)[0].phases.empty())
      return run->scenario.name();
    return run->phase ? run->phase->name : "";
  };
  std::vector<const RunResult*> unpaired = parts_in(old_side);
  std::vector<RunPair> pairs;
  for (const RunResult* part : parts_in(new_side)) {
    const RunResult& run = *part;
    const auto match = std::ranges::find(unpaired, key_of(part), key_of);
    if (match == unpaired.end()) {
      comparison.only_new.push_back(run.scenario.name());
      continue;
    }
    pairs.push_back({**match, run});
    unpaired.erase(match);
  }
  for (const RunResult* run : unpaired) comparison.only_old.push_back(run->scenario.name());
  if (pairs.empty())
    throw InputError("the old and the new result have no scenario or phase name in common, so nothing can be compared");
  return pairs;
}

/// This includes scenarios that only the new result has, since a failing finding needs no baseline.
void add_findings(const Result& new_side, const std::vector<RunPair>& pairs, Comparison& comparison) {
  for (const RunResult* run : parts_in(new_side)) {
    const auto pair = std::ranges::find(pairs, run, [](const RunPair& each) { return &each.new_run; });
    for (const Finding& finding : run->findings) {
      const bool is_new =
          pair == pairs.end() || std::ranges::count(pair->old_run.findings, finding.kind, &Finding::kind) == 0;
      comparison.findings.push_back({finding, run->scenario.name(), is_new});
      comparison.passed &= !finding.fails;
    }
  }
}

}  // namespace

Result read_comparable(const std::string& path) {
  const auto has_runs = [](ResultKind kind) {
    return kind == ResultKind::kRun || kind == ResultKind::kSuite || kind == ResultKind::kProxy;
  };
  const Json saved = read_result_file(path, has_runs, "only runs, suites and a proxy's results can be compared");
  return naming_file_in_errors(path, [&] {
    Result result = result_from_json(saved);
    if (const auto* proxy = std::get_if<ProxyResult>(&result)) result = proxy->as_run();
    for (const RunResult* run : parts_in(result))
      if (run->scenario["repeat"].whole() > 1 && run->runs.size() < 2) throw InputError("it lacks its runs");
    const bool all_crashed = runs_in(result).empty() && !std::get<SuiteResult>(result).crashed.empty();
    if (!all_crashed && compare_results(result, result, {}).changes.empty())
      throw InputError("it has no measured figures");
    return result;
  });
}

Comparison compare_results(const Result& old_side, const Result& new_side, const std::vector<Tolerance>& tolerances) {
  if (const auto* proxy = std::get_if<ProxyResult>(&new_side))
    return compare_results(old_side, proxy->as_run(), tolerances);
  Comparison comparison;
  const std::vector<RunPair> pairs = pair_runs(old_side, new_side, comparison);
  add_findings(new_side, pairs, comparison);
  std::vector<TestedClients> tests;
  for (const RunPair& pair : pairs) {
    const std::vector<TestedClients> own = tests_of(pair, comparison.pairs.size(), tolerances);
    comparison.pairs.push_back(describe_pair(pair, own[0].test));
    tests.insert(tests.end(), own.begin(), own.end());
  }
  double figure_count = 0;
  for (const TestedClients& tested : tests)
    figure_count += as_number(std::ranges::count_if(tested.measures, &ComparedMeasure::is_judged));
  const double alpha = constant("significance_level") / 100 / std::max(figure_count, 1.0);
  for (const TestedClients& tested : tests) {
    for (const ComparedMeasure& measure : tested.measures) {
      const Change change = change_in(pairs[tested.pair], tested, measure, alpha);
      if (change.is_regression()) comparison.passed = false;
      if (change.verdict == ChangeVerdict::kUncertain && may_be_worse(change, measure)) ++comparison.possibly_worse;
      if (!tested.group || change.verdict != ChangeVerdict::kSame) comparison.changes.push_back(change);
    }
  }
  return comparison;
}

}  // namespace netplay
