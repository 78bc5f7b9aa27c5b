#include "tests/support/random_scenario.h"

#include <cstdlib>

#include "harness/load/load.h"
#include "netem/base/random.h"

namespace netplay {
namespace {

// Braced lists are evaluated in order, so the draws inside them are the same with every compiler.
class ScenarioDice {
 public:
  ScenarioDice(std::uint64_t seed, bool recovers) : random_(seed, "random scenario"), recovers_(recovers) {}

  Json scenario() {
    players_ = whole(1, 5);
    client_authority_ = random_.chance(0.2);
    Json keys = Json::object({{"seed", whole(0, 1'000'000)},
                              {"players", players_},
                              {"authority", client_authority_ ? "client" : "host"},
                              {"duration", recovers_ ? Json(kRandomRecoverySeconds) : pick({0.3, 2, 3, 4.5})},
                              {"warmup", pick({0, 0.5, 2})},
                              {"frame_rate", pick({24, 30, 60, 144})}});
    if (!recovers_) maybe(keys, "repeat", {2}, 0.05);
    if (!recovers_ && !client_authority_)
      maybe(keys, "preset", {"netforge", "fishnet", "quake3", "source", "vixen"}, 0.1);
    if (!recovers_ && client_authority_) maybe(keys, "preset", {"fika", "vree"}, 0.2);
    add_rates(keys);
    keys.set("game", game());
    keys.set("link", recovers_ ? clean_link() : rough_link());
    keys.set("transport", transport());
    keys.set("inputs", inputs());
    keys.set("prediction", prediction());
    if (keys["seed"].whole() % 5 == 0) keys.slot("prediction").set("reconcile_delay", "4 ticks");
    keys.set("interpolation", interpolation());
    keys.set("snapshots", snapshots());
    keys.set("lag_compensation", lag_compensation());
    keys.set("player", sending(Json::object({{"fields", fields(true)}})));
    if (!recovers_ && random_.chance(0.15)) {
      keys.set("host",
               Json::object({{"bandwidth", pick({"100kbit/s", "2Mbit/s"})}, {"queue_packets", pick({3, 100})}}));
    }
    for (int index = whole(1, std::min(players_, 3)); index > 0; --index) keys.slot("bots").push(bot_group());
    for (int index = whole(0, 3); index > 0; --index) keys.slot("entities").push(entity_kind(index));
    for (int index = whole(0, 3); index > 0; --index) keys.slot("messages").push(message(index));
    for (int index = whole(recovers_ ? 1 : 0, 5); index > 0; --index) keys.slot("events").push(event());
    if (random_.chance(0.2)) keys.set("expect", Json::list({"worst_client.view_lag.p95 < 200ms", "inputs_lost < 2%"}));
    return keys;
  }

  Json whole_world_scenario() {
    Json keys = scenario();
    keys.slot("prediction").set("others", pick({"repeat", "decay", "neutral"}));
    return keys;
  }

  Json peer_scenario() {
    players_ = random_.chance(0.02) ? 16 : whole(2, 5);
    const bool is_pitch = random_.chance(0.5);
    Json keys = Json::object({{"seed", whole(0, 1'000'000)},
                              {"players", players_},
                              {"authority", "peers"},
                              {"duration", pick({2, 3})},
                              {"warmup", pick({0, 0.5})},
                              {"tick_rate", pick({20, 30, 60})},
                              {"frame_rate", pick({24, 60, 144})},
                              {"game", is_pitch ? Json::object({{"name", "pitch"}, {"size", pick({8, 40})}}) : game()},
                              {"link", rough_link()},
                              {"transport", transport()},
                              {"inputs", Json::object({{"fields", fields(false)}})},
                              {"prediction", Json::object({{"snap_state", random_.chance(0.5)}})},
                              {"rollback", Json::object({{"input_delay", pick({0, "1 ticks", "100ms", "9 ticks"})},
                                                         {"window", pick({0, "1 ticks", "8 ticks", "30 ticks"})},
                                                         {"time_sync", random_.chance(0.7)}})}});
    maybe(keys, "input_rate", {7, 20}, 0.2);
    for (int index = whole(1, 2); index > 0; --index) {
      Json& group = keys.slot("bots").push(bot_group());
      group.erase("claim_offset");
      if (!is_pitch) continue;
      group.erase("script");
      group.set("behavior", pick({"striker", "chase", "random"}));
    }
    for (int index = whole(0, 3); index > 0; --index) {
      const Json drawn = event();
      if (drawn["type"] != "join" && drawn["type"] != "displace" && !drawn.has("host")) keys.slot("events").push(drawn);
    }
    return keys;
  }

 private:
  int whole(int least, int most) {
    return least + static_cast<int>(random_.below(static_cast<std::uint64_t>(most - least) + 1));
  }
  Json pick(std::initializer_list<Json> choices) { return *(choices.begin() + random_.below(choices.size())); }
  void maybe(Json& keys, const char* key, std::initializer_list<Json> choices, double chance = 0.4) {
    if (random_.chance(chance)) keys.set(key, pick(choices));
  }

  void add_rates(Json& keys) {
    const double tick_hz = (recovers_ ? pick({20, 30, 50, 64}) : pick({5, 20, 30, 60, 66.6, 128})).number();
    keys.set("tick_rate", tick_hz);
    keys.set("send_rate",
             std::min(tick_hz, (recovers_ ? pick({10, 20, 23, 60}) : pick({2, 10, 20, 23, 128})).number()));
    keys.set("input_rate", random_.chance(0.5) ? Json(tick_hz) : pick({15, 20, 30, 45, 90}));
  }

  Json game() {
    Json keys = Json::object({{"size", pick({"6m", "40m", "300m"})}});
    maybe(keys, "move_speed", {2, 9});
    maybe(keys, "jump_speed", {3, 12});
    keys.set("collisions", !recovers_ && random_.chance(0.7));
    keys.set("knockback", recovers_ ? Json(0) : pick({0, 3, 10}));
    return keys;
  }

  Json clean_link() { return Json::object({{"delay", pick({0, 7, 30, 90})}, {"jitter", 0}}); }

  Json one_way_faults() {
    Json keys = Json::object();
    maybe(keys, "profile", {"perfect", "lan", "broadband", "wifi", "4g", "awful"}, 0.2);
    maybe(keys, random_.chance(0.5) ? "delay" : "rtt", {0, 10, 80, 400});
    maybe(keys, "jitter", {0, 3, 40});
    maybe(keys, "distribution", {"uniform", "normal", "pareto", "paretonormal"}, 0.2);
    maybe(keys, "keep_order", {false}, 0.2);
    maybe(keys, "loss", {"2%", "15%", "50%"}, 0.6);
    maybe(keys, "burst", {"150ms", "5 packets"}, 0.2);
    maybe(keys, "duplicate", {"5%", "60%"}, 0.3);
    maybe(keys, "reorder", {"5%", "40%"}, 0.3);
    maybe(keys, "corrupt", {"3%"}, 0.15);
    if (!recovers_) maybe(keys, "mtu", {200, 576, 1280}, 0.05);
    if (random_.chance(0.15)) {
      keys.set("bandwidth", pick({"64kbit/s", "1Mbit/s"}));
      keys.set("queue_packets", pick({2, 20}));
    }
    return keys;
  }

  Json rough_link() {
    Json keys = one_way_faults();
    if (random_.chance(0.2)) keys.set("up", one_way_faults());
    if (random_.chance(0.2)) keys.set("down", one_way_faults());
    return keys;
  }

  Json transport() {
    const std::vector<std::string> names = transport_names();
    Json keys = Json::object({{"name", random_.chance(0.4) ? "udp" : names[random_.below(names.size())]}});
    maybe(keys, "ip", {"v4", "v6"});
    maybe(keys, "overhead", {3, 20}, 0.2);
    maybe(keys, "max_payload", {150, 300, 900});
    return keys;
  }

  Json inputs() {
    Json keys = Json::object({{"redundancy", pick({1, 2, 4, 9})},
                              {"queue_commands", recovers_ ? pick({12, 16}) : pick({1, 3, 16, 100})},
                              {"credits", pick({1, 2, 6, 30})},
                              {"steering", random_.chance(0.6)},
                              {"on_starved", pick({"wait", "repeat", "neutral"})},
                              {"on_overflow", pick({"drop_newest", "drop_oldest"})},
                              {"fields", fields(false)}});
    keys.set("target_depth", std::min<std::int64_t>(whole(recovers_ ? 2 : 1, 4), keys["queue_commands"].whole()));
    return keys;
  }

  Json prediction() {
    Json keys = Json::object({{"smoothing", pick({0, "100ms", "3 ticks"})}});
    if (client_authority_) return keys;
    keys.set("enabled", random_.chance(0.85));
    if (recovers_) return keys;
    maybe(keys, "snap_state", {false}, 0.2);
    if (keys["enabled"].flag()) maybe(keys, "omit", {Json::list({"vertical_velocity"})}, 0.15);
    return keys;
  }

  Json interpolation() {
    Json keys = Json::object({{"mode", pick({"fixed", "adaptive"})},
                              {"delay", recovers_ ? Json("250ms") : pick({0, "30ms", "100ms", "2 snapshots"})},
                              {"max_delay", "1s"}});
    maybe(keys, "min_delay", {"20ms", "1 snapshots"}, 0.2);
    maybe(keys, "max_extrapolation", {0, "250ms"});
    if (!recovers_) maybe(keys, "clock_gain", {0, 0.02, 1}, 0.2);
    maybe(keys, "jitter_rise_gain", {0, 1}, 0.2);
    maybe(keys, "jitter_fall_gain", {0, 0.5}, 0.2);
    maybe(keys, "buffer_snapshots", {140}, 0.1);
    return keys;
  }

  Json snapshots() {
    Json keys = Json::object({{"delta", random_.chance(0.8)}, {"oversize", pick({"fragment", "split", "prioritize"})}});
    maybe(keys, "baselines", {1, 3, 28}, 0.3);
    maybe(keys, "interest_radius", {"2m", "10m", "60m"});
    if (keys["oversize"].text() == "prioritize") maybe(keys, "budget", {130, 250, 2000}, 0.7);
    return keys;
  }

  Json lag_compensation() {
    Json keys = Json::object({{"max_rewind", pick({0, "80ms", "250ms"})}, {"history", pick({"250ms", "32 ticks"})}});
    if (!client_authority_) maybe(keys, "enabled", {true, false});
    maybe(keys, "clamp", {"lenient", "strict"});
    return keys;
  }

  Json fields(bool have_rates) {
    Json list = Json::list();
    for (int index = whole(-2, 3); index > 0; --index) {
      Json field = Json::object({{"name", "field" + std::to_string(index)},
                                 {"type", pick({"bool", "int", "uint", "float", "vec3", "quaternion", "bytes"})}});
      const std::string type = field["type"].text();
      if (type == "int" || type == "uint") field.set("bits", whole(1, 32));
      if (type == "quaternion") field.set("bits", whole(2, 18));
      if (type == "bytes") field.set("size", whole(1, 20));
      if (type == "float" || type == "vec3") {
        field.set("range", Json::list({pick({-1000, -1, 0}), pick({1, 77.5})}));
        field.set("precision", pick({0.5, 0.01, 0.0001}));
      }
      maybe(field, "changes", {0.7, 6, 100}, 0.7);
      if (have_rates) maybe(field, "send_rate", {1, 7, 200}, 0.25);
      list.push(field);
    }
    return list;
  }

  Json sending(Json keys) {
    maybe(keys, "send_rate", {2, 9, 15}, 0.25);
    maybe(keys, "priority", {0.2, 5});
    return keys;
  }

  Json bot_group() {
    Json keys = Json::object();
    if (random_.chance(0.15)) {
      for (int step = whole(1, 3); step > 0; --step) {
        keys.slot("script").push(Json::object(
            {{"for", pick({0.01, 0.4})},
             {"input",
              Json::object({{"move_x", whole(-3, 3)}, {"jump", random_.chance(0.5)}, {"fire", whole(0, 1)}})}}));
      }
    } else {
      keys.set("behavior",
               pick({"idle", "wander", "strafe", "circle", "jumper", "chase", "fighter", "sniper", "random"}));
    }
    maybe(keys, "count", {2}, 0.2);
    maybe(keys, "frame_rate", {11, 90}, 0.2);
    maybe(keys, "claim_offset", {-300, 40, 5000}, 0.15);
    if (random_.chance(0.2)) keys.set("link", recovers_ ? clean_link() : rough_link());
    if (!recovers_) maybe(keys, "clock_skew", {"-20%", "-1%", "0.5%", "50%"}, 0.25);
    return keys;
  }

  Json entity_kind(int index) {
    Json keys = Json::object({{"kind", "kind" + std::to_string(index)},
                              {"count", pick({0, 1, 4, 15})},
                              {"compensated", random_.chance(0.4)},
                              {"motion", Json::object({{"type", pick({"static", "orbit", "wander", "linear"})}})},
                              {"fields", fields(true)}});
    if (keys["motion"]["type"].text() != "static") maybe(keys.slot("motion"), "speed", {0, 2, 40});
    if (keys["motion"]["type"].text() == "orbit") maybe(keys.slot("motion"), "radius", {1, 12});
    if (random_.chance(0.3)) keys.slot("fields").push(Json::object({{"name", "rotation"}, {"type", "quaternion"}}));
    if (random_.chance(0.4)) {
      keys.set("spawn_rate", pick({0.8, 9}));
      keys.set("lifetime", pick({0.01, 0.3, 1.5}));
    }
    maybe(keys, "hit_radius", {0.1, 3}, 0.2);
    return sending(keys);
  }

  Json message(int index) {
    const bool from_client = random_.chance(0.5);
    Json keys =
        Json::object({{"name", "message" + std::to_string(index)},
                      {"from", from_client ? "client" : "host"},
                      {"to", pick({"all", from_client ? "host" : "one"})},
                      {"size", pick({1, 30, 200, 1700})},
                      {"rate", pick({0.9, 5, 25})},
                      {"delivery", pick({"unreliable", "sequenced", "reliable_unordered", "reliable_ordered"})}});
    if (keys["delivery"].text() == "reliable_unordered") maybe(keys, "max_resends", {0, 2});
    return keys;
  }

  Json event() {
    const std::string type =
        pick({"link", "link", "outage", "stall", "hitch", "displace", "join", "leave", "rebind"}).text();
    if (type == "displace" && client_authority_) return event();
    Json keys = Json::object({{"at", whole(0, 1500) / 1000.0}, {"type", type}});
    const bool on_link = type == "link" || type == "outage" || type == "stall";
    const bool may_last = !recovers_ && (type == "link" || type == "outage");
    if ((on_link || type == "hitch") && !(may_last && random_.chance(0.2))) keys.set("for", pick({0.02, 0.25, 1.5}));
    if (on_link) maybe(keys, "direction", {"both", "down", "up"});
    if (type == "link") keys.set("link", rough_link());
    if (type == "displace") keys.set("by", Json::list({whole(-50, 50), whole(-1, 3), whole(-2, 2)}));
    if (type == "hitch" && random_.chance(0.3))
      keys.set("host", true);
    else if (random_.chance(0.7))
      keys.set("players", Json::list({whole(0, players_ - 1)}));
    return keys;
  }

  Random random_;
  bool recovers_;
  int players_ = 1;
  bool client_authority_ = false;
};

// Some draws contradict each other, such as a snapshot too large for its transport. Any other refusal is a fault.
Json first_without_contradiction(ScenarioDice dice, Json (ScenarioDice::*draw)() = &ScenarioDice::scenario) {
  while (true) {
    Json scenario = (dice.*draw)();
    try {
      load_scenario({.scenario = "random", .document = scenario});
      return scenario;
    } catch (const Contradiction&) {
      continue;
    }
  }
}

}  // namespace

Json random_scenario(std::uint64_t seed) { return first_without_contradiction({seed, false}); }

Json random_recovering_scenario(std::uint64_t seed) { return first_without_contradiction({seed, true}); }

Json random_whole_world_scenario(std::uint64_t seed) {
  return first_without_contradiction({seed, false}, &ScenarioDice::whole_world_scenario);
}

Json random_match_scenario(std::uint64_t seed) {
  Random random(seed, "random match");
  Json keys = random_scenario(seed);
  const auto add = [&](double chance, const char* group, const char* key, const char* value) {
    if (random.chance(chance)) (*group == 0 ? keys : keys.slot(group)).set(key, parse_json(value, key));
  };
  add(0.6, "snapshots", "distance_rates", R"([{"beyond": 3, "send_rate": 7}, {"beyond": 9, "send_rate": 2}])");
  add(0.4, "host", "link", R"({"delay": 12, "jitter": 5, "loss": "3%", "burst": "90ms", "duplicate": "2%",
                               "down": {"bandwidth": "400kbit/s", "queue_packets": 30}})");
  const auto names_first_player = [](const Json& event) {
    return event["players"] == Json::list({0}) || (event["type"] == "leave" && !event.has("players"));
  };
  if (keys["players"].whole() > 1 && std::ranges::none_of(keys["events"].items(), names_first_player))
    add(0.5, "host", "plays", "true");
  add(0.25, "", "phases", R"([{"name": "calm", "for": "3min"},
                              {"name": "crowded", "for": "1min", "set": {"players": 6, "link": {"loss": "4%"}}}])");
  return keys;
}

Json random_peer_scenario(std::uint64_t seed) {
  return first_without_contradiction({seed, false}, &ScenarioDice::peer_scenario);
}

std::uint64_t random_scenario_count() {
  const char* count = std::getenv("NETPLAY_RANDOM_SCENARIOS");  // NOLINT(concurrency-mt-unsafe)
  return count == nullptr ? 300 : std::stoull(count);
}

}  // namespace netplay
