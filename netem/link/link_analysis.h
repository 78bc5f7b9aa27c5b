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

double mean_bits_per_second(const LinkSettings& link);  ///< The link's capacity, or infinity if it has no limit.

/// Whether the link drops every packet in this phase.
inline bool is_cut(const LinkPhase& phase) { return phase.outage || phase.settings.loss.probability >= 1; }
inline Window window_of(const LinkPlan& plan, std::size_t phase) {  ///< From this phase's start to the next one's.
  return {plan.phases[phase].from_ns, phase + 1 < plan.phases.size() ? plan.phases[phase + 1].from_ns : kNever};
}
Windows outages_of(const LinkPlan& plan);                ///< When the link drops every packet.
inline Windows interruptions_of(const LinkPlan& plan) {  ///< When no packet arrives: the outages and the stalls.
  return concatenated(outages_of(plan), plan.stalls);
}

/// The plan with everything after its first phase `delay_ns` later. With kNever, the first phase never ends.
LinkPlan postponed(LinkPlan plan, Nanos delay_ns);

/// A plan that has, at each moment, the worse of each impairment: the longer delay, the higher loss and so on.
LinkPlan worse_of(const LinkPlan& a, const LinkPlan& b);

}  // namespace netplay
