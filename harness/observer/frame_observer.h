#pragma once

#include "harness/netcode/clocks.h"
#include "harness/observer/ground_truth.h"
#include "harness/observer/observer.h"
#include "harness/observer/timed_path.h"
#include "harness/wire/protocol.h"

namespace netplay {

/// Measures simulated frames: it gives ViewComparer the true position of each drawn entity, and counts the unbuffered
/// and frozen frames.
class FrameObserver {
 public:
  FrameObserver(Recorder& recorder, ViewComparer& views, const Protocol& protocol);

  GroundTruth& truth() { return truth_; }
  void tick_finished(std::int64_t tick, const EntityTable& table);
  void owner_moved(std::uint32_t player, Nanos time_ns, const Vec3& position) {
    owner_paths_[player].record(time_ns, position);
  }
  void frame_drawn(std::uint32_t player, Nanos now_ns, const Frame& frame);

 private:
  /// One entity in one frame.
  struct Sample {
    std::uint32_t viewer = 0;
    Seen seen;
    bool moved = false;
    bool by_owner = false;  ///< A relayed player, which is compared with `owner_paths_`.
    Nanos moment_ns = 0;    ///< The moment drawn, in true time.
    Nanos age_ns = 0;       ///< The age of the newest state that the viewer has of it.
    std::optional<Quat> rotation;
  };

  void count_playback(std::uint32_t player, Nanos lag_ns, Playback playback, std::size_t weight);
  void measure_relayed_players(std::uint32_t player, Nanos now_ns, const Frame& frame);
  void count_missing_parts(std::uint32_t player, const Frame& frame, std::size_t first, std::size_t weight);
  void measure_host_entities(std::uint32_t player, Nanos now_ns, const Frame& frame, std::size_t first);
  /// Measures consecutive entities of the same kind and update age as one batch. Returns the index after the last one.
  std::size_t measure_batch(std::uint32_t player, Nanos now_ns, const Frame& frame, GroundTruth::Between between,
                            std::size_t first);
  void measure_input_to_screen(std::uint32_t player, Nanos now_ns, const Frame& frame,
                               const GroundTruth::Between& between);
  bool is_future(const Sample& sample) const;
  void measure_or_defer(const Sample& sample);
  void measure(const Sample& sample);

  Recorder& recorder_;
  ViewComparer& views_;
  const Protocol& protocol_;
  GroundTruth truth_{recorder_.scenario};
  /// Under client authority, a player's true position is the one on its own client.
  std::vector<TimedPath> owner_paths_;
  std::vector<LocalClock> clocks_;
  std::vector<std::size_t> next_watched_;
  std::vector<Nanos> shown_input_delays_ns_;  ///< For each viewer: the input delay of the player that it last sampled.
  /// Samples of a moment that is still in the future, as with no interpolation delay or a fast clock.
  Ring<Sample> deferred_;
};

}  // namespace netplay
