#pragma once

#include "harness/scenario/scenario.h"
#include "netem/base/ring.h"

namespace netplay {

/// Remembers how recent each player's input was in the host's past states, so that `input_to_screen` can be measured.
class InputHistory {
 public:
  explicit InputHistory(const Scenario& scenario);

  void joined(std::uint32_t player, Nanos now_ns) { joined_ns_[player] = sampled_ns_[player] = now_ns; }
  /// The host has applied a command that the player's client sampled at this time.
  void applied(std::uint32_t player, Nanos sampled_ns) { sampled_ns_[player] = sampled_ns; }
  void tick_finished(std::int64_t tick);

  /// How old the player's input is at `now_ns`, in a picture of the host's world at `shown_ns`. The host must have
  /// reached that moment. A picture from before the player's first command has no age until that command is overdue.
  std::optional<Nanos> age_ns(std::uint32_t player, Nanos shown_ns, Nanos now_ns) const;

 private:
  const Scenario& scenario_;
  /// The age of an older state leaves out the input delay. A delay of 100 ms is under 1% of that age.
  Nanos oldest_ns_;
  std::int64_t ticks_kept_;
  std::int64_t newest_tick_ = -1;
  std::vector<Nanos> joined_ns_;   ///< By player.
  std::vector<Nanos> sampled_ns_;  ///< By player: when its newest applied command was sampled, or else when it joined.
  Ring<std::vector<Nanos>> past_ns_;  ///< What `sampled_ns_` was after each recent tick.
};

}  // namespace netplay
