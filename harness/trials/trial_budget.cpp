#include "harness/trials/trial_budget.h"

#include "harness/load/layers.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

constexpr double kBudgetSeconds = 0.7;
constexpr double kSampleSeconds = 10;
constexpr double kEnoughTrials = 8;

/// Roughly how long one core needs for a second of one seed, in seconds. The factors are nanoseconds for each event.
double cost_of_second(const Scenario& scenario, const RunResult& result) {
  const double players = scenario.player_count();
  const double tick_hz = scenario.rates.tick_hz;
  const double slots = scenario.schema.slot_count();
  const double in_view = result.counts.entities_in_view.value_or(slots);
  const double frame_hz = std::ranges::max(scenario.groups, {}, &BotGroup::frame_rate_hz).frame_rate_hz;
  const double played_seconds = to_seconds(length_of(scenario.measured)) * scenario.repeat;
  const double packets = (result.traffic.down.packets + result.traffic.up.packets) / played_seconds;
  const double bytes = (result.traffic.down.payload_bytes + result.traffic.up.payload_bytes) / played_seconds;
  double steps = tick_hz * (2 * players + (slots - players) / 4);
  if (scenario.has(kPeerToPeer)) steps = tick_hz * players * slots * result["simulation_load"].value.value_or(1);
  // Each snapshot replays a round trip of ticks, for all that the client predicts.
  if (scenario.has(kHasHost) && (scenario.has(kPredictsOthers) || !scenario.game.source.is_built_in))
    steps += players * scenario.rates.send_hz * tick_hz * (0.05 + 2 * to_seconds(scenario.longest_delay_ns)) *
             (scenario.has(kPredictsOthers) ? in_view : 1);
  const double relayed_factor = scenario.rates.relay_hz > 0 ? 2 : 1;
  // The cost of a user's game is not known, so its steps are taken to be expensive.
  double step_ns = scenario.game.source.is_built_in ? 100 : 1000;
  if (scenario.game.source.has_runtime) step_ns = 5000;
  return 1e-9 * (step_ns * steps + players * frame_hz * (400 + 20 * in_view * relayed_factor) +
                 scenario.rates.send_hz * (100 * slots + 20 * players * in_view) + 350 * packets + 5 * bytes);
}

/// A pipe can be read only once. The scenario's own files are not read again.
bool reads_pipe(const Scenario& scenario) {
  return std::ranges::any_of(scenario.files, [&](const std::string& path) {
    return !size_of_file(path) && std::ranges::none_of(*scenario.sources->layers,
                                                       [&](const Layer& layer) { return layer.origin.name == path; });
  });
}

}  // namespace

TrialBudget trial_budget(const Scenario& scenario, const RunResult& result) {
  if (reads_pipe(scenario)) return {};
  if (const Json& given = scenario.resolved["trials"]; !given.is_null())
    return {static_cast<std::size_t>(given.whole())};
  double seed_seconds = 0;
  double short_seconds = 0;
  bool can_shorten = true;
  for (std::size_t index = 0; index < scenario.parts().size(); ++index) {
    const Scenario& part = scenario.parts()[index];
    const double cost = cost_of_second(part, result.parts()[index]);
    seed_seconds += cost * to_seconds(part.measured.until_ns);
    short_seconds += cost * (to_seconds(part.measured.from_ns) + kSampleSeconds);
    // Events and drifting clocks need the whole duration to show.
    can_shorten &= part.events.empty() && !part.phase_settings.has("duration") &&
                   std::ranges::count(part.groups, 0, &BotGroup::clock_skew) == std::ssize(part.groups);
  }
  const double run_seconds = seed_seconds * scenario.repeat;
  const auto fitting = [](double budget, double each) {
    return std::floor(std::min(constant("max_trials"), budget / each));
  };
  const double trials = std::max(1.0, fitting(kBudgetSeconds, run_seconds));
  // The sample is one seed, and only the start of that if the whole is too long. It is played once without a change.
  const double sample_budget = std::max(kBudgetSeconds / 2 - run_seconds / 4, run_seconds / 10);
  const bool shortens = can_shorten && fitting(sample_budget, seed_seconds) <= kEnoughTrials;
  const double sample_trials = fitting(sample_budget, shortens ? short_seconds : seed_seconds) - 1;
  if (trials >= kEnoughTrials / 2 || sample_trials < kEnoughTrials / 2) return {static_cast<std::size_t>(trials)};
  Json sample = Json::object({{"repeat", 1}, {"trials", sample_trials}});
  if (shortens) sample.set("duration", kSampleSeconds);
  return {static_cast<std::size_t>(std::ceil(trials / 2)), sample};
}

}  // namespace netplay
