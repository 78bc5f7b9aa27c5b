#pragma once

#include <fmt/format.h>

#include "netem/formats/readers.h"

namespace netplay {

constexpr Nanos kLostPing = PingLog::kLost;

inline std::string linux_reply(int sequence, double millis = 1) {
  return fmt::format("64 bytes from 192.0.2.1: icmp_seq={} ttl=64 time={} ms\n", sequence, millis);
}

}  // namespace netplay
