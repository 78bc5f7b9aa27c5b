// A first run is kept, tick by tick. Each later run changes one thing that must not matter, so the run that differs
// names the cause.

#include "harness/check/check.h"

#include <chrono>
#include <ctime>
#include <thread>

#include "harness/check/trial_world.h"
#include "harness/world/make_bot.h"
#include "netem/base/random.h"
#include "netem/os/resources.h"

namespace netplay {
namespace {

constexpr double kMostKeptBytes = 256 << 20U;
/// The rest is for the program, the game's worlds and the allocator.
constexpr double kMostKeptShareOfMemory = 0.25;
constexpr std::size_t kLongRewindTicks = 8;

enum class Trial : std::uint8_t { kAgain, kOtherRand, kBesideAnother, kRewound, kAsClients, kPaused };

constexpr std::string_view kUnrepeatable =
    "A second run from the same seed and inputs differs. The game reads something outside its world: the clock, a "
    "random source such as Math.random or System.Random, memory that was never set, or a static variable that an "
    "earlier world changed.";
constexpr std::string_view kNotRestored =
    "After restore, save gives other values than were restored. Make restore set all that save reads.";

std::string_view cause_of(Trial trial) {
  switch (trial) {
    case Trial::kOtherRand:
      return "The run changes with srand(), so the game calls rand(). Keep a generator's state in a declared field, "
             "and start it from the seed.";
    case Trial::kBesideAnother:
      return "The run changes when another world runs beside it, so state is shared between worlds. Move static and "
             "global variables into the world.";
    case Trial::kRewound:
      return "Stepping again from a restored state ends elsewhere, so the game has state that was never declared. "
             "Give it a field, and save and restore it.";
    case Trial::kPaused:
      return "The run changes when it is paused, so the game reads the clock. Count time in ticks.";
    default:
      return kUnrepeatable;
  }
}

/// Makes a game that calls rand() draw the same numbers in each run but one, whatever its bots draw in between.
void seed_rand(Trial trial, std::size_t state) {
  std::srand(static_cast<unsigned>(derive_seed(trial == Trial::kOtherRand ? 1 : 0, state)));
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
      : scenario_(scenario), schema_(scenario.schema), seed_(seed), on_tick_(on_tick) {
    call_site().seed.store(seed, std::memory_order_relaxed);
  }

  /// `pauses` adds the slow trial.
  GameVerdict run(bool pauses) {
    std::vector<std::string> warnings;
    const std::optional<TrialFinding> finding = first_fault(pauses, warnings);
    GameVerdict verdict{.ticks = std::ssize(record_.plans), .shortened = shortened_, .warnings = accepted_};
    // These guess at what a fault would explain.
    if (!finding) std::ranges::copy(warnings, std::back_inserter(verdict.warnings));
    if (!finding) return verdict;
    verdict.fault = place_of(*finding);
    if (!finding->cause.empty())
      verdict.fault += fmt::format("\n{}{}", finding->cause, name_changing_members(*finding));
    return verdict;
  }

 private:
  std::optional<TrialFinding> first_fault(bool pauses, std::vector<std::string>& warnings) {
    std::optional<TrialFinding> finding = play_first();
    if (!finding && scenario_.should_players_move() && !has_any_player_moved())
      warnings.emplace_back("no player moved, so the check has covered little; give the bots inputs that move one");
    for (const Trial trial :
         {Trial::kAgain, Trial::kOtherRand, Trial::kBesideAnother, Trial::kRewound, Trial::kAsClients}) {
      if (finding || !accepted_.empty() || (trial == Trial::kAsClients && !has_clients_)) break;
      finding = trial == Trial::kAsClients ? try_as_clients(scenario_, seed_, record_, on_trial_tick_, warnings)
                                           : play_again(trial);
      if (!finding) continue;
      // The clock may have moved on partway through, which is not this trial's doing, nor the fault's first tick.
      const std::optional<TrialFinding> control = play_again(Trial::kAgain);
      if (control && (trial != Trial::kAgain || control->state < finding->state)) finding = control;
      finding = unless_accepted(finding);
    }
    if (!finding && pauses) finding = play_again(Trial::kPaused);
    // This finds a game that only reads the clock as it makes a world.
    if (!finding && pauses) finding = play_again(Trial::kAgain);
    // The remaining trials count on a game that can be rewound.
    if (finding || !accepted_.empty()) return finding;
    for (const auto trial : {try_twins, try_fields, try_contacts})
      if (!finding && has_clients_) finding = trial(scenario_, seed_, record_, on_trial_tick_);
    finding = unless_accepted(finding);
    return finding ? finding : try_rounding(scenario_, seed_, record_, on_trial_tick_, warnings);
  }

  std::optional<TrialFinding> unless_accepted(const std::optional<TrialFinding>& finding) {
    if (!finding || !scenario_.accepts(finding->kind)) return finding;
    accepted_.push_back(fmt::format("{}; the scenario accepts {}", place_of(*finding), finding->kind));
    return std::nullopt;
  }

  std::string place_of(const TrialFinding& finding) const {
    const std::string when = finding.state == 0 ? "before tick 0" : fmt::format("tick {}", finding.state - 1);
    return fmt::format("{}, seed {}, {}: {}", when, seed_, finding.flaw.where, finding.flaw.what);
  }

  /// A further line for a fault that may come from undeclared state, if the game's language lets netplay see it.
  std::string name_changing_members(const TrialFinding& finding) const {
    constexpr std::size_t kMostNamed = 8;
    if (!finding.may_be_undeclared_state) return "";
    std::vector<std::string> names = changing_members(scenario_, seed_, record_, finding.state, on_trial_tick_);
    if (names.empty()) return "";
    const std::string more = names.size() > kMostNamed ? fmt::format(", and {} more", names.size() - kMostNamed) : "";
    names.resize(std::min(names.size(), kMostNamed));
    return fmt::format("\n{} not declared: {}{}.",
                       names.size() == 1 ? "This member changes and is" : "These members change and are",
                       join(names, ", "), more);
  }

  bool has_any_player_moved() const {
    const Kind& player = schema_.player();
    const auto positions_differ = [&](const SavedWorld& a, const SavedWorld& b) {
      for (std::size_t first = 0; first < std::size_t{player.capacity} * player.layout.value_count;
           first += player.layout.value_count)
        if (player.position.of_values(&a.values[first]) != player.position.of_values(&b.values[first])) return true;
      return false;
    };
    return std::ranges::adjacent_find(record_.states, positions_differ) != record_.states.end();
  }

  void begin_tick(std::size_t tick) const {
    call_site().tick.store(static_cast<std::int64_t>(tick), std::memory_order_relaxed);
    if (on_tick_) on_tick_();
  }

  /// Each bot sees the true world, with no delay.
  TickPlan plan_tick(const TrialWorld& world, std::span<const std::unique_ptr<Bot>> bots, Nanos now_ns) const {
    const SavedWorld& state = record_.states.back();
    const auto position_of = [&](std::uint32_t slot) {
      return schema_.kind_at(slot).position.of_values(world.values_of(state, slot).data());
    };
    TickPlan plan;
    plan.inputs.resize(bots.size() * schema_.input.value_count);
    std::vector<Word> words(schema_.input.word_count);
    std::vector<Seen> seen;
    for (std::uint32_t player = 0; player < bots.size(); ++player) {
      seen.clear();
      for (std::uint32_t slot = 0; slot < world.slot_count(); ++slot) {
        const Kind& kind = schema_.kind_at(slot);
        if (slot == player || state.exists[slot] == 0 || !kind.position.exists()) continue;
        seen.push_back({position_of(slot), slot, 1, slot < bots.size(), kind.compensated});
      }
      const std::span input(&plan.inputs[std::size_t{player} * schema_.input.value_count], schema_.input.value_count);
      bots[player]->think({now_ns, position_of(player), world.values_of(state, player), seen}, input);
      schema_.input.snap(input.data(), words.data());
    }
    return plan;
  }

  std::optional<TrialFinding> play_first() {
    begin_tick(0);
    seed_rand(Trial::kAgain, 0);
    TrialWorld world(scenario_, seed_);
    std::vector<std::unique_ptr<Bot>> bots;
    bots.reserve(scenario_.player_count());
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player)
      bots.push_back(make_bot(scenario_, seed_, player));
    const double most_bytes = std::min(kMostKeptBytes, kMostKeptShareOfMemory * memory_limit_bytes());
    std::size_t kept_bytes = 0;
    record_.states.push_back(world.settle());
    for (std::size_t tick = 0;; ++tick) {
      if (const std::optional<Flaw> flaw = world.bad_value()) return TrialFinding{tick, *flaw};
      const Nanos now_ns = scenario_.rates.time_of_tick(static_cast<std::int64_t>(tick));
      if (now_ns >= scenario_.measured.until_ns) break;
      shortened_ = static_cast<double>(kept_bytes) > most_bytes;
      if (shortened_) break;
      begin_tick(tick);
      record_.plans.push_back(plan_tick(world, bots, now_ns));
      seed_rand(Trial::kAgain, tick + 1);
      record_.states.push_back(world.tick(record_.plans.back(), &record_.states.back()));
      kept_bytes += sizeof(SavedWorld) + sizeof(TickPlan) + record_.states.back().exists.size() +
                    sizeof(double) * (record_.states.back().values.size() + record_.plans.back().inputs.size());
    }
    world.remove_players();
    return std::nullopt;
  }

  std::string_view kind_of_rewinding_fault() const { return has_clients_ ? "unrewound_state" : "desync"; }

  TrialFinding finding_of(Trial trial, std::size_t state, const Flaw& flaw) const {
    return {state, flaw, cause_of(trial), trial == Trial::kRewound ? kind_of_rewinding_fault() : "", true};
  }

  std::optional<TrialFinding> compare(const TrialWorld& world, std::size_t state, Trial trial) const {
    const std::optional<Flaw> flaw = world.difference_from(record_.states[state]);
    return flaw ? std::optional(finding_of(trial, state, *flaw)) : std::nullopt;
  }

  /// Goes back to an earlier state, and steps from it to the present one.
  std::optional<TrialFinding> rewind(TrialWorld& world, std::size_t from, std::size_t until) {
    world.restore(record_.states[from]);
    if (!has_clients_) world.game().load_world(world_bytes_[from % world_bytes_.size()]);
    world.save();
    if (const std::optional<Flaw> flaw = world.not_restored(record_.states[from]))
      return TrialFinding{from, *flaw, kNotRestored, kind_of_rewinding_fault()};
    for (std::size_t tick = from; tick < until; ++tick) {
      begin_tick(tick);
      seed_rand(Trial::kRewound, tick + 1);
      world.tick(record_.plans[tick]);
      if (auto finding = compare(world, tick + 1, Trial::kRewound)) return finding;
    }
    return std::nullopt;
  }

  std::optional<TrialFinding> play_again(Trial trial) {
    begin_tick(0);
    seed_rand(trial, 0);
    TrialWorld world(scenario_, seed_);
    world.settle();
    std::optional<TrialFinding> finding = compare(world, 0, trial);
    std::optional<TrialWorld> other;
    std::optional<TrialWorld> client;
    if (trial == Trial::kBesideAnother) {
      other.emplace(scenario_, seed_);
      if (has_clients_) client.emplace(scenario_, seed_, ClientSeat{});
    }
    for (std::size_t tick = 0; !finding && tick < record_.plans.size(); ++tick) {
      begin_tick(tick);
      if (other) {
        // Inputs from the far end of the run take it elsewhere. The hits there would make no sense here.
        TickPlan elsewhere{record_.plans[record_.plans.size() - 1 - tick].inputs, {}};
        other->tick(elsewhere);
      }
      if (trial == Trial::kPaused && tick == 1) wait_for_next_second();
      if (trial == Trial::kPaused && std::has_single_bit(tick))
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      if (trial == Trial::kRewound && !has_clients_) world.game().save_world(world_bytes_[tick % world_bytes_.size()]);
      const std::size_t state = tick + 1;
      seed_rand(trial, state);
      world.tick(record_.plans[tick]);
      finding = compare(world, state, trial);
      if (trial != Trial::kRewound) continue;
      if (!finding) finding = rewind(world, tick, state);
      if (!finding && state % kLongRewindTicks == 0) finding = rewind(world, state - kLongRewindTicks, state);
    }
    return finding;
  }

  const Scenario& scenario_;
  const Schema& schema_;
  std::uint64_t seed_;
  const OnCheckTick& on_tick_;
  const OnTrialTick on_trial_tick_ = [this](std::size_t tick) { begin_tick(tick); };
  /// A warning for each fault that the scenario accepts.
  std::vector<std::string> accepted_;
  /// Peers have no client's world, and rewind with the game's `save_world` too.
  bool has_clients_ = scenario_.has(kHasHost);
  std::array<std::vector<std::uint8_t>, kLongRewindTicks> world_bytes_;
  TrialRecord record_;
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
