#include "cli/charts/charts.h"
#include "cli/charts/svg.h"
#include "cli/phrases/links.h"

namespace netplay {

std::string distributions_chart(const RunResult& run) {
  Svg svg;
  double top = 0;
  std::size_t drawn = 0;
  for (const Metric metric :
       std::to_array<Metric>({"prediction_error", "correction_size", "remote_error", "remote_correction_size",
                              "rewind_error", "view_lag", "input_delay", "rollback_depth"})) {
    const Figure& figure = run[metric];
    if (!figure.max) continue;
    top = as_number(drawn / 3) * 124;
    const double left = as_number(drawn++ % 3) * 325;
    svg.label(left, top + 14, metric.info().name, "strong");
    svg.label(left + 290, top + 14, counted(figure.count.value_or(0), "sample"), "end dim small");
    const double greatest = *figure.max;
    double y = top + 24;
    for (const Statistic statistic : std::span(kStatistics).subspan(2)) {
      const double width = greatest > 0 ? std::max(0.0, 190 * figure[statistic].value_or(0) / greatest) : 0;
      svg.label(left + 34, y + 11, name_of(statistic), "end dim");
      svg.box(left + 40, y, std::max(width, 1.0), 13, statistic == Statistic::kMean ? "neutral" : "first");
      svg.label(left + 46 + width, y + 11, human(figure[statistic], figure.unit));
      y += 17;
    }
  }
  return drawn == 0 ? "" : svg.finish(top + 114, "Distributions of errors and delays");
}

std::string bytes_chart(const RunResult& run) {
  constexpr std::size_t kMaxBars = 14;
  if (!run.has_source(kHasPackets)) return "";
  Svg svg;
  double left = 0;
  double bottom = 0;
  for (const Direction direction : kDirections) {
    const TrafficTotals& traffic = run.traffic[direction];
    const double total = traffic.wire_bytes;
    std::vector<ByteCategory> parts = byte_breakdown(traffic, true);
    if (parts.size() > kMaxBars) {
      ByteCategory rest{fmt::format("{} others", parts.size() - kMaxBars + 1)};
      for (; parts.size() >= kMaxBars; parts.pop_back()) rest.bytes += parts.back().bytes;
      parts.push_back(rest);
    }
    svg.label(left, 14,
              fmt::format("{}: {} in {}", name_of(direction), human(total, "B"), counted(traffic.packets, "packet")),
              "strong");
    double greatest = 0;
    for (const ByteCategory& part : parts) greatest = std::max(greatest, part.bytes);
    double y = 26;
    for (const ByteCategory& part : parts) {
      const double width = 220 * part.bytes / greatest;
      const char* payload_style = left == 0 ? "first" : "second";
      svg.label(left + 180, y + 11, truncated(part.name, 27), "end");
      svg.box(left + 188, y, std::max(width, 1.0), 13, part.name.ends_with(" headers") ? "neutral" : payload_style,
              part.name + ": " + human(part.bytes, "B"));
      svg.label(left + 194 + width, y + 11, fmt::format("{:.1f}%", 100 * part.bytes / total), "dim");
      y += 18;
    }
    bottom = std::max(bottom, y);
    left += 490;
  }
  return svg.finish(bottom + 4, "Bytes by header and field");
}

std::string packet_sizes_chart(const RunResult& run) {
  if (!run.has_source(kHasPackets)) return "";
  const double limit = run.scenario["transport.max_payload"].number();
  // The limit applies to the payload, so the limit for a whole packet adds the mean header size.
  const TrafficTotals& down = run.traffic.down;
  const double headers = std::round(down.header_bytes / std::max(down.packets, 1.0));
  const auto sizes = std::to_array<std::pair<Metric, double>>({{Metric("snapshot_size"), limit},
                                                               {Metric("down_packet_size"), limit + headers},
                                                               {Metric("up_packet_size"), limit + headers}});
  double greatest = limit + headers;
  for (const auto& size : sizes) greatest = std::max(greatest, run[size.first].max.value_or(0));
  const ChartScale x(greatest, 140, 880);
  Svg svg;
  double y = 4;
  for (const auto& [metric, own_limit] : sizes) {
    const Figure& figure = run[metric];
    if (!figure.max) continue;
    svg.label(0, y + 13, metric.info().name, "strong");
    svg.box(x(0), y, x(own_limit) - x(0), 16, "room");
    svg.box(x(0), y, x(*figure.max) - x(0), 16, "first faint", "max " + human(figure.max, "B"));
    svg.box(x(0), y, x(figure.p50.value_or(0)) - x(0), 16, "first", "p50 " + human(figure.p50, "B"));
    svg.line(x(own_limit), y - 3, x(own_limit), y + 19, "limit");
    svg.label(
        x(0), y + 31,
        fmt::format("p50 {}, p99 {}, max {}", human(figure.p50, "B"), human(figure.p99, "B"), human(figure.max, "B")),
        "dim");
    svg.label(std::max(x(own_limit), 440.0), y + 31, "limit " + human(own_limit, "B"), "middle bad");
    y += 46;
  }
  return svg.finish(y, "Packet sizes against the limit");
}

}  // namespace netplay
