#include <map>

#include "harness/check/trials.h"

namespace netplay {

std::string describe_changing_members(const RecordedRun& run, std::size_t ticks) {
  if (run.scenario.game.source.undeclared_members == nullptr) return "";
  using Digests = std::map<std::string, std::map<std::string, std::string>>;  // By owner, and then by member.
  std::vector<UndeclaredMember> changed;
  const auto find_changes = [&](TrialWorld& world, Digests& before) {
    Digests now;
    for (UndeclaredMember& member : world.game().undeclared_members()) {
      now[member.owner][member.name] = member.digest;
      const auto owner = before.find(member.owner);
      // An entity that has just appeared has changed nothing yet.
      if (owner == before.end() || owner->second[member.name] == member.digest) continue;
      if (std::ranges::count(changed, member.name, &UndeclaredMember::name) == 0) changed.push_back(std::move(member));
    }
    before = std::move(now);
  };
  Digests on_host;
  Digests on_client;
  TrialWorld host(run.scenario, run.seed);
  std::optional<TrialWorld> client;
  if (run.scenario.has(kHasHost)) client.emplace(run.scenario, run.seed, TrialClient{});
  host.settle();
  for (std::size_t tick = 0;; ++tick) {
    run.on_tick(tick);
    find_changes(host, on_host);
    if (client) {
      client->restore(run.states[tick]);
      client->save();
      find_changes(*client, on_client);
    }
    if (tick == std::min(ticks, run.plans.size())) break;
    TickPlan plan = run.plans[tick];
    host.tick(plan);
    if (client) client->tick(plan);
  }
  if (changed.empty()) return "";
  // Members of entities come first. A member of the game itself may be only a cache or a counter.
  std::ranges::stable_partition(changed, [](const UndeclaredMember& member) { return !member.owner.empty(); });
  return fmt::format("\n{} not declared: {}.",
                     changed.size() == 1 ? "This member changes and is" : "These members change and are",
                     join_first(to_strings(changed, &UndeclaredMember::name), 8));
}

}  // namespace netplay
