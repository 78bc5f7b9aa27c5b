// What rounding takes from one tick does not show a loss: a value that the game sets afresh in each tick, such as a
// velocity from an input, loses the same again and again and is none the worse. So each tick is stepped twice with no
// rounding between. The second step shows how fast a value really moves, and the rounded run must keep up with that.

#include "harness/check/trial_world.h"

#include <map>

namespace netplay {
namespace {

constexpr double kShareToWarnOf = 0.1;
constexpr double kShareThatFails = 0.5;
/// Rounding alone keeps a value within a step of its course.
constexpr double kStepsOffCourse = 2;
constexpr double kLeastStepsToJudge = 10;

constexpr std::string_view kTooCoarse =
    "Both sides round their state after each tick, so a run would measure another movement than the game's. Declare a "
    "finer precision, or set prediction.snap_state to false.";

double step_of(const Field& field) {
  if (field.spec.type != FieldType::kQuaternion) return field.is_ranged() ? field.spec.precision : 1;
  return std::sqrt(0.5) / static_cast<double>(bit_mask(field.spec.size - 1));
}

/// Of one field, over all entities of its kind.
struct FieldMovement {
  double meant_steps = 0;
  double changed_steps = 0;
  std::size_t first_changed_state = 0;
};

/// Two counts of how far one value is off its course, of which the lesser holds.
struct OffCourse {
  /// Too high where a changing input moves the value too.
  double behind_steps = 0;
  /// Too high where the value is derived from a finer one, and so catches up.
  double rounded_away_steps = 0;
};

class RoundingTrial {
 public:
  RoundingTrial(const Scenario& scenario, std::uint64_t seed) : schema_(scenario.schema), world_(scenario, seed) {}

  void step(const SavedWorld& before, const TickPlan& recorded, std::size_t tick) {
    TickPlan plan{recorded.inputs, {}};
    world_.restore(before);
    world_.step(plan);
    once_ = world_.save();
    world_.step(plan);
    const SavedWorld& twice = world_.save();
    off_course_.resize(twice.values.size());
    for (std::uint32_t slot = 0; slot < world_.slot_count(); ++slot) {
      if (before.exists[slot] == 0 || once_.exists[slot] == 0 || twice.exists[slot] == 0) continue;
      const std::span<const double> start = world_.rounded(before, slot);
      start_.assign(start.begin(), start.end());
      add_entity(slot, twice, tick + 1);
    }
  }

  std::optional<TrialFinding> judge(std::vector<std::string>& warnings) const {
    for (const auto& [key, movement] : movements_) {
      const double share = std::min(1.0, movement.changed_steps / movement.meant_steps);
      if (movement.changed_steps < kLeastStepsToJudge || share < kShareToWarnOf) continue;
      const Kind& kind = schema_.kinds[key.first];
      const Field& field = kind.layout.fields[key.second];
      const bool is_position = (kind.position.fields() >> key.second & 1U) != 0;
      const Flaw flaw{fmt::format("{}, field {}", kind.name, is_position ? "position" : field.spec.name),
                      fmt::format("rounding to steps of {:.3g} cancels or adds {:.0f}% of its movement", step_of(field),
                                  100 * share)};
      if (is_position && share >= kShareThatFails) return TrialFinding{movement.first_changed_state, flaw, kTooCoarse};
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
    OffCourse* const off_course = &off_course_[static_cast<std::size_t>(first.data() - once_.values.data())];
    for (unsigned index = 0; index < kind.layout.driven_fields; ++index) {
      const Field& field = kind.layout.fields[index];
      const double step = step_of(field);
      // A position's axes are judged together, so that a slight sideways drift counts for what it is.
      FieldMask position = kind.position.fields();
      const unsigned judged = (position >> index & 1U) != 0 ? pop_field(position) : index;
      for (std::uint32_t at = field.first_value; at < field.first_value + field.value_count; ++at) {
        const double meant = (second[at] - first[at]) / step;
        const double rounded = (kept[at] - start_[at]) / step;
        // This leaves out teleports, bounces, and a quaternion that rounding has turned into its negative.
        const double slack = std::max(1.0, std::abs(meant) / 2);
        const bool steady =
            std::abs((first[at] - start_[at]) / step - meant) <= slack && std::abs(kept[at] - first[at]) <= 2 * step;
        if (meant == 0 || !steady) continue;
        FieldMovement& movement = movements_[{schema_.kind_of_slot[slot], judged}];
        movement.meant_steps += std::abs(meant);
        OffCourse& off = off_course[at];
        off.behind_steps += meant - rounded;
        off.rounded_away_steps += (first[at] - kept[at]) / step;
        const double off_steps = std::min(std::abs(off.behind_steps), std::abs(off.rounded_away_steps));
        if (off_steps < kStepsOffCourse) continue;
        off = {};
        if (movement.changed_steps == 0) movement.first_changed_state = state;
        movement.changed_steps += off_steps;
      }
    }
  }

  const Schema& schema_;
  TrialWorld world_;
  SavedWorld once_;
  std::vector<double> start_;
  std::vector<OffCourse> off_course_;                                    ///< For each saved value.
  std::map<std::pair<std::size_t, unsigned>, FieldMovement> movements_;  ///< By kind and field.
};

}  // namespace

std::optional<TrialFinding> try_rounding(const Scenario& scenario, std::uint64_t seed, const TrialRecord& record,
                                         const OnTrialTick& on_tick, std::vector<std::string>& warnings) {
  if (!scenario.prediction.snap_state) return std::nullopt;
  on_tick(0);
  RoundingTrial trial(scenario, seed);
  for (std::size_t tick = 0; tick < record.plans.size(); ++tick) {
    on_tick(tick);
    trial.step(record.states[tick], record.plans[tick], tick);
  }
  return trial.judge(warnings);
}

}  // namespace netplay
