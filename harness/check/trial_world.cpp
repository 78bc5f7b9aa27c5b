#include "harness/check/trial_world.h"

namespace netplay {
namespace {

constexpr double kUnwritten = std::numeric_limits<double>::quiet_NaN();

std::optional<std::string> fault_in_value(const Field& field, double value, bool checks_range) {
  if (std::isnan(value)) return "is NaN, or save did not write it";
  if (std::isinf(value)) return "is infinite";
  if (!checks_range || field.spec.type == FieldType::kQuaternion) return std::nullopt;
  const FieldSpec& spec = field.spec;
  const bool bytes = spec.type == FieldType::kBytes;
  const double lowest = bytes ? 0 : field.from_step(0);
  const double highest = bytes ? 255 : field.from_step(field.to_step(std::numeric_limits<double>::infinity()));
  const double slack = bytes ? 0 : spec.precision / 2;
  if (value >= lowest - slack && value <= highest + slack) return std::nullopt;
  return fmt::format("is {}, outside its declared range of {} to {}", value, bytes ? 0 : spec.min,
                     bytes ? 255 : spec.max);
}

}  // namespace

TrialWorld::TrialWorld(const Scenario& scenario, std::uint64_t seed, const std::optional<TrialClient>& client)
    : schema_(scenario.schema), world_(scenario, seed, !client), scratch_values_(world_.unrounded().size()) {
  for (std::uint32_t slot = 0; slot < game_slot_count(schema_); ++slot) {
    first_values_.push_back(saved_.values.size());
    saved_.values.resize(saved_.values.size() + schema_.kind_at(slot).layout.value_count);
  }
  saved_.exists.resize(slot_count());
  if (client) own_player_ = client->player;
  const bool joins_in_order = !client || client->joins_as_on_host;
  if (!joins_in_order) world_.add_player(*own_player_);
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player)
    if (joins_in_order || (player != own_player_ && simulates(player))) world_.add_player(player);
  for (std::uint32_t player = 0; joins_in_order && player < scenario.player_count(); ++player)
    if (!simulates(player)) world_.remove_player(player);
}

void TrialWorld::remove_players() {
  for (std::uint32_t player = 0; player < schema_.player().capacity; ++player) world_.remove_player(player);
}

void TrialWorld::step(TickPlan& plan, const SavedWorld* before, bool replaying) {
  for (std::uint32_t player = 0; player < schema_.player().capacity; ++player) {
    if (!is_host_or_own_player(player)) continue;
    world_.apply_input(player, &plan.inputs[std::size_t{player} * schema_.input.value_count], replaying);
    if (before == nullptr) continue;
    const auto position_before = [&](std::uint32_t slot) {
      return before->exists[slot] != 0 ? std::optional(position_of(*before, slot)) : std::nullopt;
    };
    for (const Shot& shot : world_.shots())
      if (const auto victim = shot.first_hit(schema_, player, position_before))
        plan.hits.push_back({player, *victim, shot.direction});
  }
  world_.step();
}

const SavedWorld& TrialWorld::tick(TickPlan& plan, const SavedWorld* before, bool replaying) {
  step(plan, before, replaying);
  settle();
  // The first `settle` has clamped any bad value, so a second one would hide it.
  if (own_player_ || plan.hits.empty() || bad_value()) return saved_;
  for (const TickPlan::Hit& hit : plan.hits) world_.hit(hit.shooter, hit.slot, hit.direction);
  return settle();
}

const SavedWorld& TrialWorld::read_entities(bool settles) {
  const std::span<double> written = world_.unrounded();
  for (std::uint32_t slot = 0; slot < slot_count(); ++slot) {
    if (!simulates(slot)) continue;
    const std::size_t value_count = schema_.kind_at(slot).layout.value_count;
    std::fill_n(written.begin(), value_count + 1, kUnwritten);
    const std::uint32_t identity =
        settles ? world_.settle(slot, scratch_values_.data()).identity : world_.save(slot, written.data());
    saved_.exists[slot] = identity != 0 ? 1 : 0;
    std::copy_n(written.begin(), value_count, &saved_.values[first_values_[slot]]);
    if (!overrun_slot_ && !std::isnan(written[value_count])) overrun_slot_ = slot;
  }
  return saved_;
}

void TrialWorld::restore(const SavedWorld& state) {
  for (std::uint32_t slot = 0; slot < slot_count(); ++slot) {
    if (!simulates(slot)) continue;
    if (state.exists[slot] != 0)
      world_.restore_settled(slot, values_of(state, slot).data());
    else if (saved_.exists[slot] != 0)
      world_.restore(slot, nullptr);
  }
}

std::optional<Flaw> TrialWorld::bad_value() const {
  if (overrun_slot_) return Flaw{schema_.name_of(*overrun_slot_), "save writes more values than its kind declares"};
  for (std::uint32_t slot = 0; slot < slot_count(); ++slot) {
    if (!is_host_or_own_player(slot)) continue;
    if (saved_.exists[slot] == 0) {
      if (schema_.kind_of_slot[slot] != 0) continue;
      return Flaw{schema_.name_of(slot), "save says that it does not exist, but only remove_player may end a player"};
    }
    for (const Field& field : schema_.kind_at(slot).layout.game_fields()) {
      for (std::uint32_t part = 0; part < field.value_count; ++part) {
        // Ranges are checked only on the host, because a client may lack the wall that keeps its player in range.
        const auto fault = fault_in_value(field, values_of(saved_, slot)[field.first_value + part], !own_player_);
        if (fault) return Flaw{schema_.name_of(slot, &field, part), *fault};
      }
    }
  }
  return std::nullopt;
}

std::optional<Flaw> TrialWorld::compare(const SavedWorld& expected, bool exactly) const {
  for (std::uint32_t slot = 0; slot < slot_count(); ++slot) {
    if (!is_host_or_own_player(slot)) continue;
    if (saved_.exists[slot] != expected.exists[slot]) {
      return Flaw{schema_.name_of(slot),
                  expected.exists[slot] != 0 ? "existed, and then did not" : "did not exist, and then did"};
    }
    if (saved_.exists[slot] == 0) continue;
    for (const Field& field : schema_.kind_at(slot).layout.game_fields()) {
      const double* first = &values_of(expected, slot)[field.first_value];
      const double* second = &values_of(saved_, slot)[field.first_value];
      for (std::uint32_t part = 0; part < field.value_count; ++part) {
        if (exactly ? first[part] == second[part] : field.nearly_equal(first, second, part)) continue;
        return Flaw{schema_.name_of(slot, &field, part),
                    fmt::format("was {} the first time, and is {} now", first[part], second[part])};
      }
    }
  }
  return std::nullopt;
}

}  // namespace netplay
