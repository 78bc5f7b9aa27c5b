#include "harness/advice/adviser.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxAdvice = 3;

/// Runs the table's checks. Advice is collected in `run.diagnoses`, and every other finding in `run.findings`.
void run_checks(Adviser& run, bool advises) {
  for (const FindingInfo& row : kFindings) {
    run.kind = FindingKind(row);
    for (const Finding& reported : run.measurements.findings)
      if (reported.is(run.kind)) run.findings.push_back(reported);
    if (row.check == nullptr || (run.scenario.traits() & row.needs) != row.needs) continue;
    // These two distort the figures of the later checks, whose advice would then mislead.
    const bool is_distorted =
        run.has_found("over_mtu") || run.has_found("saturated_link") || run.has_reported("over_mtu");
    const std::size_t count_before = run.findings.size();
    if (row.severity != Severity::kAdvice || (advises && !is_distorted)) row.check(run);
    for (Finding& added : std::span(run.findings).subspan(count_before))
      added.is_inferred = row.severity == Severity::kAdvice && (row.needs & kHasProbes) != 0;
  }
}

void add_most_severe_advice(Adviser& run) {
  std::ranges::stable_sort(run.diagnoses, std::greater(), &Diagnosis::weight);
  std::size_t room = kMaxAdvice - std::min(run.diagnoses.size(), kMaxAdvice);
  for (const Diagnosis& found : std::span(run.diagnoses).first(kMaxAdvice - room)) {
    const std::string words = found.advice.words();
    run.findings.push_back({found.kind.name(),
                            found.symptom + ": " + (words.empty() ? found.text_without_advice : words), found.metric,
                            found.advice.settings(), found.client});
  }
  if (!run.scenario.has(kHasHost)) return;
  // A clearly bad figure replaces the least severe advice, if it would otherwise go unreported.
  if (room == 0) {
    if (findings_without_advice(run, 1).empty()) return;
    run.findings.pop_back();
    room = 1;
  }
  std::ranges::copy(findings_without_advice(run, room), std::back_inserter(run.findings));
}

}  // namespace

RunResult judged_result(const Scenario& scenario, const Measurements& measurements, bool advises) {
  RunResult result = summarize(scenario, measurements, advises);
  Adviser run(scenario, measurements, result);
  run_checks(run, advises);
  if (advises && scenario.has(kSimulated)) add_most_severe_advice(run);
  if (advises && !scenario.has(kSimulated))
    std::ranges::copy(findings_without_advice(run, kMaxAdvice), std::back_inserter(run.findings));
  result.findings = std::move(run.findings);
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
