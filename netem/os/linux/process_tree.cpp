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

Nanos first_number_in(std::string_view text) {
  return parse_integer<Nanos>(text.substr(0, text.find_first_of(" \n"))).value_or(0);
}

/// The ids of threads are below this. When the kernel reaches it, it starts again from low ids.
int id_limit_of_kernel() {
  return parse_integer<int>(trim(ProcFile("/proc/sys/kernel/pid_max").read())).value_or(1 << 22);
}

/// The state letter in a `stat` file, which follows the name in brackets. A thread that has ended gives 'Z'.
char state_in(std::string_view stat) {
  const std::size_t name_end = stat.substr(0, 32).rfind(')');
  return name_end == std::string_view::npos || stat[name_end + 2] == 'X' ? 'Z' : stat[name_end + 2];
}

/// A thread that collects an ended child has the state 'S' while it works, and keeps that if it is preempted.
bool is_preempted(const ProcessTree::Thread& thread) {
  return ProcFile(fmt::format("/proc/{}/task/{}/syscall", thread.process, thread.id)).read().starts_with("running");
}

}  // namespace

ProcessTree::ProcessTree(int supervisor_id) : supervisor_id_(supervisor_id), newest_seen_id_(supervisor_id) {
  // The supervisor has only just been given its id.
  const int limit = id_limit_of_kernel();
  const int newest_id = read_load().newest_id;
  if (newest_id == 0 || (newest_id - supervisor_id + limit) % limit > limit / 4)
    throw OutsideError(
        "the virtual clock needs Linux's own /proc/loadavg, which this container replaces; use --clock real");
}

// The file is like "0.20 0.18 0.12 1/80 11206".
auto ProcessTree::read_load() const -> Load {
  const std::string_view text = load_average_.read();
  return {text.find(" 1/") != std::string_view::npos, number_after(text, " ")};
}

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

bool ProcessTree::is_stopped() const {
  return std::ranges::all_of(threads_, [](const Thread& thread) {
    return std::string_view("TtZ").find(state_in(thread.stat.read())) != std::string_view::npos;
  });
}

// A thread may wake another one that was looked at already, and then block. The CPU time shows that a thread has run.
bool ProcessTree::is_idle() {
  const Nanos cpu_before_ns = cpu_ns();
  const bool has_no_root =
      root_id_ == 0 && state_in(ProcFile(fmt::format("/proc/{}/stat", supervisor_id_)).read()) == 'Z';
  Load load = read_load();
  if (!are_all_blocked(load.is_quiet, cpu_before_ns)) return false;
  if (load.newest_id != newest_seen_id_) {
    may_have_reaped_ = true;
    for (int seen_id = newest_seen_id_; seen_id != load.newest_id; load = read_load())
      if (add_new_threads(std::exchange(seen_id, load.newest_id), load.newest_id)) return is_idle();
    // A new process that has ended already may have woken its parent.
    if (!are_all_blocked(load.is_quiet, cpu_before_ns)) return false;
  }
  if (may_have_reaped_ && std::ranges::any_of(threads_, is_preempted)) return false;
  if (has_no_root && root_id_ == 0) root_id_ = -1;
  if (root_id_ == 0 || cpu_ns() != cpu_before_ns) {
    ended_cpu_ns_.reset();
    return false;
  }
  // An id is given out before its thread appears in /proc. Only now is it sure that the program was not making one.
  newest_seen_id_ = load.newest_id;
  may_have_reaped_ = false;
  return true;
}

// Reading a thread's state is most of netplay's work, and most threads of a runtime sleep for ever. On a quiet machine
// no thread is ready to run, so only one that has run since the last look can be busy, by waiting for the disk.
bool ProcessTree::are_all_blocked(bool is_machine_quiet, Nanos total_cpu_ns) {
  Nanos unexplained_ns = total_cpu_ns - ended_cpu_ns_.value_or(0);
  for (const Thread& thread : threads_) unexplained_ns -= thread.cpu_ns;
  for (auto thread = threads_.begin(); thread != threads_.end(); ++thread) {
    if (is_machine_quiet && ended_cpu_ns_ && unexplained_ns == 0) return true;
    const Nanos used_ns = is_machine_quiet ? first_number_in(thread->schedstat.read()) : thread->cpu_ns;
    if (is_machine_quiet && used_ns > 0 && used_ns == thread->cpu_ns) continue;
    const char state = state_in(thread->stat.read());
    if (state == 'Z') {
      const int process = thread->process;
      threads_.erase(thread);
      if (std::ranges::count(threads_, process, &Thread::process) == 0) std::erase(processes_, process);
      ended_cpu_ns_.reset();
      may_have_reaped_ = true;
      return are_all_blocked(false, 0);
    }
    const bool has_run = state != 'S' || used_ns != thread->cpu_ns;
    if (state == 'S') unexplained_ns -= used_ns - std::exchange(thread->cpu_ns, used_ns);
    if (has_run) std::rotate(threads_.begin(), thread, thread + 1);
    if (state != 'S') return false;
  }
  if (is_machine_quiet) ended_cpu_ns_ = ended_cpu_ns_.value_or(0) + unexplained_ns;
  return true;
}

// Not every kernel lists a process's children. But ids are given out in order, and an orphan goes to the supervisor.
bool ProcessTree::add_new_threads(int seen_id, int newest_id) {
  const std::size_t known_count = threads_.size();
  const int id_limit = newest_id < seen_id ? id_limit_of_kernel() : 0;
  for (int id = seen_id; id != newest_id;) {
    id = id + 1 == id_limit ? 1 : id + 1;
    if (std::ranges::count(threads_, id, &Thread::id) > 0) continue;
    const std::string status(ProcFile(fmt::format("/proc/{}/status", id)).read());
    const int process = number_after(status, "\nTgid:\t");
    const int parent = number_after(status, "\nPPid:\t");
    if (parent != supervisor_id_ && std::ranges::count(processes_, parent) == 0) continue;
    if (root_id_ == 0) root_id_ = process;
    ProcFile stat(fmt::format("/proc/{}/task/{}/stat", process, id));
    if (state_in(stat.read()) == 'Z') continue;
    threads_.push_back(
        {process, id, std::move(stat), ProcFile(fmt::format("/proc/{}/task/{}/schedstat", process, id))});
    ended_cpu_ns_.reset();
    if (std::ranges::count(processes_, process) == 0) processes_.push_back(process);
  }
  return threads_.size() > known_count;
}

}  // namespace netplay
