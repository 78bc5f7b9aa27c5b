#include <map>

#include "harness/check/trial_world.h"

namespace netplay {
namespace {

/// Follows the undeclared members of one world from tick to tick.
class MemberWatch {
 public:
  explicit MemberWatch(std::vector<UndeclaredMember>& changed) : changed_(changed) {}

  void look_at(World& world) {
    Owners now;
    for (UndeclaredMember& member : world.undeclared_members()) {
      now[member.owner][member.name] = member.digest;
      const auto owner = before_.find(member.owner);
      // An entity that has just appeared has changed nothing yet.
      if (owner == before_.end() || owner->second[member.name] == member.digest) continue;
      if (std::ranges::count(changed_, member.name, &UndeclaredMember::name) == 0)
        changed_.push_back(std::move(member));
    }
    before_ = std::move(now);
  }

 private:
  using Owners = std::map<std::string, std::map<std::string, std::string>>;

  std::vector<UndeclaredMember>& changed_;
  Owners before_;
};

}  // namespace

std::vector<std::string> changing_members(const Scenario& scenario, std::uint64_t seed, const TrialRecord& record,
                                          std::size_t ticks, const OnTrialTick& on_tick) {
  if (scenario.game.source.undeclared_members == nullptr) return {};
  std::vector<UndeclaredMember> changed;
  TrialWorld host(scenario, seed);
  MemberWatch host_watch(changed);
  std::optional<TrialWorld> client;
  MemberWatch client_watch(changed);
  if (scenario.has(kHasHost)) client.emplace(scenario, seed, ClientSeat{});
  host.settle();
  for (std::size_t tick = 0;; ++tick) {
    on_tick(tick);
    host_watch.look_at(host.game());
    if (client) {
      client->restore(record.states[tick]);
      client->save();
      client_watch.look_at(client->game());
    }
    if (tick == std::min(ticks, record.plans.size())) break;
    TickPlan plan = record.plans[tick];
    host.tick(plan);
    if (client) client->tick(plan);
  }
  // An entity's member is the likelier cause. The game's own may be a cache or a counter.
  std::ranges::stable_partition(changed, [](const UndeclaredMember& member) { return !member.owner.empty(); });
  std::vector<std::string> names(changed.size());
  std::ranges::transform(changed, names.begin(), &UndeclaredMember::name);
  return names;
}

}  // namespace netplay
