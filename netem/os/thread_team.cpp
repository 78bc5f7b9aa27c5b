#include "netem/os/thread_team.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace netplay {
namespace {

/// Waking a thread takes as long as a tick of 50 players. So a thread first polls this often, for a few milliseconds.
constexpr int kPollsBeforeSleep = 10'000;

/// Cores differ in speed from moment to moment, so a thread with many items has them in several slices.
std::uint32_t slice_size_for(unsigned threads, std::uint32_t item_count) {
  constexpr std::uint32_t kMinItems = 64;
  constexpr std::uint32_t kMaxSlicesPerThread = 16;
  const std::uint32_t slices =
      threads <= 1 ? 1 : threads * std::clamp(item_count / threads / kMinItems, 1U, kMaxSlicesPerThread);
  return (std::max(item_count, 1U) - 1) / slices + 1;
}

}  // namespace

ThreadTeam::ThreadTeam(unsigned threads, std::uint32_t item_count)
    : slice_size_(slice_size_for(threads, item_count)),
      tasks_((std::max(item_count, 1U) - 1) / slice_size_ + 1),
      thread_count_(std::clamp(threads, 1U, static_cast<unsigned>(tasks_.size()))) {
  for (std::uint32_t index = 0; index < tasks_.size(); ++index)
    tasks_[index].slice = {index * slice_size_, std::min((index + 1) * slice_size_, item_count)};
  threads_.reserve(thread_count_ - 1);
  try {
    for (std::uint32_t thread = 1; thread < thread_count_; ++thread)
      threads_.emplace_back([this, thread] { serve(thread); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the other threads take the tasks.
  }
}

ThreadTeam::~ThreadTeam() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  woken_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadTeam::share_out(const std::function<void(Slice)>& work) {
  work_ = &work;
  unfinished_ = tasks_.size();
  {
    const std::scoped_lock lock(mutex_);
    // Backward, so that all of a thread's tasks are there when it sees its first.
    for (std::size_t index = tasks_.size(); index-- > 0;) tasks_[index].is_waiting = true;
  }
  woken_.notify_all();
  take_tasks(0);
  while (unfinished_ > 0) std::this_thread::yield();
  const auto failed = std::ranges::find_if(tasks_, [](const Task& task) { return task.failure != nullptr; });
  if (failed != tasks_.end()) std::rethrow_exception(failed->failure);
}

// A thread takes its own tasks from the first on, and then the others' from the last back.
void ThreadTeam::take_tasks(std::uint32_t thread) {
  const std::size_t first = first_task_of(thread);
  const std::size_t end = first_task_of(thread + 1);
  for (std::size_t turn = 0; turn < tasks_.size(); ++turn) {
    Task& task = tasks_[first + turn < end ? first + turn : (end + tasks_.size() - 1 - turn) % tasks_.size()];
    if (!task.is_waiting || !task.is_waiting.exchange(false)) continue;
    task.failure = nullptr;
    try {
      (*work_)({task.slice.first, task.slice.end, thread});
    } catch (...) {
      task.failure = std::current_exception();
    }
    --unfinished_;
  }
}

void ThreadTeam::serve(std::uint32_t thread) {
  const Task& own = tasks_[first_task_of(thread)];
  const auto is_needed = [&] { return own.is_waiting || is_closing_; };
  while (!is_closing_) {
    for (int polls = 0; polls < kPollsBeforeSleep && !is_needed(); ++polls) std::this_thread::yield();
    if (!is_needed()) {
      std::unique_lock lock(mutex_);
      woken_.wait(lock, is_needed);
    }
    take_tasks(thread);
  }
}

}  // namespace netplay
