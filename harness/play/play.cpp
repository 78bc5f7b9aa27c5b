#include "harness/play/play.h"

#include <mutex>

#include "harness/advice/advice.h"
#include "harness/compare/intervals.h"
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
  explicit SeedPool(const Scenario& scenario) : scenario_(scenario) {}

  /// `alone` is the seed's own result, if there are several.
  void add(std::uint64_t seed, Measurements measured, const RunResult& alone) {
    if (scenario_.repeat > 1) intervals_.add(seed, alone);
    if (pooled_)
      pooled_->merge(measured);
    else
      pooled_ = std::move(measured);
  }
  ClientMeasurements all_clients() const { return pooled_->pooled(); }
  RunResult result(const PlayOptions& options) {
    RunResult result = judged_result(scenario_, *pooled_, options.detail);
    if (scenario_.repeat > 1) intervals_.add_to_result(result);
    if (options.detail == Detail::kVerdict) result.clients.clear();
    if (options.timing)
      result.timing = scenario_.has(kHasHost) ? host_timing(scenario_, *pooled_)
                                              : peer_timing(scenario_, pooled_->deepest_rollbacks);
    return result;
  }

 private:
  const Scenario& scenario_;
  ConfidenceIntervals intervals_{scenario_};
  std::optional<Measurements> pooled_;
};

}  // namespace

RunResult play(const Scenario& scenario, const PlayOptions& options) {
  MatchOptions match = options.match;
  match.measures_cpu_time = options.timing;
  // A real game's causes and fields come from the journal.
  match.journal.is_on = options.detail == Detail::kAll || !scenario.has(kSimulated);
  std::vector<SeedPool> parts(scenario.parts().begin(), scenario.parts().end());
  const std::size_t runs = parts.size() * scenario.repeat;
  // A network tap or a carrier of real datagrams can serve only one match at a time.
  const auto jobs =
      static_cast<unsigned>(match.tap || match.carrier ? 1 : std::clamp<std::size_t>(options.jobs, 1, runs));
  const unsigned spare_jobs = options.jobs / jobs;
  std::mutex reporting;
  double reported = 0;
  ThreadPool pool(jobs);
  pool.run_in_order(runs, [&](std::size_t run) -> ThreadPool::Collect {
    const auto on_progress = [&](double fraction) {
      pool.stop_if_abandoned(run);
      if (!options.on_progress) return;
      const std::unique_lock lock(reporting, std::try_to_lock);
      if (!lock) return;
      const std::size_t first = run - run % jobs;
      const auto running = static_cast<double>(std::min<std::size_t>(jobs, runs - first));
      reported = std::max(reported, (static_cast<double>(first) + fraction * running) / as_number(runs));
      options.on_progress(reported);
    };
    const Scenario& part = scenario.parts()[run / scenario.repeat];
    const std::uint64_t seed = scenario.seed + run % scenario.repeat;
    MatchOptions own_match = match;
    own_match.threads = std::clamp(part.player_count() / kMinPlayersPerThread, 1U, std::max(spare_jobs, 1U));
    Measurements measured = options.driver(part, seed, own_match, on_progress);
    RunResult alone = scenario.repeat > 1 ? judged_result(part, measured, Detail::kVerdict) : RunResult();
    return [&own = parts[run / scenario.repeat], seed, measured = std::move(measured),
            alone = std::move(alone)]() mutable { own.add(seed, std::move(measured), alone); };
  });
  if (scenario.phases.empty()) return parts[0].result(options);
  std::vector<RunResult> phases;
  std::vector<ClientMeasurements> pooled;
  for (SeedPool& phase : parts) {
    phases.push_back(phase.result(options));
    pooled.push_back(phase.all_clients());
  }
  return result_of_phases(scenario, std::move(phases), pooled);
}

RunResult play_and_advise(const Scenario& scenario) {
  RunResult result = play(scenario);
  try_cures(
      scenario, result,
      [](const Scenario& trial, unsigned /*jobs*/) { return play(trial, {.detail = Detail::kClients}); }, 1);
  return result;
}

}  // namespace netplay
