#pragma once

#include "harness/world/declared_entities.h"
#include "harness/world/stepper.h"
#include "harness/world/world_call.h"

namespace netplay {

/// Counts the values that the game saved outside their declared ranges. They are clamped when they are sent.
struct OutOfRange {
  std::uint64_t count = 0;       ///< A value counts again each time that it is saved. NaN and infinity count too.
  std::string first;             ///< The first finite bad value, such as "player 2's position, at tick 3780".
  std::string first_non_finite;  ///< The first NaN or infinity: whose field it was, and when. Empty if none.
};

/// A physics body at rest may still jitter, so a shorter distance than this does not count as movement.
constexpr double kMinTravelMetres = 0.01;

/// How far the game has moved its players, as Manhattan distance summed over all players.
struct PlayerTravel {
  double intended_m = 0;              ///< The distance that the game moved them, before rounding to wire precision.
  double rounded_away_m = 0;          ///< The part of `intended_m` in steps that rounding cancelled completely.
  std::uint64_t moves = 0;            ///< How many times a player has moved a further 1 cm, in any direction.
  std::uint64_t moves_on_ground = 0;  ///< How many times a player has moved a further 1 cm horizontally.
};

/// A copy of a whole world at one tick, in the same layout as its EntityTable.
struct WorldState {
  std::vector<Placement> placements;
  std::vector<double> values;
  std::vector<std::uint8_t> bytes;  ///< From the game's `save_world`.
};

/// The authoritative world, with the game's and the scenario's entities in one table. It does not use the network.
class HostWorld {
 public:
  HostWorld(const Scenario& scenario, std::uint64_t seed);

  void add_player(std::uint32_t player);
  void remove_player(std::uint32_t player);
  void displace(std::uint32_t player, const Vec3& by);  ///< Teleports the player by this offset, in metres.
  /// Replaces a player's state by the quantized state that its client reported, as client authority does.
  void overwrite(std::uint32_t player, const Word* words);

  /// Applies one command, and `game()` then holds its shots and effects. `replaying` tells the game to skip effects.
  void apply(std::uint32_t player, const double* input, bool replaying = false) {
    world_.apply_input(player, input, replaying);
    notify_listener({.type = WorldCall::Type::kApply, .player = player, .input = input});
  }
  /// Copies one of the game's entities into the table, and rounds it if prediction.snap_state is on.
  void settle(std::uint32_t slot);
  /// Ends a tick after its commands: steps the game, settles its entities, and moves the scenario's to `seconds`.
  void step(double seconds);
  void hit(std::uint32_t shooter, std::uint32_t slot, const Vec3& direction);  ///< Tells the game, if it owns `slot`.
  void settle_game();  ///< Does `settle` for every one of the game's entities.
  /// Quantizes every entity into `staged_words`, for `publish`. The scenario's fields get made-up values for `seconds`.
  void stage_snapshot(double seconds);
  Word* staged_words(std::uint32_t slot) { return table_.staged_words(slot); }  ///< See EntityTable::staged_words.
  void publish(std::int64_t snapshot) { table_.publish(snapshot); }  ///< Makes the staged words that snapshot.

  /// Copies the table into `state`. `with_bytes` also calls the game's `save_world`, which `load` requires.
  void save_into(WorldState& state, bool with_bytes);
  void load(const WorldState& state);  ///< Rolls the world back to a saved state.

  /// Reports each later WorldCall to `listener`, which must outlive the world. Call it first, with the same `seed`.
  void listen(const WorldListener& listener, std::uint64_t seed) {
    listener_ = &listener;
    notify_listener({.type = WorldCall::Type::kCreate, .seed = seed});
  }
  const OutOfRange& out_of_range() const { return out_of_range_; }
  const PlayerTravel& travel() const { return travel_; }  ///< How far the game has moved its players so far.
  World& game() { return world_; }                        ///< The game's own world, which this class wraps.
  const EntityTable& table() const { return table_; }

 private:
  struct Staged {  ///< Whose state a slot's staged words hold, and how long their made-up values stay the same.
    std::uint64_t identity = 0;
    double unchanged_until_seconds = 0;

    bool is_current(std::uint64_t identity_now, double seconds) const {
      return identity == identity_now && seconds < unchanged_until_seconds;
    }
  };

  [[gnu::noinline]] void count_values_out_of_range(const Kind& kind, std::uint32_t slot, const double* values);
  /// Adds one move to `travel_`. `intended` is where the game put the player, and `rounded` is that after rounding.
  void add_travel(std::uint32_t player, const Vec3& from, const Vec3& intended, const Vec3& rounded);
  void settle_into_table(std::uint32_t slot);  ///< Does `settle` without telling the listener.
  void settle_all_into_table();                ///< Does `settle_game` without telling the listener.
  void notify_listener(const WorldCall& call) const {
    if (listener_ != nullptr) [[unlikely]]
      (*listener_)(call, table_);
  }

  const WorldListener* listener_ = nullptr;  ///< Null until `listen` is called.
  const Schema& schema_;
  std::uint64_t contents_seed_;  ///< Seeds the made-up values of the fields that the scenario adds.
  Stepper world_;                ///< The game's own world.
  EntityTable table_;
  std::vector<Staged> staged_ = std::vector<Staged>(schema_.slot_count());
  /// The same for all of a kind's slots together. The identity of those is `EntityTable::occupant_changes`.
  std::vector<Staged> staged_kinds_ = std::vector<Staged>(schema_.kinds.size());
  DeclaredEntities declared_;                ///< Moves the entities that the scenario adds.
  std::vector<std::uint32_t> join_numbers_;  ///< By player: a number that is new at each join, or 0 while it is away.
  std::uint32_t last_join_number_ = 0;       ///< How many joins there have been, of all players.
  OutOfRange out_of_range_;
  PlayerTravel travel_;                   ///< How far the game has moved its players so far.
  std::vector<Vec3> drift_since_move_m_;  ///< By player: its movement since `travel_` last counted a move.
};

}  // namespace netplay
