// irtt, ENet and tshark check the proxy, the sizes and the captures.

#include <enet/enet.h>
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <sstream>

#include "tests/netem/real/loopback.h"

namespace netplay {
namespace {

constexpr int kWiresharkWarning = 0x600000;

class OtherPrograms : public ProgramTest {
 protected:
  /// Expects tshark to count the result's packets and bytes each way, with good checksums and no warning.
  static void expect_capture_matches(const Json& result, int server_port, const std::string& protocol) {
    const Outcome read =
        shell(fmt::format("tshark -n -r out.pcap -o ip.check_checksum:TRUE -o {0}.check_checksum:TRUE -d "
                          "{0}.port=={1},echo -T fields -e frame.len "
                          "-e {0}.srcport -e {0}.checksum.status -e _ws.expert.severity -E occurrence=l",
                          protocol, server_port));
    ASSERT_EQ(read.code, 0) << read.err;
    std::map<std::string, std::array<double, 2>> totals;
    std::istringstream lines(read.out);
    for (std::string line; std::getline(lines, line);) {
      std::istringstream fields(line);
      double length = 0;
      int port = 0;
      int checksum_is_good = 0;
      int severity = 0;
      fields >> length >> port >> checksum_is_good >> severity;
      ASSERT_TRUE(checksum_is_good == 1 && severity < kWiresharkWarning) << line;
      totals[port == server_port ? "down" : "up"][0] += 1;
      totals[port == server_port ? "down" : "up"][1] += length;
    }
    for (const char* direction : {"down", "up"}) {
      const Json& traffic = result["traffic"][direction];
      EXPECT_GT(traffic["packets"].number(), 0);
      EXPECT_THAT(totals[direction], testing::ElementsAre(traffic["packets"].number(), traffic["wire_bytes"].number()));
    }
  }
};

TEST_F(OtherPrograms, TsharksTotalsEqualARunsResult) {
  const std::string flags = "--duration 3s --loss 5% --out out.pcap ";
  expect_capture_matches(json(flags + "--transport webrtc --ip v6"), 7777, "udp");
  const Json stream = json(flags + "--transport websocket-tls");
  expect_capture_matches(stream, 7777, "tcp");
  EXPECT_EQ(json("--duration 3s --loss 5% --transport websocket-tls"), stream);
}

TEST_F(OtherPrograms, ACaptureIsOfOneRun) {
  expect_refused("--repeat 2 --out out.pcap", {"one run"});
  expect_refused("link --out out.pcap", {"--out"});
  EXPECT_EQ(shell("ls").out, "");
}

TEST_F(OtherPrograms, IrttMeasuresTheDelayAndLossThatWereSet) {
  const Background server("irtt", "irtt server -b 127.0.0.1:0 -i 0");
  RunningProxy proxy(server.await_port("listener on"), "--delay 25ms --set link.up.loss=20% --out out.pcap");
  const Outcome client =
      shell(fmt::format("irtt client -Q -i 4ms -d 2s --timer=simple --wait=2s -o irtt.json 127.0.0.1:{}", proxy.port));
  ASSERT_EQ(client.code, 0) << client.err;
  const Json report = proxy.report();
  const Json stats = parse_json(read("irtt.json"), "irtt.json")["stats"];
  const double sent = stats["packets_sent"].number();
  const double lost = sent - stats["packets_received"].number();
  EXPECT_GE(stats["rtt"]["min"].number(), 50e6);
  EXPECT_LT(stats["rtt"]["min"].number(), 55e6);
  EXPECT_NEAR(lost, 0.2 * sent, 4 * std::sqrt(0.16 * sent));
  // The proxy also carried the packets that open and close the test.
  EXPECT_NEAR(lost, report.at_path("link.up.dropped.loss").number(), 3);
  expect_capture_matches(report, proxy.port, "udp");

  const Json fit = json("fit irtt.json");
  EXPECT_EQ(fit["interval_ms"], Json(4));
  EXPECT_EQ(fit["observed"]["probes"], Json(sent));
  EXPECT_EQ(fit["observed"]["lost"], Json(lost));
  EXPECT_NEAR(fit.at_path("observed.rtt.mean").number(), stats["rtt"]["mean"].number() / 1e6, 0.001);
}

/// An ENet server, and a client that reaches it by way of another port.
class EnetPair {
 public:
  EnetPair() {
    enet_initialize();
    ENetAddress local{htonl(INADDR_LOOPBACK), 0};
    server_ = enet_host_create(&local, 1, 1, 0, 0);
    client_ = enet_host_create(&local, 1, 1, 0, 0);
  }
  EnetPair(const EnetPair&) = delete;
  EnetPair& operator=(const EnetPair&) = delete;
  ~EnetPair() {
    enet_host_destroy(client_);
    enet_host_destroy(server_);
  }

  int server_port() const { return server_->address.port; }

  bool connect(int port) {
    const ENetAddress to{htonl(INADDR_LOOPBACK), static_cast<enet_uint16>(port)};
    peer_ = enet_host_connect(client_, &to, 1, 0);
    const bool connected = serve_until([&] { return connections_ == 2; });
    // ENet would drop unreliable packets on seeing the round trip vary.
    peer_->packetThrottleDeceleration = 0;
    return connected;
  }

  /// Waits until the server has the message.
  bool deliver(const std::string& message, enet_uint32 flags) {
    enet_peer_send(peer_, 0, enet_packet_create(message.data(), message.size(), flags));
    received_.clear();
    return serve_until([&] { return received_ == message; });
  }

 private:
  bool serve_until(const std::function<bool()>& done) {
    for (const double until_ms = wall_millis() + kPatienceMillis; !done() && wall_millis() < until_ms;) {
      for (ENetHost* host : {client_, server_}) {
        ENetEvent event{};
        enet_host_service(host, &event, 1);
        if (event.type == ENET_EVENT_TYPE_CONNECT) ++connections_;
        if (event.type != ENET_EVENT_TYPE_RECEIVE) continue;
        received_.assign(event.packet->data, event.packet->data + event.packet->dataLength);
        enet_packet_destroy(event.packet);
      }
    }
    return done();
  }

  ENetHost* server_ = nullptr;
  ENetHost* client_ = nullptr;
  ENetPeer* peer_ = nullptr;
  int connections_ = 0;
  std::string received_;
};

TEST_F(OtherPrograms, EnetWorksThroughALossyProxy) {
  EnetPair enet;
  RunningProxy proxy(enet.server_port(), "--delay 3ms --loss 10%");
  ASSERT_TRUE(enet.connect(proxy.port));
  for (char letter = 'a'; letter < 'k'; ++letter)
    ASSERT_TRUE(enet.deliver(std::string(5000, letter), ENET_PACKET_FLAG_RELIABLE));
  EXPECT_GT(proxy.report().at_path("link.up.dropped.loss").number(), 0);
}

TEST_F(OtherPrograms, EnetsDatagramsAreTheSizeThatSizeSays) {
  for (const std::size_t payload_bytes : {12U, 80U}) {
    EnetPair enet;
    RunningProxy proxy(enet.server_port(), "");
    ASSERT_TRUE(enet.connect(proxy.port));
    // They far outnumber the handshake's datagrams and ENet's own pings, so the median is one of them. Under
    // 128 B a percentile of sizes is exact.
    for (int count = 0; count < 100; ++count) ASSERT_TRUE(enet.deliver(std::string(payload_bytes, 'x'), 0));
    const double said = json(fmt::format("size --transport enet --payload {}", payload_bytes))["packet_bytes"].number();
    EXPECT_EQ(figure(proxy.report(), "up_packet_size.p50"), said);
  }
}

}  // namespace
}  // namespace netplay
