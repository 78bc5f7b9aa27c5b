#pragma once

#include "harness/live/live_command.h"
#include "harness/live/log_folder.h"
#include "harness/play/play.h"

namespace netplay {

struct LiveGame {  ///< The commands and options with which `netplay live` starts a real game.
  LiveCommand server;
  LiveCommand client;  ///< It is started once for each player.
  /// How long to wait for the server to listen, and then again for all clients to send their first packet.
  Nanos start_timeout_ns = 30 * kSecond;
  /// Creates the folder that saves the programs' output for one run. If this is empty, no output is saved.
  std::function<std::unique_ptr<LogFolder>(const Scenario&, std::uint64_t seed)> folder_for_logs{};
  std::function<void(const std::string&)> warn{};  ///< Shows a warning to the user.
};

/// Plays a scenario of Source::kLive by the wall clock, once for each seed. Throws OutsideError if a program dies or
/// never connects, and InputError for a bad placeholder or probe.
RunResult play_live(const Scenario& scenario, const LiveGame& game, PlayOptions options);

}  // namespace netplay
