#include "harness/probe/probe_merge.h"

#include <numeric>

namespace netplay {

ProbeMerge::ProbeMerge(std::deque<ProbeLog>& logs, ProbeEvents& events)
    : logs_(logs), events_(events), idle_(logs.size()) {
  std::iota(idle_.begin(), idle_.end(), 0);
}

std::optional<std::size_t> ProbeMerge::forward_probes(const IsAwaited& is_awaited, Nanos overdue_before_ns) {
  std::optional<std::size_t> awaited;
  const auto queue_up = [&](std::size_t index) {
    ProbeLog& log = logs_[index];
    if (log.has_probe()) {
      turns_.emplace(log.next_probe().time_ns, index);
    } else if (!log.has_ended()) {
      idle_.push_back(index);
      if (!awaited && is_awaited(index)) awaited = index;
    }
  };
  for (const std::size_t index : std::exchange(idle_, {})) queue_up(index);
  while (!turns_.empty() && (!awaited || turns_.top().first < overdue_before_ns)) {
    const std::size_t index = turns_.top().second;
    turns_.pop();
    ProbeLog& log = logs_[index];
    try {
      events_.take(log.next_probe(), log);
    } catch (const InputError& error) {
      throw InputError("{}: line {}: {}", log.name(), log.next_probe().line_number, error.what());
    }
    log.pop_probe();
    queue_up(index);
  }
  return awaited;
}

}  // namespace netplay
