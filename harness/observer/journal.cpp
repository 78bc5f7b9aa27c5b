// How a Journal records and forgets. journal_moments.cpp turns its records into Moments.

#include "harness/observer/journal.h"

#include "netem/base/sorted.h"

namespace netplay {
namespace {

/// A larger state, as with a field of many bytes, would take too much memory when it is kept for every command.
constexpr std::size_t kMaxSimulatedValues = 256;
constexpr Nanos kAfterWorstMoment = 250 * kMillisecond;
/// This keeps a result small when a crowd's clients each get thousands of packets a second.
constexpr std::size_t kMaxWorstMomentPackets = 250;

/// Keeps the dropped packets, and then those that were sent nearest to the correction.
void thin_out_packets(Moment& moment) {
  if (moment.packets.size() <= kMaxWorstMomentPackets) return;
  sort_stably(moment.packets, {}, [&](const Moment::Packet& packet) {
    return std::pair(packet.arrived.has_value(), std::abs(packet.arrived.value_or(packet.sent) - moment.at));
  });
  moment.packets_left_out = moment.packets.size() - kMaxWorstMomentPackets;
  moment.packets.resize(kMaxWorstMomentPackets);
  sort_stably(moment.packets, {}, &Moment::Packet::sent);
}

}  // namespace

Journal::Journal(const Scenario& scenario, std::uint64_t seed, Measurements& measurements, JournalOptions options)
    : scenario_(scenario),
      seed_(seed),
      measurements_(measurements),
      options_(std::move(options)),
      max_values_(scenario.has(kSimulated) ? kMaxSimulatedValues : SIZE_MAX),
      clients_(measurements.clients.size()) {
  if (!is_on()) return;
  for (const Connection& ends : scenario.has(kHasPackets) ? connections_of(scenario) : std::vector<Connection>()) {
    clients_[ends.player].connections.push_back(connections_.size());
    if (ends.peer) clients_[*ends.peer].connections.push_back(connections_.size());
    connections_.push_back({ends});
  }
  if (!scenario.has(kSimulated)) return;
  for (const Field& field : scenario.schema.player().layout.game_fields())
    fields.push_back({field.spec.name, field.first_value, field.value_count, &field});
}

Journal::ClientRecords& Journal::client_at(std::uint32_t client) {
  if (client >= clients_.size()) [[unlikely]]
    clients_.resize(client + 1);
  return clients_[client];
}

void Journal::name_client(std::uint32_t client, const std::string& player) {
  if (!options_.request || options_.request->player != player) return;
  options_.request->client = client;
  options_.request->player.reset();
}

void Journal::add_prediction(std::uint32_t client, const CommandEvent& command) {
  if (!cuts_moments_) return;
  CommandRecord& record = client_at(client).commands.recycle_back();
  record.number = command.number;
  record.predicted_ns = command.time_ns;
  record.applied_ns = kNever;
  record.was_dropped_by_full_queue = false;
  record.predicted_position = command.position;
  refill(record.predicted_state, command.state.data(), std::min(command.state.size(), max_values_));
}

std::optional<std::size_t> Journal::find_command(std::uint32_t client, std::int64_t number, Nanos predicted_ns) {
  const Ring<CommandRecord>& commands = client_at(client).commands;
  if (commands.empty() || predicted_ns < commands.front().predicted_ns) return std::nullopt;
  const auto is_at = [&](std::size_t index) {
    return commands[index].number == number && commands[index].predicted_ns == predicted_ns;
  };
  // Numbers are usually consecutive.
  const std::uint64_t steps_back =
      static_cast<std::uint64_t>(commands.back().number) - static_cast<std::uint64_t>(number);
  if (steps_back < commands.size() && is_at(commands.size() - 1 - steps_back)) return commands.size() - 1 - steps_back;
  for (std::size_t index = commands.size(); index-- > 0;)
    if (is_at(index)) return index;
  return std::nullopt;
}

void Journal::add_application(std::uint32_t client, Nanos predicted_ns, const CommandEvent& command) {
  if (!is_on()) return;
  ClientRecords& records = client_at(client);
  records.settled_ns = std::max(records.settled_ns, predicted_ns);
  if (command.time_ns - predicted_ns > length_of(records.longest_command_wait) &&
      scenario_.measured.contains(predicted_ns))
    records.longest_command_wait = {predicted_ns, command.time_ns};
  if (!cuts_moments_) return;
  const std::optional<std::size_t> index = find_command(client, command.number, predicted_ns);
  if (!index) return;
  CommandRecord& record = records.commands[*index];
  record.applied_ns = command.time_ns;
  record.true_position = command.position;
  refill(record.true_state, command.state.data(), std::min(command.state.size(), max_values_));
}

void Journal::add_full_queue(std::uint32_t client, std::int64_t number, Nanos predicted_ns) {
  if (const std::optional<std::size_t> index = find_command(client, number, predicted_ns))
    clients_[client].commands[*index].was_dropped_by_full_queue = true;
}

void Journal::add_incident(std::uint32_t client, Nanos now_ns, IncidentType type, Number size) {
  if (cuts_moments_) client_at(client).incidents.push_back({type, seconds_of(now_ns), size});
}

void Journal::add_correction(std::uint32_t client, Nanos now_ns, const Vec3& moved, std::optional<Cause> cause) {
  if (!cuts_moments_) return;
  add_incident(client, now_ns, IncidentType::kCorrection, std::round(length(moved) * 1e6) / 1e6);
  Moment::Incident& correction = clients_[client].incidents.back();
  correction.cause = cause;
  const Ring<CommandRecord>& commands = clients_[client].commands;
  std::size_t count = commands.size();
  while (count > 0 && commands[count - 1].predicted_ns >= now_ns) --count;
  if (count < 2 || !commands[count - 1].predicted_position || !commands[count - 2].predicted_position) return;
  const Vec3 step = *commands[count - 1].predicted_position - *commands[count - 2].predicted_position;
  // A move that is over 45 degrees from the line of motion is neither backward nor forward.
  if (std::abs(dot(step, moved)) > 0.7 * length(step) * length(moved)) correction.is_backward = dot(step, moved) < 0;
}

void Journal::add_message(std::uint32_t client, Direction direction, Nanos now_ns, const std::string& name) {
  if (is_on() && !client_at(client).connections.empty()) clients_[client].messages[direction].push_back({now_ns, name});
}

void Journal::note_wait(std::uint32_t client, Window wait, Nanos shown_ns) {
  LongestWait& longest = measurements_.longest_wait;
  if (length_of(wait) > longest.length_ns && scenario_.measured.contains(shown_ns))
    longest = {seed_, client, shown_ns, length_of(wait)};
}

bool Journal::is_complete(std::uint32_t client, Window window, Nanos now_ns) {
  ClientRecords& records = clients_[client];
  const bool is_settled =
      records.commands.empty() || records.settled_ns >= std::min(window.until_ns, records.commands.back().predicted_ns);
  // A real game's probes may be a second out of order, and a correction's cause is known some seconds later.
  const Nanos wait_ns = scenario_.has(kSimulated) ? kSecond / 4 : kMaxProbedLateness + kSecond;
  if (now_ns >= window.until_ns + (is_settled ? wait_ns : constant_ns("command_timeout"))) return true;
  records.needed_from_ns = std::min(records.needed_from_ns, window.from_ns - kSecond / 4);
  return false;
}

void Journal::cut_complete_moments(Nanos now_ns) {
  for (WorstMoment& worst : measurements_.worst_moments) {
    const Window window{worst.time_ns - kBeforeWorstMoment, worst.time_ns + kAfterWorstMoment};
    if (!worst.detail && is_complete(worst.client, window, now_ns))
      thin_out_packets(worst.detail.emplace(cut(worst.client, worst.time_ns, window, false)));
  }
  const Window measured = scenario_.measured;
  if (auto& request = options_.request; request && !request->player && request->client < clients_.size()) {
    const Nanos at_ns = measured.from_ns + request->at_ns;
    const Window window{at_ns - request->around_ns, at_ns + request->around_ns};
    if (is_complete(request->client, window, now_ns)) {
      request->receive(cut(request->client, at_ns, window, true));
      request.reset();
    }
  }
  for (std::uint32_t client = 0; options_.on_second && client < clients_.size(); ++client) {
    for (Nanos& done_ns = clients_[client].streamed_ns; done_ns < length_of(measured); done_ns += kSecond) {
      const Window second = overlap_of(measured, {measured.from_ns + done_ns, measured.from_ns + done_ns + kSecond});
      if (!is_complete(client, second, now_ns)) break;
      options_.on_second(cut(client, second.from_ns, second, true));
    }
  }
}

void Journal::forget_packets(ConnectionRecords& connection) {
  const Connection& ends = connection.ends;
  const Nanos needed_ns =
      std::min(clients_[ends.player].needed_from_ns, clients_[ends.peer.value_or(ends.player)].needed_from_ns);
  for (const Direction direction : kDirections) {
    const std::uint32_t client = ends.receiver(direction).value_or(ends.player);
    Nanos& last_ns = connection.last_arrival_ns[direction];
    for (Ring<PacketRecord>& packets = connection.packets[direction];
         !packets.empty() && packets.front().sent_ns < needed_ns; packets.pop_front()) {
      const Nanos arrives_ns = packets.front().arrives_ns;
      if (!scenario_.measured.contains(arrives_ns)) continue;
      const Window wait{std::exchange(last_ns, arrives_ns), arrives_ns};
      if (length_of(wait) > measurements_.longest_wait.length_ns &&
          covered_ns(scenario_.players[ends.player].stays, wait) == length_of(wait))
        note_wait(client, wait, arrives_ns);
      note_wait(client, {packets.front().sent_ns, arrives_ns}, packets.front().sent_ns);
    }
  }
}

void Journal::advance_to(Nanos now_ns) {
  if (!is_on()) return;
  if (clients_.size() < measurements_.clients.size()) clients_.resize(measurements_.clients.size());
  // The checks of a real game look further back, and judge a correction only when later commands have been applied.
  const Nanos kept_ns = kBeforeWorstMoment + (scenario_.has(kSimulated) ? 0 : 2 * kMaxProbedLateness);
  for (ClientRecords& records : clients_) records.needed_from_ns = cuts_moments_ ? now_ns - kept_ns : now_ns;
  for (std::uint32_t client = 0; client < clients_.size(); ++client)
    note_wait(client, clients_[client].longest_command_wait, clients_[client].longest_command_wait.from_ns);
  if (cuts_moments_) cut_complete_moments(now_ns);
  for (ConnectionRecords& connection : connections_) forget_packets(connection);
  for (ClientRecords& records : clients_) {
    const Nanos needed_ns = records.needed_from_ns;
    while (!records.commands.empty() && records.commands.front().predicted_ns < needed_ns) records.commands.pop_front();
    while (!records.incidents.empty() && records.incidents.front().seconds < seconds_of(needed_ns))
      records.incidents.pop_front();
    for (const Direction direction : kDirections)
      for (Ring<MessageRecord>& sent = records.messages[direction]; !sent.empty() && sent.front().time_ns < needed_ns;)
        sent.pop_front();
  }
}

}  // namespace netplay
