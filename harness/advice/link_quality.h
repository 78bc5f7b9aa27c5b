#pragma once

#include "harness/advice/connectivity.h"
#include "harness/observer/measurements.h"

namespace netplay {

/// What a link does by chance, which more copies or more buffer can outlast, as an outage or a stall cannot be.
struct LinkQuality {
  double loss = 0;        ///< From 0 to 1.
  double stays_lost = 0;  ///< The chance that the packet after a lost one is lost too.
  double spread_ms = 0;   ///< From the median delay to the 99th percentile.
  double lead_ms = 0;     ///< How far ahead of others a packet can arrive, if any do.

  /// The chance that so many packets in a row are all lost.
  double all_lost(int tries) const;
  /// How many tries in a row it takes for all of them to be lost less often than `goal`.
  int tries_to_outlast(double goal) const;
  /// Of this link and then another.
  LinkQuality followed_by(const LinkQuality& next) const;
};

/// Finds the quality of each client's link.
class LinkQualities {
 public:
  LinkQualities(const Scenario& scenario, const Measurements& measurements, const Connectivity& connectivity)
      : scenario_(scenario), measurements_(measurements), connectivity_(connectivity) {}

  const LinkQuality& of(std::uint32_t player, Direction direction);
  /// The worst of each figure among the other players' uplinks.
  LinkQuality of_uplinks_but(std::uint32_t player);

 private:
  bool run_shows(const LinkPlan& plan, Direction direction) const;
  LinkCounts probe(std::uint32_t player, Direction direction) const;

  const Scenario& scenario_;
  const Measurements& measurements_;
  const Connectivity& connectivity_;
  std::map<const LinkPlan*, LinkQuality> known_;
};

/// The most that one direction of a player's link carries, over all its connections. 0 if there is no limit.
double capacity_kbit_per_s(const LinkSettings& link, const Scenario& scenario);

}  // namespace netplay
