#pragma once

#include "harness/observer/recorder.h"
#include "harness/world/predicted_world.h"

namespace netplay {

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
  /// `world` is the observer's own, which all its finders share. It is made when one first needs it.
  CauseFinder(const Recorder& recorder, std::uint32_t player, std::optional<PredictedWorld>& world);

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

  const Recorder& recorder_;
  const Layout& layout_;
  FieldMask position_fields_;
  std::uint32_t input_values_;
  bool replays_exactly_;
  std::uint32_t player_;
  std::optional<PredictedWorld>& world_;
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
