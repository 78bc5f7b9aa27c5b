// What happens to a real game's connections. On the virtual clock the figures are exact, and come from arithmetic.

#include "tests/harness/live/roamer.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using RealConnections = Roamer;

const char* const kRebind = R"({"type": "rebind", "at": 2, "players": [1]})";

TEST_F(RealConnections, AJoinTakesOneWayWithProbesAndARoundTripWithout) {
  const std::string join = R"({"type": "join", "at": 2, "players": [1]})";
  for (const auto& [options, wait_ms] : {std::pair{"", 50}, {"quiet=1", 100}}) {
    const Json result = result_of(live(game(options, options), join));
    EXPECT_EQ(figure(result, "join_time.count"), 2);
    for (const char* name : {"join_time.min", "join_time.max"}) EXPECT_NEAR(figure(result, name), wait_ms, 0.01);
    EXPECT_EQ(figure(result, "recovery_time.max"), 0);
    // The time before the join is no silence, and lowers no rate.
    EXPECT_NEAR(figure(result, "down_silence.max"), 100, 0.01);
    EXPECT_NEAR(figure(result, "up_packet_rate.mean"), 50, 0.2);
  }
}

TEST_F(RealConnections, AJoinIsTimedEvenIfAnotherClientTakesLongToStart) {
  write("slow.sh", fmt::format("sleep $(($2 * 7)); exec {} client $1 $2\n", program()));
  const Json result = result_of(
      live(fmt::format("--server '{} server {{port}}' --client 'sh slow.sh {{port}} {{player}}'", program())));
  EXPECT_NEAR(figure(result, "join_time.min"), 50, 0.01);
  EXPECT_NEAR(figure(result, "join_time.max"), 7050, 0.01);
}

TEST_F(RealConnections, AClientLeavesAndJoinsAgainAsANewProgram) {
  const std::string events = R"({"type": "leave", "at": 1, "players": [1]}, {"type": "join", "at": 4, "players": [1]})";
  const Json leaver = result_of(live(game(), events))["clients"].items().at(1);
  EXPECT_NEAR(figure(leaver, "input_delay.count"), 3 * 50, 2);
  EXPECT_EQ(figure(leaver, "join_time.count"), 2);
  EXPECT_EQ(figure(leaver, "inputs_lost"), 0);
  expect_exit(0, "check" + live(game(), events).substr(4), {"gave the same"});
}

TEST_F(RealConnections, ALateClientThatNeverSpeaksFails) {
  write("mute.sh", fmt::format("[ $2 = 0 ] || sleep 99; exec {} client $1 $2 $3\n", program()));
  for (const char* options : {"", "quiet=1"}) {
    const Json result =
        result_of(live(fmt::format("--server '{0} server {{port}} {1}' --client 'sh mute.sh {{port}} {{player}} {1}'",
                                   program(), options),
                       R"({"type": "join", "at": 2, "players": [1]})"),
                  1);
    EXPECT_THAT(finding_text(result, "silent_client"), HasSubstr("client 1"));
    EXPECT_EQ(figure(result, "join_time.max"), 4000);
  }
}

TEST_F(RealConnections, AClientThatTimesOutFailsTheRunWithTheEventInForce) {
  const Json result =
      result_of(live(game("", "timeout=2"), R"({"type": "outage", "at": 1, "for": 3, "players": [1]})"), 1);
  EXPECT_THAT(finding_text(result, "client_exited"),
              has_match("client 1 exited with code 1 at 3\\.[01] s, during the outage from 1 s to 4 s"));
  EXPECT_EQ(figure(result, "recovery_time.max"), 2000);
  EXPECT_NEAR(figure(result["clients"].items().at(0), "input_delay.count"), 6 * 50, 1);
  EXPECT_THAT(write_json(result["findings"]), testing::Not(HasSubstr("silent_client")));
}

TEST_F(RealConnections, OnlyASuccessfulExitAfterALeaveProbeIsNoFault) {
  expect_exit(0, live(game("", "quit_at=150 says_so=1")), {"client 1 left"});
  for (const char* options : {"quit_at=150", "quit_at=150 says_so=1 code=3"})
    expect_exit(1, live(game("", options)), {"broken by client_exited"});
}

TEST_F(RealConnections, ALeaveProbeDoesNotExcuseATimeout) {
  const Json result =
      result_of(live(game("", "timeout=2 says_so=1"), R"({"type": "outage", "at": 1, "for": 3, "players": [1]})"), 1);
  EXPECT_THAT(finding_text(result, "client_gave_up"), has_match("client 1 left at 3\\.[01] s, during the outage"));
  EXPECT_EQ(figure(result, "recovery_time.max"), 2000);
  // These timeouts are too short for a gap: one follows a silent server, and one a rebind that is only acknowledged.
  expect_exit(1, live(game("answers_until=200", "timeout=1.5 says_so=1")), {"broken by client_gave_up"});
  expect_exit(1, live(game("fixed_address=1 acknowledges=1", "timeout=1.5 says_so=1"), kRebind), {"client_gave_up"});
}

TEST_F(RealConnections, AClientMayLeaveOnPurposeJustAfterAnInterruptionBegan) {
  const std::string stall = R"({"type": "stall", "at": 1.8, "for": 0.4, "players": [1]})";
  expect_exit(0, live("--expect 'recovery_time.max < 1s'" + game("", "quit_at=150 says_so=1"), stall),
              {"client 1 left"});
}

TEST_F(RealConnections, AWaitThatNeverEndsFailsItsRuleHoweverLittleOfTheRunIsLeft) {
  const std::string command = live("--expect 'recovery_time.max < 5s'" + game("fixed_address=1"),
                                   R"({"type": "rebind", "at": 5, "players": [1]})");
  const Json result = result_of(command, 1);
  EXPECT_EQ(figure(result, "recovery_time.max"), 1000);
  EXPECT_EQ(figure(result, "recovery_time.unfinished"), 1);
  expect_exit(1, command, {"still waiting"});
}

TEST_F(RealConnections, AcknowledgementsDoNotHideThatTheDataGoesToTheOldAddress) {
  const Json result = result_of(live(game("fixed_address=1 acknowledges=1", "size=100"), kRebind), 1);
  EXPECT_THAT(finding_text(result, "unserved_client"), HasSubstr("sent client 1 under 60% of its usual data"));
  EXPECT_EQ(figure(result, "recovery_time.unfinished"), 1);
  // With acknowledgements the client waits as long as without them, which is 3.1 s. That is known to a second.
  const Json late = result_of(
      live("--expect 'recovery_time.max < 4s'" + game("fixed_address=1 acknowledges=1", "size=100 rejoin_after=3"),
           kRebind));
  EXPECT_NEAR(figure(late, "recovery_time.max"), 3100, 600);
  expect_exit(0, live(game("acknowledges=1", "size=100"), kRebind), {"PASS"});
}

TEST_F(RealConnections, AcknowledgementsDoNotHideThatTheDataStopsAfterAnyEvent) {
  const std::string outage = R"({"type": "outage", "at": 1, "for": 1.5, "players": [1]})";
  const std::string hitch = R"({"type": "hitch", "at": 1, "for": 1.5, "host": true})";
  const std::string forgetful = "forgets_after=1 acknowledges=1";
  for (const auto& [server, events] :
       {std::pair{forgetful, outage}, {forgetful, hitch}, {"fixed_address=1 acknowledges=1", outage + "," + kRebind}}) {
    const Json result = result_of(live(game(server, "size=100"), events), 1);
    EXPECT_THAT(finding_text(result, "unserved_client"), HasSubstr("s to 6.0 s")) << events;
    EXPECT_EQ(figure(result, "recovery_time.max"), events == hitch ? 0 : 3500) << events;
    expect_exit(0, live(game("acknowledges=1", "size=100"), events), {"PASS"});
    expect_exit(1, live(game(server, "size=100 timeout=3 says_so=1"), events), {"client_gave_up"});
  }
}

TEST_F(RealConnections, NeitherABurstOfOldDataNorALaterEventHidesThatTheDataHasStopped) {
  const std::string stall = R"({"type": "stall", "at": 1, "for": 1})";
  const std::string hitch = R"(, {"type": "hitch", "at": 4.5, "for": 0.1, "host": true})";
  const Json result = result_of(live(game("answers_until=200 acknowledges=1", "size=100"), stall + hitch), 1);
  EXPECT_THAT(finding_text(result, "unserved_client"), HasSubstr("from 2.0 s to 6.0 s"));
  EXPECT_EQ(figure(result, "recovery_time.max"), 4000);
}

TEST_F(RealConnections, DataMayShrinkAtARebindIfItKeepsItsRate) {
  EXPECT_LE(figure(result_of(live(game("shrinks_at=150", "size=100"), kRebind)), "recovery_time.max"), 120.01);
}

TEST_F(RealConnections, RecoveryWaitsForACommandAndAnAnswerThatAreNewerThanTheEvent) {
  for (const char* event :
       {R"({"type": "outage", "at": 2, "for": 3})", R"({"type": "outage", "at": 2, "for": 0.01})", kRebind}) {
    const Json result = result_of(live(game(), event));
    // Packets in flight can end the wait after a short outage one way. No command can, and they are 20 ms apart.
    EXPECT_GE(figure(result, "recovery_time.min"), std::string(event).find("0.01") == std::string::npos ? 100 : 50);
    EXPECT_LE(figure(result, "recovery_time.max"), 120.01);
  }
  const Json endless = result_of(live(game(), R"({"type": "outage", "at": 2})"));
  EXPECT_TRUE(endless.at_path("metrics.recovery_time.max").is_null());
}

TEST_F(RealConnections, EachClientHasItsOwnAddressAndARebindGivesItAnother) {
  const Json result = result_of(live(game(), kRebind));
  EXPECT_THAT(notes("server", "player"),
              ElementsAre(ElementsAre("0", "127.1.0.1"), ElementsAre("1", "127.1.0.2"), ElementsAre("1", "127.2.0.2")));
  // The answers to the commands of one round trip go to the old address.
  EXPECT_EQ(result.at_path("link.down.dropped.old_address"), Json(100 / 20));
}

TEST_F(RealConnections, AServerThatKeepsTheOldAddressFailsAndTheRebindIsNamed) {
  const Json result = result_of(live(game("fixed_address=1"), kRebind), 1);
  EXPECT_THAT(finding_text(result, "unserved_client"),
              has_match("client 1 .* sent to its old address.* the rebind at 2 s"));
  EXPECT_EQ(figure(result, "recovery_time.max"), 4000);
}

TEST_F(RealConnections, ARuleOnRecoveryTimeSaysHowLongAGapAnInterruptionMayLeave) {
  const std::string command = live("--duration 10s" + game("fixed_address=1", "rejoin_after=3"), kRebind);
  expect_exit(1, command, {"broken by unserved_client"});
  EXPECT_NEAR(figure(result_of(command + " --expect 'recovery_time.max < 4s'"), "recovery_time.max"), 3100, 21);
  expect_exit(1, command + " --expect 'recovery_time.max < 3s'", {"1 of 2 expectations failed"});
  expect_exit(1, command + " --expect 'recovery_time.mean < 4s'", {"broken by unserved_client"});
}

TEST_F(RealConnections, AHitchFreezesAClientOrTheHostAndIsNoGap) {
  for (const auto& [whom, silence] :
       {std::pair{R"("players": [1])", "up_silence.max"}, {R"("host": true)", "down_silence.max"}}) {
    const std::string event = fmt::format(R"({{"type": "hitch", "at": 1, "for": 3, {}}})", whom);
    EXPECT_NEAR(figure(result_of(live(game(), event)), silence), 3010, 10.01) << whom;
    expect_exit(0, "check" + live(game(), event).substr(4), {"gave the same"});
  }
}

TEST_F(RealConnections, TheRealClockJoinsFreezesAndEndsProgramsToo) {
  const Json result =
      result_of(live("--clock real --duration 5s" + game(),
                     R"({"type": "join", "at": 0.5, "players": [1]}, {"type": "leave", "at": 4, "players": [1]},
                                        {"type": "hitch", "at": 1, "for": 1.5, "players": [0]})"));
  EXPECT_GT(figure(result["clients"].items().at(0), "up_silence.max"), 1000);
  EXPECT_GT(figure(result["clients"].items().at(1), "input_delay.count"), 0);
  EXPECT_LT(figure(result["clients"].items().at(1), "input_delay.count"), 4 * 50);
}

TEST_F(RealConnections, AClientConnectsAfterARoundTripAndTheServerAcceptsHalfOfOneLater) {
  const Json result = result_of(live("--players 1 --protocol tcp" + game("", "login=stay")));
  const std::vector<std::string> connected = notes("client-0", "connected after").at(0);
  EXPECT_EQ(connected.at(0), "0.1");
  EXPECT_NEAR(std::stod(notes("server", "accepted").at(0).at(1)) - std::stod(connected.at(1)), 0.05, 1e-5);
  // The welcome arrives after two round trips, and the first command half of one later.
  EXPECT_NEAR(figure(result, "join_time.max"), 250, 0.01);
  result_of(live("--clock real --players 1 --duration 1s --protocol tcp" + game("", "login=stay")));
  EXPECT_GE(std::stod(notes("client-0", "connected after").at(0).at(0)), 0.1);
}

TEST_F(RealConnections, NoConnectionOpensInAnOutage) {
  const std::string events =
      R"({"type": "outage", "at": 0, "for": 3, "players": [1]}, {"type": "join", "at": 0.5, "players": [1]})";
  // The SYN is sent at 0.5 s, and again 1 s and 3 s later.
  result_of(live("--protocol tcp" + game("", "login=stay"), events));
  EXPECT_EQ(notes("client-1", "connected after").at(0).at(0), "3.1");
  // An attempt that the client has abandoned opens nothing. The fourth begins at 2.9 s, and the fifth gets through.
  const Json result = result_of(live("--protocol tcp" + game("", "login=stay patience=0.8"), events));
  EXPECT_EQ(notes("client-1", "gave up after").size(), 4);
  EXPECT_EQ(notes("client-1", "connected after").at(0).at(0), "3.3");
  EXPECT_EQ(figure(result["clients"].items().at(1), "connections_opened"), 1);
}

TEST_F(RealConnections, ARebindResetsAConnectionAndEachClientsAreCounted) {
  const Json result = result_of(live("--protocol tcp" + game("", "login=stay"), kRebind));
  for (std::size_t client = 0; client < 2; ++client) {
    EXPECT_EQ(figure(result["clients"].items().at(client), "connections_opened"), 1 + client);
    EXPECT_EQ(figure(result["clients"].items().at(client), "connections_reset"), client);
  }
  EXPECT_EQ(figure(result, "connections_closed"), 0);
  EXPECT_LT(std::stod(notes("server", "reset").at(0).at(0)), std::stod(notes("server", "accepted").at(2).at(1)));
  EXPECT_EQ(notes("server", "accepted").at(2).at(0), "127.2.0.2");
  expect_exit(2, live("--expect 'connections_reset <= 0'" + game()), {"--protocol tcp"});
}

TEST_F(RealConnections, ADatagramOverTheMtuIsDroppedAndNamed) {
  // The payload is one byte longer than `size`, and the headers are 28 B.
  EXPECT_EQ(figure(result_of(live("--set link.mtu=1280" + game("", "size=1251"))), "inputs_lost"), 0);
  const Json result = result_of(live("--set link.mtu=1280" + game("", "size=1252")), 1);
  EXPECT_THAT(finding_text(result, "over_mtu"), has_match("MTU of 1280 B .* 1281 B.* 1252 B"));
  EXPECT_THAT(finding_text(result, "unserved_client"), HasSubstr("No packet from the server"));
  EXPECT_EQ(result.at_path("link.up.dropped.mtu"), result.at_path("link.up.sent"));
}

TEST_F(RealConnections, TcpFitsItsSegmentsToTheMtu) {
  const Json result = result_of(live("--protocol tcp --set link.mtu=1280" + game("", "login=stay size=2000")));
  EXPECT_EQ(figure(result, "up_packet_size.max"), 1280);
  EXPECT_EQ(figure(result, "inputs_lost"), 0);
}

TEST_F(RealConnections, ALargeDatagramIsLostWithAnyOfItsFragments) {
  const Json result = result_of(live("--duration 60s --loss 5%" + game("", "size=3999")));
  EXPECT_NEAR(figure(result, "inputs_lost"), 100 * (1 - 0.95 * 0.95 * 0.95), 1.5);
  // A rule on the packet size must still see that the datagram is too large.
  EXPECT_EQ(figure(result, "up_packet_size.max"), 4028);
}

}  // namespace
}  // namespace netplay
