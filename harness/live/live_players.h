#pragma once

#include <set>

#include "harness/live/live_programs.h"
#include "harness/live/live_relays.h"
#include "harness/live/live_traffic.h"

namespace netplay {

/// Starts, ends and freezes a live run's programs when the scenario's events say so, and reports the players whose
/// programs end by themselves.
class LivePlayers {
 public:
  LivePlayers(EventLoop& loop, Recorder& recorder, const LiveGame& game, LivePrograms& programs,
              const LiveRelays& relays, LiveTraffic& traffic);

  void start(std::uint32_t player, const Window& stay);  ///< Starts the player's program for one of its plan's stays.
  /// When `follow_plan` is next due, counted from the start of the warm-up.
  Nanos next_change_ns() const { return changes_.empty() ? kNever : changes_.begin()->first; }
  void follow_plan();  ///< Carries out the next change.

  void note_exit(std::uint32_t player, const LivePrograms::Exit& exit);
  /// Adds the finding client_exited, unless each exit had code 0 and followed a `leave` probe. `origin_ns` is when the
  /// warm-up started. Call it before `evidence` is closed.
  void report_exits(const EvidenceCheck& evidence, Nanos origin_ns);

 private:
  struct PlayerExit {
    std::uint32_t player = 0;
    Nanos time_ns = 0;  ///< On the run's loop.
    LivePrograms::Exit how;
  };

  EventLoop& loop_;
  Recorder& recorder_;
  const Scenario& scenario_ = recorder_.scenario;
  const LiveGame& game_;
  LivePrograms& programs_;
  const LiveRelays& relays_;
  LiveTraffic& traffic_;
  std::set<std::pair<Nanos, std::size_t>>
      changes_;  ///< The times at which a program may have to change, with its number.
  /// By player: the stay for which its program was started, or null while the scenario has it out of the game.
  std::vector<const Window*> stays_;
  std::vector<PlayerExit> exits_;
};

}  // namespace netplay
