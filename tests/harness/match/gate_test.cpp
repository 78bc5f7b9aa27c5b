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
  if (authority != "client") return gate;
  const std::vector<std::string_view> quoted = split(std::string_view(manual).substr(manual.find("four with `")), '`');
  Json without_commands = Json::list({quoted[1], quoted[3]});
  for (const Json& rule : std::span(gate.items()).first(gate.items().size() - 4)) without_commands.push(rule);
  return without_commands;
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

class Gate : public ProgramTest {
 protected:
  static void expect_exit(int code, const std::string& flags) {
    write("gate.json", write_json_line(Json::object({{"expect", gate_in_the_manual("host")}})));
    EXPECT_EQ(json("gate.json --duration 20s " + flags, code)["passed"], code == 0) << flags;
  }
};

TEST_F(Gate, PassesASoundGame) {
  for (const std::string flags : {"--link 4g", "--loss 5% --rtt 200ms", "--transport websocket --loss 1%",
                                  R"(--set 'events={"type": "join", "at": 10, "players": [3]}')"}) {
    expect_exit(0, flags);
  }
}

TEST_F(Gate, FailsOnWrongPredictionsAndShots) {
  for (const std::string flags : {"--set prediction.omit=position", "--set lag_compensation=false --rtt 200ms"})
    expect_exit(1, flags);
}

// Sent every 10 s, the kind is 9.9 s old at its 99th percentile, but is under 1% of all that is drawn.
TEST_F(Gate, ARareKindCannotHideInACrowd) {
  const Json rules = json(R"(--duration 40s --expect 'update_age.p99 < 1s' --expect 'worst_kind.update_age.p99 < 1s'
      --set 'entities=[{"kind": "rare", "motion": "orbit", "send_rate": 0.1}, {"kind": "npc", "count": 150, "motion": "orbit"}]')",
                          1)["expectations"];
  EXPECT_EQ(rules.items()[0]["passed"], true);
  EXPECT_EQ(rules.items()[1]["kind"], "rare");
  EXPECT_NEAR(rules.items()[1]["value"].number(), 9900, 200);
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
