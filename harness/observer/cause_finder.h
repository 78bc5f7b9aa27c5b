#pragma once

#include "harness/observer/measurements.h"
#include "harness/snapshot/client_watcher.h"
#include "harness/snapshot/host_watcher.h"

namespace netplay {

/// A world of the observer's own, in which one player can be run alone from any state. It works for any game.
class Resimulation {
 public:
  Resimulation(const Scenario& scenario, std::uint64_t seed) : scenario_(scenario), seed_(seed) {}

  void start(std::uint32_t player, const std::vector<double>& state);
  void step(const std::vector<double>& input);
  Vec3 position() const { return scenario_.schema.player().position.of_values(state_.data()); }

 private:
  const Scenario& scenario_;
  std::uint64_t seed_;
  std::unique_ptr<World> world_;
  std::uint32_t player_ = 0;
  std::vector<double> state_;
  std::vector<Word> words_;
};

struct Explanation {
  Cause cause = Cause::kWorld;
  std::size_t field = 0;  ///< Of the player: the one that differed first.
};

/// Works out why one player's corrections happen.
///
/// From the host's state at the last reconciliation it simulates again the client's commands, and then those that the
/// host really applied, and compares both with what the host got, carrying each on to the client's present. The gap
/// between the two simulations is the inputs' doing; the gap from the second to the host is the world's; and whatever
/// is left came from the state that the client replayed from. The largest is the cause.
class CauseFinder {
 public:
  CauseFinder(const Scenario& scenario, std::uint32_t player, Resimulation& resimulation);

  void command_applied(const AppliedCommand& command);
  void snapshot_published(std::int64_t number, const double* state);
  /// Must see every reconciliation. Explains it only if asked.
  std::optional<Explanation> reconciled(const Reconciliation& reconciliation, bool explain);

 private:
  struct Step {
    std::int64_t number = -1;
    std::vector<double> input;
    std::vector<double> state;
  };
  /// The player on the host at one snapshot.
  struct Mark {
    std::int64_t snapshot = -1;
    std::int64_t steps = 0;
    std::int64_t irregular_steps = 0;  ///< So far: made-up commands, and gaps in the numbers.
    std::vector<double> state;
  };

  Cause largest_cause(const Reconciliation& reconciliation, const Mark& mark);
  const Field* first_differing_field(const Reconciliation& reconciliation, const Mark& mark) const;

  const Layout& layout_;
  FieldMask position_fields_;
  std::uint32_t input_values_;
  bool replays_exactly_;
  std::uint32_t player_;
  Resimulation& resimulation_;
  Ring<Step> steps_;
  std::int64_t first_step_ = 0;
  std::int64_t irregular_steps_ = 0;
  std::int64_t last_number_ = -1;
  Ring<Mark> marks_;
  Mark reconciled_;
  std::int64_t reconciled_command_ = -1;
  const Field* last_inexact_field_ = nullptr;
};

}  // namespace netplay
