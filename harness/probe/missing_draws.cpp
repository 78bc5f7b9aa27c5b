#include "harness/probe/missing_draws.h"

namespace netplay {
namespace {

/// The positions that are compared can be a tick apart.
constexpr double kToleranceMetres = 1;
/// A player may be carrying or driving an entity that is this close.
constexpr double kReachMetres = 5;
constexpr double kFarAway = std::numeric_limits<double>::infinity();

/// How far clients see the entities of one kind at one moment.
struct ViewRange {
  double farthest_drawn_m = 0;
  double farthest_m = 0;

  /// The distance within which any interest management must show an entity. A radius may have hysteresis. A grid of 3
  /// by 3 cells shows an entity that is 2.8 cells away diagonally, but can hide one that is 1 cell away.
  double surely_visible_m() const {
    const bool hides_far_ones = farthest_m > farthest_drawn_m + kToleranceMetres;
    return farthest_drawn_m * (hides_far_ones ? 1.0 / 3 : 0.8);
  }
};

struct Viewer {
  std::uint32_t client = 0;
  Vec3 position;
  std::optional<std::string_view> own_entity{};  ///< The entity that is this client's player, if known.
  const MissingDraws::Entity* player = nullptr;
  std::size_t drawn_count = 0;
};

std::optional<std::string_view> entity_at(const Vec3& position, const std::vector<MissingDraws::Entity>& entities) {
  const auto distance_m = [&](const MissingDraws::Entity& entity) { return distance(position, entity.position); };
  const auto nearest = std::ranges::min_element(entities, {}, distance_m);
  if (nearest == entities.end() || distance_m(*nearest) > kToleranceMetres) return std::nullopt;
  return nearest->name;
}

double distance_to_nearest_m(const std::vector<Viewer>& viewers, const Vec3& position) {
  double nearest_m = kFarAway;
  for (const Viewer& viewer : viewers) nearest_m = std::min(nearest_m, distance(viewer.position, position));
  return nearest_m;
}

void note_where_it_appeared(const MissingDraws::Entity& entity, const std::vector<Viewer>& viewers) {
  const double nearest_m = distance_to_nearest_m(viewers, *entity.appeared_at);
  for (const Viewer& viewer : viewers)
    if (distance(viewer.position, *entity.appeared_at) <= nearest_m + kToleranceMetres)
      (*entity.sightings)[viewer.client].spawned_near_own_player = true;
}

/// Decides what each client should draw at one moment.
class ClientViews {
 public:
  using Entity = MissingDraws::Entity;

  ClientViews(Nanos now_ns, std::vector<Viewer> viewers, const std::vector<Entity>& entities)
      : now_ns_(now_ns), viewers_(std::move(viewers)) {
    for (const Entity& entity : entities) {
      ViewRange& range = ranges_[entity.kind];
      for (Viewer& viewer : viewers_) {
        const double distance_m = distance(viewer.position, entity.position);
        range.farthest_m = std::max(range.farthest_m, distance_m);
        if (viewer.own_entity == entity.name) viewer.player = &entity;
        if (!draws(viewer, entity)) continue;
        range.farthest_drawn_m = std::max(range.farthest_drawn_m, distance_m);
        ++viewer.drawn_count;
      }
    }
  }

  /// Returns the clients that should draw the entity but do not.
  std::vector<std::uint32_t> clients_missing(const Entity& entity) const {
    const double visible_m = ranges_.at(entity.kind).surely_visible_m();
    const double nearest_m = distance_to_nearest_m(viewers_, entity.position);
    const auto owner = std::ranges::find(viewers_, &entity, &Viewer::player);
    std::vector<std::uint32_t> clients;
    for (const Viewer& viewer : viewers_) {
      const double distance_m = distance(viewer.position, entity.position);
      // A client prints no `draw` for what it predicts: its own player and rockets, and what it carries or drives.
      const MissingDraws::Sighting sighting = sighting_of(viewer, entity);
      const bool is_nearest = distance_m <= nearest_m + kToleranceMetres;
      const bool may_own_it = sighting.last_drawn_ns == -kNever
                                  ? is_nearest || (sighting.spawned_near_own_player && owner == viewers_.end())
                                  : is_nearest && distance_m < kReachMetres;
      // A client that draws nothing at all gets the finding stopped_drawing instead.
      if (may_own_it || viewer.drawn_count == 0 || draws(viewer, entity)) continue;
      const bool has_player = viewer.player != nullptr;
      const bool draws_only_itself = has_player && viewer.drawn_count == 1 && draws(viewer, *viewer.player);
      // If A sees B, then B should see A. A must be moving, because a dead player sees others who do not see it.
      const bool is_seen_by_it =
          has_player && entity.is_moving && owner != viewers_.end() && draws(*owner, *viewer.player);
      if (draws_only_itself || is_seen_by_it || distance_m < visible_m) clients.push_back(viewer.client);
    }
    return clients;
  }

 private:
  static MissingDraws::Sighting sighting_of(const Viewer& viewer, const Entity& entity) {
    const auto found = entity.sightings->find(viewer.client);
    return found != entity.sightings->end() ? found->second : MissingDraws::Sighting();
  }
  bool draws(const Viewer& viewer, const Entity& entity) const {
    return sighting_of(viewer, entity).last_drawn_ns >= now_ns_ - MissingDraws::kDrawLifetime;
  }

  Nanos now_ns_;
  std::vector<Viewer> viewers_;
  std::map<std::size_t, ViewRange> ranges_;  ///< Keyed by entity kind.
};

}  // namespace

void MissingDraws::sample(Nanos now_ns, std::vector<Entity> entities) {
  const Nanos last_sample_ns = std::exchange(last_sample_ns_, now_ns);
  // Sorting makes ties deterministic: which entity is taken for a player, and which of several equal gaps is named.
  std::ranges::sort(entities, {}, [](const Entity& entity) { return std::pair(!entity.is_drawn, entity.name); });
  std::vector<Viewer> viewers;
  for (const auto& [client, place] : players_)
    if (place.time_ns >= now_ns - kSecond)
      viewers.push_back({client, place.position, entity_at(place.position, entities)});
  std::erase_if(entities, [&](const Entity& entity) {
    return !entity.is_drawn &&
           std::ranges::find(viewers, std::optional(entity.name), &Viewer::own_entity) == viewers.end();
  });

  for (const Entity& entity : entities)
    if (entity.appeared_at) note_where_it_appeared(entity, viewers);

  const ClientViews views(now_ns, std::move(viewers), entities);
  for (const Entity& entity : entities) {
    for (const std::uint32_t client : views.clients_missing(entity)) {
      Sighting& sighting = (*entity.sightings)[client];
      if (sighting.missing.until_ns != last_sample_ns)
        sighting.missing.from_ns = sighting.last_drawn_ns > now_ns - kSecond ? sighting.last_drawn_ns : now_ns;
      sighting.missing.until_ns = now_ns;
      evidence_.add_gap(client, Gap::kEntityDraws, sighting.missing, quote(entity.name));
    }
  }
}

}  // namespace netplay
