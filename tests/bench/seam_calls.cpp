// The built-in game goes through the seam too, so there is no run without it to compare with. This counts the calls of
// a run, times as many into a game that only copies its state, and prints that as a share of the run.

#include <fmt/format.h>
#include <uv.h>

#include <cstring>

#include "harness/game/builtin_games.h"
#include "harness/load/load.h"
#include "harness/play/play.h"

namespace netplay {
namespace {

struct CallCounts {
  std::uint64_t inputs = 0;
  std::uint64_t steps = 0;
  std::uint64_t saves = 0;
  std::uint64_t restores = 0;
};
CallCounts counts;
std::vector<double> kept_state;

netplay_game counting_arena() {
  netplay_game game = arena_game();
  game.apply_input = [](void* world, std::uint32_t player, const double* input) {
    ++counts.inputs;
    arena_game().apply_input(world, player, input);
  };
  game.step = [](void* world) {
    ++counts.steps;
    arena_game().step(world);
  };
  game.save = [](void* world, std::uint32_t kind, std::uint32_t index, double* values) {
    ++counts.saves;
    return arena_game().save(world, kind, index, values);
  };
  game.restore = [](void* world, std::uint32_t kind, std::uint32_t index, const double* values) {
    ++counts.restores;
    arena_game().restore(world, kind, index, values);
  };
  return game;
}

netplay_game empty_game() {
  netplay_game game = arena_game();
  game.apply_input = [](void*, std::uint32_t, const double*) {};
  game.step = [](void*) {};
  game.save = [](void*, std::uint32_t, std::uint32_t, double* values) -> std::uint32_t {
    std::copy(kept_state.begin(), kept_state.end(), values);
    return 1;
  };
  game.restore = [](void*, std::uint32_t, std::uint32_t, const double* values) {
    std::copy_n(values, kept_state.size(), kept_state.begin());
  };
  return game;
}

double least_ns(const std::function<void()>& work) {
  std::uint64_t least = UINT64_MAX;
  for (int round = 0; round < 3; ++round) {
    const std::uint64_t began = uv_hrtime();
    work();
    least = std::min(least, uv_hrtime() - began);
  }
  return static_cast<double>(least);
}

double share_of_calls(const std::string& players, const std::string& duration) {
  Scenario scenario =
      load_scenario({.overrides = {{"players", players, "players"}, {"duration", duration, "duration"}}});
  const double run_ns = least_ns([&] { play(scenario); });
  scenario.game.table = std::make_shared<netplay_game>(counting_arena());
  play(scenario);

  scenario.game.table = std::make_shared<netplay_game>(empty_game());
  Stepper world(scenario, 1, true);
  kept_state.resize(scenario.schema.player().layout.value_count);
  std::vector<double> values = kept_state;
  return least_ns([&] {
           for (std::uint64_t call = 0; call < counts.inputs; ++call) world.apply_input(0, values.data());
           for (std::uint64_t call = 0; call < counts.steps; ++call) world.step();
           for (std::uint64_t call = 0; call < counts.saves; ++call) world.save(0, 0, values.data());
           for (std::uint64_t call = 0; call < counts.restores; ++call) world.restore(0, 0, values.data());
         }) /
         run_ns;
}

}  // namespace
}  // namespace netplay

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  fmt::print("{}\n", netplay::share_of_calls(argv[1], argv[2]));
}
