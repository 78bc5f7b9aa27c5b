#include "harness/scenario/scenario.h"

#include "netem/link/link_analysis.h"

namespace netplay {
namespace {

/// A script that only aims and shoots counts as standing still, as the built-in sniper does.
bool is_meant_to_stand_still(const BotGroup& group, const Schema& schema) {
  if (!group.script) return group.behavior != nullptr && group.behavior->stands_still;
  for (std::size_t index = 0; index < group.script->values.size(); ++index) {
    const auto control = static_cast<std::uint32_t>(index % schema.controls.size());
    const std::string& name = schema.controls[control].name;
    const bool is_for_shooting = has_item(schema.shooting_values, control) || name == "fire" || name.starts_with("aim");
    if (group.script->values[index] != 0 && !is_for_shooting) return false;
  }
  return true;
}

void require_group(const Scenario& scenario, std::size_t group) {
  if (!scenario.has(kSimulated) && !scenario.is_live())
    throw InputError("bots.{} is a group of the players that netplay starts, and here it starts none", group);
  if (group >= scenario.groups.size())
    throw InputError("there is no bots.{}; the groups in bots are numbered 0 to {}", group, scenario.groups.size() - 1);
  if (std::ranges::count(std::span(scenario.players).last(scenario.guest_count()), group, &PlayerPlan::group) == 0)
    throw Contradiction("bots.{} has none of the {} {}, so no rule can judge it", group, scenario.guest_count(),
                        scenario.host_plays ? "guests" : "players");
}

}  // namespace

std::vector<Connection> connections_of(const Scenario& scenario) {
  const auto link_between = [&](std::uint32_t sender, std::uint32_t receiver) {
    LinkPlan plan = worse_of(*scenario.players[sender].link.up, *scenario.players[receiver].link.down);
    // A peer sends the same traffic to every other peer, so its bandwidth is divided evenly among them.
    for (LinkPhase& phase : plan.phases) phase.settings.bits_per_second /= scenario.player_count() - 1;
    return std::make_shared<const LinkPlan>(std::move(plan));
  };
  std::vector<Connection> connections;
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player) {
    if (scenario.authority != Authority::kPeers) {
      connections.push_back({player, std::nullopt, scenario.players[player].link});
      continue;
    }
    for (std::uint32_t peer = 0; peer < player; ++peer)
      connections.push_back({player, peer, BothWays{link_between(peer, player), link_between(player, peer)}});
  }
  return connections;
}

bool Scenario::should_players_move() const {
  return std::ranges::any_of(
      players, [&](const PlayerPlan& player) { return !is_meant_to_stand_still(groups[player.group], schema); });
}

bool Scenario::should_players_walk() const {
  const auto steers = [&](const PlayerPlan& player) {
    const Behavior* behavior = groups[player.group].behavior;
    return behavior != nullptr && !behavior->stands_still && behavior->name != "jumper";
  };
  return std::ranges::any_of(players, steers) && schema.input.find("jump") != nullptr &&
         schema.input.find("move_x") != nullptr;
}

// A script may stand still for long, and an event may stop every player. With either, any movement is enough.
Nanos Scenario::movement_due_from_ns(Nanos end_ns) const {
  const Nanos length_ns = end_ns - measured.from_ns;
  const bool has_scripts = std::ranges::any_of(groups, [](const BotGroup& group) { return group.script != nullptr; });
  const bool is_steady = length_ns >= 10 * kSecond && !has_scripts && resolved["events"].items().empty();
  return measured.from_ns + (is_steady ? length_ns / 2 : 0);
}

void require_measure(const Scenario& scenario, const Measure& measure) {
  const std::string& name = measure.figure;
  if (measure.group) require_group(scenario, *measure.group);
  const std::vector<FigureInfo> figures = scenario.figures();
  const FigureInfo& figure = *std::ranges::find(figures, name, &FigureInfo::name);
  if (figure.needs == kHasConnections && !figure.applies)
    throw InputError("{} counts the TCP connections of a real game, and needs --protocol tcp", name);
  if (!can_measure(scenario.source, figure.source)) {
    std::vector<std::string> measured;
    for (const MetricInfo& metric : kMetrics)
      if (can_measure(scenario.source, metric.source) && scenario.has(metric.needs)) measured.emplace_back(metric.name);
    const char* seen = scenario.has(kHasProbes) ? "logs hold only probes" : "a proxy sees only packets";
    if (scenario.is_live()) seen = "a real game shows only its packets and its probes";
    throw InputError("{}, and so netplay cannot measure {}; a rule can judge {}", seen, name, one_of(measured));
  }
  if (figure.applies) return;
  if (figure.needs == kHasTicks) throw Contradiction("{} means nothing unless authority is peers", name);
  if (scenario.authority == Authority::kPeers) {
    throw Contradiction("{} means nothing under authority peers, which has no host and no snapshots{}", name,
                        name == "input_delay" ? "; the delay that a peer feels is input_response" : "");
  }
  if (figure.needs == kPredictsOthers) {
    throw Contradiction("{} means nothing for interpolated entities; set prediction.others, or set authority to peers",
                        name);
  }
  throw Contradiction(
      "{} means nothing for entities that prediction.others predicts; use entities.KIND.prediction_error", name);
}

}  // namespace netplay
