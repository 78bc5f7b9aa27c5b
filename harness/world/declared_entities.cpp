#include "harness/world/declared_entities.h"

namespace netplay {
namespace {

/// Reflects a coordinate back inside the walls, and reverses the velocity once for each bounce.
void bounce(double& position, double& velocity, double half_extent_m) {
  if (std::abs(position) <= half_extent_m) return;
  const std::int64_t bounces = round_to_whole(position / (2 * half_extent_m));
  position -= static_cast<double>(bounces) * 2 * half_extent_m;
  if (bounces % 2 == 0) return;
  position = -position;
  velocity = -velocity;
}

Vec3 random_velocity(Random& random, double speed) {
  const SineCosine turn = sine_cosine(random.between(-kPi, kPi));
  return {speed * turn.cosine, 0, speed * turn.sine};
}

}  // namespace

DeclaredEntities::DeclaredEntities(const Schema& schema, std::uint64_t seed)
    : seed_(seed), half_extent_m_(schema.half_extent_m()), legs_(schema.slot_count()) {}

// Spawned entities reuse their slots round-robin. Spawning begins before time 0, so a run starts in the steady state.
void DeclaredEntities::advance(const Kind& kind, double seconds, EntityTable& table) {
  const Motion& motion = *kind.motion;
  const std::uint32_t spawning_slots = kind.capacity - motion.standing_count;
  const double phase = spawning_slots == 0 ? 0 : to_unit_interval(derive_seed(seed_, kind.name));
  const auto newest_spawn = static_cast<std::int64_t>(seconds * motion.spawn_rate_hz + phase) + spawning_slots;
  const bool has_settled = kind.is_static() && motion.standing_count > 0 && table.identity(kind.first_slot) != 0;
  for (std::uint32_t index = has_settled ? motion.standing_count : 0; index < kind.capacity; ++index) {
    const std::uint32_t slot = kind.first_slot + index;
    std::uint64_t identity = 1;
    double born_seconds = 0;
    if (index >= motion.standing_count) {
      const std::int64_t spawn = newest_spawn - (newest_spawn - (index - motion.standing_count)) % spawning_slots;
      born_seconds = (static_cast<double>(spawn - spawning_slots) - phase) / motion.spawn_rate_hz;
      identity = seconds - born_seconds < motion.lifetime_seconds ? static_cast<std::uint64_t>(spawn) + 1 : 0;
    }
    const bool is_new = identity != table.identity(slot);
    if (!is_new && (identity == 0 || motion.type == MotionType::kStatic)) continue;
    if (is_new && identity != 0) start_path(kind, index, identity, born_seconds);
    if (identity != 0) write_state_at(kind, slot, seconds, table.values(slot));
    table.place(slot, identity, kind.position.of_values(table.values(slot)));
  }
}

void DeclaredEntities::start_path(const Kind& kind, std::uint32_t index, std::uint64_t identity, double born_seconds) {
  const Motion& motion = *kind.motion;
  Leg& leg = legs_[kind.first_slot + index];
  leg.random = Random(derive_seed(seed_, kind.name, index), "path", identity);
  leg.from_seconds = born_seconds;
  leg.until_seconds = motion.type == MotionType::kWander ? born_seconds : HUGE_VAL;
  leg.start.x = leg.random.between(-half_extent_m_, half_extent_m_);
  leg.start.z = leg.random.between(-half_extent_m_, half_extent_m_);
  leg.velocity = random_velocity(leg.random, motion.speed_m_per_s);
  const bool standing = index < motion.standing_count;
  leg.start_radians = 2 * kPi * (standing ? static_cast<double>(index) / motion.standing_count : leg.random.uniform());
}

void DeclaredEntities::write_state_at(const Kind& kind, std::uint32_t slot, double seconds, double* values) {
  const Motion& motion = *kind.motion;
  Leg& leg = legs_[slot];
  Vec3 position;
  Vec3 velocity;
  const auto run_until = [&](double until_seconds) {
    velocity = leg.velocity;
    position = leg.start + velocity * (until_seconds - leg.from_seconds);
    bounce(position.x, velocity.x, half_extent_m_);
    bounce(position.z, velocity.z, half_extent_m_);
  };
  if (motion.type == MotionType::kOrbit) {
    const SineCosine turn =
        sine_cosine(leg.start_radians + (seconds - leg.from_seconds) * motion.speed_m_per_s / motion.radius_m);
    position = Vec3{turn.cosine, 0, turn.sine} * motion.radius_m;
    velocity = Vec3{-turn.sine, 0, turn.cosine} * motion.speed_m_per_s;
  } else {
    while (leg.until_seconds <= seconds) {
      run_until(leg.until_seconds);
      leg.start = position;
      leg.velocity = random_velocity(leg.random, motion.speed_m_per_s);
      leg.from_seconds = leg.until_seconds;
      leg.until_seconds += leg.random.between(1, 3);
    }
    run_until(seconds);
  }
  kind.position.set(values, position);
  kind.velocity.set(values, velocity);
  if (!kind.rotation_field) return;
  // The entity faces its direction of travel.
  const SineCosine half_turn = sine_cosine(-arc_tangent(velocity.z, velocity.x) / 2);
  double* rotation = values + kind.layout.fields[*kind.rotation_field].first_value;
  rotation[1] = half_turn.sine;
  rotation[3] = half_turn.cosine;
}

}  // namespace netplay
