#pragma once

#include <memory>

#include "bots/bot.h"
#include "bots/controls.h"

namespace netplay {

/// The settings that a built-in behavior is constructed with.
struct BotSetup {
  const Controls* controls = nullptr;  ///< The game's input values, which the bot finds by name.
  std::uint64_t seed = 0;              ///< Seeds the bot's random choices.
  double reach_m = 20;                 ///< How far the bot should go from the centre of the world.
};

/// A built-in kind of bot, such as `fighter`, that a scenario can choose by name.
struct Behavior {
  std::string_view name;
  std::string_view description;
  std::vector<std::string> needs;                       ///< The names of the inputs that the game must have.
  std::unique_ptr<Bot> (*make)(const BotSetup& setup);  ///< Creates one bot with this behavior.
  bool needs_other_entities = false;                    ///< Whether the bot needs the positions of other entities.
  bool stands_still = false;                            ///< Whether the bot never moves its player.
};

const std::vector<Behavior>& behaviors();              ///< All the built-in behaviors.
const Behavior* find_behavior(std::string_view name);  ///< Null if no built-in behavior has this name.
/// The inputs that the behavior needs and the game lacks.
std::vector<std::string> missing_controls(const Behavior& behavior, const Controls& controls);
/// Returns `fighter` if the game has the inputs for it, and otherwise `random`, which can play any game.
const Behavior& default_behavior(const Controls& controls);

}  // namespace netplay
