#include "harness/observer/moment.h"

namespace netplay {

Moment::PlannedEvent planned_event(const Event& event, Nanos origin_ns) {
  Moment::PlannedEvent planned{event.type, moment_seconds(event.window.from_ns - origin_ns)};
  if (event.window.until_ns != kNever) planned.until = moment_seconds(event.window.until_ns - origin_ns);
  if (event.affects.down != event.affects.up) planned.direction = event.affects.up ? Direction::kUp : Direction::kDown;
  if (event.is_for_host) planned.subject = "the host";
  return planned;
}

const Moment::Incident* Moment::largest(IncidentType type) const {
  const Incident* found = nullptr;
  const auto rank_of = [&](const Incident& incident) {
    return std::pair(incident.size, -std::abs(incident.seconds - at));
  };
  for (const Incident& incident : incidents)
    if (incident.type == type && (found == nullptr || rank_of(incident) > rank_of(*found))) found = &incident;
  return found;
}

const Moment::Command* Moment::telling_command() const {
  // A correction removes only errors that the host knew of before it.
  const Incident* correction = largest_correction();
  std::vector<const Command*> applied;
  for (const Command& command : commands)
    if (command.applied && (correction == nullptr || *command.applied <= correction->seconds))
      applied.push_back(&command);
  if (applied.empty()) return nullptr;
  const auto error_at = [&](std::size_t index) {
    return applied[index]->differing.empty() ? 0 : applied[index]->error_m.value_or(0);
  };
  const auto growth_at = [&](std::size_t index) { return index == 0 ? 0 : error_at(index) - error_at(index - 1); };
  const auto rank_of = [&](std::size_t index) {
    return std::tuple(correction != nullptr ? std::max(growth_at(index), 0.0) : 0, !applied[index]->differing.empty(),
                      error_at(index), -std::abs(applied[index]->predicted - at));
  };
  std::size_t best = 0;
  for (std::size_t index = 1; index < applied.size(); ++index)
    if (rank_of(index) > rank_of(best)) best = index;
  // After a push, the error grows for some commands.
  const double fastest_growth = growth_at(best);
  while (correction != nullptr && fastest_growth > 0 && best > 1 && !applied[best - 1]->differing.empty() &&
         (4 * growth_at(best - 1) >= fastest_growth || applied[best - 2]->differing.empty()))
    --best;
  return applied[best];
}

}  // namespace netplay
