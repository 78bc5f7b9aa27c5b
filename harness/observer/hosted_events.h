#pragma once

#include "harness/observer/cause_finder.h"
#include "harness/observer/frame_observer.h"
#include "harness/observer/message_observer.h"
#include "harness/observer/predicted_entities.h"
#include "harness/observer/presence_observer.h"
#include "harness/observer/shot_observer.h"
#include "harness/observer/snapshot_observer.h"
#include "harness/observer/worst_moments.h"

namespace netplay {

/// Turns the events of a simulated host and its clients into Observer events. It also measures what only a simulation
/// can show, such as snapshots, shots and the causes of corrections. It never changes the run.
///
/// Several threads report events at once, each for its own slice of the players. So an event about one player may
/// change only what belongs to that player or its slice. The other events come while those threads rest.
class HostedEvents : public Watcher {
 public:
  /// `extra_watcher` may be null. It also receives the ticks, commands, reconciliations, frames and players who leave.
  HostedEvents(Recorder& recorder, const Protocol& protocol, const ThreadTeam& team, bool finds_causes,
               Watcher* extra_watcher);

  MessageWatcher& messages() { return messages_; }         ///< The receiver of events about the scenario's messages.
  void player_joined(std::uint32_t player, Nanos now_ns);  ///< Starts to measure the player, in a new Session.
  void player_left(std::uint32_t player, Nanos now_ns) override;  ///< Ends the player's metrics and Session.
  /// Records that a packet has reached the game at the receiving end, which ends a period of silence.
  void packet_read(std::uint32_t player, Direction direction, Nanos sent_ns, Nanos now_ns) {
    end_silence(player, direction, now_ns);
    observer_.waits(player).note_packet(direction, sent_ns, now_ns);
  }
  /// Loads the samples that each of the player's frames adds to into the CPU cache.
  void warm_cache(std::uint32_t player) const {
    for (const KindSamples& kind : recorder_.measurements.clients[player].kinds) {
      kind.remote_error_m.warm_cache();
      kind.update_age_ms.warm_cache();
    }
  }
  void rank_corrections();  ///< Offers the corrections since the last call as worst moments, in the players' order.
  /// Computes the final metrics. Call it after every player has left.
  void finish() {
    frames_.catch_up();
    cause_context_.faults.finish();
    observer_.finish_waits(scenario_.has(kHostAuthority));
    observer_.finish();
  }

  void command_dropped(std::uint32_t player, std::int64_t number) override {
    observer_.commands(player).dropped(number);
  }
  void queue_sampled(std::uint32_t player, std::size_t depth) override;        ///< Records the input queue's depth.
  void command_applied(Nanos now_ns, const AppliedCommand& command) override;  ///< Pairs command and prediction.
  void command_forwarded(std::uint32_t player, std::int64_t number) override {
    if (const std::optional<Nanos> sampled_ns = observer_.commands(player).predicted_at_ns(number))
      frames_.inputs().applied(player, *sampled_ns);
  }
  void shot_resolved(const ResolvedShot& shot) override { sessions_[shot.player]->shots.shot_resolved(shot); }
  void tick_finished(std::int64_t tick, const EntityTable& table) override;  ///< Stores the true positions.
  void snapshot_published(std::int64_t number) override {
    presence_.snapshot_published();
    snapshot_number_ = number;
  }
  void view_chosen(std::uint32_t player, const ViewUpdate& view, const EntityTable& table) override;
  void snapshot_sent(std::uint32_t player, std::int64_t number, const SentSnapshot& sent) override {
    sessions_[player]->snapshots.sent(number, sent);
  }

  void command_predicted(std::uint32_t player, Nanos now_ns, const PredictedCommand& command) override;
  void commands_sent(std::uint32_t player, std::int64_t first, std::int64_t next_first, bool arrives) override {
    observer_.commands(player).sent(first, next_first, arrives);
  }
  void own_state_sent(std::uint32_t player, bool arrives) override {
    if (recorder_.measuring) recorder_.metrics(player).ratio("states_lost").count(!arrives);
  }
  void snapshot_arrived(std::uint32_t player, Nanos now_ns, std::int64_t number) override {
    sessions_[player]->snapshots.arrived(now_ns, number);
  }
  void snapshot_refused(std::uint32_t player,
                        DecodeResult reason) override;  ///< Counts a discarded snapshot packet under its reason.
  void round_trip_estimated(std::uint32_t player, Nanos round_trip_ns) override {
    recorder_.add_round_trip(player, round_trip_ns);
  }
  void reconciled(std::uint32_t player, Nanos now_ns, const Reconciliation& reconciliation) override;
  void frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame) override;

 private:
  /// The observer's state for one player, from when it joins until it leaves.
  struct Session {
    Nanos measured_from_ns;           ///< When the player joined, or the end of the warm-up if that is later.
    BothWays<SilenceMeter> silences;  ///< Times the gaps between received packets, in each direction.
    ShotObserver shots;
    SnapshotObserver snapshots;
    CauseFinder causes;
    PredictedEntities others;        ///< Measures the client's prediction of entities other than its own player.
    Ring<Nanos> unshown_ns{};        ///< The sampling time of each command that no frame has shown yet.
    std::int64_t first_unshown = 0;  ///< The number of the first command in `unshown_ns`.
    Ratio entities_in_view{};
    Ring<PathPoint> unplaced_points{};
  };
  struct Correction {
    std::uint32_t player = 0;
    Nanos time_ns = 0;
    Vec3 moved;
    Explanation why;
  };

  void end_silence(std::uint32_t player, Direction direction, Nanos now_ns) {
    sessions_[player]->silences[direction].end_gap(now_ns, recorder_.metrics(player).silence(direction));
  }
  void place_points(std::uint32_t player, Nanos before_ns);  ///< Passes points of its path to `worst_moments_`.

  Recorder& recorder_;
  const Scenario& scenario_;
  bool finds_causes_;
  Watcher* extra_watcher_;                 ///< A second receiver of the main events, or null.
  Observer observer_{recorder_};           ///< Computes the metrics that simulated and real games have in common.
  CauseContext cause_context_;             ///< What the players' CauseFinders share.
  FrameObserver frames_;                   ///< Compares what clients draw with the true positions.
  PresenceObserver presence_;              ///< Counts the entities that a client should draw but does not.
  MessageObserver messages_{recorder_};    ///< Measures the delivery of the scenario's messages.
  WorstMoments worst_moments_{recorder_};  ///< Keeps the largest corrections, with the path around each.
  PerSlice<std::vector<Correction>> unranked_;
  std::int64_t snapshot_number_ = -1;
  std::vector<std::unique_ptr<Session>> sessions_;  ///< By player. Null while the player is not in the game.
  std::vector<EffectMask> effects_in_tick_;  ///< By player: its one-time effects, such as sounds, in this host tick.
  bool has_predicted_kinds_ = std::ranges::any_of(scenario_.schema.kinds, &Kind::predicted);
};

}  // namespace netplay
