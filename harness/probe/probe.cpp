#include "harness/probe/probe.h"

namespace netplay {
namespace {

constexpr std::size_t kLongestNameBytes = 200;

/// In any case, as C# names its members.
bool is_spelled(std::string_view a, std::string_view b) { return a.size() == b.size() && same_name(a, b); }

class ProbeKeys {
 public:
  explicit ProbeKeys(const Json& keys) : keys_(keys) {}

  const Json& find(std::string_view key) const {
    const Json& exact = keys_[key];
    for (const JsonMember& member : keys_.members())
      if (exact.is_null() && is_spelled(member.key, key)) return member.value;
    return exact;
  }

  auto read(std::string_view key, const auto& convert) const {
    const Json& value = find(key);
    if (value.is_null()) throw InputError("the probe lacks {}", key);
    try {
      return convert(value);
    } catch (const InputError& error) {
      throw InputError("{}: {}", key, error.what());
    }
  }

 private:
  const Json& keys_;
};

Nanos probe_time(const Json& value) {
  constexpr double kLatestSeconds = 4e9;
  const double seconds = value.number();
  if (seconds < -1e6 || seconds > kLatestSeconds)
    throw InputError("{} is no time in seconds{}", seconds, seconds > 0 ? "; divide milliseconds by 1000" : "");
  return from_seconds(seconds);
}

std::uint32_t player_number(const Json& value) {
  if (value.whole() < 0 || value.whole() > UINT32_MAX) throw InputError("should be from 0 to {}", UINT32_MAX);
  return static_cast<std::uint32_t>(value.whole());
}

Vec3 probe_position(const Json& value) {
  constexpr double kFarthestMetres = 1e12;
  const Json lone = value.is_number() ? Json::list({value}) : Json();
  const std::vector<Json>& parts = (value.is_number() ? lone : value).items();
  if (parts.empty() || parts.size() > 3) {
    throw InputError("has {} numbers, and takes 1 to 3{}", parts.size(),
                     parts.empty() ? "" : "; were they printed with decimal commas?");
  }
  const auto part = [&](std::size_t axis) { return axis < parts.size() ? parts[axis].number() : 0.0; };
  const Vec3 position{part(0), part(1), part(2)};
  if (length(position) > kFarthestMetres) throw InputError("is past the limit of {} m", kFarthestMetres);
  return position;
}

std::string probe_name(const Json& value) {
  std::string name = value.is_number() ? fmt::format("{}", value.number()) : value.text();
  if (name.size() > kLongestNameBytes) throw InputError("is over the limit of {} bytes", kLongestNameBytes);
  return name;
}

std::string kind_name(const Json& value) {
  check_name(value.text());
  return value.text();
}

std::optional<ProbeType> probe_type(const Json& value) {
  const auto names = names_of(ProbeType());
  for (std::size_t type = 0; type < names.size(); ++type)
    if (is_spelled(names[type], value.text())) return static_cast<ProbeType>(type);
  if (value.text() == "input") return std::nullopt;
  const std::vector<std::string> choices(names.begin(), names.end());
  throw InputError("{} is not known; {}", quote(value.text()), suggest(value.text(), choices));
}

}  // namespace

std::string_view probe_text_in(std::string_view line) {
  for (std::size_t at = line.find(kProbeWord); at != std::string_view::npos; at = line.find(kProbeWord, at + 1)) {
    const std::string_view rest = line.substr(at + kProbeWord.size());
    // A logger may end the line with a code of colour.
    if (const std::string_view text = trim(rest.substr(0, rest.find('\x1b'))); text.starts_with('{')) return text;
  }
  return {};
}

std::optional<Probe> read_probe(const Json& keys) {
  using enum ProbeType;
  const ProbeKeys given(keys);
  const std::optional<ProbeType> type = given.read("type", probe_type);
  if (!type) return std::nullopt;
  Probe probe{*type, given.read("t", probe_time)};
  if (type != kState) probe.player = given.read("player", player_number);
  if (type == kPredict || type == kApply) probe.command = given.read("command", std::mem_fn(&Json::whole));
  if (type == kState || type == kDraw) probe.entity = given.read("entity", probe_name);
  if (type == kCorrect) probe.before = given.read("from", probe_position);
  probe.position = given.read(type == kCorrect ? "to" : "position", probe_position);
  if (type == kState && !given.find("kind").is_null()) probe.kind = given.read("kind", kind_name);
  if (type == kDraw && !given.find("shown").is_null()) probe.shown_ns = given.read("shown", probe_time);
  return probe;
}

std::string probe_line(const Probe& probe) {
  using enum ProbeType;
  const auto list_of = [](const Vec3& at) { return Json::list({at.x, at.y, at.z}); };
  const ProbeType type = probe.type;
  Json keys = Json::object({{"type", name_of(type)}, {"t", to_seconds(probe.time_ns)}});
  if (type != kState) keys.append("player", probe.player);
  if (type == kPredict || type == kApply) keys.append("command", probe.command);
  if (type == kState || type == kDraw) keys.append("entity", probe.entity);
  if (type == kCorrect) keys.append("from", list_of(probe.before));
  keys.append(type == kCorrect ? "to" : "position", list_of(probe.position));
  if (type == kState) keys.append("kind", probe.kind);
  if (probe.shown_ns) keys.append("shown", to_seconds(*probe.shown_ns));
  return fmt::format("{}{}\n", kProbeWord, write_json_line(keys));
}

}  // namespace netplay
