#pragma once

#include "harness/load/link_keys.h"
#include "harness/scenario/scenario.h"
#include "harness/scenario/setting_values.h"

namespace netplay {

struct Override {      ///< One setting from the command line.
  std::string path;    ///< The setting's path, such as link.loss, bots.0.behavior or entities.drone.count.
  std::string value;   ///< The text that the user typed, such as 5%. It is not parsed yet.
  std::string source;  ///< How the override was given, such as --loss.
  /// Whether the value is added to a list, as with --expect, instead of replacing the list.
  bool appends = false;
  bool is_of_phase = false;  ///< Whether it comes from a phase's `set`, and so overrides the flags.
};

struct Origin {                                                        ///< Where a setting got its value.
  enum class Kind : std::uint8_t { kDefault, kPreset, kFile, kFlag };  ///< The layer that set a value.
  Kind kind = Kind::kDefault;
  /// For messages, such as "the preset fika", "game.json" or "--loss". It is empty for a default.
  std::string name{};
};

struct Layer {  ///< The normalized settings of one file or preset.
  Origin origin;
  Json settings;
};

struct ScenarioSources {   ///< The file, flags and other inputs from which a scenario is loaded.
  std::string scenario{};  ///< A file or a built-in scenario's name. Empty for the defaults.
  /// If this is set, it is the scenario, and `scenario` is only its name in messages.
  std::optional<Json> document{};
  /// Settings from the command line. A later one overrides an earlier one.
  std::vector<Override> overrides{};
  /// Whether the link starts with no delay and no jitter, instead of the default 30 ms and 5 ms.
  bool perfect_link = false;
  Traits source = kSimulationSource;  ///< Where the run's data comes from: a simulation, packets or probes.
  /// The paths of the settings that the --server and --client commands pass on to a real game.
  std::vector<std::string> passed_settings{};
  /// The scenario and those that it extends, once they have been read. They are then not read again.
  std::optional<std::vector<Layer>> layers{};
};

/// The result of merging these layers, each overriding those before it: defaults, preset, `extends`, scenario, flags.
struct MergedSettings {
  /// All merged settings in normalized form, with defaults filled in, and with each link written out whole.
  Json settings = Json::object();
  LinkKeys link;  ///< The link of every player whose group has no link of its own.
  /// The link of each group of bots that has its own link settings, by the index of the group.
  std::map<std::size_t, LinkKeys> group_links;
  std::vector<Layer> layers;          ///< The scenario and those that it extends, the furthest ancestor first.
  std::optional<LinkKeys> host_link;  ///< As the host sees it, so `up` is what the host sends.
  std::vector<std::string> files;     ///< Every file that was read.
  /// The layer that last set each path. For a file, only paths of one or two keys are recorded.
  std::map<std::string, Origin, std::less<>> origins;

  const Json& operator[](std::string_view path) const { return settings.at_path(path); }
  /// The origin of this path, or else of the nearest group or list that contains it.
  Origin origin(std::string_view path) const;
  /// The setting's origin and path, to put in front of an error message.
  SettingLocation location(std::string_view path) const { return {origin(path).name, "", std::string(path)}; }
  /// Names a setting with its value and origin for a message, as in "send_rate (30, from --send-rate)".
  std::string describe(std::string_view path) const;
  /// If `contradicts`, throws a Contradiction such as "FIRST (3) is more than SECOND (2); change one of them".
  void refuse_if(bool contradicts, std::string_view first, std::string_view relation, std::string_view second,
                 std::string_view remedy = "change one of them") const {
    if (contradicts) throw Contradiction("{} {} {}; {}", describe(first), relation, describe(second), remedy);
  }
};

/// Reads the files that `sources` names, and merges all layers. Throws InputError.
MergedSettings merge_settings(const ScenarioSources& sources);

constexpr std::size_t kMaxScenarioBytes = std::size_t{4} << 20U;  ///< The size limit of a scenario file.

/// A link setting from the command line. It is returned, not written, because it must apply after each group's link.
struct LinkOverride {
  std::optional<std::size_t> group;  ///< The group of bots whose link is set. If absent, it is every group.
  Json patch;                        ///< The link keys to set, as a normalized link object.
  bool is_for_host = false;          ///< Whether it sets host.link, and no client's link.
  bool is_of_phase = false;
};

struct AppliedOverride {             ///< The result of `apply_override`.
  std::string path;                  ///< The setting that was set, with exact keys, and with list items by index.
  std::optional<LinkOverride> link;  ///< Set only for a link setting, which the caller must still apply.
};

/// Writes one command-line setting into normalized settings. A link setting is returned instead. Throws InputError.
AppliedOverride apply_override(Json& settings, const Override& override);

/// Sets a key. If the object has that key in another spelling, such as moveSpeed for move_speed, it sets that one.
void set_by_any_spelling(Json& object, const std::string& key, const Json& value);

}  // namespace netplay
