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

std::optional<BadFigure> bad_figure(const RunResult& result, const SanityLimit& limit) {
  const Measure& measure = limit.measure;
  const auto badness = [&](const Figures& figures) {
    const Number value = figures.value_of(measure);
    return value && measure.is_better_when_higher() ? 100 - *value : value.value_or(0);
  };
  const ClientResult& worst = *std::ranges::max_element(result.clients, {}, badness);
  const bool is_of_all = badness(result) > limit.thresholds.of_all;
  const Figures& holder = is_of_all ? static_cast<const Figures&>(result) : worst;
  if (!is_of_all && badness(holder) <= limit.thresholds.of_one) return std::nullopt;
  const std::string amount = human(significant(holder.value_of(measure).value_or(0), 2),
                                   measure.figure.ends_with("_percent") ? "%" : holder.find(measure.figure)->unit);
  return BadFigure{
      fmt::format("{} is {}{}", measure.name(), amount, is_of_all ? "" : fmt::format(" for client {}", worst.id)),
      badness(holder), static_cast<std::uint32_t>(&worst - result.clients.data()), !is_of_all};
}

/// A finding's kind, and the words that follow its symptoms.
std::pair<FindingKind, std::string> reason_for(const RunFacts& run, const SanityLimit& limit, const BadFigure& bad,
                                               bool is_cured) {
  const std::uint32_t client = bad.worst_client;
  const bool down = limit.direction == Direction::kDown;
  const double cut_percent = !run.scenario.has(kHasPackets) || client >= run.scenario.player_count()
                                 ? 0
                                 : std::max(run.connectivity.percent_time_cut(client, limit.direction),
                                            down ? run.connectivity.percent_frames_cut(client) : 0);
  double bad_percent = limit.measure.statistic == Statistic::kValue ? bad.value : 50;
  if (limit.measure.statistic == Statistic::kMax)
    bad_percent = bad.value / 10 / run.connectivity.seconds_present(client);
  const Windows frozen = intersection(run.scenario.host_hitches, {run.scenario.measured});
  const double frozen_percent = 100 * as_number(covered_ns(frozen)) / as_number(length_of(run.scenario.measured));
  if (cut_percent >= bad_percent / 2 && frozen_percent > cut_percent / 2)
    return {FindingKind("cut_off"),
            fmt::format("the host is frozen for {} of the time", rough_percent(frozen_percent))};
  if (cut_percent >= bad_percent / 2 && run.connectivity.percent_time_cut(client, limit.direction) < cut_percent / 2) {
    const auto uplink_cut = [&](std::uint32_t each) { return run.connectivity.percent_time_cut(each, Direction::kUp); };
    const std::uint32_t sender = run.client_with_most(uplink_cut);
    return {FindingKind("cut_off"), fmt::format("the others get no state from client {} for {} of the time", sender,
                                                rough_percent(uplink_cut(sender)))};
  }
  if (cut_percent >= bad_percent / 2) {
    return {FindingKind("cut_off"),
            fmt::format("nothing can reach {} for {} of the time, and no {} can hide that",
                        fmt::format(fmt::runtime(down ? "client {}" : "the host from client {}"), client),
                        rough_percent(cut_percent), run.scenario.has(kSimulated) ? "setting" : "netcode")};
  }
  const std::vector<Finding>& others = run.result.findings;
  if (std::ranges::any_of(others, [](const Finding& other) { return other.is("slow_join"); }))
    return {FindingKind("also_bad"), "that includes joining, so first raise warmup"};
  if (is_cured) return {FindingKind("also_bad"), "deal with the findings above first"};
  if (!run.scenario.has(kSimulated)) return {FindingKind("no_cure"), "the probes do not show why"};
  if (const auto cause = std::ranges::find_if(others, &Finding::distorts); cause != others.end())
    return {FindingKind("also_bad"), "deal with " + cause->kind + " first"};
  const auto& host_link = run.scenario.host_link[limit.direction];
  if (const double loss = host_link ? 100 * host_link->phases[0].settings.loss.probability : 0; loss >= bad_percent / 2)
    return {FindingKind("no_cure"), fmt::format("the host's own link loses {} of the packets", rough_percent(loss))};
  return {FindingKind("no_cure"), "netplay knows no setting to try against that"};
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

bool is_about(const Finding& finding, const SanityLimit& limit) {
  const std::string_view figure = split(finding.metric, '.')[0];
  return !finding.is_note() &&
         (finding.metric == limit.measure.name() || figure == limit.measure.figure || figure == limit.related_metric);
}

Number badness_in(const RunResult& result, const SanityLimit& limit) {
  const std::optional<BadFigure> bad = bad_figure(result, limit);
  return bad ? Number(bad->value) : std::nullopt;
}

std::vector<Finding> findings_without_advice(const RunFacts& run, std::size_t max_count,
                                             const std::function<bool(const SanityLimit&)>& is_cured) {
  const std::vector<Finding>& advised = run.result.findings;
  std::vector<Finding> findings;
  std::vector<std::pair<FindingKind, Direction>> causes;
  std::vector<std::string> endings;
  for (const SanityLimit& limit : sanity_limits(run.scenario)) {
    // A few shots prove nothing, and when much of everything is missing, each kind need not be named.
    if (limit.measure.figure == "hits_confirmed" && run.metric("rewind_error", Statistic::kCount) < 10) continue;
    if (limit.related_metric == "entities_missing" && run.metric("entities_missing") >= 5) continue;
    const auto is_about_it = [&](const Finding& finding) { return is_about(finding, limit); };
    const std::optional<BadFigure> bad = bad_figure(run.result, limit);
    if (!bad || std::ranges::any_of(advised, is_about_it)) continue;
    const auto [kind, reason] = reason_for(run, limit, *bad, is_cured(limit));
    const std::pair cause{kind,
                          kind == "cut_off" && run.scenario.host_hitches.empty() ? limit.direction : Direction::kDown};
    const auto index = static_cast<std::size_t>(std::ranges::find(causes, cause) - causes.begin());
    if (index < findings.size()) {
      findings[index].text += ", " + bad->symptom;
    } else if (index < max_count) {
      findings.push_back({kind.name(), bad->symptom, limit.measure.name(), Json::object(),
                          bad->is_of_one
                              ? std::optional(static_cast<std::uint32_t>(run.result.clients[bad->worst_client].id))
                              : std::nullopt});
      causes.push_back(cause);
      endings.push_back(": " + reason);
    } else if (!endings.empty()) {
      endings.back() += "; " + bad->symptom + " too";
    }
  }
  for (std::size_t index = 0; index < findings.size(); ++index) findings[index].text += endings[index];
  return findings;
}

}  // namespace netplay
