#include "harness/snapshot/lag_compensation.h"

namespace netplay {

LagCompensation::LagCompensation(const LagCompensationSettings& settings, const Rates& rates, const Schema& schema)
    : settings_(settings),
      schema_(schema),
      tick_ns_(rates.tick_ns()),
      rows_(settings.enabled
                ? 1 + static_cast<std::int64_t>(std::ceil(static_cast<double>(settings.history_ns) / tick_ns_ - 1e-6))
                : 1),
      column_of_slot_(schema.slot_count(), RewoundBodies::kNoColumn) {
  for (std::uint32_t slot = 0; slot < schema.slot_count(); ++slot) {
    if (!schema.kind_at(slot).compensated) continue;
    column_of_slot_[slot] = static_cast<std::uint32_t>(compensated_slots_.size());
    compensated_slots_.push_back(slot);
  }
  ring_.resize(static_cast<std::size_t>(rows_) * compensated_slots_.size());
}

void LagCompensation::capture(std::int64_t tick, std::span<const Placement> placements) {
  ensure(open_rewinds_ == 0, "no tick is captured during a rewind");
  const Placement* before = positions_at_tick(tick + rows_ - 1);
  Placement* now = ring_.data() + (positions_at_tick(tick) - ring_.data());
  for (std::size_t column = 0; column < compensated_slots_.size(); ++column) {
    const Placement& body = placements[compensated_slots_[column]];
    if (body.generation != before[column].generation) [[unlikely]] {
      counts_.adopted_bodies += body.generation != 0 ? 1 : 0;
      counts_.released_bodies += before[column].generation != 0 ? 1 : 0;
    }
    now[column] = body;
  }
  newest_tick_ = tick;
  ++counts_.captured_ticks;
}

LagCompensation::Rewind LagCompensation::rewind(std::optional<double> claimed_tick, Nanos round_trip_ns) {
  const auto present = static_cast<double>(newest_tick_);
  if (!settings_.enabled || !claimed_tick) return {*this, present, false};
  const double max_rewind_ticks = static_cast<double>(settings_.max_rewind_ns) / tick_ns_;
  const double round_trip_ticks = static_cast<double>(round_trip_ns) / tick_ns_;
  const double allowed_ticks =
      settings_.strict ? std::min(max_rewind_ticks, round_trip_ticks + 2) : max_rewind_ticks + round_trip_ticks;
  const double oldest = std::max({present - allowed_ticks, present - static_cast<double>(rows_ - 1), 0.0});
  const double granted = std::clamp(*claimed_tick, oldest, present);
  const bool clamped = granted != *claimed_tick;
  if (clamped) ++counts_.clamped_claims;
  return {*this, granted, clamped};
}

LagCompensation::Rewind::Rewind(LagCompensation& owner, double tick, bool clamped)
    : owner_(owner),
      tick_(tick),
      clamped_(clamped),
      bodies_{&owner.schema_,
              owner.column_of_slot_,
              owner.positions_at_tick(owner.newest_tick_),
              owner.positions_at_tick(static_cast<std::int64_t>(tick)),
              owner.positions_at_tick(std::min(static_cast<std::int64_t>(tick) + 1, owner.newest_tick_)),
              tick - std::floor(tick)} {
  ++owner_.open_rewinds_;
}

}  // namespace netplay
