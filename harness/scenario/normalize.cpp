#include "harness/scenario/normalize.h"

#include <algorithm>
#include <cmath>

#include "harness/scenario/builtin.h"
#include "harness/scenario/data_files.h"
#include "netem/base/error.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxOpenKeys = 1000;

std::string scalar_text(const Json& value, std::string_view wanted) {
  if (value.is_text()) return value.text();
  if (value.is_number() || value.is_flag()) return write_json_line(value);
  throw InputError("expected {}, but found {}", wanted, type_name(value.type()));
}

Json normal_flag(const Json& value) {
  const std::string word = lower_case(trim(scalar_text(value, "true or false")));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw InputError("{} should be true or false", quote(word));
}

Json normal_quantity(const Json& value, const Setting& setting) {
  const std::string text = scalar_text(value, "a number or a quantity");
  const Dimension dimension = setting.dimension;
  const double number = parse_quantity(text, dimension);
  if (number < setting.min || number > setting.max) {
    throw InputError("{} is out of range; use {} to {}", quote(text), format_quantity(setting.min, dimension),
                     format_quantity(setting.max, dimension));
  }
  if (setting.whole && number != std::floor(number))
    throw InputError("{} is not a whole number; use {} or {}", quote(text), std::floor(number), std::ceil(number));
  if (dimension == Dimension::kNumber || dimension == Dimension::kHertz || dimension == Dimension::kBytes)
    return number;
  return format_quantity(number, dimension);
}

/// "2 snapshots" and the like, if the value is a count of one of these things.
std::optional<Json> normal_count_of(const Json& value, std::initializer_list<std::string_view> things, double least) {
  constexpr double kMostCounted = 10'000;
  const std::optional<NumberAndUnit> spelled = value.is_text() ? split_quantity(value.text()) : std::nullopt;
  if (!spelled) return std::nullopt;
  for (const std::string_view thing : things) {
    if (!same_name(spelled->unit, thing) && !same_name(spelled->unit + "s", thing)) continue;
    if (spelled->number < least || spelled->number > kMostCounted)
      throw InputError("{} is out of range; use {} to {} {}", quote(value.text()), least, kMostCounted, thing);
    return fmt::format("{} {}", spelled->number, thing);
  }
  return std::nullopt;
}

Json normal_burst(const Json& value, const Setting& setting) {
  if (std::optional<Json> packets = normal_count_of(value, {"packets"}, 1)) return *packets;
  const std::optional<NumberAndUnit> spelled = split_quantity(scalar_text(value, "a time or a count of packets"));
  if (spelled && spelled->unit.empty())
    throw InputError("{0} could be a time or a count; write {0}ms or '{0} packets'", spelled->number);
  return normal_quantity(value, setting);
}

Json normal_choice(const Json& value, const Setting& setting) {
  const std::string text(trim(scalar_text(value, "a name")));
  for (const std::string& name : setting.choices) {
    const bool alias = (name == "quaternion" && same_name(text, "quat")) ||
                       (setting.name == "ip" && (same_name(text, "ip" + name) || "v" + text == name));
    if (alias || same_name(name, text)) return name;
  }
  throw InputError("{} is not known; {}", quote(text), suggest(text, setting.choices));
}

Json normal_profile(const Json& value, const Place& place) {
  const std::string text(trim(scalar_text(value, "a profile's name")));
  if (const std::optional<std::string> name = find_builtin(Builtin::kProfile, text)) return *name;
  const std::string path = find_data_file(text, place.folder);
  if (is_file(path) || has_file_digest(path)) return path;
  throw InputError("{} is neither a profile nor a file; {}", quote(text),
                   suggest(text, builtin_names(Builtin::kProfile)));
}

/// A single value stands for a list of one.
Json normal_plain_list(const Json& value, const auto& convert) {
  if (!value.is_list()) return Json::list({convert(value)});
  Json list = Json::list();
  for (const Json& item : value.items()) list.push(convert(item));
  return list;
}

Json normal_leaf(const Json& value, const Setting& setting, const Place& place) {
  switch (setting.kind) {
    case SettingKind::kFlag:
      return normal_flag(value);
    case SettingKind::kNetcodeTime:
      if (std::optional<Json> counted = normal_count_of(value, {"ticks", "snapshots"}, 0)) return *counted;
      return normal_quantity(value, setting);
    case SettingKind::kBurst:
      return normal_burst(value, setting);
    case SettingKind::kChoice:
      return normal_choice(value, setting);
    case SettingKind::kText:
      return scalar_text(value, "text");
    case SettingKind::kTexts:
      return normal_plain_list(value, [&](const Json& item) {
        return setting.choices.empty() ? Json(scalar_text(item, "text")) : normal_choice(item, setting);
      });
    case SettingKind::kFile:
      return find_data_file(scalar_text(value, "a file's path"), place.folder);
    case SettingKind::kProfile:
      return normal_profile(value, place);
    case SettingKind::kNumbers:
      return normal_plain_list(value, [&](const Json& item) { return normal_quantity(item, setting); });
    default:
      return normal_quantity(value, setting);
  }
}

void require_object(const Json& value, const Place& place) {
  if (!value.is_object())
    throw InputError(place.say(fmt::format("expected an object in braces, but found {}", type_name(value.type()))));
}

[[noreturn]] void refuse_doubled(std::string_view key, const Place& place) {
  throw InputError(place.say(fmt::format("the key {} is given twice; keep one", quote(key))));
}

Json normal_open(const Json& value, const Place& place) {
  require_object(value, place);
  const std::vector<JsonMember>& members = value.members();
  if (members.size() > kMaxOpenKeys) throw InputError(place.say(fmt::format("has over {} keys", kMaxOpenKeys)));
  Json normal = Json::object();
  for (const JsonMember& member : members) {
    for (const JsonMember& earlier : normal.members())
      if (same_name(earlier.key, member.key)) refuse_doubled(member.key, place);
    normal.append(same_name(member.key, "name") ? "name" : member.key, member.value);
  }
  return normal;
}

Json normal_group(const Json& value, const Setting& group, const Place& place) {
  if (const Setting* main = value.is_object() ? nullptr : group.main_child()) {
    if (value.is_text() || (value.is_flag() && main->kind == SettingKind::kFlag))
      return normal_group(Json::object({{main->name, value}}), group, place);
  }
  require_object(value, place);
  Json normal = Json::object();
  for (const JsonMember& member : value.members()) {
    if (member.key == "$schema") continue;
    const Setting* row =
        group.child(group.kind == SettingKind::kLink && same_name(member.key, "ping") ? "rtt" : member.key);
    if (row == nullptr) throw InputError(place.say(unknown_key_message(member.key, group)));
    if (normal.has(row->name)) refuse_doubled(row->name, place);
    normal.append(row->name, normalize(member.value, *row, place.at(row->name)));
  }
  if (group.kind == SettingKind::kLink && normal.has("rtt") && normal.has("delay"))
    throw InputError(place.say("rtt and delay are both given; keep rtt for the round trip, or delay for one way"));
  return normal;
}

Json normal_list(const Json& value, const Setting& setting, const Place& place) {
  if (value.is_object() || (value.is_text() && setting.main_child() != nullptr))
    return Json::list({normal_group(value, setting, place)});
  if (!value.is_list())
    throw InputError(place.say(fmt::format("expected a list in brackets, but found {}", type_name(value.type()))));
  if (setting.name == "bots") check_group_count(value, place);
  Json list = Json::list();
  for (const Json& item : value.items()) list.push(normal_group(item, setting, place.at(list.items().size())));
  return list;
}

/// The path of a setting with this name somewhere below, for one that was put at the wrong depth.
std::string path_below(const Setting& group, std::string_view key) {
  for (const Setting& row : group.children) {
    const bool plain_group = row.kind == SettingKind::kGroup || row.kind == SettingKind::kLink;
    if (const Setting* inner = plain_group ? row.child(key) : nullptr) return row.name + "." + inner->name;
  }
  return "";
}

}  // namespace

Place Place::at(std::string_view key) const {
  return {source, folder, path.empty() ? std::string(key) : fmt::format("{}.{}", path, key)};
}

Place Place::at(std::size_t index) const { return {source, folder, fmt::format("{}[{}]", path, index)}; }

std::string Place::say(std::string_view message) const {
  std::string said;
  for (const std::string& part : {source, path})
    if (!part.empty()) said += printable(part) + ": ";
  return said.append(message);
}

std::string unknown_key_message(std::string_view key, const Setting& group) {
  if (same_name(key, "latency")) return "latency could mean either; write delay for one way, or rtt for the round trip";
  const std::string below = path_below(group, key);
  return fmt::format("unknown key {}; {}", quote(key),
                     below.empty() ? suggest(key, group.child_names()) : fmt::format("did you mean {}?", below));
}

Json normalize(const Json& value, const Setting& setting, const Place& place) {
  const bool container = setting.kind == SettingKind::kGroup || setting.kind == SettingKind::kOpen;
  if (value.is_null() && setting.fallback.is_null() && !container) return value;
  switch (setting.kind) {
    case SettingKind::kLink:
    case SettingKind::kGroup:
      return normal_group(value, setting, place);
    case SettingKind::kList:
      return normal_list(value, setting, place);
    case SettingKind::kOpen:
      return normal_open(value.is_text() && setting.name == "game" ? Json::object({{"name", value}}) : value, place);
    default:
      break;
  }
  try {
    return normal_leaf(value, setting, place);
  } catch (const InputError& error) {
    throw InputError(place.say(error.what()));
  }
}

Json with_defaults(const Json& normalized, const Setting& group, bool keep_nulls) {
  Json filled = Json::object();
  for (const Setting& row : group.children) {
    Json value = normalized[row.name].is_null() ? row.fallback : normalized[row.name];
    if (row.kind == SettingKind::kGroup) value = with_defaults(value, row, keep_nulls);
    if (row.kind == SettingKind::kList && (keep_nulls || !value.is_null())) {
      Json items = Json::list();
      for (const Json& item : value.items()) items.push(with_defaults(item, row, false));
      value = std::move(items);
    }
    if (keep_nulls || !value.is_null()) filled.append(row.name, std::move(value));
  }
  return filled;
}

double amount_of(const Json& normalized, Dimension dimension, double absent) {
  if (normalized.is_null()) return absent;
  return normalized.is_number() ? normalized.number() : parse_quantity(normalized.text(), dimension);
}

void check_group_count(const Json& bots, const Place& place) {
  if (bots.items().size() > kMaxBotGroups)
    throw InputError(place.say(fmt::format("is over the limit of {} groups", kMaxBotGroups)));
}

void check_format_version(const Json& document, std::string_view source) {
  if (!document.is_object()) return;
  for (const JsonMember& member : document.members()) {
    if (!same_name(member.key, "format_version") || !member.value.is_number()) continue;
    if (member.value.number() <= kFormatVersion) continue;
    throw InputError("{}: has format_version {}, and this netplay reads up to {}; use a newer netplay",
                     printable(source), member.value.number(), kFormatVersion);
  }
}

}  // namespace netplay
