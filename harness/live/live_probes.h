#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "harness/live/live_game.h"
#include "harness/live/overload_meter.h"
#include "harness/probe/probe_events.h"
#include "harness/result/trace_file.h"
#include "netem/os/supervised_program.h"

namespace netplay {

/// Parses the probes of a live run while the programs print them. It uses its own thread, so that parsing does not
/// delay any packet. All times are on the clock of the run's event loop.
class LiveProbes {
 public:
  /// If the game's output is to be saved and writing fails, the run continues and `finish_into` warns.
  /// It moves the records of packets from the journal of `of_links` to its own, which is asked for `journal`.
  LiveProbes(Recorder& of_links, const LiveGame& game, JournalOptions journal);
  LiveProbes(const LiveProbes&) = delete;
  LiveProbes& operator=(const LiveProbes&) = delete;
  ~LiveProbes() { stop(); }

  /// Queues a program's output for the parsing thread. `program_of` gives its number.
  void queue_output(std::size_t program, SupervisedProgram::Stream stream, std::string_view bytes, Nanos now_ns);
  void start_warmup(Nanos now_ns);  ///< Sets the run's time 0. No probe is measured before this call.
  /// Call this often. It hands the queued output to the parsing thread in batches, and throws that thread's error, such
  /// as the InputError for a bad probe. The batches depend only on `now_ns`, so the figures do not depend on the
  /// thread.
  void parse_queued_output(Nanos now_ns);

  /// Call this after the programs have exited, and before `events` or `finish_into`. It parses the remaining output.
  void finish_reading();
  ProbeEvents& events() { return events_; }  ///< Holds what was measured from the probes.
  /// Adds the metrics and notes from the probes to `measurements`, which already has those from the packets.
  void finish_into(Measurements& measurements);

 private:
  struct Output {         ///< A piece of one program's output that has not been parsed yet.
    std::size_t log = 0;  ///< The index in `logs_`.
    Nanos arrived_ns = 0;
    std::string bytes;
  };

  struct SentPacket {
    std::size_t connection = 0;
    Direction direction = Direction::kDown;
    PacketRecord record;
  };
  struct Batch {  ///< The output that the parsing thread takes at once.
    std::vector<Output> outputs;
    std::size_t bytes = 0;          ///< The total size of `outputs`.
    std::optional<Nanos> start_ns;  ///< When the warm-up started. Empty until then.
    bool is_last = false;           ///< Whether no more output will come.
    std::vector<SentPacket> packets{};
  };
  struct Arrival {  ///< The latest `t` in a piece of a log, and when that piece arrived.
    Nanos probe_ns = 0, arrived_ns = 0;
  };

  void hand_over();   ///< Queues `open_batch_` for the parsing thread. It blocks while 256 MiB are queued.
  void stop();        ///< Lets the parsing thread finish the queued output, and waits for it.
  void run_reader();  ///< The main loop of the parsing thread.
  void use_folder(const std::function<void()>& write);      ///< On an error, it sets `folder_failure_`.
  JournalOptions with_saved_trace(JournalOptions journal);  ///< Adds the writing of the trace in `folder_`.
  void take_packets(const Batch& batch);  ///< Gives them to the journal and the meter, once the run's time 0 is known.
  /// Parses a batch. Once the warm-up has started, it passes the probes to `events_` in time order.
  void parse_and_measure(const Batch& batch);
  void require_virtual_timestamps() const;  ///< Throws ClockEscape if a log's `t` does not keep pace with the clock.
  /// netplay's clock minus the programs' clock, if known yet. Throws InputError if the programs' clocks disagree.
  std::optional<Nanos> shared_clock_offset_ns() const;

  const LiveGame& game_;
  Journal& links_journal_;
  Batch open_batch_;  ///< The output that has not been handed over yet.
  Nanos next_hand_over_ns_ = 0;

  std::unique_ptr<LogFolder> folder_;  ///< Where the output is saved, or null.
  std::string folder_failure_;         ///< The error that stopped the saving of output, or empty.
  std::optional<TraceWriter> trace_;
  Recorder recorder_;          ///< Collects the measurements from probes, apart from those from packets.
  std::deque<ProbeLog> logs_;  ///< Two for each program: its standard output, and then its standard error.
  ProbeEvents events_;         ///< Turns the probes of all logs into measurements in `recorder_`.
  OverloadMeter overloads_{recorder_.scenario, recorder_.measurements.overload};
  std::vector<SentPacket> early_packets_;  ///< Those that wait for the run's time 0.
  std::optional<Nanos> clock_offset_ns_;   ///< netplay's clock minus the probes' `t`. It is set only once.
  Nanos now_ns_ = 0;                       ///< When the latest parsed output arrived.
  std::map<std::size_t, std::array<Arrival, 2>>
      arrivals_;  ///< By log: its first and last Arrival before the run's end.

  // `mutex_` guards the members in this group.
  std::mutex mutex_;
  std::condition_variable changed_;  ///< Signals that a batch has been queued or taken.
  std::deque<Batch> unread_;         ///< The queue for the parsing thread.
  std::size_t unread_bytes_ = 0;     ///< The size of the output in `unread_`.
  std::exception_ptr failure_;       ///< The error that the parsing thread threw, or null.

  std::thread reader_;  ///< The parsing thread.
};

}  // namespace netplay
