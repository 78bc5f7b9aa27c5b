#include "harness/world/twin_worlds.h"

namespace netplay {
namespace {

/// The twins start each window from one state. A shove parts them in one or two, and code that differs in all.
constexpr std::size_t kWindows = 3;
constexpr double kWindowSeconds = 0.1;
/// A gust can outlast the windows, so they are tried again at this many moments, ever further apart.
constexpr int kMoments = 8;
constexpr double kFirstPauseSeconds = 0.37;
constexpr double kSecondsToComeToRest = 2;

/// A force takes more than a tick to show in a position.
std::size_t ticks_in_window(const Scenario& scenario) {
  return static_cast<std::size_t>(std::max(3.0, std::ceil(kWindowSeconds * scenario.rates.tick_hz)));
}

/// The largest for its precision. Counters and flags are passed over, since a host may rightly keep them alone.
std::optional<Parting> largest_difference(const Layout& layout, const double* on_host, const double* on_client,
                                          std::size_t command) {
  std::optional<Parting> largest;
  double most_steps = 0;
  for (const Field& field : layout.driven()) {
    for (std::uint32_t part = 0; field.is_continuous() && part < field.value_count; ++part) {
      const Parting parting{&field, part, on_host[field.first_value + part], on_client[field.first_value + part],
                            command};
      const double steps = std::abs(parting.on_host - parting.on_client) / field.spec.precision;
      if (!(steps > most_steps)) continue;
      most_steps = steps;
      largest = parting;
    }
  }
  return largest;
}

}  // namespace

std::size_t TwinWorlds::ticks_to_judge(const Scenario& scenario) { return kWindows * ticks_in_window(scenario); }

TwinWorlds::TwinWorlds(const Scenario& scenario, std::uint64_t seed, bool has_host)
    : scenario_(scenario),
      schema_(scenario.schema),
      window_ticks_(ticks_in_window(scenario)),
      host_{Stepper(scenario, seed, has_host)},
      client_{Stepper(scenario, seed, false)},
      no_input_(schema_.input.value_count),
      scratch_values_(schema_.most_of(&Layout::value_count)) {
  schema_.input.snap(no_input_.data(), std::vector<Word>(schema_.input.word_count).data());
  for (const Kind& kind : schema_.others_of_game())
    for (std::uint32_t slot = kind.first_slot; !kind.predicted && slot < kind.end_slot(); ++slot)
      lacked_slots_.push_back(slot);
}

// Joining afresh gives both twins the same state, even where it was never declared.
void TwinWorlds::seat(std::uint32_t player, std::optional<std::uint32_t> other_player) {
  for (Twin* twin : {&host_, &client_}) {
    if (player_) twin->world.remove_player(*player_);
    if (other_player_) twin->world.remove_player(*other_player_);
    twin->world.add_player(player);
    if (other_player) twin->world.add_player(*other_player);
  }
  player_ = player;
  other_player_ = other_player;
}

void TwinWorlds::begin(const Passage& passage) {
  const bool is_other_player = passage.subject != passage.player && schema_.kind_of_slot[passage.subject] == 0;
  seat(passage.player, is_other_player ? std::optional(passage.subject) : std::nullopt);
  host_.world.restore(passage.player, passage.state);
  if (passage.subject != passage.player) host_.world.restore(passage.subject, passage.subject_state);
  copy_to_client();
}

void TwinWorlds::copy_to_client() {
  shared_before_.swap(shared_slots_);
  shared_slots_.clear();
  const auto copy = [&](std::uint32_t slot) {
    if (host_.world.save(slot, scratch_values_.data()) == 0) return;
    client_.world.restore(slot, scratch_values_.data());
    shared_slots_.push_back(slot);
  };
  copy(player_.value_or(0));
  if (other_player_) copy(*other_player_);
  for (const Kind& kind : schema_.others_of_game())
    for (std::uint32_t slot = kind.first_slot; kind.predicted && slot < kind.end_slot(); ++slot) copy(slot);
  for (const std::uint32_t slot : shared_before_)
    if (schema_.kind_of_slot[slot] != 0 && !std::ranges::binary_search(shared_slots_, slot))
      client_.world.restore(slot, nullptr);
}

void TwinWorlds::step(Twin& twin, const double* input, Step kind) {
  twin.world.apply_input(player_.value_or(0), input, kind == Step::kReplay);
  twin.world.step();
  // A run restores after every step, and a physics engine may depend on that.
  for (const std::uint32_t slot : shared_slots_)
    if (kind == Step::kRounded)
      twin.world.settle(slot, scratch_values_.data());
    else
      twin.world.settle_unrounded(slot);
}

void TwinWorlds::idle(double seconds) {
  for (std::int64_t tick = round_to_whole(seconds * scenario_.rates.tick_hz); tick > 0; --tick)
    step(host_, no_input_.data());
}

bool TwinWorlds::read(Twin& twin, std::uint32_t slot) {
  twin.subject.resize(schema_.kind_at(slot).layout.value_count);
  twin.subjects_identity = twin.world.save(slot, twin.subject.data());
  return twin.subjects_identity != 0;
}

void TwinWorlds::play(const Passage& passage) {
  begin(passage);
  for (Twin* twin : {&host_, &client_}) {
    for (const double* input : passage.commands) step(*twin, input, Step::kRounded);
    read(*twin, passage.subject);
  }
}

const Field* TwinWorlds::left_out_field(const Passage& passage) {
  begin(passage);
  client_.world.restore(passage.subject, passage.subject_state);
  if (!read(client_, passage.subject)) return nullptr;
  for (const Field& field : schema_.kind_at(passage.subject).layout.driven())
    for (std::uint32_t part = 0; part < field.value_count; ++part)
      if (!field.nearly_equal(passage.subject_state + field.first_value, &client_.subject[field.first_value], part))
        return &field;
  return nullptr;
}

std::vector<std::vector<double>> TwinWorlds::replay_outcomes(const Passage& passage, std::size_t replays) {
  std::vector<std::vector<double>> outcomes;
  if (passage.commands.empty()) return outcomes;
  begin(passage);
  while (outcomes.size() < replays) {
    // This shows a flag that a button was down already.
    if (outcomes.size() == 2) step(client_, passage.commands[0]);
    copy_to_client();
    for (const double* input : passage.commands) step(client_, input, outcomes.empty() ? Step::kFirst : Step::kReplay);
    if (!read(client_, passage.subject)) break;
    outcomes.push_back(on_client());
  }
  return outcomes;
}

double TwinWorlds::replay_gap_m(const Passage& passage) {
  const VectorRole& position = schema_.player().position;
  const std::vector<std::vector<double>> outcomes = replay_outcomes(passage, 3);
  double gap_m = 0;
  for (const std::vector<double>& outcome : outcomes)
    gap_m = std::max(gap_m, distance(position.of_values(outcomes[0].data()), position.of_values(outcome.data())));
  return gap_m;
}

const Field* TwinWorlds::unrepeatable_field(const Passage& passage) {
  // A counter that is not rewound may take several replays to matter.
  constexpr std::size_t kReplays = 8;
  const Layout& layout = schema_.kind_at(passage.subject).layout;
  const std::vector<std::vector<double>> outcomes = replay_outcomes(passage, kReplays);
  for (const std::vector<double>& outcome : outcomes)
    if (const FieldMask fields = layout.differing_fields(outcomes[0].data(), outcome.data(), kTwinToleranceSteps))
      return &layout.first_of(fields);
  return nullptr;
}

bool TwinWorlds::play_first_command(const Passage& passage) {
  begin(passage);
  bool is_same_subject = true;
  for (Twin* twin : {&host_, &client_}) {
    read(*twin, passage.subject);
    const std::uint64_t identity = twin->subjects_identity;
    if (twin == &client_) client_start_ = on_client();
    step(*twin, passage.commands[0]);
    is_same_subject &= read(*twin, passage.subject) && twin->subjects_identity == identity;
  }
  return is_same_subject;
}

TwinWorlds::Outcomes TwinWorlds::outcomes_of(const Passage& passage) {
  return play_first_command(passage) ? Outcomes{on_host(), on_client()} : Outcomes();
}

TwinWorlds::Contact TwinWorlds::contact_in(const Passage& passage, const Outcomes& without) {
  // A physics engine does not solve a contact in exactly the same way in two worlds.
  constexpr double kLeastSteps = 2;
  constexpr double kLeastShareOfEffect = 0.1;
  Contact contact;
  if (without.on_client.empty() || !play_first_command(passage)) return contact;
  for (const Field& field : schema_.kind_at(passage.subject).layout.driven()) {
    const std::uint32_t first = field.first_value;
    for (std::uint32_t part = 0; part < field.value_count; ++part) {
      if (!field.differs(&on_client()[first], &without.on_client[first], part, kLeastSteps) ||
          field.differs(&without.on_host[first], &without.on_client[first], part, kTwinToleranceSteps))
        continue;
      contact.affects_client = true;
      const Parting parting{&field, part,  on_host()[first + part],    on_client()[first + part],
                            0,      false, client_start_[first + part]};
      const double effect = std::abs(parting.on_client - without.on_client[first + part]);
      if (!contact.difference && field.differs(&on_host()[first], &on_client()[first], part, kLeastSteps) &&
          std::abs(parting.on_host - parting.on_client) > kLeastShareOfEffect * effect)
        contact.difference = parting;
    }
  }
  return contact;
}

bool TwinWorlds::is_from_button(const Passage& passage, const Parting& difference) {
  std::vector<double> released(passage.commands[0], passage.commands[0] + no_input_.size());
  for (const Field& input : schema_.input.driven())
    if (input.spec.type == FieldType::kBool) released[input.first_value] = 0;
  if (std::equal(released.begin(), released.end(), passage.commands[0])) return false;
  const Outcomes pressed{on_host(), on_client()};
  const double* const command = released.data();
  const Outcomes without = outcomes_of({passage.player, passage.state, {&command, 1}});
  host_.subject = pressed.on_host;
  client_.subject = pressed.on_client;
  const auto is_as_on_client = [&](const std::vector<double>& outcome) {
    const std::uint32_t first = difference.field->first_value;
    return !outcome.empty() &&
           !difference.field->differs(&outcome[first], &pressed.on_client[first], difference.part, kTwinToleranceSteps);
  };
  return is_as_on_client(without.on_host) && is_as_on_client(without.on_client);
}

std::optional<Parting> TwinWorlds::field_difference(const Passage& passage, const double* real_outcome) {
  if (!play_first_command(passage)) return std::nullopt;
  const std::vector<double>& start = client_start_;
  const Kind& player = schema_.player();
  for (const Field& field : player.layout.driven()) {
    if ((player.layout.mask_of(field) & player.position.fields()) != 0) continue;
    const double* host = &on_host()[field.first_value];
    const double* client = &on_client()[field.first_value];
    for (std::uint32_t part = 0; part < field.value_count; ++part) {
      const double real = real_outcome[field.first_value + part];
      if (field.differs(client, &start[field.first_value], part, kTwinToleranceSteps) &&
          field.differs(client, host, part, kTwinToleranceSteps) &&
          std::abs(host[part] - real) < std::abs(client[part] - real)) {
        Parting difference{&field, part, host[part], client[part], 0, false, start[field.first_value + part]};
        difference.is_from_button = is_from_button(passage, difference);
        return difference;
      }
    }
  }
  return std::nullopt;
}

bool TwinWorlds::is_difference_in_code(const Passage& passage, const double* real_outcome, const Field& field) {
  for (int moment = 0; moment < kMoments; ++moment) {
    begin(passage);
    idle(moment * kFirstPauseSeconds);
    if (field_difference(passage, real_outcome).value_or(Parting{}).field != &field) return false;
  }
  return !feels_what_client_lacks(passage, 1, &field);
}

bool TwinWorlds::are_apart(std::uint32_t slot, const Vec3& a, const Vec3& b) const {
  const Kind& kind = schema_.kind_at(slot);
  FieldMask fields = kind.position.fields();
  return distance(a, b) > kind.layout.fields[pop_field(fields)].spec.precision * kTwinToleranceSteps;
}

std::optional<Parting> TwinWorlds::parts_in_window(const Passage& passage, std::size_t window) {
  const std::uint32_t slot = passage.subject;
  copy_to_client();
  if (!read(client_, slot)) return std::nullopt;
  const Vec3 start = position_in(client_, slot);
  std::optional<Parting> first;
  for (std::size_t tick = window * window_ticks_; tick < (window + 1) * window_ticks_; ++tick) {
    for (Twin* twin : {&host_, &client_}) {
      step(*twin, passage.commands[tick % passage.commands.size()]);
      if (!read(*twin, slot)) return std::nullopt;
    }
    if (!first) first = largest_difference(schema_.kind_at(slot).layout, on_host().data(), on_client().data(), tick);
  }
  // A kind may be predicted only so that players can meet it, and be moved by the host alone.
  if (slot != passage.player && position_in(client_, slot) == start) return std::nullopt;
  return are_apart(slot, position_in(host_, slot), position_in(client_, slot)) ? first : parts_later(passage);
}

bool TwinWorlds::do_client_paths_differ(const Passage& passage, const std::vector<double>& a,
                                        const std::vector<double>& b, FieldMask compared_too) {
  const std::uint32_t slot = passage.player;
  const Kind& kind = schema_.player();
  const auto states_from = [&](const std::vector<double>& state, std::vector<EffectMask>& effects) {
    copy_to_client();
    client_.world.restore(slot, state.data());
    std::vector<double> states;
    for (std::size_t tick = 0; tick < static_cast<std::size_t>(kSecondsToShow * scenario_.rates.tick_hz); ++tick) {
      step(client_, passage.commands[tick % passage.commands.size()]);
      read(client_, slot);
      effects.push_back(client_.world.effects());
      states.insert(states.end(), client_.subject.begin(), client_.subject.end());
    }
    return states;
  };
  std::vector<EffectMask> effects_from_a;
  std::vector<EffectMask> effects_from_b;
  const std::vector<double> from_a = states_from(a, effects_from_a);
  const std::vector<double> from_b = states_from(b, effects_from_b);
  if (compared_too != 0 && effects_from_a != effects_from_b) return true;
  for (std::size_t first = 0; first < from_a.size(); first += kind.layout.value_count) {
    if (are_apart(slot, kind.position.of_values(&from_a[first]), kind.position.of_values(&from_b[first]))) return true;
    if (compared_too != 0 &&
        (kind.layout.differing_fields(&from_a[first], &from_b[first], kTwinToleranceSteps) & compared_too) != 0)
      return true;
  }
  return false;
}

bool TwinWorlds::affects_client(const Passage& passage, const Field& field, const double* other_state) {
  begin(passage);
  const std::vector<double> own(passage.state, passage.state + schema_.player().layout.value_count);
  std::vector<double> mixed = own;
  std::copy_n(other_state + field.first_value, field.value_count, &mixed[field.first_value]);
  return do_client_paths_differ(passage, own, mixed, ~schema_.player().layout.mask_of(field));
}

// The twins are in one place, but may differ in something else, such as a cooldown. That counts only if the client's
// own code would come to act on it, since a host may keep a score or a timer for itself.
std::optional<Parting> TwinWorlds::parts_later(const Passage& passage) {
  const std::uint32_t slot = passage.subject;
  if (slot != passage.player || on_host() == on_client()) return std::nullopt;
  const std::vector<double> own = on_client();
  for (const Field& field : schema_.player().layout.driven()) {
    const double* hosts = &on_host()[field.first_value];
    for (std::uint32_t part = 0; part < field.value_count; ++part) {
      if (field.nearly_equal(hosts, &own[field.first_value], part)) continue;
      std::vector<double> mixed = own;
      std::copy_n(hosts, field.value_count, &mixed[field.first_value]);
      if (!do_client_paths_differ(passage, own, mixed)) break;
      return Parting{&field, part, hosts[part], own[field.first_value + part], window_ticks_ - 1};
    }
  }
  return std::nullopt;
}

std::optional<Parting> TwinWorlds::parts_in_each(const Passage& passage, std::size_t windows) {
  begin(passage);
  const std::optional<Parting> first = parts_in_window(passage, 0);
  for (std::size_t window = 1; first && window < windows; ++window)
    if (!parts_in_window(passage, window)) return std::nullopt;
  return first;
}

// A whole number may be an index, so it is only ever made zero.
void TwinWorlds::disturb(std::uint32_t slot, Disturbance disturbance) {
  double* values = scratch_values_.data();
  if (host_.world.save(slot, values) == 0) return;
  for (const Field& field : schema_.kind_at(slot).layout.driven()) {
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

void TwinWorlds::play_in(Twin& twin, const Passage& passage, std::size_t ticks, Disturbance disturbance) {
  begin(passage);
  for (std::size_t tick = 0; tick < ticks; ++tick) {
    if (disturbance != Disturbance::kNone)
      for (const std::uint32_t slot : lacked_slots_) disturb(slot, disturbance);
    step(twin, passage.commands[tick % passage.commands.size()]);
  }
  read(twin, passage.subject);
}

bool TwinWorlds::feels_what_client_lacks(const Passage& passage, std::size_t ticks, const Field* field) {
  if (lacked_slots_.empty()) return false;
  std::vector<std::pair<std::uint32_t, std::vector<double>>> kept;
  for (const std::uint32_t slot : lacked_slots_)
    if (host_.world.save(slot, scratch_values_.data()) != 0) kept.emplace_back(slot, scratch_values_);
  const auto put_back = [&] {
    for (const auto& [slot, values] : kept) host_.world.restore(slot, values.data());
  };
  const auto ending = [&](Twin& twin, Disturbance disturbance) {
    play_in(twin, passage, ticks, disturbance);
    put_back();
    return position_in(twin, passage.subject);
  };
  const Vec3 on_client = ending(client_, Disturbance::kNone);
  const Vec3 undisturbed = ending(host_, Disturbance::kNone);
  const std::vector<double> state = on_host();
  const auto changes_it = [&](Disturbance disturbance) {
    const Vec3 disturbed = ending(host_, disturbance);
    if (const Layout& layout = schema_.player().layout; field != nullptr)
      return (layout.differing_fields(on_host().data(), state.data(), 0) & layout.mask_of(*field)) != 0;
    return are_apart(passage.subject, undisturbed, on_client) ? are_apart(passage.subject, undisturbed, disturbed)
                                                              : on_host() != state;
  };
  // Removing them settles it. But a native game that has never been asked to may crash, where an SDK's only throws.
  try {
    if (scenario_.game.source.has_runtime) return changes_it(Disturbance::kRemove);
  } catch (const GameError&) {
    put_back();
  }
  return changes_it(Disturbance::kToZero) || changes_it(Disturbance::kToMin) || changes_it(Disturbance::kToMax);
}

std::optional<Parting> TwinWorlds::confirm(const Passage& passage, std::size_t windows) {
  const std::optional<Parting> parting = parts_in_each(passage, windows);
  if (!parting || feels_what_client_lacks(passage, windows * window_ticks_)) return std::nullopt;
  const Kind& kind = schema_.kind_at(passage.subject);
  for (int moment = 1; moment < kMoments; ++moment) {
    // The subject's own timers run on too. Only its place and its speed are as they were.
    begin(passage);
    idle(moment * kFirstPauseSeconds);
    std::vector<double> state(passage.subject_state, passage.subject_state + kind.layout.value_count);
    if (read(host_, passage.subject)) state = on_host();
    for (const VectorRole* role : {&kind.position, &kind.velocity})
      role->set(state.data(), role->of_values(passage.subject_state));
    const double* players = passage.subject == passage.player ? state.data() : passage.state;
    if (!parts_in_each({passage.player, players, passage.commands, passage.subject, state.data()}, windows))
      return std::nullopt;
  }
  return parting;
}

std::optional<Parting> TwinWorlds::lasting_difference(const Passage& passage) {
  if (passage.commands.empty()) return std::nullopt;
  if (const std::optional<Parting> parting = confirm(passage, kWindows)) return parting;
  if (passage.subject != passage.player) return std::nullopt;
  // A jump that differs shows in one window only. It is the command's doing if a player at rest shows nothing else.
  seat(passage.player);
  copy_to_client();
  idle(kSecondsToComeToRest);
  read(host_, passage.player);
  const std::vector<double> at_rest = on_host();
  const double* const nothing = no_input_.data();
  if (parts_in_each({passage.player, at_rest.data(), {&nothing, 1}}, 1)) return std::nullopt;
  for (std::size_t index = 0; index < std::min(passage.commands.size(), kWindows * window_ticks_); ++index) {
    const double* command = passage.commands[index];
    if (index > 0 && std::equal(command, command + no_input_.size(), passage.commands[index - 1])) continue;
    std::optional<Parting> parting = confirm({passage.player, at_rest.data(), {&command, 1}}, 1);
    if (!parting) continue;
    parting->command = index;
    parting->is_from_rest = true;
    return parting;
  }
  return std::nullopt;
}

}  // namespace netplay
