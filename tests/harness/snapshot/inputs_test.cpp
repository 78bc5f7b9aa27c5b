// The input queue, prediction, and clients that are not perfect.

#include <fmt/format.h>

#include "harness/scenario/builtin.h"
#include "harness/snapshot/input_queue.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::ElementsAre;

class Inputs : public ProgramTest {
 protected:
  static void expect_flawless_alone(const std::string& flags) {
    const Json result = json("--players 1 --duration 6s --set warmup=0s --jitter 0 " + flags);
    EXPECT_EQ(result["metrics"]["inputs_lost"]["value"].optional_number().value_or(0), 0) << flags;
    EXPECT_EQ(result["metrics"]["correction_rate"]["value"].optional_number().value_or(0), 0) << flags;
    EXPECT_EQ(result["metrics"]["prediction_error"]["max"].optional_number().value_or(0), 0) << flags;
    EXPECT_TRUE(result["scenario"]["authority"] == "client" || figure(result, "prediction_error.count") > 80) << flags;
  }

  /// How fast the host moves a bot that runs along x, read from the path around a correction.
  static double metres_per_second(const std::string& input) {
    const Json result = play(fmt::format(R"({{"players": 1, "duration": 4, "game": {{"size": "400m"}},
      "bots": [{{"script": [{{"for": 1, "input": {}}}]}}],
      "events": [{{"at": 2, "type": "displace", "by": [0, 3, 0]}}]}})",
                                         input));
    const Json& path = result["worst_moments"].items().at(0)["path"];
    const auto change = [](const Json& series) { return series.items().back().number() - series.items()[0].number(); };
    return std::hypot(change(path["host"]["x"]), change(path["host"]["z"])) / change(path["seconds"]);
  }
};

TEST_F(Inputs, EveryPolicyIsFlawlessForALonePlayerOnACleanLink) {
  int seed = 0;
  for (const char* starved : {"wait", "repeat", "neutral"}) {
    for (const char* overflow : {"drop_newest", "drop_oldest"}) {
      for (const char* steering : {"true", "false"}) {
        for (const char* rates : {"60 --input-rate 60", "64 --input-rate 20", "25 --input-rate 70",
                                  "128 --input-rate 50", "50 --input-rate 45"}) {
          for (const int round_trip_ms : {0, 70, 380}) {
            expect_flawless_alone(fmt::format(
                "--set inputs.on_starved={} --set inputs.on_overflow={} --set inputs.steering={} --tick-rate {} "
                "--rtt {} --seed {}",
                starved, overflow, steering, rates, round_trip_ms, ++seed));
          }
        }
      }
    }
  }
}

TEST_F(Inputs, EveryPresetIsFlawlessForALonePlayerOnACleanLink) {
  int seed = 0;
  for (const std::string& preset : builtin_names(Builtin::kPreset)) {
    if (builtin_json(Builtin::kPreset, preset)["authority"] == "peers") continue;
    for (const int round_trip_ms : {0, 16, 45, 100, 170, 420})
      expect_flawless_alone(fmt::format("--preset {} --rtt {} --seed {}", preset, round_trip_ms, ++seed));
  }
}

std::vector<std::int64_t> take_all(InputQueue& queue) {
  std::vector<std::int64_t> numbers;
  queue.begin_tick();
  while (queue.can_take()) numbers.push_back(queue.take().number);
  return numbers;
}

std::optional<std::int64_t> push_number(InputQueue& queue, std::int64_t number) {
  const std::int64_t dropped = queue.push(number).dropped;
  return dropped < 0 ? std::nullopt : std::optional(dropped);
}

TEST(InputQueueAlone, AFullQueueDropsTheEndThatIsAsked) {
  for (const bool drops_oldest : {false, true}) {
    const InputSettings settings{
        .queue_commands = 2, .target_depth = 1, .credits = 6, .paced = true, .drops_oldest = drops_oldest};
    InputQueue queue(settings, {60, 20, 60});
    EXPECT_EQ(push_number(queue, 0), std::nullopt);
    EXPECT_EQ(push_number(queue, 1), std::nullopt);
    EXPECT_EQ(push_number(queue, 2), drops_oldest ? 0 : 2);
    EXPECT_THAT(take_all(queue), ElementsAre(drops_oldest ? 1 : 0));
    EXPECT_FALSE(queue.is_new(2));
  }
}

TEST(InputQueueAlone, IdleTicksEarnCreditsUpToTheLimit) {
  const InputSettings settings{.queue_commands = 16, .target_depth = 1, .credits = 3, .paced = true};
  InputQueue queue(settings, {60, 20, 60});
  push_number(queue, 0);
  for (int tick = 0; tick < 10; ++tick) take_all(queue);
  for (const int number : {1, 2, 5, 6, 7}) push_number(queue, number);
  EXPECT_THAT(take_all(queue), ElementsAre(1, 2, 5));
  EXPECT_THAT(take_all(queue), ElementsAre(6));
}

TEST(InputQueueAlone, WithoutPacingEveryTickHasAllTheCredits) {
  const InputSettings settings{.queue_commands = 16, .target_depth = 1, .credits = 3, .paced = false};
  InputQueue queue(settings, {60, 20, 60});
  for (const int number : {0, 1, 2, 3, 4}) push_number(queue, number);
  EXPECT_THAT(take_all(queue), ElementsAre(0, 1, 2));
  EXPECT_THAT(take_all(queue), ElementsAre(3, 4));
}

TEST_F(Inputs, SteeringHoldsTheTargetDepthAgainstASkewedClock) {
  const std::string skewed = "--players 1 --duration 20s --set warmup=5s --jitter 0 --set bots.0.clock_skew=2% ";
  const Json steered = json(skewed + "--set inputs.target_depth=4");
  EXPECT_NEAR(figure(steered, "queue_depth.mean"), 4 + 0.02 / 0.03, 0.4);
  EXPECT_EQ(figure(steered, "inputs_lost"), 0);
  EXPECT_EQ(figure(json(skewed + "--set inputs.steering=false"), "queue_depth.max"), 16);
}

TEST_F(Inputs, AStarvedTickWaitsRepeatsOrGoesNeutral) {
  // The host makes up 11 or 12 commands of 10 cm, all of which a repeat adds to the run.
  const auto stalled = [](const std::string& policy) {
    return play(R"({"players": 1, "duration": 4, "tick_rate": 50, "link": {"jitter": 0}, "game": {"size": 400},
      "inputs": {"queue_commands": 40, "target_depth": 1, "steering": false},
      "bots": [{"script": [{"for": 1, "input": {"move_x": 1}}]}],
      "events": [{"at": 1, "type": "stall", "for": "240ms", "direction": "up"}]})",
                "--set inputs.on_starved=" + policy);
  };
  EXPECT_EQ(figure(stalled("wait"), "correction_distance"), 0);
  EXPECT_NEAR(figure(stalled("wait"), "ticks_starved"), 100 * 11.5 / 200, 0.5);
  EXPECT_NEAR(stalled("repeat")["correction_distance_by_cause"]["input"].number() * 4 / 60, 1.15, 0.06);
  EXPECT_EQ(figure(stalled("neutral"), "correction_distance"), 0);
  const std::string jumping =
      "--players 1 --duration 20s --jitter 30ms --set inputs.target_depth=1 --set inputs.on_starved=";
  EXPECT_GT(json(jumping + "neutral")["correction_causes"]["input"].number(), 0);
  EXPECT_EQ(json(jumping + "wait")["correction_causes"]["input"], 0);
}

TEST_F(Inputs, AnOversizedMovementGainsNoSpeed) {
  EXPECT_NEAR(metres_per_second(R"({"move_x": 0.4})"), 2, 0.1);
  EXPECT_NEAR(metres_per_second(R"({"move_x": 25})"), 5, 0.2);
  EXPECT_NEAR(metres_per_second(R"({"move_x": 1, "move_z": -1})"), 5, 0.2);
}

TEST_F(Inputs, AFastClockGainsNoTicks) {
  const Json result =
      json("--players 1 --duration 20s --tick-rate 40 --set inputs.steering=false --set bots.0.clock_skew=60%");
  EXPECT_NEAR(figure(result, "input_delay.count"), 20 * 40, 20);
  EXPECT_NEAR(figure(result, "inputs_overflowed"), 100 * 0.6 / 1.6, 1.5);
}

TEST_F(Inputs, AHitchSendsItsTicksInOneBurst) {
  const std::string hitch = R"({"players": 1, "duration": 10, "tick_rate": 50, "frame_rate": 40, "link": {"jitter": 0},
                                "events": [{"at": 2, "type": "hitch", "for": "600ms"}]})";
  const Json result = play(hitch, "--set inputs.queue_commands=10");
  // 30 ticks are made up at once. The end of the burst, and the tick or two that follow it, find the queue full.
  EXPECT_NEAR(figure(result, "inputs_overflowed"), 100 * (31 - 10) / 500.0, 0.3);
  EXPECT_NEAR(figure(result, "view_lag.count"), 40 * (10 - 0.6), 2);
  EXPECT_EQ(figure(play(hitch, "--set inputs.queue_commands=40"), "inputs_lost"), 0);
}

TEST_F(Inputs, AHitchMakesNoOversizedPacketWhenPacketsOutpaceTicks) {
  const Json result = play(R"({"players": 1, "duration": 5, "input_rate": 90, "inputs": {"queue_commands": 80},
    "transport": {"name": "litenetlib", "max_payload": 100}, "events": [{"at": 1, "type": "hitch", "for": 0.9}]})");
  EXPECT_LE(figure(result, "up_packet_size.max"), 100 + 29);
  EXPECT_EQ(figure(result, "inputs_lost"), 0);
}

TEST_F(Inputs, WithoutPredictionAPlayerWaitsARoundTripForItsOwnInput) {
  const std::string distant = "--players 1 --duration 5s --rtt 220ms --jitter 0 ";
  EXPECT_LT(figure(json(distant), "input_response.max"), 17);
  const Json off = json(distant + "--set prediction.enabled=false");
  EXPECT_GT(figure(off, "input_response.min"), 220);
  EXPECT_TRUE(off["metrics"]["prediction_error"]["max"].is_null());
}

TEST_F(Inputs, AnEffectPlaysOnceAndIsMutedInAReplay) {
  const std::string hops = R"({"players": 1, "duration": 20, "link": {"rtt": 200, "jitter": 0}, "bots": [{"script": [
    {"for": 1, "input": {}}, {"for": 0.1, "input": {"jump": true}}, {"for": 0.9, "input": {}}]}]})";
  const Json effects = play(hops, "--set prediction.snap_state=false")["counts"]["effects"];
  EXPECT_EQ(effects["played"], 10);
  EXPECT_GT(effects["muted_in_replay"].number(), 30);
  EXPECT_EQ(effects["never_happened"], 0);
  const Json cut = play(hops, R"(--set 'events=[{"at":4,"type":"outage","for":4,"direction":"up"}]')");
  EXPECT_EQ(cut["counts"]["effects"]["never_happened"], 2);
}

TEST_F(Inputs, EachCorrectionGetsItsCause) {
  const auto causes = [](const std::string& flags) {
    const Json result = json("--players 1 --duration 10s " + flags);
    std::vector<std::string> seen;
    for (const auto& [cause, count] : result["correction_causes"].members())
      if (count.number() > 0) seen.push_back(cause);
    return seen;
  };
  EXPECT_THAT(causes("--loss 20% --set inputs.redundancy=1"), ElementsAre("input"));
  EXPECT_THAT(causes("--set bots.0.behavior=jumper --set prediction.omit=vertical_velocity"), ElementsAre("state"));
  EXPECT_THAT(causes(R"(--set 'events=[{"at":4,"type":"displace","by":[0,0,2]}]')"), ElementsAre("world"));
}

TEST_F(Inputs, ARecordingPlaysAsItsScriptDoesHoweverASpreadsheetSavedIt) {
  const std::string common = "--players 2 --duration 6s --loss 10%";
  const Json script = play(R"({"bots": [{"script": [{"for": 0.5, "input": {"move_x": 0.75}},
    {"for": 1, "input": {"move_x": -1, "jump": true}}, {"for": 1, "input": {}}]}]})",
                           common);
  for (const char* csv : {"time,move_x,jump\n0,0.75,0\n0.5,-1,1\n1.5,0,0\n",
                          "\xEF\xBB\xBFTime;Move X;Jump\r\n0;0,75;FALSE\r\n0,5;-1;TRUE\r\n1,5;;\r\n;;\r\n",
                          "Match 7\n\n\"jump\"\t\"time (ms)\"\t\"move_x\"\n0\t9000\t0.75\n1\t9500\t-1\n0\t10500\t0",
                          "time,move_x,jump\r0,0.75,0\r0.5,-1,1\r1.5,0,0\r"}) {
    write("play.csv", csv);
    EXPECT_EQ(play(R"({"bots": [{"recording": "play.csv"}]})", common)["metrics"], script["metrics"]) << csv;
  }
}

TEST_F(Inputs, ABadRecordingIsRefusedWithItsLine) {
  write("s.json", R"({"bots": [{"recording": "play.csv"}]})");
  for (const auto& [csv, words] : std::vector<std::pair<std::string, std::vector<std::string>>>{
           {"time,jmup\n0,1\n", {"play.csv", "line 1", "jump"}},
           {"time,jump\n1,1\n0.5,0\n", {"line 3", "rise"}},
           {"time,jump\n0,often\n", {"line 2", "often"}},
           {"time,jump\n0,1,1\n", {"line 2", "3 cells"}},
           {"time,jump\n# a note\n0,1\n#N/A,0\n2,1\n", {"line 4", "#N/A"}},
           {"time;jump\n0;1\n#DIV/0!;0\n", {"line 3", "#DIV/0!"}},
           {"time,jump\n", {"no rows"}},
           {"move_x,jump\n1,1\n", {"time"}}}) {
    write("play.csv", csv);
    expect_refused("s.json", words);
  }
}

}  // namespace
}  // namespace netplay
