#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace netplay {

/// The items from `first` to below `end`, which one thread works on.
struct Slice {
  std::uint32_t first = 0, end = 0;
  std::uint32_t thread = 0;  ///< The number of the thread that works on it this time.
};

/// Works on the same items, such as a match's players, thousands of times a second. Unlike a ThreadPool, it keeps its
/// threads, and gives each the same slices every time, so that their data stays in that core's cache. A thread that is
/// done takes slices from those that are not.
class ThreadTeam {
 public:
  ThreadTeam(unsigned threads, std::uint32_t item_count);  ///< `threads` includes the calling one.
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;
  ~ThreadTeam();

  std::size_t thread_count() const { return thread_count_; }
  std::size_t slice_count() const { return tasks_.size(); }
  std::size_t slice_of(std::uint32_t item) const { return item / slice_size_; }

  /// Calls `work(slice)` for every slice, and waits. If any throw, it rethrows the exception of the first of those.
  void for_each_slice(const auto& work) {
    if (tasks_.size() == 1)
      work(tasks_[0].slice);
    else
      share_out(std::cref(work));
  }
  void for_each_item(const auto& work) {
    for_each_slice([&](Slice slice) {
      for (std::uint32_t item = slice.first; item < slice.end; ++item) work(item);
    });
  }

 private:
  struct alignas(64) Task {  // Aligned so that two threads do not poll the same cache line.
    Slice slice;
    std::atomic<bool> is_waiting{false};
    std::exception_ptr failure;
  };

  void share_out(const std::function<void(Slice)>& work);
  std::size_t first_task_of(std::uint32_t thread) const { return thread * tasks_.size() / thread_count_; }
  void take_tasks(std::uint32_t thread);
  void serve(std::uint32_t thread);

  std::uint32_t slice_size_;
  std::vector<Task> tasks_;
  std::uint32_t thread_count_;
  const std::function<void(Slice)>* work_ = nullptr;
  std::atomic<std::size_t> unfinished_{0};
  std::atomic<bool> is_closing_{false};
  std::mutex mutex_;
  std::condition_variable woken_;
  std::vector<std::thread> threads_;
};

/// One `Value` for each slice of a team, for scratch space and for what is merged afterwards in the slices' order.
template <typename Value>
class PerSlice {
 public:
  explicit PerSlice(const ThreadTeam& team, const auto&... arguments) : team_(team) {
    values_.reserve(team.slice_count());
    while (values_.size() < team.slice_count()) values_.push_back(Padded{Value(arguments...)});
  }

  Value& of(std::uint32_t item) { return values_[team_.slice_of(item)].value; }
  void for_each(const auto& use) {
    for (Padded& each : values_) use(each.value);
  }

 private:
  struct alignas(64) Padded {
    Value value;
  };

  const ThreadTeam& team_;
  std::vector<Padded> values_;
};

}  // namespace netplay
