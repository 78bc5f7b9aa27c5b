#pragma once

#include "harness/advice/advice.h"
#include "harness/advice/link_quality.h"

namespace netplay {

/// A part of one direction's traffic, which grows in proportion to one setting.
struct TrafficSource {
  std::string name;
  std::string path;
  double value = 0;
  double least = 1;
  double wire_bytes = 0;
  bool is_relayed = false;
};

/// What a run's advice is drawn from, beside its figures.
struct RunFacts {
  const Scenario& scenario;
  const Measurements& measurements;
  Connectivity connectivity{scenario};
  LinkQualities links{scenario, measurements, connectivity};

  /// The longest time that so many gaps between packets take. Packets leave on ticks, so gaps can be uneven.
  double span_ms(int gaps, double rate_hz) const {
    return std::ceil(gaps * scenario.rates.tick_hz / rate_hz - 1e-6) * 1000 / scenario.rates.tick_hz;
  }
  double bytes_under(Direction direction, std::size_t label) const {
    return as_number(measurements.ledgers[direction].bits()[label]) / 8;
  }
  double packets_for(double bytes) const { return std::ceil(bytes / as_number(scenario.transport.max_payload_bytes)); }
};

/// What advice has to know of the netcode that was played. The defaults are for a client that draws only snapshots.
class NetcodeModel {
 public:
  explicit NetcodeModel(RunFacts& run) : run_(run), scenario_(run.scenario) {}
  virtual ~NetcodeModel() = default;
  /// The longest time that so many gaps take, in the slowest stream of states that a client draws.
  virtual double span_ms(int gaps) const { return run_.span_ms(gaps, scenario_.rates.send_hz); }
  /// How long a state may wait on the host.
  virtual double wait_on_host_ms() const { return 0; }
  /// Of the whole way by which the states that a client draws reach it.
  virtual LinkQuality path_to(std::uint32_t viewer) const { return run_.links.of(viewer, Direction::kDown); }
  /// Whether a clock that runs fast or slow has a part in what it draws.
  virtual bool view_can_drift(std::uint32_t viewer) const { return scenario_.group_of(viewer).clock_skew != 0; }
  virtual double frames_cut_off(std::uint32_t viewer) const {
    return run_.connectivity.frames_cut_off(viewer, false, true);
  }
  /// All but the messages. The last has infinite bytes, and so takes what is left. `header_bytes` is of one packet.
  virtual std::vector<TrafficSource> senders(Direction direction, double header_bytes) const = 0;
  /// The fraction of a full link that advice aims to use. It is below 1, because fewer packets are each larger.
  virtual double target_load() const { return 0.8; }
  /// Adds what else must change for clients to send so seldom.
  virtual void allow_input_rate(Advice& /*advice*/, double /*input_hz*/) const {}

 protected:
  RunFacts& run_;
  const Scenario& scenario_;
};

std::unique_ptr<NetcodeModel> model_of_netcode(RunFacts& run);

}  // namespace netplay
