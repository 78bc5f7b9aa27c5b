#include "harness/observer/input_history.h"

namespace netplay {

InputHistory::InputHistory(const Scenario& scenario)
    : scenario_(scenario),
      oldest_ns_(15 * kSecond + scenario.interpolation.max_delay_ns),
      // A client's turn may come up to a second after the host's.
      ticks_kept_(2 + round_to_whole(to_seconds(oldest_ns_ + kSecond) * scenario.rates.tick_hz)),
      joined_ns_(scenario.player_count()),
      sampled_ns_(scenario.player_count()) {}

void InputHistory::tick_finished(std::int64_t tick) {
  if (std::ssize(past_ns_) == ticks_kept_) past_ns_.pop_front();
  past_ns_.push_back(sampled_ns_);
  newest_tick_ = tick;
}

std::optional<Nanos> InputHistory::age_ns(std::uint32_t player, Nanos shown_ns, Nanos now_ns) const {
  if (now_ns - shown_ns > oldest_ns_) return now_ns - shown_ns;
  const Rates& rates = scenario_.rates;
  // The microsecond makes up for a tick's time that was rounded down.
  const auto shown_tick = static_cast<std::int64_t>(to_seconds(shown_ns + kMicrosecond) * rates.tick_hz);
  const std::int64_t oldest_tick = newest_tick_ + 1 - std::ssize(past_ns_);
  const std::int64_t tick = std::clamp(shown_tick, oldest_tick, newest_tick_);
  const Nanos sampled_ns = past_ns_[static_cast<std::size_t>(tick - oldest_tick)][player];
  // Between two ticks, interpolation shows a part of the next command too.
  const Nanos age_ns = now_ns - sampled_ns - (shown_ns - rates.time_of_tick(tick));
  if (sampled_ns <= joined_ns_[player] && age_ns < scenario_.overdue_ns()) return std::nullopt;
  return age_ns;
}

}  // namespace netplay
