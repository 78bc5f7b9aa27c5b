#include <fcntl.h>

#include <deque>
#include <future>

#include "netem/base/random.h"
#include "tests/netem/real/loopback.h"

namespace netplay {
namespace {

/// A blocking TCP socket on loopback, which gives up after a long wait.
class LoopbackStream {
 public:
  explicit LoopbackStream(int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) : descriptor_(descriptor) {
    const timeval patience{kPatienceMillis / 1000, 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(descriptor_, SOL_SOCKET, option, &patience, sizeof patience);
  }
  LoopbackStream(const LoopbackStream&) = delete;
  LoopbackStream& operator=(const LoopbackStream&) = delete;
  ~LoopbackStream() { close(descriptor_); }

  /// Gives its port.
  int listen(bool accepts = true) const {
    sockaddr_in local = address_at(0);
    socklen_t size = sizeof local;
    EXPECT_EQ(bind(descriptor_, reinterpret_cast<sockaddr*>(&local), size), 0);
    if (accepts) ::listen(descriptor_, 16);
    getsockname(descriptor_, reinterpret_cast<sockaddr*>(&local), &size);
    return ntohs(local.sin_port);
  }
  int accept() const { return accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC); }
  int descriptor() const { return descriptor_; }
  void connect(int port, bool must_succeed = true) const {
    const sockaddr_in to = address_at(port);
    const int status = ::connect(descriptor_, reinterpret_cast<const sockaddr*>(&to), sizeof to);
    ASSERT_TRUE(status == 0 || !must_succeed);
  }
  void send(const std::string& bytes) const {
    EXPECT_EQ(::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
  }
  void close_half() const { shutdown(descriptor_, SHUT_WR); }
  void reset() {
    const linger at_once{1, 0};
    setsockopt(descriptor_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    close(std::exchange(descriptor_, -1));
  }
  /// All up to the end, and errno, which is 0 after a close.
  std::pair<std::string, int> read_all() const {
    std::string all;
    std::array<char, 65536> block{};
    for (;;) {
      const ssize_t size = recv(descriptor_, block.data(), block.size(), 0);
      if (size <= 0) return {all, size == 0 ? 0 : errno};
      all.append(block.data(), static_cast<std::size_t>(size));
    }
  }
  /// Writes until nothing more is taken for a while, or the most has been.
  std::size_t fill(std::size_t most_bytes) const {
    const std::string block(65536, 'x');
    std::size_t sent = 0;
    for (pollfd writable{descriptor_, POLLOUT, 0}; sent < most_bytes && poll(&writable, 1, 700) == 1;)
      sent += static_cast<std::size_t>(
          std::max<ssize_t>(::send(descriptor_, block.data(), block.size(), MSG_DONTWAIT | MSG_NOSIGNAL), 0));
    return sent;
  }

 private:
  static sockaddr_in address_at(int port) {
    return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
  }

  int descriptor_;
};

class TcpProxy : public ProgramTest {
 protected:
  static std::string noise(std::size_t size, std::uint64_t seed) {
    Random random(seed);
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random.bits());
    return bytes;
  }

  LoopbackStream listener;
  LoopbackStream client;
};

TEST_F(TcpProxy, EveryConnectionIsCarriedOrCountedAtAnyLimitOnOpenFiles) {
  constexpr int kConnections = 40;
  for (const int limit : {63, 64}) {
    const LoopbackStream server;
    Background proxy(
        "proxy", fmt::format("sh -c 'ulimit -n {}; exec \"$0\" proxy --json --protocol tcp --listen 0 --to {}' '{}'",
                             limit, server.listen(), NETPLAY_PROGRAM));
    const int port = proxy.await_port("listening on");
    std::deque<LoopbackStream> ends;
    int carried = 0;
    for (int count = 0; count < kConnections; ++count) {
      const LoopbackStream& own = ends.emplace_back();
      own.connect(port, false);
      // Either the server gets a connection, or the client's own is ended.
      std::array<pollfd, 2> news{{{server.descriptor(), POLLIN, 0}, {own.descriptor(), POLLIN, 0}}};
      ASSERT_GT(poll(news.data(), news.size(), kPatienceMillis), 0);
      if (news[0].revents == 0) continue;
      ends.emplace_back(server.accept());
      ++carried;
    }
    EXPECT_LT(carried, kConnections);
    EXPECT_EQ(parse_json(proxy.finish().out, "the report").at_path("proxy.datagrams_turned_away"),
              Json(kConnections - carried))
        << limit;
  }
}

TEST_F(TcpProxy, BytesArriveWholeAndInOrderAndEachHalfClosesAlone) {
  RunningProxy proxy(listener.listen(), "--protocol tcp --netem 'delay 3ms 2ms loss 3% duplicate 3% corrupt 1%'");
  const std::string up = noise(400'000, 1);
  const std::string down = noise(300'000, 2);
  client.connect(proxy.port);
  auto serving = std::async([&] {
    const LoopbackStream server(listener.accept());
    const bool is_whole = server.read_all() == std::pair(up, 0);
    server.send(down);
    return is_whole;
  });
  client.send(up);
  client.close_half();
  EXPECT_TRUE(client.read_all() == std::pair(down, 0));
  EXPECT_TRUE(serving.get());
  const Json report = proxy.report();
  EXPECT_GT(report.at_path("link.up.dropped.loss").number(), 0);
  EXPECT_GT(report.at_path("traffic.up.payload_bytes").number(), up.size());
  EXPECT_EQ(figure(report, "up_packet_size.max"), 1500);
}

TEST_F(TcpProxy, AResetPassesEitherWayAfterTheBytesAndTheDelay) {
  RunningProxy proxy(listener.listen(), "--protocol tcp --delay 100ms");
  for (const bool by_client : {true, false}) {
    LoopbackStream near;
    near.connect(proxy.port);
    LoopbackStream far(listener.accept());
    const double began_ms = wall_millis();
    (by_client ? near : far).send("last words");
    (by_client ? near : far).reset();
    EXPECT_EQ((by_client ? far : near).read_all(), std::pair(std::string("last words"), ECONNRESET));
    EXPECT_GE(wall_millis() - began_ms, 100);
  }
}

TEST_F(TcpProxy, AFullLinkOrASlowReaderPushesBackOnTheSender) {
  constexpr std::size_t kMoreThanAllBuffers = std::size_t{64} << 20U;
  const int port = listener.listen();
  for (const char* link : {"--bandwidth 8kbit/s", "--link perfect"}) {
    RunningProxy proxy(port, std::string("--protocol tcp ") + link);
    const LoopbackStream sender;
    sender.connect(proxy.port);
    const LoopbackStream never_reads(listener.accept());
    EXPECT_LT(sender.fill(kMoreThanAllBuffers), kMoreThanAllBuffers) << link;
  }
}

TEST_F(TcpProxy, AClientsConnectionsShareItsLink) {
  RunningProxy proxy(listener.listen(), "--protocol tcp --bandwidth 800kbit/s");
  const double began_ms = wall_millis();
  const std::array<LoopbackStream, 2> clients;
  for (const LoopbackStream& each : clients) {
    each.connect(proxy.port);
    each.send(noise(25'000, 3));
    each.close_half();
  }
  for (int count = 0; count < 2; ++count) EXPECT_EQ(LoopbackStream(listener.accept()).read_all().first.size(), 25'000);
  EXPECT_GE(wall_millis() - began_ms, 50'000 * 8 / 800);
  EXPECT_EQ(proxy.report()["clients"].items().size(), 1);
}

TEST_F(TcpProxy, ConnectingTakesARoundTripAndIsCounted) {
  RunningProxy proxy(listener.listen(), "--protocol udp,tcp --rtt 200ms");
  const double began_ms = wall_millis();
  client.connect(proxy.port);
  EXPECT_GE(wall_millis() - began_ms, 200);
  const LoopbackStream server(listener.accept());
  EXPECT_GE(wall_millis() - began_ms, 300);
  client.close_half();
  EXPECT_EQ(server.read_all().second, 0);
  const Json report = proxy.report();
  EXPECT_EQ(figure(report["clients"].items().at(0), "connections_opened"), 1);
  EXPECT_EQ(figure(report, "connections_closed"), 1);
  EXPECT_EQ(figure(report, "connections_reset"), 0);
}

TEST_F(TcpProxy, APortThatAnotherProxyHasIsRefused) {
  const int port = listener.listen();
  RunningProxy proxy(port, "--protocol tcp");
  EXPECT_EQ(shell(fmt::format("netplay proxy --protocol tcp --duration 1s --listen {} --to {}", proxy.port, port)).code,
            3);
}

TEST_F(TcpProxy, AServerThatIsDownResetsTheClient) {
  RunningProxy proxy(listener.listen(false), "--protocol tcp --delay 20ms");
  client.connect(proxy.port);
  EXPECT_EQ(client.read_all().second, ECONNRESET);
  EXPECT_EQ(proxy.report().at_path("proxy.server_was_down"), Json(true));
}

}  // namespace
}  // namespace netplay
