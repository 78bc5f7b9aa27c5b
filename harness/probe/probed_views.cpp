#include "harness/probe/probed_views.h"

#include "harness/probe/lag_fit.h"
#include "harness/probe/probe_log.h"

namespace netplay {
namespace {

constexpr double kMinMissedMetres = 1;  ///< No rounding in snapshots hides a move this long.
constexpr Nanos kFitWindow = 250 * kMillisecond;
constexpr std::size_t kMaxDrawsPerFit = 64;
constexpr Nanos kWaitForTruth = kMaxDisorder + kMaxLead;
constexpr std::size_t kMaxWaitingDraws = std::size_t{1} << 20U;
/// A `shown` that is further than this from its `t` is on another clock.
constexpr Nanos kMaxPlausibleLag = 60 * kSecond;

}  // namespace

void add_speed(Histogram& speeds, const TimedPosition& earlier, const TimedPosition& later) {
  const Nanos step_ns = later.time_ns - earlier.time_ns;
  if (step_ns >= kMillisecond && step_ns <= kSecond && earlier.position != later.position)
    speeds.add(distance(earlier.position, later.position) / to_seconds(step_ns));
}

ProbedViews::ClientDraws& ProbedViews::draws_of(std::uint32_t client) {
  if (client >= client_draws_.size()) client_draws_.resize(client + 1);
  return client_draws_[client];
}

void ProbedViews::add_kinds(std::uint32_t client) {
  std::vector<KindSamples>& kinds = recorder_.measurements.clients[client].kinds;
  while (kinds.size() < kinds_.size()) kinds.push_back({kinds_[kinds.size()]});
}

void ProbedViews::complete_kinds(std::uint32_t client) {
  add_kinds(client);
  std::ranges::sort(recorder_.measurements.clients[client].kinds, {}, &KindSamples::name);
}

bool ProbedViews::is_alone(std::uint32_t client) const {
  return lone_entity_ != nullptr && !lone_entity_->tracks.contains(client);
}

ProbedViews::Entity& ProbedViews::entity_of(const Probe& probe) {
  auto& [name, entity] = *entities_.try_emplace(probe.entity).first;
  entity.name = name;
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
  if (recorder_.measuring && !entity.path.points().empty())
    add_speed(speeds_, entity.path.points().back(), {probe.time_ns, probe.position});
  entity.path.record(probe.time_ns, probe.position);
  for (const Gap gap : {Gap::kEntityStates, Gap::kEntityDraws, Gap::kEntityRest, Gap::kEntityMoves, Gap::kEntityPath})
    evidence_.require(gap);
}

void ProbedViews::take_draw(std::uint32_t client, const Probe& probe) {
  if (waiting_.size() == kMaxWaitingDraws) measure_oldest();
  ClientDraws& draws = draws_of(client);
  Draw& draw = waiting_.emplace_back(Draw{client, &entity_of(probe), {probe.time_ns, probe.position}, probe.shown_ns});
  draw.entity->last_drawn_ns = draw.entity->sightings[client].last_drawn_ns = probe.time_ns;
  ++draws.all;
  if (!probe.shown_ns) return;
  const Nanos lag_ns = probe.time_ns - *probe.shown_ns;
  if (std::abs(lag_ns) > kMaxPlausibleLag) {
    draw.shown_ns.reset();
    if (!draws.unlikely_lag_ns) draws.unlikely_lag_ns = lag_ns;
  } else if (const std::pair frame{probe.time_ns, lag_ns}; std::exchange(draws.last_frame, frame) != frame) {
    views_.add_view_lag(client, lag_ns);
  }
}

void ProbedViews::catch_up(Nanos now_ns) {
  while (!waiting_.empty() && waiting_.front().drawn.time_ns < now_ns - kWaitForTruth) measure_oldest();
  // Entities are measured in order of name, because a floating-point sum depends on the order of its terms.
  std::map<std::string_view, Entity*> unfinished;
  const auto has_ended = [&](const auto& track) {
    return !track.second.stretch.empty() && track.second.stretch.back().time_ns < now_ns - kWaitForTruth - kSecond;
  };
  for (auto& [name, entity] : entities_)
    if (std::ranges::any_of(entity.tracks, has_ended)) unfinished.emplace(name, &entity);
  for (const auto& [name, entity] : unfinished)
    for (const auto& track : entity->tracks)
      if (has_ended(track)) fit_lag_and_measure_stretch(track.first, *entity);
  std::erase_if(entities_, [&](const auto& named) { return named.second.last_named_ns < now_ns - kPathHistory; });
  const auto exists = [&](const auto& named) { return !named.second.path.is_future(now_ns - kSecond); };
  const auto first = std::ranges::find_if(entities_, exists);
  const bool is_lone = first != entities_.end() && std::none_of(std::next(first), entities_.end(), exists);
  lone_entity_ = is_lone && first->second.last_drawn_ns < now_ns - kSecond ? &first->second : nullptr;
  look_for_missing_draws(now_ns);
}

void ProbedViews::look_for_missing_draws(Nanos now_ns) {
  std::vector<MissingDraws::Entity> candidates;
  for (auto& [name, entity] : entities_) {
    if (entity.path.is_future(now_ns - kSecond)) continue;
    const Vec3& position = entity.path.points().back().position;
    const bool is_drawn = entity.last_drawn_ns >= now_ns - MissingDraws::kDrawLifetime;
    const std::optional<TimedPath::Point> point = entity.path.at(now_ns - kSecond);
    const Vec3 earlier = point ? point->position : entity.path.points().front().position;
    const bool is_new = is_drawn && !std::exchange(entity.was_sampled_as_drawn, true);
    if (is_drawn || earlier != position)
      candidates.push_back({name, entity.kind, position, is_drawn, earlier != position,
                            is_new ? std::optional(earlier) : std::nullopt, &entity.sightings});
  }
  missing_draws_.sample(now_ns, std::move(candidates));
}

void ProbedViews::measure_oldest() {
  const Draw draw = waiting_.front();
  waiting_.pop_front();
  Entity& entity = *draw.entity;
  if (draw.shown_ns || entity.path.points().empty()) {
    measure_error(draw.client, entity, draw.drawn, draw.shown_ns.value_or(0));
  } else {
    std::vector<TimedPosition>& stretch = entity.tracks[draw.client].stretch;
    if (stretch.size() == kMaxDrawsPerFit ||
        (stretch.size() > 2 && draw.drawn.time_ns > stretch[0].time_ns + kFitWindow))
      fit_lag_and_measure_stretch(draw.client, entity);
    stretch.push_back(draw.drawn);
  }
}

void ProbedViews::fit_lag_and_measure_stretch(std::uint32_t client, Entity& entity) {
  Track& track = entity.tracks[client];
  const std::optional<FittedLag> fit = fit_lag(entity.path, track.stretch, track.lag_ns.value_or(0));
  // An entity at rest gives no lag, unless it is still drawn there long after it moved on, as when a client freezes.
  const bool gives_lag = fit && (!fit->is_lower_bound || fit->lag_ns > track.lag_ns.value_or(kSecond) + kFitWindow / 2);
  recorder_.move_timeline_to(track.stretch.front().time_ns);
  if (gives_lag) views_.add_view_lag(client, fit->lag_ns, track.stretch.size());
  if (fit && !fit->is_lower_bound) track.lag_ns = fit->lag_ns;
  // An entity drawn at rest keeps the lag that it had while moving, so that a frozen client shows as an error.
  const auto needs_lag = [&](Nanos time_ns) {
    return entity.path.at(time_ns).value_or(TimedPath::Point()).is_moving();
  };
  for (const TimedPosition& drawn : track.stretch)
    if (track.lag_ns || gives_lag || !needs_lag(drawn.time_ns))
      measure_error(client, entity, drawn, drawn.time_ns - track.lag_ns.value_or(0));
  track.stretch.clear();
}

void ProbedViews::count_moving_draw(std::uint32_t client, Track& track, Nanos now_ns, bool has_moved) {
  recorder_.metrics(client).ratio("frames_frozen").count(!has_moved);
  const int moves_before = std::exchange(track.moves_in_a_row, has_moved ? std::min(track.moves_in_a_row + 1, 2) : 0);
  const Nanos stood_ns = has_moved ? now_ns - std::exchange(track.moved_ns, now_ns) : 0;
  if (evidence_.is_disturbed(client, {now_ns - kSecond, now_ns})) return;
  FreezeClues& clues = recorder_.measurements.clients[client].freeze_clues;
  clues.frozen.count(!has_moved);
  clues.lone_moves.merge({!has_moved && moves_before == 1 ? 1.0 : 0.0, has_moved ? 1.0 : 0.0});
  if (has_moved && moves_before == 0) clues.freeze_ms.merge({to_millis(stood_ns), 1});
}

// The truth is taken at the time of the draw, because a frozen client's `shown` may stand still too.
void ProbedViews::report_if_frozen(std::uint32_t client, Entity& entity, const TimedPosition& drawn, Nanos frame_ns) {
  Track& track = entity.tracks[client];
  const std::optional<TimedPath::Point> truth = entity.path.at(drawn.time_ns);
  if (!truth || frame_ns >= kSecond || distance(truth->position, drawn.position) < kMinMissedMetres ||
      distance(track.frozen.position, drawn.position) > constant("max_error_at_rest"))
    track.frozen = drawn;
  else if (truth->is_moving() && drawn.time_ns > track.frozen.time_ns + EvidenceCheck::kMinGapLimit)
    evidence_.add_gap(client, Gap::kEntityMoves, {track.frozen.time_ns, drawn.time_ns}, quote(entity.name));
}

void ProbedViews::measure_error(std::uint32_t client, Entity& entity, const TimedPosition& drawn, Nanos shown_ns) {
  Track& track = entity.tracks[client];
  if (!track.last_drawn) track.moved_ns = (track.frozen = drawn).time_ns;
  const TimedPosition last = std::exchange(track.last_drawn, drawn).value_or(drawn);
  const bool has_moved = last.position != drawn.position;
  report_if_frozen(client, entity, drawn, drawn.time_ns - last.time_ns);
  std::optional<Gap> gap;
  if (const std::optional<TimedPath::Segment> real = entity.path.segment_at(shown_ns)) {
    const ViewComparer::Truth truth{real->earlier.position, real->later.position, real->fraction};
    add_kinds(client);
    recorder_.move_timeline_to(drawn.time_ns);
    views_.draw(client, entity.kind, std::nullopt, drawn.position, has_moved, truth);
    // A smaller move in one frame may be lost in the rounding of a snapshot or of a probe.
    const Nanos frame_ns = drawn.time_ns - last.time_ns;
    const double due_m = distance(truth.earlier, truth.later) * as_number(frame_ns) /
                         as_number(real->later.time_ns - real->earlier.time_ns);
    if (is_correction(due_m) && frame_ns < kSecond)
      count_moving_draw(client, track, drawn.time_ns, has_moved);
    else if (frame_ns > 0 || has_moved)
      track.moved_ns = drawn.time_ns;
    // Probes give no update_age, so only this check can detect that an entity's last update was lost.
    if (!has_moved && !truth.is_moving() && distance(drawn.position, truth.position()) > constant("max_error_at_rest"))
      gap = Gap::kEntityRest;
    // A client that extrapolates without updates is further off than a lag of a whole second would explain.
    const double metres_per_second =
        distance(truth.earlier, truth.later) / std::max(to_seconds(real->later.time_ns - real->earlier.time_ns), 1e-3);
    if (has_moved && distance(drawn.position, truth.position()) > kMinMissedMetres + metres_per_second)
      gap = Gap::kEntityPath;
  } else {
    gap = Gap::kEntityStates;
    if (!evidence_.is_excused(client, drawn.time_ns)) ++draws_of(client).without_state;
    if (!entity.path.is_future(shown_ns + kPathHistory)) ++recorder_.count(client, Count::kUnmeasured);
  }
  if (gap == Gap::kEntityStates) track.moved_ns = drawn.time_ns;
  if (std::exchange(track.gap, gap) != gap || drawn.time_ns > last.time_ns + kSecond)
    track.gap_since_ns = drawn.time_ns;
  if (gap && drawn.time_ns > track.gap_since_ns + EvidenceCheck::kMinGapLimit)
    evidence_.add_gap(client, *gap, {track.gap_since_ns, drawn.time_ns}, quote(entity.name));
}

}  // namespace netplay
