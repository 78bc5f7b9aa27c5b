#include "cli/formats/outputs.h"
#include "cli/phrases/verdicts.h"
#include "cli/runner/baseline.h"

namespace netplay {
namespace {

int run_comparison(const Arguments& arguments, const Console& console) {
  const Outputs outputs(arguments, kReportFormats, arguments.operands);
  const Result old_result = read_comparable(arguments.operands[0]);
  const Result new_result = read_comparable(arguments.operands[1]);
  for (const Crash& crash : crashes_in(old_result))
    console.warn(fmt::format("{} crashed in the old result, so it cannot be compared", crash.name));
  // As with --baseline: comparing only the scenarios that did not crash could be mistaken for a pass of the suite.
  if (!crashes_in(new_result).empty()) {
    console.err(
        fmt::format("netplay: {}: a scenario crashed, so nothing is compared\n", printable(arguments.operands[1])));
    return report_exit_code(new_result, console);
  }
  warn_of_other_version(old_result, new_result, console);
  const Result comparison =
      compare_results(old_result, new_result, parse_tolerances(arguments.values("--tolerance"), old_result));
  stop_if_interrupted();
  return outputs.finish(comparison, console);
}

}  // namespace

Command compare_command() {
  return {.name = "compare",
          .summary = "Compare two saved results, and exit 1 if a metric got significantly worse",
          .operands = "OLD NEW",
          .flags = joined_flags({{tolerance_flag()}, output_flags(kReportFormats)}),
          .examples =
              "netplay compare main.json branch.json\n"
              "netplay compare main.json branch.json --tolerance 10% --tolerance down_bandwidth=2% --out comment.md",
          .run = run_comparison};
}

}  // namespace netplay
