#include "cli/charts/charts.h"
#include "cli/charts/svg.h"

namespace netplay {
namespace {

constexpr double kFigureSide = 180;

/// Whether the game gives its positions as [x, y], so that y is no height.
bool is_flat(const CorrectionMoment::Path& path) {
  return std::ranges::count(path.host.z, 0.0) == std::ssize(path.host.z) &&
         std::ranges::count(path.host.y, 0.0) < std::ssize(path.host.y);
}

std::string path_from_above(const CorrectionMoment& moment, bool knows_drawn) {
  using Positions = CorrectionMoment::Positions;
  const CorrectionMoment::Path& path = moment.path;
  if (path.seconds.empty()) return "";
  const auto tracks = {std::pair{"host", &path.host}, {"predicted", &path.predicted}, {"drawn", &path.drawn}};
  const auto extent = [&](std::vector<Number> Positions::* axis) {
    std::pair<double, double> ends{HUGE_VAL, -HUGE_VAL};
    for (const auto& [track, positions] : tracks) {
      if ((positions->*axis).size() < path.seconds.size()) throw InputError("a list is shorter than it should be");
      for (const Number value : positions->*axis)
        if (value) ends = {std::min(ends.first, *value), std::max(ends.second, *value)};
    }
    return ends;
  };
  const bool is_2d = is_flat(path);
  const auto [left, right] = extent(&Positions::x);
  const auto [near_z, far_z] = extent(is_2d ? &Positions::y : &Positions::z);
  const double metres = 1.35 * std::max({right - left, far_z - near_z, 0.05});
  Svg svg;
  std::string data;
  for (const auto& [track, positions] : tracks) {
    std::vector<Svg::Point> points;
    data += fmt::format(" data-{}=\"", track);
    for (std::size_t index = 0; index < path.seconds.size(); ++index) {
      points.push_back(
          {kFigureSide * (0.5 + (positions->x[index].value_or(0) - (left + right) / 2) / metres),
           kFigureSide *
               (0.5 - ((is_2d ? positions->y : positions->z)[index].value_or(0) - (near_z + far_z) / 2) / metres)});
      data += fmt::format("{:.1f},{:.1f} ", points.back().x, points.back().y);
    }
    data += "\"";
    if (knows_drawn || positions != &path.drawn) svg.path(points, track);
  }
  svg.label(6, kFigureSide - 6, human(metres, "m") + " across", "dim small");
  std::string seconds;
  for (const double time : path.seconds) seconds += fmt::format("{} ", time);
  return fmt::format(
      R"(<figure class="moment" data-at="{}" data-seconds="{}"{}>{}<figcaption>{}: <span class="host">true</span>, )"
      R"(<span class="predicted">predicted</span>{}</figcaption></figure>)",
      moment.seconds, seconds, data, svg.finish(kFigureSide, "The player's path from above", kFigureSide),
      is_2d ? "In x and y" : "From above", knows_drawn ? R"(, <span class="drawn">drawn</span>)" : "");
}

/// Call `path_from_above` first, since that checks the lengths of the lists.
std::string height_figure(const CorrectionMoment& moment, bool knows_drawn) {
  const CorrectionMoment::Path& path = moment.path;
  if (path.seconds.size() < 2 || is_flat(path)) return "";
  const auto tracks = {std::pair{"host", &path.host}, {"predicted", &path.predicted}, {"drawn", &path.drawn}};
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const auto& [track, positions] : tracks) {
    for (const Number height : positions->y) {
      low = std::min(low, height.value_or(low));
      high = std::max(high, height.value_or(high));
    }
  }
  if (low > high) return "";
  const double metres = 1.5 * std::max(high - low, 0.05);
  const auto x_of = [&](double seconds) {
    return 6 + (kFigureSide - 12) * (seconds - path.seconds.front()) /
                   std::max(path.seconds.back() - path.seconds.front(), 1e-3);
  };
  Svg svg;
  svg.line(x_of(moment.seconds), 0, x_of(moment.seconds), kFigureSide, "axis");
  for (const auto& [track, positions] : tracks) {
    std::vector<Svg::Point> points;
    for (std::size_t index = 0; index < std::min(path.seconds.size(), positions->y.size()); ++index)
      points.push_back({x_of(path.seconds[index]),
                        kFigureSide * (0.5 - (positions->y[index].value_or(NAN) - (low + high) / 2) / metres)});
    if (knows_drawn || positions != &path.drawn) svg.path(points, track);
  }
  svg.label(6, kFigureSide - 6, low == high ? "always " + human(low, "m") : human(low, "m") + " to " + human(high, "m"),
            "dim small");
  return fmt::format(
      R"(<figure class="height">{}<figcaption>Height (y), from {:.1f} to {:.1f} s</figcaption></figure>)",
      svg.finish(kFigureSide, "The player's height over time", kFigureSide), path.seconds.front(), path.seconds.back());
}

std::string differing_fields_table(const Moment& moment, const MomentCast& cast) {
  constexpr std::size_t kMaxRows = 12;
  const Moment::Command* telling = moment.telling_command();
  if (telling == nullptr || !telling->fields || telling->differing.empty()) return "";
  std::string rows;
  for (const std::string& name : std::span(telling->differing).first(std::min(telling->differing.size(), kMaxRows)))
    if (const Moment::FieldValues* values = telling->fields->find(name))
      rows += fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td></tr>", escape_markup(printable(name)),
                          field_values_text(values->predicted), field_values_text(values->actual));
  return fmt::format("<table><tr><th>Differs after {} {:.0f}</th><th>Predicted</th><th>True</th></tr>{}</table>",
                     cast.command(), telling->number, rows);
}

/// Draws a Moment with time running to the right, the host along the top, and the client along the bottom.
class PacketsChart {
 public:
  PacketsChart(const Moment& moment, const MomentCast& cast) : moment_(moment), cast_(cast) {}

  std::string draw() {
    draw_frame();
    for (const Moment::Packet& packet : std::span(moment_.packets).first(std::min(moment_.packets.size(), kMaxMarks)))
      draw_packet(packet);
    for (const Moment::Command& command :
         std::span(moment_.commands).first(std::min(moment_.commands.size(), kMaxMarks)))
      draw_command(command);
    for (const Moment::Incident& incident :
         std::span(moment_.incidents).first(std::min(moment_.incidents.size(), kMaxMarks)))
      draw_incident(incident);
    const std::size_t left_out =
        moment_.packets_left_out + moment_.packets.size() - std::min(moment_.packets.size(), kMaxMarks);
    return svg_.finish(kAxisY + 8, "Packets, commands and corrections over time") +
           fmt::format(
               R"(<p class="legend">Packets: <span class="first">down</span>, <span class="second">up</span>, )"
               R"(<span class="bad">dropped</span>. Each {}: <span class="good">predicted well</span>, )"
               R"(<span class="warning">mispredicted</span>, <span class="bad">lost</span>. Point at one for details.{}</p>)",
               cast_.command(), left_out > 0 ? fmt::format(" {} packets are not drawn.", left_out) : "");
  }

 private:
  static constexpr std::size_t kMaxMarks = 1500;
  static constexpr double kLeft = 84, kRight = Svg::kWidth - 24;
  static constexpr double kHostY = 24, kClientY = 124, kCommandsY = 136, kIncidentsY = 168, kAxisY = 198;

  double x_of(double seconds) const {
    return kLeft + (kRight - kLeft) * (seconds - moment_.from) / std::max(moment_.until - moment_.from, 1e-6);
  }
  double x_within(double seconds) const { return std::clamp(x_of(seconds), kLeft, kRight); }

  void draw_frame() {
    for (const Moment::PlannedEvent& event :
         std::span(moment_.events).first(std::min<std::size_t>(moment_.events.size(), 20))) {
      const double left = x_within(event.from);
      svg_.box(left, kHostY, std::max(2.0, x_within(event.until.value_or(moment_.until)) - left), kClientY - kHostY,
               "event", event_text(event));
      svg_.label(left, kHostY - 8, name_of(event.type), "warning small");
    }
    double gap = 60;
    for (const double round : {20.0, 10.0, 5.0, 2.0, 1.0, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.001})
      if ((moment_.until - moment_.from) / round <= 10) gap = round;
    for (int mark = 0; mark <= 10; ++mark) {
      const double seconds = (std::ceil(moment_.from / gap) + mark) * gap;
      if (seconds > moment_.until) break;
      svg_.line(x_of(seconds), kHostY, x_of(seconds), kAxisY - 14, "grid");
      svg_.label(x_of(seconds), kAxisY, fmt::format("{} s", significant(seconds, 7) + 0.0), "middle dim");
    }
    svg_.label(0, kHostY + 4, cast_.has_peers ? "other peers" : cast_.host(), "strong");
    svg_.label(0, kClientY + 4, fmt::format("{} {}", cast_.player(), moment_.client), "strong");
    svg_.label(0, kCommandsY + 11, fmt::format("{}s", cast_.command()), "dim");
    svg_.label(0, kIncidentsY + 4, "corrections", "dim");
    for (const double y : {kHostY, kClientY}) svg_.line(kLeft, y, kRight, y, "axis");
  }

  void draw_packet(const Moment::Packet& packet) {
    const bool is_down = packet.direction == Direction::kDown;
    const double from_y = is_down ? kHostY : kClientY;
    const double rise = is_down ? kClientY - kHostY : kHostY - kClientY;
    const double x = x_of(packet.sent);
    const std::string hint = fmt::format(
        "{:.3f} s: {}{} B, {}", packet.sent, packet.carries.empty() ? "" : printable(packet.carries) + ", ",
        packet.bytes, packet.arrived ? fmt::format("arrived at {:.3f} s", *packet.arrived) : packet_fate_text(packet));
    if (!packet.arrived) {
      svg_.line(x, from_y, x + 8, from_y + rise / 4, "packet bad");
      svg_.dot(x + 8, from_y + rise / 4, 3, "bad", hint);
      return;
    }
    // A packet that arrives after the end is drawn as far as it got.
    const double share =
        *packet.arrived > moment_.until ? (moment_.until - packet.sent) / (*packet.arrived - packet.sent) : 1;
    svg_.line(x, from_y, x_within(*packet.arrived), from_y + share * rise, is_down ? "packet first" : "packet second",
              hint);
  }

  void draw_command(const Moment::Command& command) {
    std::string hint = fmt::format("{} {:.0f}: {}", cast_.command(), command.number, name_of(command.fate));
    if (!command.differing.empty()) hint += ", but wrong in " + join_first(to_strings(command.differing, printable), 3);
    const char* style = command.differing.empty() ? "good" : "warning";
    if (!command.applied) style = command.is_lost() ? "bad" : "neutral";
    svg_.box(x_of(command.predicted) - 1.5, kCommandsY, 3, 14, style, hint);
  }

  void draw_incident(const Moment::Incident& incident) {
    if (incident.type != IncidentType::kCorrection) return;
    const bool is_largest = &incident == largest_correction_;
    const double x = x_of(incident.seconds);
    svg_.dot(x, kIncidentsY, is_largest ? 5 : 2.5, is_largest ? "bad" : "neutral",
             fmt::format("{:.3f} s: {}", incident.seconds, human(incident.size, "m")));
    if (is_largest) svg_.label(x, kIncidentsY + 17, human(incident.size, "m"), "middle bad strong small");
  }

  const Moment& moment_;
  const MomentCast& cast_;
  const Moment::Incident* largest_correction_ = moment_.largest_correction();
  Svg svg_;
};

}  // namespace

std::string packets_chart(const Moment& moment, const MomentCast& cast) { return PacketsChart(moment, cast).draw(); }

std::string worst_moments_charts(const RunResult& run, bool details_all) {
  const MomentCast cast = MomentCast::of(run);
  std::string html;
  for (const CorrectionMoment& moment : run.worst_moments) {
    const bool is_first = html.empty();
    const Moment* detail = moment.detail && (details_all || is_first) ? &*moment.detail : nullptr;
    const std::string title = fmt::format(
        "{} {} at {:.2f} s{}{}", cast.player(), moment.client, moment.seconds,
        run.has_multiple_seeds ? " of seed " + setting_text(moment.seed) : "",
        moment.cause ? fmt::format("; cause {}, first in {}", name_of(*moment.cause), printable(moment.field)) : "");
    html += fmt::format(R"(<details class="worst"{}><summary><b>{}</b> {}</summary>)",
                        is_first && details_all ? " open" : "", human(moment.size_m, "m"), escape_markup(title));
    if (detail != nullptr)
      html += fmt::format(R"(<p>{}</p><div class="scroll">{}</div>)", escape_markup(story_of(*detail, cast)),
                          packets_chart(*detail, cast));
    html += R"(<div class="views">)" + path_from_above(moment, !cast.is_real_game);
    html += fmt::format(R"({}{}</div><p class="dim">{}</p></details>)"
                        "\n",
                        height_figure(moment, !cast.is_real_game),
                        detail != nullptr ? differing_fields_table(*detail, cast) : "",
                        escape_markup(inspect_instruction(run, {moment.client, moment.seed, moment.seconds})));
  }
  return html;
}

}  // namespace netplay
