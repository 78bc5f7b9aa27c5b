#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "harness/observer/observer.h"
#include "harness/probe/missing_draws.h"
#include "harness/probe/probe.h"

namespace netplay {

/// Adds an entity's speed between two positions, in m/s, if it moved and the positions are 1 ms to 1 s apart.
void add_speed(Histogram& speeds, const TimedPosition& earlier, const TimedPosition& later);

/// Matches each `draw` probe to the entity's true position from the `state` probes, and gives both to ViewComparer.
class ProbedViews {
 public:
  struct ClientDraws {                                  ///< What is known about one client's `draw` probes.
    std::uint64_t all = 0;                              ///< How many `draw` probes were in the measured time.
    std::uint64_t without_state = 0;                    ///< How many `draw` probes match no `state` probe.
    std::optional<Nanos> unlikely_lag_ns;               ///< The first `t` minus `shown` that was too large to be a lag.
    std::optional<std::pair<Nanos, Nanos>> last_frame;  ///< The time and the lag of the last frame.
  };

  ProbedViews(Recorder& recorder, ViewComparer& views, EvidenceCheck& evidence)
      : recorder_(recorder), views_(views), evidence_(evidence), missing_draws_(evidence) {}

  /// Adds a `state` probe's position to its entity's true path. Throws InputError for too many entities or kinds.
  void take_state(const Probe& probe);
  void take_draw(std::uint32_t client, const Probe& probe);    ///< Queues a draw until the true path is known.
  void take_apply(std::uint32_t client, const Probe& probe) {  ///< Notes where the server has the client's player.
    missing_draws_.place_player(client, {probe.time_ns, probe.position});
  }
  /// Measures the draws whose `state` probes are due, looks for missing draws, and forgets entities that are long gone.
  void catch_up(Nanos now_ns);
  /// Whether the only entity seems to be the client's own player, so that it has nothing to draw.
  bool is_alone(std::uint32_t client) const;

  /// Gives the client's measurements an entry for every entity kind, sorted by name. Call it after the last draw.
  void complete_kinds(std::uint32_t client);
  ClientDraws& draws_of(std::uint32_t client);         ///< Adds an empty entry if the client is new.
  const Histogram& speeds() const { return speeds_; }  ///< Of all moving entities, in m/s.

 private:
  static constexpr Nanos kPathHistory = 10 * kSecond;  ///< How long true paths and unused entities are kept.

  struct Track {  ///< How one client draws one entity.
    std::optional<TimedPosition> last_drawn;
    std::vector<TimedPosition> stretch;  ///< Consecutive draws without `shown`, for which one lag will be fitted.
    std::optional<Nanos> lag_ns;         ///< The last reliable estimate of how far in the past it is drawn.
    std::optional<Gap> gap;              ///< The fault that all recent draws have had, since `gap_since_ns`.
    Nanos gap_since_ns = 0;
    Nanos moved_ns = 0;      ///< When it was last drawn in a new place, or was truly at rest.
    TimedPosition frozen;    ///< Since when it has been drawn in about this place, far from its true one.
    int moves_in_a_row = 2;  ///< How many draws have moved it since it was last frozen. It stops at 2.
  };
  struct Entity {  ///< One entity that the probes name: its true path, and how each client draws it.
    std::string_view name;
    std::size_t kind = 0;
    Nanos last_named_ns = 0;  ///< When any probe last named the entity.
    Nanos last_drawn_ns = -kNever;
    bool was_sampled_as_drawn = false;      ///< MissingDraws has already been told that some client draws it.
    TimedPath path{kPathHistory};           ///< The entity's true path, from the `state` probes.
    std::map<std::uint32_t, Track> tracks;  ///< Both maps are keyed by client.
    std::map<std::uint32_t, MissingDraws::Sighting> sightings;
  };
  struct Draw {  ///< One `draw` probe that waits to be measured.
    std::uint32_t client = 0;
    Entity* entity = nullptr;
    TimedPosition drawn;
    std::optional<Nanos> shown_ns;  ///< The server time that the frame shows. If empty, the lag is fitted.
  };

  Entity& entity_of(const Probe& probe);      ///< Finds or adds the entity that the probe names.
  void add_kinds(std::uint32_t client);       ///< Adds any new entity kinds to the client's measurements.
  void look_for_missing_draws(Nanos now_ns);  ///< Gives `missing_draws_` the entities that move or are drawn now.
  /// Removes the oldest waiting draw and measures its error. One without `shown` joins its track's `stretch` instead.
  void measure_oldest();
  /// Estimates how far in the past the client drew the track's `stretch` of draws. Records that view lag and each
  /// draw's position error, and empties the stretch.
  void fit_lag_and_measure_stretch(std::uint32_t client, Entity& entity);
  /// Records the distance from a drawn position to the true one at the server time `shown_ns`. Reports a gap if the
  /// entity keeps having no true position, or keeps being drawn in the wrong place while at rest.
  void measure_error(std::uint32_t client, Entity& entity, const TimedPosition& drawn, Nanos shown_ns);
  /// Counts a draw of an entity that was moving at the moment shown, for `frames_frozen`.
  void count_moving_draw(std::uint32_t client, Track& track, Nanos now_ns, bool has_moved);
  void report_if_frozen(std::uint32_t client, Entity& entity, const TimedPosition& drawn, Nanos frame_ns);

  Recorder& recorder_;
  ViewComparer& views_;
  EvidenceCheck& evidence_;
  MissingDraws missing_draws_;
  std::vector<std::string> kinds_;  ///< The names of the entity kinds, in order of first appearance.
  std::unordered_map<std::string, Entity> entities_;
  const Entity* lone_entity_ = nullptr;  ///< The server's only entity, if no client draws it. Otherwise null.
  std::deque<Draw> waiting_;             ///< The draws whose `state` probes may not have arrived yet, oldest first.
  std::vector<ClientDraws> client_draws_;
  Histogram speeds_;  ///< The speeds of all moving entities, in m/s, from their `state` probes.
};

}  // namespace netplay
