#include <filesystem>

#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::HasSubstr;
using testing::Not;
using CommandLine = ProgramTest;

TEST_F(CommandLine, SizeAddsHeadersAndMultipliesByTheRate) {
  const Json size = json("size --elements 7 --element-size 6 --overhead 5 --ip-header 24 --rate 45 --players 3");
  const int packet_bytes = 7 * 6 + 5 + 8 + 24;
  EXPECT_EQ(size["payload_bytes"], 42);
  EXPECT_EQ(size["packet_bytes"], packet_bytes);
  EXPECT_EQ(size["packet_bits"], 8 * packet_bytes);
  EXPECT_EQ(size["bytes_per_second"], packet_bytes * 45 * 3);
  EXPECT_EQ(size["bits_per_second"], packet_bytes * 45 * 3 * 8);
  EXPECT_EQ(size["bytes_per_minute"], packet_bytes * 45 * 3 * 60);
}

TEST_F(CommandLine, SizeLosesAMessageWithAnyFragment) {
  const Json size = json("size --payload 6kB --loss 4%");
  EXPECT_EQ(size["fragments"], 5);
  EXPECT_NEAR(size["message_loss"].number(), 100 * (1 - std::pow(0.96, 5)), 1e-6);
}

TEST_F(CommandLine, SizeOfAScenarioNamesItsFields) { EXPECT_THAT(netplay("size starter").out, HasSubstr("health")); }

TEST_F(CommandLine, InitWritesAScenarioThatPassesAndNeverOverwrites) {
  ASSERT_EQ(netplay("init").code, 0);
  EXPECT_EQ(netplay("check scenario.json").code, 0);
  EXPECT_EQ(netplay("scenario.json").code, 0);
  write("mine.json", "{}");
  expect_refused("init mine.json", {"mine.json", "exists"});
  EXPECT_EQ(read("mine.json"), "{}");
}

TEST_F(CommandLine, InitNamesASchemaOnlyIfThereIsOne) {
  ASSERT_EQ(shell("mkdir -p 'my prefix/bin' && cp '" NETPLAY_PROGRAM "' 'my prefix/bin'").code, 0);
  const auto schema_in_new = [](const std::string& path) {
    EXPECT_EQ(shell("'my prefix/bin/netplay' init " + path + " && netplay check " + path).code, 0);
    return parse_json(read(path), path)["$schema"];
  };
  EXPECT_TRUE(schema_in_new("a.json").is_null());
  write("my prefix/share/netplay/scenario.schema.json", "{}");
  EXPECT_THAT(schema_in_new("b.json").text(),
              testing::MatchesRegex("file:///.*/my%20prefix/share/netplay/scenario.schema.json"));
  write("scenario.schema.json", "{}");
  EXPECT_EQ(schema_in_new("c.json").text(), "./scenario.schema.json");
}

TEST_F(CommandLine, HelpNamesEveryFileExtensionOfOut) {
  EXPECT_THAT(netplay("--help").out, HasSubstr(".pcap or .log"));
}

TEST_F(CommandLine, CheckReportsEveryBadFile) {
  write("a.json", R"({"plyers": 2})");
  write("b.json", R"({"seed": -1})");
  expect_refused("check a.json b.json", {"a.json", "players", "b.json", "seed"});
}

TEST_F(CommandLine, ListNamesWhatIsBuiltIn) {
  for (const auto& [what, name] : {std::pair{"scenarios", "jump-jitter"},
                                   {"profiles", "awful"},
                                   {"presets", "quake3"},
                                   {"transports", "enet"},
                                   {"behaviors", "sniper"},
                                   {"metrics", "view_lag"}}) {
    EXPECT_THAT(netplay(std::string("list ") + what).out, HasSubstr(name));
  }
  expect_refused("list presest", {"presets"});
}

TEST_F(CommandLine, HelpAndVersionGoToStandardOutput) {
  for (const std::string command : {"", "run", "size", "init", "list", "check"}) {
    const Outcome help = netplay(command + " --help");
    EXPECT_EQ(help.code, 0) << command;
    EXPECT_THAT(help.out, testing::AllOf(HasSubstr("Usage: netplay"), HasSubstr(command)));
    EXPECT_EQ(help.err, "");
  }
  EXPECT_THAT(netplay("--version").out, HasSubstr(json("--duration 1s")["netplay"].text()));
}

TEST_F(CommandLine, BadFlagsAreRefusedWithTheRightOnes) {
  expect_refused("--latency 50", {"--delay", "--rtt"});
  expect_refused("--plaers 3", {"--players"});
  expect_refused("--loss 101%", {"--loss", "100"});
  expect_refused("--rtt 40 --delay 20", {"rtt", "delay"});
  expect_refused("--set inputs.redundency=2", {"redundancy"});
  expect_refused("--expect 'veiw_lag.max < 1'", {"view_lag"});
  expect_refused("--out result.docx", {".json"});
  expect_refused("jump-jiter", {"jump-jitter"});
}

TEST_F(CommandLine, TheUsageLineDecidesHowManyOperandsAreAccepted) {
  expect_refused("compare a.json", {"missing", "OLD NEW"});
  expect_refused("compare a.json b.json c.json", {"'c.json'", "too many"});
  expect_refused("merge", {"missing", "SHARD..."});
  expect_refused("size starter battle", {"'battle'", "too many"});
  expect_refused("schema extra", {"'extra'", "too many"});
}

TEST_F(CommandLine, OutHoldsTheJsonEvenWhenARuleFails) {
  const std::string flags = "--duration 2s --expect 'rtt.mean < 5ms'";
  const Outcome outcome = netplay(flags + " --out r.json");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("rtt.mean < 5ms"));
  EXPECT_EQ(read("r.json"), netplay(flags + " --json").out);
}

TEST_F(CommandLine, BadInputWritesNothingAndAnOutputNeverReplacesAnInput) {
  expect_refused("--players 0 --out r.json", {"players"});
  EXPECT_FALSE(std::filesystem::exists("r.json"));
  write("s.json", "{}");
  expect_refused("s.json --out ./s.json", {"s.json"});
  EXPECT_EQ(read("s.json"), "{}");
}

TEST_F(CommandLine, AReportFitsOneScreen) {
  const auto lines = [](const std::string& text) { return std::count(text.begin(), text.end(), '\n'); };
  EXPECT_LE(lines(netplay("--players 4 --loss 5%").out), 38);
  EXPECT_LE(lines(netplay("battle --duration 3s").out), 52);
}

TEST_F(CommandLine, AReportRoundsRatesAndCountsInTheSingular) {
  EXPECT_THAT(netplay("--preset source --duration 1s").out, HasSubstr("tick 66.67 Hz"));
  EXPECT_THAT(netplay("--preset quake3 --duration 1s").out, HasSubstr("buffer 1 snapshot,"));
}

TEST_F(CommandLine, AFailedWriteExitsThree) { EXPECT_EQ(shell("netplay --duration 1s >/dev/full").code, 3); }

TEST_F(CommandLine, ColourNeedsATerminalAndNoNoColor) {
  const auto on_terminal = [](const std::string& environment) {
    return shell("env -u NO_COLOR TERM=xterm " + environment + " script -qec 'netplay --duration 1s' /dev/null").out;
  };
  EXPECT_THAT(on_terminal(""), HasSubstr("\x1b["));
  EXPECT_THAT(on_terminal("NO_COLOR=1"), testing::AllOf(HasSubstr("view"), Not(HasSubstr("\x1b["))));
  EXPECT_THAT(shell("TERM=xterm netplay --duration 1s").out,
              testing::AllOf(HasSubstr("view"), Not(HasSubstr("\x1b["))));
}

}  // namespace
}  // namespace netplay
