#pragma once

#include <deque>

#include "bots/bot.h"
#include "harness/live/live_probes.h"
#include "harness/live/run_trace.h"
#include "netem/os/program_clock.h"
#include "netem/os/supervised_program.h"

namespace netplay {

/// Starts, feeds and stops the server process and the client processes of a live run.
class LivePrograms {
 public:
  /// The programs' output goes to `probes`, and also to `trace` unless that is null.
  LivePrograms(EventLoop& loop, ProgramClock& clock, LiveProbes& probes, RunTrace* trace)
      : loop_(loop), clock_(clock), probes_(probes), trace_(trace) {}
  LivePrograms(const LivePrograms&) = delete;
  LivePrograms& operator=(const LivePrograms&) = delete;
  ~LivePrograms() { stop_all(); }

  /// Starts a program with its arguments. Start the server first, without a bot, and then the clients in player order.
  void start(std::vector<std::string> words, std::unique_ptr<Bot> bot = nullptr);
  /// Writes each bot's input for the run's time `run_ns` to its client's standard input, if the input has changed.
  void send_bot_inputs(const Schema& schema, Nanos run_ns);

  /// Throws OutsideError if a program has exited. `when` ends the message, as in "in the warm-up".
  void require_all_running(std::string_view when);
  /// Stops all programs, and returns an error with the last output of `client`, or of the server if `client` is empty.
  /// If a program has escaped the virtual clock, that is the likely cause, so this throws ClockEscape instead.
  OutsideError failure_of(std::optional<std::uint32_t> client, std::string_view fault);
  void stop_all();  ///< Asks every program to stop, and waits until all have exited.

 private:
  struct ClientBot {  ///< The bot that chooses the inputs of one client program.
    std::unique_ptr<Bot> bot;
    std::vector<double> last_sent{};  ///< The input values last written to the client's standard input.
  };

  void take_output(std::size_t program, SupervisedProgram::Stream stream, std::string_view bytes);

  EventLoop& loop_;
  ProgramClock& clock_;
  LiveProbes& probes_;
  RunTrace* trace_;
  /// The recent standard output and standard error of each program. Index 0 is the server, as in `programs_`.
  std::deque<std::array<std::string, 2>> tails_;
  std::deque<SupervisedProgram> programs_;
  std::vector<ClientBot> bots_;
};

}  // namespace netplay
