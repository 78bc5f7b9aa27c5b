#include "netem/real/proxy.h"

#include <chrono>

namespace netplay {
namespace {

/// The memory budget for packets on all links together, and the minimum that each link gets.
constexpr std::size_t kProxyBudgetBytes = std::size_t{2} << 30U;
constexpr std::size_t kMinLinkBudgetBytes = std::size_t{1} << 20U;
constexpr Nanos kExpiryCheckGap = 100 * kMillisecond;
constexpr Nanos kMaxDrainTime = 250 * kMillisecond;

}  // namespace

struct Proxy::Session {
  Session(Proxy& proxy, std::size_t free_index, const Address& from)
      : index(free_index),
        id(proxy.report_.clients_seen),
        address(from),
        route(proxy.transport_, link_setup(proxy, Direction::kDown), link_setup(proxy, Direction::kUp)),
        relay({.loop = proxy.loop_,
               .transport = proxy.transport_,
               .route = route,
               .server = proxy.setup_.server.to,
               .counts = proxy.report_.relayed,
               .receivers = {.down = index + 1},
               .on_forwarded =
                   [this](const Forwarded& packet) {
                     last_sent_ns = packet.now_ns;
                     silences[packet.direction].end_gap(packet.now_ns, silence_ms[packet.direction]);
                     waits.note_packet(packet.direction, packet.sent_ns, packet.now_ns);
                   },
               .on_activity = [this, &proxy] { proxy.schedule(*this); }}) {
    for (const Direction direction : kDirections) {
      route.wires[direction].tap = [this, &proxy, direction](Nanos now_ns, Bytes payload, std::uint32_t wire_bytes) {
        proxy.meter(*this, direction, now_ns, payload, wire_bytes);
      };
    }
  }

  LinkSetup link_setup(Proxy& proxy, Direction direction) const {
    const ProxySetup& setup = proxy.setup_;
    return {setup.client_plans[index][direction], derive_seed(setup.seed, "link", id), direction,
            std::max(kProxyBudgetBytes / 2 / setup.client_plans.size(), kMinLinkBudgetBytes),
            proxy.host_link_[direction]};
  }

  std::size_t index;
  std::uint64_t id;
  Address address;
  Route route;
  SessionMeter meter;
  Nanos first_ns = kNever;  ///< When the first packet came, from which the session is measured.
  BothWays<SilenceMeter> silences{SilenceMeter(kNever), SilenceMeter(kNever)};
  WaitTimer waits;
  BothWays<Histogram> silence_ms;
  Nanos last_received_ns = 0;
  Nanos last_sent_ns = 0;
  Nanos scheduled_ns = kNever;
  Relay relay;
};

Proxy::Proxy(ProxySetup setup) : setup_(std::move(setup)), sessions_(setup_.client_plans.size()) {
  transport_.ip_header_bytes = setup_.server.listen.v6() ? kIpv6HeaderBytes : kIpv4HeaderBytes;
  if (const std::optional<Forwarding>& peer = setup_.first_peer) {
    address_ = relay_for(peer->to)->join_peers(peer->to, {.down = setup_.server.listen, .up = peer->listen}).down;
  } else {
    listener_.emplace(loop_, setup_.server.listen, setup_.protocols, report_.relayed,
                      [this](const Address& from) { return relay_for(from); });
    address_ = listener_->address();
  }
  loop_.restart_clock();
  started_epoch_ns_ = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Proxy::~Proxy() = default;

void Proxy::run_until(Nanos until_ns) {
  for (Nanos now = now_ns(); now < until_ns; now = now_ns()) {
    const bool polls = listener_ && listener_->keeps_callers_waiting();
    if (polls) listener_->look_for_callers();
    while (!due_sessions_.empty() && due_sessions_.begin()->first <= now) {
      Session& session = *sessions_[due_sessions_.begin()->second];
      session.relay.run_due();
      schedule(session);
    }
    if (now >= next_expiry_check_ns_) {
      expire_idle();
      next_expiry_check_ns_ = now + kExpiryCheckGap;
    }
    loop_.serve_until(std::min({until_ns, next_expiry_check_ns_, polls ? now + kCallerPollInterval : kNever,
                                due_sessions_.empty() ? kNever : due_sessions_.begin()->first}));
  }
}

IpPort Proxy::key_of(const Address& client) const {
  IpPort key = client.ip_port();
  if (setup_.protocols.tcp) key.port = 0;
  return key;
}

Relay* Proxy::relay_for(const Address& from) {
  const auto known = by_address_.find(key_of(from));
  if (known != by_address_.end()) return &known->second->relay;
  if (by_address_.size() == sessions_.size()) {
    if (report_.relayed.turned_away == 0) {
      warn_once(
          fmt::format("there are {} clients, so new ones are turned away; raise --max-clients", sessions_.size()));
    }
    return nullptr;
  }
  const auto index = std::find(sessions_.begin(), sessions_.end(), nullptr);
  *index = std::make_unique<Session>(*this, static_cast<std::size_t>(index - sessions_.begin()), from);
  ++report_.clients_seen;
  by_address_[key_of(from)] = index->get();
  return &(*index)->relay;
}

void Proxy::meter(Session& session, Direction direction, Nanos now_ns, Bytes payload, std::uint32_t wire_bytes) {
  if (session.first_ns == kNever) {
    session.first_ns = now_ns;
    session.silences = {SilenceMeter(now_ns), SilenceMeter(now_ns)};
    session.waits = WaitTimer({{now_ns, kNever}}, setup_.client_plans[session.index]);
  }
  session.last_received_ns = now_ns;
  session.meter.add(direction, now_ns, payload.size(), wire_bytes);
  all_traffic_.add(direction, now_ns, payload.size(), wire_bytes);
  if (setup_.capture == nullptr) return;
  CapturedPacket packet{started_epoch_ns_ + now_ns, session.address.ip_port(), address().ip_port(), payload,
                        wire_bytes};
  if (direction == Direction::kDown) std::swap(packet.from, packet.to);
  setup_.capture->write(packet);
}

void Proxy::schedule(Session& session) {
  const Nanos due_ns = session.relay.next_due_ns();
  if (due_ns == session.scheduled_ns) return;
  due_sessions_.erase({session.scheduled_ns, session.index});
  if (due_ns != kNever) due_sessions_.emplace(due_ns, session.index);
  session.scheduled_ns = due_ns;
}

void Proxy::expire_idle() {
  const Nanos idle_since_ns = now_ns() - setup_.idle_timeout_ns;
  for (std::unique_ptr<Session>& session : sessions_) {
    if (!session) continue;
    const bool idle = std::max(session->last_received_ns, session->last_sent_ns) <= idle_since_ns;
    if (idle && session->relay.is_idle()) retire(session, true);
  }
  const RelayCounts& relayed = report_.relayed;
  if (!relayed.why_turned_away.empty()) warn_once("a client is turned away: " + relayed.why_turned_away);
  if (!relayed.server_was_down) return;
  warn_once(fmt::format("nothing listens at {}; {} will reach it once something does", setup_.server.to.text(),
                        setup_.protocols.tcp ? "new connections" : "datagrams"));
}

void Proxy::retire(std::unique_ptr<Session>& session, bool expired) {
  ProxiedClient client{session->id,
                       session->address.text(),
                       std::min(session->first_ns, session->last_received_ns),
                       session->last_received_ns,
                       expired,
                       BothWays{session->meter.finished(Direction::kDown), session->meter.finished(Direction::kUp)},
                       {session->route.links.down.counts(), session->route.links.up.counts()},
                       session->waits.times(now_ns(), false),
                       session->relay.connections()};
  report_.waits.merge(client.waits);
  report_.connections.merge(client.connections);
  for (const Direction direction : kDirections) {
    session->silences[direction].end_gap(now_ns(), session->silence_ms[direction]);
    client.traffic[direction].silence_ms = session->silence_ms[direction];
    const LinkCounts& link = client.links[direction];
    link.ensure_accounts_for(client.traffic[direction].packets);
    report_.traffic[direction].merge_session(client.traffic[direction]);
    report_.links[direction].merge(link);
  }
  if (client.id < ProxyReport::kMaxListedClients) report_.clients.push_back(std::move(client));
  due_sessions_.erase({session->scheduled_ns, session->index});
  by_address_.erase(key_of(session->address));
  session.reset();
}

ProxyReport Proxy::finish() {
  // Packets that wait in the sockets were sent before the end, so they count. The time limit guards against a flood.
  const auto carried = [&] {
    return traffic_so_far(Direction::kDown).packets + traffic_so_far(Direction::kUp).packets;
  };
  const Nanos latest_ns = now_ns() + kMaxDrainTime;
  for (std::uint64_t before = carried() + 1; std::exchange(before, carried()) != carried() && now_ns() < latest_ns;)
    loop_.serve_until(0);
  if (listener_) report_.relayed.missed += listener_->datagrams_missed();
  report_.elapsed_ns = now_ns();
  for (std::unique_ptr<Session>& session : sessions_)
    if (session) retire(session, false);
  std::ranges::sort(report_.clients, {}, &ProxiedClient::id);
  report_.server_kbit_per_second = all_traffic_.finished(Direction::kDown).rates.kbit_per_second;
  return std::move(report_);
}

void Proxy::warn_once(const std::string& warning) {
  if (warned_.insert(warning).second) setup_.warn(warning);
}

}  // namespace netplay
