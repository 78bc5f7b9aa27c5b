#pragma once

// The format of a packet of messages, in the notation of packets.h:
//   type 2 | number 32 | ack 1 [newest 32 | one bit for each of the 32 packets before it]
//   parts, each:  1 | message type | sequence 32 | [origin 12, when relayed] | part | its bytes
//   0

#include "harness/wire/protocol.h"
#include "netem/transport/endpoint.h"

namespace netplay {

constexpr std::int64_t kMaxMessageParts = 64;  ///< The most packets that one message can be split into.
/// How many messages of one type can wait on one connection. While the backlog is full, new messages are dropped.
constexpr std::size_t kMessageBacklog = 4096;

/// The most bytes of a message that fit in one packet. A longer message is split into parts of this size.
std::int64_t message_part_bytes(const Transport& transport);

/// Identifies a message on one connection, in one direction. A relayed message has a new id for each recipient.
struct MessageId {
  std::uint32_t player = 0;  ///< The player whose connection carries it.
  Direction direction = Direction::kDown;
  std::size_t type = 0;       ///< An index into the scenario's messages.
  std::int64_t sequence = 0;  ///< Counts the messages of this type, from 0.
};

/// Receives the events of a MessageChannel, so that the observer can measure them.
class MessageWatcher {
 public:
  virtual ~MessageWatcher() = default;
  virtual void host_message_made(std::size_t /*type*/, Nanos /*now_ns*/) {}  ///< Once for all recipients.
  /// If the backlog is full, `accepted` is false and the id's sequence number is meaningless.
  virtual void message_queued(const MessageId& /*id*/, Nanos /*now_ns*/, bool /*accepted*/) {}
  virtual void message_resent(const MessageId& /*id*/) {}
  /// The sender will not send this message again. `arrives` is true if a copy of every part gets through the link.
  virtual void message_retired(const MessageId& /*id*/, bool /*gave_up*/, bool /*arrives*/) {}
  virtual void message_delivered(const MessageId& /*id*/, Nanos /*now_ns*/) {}
  /// The receiver ignored a part, because its message is too old or has been delivered already.
  virtual void message_discarded(const MessageId& /*id*/) {}
};

/// Decides when one sender creates its messages. Each type comes at a fixed rate, and starts at a random phase.
class MessageSchedule {
 public:
  MessageSchedule(const std::vector<MessageSpec>& messages, bool for_client, std::uint64_t seed, Nanos start_ns);

  /// Calls `make(type)` for each message that has become due since the last call.
  void run(Nanos now_ns, const auto& make) {
    for (TypeSchedule& stream : streams_)
      for (; stream.first_ns + stream.made * stream.interval_ns <= static_cast<double>(now_ns); ++stream.made)
        make(stream.type);
  }

 private:
  struct TypeSchedule {
    std::size_t type;
    double first_ns;
    double interval_ns;
    double made;  ///< How many messages have been created so far.
  };
  std::vector<TypeSchedule> streams_;
};

/// One end of a connection for the scenario's messages. It bundles, splits, acknowledges and resends them.
class MessageChannel {
 public:
  struct Setup {
    const Protocol& protocol;
    std::uint32_t player;  ///< The player whose connection it is.
    Direction sends;       ///< The direction in which this end sends: down on the host, and up on a client.
    Endpoint& endpoint;
    Ledger& ledger;
    MessageWatcher& watcher;
    const RoundTrip& round_trip;
  };
  /// Called with the type of each message that is delivered.
  using OnDelivery = std::function<void(std::size_t type)>;

  explicit MessageChannel(const Setup& setup);

  void queue(Nanos now_ns, std::size_t type, std::uint32_t origin);  ///< `origin` is the player who created it.
  void flush(Nanos now_ns);  ///< Sends new messages, resends and acknowledgements. Call it once a tick.
  /// Reads a packet of messages. The caller has already read the packet's type.
  void receive(Nanos now_ns, BitReader& reader, const OnDelivery& on_delivery);

 private:
  struct OutgoingPart {
    bool acknowledged = false;
    bool arrives = false;    ///< Whether a copy gets through the link. Only the watcher uses this.
    std::int64_t sends = 0;  ///< How many times it has been sent.
    Nanos sent_ns = 0;       ///< When it was last sent.
  };
  struct Outgoing {
    std::uint32_t origin = 0;  ///< The player who created the message.
    bool retired = false;      ///< It will not be sent again.
    std::vector<OutgoingPart> parts;
  };
  struct Incoming {
    std::uint64_t parts = 0;  ///< One bit for each part that has arrived.
    bool delivered = false;
  };
  /// The send and receive queues of one type of message. Each `first_` member is a sequence number.
  struct Lane {
    std::size_t part_count = 1;  ///< How many parts each message of this type has.
    Ring<Outgoing> outgoing;
    std::int64_t first_outgoing = 0;  ///< That of `outgoing[0]`.
    std::int64_t first_unsent = 0;    ///< That of the oldest message queued since the last flush.
    Ring<Incoming> incoming;
    std::int64_t first_incoming = 0;     ///< That of `incoming[0]`. Older messages are discarded.
    std::int64_t newest_delivered = -1;  ///< The highest sequence number delivered, or -1.
  };
  struct PartRef {
    std::size_t type = 0;
    std::int64_t sequence = 0;
    std::size_t part = 0;
  };
  struct PacketAck {
    std::int64_t newest = -1;
    std::uint32_t earlier = 0;  ///< One bit for each of the 32 packets before `newest`.
  };

  const MessageSpec& spec(std::size_t type) const { return setup_.protocol.scenario.messages[type]; }
  MessageId id_of(std::size_t type, std::int64_t sequence, bool outgoing) const;
  bool needs_acks(std::size_t type) const;  ///< True for a reliable type, unless the transport is a reliable stream.
  std::size_t part_bits(std::size_t type, std::size_t part) const;  ///< The size of that part, without headers.
  Outgoing* find_outgoing(const PartRef& ref);                      ///< Null if the message has been retired.

  void flush_lane(Nanos now_ns, std::size_t type, Nanos timeout_ns);  ///< Writes the new and timed-out parts.
  void write_part(Nanos now_ns, const PartRef& ref, std::uint32_t origin);
  void open_packet();  ///< Starts a packet in `writer_`: its header and an acknowledgement.
  void send_packet(Nanos now_ns);
  void retire(const PartRef& ref, Outgoing& message, bool gave_up);  ///< Stops sending it, and tells the watcher.

  void process_ack(std::int64_t packet_number);     ///< Marks the parts in that sent packet as acknowledged.
  void record_for_ack(std::int64_t packet_number);  ///< Notes that a received packet must be acknowledged.
  void receive_part(Nanos now_ns, const PartRef& ref, const OnDelivery& on_delivery);

  Setup setup_;
  std::size_t max_part_bytes_;
  std::size_t max_packet_bits_;
  unsigned type_bits_;       ///< The bits that encode a message's type.
  std::vector<Lane> lanes_;  ///< By type of message.
  BitWriter writer_;
  Ring<std::vector<PartRef>> sent_;  ///< The unacknowledged parts in each packet, from packet number `first_sent_`.
  std::int64_t first_sent_ = 0;
  Nanos unanswered_since_ns_ = kNever;  ///< The first reliable send since the last ack, for backoff, or kNever.
  PacketAck arrivals_;                  ///< The received packets that the next packet acknowledges.
  bool must_send_ack_ = false;
  /// Acknowledgements still to send that no longer fit in `arrivals_`, as after a burst of packets.
  Ring<PacketAck> overflow_acks_;
};

}  // namespace netplay
