// A client may differ from the host without any fault, because the host's world has more in it. So this trial compares
// two clients: a new one, and one in which the players joined as on the host and which also replays each command.

#include "harness/check/trials.h"

namespace netplay {
namespace {

/// With more players than this, each player is checked over only a part of the run, to limit the time taken.
constexpr std::size_t kMaxPlayersCheckedInFull = 4;
constexpr std::size_t kMinMovesToJudge = 30;

constexpr std::string_view kNotRestoredOnClient =
    "On a new client, save returns different values than were restored. Make restore set every value that save reads.";
constexpr std::string_view kBadOnClient =
    "This happens only in a client's world, which has no entities but its player and the predicted kinds.";
constexpr std::string_view kUndeclaredOnClient =
    "Two clients' worlds step differently from one restored state, so the game has state that was never declared, "
    "such as what add_player sets by the order of joining. Give it a field, and save and restore it.";
constexpr std::string_view kDiffersInReplay =
    "A client's command gives a different state when it is replayed. State must not depend on what env->effect "
    "returns. If it does not, the game has state that was never declared: give it a field, and save and restore it.";

/// Sets `warning`, if it is empty and the client mispredicts most of the player's moves.
std::optional<TrialFinding> check_one_client(const RecordedRun& run, std::uint32_t player, std::string& warning) {
  const std::size_t ticks = run.plans.size();
  const std::size_t players = run.scenario.player_count();
  const std::size_t length = std::min(ticks, ticks * kMaxPlayersCheckedInFull / players + 1);
  const std::size_t first = (ticks - length) * player / std::max<std::size_t>(players - 1, 1);
  run.on_tick(first);
  TrialWorld fresh(run.scenario, run.seed, TrialClient{player, false});
  TrialWorld replayer(run.scenario, run.seed, TrialClient{player, true});
  std::size_t moves = 0;
  std::size_t mispredicted = 0;
  for (std::size_t tick = first; tick < first + length; ++tick) {
    run.on_tick(tick);
    const SavedWorld& before = run.states[tick];
    fresh.restore(before);
    fresh.save();
    if (const auto flaw = fresh.not_restored(before))
      return TrialFinding{tick, *flaw, kNotRestoredOnClient, FindingKind("unrewound_state")};
    TickPlan plan = run.plans[tick];
    const SavedWorld& predicted = fresh.tick(plan);
    if (const auto flaw = fresh.bad_value()) return TrialFinding{tick + 1, *flaw, kBadOnClient};
    for (const bool replaying : {false, true}) {
      replayer.restore(before);
      replayer.tick(plan, nullptr, replaying);
      if (const auto flaw = replayer.difference_from(predicted))
        return TrialFinding{tick + 1, *flaw, replaying ? kDiffersInReplay : kUndeclaredOnClient,
                            FindingKind("unrewound_state"), true};
    }
    const Vec3 on_host = fresh.rounded_position(run.states[tick + 1], player);
    const bool wrong = fresh.rounded_position(predicted, player) != on_host;
    if (wrong) ++mispredicted;
    if (wrong || on_host != fresh.rounded_position(before, player)) ++moves;
  }
  if (warning.empty() && moves >= kMinMovesToJudge && 2 * mispredicted > moves)
    warning = fmt::format(
        "a client mispredicts {} {} in {} of {} moves, although it has the host's state and the same command; "
        "something that only the host has acts on it, such as another player or a kind that is not predicted",
        run.scenario.schema.player().name, player, mispredicted, moves);
  return std::nullopt;
}

}  // namespace

std::optional<TrialFinding> check_client_prediction(const RecordedRun& run, std::vector<std::string>& warnings) {
  std::string warning;
  std::optional<TrialFinding> finding;
  for (std::uint32_t player = 0; !finding && player < run.scenario.player_count(); ++player)
    finding = check_one_client(run, player, warning);
  if (!warning.empty()) warnings.push_back(warning);
  return finding;
}

}  // namespace netplay
