#include "harness/observer/moment.h"

namespace netplay {

Moment::PlannedEvent planned_event(const Event& event, Nanos origin_ns) {
  Moment::PlannedEvent planned{event.type, moment_seconds(event.window.from_ns - origin_ns)};
  if (event.window.until_ns != kNever) planned.until = moment_seconds(event.window.until_ns - origin_ns);
  if (event.affects.down != event.affects.up) planned.direction = event.affects.up ? Direction::kUp : Direction::kDown;
  if (event.is_for_host) planned.subject = "the host";
  return planned;
}

const Moment::Incident* Moment::largest_correction() const {
  const Incident* largest = nullptr;
  for (const Incident& incident : incidents)
    if (incident.type == IncidentType::kCorrection && (largest == nullptr || incident.size > largest->size))
      largest = &incident;
  return largest;
}

const Moment::Command* Moment::telling_command() const {
  const Incident* correction = largest_correction();
  const auto rank_of = [&](const Command& command) {
    return std::pair(command.differing.empty() ? -1 : command.error_m.value_or(0), -std::abs(command.predicted - at));
  };
  const Command* previous = nullptr;
  const Command* onset = nullptr;
  const Command* best = nullptr;
  for (const Command& command : commands) {
    if (!command.applied) continue;
    const bool turns_wrong = previous != nullptr && previous->differing.empty() && !command.differing.empty();
    if (turns_wrong && (onset == nullptr || (correction != nullptr && command.applied <= correction->seconds)))
      onset = &command;
    if (best == nullptr || rank_of(command) > rank_of(*best)) best = &command;
    previous = &command;
  }
  return onset != nullptr ? onset : best;
}

}  // namespace netplay
