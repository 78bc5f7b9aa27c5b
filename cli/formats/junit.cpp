// JUnit XML, in the dialect that Jenkins, GitLab and GitHub's reporters share.

#include "cli/formats/formats.h"
#include "cli/reports/report.h"

namespace netplay {
namespace {

class JunitWriter {
 public:
  enum Outcome : std::uint8_t { kPassed, kFailed, kCrashed, kSkipped };

  void add(const std::string& suite, const std::string& name, Outcome outcome, const std::string& message) {
    begin_suite(suite);
    constexpr std::array<std::string_view, 4> kElements{"system-out", "failure", "error", "skipped"};
    const std::string safe = escape_markup(message);
    // Some CI systems require `time`. It is always 0, so that equal results give equal files.
    suites_.back().cases += fmt::format(
        "    <testcase time=\"0\" classname=\"{0}\" name=\"{1}\"><{2}{3}>{4}</{2}></testcase>\n", escape_markup(suite),
        escape_markup(name), kElements[outcome], outcome == kPassed ? "" : " message=\"" + safe + "\"", safe);
    ++suites_.back().counts[outcome];
    ++counts_[outcome];
  }

  void add_expectations(const std::string& suite, const std::vector<Expectation>& rules) {
    for (const Expectation& rule : rules) {
      const Outcome unless_failed = rule.uncertain ? kSkipped : kPassed;
      add(suite, rule.rule, rule.passed ? unless_failed : kFailed, expectation_outcome(rule));
    }
  }

  /// A finding that failed the run becomes a failed test case. Any other goes to the suite's <system-out>.
  void add_finding(const std::string& suite, const Finding& finding, bool run_passed) {
    begin_suite(suite);
    if (finding.fails && !run_passed)
      add(suite, finding.as_failed_rule().rule, kFailed, finding_text(finding));
    else
      suites_.back().output += escape_markup(finding_text(finding)) + "\n";
  }

  std::string text() const {
    std::string text =
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"netplay\" " + attributes(counts_) + ">\n";
    for (const Suite& suite : suites_) {
      text += fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\">\n{}{}  </testsuite>\n",
                          escape_markup(suite.name), attributes(suite.counts), suite.counts[kSkipped], suite.cases,
                          suite.output.empty() ? "" : "    <system-out>" + suite.output + "</system-out>\n");
    }
    return text + "</testsuites>\n";
  }

 private:
  using Counts = std::array<std::size_t, 4>;
  struct Suite {
    std::string name;
    std::string cases{};
    std::string output{};
    Counts counts{};
  };

  void begin_suite(const std::string& name) {
    if (suites_.empty() || suites_.back().name != name) suites_.push_back({name});
  }

  static std::string attributes(const Counts& counts) {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" time="0")",
                       counts[0] + counts[1] + counts[2] + counts[3], counts[kFailed], counts[kCrashed]);
  }

  std::vector<Suite> suites_;
  Counts counts_{};
};

void add_run_cases(JunitWriter& writer, const RunResult& run) {
  writer.add_expectations(run.scenario.name(), run.expectations);
  // Some CI systems fail a report that has no case in it.
  if (run.expectations.empty()) writer.add(run.scenario.name(), "plays", JunitWriter::kPassed, "no expectations");
  for (const Finding& finding : run.findings) writer.add_finding(run.scenario.name(), finding, run.passed);
}

// Many cells fail even in a good sweep, so only the recommended choice (or the nearest to passing) gives test cases.
void add_sweep_cases(JunitWriter& writer, const SweepResult& sweep) {
  const std::string& name = sweep.scenario.name();
  const std::optional<SweepChoice>& decisive = sweep.recommended ? sweep.recommended : sweep.nearest;
  if (!decisive)
    writer.add(name, "sweep", sweep.passed ? JunitWriter::kPassed : JunitWriter::kFailed, report_of(sweep).summary);
  for (const SweepCell& cell : sweep.cells) {
    const bool decides = decisive && belongs_to(cell, *decisive);
    const std::string suite = name + " " + settings_text(cell.settings);
    if (decides) writer.add_expectations(suite, cell.expectations);
    for (const Finding& finding : cell.findings)
      if (decides || !sweep.has_rules() || cell.has_desync())
        writer.add_finding(suite, finding, cell.status == CellStatus::kPassed);
  }
}

// Uncertain and uncompared metrics are marked as skipped, so they neither fail the build nor show as passed.
void add_comparison_cases(JunitWriter& writer, const Comparison& comparison) {
  using enum ChangeVerdict;
  const auto suite_of = [](const std::string& scenario) { return scenario + " against the baseline"; };
  for (const Change& change : comparison.changes) {
    const auto unless_failed =
        change.verdict == kSame || change.verdict == kBetter ? JunitWriter::kPassed : JunitWriter::kSkipped;
    writer.add(
        suite_of(change.scenario), change.name(), change.is_regression() ? JunitWriter::kFailed : unless_failed,
        fmt::format("{}: from {} to {}{}", name_of(change.verdict), human(change.before, change.unit),
                    human(change.after, change.unit), change.change_percent ? " (" + change_text(change) + ")" : ""));
  }
  for (const std::string& name : comparison.only_old)
    writer.add(suite_of(name), "compared", JunitWriter::kSkipped, "not compared: it is only in the old result");
  for (const std::string& name : comparison.only_new)
    writer.add(suite_of(name), "compared", JunitWriter::kSkipped, "not compared: it is only in the new result");
}

}  // namespace

std::string render_junit(const Result& result, const RenderOptions& /*options*/) {
  JunitWriter writer;
  if (const auto* sweep = std::get_if<SweepResult>(&result)) add_sweep_cases(writer, *sweep);
  if (const auto* proxy = std::get_if<ProxyResult>(&result)) add_run_cases(writer, proxy->as_run());
  for (const RunResult* run : parts_in(result)) add_run_cases(writer, *run);
  if (const auto* search = std::get_if<BreakpointResult>(&result)) {
    for (const BreakingPoint& point : search->ranges) {
      writer.add(
          search->scenario.name(), point.setting, point.holds_at ? JunitWriter::kPassed : JunitWriter::kFailed,
          breaking_point_text(point) +
              (point.expectation ? fmt::format("; at {} it fails {}", range_value_text(point.fails_at, point.unit),
                                               point.expectation->rule)
                                 : ""));
    }
  }
  for (const Crash& crash : crashes_in(result)) writer.add(crash.name, "plays", JunitWriter::kCrashed, crash.reason);
  if (const auto* comparison = std::get_if<Comparison>(&result))
    for (const ComparedFinding& finding : comparison->findings) writer.add_finding(finding.scenario, finding, false);
  if (const Comparison* comparison = comparison_in(result)) add_comparison_cases(writer, *comparison);
  return writer.text();
}

}  // namespace netplay
