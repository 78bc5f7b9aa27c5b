#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/charts/charts.h"
#include "cli/charts/svg.h"
#include "cli/phrases/markup.h"
#include "cli/phrases/run_facts.h"
#include "cli/phrases/units.h"
#include "harness/result/saved_result.h"

namespace netplay {
namespace {

constexpr double kFigureSide = 180;

std::string moment_figure(const Json& moment, bool names_seed) {
  const Json& path = moment["path"];
  const std::size_t count = path["seconds"].items().size();
  if (count == 0) return "";
  constexpr std::array kTracks{"host", "predicted", "drawn"};
  const auto extent = [&](const char* axis) {
    std::pair<double, double> ends{HUGE_VAL, -HUGE_VAL};
    for (const char* track : kTracks) {
      for (const Json& value : path[track][axis].items()) {
        if (value.is_number()) ends = {std::min(ends.first, value.number()), std::max(ends.second, value.number())};
      }
    }
    return ends;
  };
  const auto [left, right] = extent("x");
  const auto [near_z, far_z] = extent("z");
  const double metres = 1.35 * std::max({right - left, far_z - near_z, 0.05});
  Svg svg;
  std::string data;
  for (const char* track : kTracks) {
    std::vector<Svg::Point> points;
    data += fmt::format(" data-{}=\"", track);
    for (std::size_t index = 0; index < count; ++index) {
      const auto at = [&](const char* axis) { return item_at(path[track][axis], index).optional_number().value_or(0); };
      points.push_back({kFigureSide * (0.5 + (at("x") - (left + right) / 2) / metres),
                        kFigureSide * (0.5 - (at("z") - (near_z + far_z) / 2) / metres)});
      data += fmt::format("{:.1f},{:.1f} ", points.back().x, points.back().y);
    }
    data += "\"";
    svg.path(points, track);
  }
  svg.label(6, kFigureSide - 6, human(metres, "m") + " across", "dim small");
  std::string seconds;
  for (const Json& time : path["seconds"].items()) seconds += fmt::format("{} ", time.number());
  const std::string caption = fmt::format(
      "client {} at {:.1f} s{}; {}, {}", moment["client"].whole(), moment["seconds"].number(),
      names_seed ? " of seed " + setting_text(moment["seed"]) : "", moment["cause"].text(), moment["field"].text());
  return fmt::format(
      R"(<figure class="moment" data-at="{}" data-seconds="{}"{}>{}<figcaption><b>{}</b> {}</figcaption></figure>)",
      moment["seconds"].number(), seconds, data, svg.finish(kFigureSide, caption, "", kFigureSide),
      human(moment["size"], "m"), markup_text(caption));
}

}  // namespace

std::string distributions_chart(const Json& run) {
  Svg svg;
  double top = 0;
  std::size_t drawn = 0;
  for (const char* name :
       {"prediction_error", "correction_size", "remote_error", "rewind_error", "view_lag", "input_delay"}) {
    const Json& figure = run["metrics"][name];
    if (figure["max"].is_null()) continue;
    const std::size_t row = drawn / 3;
    const double left = static_cast<double>(drawn++ % 3) * 325;
    top = static_cast<double>(row) * 124;
    svg.label(left, top + 14, name, "strong");
    svg.label(left + 290, top + 14, counted(figure["count"].number(), "sample"), "end dim small");
    const double greatest = figure["max"].number();
    double y = top + 24;
    for (const char* statistic : {"mean", "p50", "p95", "p99", "max"}) {
      const double width = greatest > 0 ? std::max(0.0, 190 * figure[statistic].number() / greatest) : 0;
      svg.label(left + 34, y + 11, statistic, "end dim");
      svg.box(left + 40, y, std::max(width, 1.0), 13, statistic == std::string_view("mean") ? "neutral" : "first");
      svg.label(left + 46 + width, y + 11, human(figure[statistic], figure["unit"].text()));
      y += 17;
    }
  }
  return drawn == 0 ? "" : svg.finish(top + 114, "Distributions of errors and delays");
}

std::string bytes_chart(const Json& run) {
  constexpr std::size_t kMostBars = 14;
  Svg svg;
  double left = 0;
  double bottom = 0;
  for (const char* direction : {"down", "up"}) {
    const Json& traffic = run["traffic"][direction];
    const double total = traffic["wire_bytes"].number();
    std::vector<ByteShare> shares = byte_shares(traffic);
    if (shares.size() > kMostBars) {
      ByteShare rest{fmt::format("{} others", shares.size() - kMostBars + 1)};
      for (; shares.size() >= kMostBars; shares.pop_back()) rest.bytes += shares.back().bytes;
      shares.push_back(rest);
    }
    svg.label(left, 14,
              fmt::format("{}: {} in {}", direction, human(total, "B"), counted(traffic["packets"].number(), "packet")),
              "strong");
    double greatest = 0;
    for (const ByteShare& share : shares) greatest = std::max(greatest, share.bytes);
    double y = 26;
    for (const ByteShare& share : shares) {
      const double width = 220 * share.bytes / greatest;
      const char* payload_style = left == 0 ? "first" : "second";
      svg.label(left + 180, y + 11, shortened(share.name, 27), "end");
      svg.box(left + 188, y, std::max(width, 1.0), 13, share.name.ends_with(" headers") ? "neutral" : payload_style,
              share.name + ": " + human(share.bytes, "B"));
      svg.label(left + 194 + width, y + 11, fmt::format("{:.1f}%", 100 * share.bytes / total), "dim");
      y += 18;
    }
    bottom = std::max(bottom, y);
    left += 490;
  }
  return svg.finish(bottom + 4, "Bytes by header and field");
}

std::string packet_sizes_chart(const Json& run) {
  const double limit = run["scenario"]["transport"]["max_payload"].number();
  // The limit is on payload, so it moves out by what a packet's headers add.
  const Json& down = run["traffic"]["down"];
  const double headers = std::round(down["header_bytes"].number() / std::max(down["packets"].number(), 1.0));
  const auto sizes = std::to_array<std::pair<const char*, double>>(
      {{"snapshot_size", limit}, {"down_packet_size", limit + headers}, {"up_packet_size", limit + headers}});
  double greatest = limit + headers;
  for (const auto& size : sizes)
    greatest = std::max(greatest, run["metrics"][size.first]["max"].optional_number().value_or(0));
  const ChartScale x(greatest, 140, 880);
  Svg svg;
  double y = 4;
  for (const auto& [name, own_limit] : sizes) {
    const Json& figure = run["metrics"][name];
    if (figure["max"].is_null()) continue;
    svg.label(0, y + 13, name, "strong");
    svg.box(x(0), y, x(own_limit) - x(0), 16, "room");
    svg.box(x(0), y, x(figure["max"].number()) - x(0), 16, "first faint", "max " + human(figure["max"], "B"));
    svg.box(x(0), y, x(figure["p50"].number()) - x(0), 16, "first", "p50 " + human(figure["p50"], "B"));
    svg.line(x(own_limit), y - 3, x(own_limit), y + 19, "limit");
    svg.label(x(0), y + 31,
              fmt::format("p50 {}, p99 {}, max {}", human(figure["p50"], "B"), human(figure["p99"], "B"),
                          human(figure["max"], "B")),
              "dim");
    svg.label(std::max(x(own_limit), 440.0), y + 31, "limit " + human(own_limit, "B"), "middle bad");
    y += 46;
  }
  return svg.finish(y, "Packet sizes against the limit");
}

std::string worst_moments_charts(const Json& run) {
  std::string figures;
  for (const Json& moment : run["worst_moments"].items()) figures += moment_figure(moment, run.has("runs"));
  return figures.empty() ? "" : "<div class=\"moments\">" + figures + "</div>\n";
}

}  // namespace netplay
