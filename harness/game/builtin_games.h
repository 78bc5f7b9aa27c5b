#pragma once

// The built-in games. They use only the public game interface, as a user's game does.

#include <netplay/game.h>

namespace netplay {

/// Players run and jump between four walls, push each other, and fire shots that knock back.
const netplay_game& arena_game();
/// Cars with momentum bump each other and chase a ball.
const netplay_game& pitch_game();

}  // namespace netplay
