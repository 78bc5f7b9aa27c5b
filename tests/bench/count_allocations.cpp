// Counts allocations while a warm run plays, and fails if they go with the ticks, the packets or the frames.
//
// A warm run may still allocate when something reaches a size that it has never had: a deeper queue, a larger count.
// That dies away, so the count is taken late in a run, and must be under one in 1,000 packets. The journal
// also copies out each correction that is the largest so far, so with it the limit is one in 100.

#include <fmt/format.h>

#include <cstdlib>
#include <new>

#include "harness/load/load.h"
#include "harness/match/drivers.h"

namespace {

std::uint64_t allocations = 0;

bool stays_warm(const char* name, const char* settings, bool has_journal = false) {
  const netplay::Scenario scenario = netplay::load_scenario(
      {.document = netplay::parse_json(settings, name), .overrides = {{"duration", "30min", name}}});
  std::uint64_t at_half_time = 0;
  std::uint64_t at_the_end = 0;
  const netplay::Measurements measured =
      netplay::run_in_virtual_time(scenario, 1, {.journal = {.is_on = has_journal}},
                                   [&](double share) { (share < 0.5 ? at_half_time : at_the_end) = allocations; });
  const std::uint64_t packets = (measured.traffic.down.packets + measured.traffic.up.packets) / 2;
  fmt::print("{}: {} allocations to warm up, then {} in {} packets\n", name, at_half_time, at_the_end - at_half_time,
             packets);
  return at_half_time > 0 && (at_the_end - at_half_time) * (has_journal ? 100 : 1000) < packets;
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes + 1)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return operator new(bytes); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }

int main() {
  bool warm = stays_warm("lossy", R"({"link": {"loss": "5%"}})");
  warm &= stays_warm("with the journal", R"({"link": {"loss": "5%"}})", true);
  warm &= stays_warm("client authority", R"({"preset": "fika", "link": "wifi"})");
  warm &= stays_warm("whole world", R"({"prediction": {"others": "decay"}, "link": "wifi"})");
  warm &= stays_warm("peers", R"({"preset": "ggpo", "link": "wifi"})");
  warm &= stays_warm("stream", R"({"transport": {"name": "websocket"}, "link": {"loss": "1%"}})");
  warm &= stays_warm("busy", R"({
    "link": {"loss": "2%", "duplicate": "1%", "reorder": "1%"},
    "transport": {"max_payload": 200}, "snapshots": {"interest_radius": "20m"},
    "entities": [{"kind": "rocket", "spawn_rate": 5, "lifetime": 2, "compensated": true},
                 {"kind": "drone", "count": 8, "send_rate": 10, "motion": {"type": "wander"},
                  "fields": [{"name": "rotation", "type": "quaternion"}]}],
    "messages": [{"name": "chat", "to": "all", "size": 300, "rate": 2, "delivery": "reliable_ordered"},
                 {"name": "sound", "from": "host", "size": 8, "rate": 10}]})");
  return warm ? 0 : 1;
}
