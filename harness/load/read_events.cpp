#include <numeric>
#include <set>

#include "harness/load/read_parts.h"
#include "netem/base/sorted.h"
#include "netem/link/link_analysis.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxEvents = 1000;

struct EventWithLink : Event {
  Json link{};  ///< The keys that an event of the type link changes.
};

void check_event_keys(const Json& keys, const Event& event) {
  using enum EventType;
  const auto check = [&](std::string_view key, bool needed, bool allowed) {
    const std::string& type = keys["type"].text();
    if (needed && !keys.has(key)) throw InputError("the type {} needs the key {}", type, key);
    if (!allowed && keys.has(key)) throw InputError("{} does not apply to the type {}; remove it", key, type);
  };
  check("for", event.type == kStall || event.type == kHitch, event.impairs_link() || event.type == kHitch);
  check("direction", false, event.impairs_link());
  check("link", event.type == kLink, event.type == kLink);
  check("by", event.type == kDisplace, event.type == kDisplace);
  check("host", false, event.type == kHitch);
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

// The host's own player has no link, and freezes with the host.
void adapt_to_listen_server(Event& event) {
  if (event.is_for_host && !event.is_for(0)) event.players.insert(event.players.begin(), 0);
  if (event.type == EventType::kLeave && event.is_for(0))
    throw Contradiction("player 0 hosts the match, because host.plays is on, and so cannot leave; name other players");
  if (!event.impairs_link() && event.type != EventType::kRebind) return;
  if (event.players.size() == 1 && event.is_for(0))
    throw Contradiction("player 0 has no link, because host.plays is on; name another player");
  std::erase(event.players, 0);
}

EventWithLink event_of(const Json& keys, const MergedSettings& merged, const Scenario& scenario) {
  EventWithLink event;
  event.type = from_json<EventType>(keys["type"]);
  check_event_keys(keys, event);
  event.window.from_ns = scenario.measured.from_ns + time_of(keys["at"]);
  if (keys.has("for") || !event.impairs_link())
    event.window.until_ns = event.window.from_ns + (keys.has("for") ? time_of(keys["for"]) : 0);
  event.is_for_host = keys["host"] == Json(true);
  if (event.is_for_host && scenario.has(kPeerToPeer))
    throw Contradiction("there is no host under {}; name a peer in players", merged.describe("authority"));
  if (keys.has("players") || !event.is_for_host) event.players = players_of(keys, merged, scenario.player_count());
  if (scenario.host_plays) adapt_to_listen_server(event);
  if (keys.has("direction")) event.affects = {keys["direction"].text() != "up", keys["direction"].text() != "down"};
  event.link = keys["link"];
  if (event.type != EventType::kDisplace) return event;
  const std::vector<Json>& by = keys["by"].items();
  if (by.size() != 3) throw InputError("by is three distances, as in [1, 0, 0]");
  event.by = {amount_of(by[0], Dimension::kMetres), amount_of(by[1], Dimension::kMetres),
              amount_of(by[2], Dimension::kMetres)};
  return event;
}

// Events that overlap apply in the order in which they start.
LinkPlan plan_of(const LinkKeys& base, const std::vector<const EventWithLink*>& events, Direction direction,
                 LinkBuilder& builder) {
  LinkPlan plan;
  plan.phases.clear();
  std::set<Nanos> changes_ns{0};
  for (const Event* event : events) {
    if (!event->affects[direction] || (event->type == EventType::kRebind && direction == Direction::kUp)) continue;
    if (event->type == EventType::kStall)
      plan.stalls.push_back(event->window);
    else if (event->type == EventType::kRebind)
      plan.rebinds_ns.push_back(event->window.from_ns);
    else
      changes_ns.insert({event->window.from_ns, event->window.until_ns});
  }
  changes_ns.erase(kNever);
  for (const Nanos from_ns : changes_ns) {
    LinkKeys keys = base;
    bool outage = false;
    for (const EventWithLink* event : events) {
      if (!event->affects[direction] || !event->window.contains(from_ns)) continue;
      if (event->type == EventType::kLink) keys.apply(event->link, builder.files());
      outage = outage || event->type == EventType::kOutage;
    }
    plan.phases.push_back({from_ns, builder.build(keys.keys(direction)), outage});
  }
  return plan;
}

/// Returns the longest delay that the host's link adds. Its keys are as the host sees them, so `up` is what it sends.
Nanos plan_host_link(const MergedSettings& merged, LinkBuilder& builder, Scenario& scenario) {
  BothWays<std::optional<LinkPlan>> plans;
  for (const Direction direction : kDirections)
    if (merged.host_link) plans[direction] = plan_of(*merged.host_link, {}, opposite(direction), builder);
  if (const Json& bandwidth = merged["host.bandwidth"]; !bandwidth.is_null()) {
    LinkSettings& upload = (plans.down ? *plans.down : plans.down.emplace()).phases[0].settings;
    if (upload.bits_per_second > 0)
      throw Contradiction("{} and host.link both limit the host's upload; keep one", merged.describe("host.bandwidth"));
    upload.bits_per_second = amount_of(bandwidth, Dimension::kBitsPerSecond);
    upload.queue_packets = merged["host.queue_packets"].whole();
  }
  Nanos longest_delay_ns = 0;
  for (const Direction direction : kDirections) {
    if (!plans[direction]) continue;
    longest_delay_ns = std::max(longest_delay_ns, longest_delay_of(plans[direction]->phases[0].settings));
    scenario.host_link[direction] = std::make_shared<LinkPlan>(*plans[direction]);
  }
  return longest_delay_ns;
}

void plan_links(const MergedSettings& merged, const std::vector<EventWithLink>& events, Scenario& scenario) {
  LinkBuilder builder(scenario.files, scenario.warnings);
  if (scenario.host_plays) scenario.players[0].link = {std::make_shared<LinkPlan>(), std::make_shared<LinkPlan>()};
  std::map<std::pair<std::size_t, std::vector<const EventWithLink*>>, BothWays<std::shared_ptr<const LinkPlan>>> plans;
  for (std::uint32_t index = scenario.host_plays ? 1 : 0; index < scenario.player_count(); ++index) {
    PlayerPlan& player = scenario.players[index];
    std::vector<const EventWithLink*> own;
    for (const EventWithLink& event : events)
      if ((event.impairs_link() || event.type == EventType::kRebind) && event.is_for(index)) own.push_back(&event);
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
  scenario.longest_delay_ns += plan_host_link(merged, builder, scenario);
  builder.warn_of_ineffective_keys();
}

// A player whose first join or leave event is a join is absent until then.
void plan_stays(const std::vector<Event>& events, std::uint32_t index, PlayerPlan& player) {
  const auto is_join_or_leave = [&](const Event& event) {
    return (event.type == EventType::kJoin || event.type == EventType::kLeave) && event.is_for(index);
  };
  const auto first = std::ranges::find_if(events, is_join_or_leave);
  player.is_present_at_start = first == events.end() || first->type == EventType::kLeave;
  if (player.is_present_at_start) player.stays.push_back({});
  for (const Event& event : std::span(first, events.end())) {
    const bool is_present = !player.stays.empty() && player.stays.back().until_ns == kNever;
    if (!is_join_or_leave(event) || is_present == (event.type == EventType::kJoin)) continue;
    if (is_present)
      player.stays.back().until_ns = event.window.from_ns;
    else
      player.stays.push_back({event.window.from_ns, kNever});
  }
}

void plan_holds(Scenario& scenario) {
  for (const Event& event : scenario.events) {
    if (event.type != EventType::kStall && event.type != EventType::kHitch) continue;
    scenario.longest_hold_ns = std::max(scenario.longest_hold_ns, length_of(event.window));
    if (event.type == EventType::kStall) continue;
    if (event.is_for_host) scenario.host_hitches.push_back(event.window);
    for (const std::uint32_t player : event.players) scenario.players[player].hitches.push_back(event.window);
  }
}

}  // namespace

void read_events(MergedSettings& merged, Scenario& scenario) {
  std::vector<EventWithLink> events;
  for (const Json& keys : merged.settings["events"].items()) {
    const SettingLocation where = merged.location("events").at(events.size());
    with_location(where, [&] {
      if (events.size() == kMaxEvents) throw InputError("over the limit of {} events", kMaxEvents);
      events.push_back(event_of(keys, merged, scenario));
    });
    if (events.back().players.empty() && !events.back().is_for_host) {
      scenario.warnings.push_back(
          where.message("happens to nobody, as players is empty; leave it out for all players"));
    } else if (events.back().window.from_ns >= scenario.measured.until_ns) {
      scenario.warnings.push_back(where.message(
          fmt::format("never happens: {} is not within {}", keys["at"].text(), merged.describe("duration"))));
    } else if (keys.has("for") && events.back().window.until_ns > scenario.measured.until_ns) {
      scenario.warnings.push_back(where.message(fmt::format(
          "never ends: {} from {} is past {}; a bare number in for means seconds, so write ms for milliseconds",
          keys["for"].text(), keys["at"].text(), merged.describe("duration"))));
    }
  }
  sort_stably(events, {}, [](const Event& event) { return event.window.from_ns; });
  plan_links(merged, events, scenario);
  scenario.events.assign(events.begin(), events.end());
  plan_holds(scenario);
  for (std::uint32_t player = 0; player < scenario.player_count(); ++player)
    plan_stays(scenario.events, player, scenario.players[player]);
}

}  // namespace netplay
