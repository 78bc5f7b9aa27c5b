#pragma once

#include <deque>
#include <unordered_map>

#include "harness/observer/recorder.h"
#include "harness/observer/timed_path.h"
#include "harness/probe/probe.h"

namespace netplay {

/// Pairs one player's `predict` and `apply` probes. They may come in either order, with gaps in their numbers.
class ProbedCommands {
 public:
  explicit ProbedCommands(Recorder& recorder) : recorder_(recorder) {}

  void take(const Probe& probe);
  void close_those_before(Nanos time_ns);

  /// Whose figures these are. Unknown until a client has printed the player's number.
  std::optional<std::uint32_t> client;

 private:
  struct Record {
    std::int64_t number = 0;
    Nanos opened_ns = 0;
    bool is_measured = false;
    std::optional<Stamped> predicted{};
    std::optional<Stamped> applied{};
  };

  void close_oldest();

  Recorder& recorder_;
  std::deque<Record> records_;
  std::unordered_map<std::int64_t, Record*> by_number_;
  Nanos last_predicted_ns_ = 0;
  /// When the newest command that has been applied was predicted.
  std::optional<Nanos> answered_ns_;
  Nanos longest_delay_ns_ = 0;
};

}  // namespace netplay
