#include "harness/scenario/normalize.h"

#include <cmath>

#include "harness/scenario/builtin.h"
#include "harness/scenario/data_files.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxOpenKeys = 1000;

std::string scalar_text(const Json& value, std::string_view wanted) {
  if (value.is_text()) return value.text();
  if (value.is_number() || value.is_flag()) return write_json_line(value);
  throw InputError("expected {}, but found {}", wanted, type_name(value.type()));
}

Json normalize_flag(const Json& value) {
  const std::string word = lower_case(trim(scalar_text(value, "true or false")));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw InputError("{} should be true or false", quote(word));
}

Json normalize_quantity(const Json& value, const Setting& setting) {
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

/// If the value counts one of these things, returns it in its standard spelling, such as "2 snapshots".
std::optional<Json> normalize_count_of(const Json& value, std::initializer_list<std::string_view> things,
                                       double least) {
  constexpr double kMaxCount = 10'000;
  const std::optional<NumberAndUnit> spelled = value.is_text() ? split_quantity(value.text()) : std::nullopt;
  if (!spelled) return std::nullopt;
  for (const std::string_view thing : things) {
    if (!same_name(spelled->unit, thing) && !same_name(spelled->unit + "s", thing)) continue;
    if (spelled->number < least || spelled->number > kMaxCount)
      throw InputError("{} is out of range; use {} to {} {}", quote(value.text()), least, kMaxCount, thing);
    return fmt::format("{} {}", spelled->number, thing);
  }
  return std::nullopt;
}

Json normalize_burst(const Json& value, const Setting& setting) {
  if (std::optional<Json> packets = normalize_count_of(value, {"packets"}, 1)) return *packets;
  const std::optional<NumberAndUnit> spelled = split_quantity(scalar_text(value, "a time or a count of packets"));
  if (spelled && spelled->unit.empty())
    throw InputError("{0} could be a time or a count; write {0}ms or '{0} packets'", spelled->number);
  return normalize_quantity(value, setting);
}

Json normalize_choice(const Json& value, const Setting& setting) {
  const std::string text(trim(scalar_text(value, "a name")));
  for (const std::string& name : setting.choices) {
    const bool alias = (name == "quaternion" && same_name(text, "quat")) ||
                       (setting.name == "ip" && (same_name(text, "ip" + name) || "v" + text == name));
    if (alias || same_name(name, text)) return name;
  }
  throw InputError("{} is not known; {}", quote(text), suggest(text, setting.choices));
}

Json normalize_profile(const Json& value, const SettingLocation& where) {
  const std::string text(trim(scalar_text(value, "a profile's name")));
  if (const std::optional<std::string> name = find_builtin(Builtin::kProfile, text)) return *name;
  const std::string path = find_data_file(text, where.folder);
  if (is_file(path) || has_file_digest(path)) return path;
  throw InputError("{} is neither a profile nor a file; {}", quote(text),
                   suggest(text, builtin_names(Builtin::kProfile)));
}

/// A single value stands for a list of one.
Json normalize_plain_list(const Json& value, const auto& convert) {
  return value.is_list() ? Json::list_of(value.items(), convert) : Json::list({convert(value)});
}

Json normalize_leaf(const Json& value, const Setting& setting, const SettingLocation& where) {
  switch (setting.kind) {
    case SettingKind::kFlag:
      return normalize_flag(value);
    case SettingKind::kNetcodeTime:
      if (std::optional<Json> counted = normalize_count_of(value, {"ticks", "snapshots"}, 0)) return *counted;
      return normalize_quantity(value, setting);
    case SettingKind::kBurst:
      return normalize_burst(value, setting);
    case SettingKind::kChoice:
      return normalize_choice(value, setting);
    case SettingKind::kText:
      return scalar_text(value, "text");
    case SettingKind::kTexts:
      return normalize_plain_list(value, [&](const Json& item) {
        return setting.choices.empty() ? Json(scalar_text(item, "text")) : normalize_choice(item, setting);
      });
    case SettingKind::kFile:
      return find_data_file(scalar_text(value, "a file's path"), where.folder);
    case SettingKind::kProfile:
      return normalize_profile(value, where);
    case SettingKind::kNumbers:
      return normalize_plain_list(value, [&](const Json& item) { return normalize_quantity(item, setting); });
    default:
      return normalize_quantity(value, setting);
  }
}

void require_object(const Json& value, const SettingLocation& where) {
  if (!value.is_object()) throw where.error("expected an object in braces, but found {}", type_name(value.type()));
}

[[noreturn]] void refuse_doubled(std::string_view key, const SettingLocation& where) {
  throw where.error("the key {} is given twice; keep one", quote(key));
}

Json normalize_open(const Json& value, const SettingLocation& where) {
  require_object(value, where);
  const std::vector<JsonMember>& members = value.members();
  if (members.size() > kMaxOpenKeys) throw where.error("has over {} keys", kMaxOpenKeys);
  Json normal = Json::object();
  for (const JsonMember& member : members) {
    for (const JsonMember& earlier : normal.members())
      if (same_name(earlier.key, member.key)) refuse_doubled(member.key, where);
    normal.append(same_name(member.key, "name") ? "name" : member.key, member.value);
  }
  return normal;
}

Json normalize_group(const Json& value, const Setting& group, const SettingLocation& where) {
  if (const Setting* main = value.is_object() ? nullptr : group.main_child()) {
    if (value.is_text() || (value.is_flag() && main->kind == SettingKind::kFlag))
      return normalize_group(Json::object({{main->name, value}}), group, where);
  }
  require_object(value, where);
  Json normal = Json::object();
  for (const JsonMember& member : value.members()) {
    if (member.key == "$schema") continue;
    const Setting* row =
        group.child(group.kind == SettingKind::kLink && same_name(member.key, "ping") ? "rtt" : member.key);
    if (row == nullptr) throw InputError(where.message(unknown_key_message(member.key, group)));
    if (normal.has(row->name)) refuse_doubled(row->name, where);
    normal.append(row->name, normalize(member.value, *row, where.at(row->name)));
  }
  if (group.kind == SettingKind::kLink && normal.has("rtt") && normal.has("delay"))
    throw where.error("rtt and delay are both given; keep rtt for the round trip, or delay for one way");
  return normal;
}

// Only a value with a setting of its own can be checked here. The others are checked when they are applied.
Json normalize_overrides(const Json& value, const SettingLocation& where) {
  const Json given = normalize_open(value, where);
  Json normal = Json::object();
  for (const JsonMember& member : given.members()) {
    std::string path = member.key;
    const Setting* row = nullptr;
    try {
      row = &find_setting(path);
    } catch (const InputError& error) {
      throw InputError(where.message(error.what()));
    }
    if (normal.has(path)) refuse_doubled(path, where);
    const bool is_whole_setting = keys_of_path(path).back() == row->name;
    normal.append(path, is_whole_setting ? normalize(member.value, *row, where.at(path)) : member.value);
  }
  return normal;
}

Json normalize_list(const Json& value, const Setting& setting, const SettingLocation& where) {
  if (value.is_object() || (value.is_text() && setting.main_child() != nullptr))
    return Json::list({normalize_group(value, setting, where)});
  if (!value.is_list()) throw where.error("expected a list in brackets, but found {}", type_name(value.type()));
  if (setting.name == "bots") check_group_count(value, where);
  Json list = Json::list();
  for (const Json& item : value.items()) list.push(normalize_group(item, setting, where.at(list.items().size())));
  return list;
}

/// For a key that was written one level too high, returns its right path. Returns "" if no child group has the key.
std::string path_below(const Setting& group, std::string_view key) {
  for (const Setting& row : group.children) {
    const bool plain_group = row.kind == SettingKind::kGroup || row.kind == SettingKind::kLink;
    if (const Setting* inner = plain_group ? row.child(key) : nullptr) return row.name + "." + inner->name;
  }
  return "";
}

}  // namespace

SettingLocation SettingLocation::at(std::string_view key) const {
  return {source, folder, path.empty() ? std::string(key) : fmt::format("{}.{}", path, key)};
}

SettingLocation SettingLocation::at(std::size_t index) const {
  return {source, folder, fmt::format("{}[{}]", path, index)};
}

std::string SettingLocation::message(std::string_view text) const {
  std::string prefix;
  for (const std::string& part : {source, path})
    if (!part.empty() && "--" + part != source) prefix += printable(part) + ": ";
  return prefix.append(text);
}

std::string unknown_key_message(std::string_view key, const Setting& group) {
  if (same_name(key, "latency")) return "latency could mean either; write delay for one way, or rtt for the round trip";
  const std::string below = path_below(group, key);
  return fmt::format("unknown key {}; {}", quote(key),
                     below.empty() ? suggest(key, to_strings(group.children, &Setting::name))
                                   : fmt::format("did you mean {}?", below));
}

std::vector<std::string> keys_of_path(std::string path) {
  std::erase(path, ']');
  std::ranges::replace(path, '[', '.');
  return to_strings(split(trim(path), '.'), std::identity());
}

const Setting& find_setting(std::string& path) {
  using enum SettingKind;
  std::vector<std::string> keys = keys_of_path(path);
  const Setting* row = &scenario_settings();
  for (std::size_t at = 0; at < keys.size() && row->kind != kOpen && row->kind != kOverrides; ++at) {
    if (row->child(keys[at]) == nullptr) throw InputError(unknown_key_message(keys[at], *row));
    row = row->child(keys[at]);
    keys[at] = row->name;
    if (row->kind == kList || row->kind == kTexts || row->kind == kNumbers) ++at;  // The next key is an index.
  }
  path = join(keys, ".");
  return *row;
}

Json normalize(const Json& value, const Setting& setting, const SettingLocation& where) {
  const SettingKind kind = setting.kind;
  const bool container = kind == SettingKind::kGroup || kind == SettingKind::kOpen;
  if (value.is_null() && setting.default_value.is_null() && !container) return value;
  if (kind == SettingKind::kGroup || kind == SettingKind::kLink) return normalize_group(value, setting, where);
  if (kind == SettingKind::kList) return normalize_list(value, setting, where);
  if (kind == SettingKind::kOverrides) return normalize_overrides(value, where);
  if (kind == SettingKind::kOpen)
    return normalize_open(value.is_text() && setting.name == "game" ? Json::object({{"name", value}}) : value, where);
  try {
    return normalize_leaf(value, setting, where);
  } catch (const InputError& error) {
    throw InputError(where.message(error.what()));
  }
}

Json with_defaults(const Json& normalized, const Setting& group, bool keep_nulls) {
  Json filled = Json::object();
  for (const Setting& row : group.children) {
    Json value = normalized[row.name].is_null() ? row.default_value : normalized[row.name];
    if (row.kind == SettingKind::kGroup) value = with_defaults(value, row, keep_nulls);
    if (row.kind == SettingKind::kList && (keep_nulls || !value.is_null()))
      value = Json::list_of(value.items(), [&](const Json& item) { return with_defaults(item, row, false); });
    if (keep_nulls || !value.is_null()) filled.append(row.name, std::move(value));
  }
  return filled;
}

double amount_of(const Json& normalized, Dimension dimension, double absent) {
  if (normalized.is_null()) return absent;
  return normalized.is_number() ? normalized.number() : parse_quantity(normalized.text(), dimension);
}

void check_group_count(const Json& bots, const SettingLocation& where) {
  if (bots.items().size() > kMaxBotGroups) throw where.error("is over the limit of {} groups", kMaxBotGroups);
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
