#pragma once

// Plain POSIX sockets and processes, so that the proxy is tested by code that shares nothing with it.

#include <netinet/in.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <map>
#include <thread>
#include <utility>

#include "tests/support/program.h"

namespace netplay {

/// Long enough for a machine under any load. Only a failing test waits this long.
constexpr int kPatienceMillis = 30'000;

inline double wall_millis() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class LoopbackSocket {
 public:
  struct Datagram {
    std::string bytes;
    int from_port = 0;
    std::uint32_t from_ip = 0;  ///< Only for IPv4.
  };

  explicit LoopbackSocket(int port = 0, bool v6 = false)
      : v6_(v6), descriptor_(socket(v6 ? AF_INET6 : AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in6 local = address_at(port);
    socklen_t size = sizeof local;
    if (bind(descriptor_, raw(local), size) == 0 && getsockname(descriptor_, raw(local), &size) == 0)
      port_ = ntohs(local.sin6_port);
  }
  LoopbackSocket(const LoopbackSocket&) = delete;
  LoopbackSocket& operator=(const LoopbackSocket&) = delete;
  ~LoopbackSocket() { close(descriptor_); }

  /// 0 if it could not be bound.
  int port() const { return port_; }

  void send(int port, const std::string& bytes) const {
    sockaddr_in6 to = senders_.contains(port) ? senders_[port] : address_at(port);
    ASSERT_EQ(sendto(descriptor_, bytes.data(), bytes.size(), 0, raw(to), sizeof to),
              static_cast<ssize_t>(bytes.size()));
  }

  /// From port 0 if nothing came.
  Datagram receive(int wait_ms = kPatienceMillis) const {
    pollfd readable{descriptor_, POLLIN, 0};
    if (poll(&readable, 1, wait_ms) != 1) return {"(nothing)", 0};
    std::string bytes(65536, '\0');
    sockaddr_in6 from{};
    socklen_t size = sizeof from;
    bytes.resize(static_cast<std::size_t>(recvfrom(descriptor_, bytes.data(), bytes.size(), 0, raw(from), &size)));
    senders_[ntohs(from.sin6_port)] = from;
    return {bytes, ntohs(from.sin6_port), ntohl(from.sin6_flowinfo)};
  }

 private:
  static sockaddr* raw(sockaddr_in6& address) { return reinterpret_cast<sockaddr*>(&address); }
  sockaddr_in6 address_at(int port) const {
    sockaddr_in6 address{};
    address.sin6_family = v6_ ? AF_INET6 : AF_INET;
    address.sin6_port = htons(static_cast<std::uint16_t>(port));
    // An IPv4 address lies where IPv6 keeps its flow label.
    if (v6_)
      address.sin6_addr = in6addr_loopback;
    else
      address.sin6_flowinfo = htonl(INADDR_LOOPBACK);
    return address;
  }

  bool v6_;
  int descriptor_;
  int port_ = 0;
  mutable std::map<int, sockaddr_in6> senders_;  ///< By port. A reply goes to the address that the datagram came from.
};

/// A shell command that runs beside the test, with its output in NAME.out and NAME.err.
class Background {
 public:
  Background(std::string name, const std::string& command) : name_(std::move(name)) {
    for (const char* ending : {".out", ".err"}) unlink((name_ + ending).c_str());
    std::string line = "exec " + command + " >" + name_ + ".out 2>" + name_ + ".err </dev/null";
    std::string shell = "sh";
    std::string flag = "-c";
    const std::array<char*, 4> words{shell.data(), flag.data(), line.data(), nullptr};
    if (posix_spawnp(&pid_, "sh", nullptr, nullptr, words.data(), environ) != 0)
      throw std::runtime_error("cannot start sh");
  }
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background() {
    if (pid_ != 0) finish(SIGKILL);
  }

  /// Waits for a whole line with the phrase, and returns it.
  std::string await_line(const std::string& phrase) const {
    for (const double until_ms = wall_millis() + kPatienceMillis; wall_millis() < until_ms;) {
      const std::string text = output(".err") + output(".out");
      const std::size_t at = text.find(phrase);
      if (text.find('\n', at) != std::string::npos) return text.substr(at, text.find('\n', at) - at);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    throw std::runtime_error(name_ + " never said '" + phrase + "': " + output(".err"));
  }
  int await_port(const std::string& phrase) const {
    const std::string line = await_line(phrase);
    return std::stoi(line.substr(line.rfind(':') + 1));
  }

  void signal(int signal_number) const { kill(pid_, signal_number); }
  /// Signal 0 waits for it to end by itself.
  Outcome finish(int signal_number = SIGINT) {
    int status = 0;
    kill(pid_, signal_number);
    waitpid(std::exchange(pid_, 0), &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output(".out"), output(".err")};
  }

 private:
  std::string output(const char* ending) const {
    std::ifstream file(name_ + ending);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::string name_;
  pid_t pid_ = 0;
};

class RunningProxy : public Background {
 public:
  RunningProxy(int server_port, const std::string& flags, const std::string& host = "")
      : Background("proxy", "'" NETPLAY_PROGRAM "' proxy --json --listen '" + host + "0' --to '" + host +
                                std::to_string(server_port) + "' " + flags),
        port(await_port("listening on")) {}

  Json report(int code = 0) {
    const Outcome outcome = finish();
    EXPECT_EQ(outcome.code, code) << outcome.err;
    return parse_json(outcome.out, "the proxy's report");
  }

  const int port;
};

}  // namespace netplay
