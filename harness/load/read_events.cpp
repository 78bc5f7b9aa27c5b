#include <numeric>
#include <set>

#include "harness/load/read_parts.h"
#include "netem/link/link_analysis.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxEvents = 1000;

struct Event {
  std::string type;
  Window window;
  std::vector<std::uint32_t> players;  ///< Sorted, with no duplicates.
  BothWays<bool> affects{true, true};
  Json link;
  Vec3 by;

  bool is_for(std::uint32_t player) const { return std::ranges::binary_search(players, player); }
  bool is_on_link() const { return type == "link" || type == "outage" || type == "stall"; }
};

void check_event_keys(const Json& keys, const Event& event) {
  const auto check = [&](std::string_view key, bool needed, bool allowed) {
    if (needed && !keys.has(key)) throw InputError("the type {} needs the key {}", event.type, key);
    if (!allowed && keys.has(key)) throw InputError("{} does not apply to the type {}; remove it", key, event.type);
  };
  check("for", event.type == "stall" || event.type == "hitch", event.is_on_link() || event.type == "hitch");
  check("direction", false, event.is_on_link());
  check("link", event.type == "link", event.type == "link");
  check("by", event.type == "displace", event.type == "displace");
}

std::vector<std::uint32_t> players_of(const Json& keys, const MergedSettings& merged, std::uint32_t player_count) {
  std::vector<std::uint32_t> players(keys.has("players") ? 0 : player_count);
  std::iota(players.begin(), players.end(), 0);
  for (const Json& player : keys["players"].items()) {
    if (player.whole() >= player_count) {
      throw Contradiction("it names player {}, but with {} they are numbered 0 to {}", player.whole(),
                          merged.describe("players"), player_count - 1);
    }
    players.push_back(static_cast<std::uint32_t>(player.whole()));
  }
  std::ranges::sort(players);
  players.erase(std::unique(players.begin(), players.end()), players.end());
  return players;
}

Event event_of(const Json& keys, const MergedSettings& merged, const Scenario& scenario) {
  Event event;
  event.type = keys["type"].text();
  check_event_keys(keys, event);
  event.window.from_ns = scenario.measured.from_ns + time_of(keys["at"]);
  if (keys.has("for")) event.window.until_ns = event.window.from_ns + time_of(keys["for"]);
  event.players = players_of(keys, merged, scenario.player_count());
  if (keys.has("direction")) event.affects = {keys["direction"].text() != "up", keys["direction"].text() != "down"};
  event.link = keys["link"];
  if (event.type != "displace") return event;
  const std::vector<Json>& by = keys["by"].items();
  if (by.size() != 3) throw InputError("by is three distances, as in [1, 0, 0]");
  event.by = {amount_of(by[0], Dimension::kMetres), amount_of(by[1], Dimension::kMetres),
              amount_of(by[2], Dimension::kMetres)};
  return event;
}

// Events that overlap apply in the order in which they start.
LinkPlan plan_of(const LinkKeys& base, const std::vector<const Event*>& events, Direction direction,
                 LinkBuilder& builder) {
  LinkPlan plan;
  plan.phases.clear();
  std::set<Nanos> changes_ns{0};
  for (const Event* event : events) {
    if (!event->affects[direction]) continue;
    if (event->type == "stall")
      plan.stalls.push_back(event->window);
    else
      changes_ns.insert({event->window.from_ns, event->window.until_ns});
  }
  changes_ns.erase(kNever);
  for (const Nanos from_ns : changes_ns) {
    LinkKeys keys = base;
    bool outage = false;
    for (const Event* event : events) {
      if (!event->affects[direction] || !event->window.contains(from_ns)) continue;
      if (event->type == "link") keys.apply(event->link, builder.files());
      outage = outage || event->type == "outage";
    }
    plan.phases.push_back({from_ns, builder.build(keys.keys(direction)), outage});
  }
  return plan;
}

void plan_links(const MergedSettings& merged, const std::vector<Event>& events, Scenario& scenario) {
  LinkBuilder builder(scenario.files, scenario.warnings);
  std::map<std::pair<std::size_t, std::vector<const Event*>>, BothWays<std::shared_ptr<const LinkPlan>>> plans;
  for (std::uint32_t index = 0; index < scenario.player_count(); ++index) {
    PlayerPlan& player = scenario.players[index];
    std::vector<const Event*> own;
    for (const Event& event : events)
      if (event.is_on_link() && event.is_for(index)) own.push_back(&event);
    auto& shared = plans[{player.group, own}];
    const auto group_link = merged.group_links.find(player.group);
    const LinkKeys& base = group_link == merged.group_links.end() ? merged.link : group_link->second;
    for (const Direction direction : kDirections) {
      if (shared[direction]) continue;
      shared[direction] = std::make_shared<LinkPlan>(plan_of(base, own, direction, builder));
      for (const LinkPhase& phase : shared[direction]->phases)
        scenario.longest_delay_ns = std::max(scenario.longest_delay_ns, longest_delay_of(phase.settings));
    }
    player.link = shared;
  }
  builder.warn_of_ineffective_keys();
}

// A player whose first join or leave event is a join is absent until then.
void plan_world(const std::vector<Event>& events, Scenario& scenario) {
  std::vector<bool> decided(scenario.players.size());
  for (const Event& event : events) {
    if (event.type == "stall" || event.type == "hitch")
      scenario.longest_hold_ns = std::max(scenario.longest_hold_ns, event.window.until_ns - event.window.from_ns);
    if (event.is_on_link()) continue;
    for (const std::uint32_t player : event.players) {
      if (event.type == "hitch") scenario.players[player].hitches.push_back(event.window);
      if ((event.type != "join" && event.type != "leave") || decided[player]) continue;
      decided[player] = true;
      scenario.players[player].present_at_start = event.type == "leave";
    }
    if (event.type == "hitch") continue;
    const WorldEvent::Type join_or_leave = event.type == "join" ? WorldEvent::Type::kJoin : WorldEvent::Type::kLeave;
    scenario.world_events.push_back({event.window.from_ns,
                                     event.type == "displace" ? WorldEvent::Type::kDisplace : join_or_leave,
                                     event.players, event.by});
  }
}

}  // namespace

void read_events(MergedSettings& merged, Scenario& scenario) {
  std::vector<Event> events;
  for (const Json& keys : merged.settings["events"].items()) {
    const SettingLocation where = merged.location("events").at(events.size());
    with_location(where, [&] {
      if (events.size() == kMaxEvents) throw InputError("over the limit of {} events", kMaxEvents);
      events.push_back(event_of(keys, merged, scenario));
    });
    if (events.back().window.from_ns >= scenario.measured.until_ns) {
      scenario.warnings.push_back(where.message(
          fmt::format("never happens: {} is not within {}", keys["at"].text(), merged.describe("duration"))));
    } else if (keys.has("for") && events.back().window.until_ns > scenario.measured.until_ns) {
      scenario.warnings.push_back(where.message(fmt::format(
          "never ends: {} from {} is past {}; a bare number in for means seconds, so write ms for milliseconds",
          keys["for"].text(), keys["at"].text(), merged.describe("duration"))));
    }
  }
  std::ranges::stable_sort(events, {}, [](const Event& event) { return event.window.from_ns; });
  plan_links(merged, events, scenario);
  plan_world(events, scenario);
}

}  // namespace netplay
