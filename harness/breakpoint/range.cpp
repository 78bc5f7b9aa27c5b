#include "harness/breakpoint/range.h"

#include "harness/result/parts.h"

namespace netplay {
namespace {

/// Looks up a numeric setting, and rewrites `path` in its canonical spelling. Throws InputError.
Setting numeric_setting(std::string& path, const Scenario& scenario) {
  const Setting& row = find_setting(path);
  if (path.starts_with("game.")) {
    for (const GameSetting& own : scenario.game.settings) {
      if (!same_name("game." + own.name, path) || own.is_text || own.unit == NETPLAY_UNIT_FLAG) continue;
      path = "game." + own.name;
      return {.name = own.name, .kind = SettingKind::kQuantity, .help = "", .dimension = own.dimension()};
    }
    throw InputError("{} is not a numeric setting of the game; see netplay list settings --game", printable(path));
  }
  using enum SettingKind;
  if (row.kind != kQuantity && row.kind != kNetcodeTime && row.kind != kBurst)
    throw InputError("{} is not a number; to try several of its values, use netplay sweep --across", printable(path));
  if (path == "seed" || path == "repeat") throw InputError("{} is not a setting of the game; use --{}", path, path);
  return row;
}

/// Returns "ticks" for "3 ticks", and an empty string for a quantity such as "50ms".
std::string count_unit(std::string_view text) {
  const std::string unit = split_quantity(text).value_or(NumberAndUnit()).unit;
  for (const char* thing : {"ticks", "snapshots", "packets"})
    if (same_name(unit, thing) || same_name(unit + "s", thing)) return thing;
  return "";
}

}  // namespace

Range::Range(const Override& given, const Scenario& scenario) : path_(given.path) {
  const Setting row = numeric_setting(path_, scenario);
  const std::size_t dots = given.value.find("..");
  if (dots == std::string::npos || given.value.find("...") != std::string::npos)
    throw InputError("{} should be FROM..TO, as in link.loss=0%..50%", quote(given.value));
  const std::string from = given.value.substr(0, dots);
  const std::string to = given.value.substr(dots + 2);
  count_unit_ = count_unit(to);
  dimension_ = row.dimension;
  // A plain 0 is the same in any unit. Any other plain number beside a unit, as in 1..2s, is ambiguous.
  const auto is_bare = [](const std::string& text) {
    return split_quantity(text).value_or(NumberAndUnit{0, "?"}).unit.empty();
  };
  from_ = read(from);
  to_ = read(to);
  const bool has_bare_zero = (is_bare(from) && from_ == 0) || (is_bare(to) && to_ == 0);
  if (!has_bare_zero && (count_unit(from) != count_unit_ || is_bare(from) != is_bare(to)))
    throw InputError("{} is ambiguous; give both ends the same kind of unit", quote(given.value));
  if (count_unit_.empty()) count_unit_ = count_unit(from);
  if (from_ == to_) throw InputError("{} starts and ends at the same value", quote(given.value));
  choose_steps(row.whole || (path_.starts_with("rollback.") && !count_unit_.empty()));
}

double Range::read(std::string_view text) const {
  return count_unit(text).empty() ? parse_quantity(text, dimension_)
                                  : split_quantity(text).value_or(NumberAndUnit()).number;
}

void Range::choose_steps(bool is_whole) {
  const double max_stride = std::abs(to_ - from_) / 100;
  if (max_stride < 1e-9 || max_stride > 1e13) throw InputError("the range is too narrow or too wide to search");
  double stride = 1e-9;
  for (double decade = 1e-9; decade <= max_stride * 1.000001; decade *= 10)
    for (const double factor : {1, 2, 5})
      if (decade * factor <= max_stride * 1.000001) stride = significant(decade * factor, 1);
  stride_ = std::copysign(is_whole ? 1 : stride, to_ - from_);
  last_step_ = round_to_whole(std::ceil(significant((to_ - from_) / stride_, 12)));
}

double Range::scale() const {
  if (dimension_ == Dimension::kSeconds) return 1000;
  return dimension_ == Dimension::kBitsPerSecond ? 0.001 : 1;
}

std::string Range::unit() const {
  constexpr std::array kUnits{"", "ms", "ms", "%", "Hz", "m", "m/s", "B", "kbit/s"};
  return count_unit_.empty() ? kUnits.at(static_cast<std::size_t>(dimension_)) : count_unit_;
}

double Range::value(std::int64_t step) const {
  if (step == 0 || step == last_step_) return significant((step == 0 ? from_ : to_) * scale(), 15);
  // Rounding to a millionth of a stride removes floating-point error from the sum, even when the sum should be 0.
  const double strides = std::round((from_ / stride_ + as_number(step)) * 1e6) / 1e6;
  return significant(strides * stride_ * scale(), 12) + 0.0;
}

Override Range::at(std::int64_t step) const {
  const double number = significant(value(step) / scale(), 15);
  return {path_, count_unit_.empty() ? format_quantity(number, dimension_) : fmt::format("{} {}", number, count_unit_),
          "--range"};
}

Number Range::value_in(const Json& resolved) const {
  const auto amount = [&](const Json& held) -> Number {
    if (held.is_number()) return held.number() * scale();
    if (held.is_text() && count_unit(held.text()) == count_unit_) return read(held.text()) * scale();
    return is_of_link() && held.is_null() && (unit() == "%" || unit() == "ms") ? Number(0) : std::nullopt;
  };
  if (!is_of_link()) return amount(resolved.at_path(path_));
  const std::string key = path_.substr(path_.rfind('.') + 1);
  const bool is_one_way = path_.size() > std::string_view("link.").size() + key.size();
  std::vector<double> values;
  for (const Direction direction : kDirections) {
    if (is_one_way && !path_.starts_with(fmt::format("link.{}.", name_of(direction)))) continue;
    const Number own = amount(link_keys_of(resolved["link"], direction)[key == "rtt" ? "delay" : key]);
    if (!own) return {};
    values.push_back(*own);
  }
  return key == "rtt" ? values.front() + values.back() : std::max(values.front(), values.back());
}

}  // namespace netplay
