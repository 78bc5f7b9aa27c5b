// What people type in short, and what they paste back from netplay's own output.

#include "netem/os/shell.h"
#include "netem/text/text.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using PastedText = ProgramTest;

TEST_F(PastedText, AShortFormPlaysAsTheLongOne) {
  const Json whole = play(R"({"duration": 1, "transport": {"name": "enet"}, "bots": [{"behavior": "idle"}],
      "prediction": {"enabled": false}, "entities": [{"kind": "a", "motion": {"type": "orbit"}}],
      "events": [{"at": 0, "type": "outage", "for": 0.1}]})");
  EXPECT_EQ(play(R"({"duration": 1, "transport": "enet", "bots": "idle", "prediction": false,
      "entities": {"kind": "a", "motion": "orbit"}, "events": {"at": 0, "type": "outage", "for": 0.1}})"),
            whole);
  EXPECT_EQ(
      play("{}", R"(--duration 1 --set transport=enet --set 'bots={"behavior": "idle"}' --set prediction=false )"
                 R"(--set entities=a --set entities.a.motion=orbit --set 'events={"at":0,"type":"outage","for":0.1}')"),
      whole);
  EXPECT_EQ(json("--duration 1 --set bots=idle,wander")["scenario"]["bots"].items().at(1)["behavior"], Json("wander"));
  expect_refused("--set transport=pigeon", {"transport", "enet"});
}

TEST_F(PastedText, APromptInBracketsIsNoList) {
  const std::string command = "tc qdisc add dev eth0 root netem delay 20ms'";
  EXPECT_EQ(json("--duration 1 --netem '[root@box ~]# " + command)["metrics"],
            json("--duration 1 --netem '" + command)["metrics"]);
}

TEST_F(PastedText, TheRepeatLineRunsWhateverTheArgumentsHeld) {
  const std::string odd = "a\n\t'\"\\!$x`\x1b[2J\xc2\x85\xff\u00e9";
  EXPECT_EQ(shell("printf %s " + shell_word(odd)).out, odd);
  for (const std::string& file : {odd + ".json", std::string("-x.json"), std::string("check")}) {
    write(file, R"({"duration": 1})");
    const Outcome first = shell("netplay run --set " + shell_word("events=[\n\t{\"type\":\"outage\",\"at\":0.5}]") +
                                " --set " + shell_word("description=" + odd) + " -- " + shell_word(file));
    ASSERT_THAT(first.out, testing::HasSubstr("Repeat: ")) << first.err;
    const std::string command(split(first.out.substr(first.out.find("Repeat: ") + 8), '\n')[0]);
    EXPECT_EQ(printable(command), command);
    EXPECT_EQ(shell(command).out, first.out);
  }
}

TEST_F(PastedText, ASummaryOfPingIsFittedButNotReplayed) {
  write("q.txt",
        "100 packets transmitted, 81 received, 19% packet loss, time 99000ms\n"
        "rtt min/avg/max/mdev = 30.000/40.000/55.000/2.828 ms\n");
  const Json fit = json("fit q.txt");
  EXPECT_EQ(fit.at_path("observed.lost"), Json(19));
  EXPECT_EQ(fit.at_path("observed.rtt.max"), Json(55));
  EXPECT_TRUE(fit.at_path("observed.rtt.p50").is_null());
  EXPECT_TRUE(fit.at_path("observed.mean_burst").is_null());
  // 0.9 squared is 0.81, and two jitters of 2 add up to the root of 8.
  EXPECT_EQ(fit["link"],
            Json::object({{"delay", "20ms"}, {"jitter", "2ms"}, {"distribution", "normal"}, {"loss", "10%"}}));
  EXPECT_THAT(netplay("fit q.txt").out, testing::HasSubstr("only a summary"));
  expect_refused("--set link.ping_log=q.txt", {"q.txt", "only a summary", "netplay fit"});
}

}  // namespace
}  // namespace netplay
