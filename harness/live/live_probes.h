#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "harness/live/log_folder.h"
#include "harness/probe/probe_events.h"
#include "netem/os/supervised_program.h"

namespace netplay {

/// Parses the probes of a live run while the programs print them. It uses its own thread, so that parsing does not
/// delay any packet. All times are on the clock of the run's event loop.
class LiveProbes {
 public:
  /// `folder` saves the output, and may be null. If writing fails, the run continues and `finish_reading` warns.
  LiveProbes(const Scenario& scenario, std::uint64_t seed, std::unique_ptr<LogFolder> folder);
  LiveProbes(const LiveProbes&) = delete;
  LiveProbes& operator=(const LiveProbes&) = delete;
  ~LiveProbes() { stop(); }

  /// Queues a program's output for the parsing thread. Program 0 is the server, and program N + 1 is client N.
  void queue_output(std::size_t program, SupervisedProgram::Stream stream, std::string_view bytes, Nanos now_ns);
  void start_warmup(Nanos now_ns);
  /// Throws the error of the parsing thread, such as the InputError for a bad probe, if there has been one.
  void rethrow_failure();

  /// Call this after the programs have exited, and before `events` or `finish_into`. It parses the remaining output.
  void finish_reading(const std::function<void(const std::string&)>& warn);
  ProbeEvents& events() { return events_; }
  /// Adds the metrics and notes from the probes to `measurements`, which already has those from the packets.
  void finish_into(Measurements& measurements);

 private:
  struct Output {
    std::size_t log = 0;
    Nanos arrived_ns = 0;
    std::string bytes;
  };

  void stop();
  void run_reader();
  void save(const std::vector<Output>& outputs);
  void read(const std::vector<Output>& outputs, std::optional<Nanos> start_ns, bool is_end);
  std::optional<Nanos> shared_clock_offset_ns() const;

  Recorder recorder_;
  /// Two logs for each program: its standard output, and then its standard error.
  std::deque<ProbeLog> logs_;
  ProbeEvents events_;
  std::unique_ptr<LogFolder> folder_;
  std::string folder_failure_;
  std::optional<Nanos> clock_offset_ns_;
  Nanos now_ns_ = 0;

  // `mutex_` guards the members in this group.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Output> unread_;
  std::size_t unread_bytes_ = 0;
  std::optional<Nanos> start_ns_;
  bool is_stopping_ = false;
  std::exception_ptr failure_;

  std::thread reader_;
};

}  // namespace netplay
