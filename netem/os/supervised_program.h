#pragma once

#include <functional>
#include <string>

#include "netem/os/child_process.h"

namespace netplay {

/// What netplay can do to a running program and its descendants. The value is the letter that tells its supervisor.
enum class ProgramSignal : char {
  kFreeze = 'f',
  kThaw = 't',
  kAskToExit = 'q',  ///< SIGTERM, after which the descendants may outlive the program. On Windows it is kKill.
  kKill = 'k',
  kAwaitExit = 'w',  ///< Like kAskToExit, except that the caller sends SIGTERM itself.
};
constexpr Nanos kExitGraceNs = 2 * kSecond;  ///< How long after SIGTERM a program that still runs is killed.

/// A user's program that runs under a supervisor, which is a second netplay process. When the lifeline pipe from this
/// process closes, the supervisor ends the program and its descendants. So nothing keeps running, even if we crash.
class SupervisedProgram {
 public:
  /// The first argument that makes netplay run as a supervisor.
  static constexpr std::string_view kSupervisorFlag = "--as-keeper";
  /// Before the command, this flag and a NAME=VALUE set a variable for the program alone. Windows does not have it.
  static constexpr std::string_view kVariableFlag = "--with-variable";
  /// The supervisor's descriptor for the lifeline pipe.
  static constexpr int kLifelineDescriptor = 3;

  enum class Stream : std::uint8_t { kOutput, kError };  ///< The program's standard output or standard error.
  using OnOutput = std::function<void(Stream stream, std::string_view bytes)>;  ///< Receives what the program prints.

  /// Starts the command `words`, with the extra `variables`. `on_output` receives what it prints while the loop runs.
  /// `on_woken` is called after this object has written to it, or has read from a pipe that it may have been blocked
  /// on. Throws OutsideError.
  SupervisedProgram(EventLoop& loop, std::vector<std::string> words, const std::vector<std::string>& variables,
                    const OnOutput& on_output, std::function<void()> on_woken);
  /// Stops the program, and waits for its exit and for the rest of its output.
  ~SupervisedProgram();

  /// Writes to the program's standard input. Returns false and writes nothing if the previous write is still pending.
  bool offer_input(std::string bytes);
  void signal(ProgramSignal signal);  ///< Has the supervisor signal the program. It does not wait.
  /// Has the supervisor send SIGTERM, and SIGKILL two seconds later. On Windows the program is killed at once.
  void request_stop() { lifeline_.reset(); }
  void await_exit();  ///< Runs the loop until the supervisor has exited, which it does soon after the program.
  int supervisor_id() const { return supervisor_->process.pid; }
  int ending_signal() const { return ending_signal_; }   ///< The signal that ended the program, or 0.
  bool has_succeeded() const { return has_succeeded_; }  ///< Whether the program has exited with code 0.
  /// How the program ended, such as "exited with code 1". Empty while it runs.
  const std::string& exit_description() const { return exit_description_; }

 private:
  EventLoop& loop_;
  Handle supervisor_;  ///< The supervisor's process.
  Handle input_;       ///< The program's standard input. Its `data` is non-null while a write is pending.
  ChildPipe output_;   ///< The program's standard output.
  ChildPipe error_;    ///< The program's standard error.
  Handle lifeline_;    ///< The pipe that we close to make the supervisor end the program.
  std::function<void()> on_woken_;
  bool is_input_pipe_full_ = false;  ///< Whether the pending write has to wait until the program reads.
  std::string exit_description_;
  int ending_signal_ = 0;
  bool has_succeeded_ = false;
};

/// A supervisor's main function. It runs the command `words`, and ends with the same exit code or by the same signal.
int run_supervisor(std::vector<std::string> words);

}  // namespace netplay
