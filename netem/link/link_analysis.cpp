#include "netem/link/link_analysis.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "netem/base/math.h"

namespace netplay {
namespace {

ExpectedLoss expected_loss_for(const GilbertElliott& model) {
  const double bad = model.to_bad == 0 ? 0 : model.to_bad / (model.to_bad + model.to_good);
  const double lost_bad = bad * model.loss_when_bad;
  const double lost_good = (1 - bad) * model.loss_when_good;
  const auto next_arrives = [&](double bad_next) {
    return bad_next * (1 - model.loss_when_bad) + (1 - bad_next) * (1 - model.loss_when_good);
  };
  const double runs_end = lost_bad * next_arrives(1 - model.to_good) + lost_good * next_arrives(model.to_bad);
  return {lost_bad + lost_good, (lost_bad + lost_good) / runs_end};
}

ExpectedLoss expected_loss_for(const FourState& model) {
  if (model.p31 == 0 || model.p23 == 0 || model.p13 + model.p14 > 1 || model.p31 + model.p32 > 1) return {};
  // The time spent in each state, relative to the time in the good state.
  const double in_burst = model.p13 / model.p31;
  const double good_in_burst = in_burst * model.p32 / model.p23;
  const double lost = in_burst + model.p14;
  return {lost / (1 + good_in_burst + lost), lost / (model.p13 + model.p14 + in_burst * model.p32)};
}

LinkSettings worse_settings(const LinkSettings& a, const LinkSettings& b) {
  const auto with_more = [&](const auto& amount_of) -> const LinkSettings& {
    return amount_of(b) > amount_of(a) ? b : a;
  };
  LinkSettings worse = with_more(longest_delay_of);
  const LinkSettings& lossier = with_more([](const LinkSettings& link) {
    constexpr double kUsualRateHz = 60;
    const ExpectedLoss expected = expected_loss_of(link, kUsualRateHz);
    return std::pair(expected.fraction.value_or(link.four_state ? 1 : link.loss.probability),
                     expected.burst_packets.value_or(0));
  });
  worse.loss = lossier.loss;
  worse.burst_ns = lossier.burst_ns;
  worse.burst_packets = lossier.burst_packets;
  worse.gilbert_elliott = lossier.gilbert_elliott;
  worse.four_state = lossier.four_state;
  for (const auto chance : {&LinkSettings::duplicate, &LinkSettings::corrupt, &LinkSettings::reorder})
    worse.*chance = with_more([&](const LinkSettings& link) { return (link.*chance).probability; }).*chance;
  const LinkSettings& narrower = with_more([](const LinkSettings& link) { return -mean_bits_per_second(link); });
  worse.bits_per_second = narrower.bits_per_second;
  worse.trace = narrower.trace;
  if (mean_bits_per_second(narrower) < HUGE_VAL) worse.queue_packets = narrower.queue_packets;
  worse.mtu_bytes = std::min(a.mtu_bytes, b.mtu_bytes);
  if (worse.mtu_bytes == 0) worse.mtu_bytes = std::max(a.mtu_bytes, b.mtu_bytes);
  return worse;
}

}  // namespace

ExpectedLoss expected_loss_of(const LinkSettings& settings, double rate_hz) {
  if (settings.ping_log) return {};
  if (settings.gilbert_elliott) return expected_loss_for(*settings.gilbert_elliott);
  if (settings.four_state) return expected_loss_for(*settings.four_state);
  const double loss = settings.loss.probability;
  if (loss <= 0 || loss >= 1) return {loss};
  if (settings.burst_packets > 0) return {loss, settings.burst_packets};
  if (settings.burst_ns == 0) return {loss, 1 / (1 - loss)};
  const double memory = exponential(-std::min(50.0, 1 / (rate_hz * to_seconds(settings.burst_ns) * (1 - loss))));
  return {loss, 1 / ((1 - loss) * (1 - memory))};
}

Nanos longest_delay_of(const LinkSettings& settings) {
  const Nanos jitter_ns = settings.jitter_ns * (settings.jitter_shape == JitterShape::kUniform ? 1 : 4);
  const Nanos recorded_ns = settings.ping_log ? std::ranges::max(settings.ping_log->round_trips_ns) / 2 : 0;
  return settings.delay_ns + jitter_ns + recorded_ns + settings.slot_max_ns;
}

double mean_bits_per_second(const LinkSettings& link) {
  if (!link.trace) return link.bits_per_second > 0 ? link.bits_per_second : HUGE_VAL;
  const std::vector<std::uint32_t>& timestamps_ms = link.trace->timestamps_ms;
  return 8000.0 * CapacityTrace::kBytesPerOpportunity * static_cast<double>(timestamps_ms.size()) /
         timestamps_ms.back();
}

Windows outages_of(const LinkPlan& plan) {
  Windows windows;
  for (std::size_t phase = 0; phase < plan.phases.size(); ++phase)
    if (is_cut(plan.phases[phase])) windows.push_back(window_of(plan, phase));
  return merged(windows);
}

LinkPlan postponed(LinkPlan plan, Nanos delay_ns) {
  for (std::size_t phase = 1; phase < plan.phases.size(); ++phase) plan.phases[phase].from_ns += delay_ns;
  for (Window& stall : plan.stalls) stall = {stall.from_ns + delay_ns, stall.until_ns + delay_ns};
  for (Nanos& rebind_ns : plan.rebinds_ns) rebind_ns += delay_ns;
  return plan;
}

LinkPlan worse_of(const LinkPlan& a, const LinkPlan& b) {
  LinkPlan worse{{}, {}};
  std::ranges::merge(a.rebinds_ns, b.rebinds_ns, std::back_inserter(worse.rebinds_ns));
  std::ranges::merge(a.stalls, b.stalls, std::back_inserter(worse.stalls), {}, &Window::from_ns, &Window::from_ns);
  std::set<Nanos> changes_ns;
  for (const LinkPlan* plan : {&a, &b})
    for (const LinkPhase& phase : plan->phases) changes_ns.insert(phase.from_ns);
  for (const Nanos from_ns : changes_ns) {
    const auto phase_of = [&](const LinkPlan& plan) -> const LinkPhase& {
      return *(std::ranges::upper_bound(plan.phases, from_ns, {}, &LinkPhase::from_ns) - 1);
    };
    worse.phases.push_back({from_ns, worse_settings(phase_of(a).settings, phase_of(b).settings),
                            phase_of(a).outage || phase_of(b).outage});
  }
  return worse;
}

}  // namespace netplay
