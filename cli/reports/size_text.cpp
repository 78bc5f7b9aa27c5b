// What `size` prints: each step of the calculation, from payload to bandwidth.

#include "cli/reports/report.h"

namespace netplay {
namespace {

std::string above_limit_text(const MessageSize& sum) {
  return std::array{"The game cuts it into fragments", "The transport cuts it into fragments",
                    "The transport sends reliable fragments", "The transport refuses it",
                    "The stream cuts it into segments"}[static_cast<std::size_t>(sum.above_limit)];
}

/// Turns a JSON key into a label: "udp" becomes "UDP", and underscores become spaces.
std::string size_label(std::string key) {
  if (key == "udp") return "UDP";
  if (key == "tcp") return "TCP";
  if (key == "ip") return "IP";
  std::ranges::replace(key, '_', ' ');
  return printable(key);
}

std::string calculation_text(const MessageSize& sum, std::string_view payload_note, bool colour) {
  const double packets = sum.fragments;
  const auto each = [&](double bytes) {
    return packets > 1 ? fmt::format("{} x {} B", exact_number(packets), exact_number(bytes / packets)) : "";
  };
  TextTable table("lrl");
  table.add({"  payload", exact_number(sum.payload_bytes) + " B", std::string(payload_note)});
  for (const auto& [name, bytes] : sum.headers)
    if (bytes > 0) table.add({"+ " + size_label(name), exact_number(bytes) + " B", each(bytes)});
  table.add({packets > 1 ? fmt::format("= {} packets", packets) : "= packet",
             exact_number(sum.packet_bytes.value_or(0)) + " B",
             fmt::format("{} bits; {} is headers", exact_number(sum.packet_bits), human(sum.header_percent, "%"))},
            Style::kBold);
  const double players = sum.players;
  table.add(
      {fmt::format("x {} per second{}", exact_number(sum.messages_per_second),
                   players > 1 ? " x " + counted(players, "player") : ""),
       exact_number(sum.bytes_per_second) + " B/s",
       fmt::format("{} bit/s = {}", exact_number(sum.bits_per_second), human(sum.bits_per_second / 1000, "kbit/s"))},
      Style::kBold);
  table.add({"x 60 seconds", exact_number(sum.bytes_per_minute) + " B/min"});
  std::string text = table.text(colour, "  ");
  if (packets > 1)
    text += fmt::format("  It is over the limit of {} B per packet. {}.\n", exact_number(sum.max_payload_bytes),
                        above_limit_text(sum));
  if (!sum.message_loss) return text;
  const std::string loss = human(sum.loss_percent, "%");
  if (sum.resent)
    return text +
           fmt::format("  At {} loss no message is lost: a lost packet is sent again, which delays its message.\n",
                       loss);
  return text + fmt::format("  At {0} loss, 1 - (1 - {0})^{1} = {2} of messages are lost.\n", loss, packets,
                            human(sum.message_loss, "%"));
}

std::string field_table(const SizeResult& result, bool colour) {
  TextTable table("llrl");
  table.add({"Field", "type", "bits"}, Style::kDim);
  const auto add_fields = [&](const std::string& owner, const std::vector<FieldSize>& fields) {
    for (const FieldSize& field : fields) {
      const std::string range = field.precision ? fmt::format("{} to {}, in steps of {}", human(field.min, ""),
                                                              human(field.max, ""), *field.precision)
                                                : "";
      table.add({printable(owner + "." + field.name), field.type, exact_number(field.bits), range});
    }
  };
  add_fields("input", result.input.fields);
  for (const auto& [name, kind] : result.kinds) add_fields(name, kind.fields);
  return table.text(colour);
}

std::string snapshot_table(const SizeResult& result, bool colour) {
  TextTable table("lr");
  table.add({"Full snapshot", "count", "field bits", "id bits", "total bits", "fit in one packet"}, Style::kDim);
  table.add({"header", "", "", "", exact_number(result.snapshot_header_bits)});
  for (const auto& [name, kind] : result.kinds) {
    table.add({printable(name), exact_number(kind.count), exact_number(kind.field_bits), exact_number(kind.id_bits),
               exact_number(kind.count * (kind.field_bits + kind.id_bits)), exact_number(kind.fit_in_packet)});
  }
  return table.text(colour);
}

std::string size_totals(const SizeResult::Totals& totals, bool has_host, bool colour) {
  TextTable table("lrl");
  const auto rate = [](double bits) { return human(bits / 1000, "kbit/s"); };
  for (const auto& [sender, label] :
       {std::pair{&totals.host, "The host sends"},
        {&totals.client, has_host ? "Each client sends" : "Each peer sends, and receives"}}) {
    if (sender->at("all") == 0) continue;
    std::vector<std::string> parts;
    for (const auto& [name, bits] : *sender)
      if (name != "all" && bits > 0) parts.push_back(size_label(name) + " " + rate(bits));
    table.add({paint(label, Style::kBold, colour), paint(rate(sender->at("all")), Style::kBold, colour),
               parts.size() > 1 ? join(parts, " + ") : ""});
  }
  return (has_host ? "\nTotal, with full snapshots\n" : "\nTotal\n") + table.text(colour, "  ");
}

std::string size_notes(const SizeResult& result) {
  return result.notes.empty() ? "" : "\n" + join(to_strings(result.notes, printable), "\n") + "\n";
}

std::string side_by_side(const SizeResult& result, bool colour) {
  TextTable table("lrrrrrrl");
  table.add({"Transport", "packets", "on the wire", "headers", "bandwidth", "limit", "lost", "above the limit"},
            Style::kDim);
  for (const MessageSize& sum : result.transports) {
    std::vector<std::string> cells{sum.transport,
                                   exact_number(sum.fragments),
                                   exact_number(sum.packet_bytes.value_or(0)) + " B",
                                   human(sum.header_percent, "%"),
                                   human(sum.bits_per_second / 1000, "kbit/s"),
                                   exact_number(sum.max_payload_bytes) + " B",
                                   human(sum.message_loss, "%"),
                                   above_limit_text(sum)};
    if (!sum.packet_bytes) cells[1] = cells[2] = cells[3] = cells[4] = cells[6] = "-";  // The message is refused.
    table.add(cells);
  }
  return fmt::format("{} B of payload, {} per second to {}\n\n{}", exact_number(result.payload_bytes),
                     exact_number(result.messages_per_second), counted(result.players, "player"), table.text(colour));
}

}  // namespace

std::string text_of(const SizeResult& result, bool colour) {
  if (result.compares_transports) return side_by_side(result, colour) + size_notes(result);
  const std::string over = "over " + result.transport;
  if (!result.describes_scenario) {
    const std::string note = result.elements ? fmt::format("{} x {} B", counted(*result.elements, "element"),
                                                           exact_number(result.element_bytes.value_or(0)))
                                             : "";
    return fmt::format("One message {}, {}\n{}", result.direction == Direction::kUp ? "to the host" : "to a client",
                       over, calculation_text(result, note, colour) + size_notes(result));
  }
  const ClientPacketSize& input = result.input;
  const bool has_host = !result.kinds.empty();
  std::string text = field_table(result, colour);
  if (has_host) {
    text += fmt::format("\n{}\nA full snapshot {}\n{}", snapshot_table(result, colour), over,
                        calculation_text(result, exact_number(result.snapshot_bits) + " bits, rounded up", colour));
  }
  text += fmt::format(
      "\nA {}'s packet {}\n{}", has_host ? "client" : "peer", over,
      calculation_text(input,
                       fmt::format("{} header bits + {} x {} bits, rounded up", exact_number(input.header_bits),
                                   exact_number(input.count), exact_number(input.bits_each)),
                       colour));
  if (const auto& state = result.relayed_state) {
    const std::string note = fmt::format("{} header bits + {} bits, rounded up", exact_number(state->header_bits),
                                         exact_number(state->field_bits));
    text += "\nA player's state, which the host relays to each other client\n" + calculation_text(*state, note, colour);
  }
  return text + size_totals(result.total_bits_per_second, has_host, colour) + size_notes(result);
}

}  // namespace netplay
