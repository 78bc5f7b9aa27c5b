#include <cmath>

#include "harness/game/builtin_games.h"
#include "harness/load/load.h"
#include "harness/play/play.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using StateRange = ProgramTest;

TEST_F(StateRange, AValueThatTheWireClampsIsCountedAndNamed) {
  EXPECT_EQ(json("--duration 10s").at_path("counts.values_clamped.count"), Json(0));
  // The arena's positions reach 20 m, and the shove comes after 2 s of warm-up and 1 s more, at 60 Hz.
  const Json result = play(R"({"players": 1, "duration": 2, "bots": [{"behavior": "idle"}],
                               "events": [{"at": 1, "type": "displace", "by": [0, 30, 0]}]})");
  EXPECT_EQ(result.at_path("counts.values_clamped.count"), Json(1));
  EXPECT_THAT(result.at_path("counts.values_clamped.first").text(), has_match("player 0's position, at tick 1(79|80)"));
  EXPECT_THAT(netplay("scenario.json").out, testing::HasSubstr("left the declared range"));
}

TEST_F(StateRange, AValueOneStepPastItsRangeIsCounted) {
  const auto clamped_after_shove = [](const std::string& height) {
    return play(R"({"players": 1, "duration": 1, "bots": [{"behavior": "idle"}],
                    "events": [{"at": 0.5, "type": "displace", "by": [0, )" +
                height + ", 0]}]}")
        .at_path("counts.values_clamped.count");
  };
  EXPECT_EQ(clamped_after_shove("20"), Json(0));
  EXPECT_EQ(clamped_after_shove("20.001"), Json(1));
}

TEST_F(StateRange, MovementThatRoundingUndoesIsNotedInEveryReport) {
  // At 60 Hz a tick moves it 0.33 mm, and positions are kept to 1 mm.
  const std::string crawler = R"({"players": 1, "duration": 2, "game": {"move_speed": 0.02},
                                  "bots": [{"script": [{"for": 9, "input": {"move_x": 1}}]}]})";
  const std::string path = "counts.movement_rounded_away_percent";
  EXPECT_EQ(play(crawler, "--tick-rate 20").at_path(path), Json(0));
  EXPECT_EQ(play(crawler).at_path(path), Json(100));
  for (const std::string format : {"text", "markdown", "html"})
    EXPECT_THAT(netplay("scenario.json --format " + format).out, testing::HasSubstr("Rounding undid 100%")) << format;
}

TEST_F(StateRange, StateThatIsNotANumberGivesNoFigures) {
  netplay_game broken = arena_game();
  broken.save = [](void* world, std::uint32_t kind, std::uint32_t index, double* values) {
    const std::uint32_t generation = arena_game().save(world, kind, index, values);
    values[0] = NAN;
    return generation;
  };
  const Scenario scenario = load_scenario({}, [&](const auto&...) { return GameSource{&broken}; });
  EXPECT_THAT([&] { ::netplay::play(scenario); },
              testing::ThrowsMessage<OutsideError>(testing::HasSubstr("player 0's position")));
}

TEST_F(StateRange, AScriptedInputOutsideItsRangeIsWarnedOf) {
  write("s.json", R"({"bots": [{"script": [{"for": 1}, {"for": 1, "input": {"move_x": 255}}]}]})");
  EXPECT_THAT(netplay("check s.json").err, testing::HasSubstr("step 2 sets move_x to 255"));
}

}  // namespace
}  // namespace netplay
