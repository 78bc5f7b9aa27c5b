#include "cli/formats/outputs.h"
#include "cli/loader/game_library.h"
#include "cli/options/scenario_flags.h"
#include "harness/size/sizing.h"

namespace netplay {
namespace {

constexpr double kMaxPayloadBytes = 1e9;

Flags message_flags() {
  return flag_group("One message, instead of a scenario",
                    {{"--payload", "SIZE", "The size of the message"},
                     {"--elements", "N", "Instead of --payload: the number of elements in the message"},
                     {"--element-size", "SIZE", "The size of each of those elements"},
                     {"--overhead", "SIZE", "Extra header bytes in every packet (default 0)"},
                     {"--ip-header", "SIZE", "The size of an IPv4 header with options: 20 to 60"},
                     {"--rate", "HZ", "Messages per second (default 20) to each of --players (default 1)"},
                     {"--direction", "down|up", "To a client (down, the default) or to the host; affects WebSocket"}});
}

std::int64_t payload_bytes_of(const Arguments& arguments, SizeResult& result) {
  const std::optional<std::int64_t> payload = arguments.integer("--payload", 0, kMaxPayloadBytes, Dimension::kBytes);
  const std::optional<std::int64_t> elements = arguments.integer("--elements", 0, kMaxPayloadBytes);
  const std::optional<std::int64_t> element_bytes =
      arguments.integer("--element-size", 0, kMaxPayloadBytes, Dimension::kBytes);
  if (payload && !elements && !element_bytes) return *payload;
  if (payload || !elements || !element_bytes)
    throw InputError("give either --payload, or both --elements and --element-size");
  if (static_cast<double>(*elements * *element_bytes) > kMaxPayloadBytes)
    throw InputError("--elements times --element-size is over 1 GB");
  result.elements = as_number(*elements);
  result.element_bytes = as_number(*element_bytes);
  return *elements * *element_bytes;
}

Transport transport_of(std::string_view name, const Arguments& arguments) {
  std::vector<Override> overrides = overrides_of(arguments);
  std::erase_if(overrides,
                [](const Override& override) { return override.source != "--ip" && override.source != "--set"; });
  overrides.insert(overrides.begin(), {"transport.name", std::string(name), "--transport"});
  if (const std::optional<std::string> overhead = arguments.value("--overhead"))
    overrides.push_back({"transport.overhead", *overhead, "--overhead"});
  Transport transport = load_scenario({.overrides = overrides}).transport;
  if (const std::optional<std::int64_t> header_bytes = arguments.integer("--ip-header", 20, 60, Dimension::kBytes)) {
    if (transport.ip_header_bytes == kIpv6HeaderBytes && *header_bytes != kIpv6HeaderBytes)
      throw InputError("--ip-header contradicts --ip v6, whose header is 40 B; keep one");
    if (transport.kind->is_tcp()) transport.max_payload_bytes -= *header_bytes - transport.ip_header_bytes;
    transport.ip_header_bytes = *header_bytes;
  }
  return transport;
}

void refuse_scenario_flags(const Arguments& arguments) {
  if (!arguments.operands.empty()) throw InputError("give either a scenario, or one message's size in flags");
  for (const Override& override : overrides_of(arguments)) {
    const bool applies = lower_case(override.path).starts_with("transport.") || override.source == "--players" ||
                         override.source == "--loss";
    if (!applies) {
      throw InputError("{}: {} applies only to a scenario, not to one message; see netplay size --help",
                       override.source, printable(override.path));
    }
  }
}

std::vector<std::string> notes_on_messages(const std::vector<MessageSize>& sums) {
  std::vector<std::string> acknowledged;
  for (const MessageSize& sum : sums)
    if (sum.resent) acknowledged.push_back(sum.transport);
  if (acknowledged.empty()) return {};
  return {fmt::format("Acknowledgements ({}) travel the other way, and are counted only when you size a scenario.",
                      join(acknowledged, ", "))};
}

SizeResult size_of_message(const Arguments& arguments) {
  refuse_scenario_flags(arguments);
  SizeResult result;
  MessageSizeQuery question;
  question.payload_bytes = payload_bytes_of(arguments, result);
  question.rate_hz = arguments.quantity("--rate", Dimension::kHertz, 0, 1e6).value_or(question.rate_hz);
  question.players = arguments.integer("--players", 1, 1e7).value_or(1);
  if (const std::optional<double> percent = arguments.quantity("--loss", Dimension::kPercent, 0, 100))
    question.loss_fraction = *percent / 100;
  const std::string direction = lower_case(arguments.value("--direction").value_or("down"));
  if (direction != "down" && direction != "up")
    throw InputError("--direction: {} is not known; use down or up", quote(direction));
  question.direction = direction == "up" ? Direction::kUp : Direction::kDown;

  const std::string named = arguments.value("--transport").value_or("udp");
  const std::string names = same_name(named, "all") ? join(transport_names(), ",") : named;
  for (const std::string_view name : split(names, ',')) {
    question.transport = transport_of(name, arguments);
    result.transports.push_back(message_size(question));
  }
  static_cast<MessageSize&>(result) = result.transports[0];
  result.compares_transports = result.transports.size() > 1;
  result.notes = notes_on_messages(result.transports);
  if (!result.compares_transports && !result.packet_bytes) {
    throw InputError(
        "{} refuses an unreliable message of {} B, which is over its limit of {} B; split it, or use "
        "another --transport",
        result.transport, question.payload_bytes, question.transport.max_payload_bytes);
  }
  return result;
}

int show_size(const Arguments& arguments, const Console& console) {
  if (arguments.has_any(message_flags()))
    return Outputs(arguments, kTextAndJson, {}).finish(size_of_message(arguments), console);
  const Scenario scenario = load_with_flags(arguments.scenario(), arguments, console);
  return Outputs(arguments, kTextAndJson, scenario.files).finish(scenario_sizes(scenario), console);
}

}  // namespace

Command size_command() {
  return {.name = "size",
          .summary = "Calculate packet sizes and bandwidth, for one message or for a scenario",
          .operands = "[SCENARIO]",
          .flags = joined_flags({message_flags(),
                                 scenario_flags({"--players", "--tick-rate", "--send-rate", "--input-rate", "--preset",
                                                 "--game", "--transport", "--ip", "--loss", "--set"}),
                                 output_flags(kTextAndJson)}),
          .examples =
              "netplay size --elements 3 --element-size 4 --overhead 2 --rate 120\n"
              "netplay size --payload 3000 --loss 2%\n"
              "netplay size --payload 200 --transport all\n"
              "netplay size starter --players 16",
          .run = show_size};
}

}  // namespace netplay
