#include "cli/charts/charts.h"
#include "cli/charts/svg.h"
#include "netem/base/sorted.h"

namespace netplay {
namespace {

/// Maps a searched setting to pixels. It ends at 1.5 times the furthest passing value, so a small region is visible.
struct RegionAxis {
  RegionAxis(const BreakingPoint& point, double furthest, double from_px, double to_px)
      : range(point),
        sign(point.to > point.from ? 1 : -1),
        scale(std::min(std::abs(point.to - point.from),
                       std::max(1.5 * std::abs(furthest - point.from), std::abs(point.to - point.from) / 10)),
              from_px, to_px) {}

  double operator()(double value) const { return scale(sign * (value - range.from)); }
  double value_at(double fraction) const {
    const double value = range.from + sign * fraction * scale.top;
    return range.unit.empty() && scale.top >= 4 ? std::round(value) : value;
  }
  bool shows(Number value) const {
    return value && sign * (*value - range.from) >= 0 && std::abs(*value - range.from) <= scale.top;
  }

  const BreakingPoint& range;
  double sign;
  ChartScale scale;
};

/// The pixels that a dot or a label occupies on one line of text.
struct OccupiedSpan {
  double left, right, y;
  bool meets(const OccupiedSpan& other) const {
    return std::abs(y - other.y) < 11 && left < other.right && other.left < right;
  }
};

/// Finds the nearest free place for a label, above and to the right of its dot. Empty if there is none nearby.
std::optional<OccupiedSpan> place_for_name(Svg::Point dot, double width, const std::vector<OccupiedSpan>& taken) {
  for (int reach = 0; reach < 16; ++reach) {
    for (int rise = 0; rise <= std::min(reach, 5); ++rise) {
      const double left = dot.x + 8 + 12 * (reach - rise);
      const OccupiedSpan place{left, left + width, dot.y - 12 * rise};
      const auto is_in_the_way = [&](const OccupiedSpan& other) { return other.meets(place); };
      if (place.right < Svg::kWidth && place.y > 24 && std::ranges::none_of(taken, is_in_the_way)) return place;
    }
  }
  return std::nullopt;
}

void draw_profiles(Svg& svg, const BreakpointResult& search, const RegionAxis& x, const RegionAxis& y) {
  std::vector<std::pair<std::string, Svg::Point>> dots;
  std::vector<OccupiedSpan> taken;
  for (const ProfileVerdict& profile : search.profiles) {
    if (!x.shows(profile.x) || !y.shows(profile.y)) continue;
    const auto& [name, at] = dots.emplace_back(truncated(printable(profile.name), 20),
                                               Svg::Point{x(profile.x.value_or(0)), y(profile.y.value_or(0))});
    const StyledText mark = verdict_mark(profile.passed, profile.blurred);
    svg.dot(at.x, at.y, 4.5, css_class(mark.style), name + ": " + mark.text);
    taken.push_back({at.x - 5, at.x + 5, at.y});
  }
  // Short names are placed first. A name that finds no room appears only in its dot's tooltip.
  sort_stably(dots, {}, [](const auto& dot) { return dot.first.size(); });
  for (const auto& [name, at] : dots) {
    const std::optional<OccupiedSpan> place = place_for_name(at, 6 + 6 * as_number(name.size()), taken);
    if (!place) continue;
    svg.line(at.x, at.y, place->left - 1, place->y, "axis");
    svg.label(place->left, place->y + 4, name, "small");
    taken.push_back(*place);
  }
}

}  // namespace

std::string region_chart(const BreakpointResult& search) {
  if (search.ranges.size() < 2) return "";
  if (search.region.empty()) return "<p>The expectations fail even at the start of both ranges.</p>";
  const BreakingPoint& second = search.ranges[1];
  const auto height_of = [&](const RegionEdge& edge) {
    return std::abs(edge.holds_at.value_or(second.from) - second.from);
  };
  const RegionAxis x(search.ranges[0], search.region.back().x, 80, 860);
  const RegionAxis y(second, std::ranges::max(search.region, {}, height_of).holds_at.value_or(second.from), 400, 34);
  Svg svg;
  for (const double fraction : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    const double level = y(y.value_at(fraction));
    svg.line(80, level, 860, level, fraction == 0 ? "axis" : "grid");
    svg.label(72, level + 4, human(y.value_at(fraction), second.unit), "end dim");
    svg.label(x(x.value_at(fraction)), 418, human(x.value_at(fraction), x.range.unit), "middle dim");
  }
  svg.label(0, 14, printable(second.setting), "strong");
  svg.label(470, 438, printable(x.range.setting), "middle strong");
  for (std::size_t index = 0; index < search.region.size(); ++index) {
    const RegionEdge& here = search.region[index];
    const RegionEdge& next = search.region[std::min(index + 1, search.region.size() - 1)];
    // Each strip takes the lower of its two edges, so the shading never claims more than was tested.
    const double top = std::max(y(here.holds_at.value_or(second.from)), y(next.holds_at.value_or(second.from)));
    svg.box(x(here.x), top, x(next.x) - x(here.x), 400 - top, "good heat2",
            fmt::format("At {}, the last value that passes is {}", range_value_text(here.x, x.range.unit),
                        range_value_text(here.holds_at, second.unit)));
  }
  draw_profiles(svg, search, x, y);
  return svg.finish(446, "The region that passes") +
         (search.profiles.empty()
              ? ""
              : "<p class=\"dim\">The shaded region passes. Each dot is a link profile: green passes, amber passes on "
                "some seeds, and red fails. Jitter or burst loss can make a profile fail inside the region. The list "
                "below includes profiles that are off the chart.</p>");
}

}  // namespace netplay
