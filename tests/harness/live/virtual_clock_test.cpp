// Real programs on the virtual clock. Their figures are exact, so each expected value here comes from arithmetic.

#include <set>

#include "harness/live/run_trace.h"
#include "tests/support/own_game.h"

namespace netplay {
namespace {

class OnVirtualClock : public OwnGameTest {
 protected:
  static std::string program(const std::string& name = "ticker") {
    return folder_of(NETPLAY_PROGRAM) + "/tests/" + name;
  }
  static std::string game(const std::string& client, const std::string& protocol = "udp") {
    return fmt::format(" --clock virtual --protocol {0} --server '{1} server {0} {{port}}' --client '{2}' ", protocol,
                       program(), client);
  }
  static std::string ticker(const std::string& way = "nanosleep", const std::string& protocol = "udp") {
    return game(fmt::format("{} client {} {{port}} {{player}} {}", program(), protocol, way), protocol);
  }
  static inline const std::string clean = " --players 2 --duration 3s --link perfect --rtt 80ms ";
};

class WayOfWaiting : public OnVirtualClock, public testing::WithParamInterface<const char*> {};

TEST_P(WayOfWaiting, TakesItsVirtualTime) {
  const Json result = result_of("live" + clean + ticker(GetParam()));
  // A wait ends 1 µs late.
  EXPECT_NEAR(figure(result, "up_silence.max"), 20, 0.0011);
  EXPECT_EQ(figure(result, "up_packet_rate.mean"), 50);
  for (const char* name : {"input_delay.min", "input_delay.max"}) EXPECT_NEAR(figure(result, name), 40, 0.002) << name;
}

INSTANTIATE_TEST_SUITE_P(Each, WayOfWaiting,
                         testing::Values("nanosleep", "usleep", "absolute", "thrd_sleep", "poll", "ppoll", "select",
                                         "pselect", "epoll", "epoll_pwait2", "sigtimedwait", "condition",
                                         "clock_condition", "semaphore", "mutex", "rwlock", "join", "futex", "timerfd",
                                         "setitimer", "timer_signal", "timer_thread", "thread", "child", "fork",
                                         "profiled"),
                         [](const auto& way) { return std::string(way.param); });

// The kernel rounds a socket's timeout up to its own ticks, which last up to 10 ms, and those divide 20 ms.
TEST_F(OnVirtualClock, ASocketTimeoutIsVirtual) {
  EXPECT_NEAR(figure(result_of("live" + clean + ticker("socket_timeout")), "up_silence.max"), 20, 0.01);
}

TEST_F(OnVirtualClock, ALoopThatSpinsOvershootsByAQuarterOfAMillisecondAtMost) {
  for (const char* way : {"spin", "polling", "raw_clock"}) {
    const Json result = result_of("live --players 1 --duration 1s --set warmup=0.1s --link perfect" + ticker(way));
    EXPECT_GE(figure(result, "up_silence.max"), 20) << way;
    EXPECT_LE(figure(result, "up_silence.max"), 20.252) << way;
  }
}

TEST_F(OnVirtualClock, AScriptAndItsChildrenAreOnTheClock) {
  write("client.sh", fmt::format("sleep 1\necho | cat\n({} client udp $1 $2 poll &)\nsleep 1000\n", program()));
  EXPECT_EQ(figure(result_of("live" + clean + game("sh client.sh {port} {player}")), "up_packet_rate.mean"), 50);
}

TEST_F(OnVirtualClock, NoPacketOfABurstIsLostOutsideTheLink) {
  const Json result = result_of("live --players 1 --duration 2s --set warmup=1s --link perfect" + ticker("burst"));
  EXPECT_EQ(result.at_path("traffic.up.packets"), 5000 + 2 * 50);
}

TEST_F(OnVirtualClock, ProbesThatWaitInABufferGiveTheSameDelays) {
  EXPECT_NEAR(figure(result_of("live" + clean + ticker("buffered")), "input_delay.max"), 40, 0.002);
}

TEST_F(OnVirtualClock, ASeedGivesTheSameResultAtAnyNumberOfJobs) {
  const std::string command = "live --players 3 --duration 5s --link 4g-bursty --repeat 3" + ticker();
  const Json first = result_of(command + "--jobs 1");
  EXPECT_EQ(first, result_of(command + "--jobs 3"));
  EXPECT_NE(first["metrics"], result_of(command + "--seed 9")["metrics"]);
  EXPECT_EQ(first["live"]["clock"], "virtual");
  expect_exit(0, command, {"virtual: computing took no time"});
}

TEST_F(OnVirtualClock, RandomNumbersComeFromTheSeedAndDifferBetweenPrograms) {
  write("client.sh", fmt::format("{0} random\n{0} random\nexec {0} client udp $1 $2\n", program()));
  const auto numbers = [&](int seed) {
    expect_exit(0, fmt::format("live {} --seed {} --logs logs", clean, seed) + game("sh client.sh {port} {player}"));
    std::vector<std::string> lines;
    const std::string text = read("logs/client-0.log") + read("logs/client-1.log");
    for (const std::string_view line : split(text, '\n'))
      if (line.starts_with("random")) lines.emplace_back(line);
    return lines;
  };
  std::vector<std::string> all = numbers(1);
  EXPECT_EQ(all, numbers(1));
  std::ranges::copy(numbers(2), std::back_inserter(all));
  // There are two seeds, two clients, two processes in each, and five sources.
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 2 * 2 * 2 * 5);
}

TEST_F(OnVirtualClock, CheckShowsTheFirstProbeThatDiffers) {
  // Both clients send 50 commands a second for 2 s of warm-up and 3 s, and the server answers each.
  expect_exit(0, "check" + clean + ticker(), {"gave the same 1,0"});
  expect_exit(1, "check" + clean + ticker("pid"),
              {"the warm-up ends at 0 s", "Run 1: client 0 printed", "\"command\":0", "figures differ"});
  expect_exit(2, "check --server a --client b", {"--clock virtual"});
}

TEST(RunTraces, ALongIdMayDifferButAFieldOfTheSameNameMayNot) {
  const auto trace_of = [](int field, int id) {
    RunTrace trace;
    trace.add_output(
        0, "the server", 0,
        fmt::format(R"(@netplay {{"type":"state","fields":{{"entity":{}}},"entity":{}}}{})", field, id, '\n'));
    return trace;
  };
  RunTrace first = trace_of(1000, 5000);
  RunTrace other_id = trace_of(1000, 6000);
  RunTrace other_field = trace_of(2000, 5000);
  EXPECT_FALSE(first.first_difference(other_id));
  EXPECT_TRUE(first.first_difference(other_field));
}

TEST(RunTraces, ABraceInANameDoesNotChangeWhatIsAnId) {
  const auto differ = [](const std::string& start, const std::string& end) {
    RunTrace first;
    RunTrace second;
    first.add_output(0, "the server", 0, "@netplay " + start + "1000" + end + "\n");
    second.add_output(0, "the server", 0, "@netplay " + start + "2000" + end + "\n");
    return first.first_difference(second).has_value();
  };
  EXPECT_TRUE(differ(R"({"fields":{"a}":1,"entity":)", "}}"));
  EXPECT_FALSE(differ(R"({"fields":{"a\"{":1},"entity":)", "}"));
}

TEST_F(OnVirtualClock, OneRunShowsARegressionOnlyIfTheGameRepeats) {
  const std::string slower =
      "live --players 2 --duration 3s --link perfect --rtt 90ms --baseline old.json --tolerance off --tolerance "
      "input_delay=5%";
  expect_exit(0, "live" + clean + "--out old.json" + ticker());
  EXPECT_EQ(parse_json(read("old.json"), "")["live"]["repeats"], true);
  expect_exit(1, slower + ticker(), {"input_delay"});
  expect_exit(0, "live" + clean + "--out old.json" + ticker("pid"), {"other figures when it played the same seed"});
  expect_exit(0, slower + ticker("pid"), {"PASS?", "gives other figures each time"});
}

TEST_F(OnVirtualClock, AProgramThatEscapesIsNamedWithTheReason) {
  const std::string words = " client udp {port} {player}";
  for (const auto& [flags, reason] : std::vector<std::pair<std::string, std::string>>{
           {game(program("static_ticker") + words), "(static_ticker) is statically linked"},
           {game("env " + program("static_ticker") + words), "statically linked"},
           {game("env -i " + program() + words), "without LD_PRELOAD"},
           {ticker("raw_sleep"), "(ticker) waits for real time in nanosleep"},
           {ticker("raw_timerfd") + "--duration 20min", "woken by something that runs in real time"},
           {ticker("slow_stamps") + "--duration 10s", "keeps its own time"},
#ifdef __x86_64__
           {ticker("cycles") + "--duration 5s", "cycle counter"},
#endif
           {ticker("corked", "tcp"), "corked"},
           {ticker("copied_timerfd"), "duplicates a timerfd"},
           {ticker("busy") + "--start-timeout 0.5s", "never goes idle"},
           {ticker("flood") + "--start-timeout 1s", "never goes idle"}})
    expect_exit(3, "live --players 1" + flags, {"client 0", reason, "--clock real"});
  expect_exit(3, "sweep --across link.loss=0%,1%" + ticker("raw_sleep"), {"--clock real"});
  expect_exit(3, "breakpoint --range link.loss=0..9 --expect 'inputs_lost<5'" + ticker("raw_sleep"), {"--clock real"});
  expect_exit(2, "live --server a --client b --clock fast", {"real or virtual"});
}

TEST_F(OnVirtualClock, AProgramThatExitsIsReportedAtItsVirtualTime) {
  expect_exit(0, "live --players 1 --set warmup=0s" + game("timeout 7.5 " + program() + " client udp {port} 0"),
              {"client 0 exited with code 124 at 7.5 s"});
  expect_exit(3, "live" + game("./absent"), {"cannot run"});
}

TEST_F(OnVirtualClock, NaglesAlgorithmWaitsForAnAcknowledgementAcrossTheLink) {
  const auto run = [&](const char* way) {
    return result_of("live --players 1 --duration 24s --link perfect --rtt 200ms --set accept=unserved_client" +
                     ticker(way, "tcp"));
  };
  EXPECT_NEAR(figure(run("nodelay"), "input_delay.max"), 100, 0.002);
  // A segment leaves every 240 ms: a round trip, and 40 ms for a delayed ACK. A command waits half of that on average.
  EXPECT_NEAR(figure(run("nagle"), "input_delay.mean"), 100 + 240 / 2.0, 10.01);
  // The second half of a command leaves at once, or only when the first half has been acknowledged.
  EXPECT_NEAR(figure(run("two_writes"), "input_delay.mean"), 100, 0.002);
  EXPECT_NEAR(figure(run("two_writes_nagle"), "input_delay.mean"), 240 + 100, 0.002);
  // Turning TCP_NODELAY on and off again sends what is held.
  EXPECT_NEAR(figure(run("two_writes_flush"), "input_delay.mean"), 100, 0.002);
  // Bytes that went through stdio must not shift where later writes end.
  EXPECT_EQ(figure(run("stdio_first"), "up_packet_rate.mean"), 50);
}

TEST_F(OnVirtualClock, ShardsOfASweepOverConditionsGiveTheWholeSweep) {
  const std::string sweep =
      "sweep --across link.rtt=40ms,300ms --expect 'input_delay.mean < 100ms' --link perfect --duration 2s --repeat "
      "auto" +
      ticker();
  expect_exit(1, sweep + "--out whole.json",
              {"ok    link.rtt=40ms", "input_delay.mean < 100ms: 20 ms", "FAIL  link.rtt=300ms", "virtual"});
  for (const int shard : {1, 2}) expect_exit(0, sweep + fmt::format("--shard {0}/2 --out {0}.json", shard));
  expect_exit(1, "merge 1.json 2.json --out merged.json");
  EXPECT_EQ(read("merged.json"), read("whole.json"));
}

TEST_F(OnVirtualClock, ASearchFindsTheRoundTripAtWhichARuleFails) {
  const std::string search =
      "breakpoint --range link.rtt=0ms..1s --expect 'input_delay.max < 122ms' --link perfect --duration 1s" + ticker();
  const Json found = result_of(search)["ranges"].items().at(0);
  EXPECT_EQ(found["holds_at"], 240);
  EXPECT_EQ(found["fails_at"], 250);
  expect_exit(0, search, {"netplay live ", "--clock virtual", "--set link.rtt=250ms"});
  expect_exit(2, "breakpoint --range send_rate=10..20 --expect 'input_delay.max < 1s'" + ticker(), {"does nothing"});
}

}  // namespace
}  // namespace netplay
