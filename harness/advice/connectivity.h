#pragma once

#include "harness/scenario/scenario.h"
#include "netem/link/link_analysis.h"

namespace netplay {

/// Reads from the scenario when each player is present, and for what percentage of that time it is cut off. Findings
/// leave out that part of a figure, since no setting can hide an outage, a stall or the wait for a first snapshot.
class Connectivity {
 public:
  explicit Connectivity(const Scenario& scenario);

  /// How long the player is present, within both `during` and the measured time.
  double seconds_present(std::uint32_t player, Window during = {}) const;
  /// The percentage of the player's time in which no packet in this direction reaches the game.
  double percent_time_cut(std::uint32_t player, Direction direction) const;
  /// The percentage of the viewer's frames for which no new state could reach it. Under client authority, the other
  /// players' uplinks count too.
  double percent_frames_cut(std::uint32_t viewer) const;
  /// The percentage of packets in one direction that are sent during an outage.
  double percent_packets_cut(std::uint32_t player, Direction direction) const;
  double percent_packets_cut(std::uint32_t player) const {  ///< In the worse of the two directions.
    return std::max(percent_packets_cut(player, Direction::kDown), percent_packets_cut(player, Direction::kUp));
  }

 private:
  Windows presence(std::uint32_t player) const {
    return intersection(scenario_.players[player].stays, {scenario_.measured});
  }
  /// When nothing gets through: outages, stalls, the host's hitches, and the wait after joining or after a rebind.
  Windows silences(std::uint32_t player, Direction direction) const;

  const Scenario& scenario_;
  double uplinks_cut_percent_ = 0;  ///< Under client authority, summed over the players.
};

}  // namespace netplay
