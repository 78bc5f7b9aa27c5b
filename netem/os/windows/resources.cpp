#include "netem/os/resources.h"

#include <iphlpapi.h>
#include <mmsystem.h>

#include <span>
#include <vector>

namespace netplay {
namespace {

/// Whether one of the system's tables of sockets has the port. A TCP table here holds only listeners.
template <typename Table>
bool lists_port(std::uint16_t port, auto read_table, ULONG family, auto kind) {
  DWORD size = sizeof(Table);
  std::vector<std::uint64_t> room;
  DWORD status = ERROR_INSUFFICIENT_BUFFER;
  while (status == ERROR_INSUFFICIENT_BUFFER) {
    room.resize(size / sizeof room[0] + 1);
    status = read_table(room.data(), &size, FALSE, family, kind, 0);
  }
  const auto* table = reinterpret_cast<const Table*>(room.data());
  for (const auto& row : std::span(&table->table[0], status == NO_ERROR ? table->dwNumEntries : 0))
    if (ntohs(static_cast<u_short>(row.dwLocalPort)) == port) return true;
  return false;
}

}  // namespace

std::uint64_t own_memory_limit_bytes() { return UINT64_MAX; }

void ask_for_fine_timers() {
  timeBeginPeriod(1);
  // Without this, Windows 11 ignores the request while the console window is hidden.
  constexpr ULONG kIgnoreTimerResolution = 4;
  PROCESS_POWER_THROTTLING_STATE never{PROCESS_POWER_THROTTLING_CURRENT_VERSION, kIgnoreTimerResolution, 0};
  SetProcessInformation(GetCurrentProcess(), ProcessPowerThrottling, &never, sizeof never);
}

std::uint64_t packets_dropped_at(const uv_handle_t& /*socket*/) { return 0; }

// libuv reports a reset itself here.
void avoid_tcp_timers(const uv_handle_t& /*socket*/) {}

bool has_pending_reset(const uv_handle_t& /*socket*/) { return false; }

std::string loopback_with_open_port(std::uint16_t port, bool is_tcp) {
  constexpr auto kListeners = TCP_TABLE_OWNER_PID_LISTENER;
  if (is_tcp ? lists_port<MIB_TCPTABLE_OWNER_PID>(port, GetExtendedTcpTable, AF_INET, kListeners)
             : lists_port<MIB_UDPTABLE_OWNER_PID>(port, GetExtendedUdpTable, AF_INET, UDP_TABLE_OWNER_PID))
    return "127.0.0.1";
  if (is_tcp ? lists_port<MIB_TCP6TABLE_OWNER_PID>(port, GetExtendedTcpTable, AF_INET6, kListeners)
             : lists_port<MIB_UDP6TABLE_OWNER_PID>(port, GetExtendedUdpTable, AF_INET6, UDP_TABLE_OWNER_PID))
    return "[::1]";
  return "";
}

Nanos this_thread_cpu_ns() { return static_cast<Nanos>(uv_hrtime()); }

}  // namespace netplay
