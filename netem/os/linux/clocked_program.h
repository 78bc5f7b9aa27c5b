#pragma once

#include <map>

#include "netem/os/linux/clock_memory.h"
#include "netem/os/linux/process_tree.h"
#include "netem/os/program_clock.h"

namespace netplay {

constexpr const char* kClockLibraryName = "libnetplay-clock.so";  ///< The library that is preloaded into programs.

/// One program on the virtual clock. It lets the program run until it is idle, and knows when it must run next. Its
/// functions throw ClockEscape if the program gets around the clock, or never goes idle.
class ClockedProgram {
 public:
  struct Rules {                     ///< What programs may do in the current part of a run.
    Nanos max_busy_ns = 0;           ///< For how much CPU time a program may work while the clock stands still.
    bool may_wake_by_itself = true;  ///< Whether a program may be woken by something other than netplay.
  };

  /// `name` is for messages. `clock` and `rules` must outlive this object, and `index` is the program's number.
  ClockedProgram(std::string name, ClockMemory& clock, std::size_t index, int supervisor_id, const Rules& rules)
      : name_(std::move(name)),
        index_(index),
        clock_(clock),
        memory_(clock.program(index)),
        rules_(rules),
        tree_(supervisor_id) {}

  bool await_idle();  ///< Waits until every thread is blocked. Returns whether any has run since the last such time.
  void let_run();     ///< Does `await_idle` for a program that netplay has just sent something to.
  Nanos deadline_ns() const { return deadline_ns_; }  ///< When `end_first_wait` is due, or kNever.
  void end_first_wait();  ///< Ends the timed wait that has the earliest deadline, and waits until the program is idle.
  bool has_woken() const { return memory_.woke_before_ns != 0; }  ///< Whether it has run since `await_idle` returned.

  /// Returns the program's writes to one TCP connection since the last call.
  std::vector<TcpWrite> take_tcp_writes(ConnectionKey connection);
  void signal(ProgramSignal signal);   ///< Signals the program, and waits until it is idle or frozen.
  void send_signal(int signal) const;  ///< Sends a signal to each of the program's processes.

  void require_no_escape();  ///< Checks that no process lacks the library, waits for real time, or woke by itself.
  /// Throws ClockEscape. `reason` continues a sentence about the program, and `process` is the one to name, or 0.
  [[noreturn]] void refuse(int process, std::string_view reason);
  bool is_frozen() const { return is_frozen_; }
  bool was_refused() const { return was_refused_; }
  bool has_read_cycle_counter() const { return memory_.has_read_cycle_counter; }

  const std::string& name() const { return name_; }
  std::size_t index() const { return index_; }
  ProcessTree& tree() { return tree_; }
  const ProcessTree& tree() const { return tree_; }

 private:
  struct Stint {                         ///< The program's work at one virtual time.
    Nanos at_ns = -1;                    ///< The virtual time.
    Nanos from_real_ns = 0;              ///< The real time at which the work began.
    int turns = 0;                       ///< How often the program has run and gone idle at this virtual time.
    std::optional<Nanos> from_cpu_ns{};  ///< The program's CPU time, read once the work has lasted 10 ms.
  };

  std::span<TimedWait> waits() const;          ///< The entries for timed waits that have ever been used. Some are free.
  void sleep_until_announced(Nanos limit_ns);  ///< Sleeps until a thread is about to block, or for this real time.
  void sleep_after_waking();                   ///< Gives the core to a thread that has just been woken.
  void find_first_wait();                      ///< Sets `first_wait_` and `deadline_ns_`.
  void read_tcp_log();                         ///< Moves the writes that the library has logged to `tcp_writes_`.

  void require_library_and_virtual_waits();
  void require_no_outside_wake();
  void require_progress();  ///< Refuses a program that has held the clock for too long. Also notices Ctrl-C.
  [[noreturn]] void refuse_busiest(std::string_view reason);  ///< Refuses the process that was last seen running.

  std::string name_;
  std::size_t index_;
  ClockMemory& clock_;
  ProgramMemory& memory_;
  const Rules& rules_;
  ProcessTree tree_;
  Stint stint_;
  TimedWait* first_wait_ = nullptr;  ///< The wait that times out first. Null if no thread has a deadline.
  Nanos deadline_ns_ = kNever;
  std::map<ConnectionKey, std::vector<TcpWrite>> tcp_writes_;  ///< By connection: the writes that were not taken yet.
  std::map<ConnectionKey, Nanos> corked_since_ns_;  ///< By connection: since when its writes have been corked.
  int announcements_in_a_row_ = 0;  ///< How many of the latest calls of `sleep_after_waking` a thread ended.
  int wakes_in_a_row_ = 0;          ///< How many of the latest calls of `let_run` found that the program had run.
  bool was_refused_ = false;
  bool is_frozen_ = false;  ///< A frozen program counts as idle, and its deadlines wait until it thaws.
};

}  // namespace netplay
