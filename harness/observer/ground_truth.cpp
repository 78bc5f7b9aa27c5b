#include "harness/observer/ground_truth.h"

namespace netplay {

GroundTruth::GroundTruth(const Scenario& scenario)
    : schema_(scenario.schema), ticks_per_nano_(1 / scenario.rates.tick_ns()) {
  constexpr double kMaxHistoryBytes = 512e6;
  constexpr Nanos kMaxHistoryTime = 120 * kSecond;
  const Nanos expected_lag_ns = scenario.longest_delay_ns + scenario.interpolation.max_delay_ns;
  ticks_kept_ = 4 + round_to_whole(static_cast<double>(2 * expected_lag_ns + 200 * kMillisecond) * ticks_per_nano_);
  const double affordable_ticks = kMaxHistoryBytes / (sizeof(Placement) * static_cast<double>(schema_.slot_count()));
  max_ticks_kept_ =
      std::max(ticks_kept_.load(), round_to_whole(std::min(affordable_ticks, kMaxHistoryTime * ticks_per_nano_)));
  // A client's lag normally grows slowly, but a stall before its first snapshot makes it jump. So allow for that now.
  const double held_ticks = static_cast<double>(scenario.longest_hold_ns) * ticks_per_nano_;
  ticks_kept_ = std::min(ticks_kept_ + round_to_whole(held_ticks), max_ticks_kept_);
}

void GroundTruth::record(std::int64_t tick, const EntityTable& table) {
  while (std::ssize(history_) >= ticks_kept_) history_.pop_front();
  TickState& state = history_.recycle_back();
  state.placements.assign(table.placements().begin(), table.placements().end());
  for (const Kind& kind : schema_.kinds) {
    if (!kind.rotation_field) continue;
    state.rotations.resize(schema_.slot_count());
    for (std::uint32_t slot = kind.first_slot; slot < kind.end_slot(); ++slot) {
      const double* parts = table.values(slot) + kind.layout.fields[*kind.rotation_field].first_value;
      state.rotations[slot] = {parts[0], parts[1], parts[2], parts[3]};
    }
  }
  newest_tick_ = tick;
}

std::optional<GroundTruth::Between> GroundTruth::at(Nanos moment_ns) {
  if (moment_ns < 0) return std::nullopt;
  const double ticks = static_cast<double>(moment_ns) * ticks_per_nano_;
  const auto tick = static_cast<std::int64_t>(ticks);
  const std::int64_t back = newest_tick_ - tick;
  const std::int64_t wanted = std::min(2 * back, max_ticks_kept_);
  for (std::int64_t kept = ticks_kept_; kept < wanted && !ticks_kept_.compare_exchange_weak(kept, wanted);) {
  }
  if (back >= std::ssize(history_)) return std::nullopt;
  return Between{state_at(tick).placements.data(), state_at(tick + 1).placements.data(),
                 ticks - static_cast<double>(tick), tick};
}

}  // namespace netplay
