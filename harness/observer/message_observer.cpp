#include "harness/observer/message_observer.h"

namespace netplay {

void MessageObserver::joined(std::uint32_t player) {
  ++player_count_;
  const std::vector<MessageStream> fresh(recorder_.scenario.messages.size());
  streams_[player] = {fresh, fresh};
}

void MessageObserver::left(std::uint32_t player, Nanos now_ns) {
  --player_count_;
  const Scenario& scenario = recorder_.scenario;
  const Nanos lost_before_ns = now_ns < scenario.measured.until_ns ? kNever : now_ns - scenario.overdue_ns();
  for (const Direction direction : kDirections) {
    for (std::size_t type = 0; type < streams_[player][direction].size(); ++type) {
      MessageStream& hop = streams_[player][direction][type];
      for (; !hop.messages.empty(); hop.messages.pop_front()) {
        TrackedMessage& message = hop.messages.front();
        if (std::max(message.made_ns, message.continued_ns) >= lost_before_ns) continue;
        // Congestion control holds back what the link has no room for, so the traffic does not show that need.
        if (!message.settled && !message.retired && !scenario.transport.is_stream() && lost_before_ns != kNever)
          recorder_.measurements.clients[player].waiting_bytes[direction] +=
              as_number(scenario.messages[type].size_bytes);
        count_as_lost(hop.counts, message);
      }
      recorder_.measurements.messages[type].merge(hop.counts);
    }
  }
  streams_[player] = {};
}

MessageObserver::TrackedMessage* MessageObserver::find(const MessageId& id) {
  MessageStream& hop = stream_of(id);
  const std::int64_t place = id.sequence - hop.first;
  return place < 0 || place >= std::ssize(hop.messages) ? nullptr : &hop.messages[static_cast<std::size_t>(place)];
}

void MessageObserver::host_message_made(std::size_t type, Nanos now_ns) {
  at_host_ = {.made_ns = now_ns, .measured = recorder_.measuring};
  if (recorder_.measuring) ++recorder_.measurements.messages[type].created;
}

void MessageObserver::message_relayed(std::uint32_t origin) {
  at_host_ = unrelayed_[origin].front();
  unrelayed_[origin].pop_front();
}

void MessageObserver::message_queued(const MessageId& id, Nanos now_ns, bool accepted) {
  MessageCounts& counts = stream_of(id).counts;
  TrackedMessage message = at_host_;
  if (id.direction == Direction::kUp) {
    const bool to_all = recorder_.scenario.messages[id.type].route == MessageRoute::kClientToAll;
    message = {.made_ns = now_ns, .recipients = to_all ? player_count_ - 1 : 1, .measured = recorder_.measuring};
    if (message.measured) ++counts.created;
  }
  if (message.measured) counts.sent += message.recipients;
  if (accepted) {
    stream_of(id).messages.push_back(message);
    return;
  }
  if (message.measured) ++counts.gave_up;
  count_as_lost(stream_of(id).counts, message);
}

void MessageObserver::message_resent(const MessageId& id) {
  const TrackedMessage* message = find(id);
  if (message != nullptr && message->measured) ++stream_of(id).counts.resends;
}

void MessageObserver::message_retired(const MessageId& id, bool gave_up, bool arrives) {
  TrackedMessage* message = find(id);
  if (message == nullptr) return;
  message->retired = true;
  if (gave_up && message->measured) ++stream_of(id).counts.gave_up;
  if (!arrives) count_as_lost(stream_of(id).counts, *message);
  drop_finished_messages(id);
}

void MessageObserver::message_delivered(const MessageId& id, Nanos now_ns) {
  const MessageSpec& spec = recorder_.scenario.messages[id.type];
  MessageStream& hop = stream_of(id);
  if (spec.delivery == Delivery::kReliableOrdered)
    ensure(id.sequence == hop.newest_delivered + 1, "ordered messages arrive in order");
  if (spec.delivery == Delivery::kSequenced)
    ensure(id.sequence > hop.newest_delivered, "sequenced messages never go back");
  hop.newest_delivered = std::max(hop.newest_delivered, id.sequence);
  TrackedMessage* message = find(id);
  ensure(message != nullptr && !message->settled, "a message that was sent arrives at most once");
  message->settled = true;
  MessageCounts& counts = stream_of(id).counts;
  if (id.direction == Direction::kUp && spec.route == MessageRoute::kClientToAll) {
    // The host will queue a copy for each recipient, and each copy is counted separately.
    unrelayed_[id.player].push_back({.made_ns = message->made_ns, .measured = message->measured});
    if (message->measured) counts.sent -= message->recipients;
  } else if (message->measured) {
    ++counts.delivered;
    recorder_.measurements.clients[id.player].message_latency_ms[id.type].add(to_millis(now_ns - message->made_ns));
  }
  drop_finished_messages(id);
}

void MessageObserver::message_discarded(const MessageId& id) {
  if (TrackedMessage* message = find(id)) count_as_lost(stream_of(id).counts, *message);
  drop_finished_messages(id);
}

void MessageObserver::count_as_lost(MessageCounts& counts, TrackedMessage& message) {
  if (!std::exchange(message.settled, true) && message.measured) counts.lost += message.recipients;
}

void MessageObserver::drop_finished_messages(const MessageId& id) {
  MessageStream& hop = stream_of(id);
  for (; !hop.messages.empty(); ++hop.first) {
    TrackedMessage& oldest = hop.messages.front();
    // A receiver discards a message that is this far behind its newest, so it can never be delivered.
    if (hop.newest_delivered - hop.first > static_cast<std::int64_t>(kMessageBacklog))
      count_as_lost(stream_of(id).counts, oldest);
    if (!oldest.settled || !oldest.retired) return;
    hop.messages.pop_front();
  }
}

}  // namespace netplay
