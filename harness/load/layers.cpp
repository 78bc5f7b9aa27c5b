#include "harness/load/layers.h"

#include <algorithm>

#include "harness/scenario/builtin.h"
#include "netem/base/error.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxExtendsDepth = 16;

struct Layer {
  Origin origin;
  Json settings;
};

std::string stem_of(const std::string& path) {
  const std::string name = path.substr(path.find_last_of("/\\") + 1);
  return decode_text(name.substr(0, name.rfind('.')), path);
}

Layer normal_layer(const Json& document, const Place& place) {
  check_format_version(document, place.source);
  if (document.has("kind") && document.has("netplay")) {
    if (document["kind"] != Json("run"))
      throw InputError(place.say("is a result, and only a single run's can be played again"));
    return normal_layer(document["scenario"], place.at("scenario"));
  }
  return {{Origin::Kind::kFile, place.source}, normalize(document, scenario_settings(), place)};
}

/// Reads a scenario and those that it extends.
class ChainReader {
 public:
  explicit ChainReader(std::vector<std::string>& files) : files_(files) {}

  /// Returns the layers with the furthest ancestor first.
  std::vector<Layer> read(const ScenarioSources& sources) {
    if (sources.document) {
      layers_.push_back(normal_layer(*sources.document, {sources.scenario}));
    } else if (!sources.scenario.empty()) {
      add(sources.scenario, {});
      if (!layers_[0].settings.has("name")) layers_[0].settings.set("name", stem_of(sources.scenario));
    }
    while (!layers_.empty() && layers_.back().settings["extends"].is_text()) {
      const Place place{layers_.back().origin.name, folder_, "extends"};
      if (layers_.size() > kMaxExtendsDepth) {
        throw InputError(
            place.say(fmt::format("scenarios extend each other over the limit of {} deep", kMaxExtendsDepth)));
      }
      add(std::string(layers_.back().settings["extends"].text()), place);
    }
    std::ranges::reverse(layers_);
    return std::move(layers_);
  }

 private:
  void add(const std::string& name, const Place& named_at) {
    const std::string path = folder_.empty() ? name : absolute_path(name, folder_);
    const std::optional<std::string> builtin = find_builtin(Builtin::kScenario, name);
    if (builtin && (in_builtin_ || !is_file(path))) {
      in_builtin_ = true;
      layers_.push_back(normal_layer(builtin_json(Builtin::kScenario, *builtin), {*builtin}));
      return;
    }
    if (!is_file(path) && !is_folder(path)) {
      const bool meant_a_file = name.find_first_of("./\\") != std::string::npos;
      throw InputError(named_at.say(meant_a_file
                                        ? fmt::format("{}: there is no such file", printable(path))
                                        : fmt::format("{} is neither a file nor a built-in scenario; {}", quote(name),
                                                      suggest(name, builtin_names(Builtin::kScenario)))));
    }
    if (std::ranges::any_of(files_, [&](const std::string& read) { return same_file(read, path); }))
      throw InputError(named_at.say(fmt::format("{} extends itself, in a circle", printable(name))));
    files_.push_back(path);
    folder_ = folder_of(path);
    layers_.push_back(normal_layer(parse_json(read_text_file(path, kMaxScenarioBytes), path), {path, folder_}));
  }

  std::vector<std::string>& files_;
  std::vector<Layer> layers_;
  std::string folder_;
  bool in_builtin_ = false;
};

void lay_over(Layered& layered, const Layer& layer) {
  for (const JsonMember& member : layer.settings.members()) {
    const SettingKind kind = scenario_settings().child(member.key)->kind;
    layered.origins[member.key] = layer.origin;
    if (kind == SettingKind::kLink) {
      layered.link.apply(member.value, layered.files);
    } else if (kind == SettingKind::kGroup || kind == SettingKind::kOpen) {
      for (const JsonMember& inner : member.value.members()) {
        set_by_any_spelling(layered.settings.slot(member.key), inner.key, inner.value);
        layered.origins[member.key + "." + inner.key] = layer.origin;
      }
    } else {
      layered.settings.set(member.key, member.value);
    }
  }
}

void lay_preset(Layered& layered, const std::vector<Layer>& layers, const std::vector<Override>& overrides) {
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
  Layer layer = normal_layer(builtin_json(Builtin::kPreset, preset.text()), {"the preset " + preset.text()});
  layer.origin.kind = Origin::Kind::kPreset;
  layer.settings.erase("description");
  lay_over(layered, layer);
}

/// Lower goes earlier: the keys that wipe out others, from the most sweeping, and then the rest.
std::size_t turn_of(const Json& patch) {
  constexpr std::array<std::string_view, 3> kResetting{"profile", "netem", "ping_log"};
  std::size_t turn = 0;
  while (turn < kResetting.size() && !patch.has(kResetting[turn])) ++turn;
  for (const char* direction : {"down", "up"})
    if (!patch[direction].is_null()) turn = std::min(turn, turn_of(patch[direction]));
  return turn;
}

// The command line's link values reach every group, after the group's own.
void lay_links(Layered& layered, std::vector<LinkOverride> overrides) {
  std::ranges::stable_sort(
      overrides, [](const LinkOverride& a, const LinkOverride& b) { return turn_of(a.patch) < turn_of(b.patch); });
  const std::vector<Json>& groups = layered.settings["bots"].items();
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const auto is_for_group = [&](const LinkOverride& late) { return late.group == group; };
    if (groups[group]["link"].is_null() && std::ranges::none_of(overrides, is_for_group)) continue;
    LinkKeys& link = layered.group_links.emplace(group, layered.link).first->second;
    link.apply(groups[group]["link"], layered.files);
    for (const LinkOverride& late : overrides)
      if (!late.group || is_for_group(late)) link.apply(late.patch, layered.files);
  }
  for (const LinkOverride& late : overrides)
    if (!late.group) layered.link.apply(late.patch, layered.files);
  layered.settings.set("link", layered.link.to_json());
  for (const auto& [group, link] : layered.group_links)
    layered.settings.slot("bots").item(group).set("link", link.to_json());
}

void check_required(const Json& value, const Setting& group, const Layered& layered, const Place& path) {
  for (const Setting& row : group.children) {
    const Json& inner = value[row.name];
    if (row.required && inner.is_null())
      throw InputError(layered.place(path.path).say(fmt::format("the key {} is missing", row.name)));
    if (row.kind == SettingKind::kGroup) check_required(inner, row, layered, path.at(row.name));
    for (std::size_t index = 0; row.kind == SettingKind::kList && index < inner.items().size(); ++index)
      check_required(inner.items()[index], row, layered, path.at(row.name).at(index));
  }
}

}  // namespace

Origin Layered::origin(std::string_view path) const {
  for (std::string_view head = path;; head = head.substr(0, head.find_last_of(".["))) {
    if (const auto found = origins.find(head); found != origins.end()) return found->second;
    if (head.find_first_of(".[") == std::string_view::npos) return {};
  }
}

std::string Layered::cite(std::string_view path) const {
  return fmt::format("{} ({}{})", path, printable(as_typed(value_at(settings, path))),
                     origins.contains(path) ? ", from " + printable(origin(path).name) : "");
}

Layered layer_settings(const ScenarioSources& sources) {
  Layered layered;
  layered.settings = Json::object();
  layered.link = sources.perfect_link ? LinkKeys::perfect() : LinkKeys::playtest_default();
  const std::vector<Layer> layers = ChainReader(layered.files).read(sources);
  lay_preset(layered, layers, sources.overrides);
  for (const Layer& layer : layers) lay_over(layered, layer);
  std::vector<LinkOverride> link_overrides;
  // What adds to a list comes last, or --set expect=... would silently drop the rules of --expect.
  std::vector<Override> overrides = sources.overrides;
  std::ranges::stable_sort(overrides, {}, &Override::appends);
  for (const Override& override : overrides) {
    const AppliedOverride applied = apply_override(layered.settings, override);
    if (applied.link) link_overrides.push_back(*applied.link);
    layered.origins[applied.path] = {Origin::Kind::kFlag, override.source};
  }
  if (layered.settings["bots"].items().empty()) layered.settings.set("bots", Json::list({Json::object()}));
  check_group_count(layered.settings["bots"], layered.place("bots"));
  lay_links(layered, std::move(link_overrides));
  layered.settings = with_defaults(layered.settings, scenario_settings(), true);
  layered.settings.erase("extends");
  derive_defaults(scenario_settings(), layered.settings, layered.settings);
  check_required(layered.settings, scenario_settings(), layered, {});
  return layered;
}

}  // namespace netplay
