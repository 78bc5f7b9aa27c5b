// How a Journal turns its records into Moments.

#include "harness/observer/journal.h"
#include "netem/base/sorted.h"

namespace netplay {
namespace {

std::string text_of(const Cargo& cargo) {
  if (cargo.noun == nullptr) return "";
  std::string text = cargo.noun;
  if (cargo.first >= 0)
    text +=
        cargo.last > cargo.first ? fmt::format("s {} to {}", cargo.first, cargo.last) : fmt::format(" {}", cargo.first);
  return cargo.is_resent ? text + ", resent" : text;
}

std::vector<Number> part_of(const std::vector<double>& state, const Journal::StateField& field) {
  std::vector<Number> values;
  if (field.first + field.count > state.size() || std::isnan(state[field.first])) return values;
  for (const double value : std::span(state).subspan(field.first, field.count))
    values.push_back(if_finite(rounded(value)));
  return values;
}

}  // namespace

bool Journal::CommandRecord::differs_in(const StateField& field, double tolerance_steps) const {
  if (field.first + field.count > std::min(predicted_state.size(), true_state.size())) return false;
  const double* predicted = &predicted_state[field.first];
  const double* actual = &true_state[field.first];
  for (std::uint32_t part = 0; part < field.count; ++part) {
    // Probes may round their numbers, and one side may compute with floats.
    if (field.declared != nullptr ? field.declared->differs(predicted, actual, part, tolerance_steps)
                                  : std::abs(predicted[part] - actual[part]) > 1e-3 + 1e-6 * std::abs(actual[part]))
      return true;
  }
  return false;
}

double Journal::seconds_of(Nanos time_ns) const { return moment_seconds(time_ns - scenario_.measured.from_ns); }

Moment Journal::cut(std::uint32_t client, Nanos at_ns, Window window, bool with_all_fields) {
  Moment moment{client, seed_, seconds_of(at_ns), seconds_of(window.from_ns),
                seconds_of(std::min(window.until_ns, scenario_.measured.until_ns))};
  window.until_ns = std::min(window.until_ns, scenario_.measured.until_ns);
  add_events(moment, window);
  for (const std::size_t number : clients_[client].connections)
    for (const Direction way : kDirections) add_packets(moment, window, connections_[number], way);
  sort_stably(moment.packets, {}, &Moment::Packet::sent);
  add_commands(moment, window, with_all_fields);
  const Ring<Moment::Incident>& incidents = clients_[client].incidents;
  for (std::size_t index = 0; index < incidents.size(); ++index)
    if (incidents[index].seconds >= moment.from && incidents[index].seconds < moment.until)
      moment.incidents.push_back(incidents[index]);
  sort_stably(moment.incidents, {}, &Moment::Incident::seconds);
  return moment;
}

void Journal::add_events(Moment& moment, Window window) const {
  for (const Event& event : scenario_.events) {
    const bool is_own = event.is_for(moment.client);
    const bool is_of_other_peer = !is_own && scenario_.has(kPeerToPeer) && !event.players.empty();
    if (!scenario_.plays(event) || !(is_own || event.is_for_host || is_of_other_peer) ||
        event.window.from_ns >= window.until_ns || event.window.until_ns < window.from_ns)
      continue;
    Moment::PlannedEvent& planned = moment.events.emplace_back(planned_event(event, scenario_.measured.from_ns));
    if (is_of_other_peer) planned.subject = fmt::format("peer {}", event.players[0]);
  }
}

void Journal::add_packets(Moment& moment, Window window, const ConnectionRecords& connection, Direction way) const {
  const Connection& ends = connection.ends;
  const Direction direction = ends.receiver(way) == moment.client ? Direction::kDown : Direction::kUp;
  const Ring<PacketRecord>& packets = connection.packets[way];
  const Ring<MessageRecord>& messages = clients_[moment.client].messages[direction];
  std::size_t next_message = 0;
  for (std::size_t index = 0; index < packets.size() && packets[index].sent_ns < window.until_ns; ++index) {
    const PacketRecord& record = packets[index];
    std::vector<std::string> names;
    for (; next_message < messages.size() && messages[next_message].time_ns <= record.sent_ns + kProbeSlack;
         ++next_message)
      if (!has_item(names, messages[next_message].name)) names.push_back(messages[next_message].name);
    if (record.sent_ns < window.from_ns) continue;
    Moment::Packet& packet = moment.packets.emplace_back();
    packet.direction = direction;
    packet.sent = seconds_of(record.sent_ns);
    if (!record.dropped) packet.arrived = seconds_of(record.arrives_ns);
    packet.bytes = record.wire_bytes;
    packet.fate = record.dropped ? kDropCauseNames[static_cast<std::size_t>(*record.dropped)] : "delivered";
    packet.carries = names.empty() ? text_of(record.cargo) : join_first(names, 4);
    if (ends.peer) packet.peer = ends.player == moment.client ? ends.peer : ends.player;
  }
}

Named<Moment::FieldValues> Journal::values_of(const CommandRecord& record) const {
  Named<Moment::FieldValues> values;
  for (const StateField& field : fields) {
    Moment::FieldValues both{part_of(record.predicted_state, field), {}};
    if (record.applied_ns != kNever) both.actual = part_of(record.true_state, field);
    if (!both.predicted.empty() || !both.actual.empty()) values.add(field.name, std::move(both));
  }
  return values;
}

void Journal::add_commands(Moment& moment, Window window, bool with_all_fields) {
  const ClientRecords& client = clients_[moment.client];
  std::vector<const CommandRecord*> records;
  for (std::size_t index = 0; index < client.commands.size(); ++index) {
    const CommandRecord& record = client.commands[index];
    if (!window.contains(record.predicted_ns)) continue;
    records.push_back(&record);
    Moment::Command& command = moment.commands.emplace_back();
    command.number = as_number(record.number);
    command.predicted = seconds_of(record.predicted_ns);
    if (with_all_fields) command.fields = values_of(record);
    if (was_passed_over(moment.client, record)) command.fate = CommandFate::kLost;
    if (record.was_dropped_by_full_queue) command.fate = CommandFate::kQueueFull;
    if (record.applied_ns == kNever) continue;
    command.fate = CommandFate::kApplied;
    command.applied = seconds_of(record.applied_ns);
    if (record.predicted_position && record.true_position)
      command.error_m = if_finite(std::round(distance(*record.predicted_position, *record.true_position) * 1e6) / 1e6);
    for (const StateField& field : fields)
      if (record.differs_in(field, scenario_.prediction.tolerance_steps())) command.differing.push_back(field.name);
  }
  if (const Moment::Command* telling = moment.telling_command(); telling != nullptr && !with_all_fields) {
    const auto index = static_cast<std::size_t>(telling - moment.commands.data());
    moment.commands[index].fields = values_of(*records[index]);
  }
}

}  // namespace netplay
