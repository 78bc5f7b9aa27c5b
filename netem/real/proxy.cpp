#include "netem/real/proxy.h"

#include <chrono>

#include "netem/transport/transport.h"

namespace netplay {
namespace {

/// What all links together may hold, and what one may however many there are.
constexpr std::size_t kProxyBudgetBytes = std::size_t{2} << 30U;
constexpr std::size_t kLeastLinkBudgetBytes = std::size_t{1} << 20U;
constexpr Nanos kExpiryCheckGap = 100 * kMillisecond;
constexpr Nanos kLongestDrain = 250 * kMillisecond;

}  // namespace

/// One client: its links, and the socket through which the server sees it.
struct Proxy::Session {
  Session(Proxy& proxy, std::size_t seat_taken, const Address& from)
      : seat(seat_taken),
        id(proxy.report_.clients_seen),
        address(from),
        links{Link(link_setup(proxy, Direction::kDown)), Link(link_setup(proxy, Direction::kUp))},
        upstream(proxy.loop_,
                 [this, &proxy](Bytes datagram, const Address& /*server*/) {
                   proxy.carry(*this, Direction::kDown, datagram);
                 }),
        first_ns(proxy.now_ns()) {}

  LinkSetup link_setup(Proxy& proxy, Direction direction) const {
    const ProxySetup& setup = proxy.setup_;
    const bool shares_uplink = direction == Direction::kDown && setup.uplink.bits_per_second > 0;
    return {setup.seats[seat][direction], derive_seed(setup.seed, "link", id), direction,
            std::max(kProxyBudgetBytes / 2 / setup.seats.size(), kLeastLinkBudgetBytes),
            shares_uplink ? &proxy.uplink_ : nullptr};
  }
  Nanos next_due_ns() const { return std::min(links.down.next_arrival_ns(), links.up.next_arrival_ns()); }

  std::size_t seat;
  std::uint64_t id;
  Address address;
  BothWays<Link> links;
  UdpSocket upstream;
  SessionMeter meter;
  Nanos first_ns;
  BothWays<SilenceMeter> silences{SilenceMeter(first_ns), SilenceMeter(first_ns)};
  BothWays<Histogram> silence_ms;
  Nanos last_received_ns = 0;
  Nanos last_sent_ns = 0;
  Nanos scheduled_ns = kNever;
};

Proxy::Proxy(ProxySetup setup)
    : setup_(std::move(setup)),
      listener_(loop_, [this](Bytes datagram, const Address& from) { from_client(datagram, from); }),
      sessions_(setup_.seats.size()) {
  uplink_.settings = setup_.uplink;
  listener_.listen(setup_.listen);
  address_ = listener_.local_address();
  loop_.restart_clock();
  started_epoch_ns_ = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Proxy::~Proxy() = default;

void Proxy::run_until(Nanos until_ns) {
  for (Nanos now = now_ns(); now < until_ns; now = now_ns()) {
    while (!agenda_.empty() && agenda_.begin()->first <= now) {
      Session& session = *sessions_[agenda_.begin()->second];
      send_what_is_due(session, now);
      schedule(session);
    }
    if (now >= next_expiry_check_ns_) {
      expire_idle();
      next_expiry_check_ns_ = now + kExpiryCheckGap;
    }
    loop_.serve_until(std::min({until_ns, next_expiry_check_ns_, agenda_.empty() ? kNever : agenda_.begin()->first}));
  }
}

void Proxy::from_client(Bytes datagram, const Address& from) {
  const auto known = by_address_.find(from.ip_port());
  Session* session = known != by_address_.end() ? known->second : admit(from);
  if (session == nullptr) {
    ++report_.turned_away;
    return;
  }
  carry(*session, Direction::kUp, datagram);
}

Proxy::Session* Proxy::admit(const Address& from) {
  if (by_address_.size() == sessions_.size()) {
    if (report_.turned_away == 0) {
      warn_once(
          fmt::format("there are {} clients, so new ones are turned away; raise --max-clients", sessions_.size()));
    }
    return nullptr;
  }
  const auto seat = std::find(sessions_.begin(), sessions_.end(), nullptr);
  try {
    auto session = std::make_unique<Session>(*this, static_cast<std::size_t>(seat - sessions_.begin()), from);
    session->upstream.connect(setup_.server);
    *seat = std::move(session);
  } catch (const OutsideError& error) {
    warn_once(fmt::format("a client is turned away: {}", error.what()));
    return nullptr;
  }
  ++report_.clients_seen;
  return by_address_[from.ip_port()] = seat->get();
}

void Proxy::carry(Session& session, Direction direction, Bytes datagram) {
  const Nanos now = now_ns();
  constexpr std::int64_t kUdpHeaderBytes = 8;
  const auto wire_bytes = static_cast<std::uint32_t>((address_.v6() ? kIpv6HeaderBytes : kIpv4HeaderBytes) +
                                                     kUdpHeaderBytes + static_cast<std::int64_t>(datagram.size()));
  session.last_received_ns = now;
  session.meter.add(direction, now, datagram.size(), wire_bytes);
  all_traffic_.add(direction, now, datagram.size(), wire_bytes);
  // Packets whose time has come must not count against netem's limit.
  send_what_is_due(session, now);
  session.links[direction].send(now, datagram, wire_bytes);
  send_what_is_due(session, now);
  schedule(session);
  if (setup_.capture == nullptr) return;
  CapturedPacket packet{started_epoch_ns_ + now, session.address.ip_port(), address_.ip_port(), datagram, wire_bytes};
  if (direction == Direction::kDown) std::swap(packet.from, packet.to);
  setup_.capture->write(packet);
}

void Proxy::send_what_is_due(Session& session, Nanos now) {
  for (const Direction direction : kDirections) {
    Link& link = session.links[direction];
    while (link.next_arrival_ns() <= now) {
      const Packet& packet = link.deliver();
      session.last_sent_ns = now_ns();
      report_.late_ms.add(to_millis(session.last_sent_ns - packet.arrives_ns));
      const bool sent = direction == Direction::kUp ? session.upstream.send(packet.bytes())
                                                    : listener_.send(packet.bytes(), &session.address);
      if (sent)
        session.silences[direction].end_gap(session.last_sent_ns, session.silence_ms[direction]);
      else
        ++report_.unsent;
    }
  }
}

void Proxy::schedule(Session& session) {
  const Nanos due_ns = session.next_due_ns();
  if (due_ns == session.scheduled_ns) return;
  agenda_.erase({session.scheduled_ns, session.seat});
  if (due_ns != kNever) agenda_.emplace(due_ns, session.seat);
  session.scheduled_ns = due_ns;
}

void Proxy::expire_idle() {
  const Nanos idle_since_ns = now_ns() - setup_.idle_timeout_ns;
  bool refused = false;
  for (std::unique_ptr<Session>& session : sessions_) {
    if (!session) continue;
    refused = refused || session->upstream.was_refused();
    const bool idle = std::max(session->last_received_ns, session->last_sent_ns) <= idle_since_ns;
    if (idle && session->next_due_ns() == kNever) retire(session, true);
  }
  if (!refused) return;
  report_.server_was_down = true;
  warn_once(fmt::format("nothing listens at {}; datagrams will reach it once something does", setup_.server.text()));
}

void Proxy::retire(std::unique_ptr<Session>& session, bool expired) {
  ProxiedClient client{session->id,
                       session->address.text(),
                       session->first_ns,
                       session->last_received_ns,
                       expired,
                       {session->meter.finished(Direction::kDown), session->meter.finished(Direction::kUp)},
                       {session->links.down.counts(), session->links.up.counts()}};
  report_.missed += session->upstream.datagrams_missed();
  for (const Direction direction : kDirections) {
    session->silences[direction].end_gap(now_ns(), session->silence_ms[direction]);
    client.traffic[direction].silence_ms = session->silence_ms[direction];
    const LinkCounts& link = client.links[direction];
    link.ensure_accounts_for(client.traffic[direction].packets);
    report_.traffic[direction].merge_session(client.traffic[direction]);
    report_.links[direction].merge(link);
  }
  if (client.id < ProxyReport::kMostListed) report_.clients.push_back(std::move(client));
  agenda_.erase({session->scheduled_ns, session->seat});
  by_address_.erase(session->address.ip_port());
  session.reset();
}

ProxyReport Proxy::finish() {
  // What waits in the sockets was sent in time, and must be counted. A flood is not waited out.
  const auto carried = [&] {
    return traffic_so_far(Direction::kDown).packets + traffic_so_far(Direction::kUp).packets;
  };
  const Nanos latest_ns = now_ns() + kLongestDrain;
  for (std::uint64_t before = carried() + 1; std::exchange(before, carried()) != carried() && now_ns() < latest_ns;)
    loop_.serve_until(0);
  report_.missed += listener_.datagrams_missed();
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
