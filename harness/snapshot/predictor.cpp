#include "harness/snapshot/predictor.h"

namespace netplay {
namespace {

/// Whether a packet can wait in a queue, for a time that the settings do not bound.
bool has_queues(const Scenario& scenario) {
  const auto queues = [](const LinkPhase& phase) { return phase.settings.bits_per_second > 0 || phase.settings.trace; };
  const auto on_either_link = [&](const PlayerPlan& player) {
    return std::ranges::any_of(player.link.down->phases, queues) || std::ranges::any_of(player.link.up->phases, queues);
  };
  return scenario.host_bits_per_second > 0 || scenario.transport.is_stream() ||
         std::ranges::any_of(scenario.players, on_either_link);
}

/// Enough for any command that can still be answered. Older ones go, so that an outage stays bounded.
std::size_t commands_to_keep(const Scenario& scenario) {
  constexpr double kMostCommands = 32768;
  const Rates& rates = scenario.rates;
  const double seconds = (has_queues(scenario) ? 300 : 10) +
                         to_seconds(2 * scenario.longest_delay_ns + scenario.longest_hold_ns) + 1 / rates.send_hz +
                         scenario.inputs.redundancy / rates.input_hz;
  return static_cast<std::size_t>(std::min(rates.tick_hz * seconds, kMostCommands)) +
         static_cast<std::size_t>(scenario.inputs.queue_commands);
}

}  // namespace

Predictor::Predictor(const Scenario& scenario, std::uint64_t seed, std::uint32_t player)
    : schema_(scenario.schema),
      settings_(scenario.prediction),
      player_(player),
      simulates_(settings_.enabled || scenario.client_authority),
      copies_others_(std::ranges::any_of(schema_.kinds, &Kind::predicted)),
      always_replays_(!settings_.snap_state || settings_.omitted != 0 || copies_others_ || !settings_.enabled),
      history_limit_(scenario.client_authority ? 2 : commands_to_keep(scenario)),
      world_(scenario.world_setup(seed, false)),
      no_input_(schema_.input.value_count),
      state_(schema_.player().layout.value_count),
      host_state_(state_.size()),
      scratch_words_(schema_.player().layout.word_count) {}

void Predictor::start(const Replica& replica, const Word* host_words) {
  schema_.player().layout.dequantize(host_words, state_.data());
  position_ = schema_.player().position.of_values(state_.data());
  world_.add_player(player_);
  world_.restore(0, player_, state_.data());
  copy_predicted_kinds(replica);
  history_.recycle_back().state = state_;
}

Prediction& Predictor::begin_command() {
  const std::int64_t number = history_.back().number + 1;
  if (history_.size() >= history_limit_) history_.pop_front();
  Prediction& command = history_.recycle_back();
  command.number = number;
  refill(command.input, no_input_.data(), no_input_.size());
  command.packets = 0;
  return command;
}

void Predictor::predict() {
  Prediction& command = history_.back();
  if (simulates_) {
    step(command.input.data(), false);
  } else {
    // The player stays where the host last put it; the command runs only to see what it would shoot.
    world_.apply_input(player_, command.input.data(), true);
    world_.restore(0, player_, state_.data());
  }
  refill(command.state, state_.data(), state_.size());
}

void Predictor::step(const double* input, bool replaying) {
  world_.apply_input(player_, input, replaying);
  world_.step();
  world_.save(0, player_, state_.data());
  if (settings_.snap_state) {
    schema_.player().layout.round(state_.data(), state_.data(), scratch_words_.data());
    world_.restore(0, player_, state_.data());
    for (const std::uint32_t slot : copied_slots_) {
      const std::uint32_t kind = schema_.kind_of_slot[slot];
      const std::uint32_t index = slot - schema_.kinds[kind].first_slot;
      if (world_.save(kind, index, scratch_values_.data()) == 0) continue;
      schema_.kinds[kind].layout.round(scratch_values_.data(), scratch_values_.data(), scratch_words_.data());
      world_.restore(kind, index, scratch_values_.data());
    }
  }
  position_ = schema_.player().position.of_values(state_.data());
}

Predictor::Outcome Predictor::reconcile(const Replica& replica, const Word* host_words, std::int64_t applied) {
  const Layout& layout = schema_.player().layout;
  layout.dequantize(host_words, host_state_.data());
  const std::int64_t place = std::min(applied - history_.front().number, std::ssize(history_) - 1);
  // A replay that lacked some of the commands would be a correction that the host never asked for.
  if (place < 0 && simulates_) return {.moved = {}, .skipped = true};
  // From the same state a replay would end where the prediction already is.
  if (!always_replays_ && history_[static_cast<std::size_t>(place)].state == host_state_) return {};

  for (FieldMask omitted = settings_.omitted; omitted != 0;) {
    const Field& field = layout.fields[pop_field(omitted)];
    std::copy_n(&state_[field.first_value], field.value_count, &host_state_[field.first_value]);
  }
  const Vec3 before = position_;
  state_ = host_state_;
  position_ = schema_.player().position.of_values(state_.data());
  world_.restore(0, player_, state_.data());
  copy_predicted_kinds(replica);
  Outcome outcome{.moved = {}, .replayed_from = host_state_.data()};
  for (auto index = static_cast<std::size_t>(place + 1); simulates_ && index < history_.size(); ++index) {
    step(history_[index].input.data(), true);
    history_[index].state = state_;
    outcome.effects_muted += static_cast<std::uint64_t>(std::popcount(world_.effects()));
  }
  outcome.moved = position_ - before;
  return outcome;
}

void Predictor::forget_before(std::int64_t applied, const Outcome& outcome) {
  while (history_.size() > 1 && history_.front().number < applied) history_.pop_front();
  if (outcome.replayed_from != nullptr) history_.front().state = host_state_;
}

void Predictor::copy_predicted_kinds(const Replica& replica) {
  if (!copies_others_) return;
  copied_before_.swap(copied_slots_);
  copied_slots_.clear();
  for (const RemoteEntity& entity : replica.entities()) {
    if (!entity.kind->predicted || !entity.exists() || entity.slot == player_) continue;
    const Layout& layout = entity.kind->layout;
    if (entity.kind_index == 0 && !std::binary_search(copied_before_.begin(), copied_before_.end(), entity.slot)) {
      world_.add_player(entity.slot);
    }
    scratch_values_.resize(std::max<std::size_t>(scratch_values_.size(), layout.value_count));
    scratch_words_.resize(std::max<std::size_t>(scratch_words_.size(), layout.word_count));
    layout.dequantize(entity.words.data(), scratch_values_.data());
    world_.restore(entity.kind_index, entity.slot - entity.kind->first_slot, scratch_values_.data());
    copied_slots_.push_back(entity.slot);
  }
  for (const std::uint32_t slot : copied_before_) {
    if (std::binary_search(copied_slots_.begin(), copied_slots_.end(), slot)) continue;
    const std::uint32_t kind = schema_.kind_of_slot[slot];
    if (kind == 0) {
      world_.remove_player(slot);
    } else {
      world_.restore(kind, slot - schema_.kinds[kind].first_slot, nullptr);
    }
  }
}

}  // namespace netplay
