#pragma once

#include "harness/scenario/scenario.h"
#include "netem/base/ring.h"

namespace netplay {

struct QueuedCommand {      ///< One tick's input from a player, which waits on the host to be applied.
  std::int64_t number = 0;  ///< The command's sequence number. A client makes one command each tick.
  std::vector<Word> words;  ///< The input, as CommandCodec packs it.
  /// If the command may shoot: the moment that the player was viewing, in the host's ticks.
  std::optional<double> claimed_tick;
};

/// The host's jitter buffer for one player's commands. With pacing, the player earns one credit a tick and spends one
/// on each command, so it can catch up after a gap but cannot run faster than the host's clock.
class InputQueue {
 public:
  InputQueue(const InputSettings& settings, const Rates& rates)
      : settings_(settings),
        ticks_per_packet_(static_cast<int>(std::ceil(rates.tick_hz / rates.input_hz - 1e-9))),
        ticks_to_wait_(settings.target_depth - 1),
        reported_depth_(static_cast<std::uint32_t>(settings.target_depth)) {}

  /// False for a duplicate, and for a command that a newer one has overtaken.
  bool is_new(std::int64_t number) const { return number > newest_seen_; }
  std::int64_t newest_seen() const { return newest_seen_; }  ///< The highest command number pushed, or -1.
  struct Admission {                                         ///< The result of `push`.
    QueuedCommand* command = nullptr;  ///< The entry for the caller to fill in. Null if the new command was dropped.
    std::int64_t dropped = -1;         ///< The number of the command that a full queue dropped, or -1.
  };

  /// Queues an entry for the command with this number. A full queue drops the new command, or the oldest if so set.
  Admission push(std::int64_t number) {
    newest_seen_ = number;
    Admission admission;
    if (std::ssize(commands_) >= settings_.queue_commands) {
      if (!settings_.drops_oldest) return {.dropped = number};
      admission.dropped = commands_.front().number;
      commands_.pop_front();
    }
    admission.command = &commands_.recycle_back();
    admission.command->number = number;
    return admission;
  }

  /// Starts a tick: grants credits and samples the depth. Returns false, so that nothing is applied, until the first
  /// command has arrived and then waited for `target_depth` - 1 ticks.
  bool begin_tick() {
    if (newest_seen_ < 0) return false;
    if (ticks_to_wait_ > 0) {
      --ticks_to_wait_;
      return false;
    }
    credits_ = settings_.paced ? std::min(credits_ + 1, settings_.credits) : settings_.credits;
    min_depth_ = ticks_watched_ == 0 ? depth() : std::min(min_depth_, depth());
    if (++ticks_watched_ >= ticks_per_packet_) {
      reported_depth_ = static_cast<std::uint32_t>(min_depth_);
      ticks_watched_ = 0;
    }
    return true;
  }

  std::size_t depth() const { return commands_.size(); }  ///< How many commands are waiting.
  const QueuedCommand& waiting(std::size_t place) const { return commands_[place]; }  ///< Place 0 is the oldest.
  bool can_take() const { return credits_ > 0 && !commands_.empty(); }  ///< Whether a command may run this tick.

  /// Removes the oldest command and spends a credit. The reference is valid until the next push.
  const QueuedCommand& take() {
    const QueuedCommand& command = commands_.front();
    commands_.pop_front();
    --credits_;
    last_applied_ = command.number;
    return command;
  }

  void spend_credit() { --credits_; }  ///< For a command that the host makes up when the queue is empty.

  std::int64_t last_applied() const { return last_applied_; }  ///< The number of the last command taken, or -1.
  /// The minimum depth over the ticks between two input packets. The client sets its time dilation from it.
  std::uint32_t reported_depth() const { return reported_depth_; }

 private:
  const InputSettings& settings_;
  int ticks_per_packet_;  ///< The ticks between two of the client's input packets, rounded up.
  int ticks_to_wait_;     ///< The ticks left before the first command is applied, so that the queue can fill.
  Ring<QueuedCommand> commands_;
  std::int64_t newest_seen_ = -1;
  std::int64_t last_applied_ = -1;
  int credits_ = 0;               ///< How many more commands the host may apply in this tick.
  int ticks_watched_ = 0;         ///< The ticks since `reported_depth_` was last updated.
  std::size_t min_depth_ = 0;     ///< The lowest queue depth since `reported_depth_` was last updated.
  std::uint32_t reported_depth_;  ///< The last complete `min_depth_`, for snapshots. At first it is the target depth.
};

}  // namespace netplay
