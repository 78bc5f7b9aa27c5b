#include "harness/play/play.h"

#include <mutex>

#include "harness/advice/advice.h"
#include "harness/compare/intervals.h"
#include "netem/os/thread_pool.h"

namespace netplay {
namespace {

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

}  // namespace

RunResult play(const Scenario& scenario, const PlayOptions& options) {
  MatchOptions match = options.match;
  match.measures_cpu_time = options.timing;
  // A real game's causes and fields come from the journal.
  match.journal.is_on = options.explains || !scenario.has(kSimulated);
  // A network tap or a carrier of real datagrams can serve only one match at a time.
  const unsigned jobs = match.tap || match.carrier ? 1 : std::clamp(options.jobs, 1U, scenario.repeat);
  std::optional<Measurements> pooled;
  ConfidenceIntervals intervals(scenario);
  std::mutex reporting;
  double reported = 0;
  ThreadPool pool(jobs);
  pool.run_in_order(scenario.repeat, [&](std::size_t run) -> ThreadPool::Collect {
    const auto on_progress = [&](double fraction) {
      pool.stop_if_abandoned(run);
      if (!options.on_progress) return;
      const std::unique_lock lock(reporting, std::try_to_lock);
      if (!lock) return;
      const std::size_t first = run - run % jobs;
      const auto running = static_cast<double>(std::min<std::size_t>(jobs, scenario.repeat - first));
      reported = std::max(reported, (static_cast<double>(first) + fraction * running) / scenario.repeat);
      options.on_progress(reported);
    };
    Measurements measured = options.driver(scenario, scenario.seed + run, match, on_progress);
    RunResult alone = scenario.repeat > 1 ? judged_result(scenario, measured, false) : RunResult();
    return [&, run, measured = std::move(measured), alone = std::move(alone)]() mutable {
      if (scenario.repeat > 1) intervals.add(scenario.seed + run, alone);
      if (pooled)
        pooled->merge(measured);
      else
        pooled = std::move(measured);
    };
  });
  RunResult result = judged_result(scenario, *pooled, options.explains);
  if (scenario.repeat > 1) intervals.add_to_result(result);
  if (!options.explains) result.clients.clear();
  if (options.timing)
    result.timing =
        scenario.has(kHasHost) ? host_timing(scenario, *pooled) : peer_timing(scenario, pooled->deepest_rollbacks);
  return result;
}

}  // namespace netplay
