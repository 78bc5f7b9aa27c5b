// Plays the cures of a run's findings on the same seeds, and turns what they gave into advice.

#include <mutex>

#include "harness/load/load.h"
#include "harness/trials/side_effects.h"
#include "harness/trials/trial_budget.h"
#include "netem/base/sorted.h"
#include "netem/os/thread_pool.h"

namespace netplay {
namespace {

struct Trial {
  enum class Verdict : std::uint8_t { kCures, kHelps, kRejected, kNotPlayed };  // The best first.

  const Finding* finding = nullptr;
  std::size_t part = 0;
  const Cure* cure = nullptr;
  Json settings;
  std::int64_t turn = 0;  ///< With too few trials for all, the lowest turns are played.
  std::optional<Scenario> scenario{};
  Verdict verdict = Verdict::kNotPlayed;
  Tried tried{};
  double gain = 0;          ///< By how much the finding's metric got better.
  bool works = false;       ///< Whether it does enough for the finding's metric, whatever else it does.
  bool has_failed = false;  ///< Whether the game crashed or hung.
  std::string objection{};
  std::string failing_rule{};         ///< A rule on the finding's metric that it leaves failing.
  std::optional<RunResult> result{};  ///< Only if the trial may be advised.
};

/// The findings about one figure, which are rival explanations of it. The one whose cure works is reported.
struct Case {
  std::size_t part = 0;
  std::vector<const Finding*> findings{};
  std::vector<Trial> trials{};  ///< In order of preference.
  double weight = 0;
};

/// The most severe cases. If several phases have one, it keeps the worst of them.
std::vector<Case> cases_in(const RunResult& result) {
  std::vector<Case> cases;
  const auto metric_of = [](const Case& each) { return each.findings[0]->metric; };
  for (std::size_t part = 0; part < result.parts().size(); ++part) {
    for (const Finding& finding : result.parts()[part].findings) {
      if (!finding.treatment) continue;
      const auto known = std::ranges::find_if(
          cases, [&](const Case& each) { return each.part == part && metric_of(each) == finding.metric; });
      Case& own = known != cases.end() ? *known : cases.emplace_back(Case{part});
      own.findings.push_back(&finding);
      own.weight = std::max(own.weight, finding.treatment->weight);
    }
  }
  sort_stably(cases, std::greater(), &Case::weight);
  std::vector<Case> kept;
  for (Case& each : cases)
    if (kept.size() < kMaxAdvice && std::ranges::count(kept, metric_of(each), metric_of) == 0)
      kept.push_back(std::move(each));
  return kept;
}

/// `favoured` has the settings that worked on a sample of the run.
void list_trials(Case& own, const Scenario& scenario, const std::vector<Json>& favoured) {
  std::int64_t cure_count = 0;
  for (const Finding* finding : own.findings) {
    for (const Cure& cure : finding->treatment->cures) {
      const auto likeliest = static_cast<std::int64_t>(std::min(cure.likeliest, cure.steps.size() - 1));
      for (const Json& step : cure.steps) {
        const Json settings = settings_for(scenario.parts()[own.part], step);
        const std::int64_t turn = cure_count + std::abs(&step - cure.steps.data() - likeliest);
        own.trials.push_back({finding, own.part, &cure, settings, has_item(favoured, settings) ? -1 : turn});
      }
      ++cure_count;
    }
  }
}

/// Loads the scenarios of the first `count` trials by turn, and removes those whose settings contradict the scenario.
void choose_trials(std::vector<Case>& cases, const Scenario& scenario, std::size_t count) {
  std::vector<Trial*> all;
  for (Case& each : cases)
    for (Trial& trial : each.trials) all.push_back(&trial);
  sort_stably(all, {}, &Trial::turn);
  for (auto next = all.begin(); next != all.end() && count > 0; ++next) {
    try {
      (*next)->scenario = with_settings(scenario, (*next)->settings);
      --count;
    } catch (const InputError&) {
      (*next)->cure = nullptr;
    }
  }
  for (Case& each : cases) std::erase_if(each.trials, [](const Trial& trial) { return trial.cure == nullptr; });
}

void judge_trial(Trial& trial, const Scenario& scenario, const RunResult& before, RunResult after) {
  const Finding& finding = *trial.finding;
  const Measure measure = parse_measure(finding.metric, scenario.parts()[trial.part].figures());
  const RunResult& part = after.parts()[trial.part];
  const Number was = value_for(finding, measure, before.parts()[trial.part]);
  const Number is = value_for(finding, measure, part);
  SideEffects effects = side_effects(scenario, before, after, trial.part);
  trial.tried = {FigureChange{finding.metric, measure.unit, was, is}, std::move(effects.costs)};
  const auto reaches = [&](Number goal) { return is && (measure.is_better_when_higher() ? is >= goal : is <= goal); };
  trial.gain = was && reaches(was) ? std::abs(*is - *was) : 0;
  bool cures = trial.gain > 0 && reaches(finding.treatment->cured_at);
  trial.works = trial.gain > 0 && reaches(finding.treatment->helped_at);
  // Such a finding may show only while players join, or only in what waits, so the metric cannot tell that it is gone.
  if (finding.distorts())
    cures = trial.works = is && std::ranges::count(part.findings, finding.kind, &Finding::kind) == 0;
  trial.objection = trial.works ? effects.objection : "that is not enough";
  if (!trial.works && finding.is("saturated_link")) trial.objection = "a link is still full";
  trial.verdict = Trial::Verdict::kRejected;
  if (!trial.objection.empty()) return;
  for (const Expectation& rule : part.expectations)
    if (!rule.passed && rule.metric.ends_with(finding.metric) &&
        is_upper_limit(rule.op) != measure.is_better_when_higher())
      trial.failing_rule = rule.rule;
  trial.verdict = cures && trial.failing_rule.empty() ? Trial::Verdict::kCures : Trial::Verdict::kHelps;
  trial.result = std::move(after);
}

// Once a trial cures its case, the later ones of that case cannot be chosen. So skipping them changes no result. A game
// that fails in a trial also ends its case, since each hang takes seconds.
void play_trials(std::vector<Case>& cases, const Scenario& scenario, const RunResult& before, const PlayTrial& play,
                 unsigned jobs) {
  std::vector<std::pair<std::size_t, Trial*>> chosen;
  for (std::size_t index = 0; index < cases.size(); ++index)
    for (Trial& trial : cases[index].trials)
      if (trial.scenario) chosen.emplace_back(index, &trial);
  std::mutex mutex;
  std::vector<std::size_t> last_needed(cases.size(), chosen.size());
  ThreadPool(jobs).run(chosen.size(), [&](std::size_t index) {
    const auto [own, trial] = chosen[index];
    if (const std::scoped_lock lock(mutex); last_needed[own] < index) return;
    try {
      judge_trial(*trial, scenario, before,
                  play(*trial->scenario, std::max(1U, jobs / static_cast<unsigned>(chosen.size()))));
    } catch (const OutsideError&) {
      trial->verdict = Trial::Verdict::kRejected;
      trial->objection = "the game crashes or hangs";
      trial->has_failed = true;
    }
    if (const std::scoped_lock lock(mutex); trial->verdict == Trial::Verdict::kCures || trial->has_failed)
      last_needed[own] = std::min(last_needed[own], index);
  });
  // Which of the later trials had already begun depends on the number of jobs.
  for (std::size_t index = 0; index < chosen.size(); ++index)
    if (const auto [own, trial] = chosen[index]; index > last_needed[own])
      *trial = {trial->finding, trial->part, trial->cure, trial->settings};
}

/// Such as "raise inputs.redundancy from 1 to 3, and turn on inputs.steering".
std::string advice_text(const Trial& trial, const Scenario& part) {
  std::vector<std::string> phrases;
  for (const auto& [path, value] : trial.settings.members()) {
    const std::size_t own_at = path.starts_with("phases.") ? path.find(".set.") + 5 : 0;
    const std::string was = as_typed(part.resolved.at_path(path.substr(own_at)));
    const std::string is = as_typed(value);
    const auto from = split_quantity(was);
    const auto to = split_quantity(is);
    if (from && to && from->unit == to->unit)
      phrases.push_back(
          fmt::format("{} {} from {} to {}", to->number > from->number ? "raise" : "lower", path, was, is));
    else if (was != is)
      phrases.push_back(value == Json(true) ? "turn on " + path : fmt::format("set {} to {}", path, is));
  }
  if (phrases.size() > 1) phrases.back().insert(0, "and ");
  return join(phrases, ", ");
}

/// Says, for each cure, what its best step gave, or that it was not tried.
std::string failure_text(const Case& own, bool can_play) {
  std::vector<std::string> played;
  std::vector<std::string> unplayed;
  for (auto first = own.trials.begin(); first != own.trials.end();) {
    const auto end =
        std::find_if(first, own.trials.end(), [&](const Trial& trial) { return trial.cure != first->cure; });
    // The first step that worked but cost too much, or else the largest that was played.
    const Trial* shown = nullptr;
    for (const Trial& trial : std::span(first, end))
      if (trial.verdict == Trial::Verdict::kRejected && (shown == nullptr || !shown->works)) shown = &trial;
    const auto& [path, value] = (shown != nullptr ? shown->settings : first->settings).members()[0];
    if (shown != nullptr)
      played.push_back(shown->has_failed ? fmt::format("with {}={}, {}", path, as_typed(value), shown->objection)
                                         : fmt::format("{}={} gives {}, but {}", path, as_typed(value),
                                                       human(shown->tried.after, shown->tried.unit), shown->objection));
    if (std::any_of(first, end, [](const Trial& trial) { return trial.verdict == Trial::Verdict::kNotPlayed; }) &&
        !has_item(unplayed, path))
      unplayed.push_back(path);
    first = end;
  }
  std::string text = played.empty() ? "" : ". Nothing that netplay tried is worth advising: " + join(played, "; ");
  if (unplayed.empty()) return played.empty() ? ". No setting is left to try" : text;
  return fmt::format("{}. {} of {} may help; to try that, {}", text, played.empty() ? "A change" : "Another value",
                     one_of(unplayed), can_play ? "add --set trials=24" : "play it again in virtual time");
}

/// The first finding that a trial helps is the explanation. Of its trials, the first that cures it is the best.
const Trial* best_trial(const Case& own) {
  const Trial* best = nullptr;
  for (const Trial& trial : own.trials) {
    if (trial.verdict > Trial::Verdict::kHelps) continue;
    if (best == nullptr || (trial.finding == best->finding && trial.verdict < best->verdict)) best = &trial;
  }
  return best;
}

Finding conclusion_of(const Case& own, const Scenario& part, bool can_play) {
  const Trial* best = best_trial(own);
  // If nothing is advised, the explanation is the one whose trial gained most.
  const auto nearest = std::ranges::max_element(own.trials, {}, &Trial::gain);
  Finding finding = *own.findings[0];
  if (best != nullptr || (nearest != own.trials.end() && nearest->gain > 0))
    finding = *(best != nullptr ? best : &*nearest)->finding;
  finding.treatment.reset();
  if (best == nullptr) {
    finding.text += failure_text(own, can_play);
    for (const Trial& trial : own.trials)
      if (trial.verdict == Trial::Verdict::kRejected)
        finding.rejected.push_back({trial.settings, trial.tried.after, trial.objection});
    return finding;
  }
  finding.settings = best->settings;
  finding.tried = best->tried;
  finding.text += fmt::format(
      ": {}. On the same seeds, that takes {}{}", advice_text(*best, part),
      finding.client ? fmt::format("{} {}'s ", part.has(kHasHost) ? "client" : "peer", *finding.client) : "",
      figure_change_text(best->tried));
  if (std::vector<std::string> costs = to_strings(best->tried.costs, figure_change_text); !costs.empty()) {
    costs.resize(std::min<std::size_t>(costs.size(), 2));
    finding.text += ", but also " + join(costs, " and ");
  }
  if (!best->failing_rule.empty()) finding.text += fmt::format(". The rule {} then still fails", best->failing_rule);
  return finding;
}

std::vector<Json> advice_for_sample(const Scenario& scenario, const Json& shortening, const PlayTrial& play,
                                    unsigned jobs) {
  std::vector<Json> advice;
  if (shortening.is_null()) return advice;
  try {
    const Scenario sample = with_settings(scenario, shortening);
    RunResult result = play(sample, jobs);
    try_cures(sample, result, play, jobs);
    for (const Finding& finding : result.findings) advice.push_back(finding.settings);
  } catch (const FormattedError&) {
    return {};  // The sample only orders the trials, and they report a game that fails.
  }
  return advice;
}

}  // namespace

void try_cures(const Scenario& scenario, RunResult& result, const PlayTrial& play, unsigned jobs) {
  std::vector<Case> cases = cases_in(result);
  const TrialBudget budget = play && !cases.empty() ? trial_budget(scenario, result) : TrialBudget();
  const std::vector<Json> favoured = advice_for_sample(scenario, budget.sample, play, jobs);
  for (Case& each : cases) list_trials(each, scenario, favoured);
  choose_trials(cases, scenario, budget.trials);
  play_trials(cases, scenario, result, play, jobs);
  std::vector<std::vector<Finding>> advice(result.parts().size());
  for (const Case& each : cases)
    advice[each.part].push_back(conclusion_of(each, scenario.parts()[each.part], play != nullptr));
  for (std::size_t index = 0; index < advice.size(); ++index) {
    RunResult& part = result.parts()[index];
    const std::vector<Finding> untried = part.findings;
    const auto is_cured = [&](const SanityLimit& limit) {
      // A finding may have been left out for more severe ones, or for the same one in another phase.
      const auto has_cure = [&](const Finding& finding) { return finding.treatment && is_about(finding, limit); };
      return std::ranges::any_of(untried, has_cure) || std::ranges::any_of(cases, [&](const Case& each) {
               const Trial* best = best_trial(each);
               return best != nullptr &&
                      badness_in(best->result->parts()[index], limit) < badness_in(part, limit).value_or(0) / 2;
             });
    };
    std::erase_if(part.findings, [](const Finding& finding) { return finding.treatment.has_value(); });
    std::ranges::copy(advice[index],
                      std::inserter(part.findings, std::ranges::find_if(part.findings, &Finding::is_note)));
    if (!scenario.has(kHasHost)) continue;
    const std::size_t room = std::max<std::size_t>(1, kMaxAdvice - advice[index].size());
    std::ranges::copy(findings_without_advice({scenario.parts()[index], part}, room, is_cured),
                      std::back_inserter(part.findings));
  }
  result.judge_phases();
}

}  // namespace netplay
