#include "harness/observer/measurements.h"

#include "netem/base/sorted.h"

namespace netplay {
namespace {

void add_each(auto& sums, const auto& more) {
  for (std::size_t index = 0; index < sums.size(); ++index) sums[index] += more[index];
}

void merge_each(auto& parts, const auto& more) {
  for (std::size_t index = 0; index < parts.size(); ++index) parts[index].merge(more[index]);
}

}  // namespace

void MetricSet::merge(const MetricSet& other, std::uint64_t weight) {
  for (std::size_t row = 0; row < kMetrics.size(); ++row) {
    histograms_[row].merge(other.histograms_[row], weight);
    ratios_[row].merge({other.ratios_[row].amount * as_number(weight), other.ratios_[row].base * as_number(weight)});
  }
  merge_each(warmup_, other.warmup_);
  unfinished_joins_ += other.unfinished_joins_;
  unfinished_recoveries_ += other.unfinished_recoveries_;
  if (other.is_never_cut_off_) is_never_cut_off_ = is_never_cut_off_.value_or(true) && *other.is_never_cut_off_;
}

void MetricSet::set_waits(const WaitTimes& waits) {
  histogram("join_time") = waits.joins_ms;
  histogram("recovery_time") = waits.recoveries_ms;
  is_never_cut_off_ = !waits.has_endless_outage;
  unfinished_joins_ = waits.unfinished_joins;
  unfinished_recoveries_ = waits.unfinished_recoveries;
}

void MetricSet::forget_network() {
  for (const Metric metric :
       std::to_array<Metric>({"rtt", "snapshot_size", "snapshots_lost", "snapshots_fragmented", "states_lost",
                              "down_silence", "up_silence", "join_time", "recovery_time"})) {
    histogram(metric) = {};
    ratio(metric) = {};
    warmup_[metric.row] = {};
  }
  is_never_cut_off_.reset();
}

void MetricSet::set_connections(std::uint64_t opened, std::uint64_t closed, std::uint64_t reset) {
  ratio("connections_opened") = {as_number(opened), 1};
  ratio("connections_closed") = {as_number(closed), 1};
  ratio("connections_reset") = {as_number(reset), 1};
}

void MetricSet::set_traffic(Direction direction, const TrafficCounts& sent) {
  const TrafficMetrics names = traffic_metrics(direction);
  histogram(names.packet_size) = sent.packet_bytes;
  histogram(names.packet_rate) = sent.rates.packets_per_second;
  histogram(names.bandwidth) = sent.rates.kbit_per_second;
}

Figure MetricSet::figure(Metric metric) const {
  const MetricInfo& info = metric.info();
  ensure(info.shape == Shape::kSingle ? histogram(metric).count() == 0 : ratio(metric).base == 0,
         "a metric keeps its shape");
  const WarmupSamples& warmup = warmup_[metric.row];
  if (info.shape != Shape::kSingle) {
    Figure figure = Figure::of(histogram(metric), info.unit, info.shape == Shape::kIntDistribution);
    if (warmup.mean.base > 0) figure.warmup = rounded(warmup.max);
    if (metric == Metric("recovery_time") && is_never_cut_off_.value_or(false)) figure.zero_if_empty();
    if (metric == Metric("join_time")) figure.unfinished = as_number(unfinished_joins_);
    if (metric == Metric("recovery_time")) figure.unfinished = as_number(unfinished_recoveries_);
    return figure;
  }
  Figure figure{Figure::Form::kSingle, std::string(info.unit), ratio(metric).value(info.unit == "%" ? 100 : 1)};
  if (info.unit == kCountUnit && figure.value) figure.value = ratio(metric).amount;
  figure.warmup = warmup.mean.value();
  return figure;
}

void TimelineStep::merge(const TimelineStep& other) {
  using Step = TimelineStep;
  for (const auto sum : {&Step::seconds, &Step::client_seconds, &Step::corrections, &Step::correction_distance_m})
    this->*sum += other.*sum;
  for (const auto peak : {&Step::worst_prediction_error_m, &Step::deepest_rollback_ticks})
    this->*peak = std::max(this->*peak, other.*peak);
  for (const auto mean : {&Step::round_trip_ms, &Step::queue_depth, &Step::unbuffered, &Step::input_delay_ms,
                          &Step::view_lag_ms, &Step::remote_error_m, &Step::stalled})
    (this->*mean).merge(other.*mean);
  for (const Direction direction : kDirections) {
    wire_bytes[direction] += other.wire_bytes[direction];
    dropped[direction] += other.dropped[direction];
  }
}

KindSamples& ClientMeasurements::kind(std::string_view name) {
  const auto found = std::ranges::find(kinds, name, &KindSamples::name);
  return found != kinds.end() ? *found : kinds.emplace_back(KindSamples{std::string(name)});
}

void ClientMeasurements::close(double measured_minutes) {
  for (const KindSamples& samples : kinds) {
    metrics.histogram("remote_error").merge(samples.remote_error_m);
    metrics.histogram("update_age").merge(samples.update_age_ms);
    metrics.ratio("entities_missing").merge(samples.missing);
    metrics.histogram("remote_correction_size").merge(samples.correction_size_m);
  }
  if (!could_be_corrected()) return;
  metrics.ratio("remote_correction_distance") = {metrics.histogram("remote_correction_size").sum(), measured_minutes};
  const Histogram& sizes = metrics.histogram("correction_size");
  metrics.ratio("correction_rate") = {static_cast<double>(sizes.count()), measured_minutes};
  metrics.ratio("correction_distance") = {sizes.sum(), measured_minutes};
}

void ClientMeasurements::merge(const ClientMeasurements& other) {
  if (!player) player = other.player;
  metrics.merge(other.metrics);
  for (const KindSamples& more : other.kinds) {
    KindSamples& samples = kind(more.name);
    samples.remote_error_m.merge(more.remote_error_m);
    samples.update_age_ms.merge(more.update_age_ms);
    samples.prediction_error_m.merge(more.prediction_error_m);
    samples.correction_size_m.merge(more.correction_size_m);
    samples.missing.merge(more.missing);
  }
  merge_each(message_latency_ms, other.message_latency_ms);
  add_each(causes, other.causes);
  were_causes_sought &= other.were_causes_sought;
  add_each(counts, other.counts);
  reconciliations += other.reconciliations;
  add_each(mispredicted_fields, other.mispredicted_fields);
  has_confirmed |= other.has_confirmed;
  prediction_clues.merge(other.prediction_clues);
  delivery_clues.merge(other.delivery_clues);
  freeze_clues.merge(other.freeze_clues);
  snapshots_cut_short.merge(other.snapshots_cut_short);
  joining_seconds += other.joining_seconds;
  ticks_awaited += other.ticks_awaited;
  for (const Direction direction : kDirections) waiting_bytes[direction] += other.waiting_bytes[direction];
}

void MessageCounts::merge(const MessageCounts& other) {
  using Counts = MessageCounts;
  for (const auto part :
       {&Counts::created, &Counts::sent, &Counts::delivered, &Counts::lost, &Counts::gave_up, &Counts::resends})
    this->*part += other.*part;
}

void Faults::merge(const Faults& other) {
  for (const auto text : {&Faults::unrestored_field, &Faults::unrepeatable_field, &Faults::differing_field,
                          &Faults::desync, &Faults::disconnection})
    if ((this->*text).empty()) this->*text = other.*text;
  if (!disconnected_peer) disconnected_peer = other.disconnected_peer;
}

Measurements::Measurements(const Scenario& scenario)
    : messages(scenario.messages.size()), game_metrics(scenario.has(kSimulated) ? scenario.schema.metrics.size() : 0) {
  has_local_player = scenario.host_plays;
  // The length of saved logs is not known until they have been read.
  const std::int64_t seconds = scenario.has(kHasPackets) ? (length_of(scenario.measured) + kSecond - 1) / kSecond : 1;
  timeline_step_seconds = (seconds + kMaxTimelineSteps - 1) / kMaxTimelineSteps;
  timeline.resize(static_cast<std::size_t>((seconds + timeline_step_seconds - 1) / timeline_step_seconds));
  const std::uint32_t client_count = scenario.has(kHasPackets) ? scenario.player_count() : 0;
  clients.reserve(client_count);
  while (clients.size() < client_count) {
    ClientMeasurements& client = clients[add_client()];
    client.message_latency_ms.resize(scenario.messages.size());
    if (!scenario.has(kSimulated)) continue;
    for (const Kind& kind : scenario.schema.kinds)
      client.kinds.push_back({kind.name, kind.predicted, kind.is_drawn_ahead});
    client.mispredicted_fields.resize(scenario.schema.player().layout.game_field_count);
  }
  for (Named<double>& by_field : first_fields)
    for (const Field& field :
         scenario.has(kSimulated) ? scenario.schema.player().layout.game_fields() : std::span<const Field>())
      by_field.add(field.spec.name);
}

std::uint64_t Measurements::count(Count which) const {
  std::uint64_t total = 0;
  for (const ClientMeasurements& client : clients) total += client.counts[static_cast<std::size_t>(which)];
  return total;
}

std::uint32_t Measurements::add_client() {
  ClientMeasurements& client = clients.emplace_back();
  if (clients.size() <= kMaxClientTimelines) client.timeline.resize(timeline.size());
  return client.id = static_cast<std::uint32_t>(clients.size() - 1);
}

std::vector<TimelineStep> Measurements::timeline_of_all() const {
  std::vector<TimelineStep> all = timeline;
  for (const ClientMeasurements& client : clients)
    for (std::size_t step = 0; step < std::min(all.size(), client.timeline.size()); ++step)
      all[step].merge(client.timeline[step]);
  return all;
}

void Measurements::merge_timelines(const Measurements& other) {
  merge_each(timeline, other.timeline);
  for (std::size_t client = 0; client < clients.size(); ++client)
    merge_each(clients[client].timeline, other.clients[client].timeline);
}

void Measurements::lengthen_timelines(Nanos length_ns) {
  const auto step_count = [&] {
    return static_cast<std::size_t>((length_ns - 1) / kSecond / timeline_step_seconds) + 1;
  };
  if (step_count() <= timeline.size()) return;
  std::vector<std::vector<TimelineStep>*> all{&timeline};
  for (ClientMeasurements& client : std::span(clients).first(std::min(clients.size(), kMaxClientTimelines)))
    all.push_back(&client.timeline);
  for (; step_count() > kMaxTimelineSteps; timeline_step_seconds *= 2) {
    for (std::vector<TimelineStep>* steps : all) {
      std::vector<TimelineStep> joined((steps->size() + 1) / 2);
      for (std::size_t index = 0; index < steps->size(); ++index) joined[index / 2].merge((*steps)[index]);
      *steps = std::move(joined);
    }
  }
  for (std::vector<TimelineStep>* steps : all) steps->resize(step_count());
}

void Measurements::merge(const Measurements& other) {
  for (std::size_t client = 0; client < other.clients.size(); ++client)
    if (client < clients.size())
      clients[client].merge(other.clients[client]);
    else
      clients.push_back(other.clients[client]);
  host_kbit_per_s.merge(other.host_kbit_per_s);
  for (const Direction direction : kDirections) {
    traffic[direction].merge(other.traffic[direction]);
    ledgers[direction].merge(other.ledgers[direction]);
    links[direction].merge(other.links[direction]);
  }
  merge_each(messages, other.messages);
  merge_each(game_metrics, other.game_metrics);
  for (std::size_t cause = 0; cause < first_fields.size(); ++cause)
    for (const auto& [field, count] : other.first_fields[cause]) first_fields[cause].slot(field) += count;
  merge_by_name(probed_messages, other.probed_messages);
  merge_by_name(probed_metrics, other.probed_metrics);
  if (other.overload.severity_seconds() > overload.severity_seconds()) overload = other.overload;
  if (other.longest_wait.length_ns > longest_wait.length_ns) longest_wait = other.longest_wait;
  add_each(corrected_m, other.corrected_m);
  add_each(probes, other.probes);
  if (first_clamped.empty()) first_clamped = other.first_clamped;
  movement_rounded_away_m.merge(other.movement_rounded_away_m);
  entities_in_view.merge(other.entities_in_view);
  host_cpu_ns += other.host_cpu_ns;
  deepest_rollbacks.merge(other.deepest_rollbacks);
  faults.merge(other.faults);
  for (const Finding& finding : other.findings)
    if (std::ranges::count(findings, finding.kind, &Finding::kind) == 0) findings.push_back(finding);
  has_player_moved |= other.has_player_moved;
  for (const auto part : {&RewindCounts::captured_ticks, &RewindCounts::adopted_bodies, &RewindCounts::released_bodies,
                          &RewindCounts::clamped_claims})
    rewinds.*part += other.rewinds.*part;
  worst_moments.insert(worst_moments.end(), other.worst_moments.begin(), other.worst_moments.end());
  sort_stably(worst_moments, [](const WorstMoment& a, const WorstMoment& b) { return a.size_m > b.size_m; });
  worst_moments.resize(std::min(worst_moments.size(), kWorstMoments));
}

void Measurements::report(FindingKind kind, const char* metric, std::string text, std::optional<std::uint32_t> client) {
  if (has_finding(kind)) return;
  findings.push_back({kind.name(), std::move(text), metric, Json::object(),
                      client ? std::optional(clients[*client].id) : std::nullopt});
}

ClientMeasurements Measurements::pooled() const {
  const std::size_t first = has_local_player ? 1 : 0;
  ClientMeasurements all = clients[first];
  for (std::size_t client = first + 1; client < clients.size(); ++client) all.merge(clients[client]);
  // Under client authority, the host's player may be the only one who sees a guest stutter.
  for (const Metric metric : std::to_array<Metric>({"frames_unbuffered", "frames_frozen"}))
    if (const Ratio& own = clients[0].metrics.ratio(metric);
        has_local_player && own.value() > all.metrics.ratio(metric).value())
      all.metrics.ratio(metric).merge(own);
  all.metrics.histogram("host_bandwidth") = host_kbit_per_s;
  return all;
}

}  // namespace netplay
