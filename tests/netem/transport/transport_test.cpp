#include <fmt/format.h>

#include <map>

#include "netem/transport/endpoint.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using Message = std::vector<std::uint8_t>;

/// A host that sends to a client, with time that jumps from event to event.
class Connection {
 public:
  Connection(std::string_view name, const LinkPlan& down, const LinkPlan& up)
      : transport_{.kind = &find_transport(name)},
        links_{Link({std::make_shared<LinkPlan>(down), 1, Direction::kDown}),
               Link({std::make_shared<LinkPlan>(up), 1, Direction::kUp})},
        wires_{Wire(transport_, links_.down), Wire(transport_, links_.up)},
        host_(transport_, Direction::kDown, wires_.down),
        client_(transport_, Direction::kUp, wires_.up) {}

  void send(Nanos at_ns, std::size_t size) {
    run_until(at_ns);
    Message& message = sent.emplace_back(size, 0);
    for (std::size_t index = 1; index < size; ++index)
      message[index] = static_cast<std::uint8_t>(scramble(sent.size() * 9999 + index));
    host_.send(at_ns, message);
  }

  void run_until(Nanos until_ns) {
    for (;;) {
      const Nanos now_ns = std::min(
          {links_.down.next_arrival_ns(), links_.up.next_arrival_ns(), host_.next_wake_ns(), client_.next_wake_ns()});
      if (now_ns > until_ns) return;
      if (links_.down.next_arrival_ns() == now_ns) {
        client_.receive(now_ns, links_.down.deliver().bytes(), [&](Bytes message) {
          received.emplace_back(message.begin(), message.end());
          received_ms.push_back(to_millis(now_ns));
        });
      } else if (links_.up.next_arrival_ns() == now_ns) {
        host_.receive(now_ns, links_.up.deliver().bytes(), [](Bytes /*message*/) {});
      } else {
        (host_.next_wake_ns() == now_ns ? host_ : client_).wake(now_ns);
      }
    }
  }

  const Transport& transport() const { return transport_; }
  const TrafficCounts& traffic(Direction direction) const { return wires_[direction].meter.counts; }

  std::vector<Message> sent;
  std::vector<Message> received;
  std::vector<double> received_ms;

 private:
  Transport transport_;
  BothWays<Link> links_;
  BothWays<Wire> wires_;
  Endpoint host_;
  Endpoint client_;
};

/// 50 ms of delay, and nothing gets through in the window.
LinkPlan plan_with_outage(Window outage = {kNever - 1, kNever}) {
  LinkSettings settings;
  settings.delay_ns = 50 * kMillisecond;
  return {.phases = {{0, settings}, {outage.from_ns, settings, true}, {outage.until_ns, settings}}, .stalls = {}};
}

TEST(Transports, WhatIsSentIsTheSizeThatTheArithmeticSays) {
  for (const TransportKind& kind : transport_kinds()) {
    const auto limit = static_cast<std::size_t>(kind.max_payload_bytes);
    for (const std::size_t size :
         std::vector<std::size_t>{1, 13, 125, 126, limit - 4, limit, limit + 1, 5001, 70'000}) {
      if (size > limit && kind.above_limit == AboveLimit::kRefused) continue;
      Connection connection(kind.name, {}, {});
      connection.send(0, size);
      connection.run_until(kSecond);
      const WireCost said =
          connection.transport().wire_cost(static_cast<std::int64_t>(size), Direction::kDown, kOwnFragmentHeaderBytes);
      EXPECT_EQ(connection.traffic(Direction::kDown).wire_bytes, said.wire_bytes) << kind.name << " " << size;
      EXPECT_EQ(connection.traffic(Direction::kDown).packets, said.packets) << kind.name << " " << size;
      EXPECT_TRUE(connection.received == connection.sent) << kind.name << " " << size;
    }
  }
}

TEST(Transports, AStreamDeliversAllOnceAndInOrderOverAnyLink) {
  LinkPlan plan;
  LinkSettings& awful = plan.phases[0].settings;
  awful.delay_ns = awful.jitter_ns = 60 * kMillisecond;
  awful.keeps_order = false;
  awful.loss.probability = awful.duplicate.probability = 0.2;
  for (const char* name : {"websocket", "websocket-tls", "kcp", "enet"}) {
    Connection connection(name, plan, plan);
    Random sizes(3);
    for (Nanos count = 0; count < 300; ++count) connection.send(count * 20 * kMillisecond, 1500 + sizes.below(3000));
    connection.run_until(3600 * kSecond);
    EXPECT_TRUE(connection.received == connection.sent) << name;
  }
}

TEST(Transports, TcpResendsAQuarterOfARoundTripAfterTheFirstSignOfAGap) {
  Connection connection("websocket", plan_with_outage({kSecond, kSecond + 1}), plan_with_outage());
  for (Nanos count = 0; count <= 60; ++count) connection.send(count * 20 * kMillisecond, 20);
  connection.run_until(2 * kSecond);
  // The next is acknowledged at 1120 ms. The lost one is given a round trip and a quarter, and its copy takes 50 ms.
  EXPECT_EQ(connection.received_ms.at(49), 1030);
  EXPECT_EQ(connection.received_ms.at(50), 1000 + 125 + 50);
  EXPECT_EQ(connection.traffic(Direction::kDown).resent_bytes, 20U);
}

TEST(Transports, TcpJoinsWhatItsFirstWindowHoldsBack) {
  Connection connection("websocket", plan_with_outage(), plan_with_outage());
  for (int count = 0; count < 30; ++count) connection.send(0, 20);
  connection.run_until(kSecond);
  EXPECT_TRUE(connection.received == connection.sent);
  EXPECT_EQ(connection.received_ms.at(9), 50);
  EXPECT_EQ(connection.received_ms.at(10), 150);
  EXPECT_EQ(connection.traffic(Direction::kDown).wire_bytes, 11 * 40 + 30 * 22U);
}

TEST(Transports, EachHasItsOwnFirstTimeout) {
  for (const auto& [name, timeout_ms] :
       std::map<std::string, double>{{"kcp", 200}, {"enet", 500}, {"websocket", 1000}}) {
    Connection connection(name, plan_with_outage({0, 1}), plan_with_outage());
    connection.send(0, 1400);
    connection.run_until(2 * kSecond);
    EXPECT_EQ(connection.received_ms.at(0), timeout_ms + 50) << name;
  }
}

TEST(Transports, KcpSends32SegmentsAndAcknowledgesThemInOneFlush) {
  Connection connection("kcp", plan_with_outage(), plan_with_outage());
  for (int count = 0; count < 33; ++count) connection.send(2 * kMillisecond, 20);
  connection.run_until(100 * kMillisecond);
  EXPECT_EQ(connection.traffic(Direction::kUp).wire_bytes, 28 + 32 * 24U);
  connection.run_until(kSecond);
  EXPECT_EQ(connection.received_ms.at(31), 52);
  EXPECT_EQ(connection.received_ms.at(32), 60 + 100);
}

TEST(Transports, EnetKeepsUnreliablePacketsInTheirPlaces) {
  Connection waits("enet", plan_with_outage({0, 1}), plan_with_outage());
  waits.send(0, 1365);
  waits.send(kMillisecond, 1364);
  waits.run_until(kSecond);
  EXPECT_TRUE(waits.received == waits.sent);
  EXPECT_EQ(waits.received_ms.at(1), 550);

  LinkPlan quickens = plan_with_outage();
  quickens.phases = {quickens.phases[0], {1, {}}};
  quickens.phases[1].settings.keeps_order = false;
  Connection overtaken("enet", quickens, {});
  overtaken.send(0, 20);
  overtaken.send(kMillisecond, 20);
  overtaken.run_until(kSecond);
  EXPECT_THAT(overtaken.received_ms, testing::ElementsAre(1));
}

TEST(Transports, GnsHoldsSmallMessagesPacesItselfAndResendsLargeOnes) {
  Connection small("gns", {}, {});
  small.send(0, 20);
  for (int count = 0; count < 200; ++count) small.send(kSecond, 1229);
  small.run_until(3 * kSecond);
  EXPECT_EQ(small.received_ms.at(0), 5);
  EXPECT_NEAR(small.received_ms.at(200), 1000 + 1000.0 * 199 * (1229 + 54) / (256 * 1024), 0.01);
  for (const std::size_t size : {16'500U, 16'501U}) {
    Connection large("gns", plan_with_outage({0, 1}), plan_with_outage());
    large.send(0, size);
    large.run_until(3 * kSecond);
    EXPECT_EQ(large.received.size(), size - 16'500);
  }
}

TEST(Transports, ALoneLossWaitsForATimeoutThatDoubles) {
  Connection connection("websocket", plan_with_outage({50 * kSecond, 50 * kSecond + 500 * kMillisecond}),
                        plan_with_outage());
  for (Nanos second = 0; second <= 50; ++second) connection.send(second * kSecond, 20);
  connection.run_until(60 * kSecond);
  // The round trip is 100 ms and a delayed acknowledgement's 40 ms, and the timeout 200 ms more.
  EXPECT_EQ(connection.received_ms.at(50), 50'000 + 340 + 680 + 50);
}

TEST(Transports, AMessageIsLostWithAnyOfItsFragments) {
  LinkPlan lossy;
  lossy.phases[0].settings.loss.probability = 0.1;
  Connection connection("webrtc", lossy, {});
  for (Nanos count = 0; count < 2000; ++count) connection.send(count * kMillisecond, 2600);
  connection.run_until(3 * kSecond);
  EXPECT_NEAR(static_cast<double>(connection.received.size()) / 2000, 0.9 * 0.9 * 0.9, 0.035);
}

using TransportCommands = ProgramTest;

TEST_F(TransportCommands, TwelveBytesTakeWhatEachSystemsHeadersAddUpTo) {
  const std::map<std::string, double> over_v4{{"udp", 40},
                                              {"litenetlib", 41},
                                              {"enet", 50},
                                              {"netcode", 63},
                                              {"kcp", 64},
                                              {"gns", 66},
                                              {"quic", 67},
                                              {"webtransport", 68},
                                              {"webrtc", 105},
                                              {"websocket", 54},
                                              {"websocket-tls", 76},
                                              {"tcp", 20 + 20 + 12 + 12},
                                              {"colyseus", 20 + 20 + 12 + 2 + 1 + 12}};
  for (const int more : {0, 20}) {
    const Json all = json(fmt::format("size --payload 12 --transport all --ip v{}", more == 0 ? 4 : 6));
    ASSERT_EQ(all["transports"].items().size(), over_v4.size());
    for (const Json& sum : all["transports"].items())
      EXPECT_EQ(sum["packet_bytes"].number(), over_v4.at(sum["transport"].text()) + more) << sum["transport"].text();
  }
  EXPECT_EQ(json("size --payload 12 --transport websocket --direction up")["packet_bytes"], Json(58));
  EXPECT_THAT(netplay("size --payload 1100 --transport all").out, has_match("litenetlib +- .*refuses"));
}

TEST_F(TransportCommands, EachPlaysOverBothVersionsOfIp) {
  for (const std::string& name : transport_names()) {
    for (const int version : {4, 6}) {
      const Json result = json(fmt::format("--duration 3s --loss 5% --transport {} --ip v{}", name, version));
      const Json& down = result["traffic"]["down"];
      EXPECT_EQ(down["headers"]["ip"].number(), down["packets"].number() * (version == 4 ? 20 : 40)) << name;
      EXPECT_EQ(figure(result, "snapshots_lost") == 0, find_transport(name).above_limit == AboveLimit::kStream) << name;
    }
  }
}

// Measured on Linux with cubic, 50 ms each way, and 60 packets a second coming back.
TEST_F(TransportCommands, TcpIsAsLateAsLinuxWas) {
  for (const auto& [rate, loss, mean_ms, p99_ms] :
       std::vector<std::tuple<int, int, double, double>>{{20, 1, 57.6, 189},
                                                         {20, 2, 62.0, 209},
                                                         {20, 5, 77.2, 317},
                                                         {60, 1, 62.4, 187},
                                                         {60, 2, 70.7, 203},
                                                         {60, 5, 99.2, 334}}) {
    const Json latency =
        json(
            fmt::format(
                "--players 1 --duration 30min --send-rate 1 --link perfect --delay 50ms --loss {}% --transport "
                "websocket --set frame_rate=1 "
                R"(--set bots.0.behavior=idle --set 'messages=[{{"name": "m", "from": "host", "size": 190, "rate": {}}}]')",
                loss, rate))
            .at_path("messages.m.latency");
    EXPECT_NEAR(latency["mean"].number(), mean_ms, 0.1 * mean_ms) << rate << " " << loss;
    EXPECT_NEAR(latency["p99"].number(), p99_ms, 0.2 * p99_ms) << rate << " " << loss;
  }
}

TEST_F(TransportCommands, EachHasItsSystemsLimit) {
  for (const auto& [flags, bytes] : std::map<std::string, int>{{"--transport gns", 1229},
                                                               {"--transport netcode", 1024},
                                                               {"--transport enet", 1392 - 28},
                                                               {"--transport webrtc", 1160},
                                                               {"--preset fishnet", 1282},
                                                               {"--preset fishnet --transport quic", 1200 - 27}}) {
    EXPECT_EQ(json("size " + flags)["max_payload_bytes"], bytes) << flags;
  }
}

TEST_F(TransportCommands, SourceAndQuakeRecoverFromAStallAtOnce) {
  for (const std::string flags : {"--preset source", "--preset quake3"}) {
    const double calm_ms = figure(json(flags + " --duration 10s"), "input_delay.p50");
    for (const char* length : {"0.3", "2"}) {
      const Json stalled =
          json(flags + R"( --duration 10s --set 'events=[{"type": "stall", "at": 1, "for": )" + length + "}]'");
      EXPECT_LT(figure(stalled, "input_delay.p50"), calm_ms + 20) << flags << " " << length;
    }
  }
}

TEST_F(TransportCommands, PresetsUseTheirSystemsTransports) {
  for (const auto& [preset, name] : std::map<std::string, std::string>{{"netforge", "colyseus"},
                                                                       {"fika", "litenetlib"},
                                                                       {"fishnet", "litenetlib"},
                                                                       {"quake3", "udp"},
                                                                       {"source", "udp"}}) {
    EXPECT_EQ(json("size --preset " + preset)["transport"].text(), name);
  }
}

}  // namespace
}  // namespace netplay
