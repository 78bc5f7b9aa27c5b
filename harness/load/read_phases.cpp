// A phase is the whole scenario, loaded again with the phase's settings after the flags.

#include "harness/load/overlaps.h"
#include "harness/load/read_parts.h"
#include "harness/scenario/data_files.h"

namespace netplay {
namespace {

std::vector<Override> overrides_of_phase(const Json& settings, const std::string& name) {
  std::vector<Override> overrides;
  for (const auto& [path, value] : settings.members())
    overrides.push_back({path, as_typed(value), "the phase " + name, false, true});
  return overrides;
}

/// Whether the phase gives this setting, or a list or a link profile that holds it.
bool is_set_by(const Scenario& phase, const std::string& path) {
  const auto replaces = [&](const std::string& own) {
    const bool is_list = phase.resolved.at_path(own).is_list();
    const bool resets_link = own == "link.profile" || own == "link.netem";
    return overwrites(own, path) || (is_list && path.starts_with(own + ".")) ||
           (resets_link && path.starts_with("link."));
  };
  return std::ranges::any_of(overrides_of_phase(phase.phase_settings, ""), [&](const Override& setting) {
    const std::vector<std::string> paths = paths_set_by(setting);
    // An object only passes on the keys inside it.
    return std::ranges::any_of(std::span(paths).subspan(paths.size() > 1 ? 1 : 0), replaces);
  });
}

void refuse_settings_of_whole_match(const std::vector<Override>& overrides) {
  constexpr std::string_view kOfWholeMatch =
      "format_version name extends preset seed repeat game.name authority host.plays phases phase accept trials";
  for (const Override& setting : overrides) {
    for (const std::string& path : paths_set_by(setting))
      if (is_listed(path, kOfWholeMatch) || path.starts_with("phases."))
        throw InputError("{} is the same for the whole match, so set it outside of phases", printable(path));
  }
}

Scenario load_phase(const Scenario& match, const Json& keys) {
  const std::string& name = keys["name"].text();
  check_name(name);
  if (std::ranges::any_of(match.phases, [&](const Scenario& other) { return same_name(other.phase->name, name); }))
    throw InputError("there is already a phase {}", quote(name));
  const std::vector<Override> own = overrides_of_phase(keys["set"], name);
  refuse_settings_of_whole_match(own);
  ScenarioSources sources = *match.sources;
  sources.overrides.insert(sources.overrides.end(), own.begin(), own.end());
  Scenario phase = load_without_phases(sources, same_game_as(match));
  phase.sources = match.sources;
  phase.phase = {name, to_seconds(time_of(keys["for"]))};
  phase.phase_settings = keys["set"];
  for (Json* settings : {&phase.resolved, &phase.shareable}) {
    settings->set("name", match.resolved["name"].text() + "/" + name);
    settings->set("phases", Json::list());
    settings->set("phase", {});
  }
  return phase;
}

// A result spells out the match's defaults, such as an input_rate that follows tick_rate. To be played again from that,
// a phase must spell out those that differ for it, and the rules that flags added to its own.
Json completed_settings(const Scenario& match, const Scenario& phase) {
  Json settings = phase.phase_settings;
  const auto complete = [&](const Setting& row, const std::string& path, const Json& own) {
    // An item of a list may be named by its index or by its kind.
    const auto names_it = [&](const JsonMember& given) { return &phase.resolved.at_path(given.key) == &own; };
    const bool is_given = is_set_by(phase, path) || std::ranges::any_of(phase.phase_settings.members(), names_it);
    if (((row.derive_default != nullptr && !is_given) || path == "expect") && own != match.resolved.at_path(path))
      settings.set(path, own);
    return true;
  };
  for_each_setting(scenario_settings(), phase.resolved, complete);
  return settings;
}

void check_flags_take_effect(Scenario& match, std::span<const Scenario> played) {
  for (const Override& flag : match.sources->overrides) {
    std::vector<std::string> names;
    for (const Scenario& phase : played)
      if (!flag.appends && is_set_by(phase, flag.path)) names.push_back(phase.phase->name);
    if (names.empty()) continue;
    const std::string text =
        fmt::format("{} is overridden in the phase{} {}. To change it there, set phases.{}.set.{}", flag.source,
                    names.size() > 1 ? "s" : "", join(names, ", "), names[0], printable(flag.path));
    if (names.size() == played.size()) throw InputError(text);
    match.warnings.push_back(text);
  }
}

}  // namespace

Json settings_for(const Scenario& part, const Json& settings) {
  Json placed = Json::object();
  for (const auto& [path, value] : settings.members())
    placed.set(part.phase && is_set_by(part, path) ? fmt::format("phases.{}.set.{}", part.phase->name, path) : path,
               value);
  return placed;
}

Scenario with_phases(Scenario match) {
  constexpr std::size_t kMaxPhases = 16;
  const std::size_t count = match.resolved["phases"].items().size();
  if (count > kMaxPhases) throw InputError("phases: is over the limit of {} phases", kMaxPhases);
  const std::vector<std::string> common_warnings = match.warnings;
  for (std::size_t index = 0; index < count; ++index) {
    Json& keys = match.resolved.slot("phases").item(index);
    with_location(SettingLocation{"", "", "phases"}.at(index),
                  [&] { match.phases.push_back(load_phase(match, keys)); });
    const Scenario& phase = match.phases.back();
    keys.set("set", completed_settings(match, phase));
    for (const std::string& file : phase.files)
      if (!has_item(match.files, file)) match.files.push_back(file);
    for (const std::string& warning : phase.warnings)
      if (!has_item(common_warnings, warning))
        match.warnings.push_back("in the phase " + phase.phase->name + ": " + warning);
  }
  if (count > 0) match.shareable = without_file_paths(match.resolved);
  const Json& chosen = match.resolved["phase"];
  if (chosen.is_null()) {
    check_flags_take_effect(match, match.phases);
    return match;
  }
  const auto names = to_strings(match.phases, [](const Scenario& phase) { return phase.phase->name; });
  const std::optional<std::size_t> index = find_name(names, chosen.text());
  if (!index) {
    throw InputError("there is no phase {}; {}", quote(chosen.text()),
                     names.empty() ? "the scenario has no phases" : suggest(chosen.text(), names));
  }
  check_flags_take_effect(match, std::span(match.phases).subspan(*index, 1));
  match.phases[*index].files = match.files;
  return std::move(match.phases[*index]);
}

}  // namespace netplay
