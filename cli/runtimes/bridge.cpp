#include "cli/runtimes/bridge.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr std::size_t kFirstValue = 8;
constexpr std::size_t kBotMemoryValues = 16;
constexpr std::size_t kValuesPerSeenEntity = 5;

/// The bridge whose SDK is running now. One global is enough, since only one thread at a time uses a loaded game.
Bridge* called_bridge = nullptr;

/// A number that is not a valid uint32 becomes UINT32_MAX, which every later check refuses.
std::uint32_t to_uint32(double number) {
  return number >= 0 && number < UINT32_MAX && number == std::floor(number) ? static_cast<std::uint32_t>(number)
                                                                            : UINT32_MAX;
}

double seed_as_double(std::uint64_t number) { return static_cast<double>(number % (std::uint64_t{1} << 53U)); }

std::size_t value_count(const netplay_field& field) {
  if (field.type == NETPLAY_BYTES) return field.size;
  if (field.type == NETPLAY_QUATERNION) return 4;
  return field.type == NETPLAY_VEC3 ? 3 : 1;
}

}  // namespace

Bridge::Bridge(std::span<double> shared, std::function<void()> call_sdk)
    : shared_(shared),
      call_sdk_(std::move(call_sdk)),
      table_{
          .version = 2,
          .name = "",
          .context = this,
          .describe = [](void* self, netplay_schema* schema) { static_cast<Bridge*>(self)->describe(schema); },
          .create_world = [](void* self, netplay_env* env) -> void* {
            return static_cast<Bridge*>(self)->create(env, nullptr);
          },
          .destroy_world =
              [](void* world) {
                try {
                  world_at(world).bridge->destroy(world_at(world));
                } catch (...) {
                  defer_game_error(Callback::kDestroyWorld);
                }
              },
          .add_player = [](void* world, std::uint32_t player) { call_world(Call::kAddPlayer, world, {1.0 * player}); },
          .remove_player = [](void* world,
                              std::uint32_t player) { call_world(Call::kRemovePlayer, world, {1.0 * player}); },
          .apply_input =
              [](void* world, std::uint32_t player, const double* input) {
                call_world(Call::kApplyInput, world, {1.0 * player}, {input, world_at(world).shape.input_values});
              },
          .step =
              [](void* world) {
                if ((world_at(world).has & kHasStep) != 0) call_world(Call::kStep, world, {});
              },
          .save =
              [](void* world, std::uint32_t kind, std::uint32_t index, double* values) {
                const World& own = world_at(world);
                const std::uint32_t identity = to_uint32(call_world(Call::kSave, world, {1.0 * kind, 1.0 * index}));
                if (identity != 0) std::ranges::copy(own.bridge->values(own.shape.kind_values[kind]), values);
                return identity;
              },
          .restore =
              [](void* world, std::uint32_t kind, std::uint32_t index, const double* values) {
                const std::size_t count = values == nullptr ? 0 : world_at(world).shape.kind_values[kind];
                call_world(values == nullptr ? Call::kRemove : Call::kRestore, world, {1.0 * kind, 1.0 * index},
                           {values, count});
              },
          .hit =
              [](void* world, std::uint32_t shooter, std::uint32_t kind, std::uint32_t index, const double* along) {
                call_world(Call::kHit, world, {1.0 * kind, 1.0 * index, 1.0 * shooter, along[0], along[1], along[2]});
              },
          .think = [](void* self, std::uint32_t bot, const netplay_view* view,
                      double* input) { static_cast<Bridge*>(self)->think(bot, *view, input); },
          .save_world = [](void* world, std::size_t* size) -> const void* {
            World& own = world_at(world);
            const std::string_view bytes = own.bridge->call_for_bytes(Call::kSaveWorld, kHasSaveWorld, own);
            *size = bytes.size();
            return bytes.data();
          },
          .load_world = [](void* world, const void* bytes,
                           std::size_t size) { world_at(world).bridge->load_world(world_at(world), bytes, size); },
      } {
  if (shared_.size() < kFirstValue || !(shared_[0] <= kVersion))
    throw InputError("was built with an SDK that is newer than this netplay; update netplay");
}

std::span<double> Bridge::values(std::size_t count) const {
  if (count > shared_.size() - kFirstValue)
    throw GameMisuse("{} values cannot be passed to the game at once; its SDK holds {}", count,
                     shared_.size() - kFirstValue);
  return shared_.subspan(kFirstValue, count);
}

double Bridge::call(Call code, World* world, std::initializer_list<double> arguments) {
  double* next = shared_.data();
  *next++ = static_cast<double>(code);
  if (world != nullptr) *next++ = static_cast<double>(world->number);
  for (const double argument : arguments) *next++ = argument;
  called_bridge = this;
  called_world_ = world;
  call_sdk_();
  called_bridge = nullptr;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return shared_[0];
}

double Bridge::call_world(Call code, void* world, std::initializer_list<double> arguments,
                          std::span<const double> values) {
  World& own = world_at(world);
  std::ranges::copy(values, own.bridge->values(values.size()).begin());
  return own.bridge->call(code, &own, arguments);
}

void Bridge::describe(netplay_schema* schema) {
  World& world = *create(nullptr, schema);
  described_.insert(world.shape.declarations);
  destroy(world);
}

Bridge::World* Bridge::create(netplay_env* env, netplay_schema* schema) {
  std::size_t number = 0;
  while (worlds_.contains(number)) ++number;
  World& world = worlds_[number] = {this, number, env, schema};
  try {
    constexpr double kUsualTickSeconds = 1.0 / 60;
    world.has = to_uint32(
        env != nullptr
            ? call(Call::kCreate, &world,
                   {seed_as_double(env->seed), 1.0 * env->player_count, 1.0 * env->is_host, env->tick_seconds})
            : call(Call::kCreate, &world, {0, 1.0 * schema->player_count, 0, kUsualTickSeconds}));
    if (((world.has & kHasSaveWorld) == 0) != ((world.has & kHasLoadWorld) == 0))
      throw GameMisuse("the game can save its world or load it, but not both; give both methods or neither");
    if (env != nullptr && !described_.contains(world.shape.declarations)) {
      throw GameMisuse(
          "the game's declarations differ between two worlds; only its settings and the number of players may change "
          "what it declares");
    }
  } catch (...) {
    worlds_.erase(number);
    throw;
  }
  world.is_constructed = true;
  newest_shape_ = world.shape;
  return &world;
}

void Bridge::destroy(World& world) {
  const auto kept = worlds_.extract(world.number);
  call(Call::kDestroy, &world, {});
}

void Bridge::think(std::uint32_t bot, const netplay_view& view, double* input) {
  const std::size_t state_values = newest_shape_.kind_values[0];
  double* next = values(kBotMemoryValues + state_values + kValuesPerSeenEntity * view.seen_count).data();
  next = std::copy_n(view.state, state_values, std::copy_n(view.memory, kBotMemoryValues, next));
  for (const netplay_seen* seen : std::span(view.seen, view.seen_count)) {
    *next++ = seen->kind;
    *next++ = seen->index;
    next = std::copy_n(seen->position, 3, next);
  }
  call(Call::kThink, nullptr,
       {1.0 * bot, 1.0 * view.player, seed_as_double(view.seed), view.seconds, 1.0 * view.seen_count});
  const std::span<const double> answers = values(kBotMemoryValues + newest_shape_.input_values);
  std::ranges::copy(answers.first(kBotMemoryValues), view.memory);
  std::ranges::copy(answers.subspan(kBotMemoryValues), input);
}

std::string_view Bridge::call_for_bytes(Call code, Has needed, World& world) {
  const std::size_t size = (world.has & needed) == 0 ? 0 : to_uint32(call(code, &world, {}));
  return {reinterpret_cast<const char*>(values((size + sizeof(double) - 1) / sizeof(double)).data()), size};
}

std::vector<UndeclaredMember> Bridge::undeclared_members(void* world) {
  World& own = world_at(world);
  std::vector<UndeclaredMember> members;
  for (const std::string_view line :
       split(own.bridge->call_for_bytes(Call::kListUndeclared, kHasListUndeclared, own), '\n'))
    if (const std::vector<std::string_view> parts = split(line, '\t'); parts.size() == 3)
      members.push_back({std::string(parts[0]), std::string(parts[1]), std::string(parts[2])});
  return members;
}

void Bridge::load_world(World& world, const void* bytes, std::size_t size) {
  if ((world.has & kHasLoadWorld) == 0) return;
  if (size > 0) std::memcpy(&shared_[kFirstValue], bytes, size);
  call(Call::kLoadWorld, &world, {static_cast<double>(size)});
}

const char* Bridge::ask(const char* name, const char* text) noexcept {
  if (called_bridge == nullptr) return nullptr;
  try {
    return called_bridge->handle_ask(name == nullptr ? "" : name, text == nullptr ? "" : text);
  } catch (...) {
    // A C++ exception cannot unwind through the runtime. Only the first is kept, since later ones result from it.
    if (!called_bridge->failure_) called_bridge->failure_ = std::current_exception();
    return nullptr;
  }
}

const char* Bridge::handle_ask(const char* name, const char* text) {
  const double* given = &shared_[1];
  const auto code = static_cast<Ask>(to_uint32(shared_[0]));
  if (code == Ask::kThrow) throw ForeignException(name, text);
  if (called_world_ == nullptr) throw GameMisuse("a bot may only fill in its input");
  if (code >= Ask::kSetting) return handle_declaration(*called_world_, name, text);
  netplay_env* env = called_world_->env;
  if (env == nullptr) return nullptr;
  if (code == Ask::kShoot) env->shoot(env, given, given + 3, given[6]);
  if (code == Ask::kPlayEffect) shared_[0] = env->effect(env, to_uint32(given[0]));
  if (code == Ask::kMeasure) env->measure(env, to_uint32(given[0]), given[1]);
  return nullptr;
}

const char* Bridge::handle_declaration(World& world, const char* name, const char* text) {
  if (world.is_constructed)
    throw GameMisuse("the game declares {} too late; declare it in a field of its class, and not a static one",
                     quote(name));
  const double* given = &shared_[1];
  const auto code = static_cast<Ask>(to_uint32(shared_[0]));
  netplay_schema* schema = world.schema;
  Shape& shape = world.shape;
  shape.declarations += fmt::format("\n{} {}", shared_[0], name);
  if (code == Ask::kTextSetting)
    return schema != nullptr ? schema->text_setting(schema, name, text) : world.env->text_setting(world.env, name);
  if (code == Ask::kSetting) {
    const netplay_setting setting{name, to_uint32(given[0]), given[1], given[2], given[3], text};
    shared_[0] = schema != nullptr ? schema->setting(schema, &setting) : world.env->setting(world.env, name);
    return nullptr;
  }
  if (code == Ask::kInput || code == Ask::kField) {
    const netplay_field field{name,     to_uint32(given[0]), given[1],           given[2],
                              given[3], to_uint32(given[4]), to_uint32(given[5])};
    (code == Ask::kInput ? shape.input_values : shape.kind_values.at(shape.kind_values.size() - 1)) +=
        value_count(field);
    for (const double number : std::span(given, 6)) shape.declarations += fmt::format(" {}", number);
    if (schema != nullptr) (code == Ask::kInput ? schema->input : schema->field)(schema, &field);
  } else if (code == Ask::kKind) {
    const netplay_kind kind{name, to_uint32(given[0]), to_uint32(given[1]), given[2]};
    shape.kind_values.push_back(0);
    if (schema != nullptr) schema->kind(schema, &kind);
  } else if (schema != nullptr && code == Ask::kMetric) {
    schema->metric(schema, name, text);
  } else if (schema != nullptr) {
    (code == Ask::kEffect ? schema->effect : schema->bot)(schema, name);
  }
  return nullptr;
}

}  // namespace netplay
