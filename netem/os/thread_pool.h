#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <limits>

namespace netplay {

/// Runs numbered tasks on `jobs` threads, including the calling one. Neither the results nor the error thrown depend on
/// the number of threads. Use each pool for only one `run` or `run_in_order`.
class ThreadPool {
 public:
  using Collect = std::function<void()>;  ///< What a task returns: a function that hands over its result.

  explicit ThreadPool(unsigned jobs) : jobs_(jobs) {}  ///< `jobs` is the most threads to use. 0 acts as 1.

  /// Runs `task(0)` to `task(count - 1)`. If any fail, it rethrows the exception of the lowest-numbered one.
  void run(std::size_t count, const std::function<void(std::size_t)>& task);
  /// Like `run`, and calls the function that each task returns, one at a time in task order. Few results wait at once.
  void run_in_order(std::size_t count, const std::function<Collect(std::size_t)>& task);

  /// Task `index` calls this often. It throws Interrupted once a lower-numbered task has failed, or any is interrupted.
  void stop_if_abandoned(std::size_t index) const;

 private:
  /// Runs the tasks and collects them in order. At most `max_ahead` tasks are started but not yet collected.
  void distribute(std::size_t count, std::size_t max_ahead, const std::function<Collect(std::size_t)>& task);

  unsigned jobs_;  ///< The most threads to use, including the calling one.
  /// Tasks with this number or a higher one must stop, because a task has failed or was interrupted.
  std::atomic<std::size_t> abandoned_from_{std::numeric_limits<std::size_t>::max()};
};

}  // namespace netplay
