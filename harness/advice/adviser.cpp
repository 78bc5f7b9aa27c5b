#include "harness/advice/adviser.h"

namespace netplay {

std::uint32_t RunFacts::client_with_most(const std::function<double(std::uint32_t)>& figure_of) const {
  std::uint32_t most = 0;
  for (std::uint32_t client = 1; client < scenario.player_count(); ++client)
    if (figure_of(client) > figure_of(most)) most = client;
  return most;
}

std::optional<std::uint32_t> RunFacts::outlier(const std::function<double(std::uint32_t)>& figure_of) const {
  const std::uint32_t most = client_with_most(figure_of);
  const auto of_other = [&](std::uint32_t client) { return client == most ? 0 : figure_of(client); };
  const bool stands_out = figure_of(most) > 0 && figure_of(most) >= 1.5 * of_other(client_with_most(of_other));
  return stands_out && scenario.player_count() > 1 ? std::optional(most) : std::nullopt;
}

std::optional<Symptom> Adviser::find_breach(Metric which, std::string_view things,
                                            const std::function<double(std::uint32_t, double)>& fixable_part) const {
  const Thresholds thresholds = kind.info().thresholds;
  std::vector<double> fixable(scenario.player_count());
  Ratio mean;
  for (std::uint32_t client = 0; client < fixable.size(); ++client) {
    const double figure = metric(client, which);
    if (figure > 0) fixable[client] = std::max(0.0, fixable_part(client, figure));
    const double samples = measurements.clients[client].metrics.ratio(which).base;
    mean.merge({fixable[client] * samples, samples});
  }
  const double of_all = mean.value().value_or(0);
  const auto worst = static_cast<std::uint32_t>(std::ranges::max_element(fixable) - fixable.begin());
  const double weight = std::max(of_all / thresholds.of_all, fixable[worst] / thresholds.of_one);
  if (weight < 1) return std::nullopt;
  const bool is_of_one =
      fixable[worst] >= thresholds.of_one && (fixable[worst] >= 1.9 * of_all || of_all < thresholds.of_all);
  const double measured = is_of_one ? metric(worst, which) : metric(which);
  const double removable = is_of_one ? fixable[worst] : of_all;
  std::string text =
      fmt::format("{} of {}{}", rough_percent(measured), is_of_one ? fmt::format("client {}'s ", worst) : "", things);
  if (removable < 0.8 * measured) text += fmt::format(" (about {} without other causes)", rough_percent(removable));
  return Symptom{weight,
                 text,
                 which.name(),
                 is_of_one ? std::optional(worst) : std::nullopt,
                 measured - removable,
                 measured - removable + thresholds.of_all};
}

void Adviser::add(const Symptom& symptom, std::vector<Cure> cures) {
  report(symptom.metric, symptom.text, symptom.client);
  Finding& finding = findings.back();
  const Measure measure = parse_measure(symptom.metric, scenario.figures());
  const double halfway = (value_for(finding, measure, result).value_or(symptom.best) + symptom.best) / 2;
  const auto [low, high] = std::minmax({halfway, symptom.enough.value_or(halfway)});
  std::erase_if(cures, [](const Cure& cure) { return cure.steps.empty(); });
  finding.treatment = {symptom.weight, measure.is_better_when_higher() ? high : low, halfway, std::move(cures)};
}

Number value_for(const Finding& finding, const Measure& measure, const RunResult& part) {
  return finding.client ? part.clients.at(*finding.client).value_of(measure) : part.value_of(measure);
}

Cure raising(double now, double likely, const std::function<Json(double)>& step) {
  static constexpr auto kRoundValues =
      std::to_array<double>({1,  2,   3,   4,   6,   8,   10,  12,  16,  20,  24,   30,   40,   50,  60,
                             70, 100, 120, 150, 200, 250, 300, 400, 500, 700, 1000, 1500, 2000, 4000});
  Cure cure;
  for (const double value : kRoundValues) {
    const Json settings = value > now * (1 + 1e-6) ? step(value) : Json();
    if (settings.is_null() || cure.steps.size() > cure.likeliest + 3) continue;
    cure.steps.push_back(settings);
    if (value < likely && ++cure.likeliest > 2) {
      cure.steps.erase(cure.steps.begin());
      --cure.likeliest;
    }
  }
  return cure;
}

Cure raising_send_rate(const Scenario& scenario) {
  const Rates& rates = scenario.rates;
  Cure cure;
  for (const double times : {1.5, 2.0, 3.0}) {
    const double rate_hz = std::min(rates.tick_hz, std::ceil(times * rates.send_hz));
    if (rate_hz > rates.send_hz && !has_item(cure.steps, setting("send_rate", rate_hz)))
      cure.steps.push_back(setting("send_rate", rate_hz));
  }
  return cure;
}

Cure raising_distance_rates(const Scenario& scenario) {
  const std::vector<Json>& rates = scenario.resolved["snapshots"]["distance_rates"].items();
  const double most_hz = std::max(scenario.rates.send_hz, scenario.rates.relay_hz);
  Cure cure{{}, 1};
  for (const double times : {2, 4, 10}) {
    Json settings = Json::object();
    for (std::size_t index = 0; index < rates.size(); ++index)
      if (const double rate_hz = rates[index]["send_rate"].number(); rate_hz < most_hz)
        settings.set(fmt::format("snapshots.distance_rates.{}.send_rate", index), std::min(most_hz, times * rate_hz));
    if (!settings.members().empty() && !has_item(cure.steps, settings)) cure.steps.push_back(settings);
  }
  return cure;
}

Json longer_delay(const Scenario& scenario, double delay_ms) {
  const auto in_ms = [](double time_ms) { return fmt::format("{}ms", std::ceil(time_ms / 10 - 1e-9) * 10); };
  const InterpolationSettings& view = scenario.interpolation;
  const double added_ms = delay_ms - to_millis(view.delay_ns);
  Json settings = setting("interpolation.delay", in_ms(delay_ms));
  double longest_ms = to_millis(view.max_delay_ns);
  if (delay_ms > longest_ms) {
    longest_ms += added_ms;
    if (view.adaptive) settings.set("interpolation.max_delay", in_ms(longest_ms));
  }
  // If the scenario does not set buffer_snapshots, it grows with the delay by itself.
  const double states = std::ceil(longest_ms / 1000 * std::max(scenario.rates.send_hz, scenario.rates.relay_hz)) + 3;
  if (scenario.resolved["interpolation"]["buffer_snapshots"].optional_number().value_or(states) < states)
    settings.set("interpolation.buffer_snapshots", states);
  // A shot is rewound by the delay, plus some ticks in the host's queue.
  const LagCompensationSettings& rewind = scenario.lag_compensation;
  const double rewind_ms = to_millis(rewind.max_rewind_ns) + added_ms;
  if (!rewind.enabled || scenario.schema.shooting_values.empty() || delay_ms + 100 <= to_millis(rewind.max_rewind_ns))
    return settings;
  settings.set("lag_compensation.max_rewind", in_ms(rewind_ms));
  const double history_ms = rewind_ms + 2 * to_millis(scenario.longest_delay_ns);
  if (history_ms > to_millis(rewind.history_ns)) settings.set("lag_compensation.history", in_ms(history_ms));
  return settings;
}

}  // namespace netplay
