#pragma once

#include <queue>

#include "harness/probe/probe_events.h"

namespace netplay {

/// Merges the probes of several logs in order of time, and gives them to ProbeEvents.
class ProbeMerge {
 public:
  using IsAwaited = std::function<bool(std::size_t log)>;

  ProbeMerge(std::deque<ProbeLog>& logs, ProbeEvents& events);

  /// Forwards probes until a log for which `is_awaited` is true has none ready, and returns that log's index. Probes
  /// older than `overdue_before_ns` are forwarded without waiting. Throws InputError.
  std::optional<std::size_t> forward_probes(const IsAwaited& is_awaited, Nanos overdue_before_ns = -kNever);

 private:
  using Turn = std::pair<Nanos, std::size_t>;  ///< The time of a log's next probe, and the log's index.

  std::deque<ProbeLog>& logs_;
  ProbeEvents& events_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::vector<std::size_t> idle_;  ///< The logs that have no probe ready and have not ended.
};

}  // namespace netplay
