// The relay splits a real TCP connection in two, and carries the bytes between the halves over a simulated Stream, as
// messages of at most one segment. An empty message marks the end of a direction, so it arrives after the last byte.

#include "netem/real/relay.h"
#include "netem/transport/stream.h"

namespace netplay {
namespace {

/// The relay stops reading from a sender when this much is waiting for the link, or for a slow receiver.
constexpr std::size_t kMaxUnsentSegments = 44;
constexpr std::size_t kMaxUnwrittenBytes = std::size_t{256} << 10U;

class StreamFlow : public Flow {
 public:
  StreamFlow(const RelaySetup& setup, std::uint32_t number, std::unique_ptr<TcpSocket> client)
      : setup_(setup),
        ends_{End{std::make_unique<TcpSocket>(setup.loop),
                  {setup.transport, Direction::kDown, setup.route.wires.down, number}},
              End{std::move(client), {setup.transport, Direction::kUp, setup.route.wires.up, number}}} {
    for (const Direction direction : kDirections) {
      ends_[direction].socket->events = {[this, direction](Bytes bytes) { take_bytes(direction, bytes); },
                                         [this, direction](Ending ending) { take_ending(direction, ending); },
                                         [this] { note_activity(); }};
    }
    ends_.down.socket->connect(setup.server);
    pace_senders();
  }

  void arrive(Direction direction, Nanos now_ns, Bytes packet) override {
    End& to = ends_[opposite(direction)];
    to.stream.receive(now_ns, packet);
    while (const std::optional<Bytes> message = to.stream.take_message()) {
      if (!message->empty()) {
        to.socket->write(*message);
        setup_.on_forwarded(direction, now_ns);
        continue;
      }
      to.received_ending = ends_[direction].ending;
      if (to.received_ending == Ending::kClose) to.socket->close_half();
    }
    pace_senders();
  }

  Nanos next_wake_ns() const override {
    return is_over() ? 0 : std::min(ends_.down.stream.next_wake_ns(), ends_.up.stream.next_wake_ns());
  }

  bool wake(Nanos now_ns) override {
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

    bool is_reset() const { return received_ending == Ending::kReset && socket->unwritten_bytes() == 0; }
  };

  void take_bytes(Direction direction, Bytes bytes) {
    const auto segment_bytes = static_cast<std::size_t>(setup_.transport.max_payload_bytes);
    for (std::size_t at = 0; at < bytes.size(); at += segment_bytes)
      ends_[direction].stream.send(setup_.loop.now_ns(), bytes.subspan(at, std::min(segment_bytes, bytes.size() - at)));
    note_activity();
  }

  void take_ending(Direction direction, Ending ending) {
    ends_[direction].ending = ending;
    setup_.counts.server_was_down |= !ends_[direction].socket->is_connected();
    ends_[direction].stream.send(setup_.loop.now_ns(), {});
  }

  void note_activity() {
    pace_senders();
    setup_.on_activity();
  }

  void pace_senders() {
    for (const Direction direction : kDirections) {
      const End& from = ends_[direction];
      from.socket->set_reading(from.stream.has_room() && from.stream.unsent_segments() < kMaxUnsentSegments &&
                               ends_[opposite(direction)].socket->unwritten_bytes() < kMaxUnwrittenBytes);
    }
  }

  bool is_over() const {
    return ends_.down.is_reset() || ends_.up.is_reset() ||
           (ends_.down.socket->has_closed_half() && ends_.up.socket->has_closed_half());
  }

  const RelaySetup& setup_;
  BothWays<End> ends_;
};

}  // namespace

std::unique_ptr<Flow> make_stream_flow(const RelaySetup& setup, std::uint32_t number,
                                       std::unique_ptr<TcpSocket> client) {
  return std::make_unique<StreamFlow>(setup, number, std::move(client));
}

}  // namespace netplay
