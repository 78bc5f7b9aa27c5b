// The players are pucks that push crates around a walled yard, on Box2D 2.4. Box2D's x and y are netplay's x and z.
//
// Box2D keeps contacts, their impulses and their order from one step to the next. `save` cannot read those, so a client
// cannot rewind them. The setting `rebuild` avoids the problem by creating a new b2World for each step.

#include <box2d/box2d.h>
#include <netplay/game.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numbers>
#include <vector>

namespace {

constexpr float kWallMetres = 5;
constexpr double kTopSpeed = 40;
constexpr float kPushNewtons = 20;
constexpr std::uint32_t kCrates = 6;
constexpr double kPi = std::numbers::pi;
// Slightly less than pi, so that rounding cannot wrap an angle around from pi to -pi.
constexpr double kLargestAngle = kPi - 0.0001;

enum Kind : std::uint8_t { kPuck, kCrate };
enum Value : std::uint8_t { kX, kZ, kVelocityX, kVelocityZ, kAngle, kSpin, kValueCount };

void describe(void* /*context*/, netplay_schema* schema) {
  const netplay_setting rebuild{"rebuild", NETPLAY_UNIT_FLAG, 0, 0, 0, "Make a new b2World for each step"};
  schema->setting(schema, &rebuild);
  for (const char* name : {"move_x", "move_z"}) {
    const netplay_field input{name, NETPLAY_FLOAT, -1, 1, 0.01, 0, 0};
    schema->input(schema, &input);
  }
  for (const netplay_kind& kind :
       {netplay_kind{"puck", 0, NETPLAY_KIND_PREDICTED, 0}, {"crate", kCrates, NETPLAY_KIND_PREDICTED, 0}}) {
    schema->kind(schema, &kind);
    for (const netplay_field& field : {netplay_field{"position_x", NETPLAY_FLOAT, -8, 8, 0.001, 0, 0},
                                       {"position_z", NETPLAY_FLOAT, -8, 8, 0.001, 0, 0},
                                       {"velocity_x", NETPLAY_FLOAT, -kTopSpeed, kTopSpeed, 0.001, 0, 0},
                                       {"velocity_z", NETPLAY_FLOAT, -kTopSpeed, kTopSpeed, 0.001, 0, 0},
                                       {"angle", NETPLAY_FLOAT, -kPi, kPi, 0.0001, 0, 0},
                                       {"spin", NETPLAY_FLOAT, -100, 100, 0.001, 0, 0}}) {
      schema->field(schema, &field);
    }
  }
}

class Yard {
 public:
  explicit Yard(netplay_env* env)
      : players_(env->player_count),
        tick_seconds_(static_cast<float>(env->tick_seconds)),
        rebuilds_(env->setting(env, "rebuild") != 0),
        bodies_(players_ + kCrates),
        pushes_(players_, b2Vec2_zero) {
    make_empty_world();
    // Only the host creates crates. A client gets them when netplay calls restore.
    for (std::uint32_t crate = 0; env->is_host != 0 && crate < kCrates; ++crate) {
      const std::array<double, kValueCount> values{1.2 * crate - 3, 2};
      restore(slot(kCrate, crate), values.data());
    }
  }

  std::size_t slot(std::uint32_t kind, std::uint32_t index) const { return kind == kPuck ? index : players_ + index; }

  void add_player(std::uint32_t player) {
    const std::array<double, kValueCount> values{8 * (player + 0.5) / players_ - 4, -2};
    restore(player, values.data());
  }

  void push(std::uint32_t player, const double* input) {
    pushes_[player] += kPushNewtons * b2Vec2(static_cast<float>(input[0]), static_cast<float>(input[1]));
  }

  void step() {
    if (rebuilds_) rebuild();
    for (std::uint32_t player = 0; player < players_; ++player) {
      if (bodies_[player] != nullptr) bodies_[player]->ApplyForceToCenter(pushes_[player], true);
      pushes_[player].SetZero();
    }
    world_->Step(tick_seconds_, 8, 3);
  }

  bool save(std::size_t slot, double* values) const {
    const b2Body* body = bodies_[slot];
    if (body == nullptr) return false;
    values[kX] = body->GetPosition().x;
    values[kZ] = body->GetPosition().y;
    values[kVelocityX] = body->GetLinearVelocity().x;
    values[kVelocityZ] = body->GetLinearVelocity().y;
    values[kAngle] = std::clamp(std::remainder(body->GetAngle(), 2 * kPi), -kLargestAngle, kLargestAngle);
    values[kSpin] = body->GetAngularVelocity();
    return true;
  }

  void restore(std::size_t slot, const double* values) {
    b2Body*& body = bodies_[slot];
    if (values == nullptr) {
      if (body != nullptr) world_->DestroyBody(body);
      body = nullptr;
      return;
    }
    if (body == nullptr) body = make_body(slot < players_);
    const auto value = [&](Value index) { return static_cast<float>(values[index]); };
    body->SetTransform({value(kX), value(kZ)}, value(kAngle));
    body->SetLinearVelocity({value(kVelocityX), value(kVelocityZ)});
    body->SetAngularVelocity(value(kSpin));
  }

 private:
  void make_empty_world() {
    world_ = std::make_unique<b2World>(b2Vec2_zero);
    world_->SetAllowSleeping(false);
    const b2BodyDef ground;
    b2Body* walls = world_->CreateBody(&ground);
    for (const b2Vec2& side : {b2Vec2(1, 0), b2Vec2(-1, 0), b2Vec2(0, 1), b2Vec2(0, -1)}) {
      b2PolygonShape wall;
      wall.SetAsBox(kWallMetres, kWallMetres, 2 * kWallMetres * side, 0);
      walls->CreateFixture(&wall, 0);
    }
  }

  b2Body* make_body(bool is_puck) {
    b2BodyDef definition;
    definition.type = b2_dynamicBody;
    definition.linearDamping = definition.angularDamping = 2;
    b2Body* body = world_->CreateBody(&definition);
    b2CircleShape circle;
    circle.m_radius = 0.5F;
    b2PolygonShape square;
    square.SetAsBox(0.4F, 0.4F);
    body->CreateFixture(is_puck ? static_cast<b2Shape*>(&circle) : &square, 2);
    return body;
  }

  void rebuild() {
    std::vector<std::array<double, kValueCount>> saved(bodies_.size());
    for (std::size_t slot = 0; slot < bodies_.size(); ++slot) save(slot, saved[slot].data());
    make_empty_world();
    for (std::size_t slot = 0; slot < bodies_.size(); ++slot) {
      if (bodies_[slot] == nullptr) continue;
      bodies_[slot] = nullptr;
      restore(slot, saved[slot].data());
    }
  }

  std::uint32_t players_;
  float tick_seconds_;
  bool rebuilds_;
  std::unique_ptr<b2World> world_;
  std::vector<b2Body*> bodies_;  // The pucks, then the crates.
  std::vector<b2Vec2> pushes_;
};

Yard& yard(void* world) { return *static_cast<Yard*>(world); }

netplay_game make_table() {
  netplay_game game{};
  game.version = NETPLAY_GAME_VERSION;
  game.name = "crates";
  game.describe = describe;
  game.create_world = [](void* /*context*/, netplay_env* env) -> void* { return new Yard(env); };
  game.destroy_world = [](void* world) { delete &yard(world); };
  game.add_player = [](void* world, std::uint32_t player) { yard(world).add_player(player); };
  game.remove_player = [](void* world, std::uint32_t player) { yard(world).restore(player, nullptr); };
  game.apply_input = [](void* world, std::uint32_t player, const double* input) { yard(world).push(player, input); };
  game.step = [](void* world) { yard(world).step(); };
  game.save = [](void* world, std::uint32_t kind, std::uint32_t index, double* values) -> std::uint32_t {
    return yard(world).save(yard(world).slot(kind, index), values) ? 1 : 0;
  };
  game.restore = [](void* world, std::uint32_t kind, std::uint32_t index, const double* values) {
    yard(world).restore(yard(world).slot(kind, index), values);
  };
  return game;
}

}  // namespace

const netplay_game* netplay_game_entry(std::uint32_t /*newest_version*/) {
  static const netplay_game game = make_table();
  return &game;
}
