#include "harness/load/layers.h"

#include "harness/scenario/builtin.h"
#include "netem/base/sorted.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxExtendsDepth = 16;

std::string stem_of(const std::string& path) {
  const std::string name = path.substr(path.find_last_of("/\\") + 1);
  return decode_text(name.substr(0, name.rfind('.')), path);
}

Layer normalize_layer(const Json& document, const SettingLocation& where) {
  check_format_version(document, where.source);
  if (document.has("kind") && document.has("netplay")) {
    if (document["kind"] != Json("run")) throw where.error("is a result, and only a single run's can be played again");
    return normalize_layer(document["scenario"], where.at("scenario"));
  }
  return {Origin{Origin::Kind::kFile, where.source}, normalize(document, scenario_settings(), where)};
}

/// Reads a scenario and those that it extends.
class ChainReader {
 public:
  explicit ChainReader(std::vector<std::string>& files) : files_(files) {}

  /// Returns the layers with the furthest ancestor first.
  std::vector<Layer> read(const ScenarioSources& sources) {
    if (sources.document) {
      layers_.push_back(normalize_layer(*sources.document, {sources.scenario}));
    } else if (!sources.scenario.empty()) {
      add(sources.scenario, {});
      if (!layers_[0].settings.has("name")) layers_[0].settings.set("name", stem_of(sources.scenario));
    }
    while (!layers_.empty() && layers_.back().settings["extends"].is_text()) {
      const SettingLocation where{layers_.back().origin.name, folder_, "extends"};
      if (layers_.size() > kMaxExtendsDepth)
        throw where.error("scenarios extend each other over the limit of {} deep", kMaxExtendsDepth);
      add(std::string(layers_.back().settings["extends"].text()), where);
    }
    std::ranges::reverse(layers_);
    return std::move(layers_);
  }

 private:
  void add(const std::string& name, const SettingLocation& named_at) {
    const std::string path = folder_.empty() ? name : absolute_path(name, folder_);
    const std::optional<std::string> builtin = find_builtin(Builtin::kScenario, name);
    if (builtin && (in_builtin_ || !is_file(path))) {
      in_builtin_ = true;
      layers_.push_back(normalize_layer(builtin_json(Builtin::kScenario, *builtin), {*builtin}));
      return;
    }
    if (!is_file(path) && !is_folder(path)) {
      if (name.find_first_of("./\\") != std::string::npos)
        throw named_at.error("{}: there is no such file", printable(path));
      throw named_at.error("{} is neither a file nor a built-in scenario; {}", quote(name),
                           suggest(name, builtin_names(Builtin::kScenario)));
    }
    if (std::ranges::any_of(files_, [&](const std::string& read) { return same_file(read, path); }))
      throw named_at.error("{} extends itself, in a circle", printable(name));
    files_.push_back(path);
    folder_ = folder_of(path);
    layers_.push_back(normalize_layer(parse_json(read_text_file(path, kMaxScenarioBytes), path), {path, folder_}));
  }

  std::vector<std::string>& files_;
  std::vector<Layer> layers_;
  std::string folder_;
  bool in_builtin_ = false;
};

void merge_host_link(MergedSettings& merged, const Json& patch) {
  if (patch.is_null())
    merged.host_link.reset();
  else
    (merged.host_link ? *merged.host_link : merged.host_link.emplace()).apply(patch, merged.files);
}

void merge_layer(MergedSettings& merged, const Layer& layer) {
  if (const Json& host = layer.settings["host"]; host.has("link")) merge_host_link(merged, host["link"]);
  for (const JsonMember& member : layer.settings.members()) {
    const SettingKind kind = scenario_settings().child(member.key)->kind;
    merged.origins[member.key] = layer.origin;
    if (kind == SettingKind::kLink) {
      merged.link.apply(member.value, merged.files);
    } else if (kind == SettingKind::kGroup || kind == SettingKind::kOpen) {
      for (const JsonMember& inner : member.value.members()) {
        set_by_any_spelling(merged.settings.slot(member.key), inner.key, inner.value);
        merged.origins[member.key + "." + inner.key] = layer.origin;
      }
    } else {
      merged.settings.set(member.key, member.value);
    }
  }
}

void merge_preset(MergedSettings& merged, const std::vector<Layer>& layers, const std::vector<Override>& overrides) {
  Json preset;
  for (const Layer& layer : layers)
    if (layer.settings.has("preset")) preset = layer.settings["preset"];
  for (const Override& override : overrides) {
    Json settings;
    if (!same_name(override.path, "preset")) continue;
    apply_override(settings, override);
    preset = settings["preset"];
  }
  if (preset.is_null()) return;
  Layer layer = normalize_layer(builtin_json(Builtin::kPreset, preset.text()), {"the preset " + preset.text()});
  layer.origin.kind = Origin::Kind::kPreset;
  layer.settings.erase("description");
  merge_layer(merged, layer);
}

/// Sorts link flags: profile, netem and ping_log come first, in that order, because they erase other keys.
std::size_t merge_order_of(const Json& patch) {
  constexpr std::array<std::string_view, 3> kResetting{"profile", "netem", "ping_log"};
  std::size_t rank = 0;
  while (rank < kResetting.size() && !patch.has(kResetting[rank])) ++rank;
  for (const char* direction : {"down", "up"})
    if (!patch[direction].is_null()) rank = std::min(rank, merge_order_of(patch[direction]));
  return rank;
}

// Link flags apply to every group of bots, and override the group's own link settings.
void merge_links(MergedSettings& merged, std::vector<LinkOverride> overrides) {
  sort_stably(overrides, {},
              [](const LinkOverride& flag) { return std::pair(flag.is_of_phase, merge_order_of(flag.patch)); });
  for (const LinkOverride& flag : overrides)
    if (flag.is_for_host) merge_host_link(merged, flag.patch);
  merged.settings.slot("host").set("link", merged.host_link ? merged.host_link->to_json() : Json());
  std::erase_if(overrides, [](const LinkOverride& flag) { return flag.is_for_host; });
  const std::vector<Json>& groups = merged.settings["bots"].items();
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const auto is_for_group = [&](const LinkOverride& flag) { return flag.group == group; };
    if (groups[group]["link"].is_null() && std::ranges::none_of(overrides, is_for_group)) continue;
    LinkKeys& link = merged.group_links.emplace(group, merged.link).first->second;
    link.apply(groups[group]["link"], merged.files);
    for (const LinkOverride& flag : overrides)
      if (!flag.group || is_for_group(flag)) link.apply(flag.patch, merged.files);
  }
  for (const LinkOverride& flag : overrides)
    if (!flag.group) merged.link.apply(flag.patch, merged.files);
  merged.settings.set("link", merged.link.to_json());
  for (const auto& [group, link] : merged.group_links)
    merged.settings.slot("bots").item(group).set("link", link.to_json());
}

void check_required(const Json& value, const Setting& group, const MergedSettings& merged,
                    const SettingLocation& path) {
  for (const Setting& row : group.children) {
    const Json& inner = value[row.name];
    if (row.required && inner.is_null()) throw merged.location(path.path).error("the key {} is missing", row.name);
    if (row.kind == SettingKind::kGroup) check_required(inner, row, merged, path.at(row.name));
    for (std::size_t index = 0; row.kind == SettingKind::kList && index < inner.items().size(); ++index)
      check_required(inner.items()[index], row, merged, path.at(row.name).at(index));
  }
}

}  // namespace

Origin MergedSettings::origin(std::string_view path) const {
  for (std::string_view head = path;; head = head.substr(0, head.find_last_of(".["))) {
    if (const auto found = origins.find(head); found != origins.end()) return found->second;
    if (head.find_first_of(".[") == std::string_view::npos) return {};
  }
}

std::string MergedSettings::describe(std::string_view path) const {
  return fmt::format("{} ({}{})", path, printable(as_typed(settings.at_path(path))),
                     origins.contains(path) ? ", from " + printable(origin(path).name) : "");
}

MergedSettings merge_settings(const ScenarioSources& sources) {
  MergedSettings merged;
  if (!sources.perfect_link) merged.link = LinkKeys("30ms", "5ms");
  const std::vector<Layer>& layers = merged.layers =
      sources.layers ? *sources.layers : ChainReader(merged.files).read(sources);
  merge_preset(merged, layers, sources.overrides);
  for (const Layer& layer : layers) merge_layer(merged, layer);
  std::vector<LinkOverride> link_overrides;
  // Flags that append come last. Otherwise --set expect=... would silently drop the rules of --expect.
  std::vector<Override> overrides = sources.overrides;
  sort_stably(overrides, {}, &Override::appends);
  for (const Override& override : overrides) {
    const AppliedOverride applied = apply_override(merged.settings, override);
    if (applied.link) link_overrides.emplace_back(*applied.link).is_of_phase = override.is_of_phase;
    merged.origins[applied.path] = {Origin::Kind::kFlag, override.source};
  }
  if (merged.settings["bots"].items().empty()) merged.settings.set("bots", Json::list({Json::object()}));
  check_group_count(merged.settings["bots"], merged.location("bots"));
  merge_links(merged, std::move(link_overrides));
  merged.settings = with_defaults(merged.settings, scenario_settings(), true);
  merged.settings.erase("extends");
  derive_defaults(scenario_settings(), merged.settings, merged.settings);
  check_required(merged.settings, scenario_settings(), merged, {});
  return merged;
}

}  // namespace netplay
