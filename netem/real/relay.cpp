#include "netem/real/relay.h"

#include "netem/os/child_process.h"

namespace netplay {

// A program sees the other one at one of the relay's sockets. After each rebind of the other, that is a new socket. The
// old ones stay open, so that what is sent to them is counted as lost, and its sender is not told.
class Relay::DatagramFlow : public Flow {
 public:
  DatagramFlow(Relay& relay, std::uint32_t number, const Address& client)
      : relay_(relay), setup_(relay.setup_), number_(number), receivers_{client, setup_.server} {}
  ~DatagramFlow() override {
    for (const Direction direction : kDirections)
      for (const auto& [rebinds, socket] : sockets_[direction]) setup_.counts.missed += socket.datagrams_missed();
  }

  /// Sets the flow up for a client, which `listener` serves. Throws OutsideError.
  void serve_client_through(UdpSocket& listener) {
    first_sockets_.down = &listener;
    connected_socket(Direction::kUp, setup_.plan_toward_sender(Direction::kUp).rebinds_until(setup_.loop.now_ns()));
  }
  /// Opens the socket from which a peer gets this direction until its sender rebinds. Throws OutsideError.
  Address listen_for_peer(Direction direction, const Address& local) {
    first_sockets_[direction] = &add_socket(direction, 0);
    first_sockets_[direction]->listen(local);
    return first_sockets_[direction]->local_address();
  }

  void take_from_client(Bytes datagram) {
    client_ports_at_last_send_ = relay_.flow_of_sender_.size();
    relay_.carry(number_, Direction::kUp, datagram, 0);
  }

  void arrive(Direction direction, Nanos sent_ns, Nanos now_ns, Bytes packet) override {
    const bool is_to_old_port = direction == Direction::kDown && is_abandoned();
    if (!send(direction, setup_.plan_toward_sender(direction).rebinds_until(sent_ns), packet))
      ++setup_.counts.unsent;
    else if (is_to_old_port)
      ++relay_.misdirected_.down;
    else
      setup_.on_forwarded({direction, sent_ns, now_ns});
    setup_.let_receiver_run(direction);
  }

 private:
  /// A client is assumed to have abandoned this socket if it has opened a newer one and not used this one since.
  bool is_abandoned() const { return client_ports_at_last_send_ < relay_.flow_of_sender_.size(); }

  bool send(Direction direction, std::size_t rebinds, Bytes packet) {
    if (rebinds == 0 && first_sockets_[direction] != nullptr)
      return first_sockets_[direction]->send(packet, &receivers_[direction]);
    try {
      return connected_socket(direction, rebinds).send(packet);
    } catch (const OutsideError&) {
      sockets_[direction].erase(rebinds);
      return false;
    }
  }

  UdpSocket& add_socket(Direction direction, std::size_t rebinds) {
    const auto take_reply = [this, direction, rebinds](Bytes datagram, const Address& /*from*/) {
      const bool is_to_client = direction == Direction::kUp && !is_abandoned();
      if (!relay_.carry(number_, opposite(direction), datagram, rebinds) || !is_to_client) return;
      relay_.datagrams_to_client_.packets += 1;
      relay_.datagrams_to_client_.payload_bytes += static_cast<double>(datagram.size());
    };
    const auto note_refusal = [this] { setup_.counts.server_was_down = true; };
    return sockets_[direction].try_emplace(rebinds, setup_.loop, take_reply, note_refusal).first->second;
  }

  UdpSocket& connected_socket(Direction direction, std::size_t rebinds) {
    if (const auto open = sockets_[direction].find(rebinds); open != sockets_[direction].end()) return open->second;
    UdpSocket& socket = add_socket(direction, rebinds);
    const Address& receiver = receivers_[direction];
    socket.connect(receiver, receiver.source_for(setup_.receivers[opposite(direction)], rebinds));
    return socket;
  }

  Relay& relay_;
  const RelaySetup& setup_;
  std::uint32_t number_;
  BothWays<Address> receivers_;
  /// The unconnected socket that sends each direction until its sender first rebinds. Null toward a server.
  BothWays<UdpSocket*> first_sockets_{};
  BothWays<std::map<std::size_t, UdpSocket>> sockets_;  ///< The flow's own sockets, by the sender's count of rebinds.
  std::size_t client_ports_at_last_send_ = 0;
};

bool Relay::open_flow(const auto& make) {
  try {
    if (flows_.size() == kMaxFlows) throw OutsideError("it has {} sockets already", kMaxFlows);
    flows_.emplace(next_flow_, make(next_flow_));
    ++next_flow_;
    return true;
  } catch (const OutsideError& error) {
    ++setup_.counts.turned_away;
    setup_.counts.why_turned_away = error.what();
    return false;
  }
}

void Relay::take_datagram(UdpSocket& listener, Bytes datagram, const Address& from) {
  const auto make = [&](std::uint32_t number) {
    auto flow = std::make_unique<DatagramFlow>(*this, number, from);
    flow->serve_client_through(listener);
    flow_of_sender_.emplace(from.ip_port(), flow.get());
    return flow;
  };
  if (flow_of_sender_.contains(from.ip_port()) || open_flow(make))
    flow_of_sender_.at(from.ip_port())->take_from_client(datagram);
}

void Relay::take_connection(std::unique_ptr<TcpSocket> client) {
  open_flow([&](std::uint32_t flow) {
    // One descriptor is for the server's side. The others let the next connection be found, refused and counted.
    TcpSocket::require_free_descriptors(setup_.loop, 3);
    return make_stream_flow(setup_, flow, std::move(client), connections_);
  });
  client.reset();
  setup_.let_receiver_run(Direction::kDown);
  setup_.on_activity();
}

BothWays<Address> Relay::join_peers(const Address& peer, const BothWays<Address>& stand_ins) {
  auto flow = std::make_unique<DatagramFlow>(*this, next_flow_, peer);
  const BothWays<Address> bound{flow->listen_for_peer(Direction::kDown, stand_ins.down),
                                flow->listen_for_peer(Direction::kUp, stand_ins.up)};
  flows_.emplace(next_flow_++, std::move(flow));
  return bound;
}

bool Relay::carry(std::uint32_t flow, Direction direction, Bytes datagram, std::size_t rebinds) {
  // Due packets are delivered first, so that they do not count against netem's limit.
  run_due();
  const Nanos now_ns = setup_.loop.now_ns();
  Link& link = setup_.route.links[direction];
  const bool is_current = now_ns < link.plan().end_of_address_ns(rebinds);
  if (!is_current) ++misdirected_[direction];
  link.address_to(rebinds);
  setup_.route.wires[direction].label({});
  setup_.route.wires[direction].put(now_ns, datagram, datagram.size(), 0, flow);
  link.address_to(std::nullopt);
  run_due();
  setup_.on_activity();
  return is_current;
}

Nanos Relay::next_due_ns() const {
  Nanos due_ns = setup_.route.next_arrival_ns();
  for (const auto& [number, flow] : flows_) due_ns = std::min(due_ns, flow->next_wake_ns());
  return due_ns;
}

void Relay::run_due() {
  Nanos now_ns = setup_.loop.now_ns();
  for (const Direction direction : kDirections) {
    for (Link& link = setup_.route.links[direction]; link.next_arrival_ns() <= now_ns; now_ns = setup_.loop.now_ns()) {
      const Packet& packet = link.deliver();
      setup_.counts.late_ms.add(to_millis(now_ns - packet.arrives_ns));
      std::uint32_t number = 0;
      std::memcpy(&number, packet.bytes().data(), sizeof number);
      if (const auto flow = flows_.find(number); flow != flows_.end())
        flow->second->arrive(direction, packet.sent_ns, now_ns, packet.bytes().subspan(sizeof number));
    }
  }
  const auto has_ended = [&](const auto& flow) {
    return flow.second->next_wake_ns() <= now_ns && !flow.second->wake(now_ns);
  };
  if (std::erase_if(flows_, has_ended) == 0 || setup_.virtual_clock == nullptr) return;
  // Once no other run is starting a program, the closed sockets are really closed.
  hold_off_spawning().unlock();
  for (const Direction direction : kDirections) setup_.let_receiver_run(direction);
}

RelayListener::RelayListener(EventLoop& loop, const Address& local, Protocols protocols, RelayCounts& counts,
                             const std::function<Relay*(const Address&)>& relay_for) {
  const auto admit = [&counts, relay_for](const Address& from) {
    Relay* relay = relay_for(from);
    counts.turned_away += relay == nullptr ? 1 : 0;
    return relay;
  };
  const auto accept = [admit](std::unique_ptr<TcpSocket> client, const Address& from) {
    if (Relay* relay = admit(from)) relay->take_connection(std::move(client));
  };
  const auto receive = [this, admit](Bytes datagram, const Address& from) {
    if (Relay* relay = admit(from)) relay->take_datagram(*udp_, datagram, from);
  };
  // The port that the system picks for TCP may be in use for UDP.
  for (int tries_left = protocols.tcp && local.ip_port().port == 0 ? 20 : 0;; --tries_left) {
    address_ = protocols.tcp ? tcp_.emplace(loop, local, accept).address() : local;
    if (!protocols.udp) return;
    try {
      udp_.emplace(loop, receive).listen(address_);
      address_ = udp_->local_address();
      return;
    } catch (const OutsideError&) {
      if (tries_left == 0) throw;
    }
  }
}

}  // namespace netplay
