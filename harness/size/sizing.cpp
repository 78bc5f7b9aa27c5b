#include "harness/size/sizing.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/result/result.h"
#include "harness/wire/protocol.h"
#include "netem/text/quantity.h"
#include "netem/transport/acknowledgements.h"

namespace netplay {
namespace {

std::string_view above_limit_name(AboveLimit above_limit) {
  constexpr std::array<std::string_view, 5> kNames{"game_fragments", "transport_fragments", "reliable_fragments",
                                                   "refused", "stream"};
  return kNames[static_cast<std::size_t>(above_limit)];
}

Json fields_json(const Layout& layout) {
  Json fields = Json::list();
  for (const Field& field : layout.fields) {
    const FieldSpec& spec = field.spec;
    Json& entry = fields.push(Json::object({{"name", spec.name},
                                            {"type", field_type_names()[static_cast<std::size_t>(spec.type)]},
                                            {"bits", field.bits}}));
    if (!field.is_ranged() || spec.type == FieldType::kBool) continue;
    entry.set("min", figure_json(spec.min));
    entry.set("max", figure_json(spec.max));
    entry.set("precision", spec.precision);
  }
  return fields;
}

Json client_packet_json(const Protocol& protocol, SizeQuestion question) {
  const Scenario& scenario = protocol.scenario;
  const std::size_t count = (scenario.authority == Authority::kClient) ? 1 : protocol.client_packet.count;
  const std::size_t bits_each = (scenario.authority == Authority::kClient) ? scenario.schema.player().layout.bits
                                                                           : 1 + scenario.schema.input.bits;
  question.direction = Direction::kUp;
  question.payload_bytes = static_cast<std::int64_t>(protocol.client_packet.header_bits + count * bits_each + 7) / 8;
  question.rate_hz = scenario.rates.input_hz;
  question.players = 1;
  question.loss_share.reset();
  Json packet = size_arithmetic(question);
  packet.set("header_bits", protocol.client_packet.header_bits);
  packet.set("count", count);
  packet.set("bits_each", bits_each);
  packet.set("fields", fields_json(scenario.schema.input));
  return packet;
}

double count_in_snapshot(const Scenario& scenario, const Kind& kind) {
  if ((scenario.authority == Authority::kClient) && &kind == &scenario.schema.player()) return 0;
  if (!kind.motion) return kind.capacity;
  return kind.motion->standing_count + std::ceil(kind.motion->spawn_rate_hz * kind.motion->lifetime_seconds);
}

bool has_slower_rate(const Scenario& scenario) {
  const auto slower = [&](double rate_hz) { return rate_hz > 0 && rate_hz < scenario.rates.send_hz; };
  for (const Kind& kind : scenario.schema.kinds) {
    for (const Field& field : kind.layout.fields) {
      if (slower(field.spec.send_rate_hz > 0 ? field.spec.send_rate_hz : kind.send_rate_hz)) return true;
    }
  }
  return false;
}

/// Under client authority each state goes on to every other player, in a packet of its own.
Json relayed_state_json(const Protocol& protocol, SizeQuestion question) {
  const Scenario& scenario = protocol.scenario;
  if (!(scenario.authority == Authority::kClient) || question.players < 2) return {};
  const std::size_t header_bits = kPacketTypeBits + protocol.shape.slot_bits + kSampledAtBits;
  const std::size_t field_bits = scenario.schema.player().layout.bits;
  question.payload_bytes = static_cast<std::int64_t>(header_bits + field_bits + 7) / 8;
  question.rate_hz = scenario.rates.input_hz * static_cast<double>(question.players - 1);
  question.loss_share.reset();
  Json packet = size_arithmetic(question);
  packet.set("header_bits", header_bits);
  packet.set("field_bits", field_bits);
  return packet;
}

double size_or_zero(const Json& sum, std::string_view key) { return sum[key].optional_number().value_or(0); }

/// For one client.
double acknowledged_packets_per_second(const Json& sum) {
  return sum["resent"] == Json(true) ? sum["fragments"].number() * sum["messages_per_second"].number() : 0;
}

/// All that the host sends, and all that one client does.
Json total_bits_json(const Scenario& scenario, const Json& sizes) {
  const Rates& rates = scenario.rates;
  const Transport& transport = scenario.transport;
  const Json& relayed = sizes["relayed_state"];
  // The host relays at its ticks.
  const double host_batches_hz =
      std::max(rates.send_hz, std::min(rates.tick_hz, size_or_zero(relayed, "messages_per_second")));
  const auto acknowledging_bits = [&](const SteadyExchange& exchange) {
    return 8 * static_cast<double>(transport.base_header_bytes() + transport.kind->ack_framing_bytes) *
           lone_acknowledgements_per_second(transport.kind->resend, exchange);
  };
  const auto summed = [](const Json& parts) {
    Json total = Json::object();
    double all = 0;
    for (const auto& [name, bits] : parts.members()) {
      total.append(name, figure_json(bits.number()));
      all += bits.number();
    }
    total.append("all", figure_json(all));
    return total;
  };
  const SteadyExchange at_host{acknowledged_packets_per_second(sizes["input"]), rates.input_hz, host_batches_hz};
  const SteadyExchange at_client{acknowledged_packets_per_second(sizes) + acknowledged_packets_per_second(relayed),
                                 host_batches_hz, rates.input_hz};
  return Json::object(
      {{"host", summed(Json::object({{"snapshots", size_or_zero(sizes, "bits_per_second")},
                                     {"relayed_states", size_or_zero(relayed, "bits_per_second")},
                                     {"acknowledgements", scenario.player_count() * acknowledging_bits(at_host)}}))},
       {"client", summed(Json::object({{"inputs", size_or_zero(sizes["input"], "bits_per_second")},
                                       {"acknowledgements", acknowledging_bits(at_client)}}))}});
}

bool is_answered_before_last_copy(const Scenario& scenario) {
  const double last_copy_seconds = (scenario.inputs.redundancy - 1) / scenario.rates.input_hz;
  return std::ranges::any_of(scenario.players, [&](const PlayerPlan& player) {
    const Nanos round_trip_ns =
        player.link.down->phases[0].settings.delay_ns + player.link.up->phases[0].settings.delay_ns;
    return to_seconds(round_trip_ns) < last_copy_seconds;
  });
}

/// What this scenario has that the arithmetic leaves out.
Json notes_on_sizes(const Scenario& scenario, const Json& sizes) {
  std::vector<std::string_view> savings;
  if (scenario.snapshots.delta && sizes["snapshot_bits"] != sizes["snapshot_header_bits"])
    savings.emplace_back("deltas");
  if (scenario.snapshots.interest_radius_m > 0) savings.emplace_back("the area of interest");
  if (scenario.snapshots.oversize == Oversize::kPrioritize) savings.emplace_back("the budget");
  if (has_slower_rate(scenario)) savings.emplace_back("kinds' and fields' own rates");
  Json notes = Json::list();
  if (!savings.empty())
    notes.push(fmt::format("This takes no account of {}; a run measures the saving.", fmt::join(savings, " or ")));
  if (sizes["resent"] == Json(true)) notes.push("Packets that are sent again are not included.");
  if (scenario.transport.kind->resend.acks_ride_on_data)
    notes.push("TCP's acknowledgements are an estimate, since timing decides how many ride on data.");
  if (!scenario.messages.empty()) notes.push("Messages are not included.");
  if (!(scenario.authority == Authority::kClient) && is_answered_before_last_copy(scenario))
    notes.push("A client stops sending a command that the host has answered, so on this link it sends fewer copies.");
  if ((scenario.authority == Authority::kClient)) {
    notes.push("A snapshot holds a player only to introduce it, which is not included.");
  } else if (std::ranges::any_of(scenario.schema.input.driven(),
                                 [](const Field& field) { return field.spec.shoots; })) {
    notes.push(fmt::format("Each command that may shoot adds {} bits to a client's packet.", kMomentBits));
  }
  return notes;
}

}  // namespace

Json size_arithmetic(const SizeQuestion& question) {
  const Transport& transport = question.transport;
  Json sum = Json::object({{"transport", transport.kind->name},
                           {"direction", question.direction == Direction::kDown ? "down" : "up"},
                           {"max_payload_bytes", transport.max_payload_bytes},
                           {"above_limit", above_limit_name(transport.kind->above_limit)},
                           {"messages_per_second", question.rate_hz},
                           {"players", question.players},
                           {"payload_bytes", question.payload_bytes},
                           {"packet_bytes", {}}});
  const Carriage carried =
      transport.carriage(question.payload_bytes, question.direction, question.fragment_header_bytes);
  if (carried.packets > 1 && transport.kind->above_limit == AboveLimit::kRefused) return sum;
  const auto wire_bytes = static_cast<double>(carried.wire_bytes);
  const std::int64_t overhead_bytes = carried.packets * transport.overhead_bytes;
  const double bytes_per_second =
      significant(wire_bytes * question.rate_hz * static_cast<double>(question.players), 14);
  sum.set("packet_bytes", carried.wire_bytes);
  sum.set("packet_bits", 8 * carried.wire_bytes);
  sum.set("fragments", carried.packets);
  sum.set("headers", Json::object({{"fragment_headers", carried.fragment_bytes},
                                   {"overhead", overhead_bytes},
                                   {"framing", carried.framing_bytes - overhead_bytes},
                                   {transport.kind->websocket ? "tcp" : "udp", carried.udp_or_tcp_bytes},
                                   {"ip", carried.ip_bytes}}));
  sum.set("header_percent", figure_json(100 * (1 - static_cast<double>(question.payload_bytes) / wire_bytes)));
  sum.set("bytes_per_second", bytes_per_second);
  sum.set("bits_per_second", 8 * bytes_per_second);
  sum.set("bytes_per_minute", significant(60 * bytes_per_second, 14));
  const bool resent = transport.resends(question.payload_bytes);
  sum.set("resent", resent);
  if (!question.loss_share) return sum;
  double all_arrive = 1;
  for (std::int64_t packet = 0; packet < carried.packets; ++packet) all_arrive *= 1 - *question.loss_share;
  sum.set("loss_percent", figure_json(100 * *question.loss_share));
  sum.set("message_loss", resent && *question.loss_share < 1 ? 0 : figure_json(100 * (1 - all_arrive)));
  return sum;
}

Json scenario_sizes(const Scenario& scenario) {
  const Protocol protocol(scenario);
  const LinkSettings& down = scenario.players[0].link.down->phases[0].settings;
  const double round_trip_seconds =
      to_seconds(down.delay_ns + scenario.players[0].link.up->phases[0].settings.delay_ns);
  const auto usual_age = static_cast<std::uint32_t>(std::min(64.0, 1 + round_trip_seconds * scenario.rates.send_hz));
  const std::size_t header_bits =
      protocol.snapshot_header_bits(usual_age, static_cast<std::uint32_t>(scenario.inputs.target_depth));
  const auto room_bits =
      8 * static_cast<std::size_t>(scenario.transport.largest_whole_message_bytes(Direction::kDown)) - header_bits;
  auto bits = static_cast<double>(header_bits);
  Json kinds = Json::object();
  for (const Kind& kind : scenario.schema.kinds) {
    const double count = count_in_snapshot(scenario, kind);
    const std::size_t record_bits = Protocol::whole_record_bits(kind);
    bits += count * static_cast<double>(record_bits);
    kinds.append(kind.name, Json::object({{"count", count},
                                          {"field_bits", kind.layout.bits},
                                          {"id_bits", record_bits - kind.layout.bits},
                                          {"fit_in_packet", room_bits / record_bits},
                                          {"fields", fields_json(kind.layout)}}));
  }
  SizeQuestion question{.transport = scenario.transport,
                        .payload_bytes = static_cast<std::int64_t>(std::ceil(bits / 8)),
                        .rate_hz = scenario.rates.send_hz,
                        .players = scenario.player_count(),
                        .fragment_header_bytes = kOwnFragmentHeaderBytes};
  if (down.loss.share > 0) question.loss_share = down.loss.share;
  const SizeQuestion uncut = question;
  // A snapshot that is split, or cut to a budget, is the game's to cut up on any transport that has a limit.
  TransportKind cut_by_game = *scenario.transport.kind;
  if (scenario.snapshots.oversize != Oversize::kFragment && !scenario.transport.is_stream()) {
    cut_by_game.above_limit = AboveLimit::kOwnFragments;
    cut_by_game.fragment_framing_bytes = cut_by_game.framing_bytes;
    question.transport.kind = &cut_by_game;
    question.fragment_header_bytes = static_cast<std::int64_t>(header_bits + 7) / 8;
  }
  Json sizes = size_arithmetic(question);
  sizes.set("snapshot_bits", bits);
  sizes.set("snapshot_header_bits", header_bits);
  sizes.set("kinds", kinds);
  sizes.set("input", client_packet_json(protocol, uncut));
  sizes.set("relayed_state", relayed_state_json(protocol, uncut));
  sizes.set("total_bits_per_second", total_bits_json(scenario, sizes));
  sizes.set("notes", notes_on_sizes(scenario, sizes));
  return sizes;
}

}  // namespace netplay
