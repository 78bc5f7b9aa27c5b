#include "cli/charts/charts.h"
#include "cli/charts/svg.h"

namespace netplay {
namespace {

struct Lane {
  std::string_view title;
  std::string_view note;
  std::string_view series;
  /// The upstream series, if the lane shows both directions.
  std::string_view second_series{};
};

constexpr auto kLanes = std::to_array<Lane>({
    {"Drops", "", "down_dropped", "up_dropped"},
    {"Round trip", "mean", "rtt"},
    {"Queue depth", "commands, mean", "queue_depth"},
    {"Input delay", "mean", "input_delay"},
    {"Rollback", "deepest", "rollback_depth_max"},
    {"Stalled", "ticks", "ticks_stalled"},
    {"Prediction error", "worst", "prediction_error_max"},
    {"Corrections", "count", "corrections"},
    {"View lag", "mean", "view_lag"},
    {"Remote error", "mean", "remote_error"},
    {"Unbuffered", "frames", "frames_unbuffered"},
    {"Bandwidth", "per client", "down_bandwidth", "up_bandwidth"},
});
constexpr double kLanesLeft = 190;
constexpr double kLanesRight = Svg::kWidth - 16;
constexpr double kLaneHeight = 42;
constexpr double kLanePitch = 58;
constexpr double kEventNamesHeight = 14;

double timeline_seconds(const Timeline& timeline) {
  return timeline.series.empty() ? 0 : timeline.step_seconds * as_number(timeline.series.at("rtt").values.size());
}

std::span<const Number> values_in(const Timeline& timeline, std::string_view name) {
  const Timeline::Series* series = timeline.series.find(name);
  return series != nullptr ? series->values : std::span<const Number>();
}

/// Lanes with no data are left out, since they would look like zeros.
std::vector<Lane> lanes_with_values(const Timeline& timeline, const Timeline& old_timeline) {
  std::vector<Lane> lanes(kLanes.begin(), kLanes.end());
  const auto is_known = [](const Number& value) { return value.has_value(); };
  std::erase_if(lanes, [&](const Lane& lane) {
    return std::ranges::none_of(values_in(timeline, lane.series), is_known) &&
           std::ranges::none_of(values_in(old_timeline, lane.series), is_known);
  });
  return lanes;
}

void draw_lane_title(Svg& svg, const Lane& lane, double top) {
  svg.label(0, top + 18, lane.title, "strong");
  svg.label(0, top + 34, lane.second_series.empty() ? lane.note : "down", lane.second_series.empty() ? "dim" : "first");
  if (!lane.second_series.empty()) svg.label(40, top + 34, "up", "second");
  if (!lane.second_series.empty() && !lane.note.empty()) svg.label(64, top + 34, lane.note, "dim");
}

std::string lane_value(Number value, const std::string& unit) {
  return human(value, unit == "packets" || unit == "corrections" ? "" : unit);
}

/// A <data> element with a series' formatted values, which the page's script shows on hover.
std::string hover_values(const Timeline& timeline, std::string_view name, std::string_view prefix) {
  const Timeline::Series& series = timeline.series.at(name);
  std::string values;
  for (const Number value : series.values) values += escape_markup(lane_value(value, series.unit)) + "|";
  return fmt::format(R"(<data data-name="{}{}" data-step="{}" value="{}"></data>)", prefix, name, timeline.step_seconds,
                     values);
}

void draw_time_axis(Svg& svg, double seconds, double bottom) {
  double gap = 1;
  for (const double round : {2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400})
    if (seconds / gap > 10) gap = round;
  for (int mark = 0; mark <= 10 && mark * gap <= seconds; ++mark) {
    const double x = kLanesLeft + (kLanesRight - kLanesLeft) * mark * gap / seconds;
    svg.line(x, 8, x, bottom, "grid");
    svg.label(x, bottom + 16, gap < 60 ? fmt::format("{} s", mark * gap) : fmt::format("{} min", mark * gap / 60),
              "middle dim");
  }
}

/// Shades the time of each event. A name is left out where it would cover the one before.
void draw_events(Svg& svg, const Timeline& timeline, double seconds, double bottom) {
  const auto x_of = [&](double time) {
    return kLanesLeft + (kLanesRight - kLanesLeft) * std::clamp(time / seconds, 0.0, 1.0);
  };
  double free_from_x = 0;
  for (const Moment::PlannedEvent& event : timeline.events) {
    const double left = x_of(event.from);
    svg.box(left, kEventNamesHeight, std::max(2.0, x_of(event.until.value_or(seconds)) - left),
            bottom - kEventNamesHeight, "event", event_text(event));
    if (left < free_from_x) continue;
    svg.label(std::min(left, kLanesRight - 24), kEventNamesHeight - 4, name_of(event.type), "warning small");
    free_from_x = left + 48;
  }
}

}  // namespace

std::string timelines_chart(const RunResult& run, bool offers_clients) {
  std::string choices;
  const auto choice = [](const std::string& name, const Timeline& timeline, const char* state) {
    return fmt::format(R"(<label><input type="radio" name="client"{}>{}</label>{})", state, name,
                       timeline_chart(timeline));
  };
  // In a crowd, the table of clients needs the room.
  for (const ClientResult& client :
       std::span(run.clients).first(offers_clients && run.clients.size() <= 1000 ? run.clients.size() : 0))
    if (client.timeline)
      choices += choice(fmt::format("{} {}", MomentCast::of(run).player(), client.id), *client.timeline, "");
  if (choices.empty()) return timeline_chart(run.timeline);
  return fmt::format(R"(<form class="choices">{}{}</form>)", choice("all", run.timeline, " checked"), choices);
}

std::string timeline_chart(const Timeline& timeline, const Timeline& old_timeline) {
  const double seconds = std::max({timeline_seconds(timeline), timeline_seconds(old_timeline), 1.0});
  const std::vector<Lane> lanes = lanes_with_values(timeline, old_timeline);
  const double first_top = 8 + (timeline.events.empty() ? 0 : kEventNamesHeight);
  const double bottom = first_top + kLanePitch * (as_number(lanes.size()) - 1) + kLaneHeight;
  if (lanes.empty()) return "";
  Svg svg;
  std::string hover;
  draw_time_axis(svg, seconds, bottom);
  draw_events(svg, timeline, seconds, bottom);
  double top = first_top;
  for (const Lane& lane : lanes) {
    double greatest = 0;
    for (const Timeline* side : {&old_timeline, &timeline}) {
      for (const std::string_view name : {lane.series, lane.second_series})
        for (const Number value : values_in(*side, name)) greatest = std::max(greatest, value.value_or(0));
    }
    const ChartScale y(greatest, top + kLaneHeight, top);
    draw_lane_title(svg, lane, top);
    const Timeline& with_series = timeline.series.find(lane.series) != nullptr ? timeline : old_timeline;
    if (greatest > 0)
      svg.label(kLanesLeft - 8, top + 8, lane_value(y.top, with_series.series.at(lane.series).unit), "end dim small");
    svg.label(kLanesLeft - 8, y(0), "0", "end dim small");
    svg.line(kLanesLeft, y(0), kLanesRight, y(0), "axis");
    const auto draw = [&](const Timeline& side, std::string_view name, const std::string& style,
                          std::string_view prefix) {
      if (side.series.find(name) == nullptr) return;
      std::vector<Svg::Point> points;
      for (const Number value : values_in(side, name)) {
        const double middle = (as_number(points.size()) + 0.5) * side.step_seconds;
        points.push_back({kLanesLeft + (kLanesRight - kLanesLeft) * middle / seconds, y(value.value_or(NAN))});
      }
      svg.path(points, style);
      hover += hover_values(side, name, prefix);
    };
    for (const auto& [name, style] :
         {std::pair<std::string_view, std::string>{lane.series, "first"}, {lane.second_series, "second"}}) {
      draw(old_timeline, name, style + " old", "old ");
      draw(timeline, name, style, "");
    }
    top += kLanePitch;
  }
  return fmt::format(R"(<div class="timeline" data-left="{}" data-right="{}" data-seconds="{}">{}{}</div>)",
                     kLanesLeft / Svg::kWidth, kLanesRight / Svg::kWidth, seconds, svg.finish(bottom + 24, "Timeline"),
                     hover);
}

}  // namespace netplay
