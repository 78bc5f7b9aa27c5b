#pragma once

#include "harness/game/call_site.h"
#include "harness/game/game.h"
#include "netem/base/histogram.h"

namespace netplay {

struct Shot {  ///< A hitscan shot: a ray that is tested against a sphere around each entity.
  Vec3 origin;
  Vec3 direction;      ///< Of length 1.
  double range_m = 0;  ///< The length of the ray.

  /// Whether the ray enters the sphere nearer than `nearest_m`. If so, it sets `nearest_m` to that distance.
  bool hits_nearer(const Vec3& centre, double radius_m, double& nearest_m) const;
  /// The slot of the nearest compensated entity that it hits. `position_of(slot)` returns nullopt for an empty slot.
  std::optional<std::uint32_t> first_hit(const Schema& schema, std::uint32_t shooter, const auto& position_of) const {
    std::optional<std::uint32_t> victim;
    double nearest_m = INFINITY;
    for (const Kind& kind : std::span(schema.kinds).first(schema.game_kind_count)) {
      for (std::uint32_t slot = kind.first_slot; kind.compensated && slot < kind.end_slot(); ++slot) {
        const std::optional<Vec3> centre = slot == shooter ? std::nullopt : position_of(slot);
        if (centre && hits_nearer(*centre, kind.hit_radius_m, nearest_m)) victim = slot;
      }
    }
    return victim;
  }
};

/// A set of the game's one-time effects, such as a sound or a muzzle flash. Bit N stands for `Schema::effects[N]`.
using EffectMask = std::uint32_t;

/// One instance of a game's world. It wraps the game's callbacks, and implements the netplay_env that the game calls.
/// If the game misuses its `env`, the next `save` or `restore` throws GameMisuse.
class World {
 public:
  /// Calls the game's create_world, with these values in its `env`. Throws GameError if that returns null.
  World(const Game& game, const Schema& schema, std::uint64_t seed, std::uint32_t players, double tick_seconds,
        bool is_host);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  void add_player(std::uint32_t player) {
    call_game(Callback::kAddPlayer, [&] { table_.add_player(world_, player); }, site_);
  }
  void remove_player(std::uint32_t player) {
    call_game(Callback::kRemovePlayer, [&] { table_.remove_player(world_, player); }, site_);
  }
  /// Applies one command. `replaying` means that it was applied before. `shots` and `effects` tell what it triggered.
  void apply_input(std::uint32_t player, const double* input, bool replaying = false) {
    command_ = {.input = input, .replaying = replaying};
    call_game(Callback::kApplyInput, [&] { table_.apply_input(world_, player, input); }, site_);
  }
  /// Advances the world by one tick, after that tick's commands.
  void step() {
    if (!rounds_to_nearest()) refuse_rounding_mode();
    if (table_.step == nullptr) return;
    call_game(Callback::kStep, [&] { table_.step(world_); }, site_);
  }
  /// Copies entity `index` of a kind into `values`. Returns the entity's identity, or 0 if it does not exist.
  std::uint32_t save(std::uint32_t kind, std::uint32_t index, double* values) {
    return call_game(Callback::kSave, [&] { return table_.save(world_, kind, index, values); }, site_);
  }
  /// Sets entity `index` of a kind to `values`. The game creates it if needed, or removes it if `values` is null.
  void restore(std::uint32_t kind, std::uint32_t index, const double* values) {
    call_game(Callback::kRestore, [&] { table_.restore(world_, kind, index, values); }, site_);
  }
  std::uint32_t save(std::uint32_t slot, double* values) {  ///< Fills `values`. Returns the identity, or 0.
    return save(schema_.kind_of_slot[slot], slot - schema_.kind_at(slot).first_slot, values);
  }
  void restore(std::uint32_t slot, const double* values) {  ///< Sets the entity to `values`. Null removes it.
    restore(schema_.kind_of_slot[slot], slot - schema_.kind_at(slot).first_slot, values);
  }
  /// Tells the game that the player `shooter` has hit the entity in `slot`, with a shot along `direction`.
  void hit(std::uint32_t shooter, std::uint32_t slot, const Vec3& direction);
  void save_world(std::vector<std::uint8_t>& bytes);  ///< Copies the state outside the fields, if the game can.
  void load_world(Bytes bytes);                       ///< Restores what `save_world` gave, if the game has load_world.

  std::vector<UndeclaredMember> undeclared_members();  ///< Empty for a native game, whose members netplay cannot see.

  std::span<const Shot> shots() const { return {shots_.data(), command_.shot_count}; }  ///< The last command's shots.
  EffectMask effects() const { return command_.effects; }  ///< The one-time effects of the last command.
  /// Sets the histograms that receive the game's own metrics. Until this is called, their samples are discarded.
  void measure_into(std::span<Histogram> metrics) { metrics_ = metrics; }

 private:
  struct Command {                  ///< The command that was applied last, and what it triggered.
    const double* input = nullptr;  ///< The command's values. Valid only while it is applied.
    EffectMask effects = 0;
    std::uint16_t shot_count = 0;
    bool replaying = false;  ///< Whether the command is simulated again, after a correction or a rollback.
  };

  /// Tests the rounding mode by arithmetic, because fegetround does not see a mode that was set through SSE.
  static bool rounds_to_nearest() {
    const volatile double tiny = 0x1p-60;
    return 1 + tiny == 1 - tiny;
  }
  bool is_in_apply_input() const { return site_.callback.load(std::memory_order_relaxed) == Callback::kApplyInput; }
  [[noreturn]] static void refuse_rounding_mode();  ///< Throws GameMisuse: the game changed the rounding mode.

  const GameSetting* setting(const char* name, bool is_text);                 ///< An undeclared name is a misuse: null.
  void shoot(const double* origin, const double* direction, double range_m);  ///< Adds a ray to `shots`, or refuses it.
  std::uint32_t effect(std::uint32_t effect);        ///< Records a one-time effect. Returns 0 in a replay, or else 1.
  void measure(std::uint32_t metric, double value);  ///< Adds a sample to one of the game's own metrics.
  void refuse(std::string_view call, std::string_view reason);  ///< Records a misuse. The next `save` throws it.

  const Game& game_;
  const Schema& schema_;
  CallSite own_site_;  ///< A built-in game's world may pass from one thread to another.
  CallSite& site_ = watched_call_site != nullptr ? *watched_call_site : own_site_;
  netplay_game table_;     ///< The game's callbacks. It is a copy, because `refuse` replaces two of them.
  netplay_env env_{};      ///< The values and functions that the game's world uses to call netplay.
  void* world_ = nullptr;  ///< The game's own object, from its create_world.
  std::vector<Shot> shots_;
  Command command_;
  bool misused_ = false;  ///< Whether the game has broken a rule of its `env`.
  std::span<Histogram> metrics_;
};

}  // namespace netplay
