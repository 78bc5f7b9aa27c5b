#include "harness/probe/probed_commands.h"

namespace netplay {

void ProbedCommands::take(const Probe& probe) {
  constexpr std::size_t kMostUnappliedCommands = std::size_t{1} << 16U;
  if (records_.size() == kMostUnappliedCommands) close_oldest();
  Record*& record = by_number_[probe.command];
  if (record == nullptr) record = &records_.emplace_back(Record{probe.command, probe.time_ns, recorder_.measuring});
  std::optional<Stamped>& side = probe.type == ProbeType::kPredict ? record->predicted : record->applied;
  if (side) {
    if (recorder_.measuring) ++recorder_.measurements.count(Count::kRepeatedCommands);
    return;
  }
  side = Stamped{probe.time_ns, probe.position};
  if (probe.type == ProbeType::kPredict && std::exchange(last_predicted_ns_, probe.time_ns) == probe.time_ns)
    recorder_.measurements.count(Count::kRepeatedTimes) += recorder_.measuring ? 1 : 0;
  if (!record->predicted || !record->applied) return;

  const Nanos delay_ns = record->applied->time_ns - record->predicted->time_ns;
  answered_ns_ = std::max(answered_ns_.value_or(record->predicted->time_ns), record->predicted->time_ns);
  longest_delay_ns_ = std::max(longest_delay_ns_, delay_ns);
  if (!recorder_.measuring) return;
  // Clocks that count whole milliseconds can be that far apart.
  if (delay_ns < -2 * kMillisecond) ++recorder_.measurements.count(Count::kEarlyApplies);
  recorder_.metrics(*client).spread("input_delay").add(to_millis(std::max<Nanos>(delay_ns, 0)));
  recorder_.add_prediction_error(*client, record->predicted->position, record->applied->position);
}

void ProbedCommands::close_those_before(Nanos time_ns) {
  while (!records_.empty() && records_.front().opened_ns < time_ns) close_oldest();
}

// A command that was fairly on its way as its player left, or as the run ended, is not counted.
void ProbedCommands::close_oldest() {
  const Record& record = records_.front();
  const Nanos overdue_ns = std::max(recorder_.scenario.overdue_ns(), longest_delay_ns_);
  if (record.is_measured && !record.predicted) {
    ++recorder_.measurements.count(Count::kUnpredictedApplies);
  } else if (record.is_measured && (record.applied || record.opened_ns < answered_ns_ ||
                                    record.opened_ns < last_predicted_ns_ - overdue_ns)) {
    recorder_.metrics(*client).ratio("inputs_lost").count(!record.applied);
  }
  by_number_.erase(record.number);
  records_.pop_front();
}

}  // namespace netplay
