#include "netem/os/thread_pool.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "netem/base/error.h"

namespace netplay {

void ThreadPool::run(std::size_t count, const std::function<void(std::size_t)>& task) {
  distribute(count, count, [&](std::size_t index) -> Collect {
    task(index);
    return [] {};
  });
}

void ThreadPool::run_in_order(std::size_t count, const std::function<Collect(std::size_t)>& task) {
  distribute(count, std::size_t{2} * std::max(jobs_, 1U), task);
}

void ThreadPool::stop_if_abandoned(std::size_t index) const {
  if (index >= abandoned_from_.load(std::memory_order_relaxed)) throw Interrupted();
}

void ThreadPool::distribute(std::size_t count, std::size_t max_ahead, const std::function<Collect(std::size_t)>& task) {
  std::mutex mutex;
  std::condition_variable moved;
  std::size_t started = 0;
  std::size_t collected = 0;
  std::map<std::size_t, Collect> waiting;
  std::exception_ptr failure;
  const auto fail = [&](std::size_t index, std::size_t abandon_from) {
    const std::scoped_lock lock(mutex);
    if (index >= abandoned_from_) return;
    failure = std::current_exception();
    abandoned_from_ = abandon_from;
  };
  const auto take = [&] {
    std::unique_lock lock(mutex);
    moved.wait(lock, [&] { return failure || started < collected + max_ahead || started == count; });
    return failure || started == count ? count : started++;
  };
  const auto work = [&] {
    for (std::size_t index = take(); index < count; index = take()) {
      try {
        Collect collect = task(index);
        const std::scoped_lock lock(mutex);
        waiting.emplace(index, std::move(collect));
        for (; !failure && waiting.contains(collected); ++collected) waiting.extract(collected).mapped()();
      } catch (const Interrupted&) {
        fail(index, 0);
      } catch (...) {
        fail(index, index);
      }
      moved.notify_all();
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(jobs_);
  try {
    while (threads.size() + 1 < std::min<std::size_t>(jobs_, count)) threads.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same result.
  }
  work();
  for (std::thread& thread : threads) thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace netplay
