#include "harness/game/world.h"

#include <cfenv>

#include "netem/text/text.h"

namespace netplay {
namespace {

World& world_of(netplay_env* env) { return *static_cast<World*>(env->owner); }

/// The message of the last GameMisuse. It is not a member, because the callbacks that throw it get only the game's own
/// pointer. It is not a std::string, because MinGW destroys a thread's objects after it has freed their memory.
thread_local std::array<char, 512> last_misuse;

}  // namespace

bool Shot::hits_nearer(const Vec3& centre, double radius_m, double& nearest_m) const {
  const Vec3 offset = centre - origin;
  const double along_m = dot(offset, direction);
  const double inside_squared = radius_m * radius_m - (dot(offset, offset) - along_m * along_m);
  if (inside_squared < 0 || along_m < 0) return false;
  const double entry_m = along_m - std::sqrt(inside_squared);
  const bool is_nearer = entry_m <= range_m && entry_m < nearest_m;
  if (is_nearer) nearest_m = entry_m;
  return is_nearer;
}

World::World(const Game& game, const Schema& schema, std::uint64_t seed, std::uint32_t players, double tick_seconds,
             bool is_host)
    : game_(game), schema_(schema), table_(*game_.table) {
  env_.owner = this;
  env_.seed = seed;
  env_.player_count = players;
  env_.is_host = is_host ? 1 : 0;
  env_.tick_seconds = tick_seconds;
  env_.setting = [](netplay_env* env, const char* name) {
    const GameSetting* found = world_of(env).setting(name, false);
    return found == nullptr ? 0 : found->number;
  };
  env_.text_setting = [](netplay_env* env, const char* name) {
    const GameSetting* found = world_of(env).setting(name, true);
    return found == nullptr ? "" : found->text.c_str();
  };
  env_.shoot = [](netplay_env* env, const double* origin, const double* direction, double range_m) {
    world_of(env).shoot(origin, direction, range_m);
  };
  env_.effect = [](netplay_env* env, std::uint32_t effect) { return world_of(env).effect(effect); };
  env_.measure = [](netplay_env* env, std::uint32_t metric, double value) { world_of(env).measure(metric, value); };
  world_ = call_game(Callback::kCreateWorld, [&] { return table_.create_world(table_.context, &env_); });
  if (world_ != nullptr) return;
  if (misused_) throw GameMisuse(last_misuse.data());
  throw GameError("the game's create_world returned no world");
}

World::~World() {
  const CallbackScope mark(Callback::kDestroyWorld, site_);
  table_.destroy_world(world_);
}

// The rounding mode applies to the whole thread. It would change netplay's quantization, and cause false corrections.
void World::refuse_rounding_mode() {
  std::fesetround(FE_TONEAREST);
  throw GameMisuse(
      "the game changed the floating-point rounding mode, which would skew every figure; set it back to "
      "FE_TONEAREST before the callback returns");
}

// An exception must not unwind through the game's code, and checking a flag after every callback would slow every run.
// So this replaces `save` and `restore`, which follow each command, by functions that throw.
void World::refuse(std::string_view call, std::string_view reason) {
  if (misused_) return;
  misused_ = true;
  const Callback callback = site_.callback.load(std::memory_order_relaxed);
  last_misuse = {};
  fmt::format("the game called env->{} {}: {}", call,
              callback == Callback::kNone ? "outside a callback" : call_site().describe(callback), reason)
      .copy(last_misuse.data(), last_misuse.size() - 1);
  table_.save = [](void*, std::uint32_t, std::uint32_t, double*) -> std::uint32_t {
    throw GameMisuse(last_misuse.data());
  };
  table_.restore = [](void*, std::uint32_t, std::uint32_t, const double*) { throw GameMisuse(last_misuse.data()); };
}

const GameSetting* World::setting(const char* name, bool is_text) {
  const std::string_view wanted = name == nullptr ? "" : name;
  for (const GameSetting& declared : game_.settings)
    if (declared.name == wanted && declared.is_text == is_text) return &declared;
  const std::string_view call = is_text ? "text_setting" : "setting";
  std::vector<std::string> names;
  for (const GameSetting& declared : game_.settings)
    if (declared.is_text == is_text) names.push_back(declared.name);
  refuse(call, fmt::format("describe declares no {} named {}{}", call, quote(wanted),
                           names.empty() ? "" : "; " + suggest(wanted, names)));
  return nullptr;
}

void World::shoot(const double* origin, const double* direction, double range_m) {
  const Vec3 from{origin[0], origin[1], origin[2]};
  const Vec3 along{direction[0], direction[1], direction[2]};
  const double size = length(along);
  if (!is_in_apply_input()) {
    refuse("shoot", "only apply_input may shoot");
  } else if (!schema_.may_shoot(command_.input)) {
    refuse("shoot",
           "no input with the flag NETPLAY_FIELD_SHOOTS is set in this command, so the host cannot rewind for it");
  } else if (!std::isfinite(from.x + from.y + from.z + size) || !(range_m >= 0)) {
    refuse("shoot", "the origin and the direction must be finite, and the range 0 or more");
  } else if (command_.shot_count == std::numeric_limits<decltype(command_.shot_count)>::max()) {
    refuse("shoot", fmt::format("a command may shoot at most {} times", command_.shot_count));
  } else if (size > 0) {
    shots_.resize(command_.shot_count++);
    shots_.push_back({from, along * (1 / size), range_m});
  }
}

std::uint32_t World::effect(std::uint32_t effect) {
  if (!is_in_apply_input()) {
    refuse("effect", "only apply_input may trigger an effect");
  } else if (effect >= schema_.effects.size()) {
    refuse("effect",
           fmt::format("there is no effect {}; describe declares {}, numbered from 0", effect, schema_.effects.size()));
  } else {
    command_.effects |= 1U << effect;
  }
  return command_.replaying ? 0 : 1;
}

void World::measure(std::uint32_t metric, double value) {
  if (metric >= schema_.metrics.size()) {
    refuse("measure",
           fmt::format("there is no metric {}; describe declares {}, numbered from 0", metric, schema_.metrics.size()));
  } else if (env_.is_host != 0 && !std::isfinite(value)) {
    refuse("measure",
           fmt::format("a sample of {} is {}", schema_.metrics[metric].name, std::isnan(value) ? "NaN" : "infinite"));
  } else if (metric < metrics_.size()) {
    metrics_[metric].add(value);
  }
}

void World::hit(std::uint32_t shooter, std::uint32_t slot, const Vec3& direction) {
  if (table_.hit == nullptr) return;
  const std::array<double, 3> along{direction.x, direction.y, direction.z};
  const std::uint32_t index = slot - schema_.kind_at(slot).first_slot;
  call_game(Callback::kHit, [&] { table_.hit(world_, shooter, schema_.kind_of_slot[slot], index, along.data()); });
}

void World::save_world(std::vector<std::uint8_t>& bytes) {
  constexpr std::size_t kMaxBytes = std::size_t{64} << 20U;
  if (table_.save_world == nullptr) return;
  call_game(Callback::kSaveWorld, [&] {
    std::size_t size = 0;
    const auto* first = static_cast<const std::uint8_t*>(table_.save_world(world_, &size));
    if (size > kMaxBytes) throw GameMisuse("the game's save_world gives {} B, over the limit of 64 MiB", size);
    if (size > 0 && first == nullptr) throw GameMisuse("the game's save_world gives a size, but no bytes");
    bytes.assign(first, first + size);
  });
}

std::vector<UndeclaredMember> World::undeclared_members() {
  if (game_.source.undeclared_members == nullptr) return {};
  return call_game(Callback::kSave, [&] { return game_.source.undeclared_members(world_); });
}

void World::load_world(Bytes bytes) {
  if (table_.load_world == nullptr) return;
  call_game(Callback::kLoadWorld, [&] { table_.load_world(world_, bytes.data(), bytes.size()); });
}

}  // namespace netplay
