#include "harness/snapshot/input_queue.h"

namespace netplay {

InputQueue::InputQueue(const InputSettings& settings, const Rates& rates)
    : settings_(settings),
      ticks_per_packet_(static_cast<int>(std::ceil(rates.tick_hz / rates.input_hz - 1e-9))),
      ticks_to_wait_(settings.target_depth - 1),
      reported_depth_(static_cast<std::uint32_t>(settings.target_depth)) {}

InputQueue::Admission InputQueue::push(std::int64_t number) {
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

bool InputQueue::begin_tick() {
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

const QueuedCommand& InputQueue::take() {
  const QueuedCommand& command = commands_.front();
  commands_.pop_front();
  --credits_;
  last_applied_ = command.number;
  return command;
}

}  // namespace netplay
