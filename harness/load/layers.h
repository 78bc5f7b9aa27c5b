#pragma once

#include "harness/load/link_keys.h"
#include "harness/scenario/scenario.h"
#include "harness/scenario/setting_values.h"

namespace netplay {

/// One setting from the command line.
struct Override {
  std::string path;  ///< Such as link.loss, bots.0.behavior or entities.drone.count.
  std::string value;
  std::string source;  ///< How it was given, such as --loss.
  /// Adds to a list, as --expect does, in place of replacing it.
  bool appends = false;
};

/// bots[0].count as bots.0.count.
std::string dotted_path(std::string path);

/// What a scenario is made from.
struct ScenarioSources {
  /// A file or a built-in scenario's name. Empty for the defaults.
  std::string scenario{};
  /// In place of reading `scenario`, which then only names it.
  std::optional<Json> document{};
  /// Later over earlier.
  std::vector<Override> overrides{};
  /// For plain traffic, which starts from a perfect link.
  bool perfect_link = false;
  Traits source = kSimulationSource;
  /// The settings that a real game's commands pass on to it.
  std::vector<std::string> passed_settings{};
};

/// Where a setting got its value.
struct Origin {
  enum class Kind : std::uint8_t { kDefault, kPreset, kFile, kFlag };
  Kind kind = Kind::kDefault;
  /// For messages, such as "the preset fika", "game.json" or "--loss". It is empty for a default.
  std::string name{};
};

/// Defaults, preset, `extends`, the scenario and the command line, laid over each other.
struct Layered {
  /// Normalized, with the table's defaults, and with each link written out whole.
  Json settings;
  LinkKeys link;
  /// By group, for those that have a link of their own.
  std::map<std::size_t, LinkKeys> group_links;
  std::vector<std::string> files;
  /// The file or flag that last set each path, down to two keys.
  std::map<std::string, Origin, std::less<>> origins;

  const Json& operator[](std::string_view path) const { return settings.at_path(path); }
  /// That of the path itself, or else of the nearest group or list around it.
  Origin origin(std::string_view path) const;
  /// For a message about this path.
  Place place(std::string_view path) const { return {origin(path).name, "", std::string(path)}; }
  /// Such as "send_rate (30, from --send-rate)".
  std::string cite(std::string_view path) const;
  /// Throws a Contradiction such as "FIRST (3) is more than SECOND (2); change one of them".
  void refuse_if(bool contradicts, std::string_view first, std::string_view relation, std::string_view second,
                 std::string_view remedy = "change one of them") const {
    if (contradicts) throw Contradiction("{} {} {}; {}", cite(first), relation, cite(second), remedy);
  }
};

/// Throws InputError.
Layered layer_settings(const ScenarioSources& sources);

constexpr std::size_t kMaxScenarioBytes = std::size_t{4} << 20U;

/// A link value from the command line. These apply last, so they are handed back and not written at once.
struct LinkOverride {
  std::optional<std::size_t> group;  ///< All, if absent.
  Json patch;
};

struct AppliedOverride {
  std::string path;  ///< With exact keys, and with list items by index.
  std::optional<LinkOverride> link;
};

/// Writes one command-line setting into normalized settings. Throws InputError.
AppliedOverride apply_override(Json& settings, const Override& override);

/// Sets a key of an object whose keys the game decides, replacing another spelling of it.
void set_by_any_spelling(Json& object, const std::string& key, const Json& value);

}  // namespace netplay
