// The check records one run, tick by tick. Each later run changes one thing that must not matter, so the run that
// differs shows the cause.

#include "harness/check/check.h"

#include <chrono>
#include <ctime>
#include <thread>

#include "harness/check/trials.h"
#include "harness/world/make_bot.h"
#include "netem/base/random.h"
#include "netem/os/resources.h"

namespace netplay {
namespace {

constexpr double kMaxRecordingBytes = 256 << 20U;
/// The recording may use this fraction of the memory limit. The rest is for the program, the worlds and the allocator.
constexpr double kMaxRecordingMemoryFraction = 0.25;
constexpr std::size_t kLongRewindTicks = 8;

/// What is changed when the recorded run is played again. None of these may change the result.
enum class Rerun : std::uint8_t { kUnchanged, kOtherRandSeed, kBesideOtherWorld, kRewound, kPaused };

/// What it means if a rerun differs, in the order of `Rerun`.
constexpr std::array<std::string_view, 5> kRerunCauses{
    "A second run from the same seed and inputs differs. The game reads something outside its world: the clock, a "
    "random source such as Math.random or System.Random, memory that was never set, or a static variable that an "
    "earlier world changed.",
    "The run changes with srand(), so the game calls rand(). Keep a generator's state in a declared field, and start "
    "it from the seed.",
    "The run changes when another world runs beside it, so state is shared between worlds. Move static and global "
    "variables into the world.",
    "Stepping again from a restored state gives a different result, so the game has state that was never declared. "
    "Give it a field, and save and restore it.",
    "The run changes when it is paused, so the game reads the clock. Count time in ticks."};
constexpr std::string_view kNotRestored =
    "After restore, save returns different values than were restored. Make restore set every value that save reads.";

/// Makes rand() give the game the same numbers in every run except kOtherRandSeed, even if its bots also call rand().
void seed_rand(Rerun rerun, std::size_t state) {
  std::srand(static_cast<unsigned>(derive_seed(rerun == Rerun::kOtherRandSeed ? 1 : 0, state)));
}

void wait_for_next_second() {
  const std::time_t began = std::time(nullptr);
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  } while (std::time(nullptr) == began);
}

class GameChecker {
 public:
  GameChecker(const Scenario& scenario, std::uint64_t seed, const OnCheckTick& on_tick)
      : run_{scenario, seed, [&on_tick](std::size_t tick) {
               call_site().tick.store(static_cast<std::int64_t>(tick), std::memory_order_relaxed);
               if (on_tick) on_tick();
             }} {
    call_site().seed.store(seed, std::memory_order_relaxed);
  }

  /// `pauses` adds the slow trial that waits for the wall clock.
  GameVerdict run(bool pauses) {
    std::vector<std::string> warnings;
    const std::optional<TrialFinding> finding = first_fault(pauses, warnings);
    GameVerdict verdict{.ticks = std::ssize(run_.plans), .shortened = shortened_, .warnings = accepted_faults_};
    // The trials' warnings are dropped if there is a fault, because the fault may be their cause.
    if (finding)
      verdict.fault = describe(*finding);
    else
      std::ranges::copy(warnings, std::back_inserter(verdict.warnings));
    if (finding && !finding->cause.empty()) verdict.fault += fmt::format("\n{}", finding->cause);
    if (finding && finding->may_be_undeclared_state) verdict.fault += describe_changing_members(run_, finding->state);
    return verdict;
  }

 private:
  std::optional<TrialFinding> first_fault(bool pauses, std::vector<std::string>& warnings) {
    std::optional<TrialFinding> finding = record_run();
    if (!finding && scenario_.should_players_move() && !has_any_player_moved())
      warnings.emplace_back("no player moved, so the check tested very little; give the bots inputs that move one");
    const auto confirm = [&](std::optional<TrialFinding> found, bool was_unchanged = false) {
      if (!found) return found;
      // A game that reads the clock can fail any trial, at any tick. An unchanged rerun shows if that is the cause.
      const std::optional<TrialFinding> control = play_again(Rerun::kUnchanged);
      return unless_accepted(control && (!was_unchanged || control->state < found->state) ? control : found);
    };
    for (const Rerun rerun : {Rerun::kUnchanged, Rerun::kOtherRandSeed, Rerun::kBesideOtherWorld, Rerun::kRewound})
      if (!finding && accepted_faults_.empty()) finding = confirm(play_again(rerun), rerun == Rerun::kUnchanged);
    if (!finding && accepted_faults_.empty() && has_clients_)
      finding = confirm(check_client_prediction(run_, warnings));
    if (!finding && pauses) finding = play_again(Rerun::kPaused);
    // Running again after the pause finds a game that reads the clock only when it creates a world.
    if (!finding && pauses) finding = play_again(Rerun::kUnchanged);
    // The remaining trials need a game that can be rewound.
    if (finding || !accepted_faults_.empty()) return finding;
    for (const auto trial : {check_movement_code, check_field_code, check_contact_code})
      if (!finding && has_clients_) finding = trial(run_);
    finding = unless_accepted(finding);
    return finding ? finding : check_rounding(run_, warnings);
  }

  std::optional<TrialFinding> unless_accepted(const std::optional<TrialFinding>& finding) {
    if (!finding || !finding->kind || !scenario_.accepts(finding->kind->name())) return finding;
    accepted_faults_.push_back(fmt::format("{}; the scenario accepts {}", describe(*finding), finding->kind->name()));
    return std::nullopt;
  }

  std::string describe(const TrialFinding& finding) const {
    const std::string when = finding.state == 0 ? "before tick 0" : fmt::format("tick {}", finding.state - 1);
    return fmt::format("{}, seed {}, {}: {}", when, run_.seed, finding.flaw.where, finding.flaw.what);
  }

  bool has_any_player_moved() const {
    const Kind& player = schema_.player();
    const auto positions_differ = [&](const SavedWorld& a, const SavedWorld& b) {
      for (std::size_t first = 0; first < std::size_t{player.capacity} * player.layout.value_count;
           first += player.layout.value_count)
        if (player.position.of_values(&a.values[first]) != player.position.of_values(&b.values[first])) return true;
      return false;
    };
    return std::ranges::adjacent_find(run_.states, positions_differ) != run_.states.end();
  }

  /// Asks each bot for its next command. The bots see the host's world, with no delay.
  TickPlan plan_tick(const TrialWorld& world, std::span<const std::unique_ptr<Bot>> bots, Nanos now_ns) const {
    const SavedWorld& state = run_.states.back();
    TickPlan plan;
    plan.inputs.resize(bots.size() * schema_.input.value_count);
    std::vector<Word> words(schema_.input.word_count);
    std::vector<Seen> seen;
    for (std::uint32_t player = 0; player < bots.size(); ++player) {
      seen.clear();
      for (std::uint32_t slot = 0; slot < world.slot_count(); ++slot) {
        const Kind& kind = schema_.kind_at(slot);
        if (slot == player || state.exists[slot] == 0 || !kind.position.exists()) continue;
        seen.push_back({world.position_of(state, slot), slot, 1, slot < bots.size(), kind.compensated});
      }
      const std::span input(&plan.inputs[std::size_t{player} * schema_.input.value_count], schema_.input.value_count);
      bots[player]->think({now_ns, world.position_of(state, player), world.values_of(state, player), seen}, input);
      schema_.input.snap(input.data(), words.data());
    }
    return plan;
  }

  std::optional<TrialFinding> record_run() {
    run_.on_tick(0);
    seed_rand(Rerun::kUnchanged, 0);
    TrialWorld world(scenario_, run_.seed);
    std::vector<std::unique_ptr<Bot>> bots;
    bots.reserve(scenario_.player_count());
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player)
      bots.push_back(make_bot(scenario_, run_.seed, player));
    const double max_bytes = std::min(kMaxRecordingBytes, kMaxRecordingMemoryFraction * memory_limit_bytes());
    std::size_t recorded_bytes = 0;
    run_.states.push_back(world.settle());
    for (std::size_t tick = 0;; ++tick) {
      if (const std::optional<Flaw> flaw = world.bad_value()) return TrialFinding{tick, *flaw};
      const Nanos now_ns = scenario_.rates.time_of_tick(static_cast<std::int64_t>(tick));
      if (now_ns >= scenario_.measured.until_ns) break;
      shortened_ = static_cast<double>(recorded_bytes) > max_bytes;
      if (shortened_) break;
      run_.on_tick(tick);
      run_.plans.push_back(plan_tick(world, bots, now_ns));
      seed_rand(Rerun::kUnchanged, tick + 1);
      run_.states.push_back(world.tick(run_.plans.back(), &run_.states.back()));
      recorded_bytes += sizeof(SavedWorld) + sizeof(TickPlan) + run_.states.back().exists.size() +
                        sizeof(double) * (run_.states.back().values.size() + run_.plans.back().inputs.size());
    }
    world.remove_players();
    return std::nullopt;
  }

  FindingKind rewind_finding() const { return has_clients_ ? FindingKind("unrewound_state") : FindingKind("desync"); }

  std::optional<TrialFinding> compare(const TrialWorld& world, std::size_t state, Rerun rerun) const {
    const std::optional<Flaw> flaw = world.difference_from(run_.states[state]);
    if (!flaw) return std::nullopt;
    return TrialFinding{state, *flaw, kRerunCauses[static_cast<std::size_t>(rerun)],
                        rerun == Rerun::kRewound ? std::optional(rewind_finding()) : std::nullopt, true};
  }

  /// Restores the recorded state `from`, steps to `until`, and compares each tick with the recording.
  std::optional<TrialFinding> rewind(TrialWorld& world, std::size_t from, std::size_t until) {
    world.restore(run_.states[from]);
    if (!has_clients_) world.game().load_world(world_bytes_[from % world_bytes_.size()]);
    world.save();
    if (const std::optional<Flaw> flaw = world.not_restored(run_.states[from]))
      return TrialFinding{from, *flaw, kNotRestored, rewind_finding()};
    for (std::size_t tick = from; tick < until; ++tick) {
      run_.on_tick(tick);
      seed_rand(Rerun::kRewound, tick + 1);
      world.tick(run_.plans[tick]);
      if (auto finding = compare(world, tick + 1, Rerun::kRewound)) return finding;
    }
    return std::nullopt;
  }

  std::optional<TrialFinding> play_again(Rerun rerun) {
    run_.on_tick(0);
    seed_rand(rerun, 0);
    TrialWorld world(scenario_, run_.seed);
    world.settle();
    std::optional<TrialFinding> finding = compare(world, 0, rerun);
    std::optional<TrialWorld> other;
    std::optional<TrialWorld> client;
    if (rerun == Rerun::kBesideOtherWorld) {
      other.emplace(scenario_, run_.seed);
      if (has_clients_) client.emplace(scenario_, run_.seed, TrialClient{});
    }
    for (std::size_t tick = 0; !finding && tick < run_.plans.size(); ++tick) {
      run_.on_tick(tick);
      if (other) {
        // The other world gets the inputs in reverse order, so that its state differs. The recorded hits do not apply.
        TickPlan reversed{run_.plans[run_.plans.size() - 1 - tick].inputs, {}};
        other->tick(reversed);
      }
      if (rerun == Rerun::kPaused && tick == 1) wait_for_next_second();
      if (rerun == Rerun::kPaused && std::has_single_bit(tick))
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      if (rerun == Rerun::kRewound && !has_clients_) world.game().save_world(world_bytes_[tick % world_bytes_.size()]);
      const std::size_t state = tick + 1;
      seed_rand(rerun, state);
      world.tick(run_.plans[tick]);
      finding = compare(world, state, rerun);
      if (rerun != Rerun::kRewound) continue;
      if (!finding) finding = rewind(world, tick, state);
      if (!finding && state % kLongRewindTicks == 0) finding = rewind(world, state - kLongRewindTicks, state);
    }
    return finding;
  }

  RecordedRun run_;
  const Scenario& scenario_ = run_.scenario;
  const Schema& schema_ = scenario_.schema;
  /// A warning for each fault that the scenario accepts.
  std::vector<std::string> accepted_faults_;
  /// Peers have no client worlds, and they also use the game's `save_world` and `load_world` to rewind.
  bool has_clients_ = scenario_.has(kHasHost);
  std::array<std::vector<std::uint8_t>, kLongRewindTicks> world_bytes_;
  bool shortened_ = false;
};

}  // namespace

GameVerdict check_game(const Scenario& scenario, const OnCheckTick& on_tick) {
  GameVerdict all;
  for (std::uint32_t run = 0; run < scenario.repeat && all.fault.empty(); ++run) {
    GameVerdict verdict;
    try {
      verdict = GameChecker(scenario, scenario.seed + run, on_tick).run(run == 0);
    } catch (const GameMisuse& misuse) {
      verdict.fault = misuse.what();
    }
    // Later seeds would say the same with other numbers.
    if (!all.warnings.empty()) verdict.warnings = all.warnings;
    all = {verdict.fault, all.ticks + verdict.ticks, all.shortened || verdict.shortened, verdict.warnings};
  }
  return all;
}

}  // namespace netplay
