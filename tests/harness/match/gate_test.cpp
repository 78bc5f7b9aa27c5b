#include "harness/load/load.h"
#include "netem/base/random.h"
#include "netem/os/files.h"
#include "tests/support/program.h"
#include "tests/support/random_scenario.h"

namespace netplay {
namespace {

Json gate_in_the_manual(const Json& authority) {
  const std::string manual = read_text_file(source_path("docs/ci.md"), kMebibyte);
  const std::size_t start = manual.find('{', manual.find("file=gate.json"));
  Json gate = parse_json(manual.substr(start, manual.find("```", start) - start), "gate.json")["expect"];
  const std::vector<std::string_view> quoted = split(std::string_view(manual).substr(manual.find("two with `")), '`');
  if (authority == "client") {
    gate.item(gate.items().size() - 2) = quoted[1];
    gate.item(gate.items().size() - 1) = quoted[3];
  }
  return gate;
}

/// For one player, from a few seconds in: for at least a third of the run, and often to its end.
Json breaking_event(Random& random, std::int64_t players) {
  const auto any = [&](const std::vector<std::string>& choices) { return choices[random.below(choices.size())]; };
  const std::string how = any({"outage", "stall", "hitch", R"({"loss": "100%"})", R"({"loss": "97%"})",
                               R"({"corrupt": "100%"})", R"({"delay": "3s"})", R"({"loss": "99.9%", "burst": "10s"})",
                               R"({"bandwidth": "1kbit/s"})", R"({"bandwidth": "1kbit/s", "queue_packets": 2})",
                               R"({"netem": "delay 2s limit 1"})", R"({"delay": "3s", "reorder": "5%"})"});
  Json event = Json::object({{"type", how.starts_with('{') ? "link" : how}});
  if (how.starts_with('{')) event.set("link", parse_json(how, "link"));
  event.set("at", 1 + random.below(7));
  event.set("for", any({"5s", "8s", "1h"}));
  if (how != "hitch") event.set("direction", any({"both", "down", "up"}));
  event.set("players", Json::list({random.below(static_cast<std::uint64_t>(players))}));
  return event;
}

void break_game(Json& scenario, Random& random) {
  const std::uint64_t way = random.below(10);
  if (way == 0) {
    scenario.set("host", Json::object({{"bandwidth", "1kbit/s"}, {"queue_packets", random.chance(0.5) ? 2 : 1000}}));
  } else if (way == 1) {
    scenario.set("snapshots", Json::object({{"oversize", "prioritize"}, {"budget", 300}}));
    scenario.slot("entities")
        .push(parse_json(R"({"kind": "rocket", "spawn_rate": 60, "lifetime": "1s", "priority": 0.01,
        "fields": [{"name": "trail", "type": "bytes", "size": 120}]})",
                         "rocket"));
    scenario.slot("transport").erase("max_payload");
  } else if (way == 2 && scenario["authority"] == "host") {
    scenario.slot("bots").item(0).set("clock_skew", random.chance(0.5) ? "-20%" : "20%");
    scenario.slot("interpolation").set("clock_gain", 0);
  } else {
    scenario.slot("events").push(breaking_event(random, scenario["players"].whole()));
  }
}

// Only the rules that the sound game meets are kept, so none fails for another reason.
TEST(RandomScenarios, ABrokenGameFailsTheGateInTheManual) {
  const auto play = [](const Json& scenario) {
    return play_to_json(load_scenario({.scenario = "random", .document = scenario}));
  };
  std::uint64_t tried = 0;
  for (std::uint64_t seed = 0; seed < random_scenario_count() / 2; ++seed) {
    Json scenario = random_recovering_scenario(seed);
    scenario.erase("events");
    scenario.set("expect", gate_in_the_manual(scenario["authority"]));
    const Json sound = play(scenario);
    scenario.set("expect", Json::list());
    for (const Json& rule : sound["expectations"].items())
      if (rule["passed"].flag()) scenario.slot("expect").push(rule["rule"]);
    // A draw that is past a limit already, or has nothing to see, would be judged by too few rules.
    const auto is_past = [](const Json& rule) { return !rule["passed"].flag() && rule["value"].is_number(); };
    if (std::ranges::any_of(sound["expectations"].items(), is_past) || sound.at_path("metrics.view_lag.count") == 0)
      continue;
    Random random(seed, "break");
    break_game(scenario, random);
    EXPECT_EQ(play(scenario)["passed"], false) << "draw " << seed << ": " << write_json_line(scenario);
    ++tried;
  }
  EXPECT_GT(tried, random_scenario_count() / 6);
}

}  // namespace
}  // namespace netplay
