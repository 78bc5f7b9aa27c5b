#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <limits>

namespace netplay {

/// Shares numbered tasks among threads, so that neither the outcome nor the error depends on how many there are.
/// The calling thread is one of them. Each object runs once.
class ThreadPool {
 public:
  using Collect = std::function<void()>;

  explicit ThreadPool(unsigned jobs) : jobs_(jobs) {}

  /// Throws what the lowest-numbered task that failed threw.
  void run(std::size_t count, const std::function<void(std::size_t)>& task);
  /// Also calls what each task returns, one at a time and in order. Only a few of those wait at once.
  void run_in_order(std::size_t count, const std::function<Collect(std::size_t)>& task);

  /// For a task to call as it goes: throws once an earlier one has failed, or any was interrupted.
  void stop_if_abandoned(std::size_t index) const;

 private:
  void share_out(std::size_t count, std::size_t most_ahead, const std::function<Collect(std::size_t)>& task);

  unsigned jobs_;
  std::atomic<std::size_t> abandoned_from_{std::numeric_limits<std::size_t>::max()};
};

}  // namespace netplay
