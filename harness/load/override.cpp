#include "harness/load/layers.h"

namespace netplay {
namespace {

using Keys = std::span<const std::string>;

class OverrideWriter {
 public:
  explicit OverrideWriter(const Override& override) : override_(override) {}

  AppliedOverride write(Json& settings) {
    const std::vector<std::string> keys = keys_of_path(override_.path);
    if (same_name(keys[0], "extends")) throw InputError(override_.source + ": extends belongs in a scenario file");
    into_group(settings, scenario_settings(), keys, {override_.source});
    return applied_;
  }

 private:
  Json typed_value(const Setting& row) const {
    const std::string_view text = trim(override_.value);
    if (text == "null") return {};
    if (row.name == "repeat" && same_name(text, "auto"))
      throw InputError("{}: only netplay sweep takes auto; give a number of seeds", override_.source);
    if (row.dimension == Dimension::kHertz && text.find(',') != std::string_view::npos) {
      throw InputError("{}: {} is a list; give one rate, with a decimal point if need be, or use netplay sweep",
                       override_.source, quote(text));
    }
    // A link is never a list, and a pasted tc command may begin with a shell prompt in brackets.
    const bool structured = text.starts_with('{') || (text.starts_with('[') && row.kind != SettingKind::kLink);
    if (structured && row.kind != SettingKind::kText) return parse_json(override_.value, override_.source);
    const bool is_list = row.kind == SettingKind::kTexts || row.kind == SettingKind::kNumbers ||
                         (row.kind == SettingKind::kList && row.main_child() != nullptr && !text.empty());
    if (!is_list || override_.appends) return override_.value;
    Json list = Json::list();
    for (const std::string_view item : split(text, ','))
      if (!trim(item).empty()) list.push(trim(item));
    return list;
  }

  void into_group(Json& object, const Setting& group, Keys keys, const SettingLocation& where) {
    const Setting* row = group.child(keys[0]);
    if (row == nullptr) throw InputError(where.message(unknown_key_message(keys[0], group)));
    const SettingLocation inner = where.at(row->name);
    applied_.path = inner.path;
    if (row->kind == SettingKind::kLink) {
      into_link(object, *row, keys.subspan(1), inner);
    } else if (keys.size() == 1) {
      const Json value = normalize(typed_value(*row), *row, inner);
      if (row->name == "host" && value.has("link")) applied_.link = LinkOverride{{}, value["link"], true};
      assign(object.slot(row->name), *row, value);
    } else if (row->kind == SettingKind::kGroup) {
      into_group(object.slot(row->name), *row, keys.subspan(1), inner);
    } else if (row->kind == SettingKind::kOpen) {
      const std::string key = join(keys.subspan(1), ".");
      applied_.path = inner.at(key).path;
      set_by_any_spelling(object.slot(row->name), key, typed_value(*row));
    } else if (row->kind == SettingKind::kOverrides) {
      into_overrides(object.slot(row->name), *row, join(keys.subspan(1), "."), inner);
    } else if (row->kind == SettingKind::kList && keys.size() > 2) {
      Json& list = object.slot(row->name);
      const std::size_t index = item_index(list, keys[1], inner);
      if (row->name == "bots") group_ = index;
      into_group(list.item(index), *row, keys.subspan(2), inner.at(index));
    } else if (row->kind == SettingKind::kList) {
      throw inner.error("is a list; name an item and its key, as in {}.0.{}", inner.path,
                        row->child(keys[1]) != nullptr ? keys[1] : row->children[0].name);
    } else {
      throw inner.error("has no key {} inside it", quote(keys[1]));
    }
  }

  // The setting goes last, so that it overrides a group or a list that the object also sets.
  void into_overrides(Json& object, const Setting& row, std::string path, const SettingLocation& where) {
    const Json typed = typed_value(find_setting(path));
    const Json value = normalize(Json::object({{path, typed}}), row, where);
    applied_.path = where.at(path).path;
    if (object.is_object()) object.erase(path);
    object.set(path, value.members()[0].value);
  }

  void assign(Json& target, const Setting& row, const Json& value) const {
    if (row.kind == SettingKind::kGroup || row.kind == SettingKind::kOpen)
      for (const JsonMember& member : value.members()) set_by_any_spelling(target, member.key, member.value);
    else if (override_.appends)
      for (const Json& item : value.items()) target.push(item);
    else
      target = value;
  }

  void into_link(Json& holder, const Setting& row, Keys keys, const SettingLocation& where) {
    Json patch = typed_value(row);
    for (std::size_t depth = keys.size(); depth-- > 0;) patch = Json::object({{keys[depth], patch}});
    patch = normalize(patch, row, where);
    if (!where.path.starts_with("events")) {
      applied_.link = LinkOverride{group_, patch, where.path.starts_with("host")};
      return;
    }
    for (const JsonMember& member : patch.members()) {
      if (member.key == "rtt" || member.key == "delay")
        holder.slot("link").erase(member.key == "rtt" ? "delay" : "rtt");
      holder.slot("link").set(member.key, member.value);
    }
  }

  /// Finds a list item by its kind, its name or its index from 0. The index just past the end adds an item.
  static std::size_t item_index(Json& list, const std::string& key, const SettingLocation& where) {
    const std::size_t count = list.items().size();
    const std::size_t index = list.index_of(key).value_or(count + 1);
    if (index > count) {
      std::vector<std::string> names;
      for (const Json& item : list.items()) {
        const Json& name = item[item.has("kind") ? "kind" : "name"];
        names.push_back(name.is_text() ? printable(name.text()) : std::to_string(names.size()));
      }
      if (names.empty()) names.emplace_back("0, to add one");
      throw where.error("has no item {}; {}", quote(key), suggest(key, names));
    }
    if (index == count) list.push(Json::object());
    return index;
  }

  const Override& override_;
  AppliedOverride applied_;
  std::optional<std::size_t> group_;
};

}  // namespace

AppliedOverride apply_override(Json& settings, const Override& override) {
  return OverrideWriter(override).write(settings);
}

void set_by_any_spelling(Json& object, const std::string& key, const Json& value) {
  for (const JsonMember& member : object.members()) {
    if (!same_name(member.key, key)) continue;
    object.set(std::string(member.key), value);
    return;
  }
  object.append(same_name(key, "name") ? "name" : key, value);
}

}  // namespace netplay
