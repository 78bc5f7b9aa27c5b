#include "harness/advice/advice.h"

#include "harness/load/load.h"

namespace netplay {

Advice& Advice::add(const std::string& path, const Json& value, std::string words) {
  settings_.append(path, value);
  phrases_.push_back(std::move(words));
  return *this;
}

Advice& Advice::raise(const std::string& path, double now, double wanted) {
  if (wanted <= now) return *this;
  return add(path, wanted, fmt::format("raise {} from {} to {}", path, significant(now, 4), as_typed(wanted)));
}

Advice& Advice::lower(const std::string& path, double now, double wanted) {
  if (wanted >= now) return *this;
  return add(path, wanted, fmt::format("lower {} from {} to {}", path, significant(now, 4), as_typed(wanted)));
}

Advice& Advice::raise_time(const std::string& path, Nanos now_ns, double wanted_ms) {
  if (wanted_ms <= to_millis(now_ns) + 1e-3) return *this;
  const std::string wanted = fmt::format("{}ms", advised_millis(wanted_ms));
  return add(path, wanted, fmt::format("raise {} from {}ms to {}", path, significant(to_millis(now_ns), 4), wanted));
}

Advice& Advice::raise_ticks(const std::string& path, std::int64_t now, std::int64_t wanted) {
  if (wanted <= now) return *this;
  return add(path, fmt::format("{} ticks", wanted), fmt::format("raise {} from {} to {} ticks", path, now, wanted));
}

Advice& Advice::set(const std::string& path, const Json& value) {
  if (scenario_->resolved.at_path(path) == value) return *this;
  return add(path, value, value == Json(true) ? "turn on " + path : fmt::format("set {} to {}", path, as_typed(value)));
}

bool Advice::can_be_taken() const {
  if (phrases_.empty()) return false;
  ScenarioSources sources{.scenario = "advice", .document = scenario_->resolved};
  for (const auto& [path, value] : settings_.members()) sources.overrides.push_back({path, as_typed(value), "--set"});
  const auto same_game = [&](const std::string& /*name*/, const Origin& /*origin*/) { return scenario_->game.source; };
  try {
    load_scenario(sources, same_game);
    if (!settings_.has("transport.name")) return true;
    // The resolved scenario spells out the old transport's payload limit, but the user's file may not. Try both.
    sources.overrides.push_back({"transport.max_payload", "null", "--set"});
    load_scenario(sources, same_game);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::string Advice::words() const {
  if (phrases_.size() < 2) return join(phrases_, "");
  return join(std::span(phrases_).first(phrases_.size() - 1), ", ") + ", and " + phrases_.back();
}

double advised_millis(double wanted_ms) { return std::ceil(wanted_ms / 10 - 1e-9) * 10; }

std::string rough_percent(double value) { return fmt::format("{}%", significant(value, 2)); }

}  // namespace netplay
