#pragma once

#include "harness/world/stepper.h"

namespace netplay {

struct SavedWorld {                  ///< The values of all of a game's entities, as its `save` returned them.
  std::vector<std::uint8_t> exists;  ///< For each entity slot, 1 if the entity exists, and else 0.
  std::vector<double> values;        ///< The field values of all slots, one slot after another.
};

struct TickPlan {  ///< The commands and the hits that a world is given in one tick.
  struct Hit {     ///< A shot that hit an entity. It is passed to the game's `hit` callback.
    std::uint32_t shooter = 0;
    std::uint32_t slot = 0;  ///< The entity that was hit.
    Vec3 direction;
  };
  std::vector<double> inputs;  ///< The input values of all players, one player after another.
  std::vector<Hit> hits;
};

/// A problem with a value, in words: `where` is like "car 2, field speed", and `what` is like "is infinite".
struct Flaw {
  std::string where;
  std::string what;
};

struct TrialClient {  ///< Selects which player a client's TrialWorld predicts.
  std::uint32_t player = 0;
  /// If true, all players are added in player order, as on the host. A real client adds its own player first.
  bool joins_as_on_host = false;
};

/// A world that `netplay check` can step, save and restore. A host's world has every entity. A client's has only its
/// player and the predicted kinds, applies only that player's commands, and checks only that player's values.
class TrialWorld {
 public:
  /// Creates a client's world if `client` is given, and otherwise a host's.
  TrialWorld(const Scenario& scenario, std::uint64_t seed, const std::optional<TrialClient>& client = {});

  /// Plays one tick in the order of a run: the commands, the game's step, `settle`, the hits, and `settle` again if
  /// there were any. A client has no hits. If `before` is given, shots are tested against it and add hits to the plan.
  const SavedWorld& tick(TickPlan& plan, const SavedWorld* before = nullptr, bool replaying = false);
  /// Like `tick`, but runs only the commands and the game's step, without rounding or hits.
  void step(TickPlan& plan, const SavedWorld* before = nullptr, bool replaying = false);
  /// Reads every entity, and changes nothing. The result is valid until the next call.
  const SavedWorld& save() { return read_entities(false); }
  /// Reads every entity, and rounds it as a run does. The result has the values from before rounding.
  const SavedWorld& settle() { return read_entities(true); }
  /// Returns the world to the state that it was in after the `settle` that returned `state`.
  void restore(const SavedWorld& state);
  void remove_players();            ///< Calls the game's remove_player for every player.
  World& game() { return world_; }  ///< The wrapped world, for direct calls into the game.

  /// Checks the last saved state for NaN, infinity, a missing player, a `save` overrun or, on a host, a range error.
  std::optional<Flaw> bad_value() const;
  /// Returns the first value of the last saved state that is not exactly as in `expected`.
  std::optional<Flaw> difference_from(const SavedWorld& expected) const { return compare(expected, true); }
  /// Like `difference_from`, within each field's precision, since `restore` may store a value less exactly.
  std::optional<Flaw> not_restored(const SavedWorld& expected) const { return compare(expected, false); }

  /// How many entity slots the game's kinds have. Kinds that the scenario adds are left out.
  std::uint32_t slot_count() const { return static_cast<std::uint32_t>(first_values_.size()); }
  std::span<const double> values_of(const SavedWorld& state, std::uint32_t slot) const {
    return {&state.values[first_values_[slot]], schema_.kind_at(slot).layout.value_count};
  }
  Vec3 position_of(const SavedWorld& state, std::uint32_t slot) const {
    return schema_.kind_at(slot).position.of_values(values_of(state, slot).data());
  }

  /// An entity's values as the wire would carry them. They are valid until the next call of any method.
  std::span<const double> rounded(const SavedWorld& state, std::uint32_t slot) {
    return world_.rounded(slot, values_of(state, slot).data());
  }
  /// An entity's position in `state`, as the wire would carry it.
  Vec3 rounded_position(const SavedWorld& state, std::uint32_t slot) {
    return schema_.kind_at(slot).position.of_values(rounded(state, slot).data());
  }

 private:
  const SavedWorld& read_entities(bool settles);  ///< Fills `saved_`. If `settles`, it also rounds the world.
  bool simulates(std::uint32_t slot) const {      ///< Whether this world has the entity. A client lacks most.
    return !own_player_ || slot == *own_player_ || schema_.kind_at(slot).predicted;
  }
  bool is_host_or_own_player(std::uint32_t slot) const { return !own_player_ || slot == *own_player_; }
  /// Implements `difference_from` if `exactly` is true, and otherwise `not_restored`.
  std::optional<Flaw> compare(const SavedWorld& expected, bool exactly) const;

  const Schema& schema_;
  std::optional<std::uint32_t> own_player_;  ///< A client's player. It is empty on a host.
  Stepper world_;
  std::vector<std::size_t> first_values_;      ///< For each slot, where its values start in `SavedWorld::values`.
  SavedWorld saved_;                           ///< The state from the last `save` or `settle`.
  std::optional<std::uint32_t> overrun_slot_;  ///< The first entity whose `save` wrote more values than declared.
  std::vector<double> scratch_values_;
};

}  // namespace netplay
