// netplay inspect, and the traces that it can read.

#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::HasSubstr;

class Inspect : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    write("cut.json", R"({"duration": 8, "bots": "wander", "game": {"collisions": false},
      "link": {"profile": "perfect", "rtt": 100}, "inputs": {"steering": false},
      "events": [{"type": "outage", "at": 4, "for": 0.3, "direction": "up", "players": [1]}]})");
  }
  static std::vector<Json> with(const Json& items, const char* key, const Json& value) {
    std::vector<Json> found = items.items();
    std::erase_if(found, [&](const Json& item) { return item[key] != value; });
    return found;
  }
};

TEST_F(Inspect, AnOutageIsToldPacketByPacket) {
  const Json moment = json("inspect cut.json --client 1 --at 4.4s");
  EXPECT_EQ(with(moment["packets"], "direction", "up").size(), 2 * 60);
  EXPECT_EQ(with(moment["packets"], "direction", "down").size(), 2 * 20);
  EXPECT_EQ(with(moment["packets"], "fate", "outage").size(), 18);
  for (const Json& packet : with(moment["packets"], "fate", "delivered"))
    EXPECT_NEAR(packet["arrived"].number() - packet["sent"].number(), 0.05, 2e-6);
  // The first packet after the outage carries its last three commands.
  const std::vector<Json> lost = with(moment["commands"], "applied", Json());
  ASSERT_EQ(lost.size(), 18 - 3);
  const Json after = with(moment["commands"], "number", lost.back()["number"].number() + 1).at(0);
  double squares = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Json& position = after["fields"]["position"];
    squares +=
        std::pow(position["predicted"].items().at(axis).number() - position["true"].items().at(axis).number(), 2);
  }
  EXPECT_NEAR(after["error"].number(), std::sqrt(squares), 1e-5);

  std::string story = netplay("inspect cut.json --client 1 --at 4.4s").out;
  std::ranges::replace(story, '\n', ' ');
  EXPECT_THAT(story, HasSubstr(fmt::format(
                         "An outage cut the uplink from 4.00 to 4.30 s. 18 packets going up were dropped in the "
                         "outage, so the host never applied commands {} to {}.",
                         lost.front()["number"].number(), lost.back()["number"].number())));
  EXPECT_THAT(netplay("inspect cut.json --client 0 --at 4.4s").out, HasSubstr("No packet was dropped"));
  EXPECT_THAT(netplay("inspect cut.json --client 1 --at 4.4s --around 200ms").out, HasSubstr("covers only"));
}

TEST_F(Inspect, TheCommandThatAReportPrintsTellsItsLargestCorrection) {
  for (const std::string flags : {"cut.json", "--duration 3s --loss 30% --repeat 3",
                                  "--preset ggpo --link 4g --duration 9s", "cut.json starter --duration 8s"}) {
    const std::string report = netplay(flags + " --out saved.json").out;
    ASSERT_THAT(report, HasSubstr("Inspect: netplay ")) << flags;
    const Json moment = json(std::string(split(report.substr(report.find("Inspect: netplay ") + 17), '\n')[0]));
    const Json saved = parse_json(read("saved.json"), "saved.json");
    double largest_m = 0;
    for (const Json& run : saved.has("results") ? saved["results"].items() : std::vector{saved})
      largest_m = std::max(largest_m, run.at_path("metrics.correction_size.max").number());
    const auto is_it = [&](const Json& correction) {
      return std::abs(correction["size"].number() - largest_m) < 1e-6 &&
             std::abs(correction["seconds"].number() - moment["at"].number()) < 1e-3;
    };
    EXPECT_TRUE(std::ranges::any_of(with(moment["incidents"], "type", "correction"), is_it)) << flags;
  }
}

TEST_F(Inspect, TheFieldsAreThoseOfTheCommandBehindTheLargestCorrection) {
  write("twice.json", R"({"extends": "cut.json", "events": [
    {"type": "outage", "at": 3.5, "for": 0.1, "direction": "up"}, {"type": "outage", "at": 4, "for": 0.4, "direction": "up"},
    {"type": "outage", "at": 5, "for": 0.1, "direction": "up"}]})");
  const Json moment = json("inspect twice.json --client 1 --at 4.4s");
  double last_lost = 0;
  for (const Json& command : with(moment["commands"], "fate", "lost"))
    if (command["predicted"].number() < 4.4) last_lost = command["number"].number();
  EXPECT_THAT(netplay("inspect twice.json --client 1 --at 4.4s").out,
              HasSubstr(fmt::format("fields after command {}", last_lost + 1)));
}

TEST_F(Inspect, LogsMayNameAPlayerByItsId) {
  write("id.log", R"(@netplay {"type": "predict", "t": 5, "player": "ada", "command": 7, "position": [1]}
@netplay {"type": "apply", "t": 5.1, "player": "ada", "command": 7, "position": [1]})");
  EXPECT_EQ(json("inspect id.log --client ada --at 0s")["commands"].items().at(0)["number"], Json(7));
  expect_refused("inspect id.log --client bo --at 0s", {"no client", "bo"});
}

TEST_F(Inspect, AScenarioItsResultAndItsTraceTellTheSame) {
  const Json result = json("cut.json --loss 5% --out saved.json --out run.trace --out run.log");
  const Json moment = json("inspect cut.json --loss 5% --client 1 --at 4.4s");
  EXPECT_EQ(json("inspect saved.json --client 1 --at 4.4s"), moment);
  EXPECT_EQ(json("inspect run.trace --client 1 --at 4.4s"), moment);

  const Json events = parse_json(read("run.trace"), "run.trace")["traceEvents"];
  const std::vector<Json> packets = with(events, "cat", "packet");
  const auto ends = std::ranges::count(packets, Json("e"), [](const Json& event) { return event["ph"]; });
  EXPECT_EQ(as_number(std::ssize(packets) - ends),
            result.at_path("link.up.sent").number() + result.at_path("link.down.sent").number());
  // The probes are on the same clock.
  const Json& command = moment["commands"].items().at(0);
  EXPECT_EQ(json("inspect run.log --client 1 --at 4.4s")["commands"].items().at(0)["number"], command["number"]);
  EXPECT_EQ(json("measure run.log").at_path("metrics.input_delay.count"),
            json("measure run.log --set warmup=2s").at_path("metrics.input_delay.count"));
  EXPECT_THAT(read("run.log"), has_match(fmt::format(R"("predict", "t": {:.4f}[0-9]*, "player": 1, "command": {},)",
                                                     std::floor(command["predicted"].number() * 1e4) / 1e4,
                                                     command["number"].number())));
}

TEST_F(Inspect, EachClientsTimelineAddsUpToTheRunsAndHasItsOwnEvents) {
  const Json result = json("cut.json --loss 5%");
  const auto dropped_at_4s = [](const Json& timeline) {
    return timeline.at_path("series.up_dropped.values").items().at(4).number();
  };
  double sum = 0;
  for (const Json& client : result["clients"].items()) {
    sum += dropped_at_4s(client["timeline"]);
    EXPECT_EQ(client["timeline"]["events"].items().size(), client["id"] == Json(1) ? 1 : 0);
  }
  EXPECT_EQ(sum, dropped_at_4s(result["timeline"]));
  EXPECT_GE(dropped_at_4s(result["clients"].items().at(1)["timeline"]), 18);
}

TEST_F(Inspect, WhatCannotBeToldIsRefusedWithItsCause) {
  expect_refused("inspect cut.json --at 1s", {"--client"});
  expect_refused("inspect cut.json --client 1", {"--at is missing"});
  expect_refused("inspect cut.json --client 4 --at 1s", {"0 to 3"});
  expect_refused("inspect cut.json --client 1 --at 9s", {"to 8 s"});
  expect_refused("inspect --client 1 --at 1s --server a --client b", {"real clock", "--logs"});
  expect_refused("inspect . --client 1 --at 1s", {"no run.trace"});
  expect_refused("cut.json --repeat 2 --out run.trace", {"one run"});
  json("cut.json --out run.trace");
  expect_refused("inspect run.trace --client 4 --at 1s", {"no client 4"});
  expect_refused("inspect run.trace --client 1 --at 1s --loss 5%", {"recorded run"});
  write("short.trace", read("run.trace").substr(0, 100'000));
  expect_refused("inspect short.trace --client 3 --at 1s", {"cut short"});
  write("other.trace", R"({"traceEvents": []})");
  expect_refused("inspect other.trace --client 1 --at 1s", {"not a trace"});
}

}  // namespace
}  // namespace netplay
