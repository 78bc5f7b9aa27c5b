#include "harness/probe/probed_views.h"

#include "harness/probe/lag_fit.h"
#include "harness/probe/probe_log.h"

namespace netplay {
namespace {

constexpr Nanos kStretch = 250 * kMillisecond;
constexpr std::size_t kMostInStretch = 64;
constexpr Nanos kWaitForTruth = kMostDisorder + kMostLead;
constexpr std::size_t kMostWaitingDraws = std::size_t{1} << 20U;
constexpr double kMostRoundingMetres = 0.1;

}  // namespace

ProbedViews::Entity& ProbedViews::entity_of(const Probe& probe) {
  Entity& entity = entities_[probe.entity];
  if (entities_.size() > kMaxEntities) throw InputError("over the limit of {} entities at once", kMaxEntities);
  entity.last_named_ns = probe.time_ns;
  return entity;
}

void ProbedViews::take_state(const Probe& probe) {
  Entity& entity = entity_of(probe);
  const std::string_view kind = probe.kind.empty() ? "entity" : std::string_view(probe.kind);
  entity.kind = static_cast<std::size_t>(std::ranges::find(kinds_, kind) - kinds_.begin());
  if (entity.kind == kMaxKinds) throw InputError("over the limit of {} kinds", kMaxKinds);
  if (entity.kind == kinds_.size()) kinds_.emplace_back(kind);
  entity.path.record(probe.time_ns, probe.position);
}

void ProbedViews::take_draw(std::uint32_t client, const Probe& probe) {
  if (waiting_.size() == kMostWaitingDraws) measure_oldest();
  waiting_.push_back({client, &entity_of(probe), {probe.time_ns, probe.position}, probe.shown_ns});
  if (!probe.shown_ns) return;
  const std::pair frame{probe.time_ns, probe.time_ns - *probe.shown_ns};
  if (std::exchange(last_frames_[client], frame) != frame)
    recorder_.metrics(client).spread("view_lag").add(to_millis(frame.second));
}

void ProbedViews::catch_up(Nanos now_ns) {
  while (!waiting_.empty() && waiting_.front().drawn.time_ns < now_ns - kWaitForTruth) measure_oldest();
  // In order of name, since sums depend on the order of their terms.
  std::map<std::string_view, Entity*> unfinished;
  const auto has_ended = [&](const auto& track) {
    return !track.second.stretch.empty() && track.second.stretch.back().time_ns < now_ns - kWaitForTruth - kSecond;
  };
  for (auto& [name, entity] : entities_)
    if (std::ranges::any_of(entity.tracks, has_ended)) unfinished.emplace(name, &entity);
  for (const auto& [name, entity] : unfinished)
    for (const auto& track : entity->tracks)
      if (has_ended(track)) measure_stretch(track.first, *entity);
  std::erase_if(entities_, [&](const auto& named) { return named.second.last_named_ns < now_ns - kKeptPath; });
}

void ProbedViews::measure_oldest() {
  const Draw draw = waiting_.front();
  waiting_.pop_front();
  Entity& entity = *draw.entity;
  if (entity.path.points().empty()) {
    ++recorder_.measurements.count(Count::kDrawsWithoutState);
  } else if (draw.shown_ns) {
    measure_error(draw.client, entity, draw.drawn.position, *draw.shown_ns);
  } else {
    std::vector<Stamped>& stretch = entity.tracks[draw.client].stretch;
    if (stretch.size() == kMostInStretch || (stretch.size() > 2 && draw.drawn.time_ns > stretch[0].time_ns + kStretch))
      measure_stretch(draw.client, entity);
    stretch.push_back(draw.drawn);
  }
}

void ProbedViews::measure_stretch(std::uint32_t client, Entity& entity) {
  Track& track = entity.tracks[client];
  const std::optional<FittedLag> fit = fit_lag(entity.path, track.stretch, track.lag_ns.value_or(0));
  // An entity at rest says nothing of lag, unless it is drawn so long after it has left, as by a client that froze.
  const bool tells_lag = fit && (!fit->is_least || fit->lag_ns > track.lag_ns.value_or(kSecond) + kStretch / 2);
  if (tells_lag) recorder_.metrics(client).spread("view_lag").add(to_millis(fit->lag_ns), track.stretch.size());
  if (fit && !fit->is_least) track.lag_ns = fit->lag_ns;
  // What is drawn at rest is held to the lag that it had while it moved, so that a freeze shows as an error.
  const auto needs_lag = [&](Nanos time_ns) {
    return entity.path.at(time_ns).value_or(TimedPath::Point()).is_moving();
  };
  for (const Stamped& drawn : track.stretch)
    if (track.lag_ns || tells_lag || !needs_lag(drawn.time_ns))
      measure_error(client, entity, drawn.position, drawn.time_ns - track.lag_ns.value_or(0));
  track.stretch.clear();
}

void ProbedViews::measure_error(std::uint32_t client, Entity& entity, const Vec3& position, Nanos shown_ns) {
  Track& track = entity.tracks[client];
  const bool moved = std::exchange(track.last_position, position).value_or(position) != position;
  if (const std::optional<TimedPath::Point> real = entity.path.at(shown_ns)) {
    const bool moves = moved || real->is_moving();
    if (moves || !track.still_since_ns) track.still_since_ns = shown_ns;
    const double error_m = distance(position, real->position);
    if (moves) recorder_.measurements.clients[client].kind(kinds_[entity.kind]).remote_error_m.add(error_m);
    // Probes give no update_age, so a lost last update would otherwise show nowhere.
    if (error_m > kMostRoundingMetres && shown_ns > *track.still_since_ns + kSecond)
      ++recorder_.measurements.count(Count::kMisplacedRests);
  } else {
    ++recorder_.measurements.count(Count::kDrawsWithoutState);
  }
  if (shown_ns < entity.path.points().back().time_ns - kKeptPath) ++recorder_.measurements.count(Count::kUnmeasured);
}

}  // namespace netplay
