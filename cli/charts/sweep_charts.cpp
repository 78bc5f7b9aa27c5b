// The charts of sweeps and comparisons.

#include "cli/charts/charts.h"
#include "cli/charts/svg.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxChartedChoices = 1000;

/// The CSS class that fills a choice's shape. A choice with no verdict gets the first series colour.
std::string_view mark_style(Style style) { return style == Style::kPlain ? "first" : css_class(style); }

/// Picks the colour intensity of each choice in the heat map. Among passing choices, the cheapest is the most intense.
class CostHeat {
 public:
  explicit CostHeat(const std::vector<SweepChoice>& choices) {
    for (const SweepChoice& choice : choices) {
      if (!is_ranked(choice)) continue;
      least_ = std::min(least_, *choice.cost);
      greatest_ = std::max(greatest_, *choice.cost);
    }
  }

  /// From 1 (faint) to 5. The cost of a failing choice is ignored.
  std::int64_t of(const SweepChoice& choice) const {
    if (!is_ranked(choice)) return choice.status == CellStatus::kFailed ? 2 : 1;
    const double relative_cost = (*choice.cost - least_) / (greatest_ - least_);
    return relative_cost > 0 ? 5 - std::lround(4 * relative_cost) : 5;
  }

 private:
  static bool is_ranked(const SweepChoice& choice) { return choice.status == CellStatus::kPassed && choice.cost; }

  double least_ = std::numeric_limits<double>::infinity();
  double greatest_ = -least_;
};

void draw_heat_legend(Svg& svg, double top, bool has_rules) {
  double left = 2;
  const auto entry = [&](std::string_view style, std::string_view meaning) {
    svg.box(left, top, 22, 14, style);
    svg.label(left + 28, top + 11, meaning, "dim");
    left += 48 + 6.5 * as_number(meaning.size());
  };
  entry(has_rules ? "good heat5" : "first heat5", has_rules ? "passes, cheapest" : "cheapest");
  entry(has_rules ? "good heat1" : "first heat1", has_rules ? "passes, most expensive" : "most expensive");
  if (!has_rules) return;
  entry("bad heat2", "fails");
  entry("warning heat2", "uncertain");
  entry("room chosen", "recommended");
}

}  // namespace

ChoiceGrid::ChoiceGrid(const SweepResult& sweep) {
  if (sweep.vary.empty()) {
    columns = rows = {""};
    return;
  }
  column_setting = printable(sweep.vary.back().first);
  for (const Json& value : sweep.vary.back().second) columns.push_back(setting_text(value));
  for (std::size_t first = 0; first < sweep.choices.size(); first += columns.size()) {
    SweptSettings settings;
    for (const auto& [path, values] : std::span(sweep.vary).first(sweep.vary.size() - 1))
      settings.add(path, sweep.choices[first].settings.at(path));
    rows.push_back(settings_text(settings));
  }
}

std::string heat_map_chart(const SweepResult& sweep) {
  const ChoiceGrid grid(sweep);
  const std::vector<SweepChoice>& choices = sweep.choices;
  if (choices.size() > kMaxChartedChoices)
    return "<p>The grid has too many choices to draw; the CSV holds them all.</p>";
  const CostHeat heat(choices);
  std::size_t longest = 0;
  for (const std::string& row : grid.rows) longest = std::max(longest, std::min<std::size_t>(row.size(), 48));
  const double left = longest == 0 ? 0 : 20 + 7.2 * as_number(longest);
  const double width = std::min(260.0, (Svg::kWidth - left) / as_number(grid.columns.size()));
  const double height = grid.rows.size() > 8 ? 44 : 56;
  Svg svg;
  svg.label(left + width * as_number(grid.columns.size()) / 2, 14, grid.column_setting, "middle strong");
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const SweepChoice& choice = choices[index];
    const std::size_t row = index / grid.columns.size();
    const std::size_t column = index % grid.columns.size();
    const double x = left + width * as_number(column);
    const double y = 42 + height * as_number(row);
    if (row == 0)
      svg.label(x + width / 2, 34, truncated(grid.columns[column], static_cast<std::size_t>(width / 7)), "middle");
    if (column == 0) svg.label(left - 10, y + height / 2 + 4, truncated(grid.rows[row], 48), "end");
    const StyledText mark = choice_mark(choice, sweep);
    const std::string cost = choice_caption(choice, sweep);
    const std::string style = cost.empty() ? "room" : fmt::format("{} heat{}", mark_style(mark.style), heat.of(choice));
    svg.box(x + 2, y + 2, width - 4, height - 4, style + (sweep.recommends(choice) ? " chosen" : ""),
            fmt::format("{} {} {}", settings_text(choice.settings), mark.text, cost));
    if (width < 70) continue;
    const double lift = cost.empty() || mark.text.empty() ? 0 : 8;
    svg.label(x + width / 2, y + height / 2 + 4 - lift, mark.text, cost.empty() ? "middle dim" : "middle strong");
    svg.label(x + width / 2, y + height / 2 + 4 + lift, truncated(cost, static_cast<std::size_t>(width / 6.5)),
              "middle");
  }
  const double bottom = 46 + height * as_number(grid.rows.size());
  draw_heat_legend(svg, bottom + 8, sweep.has_rules());
  return svg.finish(bottom + 28, "Heat map of the choices");
}

std::string trade_off_chart(const SweepResult& sweep) {
  if (sweep.trade_off.empty()) return "";
  const std::string& unit = sweep.quality->unit;
  const SweepDefinition::Ranking traded = sweep.trade_off_cost();
  double greatest_cost = 0;
  double greatest_quality = 0;
  for (const SweepChoice& choice : sweep.choices) {
    greatest_cost = std::max(greatest_cost, choice.trade_off_cost_in(sweep));
    greatest_quality = std::max(greatest_quality, choice.quality.value_or(0));
  }
  const ChartScale x(greatest_cost, 70, 770);
  const ChartScale y(greatest_quality, 290, 34);
  Svg svg;
  for (const double fraction : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    svg.line(x(0), y(fraction * y.top), x(x.top), y(fraction * y.top), fraction == 0 ? "axis" : "grid");
    svg.label(x(0) - 8, y(fraction * y.top) + 4, fraction == 0 ? "0" : human(fraction * y.top, unit), "end dim");
    svg.label(x(fraction * x.top), y(0) + 18, human(fraction * x.top, traded.unit), "middle dim");
  }
  svg.label(0, 14, setting_text(sweep.quality->metric), "strong");
  svg.label(x(x.top / 2), y(0) + 38, setting_text(traded.metric), "middle strong");
  const auto place = [&](const SweepChoice& choice) {
    return Svg::Point{x(choice.trade_off_cost_in(sweep)), y(choice.quality.value_or(0))};
  };
  std::vector<Svg::Point> curve;
  for (const SweepChoice& choice : sweep.trade_off)
    if (choice.best_trade) curve.push_back(place(choice));
  svg.path(curve, "neutral");
  const bool draws_all = sweep.choices.size() <= kMaxChartedChoices;
  std::vector<Svg::Point> labelled;
  if (sweep.recommended && sweep.recommended->quality) labelled.push_back(place(*sweep.recommended));
  std::size_t dots = 0;
  // The recommended choice is drawn last, so that no dot at the same place covers it.
  std::vector<SweepChoice> drawn = draws_all ? sweep.choices : sweep.trade_off;
  std::ranges::stable_partition(drawn, [&](const SweepChoice& choice) { return !sweep.recommends(choice); });
  for (const SweepChoice& choice : drawn) {
    const bool chosen = sweep.recommends(choice);
    if (!choice.quality || (++dots > kMaxChartedChoices && !chosen)) continue;
    const Svg::Point at = place(choice);
    const std::string settings = settings_text(choice.settings);
    svg.dot(at.x, at.y, chosen ? 7 : 5,
            std::string(mark_style(choice_mark(choice, sweep).style)) + (chosen ? " chosen" : ""),
            fmt::format("{}: {}, {}", settings, human(choice.trade_off_cost_in(sweep), traded.unit),
                        human(choice.quality, unit)));
    const auto crowds = [&](const Svg::Point& other) {
      return std::abs(other.y - at.y) < 14 && std::abs(other.x - at.x) < 200;
    };
    if (!chosen && (!choice.best_trade || std::ranges::any_of(labelled, crowds))) continue;
    svg.label(at.x + 12, std::min(at.y + 2, y(0) - 8),
              truncated(settings, static_cast<std::size_t>((Svg::kWidth - at.x) / 7)), chosen ? "strong" : "dim");
    labelled.push_back(at);
  }
  return svg.finish(336, sweep.has_peers ? "Quality against cost" : "Quality against bandwidth");
}

std::string old_and_new_chart(const Comparison& comparison, std::size_t pair) {
  constexpr std::size_t kMaxChartedMetrics = 90;
  Svg svg;
  std::size_t drawn = 0;
  double top = 0;
  for (const bool moved : {true, false}) {
    for (const Change& change : comparison.changes) {
      const double greatest = std::max(change.before.value_or(0), change.after.value_or(0));
      if (change.pair != pair || (change.verdict != ChangeVerdict::kSame) != moved || greatest <= 0 ||
          drawn == kMaxChartedMetrics)
        continue;
      top = as_number(drawn / 3) * 60;
      const double left = as_number(drawn++ % 3) * 325;
      std::string style = change.verdict == ChangeVerdict::kBetter ? "good" : "first";
      if (change.verdict == ChangeVerdict::kUncertain) style = "warning";
      if (change.is_regression()) style = "bad";
      svg.label(left, top + 14, truncated(change.name(), 33), "strong");
      if (moved) svg.label(left + 295, top + 14, change_text(change), "end " + style);
      double y = top + 21;
      for (const auto& [side, value, range] : {std::tuple{std::string_view("old"), change.before, change.old_interval},
                                               {"new", change.after, change.new_interval}}) {
        const double width = 185 * value.value_or(0) / greatest;
        const std::string interval = interval_text(range, change.unit);
        svg.label(left + 26, y + 10, side, "end dim");
        svg.box(left + 32, y, std::max(width, 1.0), 12, side == "old" ? "neutral" : style,
                interval.empty() ? "" : "95%: " + interval);
        svg.label(left + 38 + width, y + 10, human(value, change.unit));
        y += 15;
      }
    }
  }
  return svg.finish(top + 56, "Each metric, old and new");
}

}  // namespace netplay
