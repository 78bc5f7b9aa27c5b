#include "netem/real/reserved_port.h"

#include <atomic>

#include "netem/base/random.h"
#include "netem/os/child_process.h"

namespace netplay {
namespace {

// The partners of the ports from 12,000 to 21,999 are those from 22,000 to 31,999.
constexpr std::uint64_t kFirstReservedPort = 12'000;
constexpr std::uint64_t kReservedPortCount = 10'000;

}  // namespace

std::uint16_t ReservedPort::next_in_turn() {
  static std::atomic<std::uint64_t> turn = scramble(uv_hrtime()) % kReservedPortCount;
  return static_cast<std::uint16_t>(kFirstReservedPort + turn++ % kReservedPortCount);
}

ReservedPort::ReservedPort(EventLoop& loop, Protocols protocols, const std::function<std::uint16_t()>& next_try) {
  for (int tries_left = 100;; --tries_left) {
    number_ = next_try();
    try {
      const auto lock = hold_off_spawning();
      partner_.emplace(loop, [](Bytes /*datagram*/, const Address& /*from*/) {});
      partner_->listen(Address::parse(std::to_string(number_ + kReservedPortCount)));
      RelayCounts unused;
      const RelayListener trial(loop, Address::parse(std::to_string(number_)), protocols, unused, {});
      return;
    } catch (const OutsideError&) {
      if (tries_left == 0) throw;
    }
  }
}

}  // namespace netplay
