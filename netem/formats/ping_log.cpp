#include "netem/formats/ping_formats.h"

#include <algorithm>
#include <cmath>

#include "netem/formats/lines.h"
#include "netem/text/json.h"
#include "netem/text/quantity.h"

namespace netplay {
namespace {

ParsedPingLog read_irtt(std::string_view text, std::string_view source) {
  const Json document = parse_json(std::string(text), source);
  if (!document["round_trips"].is_list())
    throw InputError("{}: line 1: is JSON, but not irtt's: it has no list round_trips; {}", printable(source),
                     kPingFormatsHint);
  ParsedPingLog parsed;
  const Json& interval_ns = document.at_path("config.params.interval");
  if (interval_ns.is_number()) set_interval(parsed, {interval_ns.number() / 1e9});
  for (const Json& trip : document["round_trips"].items()) {
    const Json& lost = trip["lost"];
    const Json& rtt_ns = trip["delay"]["rtt"];
    if (lost == Json(true) || (lost.is_text() && lost.text().starts_with("true"))) {
      parsed.log.round_trips_ns.push_back(PingLog::kLost);
      if (lost == Json("true_down")) ++parsed.lost_by_direction.down;
      if (lost == Json("true_up")) ++parsed.lost_by_direction.up;
    } else if (rtt_ns.is_number() && rtt_ns.number() >= 0 && rtt_ns.number() <= kMaxPingRoundTripMillis * 1e6) {
      parsed.log.round_trips_ns.push_back(round_to_whole(rtt_ns.number()));
    } else {
      throw InputError("{}: round_trips[{}]: is not lost, yet has no delay.rtt of 0 to 1 h in nanoseconds",
                       printable(source), parsed.log.round_trips_ns.size());
    }
  }
  return parsed;
}

bool opens_with_replies(std::string_view text) {
  LogLines lines(text, "");
  for (int line = 0; line < 20 && lines.next(); ++line)
    if (read_ping_line(lines.line(), false).shape == PingLine::Shape::kReply) return true;
  return false;
}

ParsedPingLog read_any_format(std::string_view text, std::string_view source) {
  if (text.starts_with('\x1f')) throw InputError("{}: is compressed; unpack it with gunzip first", printable(source));
  if (trim(text).starts_with('{')) return read_irtt(text, source);
  std::optional<ParsedPingLog> table = opens_with_replies(text) ? std::nullopt : read_ping_csv(text, source);
  return table ? std::move(*table) : read_ping_text(text, source);
}

}  // namespace

// Comparing timestamps that are far apart reduces the error from a coarse clock.
void add_interval_estimates(std::span<const PingTimestamp> stamps, std::vector<double>& estimates_seconds) {
  const std::size_t apart = std::max<std::size_t>(stamps.size() / 4, 1);
  for (std::size_t later = apart; later < stamps.size(); ++later) {
    const PingTimestamp& earlier = stamps[later - apart];
    const double seconds = std::abs(stamps[later].sent_seconds - earlier.sent_seconds) /
                           static_cast<double>(stamps[later].probe - earlier.probe);
    if (std::isfinite(seconds)) estimates_seconds.push_back(seconds);
  }
}

void set_interval(ParsedPingLog& parsed, std::vector<double> estimates_seconds) {
  if (estimates_seconds.empty()) return;
  std::ranges::sort(estimates_seconds);
  const double seconds = estimates_seconds[estimates_seconds.size() / 2];
  if (seconds < 1e-6 || seconds > 86400) return;
  parsed.log.interval_ns = from_seconds(significant(seconds, 6));
  parsed.has_interval = true;
}

ParsedPingLog parse_ping_log(std::string_view text, std::string_view source) {
  ParsedPingLog parsed = read_any_format(text, source);
  if (parsed.summary) return parsed;
  const std::vector<Nanos>& round_trips_ns = parsed.log.round_trips_ns;
  if (round_trips_ns.empty()) throw InputError("{}: holds no probes; {}", printable(source), kPingFormatsHint);
  if (std::ranges::max(round_trips_ns) == PingLog::kLost) {
    throw InputError("{}: none of its {} probes was answered, so it says nothing of the delay", printable(source),
                     round_trips_ns.size());
  }
  return parsed;
}

}  // namespace netplay
