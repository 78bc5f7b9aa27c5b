#include "harness/observer/clues.h"

#include "netem/base/sorted.h"

namespace netplay {
namespace {

constexpr double kMinCommands = 30;
/// A ball or a crate that a client does not predict also keeps its errors up for a while, but rarely for this much of a
/// run.
constexpr double kPersistingFraction = 0.2;

}  // namespace

void PredictionClues::OfField::merge(const OfField& other) {
  mispredicted.merge(other.mispredicted);
  wrong += other.wrong;
  persisted += other.persisted;
  persisted_alone += other.persisted_alone;
  growth_in_reconciliations.merge(other.growth_in_reconciliations);
  growth_in_steps.merge(other.growth_in_steps);
}

void PredictionClues::merge(const PredictionClues& other) {
  using Clues = PredictionClues;
  for (const auto sum :
       {&Clues::commands, &Clues::moving_commands, &Clues::large_errors, &Clues::ahead, &Clues::behind})
    this->*sum += other.*sum;
  step_ratio.merge(other.step_ratio);
  worsening_corrections.merge(other.worsening_corrections);
  merge_by_name(fields, other.fields);
}

bool PredictionClues::has_steady_step_ratio() const {
  if (moving_commands < kMinCommands || as_number(step_ratio.count()) < 0.7 * moving_commands) return false;
  const double median = step_ratio.percentile(0.5);
  return std::abs(median - 1) > 0.025 && step_ratio.percentile(0.85) - step_ratio.percentile(0.15) < 0.02 * median;
}

bool PredictionClues::has_worsening_corrections() const {
  // Where players bounce off each other, up to 4% of a sound game's corrections do that by chance.
  return worsening_corrections.amount >= 5 && worsening_corrections.amount >= 0.12 * worsening_corrections.base;
}

bool PredictionClues::never_corrects() const {
  const OfField& position = fields[0].second;
  return worsening_corrections.base == 0 && position.growth_in_reconciliations.base > 0 &&
         std::min(large_errors, position.persisted) >= kMinCommands;
}

std::vector<std::string> PredictionClues::wrong_fields() const {
  std::vector<std::string> names;
  for (const auto& [name, field] : std::span(fields).subspan(std::min<std::size_t>(fields.size(), 1))) {
    const bool is_wrong_with_position = field.wrong >= 5 && field.wrong >= 0.3 * fields[0].second.wrong;
    if (is_wrong_with_position || field.persisted >= kPersistingFraction * commands) names.push_back(name);
  }
  sort_stably(names, std::greater(), [&](const std::string& name) { return fields.at(name).wrong; });
  return names;
}

PredictionFault PredictionClues::fault() const {
  using enum PredictionFault;
  if (commands < kMinCommands) return kNone;
  if (has_steady_step_ratio()) return kDifferingCode;
  const bool do_steps_agree = step_ratio.count() > 0 && std::abs(step_ratio.percentile(0.5) - 1) < 0.05;
  if (moving_commands >= kMinCommands && do_steps_agree && std::max(ahead, behind) >= 0.6 * moving_commands)
    return kOffByOne;
  if (fields.size() > 1 && wrong_fields().empty() && has_only_small_errors()) return kNone;
  if (has_worsening_corrections() || never_corrects()) return kUnrewoundState;
  const auto persists = [&](const auto& named) {
    const OfField& field = named.second;
    const bool is_surely_unrestored = field.growth_in_steps.base > 0 && !field.is_restored();
    const bool is_made_worse = field.growth_in_reconciliations.value() > 0.1 && field.growth_in_steps.amount < 0;
    if (is_made_worse && field.wrong >= 0.1 * commands) return true;
    return (is_surely_unrestored ? field.persisted : field.persisted_alone) >= kPersistingFraction * commands;
  };
  // Where most commands follow a lost one, the few that seem clean may only be right by chance.
  if (commands < 0.3 * fields[0].second.mispredicted.base || std::ranges::none_of(fields, persists)) return kNone;
  const std::vector<std::string> wrong = wrong_fields();
  const auto is_restored = [&](const std::string& name) { return fields.at(name).is_restored(); };
  return !wrong.empty() && std::ranges::all_of(wrong, is_restored) ? kDifferingCode : kUnrewoundState;
}

void DeliveryClues::merge(const DeliveryClues& other) {
  using Clues = DeliveryClues;
  if (length_of(other.longest_late_run.applied) > length_of(longest_late_run.applied))
    longest_late_run = other.longest_late_run;
  for (const auto sum :
       {&Clues::commands, &Clues::with_own_packet, &Clues::lost_on_link, &Clues::lost_unsent, &Clues::lost_otherwise})
    this->*sum += other.*sum;
  held_pauses.merge(other.held_pauses);
  held_ms.merge(other.held_ms);
}

void FreezeClues::merge(const FreezeClues& other) {
  frozen.merge(other.frozen);
  lone_moves.merge(other.lone_moves);
  freeze_ms.merge(other.freeze_ms);
}

void ProbedMessage::add(Direction direction, Nanos now_ns, double message_bytes, bool is_measured) {
  if (now_ns >= second_from_ns + kSecond) {
    second_from_ns = now_ns;
    second_bytes = {};
  }
  peak_bytes[direction] = std::max(peak_bytes[direction], second_bytes[direction] += message_bytes);
  sent += is_measured ? 1 : 0;
  bytes[direction] += is_measured ? message_bytes : 0;
}

void ProbedMessage::merge(const ProbedMessage& other) {
  sent += other.sent;
  for (const Direction direction : kDirections) {
    bytes[direction] += other.bytes[direction];
    peak_bytes[direction] = std::max(peak_bytes[direction], other.peak_bytes[direction]);
  }
}

}  // namespace netplay
