#pragma once

#include "harness/observer/recorder.h"
#include "harness/wire/message_channel.h"

namespace netplay {

/// Follows each declared message to each of its recipients, and checks that none arrives twice, and that ordered and
/// sequenced ones keep their order. A message counts if it was made in the measured time.
class MessageObserver : public MessageWatcher {
 public:
  explicit MessageObserver(Recorder& recorder);

  void joined(std::uint32_t player);
  /// What is on its way to or from a player that leaves is lost. At the run's end, only what is overdue is.
  void left(std::uint32_t player, Nanos now_ns);

  void host_message_made(std::size_t type, Nanos now_ns) override;
  void message_queued(const MessageId& id, Nanos now_ns, bool accepted) override;
  void message_resent(const MessageId& id) override;
  void message_retired(const MessageId& id, bool gave_up, bool arrives) override;
  void message_delivered(const MessageId& id, Nanos now_ns) override;
  void message_discarded(const MessageId& id) override;

 private:
  struct Ticket {
    Nanos made_ns = 0;
    std::int64_t recipients = 1;
    bool measured = false;
    bool settled = false;  ///< Delivered or lost.
    bool retired = false;
  };
  struct Leg {
    Ring<Ticket> tickets;
    std::int64_t first = 0;
    std::int64_t newest_delivered = -1;
  };

  Leg& leg_of(const MessageId& id) { return legs_[id.player][id.direction][id.type]; }
  void start_afresh(std::uint32_t player);
  Ticket* find(const MessageId& id);
  void lose(std::size_t type, Ticket& ticket);
  void prune(const MessageId& id);

  Recorder& recorder_;
  std::vector<BothWays<std::vector<Leg>>> legs_;
  std::int64_t present_ = 0;
  /// The message that the host is about to queue for its recipients.
  Ticket at_host_;
};

}  // namespace netplay
