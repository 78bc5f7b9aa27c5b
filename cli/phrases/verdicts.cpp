#include "cli/phrases/verdicts.h"
#include "netem/os/shell.h"

namespace netplay {

StyledText verdict_mark(bool passed, bool uncertain) {
  if (uncertain) return {passed ? "ok?" : "FAIL?", Style::kWarning};
  return passed ? StyledText("ok", Style::kGood) : StyledText("FAIL", Style::kBad);
}

StyledText cell_mark(CellStatus status, bool uncertain, const SweepResult& sweep) {
  if (status == CellStatus::kSkipped) return {"skipped", Style::kDim};
  if (status == CellStatus::kCrashed) return {"CRASH", Style::kBad};
  return sweep.has_rules() ? verdict_mark(status == CellStatus::kPassed, uncertain) : "";
}

StyledText choice_mark(const SweepChoice& choice, const SweepResult& sweep) {
  if (sweep.recommends(choice)) return {choice.uncertain ? "BEST?" : "BEST", Style::kGood};
  StyledText mark = cell_mark(choice.status, choice.uncertain, sweep);
  if (choice.is_cut_short) mark.text += "*";
  return mark;
}

std::string choice_caption(const SweepChoice& choice, const SweepResult& sweep) {
  if (choice.status == CellStatus::kFailed && choice.tightest)
    return printable(choice.tightest->metric.empty() ? choice.tightest->rule : choice.tightest->metric);
  return was_played(choice.status) ? human(choice.cost, sweep.cost.unit) : "";
}

std::string rules_summary(const std::vector<Expectation>& rules) {
  if (rules.empty()) return "no expectations; add one with --expect";
  const auto failed = std::ranges::count(rules, false, &Expectation::passed);
  const auto uncertain = std::ranges::count(rules, true, &Expectation::uncertain);
  const std::string doubts = uncertain > 0 ? fmt::format(" ({} uncertain)", uncertain) : "";
  if (rules.size() == 1) return (failed == 0 ? "the expectation passed" : "the expectation failed") + doubts;
  return failed == 0 ? fmt::format("{} expectations passed{}", rules.size(), doubts)
                     : fmt::format("{} of {} expectations failed{}", failed, rules.size(), doubts);
}

std::string finding_text(const Finding& finding) {
  std::string kind = finding.kind;
  if (finding.is_accepted) kind += ", accepted";
  if (finding.fails) kind += "; to allow it, add --set accept=" + finding.kind;
  const std::string phase = finding.phase ? "In the phase " + *finding.phase + ": " : "";
  return printable(fmt::format("{}{} ({})", phase, finding.text, kind));
}

std::string comparison_summary(const Comparison& comparison) {
  if (std::ranges::any_of(comparison.changes, &Change::is_regression)) return "worse than the baseline";
  const double doubts = comparison.possibly_worse;
  return doubts > 0 ? counted(doubts, "metric") + " may be worse; more runs are needed to tell" : "no regression";
}

std::string margin_text(const Expectation& rule) {
  const std::string whose =
      (rule.client ? fmt::format(", client {}", *rule.client) : "") + (rule.kind ? ", " + printable(*rule.kind) : "") +
      (rule.is_from_warmup ? ", in the warm-up" : "") + (rule.phase ? ", in the phase " + printable(*rule.phase) : "");
  if (rule.reason) return printable(*rule.reason);
  if (!rule.value) return "could not be measured" + whose;
  const double gap = std::abs(*rule.value - rule.limit);
  if (gap == 0) return "at the limit" + whose;
  const std::string percent =
      rule.limit == 0 ? "" : fmt::format(" ({})", human(significant(100 * gap / std::abs(rule.limit), 2), "%"));
  const char* missed = is_upper_limit(rule.op) ? "over" : "under";
  return fmt::format("{} {}{}{}", rule.unit == "%" ? percentage_points(gap) : human(gap, rule.unit),
                     rule.passed ? "to spare" : missed, percent, whose);
}

std::string expectation_outcome(const Expectation& rule) {
  if (!rule.value) return margin_text(rule);
  return fmt::format("{}{}, {}{}", human(rule.value, rule.unit),
                     rule.interval ? " (95%: " + interval_text(rule.interval, rule.unit) + ")" : "", margin_text(rule),
                     rule.uncertain ? ", uncertain" : "");
}

std::string change_text(const Change& change) {
  if (!change.before || !change.after) return "";
  const double gap = std::abs(*change.after - *change.before);
  if (gap == 0) return "0%";
  const char* sign = change.after > change.before ? "+" : "-";
  // A percentage of a percentage would be misread, so the change is given in percentage points.
  if (change.unit == "%") return sign + percentage_points(gap);
  return sign +
         (change.change_percent ? human_number(std::abs(*change.change_percent)) + "%" : human(gap, change.unit));
}

std::string timing_text(const Timing& timing) {
  if (const auto& deepest = timing.deepest_rollback) {
    return fmt::format("{} takes {} of CPU on this machine, and {} in a frame of {}",
                       deepest->ticks > 0 ? fmt::format("the deepest rollback, of {},", counted(deepest->ticks, "tick"))
                                          : "with no rollback, a tick",
                       human(deepest->cpu_ms, "ms"), deepest->fits_in_frame ? "fits" : "does NOT fit",
                       human(deepest->frame_ms, "ms"));
  }
  if (!timing.matches_per_core) return "too little CPU time to measure";
  return fmt::format("{} of CPU per tick, so one core of this machine can host {} matches",
                     human(timing.host_cpu_ms_per_tick, "ms"), human_number(*timing.matches_per_core));
}

std::string range_value_text(Number value, const std::string& unit) {
  if (value == 1 && unit == "ticks") return "1 tick";
  return value ? fmt::format("{}{}{}", *value, unit.empty() || unit == "%" ? "" : " ", printable(unit)) : "-";
}

std::string failure_flags(const BreakingPoint& point) {
  std::string flags;
  for (const auto& [path, value] : point.set) flags += " --set " + shell_word(fmt::format("{}={}", path, value));
  return flags;
}

std::string breaking_point_text(const BreakingPoint& point) {
  if (!point.holds_at) return "fails from the start";
  if (point.changed_nothing) return "changes no metric";
  if (!point.fails_at) return "passes over the whole range";
  return "passes from " + range_value_text(point.from, point.unit) + " to " +
         range_value_text(point.holds_at, point.unit);
}

std::vector<Crash> crashes_in(const std::vector<SweepCell>& cells) {
  std::vector<Crash> crashes;
  for (const SweepCell& cell : cells)
    if (cell.status == CellStatus::kCrashed) crashes.push_back({settings_text(cell.settings), printable(cell.reason)});
  return crashes;
}

std::vector<Crash> crashes_in(std::vector<Crash> crashes) {
  for (Crash& crash : crashes) crash = {setting_text(crash.name), printable(crash.reason)};
  return crashes;
}

std::vector<Crash> crashes_in(const Result& result) {
  const auto in_either = [](const auto& each) -> std::vector<Crash> {
    if constexpr (requires { each.cells; }) return crashes_in(each.cells);
    if constexpr (requires { each.crashed; }) return crashes_in(each.crashed);
    return {};
  };
  return std::visit(in_either, result);
}

}  // namespace netplay
