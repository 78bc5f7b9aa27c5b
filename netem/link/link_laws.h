#pragma once

// Values that are calculated from a link's settings, without simulating it.

#include "netem/link/link_settings.h"

namespace netplay {

/// The expected fraction of packets lost, and the mean number of consecutive losses. Each is empty if it has no
/// formula.
struct LossLaw {
  std::optional<double> share{};
  std::optional<double> run_packets{};
};

LossLaw loss_law_of(const LinkSettings& settings, double rate_hz);

/// The largest one-way delay that these settings can give a packet, with jitter but without time spent in queues.
Nanos longest_delay_of(const LinkSettings& settings);

/// Combines two plans. At each moment it takes the worse of each impairment: the longer delay, the higher loss and so
/// on.
LinkPlan worse_of(const LinkPlan& a, const LinkPlan& b);

}  // namespace netplay
