#pragma once

#include <unordered_map>

#include "harness/observer/recorder.h"

namespace netplay {

/// Pairs each command that one client predicted with the same command as the authority applied it, and measures input
/// delay, input loss and prediction error. Numbers may have gaps, come out of order, wrap around or restart. A command
/// is "open" from its first event until it is counted as applied or lost.
class CommandMatcher {
 public:
  /// A number that is seen again within this time is a repeat, as in a replay. After this time, it is a new command.
  static constexpr Nanos kRepeatTime = kSecond;

  struct Outcome {                    ///< What a `predict` or `apply` event turned out to be.
    bool is_repeat = false;           ///< The same event was seen within kRepeatTime, so this one is ignored.
    std::optional<Nanos> delay_ns{};  ///< From predict to apply. Only the event that completes the pair sets it.
  };
  /// Counts of inconsistent events after the warm-up. Only a real game's probes can have any.
  struct Mismatches {
    std::uint64_t repeats = 0;          ///< Events that repeated a command's number within kRepeatTime.
    std::uint64_t applied_early = 0;    ///< Commands applied over 2 ms before they were predicted.
    std::uint64_t never_predicted = 0;  ///< Commands applied with no matching predict event.
  };

  CommandMatcher(Recorder& recorder, std::uint32_t client) : recorder_(&recorder), client_(client) {}

  Outcome predict(const CommandEvent& command);  ///< Records that the client predicted this command.
  Outcome apply(const CommandEvent& command);    ///< Records that the authority applied this command.
  /// The time of a command's first event, which is normally its prediction. Returns nullopt if it is not being tracked.
  std::optional<Nanos> predicted_at_ns(std::int64_t number);
  /// The number of the oldest command that is not yet counted as applied or lost, or INT64_MAX if there is none.
  std::int64_t first_open_number() const { return records_.empty() ? INT64_MAX : records_.front().number; }
  const Mismatches& mismatches() const { return mismatches_; }

  /// A packet carried the commands from `first` to the newest. No later packet will carry any below `next_first`.
  void sent(std::int64_t first, std::int64_t next_first, bool arrives);  ///< `arrives` is false if the packet is lost.
  /// The host dropped this command because its queue was full.
  void dropped(std::int64_t number);

  /// Stops tracking the commands up to `number`, and counts unapplied ones as lost. The host must apply them in order.
  void close_through(std::int64_t number);
  /// Closes the commands opened before `time_ns`. One that may still be in flight is left out of the metrics, unless it
  /// was predicted before `overdue_before_ns`: then it counts as lost. Commands known to be lost are closed too.
  void close_those_before(Nanos time_ns, Nanos overdue_before_ns);

 private:
  struct OpenCommand {  ///< A command that was predicted or applied, and that the loss metrics have not yet counted.
    std::int64_t number = 0;
    Nanos opened_ns = 0;               ///< The time of the command's first event, whether predict or apply.
    Nanos last_event_ns = 0;           ///< The time of the command's latest event.
    std::optional<Vec3> position{};    ///< The position in the command's first event.
    EffectMask predicted_effects = 0;  ///< The one-time effects, such as a sound, that the client played.
    EffectMask applied_effects = 0;    ///< The one-time effects that the command triggered on the authority.
    bool is_measured = false;          ///< The command was opened in the measured time, after the warm-up.
    bool is_predicted = false;
    bool is_applied = false;
    bool is_carried = false;  ///< A packet that gets through the link has carried it.
    bool was_dropped_by_full_queue = false;
  };

  OpenCommand* find(std::int64_t number);             ///< The newest open command with this number, or null.
  OpenCommand& open(const CommandEvent& command);     ///< Starts to track a command, at its first event.
  Outcome repeat(OpenCommand& record, Nanos now_ns);  ///< Counts a duplicate event, and returns `is_repeat`.
  /// Records the input delay and the prediction error of a command that has now been both predicted and applied.
  Outcome measure_pair(OpenCommand& record, const CommandEvent& predicted, const CommandEvent& applied);
  /// Whether the host's full queue dropped the command, or all its packets were lost and it will not be sent again.
  bool is_known_lost(const OpenCommand& record) const {
    return record.was_dropped_by_full_queue || (!record.is_carried && record.number < no_resend_below_);
  }
  void close_oldest(bool counts_in_metrics);  ///< Removes the oldest command. If true, adds it to the loss metrics.

  Recorder* recorder_;
  std::uint32_t client_;
  Ring<OpenCommand> records_;       ///< The commands that are not yet counted as applied or lost, oldest first.
  std::uint64_t closed_count_ = 0;  ///< How many records have been removed from the front of `records_`.
  /// This many of the newest records have consecutive numbers, so `find` locates them by subtraction.
  std::size_t consecutive_count_ = 0;
  /// For each record before the consecutive ones, by command number: its index in `records_` plus `closed_count_`.
  std::unordered_map<std::int64_t, std::uint64_t> index_by_number_;
  Nanos newest_paired_prediction_ns_ = -kNever;  ///< When the newest applied command was predicted.
  bool has_timely_pair_ = false;  ///< Some command was applied after its prediction, or at most 2 ms before.
  std::int64_t no_resend_below_ = INT64_MIN;  ///< The client will never again send a command with a lower number.
  std::int64_t carried_below_ = INT64_MIN;    ///< Commands with lower numbers need no further update of `is_carried`.
  Mismatches mismatches_;                     ///< Counts of repeated, early and unmatched events.
};

}  // namespace netplay
