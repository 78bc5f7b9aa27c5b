#include "harness/load/read_parts.h"

namespace netplay {
namespace {

std::int64_t whole_ticks_of(const MergedSettings& merged, const std::string& path, double exact_ticks,
                            Scenario& scenario) {
  constexpr std::int64_t kMaxTicks = 1000;
  const std::int64_t ticks = round_to_whole(exact_ticks);
  if (ticks > kMaxTicks) throw Contradiction("{} is over the limit of {} ticks", merged.describe(path), kMaxTicks);
  if (std::abs(exact_ticks - as_number(ticks)) <= 0.1 && (ticks > 0 || exact_ticks == 0)) return ticks;
  const std::string hint = "a bare number means milliseconds, and a count is written as '2 ticks'";
  if (ticks == 0) throw Contradiction("{} is under half a tick; {}", merged.describe(path), hint);
  scenario.warnings.push_back(fmt::format("{} is {} ticks, and is played as {}; {}", merged.describe(path),
                                          significant(exact_ticks, 3), ticks, hint));
  return ticks;
}

}  // namespace

double exact_ticks_of(const std::string& text, const Rates& rates) {
  return text.ends_with(" ticks") ? split_quantity(text).value_or(NumberAndUnit{}).number
                                  : to_seconds(parse_time(text)) * rates.tick_hz;
}

std::int64_t netcode_time_of(const MergedSettings& merged, const Setting& row, const std::string& path,
                             const std::string& text, Scenario& scenario) {
  constexpr double kMaxSeconds = 60;
  const Rates& rates = scenario.rates;
  const bool in_ticks = text.ends_with(" ticks");
  const bool in_snapshots = text.ends_with(" snapshots");
  const double count = split_quantity(text).value_or(NumberAndUnit{}).number;
  if (in_snapshots && scenario.has(kPeerToPeer))
    throw Contradiction("{}: peers send no snapshots; count ticks", merged.describe(path));
  if (row.is_stored_in_ticks) return whole_ticks_of(merged, path, exact_ticks_of(text, rates), scenario);
  if (!in_ticks && !in_snapshots) return parse_time(text);
  const double seconds = count / (in_ticks ? rates.tick_hz : rates.send_hz);
  merged.refuse_if(seconds > kMaxSeconds, path, "comes to over a minute at", in_ticks ? "tick_rate" : "send_rate");
  return from_seconds(seconds);
}

}  // namespace netplay
