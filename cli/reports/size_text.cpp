// Packet arithmetic, line by line.

#include <fmt/core.h>

#include <algorithm>

#include "cli/formats/render.h"
#include "cli/phrases/units.h"
#include "cli/terminal/text_table.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

std::string exact(const Json& number) { return exact_number(number.number()); }

std::string above_limit_text(const Json& sum) {
  const std::string& name = sum["above_limit"].text();
  if (name == "game_fragments") return "The game cuts it into fragments";
  if (name == "transport_fragments") return "The transport cuts it into fragments";
  if (name == "reliable_fragments") return "The transport sends reliable fragments";
  if (name == "refused") return "The transport refuses it";
  return name == "stream" ? "The stream cuts it into segments" : printable(name);
}

/// A key of the result, as words.
std::string size_label(std::string key) {
  if (key == "udp") return "UDP";
  if (key == "tcp") return "TCP";
  if (key == "ip") return "IP";
  std::replace(key.begin(), key.end(), '_', ' ');
  return printable(key);
}

std::string working(const Json& sum, std::string_view payload_note, bool colour) {
  const double packets = sum["fragments"].number();
  const auto each = [&](const Json& bytes) {
    return packets > 1 ? fmt::format("{} x {} B", exact_number(packets), exact_number(bytes.number() / packets)) : "";
  };
  TextTable table("lrl");
  table.add({"  payload", exact(sum["payload_bytes"]) + " B", std::string(payload_note)});
  for (const auto& [name, bytes] : sum["headers"].members()) {
    if (bytes.number() > 0) table.add({"+ " + size_label(name), exact(bytes) + " B", each(bytes)});
  }
  table.add({packets > 1 ? fmt::format("= {} packets", packets) : "= packet", exact(sum["packet_bytes"]) + " B",
             fmt::format("{} bits; {} is headers", exact(sum["packet_bits"]), human(sum["header_percent"], "%"))},
            Ink::kBold);
  const double players = sum["players"].number();
  table.add({fmt::format("x {} a second{}", exact(sum["messages_per_second"]),
                         players > 1 ? " x " + counted(players, "player") : ""),
             exact(sum["bytes_per_second"]) + " B/s",
             fmt::format("{} bit/s = {}", exact(sum["bits_per_second"]),
                         human(sum["bits_per_second"].number() / 1000, "kbit/s"))},
            Ink::kBold);
  table.add({"x 60 seconds", exact(sum["bytes_per_minute"]) + " B/min"});
  std::string text = table.text(colour, "  ");
  if (packets > 1)
    text += fmt::format("  It is over the limit of {} B a packet. {}.\n", exact(sum["max_payload_bytes"]),
                        above_limit_text(sum));
  if (!sum.has("message_loss")) return text;
  const std::string loss = human(sum["loss_percent"], "%");
  if (sum["resent"].flag())
    return text + fmt::format("  At {} loss none is lost: a lost packet is sent again, and holds it up.\n", loss);
  return text + fmt::format("  At {0} loss, 1 - (1 - {0})^{1} = {2} never arrive whole.\n", loss, packets,
                            human(sum["message_loss"], "%"));
}

std::string field_table(const Json& result, bool colour) {
  TextTable table("llrl");
  table.add({"Field", "type", "bits"}, Ink::kDim);
  const auto add_fields = [&](const std::string& owner, const Json& fields) {
    for (const Json& field : fields.items()) {
      const std::string range = field.has("precision")
                                    ? fmt::format("{} to {}, in steps of {}", human_number(field["min"].number()),
                                                  human_number(field["max"].number()), field["precision"].number())
                                    : "";
      table.add({printable(owner + "." + field["name"].text()), field["type"].text(), exact(field["bits"]), range});
    }
  };
  add_fields("input", result["input"]["fields"]);
  for (const auto& [name, kind] : result["kinds"].members()) add_fields(name, kind["fields"]);
  return table.text(colour);
}

std::string snapshot_table(const Json& result, bool colour) {
  TextTable table("lr");
  table.add({"Full snapshot", "count", "field bits", "id bits", "bits in all", "fit in one packet"}, Ink::kDim);
  table.add({"header", "", "", "", exact(result["snapshot_header_bits"])});
  for (const auto& [name, kind] : result["kinds"].members()) {
    table.add({printable(name), exact(kind["count"]), exact(kind["field_bits"]), exact(kind["id_bits"]),
               exact_number(kind["count"].number() * (kind["field_bits"].number() + kind["id_bits"].number())),
               exact(kind["fit_in_packet"])});
  }
  return table.text(colour);
}

std::string relayed_working(const Json& relayed, bool colour) {
  if (relayed.is_null()) return "";
  return "\nA player's state, which the host relays to each of the others\n" +
         working(relayed,
                 fmt::format("{} header bits + {} bits, rounded up", exact(relayed["header_bits"]),
                             exact(relayed["field_bits"])),
                 colour);
}

std::string size_totals(const Json& totals, bool colour) {
  TextTable table("lrl");
  const auto rate = [](const Json& bits) { return human(bits.number() / 1000, "kbit/s"); };
  for (const auto& [sender, label] : {std::pair{"host", "The host sends"}, {"client", "Each client sends"}}) {
    std::vector<std::string> parts;
    for (const auto& [name, bits] : totals[sender].members()) {
      if (name != "all" && bits.number() > 0) parts.push_back(size_label(name) + " " + rate(bits));
    }
    table.add({paint(label, Ink::kBold, colour), paint(rate(totals[sender]["all"]), Ink::kBold, colour),
               parts.size() > 1 ? join(parts, " + ") : ""});
  }
  return "\nIn all, with full snapshots\n" + table.text(colour, "  ");
}

std::string size_notes(const Json& result) {
  std::string text;
  for (const Json& note : result["notes"].items()) text += printable(note.text()) + "\n";
  return text.empty() ? text : "\n" + text;
}

std::string side_by_side(const Json& result, bool colour) {
  TextTable table("lrrrrrrl");
  table.add({"Transport", "packets", "on the wire", "headers", "bandwidth", "limit", "lost", "above the limit"},
            Ink::kDim);
  for (const Json& sum : result["transports"].items()) {
    if (sum["packet_bytes"].is_null()) {
      table.add({sum["transport"].text(), "-", "-", "-", "-", exact(sum["max_payload_bytes"]) + " B", "-",
                 above_limit_text(sum)});
      continue;
    }
    table.add({sum["transport"].text(), exact(sum["fragments"]), exact(sum["packet_bytes"]) + " B",
               human(sum["header_percent"], "%"), human(sum["bits_per_second"].number() / 1000, "kbit/s"),
               exact(sum["max_payload_bytes"]) + " B", human(sum["message_loss"], "%"), above_limit_text(sum)});
  }
  return fmt::format("{} B of payload, {} a second to {}\n\n{}", exact(result["payload_bytes"]),
                     exact(result["messages_per_second"]), counted(result["players"].number(), "player"),
                     table.text(colour));
}

}  // namespace

std::string size_text(const Json& result, const TextStyle& style) {
  const bool colour = style.colour;
  if (result.has("transports")) return side_by_side(result, colour) + size_notes(result);
  const std::string over = fmt::format("over {}", result["transport"].text());
  if (!result.has("kinds")) {
    const std::string note =
        result.has("elements")
            ? fmt::format("{} x {} B", counted(result["elements"].number(), "element"), exact(result["element_bytes"]))
            : "";
    return fmt::format("One message {}, {}\n{}", result["direction"].text() == "up" ? "to the host" : "to a client",
                       over, working(result, note, colour) + size_notes(result));
  }
  const Json& input = result["input"];
  return fmt::format("{}\n{}\nA full snapshot {}\n{}\nA client's packet {}\n{}{}", field_table(result, colour),
                     snapshot_table(result, colour), over,
                     working(result, exact(result["snapshot_bits"]) + " bits, rounded up", colour), over,
                     working(input,
                             fmt::format("{} header bits + {} x {} bits, rounded up", exact(input["header_bits"]),
                                         exact(input["count"]), exact(input["bits_each"])),
                             colour),
                     relayed_working(result["relayed_state"], colour) +
                         size_totals(result["total_bits_per_second"], colour) + size_notes(result));
}

}  // namespace netplay
