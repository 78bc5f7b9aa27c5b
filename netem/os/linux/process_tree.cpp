#include "netem/os/linux/process_tree.h"

#include <algorithm>
#include <ctime>

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

/// The number that follows `label` in `text`, or 0.
int number_after(std::string_view text, std::string_view label) {
  const std::size_t at = text.rfind(label);
  if (at == std::string_view::npos) return 0;
  text.remove_prefix(at + label.size());
  return parse_integer<int>(text.substr(0, text.find('\n'))).value_or(0);
}

/// The ids of threads are below this. When the kernel reaches it, it starts again from low ids.
int id_limit_of_kernel() {
  return parse_integer<int>(trim(ProcFile("/proc/sys/kernel/pid_max").read())).value_or(1 << 22);
}

/// The state letter in a `stat` file, which follows the name in brackets. A thread that has ended gives 'Z'.
char state_in(std::string_view stat) {
  const std::size_t name_end = stat.rfind(')');
  return name_end == std::string_view::npos || stat[name_end + 2] == 'X' ? 'Z' : stat[name_end + 2];
}

}  // namespace

ProcessTree::ProcessTree(int supervisor_id) : supervisor_id_(supervisor_id), newest_seen_id_(supervisor_id) {
  if (newest_id() == 0) throw OutsideError("the virtual clock needs Linux's own /proc, which this sandbox lacks");
}

int ProcessTree::newest_id() const { return number_after(load_average_.read(), " "); }

Nanos ProcessTree::cpu_ns() const {
  Nanos total_ns = 0;
  for (const int process : processes_) {
    // This is the clock id that clock_getcpuclockid returns, without the system call in which that checks it.
    const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(process) << 3U | 2U);
    timespec used{};
    clock_gettime(clock, &used);
    total_ns += used.tv_sec * kSecond + used.tv_nsec;
  }
  return total_ns;
}

bool ProcessTree::has_exited() const { return root_id_ != 0 && std::ranges::count(processes_, root_id_) == 0; }

// A thread may wake another one that was looked at already, and then block. The CPU time shows that a thread has run.
bool ProcessTree::is_idle() {
  const Nanos cpu_before_ns = cpu_ns();
  if (!are_all_blocked()) return false;
  if (root_id_ == 0 && state_in(ProcFile(fmt::format("/proc/{}/stat", supervisor_id_)).read()) == 'Z') root_id_ = -1;
  const int newest = newest_id();
  if (add_new_threads(newest)) return is_idle();
  if (root_id_ == 0 || cpu_ns() != cpu_before_ns) return false;
  // An id is given out before its thread appears in /proc. Only now is it sure that the program was not making one.
  newest_seen_id_ = newest;
  return true;
}

bool ProcessTree::are_all_blocked() {
  for (auto thread = threads_.begin(); thread != threads_.end();) {
    const char state = state_in(thread->stat.read());
    if (state == 'S') {
      ++thread;
    } else if (state == 'Z') {
      const int process = thread->process;
      thread = threads_.erase(thread);
      if (std::ranges::count(threads_, process, &Thread::process) == 0) std::erase(processes_, process);
    } else {
      std::rotate(threads_.begin(), thread, thread + 1);
      return false;
    }
  }
  return true;
}

// Not every kernel lists a process's children. But ids are given out in order, and an orphan goes to the supervisor.
bool ProcessTree::add_new_threads(int newest_id) {
  const std::size_t known_count = threads_.size();
  const int id_limit = newest_id < newest_seen_id_ ? id_limit_of_kernel() : 0;
  for (int id = newest_seen_id_; id != newest_id;) {
    id = id + 1 == id_limit ? 1 : id + 1;
    if (std::ranges::count(threads_, id, &Thread::id) > 0) continue;
    const std::string status(ProcFile(fmt::format("/proc/{}/status", id)).read());
    const int process = number_after(status, "\nTgid:\t");
    const int parent = number_after(status, "\nPPid:\t");
    if (parent != supervisor_id_ && std::ranges::count(processes_, parent) == 0) continue;
    if (root_id_ == 0) root_id_ = process;
    ProcFile stat(fmt::format("/proc/{}/task/{}/stat", process, id));
    if (state_in(stat.read()) == 'Z') continue;
    threads_.push_back({process, id, std::move(stat)});
    if (std::ranges::count(processes_, process) == 0) processes_.push_back(process);
  }
  return threads_.size() > known_count;
}

}  // namespace netplay
