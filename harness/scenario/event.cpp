#include "harness/scenario/event.h"

#include "netem/text/json_fields.h"
#include "netem/text/quantity.h"

namespace netplay {

std::string describe_event_at(std::span<const Event> events, std::optional<std::uint32_t> player, Nanos time_ns,
                              Nanos origin_ns, Nanos max_age_ns) {
  // A silence is timed from the last packet or probe, which comes just before the event that causes it.
  constexpr Nanos kMaxLeadNs = 250 * kMillisecond;
  const auto age_ns = [&](const Event& event) { return std::max<Nanos>(time_ns - event.window.until_ns, 0); };
  // A change of the link's settings may last for the whole run, so any recent event is a likelier cause.
  const auto rank_ns = [&](const Event& event) {
    return age_ns(event) + (event.type == EventType::kLink ? 30 * kSecond : 0);
  };
  const Event* best = nullptr;
  for (const Event& event : events) {
    const bool applies = event.type != EventType::kDisplace && (!player || event.is_for_host || event.is_for(*player));
    if (!applies || event.window.from_ns > time_ns + kMaxLeadNs || age_ns(event) > max_age_ns) continue;
    if (best == nullptr || rank_ns(event) <= rank_ns(*best)) best = &event;
  }
  if (best == nullptr) return "";
  const auto at = [&](Nanos moment_ns) {
    return fmt::format("{} s", significant(to_seconds(moment_ns - origin_ns), 6));
  };
  const Window window = best->window;
  std::string when = (window.until_ns == kNever ? "that began at " : "at ") + at(window.from_ns);
  if (window.until_ns != kNever && length_of(window) > 0)
    when = fmt::format("from {} to {}", at(window.from_ns), at(window.until_ns));
  std::string relation = length_of(window) > 0 ? "during" : "with";
  if (age_ns(*best) >= 50 * kMillisecond) relation = fmt::format("{:.1f} s after", to_seconds(age_ns(*best)));
  return fmt::format("{} the {}{}{} {}", relation, best->is_for_host ? "host's " : "", name_of(best->type),
                     best->type == EventType::kLink ? " event" : "", when);
}

}  // namespace netplay
