#pragma once

#include <netplay/game.h>

#include <memory>

#include "harness/game/schema.h"
#include "netem/base/error.h"
#include "netem/text/json.h"

namespace netplay {

/// A key of the scenario's `game` object, as the game declares it.
struct GameSetting {
  std::string name;
  std::uint32_t unit = NETPLAY_UNIT_NONE;
  bool is_text = false;
  double min = 0;
  double max = 0;
  std::string help{};
  double number = 0;
  std::string text{};
  /// As a scenario would write it.
  Json spelled() const;
  /// A range of 0 to 0 stands for none.
  bool allows(double value) const { return (min == 0 && max == 0) || (value >= min && value <= max); }
};

/// A game, set up for one scenario.
struct Game {
  std::shared_ptr<const netplay_game> table;  ///< As `read_table` gives it.
  std::vector<GameSetting> settings;
  // What a world needs to judge the game's calls.
  std::vector<std::uint32_t> trigger_values{};  ///< Where the inputs that may shoot lie in a command.
  std::size_t effect_count = 0;
  std::vector<GameMetric> metrics{};
};

class UnknownGameSetting : public InputError {
 public:
  UnknownGameSetting(const std::string& message, std::string unknown_key)
      : InputError(message), key(std::move(unknown_key)) {}
  std::string key;
};

/// A copy of a game's table, with zeros for the members that its version lacks. Throws InputError.
netplay_game read_table(const netplay_game& table);

/// Asks the game what it is made of, given the scenario's settings for it. The schema still needs its `finish`.
/// Throws InputError for a wrong setting or a declaration that makes no sense.
Game describe_game(const netplay_game& table, const Json& settings, std::uint32_t players, Schema& schema);

}  // namespace netplay
