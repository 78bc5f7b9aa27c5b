#pragma once

#include "cli/terminal/text_table.h"

namespace netplay {

/// Builds one inline SVG chart. Each `style` is a list of CSS classes, so colours follow the light or dark theme.
class Svg {
 public:
  static constexpr double kWidth = 960;  ///< A chart's default width, in pixels.

  /// Draws a rectangle. `hint` becomes a tooltip, which works without JavaScript.
  void box(double x, double y, double width, double height, std::string_view style, std::string_view hint = "");
  void line(double x1, double y1, double x2, double y2, std::string_view style, std::string_view hint = "");
  void dot(double x, double y, double radius, std::string_view style, std::string_view hint = "");
  /// Draws text that starts at `x`. With the class `end` or `middle`, it ends or is centred there instead.
  void label(double x, double y, std::string_view text, std::string_view style = "");

  struct Point {  ///< A position in pixels from the chart's top left corner.
    double x;
    double y;  ///< NaN leaves a gap.
  };
  void path(const std::vector<Point>& points, std::string_view style);  ///< Draws a line through the points.

  /// Returns the whole <svg> element. `description` is for screen readers.
  std::string finish(double height, std::string_view description, double width = kWidth) const;

 private:
  std::string body_;  ///< The markup of everything drawn so far.
};

/// A linear axis that maps values to pixels. It runs from 0 to `top`, which is `greatest` rounded up to a round number.
struct ChartScale {
  ChartScale(double greatest, double zero_at_px, double top_at_px);
  double operator()(double value) const { return zero_px + (top_px - zero_px) * value / top; }

  double top = 1;  ///< The value at the end of the axis. It stays 1 if `greatest` is not above 0.
  double zero_px;  ///< The pixel coordinate of the value 0.
  double top_px;   ///< The pixel coordinate of the value `top`.
};

std::string_view css_class(Style style);  ///< The CSS class for a text style, such as "good". Empty for kPlain.
/// Cuts UTF-8 text after this many characters, and appends "…" if anything was cut.
std::string truncated(std::string_view text, std::size_t characters);

}  // namespace netplay
