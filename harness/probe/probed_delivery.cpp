#include "harness/probe/probed_delivery.h"

namespace netplay {
namespace {

/// The index of the first packet that can have been sent with a probe of this time, or after it.
std::size_t first_sent_from(const Ring<PacketRecord>& packets, Nanos probe_ns) {
  std::size_t index = 0;
  for (std::size_t step = std::bit_floor(packets.size()); step > 0; step /= 2)
    if (index + step <= packets.size() && packets[index + step - 1].sent_ns < probe_ns - Journal::kProbeSlack)
      index += step;
  return index;
}

}  // namespace

ProbedDelivery::Client& ProbedDelivery::client_at(std::uint32_t client) {
  if (client >= clients_.size()) clients_.resize(client + 1);
  return clients_[client];
}

const Ring<PacketRecord>& ProbedDelivery::packets_of(std::uint32_t client, Direction direction) const {
  static const Ring<PacketRecord> none;
  const Scenario& scenario = recorder_.scenario;
  const bool has_link = scenario.is_live() && scenario.has(kHasHost) && client < scenario.player_count();
  return has_link ? recorder_.journal.packets_of(client)[direction] : none;
}

void ProbedDelivery::take_application(std::uint32_t client, Nanos predicted_ns, Nanos applied_ns) {
  // Commands that wait for a resend are applied in bursts, with longer pauses than this. A queue is emptied steadily.
  constexpr Nanos kMaxPause = 250 * kMillisecond;
  constexpr double kWaitsInAMean = 10;
  const Ring<PacketRecord>& packets = packets_of(client, Direction::kUp);
  std::size_t index = first_sent_from(packets, predicted_ns);
  while (index < packets.size() && (packets[index].dropped || packets[index].is_bare_acknowledgement())) ++index;
  if (index == packets.size()) return;
  const Nanos arrives_ns = packets[index].arrives_ns;
  Client& sender = client_at(client);
  DeliveryClues::LateRun& run = sender.late_run;
  if (is_connected(client, applied_ns)) sender.recent_wait_ms.merge({to_millis(applied_ns - arrives_ns), 1});
  if (sender.recent_wait_ms.base == kWaitsInAMean)
    sender.buffer_ms = std::min(sender.buffer_ms, *std::exchange(sender.recent_wait_ms, {}).value());
  // A command whose own packet was lost arrives late, and so waits less in a queue. That does not end the run.
  if (to_millis(applied_ns - arrives_ns - constant_ns("late_command")) < sender.buffer_ms ||
      !recorder_.scenario.measured.contains(applied_ns))
    return;
  if (applied_ns > run.applied.until_ns + kMaxPause) run = {{applied_ns, applied_ns}, {}, {}};
  run.applied.until_ns = applied_ns;
  run.wait_ms.merge({to_millis(applied_ns - arrives_ns), 1});
  run.link_ms.merge({to_millis(arrives_ns - predicted_ns), 1});
  DeliveryClues::LateRun& longest = clues_of(client).longest_late_run;
  if (length_of(run.applied) > length_of(longest.applied)) longest = run;
}

void ProbedDelivery::take_outcome(std::uint32_t client, Window until_next, bool was_applied) {
  const Nanos predicted_ns = until_next.from_ns;
  if (!recorder_.scenario.measured.contains(predicted_ns) ||
      evidence_.is_disturbed(client, {predicted_ns - kSecond, predicted_ns + kSecond}))
    return;
  DeliveryClues& clues = clues_of(client);
  const Ring<PacketRecord>& packets = packets_of(client, Direction::kUp);
  const std::size_t first = first_sent_from(packets, predicted_ns);
  const std::size_t next = first_sent_from(packets, until_next.until_ns);
  clues.commands += 1;
  if (was_applied) {
    clues.with_own_packet += next > first ? 1 : 0;
    return;
  }
  // A game that usually sends a packet for each command has not sent this one.
  if (next == first && clues.with_own_packet > 0.9 * (clues.commands - clues.lost() - 1) && !packets.empty()) {
    clues.lost_unsent += 1;
    return;
  }
  bool is_on_link = false;
  for (std::size_t index = first; index < std::min(std::max(next, first + 1), packets.size()); ++index) {
    is_on_link |= packets[index].dropped.has_value();
    for (std::size_t later = index + 1;
         later < packets.size() && packets[later].sent_ns < packets[index].arrives_ns && !is_on_link; ++later)
      is_on_link = packets[later].arrives_ns < packets[index].arrives_ns;
  }
  (is_on_link ? clues.lost_on_link : clues.lost_otherwise) += 1;
}

void ProbedDelivery::take_reconciliation(std::uint32_t index, Nanos now_ns, bool has_moved) {
  Client& client = client_at(index);
  client.prints_every_reconciliation |= !has_moved;
  const Window pause{std::exchange(client.reconciled_ns, now_ns), now_ns};
  if (pause.from_ns == kNever || evidence_.is_disturbed(index, {pause.from_ns - kSecond, now_ns})) return;
  if (client.prints_every_reconciliation && recorder_.scenario.measured.contains(now_ns) &&
      2 * length_of(pause) > 3 * client.usual_pause_ns)
    examine_pause(index, pause);
  client.usual_pause_ns += (length_of(pause) - client.usual_pause_ns) / (client.usual_pause_ns == 0 ? 1 : 16);
}

// A server may send snapshots only when something changes, and other messages all the time. Its packet rate then falls
// in a pause. That of TCP falls after any loss.
bool ProbedDelivery::were_snapshots_sent(std::uint32_t client, Window pause) const {
  const Ring<PacketRecord>& packets = packets_of(client, Direction::kDown);
  const Nanos usual_ns = clients_[client].usual_pause_ns;
  const auto per_snapshot = [&](Window window) {
    return as_number(first_sent_from(packets, window.until_ns) - first_sent_from(packets, window.from_ns)) *
           as_number(usual_ns) / as_number(length_of(window));
  };
  const Window before{pause.from_ns - std::min(length_of(pause), kSecond / 2), pause.from_ns};
  return recorder_.scenario.transport.kind->is_tcp() || per_snapshot(pause) > per_snapshot(before) - 0.6;
}

// A sound game misses one snapshot for each dropped packet at most, and uses the next one in the frame after it
// arrives.
void ProbedDelivery::examine_pause(std::uint32_t client, Window pause) {
  constexpr Nanos kLongestFrame = 35 * kMillisecond;
  const Ring<PacketRecord>& packets = packets_of(client, Direction::kDown);
  const Nanos usual_ns = clients_[client].usual_pause_ns;
  std::size_t first = first_sent_from(packets, pause.from_ns);
  while (first > 0 && packets[first - 1].arrives_ns > pause.from_ns - std::max(kLongestFrame, usual_ns / 2)) --first;
  Nanos dropped = 0;
  Nanos dropped_before_use = 0;
  Nanos first_unused_ns = kNever;
  for (std::size_t index = first; index < packets.size() && packets[index].sent_ns < pause.until_ns; ++index) {
    const PacketRecord& packet = packets[index];
    if (packet.is_bare_acknowledgement()) continue;
    dropped += packet.dropped ? 1 : 0;
    if (packet.arrives_ns > pause.until_ns + Journal::kProbeSlack) continue;
    dropped_before_use = dropped;
    if (dropped > 0 && packet.arrives_ns > pause.from_ns)
      first_unused_ns = std::min(first_unused_ns, packet.arrives_ns);
  }
  if (dropped_before_use == 0) return;
  const Nanos held_ns = pause.until_ns - first_unused_ns;
  const bool is_held = held_ns > kLongestFrame && 2 * length_of(pause) > (2 * dropped_before_use + 3) * usual_ns &&
                       were_snapshots_sent(client, pause);
  clues_of(client).held_pauses.count(is_held);
  if (!is_held) return;
  clues_of(client).held_ms.merge({to_millis(held_ns), 1});
  recorder_.journal.add_incident(client, pause.until_ns, IncidentType::kUnusedPackets, std::round(to_millis(held_ns)));
  recorder_.journal.note_wait(client, pause, pause.until_ns);
}

}  // namespace netplay
