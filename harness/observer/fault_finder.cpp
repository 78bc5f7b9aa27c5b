#include "harness/observer/fault_finder.h"

namespace netplay {

FaultFinder::FaultFinder(Recorder& recorder)
    : recorder_(recorder),
      replay_trials_by_field_(schema_.player().layout.game_field_count),
      command_trials_by_field_(replay_trials_by_field_.size()),
      entity_trials_by_kind_(schema_.kinds.size()) {}

void FaultFinder::record(std::string Faults::* fault, std::uint32_t slot, const Field& field) {
  if ((faults_.*fault).empty()) faults_.*fault = schema_.kind_at(slot).name + "." + field.spec.name;
}

bool FaultFinder::should_run_for_any_field(std::vector<TrialSampler>& by_field, FieldMask fields, Nanos now_ns) {
  bool should_run = false;
  while (fields != 0) should_run |= by_field[pop_field(fields)].should_run(now_ns);
  return should_run;
}

void FaultFinder::run_trial(const std::function<void(ShadowWorlds&)>& trial) {
  if (!is_active_) return;
  try {
    if (!shadows_) shadows_.emplace(recorder_.scenario, recorder_.seed);
    trial(*shadows_);
  } catch (const GameError&) {
    // A trial makes calls that a normal run does not, so an error here must not fail the run.
    is_active_ = false;
  }
}

void FaultFinder::record_any_unrewound_field(ShadowWorlds& shadows, const InputSequence& sequence,
                                             FieldMask mispredicted) {
  const Layout& layout = schema_.kind_at(sequence.subject).layout;
  if (const Field* field = shadows.unrestored_field(sequence);
      field != nullptr && (layout.mask_of(*field) & mispredicted) != 0)
    record(&Faults::unrestored_field, sequence.subject, *field);
  if (faults_.has_unrewound_state()) return;
  if (const Field* field = shadows.unrepeatable_field(sequence))
    record(&Faults::unrepeatable_field, sequence.subject, *field);
}

void FaultFinder::try_mispredicted(Nanos now_ns, const InputSequence& sequence, FieldMask fields) {
  if (!faults_.unrestored_field.empty() || !should_run_for_any_field(replay_trials_by_field_, fields, now_ns)) return;
  run_trial([&](ShadowWorlds& shadows) { record_any_unrewound_field(shadows, sequence, fields); });
}

void FaultFinder::try_command(Nanos now_ns, const InputSequence& sequence, const double* real_outcome,
                              FieldMask fields) {
  if (!may_blame_code() || !should_run_for_any_field(command_trials_by_field_, fields, now_ns)) return;
  run_trial([&](ShadowWorlds& shadows) {
    const std::optional<Divergence> difference = shadows.field_divergence(sequence, real_outcome);
    if (!difference || agreed_changes_.explains(*difference)) return;
    constexpr std::ptrdiff_t kMaxSuspectsOfAField = 8;
    std::erase_if(suspects_, [&](const Divergence& suspect) { return agreed_changes_.explains(suspect); });
    if (std::ranges::count(suspects_, difference->field, &Divergence::field) == kMaxSuspectsOfAField) return;
    record_any_unrewound_field(shadows, sequence, fields);
    // Confirm it in new worlds, in which no undeclared state can have diverged yet.
    if (may_blame_code() &&
        ShadowWorlds(recorder_.scenario, recorder_.seed).is_caused_by_code(sequence, real_outcome, *difference->field))
      suspects_.push_back(*difference);
  });
}

void FaultFinder::finish() {
  for (const Divergence& suspect : suspects_)
    if (may_blame_code() && !agreed_changes_.explains(suspect)) record(&Faults::differing_field, 0, *suspect.field);
}

void FaultFinder::try_entity(Nanos now_ns, std::uint32_t player, std::uint32_t slot, const EntityTable& table) {
  if (!may_blame_code() || !entity_trials_by_kind_[schema_.kind_of_slot[slot]].should_run(now_ns)) return;
  run_trial([&](ShadowWorlds& shadows) {
    const std::vector<const double*> commands(ShadowWorlds::ticks_to_compare(recorder_.scenario), shadows.no_input());
    const InputSequence sequence{player, table.values(player), commands, slot, table.values(slot)};
    record_any_unrewound_field(shadows, sequence, schema_.kind_at(slot).layout.all_fields);
    shadows.play(sequence);
    if (!may_blame_code() || shadows.on_host() == shadows.on_client()) return;
    if (const std::optional<Divergence> difference =
            ShadowWorlds(recorder_.scenario, recorder_.seed).persistent_divergence(sequence))
      record(&Faults::differing_field, slot, *difference->field);
  });
}

}  // namespace netplay
