#pragma once

#include <atomic>

#include "cli/loader/game_access.h"
#include "netem/formats/pcap.h"

namespace netplay {

/// The flags that choose how a run is driven.
Flags runner_flags();
/// The endings of --out files that are recorded during a run, and not rendered from its result.
std::vector<std::string_view> recording_endings();

/// Plays scenarios in the way that the command line asks.
class Runner {
 public:
  /// `lone_command` is as for GamePlayer.
  Runner(const Arguments& arguments, const Console& console, const std::string& lone_command = "");

  /// Safe from several threads. Throws OutsideError if the game fails.
  Json play(const Scenario& scenario, const PlayOptions& options);
  /// Puts the recordings in place, once all has gone well.
  void commit_recordings();

 private:
  Json play_in_real_time(const Scenario& scenario, PlayOptions options);

  const Console& console_;
  GamePlayer game_player_;
  bool real_time_;
  std::vector<std::string> capture_paths_;
  std::atomic<bool> capture_taken_{false};
  std::optional<PcapWriter> capture_;
};

}  // namespace netplay
