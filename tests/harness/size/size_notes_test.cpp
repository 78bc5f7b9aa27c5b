// What `netplay size` adds up for a scenario, and what it says that it leaves out.

#include "tests/support/program.h"

namespace netplay {
namespace {

using SizeNotes = ProgramTest;

TEST_F(SizeNotes, EachAppearsOnlyWhereItApplies) {
  write("plain.json", "{}");
  const std::string plain = netplay("size plain.json").out;
  EXPECT_THAT(plain, testing::HasSubstr("may shoot adds 24 bits"));
  for (const auto& [scenario, note] : std::vector<std::pair<std::string, std::string>>{
           {R"({"snapshots": {"interest_radius": "20m"}})", "area of interest"},
           {R"({"snapshots": {"oversize": "prioritize"}})", "the budget"},
           {R"({"entities": [{"kind": "crate", "count": 2, "send_rate": 5}]})", "own rates"},
           {R"({"messages": [{"name": "chat", "size": 9}]})", "Messages are not included"},
           {R"({"authority": "client"})", "introduce it"}}) {
    write("scenario.json", scenario);
    const Outcome sized = netplay("size scenario.json");
    EXPECT_THAT(sized.out, testing::HasSubstr(note)) << sized.err;
    EXPECT_THAT(plain, testing::Not(testing::HasSubstr(note)));
    EXPECT_EQ(sized.out.find("may shoot") == std::string::npos, note.starts_with("introduce")) << scenario;
  }
}

TEST_F(SizeNotes, TotalsAreWhatARunWithFullSnapshotsSends) {
  for (const std::string setup :
       {"--transport udp", "--transport kcp", "--transport websocket", "--preset fika --players 16",
        "--transport websocket --input-rate 10 --set link.rtt=500ms", "--preset fika --transport kcp",
        "--transport enet --set player.fields=[{\"name\":\"gear\",\"type\":\"bytes\",\"size\":500}]"}) {
    const std::string flags = setup + " --set snapshots.delta=false --set bots.0.behavior=wander";
    const Json totals = json("size " + flags)["total_bits_per_second"];
    const Json run = json("--duration 5s " + flags);
    // Timing decides how many acknowledgements ride on data.
    const double within = setup.find("websocket") == std::string::npos && !setup.ends_with("kcp") ? 0.02 : 0.15;
    EXPECT_NEAR(totals["host"]["all"].number() / 1000 / figure(run, "host_bandwidth.mean"), 1, within) << setup;
    EXPECT_NEAR(totals["client"]["all"].number() / 1000 / figure(run, "up_bandwidth.mean"), 1, within) << setup;
  }
}

TEST_F(SizeNotes, SayWhenCommandsAreAnsweredBeforeTheirLastCopy) {
  // The fourth copy goes 300 ms after the first.
  EXPECT_THAT(netplay("size --input-rate 10 --set link.rtt=250ms").out, testing::HasSubstr("fewer copies"));
  EXPECT_THAT(netplay("size --input-rate 10 --set link.rtt=350ms").out,
              testing::Not(testing::HasSubstr("fewer copies")));
}

TEST_F(SizeNotes, AcknowledgementsFollowTheirArithmetic) {
  // Four clients send 60 segments a second. KCP acknowledges each in 24 B, in a packet of its own unless one of 20
  // snapshots a second leaves within 5 ms. TCP acknowledges one of the three between two snapshots, in 20 + 20 B.
  const std::string path = "total_bits_per_second.host.acknowledgements";
  EXPECT_EQ(json("size --transport kcp").at_path(path), Json(4 * (60 * 24 + 54 * 28) * 8));
  EXPECT_NEAR(json("size --transport websocket").at_path(path).number(), 4 * 20 * 40 * 8, 100);
  EXPECT_THAT(netplay("size --payload 12 --transport kcp").out, testing::HasSubstr("Acknowledgements (kcp)"));
  EXPECT_THAT(netplay("size --set snapshots.delta=false").out, testing::Not(testing::HasSubstr("delta")));
}

}  // namespace
}  // namespace netplay
