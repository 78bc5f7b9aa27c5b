#include "harness/world/shadow_worlds.h"

namespace netplay {

ShadowWorlds::ShadowWorlds(const Scenario& scenario, std::uint64_t seed, bool has_host)
    : scenario_(scenario),
      schema_(scenario.schema),
      host_{Stepper(scenario, seed, has_host)},
      client_{Stepper(scenario, seed, false)},
      no_input_(schema_.input.neutral_values()),
      scratch_values_(schema_.max_per_entity(&Layout::value_count)) {
  for (const Kind& kind : schema_.non_player_game_kinds())
    for (std::uint32_t slot = kind.first_slot; !kind.predicted && slot < kind.end_slot(); ++slot)
      host_only_slots_.push_back(slot);
}

void ShadowWorlds::rejoin_players(std::uint32_t player, std::optional<std::uint32_t> other_player) {
  for (Side* side : {&host_, &client_}) {
    if (player_) side->world.remove_player(*player_);
    if (other_player_) side->world.remove_player(*other_player_);
    side->world.add_player(player);
    if (other_player) side->world.add_player(*other_player);
  }
  player_ = player;
  other_player_ = other_player;
}

void ShadowWorlds::reset_to_start(const InputSequence& inputs) {
  const bool is_other_player = inputs.subject != inputs.player && schema_.kind_of_slot[inputs.subject] == 0;
  rejoin_players(inputs.player, is_other_player ? std::optional(inputs.subject) : std::nullopt);
  host_.world.restore(inputs.player, inputs.state);
  if (inputs.subject != inputs.player) host_.world.restore(inputs.subject, inputs.subject_state);
  copy_to_client();
}

void ShadowWorlds::copy_to_client() {
  previous_shared_slots_.swap(shared_slots_);
  shared_slots_.clear();
  const auto copy = [&](std::uint32_t slot) {
    if (host_.world.save(slot, scratch_values_.data()) == 0) return;
    client_.world.restore(slot, scratch_values_.data());
    shared_slots_.push_back(slot);
  };
  copy(player_.value_or(0));
  if (other_player_) copy(*other_player_);
  for (const Kind& kind : schema_.non_player_game_kinds())
    for (std::uint32_t slot = kind.first_slot; kind.predicted && slot < kind.end_slot(); ++slot) copy(slot);
  for (const std::uint32_t slot : previous_shared_slots_)
    if (schema_.kind_of_slot[slot] != 0 && !std::ranges::binary_search(shared_slots_, slot))
      client_.world.restore(slot, nullptr);
}

void ShadowWorlds::step(Side& side, const double* input, Step kind) {
  side.world.apply_input(player_.value_or(0), input, kind == Step::kReplay);
  side.world.step();
  // A run restores after every step, and a physics engine may depend on that.
  for (const std::uint32_t slot : shared_slots_)
    if (kind == Step::kRounded)
      side.world.settle(slot, scratch_values_.data());
    else
      side.world.settle_unrounded(slot);
}

void ShadowWorlds::idle_host(double seconds) {
  for (std::int64_t tick = round_to_whole(seconds * scenario_.rates.tick_hz); tick > 0; --tick)
    step(host_, no_input_.data());
}

bool ShadowWorlds::read(Side& side, std::uint32_t slot) {
  side.subject.resize(schema_.kind_at(slot).layout.value_count);
  side.subject_identity = side.world.save(slot, side.subject.data());
  return side.subject_identity != 0;
}

void ShadowWorlds::play(const InputSequence& inputs) {
  reset_to_start(inputs);
  for (Side* side : {&host_, &client_}) {
    for (const double* input : inputs.commands) step(*side, input, Step::kRounded);
    read(*side, inputs.subject);
  }
}

const Field* ShadowWorlds::unrestored_field(const InputSequence& inputs) {
  reset_to_start(inputs);
  client_.world.restore(inputs.subject, inputs.subject_state);
  if (!read(client_, inputs.subject)) return nullptr;
  for (const Field& field : schema_.kind_at(inputs.subject).layout.game_fields())
    for (std::uint32_t part = 0; part < field.value_count; ++part)
      if (!field.nearly_equal(inputs.subject_state + field.first_value, &client_.subject[field.first_value], part))
        return &field;
  return nullptr;
}

std::vector<std::vector<double>> ShadowWorlds::replay_outcomes(const InputSequence& inputs, std::size_t replays) {
  std::vector<std::vector<double>> outcomes;
  if (inputs.commands.empty()) return outcomes;
  reset_to_start(inputs);
  while (outcomes.size() < replays) {
    // An extra step before the third replay exposes an undeclared "button was already down" flag.
    if (outcomes.size() == 2) step(client_, inputs.commands[0]);
    copy_to_client();
    for (const double* input : inputs.commands)
      step(client_, input, outcomes.empty() ? Step::kUnrounded : Step::kReplay);
    if (!read(client_, inputs.subject)) break;
    outcomes.push_back(on_client());
  }
  return outcomes;
}

double ShadowWorlds::replay_gap_m(const InputSequence& inputs) {
  const VectorAccessor& position = schema_.player().position;
  const std::vector<std::vector<double>> outcomes = replay_outcomes(inputs, 3);
  double gap_m = 0;
  for (const std::vector<double>& outcome : outcomes)
    gap_m = std::max(gap_m, distance(position.of_values(outcomes[0].data()), position.of_values(outcome.data())));
  return gap_m;
}

const Field* ShadowWorlds::unrepeatable_field(const InputSequence& inputs) {
  // A counter that is not rewound may take several replays to matter.
  constexpr std::size_t kReplays = 8;
  const Layout& layout = schema_.kind_at(inputs.subject).layout;
  const std::vector<std::vector<double>> outcomes = replay_outcomes(inputs, kReplays);
  for (const std::vector<double>& outcome : outcomes)
    if (const FieldMask fields = layout.differing_fields(outcomes[0].data(), outcome.data(), kShadowToleranceSteps))
      return &layout.first_of(fields);
  return nullptr;
}

}  // namespace netplay
