#pragma once

#include "harness/observer/measurements.h"
#include "netem/link/link_analysis.h"

namespace netplay {

/// Finds when a real game most exceeded the capacity of a link, or of the host's link. It includes the time before
/// the warm-up, since a join often sends the most.
class OverloadMeter {
 public:
  OverloadMeter(const Scenario& scenario, Overload& worst) : scenario_(scenario), worst_(worst) {}

  /// Takes the packets of all connections in the order in which they were sent.
  void add(std::size_t connection, Direction direction, const PacketRecord& packet) {
    const Connection& ends = connections_[connection];
    if (const auto& shared = scenario_.host_link[direction])
      add_to(host_[direction], {}, direction, mean_bits_per_second(shared->phases[0].settings), packet);
    // These are dropped before they reach the link's queue.
    if (has_item(std::array{DropCause::kOutage, DropCause::kMtu, DropCause::kLoss, DropCause::kHostQueue},
                 packet.dropped))
      return;
    const std::vector<LinkPhase>& phases = ends.link[direction]->phases;
    const auto after =
        std::ranges::upper_bound(phases.begin() + 1, phases.end(), packet.sent_ns, {}, &LinkPhase::from_ns);
    add_to(queues_[connection][direction], ends.player, direction, mean_bits_per_second(std::prev(after)->settings),
           packet);
  }

 private:
  struct Queue {  ///< A queue with no limit, which drains at the link's capacity.
    Nanos empty_ns = -kNever;
    Overload busy;
  };

  void add_to(Queue& queue, std::optional<std::uint32_t> client, Direction direction, double bits_per_second,
              const PacketRecord& packet) {
    if (std::isinf(bits_per_second)) return;
    const Nanos now_ns = packet.sent_ns;
    Overload& busy = queue.busy;
    if (now_ns >= queue.empty_ns || bits_per_second != busy.bits_per_second) {
      busy = {client, direction, {now_ns, now_ns}, 0, bits_per_second};
      queue.empty_ns = now_ns;
    }
    busy.backlog_seconds = std::max(busy.backlog_seconds, to_seconds(queue.empty_ns - now_ns));
    queue.empty_ns += from_seconds(8.0 * packet.wire_bytes / bits_per_second);
    busy.sending.until_ns = now_ns;
    busy.wire_bytes += packet.wire_bytes;
    busy.dropped_packets += packet.dropped == (client ? DropCause::kQueue : DropCause::kHostQueue) ? 1 : 0;
    if (busy.severity_seconds() >= worst_.severity_seconds()) worst_ = busy;
  }

  const Scenario& scenario_;
  Overload& worst_;
  std::vector<Connection> connections_ = connections_of(scenario_);
  std::vector<BothWays<Queue>> queues_{connections_.size()};
  BothWays<Queue> host_;
};

}  // namespace netplay
