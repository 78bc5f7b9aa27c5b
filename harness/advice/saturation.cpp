#include "harness/advice/adviser.h"

#include "harness/wire/protocol.h"

namespace netplay {
namespace {

struct Excess {
  Direction direction = Direction::kDown;
  std::optional<std::uint32_t> client{};  ///< None for the host's uplink.
  double offered_kbit_per_s = 0;
  double capacity_kbit_per_s = 0;

  double load() const { return offered_kbit_per_s / capacity_kbit_per_s; }
};

class SaturationFinder {
 public:
  explicit SaturationFinder(const Adviser& run) : run_(run), scenario_(run.scenario) {}

  std::optional<Diagnosis> finding() {
    BothWays<Excess> worst{{.capacity_kbit_per_s = 1}, {.capacity_kbit_per_s = 1}};
    const auto consider = [&](const std::optional<Excess>& overload) {
      if (overload && overload->load() > worst[overload->direction].load()) worst[overload->direction] = *overload;
    };
    consider(host_overload());
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player)
      for (const Direction direction : kDirections) consider(client_overload(player, direction));
    const Excess& overload = worst.down.load() >= worst.up.load() ? worst.down : worst.up;
    if (overload.load() == 0) return std::nullopt;
    bool can_fit = true;
    for (const Direction direction : kDirections) {
      if (worst[direction].load() == 0) continue;
      std::vector<TrafficSource> sources = sources_of(direction);
      const double goal_bytes = total_bytes(sources) * run_.netcode->target_load() / worst[direction].load();
      // A saturated uplink held back some traffic, which the host will relay too once that is fixed.
      for (TrafficSource& source : sources) source.wire_bytes *= source.is_relayed ? std::max(1.0, worst.up.load()) : 1;
      can_fit &= lower_rates(std::move(sources), goal_bytes) <= goal_bytes / run_.netcode->target_load();
    }
    const char* client_metric = overload.direction == Direction::kDown ? "down_bandwidth.mean" : "up_bandwidth.mean";
    return Diagnosis{1000 * overload.load(),
                     symptom(overload),
                     overload.client ? client_metric : "host_bandwidth.mean",
                     can_fit ? advice() : Advice(scenario_),
                     overload.client,
                     "no playable rate is low enough, so send smaller packets or allow more bandwidth"};
  }

 private:
  struct Reduction {
    double from = 0;
    double to = 0;
  };

  /// The client's worst overload in this direction, if its overloads build up a long enough queue.
  std::optional<Excess> client_overload(std::uint32_t player, Direction direction) const {
    const Histogram& sent = run_.measurements.clients[player].metrics.histogram(
        direction == Direction::kDown ? Metric("down_bandwidth") : Metric("up_bandwidth"));
    if (sent.count() == 0) return std::nullopt;
    // Resends inflate the traffic during an outage, so use the median of the other seconds.
    const double cut_fraction = run_.connectivity.percent_packets_cut(player) / 100;
    const double waiting_kbit = run_.measurements.clients[player].waiting_bytes[direction] * 8 / 1000;
    // A full link stalls peers, which then send less. So for them, the busiest seconds show the need.
    const double usual = scenario_.has(kHasHost) ? sent.mean() : std::max(sent.mean(), sent.percentile(0.9));
    const double offered = cut_fraction > 0 ? std::min(sent.mean(), sent.percentile((1 - cut_fraction) / 2))
                                            : usual + waiting_kbit / as_number(sent.count());
    const LinkPlan& plan = *scenario_.players[player].link[direction];
    std::optional<Excess> worst;
    double backlog_seconds = 0;
    for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
      const Excess overload{direction, player, offered, capacity_kbit_per_s(plan.phases[phase].settings, scenario_)};
      if (overload.capacity_kbit_per_s == 0 || overload.load() <= 1 || is_cut(plan.phases[phase])) continue;
      const double seconds = run_.connectivity.seconds_present(player, window_of(plan, phase));
      backlog_seconds += (overload.load() - 1) * seconds;
      if (seconds > 0 && (!worst || overload.load() > worst->load())) worst = overload;
    }
    return backlog_seconds >= run_.threshold() ? worst : std::nullopt;
  }

  /// The overload of the host's uplink. Load varies, so it covers the period in which the queue grew longest.
  std::optional<Excess> host_overload() const {
    const double capacity = scenario_.host_uplink.bits_per_second / 1000;
    if (capacity == 0) return std::nullopt;
    std::optional<Excess> worst;
    double most_backlog_kbit = run_.threshold() * capacity;
    double seconds = 0;
    double kbit = 0;
    for (const TimelineStep& step : run_.measurements.timeline_of_all()) {
      seconds += step.seconds;
      kbit += step.wire_bytes.down * 8 / 1000;
      const double backlog_kbit = kbit - capacity * seconds;
      if (backlog_kbit > most_backlog_kbit) {
        most_backlog_kbit = backlog_kbit;
        worst = {Direction::kDown, std::nullopt, kbit / seconds, capacity};
      }
      if (backlog_kbit <= 0) seconds = kbit = 0;
    }
    return worst;
  }

  /// Divides the traffic among its sources. Payload bytes are known, and header bytes are estimated from packet counts.
  std::vector<TrafficSource> sources_of(Direction direction) const {
    const Protocol protocol(scenario_);
    const Rates& rates = scenario_.rates;
    const bool down = direction == Direction::kDown;
    const TrafficCounts& traffic = run_.measurements.traffic[direction];
    const double header_bytes =
        static_cast<double>(traffic.wire_bytes - traffic.payload_bytes) / static_cast<double>(traffic.packets);
    std::vector<TrafficSource> sources;
    auto rest_bytes = static_cast<double>(traffic.wire_bytes);
    const auto add = [&](TrafficSource source) {
      source.wire_bytes = std::min(source.wire_bytes, rest_bytes);
      rest_bytes -= source.wire_bytes;
      sources.push_back(std::move(source));
    };
    for (std::size_t type = 0; type < scenario_.messages.size(); ++type) {
      constexpr double kMessageHeaderBytes = 4;
      const MessageSpec& message = scenario_.messages[type];
      const auto size = static_cast<double>(message.size_bytes);
      const double bytes = run_.bytes_under(direction, protocol.message_label + type);
      const double acknowledged =
          message.reliable() && !scenario_.transport.is_stream()
              ? run_.bytes_under(down ? Direction::kUp : Direction::kDown, protocol.message_label + type) / size
              : 0;
      const double copies = std::max(bytes / size, acknowledged);
      const double bundled = std::max(1.0, message.rate_hz / rates.tick_hz);
      const double packets = std::max(bytes / size * run_.packets_for(size * bundled), acknowledged) / bundled;
      add({"the message " + message.name, "messages." + message.name + ".rate", message.rate_hz, 0.01,
           bytes + copies * kMessageHeaderBytes + packets * header_bytes, down && message.from_client()});
    }
    for (const TrafficSource& sender : run_.netcode->traffic_sources(direction, header_bytes)) add(sender);
    return sources;
  }

  static double total_bytes(const std::vector<TrafficSource>& sources) {
    double bytes = 0;
    for (const TrafficSource& source : sources) bytes += source.wire_bytes;
    return bytes;
  }

  /// Repeatedly lowers the setting of the largest source by one step, until the traffic is at most `goal_bytes`.
  /// Returns the traffic that remains, which is more if no setting can go lower.
  double lower_rates(std::vector<TrafficSource> sources, double goal_bytes) {
    while (total_bytes(sources) > goal_bytes) {
      TrafficSource* largest = nullptr;
      for (TrafficSource& source : sources)
        if (source.value > source.min_value && source.wire_bytes > (largest == nullptr ? 0 : largest->wire_bytes))
          largest = &source;
      if (largest == nullptr) break;
      const double value = largest->value;
      const double lower =
          std::max(largest->min_value, value > 2 ? std::floor(0.95 * value) : significant(value / 2, 1));
      Reduction& cut = reductions_.try_emplace(largest->path, Reduction{value, value}).first->second;
      cut.to = std::min(cut.to, lower);
      largest->wire_bytes *= lower / value;
      largest->value = lower;
    }
    return total_bytes(sources);
  }

  Advice advice() const {
    Advice advice(scenario_);
    for (const auto& [path, cut] : reductions_) advice.lower(path, cut.from, cut.to);
    if (const auto cut = reductions_.find("input_rate"); cut != reductions_.end())
      run_.netcode->allow_input_rate(advice, cut->second.to);
    return advice;
  }

  std::string symptom(const Excess& overload) const {
    const std::vector<TrafficSource> sources = sources_of(overload.direction);
    const TrafficSource& largest = *std::ranges::max_element(sources, {}, &TrafficSource::wire_bytes);
    const char* verb = overload.direction == Direction::kDown ? "is sent" : "sends";
    return fmt::format(
        "{} {} kbit/s, {} {}, and its {} has room for {} kbit/s",
        overload.client ? fmt::format("{} {} {}", scenario_.has(kHasHost) ? "Client" : "Peer", *overload.client, verb)
                        : "The host sends",
        significant(overload.offered_kbit_per_s, 3),
        2 * largest.wire_bytes > total_bytes(sources) ? "mostly" : "the largest part being", largest.name,
        overload.client ? "link" : "uplink", significant(overload.capacity_kbit_per_s, 3));
  }

  const Adviser& run_;
  const Scenario& scenario_;
  std::map<std::string, Reduction> reductions_;
};

}  // namespace

// Reports the most overloaded link, and advises lower rates for the largest sources until the traffic fits every link.
void find_saturated_link(Adviser& run) {
  if (std::optional<Diagnosis> found = SaturationFinder(run).finding()) run.add(std::move(*found));
}

}  // namespace netplay
