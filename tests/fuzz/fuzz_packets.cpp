// Forged datagrams, among the real ones of a host and a client that are playing.

#include "harness/load/load.h"
#include "harness/snapshot/client.h"
#include "harness/snapshot/host.h"
#include "tests/fuzz/fuzz_targets.h"

namespace netplay {
namespace {

const Scenario& scenario_for_packets(std::size_t choice) {
  static const std::vector<Scenario> scenarios = [] {
    const Json base = parse_json(R"({
      "players": 2, "link": {"profile": "perfect"}, "transport": {"max_payload": 100},
      "entities": [{"kind": "shell", "spawn_rate": 20, "lifetime": 0.1, "compensated": true,
                    "fields": [{"name": "rotation", "type": "quaternion"}, {"name": "tag", "type": "bytes", "size": 9}]}],
      "messages": [{"name": "chat", "to": "all", "size": 120, "rate": 20, "delivery": "reliable_ordered"},
                   {"name": "loot", "size": 4, "rate": 20, "delivery": "reliable_unordered", "max_resends": 1},
                   {"name": "sound", "from": "host", "size": 4, "rate": 20, "delivery": "sequenced"}]})",
                                 "base");
    std::vector<Scenario> loaded;
    for (const auto& [path, value] : {std::pair{"name", "plain"},
                                      {"snapshots.oversize", "split"},
                                      {"snapshots.oversize", "prioritize"},
                                      {"authority", "client"},
                                      {"transport.name", "websocket"},
                                      {"transport.name", "enet"}}) {
      loaded.push_back(load_scenario({.document = base, .overrides = {{path, value, "fuzz"}}}));
    }
    return loaded;
  }();
  return scenarios[choice % scenarios.size()];
}

class ForgedMatch {
 public:
  explicit ForgedMatch(const Scenario& scenario)
      : protocol_(scenario),
        links_{Link({.plan = scenario.players[0].link.down}), Link({.plan = scenario.players[0].link.up})},
        wires_{Wire(scenario.transport, links_.down), Wire(scenario.transport, links_.up)},
        ends_{Endpoint(scenario.transport, Direction::kDown, wires_.down),
              Endpoint(scenario.transport, Direction::kUp, wires_.up)},
        host_((scenario.authority == Authority::kHost ? make_host_authority : make_client_authority)(
            {protocol_, 1, watcher_, message_watcher_}, team_)),
        client_(host_->join(0, 0, ends_)) {}

  void arrive(Direction direction, Bytes datagram) {
    if (direction == Direction::kUp)
      ends_.down.receive(now_ns_, datagram, [&](Bytes message) { host_->receive(0, now_ns_, message); });
    else
      ends_.up.receive(now_ns_, datagram, [&](Bytes message) { client_->receive(now_ns_, message); });
  }

  void tick() {
    now_ns_ = host_->next_tick_ns();
    host_->take_arrivals();
    host_->tick(now_ns_);
    while (client_->next_wake_ns() <= now_ns_) client_->wake(now_ns_);
    for (Endpoint* end : {&ends_.down, &ends_.up}) end->wake(now_ns_);
    for (const Direction direction : kDirections)
      while (links_[direction].next_arrival_ns() <= now_ns_) arrive(direction, links_[direction].deliver().bytes());
  }

 private:
  Protocol protocol_;
  ThreadTeam team_{1, protocol_.scenario.player_count()};
  Watcher watcher_;
  MessageWatcher message_watcher_;
  BothWays<Link> links_;
  BothWays<Wire> wires_;
  BothWays<Endpoint> ends_;
  std::unique_ptr<Host> host_;
  std::unique_ptr<Client> client_;
  Nanos now_ns_ = 0;
};

}  // namespace

// The first byte picks the scenario. Each datagram follows a byte with its direction and its length.
void feed_packets(std::string_view bytes) {
  if (bytes.empty()) return;
  ForgedMatch match(scenario_for_packets(static_cast<unsigned char>(bytes[0])));
  bytes.remove_prefix(1);
  for (int tick = 0; tick < 4; ++tick) match.tick();
  for (int count = 0; !bytes.empty() && count < 16; ++count) {
    const auto head = static_cast<unsigned char>(bytes[0]);
    const std::string_view body = bytes.substr(1, head / 2U);
    // A copy of its own lets a sanitizer see a read past its end.
    match.arrive(head % 2 == 0 ? Direction::kDown : Direction::kUp,
                 std::vector<std::uint8_t>(body.begin(), body.end()));
    bytes.remove_prefix(1 + body.size());
    match.tick();
  }
  for (int tick = 0; tick < 8; ++tick) match.tick();
}

}  // namespace netplay
