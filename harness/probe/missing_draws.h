#pragma once

#include <map>

#include "harness/observer/timed_path.h"
#include "harness/probe/evidence_check.h"

namespace netplay {

/// Finds entities that a client should draw but does not: those that another client draws, and moving players. Probes
/// do not say what a client should see, so this skips what interest management may hide or the client may own.
class MissingDraws {
 public:
  struct Sighting {  ///< The history of one entity on one client's screen.
    Nanos last_drawn_ns = -kNever;
    bool spawned_near_own_player = false;  ///< The entity spawned nearest this client's player, like its rocket.
    Window missing{-kNever, -kNever};      ///< The latest continuous time for which the entity was missing.
  };
  struct Entity {  ///< An entity that the server has now, and that moves or is drawn by some client.
    std::string_view name;
    std::size_t kind = 0;
    Vec3 position;
    bool is_drawn = false;   ///< Some client has drawn the entity within kDrawLifetime.
    bool is_moving = false;  ///< The entity's position differs from that of 1 s ago.
    /// The entity's position up to 1 s ago. It is set only in the first sample in which the entity is drawn.
    std::optional<Vec3> appeared_at;
    std::map<std::uint32_t, Sighting>* sightings = nullptr;  ///< Keyed by client.
  };
  static constexpr Nanos kDrawLifetime = EvidenceCheck::kMinPause;  ///< How long a draw counts as still on the screen.

  explicit MissingDraws(EvidenceCheck& evidence) : evidence_(evidence) {}

  /// Records where the server has the client's own player.
  void place_player(std::uint32_t client, const TimedPosition& place) { players_[client] = place; }
  /// Checks every client's view at one moment, and reports gaps to the EvidenceCheck. Call it a few times a second.
  void sample(Nanos now_ns, std::vector<Entity> entities);

 private:
  EvidenceCheck& evidence_;
  std::map<std::uint32_t, TimedPosition> players_;  ///< By client: where the server last had its player.
  Nanos last_sample_ns_ = 0;                        ///< The time of the latest call to `sample`.
};

}  // namespace netplay
