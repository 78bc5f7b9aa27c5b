#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// When each player takes part, and how much of that time it is cut off. No netcode setting outlasts an outage, a stall
/// or the wait for a first snapshot, so advice leaves their share of a figure out. Shares are in percent, and estimated
/// from the scenario.
class Connectivity {
 public:
  explicit Connectivity(const Scenario& scenario);

  /// Players with the same links, stays and hitches. A crowd has few kinds, so what sums over others need not be
  /// quadratic.
  struct Alike {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };
  /// All players but this one.
  std::vector<Alike> others_than(std::uint32_t player) const;

  /// Within the measured time.
  double seconds_present(std::uint32_t player, Window during = {}) const;

  /// Of the frames that it draws: those that the streams to it could not feed. Each relayed player is a stream of its
  /// own, which its owner's uplink can cut.
  double frames_cut_off(std::uint32_t viewer, bool draws_relayed_players, bool draws_snapshots) const;
  /// Of the packets of one direction: those sent in an outage.
  double packets_cut_off(std::uint32_t player, Direction direction) const;
  /// The greater of both directions'.
  double packets_cut_off(std::uint32_t player) const {
    return std::max(packets_cut_off(player, Direction::kDown), packets_cut_off(player, Direction::kUp));
  }
  /// Of its time: that in which no packet of one direction reaches the game.
  double time_cut_off(std::uint32_t player, Direction direction) const;
  /// Of the host's ticks: those that its commands could not reach in time.
  double ticks_cut_off(std::uint32_t player) const { return time_cut_off(player, Direction::kUp); }

 private:
  using Windows = std::vector<Window>;

  Windows outages(std::uint32_t player, Direction direction) const;
  Windows silences(std::uint32_t player, Direction direction) const;

  const Scenario& scenario_;
  /// From each join, in the warm-up too.
  std::vector<Windows> stays_;
  std::vector<Alike> alikes_;
  std::vector<std::size_t> alike_of_player_;
};

/// Whether nothing gets through in this phase.
inline bool is_cut(const LinkPhase& phase) { return phase.outage || phase.settings.loss.probability >= 1; }
inline Window window_of(const LinkPlan& plan, std::size_t phase) {
  return {plan.phases[phase].from_ns, phase + 1 < plan.phases.size() ? plan.phases[phase + 1].from_ns : kNever};
}

}  // namespace netplay
