// A verdict needs evidence of every client for the whole measured time.

#include <map>

#include "netem/base/random.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

/// The probes of a game, by the name of the log that holds them.
using GameLogs = std::map<std::string, std::vector<Json>>;
/// May change the probe, and returns whether to keep it.
using ProbeEdit = std::function<bool(Json& probe)>;

class ProbeEvidence : public ProgramTest {
 protected:
  /// No figure can break this rule, so only a finding or a lack of samples can fail it.
  static inline const std::string loose_gate = " --expect 'prediction_error.max < 1000m'";

  /// 12 s of a simulated game with three players, split into the logs that its programs would print.
  static GameLogs healthy_logs(const std::string& flags = "") {
    EXPECT_EQ(netplay("--players 3 --duration 12s --set warmup=0s --set frame_rate=20 --out run.log " + flags).code, 0);
    GameLogs logs;
    const std::string text = read("run.log");
    for (const std::string_view line : split(trim(text), '\n')) {
      const Json probe = parse_json(std::string(line.substr(line.find('{'))), "run.log");
      const bool is_servers = probe["type"] == "apply" || probe["type"] == "state" || probe["type"] == "leave";
      logs[is_servers ? "server.log" : fmt::format("client-{}.log", probe["player"].whole())].push_back(probe);
    }
    return logs;
  }

  static GameLogs edited(GameLogs logs, const ProbeEdit& edit, const std::string& only_log = "") {
    for (auto& [name, probes] : logs) {
      std::vector<Json> kept;
      for (Json& probe : probes)
        if ((!only_log.empty() && name != only_log) || edit(probe)) kept.push_back(probe);
      probes = kept;
    }
    return logs;
  }
  static ProbeEdit dropping(double from_seconds, double until_seconds, const Json& keys = Json::object()) {
    return [=](Json& probe) {
      const auto matches = [&](const JsonMember& member) { return probe[member.key] == member.value; };
      const double seconds = probe["t"].number();
      return seconds < from_seconds || seconds >= until_seconds || !std::ranges::all_of(keys.members(), matches);
    };
  }
  static ProbeEdit renumbering(std::int64_t player, const std::function<std::int64_t(std::int64_t)>& number_for) {
    return [=](Json& probe) {
      if (probe.has("command") && probe["player"] == Json(player))
        probe.set("command", number_for(probe["command"].whole()));
      return true;
    };
  }

  /// Returns the command that measures them.
  static std::string saved(const GameLogs& logs) {
    std::string command = "measure";
    for (const auto& [name, probes] : logs) {
      std::string text;
      for (const Json& probe : probes) text += "@netplay " + write_json_line(probe) + "\n";
      write(name, text);
      command += " " + name;
    }
    return command;
  }
  static std::vector<Json> failing_findings(const GameLogs& logs, const std::string& flags = "") {
    const Outcome outcome = netplay(saved(logs) + loose_gate + " --json " + flags);
    std::vector<Json> failing = parse_json(outcome.out, outcome.err)["findings"].items();
    std::erase_if(failing, [](const Json& finding) { return finding["fails"] != Json(true); });
    EXPECT_EQ(outcome.code, failing.empty() ? 0 : 1);
    return failing;
  }
  /// Expects one failing finding, and that accepting it passes the run.
  static void expect_only(const GameLogs& logs, const std::string& kind, int client, const std::string& words) {
    const std::vector<Json> failing = failing_findings(logs);
    ASSERT_EQ(failing.size(), 1) << testing::PrintToString(failing) << kind;
    EXPECT_EQ(failing[0]["kind"], Json(kind));
    EXPECT_TRUE(client < 0 || failing[0]["client"] == Json(client)) << kind;
    EXPECT_THAT(failing[0]["text"].text(), has_match(words));
    EXPECT_THAT(failing_findings(logs, "--set accept=" + kind), testing::IsEmpty());
  }
};

TEST_F(ProbeEvidence, EachGapIsOneFindingThatNamesTheClientAndTheTime) {
  const GameLogs logs = healthy_logs("--link perfect");
  const auto of_type = [](const char* type) { return Json::object({{"type", type}}); };
  const std::string times = R"(from (3\.9|4\.0) s to (7\.9|8\.0|8\.1) s)";
  expect_only(edited(logs, dropping(4, 8), "client-1.log"), "silent_client", 1, "client 1 " + times);
  expect_only(edited(logs, dropping(4, 8, of_type("draw")), "client-2.log"), "stopped_drawing", 2, times);
  expect_only(edited(logs, dropping(4, 8, of_type("predict")), "client-0.log"), "stopped_predicting", 0, times);
  expect_only(edited(logs, dropping(4, 8, of_type("correct")), "client-1.log"), "stopped_reconciling", 1, times);
  expect_only(edited(logs, dropping(4, 8, Json::object({{"type", "apply"}, {"player", 2}}))), "commands_not_applied", 2,
              times);
  expect_only(edited(logs, dropping(4, 8), "server.log"), "silent_server", -1, times);
  expect_only(edited(logs, dropping(4, 99, Json::object({{"type", "state"}, {"entity", "2/1"}}))), "ghost_entity", -1,
              R"(entity '2/1' is drawn by client [01] from 4\.[0-2] s to (11\.9|12\.0) s)");
  GameLogs without_one = logs;
  without_one.erase("client-2.log");
  expect_only(without_one, "missing_client", 2, "player '2'");
}

/// Whether a client draws an entity at a time in seconds.
using Visibility = std::function<bool(int client, int entity, double seconds)>;

/// 10 s of players that walk side by side, so that the distances between them are those between their `places_m`.
GameLogs walking_players(const std::vector<std::array<double, 2>>& places_m, const Visibility& draws) {
  GameLogs logs;
  for (int tick = 0; tick <= 100; ++tick) {
    const double seconds = tick / 10.0;
    const auto print = [&](const std::string& log, const char* type, int whose, Json probe) {
      const auto [x_m, z_m] = places_m.at(static_cast<std::size_t>(whose));
      probe.set("type", type);
      probe.set("t", seconds);
      probe.set("position", Json::list({x_m, seconds, z_m}));
      logs[log].push_back(probe);
    };
    for (int player = 0; player < std::ssize(places_m); ++player) {
      const std::string log = fmt::format("client-{}.log", player);
      print(log, "predict", player, Json::object({{"player", player}, {"command", tick}}));
      print("server.log", "apply", player, Json::object({{"player", player}, {"command", tick}}));
      print("server.log", "state", player, Json::object({{"entity", player}}));
      for (int entity = 0; entity < std::ssize(places_m); ++entity)
        if (draws(player, entity, seconds))
          print(log, "draw", entity, Json::object({{"player", player}, {"entity", entity}, {"shown", seconds}}));
    }
  }
  return logs;
}

TEST_F(ProbeEvidence, AnEntityThatOneClientDoesNotDrawFails) {
  // Client 0 draws player 3 at 50 m, so it should draw player 2 at 39 m.
  const std::vector<std::array<double, 2>> places_m{{0, 0}, {10, 0}, {39, 0}, {50, 0}};
  const auto losing_it = [&](double from_seconds, double until_seconds) {
    return walking_players(places_m, [=](int client, int entity, double seconds) {
      const bool is_lost = client == 0 && entity == 2 && seconds > from_seconds && seconds < until_seconds;
      return client != entity && !is_lost;
    });
  };
  expect_only(losing_it(3, 7), "undrawn_entity", 0,
              R"(entity '2' is not drawn by client 0 from 3\.0 s to (6\.[7-9]|7\.0) s)");
  expect_only(losing_it(-1, 99), "undrawn_entity", 0, R"(entity '2' is not drawn by client 0 from 0\.[0-3] s)");
  EXPECT_THAT(failing_findings(losing_it(3, 4.5)), testing::IsEmpty());

  const Visibility only_itself = [](int client, int entity, double seconds) { return client == entity || seconds < 4; };
  expect_only(walking_players({{0, 0}, {30, 0}}, only_itself), "undrawn_entity", -1, R"(from 3\.9 s)");
}

TEST_F(ProbeEvidence, APlayerWhoSeesAClientShouldBeSeenByIt) {
  // The two are the farthest pair, so no distance says that they are in range. Player 2 is there to be drawn.
  const Visibility one_way = [](int client, int entity, double /*seconds*/) {
    return client != entity && (client != 1 || entity != 0);
  };
  expect_only(walking_players({{0, 0}, {20, 0}, {10, 0}}, one_way), "undrawn_entity", 1, "entity '0'");
}

TEST_F(ProbeEvidence, AClientNeedNotDrawTheRocketThatItFired) {
  // From 2 s, a rocket flies from player 0 to player 1, which is 10 m away, and stays beside it.
  const auto drawn_by = [](const std::vector<int>& clients) {
    GameLogs logs =
        walking_players({{0, 0}, {10, 0}, {50, 0}}, [](int client, int entity, double) { return client != entity; });
    for (int tick = 20; tick <= 100; ++tick) {
      const double seconds = tick / 10.0;
      const auto print = [&](const std::string& log, const char* type, int player) {
        logs[log].push_back(Json::object({{"type", type},
                                          {"t", seconds},
                                          {"shown", seconds},
                                          {"player", player},
                                          {"entity", "rocket"},
                                          {"position", Json::list({std::min(5 * (seconds - 2), 8.0), seconds, 2})}}));
      };
      print("server.log", "state", 0);
      for (const int client : clients) print(fmt::format("client-{}.log", client), "draw", client);
    }
    for (auto& [name, probes] : logs)
      std::ranges::stable_sort(probes, {}, [](const Json& probe) { return probe["t"].number(); });
    return logs;
  };
  EXPECT_THAT(failing_findings(drawn_by({1, 2})), testing::IsEmpty());
  GameLogs dropped = edited(drawn_by({0, 1, 2}), dropping(5, 99, Json::object({{"entity", "rocket"}})), "client-0.log");
  expect_only(dropped, "undrawn_entity", 0, "entity 'rocket'");
}

TEST_F(ProbeEvidence, WhatInterestManagementHidesIsNotMissing) {
  // With cells of 10 m, player 0 sees player 1 at 28 m, and does not see player 2 at 10.1 m.
  const std::vector<std::array<double, 2>> places_m{{0, 0},  {19.9, 19.9}, {-10.1, 0}, {-10.1, 5},
                                                    {90, 0}, {95, 0},      {-15, -3}};
  const auto are_neighbours = [&](std::size_t client, std::size_t entity) {
    const auto cells_apart = [&](std::size_t axis) {
      return std::abs(std::floor(places_m[client].at(axis) / 10) - std::floor(places_m[entity].at(axis) / 10));
    };
    return client != entity && cells_apart(0) <= 1 && cells_apart(1) <= 1;
  };
  const Visibility by_grid = [&](int client, int entity, double /*seconds*/) {
    return are_neighbours(std::size_t(client), std::size_t(entity));
  };
  EXPECT_THAT(failing_findings(walking_players(places_m, by_grid)), testing::IsEmpty());
  // The same game loses the spawn of player 3, which is 5 m from player 2. Player 2 still has player 6 to draw.
  const Visibility with_lost_spawn = [&](int client, int entity, double seconds) {
    return by_grid(client, entity, seconds) && (client != 2 || entity != 3);
  };
  expect_only(walking_players(places_m, with_lost_spawn), "undrawn_entity", 2, "entity '3'");

  // A dead player lies still and is hidden from everyone. One that moves should be drawn.
  const Visibility without_player_1 = [](int client, int entity, double /*seconds*/) {
    return client != entity && entity != 1;
  };
  const GameLogs invisible = walking_players({{0, 0}, {5, 0}, {50, 0}}, without_player_1);
  const ProbeEdit lying_still = [](Json& probe) {
    if (probe["type"] != "draw" && probe["position"].items()[0] == Json(5.0)) probe.set("position", Json::list({5}));
    return true;
  };
  EXPECT_THAT(failing_findings(edited(invisible, lying_still)), testing::IsEmpty());
  expect_only(invisible, "undrawn_entity", 0, "entity '1'");

  for (const char* radius : {"5m", "12m", "25m"}) {
    const GameLogs logs = healthy_logs(fmt::format("--link 4g --set snapshots.interest_radius={}", radius));
    EXPECT_THAT(failing_findings(logs, "--set accept=stopped_drawing"), testing::IsEmpty()) << radius;
  }
}

TEST_F(ProbeEvidence, ShortPausesAddUp) {
  const GameLogs logs = healthy_logs("--link perfect");
  const auto pausing_in = [&](double seconds) {
    const ProbeEdit pause = [=](const Json& probe) {
      return probe["t"].number() < 1 || probe["t"].number() >= 1 + seconds || std::fmod(probe["t"].number(), 1) > 0.8;
    };
    return edited(logs, [&](Json& probe) { return probe["type"] != "draw" || pause(probe); }, "client-1.log");
  };
  EXPECT_THAT(failing_findings(pausing_in(2)), testing::IsEmpty());
  expect_only(pausing_in(5), "stopped_drawing", 1, R"(in 5 pauses from .* add up to 4\.[0-4] s)");
}

TEST_F(ProbeEvidence, LogsThatAllEndEarlyFailIfTheDurationIsKnown) {
  const GameLogs logs = edited(healthy_logs(), dropping(4, 99));
  EXPECT_THAT(failing_findings(logs, "--duration 4s"), testing::IsEmpty());
  EXPECT_THAT(failing_findings(logs, "--duration 12s").at(0)["text"].text(), has_match(R"(from 4\.0 s to 12\.0 s)"));
}

TEST_F(ProbeEvidence, ALeaveMakesASilenceLegitimateOnlyIfItComesInTime) {
  const std::string events = R"(--set 'events=[{"type":"leave","at":"3s","players":[1]},)"
                             R"({"type":"leave","at":"4s","players":[2]},{"type":"join","at":"9s","players":[1]}]')";
  const GameLogs logs = healthy_logs(events);
  // Player 0 is alone from 4 s to 9 s, with nothing to draw. Player 1's numbers start again.
  EXPECT_THAT(failing_findings(logs), testing::IsEmpty());
  expect_only(edited(logs, dropping(0, 5, Json::object({{"type", "leave"}, {"player", 2}}))), "silent_client", 2,
              R"(from 4\.0 s to 12\.0 s)");
  // A server that times a client out says so long after it hung.
  expect_only(edited(healthy_logs(), dropping(7, 99), "client-0.log"), "silent_client", 0, R"(from 7\.0 s)");
}

TEST_F(ProbeEvidence, ALeaveFromTheServerAfterATimeoutExcusesNothing) {
  const auto leaving_at = [&](double seconds, const std::string& log) {
    GameLogs logs = edited(walking_players({{0, 0}, {5, 0}}, [](auto... /*any*/) { return false; }),
                           dropping(3, 99, Json::object({{"player", 1}})));
    const auto is_later = [&](const Json& probe) { return probe["t"].number() > seconds; };
    logs[log].insert(std::ranges::find_if(logs[log], is_later),
                     Json::object({{"type", "leave"}, {"t", seconds}, {"player", 1}}));
    return logs;
  };
  EXPECT_THAT(failing_findings(leaving_at(3.5, "server.log")), testing::IsEmpty());
  EXPECT_THAT(failing_findings(leaving_at(4.5, "client-1.log")), testing::IsEmpty());
  expect_only(leaving_at(4.5, "server.log"), "silent_client", 1, R"(from 2\.9 s)");
  EXPECT_THAT(netplay(saved(leaving_at(3.5, "server.log"))).out, testing::HasSubstr("client 1 left at 3.5 s"));
}

TEST_F(ProbeEvidence, AGivenDurationNeedsAPlayerInItsSecondHalf) {
  const GameLogs logs = healthy_logs(R"(--set 'events=[{"type":"leave","at":"5s","players":[0,1,2]}]')");
  EXPECT_THAT(failing_findings(logs, "--duration 8s"), testing::IsEmpty());
  EXPECT_EQ(failing_findings(logs, "--duration 12s").at(0)["kind"], Json("all_clients_left"));
}

TEST_F(ProbeEvidence, AGameThatSeizesUpFails) {
  const auto stuck_from = [&](double seconds) {
    const GameLogs logs = walking_players({{0, 0}, {5, 0}}, [](auto... /*any*/) { return false; });
    return edited(logs, [=](Json& probe) {
      probe.set("position", Json::list({std::min(probe["t"].number(), seconds)}));
      return true;
    });
  };
  expect_only(stuck_from(0), "no_player_moved", -1, R"(from 0\.0 s to 10\.0 s)");
  expect_only(stuck_from(4), "no_player_moved", -1, R"(from 4\.0 s to 10\.0 s)");
  EXPECT_THAT(failing_findings(stuck_from(6)), testing::IsEmpty());
}

TEST_F(ProbeEvidence, NumbersThatWrapOrStartAgainGiveTheSameFigures) {
  const GameLogs logs = healthy_logs("--loss 30% --set inputs.redundancy=1");
  const Json wanted = json(saved(logs))["metrics"];
  EXPECT_GT(wanted.at_path("inputs_lost.value").number(), 20);
  EXPECT_EQ(json(saved(edited(logs, renumbering(1, [](auto number) { return number % 256; }))))["metrics"], wanted);
  EXPECT_EQ(json(saved(edited(logs, renumbering(0, [](auto number) { return number % 400 * 7; }))))["metrics"], wanted);
  EXPECT_EQ(json(saved(edited(logs, renumbering(2, [](auto number) { return -number; }))))["metrics"], wanted);
}

TEST_F(ProbeEvidence, TwoLogsOfOnePlayerAreRefusedUnlessOneFollowsTheOther) {
  GameLogs logs = healthy_logs();
  const Json wanted = json(saved(logs))["metrics"];
  logs["later.log"] = edited(logs, dropping(0, 6))["client-0.log"];
  EXPECT_EQ(json(saved(edited(logs, dropping(6, 99), "client-0.log")))["metrics"], wanted);
  expect_refused(saved(logs), {"client-0.log", "later.log", "player '0'"});
}

TEST_F(ProbeEvidence, NoRandomlyBrokenGamePassesAndEveryHealthyOneDoes) {
  std::vector<GameLogs> games;
  for (const char* flags : {"", "--link 4g --seed 2", "--preset quake3 --loss 10%", "--preset fishnet --rtt 300ms"})
    games.push_back(healthy_logs(flags));
  constexpr std::uint64_t kFaults = 8;
  for (std::uint64_t seed = 0; seed < 8 * kFaults; ++seed) {
    Random random(seed);
    const auto pick = [&](int count) { return static_cast<int>(random.uniform() * count); };
    GameLogs logs = games.at(static_cast<std::size_t>(pick(4)));
    const int player = pick(3);
    const std::string clients_log = fmt::format("client-{}.log", player);

    // What a healthy game's logs may do.
    const std::int64_t wrap = std::int64_t{128} << pick(4);
    logs = edited(logs, renumbering(pick(3), [&](std::int64_t number) { return number % wrap; }));
    const bool prints_shown = pick(4) > 0;
    logs = edited(logs, [&](Json& probe) {
      if (!prints_shown) probe.erase("shown");
      if (probe.has("position") && random.uniform() < 0.002) probe.set(pick(2) == 0 ? "t" : "position", Json());
      return true;
    });
    const Outcome healthy = netplay(saved(logs) + loose_gate);
    EXPECT_EQ(healthy.code, 0) << seed << healthy.out << healthy.err;

    const std::string log = pick(3) == 0 ? "server.log" : clients_log;
    const double from = 9 * random.uniform();
    const double until = from + 2.5 + 5 * random.uniform();
    const auto in_window = [&](const ProbeEdit& edit) {
      return [=](Json& probe) { return dropping(from, until)(probe) || edit(probe); };
    };
    const std::array types{"predict", "apply", "correct", "draw"};
    const auto as_next_player = [&](Json& probe) {
      probe.set("player", (player + 1) % 3);
      return true;
    };
    // Each is an edit, and the one log that it is made in, if any.
    const std::array<std::pair<ProbeEdit, std::string>, kFaults> faults{{
        {dropping(-1, 99), log},
        {dropping(from, until), log},
        {dropping(from, 99), log},
        {dropping(-1, until - from), log},
        {dropping(from, until, Json::object({{"type", types.at(random.below(4))}, {"player", player}})), ""},
        {in_window(renumbering(player, [](auto /*number*/) { return 7; })), ""},
        {renumbering(player, [](auto number) { return number / 2; }), ""},
        {as_next_player, clients_log},
    }};
    const auto& [fault, only_log] = faults.at(seed % kFaults);
    logs = edited(edited(logs, [](const Json& probe) { return !probe["t"].is_null(); }), fault, only_log);
    std::erase_if(logs, [](const auto& named) { return named.second.empty(); });
    const Outcome broken = netplay(saved(logs) + loose_gate);
    EXPECT_THAT(broken.code, testing::AnyOf(1, 2))
        << fmt::format("seed {}: {}, player {}, from {} to {}\n{}", seed, log, player, from, until, broken.out);
  }
}

}  // namespace
}  // namespace netplay
