#include "harness/observer/command_matcher.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxOpenCommands = std::size_t{1} << 16U;
/// Two clocks that count whole milliseconds can differ by this much from rounding alone.
constexpr Nanos kClockRounding = 2 * kMillisecond;

/// Unsigned, because a real game's numbers may be any 64 bits.
std::uint64_t steps_between(std::int64_t earlier, std::int64_t later) {
  return static_cast<std::uint64_t>(later) - static_cast<std::uint64_t>(earlier);
}

}  // namespace

CommandMatcher::OpenCommand* CommandMatcher::find(std::int64_t number) {
  if (records_.empty()) return nullptr;
  const std::uint64_t steps_back = steps_between(number, records_.back().number);
  if (steps_back < consecutive_count_) return &records_[records_.size() - 1 - steps_back];
  const auto place = index_by_number_.find(number);
  return place != index_by_number_.end() ? &records_[place->second - closed_count_] : nullptr;
}

CommandMatcher::OpenCommand& CommandMatcher::open(const CommandEvent& command) {
  if (records_.size() == kMaxOpenCommands) close_oldest(true);
  if (consecutive_count_ > 0 && steps_between(records_.back().number, command.number) != 1) {
    for (std::size_t index = records_.size() - consecutive_count_; index < records_.size(); ++index)
      index_by_number_[records_[index].number] = closed_count_ + index;
    consecutive_count_ = 0;
  }
  ++consecutive_count_;
  static constexpr OpenCommand kUnusedRecord{};
  OpenCommand& record = records_.recycle_back();
  // Member by member, because g++ would build a whole record on the stack, and then stall on reading it back.
  record = kUnusedRecord;
  record.number = command.number;
  record.opened_ns = record.last_event_ns = command.time_ns;
  if (command.position) record.position.emplace(*command.position);
  record.is_measured = recorder_->measuring;
  return record;
}

CommandMatcher::Outcome CommandMatcher::predict(const CommandEvent& command) {
  OpenCommand* record = find(command.number);
  const bool is_recent = record != nullptr && command.time_ns - record->last_event_ns <= kRepeatTime;
  if (is_recent && record->is_predicted) return repeat(*record, command.time_ns);
  // The apply can come first if the server's clock is behind. If other pairs rule that out, an old record is from
  // before the numbers wrapped around.
  const bool was_applied_first = record != nullptr && !record->is_predicted && (is_recent || !has_timely_pair_);
  if (!was_applied_first) record = &open(command);
  record->is_predicted = true;
  record->predicted_effects = command.effects;
  recorder_->journal.add_prediction(client_, command);
  return was_applied_first ? measure_pair(*record, command, {command.number, record->opened_ns, record->position})
                           : Outcome();
}

CommandMatcher::Outcome CommandMatcher::apply(const CommandEvent& command) {
  OpenCommand* record = find(command.number);
  const bool was_applied = record != nullptr && record->is_applied;
  if (was_applied && command.time_ns - record->last_event_ns <= kRepeatTime) return repeat(*record, command.time_ns);
  if (record == nullptr || was_applied) record = &open(command);
  record->is_applied = true;
  record->applied_effects = command.effects;
  return record->is_predicted ? measure_pair(*record, {command.number, record->opened_ns, record->position}, command)
                              : Outcome();
}

CommandMatcher::Outcome CommandMatcher::repeat(OpenCommand& record, Nanos now_ns) {
  record.last_event_ns = now_ns;
  if (recorder_->measuring) ++mismatches_.repeats;
  return {.is_repeat = true};
}

CommandMatcher::Outcome CommandMatcher::measure_pair(OpenCommand& record, const CommandEvent& predicted,
                                                     const CommandEvent& applied) {
  const Nanos delay_ns = applied.time_ns - predicted.time_ns;
  const bool is_early = delay_ns < -kClockRounding;
  record.last_event_ns = std::max(predicted.time_ns, applied.time_ns);
  newest_paired_prediction_ns_ = std::max(newest_paired_prediction_ns_, predicted.time_ns);
  has_timely_pair_ |= !is_early;
  recorder_->journal.add_application(client_, predicted.time_ns, applied);
  if (!recorder_->measuring) return {.delay_ns = delay_ns};
  if (is_early) ++mismatches_.applied_early;
  MetricSet& metrics = recorder_->metrics(client_);
  TimelineStep& step = recorder_->timeline(client_);
  const double delay_ms = to_millis(std::max<Nanos>(delay_ns, 0));
  metrics.histogram("input_delay").add(delay_ms);
  step.input_delay_ms.merge({delay_ms, 1});
  if (predicted.position && applied.position) {
    const double error_m = distance(*predicted.position, *applied.position);
    metrics.histogram("prediction_error").add(error_m);
    step.worst_prediction_error_m = std::max(step.worst_prediction_error_m, error_m);
  }
  return {.delay_ns = delay_ns};
}

std::optional<Nanos> CommandMatcher::predicted_at_ns(std::int64_t number) {
  const OpenCommand* record = find(number);
  return record != nullptr ? std::optional(record->opened_ns) : std::nullopt;
}

void CommandMatcher::sent(std::int64_t first, std::int64_t next_first, bool arrives) {
  if (arrives && !records_.empty()) {
    first = std::max(first, carried_below_);
    for (std::size_t index = records_.size(); index > 0 && records_[index - 1].number >= first; --index)
      records_[index - 1].is_carried = true;
    carried_below_ = records_.back().number + 1;
  }
  no_resend_below_ = next_first;
  while (!records_.empty() && is_known_lost(records_.front())) close_oldest(true);
}

void CommandMatcher::dropped(std::int64_t number) {
  OpenCommand* record = find(number);
  if (record == nullptr) return;
  record->was_dropped_by_full_queue = true;
  recorder_->journal.add_full_queue(client_, number, record->opened_ns);
}

void CommandMatcher::close_through(std::int64_t number) {
  while (!records_.empty() && records_.front().number <= number) close_oldest(true);
}

void CommandMatcher::close_those_before(Nanos time_ns, Nanos overdue_before_ns) {
  while (!records_.empty() && (records_.front().opened_ns < time_ns || is_known_lost(records_.front()))) {
    const OpenCommand& record = records_.front();
    close_oldest(record.is_applied || is_known_lost(record) ||
                 record.opened_ns < std::max(newest_paired_prediction_ns_, overdue_before_ns));
  }
}

void CommandMatcher::close_oldest(bool counts_in_metrics) {
  const OpenCommand& record = records_.front();
  if (record.is_measured && !record.is_predicted) {
    ++mismatches_.never_predicted;
  } else if (record.is_measured && counts_in_metrics) {
    MetricSet& metrics = recorder_->metrics(client_);
    metrics.ratio("inputs_lost").count(!record.is_applied);
    metrics.ratio("inputs_overflowed").count(record.was_dropped_by_full_queue);
    if (record.position) recorder_->add_effects(client_, record.predicted_effects, record.applied_effects);
  }
  if (consecutive_count_ == records_.size()) {
    --consecutive_count_;
  } else if (const auto place = index_by_number_.find(record.number);
             place != index_by_number_.end() && place->second == closed_count_) {
    index_by_number_.erase(place);
  }
  records_.pop_front();
  ++closed_count_;
}

}  // namespace netplay
