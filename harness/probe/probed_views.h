#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "harness/observer/recorder.h"
#include "harness/observer/timed_path.h"
#include "harness/probe/probe.h"

namespace netplay {

/// Compares `draw` probes with the paths that `state` probes give.
class ProbedViews {
 public:
  explicit ProbedViews(Recorder& recorder) : recorder_(recorder) {}

  /// These throw InputError past the limits on entities and kinds.
  void take_state(const Probe& probe);
  void take_draw(std::uint32_t client, const Probe& probe);
  /// Measures the draws whose truth must have come by now, and forgets entities that are long gone.
  void catch_up(Nanos now_ns);

  const std::vector<std::string>& kinds() const { return kinds_; }

 private:
  static constexpr Nanos kKeptPath = 10 * kSecond;

  /// One entity on one screen.
  struct Track {
    std::optional<Vec3> last_position;
    std::optional<Nanos> still_since_ns;
    std::vector<Stamped> stretch;  ///< Draws that wait for their lag to be fitted.
    std::optional<Nanos> lag_ns;
  };
  struct Entity {
    std::size_t kind = 0;
    Nanos last_named_ns = 0;
    TimedPath path{kKeptPath};
    std::map<std::uint32_t, Track> tracks;  ///< By client.
  };
  struct Draw {
    std::uint32_t client = 0;
    Entity* entity = nullptr;
    Stamped drawn;
    std::optional<Nanos> shown_ns;
  };

  Entity& entity_of(const Probe& probe);
  void measure_oldest();
  void measure_stretch(std::uint32_t client, Entity& entity);
  void measure_error(std::uint32_t client, Entity& entity, const Vec3& position, Nanos shown_ns);

  Recorder& recorder_;
  std::vector<std::string> kinds_;
  std::unordered_map<std::string, Entity> entities_;
  std::deque<Draw> waiting_;
  /// By client: the time and the lag of its last frame.
  std::map<std::uint32_t, std::pair<Nanos, Nanos>> last_frames_;
};

}  // namespace netplay
