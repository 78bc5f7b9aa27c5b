#include "harness/observer/input_history.h"

namespace netplay {

InputHistory::InputHistory(const Scenario& scenario)
    : scenario_(scenario),
      oldest_ns_(15 * kSecond + scenario.interpolation.max_delay_ns),
      joined_ns_(scenario.player_count()),
      sampled_ns_(scenario.player_count()) {
  // A client's turn may come up to a second after the host's.
  const Nanos kept_ns = std::min(oldest_ns_ + kSecond, scenario.measured.until_ns);
  ticks_kept_ = 2 + round_to_whole(to_seconds(kept_ns) * scenario.rates.tick_hz);
  past_ns_.reserve(static_cast<std::size_t>(ticks_kept_) * sampled_ns_.size());
}

void InputHistory::tick_finished() {
  if (ticks_recorded_ < ticks_kept_)
    past_ns_.insert(past_ns_.end(), sampled_ns_.begin(), sampled_ns_.end());
  else
    std::ranges::copy(sampled_ns_, past_ns_.begin() + ticks_recorded_ % ticks_kept_ * std::ssize(sampled_ns_));
  ++ticks_recorded_;
}

std::optional<Nanos> InputHistory::age_ns(std::uint32_t player, Nanos shown_ns, Nanos now_ns) const {
  if (now_ns - shown_ns > oldest_ns_) return now_ns - shown_ns;
  const Rates& rates = scenario_.rates;
  // The microsecond makes up for a tick's time that was rounded down.
  const std::int64_t tick = std::clamp<std::int64_t>(
      static_cast<std::int64_t>(to_seconds(shown_ns + kMicrosecond) * rates.tick_hz), 0, ticks_recorded_ - 1);
  const Nanos sampled_ns = past_ns_[static_cast<std::size_t>(tick % ticks_kept_) * sampled_ns_.size() + player];
  // Between two ticks, interpolation shows a part of the next command too.
  const Nanos age_ns = now_ns - sampled_ns - (shown_ns - rates.time_of_tick(tick));
  if (sampled_ns <= joined_ns_[player] && age_ns < scenario_.overdue_ns()) return std::nullopt;
  return age_ns;
}

}  // namespace netplay
