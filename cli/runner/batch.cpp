#include "cli/runner/batch.h"

#include <uv.h>

#include <numeric>

#include "cli/terminal/progress.h"
#include "netem/os/thread_pool.h"

namespace netplay {

Flags batch_flags() {
  return {{"--jobs", "N", "Runs to play in parallel; results do not change (default: all cores)"},
          {"--timing", "", "Also measure the CPU time of a host's tick or of the deepest rollback"}};
}

Batch::Batch(const Arguments& arguments, const Console& console)
    : console_(console), timing_(arguments.has("--timing")) {
  // Real games run one at a time by default, since they would delay each other if they competed for cores.
  const unsigned default_jobs = arguments.has("--server") ? 1 : uv_available_parallelism();
  jobs_ = static_cast<unsigned>(arguments.integer("--jobs", 1, 1024).value_or(default_jobs));
}

void Batch::run(Runner& runner, const std::string& label, const std::vector<double>& efforts,
                const std::function<void(std::size_t, const Play&)>& task, double plays) const {
  std::vector<std::size_t> order(efforts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return efforts[a] > efforts[b]; });
  const double all_effort = std::accumulate(efforts.begin(), efforts.end(), 0.0);
  const auto playable =
      static_cast<std::size_t>(std::ranges::count_if(efforts, [](double effort) { return effort > 0; }));
  std::atomic<double> done{0};
  Progress progress(console_, label);
  ThreadPool pool(jobs_);
  pool.run(order.size(), [&](std::size_t turn) {
    stop_if_interrupted();
    const std::size_t index = order[turn];
    double counted = 0;
    double played = 0;
    PlayOptions options;
    options.timing = timing_;
    // When fewer scenarios remain than cores, each runs its seeds in parallel on the spare cores.
    const std::size_t concurrent =
        std::clamp<std::size_t>(playable - std::min(playable, turn - turn % jobs_), 1, jobs_);
    options.jobs = static_cast<unsigned>((jobs_ + concurrent - 1) / concurrent);
    options.on_progress = [&](double fraction) {
      pool.stop_if_abandoned(turn);
      fraction = std::min(1.0, (played + fraction) / plays);
      if (fraction - counted > 0.002) {
        done += (fraction - counted) * efforts[index];
        counted = fraction;
      }
      progress.update(done.load(std::memory_order_relaxed) / all_effort);
    };
    task(index, [&](const Scenario& scenario) {
      RunResult result = runner.play(scenario, options);
      ++played;
      return result;
    });
    done += (1 - counted) * efforts[index];
  });
  // Ctrl-C also ends a game's process. That must be reported as an interrupt, and not as a crash.
  stop_if_interrupted();
}

}  // namespace netplay
