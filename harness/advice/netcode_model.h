#pragma once

#include "harness/advice/advice.h"
#include "harness/advice/link_quality.h"

namespace netplay {

/// A part of one direction's traffic, which grows in proportion to one setting.
struct TrafficSource {
  std::string name;         ///< For messages, such as "snapshots".
  std::string path;         ///< The path of the setting that scales this traffic, such as "send_rate".
  double value = 0;         ///< The current value of the setting at `path`.
  double min_value = 1;     ///< Advice never lowers the setting at `path` below this value.
  double wire_bytes = 0;    ///< This part's bytes in the run, over all clients. Infinity means all the rest.
  bool is_relayed = false;  ///< Whether the host only forwards this traffic from clients.
};

/// A run's scenario and raw measurements, and what advice derives from them.
struct RunFacts {
  const Scenario& scenario;
  const Measurements& measurements;
  Connectivity connectivity{scenario};                        ///< When each player is present, and when it is cut off.
  LinkQualities links{scenario, measurements, connectivity};  ///< The random loss and jitter of each player's link.

  /// The longest time that `gaps` intervals between packets sent at `rate_hz` take, since packets leave only on ticks.
  double span_ms(int gaps, double rate_hz) const {
    return std::ceil(gaps * scenario.rates.tick_hz / rate_hz - 1e-6) * 1000 / scenario.rates.tick_hz;
  }
  /// The bytes that were sent in one direction for one field, header or message: an index into Protocol::labels.
  double bytes_under(Direction direction, std::size_t label) const {
    return as_number(measurements.ledgers[direction].bits()[label]) / 8;
  }
  /// How many packets of the transport's largest payload are needed for a message of this size.
  double packets_for(double bytes) const { return std::ceil(bytes / as_number(scenario.transport.max_payload_bytes)); }
};

/// The facts that advice needs and that depend on the authority. The defaults suit a client that draws only snapshots.
class NetcodeModel {
 public:
  explicit NetcodeModel(RunFacts& run) : run_(run), scenario_(run.scenario) {}
  virtual ~NetcodeModel() = default;
  /// `RunFacts::span_ms` for the slowest stream of states that a client draws.
  virtual double span_ms(int gaps) const { return run_.span_ms(gaps, rates_.send_hz); }
  /// How long a client's state may wait on the host before it is relayed. It is 0 if the host relays none.
  virtual double wait_on_host_ms() const { return 0; }
  /// The quality of the whole path by which states reach this client.
  virtual LinkQuality path_to(std::uint32_t viewer) const { return run_.links.of(viewer, Direction::kDown); }
  /// Whether a skewed clock affects what this client draws.
  virtual bool view_can_drift(std::uint32_t viewer) const { return scenario_.group_of(viewer).clock_skew != 0; }
  virtual double percent_frames_cut(std::uint32_t viewer) const {  ///< Frames that no new state could reach.
    return run_.connectivity.percent_frames_cut(viewer, false, true);
  }
  /// The sources of traffic other than messages. The last has infinite `wire_bytes`, which stands for all remaining
  /// bytes. `header_bytes` is the size of one packet's headers.
  virtual std::vector<TrafficSource> traffic_sources(Direction direction, double header_bytes) const = 0;
  /// The fraction of a link's capacity that advice aims for. It is below 1 because packets grow as their rate falls.
  virtual double target_load() const { return 0.8; }
  /// Adds the other settings that must change if input_rate is lowered to `input_hz`.
  virtual void allow_input_rate(Advice& /*advice*/, double /*input_hz*/) const {}

 protected:
  RunFacts& run_;
  const Scenario& scenario_;
  const Rates& rates_ = scenario_.rates;
};

std::unique_ptr<NetcodeModel> model_of_netcode(RunFacts& run);

}  // namespace netplay
