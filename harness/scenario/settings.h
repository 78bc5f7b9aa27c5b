#pragma once

#include <any>
#include <functional>

#include "harness/metrics/metric_table.h"
#include "netem/link/link_settings.h"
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

/// Pointers to the structs that settings are stored in, such as `&scenario.inputs`.
using Owners = std::initializer_list<std::any>;

/// One row of the table of settings. The loader, `--set`, the help and the JSON Schema are all made from that table.
struct Setting {
  std::string name;
  SettingKind kind = SettingKind::kText;
  std::string help;
  /// The default. It is null if there is none, or if `derived_fallback` gives it.
  Json fallback{};
  /// Computes the default from the rest of the scenario, or from the rest of the list item that holds this setting.
  Json (*derived_fallback)(const Json& others) = nullptr;
  /// The setting applies only to a netcode that has one of these traits.
  Traits needs = kAnyNetcode;
  /// Besides a simulated game, the setting acts on a real game whose run has this trait.
  Traits source = kSimulated;
  /// Writes a number or a text into the setting's member. It is empty if the loader reads the setting itself.
  std::function<void(Owners owners, const Json& plain)> store{};
  bool is_stored_in_ticks = false;
  Dimension dimension = Dimension::kNumber;
  double min = 0;
  double max = 0;
  bool whole = false;
  bool required = false;
  std::vector<std::string> choices{};
  std::vector<Setting> children{};

  bool is_time() const { return dimension == Dimension::kMilliseconds || dimension == Dimension::kSeconds; }

  // These build the table. Each returns the row with one more property.

  /// A choice is stored as its index, a percentage as a fraction, and a time in nanoseconds, or in a double in seconds.
  template <typename Owner, typename Value>
  Setting into(Value Owner::* member) && {
    store = [member, is_time = is_time()](Owners owners, const Json& plain) {
      for (const std::any& owner : owners)
        if (Owner* const* found = std::any_cast<Owner*>(&owner)) assign((*found)->*member, plain, is_time);
    };
    return std::move(*this);
  }
  Setting or_else(Json (*derive)(const Json& others)) &&;
  /// It also holds for the children that have no `needs` of their own.
  Setting only_for(Traits netcodes) &&;
  Setting also_for(Traits real_source) &&;

  /// In any case, and with or without underscores. Null if there is none.
  const Setting* child(std::string_view key) const;
  std::vector<std::string> child_names() const;
  /// The child that a lone value stands for, as in "transport": "enet". Null if there is none.
  const Setting* main_child() const;

 private:
  template <typename Value>
  static void assign(Value& member, const Json& plain, bool is_time) {
    if constexpr (std::is_same_v<Value, std::string>)
      member = plain.text();
    else if constexpr (std::is_same_v<Value, Chance>)
      member = {plain.number()};
    else if constexpr (std::is_same_v<Value, double>)
      member = is_time ? to_seconds(plain.whole()) : plain.number();
    else
      member = static_cast<Value>(plain.whole());
  }
};

/// The whole scenario, as a group.
const Setting& scenario_settings();
/// The row at a path that the table has, such as "entities.motion.type".
const Setting& setting_at(std::string_view path);
inline const Setting& link_settings() { return setting_at("link"); }

/// The JSON Schema of a scenario, made from the table of settings. It describes the plain spellings; the loader takes
/// more.
Json scenario_json_schema();

}  // namespace netplay
