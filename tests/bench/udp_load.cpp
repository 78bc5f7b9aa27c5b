// Sends datagrams through a relay on loopback, and measures what comes out. Both ends are here, so one clock times
// them.
//
//   udp_load port                          prints a free port
//   udp_load flood IN OUT SECONDS          prints the packets a second that came through
//   udp_load late IN OUT COUNT DELAY_US    prints how late they came, in microseconds: least, median, p99

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/time.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using Datagram = std::array<double, 12>;

double now_us() {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// `attach` is bind or connect.
template <typename Attach>
int loopback_socket(int port, Attach attach) {
  const int descriptor = socket(AF_INET, SOCK_DGRAM, 0);
  if (descriptor < 0) throw std::runtime_error("cannot open a socket");
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const timeval patience{1, 0};
  setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (attach(descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    throw std::runtime_error("cannot use port " + std::to_string(port));
  return descriptor;
}

// A window of datagrams is kept on its way, small enough for a default socket buffer, so the relay is never idle and
// never overrun.
void flood(int in, int out, double seconds) {
  constexpr int kWindow = 128;
  Datagram datagram{};
  int on_the_way = 0;
  double received = 0;
  const double started_us = now_us();
  while (now_us() - started_us < seconds * 1e6) {
    for (; on_the_way < kWindow; ++on_the_way) send(in, datagram.data(), sizeof datagram, 0);
    const bool came = recv(out, datagram.data(), sizeof datagram, 0) > 0;
    received += came ? 1 : 0;
    on_the_way = came ? on_the_way - 1 : 0;
  }
  std::printf("%.0f\n", received * 1e6 / (now_us() - started_us));
}

void time_lateness(int in, int out, std::size_t count, double delay_us) {
  std::thread sender([&] {
    for (std::size_t sent = 0; sent < count; ++sent) {
      std::this_thread::sleep_for(std::chrono::microseconds(1700));
      const Datagram datagram{now_us()};
      send(in, datagram.data(), sizeof datagram, 0);
    }
  });
  std::vector<double> late_us;
  for (Datagram datagram{}; late_us.size() < count && recv(out, datagram.data(), sizeof datagram, 0) > 0;)
    late_us.push_back(now_us() - datagram[0] - delay_us);
  sender.join();
  if (late_us.size() < count) throw std::runtime_error("the relay lost datagrams");
  std::sort(late_us.begin(), late_us.end());
  std::printf("%.0f %.0f %.0f\n", late_us[0], late_us[count / 2], late_us[count * 99 / 100]);
}

}  // namespace

int main(int count, char** values) {
  const std::vector<std::string> words(values + 1, values + count);
  if (words.at(0) == "port") {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    getsockname(loopback_socket(0, bind), reinterpret_cast<sockaddr*>(&address), &size);
    std::printf("%d\n", ntohs(address.sin_port));
    return 0;
  }
  const int out = loopback_socket(std::stoi(words.at(2)), bind);
  const int in = loopback_socket(std::stoi(words.at(1)), connect);
  if (words[0] == "flood")
    flood(in, out, std::stod(words.at(3)));
  else
    time_lateness(in, out, std::stoul(words.at(3)), std::stod(words.at(4)));
}
