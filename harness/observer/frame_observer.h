#pragma once

#include "harness/netcode/clocks.h"
#include "harness/observer/ground_truth.h"
#include "harness/observer/input_history.h"
#include "harness/observer/observer.h"
#include "harness/observer/timed_path.h"
#include "harness/wire/protocol.h"

namespace netplay {

/// Measures simulated frames: the error of each drawn entity, and the frames that extrapolate (unbuffered) or freeze.
class FrameObserver {
 public:
  FrameObserver(Recorder& recorder, ViewComparer& views, const Protocol& protocol);

  GroundTruth& truth() { return truth_; }  ///< The history of the host's true positions.
  InputHistory& inputs() { return inputs_; }
  void tick_finished(std::int64_t tick, const EntityTable& table);  ///< Stores the truth, and measures what waited.
  void catch_up();  ///< Measures the samples whose truth is now known. A frozen host leaves many at the end of a run.
  /// Under client authority. Other threads read the player's path meanwhile, so it gets the position at the next tick.
  void record_owner_position(std::uint32_t player, Nanos time_ns, const Vec3& position) {
    viewers_[player].own_positions.emplace_back(time_ns, position);
  }
  void frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame);  ///< Records view lag and errors.

 private:
  /// One entity in one frame.
  struct Sample {
    std::uint32_t viewer = 0;  ///< The player whose client drew the entity.
    Seen seen;
    bool by_owner = false;        ///< The entity's own client has authority over it, so `owner_paths_` has the truth.
    Nanos moment_ns = 0;          ///< The moment drawn, in true time.
    std::optional<Nanos> age_ns;  ///< The age of the viewer's newest state of it, unless that is already recorded.
    std::optional<Quat> rotation;
  };

  struct Viewer {
    std::size_t sampled_player_index = 0;  ///< The index in `seen` that was last used for input_to_screen.
    /// Samples of a moment that is still in the future, as with no interpolation delay or a fast clock.
    Ring<Sample> deferred;
    std::vector<std::pair<Nanos, Vec3>> own_positions;
  };

  void measure_deferred(Ring<Sample>& deferred);
  /// Records the view lag, and whether the frame was unbuffered or frozen. It counts as `weight` samples.
  void count_playback(std::uint32_t player, Nanos lag_ns, Playback playback, std::size_t weight);
  void measure_lag_and_error_of_relayed_players(std::uint32_t player, Nanos now_ns, const Frame& frame);
  /// If a lost part of a split snapshot had 30% of the entities from index `first` on, the frame is 30% unbuffered.
  void count_missing_parts(std::uint32_t player, const Frame& frame, std::size_t first, std::size_t weight);
  /// Compares the interpolated entities of `frame.seen`, from index `first` on, with their true positions on the host.
  void measure_host_entities(std::uint32_t player, Nanos now_ns, const Frame& frame, std::size_t first);
  /// Does that for the entities from `first` to below `end`, which are of one kind that has no rotation.
  void measure_kind(std::uint32_t player, Nanos now_ns, const Frame& frame, GroundTruth::Between between,
                    std::size_t first, std::size_t end);
  /// Records the time from another player's input until this frame shows it. Each frame samples one player, in turn.
  void measure_input_to_screen(std::uint32_t player, Nanos now_ns, const Frame& frame);
  void record_age_now(Sample& sample);               ///< Records its update age, whether or not the entity moves.
  bool lacks_truth_yet(const Sample& sample) const;  ///< Whether the true path has not yet reached the moment drawn.
  void measure_or_defer(const Sample& sample);       ///< Calls `compare_with_truth` now, or once the truth is known.
  void compare_with_truth(const Sample& sample);     ///< Records a drawn entity's errors in position and rotation.

  Recorder& recorder_;
  ViewComparer& views_;
  const Protocol& protocol_;
  GroundTruth truth_{recorder_.scenario};
  InputHistory inputs_{recorder_.scenario};
  std::vector<TimedPath> owner_paths_;  ///< Under client authority: each player's true path, from its own client.
  std::vector<LocalClock> clocks_;      ///< Each player's clock, to convert its timestamps to true time.
  std::vector<Viewer> viewers_;
};

}  // namespace netplay
