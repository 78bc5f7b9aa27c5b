#include "harness/advice/adviser.h"

namespace netplay {

std::uint32_t Adviser::client_with_most(const std::function<double(std::uint32_t)>& figure_of) const {
  std::uint32_t most = 0;
  for (std::uint32_t client = 1; client < scenario.player_count(); ++client)
    if (figure_of(client) > figure_of(most)) most = client;
  return most;
}

std::optional<Fault> Adviser::fault_in(Metric which,
                                       const std::function<double(std::uint32_t, double)>& curable_part) const {
  const Thresholds thresholds = kind.info().thresholds;
  double highest = 0;
  for (const ClientResult& client : result.clients) highest = std::max(highest, client[which].value.value_or(0));
  // A healthy run is spared the survey of its links.
  if (metric(which) < thresholds.of_all && highest < thresholds.of_one) return std::nullopt;
  std::vector<double> curable(scenario.player_count());
  double curable_sum = 0;
  double samples = 0;
  for (std::uint32_t client = 0; client < curable.size(); ++client) {
    const double figure = metric(client, which);
    if (figure > 0) curable[client] = std::max(0.0, curable_part(client, figure));
    const double own_samples = measurements.clients[client].metrics.ratio(which).base;
    curable_sum += curable[client] * own_samples;
    samples += own_samples;
  }
  const double of_all = samples > 0 ? curable_sum / samples : 0;
  const auto worst = static_cast<std::uint32_t>(std::ranges::max_element(curable) - curable.begin());
  const double weight = std::max(of_all / thresholds.of_all, curable[worst] / thresholds.of_one);
  if (weight < 1) return std::nullopt;
  Fault fault{weight, metric(which), of_all, std::nullopt, {}};
  if (curable[worst] >= thresholds.of_one && curable[worst] >= 1.9 * of_all)
    fault = {weight, metric(worst, which), curable[worst], worst, {}};
  for (std::uint32_t client = 0; client < curable.size(); ++client)
    if (client == worst || curable[client] >= thresholds.of_all) fault.sufferers.push_back(client);
  return fault;
}

void Adviser::add(Diagnosis diagnosis) {
  if (!diagnosis.advice.can_be_taken()) {
    if (diagnosis.last_resort.empty()) return;
    diagnosis.advice = Advice(scenario);
  }
  diagnosis.kind = kind;
  diagnoses.push_back(std::move(diagnosis));
}

std::string share_of(const Fault& fault, std::string_view things) {
  const std::string whose = fault.client ? fmt::format("client {}'s ", *fault.client) : "";
  const std::string part = fault.curable < 0.8 * fault.measured
                               ? fmt::format(" (about {} without other causes)", rough_percent(fault.curable))
                               : "";
  return fmt::format("{} of {}{}{}", rough_percent(fault.measured), whose, things, part);
}

}  // namespace netplay
