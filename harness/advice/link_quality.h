#pragma once

#include <map>

#include "harness/advice/connectivity.h"
#include "harness/observer/measurements.h"

namespace netplay {

/// A link's random loss and jitter, without its outages and stalls. Redundancy or a longer buffer can hide these.
struct LinkQuality {
  double loss = 0;             ///< The chance that a packet is lost, from 0 to 1.
  double loss_after_loss = 0;  ///< The chance that the packet after a lost one is lost too.
  double delay_tail_ms = 0;    ///< From the median delay to the 99th percentile.
  double overtake_ms = 0;      ///< From the least delay to the 99th percentile, or 0 if no packet was reordered.

  /// The chance that `tries` consecutive packets are all lost.
  double chance_all_lost(int tries) const;
  /// The fewest consecutive packets, up to 64, for which the chance of losing them all is at most `goal`.
  int tries_needed(double goal) const;
  /// The quality of a path that crosses this link and then `next`. Its `overtake_ms` is left at 0.
  LinkQuality followed_by(const LinkQuality& next) const;
};

/// Measures the quality of each client's link when it is first asked for, and caches it.
class LinkQualities {
 public:
  LinkQualities(const Scenario& scenario, const Measurements& measurements, const Connectivity& connectivity)
      : scenario_(scenario), measurements_(measurements), connectivity_(connectivity) {}

  const LinkQuality& of(std::uint32_t player, Direction direction);  ///< May simulate test traffic on first use.
  /// The worst of each figure among the uplinks of the other players that take part. Its `overtake_ms` is left at 0.
  LinkQuality worst_other_uplink(std::uint32_t player);

 private:
  /// Whether the run's combined link counts fit this link: all clients use `plan`, and it has no outages or stalls.
  bool can_use_run_counts(const LinkPlan& plan, Direction direction) const;
  /// Sends test traffic like the player's through each phase of its link that is not an outage, and counts the result.
  LinkCounts simulate_sample(std::uint32_t player, Direction direction) const;

  const Scenario& scenario_;
  const Measurements& measurements_;
  const Connectivity& connectivity_;
  std::map<const LinkPlan*, LinkQuality> cache_;
};

/// The most that one direction of a player's link carries, over all its connections. 0 if there is no limit.
double capacity_kbit_per_s(const LinkSettings& link, const Scenario& scenario);

}  // namespace netplay
