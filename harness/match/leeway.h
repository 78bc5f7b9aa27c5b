#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// How far a client's simulation may be from the host's without changing the result. Each packet takes at least its
/// link's minimum delay, so neither side can tell where the other is within that time.
struct Leeway {
  Nanos lag_ns = 0;   ///< The minimum delay of the uplink.
  Nanos down_ns = 0;  ///< The minimum delay of the downlink. A client may run this far past the host's next packet.
  /// A client may be no further ahead than this, or it would draw a moment whose truth the host has not yet simulated.
  Nanos lead_ns = 0;
};

/// `may_lead` is false if something sees the order in which the host and the clients run, such as a user's game.
Leeway leeway_of(const Scenario& scenario, std::uint32_t player, bool may_lead);

}  // namespace netplay
