#pragma once

#include <functional>

#include "harness/world/stepper.h"

namespace netplay {

/// Every entity of a game, as `save` gave it.
struct SavedWorld {
  std::vector<std::uint8_t> exists;  ///< By slot.
  std::vector<double> values;
};

/// What is done to a world in one tick.
struct TickPlan {
  struct Hit {
    std::uint32_t shooter = 0;
    std::uint32_t slot = 0;
    Vec3 direction;
  };
  std::vector<double> inputs;  ///< One command for each player.
  std::vector<Hit> hits;
};

/// An entity or one of its fields, and what is wrong with it.
struct Flaw {
  std::string where;
  std::string what;
};

/// What a check has found, and where in the recorded run.
struct TrialFinding {
  std::size_t state = 0;
  Flaw flaw;
  std::string_view cause{};
  /// The kind of finding that a run gives for it, if there is one.
  std::string_view kind{};
  bool may_be_undeclared_state = false;
};

/// A run of a host's world, kept tick by tick.
struct TrialRecord {
  std::vector<TickPlan> plans;
  std::vector<SavedWorld> states;  ///< Before each tick, and after the last.
};

/// Called with each tick that a trial is about to step.
using OnTrialTick = std::function<void(std::size_t tick)>;

struct ClientSeat {
  std::uint32_t player = 0;
  /// Whether all players join in turn, as on the host. A real client adds its own first.
  bool joins_as_on_host = false;
};

/// A world that a check can step, save and wind back. A host's has every entity. A client's holds only its player and
/// the predicted kinds, applies only its player's commands, and is judged only by its player.
class TrialWorld {
 public:
  /// A host's world, or with a seat a client's.
  TrialWorld(const Scenario& scenario, std::uint64_t seed, const std::optional<ClientSeat>& seat = {});

  /// Plays one tick in the order of a run: the commands, the game's step, `settle`, the hits, and `settle` again if
  /// there were any. A client applies only its own command, and has no hits. Given `before`, this adds to the plan the
  /// hits that the commands' shots make in that state.
  const SavedWorld& tick(TickPlan& plan, const SavedWorld* before = nullptr, bool replaying = false);
  /// Only the commands and the game's step, with no rounding.
  void step(TickPlan& plan, const SavedWorld* before = nullptr, bool replaying = false);
  /// Reads every entity, and changes nothing. The result is valid until the next call.
  const SavedWorld& save() { return read_entities(false); }
  /// Reads every entity, and rounds it as a run does. The result has the values from before rounding.
  const SavedWorld& settle() { return read_entities(true); }
  /// Puts the world where `settle` left it when it gave this state.
  void restore(const SavedWorld& state);
  void remove_players();
  World& game() { return world_; }

  /// NaN, a lost player or, on a host, a value out of range, in what was saved last.
  std::optional<Flaw> bad_value() const;
  /// The first value of those saved last that is not as expected.
  std::optional<Flaw> difference_from(const SavedWorld& expected) const { return compare(expected, true); }
  /// Likewise, after `restore`: a game may keep a value less exactly than it was given, within the field's precision.
  std::optional<Flaw> not_restored(const SavedWorld& expected) const { return compare(expected, false); }

  std::uint32_t slot_count() const { return static_cast<std::uint32_t>(first_values_.size()); }
  std::span<const double> values_of(const SavedWorld& state, std::uint32_t slot) const {
    return {&state.values[first_values_[slot]], schema_.kind_at(slot).layout.value_count};
  }

  /// An entity's values as the wire would carry them. They are valid until the next call of any method.
  std::span<const double> rounded(const SavedWorld& state, std::uint32_t slot) {
    return world_.rounded(slot, values_of(state, slot).data());
  }

 private:
  const SavedWorld& read_entities(bool settles);
  bool holds(std::uint32_t slot) const { return !own_ || slot == *own_ || schema_.kind_at(slot).predicted; }
  bool judges(std::uint32_t slot) const { return !own_ || slot == *own_; }
  std::optional<Flaw> compare(const SavedWorld& expected, bool exactly) const;

  const Schema& schema_;
  std::optional<std::uint32_t> own_;  ///< A client's player.
  Stepper world_;
  std::vector<std::size_t> first_values_;
  SavedWorld saved_;
  std::optional<std::uint32_t> overrun_slot_;
  std::vector<double> scratch_values_;
};

/// A few of a kind's entities, which take turns, so that the work does not grow with them.
std::vector<std::uint32_t> slots_in_turn(const Kind& kind, std::span<const std::uint8_t> exists, std::uint32_t turn);
/// For a costly trial: the first 16 suspects, and then one in 16.
bool is_sampled(int count);

/// Predicts each player through a recorded run as its client would: in a new world, from the host's state.
std::optional<TrialFinding> try_as_clients(const Scenario& scenario, std::uint64_t seed, const TrialRecord& record,
                                           const OnTrialTick& on_tick, std::vector<std::string>& warnings);

/// Plays a recorded run again in short passages, in a host's world and a client's that have nothing to part them.
std::optional<TrialFinding> try_twins(const Scenario& scenario, std::uint64_t seed, const TrialRecord& record,
                                      const OnTrialTick& on_tick);

/// Plays each command of a recorded run in such twins, and finds a field that the two change differently.
std::optional<TrialFinding> try_fields(const Scenario& scenario, std::uint64_t seed, const TrialRecord& record,
                                       const OnTrialTick& on_tick);

/// Likewise for what a player does to the predicted entity that is nearest to it, such as a ball or another player.
std::optional<TrialFinding> try_contacts(const Scenario& scenario, std::uint64_t seed, const TrialRecord& record,
                                         const OnTrialTick& on_tick);

/// Of a game in C# or TypeScript: the members that are not fields and that change in the first ticks of a recorded run,
/// on the host or on a client.
std::vector<std::string> changing_members(const Scenario& scenario, std::uint64_t seed, const TrialRecord& record,
                                          std::size_t ticks, const OnTrialTick& on_tick);

/// Measures how far rounding after each tick changes each field's movement in a recorded run. It is a fault for half
/// of a position's movement, and a warning for a tenth of any field's. The game must be safe to rewind.
std::optional<TrialFinding> try_rounding(const Scenario& scenario, std::uint64_t seed, const TrialRecord& record,
                                         const OnTrialTick& on_tick, std::vector<std::string>& warnings);

}  // namespace netplay
