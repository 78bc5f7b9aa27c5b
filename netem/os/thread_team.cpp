#include "netem/os/thread_team.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace netplay {
namespace {

/// Waking a thread takes as long as a tick of 50 players. So a thread first polls this often, for a few milliseconds.
constexpr int kPollsBeforeSleep = 10'000;

}  // namespace

ThreadTeam::ThreadTeam(unsigned threads, std::uint32_t item_count)
    : slice_size_((std::max(item_count, 1U) - 1) / std::max(threads, 1U) + 1),
      tasks_((std::max(item_count, 1U) - 1) / slice_size_ + 1) {
  for (std::uint32_t index = 0; index < tasks_.size(); ++index)
    tasks_[index].slice = {index, index * slice_size_, std::min((index + 1) * slice_size_, item_count)};
  threads_.reserve(tasks_.size() - 1);
  try {
    for (std::size_t own = 1; own < tasks_.size(); ++own) threads_.emplace_back([this, own] { serve(own); });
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
    for (Task& task : tasks_) task.is_waiting = true;
  }
  woken_.notify_all();
  take_tasks(0);
  while (unfinished_ > 0) std::this_thread::yield();
  const auto failed = std::ranges::find_if(tasks_, [](const Task& task) { return task.failure != nullptr; });
  if (failed != tasks_.end()) std::rethrow_exception(failed->failure);
}

void ThreadTeam::take_tasks(std::size_t own) {
  for (std::size_t turn = 0; turn < tasks_.size(); ++turn) {
    Task& task = tasks_[(own + turn) % tasks_.size()];
    if (!task.is_waiting || !task.is_waiting.exchange(false)) continue;
    task.failure = nullptr;
    try {
      (*work_)(task.slice);
    } catch (...) {
      task.failure = std::current_exception();
    }
    --unfinished_;
  }
}

void ThreadTeam::serve(std::size_t own) {
  const auto is_needed = [&] { return tasks_[own].is_waiting || is_closing_; };
  while (!is_closing_) {
    for (int polls = 0; polls < kPollsBeforeSleep && !is_needed(); ++polls) std::this_thread::yield();
    if (!is_needed()) {
      std::unique_lock lock(mutex_);
      woken_.wait(lock, is_needed);
    }
    take_tasks(own);
  }
}

}  // namespace netplay
