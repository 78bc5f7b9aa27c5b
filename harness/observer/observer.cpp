#include "harness/observer/observer.h"

namespace netplay {

Observer::Observer(Recorder& recorder) : recorder_(recorder), views_(recorder) {
  for (std::uint32_t client = 0; client < recorder.measurements.clients.size(); ++client)
    clients_.push_back({{recorder, client}, recorder.scenario.wait_timer_of(client)});
}

std::uint32_t Observer::add_client() {
  const std::uint32_t client = recorder_.measurements.add_client();
  clients_.push_back({{recorder_, client}});
  return client;
}

void Observer::join(std::uint32_t client, Nanos now_ns) {
  clients_[client].measured_from_ns = std::max(now_ns, recorder_.scenario.measured.from_ns);
}

void Observer::leave(std::uint32_t client, Nanos now_ns) {
  Client& leaver = clients_[client];
  if (now_ns > leaver.measured_from_ns) leaver.measured_minutes += to_seconds(now_ns - leaver.measured_from_ns) / 60;
}

void Observer::correct(std::uint32_t client, double moved_m, FieldMask mispredicted) {
  if (!recorder_.measuring) return;
  ClientMeasurements& measured = recorder_.measurements.clients[client];
  ++measured.reconciliations;
  while (mispredicted != 0) ++measured.mispredicted_fields[pop_field(mispredicted)];
  if (!is_correction(moved_m)) return;
  measured.metrics.histogram("correction_size").add(moved_m);
  recorder_.timeline(client).corrections += 1;
  recorder_.timeline(client).correction_distance_m += moved_m;
}

void Observer::correct_other(std::uint32_t client, std::size_t kind, double moved_m) {
  if (recorder_.measuring && is_correction(moved_m))
    recorder_.measurements.clients[client].kinds[kind].correction_size_m.add(moved_m);
}

void Observer::tick(std::uint32_t peer, bool is_stalled) {
  if (!recorder_.measuring) return;
  MetricSet& metrics = recorder_.metrics(peer);
  metrics.ratio("ticks_stalled").count(is_stalled);
  recorder_.timeline(peer).stalled.count(is_stalled);
  if (is_stalled) return;
  metrics.ratio("game_speed").amount += 1;
  metrics.ratio("simulation_load").count(true);
}

void Observer::rollback(std::uint32_t peer, Nanos now_ns, std::int64_t depth_ticks) {
  if (!recorder_.measuring) return;
  const double depth = as_number(depth_ticks);
  MetricSet& metrics = recorder_.metrics(peer);
  metrics.histogram("rollback_depth").add(depth);
  metrics.ratio("rollback_rate").amount += 1;
  metrics.ratio("simulation_load").amount += depth;
  recorder_.timeline(peer).deepest_rollback_ticks = std::max(recorder_.timeline(peer).deepest_rollback_ticks, depth);
  recorder_.journal.add_incident(peer, now_ns, IncidentType::kRollback, depth);
}

void Observer::finish_waits(bool has_commands) {
  for (std::uint32_t client = 0; client < clients_.size(); ++client)
    recorder_.metrics(client).set_waits(waits(client).times(recorder_.scenario.measured.until_ns, has_commands));
}

void Observer::finish() {
  for (std::size_t client = 0; client < clients_.size(); ++client)
    recorder_.measurements.clients[client].close(clients_[client].measured_minutes);
}

}  // namespace netplay
