#include <fmt/core.h>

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
      const Carriage said =
          connection.transport().carriage(static_cast<std::int64_t>(size), Direction::kDown, kOwnFragmentHeaderBytes);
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
  awful.loss.share = awful.duplicate.share = 0.2;
  for (const char* name : {"websocket", "websocket-tls", "kcp", "enet"}) {
    Connection connection(name, plan, plan);
    Random sizes(3);
    for (Nanos count = 0; count < 300; ++count) connection.send(count * 20 * kMillisecond, 1500 + sizes.below(3000));
    connection.run_until(3600 * kSecond);
    EXPECT_TRUE(connection.received == connection.sent) << name;
  }
}

TEST(Transports, ThreeLaterSegmentsBringAFastRetransmit) {
  Connection connection("websocket", plan_with_outage({kSecond, kSecond + 1}), plan_with_outage());
  for (Nanos count = 0; count <= 120; ++count) connection.send(count * 10 * kMillisecond, 20);
  connection.run_until(2 * kSecond);
  // The third after it leaves at 1030 ms; its acknowledgement is back at 1130 ms, and the copy takes 50 ms more.
  EXPECT_EQ(connection.received_ms.at(99), 1040);
  EXPECT_EQ(connection.received_ms.at(100), 1180);
  EXPECT_EQ(connection.received_ms.at(112), 1180);
  EXPECT_EQ(connection.traffic(Direction::kDown).resent_bytes, 20U);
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
  lossy.phases[0].settings.loss.share = 0.1;
  Connection connection("gns", lossy, {});
  for (Nanos count = 0; count < 2000; ++count) connection.send(count * kMillisecond, 2600);
  connection.run_until(3 * kSecond);
  EXPECT_NEAR(static_cast<double>(connection.received.size()) / 2000, 0.9 * 0.9 * 0.9, 0.035);
}

using TransportCommands = ProgramTest;

TEST_F(TransportCommands, TwelveBytesTakeWhatEachSystemsHeadersAddUpTo) {
  const std::map<std::string, double> over_v4{
      {"udp", 40},  {"litenetlib", 41},   {"enet", 50},    {"netcode", 63},   {"kcp", 64},          {"gns", 66},
      {"quic", 67}, {"webtransport", 68}, {"webrtc", 105}, {"websocket", 54}, {"websocket-tls", 76}};
  for (const int more : {0, 20}) {
    const Json all = json(fmt::format("size --payload 12 --transport all --ip v{}", more == 0 ? 4 : 6));
    ASSERT_EQ(all["transports"].items().size(), over_v4.size());
    for (const Json& sum : all["transports"].items())
      EXPECT_EQ(sum["packet_bytes"].number(), over_v4.at(sum["transport"].text()) + more) << sum["transport"].text();
  }
  EXPECT_EQ(json("size --payload 12 --transport websocket --direction up")["packet_bytes"], Json(58));
  EXPECT_THAT(netplay("size --payload 1100 --transport all").out, testing::ContainsRegex("litenetlib +- .*refuses"));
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

TEST_F(TransportCommands, PresetsUseTheirSystemsTransports) {
  for (const auto& [preset, name] : std::map<std::string, std::string>{{"netforge", "websocket"},
                                                                       {"fika", "litenetlib"},
                                                                       {"fishnet", "litenetlib"},
                                                                       {"quake3", "udp"},
                                                                       {"source", "udp"}}) {
    EXPECT_EQ(json("size --preset " + preset)["transport"].text(), name);
  }
}

}  // namespace
}  // namespace netplay
