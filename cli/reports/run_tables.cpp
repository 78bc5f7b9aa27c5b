#include "cli/reports/run_parts.h"
#include "netem/base/sorted.h"

namespace netplay {
namespace {

/// The metrics that a terminal may show, in order: peers, prediction, interpolation, input, combat, loss and traffic.
// clang-format off
constexpr auto kTerminalMetrics = std::to_array<Metric>({
    "game_speed", "ticks_stalled", "desyncs", "rollback_depth", "rollback_rate", "simulation_load",
    "prediction_error", "correction_size", "correction_rate", "correction_distance",
    "remote_correction_size", "remote_correction_distance",
    "remote_error", "view_lag", "frames_unbuffered", "frames_frozen", "entities_missing",
    "input_response", "input_to_screen", "input_delay", "inputs_lost", "states_lost",
    "hits_confirmed", "rewind_error", "effects_mispredicted", "effects_missed", "rewinds_clamped",
    "snapshots_lost", "snapshots_fragmented", "down_silence", "up_silence", "join_time", "recovery_time",
    "snapshot_size", "down_packet_size", "up_packet_size", "down_bandwidth", "up_bandwidth", "host_bandwidth"});
// clang-format on

/// Names the client with the worst value, as in "#2 8.64 cm p99". Empty if all clients have the same value.
std::string worst_client(const RunResult& run, Metric metric, Statistic statistic) {
  std::vector<Number> values;
  values.reserve(run.clients.size());
  for (const ClientResult& client : run.clients) values.push_back(client[metric][statistic]);
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) return "";
  const double sign = metric.info().higher_is_better ? -1 : 1;
  const auto worst =
      std::ranges::max_element(values, {}, [&](const Number& value) { return value ? Number(sign * *value) : value; });
  return fmt::format("#{} {}{}", run.clients[static_cast<std::size_t>(worst - values.begin())].id,
                     human(*worst, run[metric].unit),
                     statistic == Statistic::kValue ? "" : " " + std::string(name_of(statistic)));
}

/// Whether a measured metric is worth a row in the terminal's table. Some are shown only when they reveal a problem.
bool is_main(const RunResult& run, Metric metric) {
  constexpr double kNoticedSilenceMillis = 500;
  const std::string_view name = metric.info().name;
  const Figure& figure = run[metric];
  const bool predicts = run.has_source(kHasProbes) || run.scenario["prediction.enabled"].flag();
  if (is_listed(name, "input_delay frames_frozen entities_missing rewinds_clamped snapshots_lost snapshots_fragmented"))
    return figure.max > 0 || figure.value > 0 || (run.has_source(kHasProbes) && figure.max);
  if (is_listed(name, "down_silence up_silence")) return figure.max > kNoticedSilenceMillis;
  if (name == "join_time") return run.has_source(kHasProbes) || figure.max > kNoticedSilenceMillis;
  if (name == "recovery_time") return figure.count > 0;
  if (is_listed(name, "down_packet_size down_bandwidth")) return !run.is_peer_to_peer();
  if (name == "rewind_error") return run["hits_confirmed"].value < 90;
  if (name == "effects_missed") return figure.value >= 1;
  if (name == "effects_mispredicted") return figure.value >= 20;
  if (name == "input_response") return run.is_peer_to_peer() || (!predicts && figure.max > 0);
  if (name == "input_to_screen") return run.has("remote_correction_size");
  return true;
}

/// Appends up to four of `columns` to a block that has a row for each of `parts`. Columns with no values are skipped.
void add_metric_columns(ReportBlock& block, std::vector<Measure> columns,
                        const std::vector<const Named<Figure>*>& parts) {
  const auto cell = [](const Named<Figure>& part, const Measure& column) {
    const Figure* figure = part.find(column.figure);
    return figure != nullptr ? human((*figure)[column.statistic], figure->unit) : "-";
  };
  std::erase_if(columns, [&](const Measure& column) {
    return std::ranges::all_of(parts, [&](const Named<Figure>* part) { return cell(*part, column) == "-"; });
  });
  constexpr std::size_t kMaxMetricColumns = 4;
  columns.resize(std::min(columns.size(), kMaxMetricColumns));
  for (const Measure& column : columns) {
    block.columns.push_back(column.name());
    for (std::size_t row = 0; row < parts.size(); ++row) block.rows[row].emplace_back(cell(*parts[row], column));
  }
  if (columns.empty()) block.rows.clear();
}

ReportBlock probed_messages_block(const RunResult& run) {
  ReportBlock block{.alignment = "lr",
                    .columns = {"Message", "sent", "bytes", "mean size", "bandwidth for each client"},
                    .spacing = ReportBlock::Spacing::kParagraph};
  auto messages = run.messages;
  sort_stably(messages, std::greater(), [](const auto& named) { return named.second.at("bytes").value; });
  for (const auto& [name, message] : messages) {
    const Ratio size{message.at("bytes").value.value_or(0), message.at("sent").value.value_or(0)};
    block.rows.push_back({printable(name), exact_number(size.base), human(size.amount, "B"), human(size.value(), "B"),
                          human(message.at("bandwidth").value, "kbit/s")});
  }
  return block;
}

}  // namespace

ReportBlock main_metrics_block(const RunResult& run) {
  using enum Statistic;
  ReportBlock block{
      .shown_in = kTerminal,
      .alignment = "lrrrl",
      .columns = {"Metric", "mean", "p99", "max", "worst client", run.has_multiple_seeds ? "mean's 95% interval" : ""},
      .spacing = ReportBlock::Spacing::kParagraph};
  const auto add = [&](const std::string& name, const Figure& figure, const std::string& worst) {
    const Statistic main = figure.is_single() ? kValue : kMean;
    const auto tail = [&](Number value) { return figure.is_single() ? "" : human(value, figure.unit); };
    block.rows.push_back({printable(name),
                          human(figure[main], figure.unit),
                          tail(figure.p99),
                          tail(figure.max),
                          {worst, Style::kDim},
                          interval_text(run.interval_of({name, main}), figure.unit)});
  };
  for (const Metric metric : kTerminalMetrics) {
    const Figure& figure = run[metric];
    if ((!figure.max && !figure.value) || !is_main(run, metric)) continue;
    const Statistic tail = metric.info().compared_statistics == "max" ? kMax : kP99;
    add(std::string(metric.info().name), figure, worst_client(run, metric, figure.is_single() ? kValue : tail));
  }
  for (const auto& [name, figure] : run.game) add("game." + name, figure, "");
  return block;
}

ReportBlock kinds_block(const RunResult& run) {
  using enum Statistic;
  ReportBlock block{.alignment = "lr", .columns = {"Kind"}, .spacing = ReportBlock::Spacing::kParagraph};
  if (run.entities.size() < 2 && !run.has("remote_correction_size")) return block;
  std::vector<const Named<Figure>*> kinds;
  for (const auto& [kind, figures] : run.entities) {
    block.rows.push_back({printable(kind)});
    kinds.push_back(&figures);
  }
  const std::vector<Measure> columns{
      {"prediction_error", kP99}, {"remote_error", kP99}, {"update_age", kP99}, {"missing"}, {"correction_size", kP99}};
  add_metric_columns(block, columns, kinds);
  return block;
}

ReportBlock groups_block(const RunResult& run) {
  using enum Statistic;
  ReportBlock block{.alignment = "lr", .columns = {"Group", "clients"}, .spacing = ReportBlock::Spacing::kParagraph};
  if (!run.groups || groups_by_link(run).size() < 2) return block;
  std::vector<const Named<Figure>*> groups;
  for (std::size_t group = 0; group < run.groups->size(); ++group) {
    const auto clients = std::ranges::count(run.clients, group, &ClientResult::group);
    if (clients == 0) continue;
    block.rows.push_back({fmt::format("bots[{}]", group), std::to_string(clients)});
    groups.push_back(&(*run.groups)[group].metrics);
  }
  const std::vector<Measure> columns{{"rtt", kMean},         {"prediction_error", kP99}, {"frames_unbuffered"},
                                     {"view_lag", kMean},    {"rollback_depth", kMean},  {"ticks_stalled"},
                                     {"input_delay", kMean}, {"down_bandwidth", kMean}};
  add_metric_columns(block, columns, groups);
  return block;
}

ReportBlock phases_block(const RunResult& match) {
  using enum Statistic;
  ReportBlock block{
      .alignment = "llr", .columns = {"", "Phase", "for", "players"}, .spacing = ReportBlock::Spacing::kParagraph};
  std::vector<const Named<Figure>*> parts;
  for (const RunResult& each : match.phases) {
    block.rows.push_back({each.expectations.empty() && each.passed ? "" : verdict_mark(each.passed, false),
                          printable(each.phase->name), length_text(each.phase->seconds),
                          setting_text(each.scenario["players"])});
    parts.push_back(&each.metrics);
  }
  block.rows.push_back({"", "whole match", "", ""});
  parts.push_back(&match.metrics);
  std::vector<Measure> columns{{"host_bandwidth", kMean}, {"down_bandwidth", kMean}, {"update_age", kP99}};
  if (match.is_peer_to_peer()) columns = {{"up_bandwidth", kMean}, {"game_speed"}, {"rollback_depth", kMean}};
  add_metric_columns(block, columns, parts);
  return block;
}

ReportBlock messages_block(const RunResult& run) {
  if (!run.has_source(kSimulated)) return probed_messages_block(run);
  ReportBlock block{
      .alignment = "lr",
      .columns = {"Message", "sent", "delivered", "lost", "resends", "bytes", "latency.p50", "latency.p99"},
      .spacing = ReportBlock::Spacing::kParagraph};
  for (const auto& [name, message] : run.messages) {
    ReportRow& row = block.rows.emplace_back(ReportRow{printable(name)});
    for (const char* count : {"sent", "delivered", "lost", "resends"})
      row.emplace_back(exact_number(message.at(count).value.value_or(0)));
    const Figure& latency = message.at("latency");
    row.insert(row.end(), {human(message.at("bytes").value, "B"), human(latency.p50, "ms"), human(latency.p99, "ms")});
  }
  return block;
}

}  // namespace netplay
