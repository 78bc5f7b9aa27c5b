#include "harness/load/load.h"
#include "netem/base/random.h"
#include "netem/os/files.h"
#include "netem/os/this_process.h"
#include "tests/support/own_game.h"
#include "tests/support/random_scenario.h"

namespace netplay {
namespace {

Json gate_in_the_manual(const Json& authority) {
  const std::string manual = read_text_file(source_path("docs/ci.md"), kMebibyte);
  const std::size_t start = manual.find('{', manual.find("file=gate.json"));
  Json gate = parse_json(manual.substr(start, manual.find("```", start) - start), "gate.json")["expect"];
  if (authority != "client") return gate;
  const std::vector<std::string_view> quoted = split(std::string_view(manual).substr(manual.find("four with `")), '`');
  Json without_commands = Json::list({quoted[1], quoted[3], quoted[5]});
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

TEST_F(Gate, PassesOnTheLinksThatTheSizingGuideRecommends) {
  for (const std::string link : {"wifi-bursty", "4g-bursty"})
    for (const char* seed : {"1", "2", "3"})
      expect_exit(0, "--set trials=0 --set duration=60s --link " + link + " --seed " + seed);
}

// Their gaps are no frozen frames, and 1.7 s is within the limit on the age of an update.
TEST_F(Gate, FailsIfFarPlayersAreSentTooRarely) {
  expect_exit(1, R"(--set game.size=100m --set 'snapshots.distance_rates=[{"beyond": "10m", "send_rate": 0.6}]')");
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

/// Plays tests/games/shooter.c, or the same game in another language if NETPLAY_SHOOTER names its build.
class BrokenCode : public OwnGameTest {
 protected:
  struct Bug {
    std::string name;
    std::string finding;
  };

  static std::vector<Bug> bugs(bool writes_its_own_restore) {
    std::vector<Bug> all{{"ignores_input", "no_player_moved"}};
    for (const char* name : {"undeclared_speed", "undeclared_cooldown", "undeclared_reload", "undeclared_shots",
                             "undeclared_was_down", "effect_result", "random", "static"})
      all.push_back({name, "unrewound_state"});
    for (const std::string name : {"tick", "speed", "stamina", "jump", "cooldown", "gravity", "reload", "ammo", "ball"})
      all.push_back({"client_" + name, "differing_code"});
    for (const std::string name : {"position_x", "rise", "stamina", "cooldown", "ammo", "score"})
      if (writes_its_own_restore) all.push_back({"unrestored_" + name, "unrewound_state"});
    return all;
  }

  static std::string random_flags(Random& random, bool needs_ball) {
    const auto any = [&](const std::vector<std::string>& choices) { return choices[random.below(choices.size())]; };
    std::string flags = fmt::format("--seed {} --duration 30s", random.below(1000));
    flags += " --players " + any({"2", "3", "4"});
    flags += " --link " + any({"lan", "broadband", "wifi", "4g"});
    flags += any({"", "", " --preset fishnet", " --preset source", " --send-rate 10", " --tick-rate 128"});
    flags += any({"", "", " --loss 5%", " --transport websocket"});
    flags += any({"", "", " --set prediction.snap_state=false", " --set prediction.others=repeat"});
    flags += " --set game.error=" + any({"0.05", "0.3", "1"});
    return flags + (random.chance(0.3) || needs_ball ? " --set game.ball=true" : "");
  }
};

TEST_F(BrokenCode, FailsTheGateInTheManual) {
  const std::string other_build = environment_variable("NETPLAY_SHOOTER");
  const std::string game = "--game " + (other_build.empty() ? "./libshooter.so" : other_build);
  const std::vector<Bug> all = bugs(other_build.empty());
  for (std::uint64_t draw = 0; draw < random_scenario_count() / 2; ++draw) {
    const Bug& bug = all[draw % all.size()];
    Random random(draw, "broken code");
    const std::string flags = fmt::format("gate.json {} {}", game, random_flags(random, bug.name == "client_ball"));
    // As the manual says, the rules on what this game lacks are dropped.
    const bool draws_ahead = flags.find("prediction.others") != std::string::npos;
    const Json whole_gate = gate_in_the_manual("host");
    Json gate = Json::list();
    for (const Json& rule : whole_gate.items()) {
      const auto is_about = [&](const char* figure) { return rule.text().find(figure) != std::string::npos; };
      if (!is_about("hits_") && !(draws_ahead && (is_about("frozen") || is_about("view_lag") ||
                                                  is_about("remote_error") || is_about("update_age"))))
        gate.push(rule);
    }
    write("gate.json", write_json_line(Json::object({{"expect", gate}})));
    expect_exit(0, flags);
    const Json findings = result_of(flags + " --set game.bug=" + bug.name, 1)["findings"];
    ASSERT_FALSE(findings.items().empty()) << flags << " " << bug.name;
    EXPECT_EQ(findings.items()[0]["kind"], bug.finding) << flags << " " << bug.name;
  }
}

}  // namespace
}  // namespace netplay
