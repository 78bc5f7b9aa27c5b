// The trials that use shadow worlds to find code that differs between a host and a client.

#include <map>

#include "harness/check/trials.h"
#include "harness/world/agreed_changes.h"

namespace netplay {
namespace {

constexpr std::string_view kCodeDiffers =
    "From the same state and the same commands, a client's world ends in a different place than the host's. Look "
    "for a constant, a time step or a branch that depends on being the host, and make both sides the same.";
constexpr std::string_view kFieldDiffers =
    "From the same state and the same command, a client changes this field differently than the host. Give both the "
    "same code for it, or let only the host change it.";
constexpr std::string_view kTimerDiffers =
    "A client sets this field and acts on it, but only the host updates it, as when a cooldown is never counted "
    "down on the client. Run the same code for it on both sides.";
constexpr std::string_view kContactDiffers =
    "From the same state and the same command, the player affects this entity differently on a client than on the "
    "host. Give both the same code for the contact, or let only the host run it.";

/// Reads input sequences and positions out of a recorded run.
class RecordedInputs {
 public:
  explicit RecordedInputs(const RecordedRun& run) : run_(run), host_(run.scenario, run.seed) {}

  /// Returns `ticks` commands from `tick` on, with the subject's state at `tick` and the player's at `player_tick`. The
  /// result is valid until the next call.
  InputSequence at(std::size_t tick, std::uint32_t player, std::uint32_t subject, std::size_t player_tick,
                   std::size_t ticks = 1) {
    commands_.clear();
    for (std::size_t next = tick; next < std::min(tick + ticks, run_.plans.size()); ++next)
      commands_.push_back(&run_.plans[next].inputs[std::size_t{player} * schema_.input.value_count]);
    const auto keep = [&](std::vector<double>& kept, std::size_t state, std::uint32_t slot) {
      const std::span<const double> values = host_.rounded(run_.states[state], slot);
      kept.assign(values.begin(), values.end());
      return kept.data();
    };
    return {player, keep(state_, player_tick, player), commands_, subject, keep(subject_state_, tick, subject)};
  }
  const double* values(std::size_t tick, std::uint32_t slot) const {
    return host_.values_of(run_.states[tick], slot).data();
  }
  Vec3 position(std::size_t tick, std::uint32_t slot) const { return host_.position_of(run_.states[tick], slot); }
  Vec3 rounded_position(std::size_t tick, std::uint32_t slot) {
    return host_.rounded_position(run_.states[tick], slot);
  }
  /// Returns the player that is nearest to an entity, not counting the entity itself.
  std::uint32_t nearest_player(std::size_t tick, std::uint32_t slot) const {
    const auto distance_m = [&](std::uint32_t player) {
      return player == slot ? HUGE_VAL : distance(position(tick, player), position(tick, slot));
    };
    std::uint32_t nearest = 0;
    for (std::uint32_t player = 1; player < schema_.player().capacity; ++player)
      if (distance_m(player) < distance_m(nearest)) nearest = player;
    return nearest;
  }
  /// Of 32 evenly spaced ticks, returns the one at which the player was farthest from `place`.
  std::size_t tick_farthest_from(std::uint32_t player, const Vec3& place) const {
    constexpr std::size_t kSamples = 32;
    std::size_t farthest = 0;
    for (std::size_t sample = 1; sample < kSamples; ++sample) {
      const std::size_t tick = sample * run_.plans.size() / kSamples;
      if (distance(position(tick, player), place) > distance(position(farthest, player), place)) farthest = tick;
    }
    return farthest;
  }

 private:
  const RecordedRun& run_;
  const Schema& schema_ = run_.scenario.schema;
  TrialWorld host_;
  std::vector<const double*> commands_;
  std::vector<double> state_;
  std::vector<double> subject_state_;
};

/// Picks up to 4 of a kind's existing entities, round-robin, so that more entities do not make a trial slower.
std::vector<std::uint32_t> round_robin_slots(const Kind& kind, std::span<const std::uint8_t> exists,
                                             std::uint32_t turn) {
  constexpr std::size_t kMaxSlots = 4;
  std::vector<std::uint32_t> slots;
  for (std::uint32_t slot = kind.first_slot; slot < kind.end_slot(); ++slot)
    if (exists[slot] != 0) slots.push_back(slot);
  if (slots.empty()) return slots;
  std::ranges::rotate(slots, slots.begin() + static_cast<std::ptrdiff_t>(turn * kMaxSlots % slots.size()));
  slots.resize(std::min(slots.size(), kMaxSlots));
  return slots;
}

/// Limits an expensive test to the first 16 suspects, and then to every 16th.
bool is_sampled(int count) { return count <= 16 || count % 16 == 0; }

struct Suspect {
  std::size_t tick = 0;
  std::uint32_t player = 0;
  Divergence divergence;
};

TrialFinding finding_of(const Schema& schema, const Suspect& suspect, std::uint32_t slot, std::string_view cause) {
  const Divergence& divergence = suspect.divergence;
  return {suspect.tick + 1,
          Flaw{schema.name_of(slot, divergence.field, divergence.part),
               fmt::format("goes from {:.9g} to {:.9g} on the host, and to {:.9g} on a client", divergence.before,
                           divergence.on_host, divergence.on_client)},
          cause, FindingKind("differing_code")};
}

/// Finds a field that the host keeps changing while the client leaves it alone, such as a cooldown that never expires.
class StoppedTimers {
 public:
  void note(const Layout& layout, std::size_t tick, const InputSequence& inputs, const ShadowWorlds& shadows) {
    for (const Field& field : layout.game_fields()) {
      const double* before = inputs.state + field.first_value;
      const double* on_host = &shadows.on_host()[field.first_value];
      if (field.value_count > 1 ||
          field.differs(before, &shadows.on_client()[field.first_value], 0, kShadowToleranceSteps))
        continue;
      auto& seen = by_value_[&field];
      if (field.differs(before, on_host, 0, kShadowToleranceSteps))
        seen.try_emplace(*before, Suspect{tick, inputs.player, {&field, 0, *on_host, *before, *before}});
      else
        seen[*before].reset();
    }
  }

  /// A field looks like a stopped timer if the client has changed it correctly before, and if at 8 or more values only
  /// the client left it unchanged. Those must be at least half of the values seen. Returns 8 suspects for each.
  std::vector<Suspect> suspects(const AgreedChanges& agreed) const {
    constexpr std::size_t kMinTimerValues = 8;
    std::vector<Suspect> chosen;
    for (const auto& [field, seen] : by_value_) {
      std::vector<Suspect> all;
      for (const auto& [value, suspect] : seen)
        if (suspect) all.push_back(*suspect);
      if (!agreed.has_changed(*field) || all.size() < kMinTimerValues || 2 * all.size() < seen.size()) continue;
      for (std::size_t index = 0; index < kMinTimerValues; ++index)
        chosen.push_back(all[index * all.size() / kMinTimerValues]);
    }
    return chosen;
  }

 private:
  /// For each field and value at which the client left it unchanged: a suspect, or nothing if the host ever did too.
  std::map<const Field*, std::map<double, std::optional<Suspect>>> by_value_;
};

}  // namespace

std::optional<TrialFinding> check_movement_code(const RecordedRun& run) {
  const Schema& schema = run.scenario.schema;
  RecordedInputs recorded(run);
  ShadowWorlds shadows(run.scenario, run.seed);
  const std::size_t ticks = ShadowWorlds::ticks_to_compare(run.scenario);
  int same_position_count = 0;
  const auto check_sequence = [&](std::size_t from, std::uint32_t player,
                                  std::uint32_t slot) -> std::optional<TrialFinding> {
    const std::size_t until = from + ticks;
    if (run.states[from].exists[slot] == 0 || run.states[until].exists[slot] == 0) return std::nullopt;
    const InputSequence inputs = recorded.at(from, player, slot, from, ticks);
    shadows.play(inputs);
    // The shadow host has no other players, so it is trusted only where it ends close to the recorded host.
    const VectorAccessor& position = schema.kind_at(slot).position;
    const Vec3 on_shadow_host = position.of_values(shadows.on_host().data());
    const double apart_m = distance(on_shadow_host, position.of_values(shadows.on_client().data()));
    const double shadow_error_m = distance(on_shadow_host, recorded.rounded_position(until, slot));
    // A host-only field such as a score always differs, so worlds that end at the same position are only sampled.
    const bool may_diverge_later = apart_m == 0 && shadow_error_m == 0 && shadows.on_host() != shadows.on_client();
    if (may_diverge_later) ++same_position_count;
    if (apart_m <= shadow_error_m && !(may_diverge_later && is_sampled(same_position_count))) return std::nullopt;
    const std::optional<Divergence> divergence = shadows.persistent_divergence(inputs);
    if (!divergence) return std::nullopt;
    return TrialFinding{
        from + divergence->command + 1,
        Flaw{schema.name_of(slot, divergence->field, divergence->part),
             fmt::format(
                 "is {:.9g} on the host, and {:.9g} on a client{}", divergence->on_host, divergence->on_client,
                 divergence->is_from_rest ? ", if a player that stands still is given this tick's command" : "")},
        kCodeDiffers, FindingKind("differing_code")};
  };
  for (std::uint32_t turn = 0; (turn + 1) * ticks <= run.plans.size(); ++turn) {
    const std::size_t from = turn * ticks;
    run.on_tick(from);
    for (const Kind& kind : std::span(schema.kinds).first(schema.game_kind_count)) {
      const bool is_player = &kind == &schema.player();
      if (!is_player && !(kind.predicted && kind.position.exists())) continue;
      for (const std::uint32_t slot : round_robin_slots(kind, run.states[from].exists, turn))
        if (auto finding = check_sequence(from, is_player ? slot : turn % run.scenario.player_count(), slot))
          return finding;
    }
  }
  return std::nullopt;
}

std::optional<TrialFinding> check_field_code(const RecordedRun& run) {
  const Schema& schema = run.scenario.schema;
  const Layout& layout = schema.player().layout;
  RecordedInputs recorded(run);
  ShadowWorlds shadows(run.scenario, run.seed);
  AgreedChanges agreed(layout);
  StoppedTimers timers;
  std::vector<Suspect> suspects;
  for (std::uint32_t tick = 0; tick < run.plans.size(); ++tick) {
    run.on_tick(tick);
    for (const std::uint32_t player : round_robin_slots(schema.player(), run.states[tick].exists, tick)) {
      const InputSequence inputs = recorded.at(tick, player, player, tick);
      if (const auto divergence = shadows.field_divergence(inputs, recorded.values(tick + 1, player)))
        suspects.push_back({tick, player, *divergence});
      const double* on_client = shadows.on_client().data();
      agreed.note(inputs.state, on_client,
                  layout.differing_fields(inputs.state, on_client, kShadowToleranceSteps) &
                      ~layout.differing_fields(on_client, shadows.on_host().data(), kShadowToleranceSteps));
      timers.note(layout, tick, inputs, shadows);
    }
  }
  std::map<const Field*, int> trials;
  for (const Suspect& suspect : suspects) {
    const auto& [tick, player, divergence] = suspect;
    if (agreed.explains(divergence) || !is_sampled(++trials[divergence.field])) continue;
    run.on_tick(tick);
    if (shadows.is_caused_by_code(recorded.at(tick, player, player, tick), recorded.values(tick + 1, player),
                                  *divergence.field))
      return finding_of(schema, suspect, player, kFieldDiffers);
  }
  const auto ticks = static_cast<std::size_t>(ShadowWorlds::kLookAheadSeconds * run.scenario.rates.tick_hz);
  const FieldMask motion_fields = schema.player().position.fields() | schema.player().velocity.fields();
  for (const Suspect& suspect : timers.suspects(agreed)) {
    const auto& [tick, player, divergence] = suspect;
    run.on_tick(tick);
    if ((layout.mask_of(*divergence.field) & motion_fields) != 0) continue;
    if (shadows.affects_client(recorded.at(tick, player, player, tick, ticks), *divergence.field,
                               recorded.values(0, player)))
      return finding_of(schema, suspect, player, kTimerDiffers);
  }
  return std::nullopt;
}

std::optional<TrialFinding> check_contact_code(const RecordedRun& run) {
  const Schema& schema = run.scenario.schema;
  RecordedInputs recorded(run);
  ShadowWorlds shadows(run.scenario, run.seed);
  for (const Kind& kind : std::span(schema.kinds).first(schema.game_kind_count)) {
    if (!kind.predicted || !kind.position.exists() || (&kind == &schema.player() && run.scenario.player_count() < 2))
      continue;
    std::size_t contacts = 0;
    std::size_t differing = 0;
    std::optional<TrialFinding> first;
    for (std::uint32_t tick = 0; tick < run.plans.size(); ++tick) {
      run.on_tick(tick);
      for (const std::uint32_t slot : round_robin_slots(kind, run.states[tick].exists, tick)) {
        const std::uint32_t nearest = recorded.nearest_player(tick, slot);
        // The same player at a distant position is the control: it shows what happens without the contact.
        const std::size_t far_tick = recorded.tick_farthest_from(nearest, recorded.position(tick, slot));
        const ShadowWorlds::Outcomes without =
            shadows.first_command_outcomes(recorded.at(tick, nearest, slot, far_tick));
        const ShadowWorlds::Contact contact =
            shadows.first_command_contact(recorded.at(tick, nearest, slot, tick), without);
        contacts += contact.affects_client ? 1 : 0;
        if (contact.divergence && differing++ == 0)
          first = finding_of(schema, {tick, nearest, *contact.divergence}, slot, kContactDiffers);
      }
    }
    // Most contacts must differ, because a host may change a few by design, as with a kick that only it decides.
    if (2 * differing > contacts) return first;
  }
  return std::nullopt;
}

}  // namespace netplay
