#include "harness/traffic/traffic.h"

namespace netplay {
namespace {

/// The long-run share of packets that are lost, and the mean length of a run of them, where arithmetic gives them.
struct LossLaw {
  std::optional<double> share{};
  std::optional<double> run_packets{};
};

LossLaw law_of(const GilbertElliott& model) {
  const double bad = model.to_bad == 0 ? 0 : model.to_bad / (model.to_bad + model.to_good);
  const double lost_bad = bad * model.loss_when_bad;
  const double lost_good = (1 - bad) * model.loss_when_good;
  const auto next_arrives = [&](double bad_next) {
    return bad_next * (1 - model.loss_when_bad) + (1 - bad_next) * (1 - model.loss_when_good);
  };
  const double runs_end = lost_bad * next_arrives(1 - model.to_good) + lost_good * next_arrives(model.to_bad);
  return {lost_bad + lost_good, (lost_bad + lost_good) / runs_end};
}

LossLaw law_of(const FourState& model) {
  if (model.p31 == 0 || model.p23 == 0 || model.p13 + model.p14 > 1 || model.p31 + model.p32 > 1) return {};
  // The time in each state, beside 1 in the good state.
  const double in_burst = model.p13 / model.p31;
  const double good_in_burst = in_burst * model.p32 / model.p23;
  const double lost = in_burst + model.p14;
  return {lost / (1 + good_in_burst + lost), lost / (model.p13 + model.p14 + in_burst * model.p32)};
}

LossLaw law_of(const LinkSettings& settings, double rate_hz) {
  if (settings.ping_log) return {};
  if (settings.gilbert_elliott) return law_of(*settings.gilbert_elliott);
  if (settings.four_state) return law_of(*settings.four_state);
  const double loss = settings.loss.share;
  if (loss <= 0 || loss >= 1) return {loss};
  if (settings.burst_packets > 0) return {loss, settings.burst_packets};
  if (settings.burst_ns == 0) return {loss, 1 / (1 - loss)};
  const double memory = exponential(-std::min(50.0, 1 / (rate_hz * to_seconds(settings.burst_ns) * (1 - loss))));
  return {loss, 1 / ((1 - loss) * (1 - memory))};
}

LinkAsked asked_of(const LinkSettings& settings, double rate_hz) {
  const LossLaw law = law_of(settings, rate_hz);
  const auto scaled = [](Number value, double scale) { return value ? if_finite(rounded(scale * *value)) : value; };
  const auto unless_replayed = [&](Nanos time_ns) {
    return settings.ping_log ? Number() : rounded(to_millis(time_ns));
  };
  return {unless_replayed(settings.delay_ns),
          unless_replayed(settings.jitter_ns),
          scaled(law.share, 100),
          scaled(law.run_packets, 1),
          scaled(settings.duplicate.share, 100),
          scaled(settings.reorder.share, 100),
          scaled(settings.corrupt.share, 100),
          settings.bits_per_second > 0 ? rounded(settings.bits_per_second / 1000) : Number()};
}

LinkCounts send_one_way(const Scenario& scenario, const PlainTraffic& traffic, Direction direction,
                        const std::function<void(double)>& on_progress) {
  SharedUplink uplink{scenario.host_uplink, {}};
  const bool down = direction == Direction::kDown;
  Link link({.plan = scenario.players[0].link[direction],
             .seed = derive_seed(scenario.seed, "link", 0),
             .direction = direction,
             .max_held_bytes = std::size_t{1} << 30U,
             .uplink = down && scenario.host_uplink.bits_per_second > 0 ? &uplink : nullptr,
             .plays_trace_from_start = true});
  const double gap_ns = 1e9 / traffic.rate_hz;
  Nanos now_ns = 0;
  for (std::int64_t sent = 0; sent < traffic.packets; ++sent) {
    now_ns = static_cast<Nanos>(static_cast<double>(sent) * gap_ns);
    while (link.next_arrival_ns() <= now_ns) link.deliver();
    link.send(now_ns, {}, traffic.wire_bytes);
    if (sent % 65536 != 0) continue;
    on_progress((down ? 0 : 0.5) + 0.5 * static_cast<double>(sent) / static_cast<double>(traffic.packets));
  }
  while (link.next_arrival_ns() <= now_ns) link.deliver();
  return link.counts();
}

}  // namespace

LinkResult try_link(const Scenario& scenario, const PlainTraffic& traffic,
                    const std::function<void(double)>& on_progress) {
  LinkResult result{
      {}, {scenario.resolved}, as_number(traffic.packets), traffic.rate_hz, as_number(traffic.wire_bytes), {}, {}};
  for (const Direction direction : kDirections) {
    result.asked[direction] = asked_of(scenario.players[0].link[direction]->phases[0].settings, traffic.rate_hz);
    result.link[direction] = LinkFigures::of(send_one_way(scenario, traffic, direction, on_progress));
  }
  return result;
}

}  // namespace netplay
