#include "harness/play/play.h"

#include <mutex>

#include "harness/advice/findings.h"
#include "harness/compare/intervals.h"
#include "harness/result/result.h"
#include "netem/os/thread_pool.h"
#include "netem/text/quantity.h"

namespace netplay {
namespace {

Json host_timing_json(const Scenario& scenario, const Measurements& pooled) {
  const double seconds = to_seconds(scenario.measured.until_ns - scenario.measured.from_ns) * scenario.repeat;
  const double core_share = to_seconds(pooled.host_cpu_ns) / seconds;
  if (core_share <= 0) return Json::object({{"host_cpu_ms_per_tick", Json()}, {"matches_per_core", Json()}});
  return Json::object({{"host_cpu_ms_per_tick", significant(1000 * core_share / scenario.rates.tick_hz, 4)},
                       {"matches_per_core", significant(1 / core_share, 4)}});
}

}  // namespace

Json play(const Scenario& scenario, const PlayOptions& options) {
  MatchOptions match = options.match;
  match.times_host = options.timing;
  // A tap or a carrier expects one match at a time.
  const unsigned jobs = match.tap || match.carrier ? 1 : std::clamp(options.jobs, 1U, scenario.repeat);
  std::optional<Measurements> pooled;
  ConfidenceIntervals spread(scenario);
  std::mutex reporting;
  double reported = 0;
  ThreadPool pool(jobs);
  pool.run_in_order(scenario.repeat, [&](std::size_t run) -> ThreadPool::Collect {
    const auto on_progress = [&](double share) {
      pool.stop_if_abandoned(run);
      if (!options.on_progress) return;
      const std::unique_lock lock(reporting, std::try_to_lock);
      if (!lock) return;
      const std::size_t first = run - run % jobs;
      const auto abreast = static_cast<double>(std::min<std::size_t>(jobs, scenario.repeat - first));
      reported = std::max(reported, (static_cast<double>(first) + share * abreast) / scenario.repeat);
      options.on_progress(reported);
    };
    Measurements measured = options.driver(scenario, scenario.seed + run, match, on_progress);
    Json alone = scenario.repeat > 1 ? run_result(scenario, measured) : Json();
    return [&, run, measured = std::move(measured), alone = std::move(alone)]() mutable {
      if (scenario.repeat > 1) spread.add(scenario.seed + run, alone);
      if (pooled) {
        pooled->merge(measured);
      } else {
        pooled = std::move(measured);
      }
    };
  });
  Json result = run_result(scenario, *pooled);
  result.set("findings", findings_of(scenario, *pooled, result));
  if (scenario.repeat > 1) spread.move_into(result);
  if (options.timing) result.append("timing", host_timing_json(scenario, *pooled));
  return result;
}

}  // namespace netplay
