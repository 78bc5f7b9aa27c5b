#pragma once

#include "harness/result/parts.h"
#include "netem/transport/transport.h"

namespace netplay {

constexpr auto names_of(AboveLimit /*each*/) {  ///< The name of each value in JSON, in the enum's order.
  return std::to_array<std::string_view>(
      {"game_fragments", "transport_fragments", "reliable_fragments", "refused", "stream"});
}

struct MessageSize {      ///< The size on the wire, and the bandwidth, of one message that is sent at a steady rate.
  std::string transport;  ///< The transport's name, such as "udp".
  Direction direction = Direction::kDown;
  AboveLimit above_limit = AboveLimit::kRefused;  ///< What happens to a payload over `max_payload_bytes`.
  /// `max_payload_bytes` is the limit for one packet. The rate is for each of `players`. The payload is one message's.
  double max_payload_bytes = 0, messages_per_second = 0, players = 0, payload_bytes = 0;
  /// All of the message's packets, with headers. If the transport refuses it, this and the members below are unset.
  Number packet_bytes;
  /// `fragments` counts one message's packets. The rates include headers, and are the total for all players.
  double packet_bits = 0, fragments = 0, header_percent = 0, bytes_per_second = 0, bits_per_second = 0,
         bytes_per_minute = 0;
  Named<double> headers;              ///< Header bytes by protocol layer.
  bool resent = false;                ///< Whether the transport resends this message's lost packets.
  Number loss_percent, message_loss;  ///< The packet loss, and the resulting percentage of messages lost.

  void serialize(auto& json) {
    json("transport", transport)("direction", direction)("max_payload_bytes", max_payload_bytes);
    json("above_limit", above_limit)("messages_per_second", messages_per_second)("players", players);
    json("payload_bytes", payload_bytes)("packet_bytes", packet_bytes);
    if (!packet_bytes) return;
    json("packet_bits", packet_bits)("fragments", fragments)("headers", headers)("header_percent", header_percent);
    json("bytes_per_second", bytes_per_second)("bits_per_second", bits_per_second);
    json("bytes_per_minute", bytes_per_minute)("resent", resent);
    json.if_any("loss_percent", loss_percent).if_any("message_loss", message_loss);
  }
};

struct FieldSize {  ///< The size on the wire of one field of an entity or of a command.
  std::string name, type;
  double bits = 0;
  Number min{}, max{}, precision{};  ///< The field's range and quantization step. Empty if its type has no range.

  void serialize(auto& json) {
    json("name", name)("type", type)("bits", bits).if_any("min", min).if_any("max", max).if_any("precision", precision);
  }
};

struct KindSize {  ///< The size of one kind's `count` entities in a full snapshot.
  /// `field_bits` is one entity's fields, and `id_bits` the rest of its record. `fit_in_packet` entities fill a packet.
  double count = 0, field_bits = 0, id_bits = 0, fit_in_packet = 0;
  std::vector<FieldSize> fields;

  void serialize(auto& json) {
    json("count", count)("field_bits", field_bits)("id_bits", id_bits)("fit_in_packet", fit_in_packet);
    json("fields", fields);
  }
};

/// The size of the packet that a client or a peer sends: a header, and `count` inputs or states of `bits_each` bits.
struct ClientPacketSize : MessageSize {
  double header_bits = 0, count = 0, bits_each = 0;
  std::vector<FieldSize> fields;

  void serialize(auto& json) {
    MessageSize::serialize(json);
    json("header_bits", header_bits)("count", count)("bits_each", bits_each)("fields", fields);
  }
};

/// The size of the packet in which the host forwards one player's state to another, under client authority.
struct RelayedStateSize : MessageSize {
  double header_bits = 0, field_bits = 0;  ///< The bits of the packet's header, and of the player's state.

  void serialize(auto& json) {
    MessageSize::serialize(json);
    json("header_bits", header_bits)("field_bits", field_bits);
  }
};

/// The result of `netplay size`: for one message, for one message on every transport, or for a scenario's packets.
struct SizeResult : ResultHead<ResultKind::kSize>, MessageSize {
  struct Totals {                ///< The bandwidth that the host sends, and that one client or peer sends.
    Named<double> host, client;  ///< Bits per second for each type of packet, and their sum under "all".
    void serialize(auto& json) { json("host", host)("client", client); }
  };

  Number elements, element_bytes;    ///< Set if the payload was given as --elements and --element-size.
  bool compares_transports = false;  ///< True for --transport all, which fills in `transports`.
  std::vector<MessageSize> transports;
  bool describes_scenario = false;  ///< Whether the members from here to `total_bits_per_second` are set.
  double snapshot_bits = 0, snapshot_header_bits = 0;  ///< A full snapshot with its header, and that header alone.
  Named<KindSize> kinds;
  ClientPacketSize input;  ///< The packet that each client or peer sends.
  std::optional<RelayedStateSize> relayed_state;
  Totals total_bits_per_second;
  std::vector<std::string> notes;

  void serialize(auto& json) {
    head(json).if_any("elements", elements).if_any("element_bytes", element_bytes);
    if (json.has("transports", compares_transports)) {
      json("payload_bytes", payload_bytes)("messages_per_second", messages_per_second)("players", players);
      json("transports", transports);
    } else {
      MessageSize::serialize(json);
    }
    if (json.has("kinds", describes_scenario)) {
      json("snapshot_bits", snapshot_bits)("snapshot_header_bits", snapshot_header_bits)("kinds", kinds);
      json("input", input)("relayed_state", relayed_state)("total_bits_per_second", total_bits_per_second);
    }
    json("notes", notes);
  }
};

}  // namespace netplay
