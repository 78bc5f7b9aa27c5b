#include "harness/advice/adviser.h"

namespace netplay {
namespace {

struct Excess {
  Direction direction = Direction::kDown;
  std::optional<std::uint32_t> client{};  ///< None for the host's link.
  double offered_kbit_per_s = 0;
  double capacity_kbit_per_s = 1;

  double load() const { return offered_kbit_per_s / capacity_kbit_per_s; }
};

/// The most that one direction of a player's link carries, over all its connections. It is infinite without a limit.
double capacity_kbit_per_s(const LinkSettings& link, const Scenario& scenario) {
  // A peer's connections share its bandwidth, but each has the whole trace and the transport's whole limit.
  const double connections = scenario.has(kHasHost) ? 1 : scenario.player_count() - 1;
  double bits_per_second = connections * mean_bits_per_second(link);
  for (const double limit : {link.bits_per_second, connections * 8 * scenario.transport.kind->max_bytes_per_second})
    if (limit > 0) bits_per_second = std::min(bits_per_second, limit);
  return bits_per_second / 1000;
}

/// The client's worst overload in this direction, if its overloads build up a long enough queue.
Excess client_overload(const Adviser& run, std::uint32_t player, Direction direction) {
  const ClientMeasurements& client = run.measurements.clients[player];
  const Histogram& sent = client.metrics.histogram(traffic_metrics(direction).bandwidth);
  if (sent.count() == 0) return {};
  // Resends inflate the traffic during an outage, as joining does, so use the median of the other seconds.
  const double unusual =
      std::min(1.0, (run.connectivity.percent_packets_cut(player) + run.percent_joining(player)) / 100);
  // A full link stalls peers, which then send less. So for them, the busiest seconds show the need.
  const double usual = run.scenario.has(kHasHost) ? sent.mean() : std::max(sent.mean(), sent.percentile(0.9));
  const double offered = unusual > 0 ? std::min(sent.mean(), sent.percentile((1 - unusual) / 2))
                                     : usual + client.waiting_bytes[direction] * 8 / 1000 / as_number(sent.count());
  const LinkPlan& plan = *run.scenario.players[player].link[direction];
  Excess worst;
  double backlog_seconds = 0;
  for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
    const Excess overload{direction, player, offered, capacity_kbit_per_s(plan.phases[phase].settings, run.scenario)};
    if (overload.load() <= 1 || is_cut(plan.phases[phase])) continue;
    const double seconds = run.connectivity.seconds_present(player, window_of(plan, phase));
    backlog_seconds += (overload.load() - 1) * seconds;
    if (seconds > 0 && overload.load() > worst.load()) worst = overload;
  }
  return backlog_seconds >= run.threshold() ? worst : Excess();
}

/// The overload of the host's link, once all have joined. Load varies, so it covers the time in which the queue grew.
Excess host_overload(const Adviser& run, Direction direction) {
  Excess worst;
  if (!run.scenario.host_link[direction]) return worst;
  const double capacity = mean_bits_per_second(run.scenario.host_link[direction]->phases[0].settings) / 1000;
  double joining_seconds = run.seconds_joining(run.last_to_join());
  double most_backlog_kbit = run.threshold() * capacity;
  const double waiting_kbit_per_s = run.pooled().waiting_bytes[direction] * 8 / 1000 / run.scenario.repeat /
                                    to_seconds(length_of(run.scenario.measured));
  Ratio kbit_per_s;
  for (const TimelineStep& step : run.measurements.timeline_of_all()) {
    if (std::exchange(joining_seconds, joining_seconds - step.seconds) > 0.5) continue;
    kbit_per_s.merge({step.wire_bytes[direction] * 8 / 1000 + waiting_kbit_per_s * step.seconds, step.seconds});
    const double backlog_kbit = kbit_per_s.amount - capacity * kbit_per_s.base;
    if (backlog_kbit > most_backlog_kbit) {
      most_backlog_kbit = backlog_kbit;
      worst = {direction, std::nullopt, kbit_per_s.amount / kbit_per_s.base, capacity};
    }
    if (backlog_kbit <= 0) kbit_per_s = {};
  }
  return worst;
}

/// The message that makes up most of this direction's payload, or null.
const MessageSpec* main_message(const Adviser& run, Direction direction) {
  const TrafficTotals& traffic = run.result.traffic[direction];
  for (const MessageSpec& message : run.scenario.messages)
    if (const double* bits = traffic.payload_bits.find("messages." + message.name);
        bits != nullptr && *bits > 4 * traffic.payload_bytes)
      return &message;
  return nullptr;
}

/// Each of these gives the settings that scale one source of traffic by a factor, or null if that is unplayable.
std::vector<std::function<Json(double)>> ways_to_thin(const Adviser& run, Direction direction) {
  const Scenario& scenario = run.scenario;
  const auto scaled = [](double value, double factor) { return std::max(1.0, std::floor(value * factor)); };
  const auto with_buffer_for = [&](Json settings, double rate_hz) {
    constexpr double kLowestPlayableHz = 5;
    if (rate_hz < kLowestPlayableHz) return Json();
    if (2000 / rate_hz > to_millis(scenario.interpolation.delay_ns))
      for (const auto& [path, value] : std::vector(longer_delay(scenario, 2000 / rate_hz).members()))
        settings.set(path, value);
    return settings;
  };
  const auto input_rate = [=, &scenario](double factor) {
    const double rate_hz = scaled(scenario.rates.input_hz, factor);
    Json settings = setting("input_rate", rate_hz);
    if (scenario.rates.relay_hz > 0) return with_buffer_for(settings, rate_hz);
    const double batch = std::ceil(scenario.rates.tick_hz / rate_hz) + 2 * scenario.inputs.target_depth;
    if (scenario.has(kHostAuthority) && batch > scenario.inputs.queue_commands)
      settings.set("inputs.queue_commands", batch);
    return settings;
  };
  std::vector<std::function<Json(double)>> ways;
  if (const MessageSpec* message = main_message(run, direction))
    ways.emplace_back([=](double factor) {
      // A rare message overloads the link each time that it is sent, however rare it is made.
      const std::string path = "messages." + message->name;
      return message->rate_hz * factor < 1 ? setting(path + ".size", scaled(as_number(message->size_bytes), factor))
                                           : setting(path + ".rate", significant(message->rate_hz * factor, 2));
    });
  if (!scenario.has(kHostAuthority) || direction == Direction::kUp) ways.emplace_back(input_rate);
  if (scenario.has(kHostAuthority) && direction == Direction::kUp && scenario.inputs.redundancy > 1) {
    ways.emplace_back([=, &scenario](double factor) {
      Json settings = input_rate(factor);
      settings.set("inputs.redundancy", scaled(scenario.inputs.redundancy, factor));
      return settings;
    });
  }
  if (!scenario.has(kHasHost) || direction == Direction::kUp) return ways;
  const auto send_rate = [=, &scenario](double factor) {
    return with_buffer_for(setting("send_rate", scaled(scenario.rates.send_hz, factor)),
                           scaled(scenario.rates.send_hz, factor));
  };
  const auto budget = [=, bytes = run.metric("snapshot_size", Statistic::kMean)](double factor) {
    return Json::object({{"snapshots.budget", scaled(bytes, factor)}, {"snapshots.oversize", "prioritize"}});
  };
  // A budget slows only the least urgent entities, but headers outweigh what it saves in a small snapshot.
  if (run.metric("snapshot_size", Statistic::kMean) >= 300) ways.emplace_back(budget);
  ways.emplace_back(send_rate);
  return ways;
}

/// Thins the traffic of `worst`, and of the other direction too if that is overloaded.
std::vector<Cure> cures_for(const Adviser& run, const Excess& worst, const Excess& other) {
  std::vector<Cure> cures;
  for (const auto& thinned : ways_to_thin(run, worst.direction)) {
    // Packets grow as their rate falls, so the traffic falls by less than the rate does.
    Cure& cure = cures.emplace_back(Cure{{}, 1});
    for (const double fraction : {0.9, 0.7, 0.5, 0.3}) {
      Json step = thinned(fraction / worst.load());
      const Json more =
          other.load() > 0 ? ways_to_thin(run, other.direction)[0](fraction / other.load()) : Json::object();
      if (step.is_null() || more.is_null()) continue;
      for (const auto& [path, value] : more.members())
        if (!step.has(path)) step.set(path, value);
      if (!has_item(cure.steps, step)) cure.steps.push_back(std::move(step));
    }
  }
  return cures;
}

std::string overload_text(const Adviser& run, const Excess& overload) {
  const bool down = overload.direction == Direction::kDown;
  std::string sender = down ? "The host sends" : "The host is sent";
  if (overload.client)
    sender = fmt::format("{} {} {}", run.scenario.has(kHasHost) ? "Client" : "Peer", *overload.client,
                         down ? "is sent" : "sends");
  const MessageSpec* message = main_message(run, overload.direction);
  return fmt::format("{} {}{}, and its link has room for {}", sender, human(overload.offered_kbit_per_s, "kbit/s"),
                     message != nullptr ? ", mostly the message " + message->name : "",
                     human(overload.capacity_kbit_per_s, "kbit/s"));
}

}  // namespace

void find_saturated_link(Adviser& run) {
  BothWays<Excess> overloads;
  BothWays<double> full_links;
  for (const Direction direction : kDirections) {
    overloads[direction] = host_overload(run, direction);
    for (std::uint32_t player = 0; player < run.scenario.player_count(); ++player) {
      const Excess own = client_overload(run, player, direction);
      full_links[direction] += own.client ? 1 : 0;
      if (own.load() > overloads[direction].load()) overloads[direction] = own;
    }
  }
  const Direction direction = overloads.down.load() >= overloads.up.load() ? Direction::kDown : Direction::kUp;
  const Excess& worst = overloads[direction];
  const Excess& other = overloads[opposite(direction)];
  if (worst.load() == 0) return;
  std::string text = overload_text(run, worst);
  if (other.load() > 0 && run.scenario.has(kHasHost)) text += ". " + overload_text(run, other);
  if (full_links[direction] > 1) text += fmt::format(". The links of {} players are full", full_links[direction]);
  const Metric metric =
      direction == Direction::kDown && !worst.client ? Metric("host_bandwidth") : traffic_metrics(direction).bandwidth;
  // Whether a cure worked is told by this finding's absence, since what is held back is not in the metric.
  run.add({worst.load(), text, metric.name() + ".mean", worst.client}, cures_for(run, worst, other));
}

}  // namespace netplay
