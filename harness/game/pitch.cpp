#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <optional>
#include <span>

#include "harness/game/builtin_games.h"
#include "netem/base/random.h"
#include "netem/base/vector.h"

namespace netplay {
namespace {

constexpr double kCarRadiusMetres = 1;
constexpr double kBallRadiusMetres = 1;
constexpr double kBallMassInCars = 0.2;
constexpr double kBounciness = 0.6;
/// Drag and grip are the fraction of speed that is lost in a second.
constexpr double kCarDragPerSecond = 0.8;
constexpr double kSidewaysGripPerSecond = 4;
constexpr double kBallDragPerSecond = 0.5;
/// The ground rises toward the walls, so that the ball never rests in a corner.
constexpr double kSlopeAtWallMetresPerSecondSquared = 8;
constexpr double kTurnPerSecond = 4;
constexpr double kBoost = 1.5;
/// The maximum speed along an axis, even after a collision, as a multiple of the top speed.
constexpr double kSpeedLimit = 3;

enum PitchInput : std::uint8_t { kStickX, kStickZ, kBoosts };
enum PitchKind : std::uint8_t { kCar, kBall };

/// A car or the ball. The members are in the order of the declared fields, and the ball has only the first four.
struct Disc {
  double x, z, velocity_x, velocity_z;
  double heading_x, heading_z;
};

constexpr std::size_t bytes_of(std::uint32_t kind) { return kind == kCar ? sizeof(Disc) : offsetof(Disc, heading_x); }

void describe_pitch(void* /*context*/, netplay_schema* schema) {
  const auto setting = [&](const netplay_setting& declared) { return schema->setting(schema, &declared); };
  const double reach = setting({"size", NETPLAY_UNIT_METRES, 40, 8, 10'000, "The length of each wall"}) / 2;
  const double limit = kSpeedLimit * setting({"top_speed", NETPLAY_UNIT_SPEED, 14, 1, 100, "Of a car, without boost"});
  for (const netplay_field& input : {netplay_field{"move_x", NETPLAY_FLOAT, -1, 1, 0.01, 0, 0},
                                     {"move_z", NETPLAY_FLOAT, -1, 1, 0.01, 0, 0},
                                     {"boost", NETPLAY_BOOL, 0, 0, 0, 0, 0}}) {
    schema->input(schema, &input);
  }
  const std::array fields{netplay_field{"position_x", NETPLAY_FLOAT, -reach, reach, 0.001, 0, 0},
                          netplay_field{"position_z", NETPLAY_FLOAT, -reach, reach, 0.001, 0, 0},
                          netplay_field{"velocity_x", NETPLAY_FLOAT, -limit, limit, 0.001, 0, 0},
                          netplay_field{"velocity_z", NETPLAY_FLOAT, -limit, limit, 0.001, 0, 0},
                          netplay_field{"heading_x", NETPLAY_FLOAT, -1, 1, 0.0001, 0, 0},
                          netplay_field{"heading_z", NETPLAY_FLOAT, -1, 1, 0.0001, 0, 0}};
  const std::array kinds{netplay_kind{"car", 0, 0, 0}, netplay_kind{"ball", 1, NETPLAY_KIND_PREDICTED, 0}};
  for (const PitchKind kind : {kCar, kBall}) {
    schema->kind(schema, &kinds[kind]);
    for (std::size_t field = 0; field < bytes_of(kind) / sizeof(double); ++field) schema->field(schema, &fields[field]);
  }
  schema->bot(schema, "striker");
}

Vec3 direction_of(const Vec3& vector, const Vec3& otherwise) {
  const double size = length(vector);
  return size > 1e-6 ? vector * (1 / size) : otherwise;
}

class Pitch {
 public:
  explicit Pitch(netplay_env* env)
      : env_(env), wall_m_(env->setting(env, "size") / 2), top_speed_(env->setting(env, "top_speed")) {
    if (env->is_host != 0) ball_.emplace();
  }

  // The cars start on a circle around the ball, facing it.
  void add(std::uint32_t player) {
    const double fraction = static_cast<double>(player) / env_->player_count + to_unit_interval(scramble(env_->seed));
    const SineCosine turn = sine_cosine(2 * kPi * fraction);
    cars_[player] = {0.7 * wall_m_ * turn.cosine, 0.7 * wall_m_ * turn.sine, 0, 0, -turn.cosine, -turn.sine};
  }
  void remove(std::uint32_t player) { cars_.erase(player); }

  // A car turns toward the stick, and speeds up along its own heading.
  void drive(std::uint32_t player, const double* input) {
    Disc& car = cars_.at(player);
    const Vec3 stick{input[kStickX], 0, input[kStickZ]};
    const Vec3 old_heading{car.heading_x, 0, car.heading_z};
    const Vec3 left{-old_heading.z, 0, old_heading.x};
    const double throttle = std::min(length(stick), 1.0);
    const double steer =
        dot(stick, old_heading) >= 0 ? dot(stick, left) : std::copysign(throttle, dot(stick, left) + 0.0);
    const Vec3 heading = direction_of(old_heading + left * (steer * fraction_lost_per_tick(kTurnPerSecond)), {1, 0, 0});
    const Vec3 old_velocity{car.velocity_x, 0, car.velocity_z};
    const double forward = dot(old_velocity, heading);
    const double wanted = throttle * top_speed_ * (input[kBoosts] != 0 ? kBoost : 1);
    const Vec3 velocity = heading * (forward + (wanted - forward) * fraction_lost_per_tick(kCarDragPerSecond)) +
                          (old_velocity - heading * forward) * (1 - fraction_lost_per_tick(kSidewaysGripPerSecond));
    car = {car.x, car.z, velocity.x, velocity.z, heading.x, heading.z};
    roll(car, kCarRadiusMetres);
  }

  void step() {
    if (ball_) {
      for (const auto& [position, velocity] :
           {std::pair{ball_->x, &ball_->velocity_x}, {ball_->z, &ball_->velocity_z}}) {
        const double fraction = position / wall_m_;
        *velocity -= *velocity * fraction_lost_per_tick(kBallDragPerSecond) +
                     kSlopeAtWallMetresPerSecondSquared * fraction * fraction * fraction * env_->tick_seconds;
      }
      roll(*ball_, kBallRadiusMetres);
    }
    for (auto car = cars_.begin(); car != cars_.end(); ++car) {
      for (auto other = std::next(car); other != cars_.end(); ++other)
        bump(car->second, other->second, kCarRadiusMetres, 1);
      if (ball_) bump(car->second, *ball_, kBallRadiusMetres, kBallMassInCars);
    }
  }

  bool save(std::uint32_t kind, std::uint32_t index, double* values) const {
    const auto car = cars_.find(index);
    if (kind == kCar ? car == cars_.end() : !ball_) return false;
    const Disc disc = kind == kCar ? car->second : ball_.value_or(Disc{});
    std::memcpy(values, &disc, bytes_of(kind));
    return true;
  }

  void restore(std::uint32_t kind, std::uint32_t index, const double* values) {
    if (values == nullptr)
      ball_.reset();
    else
      std::memcpy(kind == kCar ? &cars_[index] : &ball_.emplace(), values, bytes_of(kind));
  }

 private:
  /// Converts a rate of loss into the fraction lost in one tick. The result is below 1 at any tick rate.
  double fraction_lost_per_tick(double per_second) const {
    return per_second * env_->tick_seconds / (1 + per_second * env_->tick_seconds);
  }

  void roll(Disc& disc, double radius_m) const {
    disc.x += disc.velocity_x * env_->tick_seconds;
    disc.z += disc.velocity_z * env_->tick_seconds;
    keep_in_play(disc, radius_m);
  }

  void keep_in_play(Disc& disc, double radius_m) const {
    for (const auto& [position, velocity] : {std::pair{&disc.x, &disc.velocity_x}, {&disc.z, &disc.velocity_z}}) {
      if (std::abs(*position) > wall_m_ - radius_m && *position * *velocity > 0) *velocity *= -kBounciness;
      *position = std::clamp(*position, radius_m - wall_m_, wall_m_ - radius_m);
      *velocity = std::clamp(*velocity, -kSpeedLimit * top_speed_, kSpeedLimit * top_speed_);
    }
  }

  void bump(Disc& car, Disc& other, double radius_m, double mass_in_cars) const {
    const Vec3 offset{other.x - car.x, 0, other.z - car.z};
    const double touching_m = kCarRadiusMetres + radius_m;
    if (dot(offset, offset) >= touching_m * touching_m) return;
    const Vec3 normal = direction_of(offset, {1, 0, 0});
    const double closing = dot({car.velocity_x - other.velocity_x, 0, car.velocity_z - other.velocity_z}, normal);
    const Vec3 separation = normal * (touching_m - length(offset));
    const Vec3 kick = normal * ((1 + kBounciness) * std::max(closing, 0.0));
    const auto shove = [&](Disc& disc, double fraction, double own_radius_m) {
      disc.x += separation.x * fraction;
      disc.z += separation.z * fraction;
      disc.velocity_x += kick.x * fraction;
      disc.velocity_z += kick.z * fraction;
      keep_in_play(disc, own_radius_m);
    };
    shove(car, -mass_in_cars / (1 + mass_in_cars), kCarRadiusMetres);
    shove(other, 1 / (1 + mass_in_cars), radius_m);
  }

  netplay_env* env_;
  double wall_m_;
  double top_speed_;
  std::map<std::uint32_t, Disc> cars_;
  std::optional<Disc> ball_;
};

/// The bot drives at a point just ahead of the ball. When it arrives, it turns away for another run. Like a person, it
/// reacts only a few times a second, and keeps the stick still in between.
void think_as_striker(void* /*context*/, std::uint32_t /*bot*/, const netplay_view* view, double* input) {
  enum Memory : std::uint8_t { kNextLookSeconds = kBoosts + 1, kLooks, kBallX, kBallZ, kAwayUntilSeconds };
  double* memory = view->memory;
  const std::span seen(view->seen, view->seen_count);
  const auto ball = std::ranges::find(seen, kBall, &netplay_seen::kind);
  if (view->seconds >= memory[kNextLookSeconds]) {
    Random random(view->seed, "looks", static_cast<std::uint64_t>(memory[kLooks]++));
    memory[kNextLookSeconds] = view->seconds + random.between(0.1, 0.3);
    // If it cannot see the ball, it drives to the centre.
    const Vec3 at = ball == seen.end() ? Vec3() : Vec3{(*ball)->position[0], 0, (*ball)->position[2]};
    const Vec3 own{view->state[0], 0, view->state[1]};
    const Vec3 ahead = at + (at - Vec3{memory[kBallX], 0, memory[kBallZ]});
    const bool is_away = view->seconds < memory[kAwayUntilSeconds];
    const Vec3 offset = is_away ? own - at * 2 : ahead - own - Vec3{view->state[2], 0, view->state[3]} * 0.2;
    if (!is_away && distance(own, at) < 2.5) memory[kAwayUntilSeconds] = view->seconds + random.between(0.8, 2);
    const Vec3 stick = direction_of(offset, {});
    memory[kStickX] = stick.x;
    memory[kStickZ] = stick.z;
    memory[kBoosts] = !is_away && length(offset) > 10 ? 1 : 0;
    memory[kBallX] = at.x;
    memory[kBallZ] = at.z;
  }
  std::copy_n(memory, kBoosts + 1, input);
}

Pitch& pitch_of(void* world) { return *static_cast<Pitch*>(world); }

constexpr netplay_game kPitch{
    .version = NETPLAY_GAME_VERSION,
    .name = "pitch",
    .context = nullptr,
    .describe = describe_pitch,
    .create_world = [](void* /*context*/, netplay_env* env) -> void* { return new Pitch(env); },
    .destroy_world = [](void* world) { delete &pitch_of(world); },
    .add_player = [](void* world, std::uint32_t player) { pitch_of(world).add(player); },
    .remove_player = [](void* world, std::uint32_t player) { pitch_of(world).remove(player); },
    .apply_input = [](void* world, std::uint32_t player, const double* input) { pitch_of(world).drive(player, input); },
    .step = [](void* world) { pitch_of(world).step(); },
    .save = [](void* world, std::uint32_t kind, std::uint32_t index, double* values) -> std::uint32_t {
      return pitch_of(world).save(kind, index, values) ? 1 : 0;
    },
    .restore = [](void* world, std::uint32_t kind, std::uint32_t index,
                  const double* values) { pitch_of(world).restore(kind, index, values); },
    .hit = nullptr,
    .think = think_as_striker,
    .save_world = nullptr,
    .load_world = nullptr,
};

}  // namespace

const netplay_game& pitch_game() { return kPitch; }

}  // namespace netplay
