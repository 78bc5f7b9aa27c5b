#include "harness/world/host_world.h"

#include "netem/base/ring.h"

namespace netplay {

HostWorld::HostWorld(const Scenario& scenario, std::uint64_t seed)
    : schema_(scenario.schema),
      contents_seed_(derive_seed(seed, "field contents")),
      world_(scenario, seed, true),
      table_(schema_),
      declared_(schema_, derive_seed(seed, "entities")),
      join_numbers_(scenario.player_count()),
      drift_since_move_m_(scenario.player_count()) {}

void HostWorld::add_player(std::uint32_t player) {
  join_numbers_[player] = ++last_join_number_;
  world_.add_player(player);
  settle_into_table(player);
  notify_listener({.type = WorldCall::Type::kJoin, .player = player});
}

void HostWorld::remove_player(std::uint32_t player) {
  join_numbers_[player] = 0;
  world_.remove_player(player);
  table_.place(player, 0, {});
  notify_listener({.type = WorldCall::Type::kLeave, .player = player});
}

void HostWorld::displace(std::uint32_t player, const Vec3& by) {
  schema_.player().position.set(table_.values(player), table_.position(player) + by);
  world_.restore(0, player, table_.values(player));
  // The scenario caused this movement, so it must not count as the game moving a player.
  const PlayerTravel before = travel_;
  settle_into_table(player);
  travel_ = before;
  notify_listener({.type = WorldCall::Type::kDisplace, .player = player, .vector = by});
}

void HostWorld::overwrite(std::uint32_t player, const Word* words) {
  schema_.player().layout.dequantize(words, table_.values(player));
  world_.restore(0, player, table_.values(player));
  notify_listener({.type = WorldCall::Type::kOverwrite, .player = player, .words = words});
}

void HostWorld::settle(std::uint32_t slot) {
  settle_into_table(slot);
  notify_listener({.type = WorldCall::Type::kSettle, .slot = slot});
}

void HostWorld::settle_into_table(std::uint32_t slot) {
  const std::uint32_t kind_index = schema_.kind_of_slot[slot];
  const Kind& kind = schema_.kinds[kind_index];
  if (kind_index == 0 && join_numbers_[slot] == 0) return;
  double* values = table_.values(slot);
  const Stepper::Settled settled = world_.settle(slot, values, table_.staged_words(slot));
  const double* saved = world_.unrounded().data();
  std::uint64_t identity = settled.identity;
  if (kind_index == 0) {
    if (identity == 0)
      throw OutsideError("the game's save says that a player does not exist; only remove_player may end one");
    identity |= std::uint64_t{join_numbers_[slot]} << 32U;
  }
  if (identity != 0 && !settled.is_known_in_range) count_values_out_of_range(kind, slot, saved);
  // An entity without a position is placed at infinity, which makes it relevant to every client.
  constexpr Vec3 kNowhere{std::numeric_limits<double>::infinity(), 0, 0};
  const Vec3 position = kind.position.exists() ? kind.position.of_values(values) : kNowhere;
  if (kind_index == 0 && identity == table_.identity(slot))
    add_travel(slot, table_.position(slot), kind.position.of_values(saved), position);
  table_.place(slot, identity, position);
}

void HostWorld::add_travel(std::uint32_t player, const Vec3& from, const Vec3& intended, const Vec3& rounded) {
  const auto distance_to = [&](const Vec3& to) {
    return std::abs(to.x - from.x) + std::abs(to.y - from.y) + std::abs(to.z - from.z);
  };
  const double intended_m = distance_to(intended);
  Vec3& drift_m = drift_since_move_m_[player];
  drift_m = drift_m + (rounded - from);
  if (std::abs(drift_m.x) + std::abs(drift_m.z) > kMinTravelMetres) {
    ++travel_.moves_on_ground;
    ++travel_.moves;
    drift_m = {};
  } else if (std::abs(drift_m.y) > kMinTravelMetres) {
    ++travel_.moves;
    drift_m.y = 0;
  }
  travel_.intended_m += intended_m;
  if (rounded == from) travel_.rounded_away_m += intended_m;
}

void HostWorld::count_values_out_of_range(const Kind& kind, std::uint32_t slot, const double* values) {
  const Layout& layout = kind.layout;
  for (const Field& field : layout.game_fields()) {
    for (const double value : std::span(values + field.first_value, field.value_count)) {
      const double slack = field.spec.precision / 2;
      if (std::isfinite(value) &&
          (!field.is_ranged() || (value >= field.spec.min - slack && value <= field.spec.max + slack)))
        continue;
      ++out_of_range_.count;
      std::string& first = std::isfinite(value) ? out_of_range_.first : out_of_range_.first_non_finite;
      if (first.empty())
        first = fmt::format("{} {}'s {}, at tick {}", kind.name, slot - kind.first_slot, field.spec.name,
                            call_site().tick.load());
    }
  }
}

void HostWorld::settle_game() {
  settle_all_into_table();
  notify_listener({.type = WorldCall::Type::kSettleGame});
}

[[gnu::flatten]] void HostWorld::settle_all_into_table() {
  for (std::uint32_t slot = 0, end = game_slot_count(schema_); slot < end; ++slot) settle_into_table(slot);
}

void HostWorld::step(double seconds) {
  world_.step();
  settle_all_into_table();
  for (const Kind& kind : schema_.kinds)
    if (kind.motion) declared_.advance(kind, seconds, table_);
  notify_listener({.type = WorldCall::Type::kStep});
}

void HostWorld::hit(std::uint32_t shooter, std::uint32_t slot, const Vec3& direction) {
  if (schema_.kind_of_slot[slot] >= schema_.game_kind_count) return;
  world_.hit(shooter, slot, direction);
  notify_listener({.type = WorldCall::Type::kHit, .player = shooter, .slot = slot, .vector = direction});
}

void HostWorld::save_into(WorldState& state, bool with_bytes) {
  refill(state.placements, table_.placements().data(), table_.placements().size());
  refill(state.values, table_.all_values().data(), table_.all_values().size());
  if (with_bytes) world_.save_world(state.bytes);
}

void HostWorld::load(const WorldState& state) {
  std::ranges::copy(state.values, table_.values(0));
  for (std::uint32_t slot = 0; slot < state.placements.size(); ++slot) {
    const bool exists = state.placements[slot].generation != 0;
    if (exists || table_.generation(slot) != 0) world_.restore(slot, exists ? table_.values(slot) : nullptr);
    table_.place(slot, exists ? std::max<std::uint64_t>(table_.identity(slot), 1) : 0, state.placements[slot].position);
  }
  world_.load_world(state.bytes);
}

void HostWorld::stage_snapshot(double seconds) {
  for (std::size_t index = 0; index < schema_.kinds.size(); ++index) {
    const Kind& kind = schema_.kinds[index];
    const bool staged_when_settled = world_.snaps_state() && !kind.motion && !kind.layout.is_all_ranged;
    if (staged_when_settled && kind.layout.scenario_fields().empty()) continue;
    Staged& whole_kind = staged_kinds_[index];
    if (kind.is_static() && whole_kind.is_current(table_.occupant_changes(index), seconds)) continue;
    whole_kind = {table_.occupant_changes(index), HUGE_VAL};
    for (std::uint32_t slot = kind.first_slot; slot < kind.end_slot(); ++slot) {
      if (table_.generation(slot) == 0) continue;
      Staged& staged = staged_[slot];
      const std::uint64_t identity = table_.identity(slot);
      if (!staged_when_settled && (staged.identity != identity || !kind.is_static()))
        kind.layout.quantize(table_.values(slot), table_.staged_words(slot));
      if (!staged.is_current(identity, seconds))
        staged = {identity, kind.layout.synthesize(derive_seed(contents_seed_ + identity, slot), seconds,
                                                   table_.staged_words(slot))};
      whole_kind.unchanged_until_seconds = std::min(whole_kind.unchanged_until_seconds, staged.unchanged_until_seconds);
    }
  }
}

}  // namespace netplay
