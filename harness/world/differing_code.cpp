// The tests of ShadowWorlds that find code that differs between a host and a client.

#include "harness/world/shadow_worlds.h"

namespace netplay {
namespace {

/// Both worlds start each window from the same state. A single push on the host makes them diverge in one or two
/// windows, but code that differs makes them diverge in all.
constexpr std::size_t kWindows = 3;
constexpr double kWindowSeconds = 0.1;
constexpr double kSecondsToComeToRest = 2;

/// A window has at least 3 ticks, because a force takes more than one tick to change a position.
std::size_t ticks_in_window(const Scenario& scenario) {
  return static_cast<std::size_t>(std::max(3.0, std::ceil(kWindowSeconds * scenario.rates.tick_hz)));
}

/// Finds the largest difference relative to precision. It skips counters and flags, which may be host-only by design.
std::optional<Divergence> largest_difference(const Layout& layout, const double* on_host, const double* on_client,
                                             std::size_t command) {
  std::optional<Divergence> largest;
  double max_steps = 0;
  for (const Field& field : layout.game_fields()) {
    for (std::uint32_t part = 0; field.is_continuous() && part < field.value_count; ++part) {
      const Divergence divergence{
          &field, part, on_host[field.first_value + part], on_client[field.first_value + part], 0, command};
      const double steps = std::abs(divergence.on_host - divergence.on_client) / field.spec.precision;
      if (!(steps > max_steps)) continue;
      max_steps = steps;
      largest = divergence;
    }
  }
  return largest;
}

}  // namespace

std::size_t ShadowWorlds::ticks_to_compare(const Scenario& scenario) { return kWindows * ticks_in_window(scenario); }

bool ShadowWorlds::play_first_command(const InputSequence& inputs) {
  reset_to_start(inputs);
  bool is_same_subject = true;
  for (Side* side : {&host_, &client_}) {
    read(*side, inputs.subject);
    const std::uint64_t identity = side->subject_identity;
    if (side == &client_) client_start_ = on_client();
    step(*side, inputs.commands[0]);
    is_same_subject &= read(*side, inputs.subject) && side->subject_identity == identity;
  }
  return is_same_subject;
}

ShadowWorlds::Outcomes ShadowWorlds::first_command_outcomes(const InputSequence& inputs) {
  return play_first_command(inputs) ? Outcomes{on_host(), on_client()} : Outcomes();
}

ShadowWorlds::Contact ShadowWorlds::first_command_contact(const InputSequence& inputs, const Outcomes& without) {
  // A physics engine does not solve a contact in exactly the same way in two worlds.
  constexpr double kMinSteps = 2;
  constexpr double kMinFractionOfEffect = 0.1;
  Contact contact;
  if (without.on_client.empty() || !play_first_command(inputs)) return contact;
  for (const Field& field : schema_.kind_at(inputs.subject).layout.game_fields()) {
    const std::uint32_t first = field.first_value;
    for (std::uint32_t part = 0; part < field.value_count; ++part) {
      if (!field.differs(&on_client()[first], &without.on_client[first], part, kMinSteps) ||
          field.differs(&without.on_host[first], &without.on_client[first], part, kShadowToleranceSteps))
        continue;
      contact.affects_client = true;
      const Divergence divergence{&field, part, on_host()[first + part], on_client()[first + part],
                                  client_start_[first + part]};
      const double effect = std::abs(divergence.on_client - without.on_client[first + part]);
      if (!contact.divergence && field.differs(&on_host()[first], &on_client()[first], part, kMinSteps) &&
          std::abs(divergence.on_host - divergence.on_client) > kMinFractionOfEffect * effect)
        contact.divergence = divergence;
    }
  }
  return contact;
}

bool ShadowWorlds::is_from_button(const InputSequence& inputs, const Divergence& divergence) {
  std::vector<double> released(inputs.commands[0], inputs.commands[0] + no_input_.size());
  for (const Field& input : schema_.input.game_fields())
    if (input.spec.type == FieldType::kBool) released[input.first_value] = 0;
  if (std::equal(released.begin(), released.end(), inputs.commands[0])) return false;
  const Outcomes pressed{on_host(), on_client()};
  const double* const command = released.data();
  const Outcomes without = first_command_outcomes({inputs.player, inputs.state, {&command, 1}});
  host_.subject = pressed.on_host;
  client_.subject = pressed.on_client;
  const auto is_as_on_client = [&](const std::vector<double>& outcome) {
    const std::uint32_t first = divergence.field->first_value;
    return !outcome.empty() && !divergence.field->differs(&outcome[first], &pressed.on_client[first], divergence.part,
                                                          kShadowToleranceSteps);
  };
  return is_as_on_client(without.on_host) && is_as_on_client(without.on_client);
}

std::optional<Divergence> ShadowWorlds::field_divergence(const InputSequence& inputs, const double* real_outcome) {
  if (!play_first_command(inputs)) return std::nullopt;
  const Kind& player = schema_.player();
  for (const Field& field : player.layout.game_fields()) {
    if ((player.layout.mask_of(field) & player.position.fields()) != 0) continue;
    const double* host = &on_host()[field.first_value];
    const double* client = &on_client()[field.first_value];
    for (std::uint32_t part = 0; part < field.value_count; ++part) {
      const double real = real_outcome[field.first_value + part];
      if (field.differs(client, &client_start_[field.first_value], part, kShadowToleranceSteps) &&
          field.differs(client, host, part, kShadowToleranceSteps) &&
          std::abs(host[part] - real) < std::abs(client[part] - real)) {
        Divergence divergence{&field, part, host[part], client[part], client_start_[field.first_value + part]};
        divergence.is_from_button = is_from_button(inputs, divergence);
        return divergence;
      }
    }
  }
  return std::nullopt;
}

bool ShadowWorlds::is_caused_by_code(const InputSequence& inputs, const double* real_outcome, const Field& field) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    reset_to_start(inputs);
    idle_host(attempt * kFirstPauseSeconds);
    if (field_divergence(inputs, real_outcome).value_or(Divergence{}).field != &field) return false;
  }
  return !depends_on_host_only_entities(inputs, 1, &field);
}

bool ShadowWorlds::are_apart(std::uint32_t slot, const Vec3& a, const Vec3& b) const {
  const Kind& kind = schema_.kind_at(slot);
  return distance(a, b) > kind.layout.first_of(kind.position.fields()).spec.precision * kShadowToleranceSteps;
}

std::optional<Divergence> ShadowWorlds::divergence_in_tick_window(const InputSequence& inputs, std::size_t window) {
  const std::uint32_t slot = inputs.subject;
  copy_to_client();
  if (!read(client_, slot)) return std::nullopt;
  const Vec3 start = position_in(client_, slot);
  std::optional<Divergence> first;
  const std::size_t ticks = ticks_in_window(scenario_);
  for (std::size_t tick = window * ticks; tick < (window + 1) * ticks; ++tick) {
    for (Side* side : {&host_, &client_}) {
      step(*side, inputs.commands[tick % inputs.commands.size()]);
      if (!read(*side, slot)) return std::nullopt;
    }
    if (!first) first = largest_difference(schema_.kind_at(slot).layout, on_host().data(), on_client().data(), tick);
  }
  // A game may predict a kind only so that players can collide with it, and let only the host move it.
  if (slot != inputs.player && position_in(client_, slot) == start) return std::nullopt;
  return are_apart(slot, position_in(host_, slot), position_in(client_, slot)) ? first : later_path_divergence(inputs);
}

bool ShadowWorlds::do_client_paths_differ(const InputSequence& inputs, const std::vector<double>& a,
                                          const std::vector<double>& b, FieldMask compared_too) {
  const std::uint32_t slot = inputs.player;
  const Kind& kind = schema_.player();
  const auto play_from = [&](const std::vector<double>& state) {
    copy_to_client();
    client_.world.restore(slot, state.data());
    std::vector<double> states;
    std::vector<EffectMask> effects;
    for (std::size_t tick = 0; tick < static_cast<std::size_t>(kLookAheadSeconds * scenario_.rates.tick_hz); ++tick) {
      step(client_, inputs.commands[tick % inputs.commands.size()]);
      read(client_, slot);
      effects.push_back(client_.world.effects());
      states.insert(states.end(), client_.subject.begin(), client_.subject.end());
    }
    return std::pair(std::move(states), std::move(effects));
  };
  const auto [from_a, effects_from_a] = play_from(a);
  const auto [from_b, effects_from_b] = play_from(b);
  if (compared_too != 0 && effects_from_a != effects_from_b) return true;
  for (std::size_t first = 0; first < from_a.size(); first += kind.layout.value_count) {
    if (are_apart(slot, kind.position.of_values(&from_a[first]), kind.position.of_values(&from_b[first]))) return true;
    if (compared_too != 0 &&
        (kind.layout.differing_fields(&from_a[first], &from_b[first], kShadowToleranceSteps) & compared_too) != 0)
      return true;
  }
  return false;
}

bool ShadowWorlds::affects_client(const InputSequence& inputs, const Field& field, const double* other_state) {
  reset_to_start(inputs);
  const std::vector<double> own(inputs.state, inputs.state + schema_.player().layout.value_count);
  std::vector<double> mixed = own;
  std::copy_n(other_state + field.first_value, field.value_count, &mixed[field.first_value]);
  return do_client_paths_differ(inputs, own, mixed, ~schema_.player().layout.mask_of(field));
}

std::optional<Divergence> ShadowWorlds::later_path_divergence(const InputSequence& inputs) {
  const std::uint32_t slot = inputs.subject;
  if (slot != inputs.player || on_host() == on_client()) return std::nullopt;
  const std::vector<double> own = on_client();
  for (const Field& field : schema_.player().layout.game_fields()) {
    const double* host_values = &on_host()[field.first_value];
    for (std::uint32_t part = 0; part < field.value_count; ++part) {
      if (field.nearly_equal(host_values, &own[field.first_value], part)) continue;
      std::vector<double> mixed = own;
      std::copy_n(host_values, field.value_count, &mixed[field.first_value]);
      if (!do_client_paths_differ(inputs, own, mixed)) break;
      return Divergence{
          &field, part, host_values[part], own[field.first_value + part], 0, ticks_in_window(scenario_) - 1};
    }
  }
  return std::nullopt;
}

std::optional<Divergence> ShadowWorlds::divergence_in_every_window(const InputSequence& inputs, std::size_t windows) {
  reset_to_start(inputs);
  const std::optional<Divergence> first = divergence_in_tick_window(inputs, 0);
  for (std::size_t window = 1; first && window < windows; ++window)
    if (!divergence_in_tick_window(inputs, window)) return std::nullopt;
  return first;
}

// An integer may be an index, so the only value that it is set to is zero.
void ShadowWorlds::disturb_host_only_entity(std::uint32_t slot, Disturbance disturbance) {
  double* values = scratch_values_.data();
  if (host_.world.save(slot, values) == 0) return;
  for (const Field& field : schema_.kind_at(slot).layout.game_fields()) {
    const FieldSpec& spec = field.spec;
    const double end = disturbance == Disturbance::kToMin ? spec.min : spec.max;
    for (double& value : std::span(values + field.first_value, field.is_ranged() ? field.value_count : 0))
      if (disturbance == Disturbance::kToZero)
        value = std::clamp(0.0, spec.min, spec.max);
      else if (field.is_continuous())
        value = 0.9 * end + 0.05 * (spec.min + spec.max);
      else if (spec.type == FieldType::kBool)
        value = end;
  }
  host_.world.restore(slot, disturbance == Disturbance::kRemove ? nullptr : values);
}

bool ShadowWorlds::depends_on_host_only_entities(const InputSequence& inputs, std::size_t ticks, const Field* field) {
  if (host_only_slots_.empty()) return false;
  std::vector<std::pair<std::uint32_t, std::vector<double>>> originals;
  for (const std::uint32_t slot : host_only_slots_)
    if (host_.world.save(slot, scratch_values_.data()) != 0) originals.emplace_back(slot, scratch_values_);
  const auto put_back = [&] {
    for (const auto& [slot, values] : originals) host_.world.restore(slot, values.data());
  };
  const auto final_position = [&](Side& side, Disturbance disturbance) {
    reset_to_start(inputs);
    for (std::size_t tick = 0; tick < ticks; ++tick) {
      if (disturbance != Disturbance::kNone)
        for (const std::uint32_t slot : host_only_slots_) disturb_host_only_entity(slot, disturbance);
      step(side, inputs.commands[tick % inputs.commands.size()]);
    }
    read(side, inputs.subject);
    put_back();
    return position_in(side, inputs.subject);
  };
  const Vec3 on_client = final_position(client_, Disturbance::kNone);
  const Vec3 undisturbed = final_position(host_, Disturbance::kNone);
  const std::vector<double> state = on_host();
  const auto changes_outcome = [&](Disturbance disturbance) {
    const Vec3 disturbed = final_position(host_, disturbance);
    if (const Layout& layout = schema_.player().layout; field != nullptr)
      return (layout.differing_fields(on_host().data(), state.data(), 0) & layout.mask_of(*field)) != 0;
    return are_apart(inputs.subject, undisturbed, on_client) ? are_apart(inputs.subject, undisturbed, disturbed)
                                                             : on_host() != state;
  };
  // Removing the entities is the surest test. It is used only for C# and TypeScript games, which throw if they do not
  // support it. A native game might crash.
  try {
    if (scenario_.game.source.has_runtime) return changes_outcome(Disturbance::kRemove);
  } catch (const GameError&) {
    put_back();
  }
  return changes_outcome(Disturbance::kToZero) || changes_outcome(Disturbance::kToMin) ||
         changes_outcome(Disturbance::kToMax);
}

std::optional<Divergence> ShadowWorlds::divergence_in_every_attempt(const InputSequence& inputs, std::size_t windows) {
  const std::optional<Divergence> divergence = divergence_in_every_window(inputs, windows);
  if (!divergence || depends_on_host_only_entities(inputs, windows * ticks_in_window(scenario_))) return std::nullopt;
  const Kind& kind = schema_.kind_at(inputs.subject);
  for (int attempt = 1; attempt < kAttempts; ++attempt) {
    // The subject's timers keep running during the pause. Only its position and velocity are reset.
    reset_to_start(inputs);
    idle_host(attempt * kFirstPauseSeconds);
    std::vector<double> state(inputs.subject_state, inputs.subject_state + kind.layout.value_count);
    if (read(host_, inputs.subject)) state = on_host();
    for (const VectorAccessor* vector : {&kind.position, &kind.velocity})
      vector->set(state.data(), vector->of_values(inputs.subject_state));
    const double* players = inputs.subject == inputs.player ? state.data() : inputs.state;
    if (!divergence_in_every_window({inputs.player, players, inputs.commands, inputs.subject, state.data()}, windows))
      return std::nullopt;
  }
  return divergence;
}

std::optional<Divergence> ShadowWorlds::persistent_divergence(const InputSequence& inputs) {
  if (inputs.commands.empty()) return std::nullopt;
  if (const std::optional<Divergence> divergence = divergence_in_every_attempt(inputs, kWindows)) return divergence;
  if (inputs.subject != inputs.player) return std::nullopt;
  // A jump that differs shows in only one window. So give each command to a player at rest, provided that such a player
  // does not diverge without input.
  rejoin_players(inputs.player);
  copy_to_client();
  idle_host(kSecondsToComeToRest);
  read(host_, inputs.player);
  const std::vector<double> at_rest = on_host();
  const double* const no_command = no_input_.data();
  if (divergence_in_every_window({inputs.player, at_rest.data(), {&no_command, 1}}, 1)) return std::nullopt;
  for (std::size_t index = 0; index < std::min(inputs.commands.size(), ticks_to_compare(scenario_)); ++index) {
    const double* command = inputs.commands[index];
    if (index > 0 && std::equal(command, command + no_input_.size(), inputs.commands[index - 1])) continue;
    std::optional<Divergence> divergence =
        divergence_in_every_attempt({inputs.player, at_rest.data(), {&command, 1}}, 1);
    if (!divergence) continue;
    divergence->command = index;
    divergence->is_from_rest = true;
    return divergence;
  }
  return std::nullopt;
}

}  // namespace netplay
