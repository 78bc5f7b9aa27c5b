// Findings about figures that are clearly bad, but for which netplay has no setting to recommend.

#include "harness/advice/adviser.h"

namespace netplay {
namespace {

struct BadFigure {
  std::string symptom;
  double value = 0;
  std::uint32_t worst_client = 0;
  bool is_of_one = false;  ///< Whether only the worst client is over its limit.
};

bool is_note(std::string_view kind) {
  return std::ranges::find(kFindings, kind, &FindingInfo::name)->severity == Severity::kNote;
}

std::optional<BadFigure> bad_figure(const Adviser& run, const SanityLimit& limit) {
  const Measure& measure = limit.measure;
  const auto badness = [&](const Figures& figures) {
    const Number value = figures.value_of(measure);
    return value && measure.is_better_when_higher() ? 100 - *value : value.value_or(0);
  };
  const std::uint32_t worst =
      run.client_with_most([&](std::uint32_t client) { return badness(run.result.clients[client]); });
  const bool is_of_all = badness(run.result) > limit.thresholds.of_all;
  const Figures& holder = is_of_all ? static_cast<const Figures&>(run.result) : run.result.clients[worst];
  if (!is_of_all && badness(holder) <= limit.thresholds.of_one) return std::nullopt;
  const double value = holder.value_of(measure).value_or(0);
  const std::string& unit = holder.find(measure.figure)->unit;
  const std::string amount = unit == "%" ? rough_percent(value)
                                         : fmt::format("{} {}", significant(unit == "ms" ? value / 1000 : value, 2),
                                                       unit == "ms" ? "s" : unit);
  return BadFigure{fmt::format("{} is {}{}", measure.name(), amount,
                               is_of_all ? "" : fmt::format(" for client {}", run.result.clients[worst].id)),
                   badness(holder), worst, !is_of_all};
}

/// A finding's kind, and the words that follow its symptoms.
std::pair<FindingKind, std::string> reason_for(Adviser& run, const SanityLimit& limit, const BadFigure& bad,
                                               bool has_advice) {
  const std::uint32_t client = bad.worst_client;
  const bool down = limit.direction == Direction::kDown;
  const double cut_percent = !run.scenario.has(kHasPackets)
                                 ? 0
                                 : std::max(run.connectivity.percent_time_cut(client, limit.direction),
                                            down ? run.netcode->percent_frames_cut(client) : 0);
  double bad_percent = limit.measure.statistic == Statistic::kValue ? bad.value : 50;
  if (limit.measure.statistic == Statistic::kMax)
    bad_percent = bad.value / 10 / run.connectivity.seconds_present(client);
  if (cut_percent >= bad_percent / 2) {
    return {FindingKind("cut_off"),
            fmt::format("nothing can reach {} for {} of the time, and no {} can hide that",
                        fmt::format(fmt::runtime(down ? "client {}" : "the host from client {}"), client),
                        rough_percent(cut_percent), run.scenario.has(kSimulated) ? "setting" : "netcode")};
  }
  if (has_advice) return {FindingKind("also_bad"), "take the advice above first"};
  return {FindingKind("no_cure"), run.scenario.has(kSimulated) ? kNoSettingHelps : "the probes do not show why"};
}

}  // namespace

std::vector<SanityLimit> sanity_limits(const Scenario& scenario) {
  using enum Direction;
  using enum Statistic;
  const double silence_ms = 1000 + 2000 / std::min(scenario.rates.send_hz, scenario.rates.input_hz);
  std::vector<SanityLimit> limits{{Measure{"inputs_lost"}, {3, 5}, kUp},
                                  {Measure{"frames_unbuffered"}, {10, 20}, kDown},
                                  {Measure{"frames_frozen"}, {5, 10}, kDown, "frames_unbuffered"},
                                  {Measure{"entities_missing"}, {5, 10}, kDown},
                                  {Measure{"input_delay", kP50}, {500, 500}, kUp},
                                  {Measure{"view_lag", kP50}, {1000, 1000}, kDown},
                                  {Measure{"update_age", kP50}, {2000, 2000}, kDown, "remote_error"},
                                  {Measure{"prediction_error", kP50}, {0.5, 1}, kUp, "correction_distance"},
                                  {Measure{"snapshots_lost"}, {25, 50}, kDown, "frames_unbuffered"},
                                  {Measure{"up_silence", kMax}, {silence_ms, silence_ms}, kUp},
                                  {Measure{"down_silence", kMax}, {silence_ms, silence_ms}, kDown},
                                  {Measure{"hits_confirmed"}, {30, 100}, kUp}};
  if (!scenario.has(kSimulated)) {
    // A real game may be silent on purpose, and the failing findings judge its long gaps.
    std::erase_if(limits, [](const SanityLimit& limit) { return limit.measure.statistic == kMax; });
    limits.push_back({Measure{"remote_error", kP50}, {0.5, 1}, kDown, "frames_frozen"});
    limits.push_back({Measure{"game_speed"}, {10, 10}, kDown});
    return limits;
  }
  for (const Kind& kind : scenario.schema.kinds) {
    limits.push_back({Measure{"entities." + kind.name + ".missing"}, {25, 100}, kDown, "entities_missing"});
    if (kind.predicted)
      limits.push_back(
          {Measure{"entities." + kind.name + ".prediction_error", kP50}, {0.5, 1}, kDown, "correction_distance"});
  }
  for (const MessageSpec& message : scenario.messages) {
    limits.push_back({Measure{"messages." + message.name + ".lost_percent"},
                      {message.reliable() ? 5.0 : 25.0, 100},
                      message.from_client() ? kUp : kDown});
  }
  return limits;
}

std::vector<Finding> findings_without_advice(Adviser& run, std::size_t max_count) {
  const std::vector<Finding>& advised = run.findings;
  std::vector<Finding> findings;
  std::vector<std::pair<FindingKind, Direction>> causes;
  std::vector<std::string> endings;
  const bool has_advice = std::ranges::any_of(advised, [&](const Finding& finding) {
    return !finding.settings.members().empty() || (!run.scenario.has(kSimulated) && !is_note(finding.kind));
  });
  for (const SanityLimit& limit : sanity_limits(run.scenario)) {
    // A few shots prove nothing, and when much of everything is missing, each kind need not be named.
    if (limit.measure.figure == "hits_confirmed" && run.metric("rewind_error", Statistic::kCount) < 10) continue;
    if (limit.related_metric == "entities_missing" && run.metric("entities_missing") >= 5) continue;
    const auto is_about_it = [&](const Finding& finding) {
      if (is_note(finding.kind)) return false;
      const std::string_view figure = split(finding.metric, '.')[0];
      return figure == limit.measure.figure || figure == limit.related_metric;
    };
    const std::optional<BadFigure> bad = bad_figure(run, limit);
    if (!bad || std::ranges::any_of(advised, is_about_it)) continue;
    const auto [kind, reason] = reason_for(run, limit, *bad, has_advice);
    const std::pair cause{kind, kind == "cut_off" ? limit.direction : Direction::kDown};
    const auto index = static_cast<std::size_t>(std::ranges::find(causes, cause) - causes.begin());
    if (index < findings.size()) {
      findings[index].text += ", " + bad->symptom;
    } else if (index < max_count) {
      findings.push_back(
          {kind.name(), bad->symptom, limit.measure.name(), Json::object(),
           bad->is_of_one ? std::optional(run.measurements.clients[bad->worst_client].id) : std::nullopt});
      causes.push_back(cause);
      endings.push_back(": " + reason);
    } else {
      endings.back() += "; " + bad->symptom + " too";
    }
  }
  for (std::size_t index = 0; index < findings.size(); ++index) findings[index].text += endings[index];
  return findings;
}

}  // namespace netplay
