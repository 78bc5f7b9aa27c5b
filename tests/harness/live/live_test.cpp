// These run by the wall clock, so they hold only to what no load on the machine can change.

#include <filesystem>

#include "tests/netem/real/loopback.h"
#include "tests/support/own_game.h"

namespace netplay {
namespace {

class Live : public OwnGameTest {
 protected:
  static std::string counter(const std::string& protocol, const std::string& server = "",
                             const std::string& client = "") {
    const std::string program = source_path("tests/harness/live/counter.py");
    return fmt::format(" --protocol {1} --server '{0} server {1} {{port}} {2}' --client '{0} client {1} {{port}} {3}' ",
                       program, protocol, server, client);
  }
  static inline const std::string brief = " --players 2 --duration 1s --set warmup=0.3s ";
};

TEST_F(Live, EachClientHasItsOwnLinkAndBot) {
  write("two.json", R"({"players": 2, "duration": 2, "warmup": 1, "link": "perfect",
    "inputs": {"fields": [{"name": "push", "type": "float", "range": [0, 9], "precision": 0.5}]},
    "bots": [{"script": [{"for": 9, "input": {"push": 2.5}}]}, {"behavior": "idle", "link": {"delay": 300}}]})");
  for (const char* protocol : {"udp", "tcp"}) {
    const Json result = result_of("live two.json" + counter(protocol));
    const std::vector<Json>& clients = result["clients"].items();
    EXPECT_EQ(figure(clients.at(0), "prediction_error.p50"), 2.5);
    EXPECT_EQ(figure(clients.at(1), "prediction_error.max"), 0);
    EXPECT_LT(figure(clients.at(0), "input_delay.min"), 300);
    EXPECT_GE(figure(clients.at(1), "input_delay.min"), 300);
    // A command is 72 B. IPv4 adds 20, UDP 8, and TCP 20 and 12 of timestamps.
    EXPECT_EQ(figure(result, "up_packet_size.p50"), protocol[0] == 'u' ? 100 : 124);
  }
}

TEST_F(Live, TheRunBeginsOnceEveryClientHasSpokenAndEventsCountFromThen) {
  // The outage starts and ends in mid-second, since a packet at the very edge of a second may count in either one.
  write("late.json", R"({"players": 1, "duration": 4, "warmup": 1, "link": "perfect",
    "events": [{"at": 1.5, "type": "outage", "for": 1, "direction": "up"}]})");
  const Json result = result_of("live late.json" + counter("udp", "wait=1", "wait=2"));
  const std::vector<Json>& dropped = result.at_path("timeline.series.up_dropped.values").items();
  EXPECT_EQ(dropped.at(0), Json(0));
  EXPECT_GT(dropped.at(1).number(), 0);
  EXPECT_GT(dropped.at(2).number(), 0);
  EXPECT_GT(figure(result, "inputs_lost"), 0);
  EXPECT_GE(figure(result, "up_silence.max"), 900);
}

TEST_F(Live, ALimitOnTheLargestPacketCoversConnecting) {
  const Json result =
      result_of("live" + brief + "--expect 'up_packet_size.max <= 1280B'" + counter("udp", "", "first_size=1400"), 1);
  EXPECT_EQ(result["expectations"].items().at(0)["value"], 1400 + 28);
}

TEST_F(Live, WithNoProbesThereIsTrafficAlone) {
  const Json result =
      result_of("live" + brief + "--expect 'inputs_lost < 50%'" + counter("udp", "quiet=1", "quiet=1"), 1);
  EXPECT_GT(figure(result, "down_packet_size.count"), 0);
  for (const char* path : {"metrics.inputs_lost.value", "metrics.entities_missing.value", "correction_causes.world"})
    EXPECT_TRUE(result.at_path(path).is_null()) << path;
  // A busy machine adds a finding of its own.
  EXPECT_EQ(
      std::ranges::count(result["findings"].items(), Json("no_probe"), [](const Json& each) { return each["kind"]; }),
      1);
  EXPECT_THAT(write_json(result["findings"]), testing::HasSubstr("prints no probes"));
}

TEST_F(Live, KeptLogsAreReadByMeasureAndARunIsKnownNotToRepeat) {
  expect_exit(0, "live" + brief + "--logs kept --out a.json --out a.html" + counter("udp"));
  EXPECT_EQ(result_of("measure kept/*.log")["clients"].items().size(), 2);
  expect_exit(0, "live" + brief + "--baseline a.json --tolerance off --tolerance input_delay=5%" + counter("udp"),
              {"In real time"});
}

TEST_F(Live, TheReportSaysThatTheRealClockCannotSeeNaglesAlgorithm) {
  expect_exit(0, "live" + brief + counter("tcp"), {"real: it cannot see Nagle's algorithm"});
}

TEST_F(Live, ASweepVariesTheGamesOwnSettings) {
  const Json sweep = result_of("sweep --vary game.rate=100,10 --expect 'up_packet_rate.mean < 40' --logs kept" + brief +
                               counter("udp", "", "rate={game.rate}"));
  EXPECT_EQ(sweep["recommended"]["settings"]["game.rate"], Json(10));
  EXPECT_TRUE(is_file("kept/run-2/client-1.log"));
}

TEST_F(Live, LogsReplaceOnlyWhatNetplayWrote) {
  expect_exit(0, "live" + brief + "--logs kept" + counter("udp"));
  write("kept/notes.txt", "mine");
  expect_exit(0, "live --players 1 --duration 1s --logs kept" + counter("udp"));
  EXPECT_FALSE(is_file("kept/client-1.log"));
  EXPECT_EQ(read("kept/notes.txt"), "mine");
  for (const std::string path : {"kept/client-7.log", "kept/server.log"}) {
    write(path, "an evening's play");
    expect_refused("live --logs kept --server 'touch ran' --client 'touch ran'", {path, "would be lost"});
    EXPECT_EQ(read(path), "an evening's play");
    std::filesystem::remove(path);
  }
  EXPECT_FALSE(is_file("ran"));
}

TEST_F(Live, AResultHoldsOnlyTheSettingsThatWerePlayed) {
  write("sim.json", R"({"send_rate": 10, "frame_rate": 144, "bots": [{"behavior": "idle", "frame_rate": 30}]})");
  const Outcome outcome = shell("netplay live sim.json --json" + brief + counter("udp", "rate={send_rate}"));
  EXPECT_THAT(outcome.err, has_match("do nothing to a real game.*: frame_rate, bots.0.frame_rate\n"));
  const Json scenario = parse_json(outcome.out, "the result")["scenario"];
  EXPECT_EQ(scenario["send_rate"], Json(10));
  EXPECT_FALSE(scenario.has("frame_rate") || scenario.has("prediction"));
  EXPECT_EQ(scenario["bots"], parse_json(R"([{"count": 1, "behavior": "idle"}])", "wanted"));
}

TEST_F(Live, ABadProbeStopsTheRunAtOnce) {
  // The programs end themselves after 90 s, which would be exit code 3.
  for (const auto& [fault, words] : {std::pair{"without=command", "lacks the key `command`"},
                                     {"torn=1", "the limit is 1%"},
                                     {"clock=-500", "behind those in server.log"}})
    expect_exit(2, "live --players 1 --duration 200s" + counter("udp", "", fault), {"client-0.log", words});
}

class LiveEvidence : public Live {
 protected:
  static std::vector<Json> failing_findings(const std::string& arguments, int code = 1) {
    std::vector<Json> failing = result_of(
                                    "live --players 2 --duration 6s --set warmup=0.2s --link perfect --expect "
                                    "'up_bandwidth.mean < 1Mbit/s' " +
                                        arguments,
                                    code)["findings"]
                                    .items();
    std::erase_if(failing, [](const Json& finding) { return finding["fails"] != Json(true); });
    return failing;
  }
  static void expect_first(const std::string& arguments, const std::string& kind, const std::string& words) {
    const std::vector<Json> failing = failing_findings(arguments);
    ASSERT_FALSE(failing.empty());
    EXPECT_EQ(failing[0]["kind"], Json(kind));
    EXPECT_THAT(failing[0]["text"].text(), has_match(words));
  }
};

TEST_F(LiveEvidence, ProbesThatStopWhileThePacketsGoOnFail) {
  expect_first(counter("udp", "probes=50 stream=2", "probes=50 stream=2"), "silent_client", R"(to 6\.0 s)");
}

TEST_F(LiveEvidence, AClientThatTheServerRefusesFailsAGateOnBandwidth) {
  expect_first(counter("udp", "quiet=1 refuse=1", "quiet=1 player={player}"), "unserved_client", "reached client 1");
  expect_first(counter("udp", "quiet=1 refuse=1 answer_every=25", "quiet=1 player={player}"), "unserved_client",
               "client 1 under a tenth");
}

TEST_F(LiveEvidence, AClientThatTheServerRefusesOnlyLaterFailsToo) {
  expect_first(counter("udp", "quiet=1 refuse=1 refuse_from=100 answer_every=1", "quiet=1 player={player}"),
               "unserved_client", R"(client 1 under a tenth .* to 6\.0 s)");
}

TEST_F(LiveEvidence, ADownloadByOneClientDoesNotMakeAnotherLookRefused) {
  EXPECT_THAT(failing_findings(counter("udp", "quiet=1 download=1", "quiet=1 player={player}"), 0), testing::IsEmpty());
}

TEST_F(LiveEvidence, PacketsToAPortThatTheClientHasLeftEndNoSilence) {
  expect_first(counter("udp", "fixed_address=1", "move_at=50"), "unserved_client", "sent to its old address");
}

TEST_F(LiveEvidence, AServerThatFollowsTheClientToItsNewPortPasses) {
  EXPECT_THAT(failing_findings(counter("udp", "", "move_at=50"), 0), testing::IsEmpty());
}

TEST_F(LiveEvidence, AClientThatHasLeftIsNotSilent) {
  const std::string game = counter("udp", "", "player={player} leaver=1 leave_at=120");
  EXPECT_THAT(failing_findings("--expect 'up_silence.max < 2.5s'" + game, 0), testing::IsEmpty());
}

TEST_F(Live, TheSecondsAfterALeaveLowerNoRateEvenIfFewProbesCameBeforeIt) {
  const Json result = result_of("live --players 2 --duration 6s --set warmup=0s" +
                                counter("udp", "", "player={player} leaver=1 leave_at=20"));
  // Client 0 sends 50 packets a second. The 5 idle seconds of client 1 would make the mean 27.
  EXPECT_NEAR(figure(result, "up_packet_rate.mean"), 50, 5);
  EXPECT_THAT(write_json(result["findings"]), testing::HasSubstr("client 1 left"));
}

TEST_F(LiveEvidence, AnOutageThatTheScenarioPlansIsNoGap) {
  EXPECT_THAT(failing_findings(R"(--set 'events=[{"type":"outage","at":"1s","for":"3.5s"}]')" + counter("udp"), 0),
              testing::IsEmpty());
}

TEST_F(Live, ASweepsResultKeepsEachCellsWarnings) {
  const Json sweep = result_of("sweep --vary game.tear=150 --players 1 --duration 1s" +
                               counter("udp", "", "rate=200 torn={game.tear}"));
  EXPECT_THAT(write_json(sweep["cells"].items().at(0)["findings"]), testing::HasSubstr("damaged_probes"));
  EXPECT_FALSE(sweep["cells"].items().at(0)["settings"].has("send_rate"));
}

TEST_F(Live, AProgramThatDiesOrNeverConnectsExits3WithItsLastLines) {
  expect_exit(3, "live --players 1" + counter("udp", "", "commands=0"),
              {"client 0 exited with code 1", "out of commands"});
  expect_exit(3, "live --server 'sh -c \"echo no map; kill -SEGV $$\"' --client true",
              {"the server", "signal 11", "no map"});
  expect_exit(3, "live --server 'sh -c \"exit 255\"' --client true", {"the server exited with code 255"});
  expect_exit(3, "live --server no-such-program --client true", {"cannot run 'no-such-program'"});
  expect_exit(3, "live --start-timeout 0.2s" + counter("udp", "wait=60"), {"the server did not listen"});
  expect_exit(3, "live --players 1 --start-timeout 4s" + counter("udp", "", "wait=60"), {"client 0 sent nothing"});
  std::string mistaken = counter("tcp");
  expect_exit(3, "live" + mistaken.substr(mistaken.find(" --server")), {"add --protocol tcp"});
  expect_exit(2, "live" + brief + counter("udp", "", "player=0"), {"client-", "is player '0' too"});
}

TEST_F(Live, NoChildOrGrandchildOutlivesIt) {
  for (const int signal : {0, SIGINT, SIGKILL}) {
    std::filesystem::remove("server.out");
    std::filesystem::remove_all("kept");
    std::filesystem::create_directories("kept");
    Background live("live", "'" NETPLAY_PROGRAM "' live --players 1 --set warmup=0s --logs kept --duration " +
                                std::string(signal == 0 ? "1s" : "60s") + counter("udp", "stubborn=1"));
    const Background tail("server", "tail -F kept/server.log");
    tail.await_line("are stubborn");
    EXPECT_EQ(live.finish(signal).code, signal == SIGKILL ? -1 : 65 * signal);
    std::istringstream ids(read("kept/server.log"));
    for (int process = 0; process < 2; ++process) {
      pid_t id = 0;
      ASSERT_TRUE(ids >> id);
      // Only when netplay is killed does it not wait for them.
      for (const double until_ms = wall_millis() + kPatienceMillis;
           signal == SIGKILL && kill(id, 0) == 0 && wall_millis() < until_ms;)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      EXPECT_NE(kill(id, 0), 0) << signal;
    }
  }
}

TEST_F(Live, PlaceholdersAreFilledAfterTheCommandIsSplit) {
  write("own.json", R"({"tick_rate": 30, "game": {"map": "old town"}, "interpolation": {"delay": "0.25s"}})");
  expect_exit(
      3,
      "live --set entities=guard --set entities.guard.count=7 --client true --server 'echo [{entities.guard.count}]'",
      {"[7]"});
  expect_exit(
      3,
      R"(live own.json --client true --server 'printf "[%s]" {tick_rate} {game.map} "{interpolation.delay} ms" \{\"a\":1} ${HOME} ""')",
      {R"([30][old town][250 ms][{"a":1}][${HOME}][])"});
}

TEST_F(Live, WhatWouldDoNothingOrRunAScenariosCodeIsRefused) {
  const std::string game = " --server 'touch ran {port}' --client 'touch ran'";
  expect_refused("live --server x", {"--client is missing"});
  expect_refused("live --send-rate 10" + game, {"send_rate does nothing", "{send_rate}"});
  expect_refused("live --set bots.0.frame_rate=30" + game, {"bots.0.frame_rate does nothing"});
  expect_refused("live --expect 'rtt.mean < 1s'" + game, {"cannot measure rtt", "input_delay"});
  expect_refused("sweep" + game, {"tick_rate does nothing"});
  expect_refused("live --set bots.0.behavior=chase" + game, {"chase must see"});
  expect_refused("live --protocol ws" + game, {"--protocol", "WebSocket"});
  expect_refused("live --client x --server 'a {prot}'", {"{prot}"});
  expect_refused("live --client x --server 'a {game.map}'", {"--set game.map=VALUE"});
  expect_refused("live --client x --server 'a {rollback.window}'", {"8 ticks", "give a time"});
  expect_refused("live --client x --server 'a {player}'", {"for a client"});
  expect_refused("live --client x --server 'a && b'", {"sh -c"});
  expect_refused("live --client x --server 'a \"b'", {"never closed"});
  write("sly.json", R"({"game": {"program": "touch", "map": "a; touch ran"}})");
  expect_refused("live sly.json --client x --server '{game.program} ran'", {"choose the program"});
  expect_refused("live sly.json --client x --server 'sh -c \"echo {game.map}\"'", {"not plain text"});
  EXPECT_FALSE(is_file("ran"));
}

}  // namespace
}  // namespace netplay
