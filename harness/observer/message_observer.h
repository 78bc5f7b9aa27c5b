#pragma once

#include "harness/observer/recorder.h"
#include "harness/wire/message_channel.h"

namespace netplay {

/// Follows each of the scenario's messages to each recipient. It checks that none arrives twice, and that ordered and
/// sequenced ones keep their order. Only messages created after the warm-up are counted.
class MessageObserver : public MessageWatcher {
 public:
  explicit MessageObserver(Recorder& recorder) : recorder_(recorder), streams_(recorder.scenario.player_count()) {}

  void joined(std::uint32_t player);  ///< Starts to follow this player's messages.
  /// Stops following the player's messages, and counts those in flight as lost. At the run's end, only overdue ones.
  void left(std::uint32_t player, Nanos now_ns);

  void host_message_made(std::size_t type, Nanos now_ns) override;  ///< Counts a message, and sets `at_host_`.
  void message_relayed(std::uint32_t origin) override;              ///< Sets `at_host_`.
  /// Counts the message as sent, and starts to follow it. If the sender's backlog has not `accepted` it, it is lost.
  void message_queued(const MessageId& id, Nanos now_ns, bool accepted) override;
  void message_resent(const MessageId& id) override;  ///< Counts a resend.
  void message_continued(const MessageId& id, Nanos now_ns) override {
    if (TrackedMessage* message = find(id)) message->continued_ns = now_ns;
  }
  /// The sender will not send it again. It is lost unless it `arrives`, which means that the link delivers every part.
  void message_retired(const MessageId& id, bool gave_up, bool arrives) override;
  void message_delivered(const MessageId& id, Nanos now_ns) override;  ///< Checks order and records latency.
  void message_discarded(const MessageId& id) override;  ///< Counts the message as lost, unless delivered.

 private:
  struct TrackedMessage {  ///< One message on its way over one connection.
    Nanos made_ns = 0;
    /// When its newest part was first sent. A large message is not overdue while that goes on.
    Nanos continued_ns = 0;
    std::int64_t recipients = 1;  ///< How many receivers the message is meant for. A loss counts once for each.
    bool measured = false;        ///< The message was created after the warm-up.
    bool settled = false;         ///< The message has been counted as delivered or as lost.
    bool retired = false;         ///< The sender will not send the message again.
  };
  /// The messages of one type, on one connection, in one direction. `first` is the oldest one's sequence number.
  struct MessageStream {
    Ring<TrackedMessage> messages;
    std::int64_t first = 0;
    std::int64_t newest_delivered = -1;  ///< The highest sequence number delivered, or -1.
    MessageCounts counts;                ///< They join the run's totals when the player leaves.
  };

  MessageStream& stream_of(const MessageId& id) { return streams_[id.player][id.direction][id.type]; }
  TrackedMessage* find(const MessageId& id);  ///< Null if the message is no longer tracked.
  static void count_as_lost(MessageCounts& counts, TrackedMessage& message);  ///< Does nothing for a settled message.
  void drop_finished_messages(const MessageId& id);  ///< Forgets a stream's oldest settled and retired messages.

  Recorder& recorder_;
  std::vector<BothWays<std::vector<MessageStream>>> streams_;     ///< By player, direction and type of message.
  std::vector<Ring<TrackedMessage>> unrelayed_{streams_.size()};  ///< By player: its messages to all that the host has.
  std::int64_t player_count_ = 0;                                 ///< How many players are in the game now.
  TrackedMessage at_host_;  ///< The message that the host has just made or received, and now queues for its recipients.
};

}  // namespace netplay
