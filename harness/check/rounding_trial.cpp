// The rounding error of one tick does not show whether movement is lost. For example, a velocity that the game sets
// from the input in each tick has the same error every time, and the error never accumulates. So each tick is stepped
// twice without rounding. The second step shows a value's true rate of change, which the rounded run must match.

#include "harness/check/trials.h"

#include <map>

namespace netplay {
namespace {

/// Harmless rounding keeps a value within one step of its true path, so a drift counts only from two steps on.
constexpr double kMinDriftSteps = 2;
constexpr double kMinStepsToJudge = 10;

constexpr std::string_view kTooCoarse =
    "Both sides round their state after each tick, so a run would not measure the game's real movement. Declare a "
    "finer precision, or set prediction.snap_state to false.";

double step_of(const Field& field) {
  if (field.spec.type != FieldType::kQuaternion) return field.is_ranged() ? field.spec.precision : 1;
  return std::sqrt(0.5) / static_cast<double>(bit_mask(field.spec.size - 1));
}

/// One field's intended movement, and how much of it rounding cancelled or added, over all entities of its kind.
struct FieldMovement {
  double intended_steps = 0;
  double error_steps = 0;
  std::size_t first_error_state = 0;
};

/// Two estimates of how far one value has drifted. Each can be too high, so the smaller one is used.
struct ValueDrift {
  /// Intended minus actual movement. It is too high if a changing input also moves the value.
  double behind_steps = 0;
  /// The sum of the rounding errors. It is too high if the value is derived from a more precise one, and catches up.
  double rounded_away_steps = 0;
};

class RoundingTrial {
 public:
  explicit RoundingTrial(const RecordedRun& run) : schema_(run.scenario.schema), world_(run.scenario, run.seed) {}

  void step(const SavedWorld& before, const TickPlan& recorded, std::size_t tick) {
    TickPlan plan{recorded.inputs, {}};
    world_.restore(before);
    world_.step(plan);
    once_ = world_.save();
    world_.step(plan);
    const SavedWorld& twice = world_.save();
    drifts_.resize(twice.values.size());
    for (std::uint32_t slot = 0; slot < world_.slot_count(); ++slot) {
      if (before.exists[slot] == 0 || once_.exists[slot] == 0 || twice.exists[slot] == 0) continue;
      const std::span<const double> start = world_.rounded(before, slot);
      start_.assign(start.begin(), start.end());
      add_entity(slot, twice, tick + 1);
    }
  }

  std::optional<TrialFinding> judge(std::vector<std::string>& warnings) const {
    for (const auto& [key, movement] : movements_) {
      const double fraction = std::min(1.0, movement.error_steps / movement.intended_steps);
      if (movement.error_steps < kMinStepsToJudge || fraction < constant("rounding_warning") / 100) continue;
      const Kind& kind = schema_.kinds[key.first];
      const Field& field = kind.layout.fields[key.second];
      const bool is_position = (kind.position.fields() >> key.second & 1U) != 0;
      const Flaw flaw{fmt::format("{}, field {}", kind.name, is_position ? "position" : field.spec.name),
                      fmt::format("rounding to steps of {:.3g} cancels or adds {:.0f}% of its movement", step_of(field),
                                  100 * fraction)};
      if (is_position && fraction >= constant("rounding_fault") / 100)
        return TrialFinding{movement.first_error_state, flaw, kTooCoarse};
      warnings.push_back(fmt::format("{}: {}; declare a finer precision", flaw.where, flaw.what));
    }
    return std::nullopt;
  }

 private:
  void add_entity(std::uint32_t slot, const SavedWorld& twice, std::size_t state) {
    const Kind& kind = schema_.kind_at(slot);
    const std::span<const double> first = world_.values_of(once_, slot);
    const std::span<const double> second = world_.values_of(twice, slot);
    const std::span<const double> kept = world_.rounded(once_, slot);
    ValueDrift* const drifts = &drifts_[static_cast<std::size_t>(first.data() - once_.values.data())];
    for (unsigned index = 0; index < kind.layout.game_field_count; ++index) {
      const Field& field = kind.layout.fields[index];
      const double step = step_of(field);
      // A position's axes are judged together, so that a small sideways drift is compared with the whole movement.
      FieldMask position = kind.position.fields();
      const unsigned judged = (position >> index & 1U) != 0 ? pop_field(position) : index;
      for (std::uint32_t at = field.first_value; at < field.first_value + field.value_count; ++at) {
        const double intended = (second[at] - first[at]) / step;
        const double rounded = (kept[at] - start_[at]) / step;
        // Skip teleports, bounces, and a quaternion whose sign was flipped by rounding.
        const double slack = std::max(1.0, std::abs(intended) / 2);
        const bool steady =
            std::abs((first[at] - start_[at]) / step - intended) <= slack && std::abs(kept[at] - first[at]) <= 2 * step;
        if (intended == 0 || !steady) continue;
        FieldMovement& movement = movements_[{schema_.kind_of_slot[slot], judged}];
        movement.intended_steps += std::abs(intended);
        ValueDrift& drift = drifts[at];
        drift.behind_steps += intended - rounded;
        drift.rounded_away_steps += (first[at] - kept[at]) / step;
        const double drift_steps = std::min(std::abs(drift.behind_steps), std::abs(drift.rounded_away_steps));
        if (drift_steps < kMinDriftSteps) continue;
        drift = {};
        if (movement.error_steps == 0) movement.first_error_state = state;
        movement.error_steps += drift_steps;
      }
    }
  }

  const Schema& schema_;
  TrialWorld world_;
  SavedWorld once_;
  std::vector<double> start_;
  std::vector<ValueDrift> drifts_;                                       ///< For each saved value.
  std::map<std::pair<std::size_t, unsigned>, FieldMovement> movements_;  ///< By kind and field.
};

}  // namespace

std::optional<TrialFinding> check_rounding(const RecordedRun& run, std::vector<std::string>& warnings) {
  if (!run.scenario.prediction.snap_state) return std::nullopt;
  run.on_tick(0);
  RoundingTrial trial(run);
  for (std::size_t tick = 0; tick < run.plans.size(); ++tick) {
    run.on_tick(tick);
    trial.step(run.states[tick], run.plans[tick], tick);
  }
  return trial.judge(warnings);
}

}  // namespace netplay
