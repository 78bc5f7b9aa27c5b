#include "harness/result/trace_file.h"

#include <fstream>

#include "netem/os/files.h"

namespace netplay {
namespace {

/// Each event's line starts with its client, so that a reader can skip those of other clients unparsed.
std::string start_of_events(std::uint32_t client) { return fmt::format(R"({{"pid":{},)", std::uint64_t{client} + 1); }

/// Perfetto ignores all that follows a top-level key which it does not know, so the run's own facts are an event too.
constexpr std::string_view kFirstLine = R"({"traceEvents":[)";
constexpr std::string_view kStartOfHead = R"({"pid":0,"ph":"M","name":"netplay","args":)";

Json read_head(std::istream& file, const std::string& path) {
  std::string line(4096, '\0');
  for (const std::string_view start : {kFirstLine, kStartOfHead})
    if (!file.getline(line.data(), std::ssize(line)) || !line.starts_with(start))
      throw InputError("{}: is not a trace as netplay writes it; save one with --out FILE.trace, or --logs",
                       printable(path));
  line.resize(line.find('\0'));
  const Json head = parse_json(line.substr(0, line.rfind('}') + 1), path)["args"];
  if (head["format_version"] != kFormatVersion)
    throw InputError("{}: was written by a newer netplay; upgrade netplay", printable(path));
  return head;
}

void add_item(MomentResult& moment, const Json& event) {
  const double seconds = event["ts"].number() / 1e6;
  const std::string& category = event["cat"].text();
  if (category == "event") {
    const auto planned = from_json<Moment::PlannedEvent>(event["args"]);
    if (planned.overlaps(moment.from, moment.until)) moment.events.push_back(planned);
  }
  if (seconds < moment.from || seconds >= moment.until) return;
  if (category == "packet") moment.packets.push_back(from_json<Moment::Packet>(event["args"]));
  if (category == "command") moment.commands.push_back(from_json<Moment::Command>(event["args"]));
  if (category == "incident") moment.incidents.push_back(from_json<Moment::Incident>(event["args"]));
}

}  // namespace

TraceWriter::TraceWriter(const Scenario& scenario, std::function<void(std::string_view)> sink)
    : sink_(std::move(sink)),
      has_peers_(scenario.has(kPeerToPeer)),
      end_seconds_(to_seconds(length_of(scenario.measured))) {
  constexpr std::size_t kMaxNameBytes = 200;
  const std::string& name = scenario.resolved["name"].text();
  const Json head = Json::object({{"format_version", kFormatVersion},
                                  {"name", name.size() <= kMaxNameBytes ? name : "run"},
                                  {"seconds", end_seconds_},
                                  {"peers", has_peers_},
                                  {"real_game", !scenario.has(kSimulated)}});
  sink_(fmt::format("{}\n{}{}}}", kFirstLine, kStartOfHead, write_json_line(head)));
}

void TraceWriter::add_event(std::uint32_t client, std::string_view category, char phase, double seconds,
                            std::string_view name, std::string_view more) {
  text_ += fmt::format(R"(,{}{}"tid":{},"cat":"{}","ph":"{}","ts":{},"name":"{}"{}}})", '\n', start_of_events(client),
                       std::uint64_t{client} + 1, category, phase, round_to_whole(seconds * 1e6), name, more);
}

void TraceWriter::add_instant(std::uint32_t client, std::string_view category, double seconds, std::string_view name,
                              const Json& item) {
  add_event(client, category, 'i', seconds, name, R"(,"s":"t","args":)" + write_json_line(item));
}

void TraceWriter::add_span(std::uint32_t client, std::string_view category, double from, double until,
                           std::string_view name, const Json& item) {
  const std::string id = fmt::format(R"(,"id":{})", ++spans_);
  add_event(client, category, 'b', from, name, fmt::format(R"({},"args":{})", id, write_json_line(item)));
  add_event(client, category, 'e', std::max(from, until), name, id);
}

void TraceWriter::write(const Moment& second) {
  const std::uint32_t client = second.client;
  if (second.from == 0) {
    add_event(
        client, "client", 'M', 0, "process_name",
        fmt::format(R"(,"args":{{"name":"{} {}","seed":"{}"}})", has_peers_ ? "peer" : "client", client, second.seed));
    add_event(client, "client", 'M', 0, "thread_name", R"(,"args":{"name":"drops and corrections"})");
  }
  for (const Moment::PlannedEvent& event : second.events)
    if (event.from >= second.from || second.from == 0)
      add_span(client, "event", std::max(event.from, 0.0), event.until.value_or(end_seconds_), name_of(event.type),
               to_json(event));
  for (const Moment::Packet& packet : second.packets) {
    const std::string name = fmt::format("packet {}", name_of(packet.direction));
    if (packet.arrived)
      add_span(client, "packet", packet.sent, *packet.arrived, name, to_json(packet));
    else
      add_instant(client, "packet", packet.sent, fmt::format("{} dropped: {}", name, packet.fate), to_json(packet));
  }
  for (const Moment::Command& command : second.commands)
    if (command.applied)
      add_span(client, "command", command.predicted, *command.applied, has_peers_ ? "tick" : "command",
               to_json(command));
    else
      add_instant(client, "command", command.predicted, fmt::format("command {}", name_of(command.fate)),
                  to_json(command));
  for (const Moment::Incident& incident : second.incidents)
    add_instant(client, "incident", incident.seconds, name_of(incident.type), to_json(incident));
  sink_(text_);
  text_.clear();
}

MomentResult read_moment(const std::string& path, std::uint32_t client, double at_seconds, double around_seconds) {
  std::ifstream file = open_to_read(path);
  const Json head = read_head(file, path);
  MomentResult moment;
  moment.client = client;
  moment.at = at_seconds;
  const std::string start = start_of_events(client);
  bool has_client = false;
  std::string line;
  bool is_whole = false;
  try {
    moment.name = head["name"].text();
    moment.has_peers = head["peers"].flag();
    moment.is_real_game = head["real_game"].flag();
    moment.from = std::max(0.0, std::round((at_seconds - around_seconds) * 1e6) / 1e6);
    moment.until = std::min(head["seconds"].number(), std::round((at_seconds + around_seconds) * 1e6) / 1e6);
    while (std::getline(file, line)) {
      if (!trim(line).empty()) is_whole = trim(line) == "]}";
      if (!line.starts_with(start) || line.find(R"("ph":"e")") != std::string::npos) continue;
      const Json event = parse_json(line.substr(0, line.rfind('}') + 1), "an event");
      has_client = true;
      if (event["args"].has("seed"))
        moment.seed = parse_integer<std::uint64_t>(event["args"]["seed"].text()).value_or(0);
      add_item(moment, event);
    }
  } catch (const InputError& error) {
    throw InputError("{}: is damaged or cut short: {}", printable(path), error.what());
  }
  if (!is_whole) throw InputError("{}: is cut short, as when its run did not finish", printable(path));
  if (!has_client) throw InputError("--client: the run in {} has no client {}", printable(path), client);
  if (at_seconds < 0 || at_seconds > head["seconds"].number())
    throw InputError("--at: the run in {} lasts from 0 s to {} s", printable(path), head["seconds"].number());
  return moment;
}

}  // namespace netplay
