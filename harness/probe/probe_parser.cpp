#include "harness/probe/probe_parser.h"

namespace netplay {
namespace {

constexpr auto kProbeKeys = std::to_array<std::string_view>({"type", "t", "player", "command", "position", "from", "to",
                                                             "entity", "kind", "shown", "tick", "checksum", "depth",
                                                             "fields", "name", "bytes", "direction", "value", "unit"});
/// 2^53. A double represents every integer up to this exactly.
constexpr double kLargestExactWhole = 9007199254740992.0;

/// Ignores case, because C# capitalizes the names of members.
bool equals_ignoring_case(std::string_view a, std::string_view b) { return a.size() == b.size() && same_name(a, b); }

std::string_view without_leading_spaces_and_colours(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    if (!text.starts_with("\x1b[")) return text;
    text.remove_prefix(std::min(text.find('m'), text.size() - 1) + 1);
  }
}

/// Recognizes a placeholder such as {Json}, in the template that a structured logger writes beside the message.
bool is_placeholder(std::string_view text) {
  const std::string_view start = text.substr(0, 64);
  return start.find('}') > 1 && start.find('}') < start.find_first_of("\"\\ ,");
}

/// Whether the text after a marker is still inside a JSON string, as in Docker's logs.
bool is_escaped(std::string_view text) {
  const std::string_view start = text.substr(0, 64);
  return start.find('\\') < start.find('"');
}

/// Decodes the text as the rest of a JSON string, up to its closing quote. Returns nothing if it is not valid.
std::optional<std::string> unescaped(std::string_view text) {
  struct Collector : JsonEvents {
    void value(Json::Type /*type*/, double /*number*/, std::string_view found) override { string = found; }
    std::optional<std::string> string;
  } collector;
  stream_json("\"" + std::string(text), collector);
  return collector.string;
}

std::optional<ProbeType> parse_probe_type(const ProbeValue& value) {
  const auto names = names_of(ProbeType());
  for (std::size_t type = 0; type < names.size(); ++type)
    if (equals_ignoring_case(names[type], value.text)) return static_cast<ProbeType>(type);
  if (value.text == "input") return std::nullopt;
  const std::vector<std::string> choices(names.begin(), names.end());
  throw InputError("{} is not known; {}", quote(value.text), suggest(value.text, choices));
}

Nanos parse_probe_time(const ProbeValue& value) {
  constexpr double kEarliestSeconds = -1e6;
  constexpr double kLatestSeconds = 4e9;
  if (value.has_other_items || value.type == Json::Type::kList || value.type == Json::Type::kObject)
    throw InputError("is {}, and should be a number of seconds", type_name(value.type));
  const double seconds = value.numbers[0];
  if (std::isnan(seconds)) throw DamagedProbe("is null or NaN");
  if (seconds < kEarliestSeconds || seconds > kLatestSeconds)
    throw DamagedProbe("{} is not a time in seconds{}", seconds, seconds > 0 ? "; divide milliseconds by 1000" : "");
  return from_seconds(seconds);
}

// 7, 7.0 and "7" are the same id.
std::string parse_probe_id(const ProbeValue& value) {
  constexpr std::size_t kMaxIdBytes = 200;
  const bool is_number = value.type == Json::Type::kNumber;
  if (!is_number && value.type != Json::Type::kText)
    throw InputError("is {}, and should be a whole number or a string", type_name(value.type));
  if (value.text.size() > kMaxIdBytes) throw InputError("is over the limit of {} bytes", kMaxIdBytes);
  const bool has_fraction = is_number && value.text.find_first_of(".eE") != std::string::npos;
  return has_fraction && std::abs(value.numbers[0]) < kLargestExactWhole ? fmt::format("{}", value.numbers[0])
                                                                         : value.text;
}

std::int64_t parse_probe_number(const ProbeValue& value) {
  const std::string digits = parse_probe_id(value);
  const bool is_negative = digits.starts_with('-');
  const std::optional<std::uint64_t> size = parse_integer<std::uint64_t>(digits.substr(is_negative ? 1 : 0));
  if (!size) throw InputError("{} is not a whole number of 64 bits", quote(digits));
  return static_cast<std::int64_t>(is_negative ? 0 - *size : *size);
}

std::int64_t parse_probe_depth(const ProbeValue& value) {
  constexpr std::int64_t kMaxDepth = 100'000;
  const std::int64_t depth = parse_probe_number(value);
  if (depth < 0 || depth > kMaxDepth) throw InputError("{} is not a number of ticks from 0 to {}", depth, kMaxDepth);
  return depth;
}

Vec3 parse_probe_position(const ProbeValue& value) {
  constexpr double kFarthestMetres = 1e12;
  if (value.has_other_items || value.type == Json::Type::kObject)
    throw InputError("should be a list of 1 to 3 numbers, as in [2.5, 0, 1]");
  if (value.number_count == 0 || value.number_count > value.numbers.size()) {
    throw InputError("has {} numbers, and takes 1 to 3{}", value.number_count,
                     value.number_count == 0 ? "" : "; were they printed with decimal commas?");
  }
  const auto part = [&](std::size_t axis) { return axis < value.number_count ? value.numbers[axis] : 0.0; };
  const Vec3 position{part(0), part(1), part(2)};
  if (std::isnan(length(position))) throw DamagedProbe("holds a NaN, an infinity or a null");
  if (length(position) > kFarthestMetres) throw DamagedProbe("is past the limit of {} m", kFarthestMetres);
  return position;
}

double parse_probe_value(const ProbeValue& value) {
  constexpr double kLargest = 1e15;
  if (value.has_other_items || value.type == Json::Type::kList || value.type == Json::Type::kObject)
    throw InputError("is {}, and should be a number", type_name(value.type));
  if (std::isnan(value.numbers[0])) throw DamagedProbe("is null or NaN");
  if (std::abs(value.numbers[0]) > kLargest) throw DamagedProbe("is past the limit of {}", kLargest);
  return value.numbers[0];
}

double parse_probe_bytes(const ProbeValue& value) {
  constexpr double kMaxBytes = 1e9;
  const double bytes = parse_probe_value(value);
  if (bytes < 0) throw InputError("{} is below zero", bytes);
  if (bytes > kMaxBytes) throw DamagedProbe("is past the limit of 1 GB");
  return bytes;
}

Direction parse_probe_direction(const ProbeValue& value) {
  for (const Direction direction : kDirections)
    if (same_name(name_of(direction), value.text)) return direction;
  throw InputError("{} is not known; use down for a message to a player, or up for one from it", quote(value.text));
}

std::string parse_probe_unit(const ProbeValue& value) {
  constexpr std::size_t kMaxUnitBytes = 16;
  if (value.type != Json::Type::kText || value.text.size() > kMaxUnitBytes || printable(value.text) != value.text)
    throw InputError("should be a text of up to {} bytes, such as ms", kMaxUnitBytes);
  return value.text;
}

std::string parse_probe_name(const ProbeValue& value) {
  if (value.type != Json::Type::kText) throw InputError("is {}, and should be a name", type_name(value.type));
  check_name(value.text);
  return value.text;
}

}  // namespace

void for_each_probe_text(std::string_view line, const std::function<void(std::string_view)>& visit,
                         int unwrapped_times) {
  constexpr int kMaxWrappers = 4;
  for (std::size_t at = line.find(kProbeMarker); at != std::string_view::npos; at = line.find(kProbeMarker, at + 1)) {
    const std::string_view rest = without_leading_spaces_and_colours(line.substr(at + kProbeMarker.size()));
    if ((!rest.starts_with('{') && !rest.starts_with('\\')) || is_placeholder(rest)) continue;
    const bool is_wrapped = is_escaped(rest) && unwrapped_times < kMaxWrappers;
    if (const std::optional<std::string> message = is_wrapped ? unescaped(line.substr(at)) : std::nullopt)
      for_each_probe_text(*message, visit, unwrapped_times + 1);
    else if (rest.starts_with('{'))
      visit(rest);
    // A structured logger may give the same message again in a later string.
    if (is_wrapped) return;
  }
}

void ProbeParser::key(std::string_view name) {
  if (depth_ == 2 && open_value_ == &values_[kFields]) fields_.add(name);
  if (depth_ != 1) return;
  const std::span keys(kProbeKeys);
  auto found = std::ranges::find(keys, name);
  const bool is_exact = found != keys.end();
  if (!is_exact) found = std::ranges::find_if(keys, [&](auto known) { return equals_ignoring_case(known, name); });
  open_value_ = found != keys.end() ? &values_[static_cast<std::size_t>(found - keys.begin())] : nullptr;
  if (open_value_ != nullptr && open_value_->is_given && !is_exact) open_value_ = nullptr;
}

void ProbeParser::value(Json::Type type, double number, std::string_view text) {
  using enum Json::Type;
  const std::size_t depth = type == kList || type == kObject ? depth_++ : depth_;
  // JavaScript writes NaN as null, and .NET can write it as text.
  const bool is_not_finite = type == kNull || text == "NaN" || text.ends_with("Infinity");
  if (open_value_ == &values_[kFields] && depth > 1) {
    add_to_field(type, number, is_not_finite, depth);
    return;
  }
  if (open_value_ == nullptr || depth > 2) return;
  ProbeValue& value = *open_value_;
  if (depth == 1) {
    value.is_given = true;
    value.type = type;
    value.text = text;
    value.number_count = 0;
    value.has_other_items = false;
    if (type == kList || type == kObject) return;
  }
  value.has_other_items |= type != kNumber && !is_not_finite;
  if (value.number_count < value.numbers.size()) value.numbers[value.number_count] = type == kNumber ? number : NAN;
  ++value.number_count;
}

void ProbeParser::add_to_field(Json::Type type, double number, bool is_not_finite, std::size_t depth) {
  constexpr std::size_t kMaxNumbers = 16;
  using enum Json::Type;
  if (fields_.empty() || (type == kList && depth == 2)) return;
  auto& [name, numbers] = fields_.back();
  if ((type == kNumber || type == kFlag || is_not_finite) && numbers.size() < kMaxNumbers)
    numbers.push_back(is_not_finite ? NAN : number);
  else if (bad_field_.empty())
    bad_field_ = quote(name);
}

auto ProbeParser::convert_required_key(Key key, const auto& convert) const {
  if (!values_[key].is_given) throw InputError("the probe lacks the key `{}`", kProbeKeys[key]);
  try {
    return convert(values_[key]);
  } catch (const DamagedProbe& damage) {
    throw DamagedProbe("{}: {}", kProbeKeys[key], damage.what());
  } catch (const InputError& error) {
    throw InputError("{}: {}", kProbeKeys[key], error.what());
  }
}

void ProbeParser::parse_count(Probe& probe) const {
  const bool is_message = probe.type == ProbeType::kMessage;
  if (is_message || is_given(kPlayer)) probe.player = convert_required_key(kPlayer, parse_probe_id);
  probe.name = convert_required_key(kName, parse_probe_name);
  probe.amount =
      is_message ? convert_required_key(kBytes, parse_probe_bytes) : convert_required_key(kValue, parse_probe_value);
  if (is_message) probe.direction = convert_required_key(kDirection, parse_probe_direction);
  if (!is_message && is_given(kUnit)) probe.unit = convert_required_key(kUnit, parse_probe_unit);
}

void ProbeParser::parse_fields(Probe& probe) {
  probe.fields = convert_required_key(kFields, [&](const ProbeValue& value) {
    if (value.type != Json::Type::kObject) throw InputError(R"(should be an object, as in {{"velocity": [1, 0, 2]}})");
    if (!bad_field_.empty()) throw InputError("{} should be a number, or a list of up to 16 numbers", bad_field_);
    for (const auto& [name, numbers] : fields_) check_name(name);
    return fields_;
  });
}

std::optional<Probe> ProbeParser::parse(std::string_view text) {
  using enum ProbeType;
  for (ProbeValue& value : values_) value.is_given = false;
  open_value_ = nullptr;
  depth_ = 0;
  fields_.clear();
  bad_field_.clear();
  if (!stream_json(text, *this)) {
    const std::string_view start = text.substr(0, 200);
    throw DamagedProbe("the probe is not a whole JSON object{}: {}",
                       contains_any(lower_case(start), {"nan", "inf"}) ? " (JSON has no NaN or infinity)" : "",
                       printable(start));
  }
  const std::optional<ProbeType> type = convert_required_key(kType, parse_probe_type);
  if (!type) return std::nullopt;
  Probe probe{*type, convert_required_key(kTime, parse_probe_time)};
  if (type == kMessage || type == kMetric) {
    parse_count(probe);
    return probe;
  }
  if (type != kState) probe.player = convert_required_key(kPlayer, parse_probe_id);
  if (type == kTick) probe.number = convert_required_key(kTickNumber, parse_probe_number);
  if (type == kTick && is_given(kChecksum)) probe.checksum = convert_required_key(kChecksum, parse_probe_id);
  if (type == kRollback) probe.number = convert_required_key(kDepth, parse_probe_depth);
  if (type == kLeave || type == kTick || type == kRollback) return probe;
  if (type == kPredict || type == kApply) probe.number = convert_required_key(kCommand, parse_probe_number);
  if (type == kState || type == kDraw) probe.entity = convert_required_key(kEntity, parse_probe_id);
  if (type == kCorrect) probe.before = convert_required_key(kFrom, parse_probe_position);
  probe.position = convert_required_key(type == kCorrect ? kTo : kPosition, parse_probe_position);
  if (type == kState && is_given(kKind)) probe.kind = convert_required_key(kKind, parse_probe_name);
  if (type == kDraw && is_given(kShown)) probe.shown_ns = convert_required_key(kShown, parse_probe_time);
  if ((type == kPredict || type == kApply) && is_given(kFields)) parse_fields(probe);
  return probe;
}

}  // namespace netplay
