// What a newcomer reads on a terminal.

#include "cli/terminal/text_table.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Reading : public ProgramTest {
 protected:
  /// On one line, with single spaces.
  static std::string words_of(const std::string& command) {
    std::string words;
    for (const char letter : netplay(command).out)
      if (const bool is_gap = letter == ' ' || letter == '\n'; !is_gap || !words.ends_with(' '))
        words += is_gap ? ' ' : letter;
    return words;
  }
};

TEST(TextTable, WrapsLeftColumnsAndEndsAColourWithEachLine) {
  TextTable table("lr");
  table.add({paint("one two three", Style::kBold, true), "1 m"});
  EXPECT_EQ(table.text(true, "", 12), "\x1b[1mone two\x1b[0m  1 m\n\x1b[1mthree\x1b[0m\n");
}

TEST_F(Reading, NoLineIsOverAHundredColumns) {
  const std::string longest = "interpolation.max_extrapolation=";
  for (const std::string& command : std::vector<std::string>{
           "battle --duration 3s --repeat 2 --link awful", "pitch-whole-world --duration 3s --repeat 2",
           "starter pitch-rollback --duration 2s",
           "sweep starter --duration 1s --link awful --send-rate 10,20 --vary " + longest + "0ms,9ms",
           "sweep starter --duration 1s --link awful --vary " + longest + "0ms,9ms --vary inputs.redundancy=1,4",
           "breakpoint starter --duration 1s --range link.loss=0%..90% --range " + longest + "1s..0ms"}) {
    const std::string out = netplay(command).out;
    EXPECT_GT(out.size(), 200U) << command;
    for (const std::string_view line : split(out, '\n'))
      EXPECT_TRUE(display_width(line) <= 100 || line.starts_with("Repeat")) << line;
  }
}

TEST_F(Reading, FitNamesTheProfileThatItSaved) {
  write("ping.txt",
        "64 bytes from 192.0.2.1: icmp_seq=1 ttl=57 time=80 ms\n"
        "64 bytes from 192.0.2.1: icmp_seq=2 ttl=57 time=82 ms\n");
  EXPECT_THAT(words_of("fit ping.txt"), HasSubstr("Save it with --out"));
  EXPECT_THAT(words_of("fit ping.txt --out player.json"),
              AllOf(HasSubstr("Use it with --link player.json"), Not(HasSubstr("Save it"))));
}

TEST_F(Reading, ANetemScriptIsShownOnOneLine) {
  EXPECT_THAT(words_of("link --packets 100 --netem 'delay 50ms \\\n  10ms\nloss 1%\n'"),
              HasSubstr("netem delay 50ms 10ms; loss 1% up"));
}

TEST_F(Reading, ASweepsHeadingMentionsRulesOnlyIfTheyReplaceCosts) {
  const std::string sweep = "sweep --duration 1s --expect 'rtt.mean < 1ms' --send-rate 10,20";
  EXPECT_THAT(words_of(sweep), AllOf(HasSubstr("Cost ("), Not(HasSubstr("or the rule that fails"))));
  EXPECT_THAT(words_of(sweep + " --tick-rate 30,60"), HasSubstr("or the rule that fails"));
}

TEST_F(Reading, ItSaysWhatTheLossDid) {
  EXPECT_THAT(words_of("--loss 5%"), HasSubstr("No command was lost, because each is sent in up to 4 packets"));
  EXPECT_THAT(words_of("--loss 5% --set inputs.redundancy=1"),
              AllOf(HasSubstr("The host never applied"), Not(HasSubstr("each is sent in"))));
  EXPECT_THAT(words_of("--loss 1% --transport tcp"),
              AllOf(HasSubstr("resends each lost packet"), Not(HasSubstr("each is sent in"))));
  EXPECT_THAT(words_of("--loss 1% --send-rate 5"), HasSubstr("more than loss explains"));
  EXPECT_THAT(words_of("--duration 1s"), Not(HasSubstr("dropped")));
}

TEST_F(Reading, OnlyLinksThatAClientHasAreShown) {
  write("mixed.json",
        R"({"duration": 2, "link": {"delay": "77ms"}, "players": 3, "entities": [{"kind": "drone", "motion": "orbit"}],
      "bots": [{"count": 2, "link": {"profile": "perfect", "rtt": "20ms"}}, {"link": {"profile": "perfect", "rtt": "200ms"}}, {}]})");
  EXPECT_THAT(words_of("mixed.json"),
              AllOf(Not(HasSubstr("77ms")), HasSubstr("bots[0] 2 20 ms"), HasSubstr("bots[1] 1 200 ms"),
                    HasSubstr("Kind remote_error.p99"), HasSubstr(" drone ")));
}

TEST_F(Reading, ASweepWarnsOfOneSeedAndComparesWithTheMostExpensiveChoice) {
  const std::string sweep =
      "sweep --duration 3s --link perfect --tick-rate 20,60 --send-rate 5,20 --expect 'frames_unbuffered < 2%' ";
  EXPECT_THAT(words_of(sweep),
              AllOf(HasSubstr("(from one seed)"), HasSubstr("--repeat auto"), HasSubstr("FAIL frames_unbuffered"),
                    HasSubstr("input_to_screen.mean"), HasSubstr("Most expensive tick_rate=60 send_rate=20")));
  EXPECT_THAT(words_of(sweep + "--repeat auto"), Not(HasSubstr("one seed")));
}

TEST_F(Reading, AConditionIsNeverRecommended) {
  EXPECT_THAT(words_of("sweep --duration 1s --send-rate 10,20 --vary link.rtt=50ms,500ms --expect 'rtt.mean < 100ms'"),
              Not(HasSubstr("launch with")));
  EXPECT_THAT(words_of("sweep --duration 1s --vary link.rtt=50ms,500ms --expect 'rtt.mean < 100ms'"),
              AllOf(HasSubstr("pass in 1 of 2 conditions"), HasSubstr("breakpoint"), Not(HasSubstr("launch")),
                    Not(HasSubstr("BEST"))));
}

TEST_F(Reading, ExplainKnowsANameAsAReportOrARuleSpellsIt) {
  for (const auto& [typed, name] :
       std::vector<std::pair<std::string, std::string>>{{"worst_client.view_lag.p99", "view_lag,"},
                                                        {"entities.drone.missing", "entities_missing,"},
                                                        {"correction_causes.world", "world,"},
                                                        {"Thin-Buffer", "thin_buffer,"},
                                                        {"link.up.loss", "link.loss,"},
                                                        {"messages.loot.latency.p99", "latency,"},
                                                        {"input_delay", "rollback.input_delay,"},
                                                        {"4g-bursty", "4g-bursty,"}})
    EXPECT_THAT(netplay("explain " + typed).out, HasSubstr(name)) << typed;
  expect_refused("explain view_lug", {"view_lag"});
}

}  // namespace
}  // namespace netplay
