#pragma once

// Values that are calculated from a link's settings, without simulating it.

#include "netem/link/link_settings.h"

namespace netplay {

/// The loss that a loss model should give, ignoring correlation. A member is empty if there is no formula for it.
struct ExpectedLoss {
  std::optional<double> fraction{};       ///< The fraction of packets that are lost, from 0 to 1.
  std::optional<double> burst_packets{};  ///< The mean number of packets in a run of losses.
};

ExpectedLoss expected_loss_of(const LinkSettings& settings, double rate_hz);  ///< `rate_hz` is packets sent per second.

/// The largest one-way delay that these settings can give a packet, with jitter but without time spent in queues.
Nanos longest_delay_of(const LinkSettings& settings);

/// A plan that has, at each moment, the worse of each impairment: the longer delay, the higher loss and so on.
LinkPlan worse_of(const LinkPlan& a, const LinkPlan& b);

}  // namespace netplay
