// The keys netem, trace and ping_log in a scenario's layers, the profiles, and `netplay fit`.

#include <fmt/format.h>

#include "netem/link/link.h"
#include "netem/text/quantity.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

class LinkLayers : public ProgramTest {
 protected:
  static void write_steady_log() {
    write("data/ping.txt",
          "[1.08] 64 bytes from h: icmp_seq=1 time=80 ms\n[2.08] 64 bytes from h: icmp_seq=2 time=80 ms\n");
  }
};

TEST_F(LinkLayers, NetemReplacesTheLinkAndOtherFlagsGoOverIt) {
  const Json result =
      play(R"({"link": {"profile": "awful"}, "bots": [{"link": {"delay": "1s"}}]})",
           "--duration 2s --set link.corrupt=100% --set link.down.corrupt=0 --netem 'delay 7ms' --set link.profile=4g");
  EXPECT_EQ(result.at_path("link.down.delay.min"), Json(7));
  EXPECT_EQ(result.at_path("link.down.delay.max"), Json(7));
  EXPECT_EQ(result.at_path("link.down.dropped.loss"), Json(0));
  EXPECT_EQ(result.at_path("link.up.dropped.corrupt"), result.at_path("link.up.sent"));
  EXPECT_EQ(json("link --netem 'loss gemodel 50%' --loss 0").at_path("link.up.dropped.loss"), Json(0));
  EXPECT_THAT(netplay("link --netem 'rate 1mbps'").err, testing::HasSubstr("8Mbit/s"));
}

TEST_F(LinkLayers, APingLogTakesThePlaceOfEarlierDelayButNotOfThatBesideIt) {
  write_steady_log();
  EXPECT_EQ(json("--duration 2s --set link.ping_log=data/ping.txt").at_path("link.up.delay.max"), Json(40));
  EXPECT_EQ(json("--duration 2s --delay 5ms --set link.ping_log=data/ping.txt").at_path("link.up.delay.max"), Json(45));
}

TEST_F(LinkLayers, AResolvedScenarioGivesTheSameResult) {
  write_steady_log();
  write("data/trace", "3\n7\n");
  write("data/mine.json", R"({"link": {"trace": "trace", "up": {"ping_log": "ping.txt"}}})");
  const Json first =
      play(R"({"duration": 5, "players": 5, "link": {"netem": "delay 40ms 10ms loss gemodel 2% 30%", "corrupt": "2%"},
      "bots": [{}, {"link": "data/mine.json"}, {"link": {"down": {"netem": "rate 200kbit"}}}, {"link": {"netem": null}},
               {"link": {"ping_log": "data/ping.txt", "jitter": "3ms"}}],
      "events": [{"at": 1, "for": 1, "type": "link", "link": {"netem": "delay 90ms"}},
                 {"at": 3, "for": 1, "type": "link", "players": [0], "link": {"trace": "data/trace"}}]})");
  write("data/again.json", write_json(first["scenario"]));
  EXPECT_EQ(json("data/again.json"), first);
}

TEST_F(LinkLayers, AFileThatALinkReadsIsNeverReplaced) {
  write("trace.json", "5\n");
  write("log.json", R"({"round_trips": [{"lost": "false", "delay": {"rtt": 5}}]})");
  expect_refused("link --set link.trace=trace.json --out trace.json", {"is an input"});
  expect_refused("--set link.up.ping_log=log.json --out log.json", {"is an input"});
  expect_refused("fit log.json --out log.json", {"is an input"});
}

TEST_F(LinkLayers, TheEnginesProfilesHaveTheirFigures) {
  for (const auto& [name, figures] : std::vector<std::pair<std::string, std::string>>{{"unity-broadband", "32/12/2"},
                                                                                      {"unity-fiber", "10/1/0"},
                                                                                      {"unity-cable", "25/5/0"},
                                                                                      {"unity-dsl", "30/10/0"},
                                                                                      {"unity-satellite", "100/10/0"},
                                                                                      {"unity-congested", "50/50/1"},
                                                                                      {"unity-2g", "520/50/7"},
                                                                                      {"unity-3g", "360/30/7"},
                                                                                      {"unity-4g", "100/20/4"},
                                                                                      {"unity-5g", "30/20/4"},
                                                                                      {"unreal-average", "45/15/1"},
                                                                                      {"unreal-bad", "150/50/5"}}) {
    const Json asked = json("link --packets 1 --link " + name)["asked"]["up"];
    EXPECT_EQ(fmt::format("{}/{}/{}", asked["delay_ms"].number(), asked["jitter_ms"].number(),
                          asked["loss_percent"].number()),
              figures)
        << name;
    const Json keys = json("link --packets 1 --link " + name).at_path("scenario.link");
    EXPECT_EQ(keys["keep_order"], name.starts_with("unity") ? Json(false) : Json()) << name;
  }
}

// Unity's simulator gives each packet its own delay, here evenly from 0 to 100 ms, and loses 1%.
TEST_F(LinkLayers, UnitysPacketsOvertakeEachOther) {
  constexpr double kGapMillis = 1000.0 / 60;
  double overtaken = 0;
  for (int step = 0; step < 1000; ++step) {
    const double delay_ms = (step + 0.5) / 10;
    double stays_ahead = 1;
    for (int later = 1; later * kGapMillis < delay_ms; ++later)
      stays_ahead *= 1 - 0.99 * (delay_ms - later * kGapMillis) / 100;
    overtaken += (1 - stays_ahead) / 1000;
  }
  ASSERT_NEAR(overtaken, 0.45, 0.01);
  const Json link = json("link --link unity-congested --packet-rate 60 --packets 100000").at_path("link.up");
  EXPECT_NEAR(link.at_path("delay.mean").number(), 50, 0.4);
  EXPECT_NEAR(link["reordered"].number() / link["delivered"].number(), overtaken, 0.007);
}

TEST_F(LinkLayers, OrderIsKeptUnlessTheLatestLayerThatSaysSoTurnsItOff) {
  write("ping.txt", "[1.0] 64 bytes from h: icmp_seq=1 time=200 ms\n[1.0] 64 bytes from h: icmp_seq=2 time=20 ms\n");
  const std::string log = " --set link.ping_log=ping.txt --set link.ping_log_interval=100ms";
  for (const auto& [flags, reorders] :
       std::vector<std::pair<std::string, bool>>{{"--delay 50ms --jitter 20ms", false},
                                                 {"--delay 50ms --jitter 20ms --set link.keep_order=false", true},
                                                 {"--link unity-4g --jitter 10ms", true},
                                                 {"--link unity-4g --set link.keep_order=true", false},
                                                 {"--link unity-4g --set link.up.profile=4g", false},
                                                 {"--netem 'delay 50ms 20ms' --set link.keep_order=true", false},
                                                 {"--netem 'delay 50ms' --jitter 20ms", false},
                                                 {"--link unity-4g" + log, false},
                                                 {"--set link.keep_order=false" + log, true}}) {
    const Json link = json("link --packet-rate 200 --packets 2000 " + flags).at_path("link.up");
    EXPECT_EQ(link["reordered"].number() > 0, reorders) << flags;
  }
  EXPECT_THAT(netplay("--duration 1s --link unity-4g").out, testing::HasSubstr("keep_order false"));
}

// A client may be simulated behind the host by its link's least delay, but not once `reorder` is above 0.
TEST_F(LinkLayers, OvertakingGivesTheSameFiguresWhetherOrNotClientsTrailTheHost) {
  const std::string run = "--duration 10s --link unity-2g";
  const Json trailing = json(run);
  EXPECT_GT(trailing.at_path("link.up.reordered").number(), 0);
  EXPECT_EQ(trailing["metrics"], json(run + " --set link.reorder=0.000001%")["metrics"]);
}

TEST_F(LinkLayers, ClientsShareTheHostsUplink) {
  const Json result =
      json("--players 16 --duration 20s --link perfect --set host.bandwidth=100kbit/s --set host.queue_packets=20");
  const double offered_kbit = result.at_path("traffic.down.wire_bytes").number() * 8 / 1000;
  const double carried = result.at_path("link.down.delivered").number() / result.at_path("link.down.sent").number();
  EXPECT_GT(result.at_path("link.down.dropped.host_queue").number(), 0);
  EXPECT_NEAR(carried, 100 * 20 / offered_kbit, 0.1 * carried + 0.05);
  EXPECT_EQ(result.at_path("link.up.dropped.host_queue"), Json(0));
}

TEST_F(LinkLayers, WarnsOfASettingThatDoesNothingOrIsApproximate) {
  write_steady_log();
  for (const auto& [flags, cure, warning] : std::vector<std::array<std::string, 3>>{
           {"--burst 200ms", "--loss 1%", "link.burst does nothing"},
           {"--set link.reorder=5%", "--delay 5ms", "link.reorder does nothing"},
           {"--delay 5ms --set link.distribution=normal", "--jitter 1ms", "link.distribution does nothing"},
           {"--set link.ping_log_interval=20ms", "--set link.ping_log=data/ping.txt", "no link.ping_log"},
           {"--netem 'delay 10ms slot 30ms'", "--delay 0ms", "off by up to 30ms"}}) {
    EXPECT_THAT(netplay("link --packets 1 " + flags).err, testing::HasSubstr(warning));
    const Outcome cured = netplay(fmt::format("link --packets 1 {} {}", flags, cure));
    EXPECT_EQ(cured.code, 0) << flags;
    EXPECT_THAT(cured.err, testing::Not(testing::HasSubstr(warning)));
  }
}

TEST_F(LinkLayers, ALogWithoutStampsIsReplayedAtTheIntervalGiven) {
  write("ping.txt", "Reply from 192.0.2.1: bytes=32 time=2ms TTL=51\nRequest timed out.\n");
  const std::string replay = "link --packets 20000 --packet-rate 100 --set link.ping_log=ping.txt";
  EXPECT_THAT(netplay(replay).err, testing::HasSubstr("link.ping_log_interval"));
  EXPECT_EQ(netplay(replay + " --set link.ping_log_interval=50ms").err, "");
  // A lost probe takes 1 s of packets with it, or 50 ms.
  EXPECT_EQ(json(replay).at_path("link.up.mean_burst"), Json(100));
  EXPECT_EQ(json(replay + " --set link.ping_log_interval=50ms").at_path("link.up.mean_burst"), Json(5));
}

TEST_F(LinkLayers, ARecordingGivenAsAProfileIsPointedToItsKey) {
  write_steady_log();
  write("lte.down", "3\n7\n");
  write("irtt.json", R"({"round_trips": []})");
  for (const std::string file : {"data/ping.txt", "lte.down", "irtt.json"})
    expect_refused("--link " + file, {file, "netplay fit", "link.ping_log", "link.trace"});
}

TEST(TraceStart, DiffersBySeedAndNotByDirection) {
  const auto plan = std::make_shared<LinkPlan>();
  plan->phases[0].settings.trace = std::make_shared<CapacityTrace>(CapacityTrace{{1000}});
  const auto first_wait_ms = [&](std::uint64_t seed, Direction direction) {
    Link link({plan, seed, direction});
    link.send(0, {}, 100);
    return to_millis(link.next_arrival_ns());
  };
  // With one chance a second, an even start waits half a second on average, give or take 289 ms / sqrt(1000).
  double sum_ms = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    EXPECT_EQ(first_wait_ms(seed, Direction::kDown), first_wait_ms(seed, Direction::kUp));
    sum_ms += first_wait_ms(seed, Direction::kDown);
  }
  EXPECT_NEAR(sum_ms / 1000, 500, 30);
}

class LinkFit : public ProgramTest {
 protected:
  /// Pings ten times a second across a link.
  static void write_log_of(const LinkSettings& settings) {
    const auto plan = std::make_shared<LinkPlan>();
    plan->phases[0].settings = settings;
    BothWays<Link> links{Link({plan, 7, Direction::kDown}), Link({plan, 7, Direction::kUp})};
    std::string log = "PING host (192.0.2.1) 56(84) bytes of data.\n";
    for (Nanos probe = 1; probe <= 40'000; ++probe) {
      const Nanos sent_ns = probe * 100 * kMillisecond;
      if (!links.up.send(sent_ns, {}, 84) || !links.down.send(links.up.deliver().arrives_ns, {}, 84)) continue;
      const Nanos back_ns = links.down.deliver().arrives_ns;
      log += fmt::format("[{:.6f}] 64 bytes from h: icmp_seq={} ttl=9 time={:.1f} ms\n", to_seconds(back_ns), probe,
                         to_millis(back_ns - sent_ns));
    }
    write("ping.txt", log);
  }
};

TEST_F(LinkFit, FindsTheLinkThatMadeTheLog) {
  LinkSettings settings;
  settings.delay_ns = 30 * kMillisecond;
  settings.jitter_ns = 8 * kMillisecond;
  settings.jitter_shape = JitterShape::kPareto;
  settings.loss.probability = 0.05;
  settings.burst_ns = 300 * kMillisecond;
  write_log_of(settings);
  const Json fit = json("fit ping.txt --out fit.json");
  EXPECT_NEAR(to_millis(parse_time(fit["link"]["delay"].text())), 30, 0.5);
  EXPECT_NEAR(to_millis(parse_time(fit["link"]["jitter"].text())), 8, 0.5);
  EXPECT_EQ(fit["link"]["distribution"], Json("pareto"));
  EXPECT_NEAR(parse_quantity(fit["link"]["loss"].text(), Dimension::kPercent) / 100, 0.05, 0.007);
  EXPECT_NEAR(to_millis(parse_time(fit["link"]["burst"].text())), 300, 40);
  for (const char* path : {"loss_percent", "mean_burst", "rtt.p50", "rtt.p95"})
    EXPECT_NEAR(fit["fitted"].at_path(path).number() / fit["observed"].at_path(path).number(), 1, 0.05) << path;
  EXPECT_EQ(fit["notes"], Json::list());
  EXPECT_NEAR(json("link --link fit.json").at_path("asked.down.delay_ms").number(), 30, 0.5);
}

TEST_F(LinkFit, FindsNoBurstInIndependentLoss) {
  LinkSettings settings;
  settings.delay_ns = 20 * kMillisecond;
  settings.loss.probability = 0.1;
  write_log_of(settings);
  const Json link = json("fit ping.txt")["link"];
  EXPECT_FALSE(link.has("burst"));
  EXPECT_EQ(link["delay"], Json("20ms"));
  EXPECT_EQ(link["jitter"], Json("0ms"));
}

TEST_F(LinkFit, KeepsTheMedianWhenProbesAreCloserThanTheJitter) {
  std::string log;
  // 30 to 130 ms, evenly.
  for (int probe = 0; probe < 1010; ++probe)
    log += fmt::format("Reply from 192.0.2.1: bytes=32 time={}ms TTL=51\n", 30 + probe * 37 % 101);
  write("ping.txt", log);
  json("fit ping.txt --interval 10ms --out fit.json");
  const Json link = json("link --packet-rate 100 --link fit.json")["link"];
  EXPECT_NEAR(link.at_path("up.delay.p50").number() + link.at_path("down.delay.p50").number(), 80, 3);
}

TEST_F(LinkFit, ShowsAnOutageThatTheFitLacks) {
  std::string log;
  for (int probe = 0; probe < 3000; ++probe) {
    const bool lost = probe % 30 == 15 || (probe >= 1000 && probe < 1100);
    log += lost ? "Request timed out.\n" : "Reply from 192.0.2.1: bytes=32 time=40ms TTL=51\n";
  }
  write("ping.txt", log);
  EXPECT_THAT(netplay("fit ping.txt --interval 100ms").out,
              has_match("longest loss burst +10 s(.|\n)*longest outages.*link.ping_log"));
}

TEST_F(LinkFit, TakesTheDirectionOfLossFromIrtt) {
  Json log;
  for (int probe = 0; probe < 1000; ++probe) {
    const char* answered_or_down = probe % 100 == 5 ? "true_down" : "false";
    log.slot("round_trips")
        .push(Json::object(
            {{"lost", probe % 5 == 2 ? "true_up" : answered_or_down}, {"delay", Json::object({{"rtt", 4e7}})}}));
  }
  write("irtt.json", write_json(log));
  json("fit irtt.json --out fit.json");
  // 200 of 1,000 are lost on the way up, and 10 of the other 800 on the way down.
  const Json asked = json("link --packets 1 --link fit.json")["asked"];
  EXPECT_EQ(asked.at_path("up.loss_percent"), Json(20));
  EXPECT_EQ(asked.at_path("down.loss_percent"), Json(1.25));
}

TEST_F(LinkFit, TakesExactPercentilesFromTheLog) {
  std::string log;
  for (const int millis : {603, 597, 601, 600, 599, 602, 598})
    log += fmt::format("Reply from 192.0.2.1: bytes=32 time={}ms TTL=51\n", millis);
  write("ping.txt", log);
  const Json fit = json("fit ping.txt");
  EXPECT_EQ(fit.at_path("observed.rtt.p50"), Json(600));
  EXPECT_EQ(fit.at_path("observed.rtt.p95"), Json(603));
  EXPECT_NEAR(fit.at_path("fitted.rtt.p50").number(), 600, 0.1);
}

TEST_F(LinkFit, ReadsWhatPowerShellSavesAndNamesABadLine) {
  std::string utf16 = "\xff\xfe";
  for (const char letter : std::string("Reply from 192.0.2.1: bytes=32 time=80ms TTL=51\r\nRequest timed out.\r\n"))
    utf16 += {letter, '\0'};
  write("ping.txt", utf16);
  EXPECT_THAT(netplay("fit ping.txt").out, has_match("2 probes.*1 lost(.|\n)*median +80 ms +80 ms"));
  write("bad.txt", "Request timed out.\nwhat?\n");
  expect_refused("fit bad.txt --out fit.json", {"bad.txt: line 2"});
}

}  // namespace
}  // namespace netplay
