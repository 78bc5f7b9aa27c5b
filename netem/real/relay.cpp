#include "netem/real/relay.h"

#include "netem/os/child_process.h"

namespace netplay {

class Relay::DatagramFlow : public Flow {
 public:
  DatagramFlow(Relay& relay, std::uint32_t number, UdpSocket& listener, const Address& client)
      : relay_(relay),
        setup_(relay.setup_),
        listener_(listener),
        client_(client),
        upstream_(
            setup_.loop,
            [&relay, number](Bytes datagram, const Address& /*server*/) {
              relay.carry(number, Direction::kDown, datagram);
            },
            [this] { setup_.counts.server_was_down = true; }) {
    upstream_.connect(setup_.server);
  }
  ~DatagramFlow() override { setup_.counts.missed += upstream_.datagrams_missed(); }

  void arrive(Direction direction, Nanos now_ns, Bytes packet) override {
    // A client is assumed to have abandoned this socket if it has opened a newer one and not used this one since.
    const bool is_to_old_port = direction == Direction::kDown && flows_at_last_send_ < relay_.next_flow_;
    if (!(direction == Direction::kUp ? upstream_.send(packet) : listener_.send(packet, &client_)))
      ++setup_.counts.unsent;
    else if (is_to_old_port)
      ++relay_.stale_port_count_;
    else
      setup_.on_forwarded(direction, now_ns);
    setup_.let_receiver_run(direction);
  }
  void note_client_sent(std::uint32_t open_count) override { flows_at_last_send_ = open_count; }

 private:
  Relay& relay_;
  const RelaySetup& setup_;
  UdpSocket& listener_;
  Address client_;
  UdpSocket upstream_;
  std::uint32_t flows_at_last_send_ = 0;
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
  auto known = flow_of_sender_.find(from.ip_port());
  if (known == flow_of_sender_.end()) {
    const auto make = [&](std::uint32_t flow) { return std::make_unique<DatagramFlow>(*this, flow, listener, from); };
    if (!open_flow(make)) return;
    known = flow_of_sender_.emplace(from.ip_port(), next_flow_ - 1).first;
  }
  flows_.at(known->second)->note_client_sent(next_flow_);
  carry(known->second, Direction::kUp, datagram);
}

void Relay::take_connection(std::unique_ptr<TcpSocket> client) {
  open_flow([&](std::uint32_t flow) {
    // One descriptor is for the server's side. The other lets the next connection be accepted and counted.
    TcpSocket::require_free_descriptors(setup_.loop, 2);
    return make_stream_flow(setup_, flow, std::move(client));
  });
  for (const Direction direction : kDirections) setup_.let_receiver_run(direction);
}

void Relay::carry(std::uint32_t flow, Direction direction, Bytes datagram) {
  // Due packets are delivered first, so that they do not count against netem's limit.
  run_due();
  setup_.route.wires[direction].put(setup_.loop.now_ns(), datagram, datagram.size(), 0, flow);
  run_due();
  setup_.on_activity();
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
        flow->second->arrive(direction, now_ns, packet.bytes().subspan(sizeof number));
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

RelayListener::RelayListener(EventLoop& loop, const Address& local, bool is_tcp, RelayCounts& counts,
                             const std::function<Relay*(const Address&)>& relay_for) {
  const auto admit = [&counts, relay_for](const Address& from) {
    Relay* relay = relay_for(from);
    counts.turned_away += relay == nullptr ? 1 : 0;
    return relay;
  };
  if (is_tcp) {
    tcp_.emplace(loop).listen(local, [admit](std::unique_ptr<TcpSocket> client, const Address& from) {
      if (Relay* relay = admit(from)) relay->take_connection(std::move(client));
    });
  } else {
    const auto receive = [this, admit](Bytes datagram, const Address& from) {
      if (Relay* relay = admit(from)) relay->take_datagram(*udp_, datagram, from);
    };
    udp_.emplace(loop, receive).listen(local);
  }
  address_ = tcp_ ? tcp_->local_address() : udp_->local_address();
}

}  // namespace netplay
