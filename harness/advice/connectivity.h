#pragma once

#include "harness/scenario/scenario.h"
#include "netem/link/link_analysis.h"

namespace netplay {

/// Estimates from the scenario when each player is present, and for what percentage of that time it is cut off. Advice
/// ignores that part of a figure, since no setting can hide an outage, a stall or the wait for a first snapshot.
class Connectivity {
 public:
  explicit Connectivity(const Scenario& scenario);

  /// How long the player is present, within both `during` and the measured time.
  double seconds_present(std::uint32_t player, Window during = {}) const;

  /// The percentage of the viewer's frames for which no new state could reach it. Under client authority, the other
  /// players' uplinks count too.
  double percent_frames_cut(std::uint32_t viewer) const;
  /// The percentage of packets in one direction that are sent during an outage.
  double percent_packets_cut(std::uint32_t player, Direction direction) const;
  /// The percentage of packets that are sent during an outage, in the worse of the two directions.
  double percent_packets_cut(std::uint32_t player) const {
    return std::max(percent_packets_cut(player, Direction::kDown), percent_packets_cut(player, Direction::kUp));
  }
  /// The percentage of the player's time in which no packet in this direction reaches the game.
  double percent_time_cut(std::uint32_t player, Direction direction) const;

 private:
  /// Players that have the same links, hitches and times of presence. Even a crowd has few such sets, so a sum over all
  /// other players need not take quadratic time.
  struct SimilarPlayers {
    std::uint32_t first = 0;  ///< The lowest-numbered player, which represents the set.
    std::uint32_t count = 0;
  };
  /// All players except this one, as sets of similar players.
  std::vector<SimilarPlayers> others_than(std::uint32_t player) const;

  const Windows& stays_of(std::uint32_t player) const { return scenario_.players[player].stays; }
  Windows outages(std::uint32_t player, Direction direction) const {
    return outages_of(*scenario_.players[player].link[direction]);
  }
  /// When nothing gets through: outages, stalls, the host's hitches, the wait after joining or after a rebind and, for
  /// the uplink, the player's hitches.
  Windows silences(std::uint32_t player, Direction direction) const;

  const Scenario& scenario_;
  std::vector<SimilarPlayers> sets_;
  std::vector<std::size_t> set_of_player_;  ///< For each player, an index into `sets_`.
};

}  // namespace netplay
