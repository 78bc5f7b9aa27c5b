#include "harness/advice/adviser.h"

namespace netplay {

std::uint32_t Adviser::client_with_most(const std::function<double(std::uint32_t)>& figure_of) const {
  std::uint32_t most = 0;
  for (std::uint32_t client = 1; client < scenario.player_count(); ++client)
    if (figure_of(client) > figure_of(most)) most = client;
  return most;
}

std::optional<Breach> Adviser::find_breach(Metric which,
                                           const std::function<double(std::uint32_t, double)>& fixable_part) const {
  const Thresholds thresholds = kind.info().thresholds;
  double highest = 0;
  for (const ClientResult& client : result.clients) highest = std::max(highest, client[which].value.value_or(0));
  // Return early for a healthy run, because `fixable_part` may have to simulate its links.
  if (metric(which) < thresholds.of_all && highest < thresholds.of_one) return std::nullopt;
  std::vector<double> fixable(scenario.player_count());
  double fixable_sum = 0;
  double samples = 0;
  for (std::uint32_t client = 0; client < fixable.size(); ++client) {
    const double figure = metric(client, which);
    if (figure > 0) fixable[client] = std::max(0.0, fixable_part(client, figure));
    const double own_samples = measurements.clients[client].metrics.ratio(which).base;
    fixable_sum += fixable[client] * own_samples;
    samples += own_samples;
  }
  const double of_all = samples > 0 ? fixable_sum / samples : 0;
  const auto worst = static_cast<std::uint32_t>(std::ranges::max_element(fixable) - fixable.begin());
  const double weight = std::max(of_all / thresholds.of_all, fixable[worst] / thresholds.of_one);
  if (weight < 1) return std::nullopt;
  Breach breach{weight, metric(which), of_all, std::nullopt, {}};
  if (fixable[worst] >= thresholds.of_one && fixable[worst] >= 1.9 * of_all)
    breach = {weight, metric(worst, which), fixable[worst], worst, {}};
  for (std::uint32_t client = 0; client < fixable.size(); ++client)
    if (client == worst || fixable[client] >= thresholds.of_all) breach.affected_clients.push_back(client);
  return breach;
}

void Adviser::add(Diagnosis diagnosis) {
  if (!diagnosis.advice.can_be_taken()) {
    if (diagnosis.text_without_advice.empty()) return;
    diagnosis.advice = Advice(scenario);
  }
  diagnosis.kind = kind;
  diagnoses.push_back(std::move(diagnosis));
}

std::string Breach::percent_of(std::string_view things) const {
  const std::string whose = client ? fmt::format("client {}'s ", *client) : "";
  std::string text = fmt::format("{} of {}{}", rough_percent(measured_percent), whose, things);
  if (fixable_percent >= 0.8 * measured_percent) return text;
  return fmt::format("{} (about {} without other causes)", text, rough_percent(fixable_percent));
}

}  // namespace netplay
