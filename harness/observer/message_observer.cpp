#include "harness/observer/message_observer.h"

namespace netplay {

MessageObserver::MessageObserver(Recorder& recorder) : recorder_(recorder), legs_(recorder.scenario.player_count()) {}

void MessageObserver::joined(std::uint32_t player) {
  ++present_;
  start_afresh(player);
}

void MessageObserver::left(std::uint32_t player, Nanos now_ns) {
  --present_;
  const Scenario& scenario = recorder_.scenario;
  const Nanos lost_before_ns = now_ns < scenario.measured.until_ns ? kNever : now_ns - scenario.overdue_ns();
  for (const Direction direction : kDirections) {
    for (std::size_t type = 0; type < legs_[player][direction].size(); ++type) {
      for (Ring<Ticket>& tickets = legs_[player][direction][type].tickets; !tickets.empty(); tickets.pop_front())
        if (tickets.front().made_ns < lost_before_ns) lose(type, tickets.front());
    }
  }
  start_afresh(player);
}

void MessageObserver::start_afresh(std::uint32_t player) {
  const std::vector<Leg> fresh(recorder_.scenario.messages.size());
  legs_[player] = {fresh, fresh};
}

MessageObserver::Ticket* MessageObserver::find(const MessageId& id) {
  Leg& leg = leg_of(id);
  const std::int64_t place = id.sequence - leg.first;
  return place < 0 || place >= std::ssize(leg.tickets) ? nullptr : &leg.tickets[static_cast<std::size_t>(place)];
}

void MessageObserver::host_message_made(std::size_t type, Nanos now_ns) {
  at_host_ = {.made_ns = now_ns, .measured = recorder_.measuring};
  if (recorder_.measuring) ++recorder_.measurements.messages[type].created;
}

void MessageObserver::message_queued(const MessageId& id, Nanos now_ns, bool accepted) {
  MessageCounts& counts = recorder_.measurements.messages[id.type];
  Ticket ticket = at_host_;
  if (id.direction == Direction::kUp) {
    const bool to_all = recorder_.scenario.messages[id.type].route == MessageRoute::kClientToAll;
    ticket = {.made_ns = now_ns, .recipients = to_all ? present_ - 1 : 1, .measured = recorder_.measuring};
    if (ticket.measured) ++counts.created;
  }
  if (ticket.measured) counts.sent += ticket.recipients;
  if (accepted) {
    leg_of(id).tickets.push_back(ticket);
    return;
  }
  if (ticket.measured) ++counts.gave_up;
  lose(id.type, ticket);
}

void MessageObserver::message_resent(const MessageId& id) {
  const Ticket* ticket = find(id);
  if (ticket != nullptr && ticket->measured) ++recorder_.measurements.messages[id.type].resends;
}

void MessageObserver::message_retired(const MessageId& id, bool gave_up, bool arrives) {
  Ticket* ticket = find(id);
  if (ticket == nullptr) return;
  ticket->retired = true;
  if (gave_up && ticket->measured) ++recorder_.measurements.messages[id.type].gave_up;
  if (!arrives) lose(id.type, *ticket);
  prune(id);
}

void MessageObserver::message_delivered(const MessageId& id, Nanos now_ns) {
  const MessageSpec& spec = recorder_.scenario.messages[id.type];
  Leg& leg = leg_of(id);
  if (spec.delivery == Delivery::kReliableOrdered)
    ensure(id.sequence == leg.newest_delivered + 1, "ordered messages arrive in order");
  if (spec.delivery == Delivery::kSequenced)
    ensure(id.sequence > leg.newest_delivered, "sequenced messages never go back");
  leg.newest_delivered = std::max(leg.newest_delivered, id.sequence);
  Ticket* ticket = find(id);
  ensure(ticket != nullptr && !ticket->settled, "a message that was sent arrives at most once");
  ticket->settled = true;
  MessageCounts& counts = recorder_.measurements.messages[id.type];
  if (id.direction == Direction::kUp && spec.route == MessageRoute::kClientToAll) {
    // Each copy that the host now queues counts for itself.
    at_host_ = {.made_ns = ticket->made_ns, .measured = ticket->measured};
    if (ticket->measured) counts.sent -= ticket->recipients;
  } else if (ticket->measured) {
    ++counts.delivered;
    recorder_.measurements.clients[id.player].message_latency_ms[id.type].add(to_millis(now_ns - ticket->made_ns));
  }
  prune(id);
}

void MessageObserver::message_discarded(const MessageId& id) {
  if (Ticket* ticket = find(id)) lose(id.type, *ticket);
  prune(id);
}

void MessageObserver::lose(std::size_t type, Ticket& ticket) {
  if (!std::exchange(ticket.settled, true) && ticket.measured)
    recorder_.measurements.messages[type].lost += ticket.recipients;
}

void MessageObserver::prune(const MessageId& id) {
  Leg& leg = leg_of(id);
  for (; !leg.tickets.empty(); ++leg.first) {
    Ticket& oldest = leg.tickets.front();
    // A receiver keeps no message open that is this far behind the newest.
    if (leg.newest_delivered - leg.first > static_cast<std::int64_t>(kMessageBacklog)) lose(id.type, oldest);
    if (!oldest.settled || !oldest.retired) return;
    leg.tickets.pop_front();
  }
}

}  // namespace netplay
