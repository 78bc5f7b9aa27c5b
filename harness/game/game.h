#pragma once

#include <netplay/game.h>

#include <functional>
#include <memory>

#include "harness/game/schema.h"
#include "netem/base/error.h"
#include "netem/os/files.h"
#include "netem/text/json.h"
#include "netem/text/quantity.h"

namespace netplay {

/// A key of the scenario's `game` object, as the game declares it.
struct GameSetting {
  std::string name;
  std::uint32_t unit = NETPLAY_UNIT_NONE;  ///< One of the NETPLAY_UNIT_ constants of netplay/game.h.
  bool is_text = false;                    ///< Whether the value is a string, and not a number.
  double min = 0;                          ///< The lowest allowed number. If min and max are both 0, there is no limit.
  double max = 0;                          ///< The highest allowed number.
  std::string help{};                      ///< Describes the setting to the user.
  double number = 0;                       ///< The setting's value in this scenario, unless `is_text`.
  std::string text{};                      ///< The setting's value in this scenario, if `is_text`.
  Dimension dimension() const;             ///< What `unit` measures, such as a time or a length.
  Json spelled() const;                    ///< The value as a scenario would write it, with its unit.
  /// Whether the value is within min and max. If both are 0, there is no limit.
  bool allows(double value) const { return (min == 0 && max == 0) || (value >= min && value <= max); }
};

/// A member of a game's class, or of an entity, that is not a declared field.
struct UndeclaredMember {
  std::string owner;   ///< Identifies the entity that has the member. Empty for the game itself.
  std::string name;    ///< The member's name, such as Runner.Cooldown.
  std::string digest;  ///< Text that changes when the member's value changes.
};

/// A game's table of callbacks, and how netplay must call them.
struct GameSource {
  const netplay_game* table = nullptr;
  /// Runs `work`, perhaps on another thread. Every call into the game happens inside it. `work` must not load a game.
  void (*enter)(const std::function<void()>& work) = [](const std::function<void()>& work) { work(); };
  /// An absolute path, which results and run logs therefore leave out. Empty for a built-in game or a Playtest's.
  std::string library_path{};
  bool has_runtime = false;  ///< The game runs on .NET or Node, which are slow to start.
  /// Tests prove that the built-in games predict correctly, so netplay skips some checks for them, and only for them.
  bool is_built_in = false;
  /// For a game in C# or TypeScript: lists the members that a world has besides its declared fields.
  std::vector<UndeclaredMember> (*undeclared_members)(void* world) = nullptr;
  std::string_view usual_behavior{};  ///< For a built-in game: the default behavior of its bots.

  /// Whether the game is loaded from a file. It may crash or not be thread-safe, so it runs in a process of its own.
  bool is_library() const { return !library_path.empty(); }
};

/// Whether a scenario's `game.name` is the path of a shared library, and not the name of a built-in game.
inline bool names_a_library(std::string_view name) { return name.find_first_of("/\\.") != std::string_view::npos; }
/// The name of a library in results and run logs. The folder is left out, since those files are shared with others.
inline std::string shared_library_name(const std::string& path) { return "./" + file_name_of(path); }

struct Game {                                 ///< A game, set up for one scenario.
  GameSource source;                          ///< Where the game's code comes from, and how to call it.
  std::shared_ptr<const netplay_game> table;  ///< A copy of `source.table`. Callbacks that its version lacks are null.
  std::vector<GameSetting> settings;
};

/// The scenario's `game` object has a key that the game does not declare, or a value that the game does not allow.
struct GameSettingError : InputError {
  GameSettingError(const std::string& message, std::string setting_key, bool unknown)
      : InputError(message), key(std::move(setting_key)), is_unknown(unknown) {}
  std::string key;  ///< The key in the `game` object. Empty for a mistake in the game's own declarations.
  bool is_unknown;  ///< True if the game does not declare the key.
};

/// Calls the game's `describe` with the scenario's `game` settings, and adds what it declares to `schema`. The caller
/// must then call `schema.finish()`. Throws InputError for an invalid setting or declaration.
Game describe_game(const GameSource& source, const Json& settings, std::uint32_t players, Schema& schema);

}  // namespace netplay
