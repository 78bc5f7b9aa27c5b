#include "harness/play/play.h"

#include <mutex>

#include "harness/advice/advice.h"
#include "harness/compare/intervals.h"
#include "harness/load/load.h"
#include "harness/trials/trials.h"
#include "netem/os/thread_pool.h"

namespace netplay {
namespace {

/// With fewer, the threads would spend more time waiting for each other than they save.
constexpr std::uint32_t kMinPlayersPerThread = 24;

Timing host_timing(const Scenario& scenario, const Measurements& pooled) {
  const double seconds = to_seconds(scenario.measured.until_ns - scenario.measured.from_ns) * scenario.repeat;
  const double core_fraction = to_seconds(pooled.host_cpu_ns) / seconds;
  if (core_fraction <= 0) return {};
  return {significant(1000 * core_fraction / scenario.rates.tick_hz, 4), significant(1 / core_fraction, 4)};
}

Timing peer_timing(const Scenario& scenario, const DeepestRollbacks& deepest) {
  if (deepest.depth < 0) return {};
  const double cpu_ms = significant(std::max(0.0, deepest.cpu_ns.value(1e-6).value_or(0)), 4);
  const double frame_ms = 1000 / std::ranges::max(scenario.groups, {}, &BotGroup::frame_rate_hz).frame_rate_hz;
  return {{}, {}, {{as_number(deepest.depth), cpu_ms, significant(frame_ms, 4), cpu_ms <= frame_ms}}};
}

/// The seeds of one phase, or of a scenario that has none.
class SeedPool {
 public:
  explicit SeedPool(const Scenario& scenario) : intervals_(scenario) {}

  /// `alone` is the seed's own result, if there may be several.
  void add(const Scenario& scenario, std::uint64_t seed, Measurements measured, const std::optional<RunResult>& alone) {
    if (alone) intervals_.add(scenario, seed, *alone);
    if (pooled_)
      pooled_->merge(measured);
    else
      pooled_ = std::move(measured);
  }
  ClientMeasurements all_clients() const { return pooled_->pooled(); }
  RunResult result(const Scenario& scenario, const PlayOptions& options) const {
    RunResult result = judged_result(scenario, *pooled_, options.detail);
    if (scenario.repeat > 1) intervals_.add_to_result(scenario, result);
    if (options.detail == Detail::kVerdict) result.clients.clear();
    if (options.timing)
      result.timing =
          scenario.has(kHasHost) ? host_timing(scenario, *pooled_) : peer_timing(scenario, pooled_->deepest_rollbacks);
    return result;
  }

 private:
  ConfidenceIntervals intervals_;
  std::optional<Measurements> pooled_;
};

MatchOptions match_options(const Scenario& part, const PlayOptions& options, unsigned threads) {
  MatchOptions match = options.match;
  match.measures_cpu_time = options.timing;
  // A real game's causes and fields come from the journal.
  match.journal.is_on = options.detail >= Detail::kSummary || !part.has(kSimulated);
  match.journal.explains_worst_moments = options.detail == Detail::kAll || !part.has(kSimulated);
  // The search for causes also finds the faults of a user's game.
  const auto is_about_causes = [](const Rule& rule) { return rule.measure.figure.starts_with("correction_causes"); };
  match.finds_causes = options.detail != Detail::kVerdict || !part.game.source.is_built_in ||
                       std::ranges::any_of(part.rules, is_about_causes);
  match.threads = std::clamp(part.player_count() / kMinPlayersPerThread, 1U, std::max(threads, 1U));
  return match;
}

}  // namespace

struct PlayedSeeds {
  std::vector<SeedPool> parts;
  std::uint32_t count = 0;
};

namespace {

/// Plays the seeds of the scenario's `repeat` that `played` lacks.
void add_seeds(PlayedSeeds& played, const Scenario& scenario, const PlayOptions& options) {
  if (played.parts.empty()) played.parts = {scenario.parts().begin(), scenario.parts().end()};
  const std::uint32_t first_seed = std::exchange(played.count, scenario.repeat);
  const std::size_t seeds = scenario.repeat - first_seed;
  const std::size_t runs = played.parts.size() * seeds;
  // A network tap or a carrier of real datagrams can serve only one match at a time.
  const auto jobs = static_cast<unsigned>(
      options.match.tap || options.match.carrier ? 1 : std::clamp<std::size_t>(options.jobs, 1, runs));
  std::mutex reporting;
  double reported = 0;
  ThreadPool pool(jobs);
  pool.run_in_order(runs, [&](std::size_t run) -> ThreadPool::Collect {
    const std::size_t first = run - run % jobs;
    const std::size_t running = std::min<std::size_t>(jobs, runs - first);
    const auto on_progress = [&](double fraction) {
      pool.stop_if_abandoned(run);
      if (!options.on_progress) return;
      const std::unique_lock lock(reporting, std::try_to_lock);
      if (!lock) return;
      reported = std::max(reported, (as_number(first) + fraction * as_number(running)) / as_number(runs));
      options.on_progress(reported);
    };
    const Scenario& part = scenario.parts()[run / seeds];
    const std::uint64_t seed = scenario.seed + first_seed + run % seeds;
    const MatchOptions match = match_options(part, options, options.jobs / static_cast<unsigned>(running));
    Measurements measured = options.driver(part, seed, match, on_progress);
    std::optional<RunResult> alone;
    if (scenario.repeat > 1 || options.seeds.kept) alone = judged_result(part, measured, Detail::kVerdict);
    return [&own = played.parts[run / seeds], &part, seed, measured = std::move(measured),
            alone = std::move(alone)]() mutable { own.add(part, seed, std::move(measured), alone); };
  });
}

RunResult result_of(const PlayedSeeds& played, const Scenario& scenario, const PlayOptions& options) {
  if (scenario.phases.empty()) return played.parts[0].result(scenario, options);
  std::vector<RunResult> phases;
  std::vector<ClientMeasurements> pooled;
  for (std::size_t index = 0; index < played.parts.size(); ++index) {
    phases.push_back(played.parts[index].result(scenario.phases[index], options));
    pooled.push_back(played.parts[index].all_clients());
  }
  return result_of_phases(scenario, std::move(phases), pooled);
}

}  // namespace

std::shared_ptr<PlayedSeeds> keep_seeds() { return std::make_shared<PlayedSeeds>(); }

RunResult play(const Scenario& scenario, const PlayOptions& options) {
  const std::shared_ptr<PlayedSeeds> played = options.seeds.kept ? options.seeds.kept : keep_seeds();
  for (std::optional<Scenario> longer;;) {
    const Scenario& next = longer ? *longer : scenario;
    add_seeds(*played, next, options);
    RunResult result = result_of(*played, next, options);
    if (!options.seeds.automatic) return result;
    const std::uint32_t count = seeds_to_settle(result, next, *options.seeds.automatic);
    if (count == next.repeat) return result;
    longer = with_settings(scenario, Json::object({{"repeat", count}}));
  }
}

RunResult play_and_advise(const Scenario& scenario) {
  RunResult result = play(scenario);
  try_cures(
      scenario, result,
      [](const Scenario& trial, unsigned /*jobs*/) { return play(trial, {.detail = Detail::kClients}); }, 1);
  return result;
}

}  // namespace netplay
