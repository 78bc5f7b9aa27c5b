#include "harness/advice/netcode_model.h"

#include "harness/wire/protocol.h"

namespace netplay {
namespace {

constexpr double kAllRemainingBytes = std::numeric_limits<double>::infinity();

class HostAuthorityModel final : public NetcodeModel {
 public:
  using NetcodeModel::NetcodeModel;

  std::vector<TrafficSource> traffic_sources(Direction direction, double /*header_bytes*/) const override {
    if (direction == Direction::kDown) return {{"snapshots", "send_rate", rates_.send_hz, 1, kAllRemainingBytes}};
    // A lower input_rate puts more commands in each packet, so only a lower redundancy reduces the bytes of commands.
    const std::size_t input_label = Protocol(scenario_).input_label;
    double command_bytes = run_.bytes_under(direction, static_cast<std::size_t>(Overhead::kMomentDrawn));
    for (std::size_t field = 0; field < scenario_.schema.input.fields.size(); ++field)
      command_bytes += run_.bytes_under(direction, input_label + field);
    return {{"commands", "inputs.redundancy", as_number(scenario_.inputs.redundancy), 1, command_bytes},
            {"the headers of input packets", "input_rate", rates_.input_hz, 1, kAllRemainingBytes}};
  }

  void allow_input_rate(Advice& advice, double input_hz) const override {
    const double batch = std::ceil(rates_.tick_hz / input_hz);
    advice.raise("inputs.queue_commands", scenario_.inputs.queue_commands, batch + 2 * scenario_.inputs.target_depth);
  }
};

class PeerModel final : public NetcodeModel {
 public:
  using NetcodeModel::NetcodeModel;

  std::vector<TrafficSource> traffic_sources(Direction /*direction*/, double /*header_bytes*/) const override {
    // If packets are further apart than the window and the input delay together, peers stall on any link.
    const double max_gap_ticks = as_number(scenario_.rollback.window_ticks + scenario_.rollback.input_delay_ticks);
    const double min_hz = std::ceil(rates_.tick_hz / std::max(1.0, max_gap_ticks));
    return {{"inputs", "input_rate", rates_.input_hz, min_hz, kAllRemainingBytes}};
  }
  /// A packet holds every unacknowledged input, so fewer packets save less than with a host.
  double target_load() const override { return 0.6; }
};

/// Relayed states cross their owner's uplink and carry its timestamps, so other players' links and clocks matter too.
class ClientAuthorityModel final : public NetcodeModel {
 public:
  using NetcodeModel::NetcodeModel;

  double span_ms(int gaps) const override {
    const bool draws_snapshots = has_other_kinds() || scenario_.player_count() == 1;
    return std::max(run_.span_ms(gaps, rates_.input_hz), draws_snapshots ? run_.span_ms(gaps, rates_.send_hz) : 0);
  }
  double wait_on_host_ms() const override { return 1000 / rates_.tick_hz; }
  LinkQuality path_to(std::uint32_t viewer) const override {
    return run_.links.worst_other_uplink(viewer).followed_by(run_.links.of(viewer, Direction::kDown));
  }
  bool view_can_drift(std::uint32_t /*viewer*/) const override {
    return std::ranges::any_of(scenario_.groups, [](const BotGroup& group) { return group.clock_skew != 0; });
  }
  double percent_frames_cut(std::uint32_t viewer) const override {
    return run_.connectivity.percent_frames_cut(viewer, true, has_other_kinds());
  }

  std::vector<TrafficSource> traffic_sources(Direction direction, double header_bytes) const override {
    if (direction == Direction::kUp)
      return {{"its own player's states", "input_rate", rates_.input_hz, 1, kAllRemainingBytes}};
    double snapshot_bytes = 0;
    for (const ClientMeasurements& client : run_.measurements.clients) {
      const Histogram& sizes = client.metrics.histogram("snapshot_size");
      if (sizes.count() > 0)
        snapshot_bytes += sizes.sum() + as_number(sizes.count()) * run_.packets_for(sizes.mean()) * header_bytes;
    }
    return {{"snapshots", "send_rate", rates_.send_hz, 1, snapshot_bytes},
            {"relayed states", "input_rate", rates_.input_hz, 1, kAllRemainingBytes, true}};
  }

 private:
  bool has_other_kinds() const { return scenario_.schema.kinds.size() > 1; }
};

}  // namespace

std::unique_ptr<NetcodeModel> model_of_netcode(RunFacts& run) {
  if (run.scenario.has(kPeerToPeer)) return std::make_unique<PeerModel>(run);
  if (run.scenario.authority == Authority::kClient) return std::make_unique<ClientAuthorityModel>(run);
  return std::make_unique<HostAuthorityModel>(run);
}

}  // namespace netplay
