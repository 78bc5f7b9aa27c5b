#include "cli/charts/svg.h"

#include "cli/phrases/units.h"

namespace netplay {
namespace {

std::string closed_with_hint(std::string_view element, std::string_view hint) {
  return hint.empty() ? "/>" : fmt::format("><title>{}</title></{}>", escape_markup(hint), element);
}

}  // namespace

void Svg::box(double x, double y, double width, double height, std::string_view style, std::string_view hint) {
  body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" class="{}"{})", x, y,
                       std::max(width, 0.0), std::max(height, 0.0), style, closed_with_hint("rect", hint));
}

void Svg::line(double x1, double y1, double x2, double y2, std::string_view style, std::string_view hint) {
  body_ += fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" class="{}"{})", x1, y1, x2, y2, style,
                       closed_with_hint("line", hint));
}

void Svg::dot(double x, double y, double radius, std::string_view style, std::string_view hint) {
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" class="{}"{})", x, y, radius, style,
                       closed_with_hint("circle", hint));
}

void Svg::label(double x, double y, std::string_view text, std::string_view style) {
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, style, escape_markup(text));
}

void Svg::path(const std::vector<Point>& points, std::string_view style) {
  std::string steps;
  bool drawing = false;
  for (const Point& point : points) {
    // "h0" is a stroke of zero length, which makes an isolated point visible.
    if (!std::isnan(point.y))
      steps += fmt::format("{}{:.1f} {:.1f}{}", drawing ? 'L' : 'M', point.x, point.y, drawing ? "" : "h0");
    drawing = !std::isnan(point.y);
  }
  body_ += fmt::format(R"(<path d="{}" class="{}"/>)", steps, style);
}

std::string Svg::finish(double height, std::string_view description, double width) const {
  return fmt::format("<svg viewBox=\"0 0 {} {}\" role=\"img\" aria-label=\"{}\"{}>{}</svg>\n", width, height,
                     escape_markup(description), width == kWidth ? " class=\"wide\"" : "", body_);
}

ChartScale::ChartScale(double greatest, double zero_at_px, double top_at_px) : zero_px(zero_at_px), top_px(top_at_px) {
  if (greatest <= 0) return;
  double decade = 1e-6;
  while (decade * 10 < greatest && decade < 1e300) decade *= 10;
  for (const double step : {10.0, 8.0, 6.0, 4.0, 3.0, 2.0, 1.6, 1.2, 1.0})
    if (step == 10 || step * decade >= greatest) top = step * decade;
}

std::string_view css_class(Style style) {
  constexpr std::array<std::string_view, 6> kClasses{"", "strong", "dim", "good", "bad", "warning"};
  return kClasses[static_cast<std::size_t>(style)];
}

std::string truncated(std::string_view text, std::size_t characters) {
  std::size_t end = 0;
  for (std::size_t count = 0; count < characters && end < text.size(); ++count)
    end += std::max<std::size_t>(utf8_length(text.substr(end)), 1);
  return std::string(text.substr(0, end)) + (end < text.size() ? "…" : "");
}

}  // namespace netplay
