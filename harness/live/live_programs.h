#pragma once

#include "bots/bot.h"
#include "harness/live/live_probes.h"
#include "harness/live/run_trace.h"
#include "netem/os/program_clock.h"
#include "netem/os/supervised_program.h"

namespace netplay {

/// Starts, feeds, freezes and stops the processes of a live run. `program_of` gives their numbers.
class LivePrograms {
 public:
  struct Exit {               ///< How a program ended by itself.
    std::string description;  ///< Such as "exited with code 1".
    bool is_success = false;  ///< Whether its exit code was 0.
    std::string last_output;  ///< Sentences that quote the last lines that it printed.
  };

  /// The programs' output goes to `probes`, and also to `trace` unless that is null.
  LivePrograms(EventLoop& loop, ProgramClock& clock, const LiveGame& game, std::size_t count, LiveProbes& probes,
               RunTrace* trace)
      : loop_(loop), clock_(clock), game_(game), probes_(probes), trace_(trace), programs_(count) {}
  LivePrograms(const LivePrograms&) = delete;
  LivePrograms& operator=(const LivePrograms&) = delete;
  ~LivePrograms() { stop_all(); }

  /// Starts a program with its arguments, after killing an earlier one of that number. The server has no bot.
  void start(std::size_t program, std::vector<std::string> words, std::unique_ptr<Bot> bot = nullptr);
  /// Writes each bot's input for the run's time `run_ns` to its client's standard input, if the input has changed.
  void send_bot_inputs(const Schema& schema, Nanos run_ns);

  // These three do nothing to a program that is not running.
  void set_frozen(std::size_t program, bool is_frozen);
  void ask_to_exit(std::size_t program);  ///< Sends SIGTERM. The program's exit is then no news to `take_exit`.
  void kill(std::size_t program);

  std::optional<Exit> take_exit(std::size_t program);  ///< Returns a program's exit once, if it has ended by itself.
  /// Stops all programs, and returns an error with the last output of `program`.
  /// If a program has escaped the virtual clock, that is the likely cause, so this throws ClockEscape instead.
  OutsideError failure_of(std::size_t program, std::string_view fault);
  void stop_all();  ///< Asks every program to stop, and waits until all have exited.

 private:
  enum class State : std::uint8_t { kEnded, kRunning, kFrozen, kLeaving };
  struct Program {
    State state = State::kEnded;
    std::array<std::string, 2> tails;  ///< Its recent standard output and standard error.
    std::optional<SupervisedProgram> process;
    std::unique_ptr<Bot> bot;       ///< Chooses the inputs of a client.
    std::vector<double> last_sent;  ///< The input values last written to its standard input.

    bool is_playing() const { return state == State::kRunning || state == State::kFrozen; }
  };

  void signal(std::size_t program, ProgramSignal signal, State next);
  void take_output(std::size_t program, SupervisedProgram::Stream stream, std::string_view bytes);
  std::string last_output_of(std::size_t program) const;  ///< Quotes its last lines, and for a client the server's too.

  EventLoop& loop_;
  ProgramClock& clock_;
  const LiveGame& game_;
  LiveProbes& probes_;
  RunTrace* trace_;
  std::vector<Program> programs_;
};

}  // namespace netplay
