// Bugs that are planted in a real game must be named, and a sound game must be blamed for nothing.

#include <random>

#include "tests/support/own_game.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Plays skater.py: by default two players for 12 s on the virtual clock, with a round trip of 100 ms and no loss.
class Diagnosis : public OwnGameTest {
 protected:
  static std::string game(const std::string& server_options, const std::string& client_options) {
    return fmt::format(
        " --clock virtual --server '{0} server {{port}} {1}' --client '{0} client {{port}} {{player}} {2}' ",
        source_path("tests/harness/live/skater.py"), server_options, client_options);
  }
  static std::string live(const std::string& server_options, const std::string& client_options,
                          const std::string& flags = "") {
    write("run.json", R"({"players": 2, "duration": 12, "link": {"profile": "perfect", "rtt": 100}})");
    return "live run.json" + game(server_options, client_options) + flags;
  }
  static std::vector<std::string> kinds_in(const Json& result) {
    return to_strings(result["findings"].items(), [](const Json& finding) { return finding["kind"].text(); });
  }
  /// The text of the run's finding, which must be its only one.
  static std::string only_finding(const Json& result, const std::string& kind) {
    EXPECT_THAT(kinds_in(result), ElementsAre(kind));
    return finding_of(result, kind)["text"].text();
  }
};

TEST_F(Diagnosis, ASoundGameHasNoFindingOnRandomLinks) {
  std::mt19937 random(28);
  const auto pick = [&](std::initializer_list<int> choices) { return choices.begin()[random() % choices.size()]; };
  for (int seed = 0; seed < 30; ++seed) {
    std::string options = fmt::format("hz={}", pick({20, 30, 60}));
    options += fmt::format(" snapshot_every={}", pick({1, 2}));
    for (const char* habit : {" rounded=1", " shoves=1", " plain=1", " unshown=1"})
      options += random() % 3 == 0 ? habit : "";
    const int round_trip_ms = pick({10, 40, 80, 150, 300});
    std::string flags = fmt::format("--seed {} --rtt {}ms --jitter {}ms", seed, round_trip_ms,
                                    std::min(round_trip_ms / 2, pick({0, 2, 10, 30})));
    flags += fmt::format(" --loss {}%", pick({0, 1, 3, 8}));
    flags += fmt::format(" --set link.duplicate={}%", pick({0, 0, 3}));
    if (random() % 3 == 0) flags += " --bandwidth 500kbit/s";
    const std::string command = live(options, options, flags);
    EXPECT_THAT(kinds_in(result_of(command)), IsEmpty()) << command;
  }
}

TEST_F(Diagnosis, AJitterBufferCoarseRoundingAndPausesInSnapshotsAreNoBug) {
  const std::string stall = R"(--set 'events=[{"type": "stall", "at": 2, "for": 0.5}]')";
  EXPECT_THAT(kinds_in(result_of(live("held=6", "", stall))), IsEmpty());
  EXPECT_THAT(kinds_in(result_of(live("grid=0.0625", ""))), IsEmpty());
  EXPECT_THAT(kinds_in(result_of(live("lulls=1", "", "--loss 8%"))), testing::Not(testing::Contains("held_up_stream")));
}

TEST_F(Diagnosis, AClientThatReconcilesIsServedHoweverMuchItsDataFalls) {
  // The chat, which is two thirds of the packets, ends with the outage.
  const Json result =
      result_of(live("chat_until=280", "", R"(--set 'events=[{"type": "outage", "at": 4.9, "for": 0.1}]')"));
  EXPECT_LT(figure(result, "recovery_time.max"), 200);
}

TEST_F(Diagnosis, AClientThatDiscardsItsSnapshotsFailsAlthoughItGetsThem) {
  const Json result = result_of(live("", "deaf_from=400", "--expect 'inputs_lost < 1%'"), 1);
  // That is 8 s after the warm-up, and the buffer lasts for 0.3 s more.
  EXPECT_THAT(finding_of(result, "stale_entity")["text"].text(), has_match("puck.* from 8.[23] s to 12.0 s"));
}

TEST_F(Diagnosis, TheWorstMomentOfARunWithoutCorrectionsShowsItsBug) {
  const auto story_of = [](const std::string& command) {
    const std::string report = expect_exit(0, command + " --logs logs").out;
    std::string story =
        expect_exit(0, std::string(split(report.substr(report.find("Inspect: netplay ") + 17), '\n')[0])).out;
    std::ranges::replace(story, '\n', ' ');
    return story;
  };
  EXPECT_THAT(story_of(live("held=20", "")), has_match("typical command 5[5-7][0-9] ms after .* took only 50 ms"));
  EXPECT_THAT(story_of(live("", "reliable=1", "--loss 5%")), HasSubstr("but the client used none for"));
  EXPECT_THAT(story_of(live("level_kb=500", "", "--bandwidth 1Mbit/s --set link.queue_packets=1000")),
              has_match("going down took from [0-9.]+ s to 2"));
}

TEST_F(Diagnosis, PlayersWhoPushEachOtherAllTheTimeAreNoBug) {
  for (const char* flags : {"--players 8 --rtt 40ms", "--players 4 --send-rate 60", "--players 3 --link 4g"}) {
    result_of(fmt::format("--duration 15s --set bots=chase --out sound.log {}", flags));
    const Json result = result_of("measure sound.log");
    EXPECT_THAT(kinds_in(result), IsEmpty()) << flags;
    EXPECT_GT(result["correction_causes"]["world"].number(), 0.9 * figure(result, "correction_size.count")) << flags;
  }
}

TEST_F(Diagnosis, AReplayThatIsOneCommandOffIsNamedWithItsDirectionAndFailsNoRun) {
  const std::string rule = "--expect 'inputs_lost < 1%'";
  EXPECT_THAT(only_finding(result_of(live("", "replays_from=0", rule)), "replay_off_by_one"),
              HasSubstr("one command ahead"));
  EXPECT_THAT(only_finding(result_of(live("", "replays_from=2", rule)), "replay_off_by_one"),
              HasSubstr("one command behind"));
}

TEST_F(Diagnosis, AFieldThatIsNotRestoredIsNamedLiveAndInSavedLogs) {
  for (const std::string field : {"velocity", "stamina"}) {
    const Json result = result_of(live("", "forgets=" + field, "--logs logs --expect 'inputs_lost < 1%'"));
    const std::string blame = fmt::format("not to restore `{}`.", field);
    EXPECT_THAT(only_finding(result, "unrewound_state"), HasSubstr(blame));
    EXPECT_GT(result["correction_causes"]["state"].number(), 0.9 * figure(result, "correction_size.count"));
    EXPECT_THAT(only_finding(result_of("measure logs/*.log"), "unrewound_state"), HasSubstr(blame));
  }
  EXPECT_THAT(only_finding(result_of(live("plain=1", "plain=1 forgets=velocity")), "unrewound_state"),
              HasSubstr("Add `fields`"));
}

TEST_F(Diagnosis, CodeThatDiffersIsNotTakenForAFieldThatIsNotRestored) {
  EXPECT_THAT(only_finding(result_of(live("", "time_step=1.1")), "differing_code"), HasSubstr("about 10% further"));
  EXPECT_THAT(only_finding(result_of(live("", "strength=1.15", "--rtt 20ms")), "differing_code"),
              HasSubstr("corrects `velocity`"));
}

TEST_F(Diagnosis, AQueueThatNeverDrainsIsNamedWithTheStall) {
  const std::string stall = R"(--set 'events=[{"type": "stall", "at": 2, "for": 0.5, "direction": "up"}]')";
  // The queue keeps the 20 commands of the stall, and the server runs one every 25 ms.
  EXPECT_THAT(only_finding(result_of(live("per_tick=1", "", stall)), "late_queue"),
              has_match("to 12.0 s, .* took [56][0-9] ms .* waited (4[7-9]|5[0-2])[0-9] ms .* the stall from 2 s"));
  EXPECT_THAT(kinds_in(result_of(live("", "", stall))), IsEmpty());
}

TEST_F(Diagnosis, StutterIsMeasuredAndItsTwoCausesAreToldApart) {
  const Json unblended = result_of(live("snapshot_every=4", "unblended=1"));
  EXPECT_NEAR(figure(unblended, "frames_frozen"), 75, 0.5);
  EXPECT_THAT(only_finding(unblended, "stutter"), has_match("stops for 100 ms .* only when a snapshot arrives"));
  EXPECT_THAT(only_finding(result_of(live("", "buffer=0.05", "--loss 25%")), "stutter"),
              HasSubstr("buffer runs empty"));
}

TEST_F(Diagnosis, SnapshotsThatWaitForALostOneAreNamed) {
  EXPECT_THAT(only_finding(result_of(live("", "reliable=1", "--loss 5%")), "held_up_stream"), HasSubstr("unreliably"));
}

TEST_F(Diagnosis, CommandsThatAreLostOnTheLinkAreToldFromThoseThatWereNeverSent) {
  const Json on_link = result_of(live("", "copies=1", "--loss 5%"));
  EXPECT_THAT(only_finding(on_link, "lost_inputs"), HasSubstr("For all of those, the link dropped the packet"));
  EXPECT_EQ(on_link["correction_causes"]["input"].number(), figure(on_link, "correction_size.count"));
  EXPECT_EQ(on_link["worst_moments"].items().at(0)["size"].number(), figure(on_link, "correction_size.max"));
  EXPECT_THAT(only_finding(result_of(live("", "copies=1 throttle=4")), "lost_inputs"),
              has_match("never applied 25% .* No packet left the client for all"));
}

TEST_F(Diagnosis, AJoinThatIsLargerThanTheLinkIsNamedWithItsMessage) {
  const Json result = result_of(live("level_kb=100", "", "--bandwidth 1Mbit/s"));
  EXPECT_THAT(only_finding(result, "saturated_link"),
              has_match("as in a join, .* 1[01][0-9] kB, mostly the message `level`.* needs 0.[89] s"));
}

TEST_F(Diagnosis, AFigureThatIsPlainlyBadIsReportedEvenWithoutACause) {
  EXPECT_THAT(only_finding(result_of(live("", "buffer=1.5")), "no_cure"), has_match("view_lag.p50 is 1.[56] s"));
}

TEST_F(Diagnosis, MessagesMetricsAndFieldsHaveRulesAndBaselines) {
  const Json result =
      result_of(live("", "",
                     "--out old.json --expect 'messages.commands.sent <= 960' --expect "
                     "'game.seats.max <= 2 players' --expect 'worst_client.fields.stamina.mispredicted <= 0%'"));
  EXPECT_EQ(result.at_path("messages.snapshot.sent"), Json(2 * 12 * 20));
  const double bytes = result.at_path("messages.snapshot.bytes").number();
  EXPECT_EQ(bytes, result.at_path("traffic.down.payload_bytes").number());
  EXPECT_EQ(result["traffic"]["down"]["payload_bits"]["messages.snapshot"].number(), 8 * bytes);
  EXPECT_NEAR(result.at_path("messages.snapshot.bandwidth").number(), bytes * 8 / 1000 / 12 / 2, 1e-6);
  expect_exit(1, live("snapshot_every=1", "", "--baseline old.json"), {"messages.snapshot.bandwidth"});
  write("more.log", R"(@netplay {"type": "message", "player": 0, "t": 0, "name": "chat", "bytes": 9, "direction": "up"}
@netplay {"type": "message", "player": 0, "t": 1, "name": "ping", "bytes": 9, "direction": "up"})");
  write("fewer.log", R"(@netplay {"type": "message", "player": 0, "t": 0, "name": "ping", "bytes": 0, "direction": "up"}
@netplay {"type": "message", "player": 0, "t": 1, "name": "ping", "bytes": 9, "direction": "up"})");
  result_of("measure more.log --out more.json");
  expect_exit(0, "measure fewer.log --baseline more.json", {"messages.chat.bandwidth"});
  expect_exit(1, live("", "", "--expect 'messages.snapshots.bytes < 1MB'"), {"could not be measured"});
  expect_exit(1, live("", "", "--expect 'game.seats.max < 5ms'"), {"the probes give it in players"});
}

TEST_F(Diagnosis, AMomentIsTheSameWhenItIsPlayedAgainAndWhenItIsReadFromTheLogs) {
  const std::string flags =
      R"( --set 'events=[{"type": "outage", "at": 4, "for": 0.25, "direction": "up", "players": [1]}]')";
  expect_exit(0, live("", "copies=1", "--logs logs" + flags), {"Inspect: netplay inspect logs --client 1 --at 4."});
  const Json recorded = result_of("inspect logs --client 1 --at 4.3s");
  EXPECT_EQ(recorded, result_of("inspect run.json --client 1 --at 4.3s" + game("", "copies=1") + flags));
  const auto count_with = [](const Json& items, const char* fate) {
    return std::ranges::count(items.items(), Json(fate), [](const Json& item) { return item["fate"]; });
  };
  EXPECT_EQ(count_with(recorded["packets"], "outage"), 40 / 4);
  EXPECT_EQ(count_with(recorded["commands"], "lost"), 40 / 4);
  EXPECT_THAT(write_json(recorded["packets"]), HasSubstr(R"("carries": "snapshot")"));
  EXPECT_EQ(count_with(result_of("inspect logs/*.log --client 1 --at 6.3s")["commands"], "lost"), 40 / 4);
}

}  // namespace
}  // namespace netplay
