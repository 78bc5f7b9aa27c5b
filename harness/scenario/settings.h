#pragma once

#include <any>
#include <functional>

#include "harness/metrics/metric_table.h"
#include "netem/link/link_settings.h"
#include "netem/text/json.h"
#include "netem/text/quantity.h"

namespace netplay {

constexpr int kFormatVersion = 1;  ///< The newest version of the scenario file format that this program reads.
constexpr std::uint32_t kMaxPlayers = 4096;
constexpr std::size_t kMaxBotGroups = kMaxPlayers;  ///< A group after the last player could never be used.

enum class SettingKind : std::uint8_t {  ///< The type of a setting's value, which decides how it is parsed and merged.
  kGroup,                                ///< An object that holds the child settings. Layers merge it key by key.
  kLink,                                 ///< An object of link settings. Layers merge it as `LinkKeys::apply` does.
  kList,         ///< A list of objects that hold the child settings. A later layer replaces it whole.
  kOpen,         ///< An object whose keys the game decides.
  kOverrides,    ///< An object of other settings, by their paths, as --set takes them.
  kFlag,         ///< True or false.
  kQuantity,     ///< A number, perhaps with a unit.
  kNetcodeTime,  ///< A time, or a count of ticks or snapshots.
  kBurst,        ///< A time, or a count of packets.
  kChoice,       ///< One of the row's `choices`.
  kText,
  kTexts,    ///< A list of texts.
  kFile,     ///< A path, relative to the file that holds it.
  kProfile,  ///< A built-in profile's name, or a path relative to the file that holds it.
  kNumbers,  ///< A list of numbers.
};

/// Pointers to the structs that settings are stored in, such as `&scenario.inputs`.
using Owners = std::initializer_list<std::any>;

/// One row of the table of settings. The loader, `--set`, the help and the JSON Schema are all made from that table.
struct Setting {
  std::string name;  ///< The setting's JSON key, without the path of its parents.
  SettingKind kind = SettingKind::kText;
  std::string help;
  Json default_value{};  ///< Null if there is no default, or if `derive_default` gives it.
  /// Computes the default from the rest of the scenario, or of the list item that holds this setting.
  Json (*derive_default)(const Json& others) = nullptr;
  Traits needs = kAnyNetcode;  ///< The setting applies only to a netcode that has one of these traits. See `only_for`.
  /// Every setting acts on a simulated game. It also acts on a real game whose run has this trait.
  Traits source = kSimulated;
  /// Writes a number or a text into the setting's member. It is empty if the loader reads the setting itself.
  std::function<void(Owners owners, const Json& plain)> store{};
  bool is_stored_in_ticks = false;           ///< Whether a time is stored as whole ticks, and not as nanoseconds.
  Dimension dimension = Dimension::kNumber;  ///< The unit of `min`, of `max` and of a number written without one.
  double min = 0;                            ///< The lowest number allowed, in the unit of `dimension`.
  double max = 0;                            ///< The highest number allowed, in the unit of `dimension`.
  bool whole = false;                        ///< Whether the number must be an integer.
  bool required = false;                     ///< Whether the object that holds this setting must give it.
  std::vector<std::string> choices{};
  std::vector<Setting> children{};

  bool is_time() const { return dimension == Dimension::kMilliseconds || dimension == Dimension::kSeconds; }

  // Builders for the table of settings. Each returns the row with one more property.

  /// Stores the value in `member`. A choice becomes its index, and a percentage a fraction. A time becomes nanoseconds,
  /// or seconds if the member is a double.
  template <typename Owner, typename Value>
  Setting into(Value Owner::* member) && {
    store = [member, is_time = is_time()](Owners owners, const Json& plain) {
      for (const std::any& owner : owners)
        if (const auto* found = std::any_cast<Owner*>(&owner)) assign((*found)->*member, plain, is_time);
    };
    return std::move(*this);
  }
  Setting default_from(Json (*derive)(const Json& others)) &&;  ///< Makes `derive` compute the row's default.
  Setting only_for(Traits netcodes) &&;     ///< Limits the row to these netcodes, and each child that has no limit yet.
  Setting also_for(Traits real_source) &&;  ///< Sets `source`, so the setting also acts on a real game with this trait.

  /// Finds a child, ignoring case and underscores. Returns null if there is none.
  const Setting* child(std::string_view key) const;
  /// The child that a lone value stands for, as in "transport": "enet". Null if there is none.
  const Setting* main_child() const;

 private:
  /// Converts `plain` to the member's type, and stores it. A time comes in nanoseconds, but a double gets seconds.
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

const Setting& scenario_settings();  ///< The root of the table: a group whose children are the top-level settings.
/// The row at a path such as "entities.motion.type". The path must exist in the table.
const Setting& setting_at(std::string_view path);
inline const Setting& link_settings() { return setting_at("link"); }  ///< The table's row for "link".

/// The JSON Schema of a scenario. It describes the usual spellings of keys and values, and the loader accepts more.
Json scenario_json_schema();

}  // namespace netplay
