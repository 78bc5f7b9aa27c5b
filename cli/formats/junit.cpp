// JUnit XML, in the dialect that Jenkins, GitLab and GitHub's reporters share.

#include <fmt/core.h>

#include <algorithm>

#include "cli/phrases/markup.h"
#include "cli/phrases/units.h"
#include "cli/reports/report.h"
#include "harness/compare/comparison.h"

namespace netplay {
namespace {

class JunitWriter {
 public:
  enum Outcome : std::uint8_t { kPassed, kFailed, kCrashed, kSkipped };

  void add(const std::string& suite, const std::string& name, Outcome outcome, const std::string& message) {
    if (suites_.empty() || suites_.back().name != suite) suites_.push_back({suite});
    constexpr std::array<std::string_view, 4> kElements{"system-out", "failure", "error", "skipped"};
    const std::string safe = markup_text(message);
    suites_.back().cases +=
        fmt::format("    <testcase classname=\"{0}\" name=\"{1}\"><{2}{3}>{4}</{2}></testcase>\n", markup_text(suite),
                    markup_text(name), kElements[outcome], outcome == kPassed ? "" : " message=\"" + safe + "\"", safe);
    ++suites_.back().counts[outcome];
    ++counts_[outcome];
  }

  void add_expectations(const std::string& suite, const Json& holder) {
    for (const Json& rule : holder["expectations"].items())
      add(suite, rule["rule"].text(), rule["passed"].flag() ? kPassed : kFailed, expectation_outcome(rule));
  }

  std::string text() const {
    std::string text =
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"netplay\" " + attributes(counts_) + ">\n";
    for (const Suite& suite : suites_) {
      text += fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\">\n{}  </testsuite>\n", markup_text(suite.name),
                          attributes(suite.counts), suite.counts[kSkipped], suite.cases);
    }
    return text + "</testsuites>\n";
  }

 private:
  using Counts = std::array<std::size_t, 4>;
  struct Suite {
    std::string name;
    std::string cases{};
    Counts counts{};
  };

  static std::string attributes(const Counts& counts) {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}")", counts[0] + counts[1] + counts[2] + counts[3],
                       counts[kFailed], counts[kCrashed]);
  }

  std::vector<Suite> suites_;
  Counts counts_{};
};

// Most cells of a good sweep fail, so the cases are those of the choice that decides its verdict.
void add_sweep_cases(JunitWriter& writer, const Json& sweep) {
  const std::string& name = sweep["scenario"]["name"].text();
  const Json& decisive = sweep[sweep["recommended"].is_null() ? "nearest" : "recommended"];
  if (decisive.is_null()) {
    writer.add(name, "sweep", sweep["passed"].flag() ? JunitWriter::kPassed : JunitWriter::kFailed,
               sweep_report(sweep).summary);
    return;
  }
  const std::vector<JsonMember>& chosen = decisive["settings"].members();
  for (const Json& cell : sweep["cells"].items()) {
    if (std::all_of(chosen.begin(), chosen.end(),
                    [&](const JsonMember& own) { return cell["settings"][own.key] == own.value; }))
      writer.add_expectations(name + " " + settings_text(cell["settings"]), cell);
  }
}

}  // namespace

std::string result_junit(const Json& result) {
  JunitWriter writer;
  const std::string& kind = result["kind"].text();
  if (kind == "sweep") add_sweep_cases(writer, result);
  for (const Json& run : kind == "run" || kind == "suite" ? runs_in(result) : std::span<const Json>()) {
    const std::string& name = run["scenario"]["name"].text();
    writer.add_expectations(name, run);
    // Some CI systems fail a report that has no case in it.
    if (run["expectations"].items().empty()) writer.add(name, "plays", JunitWriter::kPassed, "no expectations");
  }
  for (const Crash& crash : crashes_in(result)) writer.add(crash.name, "plays", JunitWriter::kCrashed, crash.reason);
  for (const Json& change : (kind == "compare" ? result : result["comparison"])["changes"].items()) {
    const std::string& unit = change["unit"].text();
    writer.add(change["scenario"].text() + " against the baseline", change["metric"].text(),
               is_regression(change) ? JunitWriter::kFailed : JunitWriter::kPassed,
               fmt::format("{}: from {} to {}{}", change["verdict"].text(), human(change["old"], unit),
                           human(change["new"], unit),
                           change["change_percent"].is_null() ? "" : " (" + change_size(change) + ")"));
  }
  return writer.text();
}

}  // namespace netplay
