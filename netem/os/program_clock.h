#pragma once

#include <string>
#include <vector>

#include "netem/base/error.h"
#include "netem/os/connection_key.h"
#include "netem/os/supervised_program.h"

namespace netplay {

/// A program cannot be measured on the virtual clock. Unlike a crash, this also ends a sweep or a search.
class ClockEscape : public FormattedError {
 public:
  /// `reason` continues a sentence about `program`, as in "is statically linked".
  ClockEscape(std::string_view program, std::string_view reason)
      : FormattedError("{} {}. The virtual clock cannot measure it; use --clock real", program, reason) {}
};

struct TcpWrite {                 ///< One call in which a program wrote to a TCP socket, or set one of its options.
  std::uint64_t total_bytes = 0;  ///< How many bytes the program had written to the connection after the call.
  bool has_nodelay = false;       ///< Whether the socket had TCP_NODELAY, which turns off Nagle's algorithm.
  bool is_corked = false;         ///< Whether TCP_CORK or MSG_MORE joins these bytes to those of the next write.
};

/// The clock that a real game's programs run on. This base class is the real clock, which runs without any help.
/// The caller numbers the programs from 0.
class ProgramClock {
 public:
  explicit ProgramClock(EventLoop& loop) : loop_(loop) {}
  virtual ~ProgramClock() = default;

  /// The environment variables, as NAME=VALUE, with which the program must be started.
  virtual std::vector<std::string> variables_for(std::size_t /*program*/) const { return {}; }
  /// Takes charge of a program whose supervisor has just been started. It replaces an earlier program of that number,
  /// which must have been killed. `name` is for messages.
  virtual void add_program(std::size_t /*program*/, const std::string& /*name*/, int /*supervisor_id*/) {}
  /// Signals a program, which `supervised` has started. The virtual clock waits until the signal has had its effect.
  virtual void signal(std::size_t /*program*/, SupervisedProgram& supervised, ProgramSignal signal) {
    supervised.signal(signal);
  }
  /// Call this after doing anything that may wake the program. The virtual clock waits until it is idle again.
  virtual void let_run(std::size_t /*program*/) {}
  /// Runs the loop's callbacks, or lets time pass up to the deadline. It returns early whenever something has happened.
  virtual void serve_until(Nanos deadline_ns) { loop_.serve_until(deadline_ns); }
  /// Whether the program is known to have exited, which its supervisor may not have reported yet.
  virtual bool has_exited(std::size_t /*program*/) const { return false; }

  /// Ends the start-up, in which a program may wait for something outside of the run, such as a database.
  virtual void end_startup() {}
  virtual void require_no_escape() {}  ///< Throws ClockEscape if a program is not on the clock.
  /// Throws ClockEscape if `signal`, which ended the program, shows that it read the time behind the clock's back.
  virtual void require_ordinary_exit(std::size_t /*program*/, int /*signal*/) {}
  /// The name of a program that reads the processor's cycle counter, which it may keep time with. Empty if none does.
  virtual std::string cycle_counter_reader() const { return ""; }
  /// A sentence to add when a program has exited, if the clock may be why. Otherwise it is empty.
  virtual std::string_view hint_on_exit() const { return ""; }
  /// Asks the programs to exit, and gives them time for it. Afterwards the loop is on the real clock. It never throws.
  virtual void stop_programs() {}

  /// Returns the program's writes to one connection since the last call. The real clock cannot see them.
  virtual std::vector<TcpWrite> take_tcp_writes(std::size_t /*program*/, ConnectionKey /*connection*/) { return {}; }

 protected:
  EventLoop& loop_;
};

struct VirtualClockSetup {        ///< What the virtual clock needs to know about a run.
  std::size_t program_count = 0;  ///< How many numbers the programs have.
  std::uint64_t seed = 0;         ///< The seed of the programs' random numbers.
  bool has_tcp = false;           ///< Whether the programs must log their TCP writes.
  Nanos max_busy_ns = 0;          ///< For how much CPU time a program may work while the clock stands still.
  std::function<void(std::size_t program)> on_ran{};  ///< Called when a program may have run. It must only take note.
};

extern const bool kHasVirtualClock;  ///< Whether netplay was built for Linux on x86-64 or arm64.
/// Makes the clock on which time jumps when every program waits, and stands still while one works. It puts `loop` on
/// that time, and keeps this thread and the programs on one core until it is destroyed. Throws OutsideError.
std::unique_ptr<ProgramClock> make_virtual_clock(EventLoop& loop, const VirtualClockSetup& setup);
/// Whether the system lets the virtual clock give programs the same memory addresses in every run. Docker does not.
bool can_fix_addresses();

}  // namespace netplay
