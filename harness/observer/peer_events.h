#pragma once

#include "harness/observer/observer.h"
#include "harness/observer/worst_moments.h"
#include "harness/world/peer_world.h"

namespace netplay {

/// Turns the events of simulated peers into Observer events. It compares each peer with a reference world, which gets
/// every real input and never rolls back.
class PeerEvents final : public Watcher {
 public:
  PeerEvents(Recorder& recorder, const WorldListener& listener);  ///< `listener` sees the reference world change.

  PeerWorld& truth() { return truth_; }  ///< The reference world.
  /// Records the gap since the last packet. This one was sent at `sent_ns`.
  void packet_read(std::uint32_t sender, std::uint32_t receiver, Nanos sent_ns, Nanos now_ns);
  /// Keeps the run's first disconnection: `receiver` had no packet from `sender` for rollback.timeout from `since_ns`.
  void timed_out(std::uint32_t sender, std::uint32_t receiver, Nanos since_ns, std::uint32_t dropped_peer);
  void player_left(std::uint32_t peer, Nanos now_ns) override;  ///< Ends the peer's metrics.
  void finish();  ///< Computes the final metrics, at the end of the measured time.

  void input_sampled(std::uint32_t peer, Nanos now_ns, const double* input) override;
  void tick_stalled(std::uint32_t peer, std::uint32_t awaited) override {
    observer_.tick(peer, true);
    if (recorder_.measuring) ++recorder_.measurements.clients[awaited].ticks_awaited;
  }
  void tick_advanced(std::uint32_t peer, Nanos now_ns, const PeerWorld& world, const Vec3& smoothing_offset) override;
  void rolled_back(std::uint32_t peer, Nanos now_ns, std::int64_t depth, const WorldState& before,
                   const WorldState& after) override;
  void tick_confirmed(std::uint32_t peer, Nanos now_ns, const WorldState& state) override;
  void peer_frame_drawn(std::uint32_t peer, Nanos now_ns, std::span<const std::int64_t> shown_ticks,
                        const Vec3& smoothing_offset) override;
  void round_trip_estimated(std::uint32_t peer, Nanos round_trip_ns) override {
    recorder_.add_round_trip(peer, round_trip_ns);
  }

 private:
  struct TrueTick {  ///< One tick of the reference world. The vectors are indexed by player.
    std::vector<double> inputs;
    std::vector<Nanos> sampled_ns;  ///< When each player's input was sampled.
    WorldState state;
    std::vector<InputOutcome> outcomes;
  };
  struct FirstPrediction {  ///< A tick as a peer first simulated it, before any rollback.
    Nanos made_ns = 0;      ///< When the peer simulated the tick.
    std::vector<Placement> placements;
    std::vector<InputOutcome> outcomes;  ///< By player.
    Vec3 smoothing_offset;
  };
  struct PeerState {                        ///< What the observer remembers about one peer.
    std::int64_t sampled_tick;              ///< The newest tick for which this peer has sampled its own input.
    std::vector<std::int64_t> shown_ticks;  ///< By player: the newest tick whose real input this peer has drawn.
    std::vector<Nanos> heard_ns;            ///< For each sender: when this peer last received a packet from it.
    std::int64_t confirmed_tick = -1;       ///< The newest tick that the peer has simulated with only real inputs.
    Ring<FirstPrediction> predictions{};    ///< One for each simulated tick after `confirmed_tick`.
    bool is_desynced = false;               ///< A confirmed state of the peer has differed from the reference world.
    bool has_left = false;
  };

  TrueTick& true_tick_at(std::int64_t tick);  ///< Finds a tick, adding any missing ticks with neutral inputs.
  void end_silence(std::uint32_t sender, std::uint32_t receiver, Nanos now_ns);
  /// Records how wrong the peer first simulated a tick: the other entities' positions, the effects and its own hit.
  void measure_prediction(std::uint32_t peer, const FirstPrediction& prediction, const TrueTick& real);
  /// Describes the first difference between a peer's state and the reference state. Returns "" if they are equal.
  std::string describe_difference(const WorldState& state, const WorldState& real) const;
  void drop_finished_ticks();  ///< Forgets the ticks that every peer has confirmed and drawn.

  Recorder& recorder_;
  const Scenario& scenario_ = recorder_.scenario;
  const Schema& schema_ = scenario_.schema;
  Observer observer_{recorder_};
  PeerWorld truth_;  ///< The reference world, which gets every real input and never rolls back.
  WorstMoments worst_moments_{recorder_};
  std::vector<PeerState> peers_;
  std::vector<double> neutral_inputs_ = neutral_inputs(scenario_);
  Ring<TrueTick> true_ticks_;
  std::int64_t oldest_tick_ = 0;           ///< The tick of the first entry in `true_ticks_`.
  std::int64_t last_simulated_tick_ = -1;  ///< The newest tick of the reference world.
};

}  // namespace netplay
