#include "harness/advice/adviser.h"

namespace netplay {
namespace {

void run_checks(Adviser& run, bool advises) {
  for (const FindingInfo& row : kFindings) {
    run.kind = FindingKind(row);
    for (const Finding& reported : run.measurements.findings)
      if (reported.is(run.kind)) run.findings.push_back(reported);
    if (row.check == nullptr || (run.scenario.traits() & row.needs) != row.needs) continue;
    const bool is_distorted = run.scenario.has(kSimulated) ? std::ranges::any_of(run.findings, &Finding::distorts)
                                                           : run.has_reported("over_mtu");
    const std::size_t count_before = run.findings.size();
    if (row.severity != Severity::kAdvice || (advises && !is_distorted)) row.check(run);
    for (Finding& added : std::span(run.findings).subspan(count_before))
      added.is_inferred = row.severity == Severity::kAdvice && (row.needs & kHasProbes) != 0;
  }
}

}  // namespace

RunResult judged_result(const Scenario& scenario, const Measurements& measurements, Detail detail) {
  RunResult result = summarize(scenario, measurements, detail);
  Adviser run(scenario, measurements, result);
  run_checks(run, detail != Detail::kVerdict);
  result.findings = std::move(run.findings);
  if (detail != Detail::kVerdict && !scenario.has(kSimulated)) {
    const bool has_cause = std::ranges::any_of(result.findings, [](const Finding& each) { return !each.is_note(); });
    std::ranges::copy(findings_without_advice(run, kMaxAdvice, [&](const SanityLimit&) { return has_cause; }),
                      std::back_inserter(result.findings));
  }
  for (Finding& finding : result.findings) {
    if (!is_failing_finding(finding.kind, scenario.source)) continue;
    finding.is_accepted = scenario.accepts(finding.kind);
    finding.fails = !finding.is_accepted;
    // Desynced peers are not playing the same game, so the run fails even if it has no rules.
    if (finding.fails && finding.is("desync")) result.passed = false;
  }
  if (!scenario.rules.empty()) result.fail_on_findings();
  return result;
}

}  // namespace netplay
