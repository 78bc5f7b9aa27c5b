#pragma once

#include <deque>

#include "bots/bot.h"
#include "harness/probe/probe_log.h"
#include "netem/os/kept_program.h"

namespace netplay {

/// The server and the clients of a live run. Each prints to NAME.log and NAME.err in one folder, which are read once
/// the run is over, so that reading them makes no packet late.
class LivePrograms {
 public:
  LivePrograms(EventLoop& loop, std::string folder) : loop_(loop), folder_(std::move(folder)) {}
  LivePrograms(const LivePrograms&) = delete;
  LivePrograms& operator=(const LivePrograms&) = delete;
  ~LivePrograms() { end_all(); }

  void start_server(std::vector<std::string> words) { start("server", std::move(words), std::nullopt); }
  /// Clients start in order, after the server.
  void start_client(std::vector<std::string> words, std::unique_ptr<Bot> bot);
  /// Gives each client its bot's input, if that has changed.
  void drive_clients(const Schema& schema, Nanos run_ns);

  /// Throws OutsideError if one has ended. `when` follows its verb.
  void require_all_running(std::string_view when);
  /// Ends them all, and gives an error with this one's last lines. The server is no client.
  OutsideError failure_of(std::optional<std::uint32_t> client, std::string_view fault);
  /// Notes how long each log is now.
  void mark_logs();
  void end_all();
  const std::vector<LogFile>& logs() const { return logs_; }

 private:
  struct Driver {
    std::unique_ptr<Bot> bot;
    std::vector<double> told{};
  };

  void start(const std::string& stem, std::vector<std::string> words, std::optional<std::uint32_t> client);

  EventLoop& loop_;
  std::string folder_;
  /// The server's come first.
  std::deque<KeptProgram> programs_;
  std::vector<LogFile> logs_;
  std::vector<Driver> drivers_;
};

}  // namespace netplay
