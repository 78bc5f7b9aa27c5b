#include "harness/game/builtin_games.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "netem/base/random.h"
#include "netem/base/vector.h"

namespace netplay {
namespace {

constexpr double kGravityMetresPerSecondSquared = 9.81;
constexpr double kFastestFallMetresPerSecond = 20;
constexpr double kKnockbackFrictionMetresPerSecondSquared = 10;
constexpr double kBodyRadiusMetres = 0.5;
constexpr double kReloadSeconds = 0.25;
constexpr double kShotRangeMetres = 100;

enum ArenaInput : std::uint8_t { kMoveX, kMoveZ, kJump, kFire, kAimYaw, kAimPitch };
enum ArenaEffect : std::uint8_t { kJumpEffect, kShotEffect };

/// A player's state. The members are in the order of the declared fields, so save and restore are one memcpy.
struct BodyState {
  double x, y, z;
  double velocity_x, vertical_velocity, velocity_z;
  double knockback_x, knockback_z;
  double aim_yaw, aim_pitch;
  double reload_seconds;
};

struct Body {
  std::uint32_t player = 0;
  BodyState state{};
};

void describe_arena(void* /*context*/, netplay_schema* schema) {
  const auto setting = [&](const netplay_setting& declared) { return schema->setting(schema, &declared); };
  const double size = setting({"size", NETPLAY_UNIT_METRES, 40, 2, 100'000, "The length of each wall"});
  const double move = setting({"move_speed", NETPLAY_UNIT_SPEED, 5, 0, 1000, "Running speed"});
  const double jump = setting({"jump_speed", NETPLAY_UNIT_SPEED, 7, 0, 100, "Upward speed at the start of a jump"});
  setting({"collisions", NETPLAY_UNIT_FLAG, 1, 0, 0, "Whether players push each other"});
  const double knockback = setting({"knockback", NETPLAY_UNIT_SPEED, 3, 0, 1000, "The speed that a hit gives"});
  const double precision = setting({"precision", NETPLAY_UNIT_METRES, 0.001, 0.0001, 1, "The step of a position"});

  const netplay_field yaw{"aim_yaw", NETPLAY_FLOAT, -180, 180, 0.01, 0, 0};
  const netplay_field pitch{"aim_pitch", NETPLAY_FLOAT, -90, 90, 0.05, 0, 0};
  for (const netplay_field& input : {netplay_field{"move_x", NETPLAY_FLOAT, -1, 1, 0.01, 0, 0},
                                     {"move_z", NETPLAY_FLOAT, -1, 1, 0.01, 0, 0},
                                     {"jump", NETPLAY_BOOL, 0, 0, 0, 0, 0},
                                     {"fire", NETPLAY_BOOL, 0, 0, 0, 0, NETPLAY_FIELD_SHOOTS},
                                     yaw,
                                     pitch}) {
    schema->input(schema, &input);
  }

  const netplay_kind player{"player", 0, NETPLAY_KIND_COMPENSATED, kBodyRadiusMetres};
  schema->kind(schema, &player);
  const double reach = std::max(size / 2, jump * jump / (2 * kGravityMetresPerSecondSquared));
  const double shove = std::max(knockback, 0.01);
  const double rise = std::max(jump, kFastestFallMetresPerSecond);
  for (const netplay_field& field : {netplay_field{"position", NETPLAY_VEC3, -reach, reach, precision, 0, 0},
                                     {"velocity_x", NETPLAY_FLOAT, -move - shove, move + shove, 0.01, 0, 0},
                                     {"vertical_velocity", NETPLAY_FLOAT, -rise, rise, 0.001, 0, 0},
                                     {"velocity_z", NETPLAY_FLOAT, -move - shove, move + shove, 0.01, 0, 0},
                                     {"knockback_x", NETPLAY_FLOAT, -shove, shove, 0.001, 0, 0},
                                     {"knockback_z", NETPLAY_FLOAT, -shove, shove, 0.001, 0, 0},
                                     yaw,
                                     pitch,
                                     {"reload", NETPLAY_FLOAT, 0, kReloadSeconds, 0.001, 0, 0}}) {
    schema->field(schema, &field);
  }
  schema->effect(schema, "jump");
  schema->effect(schema, "shot");
}

class Arena {
 public:
  explicit Arena(netplay_env* env)
      : env_(env),
        tick_seconds_(env->tick_seconds),
        wall_m_(env->setting(env, "size") / 2),
        move_speed_(env->setting(env, "move_speed")),
        jump_speed_(env->setting(env, "jump_speed")),
        knockback_speed_(env->setting(env, "knockback")),
        collisions_(env->setting(env, "collisions") != 0) {}

  Body* find(std::uint32_t player) {
    if (bodies_.size() == 1) return bodies_[0].player == player ? bodies_.data() : nullptr;
    if (player < bodies_.size() && bodies_[player].player == player) return &bodies_[player];
    const auto found = place_of(player);
    return found != bodies_.end() && found->player == player ? &*found : nullptr;
  }

  // A sunflower spiral spreads any number of players evenly, and puts a lone one at the centre.
  void add(std::uint32_t player) {
    constexpr double kGoldenAngle = 2.399963229728653;
    const double fraction = env_->player_count == 1 ? 0 : (player + 0.5) / env_->player_count;
    const double radius_m = 0.8 * wall_m_ * std::sqrt(fraction);
    const SineCosine turn = sine_cosine(kGoldenAngle * player + 2 * kPi * to_unit_interval(scramble(env_->seed)));
    Body body{.player = player};
    body.state.x = radius_m * turn.cosine;
    body.state.z = radius_m * turn.sine;
    bodies_.insert(place_of(player), body);
    by_x_.clear();
  }

  void remove(std::uint32_t player) {
    std::erase_if(bodies_, [&](const Body& body) { return body.player == player; });
    by_x_.clear();
  }

  void apply(BodyState& body, const double* input) {
    run(body, input);
    fall(body, input[kJump] != 0);
    body.aim_yaw = input[kAimYaw];
    body.aim_pitch = input[kAimPitch];
    body.reload_seconds = std::max(0.0, body.reload_seconds - tick_seconds_);
    if (input[kFire] != 0 && body.reload_seconds == 0) fire(body);
  }

  // Sweep and prune: with the bodies sorted along x, only neighbours can touch. The order changes little from one tick
  // to the next, so an insertion sort is fast.
  void push_players_apart() {
    if (!collisions_ || bodies_.size() < 2) return;
    for (std::size_t index = by_x_.size(); index < bodies_.size(); ++index) by_x_.push_back(&bodies_[index].state);
    for (std::size_t index = 1; index < by_x_.size(); ++index)
      for (std::size_t at = index; at > 0 && is_left_of(by_x_[at], by_x_[at - 1]); --at)
        std::swap(by_x_[at], by_x_[at - 1]);
    for (std::size_t left = 0; left < by_x_.size(); ++left) {
      for (std::size_t right = left + 1; right < by_x_.size(); ++right) {
        if (by_x_[right]->x - by_x_[left]->x >= 2 * kBodyRadiusMetres) break;
        separate(*by_x_[left], *by_x_[right]);
      }
    }
  }

  void knock_back(BodyState& body, const double* direction) const {
    body.knockback_x = knockback_speed_ * direction[0];
    body.knockback_z = knockback_speed_ * direction[2];
  }

 private:
  /// Ties are ordered by player number. Otherwise the order would be hidden state that a rollback does not restore.
  static bool is_left_of(const BodyState* a, const BodyState* b) { return a->x < b->x || (a->x == b->x && a < b); }

  std::vector<Body>::iterator place_of(std::uint32_t player) {
    return std::partition_point(bodies_.begin(), bodies_.end(), [&](const Body& body) { return body.player < player; });
  }

  void run(BodyState& body, const double* input) const {
    const double squared = input[kMoveX] * input[kMoveX] + input[kMoveZ] * input[kMoveZ];
    const double speed = squared > 1 ? move_speed_ / std::sqrt(squared) : move_speed_;
    body.velocity_x = input[kMoveX] * speed + body.knockback_x;
    body.velocity_z = input[kMoveZ] * speed + body.knockback_z;
    advance(body.x, body.velocity_x);
    advance(body.z, body.velocity_z);
    if (body.knockback_x == 0 && body.knockback_z == 0) return;
    const double sliding = std::sqrt(body.knockback_x * body.knockback_x + body.knockback_z * body.knockback_z);
    const double kept = std::max(0.0, 1 - kKnockbackFrictionMetresPerSecondSquared * tick_seconds_ / sliding);
    body.knockback_x *= kept;
    body.knockback_z *= kept;
  }

  void advance(double& position, double& velocity) const {
    position += velocity * tick_seconds_;
    if (std::abs(position) <= wall_m_) return;
    position = std::clamp(position, -wall_m_, wall_m_);
    velocity = 0;
  }

  void fall(BodyState& body, bool jump) {
    if (jump && body.y <= 0 && jump_speed_ > 0) {
      body.vertical_velocity = jump_speed_;
      env_->effect(env_, kJumpEffect);
    }
    body.vertical_velocity =
        std::max(body.vertical_velocity - kGravityMetresPerSecondSquared * tick_seconds_, -kFastestFallMetresPerSecond);
    body.y += body.vertical_velocity * tick_seconds_;
    if (body.y <= 0) body.y = body.vertical_velocity = 0;
  }

  void fire(BodyState& body) {
    body.reload_seconds = kReloadSeconds;
    const SineCosine yaw = sine_cosine(body.aim_yaw * kRadiansPerDegree);
    const SineCosine pitch = sine_cosine(body.aim_pitch * kRadiansPerDegree);
    const std::array origin{body.x, body.y, body.z};
    const std::array direction{yaw.cosine * pitch.cosine, pitch.sine, yaw.sine * pitch.cosine};
    env_->shoot(env_, origin.data(), direction.data(), kShotRangeMetres);
    env_->effect(env_, kShotEffect);
  }

  void separate(BodyState& a, BodyState& b) const {
    const Vec3 offset{b.x - a.x, 0, b.z - a.z};
    if (std::abs(offset.z) >= 2 * kBodyRadiusMetres || std::abs(b.y - a.y) >= 2 * kBodyRadiusMetres) return;
    const double apart_m = length(offset);
    if (apart_m >= 2 * kBodyRadiusMetres) return;
    const Vec3 push = (apart_m > 0 ? offset * (1 / apart_m) : Vec3{1, 0, 0}) * (kBodyRadiusMetres - apart_m / 2);
    a.x = std::clamp(a.x - push.x, -wall_m_, wall_m_);
    a.z = std::clamp(a.z - push.z, -wall_m_, wall_m_);
    b.x = std::clamp(b.x + push.x, -wall_m_, wall_m_);
    b.z = std::clamp(b.z + push.z, -wall_m_, wall_m_);
  }

  netplay_env* env_;
  double tick_seconds_;
  double wall_m_;
  double move_speed_;
  double jump_speed_;
  double knockback_speed_;
  bool collisions_;
  std::vector<Body> bodies_;  ///< Sorted by player number.
  std::vector<BodyState*> by_x_;
};

Arena& arena_of(void* world) { return *static_cast<Arena*>(world); }

constexpr netplay_game kArena{
    .version = NETPLAY_GAME_VERSION,
    .name = "arena",
    .context = nullptr,
    .describe = describe_arena,
    .create_world = [](void* /*context*/, netplay_env* env) -> void* { return new Arena(env); },
    .destroy_world = [](void* world) { delete &arena_of(world); },
    .add_player = [](void* world, std::uint32_t player) { arena_of(world).add(player); },
    .remove_player = [](void* world, std::uint32_t player) { arena_of(world).remove(player); },
    .apply_input =
        [](void* world, std::uint32_t player, const double* input) {
          if (Body* body = arena_of(world).find(player)) arena_of(world).apply(body->state, input);
        },
    .step = [](void* world) { arena_of(world).push_players_apart(); },
    .save = [](void* world, std::uint32_t /*kind*/, std::uint32_t player, double* values) -> std::uint32_t {
      const Body* body = arena_of(world).find(player);
      if (body != nullptr) std::memcpy(values, &body->state, sizeof body->state);
      return body == nullptr ? 0 : 1;
    },
    .restore =
        [](void* world, std::uint32_t /*kind*/, std::uint32_t player, const double* values) {
          if (Body* body = arena_of(world).find(player)) std::memcpy(&body->state, values, sizeof body->state);
        },
    .hit =
        [](void* world, std::uint32_t /*shooter*/, std::uint32_t /*kind*/, std::uint32_t player,
           const double* direction) {
          if (Body* body = arena_of(world).find(player)) arena_of(world).knock_back(body->state, direction);
        },
    .think = nullptr,
    .save_world = nullptr,
    .load_world = nullptr,
};

}  // namespace

const netplay_game& arena_game() { return kArena; }

}  // namespace netplay
