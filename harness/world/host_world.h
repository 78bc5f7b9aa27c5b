#pragma once

#include "harness/world/declared_entities.h"
#include "harness/world/stepper.h"
#include "harness/world/world_call.h"

namespace netplay {

/// Values that the game has saved outside their declared ranges, and that the wire therefore clamps.
struct OutOfRange {
  std::uint64_t count = 0;
  std::string first;  ///< Such as "player 2's position, at tick 3780".
  std::string first_not_a_number;
};

/// A body at rest may still shiver a little, which does not count as movement.
constexpr double kLeastTravelMetres = 0.01;

/// How far the game has moved its players, along the axes, and how much of that rounding has wholly undone.
struct PlayerTravel {
  double meant_m = 0;
  double undone_m = 0;
  /// How often a player has come 1 cm from where it last did so: in any direction, and along the ground.
  std::uint64_t moves = 0;
  std::uint64_t moves_on_ground = 0;
};

/// A whole world at one tick, laid out as its table is.
struct WorldState {
  std::vector<Placement> placements;
  std::vector<double> values;
  std::vector<std::uint8_t> bytes;  ///< From the game's `save_world`.
};

/// The true world: the game's and the scenario's entities together, in one table. It knows nothing of the network.
class HostWorld {
 public:
  HostWorld(const Scenario& scenario, std::uint64_t seed);

  void add_player(std::uint32_t player);
  void remove_player(std::uint32_t player);
  void displace(std::uint32_t player, const Vec3& by);
  /// Takes a player's word for its own state.
  void overwrite(std::uint32_t player, const Word* words);

  /// Afterwards `game()` has the command's shots and effects.
  void apply(std::uint32_t player, const double* input, bool replaying = false) {
    world_.apply_input(player, input, replaying);
    tell({.type = WorldCall::Type::kApply, .player = player, .input = input});
  }
  /// Reads one of the game's entities into the table, and rounds it if the scenario says so.
  void settle(std::uint32_t slot);
  /// Ends a tick, after its commands: steps and settles everything.
  void step(double seconds);
  void hit(std::uint32_t shooter, std::uint32_t slot, const Vec3& direction);
  void settle_game();
  /// Puts every entity into words for a snapshot. The caller may fill in a `draft` of its own before `publish`.
  void write_drafts(double seconds);
  Word* draft(std::uint32_t slot) { return table_.draft(slot); }
  void publish(std::int64_t snapshot) { table_.publish(snapshot); }

  /// Only a state with its bytes can be loaded.
  void save_into(WorldState& state, bool with_bytes);
  void load(const WorldState& state);

  /// For a world that has just been made from this seed. The listener must outlive it.
  void listen(const WorldListener& listener, std::uint64_t seed) {
    listener_ = &listener;
    tell({.type = WorldCall::Type::kCreate, .seed = seed});
  }
  const OutOfRange& out_of_range() const { return out_of_range_; }
  const PlayerTravel& travel() const { return travel_; }
  World& game() { return world_; }
  const EntityTable& table() const { return table_; }

 private:
  [[gnu::noinline]] void check_ranges(const Kind& kind, std::uint32_t slot, const double* values);
  void note_travel(std::uint32_t player, const Vec3& from, const Vec3& meant, const Vec3& rounded);
  void read(std::uint32_t slot);
  void read_game();
  void tell(const WorldCall& call) const {
    if (listener_ != nullptr) [[unlikely]]
      (*listener_)(call, table_);
  }

  const WorldListener* listener_ = nullptr;
  const Schema& schema_;
  std::uint64_t contents_seed_;
  Stepper world_;
  EntityTable table_;
  DeclaredEntities declared_;
  /// Numbers each player's stay, and is 0 while it is away.
  std::vector<std::uint32_t> stays_;
  std::uint32_t last_stay_ = 0;
  OutOfRange out_of_range_;
  PlayerTravel travel_;
  std::vector<Vec3> drift_since_move_m_;  ///< By player.
};

}  // namespace netplay
