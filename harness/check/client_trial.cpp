// A client may rightly differ from the host, which has more in its world. So a fault is only what makes two clients
// differ: a new one, and one in which the players joined as on the host and which replays each command.

#include "harness/check/trial_world.h"

namespace netplay {
namespace {

/// With more players than this, each is tried over only a part of the run, so that the work does not grow.
constexpr std::size_t kPlayersTriedAtOnce = 4;
constexpr std::size_t kLeastMovesToJudge = 30;

constexpr std::string_view kNotRestoredOnClient =
    "In a client's new world, save gives other values than were restored. Make restore set all that save reads.";
constexpr std::string_view kBadOnClient =
    "This happens only in a client's world, which has no entities but its player and the predicted kinds.";
constexpr std::string_view kUndeclaredOnClient =
    "Two clients' worlds step differently from one restored state, so the game has state that was never declared, "
    "such as what add_player sets by the order of joining. Give it a field, and save and restore it.";

constexpr std::string_view kDiffersInReplay =
    "A client's command gives another state when it is replayed. State must not depend on what env->effect returns. If "
    "it does not, the game has state that was never declared: give it a field, and save and restore it.";

/// Of the ticks in which a player moves, on the host or on its client.
struct Agreement {
  std::size_t moves = 0;
  std::size_t mispredicted = 0;
};

std::optional<TrialFinding> try_one_client(const Scenario& scenario, std::uint64_t seed, std::uint32_t player,
                                           const TrialRecord& record, const OnTrialTick& on_tick,
                                           Agreement& agreement) {
  const std::size_t ticks = record.plans.size();
  const std::size_t players = scenario.player_count();
  const std::size_t length = std::min(ticks, ticks * kPlayersTriedAtOnce / players + 1);
  const std::size_t first = (ticks - length) * player / std::max<std::size_t>(players - 1, 1);
  on_tick(first);
  TrialWorld fresh(scenario, seed, ClientSeat{player, false});
  TrialWorld seasoned(scenario, seed, ClientSeat{player, true});
  const auto position_in = [&](const SavedWorld& state) {
    return scenario.schema.player().position.of_values(fresh.rounded(state, player).data());
  };
  for (std::size_t tick = first; tick < first + length; ++tick) {
    on_tick(tick);
    const SavedWorld& before = record.states[tick];
    fresh.restore(before);
    fresh.save();
    if (const auto flaw = fresh.not_restored(before))
      return TrialFinding{tick, *flaw, kNotRestoredOnClient, "unrewound_state"};
    TickPlan plan = record.plans[tick];
    const SavedWorld& predicted = fresh.tick(plan);
    if (const auto flaw = fresh.bad_value()) return TrialFinding{tick + 1, *flaw, kBadOnClient};
    for (const bool replaying : {false, true}) {
      seasoned.restore(before);
      seasoned.tick(plan, nullptr, replaying);
      if (const auto flaw = seasoned.difference_from(predicted))
        return TrialFinding{tick + 1, *flaw, replaying ? kDiffersInReplay : kUndeclaredOnClient, "unrewound_state",
                            true};
    }
    const Vec3 on_host = position_in(record.states[tick + 1]);
    const bool wrong = position_in(predicted) != on_host;
    if (wrong) ++agreement.mispredicted;
    if (wrong || on_host != position_in(before)) ++agreement.moves;
  }
  return std::nullopt;
}

}  // namespace

std::optional<TrialFinding> try_as_clients(const Scenario& scenario, std::uint64_t seed, const TrialRecord& record,
                                           const OnTrialTick& on_tick, std::vector<std::string>& warnings) {
  bool warned = false;
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    Agreement agreement;
    if (auto finding = try_one_client(scenario, seed, player, record, on_tick, agreement)) return finding;
    if (warned || agreement.moves < kLeastMovesToJudge || 2 * agreement.mispredicted <= agreement.moves) continue;
    warned = true;
    warnings.push_back(
        fmt::format("from the host's state and with the same command, a client puts {} {} elsewhere than the host "
                    "does in {} of {} moves; something that only the host has acts on it, such as another "
                    "player or a kind that is not predicted",
                    scenario.schema.player().name, player, agreement.mispredicted, agreement.moves));
  }
  return std::nullopt;
}

}  // namespace netplay
