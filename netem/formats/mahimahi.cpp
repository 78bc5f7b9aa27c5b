#include "netem/formats/readers.h"

#include <charconv>

#include "netem/formats/lines.h"

namespace netplay {

CapacityTrace parse_capacity_trace(std::string_view text, std::string_view source) {
  constexpr std::string_view kNotAStamp =
      "is not a timestamp; a Mahimahi trace has one whole number of milliseconds per line";
  CapacityTrace trace;
  std::optional<InputError> first_title;
  int titles = 0;
  for (LogLines lines(text, source); lines.next();) {
    const std::string_view line = lines.line();
    std::uint32_t stamp_ms = 0;
    const auto [end, failure] = std::from_chars(line.data(), line.data() + line.size(), stamp_ms);
    if (failure == std::errc::result_out_of_range) throw lines.error("is over 49 days; timestamps count from 0");
    if (failure != std::errc{} || end != line.data() + line.size()) {
      const bool numeric = std::string_view("0123456789+-.").find(line[0]) != std::string_view::npos;
      if (numeric || !trace.timestamps_ms.empty()) throw lines.error(kNotAStamp);
      if (!first_title) first_title = lines.error(kNotAStamp);
      if (++titles > kMaxTitleLines) break;
      continue;
    }
    if (!trace.timestamps_ms.empty() && stamp_ms < trace.timestamps_ms.back())
      throw lines.error(
          fmt::format("is below the {} before it; timestamps must not decrease", trace.timestamps_ms.back()));
    trace.timestamps_ms.push_back(stamp_ms);
  }
  if (trace.timestamps_ms.empty() && first_title) throw InputError(*first_title);
  if (trace.timestamps_ms.empty() || trace.timestamps_ms.back() == 0)
    throw InputError("{}: has no timestamp above 0, so it has no length and cannot repeat", printable(source));
  return trace;
}

}  // namespace netplay
