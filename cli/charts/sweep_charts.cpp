// The charts of sweeps and comparisons.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/charts/charts.h"
#include "cli/charts/svg.h"
#include "cli/phrases/units.h"
#include "cli/reports/report.h"
#include "harness/compare/comparison.h"
#include "harness/result/saved_result.h"

namespace netplay {
namespace {

constexpr std::size_t kMostChartedChoices = 1000;

std::string_view mark_style(Ink ink) {
  constexpr std::array<std::string_view, 6> kStyles{"first", "first", "dim", "good", "bad", "warning"};
  return kStyles[static_cast<std::size_t>(ink)];
}

double greatest_of(const Json& choices, std::string_view key) {
  double greatest = 0;
  for (const Json& choice : choices.items()) greatest = std::max(greatest, choice[key].optional_number().value_or(0));
  return greatest;
}

/// Of the choices that pass, the cheapest is the strongest. A failing choice's cost is beside the point.
class CostHeat {
 public:
  explicit CostHeat(const std::vector<Json>& choices) {
    for (const Json& choice : choices) {
      if (!is_ranked(choice)) continue;
      least_ = std::min(least_, choice["cost"].number());
      greatest_ = std::max(greatest_, choice["cost"].number());
    }
  }

  /// From 1 to 5.
  std::int64_t of(const Json& choice) const {
    if (!is_ranked(choice)) return choice["status"].text() == "failed" ? 2 : 1;
    const double dearness = (choice["cost"].number() - least_) / (greatest_ - least_);
    return dearness > 0 ? 5 - std::lround(4 * dearness) : 5;
  }

 private:
  static bool is_ranked(const Json& choice) {
    return choice["status"].text() == "passed" && choice["cost"].is_number();
  }

  double least_ = std::numeric_limits<double>::infinity();
  double greatest_ = -least_;
};

void draw_heat_legend(Svg& svg, double top, bool judges) {
  double left = 2;
  const auto entry = [&](std::string_view style, std::string_view meaning) {
    svg.box(left, top, 22, 14, style);
    svg.label(left + 28, top + 11, meaning, "dim");
    left += 48 + 6.5 * static_cast<double>(meaning.size());
  };
  entry(judges ? "good heat5" : "first heat5", judges ? "passes, cheapest" : "cheapest");
  entry(judges ? "good heat1" : "first heat1", judges ? "passes, dearest" : "dearest");
  if (!judges) return;
  entry("bad heat2", "fails");
  entry("warning heat2", "uncertain");
  entry("room chosen", "recommended");
}

}  // namespace

std::string heat_map_chart(const Json& sweep) {
  const ChoiceGrid grid = choice_grid(sweep);
  const std::vector<Json>& choices = sweep["choices"].items();
  if (choices.size() > kMostChartedChoices)
    return "<p>The grid has too many choices to draw; the CSV holds them all.</p>";
  const CostHeat heat(choices);
  std::size_t longest = 0;
  for (const std::string& row : grid.rows) longest = std::max(longest, std::min<std::size_t>(row.size(), 48));
  const double left = longest == 0 ? 0 : 20 + 7.2 * static_cast<double>(longest);
  const double width = std::min(260.0, (Svg::kWidth - left) / static_cast<double>(grid.columns.size()));
  const double height = grid.rows.size() > 8 ? 44 : 56;
  Svg svg;
  svg.label(left + width * static_cast<double>(grid.columns.size()) / 2, 14, grid.column_setting, "middle strong");
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const Json& choice = choices[index];
    const std::size_t row = index / grid.columns.size();
    const std::size_t column = index % grid.columns.size();
    const double x = left + width * static_cast<double>(column);
    const double y = 42 + height * static_cast<double>(row);
    if (row == 0)
      svg.label(x + width / 2, 34, shortened(grid.columns[column], static_cast<std::size_t>(width / 7)), "middle");
    if (column == 0) svg.label(left - 10, y + height / 2 + 4, shortened(grid.rows[row], 48), "end");
    const ReportCell mark = choice_mark(choice, sweep);
    const std::string cost = choice.has("cost") ? human(choice["cost"], sweep["cost"]["unit"].text()) : "";
    const std::string style = cost.empty() ? "room" : fmt::format("{} heat{}", mark_style(mark.ink), heat.of(choice));
    svg.box(x + 2, y + 2, width - 4, height - 4, style + (choice == sweep["recommended"] ? " chosen" : ""),
            fmt::format("{} {} {}", settings_text(choice["settings"]), mark.text, cost));
    if (width < 70) continue;
    const double lift = cost.empty() || mark.text.empty() ? 0 : 8;
    svg.label(x + width / 2, y + height / 2 + 4 - lift, mark.text, cost.empty() ? "middle dim" : "middle strong");
    svg.label(x + width / 2, y + height / 2 + 4 + lift, cost, "middle");
  }
  const double bottom = 46 + height * static_cast<double>(grid.rows.size());
  draw_heat_legend(svg, bottom + 8, !sweep["scenario"]["expect"].items().empty());
  return svg.finish(bottom + 28, "Heat map of the choices");
}

std::string trade_off_chart(const Json& sweep) {
  if (sweep["trade_off"].items().empty()) return "";
  const std::string& unit = sweep["quality"]["unit"].text();
  const ChartScale x(greatest_of(sweep["choices"], "host_kbit_per_second"), 70, 770);
  const ChartScale y(greatest_of(sweep["choices"], "quality"), 290, 34);
  Svg svg;
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    svg.line(x(0), y(share * y.top), x(x.top), y(share * y.top), share == 0 ? "axis" : "grid");
    svg.label(x(0) - 8, y(share * y.top) + 4, share == 0 ? "0" : human(share * y.top, unit), "end dim");
    svg.label(x(share * x.top), y(0) + 18, human(share * x.top, "kbit/s"), "middle dim");
  }
  svg.label(0, 14, setting_text(sweep["quality"]["metric"]), "strong");
  svg.label(x(x.top / 2), y(0) + 38, "host_bandwidth.mean", "middle strong");
  const auto place = [&](const Json& choice) {
    return Svg::Point{x(choice["host_kbit_per_second"].number()), y(choice["quality"].number())};
  };
  std::vector<Svg::Point> curve;
  for (const Json& choice : sweep["trade_off"].items()) curve.push_back(place(choice));
  svg.path(curve, "neutral");
  const bool draws_all = sweep["choices"].items().size() <= kMostChartedChoices;
  std::vector<Svg::Point> labelled;
  if (sweep["recommended"]["quality"].is_number()) labelled.push_back(place(sweep["recommended"]));
  std::size_t dots = 0;
  for (const Json& choice : sweep[draws_all ? "choices" : "trade_off"].items()) {
    if (choice["quality"].is_null() || ++dots > kMostChartedChoices) continue;
    const Svg::Point at = place(choice);
    const bool chosen = choice == sweep["recommended"];
    const std::string settings = settings_text(choice["settings"]);
    svg.dot(at.x, at.y, chosen ? 7 : 5,
            std::string(mark_style(choice_mark(choice, sweep).ink)) + (chosen ? " chosen" : ""),
            fmt::format("{}: {}, {}", settings, human(choice["host_kbit_per_second"], "kbit/s"),
                        human(choice["quality"], unit)));
    const auto crowds = [&](const Svg::Point& other) {
      return std::abs(other.y - at.y) < 14 && std::abs(other.x - at.x) < 200;
    };
    if (!chosen && (!choice["best_trade"].flag() || std::any_of(labelled.begin(), labelled.end(), crowds))) continue;
    svg.label(at.x + 12, std::min(at.y + 2, y(0) - 8),
              shortened(settings, static_cast<std::size_t>((Svg::kWidth - at.x) / 7)), chosen ? "strong" : "dim");
    labelled.push_back(at);
  }
  return svg.finish(336, "Quality against bandwidth");
}

std::string both_sides_chart(const Json& comparison, std::size_t pair) {
  constexpr std::size_t kMostFigures = 90;
  Svg svg;
  std::size_t drawn = 0;
  double top = 0;
  for (const bool moved : {true, false}) {
    for (const Json& change : comparison["changes"].items()) {
      const double greatest =
          std::max(change["old"].optional_number().value_or(0), change["new"].optional_number().value_or(0));
      if (change["pair"] != Json(pair) || (change["verdict"].text() != "same") != moved || greatest <= 0 ||
          drawn == kMostFigures)
        continue;
      const std::size_t row = drawn / 3;
      const double left = static_cast<double>(drawn++ % 3) * 325;
      top = static_cast<double>(row) * 60;
      std::string style = change["verdict"].text() == "better" ? "good" : "first";
      if (change["verdict"].text() == "uncertain") style = "warning";
      if (is_regression(change)) style = "bad";
      svg.label(left, top + 14, shortened(change["metric"].text(), 33), "strong");
      if (moved) svg.label(left + 295, top + 14, change_size(change), "end " + style);
      double y = top + 21;
      for (const std::string side : {"old", "new"}) {
        const double width = 185 * change[side].optional_number().value_or(0) / greatest;
        const std::string interval = interval_text(change[side + "_interval"], change["unit"].text());
        svg.label(left + 26, y + 10, side, "end dim");
        svg.box(left + 32, y, std::max(width, 1.0), 12, side == "old" ? "neutral" : style,
                interval.empty() ? "" : "95%: " + interval);
        svg.label(left + 38 + width, y + 10, human(change[side], change["unit"].text()));
        y += 15;
      }
    }
  }
  return svg.finish(top + 56, "Each figure, old and new");
}

}  // namespace netplay
