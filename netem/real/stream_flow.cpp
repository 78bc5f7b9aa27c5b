// The relay splits a real TCP connection in two, and carries the bytes between the halves over a simulated Stream, as
// messages of at most one segment. An empty message marks the end of a direction, so it arrives after the last byte.

#include <deque>

#include "netem/real/flow.h"
#include "netem/transport/handshake.h"
#include "netem/transport/stream.h"

namespace netplay {
namespace {

/// The relay stops reading from a sender when this much is waiting for the link, or for a slow receiver.
constexpr std::size_t kMaxUnsentSegments = 44;
constexpr std::size_t kMaxUnwrittenBytes = std::size_t{256} << 10U;

Transport tcp_over(const Transport& route) {
  const TransportKind& kind = find_transport("tcp");
  return {&kind, route.ip_header_bytes, route.overhead_bytes, default_max_payload_bytes(kind, route.ip_header_bytes)};
}

class StreamFlow : public Flow {
 public:
  StreamFlow(const RelaySetup& setup, std::uint32_t number, std::unique_ptr<TcpSocket> client,
             ConnectionCounts& connections)
      : setup_(setup),
        connections_(connections),
        ends_{End{socket_for_server(), Stream(tcp_, Direction::kDown, setup.route.wires.down, number)},
              End{std::move(client), Stream(tcp_, Direction::kUp, setup.route.wires.up, number)}},
        handshake_(tcp_, setup.route, number, setup.loop.now_ns()) {}

  void arrive(Direction direction, Nanos /*sent_ns*/, Nanos now_ns, Bytes packet) override {
    const bool was_open = handshake_.is_open(opposite(direction));
    const bool is_of_handshake = handshake_.receive(direction, now_ns, packet);
    if (!was_open && handshake_.is_open(opposite(direction))) open(opposite(direction), now_ns);
    if (is_of_handshake) return;
    End& to = ends_[opposite(direction)];
    to.stream.receive(now_ns, packet);
    bool has_delivered = false;
    while (const std::optional<Bytes> message = to.stream.take_message()) {
      has_delivered = true;
      if (!message->empty()) {
        to.socket->write(*message);
        to.has_pending_output |= to.socket->unwritten_bytes() > 0;
        setup_.on_forwarded({direction, ends_[direction].read_ns.front(), now_ns, true});
        ends_[direction].read_ns.pop_front();
        continue;
      }
      to.received_ending = ends_[direction].ending;
      if (to.received_ending == Ending::kClose) to.socket->close_half();
    }
    if (has_delivered) setup_.let_receiver_run(direction);
    pace_senders();
  }

  Nanos next_wake_ns() const override {
    if (is_over()) return 0;
    return std::min(
        {ends_.down.stream.next_wake_ns(), ends_.up.stream.next_wake_ns(), handshake_.next_wake_ns(), rebind_ns()});
  }

  bool wake(Nanos now_ns) override {
    if (now_ns >= rebind_ns()) {
      count_ending(Ending::kReset);
      return false;
    }
    handshake_.wake(now_ns);
    for (const Direction direction : kDirections)
      if (ends_[direction].stream.next_wake_ns() <= now_ns) ends_[direction].stream.wake(now_ns);
    pace_senders();
    return !is_over();
  }

 private:
  /// One program's socket and its end of the simulated stream. Ends are indexed by the direction in which they send.
  struct End {
    std::unique_ptr<TcpSocket> socket;
    Stream stream;
    Ending ending = Ending::kNone;
    Ending received_ending = Ending::kNone;  ///< The other end's `ending`, once it has crossed the link.
    bool has_pending_output = true;          ///< Whether a connect or a write will reach the program only later.
    std::uint64_t read_bytes = 0;            ///< How many bytes have been read from the socket.
    Ring<Nanos> read_ns{};                   ///< When each message that is still on its way was read from the socket.
    /// On the virtual clock: the program's writes that have not been read to their end.
    std::deque<TcpWrite> writes{};

    bool is_reset() const { return received_ending == Ending::kReset && socket->unwritten_bytes() == 0; }
  };

  std::unique_ptr<TcpSocket> socket_for_server() const {
    return std::make_unique<TcpSocket>(setup_.loop, setup_.server.source_for(setup_.receivers.down, rebinds_));
  }

  /// Opens the connection for the program that sends in this direction, which the handshake has just reached.
  void open(Direction direction, Nanos now_ns) {
    End& end = ends_[direction];
    if (const std::optional<Nanos> sample_ns = handshake_.round_trip_ns(direction))
      end.stream.add_round_trip(*sample_ns);
    end.socket->events = {[this, direction](Bytes bytes) { take_bytes(direction, bytes); },
                          [this, direction](Ending ending) { take_ending(direction, ending); },
                          [this, direction] { take_progress(direction); }};
    if (direction == Direction::kDown)
      end.socket->connect(setup_.server);
    else if (end.socket->answer())
      open_for_client(now_ns);
    else
      was_abandoned_ = true;
    setup_.let_receiver_run(opposite(direction));
    pace_senders();
  }

  // A connection that was still opening at a rebind goes on from the new address.
  void open_for_client(Nanos now_ns) {
    ++connections_.opened;
    if (setup_.virtual_clock != nullptr) ends_.up.socket->avoid_kernel_timers();
    const LinkPlan& plan = setup_.plan_toward_sender(Direction::kUp);
    if (plan.rebinds_until(now_ns) != rebinds_) {
      rebinds_ = plan.rebinds_until(now_ns);
      ends_.down.socket.reset();
      ends_.down.socket = socket_for_server();
    }
    is_open_ = true;
  }

  /// When the client moves to a new address, which resets the connection. kNever until it is open.
  Nanos rebind_ns() const {
    return is_open_ ? setup_.plan_toward_sender(Direction::kUp).end_of_address_ns(rebinds_) : kNever;
  }

  void count_ending(Ending ending) {
    if (!std::exchange(has_counted_ending_, true))
      ++(ending == Ending::kClose ? connections_.closed : connections_.reset);
  }

  /// Learns from the virtual clock where the program's writes end, and whether its socket uses Nagle's algorithm.
  void read_write_log(Direction direction) {
    End& from = ends_[direction];
    from.socket->avoid_kernel_timers();
    const std::size_t program = setup_.receivers[opposite(direction)];
    std::ranges::copy(setup_.virtual_clock->take_tcp_writes(program, from.socket->key()),
                      std::back_inserter(from.writes));
  }

  /// Applies the socket's options up to its next write that has unread bytes, and returns how many those are.
  std::uint64_t start_next_write(End& from) const {
    for (; !from.writes.empty(); from.writes.pop_front()) {
      const TcpWrite& write = from.writes.front();
      from.stream.set_nagle(setup_.loop.now_ns(), !write.has_nodelay);
      if (write.total_bytes > from.read_bytes && !write.is_corked) return write.total_bytes - from.read_bytes;
    }
    return UINT64_MAX;
  }

  void take_bytes(Direction direction, Bytes bytes) {
    // A read this large may have made room for a program that was blocked in a write.
    constexpr std::size_t kMinBytesInFullBuffer = 2048;
    const bool may_unblock_sender = bytes.size() >= kMinBytesInFullBuffer;
    End& from = ends_[direction];
    if (setup_.virtual_clock != nullptr) read_write_log(direction);
    const auto segment_bytes = static_cast<std::uint64_t>(from.stream.segment_bytes(setup_.loop.now_ns()));
    while (!bytes.empty()) {
      const auto size =
          static_cast<std::size_t>(std::min<std::uint64_t>({bytes.size(), segment_bytes, start_next_write(from)}));
      from.stream.send(setup_.loop.now_ns(), bytes.first(size));
      from.read_ns.push_back(setup_.loop.now_ns());
      from.read_bytes += size;
      bytes = bytes.subspan(size);
    }
    start_next_write(from);
    if (may_unblock_sender) setup_.let_receiver_run(opposite(direction));
    note_activity();
  }

  void take_progress(Direction direction) {
    End& end = ends_[direction];
    const bool had_pending_output = std::exchange(end.has_pending_output, end.socket->unwritten_bytes() > 0);
    if (had_pending_output && setup_.virtual_clock != nullptr) end.socket->avoid_kernel_timers();
    if (had_pending_output || end.received_ending != Ending::kNone) setup_.let_receiver_run(opposite(direction));
    note_activity();
  }

  void take_ending(Direction direction, Ending ending) {
    ends_[direction].ending = ending;
    count_ending(ending);
    setup_.counts.server_was_down |= direction == Direction::kDown && !ends_[direction].socket->is_connected();
    ends_[direction].stream.set_nagle(setup_.loop.now_ns(), false);
    ends_[direction].stream.send(setup_.loop.now_ns(), {});
  }

  void note_activity() {
    pace_senders();
    setup_.on_activity();
  }

  void pace_senders() {
    for (const Direction direction : kDirections) {
      const End& from = ends_[direction];
      from.socket->set_reading(handshake_.is_open(direction) && from.stream.has_room() &&
                               from.stream.unsent_segments() < kMaxUnsentSegments &&
                               ends_[opposite(direction)].socket->unwritten_bytes() < kMaxUnwrittenBytes);
    }
  }

  bool is_over() const {
    return was_abandoned_ || handshake_.has_timed_out() || ends_.down.is_reset() || ends_.up.is_reset() ||
           (ends_.down.socket->has_closed_half() && ends_.up.socket->has_closed_half());
  }

  const RelaySetup& setup_;
  ConnectionCounts& connections_;
  const Transport tcp_ = tcp_over(setup_.transport);
  /// How often the client had moved to a new address when the connection opened.
  std::size_t rebinds_ = setup_.plan_toward_sender(Direction::kUp).rebinds_until(setup_.loop.now_ns());
  BothWays<End> ends_;
  Handshake handshake_;
  bool is_open_ = false;        ///< Whether the client has its connection.
  bool was_abandoned_ = false;  ///< Whether the client gave up before the handshake reached it.
  bool has_counted_ending_ = false;
};

}  // namespace

std::unique_ptr<Flow> make_stream_flow(const RelaySetup& setup, std::uint32_t number, std::unique_ptr<TcpSocket> client,
                                       ConnectionCounts& connections) {
  return std::make_unique<StreamFlow>(setup, number, std::move(client), connections);
}

}  // namespace netplay
