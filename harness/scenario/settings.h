#pragma once

#include "netem/text/json.h"
#include "netem/text/quantity.h"

namespace netplay {

constexpr int kFormatVersion = 1;
constexpr std::uint32_t kMaxPlayers = 4096;
/// More could never all play.
constexpr std::size_t kMaxBotGroups = kMaxPlayers;

enum class SettingKind : std::uint8_t {
  kGroup,  ///< An object of the child settings. Layers merge it key by key.
  kLink,   ///< Likewise, but layers merge it by the rules for links.
  kList,   ///< A list of such objects. A later layer replaces it whole.
  kOpen,   ///< An object whose keys the game decides.
  kFlag,
  kQuantity,
  kNetcodeTime,  ///< A time, or a count of ticks or snapshots.
  kBurst,        ///< A time, or a count of packets.
  kChoice,
  kText,
  kTexts,
  kFile,     ///< A path, relative to the file that holds it.
  kProfile,  ///< A built-in profile's name, or such a path.
  kNumbers,
};

/// One row of the table of settings, which gives the loader, `--set`, the help and the JSON Schema.
struct Setting {
  std::string name;
  SettingKind kind = SettingKind::kText;
  std::string help;
  /// Null if it has none, or follows from other settings.
  Json fallback{};
  Dimension dimension = Dimension::kNumber;
  double min = 0;
  double max = 0;
  bool whole = false;
  bool required = false;
  std::vector<std::string> choices{};
  std::vector<Setting> children{};

  /// In any case, and with or without underscores. Null if there is none.
  const Setting* child(std::string_view key) const;
  std::vector<std::string> child_names() const;
  /// The child that a lone value stands for, as in "transport": "enet". Null if there is none.
  const Setting* main_child() const;
};

/// The whole scenario, as a group.
const Setting& scenario_settings();
const Setting& link_settings();

/// The JSON Schema of a scenario, made from the table of settings. It describes the plain spellings; the loader takes
/// more.
Json scenario_json_schema();

}  // namespace netplay
