#include "cli/runner/baseline.h"

#include "cli/phrases/verdicts.h"

namespace netplay {
namespace {

/// Refuses a baseline that shares no scenario with this command, before any time is spent on runs.
void check_baseline_fits(const Result& baseline, const std::vector<Scenario>& scenarios, bool is_suite) {
  if (!is_suite && std::holds_alternative<RunResult>(baseline)) return;
  for (const RunResult& run : runs_in(baseline))
    for (const Scenario& scenario : scenarios)
      if (run.scenario["name"] == scenario.resolved["name"]) return;
  throw InputError("--baseline: it has no scenario with the same name as one of these, so nothing can be compared");
}

}  // namespace

Flag tolerance_flag() {
  return {"--tolerance", "[METRIC=]N%", "How much worse a metric may get (default 5%), or off; may repeat", true};
}

Flags baseline_flags() {
  return {{"--baseline", "RESULT", "Compare with a saved result; exit 1 if a metric got worse"}, tolerance_flag()};
}

Baseline::Baseline(const Arguments& arguments, const std::vector<Scenario>& scenarios, bool is_suite) {
  if (const std::optional<std::string> path = arguments.value("--baseline")) {
    saved_ = read_comparable(*path);
    check_baseline_fits(*saved_, scenarios, is_suite);
    tolerances_ = parse_tolerances(arguments.values("--tolerance"), *saved_);
  } else if (arguments.has("--tolerance")) {
    throw InputError("--tolerance needs --baseline, the saved result to compare with");
  }
}

void Baseline::judge(Result& result, const Console& console) const {
  if (!saved_ || !crashes_in(result).empty()) return;
  warn_of_other_version(*saved_, result, console);
  const Comparison comparison = compare_results(*saved_, result, tolerances_);
  const auto add = [&](auto& judged) {
    if constexpr (requires { judged.comparison; }) judged.passed &= judged.comparison.emplace(comparison).passed;
  };
  std::visit(add, result);
  if (auto* suite = std::get_if<SuiteResult>(&result))
    for (RunResult& run : suite->results) run.fail_on_findings();
}

void warn_of_other_version(const Result& old_side, const Result& new_side, const Console& console) {
  const auto version_of = [](const auto& result) { return printable(result.version); };
  const std::string before = std::visit(version_of, old_side);
  const std::string after = std::visit(version_of, new_side);
  if (before == after) return;
  console.warn(
      fmt::format("the old result is from netplay {} and the new one from {}, so a metric may have changed "
                  "although the game has not; see CHANGELOG.md, and save the old result again",
                  before, after));
}

}  // namespace netplay
