#include "harness/size/sizing.h"

#include <fmt/ranges.h>

#include "harness/wire/protocol.h"

namespace netplay {
namespace {

std::vector<FieldSize> field_sizes(const Layout& layout) {
  std::vector<FieldSize> fields;
  for (const Field& field : layout.fields) {
    const FieldSpec& spec = field.spec;
    fields.push_back({spec.name, field_type_names()[static_cast<std::size_t>(spec.type)], as_number(field.bits)});
    if (!field.is_ranged() || spec.type == FieldType::kBool) continue;
    fields.back().min = rounded(spec.min);
    fields.back().max = rounded(spec.max);
    fields.back().precision = spec.precision;
  }
  return fields;
}

ClientPacketSize client_packet_size(const Scenario& scenario, const ClientPacket& packet, MessageSizeQuery query) {
  query.direction = Direction::kUp;
  query.payload_bytes = static_cast<std::int64_t>(packet.header_bits + packet.count * packet.bits_each + 7) / 8;
  query.rate_hz = scenario.rates.input_hz;
  query.players = scenario.has(kHasHost) ? 1 : scenario.player_count() - 1;
  query.loss_fraction.reset();
  return {message_size(query), as_number(packet.header_bits), as_number(packet.count), as_number(packet.bits_each),
          field_sizes(scenario.schema.input)};
}

double count_in_snapshot(const Kind& kind) {
  if (!kind.motion) return kind.capacity;
  return kind.motion->standing_count + std::ceil(kind.motion->spawn_rate_hz * kind.motion->lifetime_seconds);
}

bool has_slower_rate(const Scenario& scenario) {
  const auto slower = [&](double rate_hz) { return rate_hz > 0 && rate_hz < scenario.rates.send_hz; };
  for (const Kind& kind : scenario.schema.kinds) {
    for (const Field& field : kind.layout.fields)
      if (slower(field.spec.send_rate_hz > 0 ? field.spec.send_rate_hz : kind.send_rate_hz)) return true;
  }
  return false;
}

/// The host forwards a relayed state to every other player, each time in a separate packet.
std::optional<RelayedStateSize> relayed_state_size(const Protocol& protocol, MessageSizeQuery query) {
  query.rate_hz = protocol.scenario.rates.relay_hz * as_number(protocol.scenario.player_count() - 1);
  if (query.rate_hz == 0) return {};
  const std::size_t header_bits = kPacketTypeBits + protocol.shape.slot_bits + kSampledAtBits;
  const std::size_t field_bits = protocol.schema.player().layout.bits;
  query.payload_bytes = static_cast<std::int64_t>(header_bits + field_bits + 7) / 8;
  query.loss_fraction.reset();
  return RelayedStateSize{message_size(query), as_number(header_bits), as_number(field_bits)};
}

/// How many of this message's packets need an acknowledgement each second, for one client.
double acknowledged_packets_per_second(const MessageSize& size) {
  return size.resent ? size.fragments * size.messages_per_second : 0;
}

Named<double> summed(Named<double> parts) {
  double all = 0;
  for (auto& [name, bits] : parts) all += std::exchange(bits, rounded(bits));
  parts.add("all", rounded(all));
  return parts;
}

SizeResult::Totals total_bits(const Scenario& scenario, const SizeResult& sizes) {
  const Rates& rates = scenario.rates;
  const Transport& transport = scenario.transport;
  const RelayedStateSize relayed = sizes.relayed_state.value_or(RelayedStateSize());
  // The host relays at its ticks.
  const double host_batches_hz = std::max(rates.send_hz, std::min(rates.tick_hz, relayed.messages_per_second));
  const auto acknowledging_bits = [&](const SteadyExchange& exchange) {
    return 8 * acknowledgement_bytes_per_second(transport, exchange);
  };
  const SteadyExchange at_host{acknowledged_packets_per_second(sizes.input), rates.input_hz, host_batches_hz};
  const SteadyExchange at_client{acknowledged_packets_per_second(sizes) + acknowledged_packets_per_second(relayed),
                                 host_batches_hz, rates.input_hz};
  return {summed({{"snapshots", sizes.bits_per_second},
                  {"relayed_states", relayed.bits_per_second},
                  {"acknowledgements", scenario.player_count() * acknowledging_bits(at_host)}}),
          summed({{"inputs", sizes.input.bits_per_second}, {"acknowledgements", acknowledging_bits(at_client)}})};
}

double base_round_trip_seconds(const PlayerPlan& player) {
  return to_seconds(player.link.down->phases[0].settings.delay_ns + player.link.up->phases[0].settings.delay_ns);
}

bool is_answered_before_last_copy(const Scenario& scenario) {
  const double last_copy_seconds = (scenario.inputs.redundancy - 1) / scenario.rates.input_hz;
  const auto is_answered = [&](const PlayerPlan& each) { return base_round_trip_seconds(each) < last_copy_seconds; };
  return std::ranges::any_of(scenario.players, is_answered);
}

/// Returns a note for each feature of the scenario that the calculation leaves out.
std::vector<std::string> notes_on_sizes(const Protocol& protocol, const SizeResult& sizes) {
  const Scenario& scenario = protocol.scenario;
  std::vector<std::string_view> savings;
  if (scenario.snapshots.delta && sizes.snapshot_bits != sizes.snapshot_header_bits) savings.emplace_back("deltas");
  if (scenario.snapshots.interest_radius_m > 0) savings.emplace_back("the area of interest");
  if (scenario.snapshots.oversize == Oversize::kPrioritize) savings.emplace_back("the budget");
  if (!scenario.snapshots.distance_rates.empty()) savings.emplace_back("the rates by distance");
  if (has_slower_rate(scenario)) savings.emplace_back("kinds' and fields' own rates");
  std::vector<std::string> notes;
  if (!savings.empty())
    notes.push_back(fmt::format("These sizes ignore {}; a run measures the saving.", fmt::join(savings, " or ")));
  if (!scenario.phases.empty()) notes.emplace_back("These sizes ignore the phases; choose one with --phase NAME.");
  if (sizes.resent) notes.emplace_back("Packets that are sent again are not included.");
  if (scenario.transport.kind->resend.ack_delay_ns > 0)
    notes.emplace_back("Acknowledgements are an estimate, because timing decides how many share a packet with data.");
  if (!scenario.messages.empty()) notes.emplace_back("Messages are not included.");
  if (protocol.client_packet.holds_commands && is_answered_before_last_copy(scenario))
    notes.emplace_back("On this link a client sends fewer copies, as it stops once a command is acknowledged.");
  if (protocol.relays(0))
    notes.emplace_back("A snapshot carries a player only to introduce it. That is not included.");
  else if (std::ranges::any_of(scenario.schema.input.game_fields(),
                               [](const Field& field) { return field.spec.shoots; }))
    notes.emplace_back(fmt::format("Each command that may shoot adds {} bits to a client's packet.", kMomentBits));
  return notes;
}

SizeResult peer_sizes(const Scenario& scenario) {
  SizeResult sizes;
  sizes.describes_scenario = true;
  sizes.input = client_packet_size(scenario, peer_packet(scenario),
                                   {.transport = scenario.transport, .fragment_header_bytes = kOwnFragmentHeaderBytes});
  static_cast<MessageSize&>(sizes) = static_cast<const MessageSize&>(sizes.input);
  const double input_hz = scenario.rates.input_hz;
  const double acknowledging_bytes = acknowledgement_bytes_per_second(
      scenario.transport, {acknowledged_packets_per_second(sizes), input_hz, input_hz});
  sizes.total_bits_per_second = {summed({}), summed({{"inputs", sizes.bits_per_second},
                                                     {"acknowledgements", 8 * sizes.players * acknowledging_bytes}})};
  sizes.notes = {"This is for the slowest connection, with every input changed at every tick.",
                 "An input that has not changed takes 1 bit; a run measures the saving.",
                 "Loss and jitter leave more inputs unacknowledged, and are not included."};
  return sizes;
}

}  // namespace

MessageSize message_size(const MessageSizeQuery& query) {
  const Transport& transport = query.transport;
  MessageSize size;
  size.transport = transport.kind->name;
  size.direction = query.direction;
  size.max_payload_bytes = as_number(transport.max_payload_bytes);
  size.above_limit = transport.kind->above_limit;
  size.messages_per_second = query.rate_hz;
  size.players = as_number(query.players);
  size.payload_bytes = as_number(query.payload_bytes);
  const WireCost carried = transport.wire_cost(query.payload_bytes, query.direction, query.fragment_header_bytes);
  if (carried.packets > 1 && transport.kind->above_limit == AboveLimit::kRefused) return size;
  const auto wire_bytes = static_cast<double>(carried.wire_bytes);
  const std::int64_t overhead_bytes = carried.packets * transport.overhead_bytes;
  size.packet_bytes = wire_bytes;
  size.packet_bits = 8 * wire_bytes;
  size.fragments = as_number(carried.packets);
  size.headers = {{"fragment_headers", carried.fragment_bytes},
                  {"overhead", overhead_bytes},
                  {"framing", carried.framing_bytes - overhead_bytes},
                  {transport.kind->is_tcp() ? "tcp" : "udp", carried.udp_or_tcp_bytes},
                  {"ip", carried.ip_bytes}};
  size.header_percent = rounded(100 * (1 - size.payload_bytes / wire_bytes));
  size.bytes_per_second = significant(wire_bytes * query.rate_hz * size.players, 14);
  size.bits_per_second = 8 * size.bytes_per_second;
  size.bytes_per_minute = significant(60 * size.bytes_per_second, 14);
  size.resent = transport.resends(query.payload_bytes);
  if (!query.loss_fraction) return size;
  double all_arrive = 1;
  for (std::int64_t packet = 0; packet < carried.packets; ++packet) all_arrive *= 1 - *query.loss_fraction;
  size.loss_percent = rounded(100 * *query.loss_fraction);
  size.message_loss = size.resent && *query.loss_fraction < 1 ? 0 : rounded(100 * (1 - all_arrive));
  return size;
}

SizeResult scenario_sizes(const Scenario& scenario) {
  if (!scenario.has(kHasHost)) return peer_sizes(scenario);
  const Protocol protocol(scenario);
  const PlayerPlan& first_guest = scenario.players[scenario.host_plays ? 1 : 0];
  const LinkSettings& down = first_guest.link.down->phases[0].settings;
  const double round_trip_seconds = base_round_trip_seconds(first_guest);
  const auto usual_age = static_cast<std::uint32_t>(std::min(64.0, 1 + round_trip_seconds * scenario.rates.send_hz));
  const std::size_t header_bits =
      protocol.snapshot_header_bits(usual_age, static_cast<std::uint32_t>(scenario.inputs.target_depth));
  const auto room_bits =
      8 * static_cast<std::size_t>(scenario.transport.largest_whole_message_bytes(Direction::kDown)) - header_bits;
  auto bits = static_cast<double>(header_bits);
  SizeResult sizes;
  for (const Kind& kind : scenario.schema.kinds) {
    const double count = protocol.relays(sizes.kinds.size()) ? 0 : count_in_snapshot(kind);
    const std::size_t record_bits = Protocol::whole_record_bits(kind);
    bits += count * static_cast<double>(record_bits);
    sizes.kinds.add(kind.name, {count, as_number(kind.layout.bits), as_number(record_bits - kind.layout.bits),
                                as_number(room_bits / record_bits), field_sizes(kind.layout)});
  }
  MessageSizeQuery query{.transport = scenario.transport,
                         .payload_bytes = static_cast<std::int64_t>(std::ceil(bits / 8)),
                         .rate_hz = scenario.rates.send_hz,
                         .players = scenario.guest_count(),
                         .fragment_header_bytes = kOwnFragmentHeaderBytes};
  if (down.loss.probability > 0) query.loss_fraction = down.loss.probability;
  const MessageSizeQuery uncut = query;
  // With `split` or `prioritize`, the game cuts up the snapshot itself, on any transport that has a size limit.
  TransportKind cut_by_game = *scenario.transport.kind;
  if (scenario.snapshots.oversize != Oversize::kFragment && !scenario.transport.is_stream()) {
    cut_by_game.above_limit = AboveLimit::kOwnFragments;
    cut_by_game.fragment_framing_bytes = cut_by_game.framing_bytes;
    query.transport.kind = &cut_by_game;
    query.fragment_header_bytes = static_cast<std::int64_t>(header_bits + 7) / 8;
  }
  static_cast<MessageSize&>(sizes) = message_size(query);
  sizes.describes_scenario = true;
  sizes.snapshot_bits = bits;
  sizes.snapshot_header_bits = as_number(header_bits);
  sizes.input = client_packet_size(scenario, protocol.client_packet, uncut);
  sizes.relayed_state = relayed_state_size(protocol, uncut);
  sizes.total_bits_per_second = total_bits(scenario, sizes);
  sizes.notes = notes_on_sizes(protocol, sizes);
  return sizes;
}

}  // namespace netplay
