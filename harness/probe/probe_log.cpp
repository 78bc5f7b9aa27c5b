#include "harness/probe/probe_log.h"

namespace netplay {

std::optional<Json> ProbeLog::parse(std::string_view text) {
  try {
    return parse_json(std::string(text), "");
  } catch (const InputError&) {
    const std::string where = place();
    const auto holds = [&](std::string_view word) { return lower_case(text).find(word) != std::string::npos; };
    const std::string fault = fmt::format("{}: the probe is not one JSON object to the end of the line{}: {}", where,
                                          holds("nan") || holds("inf") ? " (JSON has no NaN or infinity)" : "",
                                          printable(text.substr(0, 200)));
    if (text.ends_with('}')) throw InputError(fault);
    // A crash may print its own report after it.
    while (const std::optional<std::string_view> later = lines_.next())
      if (!probe_text_in(*later).empty()) throw InputError(fault);
    warning = where + " is cut short, and is left out";
    return std::nullopt;
  }
}

bool ProbeLog::advance() {
  while (const std::optional<std::string_view> line = lines_.next()) {
    const std::string_view text = probe_text_in(*line);
    const std::optional<Json> keys = text.empty() ? std::nullopt : parse(text);
    if (!keys) continue;
    try {
      probe_ = read_probe(*keys);
    } catch (const InputError& error) {
      throw InputError("{}: {}", place(), error.what());
    }
    if (!probe_) continue;
    latest_ns_ = std::max(latest_ns_.value_or(probe_->time_ns), probe_->time_ns);
    if (*latest_ns_ - probe_->time_ns <= kMostDisorder) return true;
    throw InputError("{}: t goes back by {:.3f} s; a log must be in order of time, so give each program's apart",
                     place(), to_seconds(*latest_ns_ - probe_->time_ns));
  }
  if (!latest_ns_ && warning.empty() && file_.marks.empty()) warning = printable(file_.name) + " has no probe";
  return false;
}

}  // namespace netplay
