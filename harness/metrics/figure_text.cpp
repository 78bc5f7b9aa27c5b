#include "harness/metrics/figure_text.h"

#include "netem/text/quantity.h"

namespace netplay {
namespace {

std::string with_commas(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", std::abs(value), decimals);
  if (decimals > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  for (std::size_t end = std::min(text.find('.'), text.size()); end > 3;) text.insert(end -= 3, ",");
  return value < 0 && text != "0" ? "-" + text : text;
}

/// A value just under 100% gets more digits, so that 99.99% is not shown as 100%.
std::string human_percent(double percent) {
  const bool rounds_to_all = percent < 100 && significant(percent, 3) == 100;
  return (rounds_to_all ? with_commas(std::floor(percent * 1000) / 1000, 3) : human_number(percent)) + "%";
}

}  // namespace

std::string human_number(double value) {
  int decimals = 0;
  for (double size = std::abs(significant(value, 3)); size < 100 && decimals < 6; size *= 10) ++decimals;
  return with_commas(value, decimals);
}

std::string exact_number(double value) { return with_commas(value, 2); }

std::string human(Number number, std::string_view unit) {
  if (!number) return "-";
  const double value = *number;
  const double size = std::abs(significant(value, 3));
  const auto in = [&](double scale, std::string_view name) {
    return fmt::format("{} {}", human_number(value / scale), name);
  };
  if (unit == "m" && size < 0.001) return with_commas(value * 1000, 2) + " mm";
  if (unit == "m" && size < 1) return size < 0.01 ? in(1e-3, "mm") : in(1e-2, "cm");
  if (unit == "ms" && size >= 1000) return in(1e3, "s");
  if (unit == "kbit/s" && size >= 1000) return size < 1e6 ? in(1e3, "Mbit/s") : in(1e6, "Gbit/s");
  if (unit == "B" && size >= 1e9) return size < 1e12 ? in(1e9, "GB") : in(1e12, "TB");
  if (unit == "B" && size >= 1e4) return size < 1e6 ? in(1e3, "kB") : in(1e6, "MB");
  if (unit == "%") return human_percent(value);
  if (unit.starts_with("1/")) return human_number(value) + printable(unit.substr(1));
  if (unit == "ticks" && size == 1) return "1 tick";
  if (unit == "x") return human_number(value) + "x";
  return unit.empty() || unit == "commands" || unit == kCountUnit ? human_number(value) : in(1, printable(unit));
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", exact_number(count), noun, count == 1 ? "" : "s");
}

std::string settings_text(const Named<Json>& settings) {
  std::vector<std::string> parts;
  for (const auto& [path, value] : settings) parts.push_back(printable(path) + "=" + setting_text(value));
  return join(parts, " ");
}

std::string setting_text(const Json& value) {
  if (!value.is_text()) return printable(write_json_line(value));
  const std::string& text = value.text();
  const bool counts_one = text == "1 snapshots" || text == "1 ticks" || text == "1 packets";
  return printable(counts_one ? text.substr(0, text.size() - 1) : text);
}

}  // namespace netplay
