#pragma once

// Values that are calculated from a link's settings, without simulating it.

#include "netem/link/link_settings.h"

namespace netplay {

/// The expected fraction of packets lost, and the mean length of a run of losses. Each is empty if it has no formula.
struct ExpectedLoss {
  std::optional<double> fraction{};
  std::optional<double> burst_packets{};
};

ExpectedLoss expected_loss_of(const LinkSettings& settings, double rate_hz);

/// The largest one-way delay that these settings can give a packet, with jitter but without time spent in queues.
Nanos longest_delay_of(const LinkSettings& settings);

/// A plan that has, at each moment, the worse of each impairment: the longer delay, the higher loss and so on.
LinkPlan worse_of(const LinkPlan& a, const LinkPlan& b);

}  // namespace netplay
