#include "harness/check/trial_world.h"
#include "harness/game/builtin_games.h"
#include "harness/load/load.h"
#include "harness/world/host_world.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

/// One letter for each callback that `logged_arena` has had.
std::string& logged_calls() {
  static std::string calls;
  return calls;
}

template <auto Callback, char Letter>
constexpr auto kLogged = [](auto... arguments) {
  logged_calls() += Letter;
  return (arena_game().*Callback)(arguments...);
};

netplay_game logged_arena() {
  netplay_game game = arena_game();
  game.apply_input = kLogged<&netplay_game::apply_input, 'a'>;
  game.save = kLogged<&netplay_game::save, 's'>;
  game.restore = kLogged<&netplay_game::restore, 'r'>;
  game.hit = kLogged<&netplay_game::hit, 'h'>;
  return game;
}

TEST(CheckedTick, CallsTheGameInTheOrderOfARun) {
  const netplay_game game = logged_arena();
  const Scenario scenario = load_scenario({.overrides = {{"players", "2", "test"}}},
                                          [&](const std::string&, const Origin&) { return GameSource{&game}; });
  TickPlan plan{std::vector<double>(std::size_t{2} * scenario.schema.input.value_count), {{0, 1, {1, 0, 0}}}};
  // Two commands; each player saved and restored; the hit; and each player saved and restored again.
  const std::string expected = "aasrsrhsrsr";

  HostWorld host(scenario, 1);
  for (const std::uint32_t player : {0U, 1U}) host.add_player(player);
  logged_calls().clear();
  for (const std::uint32_t player : {0U, 1U}) host.apply(player, plan.inputs.data());
  host.step(0);
  host.hit(0, 1, {1, 0, 0});
  host.settle_game();
  EXPECT_EQ(logged_calls(), expected);

  TrialWorld checked(scenario, 1);
  logged_calls().clear();
  checked.tick(plan);
  EXPECT_EQ(logged_calls(), expected);
}

}  // namespace
}  // namespace netplay
