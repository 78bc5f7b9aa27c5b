#pragma once

// A packet of messages, in bits:
//   type 2 | number 32 | ack 1 [newest 32 | the 32 before it]
//   parts, each:  1 | message type | sequence 32 | [origin 12, when relayed] | part | its bytes
//   0

#include "harness/wire/protocol.h"
#include "netem/transport/endpoint.h"

namespace netplay {

constexpr std::int64_t kMaxMessageParts = 64;
/// How many messages of one type may wait for one connection. Past this a new one is given up at once.
constexpr std::size_t kMessageBacklog = 4096;

/// The most of a message that one packet holds.
std::int64_t message_part_bytes(const Transport& transport);

/// One message on one leg of its way.
struct MessageId {
  std::uint32_t player = 0;  ///< Whose connection it crosses.
  Direction direction = Direction::kDown;
  std::size_t type = 0;
  std::int64_t sequence = 0;
};

class MessageWatcher {
 public:
  virtual ~MessageWatcher() = default;
  virtual void host_message_made(std::size_t /*type*/, Nanos /*now_ns*/) {}
  /// `accepted` is false when the backlog is full; the sequence then means nothing.
  virtual void message_queued(const MessageId& /*id*/, Nanos /*now_ns*/, bool /*accepted*/) {}
  virtual void message_resent(const MessageId& /*id*/) {}
  /// The sender is done with it. `arrives` says whether a copy of every part got through the link.
  virtual void message_retired(const MessageId& /*id*/, bool /*gave_up*/, bool /*arrives*/) {}
  virtual void message_delivered(const MessageId& /*id*/, Nanos /*now_ns*/) {}
  /// It came too late to be used, or is a copy of one that did.
  virtual void message_discarded(const MessageId& /*id*/) {}
};

/// When one sender's messages are made: evenly, each type from a phase of its own.
class MessageSchedule {
 public:
  MessageSchedule(const std::vector<MessageSpec>& messages, bool for_client, std::uint64_t seed, Nanos start_ns);

  /// Calls `make` with the type of each message that has come due.
  void run(Nanos now_ns, const auto& make) {
    for (Stream& stream : streams_)
      for (; stream.first_ns + stream.made * stream.gap_ns <= static_cast<double>(now_ns); ++stream.made)
        make(stream.type);
  }

 private:
  struct Stream {
    std::size_t type;
    double first_ns;
    double gap_ns;
    double made;
  };
  std::vector<Stream> streams_;
};

/// One end of one connection's declared messages: bundling, splitting, acknowledgements and resends.
class MessageChannel {
 public:
  struct Setup {
    const Protocol& protocol;
    std::uint32_t player;
    Direction sends;
    Endpoint& endpoint;
    Ledger& ledger;
    MessageWatcher& watcher;
    const RoundTrip& round_trip;
  };
  /// Called with the type of each message that is delivered.
  using OnDelivery = std::function<void(std::size_t type)>;

  explicit MessageChannel(const Setup& setup);

  void queue(Nanos now_ns, std::size_t type, std::uint32_t origin);
  /// Sends what is new, what is overdue, and acknowledgements. Called once a tick.
  void flush(Nanos now_ns);
  /// The reader is past the packet's type.
  void receive(Nanos now_ns, BitReader& reader, const OnDelivery& on_delivery);

 private:
  struct Part {
    bool acknowledged = false;
    bool arrives = false;  ///< For the watcher only.
    std::int64_t sends = 0;
    Nanos sent_ns = 0;
  };
  struct Outgoing {
    std::uint32_t origin = 0;
    bool retired = false;
    std::vector<Part> parts;
  };
  struct Incoming {
    std::uint64_t parts = 0;
    bool delivered = false;
  };
  /// One message type's traffic, both ways.
  struct Lane {
    std::size_t part_count = 1;
    Ring<Outgoing> outgoing;
    std::int64_t first_outgoing = 0;
    std::int64_t first_unsent = 0;
    Ring<Incoming> incoming;
    std::int64_t first_incoming = 0;
    std::int64_t newest_delivered = -1;
  };
  struct PartRef {
    std::size_t type = 0;
    std::int64_t sequence = 0;
    std::size_t part = 0;
  };
  struct SentPacket {
    std::vector<PartRef> parts;
  };
  struct PacketAck {
    std::int64_t newest = -1;
    std::uint32_t earlier = 0;
  };

  const MessageSpec& spec(std::size_t type) const { return setup_.protocol.scenario.messages[type]; }
  MessageId id_of(std::size_t type, std::int64_t sequence, bool outgoing) const;
  bool needs_acks(std::size_t type) const;
  std::size_t part_bits(std::size_t type, std::size_t part) const;
  Outgoing* find_outgoing(const PartRef& ref);

  void flush_lane(Nanos now_ns, std::size_t type, Nanos timeout_ns);
  void write_part(Nanos now_ns, const PartRef& ref, std::uint32_t origin);
  void open_packet();
  void send_packet(Nanos now_ns);
  void retire(const PartRef& ref, Outgoing& message, bool gave_up);

  void take_ack(std::int64_t packet_number);
  void note_arrival(std::int64_t packet_number);
  void take_part(Nanos now_ns, const PartRef& ref, const OnDelivery& on_delivery);

  Setup setup_;
  std::size_t part_bytes_;
  std::size_t packet_bits_;
  unsigned type_bits_;
  std::vector<Lane> lanes_;
  BitWriter writer_;
  Ring<SentPacket> sent_;
  std::int64_t first_sent_ = 0;
  Nanos unanswered_since_ns_ = kNever;
  PacketAck arrivals_;
  bool owes_ack_ = false;
  /// Acknowledgements that a burst of packets would otherwise have pushed out unsaid.
  Ring<PacketAck> unsaid_acks_;
};

}  // namespace netplay
