// The proxy and --realtime, on real sockets. A loaded machine makes things late, so only earliness is asserted tightly.

#include <fmt/format.h>

#include <map>

#include "netem/real/session_meter.h"
#include "tests/netem/real/loopback.h"

namespace netplay {
namespace {

using testing::HasSubstr;

class ProxyTest : public ProgramTest {
 protected:
  /// Returns the port from which the server heard the client.
  int echo(const LoopbackSocket& client, const RunningProxy& proxy, const std::string& bytes) const {
    client.send(proxy.port, bytes);
    const LoopbackSocket::Datagram heard = server.receive();
    EXPECT_EQ(heard.bytes, bytes);
    server.send(heard.from_port, bytes + "!");
    EXPECT_EQ(client.receive().bytes, bytes + "!");
    return heard.from_port;
  }

  LoopbackSocket server;
  LoopbackSocket first;
  LoopbackSocket second;
};

TEST_F(ProxyTest, EachClientHasItsOwnSocketAndFigures) {
  RunningProxy proxy(server.port(),
                     "--expect 'worst_client.up_packet_size.max < 1000' --expect 'up_packet_size.min >= 28'");
  const int seen_at = echo(first, proxy, "");
  EXPECT_NE(echo(second, proxy, std::string(60'000, 'x')), seen_at);
  EXPECT_EQ(echo(first, proxy, "hello"), seen_at);
  const Json report = proxy.report(1);
  EXPECT_EQ(report.at_path("proxy.listen").text(), fmt::format("127.0.0.1:{}", proxy.port));
  const Json& client = report["clients"].items().at(0);
  EXPECT_EQ(client["address"].text(), fmt::format("127.0.0.1:{}", first.port()));
  EXPECT_EQ(client.at_path("traffic.up.wire_bytes"), Json(28 + 33));
  EXPECT_EQ(client.at_path("traffic.down.wire_bytes"), Json(29 + 34));
  EXPECT_EQ(report["expectations"].items().at(0)["value"], Json(60'028));
  EXPECT_EQ(report["expectations"].items().at(0)["client"], Json(1));
  EXPECT_EQ(report["expectations"].items().at(1)["passed"], Json(true));
}

TEST_F(ProxyTest, StandsBetweenTwoPeersThatKnowEachOtherByAddress) {
  const int second_as_seen = LoopbackSocket().port();
  const int first_as_seen = LoopbackSocket().port();
  Background proxy("proxy", fmt::format("'{}' proxy --json --listen {} --to {} --listen {} --to {} --delay 30ms",
                                        NETPLAY_PROGRAM, second_as_seen, second.port(), first_as_seen, first.port()));
  proxy.await_line("listening on");
  // Either of them may speak first.
  const double began_ms = wall_millis();
  second.send(first_as_seen, "from the second");
  EXPECT_EQ(first.receive().from_port, second_as_seen);
  first.send(second_as_seen, "from the first");
  EXPECT_EQ(second.receive().from_port, first_as_seen);
  EXPECT_GE(wall_millis() - began_ms, 60);
  const Json report = parse_json(proxy.finish().out, "the report");
  EXPECT_EQ(report.at_path("traffic.up.payload_bytes"), Json(14));
  EXPECT_EQ(report.at_path("traffic.down.payload_bytes"), Json(15));
  expect_refused("proxy --listen 7101 --to 7001 --listen 7100", {"twice each"});
  expect_refused("proxy --listen 7101 --to 7001 --listen 7100 --to 7101", {"send to itself"});
}

TEST_F(ProxyTest, AfterARebindOnlyTheNewAddressReachesTheClient) {
  RunningProxy proxy(server.port(), R"(--set 'events=[{"type":"rebind","at":"2s"}]')");
  first.send(proxy.port, "before");
  const LoopbackSocket::Datagram before = server.receive();
  LoopbackSocket::Datagram after = before;
  for (const double until_ms = wall_millis() + kPatienceMillis;
       after.from_ip == before.from_ip && wall_millis() < until_ms;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    first.send(proxy.port, "again");
    after = server.receive();
  }
  server.send(before.from_port, "to the old one");
  server.send(after.from_port, "to the new one");
  EXPECT_EQ(first.receive().bytes, "to the new one");
  const Json report = proxy.report();
  EXPECT_EQ(report.at_path("link.down.dropped.old_address"), Json(1));
  EXPECT_EQ(figure(report, "recovery_time.count"), 1);
}

TEST_F(ProxyTest, GroupsGetTheirLinksAndNothingIsEarly) {
  write("links.json", R"({"link": {"delay": "10ms"}, "bots": [{}, {"link": {"up": {"delay": "70ms"}}}]})");
  RunningProxy proxy(server.port(), "links.json");
  for (int round = 0; round < 6; ++round) {
    const double sent_ms = wall_millis();
    echo(round % 2 == 0 ? first : second, proxy, "ping");
    EXPECT_GE(wall_millis() - sent_ms, round % 2 == 0 ? 20 : 80);
  }
  const Json report = proxy.report();
  EXPECT_EQ(report["clients"].items().at(0).at_path("link.up.delay.max"), Json(10));
  EXPECT_GE(report.at_path("proxy.late.min").number(), 0);
}

TEST_F(ProxyTest, EachClientHasItsOwnLuck) {
  RunningProxy proxy(server.port(), "--loss 50% --set link.down.loss=0");
  std::map<int, std::string> heard;
  for (char letter = '0'; letter < 'p'; ++letter)
    for (const LoopbackSocket* client : {&first, &second}) client->send(proxy.port, {letter});
  for (int count = 0; count < 40; ++count) {
    const LoopbackSocket::Datagram datagram = server.receive();
    heard[datagram.from_port] += datagram.bytes;
  }
  ASSERT_EQ(heard.size(), 2U);
  EXPECT_NE(heard.begin()->second.substr(0, 10), heard.rbegin()->second.substr(0, 10));
}

TEST_F(ProxyTest, TimedEventsCountFromItsStart) {
  write("stall.json", R"({"events": [{"at": 0, "type": "stall", "for": "1.2s", "direction": "up"}]})");
  const double started_ms = wall_millis();
  RunningProxy proxy(server.port(), "stall.json");
  echo(first, proxy, "held");
  EXPECT_GE(wall_millis() - started_ms, 1200);
  EXPECT_THAT(proxy.await_line("1 client;"), HasSubstr("packets/s"));
}

TEST_F(ProxyTest, ClientsAreCappedAndIdleOnesMakeRoom) {
  RunningProxy proxy(server.port(), "--max-clients 1 --idle-timeout 0.3s --delay 500ms");
  first.send(proxy.port, "first");
  second.send(proxy.port, "too soon");
  EXPECT_EQ(server.receive().bytes, "first");
  LoopbackSocket::Datagram heard;
  for (int tries = 0; tries < 300 && heard.from_port == 0; ++tries) {
    second.send(proxy.port, "second");
    heard = server.receive(100);
  }
  EXPECT_EQ(heard.bytes, "second");
  proxy.await_line("--max-clients");
  const Json report = proxy.report();
  EXPECT_GE(report.at_path("proxy.datagrams_turned_away").number(), 1);
  EXPECT_EQ(report["clients"].items().at(0)["expired"], Json(true));
}

TEST_F(ProxyTest, ItsResultsAreComparedAndWrittenInEveryFormat) {
  const auto code_with = [&](std::size_t bytes, const std::string& flags) {
    RunningProxy proxy(server.port(), flags);
    for (int count = 0; count < 100; ++count) echo(first, proxy, std::string(bytes, 'x'));
    return proxy.finish().code;
  };
  EXPECT_EQ(code_with(72, "--out old.json"), 0);
  const std::string only_sizes = " --tolerance off --tolerance up_packet_size=5%";
  EXPECT_EQ(code_with(72, "--baseline old.json" + only_sizes), 0);
  EXPECT_EQ(code_with(1372, "--baseline old.json --out new.json --out a.xml --out a.html --out a.csv" + only_sizes), 1);
  // IPv4 and UDP add 28 B.
  EXPECT_THAT(read("a.xml"), HasSubstr("<failure message=\"worse: from 100 B to 1,400 B"));
  EXPECT_THAT(read("a.html"), HasSubstr("1,400 B"));
  EXPECT_THAT(read("a.csv"), HasSubstr(",1400,1400,1400,"));
  EXPECT_EQ(netplay("compare old.json new.json" + only_sizes).code, 1);
  EXPECT_EQ(netplay("compare new.json old.json" + only_sizes).code, 0);
  EXPECT_THAT(netplay("report new.json --format markdown").out, HasSubstr("FAIL"));
}

TEST_F(ProxyTest, ARuleFailsWhenAClientWasTurnedAway) {
  RunningProxy proxy(server.port(), "--max-clients 1 --expect 'worst_client.up_packet_size.max < 100'");
  echo(first, proxy, "in");
  second.send(proxy.port, std::string(1000, 'x'));
  echo(first, proxy, "still in");
  EXPECT_THAT(proxy.report(1)["expectations"].items().at(0)["reason"].text(), HasSubstr("turned away"));
}

TEST_F(ProxyTest, ARuleFailsWhenItsSocketOverflowed) {
  // Twice what the largest buffer that it asks for would hold.
  constexpr int kSent = 640;
  RunningProxy proxy(server.port(), "--loss 100% --expect 'up_packet_rate.max < 10000'");
  proxy.signal(SIGSTOP);
  for (int count = 0; count < kSent; ++count) first.send(proxy.port, std::string(60'000, 'x'));
  proxy.signal(SIGCONT);
  const Json report = proxy.report(1);
  EXPECT_EQ(report.at_path("traffic.up.packets").number() + report.at_path("proxy.datagrams_missed").number(), kSent);
  EXPECT_THAT(report["expectations"].items().at(0)["reason"].text(), HasSubstr("overflowed"));
}

TEST_F(ProxyTest, TakesMoreClientsThanItsFirstLimitOnOpenFiles) {
  Background proxy("proxy", fmt::format("sh -c \"ulimit -Sn 32; exec '{}' proxy --json --listen 0 --to {}\"",
                                        NETPLAY_PROGRAM, server.port()));
  const int port = proxy.await_port("listening on");
  const std::vector<LoopbackSocket> clients(40);
  for (const LoopbackSocket& client : clients) client.send(port, "hello");
  EXPECT_EQ(parse_json(proxy.finish().out, "the report").at_path("proxy.clients"), 40);
}

TEST_F(ProxyTest, SilenceLastsToItsEnd) {
  RunningProxy proxy(server.port(), "");
  echo(first, proxy, "the last word");
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  const Json report = proxy.report();
  for (const char* name : {"down_silence.max", "up_silence.max"}) {
    EXPECT_GE(figure(report, name), 250) << name;
    EXPECT_LE(figure(report, name), 1000 * report.at_path("proxy.seconds").number() + 1) << name;
  }
}

TEST_F(ProxyTest, OutlastsAServerThatIsDownAndRestarts) {
  std::optional<LoopbackSocket> restarting(std::in_place);
  const int port = restarting->port();
  RunningProxy proxy(port, "");
  first.send(proxy.port, "up");
  EXPECT_EQ(restarting->receive().bytes, "up");
  restarting.reset();
  first.send(proxy.port, "down");
  proxy.await_line("nothing listens");
  restarting.emplace(port);
  first.send(proxy.port, "up again");
  EXPECT_EQ(restarting->receive().bytes, "up again");
  EXPECT_EQ(proxy.report().at_path("proxy.server_was_down"), Json(true));
}

TEST_F(ProxyTest, CarriesIpv6) {
  const LoopbackSocket server6(0, true);
  const LoopbackSocket client6(0, true);
  if (server6.port() == 0) GTEST_SKIP() << "this machine has no IPv6 loopback";
  RunningProxy proxy(server6.port(), "", "[::1]:");
  client6.send(proxy.port, "six");
  server6.send(server6.receive().from_port, "back");
  EXPECT_EQ(client6.receive().bytes, "back");
  EXPECT_EQ(figure(proxy.report(), "up_packet_size.max"), 40 + 8 + 3);
}

TEST_F(ProxyTest, EndsAtItsDurationAndFailsARuleThatSawNoTraffic) {
  const Outcome outcome =
      netplay(fmt::format("proxy --listen 0 --to {} --duration 50ms --expect 'up_bandwidth.max < 1'", server.port()));
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("could not be measured"));
}

TEST_F(ProxyTest, AServerThatNeverAnswersFailsItsBudget) {
  RunningProxy proxy(server.port(),
                     "--expect 'worst_client.down_bandwidth.max <= 256kbit/s' --expect 'host_bandwidth.max < 1Mbit/s'");
  first.send(proxy.port, "anyone?");
  server.receive();
  const Json report = proxy.report(1);
  ASSERT_EQ(report["expectations"].items().size(), 2U);
  for (const Json& rule : report["expectations"].items()) EXPECT_TRUE(rule["value"].is_null());
  EXPECT_EQ(figure(report, "up_packet_rate.max"), 1);
}

TEST_F(ProxyTest, RefusesBadInputAndAPortInUse) {
  const std::string start = fmt::format("proxy --duration 10ms --to {} ", server.port());
  const Outcome taken = netplay(fmt::format("{}--listen {} --out never.pcap", start, first.port()));
  EXPECT_EQ(taken.code, 3);
  EXPECT_THAT(taken.err, HasSubstr("in use"));
  EXPECT_EQ(shell("ls").out, "");
  expect_refused(start, {"--listen"});
  for (const char* address : {"70000", "127.0.0.1", "::1:80", "[nothing]:80", "127.1:80"})
    expect_refused(start + "--listen " + address, {"--listen", "not an address"});
  expect_refused(fmt::format("{}--listen {}", start, server.port()), {"itself"});
  expect_refused("proxy --duration 10ms --listen 0 --to 0", {"--to"});
  expect_refused(start + "--listen 0 --expect 'rtt.p99 < 1s'", {"cannot measure", "down_bandwidth"});
  expect_refused(start + "--listen 0 --expect 'correction_causes.input < 1'", {"cannot measure"});
}

TEST(TrafficMeterTest, CountsSilenceBetweenPacketsAndALastSecondOnlyIfItIsThePeak) {
  SessionMeter meter;
  for (const Nanos millis : {500, 1499, 3600, 3700, 4600}) meter.add(Direction::kUp, millis * kMillisecond, 97, 125);
  const Histogram kbit = meter.finished(Direction::kUp).rates.kbit_per_second;
  EXPECT_EQ(kbit.count(), 4U);
  EXPECT_EQ(kbit.mean(), (2 + 0 + 0 + 2) / 4.0);
  meter.add(Direction::kUp, 4601 * kMillisecond, 972, 1000);
  EXPECT_EQ(meter.finished(Direction::kUp).rates.kbit_per_second.max(), 9);
}

TEST(TrafficMeterTest, AClientOfUnderASecondIsInTheMeanOnlyIfNoneLastedLonger) {
  SessionMeter brief;
  brief.add(Direction::kUp, 0, 97, 125);
  SessionMeter steady;
  for (const Nanos millis : {0, 500, 1000}) steady.add(Direction::kUp, millis * kMillisecond, 972, 1000);
  SessionTraffic pooled;
  pooled.merge_session(brief.finished(Direction::kUp));
  EXPECT_EQ(pooled.rates_for_mean().kbit_per_second.mean(), 1);
  pooled.merge_session(steady.finished(Direction::kUp));
  pooled.merge_session(brief.finished(Direction::kUp));
  EXPECT_EQ(pooled.rates_for_mean().kbit_per_second.mean(), 16);
  EXPECT_EQ(pooled.rates_for_mean().packets_per_second.mean(), 2);
  EXPECT_EQ(pooled.packets, 5U);
  brief.add(Direction::kUp, 1, 9972, 10'000);
  pooled.merge_session(brief.finished(Direction::kUp));
  EXPECT_EQ(pooled.rates.kbit_per_second.max(), 81);
  EXPECT_EQ(pooled.rates_for_mean().kbit_per_second.mean(), 16);
}

using RealTime = ProgramTest;

TEST_F(RealTime, PlaysTheSameMatchOverSockets) {
  for (const char* transport : {"udp", "websocket"}) {
    const std::string flags =
        fmt::format("--players 2 --duration 1s --set warmup=0.5 --delay 20ms --jitter 0 --transport {}", transport);
    const Json simulated = json(flags);
    const double started_ms = wall_millis();
    const Json real = json(flags + " --realtime");
    EXPECT_GE(wall_millis() - started_ms, 1500);
    EXPECT_GE(real.at_path("realtime.datagrams_received").number(), real.at_path("link.down.delivered").number());
    EXPECT_GT(real.at_path("link.down.delivered").number(), 0);
    EXPECT_EQ(real.at_path("link.up.delay.max"), Json(20));
    EXPECT_EQ(figure(real, "snapshot_size.count"), figure(simulated, "snapshot_size.count"));
    if (real.at_path("realtime.late.max").number() > 5) continue;
    EXPECT_NEAR(figure(real, "view_lag.mean"), figure(simulated, "view_lag.mean"), 6);
  }
}

}  // namespace
}  // namespace netplay
