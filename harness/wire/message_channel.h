#pragma once

// The format of a packet of messages, in the notation of packets.h:
//   type 2 | number 32 | ack 1 [newest 32 | one bit for each of the 32 packets before it]
//   parts, each:  1 | message type | sequence 32 | [origin 12, when relayed] | part | its bytes
//   0

#include "harness/wire/message_window.h"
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
  std::uint32_t player = 0;                ///< The player whose connection carries the message.
  Direction direction = Direction::kDown;  ///< Down is from the host to the client.
  std::size_t type = 0;                    ///< An index into the scenario's messages.
  std::int64_t sequence = 0;               ///< Counts the messages of this type, from 0.
};

/// Receives the events of a MessageChannel, so that the observer can measure them.
class MessageWatcher {
 public:
  virtual ~MessageWatcher() = default;
  virtual void host_message_made(std::size_t /*type*/, Nanos /*now_ns*/) {}  ///< Once for all recipients.
  /// The host is about to queue the oldest message that this player has sent to all, for each of the others.
  virtual void message_relayed(std::uint32_t /*origin*/) {}
  /// If the backlog is full, `accepted` is false and the id's sequence number is meaningless.
  virtual void message_queued(const MessageId& /*id*/, Nanos /*now_ns*/, bool /*accepted*/) {}
  virtual void message_resent(const MessageId& /*id*/) {}  ///< Called for each part that is sent again.
  /// A further part of a large message is sent for the first time.
  virtual void message_continued(const MessageId& /*id*/, Nanos /*now_ns*/) {}
  /// The sender is done with it. `gave_up`: it reached max_resends. `arrives`: every part gets through the link.
  virtual void message_retired(const MessageId& /*id*/, bool /*gave_up*/, bool /*arrives*/) {}
  virtual void message_delivered(const MessageId& /*id*/, Nanos /*now_ns*/) {}  ///< The game got the message.
  /// The receiver ignored a part: its message is behind the receive window or, if sequenced, behind a delivered one.
  virtual void message_discarded(const MessageId& /*id*/) {}
};

/// Decides when one sender creates its messages. Each type comes at a fixed rate, and starts at a random phase.
class MessageSchedule {
 public:
  /// Schedules the types that a client sends if `for_client` is true, and otherwise those that the host sends.
  MessageSchedule(const std::vector<MessageSpec>& messages, bool for_client, std::uint64_t seed, Nanos start_ns);

  /// Calls `make(type)` for each message that has become due since the last call.
  void run(Nanos now_ns, const auto& make) {
    for (TypeSchedule& stream : streams_)
      for (; stream.first_ns + stream.made * stream.interval_ns <= static_cast<double>(now_ns); ++stream.made)
        make(stream.type);
  }

 private:
  struct TypeSchedule {  ///< When the messages of one type are due: at `first_ns`, and then every `interval_ns`.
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
  struct Setup {  ///< Which connection a channel serves, and the objects that it uses. They must outlive it.
    const Protocol& protocol;
    std::uint32_t player;  ///< The player whose connection the channel uses.
    Direction sends;       ///< The direction in which this end sends: down on the host, and up on a client.
    Endpoint& endpoint;
    Ledger& ledger;
    MessageWatcher& watcher;
    const RoundTrip& round_trip;
    DownloadLimit* downloads = nullptr;  ///< On a host whose upload is limited: what all its channels share.
  };
  using OnDelivery = std::function<void(std::size_t message_type)>;

  explicit MessageChannel(const Setup& setup);

  void queue(Nanos now_ns, std::size_t type, std::uint32_t origin);  ///< For `flush` to send. Player `origin` made it.
  void flush(Nanos now_ns);  ///< Call it once a tick. If the transport has room, it sends new parts, resends and acks.
  /// Reads a packet of messages. The caller has already read the packet's type.
  void receive(Nanos now_ns, BitReader& reader, const OnDelivery& on_delivery);

 private:
  struct OutgoingPart {  ///< The send state of one packet-sized piece of a message.
    bool acknowledged = false;
    bool arrives = false;    ///< Whether a copy gets through the link. Only the watcher uses this.
    std::int64_t sends = 0;  ///< How many times the part has been sent.
    Nanos sent_ns = 0;       ///< When the part was last sent.
  };
  struct Outgoing {            ///< A message in the send queue.
    std::uint32_t origin = 0;  ///< The player who created the message.
    bool retired = false;      ///< The message will not be sent again.
    std::vector<OutgoingPart> parts;
  };
  struct Incoming {           ///< A message in the receive queue, which may still lack parts.
    std::uint64_t parts = 0;  ///< One bit for each part that has arrived.
    bool delivered = false;
  };
  /// The send and receive queues of one type of message.
  struct Lane {
    std::size_t part_count = 1;  ///< How many parts each message of this type has.
    Ring<Outgoing> outgoing;
    std::int64_t first_outgoing = 0;  ///< The sequence number of `outgoing[0]`.
    std::int64_t first_unsent = 0;    ///< The sequence number of the oldest message queued since the last flush.
    double unacknowledged_bytes = 0;  ///< During a flush: the parts that were sent, and have not timed out.
    Ring<Incoming> incoming;
    std::int64_t first_incoming = 0;     ///< The sequence number of `incoming[0]`. Older messages are discarded.
    std::int64_t newest_delivered = -1;  ///< The highest sequence number delivered, or -1.
  };
  struct PartRef {  ///< Identifies one part of one message.
    std::size_t type = 0;
    std::int64_t sequence = 0;
    std::size_t part = 0;
  };
  struct PacketAck {  ///< Says which packets have arrived. `newest` is a packet number, or -1 if there is none.
    std::int64_t newest = -1;
    std::uint32_t earlier = 0;  ///< One bit for each of the 32 packets before `newest`.
  };

  const MessageSpec& spec(std::size_t type) const { return setup_.protocol.scenario.messages[type]; }
  MessageId id_of(std::size_t type, std::int64_t sequence, bool outgoing) const;  ///< `outgoing`: this end sends it.
  bool needs_acks(std::size_t type) const;  ///< True for a reliable type, unless the transport is a reliable stream.
  std::size_t part_bits(std::size_t type, std::size_t part) const;  ///< The size of one part, without headers.
  Outgoing* find_outgoing(const PartRef& ref);                      ///< Null if the message has been retired.

  double count_unacknowledged(Nanos now_ns, std::size_t type,
                              Nanos timeout_ns);  ///< Sets and returns the lane's bytes.
  bool takes_room(const PartRef& ref);            ///< Whether the window lets this part go now. If so, it is counted.
  void flush_lane(Nanos now_ns, std::size_t type, Nanos timeout_ns);  ///< Writes the new and timed-out parts.
  void note_sent(Nanos now_ns, const PartRef& ref, OutgoingPart& part);
  void write_part(Nanos now_ns, const PartRef& ref, std::uint32_t origin);  ///< Sends a full packet first.
  void open_packet();              ///< Starts a packet in `writer_`: its header and an acknowledgement.
  void send_packet(Nanos now_ns);  ///< Ends and sends the packet in `writer_`, and retires messages that need no ack.
  void retire(const PartRef& ref, Outgoing& message, bool gave_up);  ///< Ends sending, and tells the watcher.

  void process_ack(Nanos now_ns, std::int64_t packet_number);  ///< Marks the parts in that sent packet as acknowledged.
  void record_for_ack(std::int64_t packet_number);             ///< Notes that a received packet must be acknowledged.
  void receive_part(Nanos now_ns, const PartRef& ref, const OnDelivery& on_delivery);  ///< Delivers whole messages.

  Setup setup_;
  std::size_t max_part_bytes_;   ///< The most bytes of one message that fit in a packet.
  std::size_t max_packet_bits_;  ///< The limit on a packet of messages, with this channel's headers.
  unsigned type_bits_;           ///< The bits that encode a message's type.
  std::vector<Lane> lanes_;      ///< By type of message.
  MessageWindow window_{static_cast<double>(max_part_bytes_)};
  double room_bytes_ = 0;               ///< During a flush: how much more the window allows.
  BitWriter writer_;                    ///< The packet that is being filled. It is empty between packets.
  Ring<std::vector<PartRef>> sent_;     ///< The unacknowledged parts in each packet, from packet number `first_sent_`.
  std::int64_t first_sent_ = 0;         ///< The packet number of `sent_[0]`.
  Nanos unanswered_since_ns_ = kNever;  ///< The first send since the last ack that can back off, or kNever.
  PacketAck arrivals_;                  ///< The received packets that the next packet acknowledges.
  bool must_send_ack_ = false;          ///< Whether `arrivals_` has packets that are not acknowledged yet.
  /// Acknowledgements still to send that no longer fit in `arrivals_`, as after a burst of packets.
  Ring<PacketAck> overflow_acks_;
};

}  // namespace netplay
