#pragma once

#include <optional>
#include <span>
#include <vector>

#include "netem/os/linux/proc_file.h"

namespace netplay {

/// Watches every thread of a program: the process that a supervisor starts, and all of that one's descendants.
class ProcessTree {
 public:
  struct Thread {     ///< A live thread of the program.
    int process = 0;  ///< The id of the thread's process.
    int id = 0;
    ProcFile stat;       ///< The thread's `stat` file, which has its state.
    ProcFile schedstat;  ///< The thread's `schedstat` file, which has its CPU time and is quicker to read.
    Nanos cpu_ns =
        0;  ///< The thread's CPU time when `schedstat` last showed that it had run, and it was blocked again.
  };

  explicit ProcessTree(int supervisor_id);  ///< Throws OutsideError if /proc lacks what this class needs.

  /// Whether there was a moment during this call at which every thread was blocked. It also finds new threads.
  bool is_idle();
  bool is_stopped() const;                                ///< Whether SIGSTOP has reached every thread.
  int newest_seen_id() const { return newest_seen_id_; }  ///< The newest id on the machine when it was last idle.
  /// Says that the program has been idle until the kernel gave out this id, so that no earlier id needs a look.
  void skip_ids_up_to(int id) { newest_seen_id_ = id; }
  bool has_exited() const;  ///< Whether the process that the supervisor started has ended.
  std::span<const Thread> threads() const { return threads_; }
  std::span<const int> processes() const { return processes_; }  ///< The ids of the processes that have live threads.
  Nanos cpu_ns() const;                                          ///< The CPU time that those processes have used.

 private:
  struct Load {             ///< What /proc/loadavg says about the whole machine.
    bool is_quiet = false;  ///< Whether no thread but the calling one is running or ready to run.
    int newest_id = 0;      ///< The id that the kernel last gave to any new thread or process.
  };

  Load read_load() const;
  /// Whether every known thread is blocked, given the program's `total_cpu_ns`. It forgets threads that have ended.
  bool are_all_blocked(bool is_machine_quiet, Nanos total_cpu_ns);
  /// Adds the program's threads among those that the kernel numbered after `seen_id`, up to `newest_id`. False if none.
  bool add_new_threads(int seen_id, int newest_id);

  int supervisor_id_;
  int root_id_ = 0;     ///< The process that the supervisor started. 0 until it is found, and -1 if it ended before.
  int newest_seen_id_;  ///< Every thread of the program that was numbered up to this id is in `threads_`.
  ProcFile load_average_{"/proc/loadavg"};
  std::vector<Thread> threads_;  ///< Those that ran most recently come first.
  std::vector<int> processes_;
  bool may_have_reaped_ = false;  ///< Whether any of the program's processes may have ended since it was last idle.
  /// The CPU time of the threads that have ended. It is empty after any change to `threads_`, until it is measured.
  std::optional<Nanos> ended_cpu_ns_;
};

}  // namespace netplay
