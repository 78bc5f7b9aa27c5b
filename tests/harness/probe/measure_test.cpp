#include "netem/text/line_decoder.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using Course = std::function<Vec3(double seconds)>;

class MeasureLogs : public ProgramTest {
 protected:
  static constexpr double kStart = 1'700'000'000;

  static std::string probe(const std::string& type, double seconds, const std::string& keys) {
    return fmt::format("@netplay {{\"type\":\"{}\",\"t\":{:.6f},{}}}\n", type, kStart + seconds, keys);
  }
  static std::string command(const std::string& type, double seconds, int number, double x = 0, int player = 0) {
    return probe(type, seconds, fmt::format(R"("player":{},"command":{},"position":[{}])", player, number, x));
  }
  static std::string lines(int count, const std::function<std::string(int)>& line) {
    std::string text;
    for (int index = 0; index < count; ++index) text += line(index);
    return text;
  }
  /// 30 s of one entity, at 50 ticks and 80 frames a second.
  static Json view_of(const Course& truth, const Course& drawn) {
    const auto keys = [](const Vec3& at) {
      return fmt::format(R"("entity":7,"position":[{},{},{}])", at.x, at.y, at.z);
    };
    write("server.log", lines(1500, [&](int tick) { return probe("state", tick / 50.0, keys(truth(tick / 50.0))); }));
    write("client.log", lines(2240, [&](int frame) {
            return probe("draw", 2 + frame / 80.0, R"("player":0,)" + keys(drawn(2 + frame / 80.0)));
          }));
    return json("measure server.log client.log");
  }
  static std::vector<std::string> findings_in(const Json& result) {
    std::vector<std::string> kinds;
    for (const Json& finding : result["findings"].items()) kinds.push_back(finding["kind"].text());
    return kinds;
  }
};

TEST_F(MeasureLogs, ASimulatedRunGivesItsOwnFiguresAgain) {
  for (const std::string flags :
       {"--loss 20% --set inputs.redundancy=1", "--preset netforge --link 4g", "battle --players 3 --set 'expect=[]'",
        "--preset fika --link wifi", R"(--link 4g --set 'events=[{"type":"outage","at":"8s","for":"3s"}]')"}) {
    const Json played = json(flags + " --duration 20s --out run.log");
    const Json read = json("measure run.log --set warmup=2s");
    for (const char* name :
         {"prediction_error.mean", "prediction_error.max", "input_delay.mean", "input_delay.p99", "inputs_lost.value",
          "correction_size.count", "correction_size.mean", "correction_rate.value", "correction_distance.value",
          "remote_error.mean", "remote_error.p99", "view_lag.mean"}) {
      const Json& wanted = played["metrics"].at_path(name);
      const Json& got = read["metrics"].at_path(name);
      ASSERT_EQ(got.is_null(), wanted.is_null()) << name << " " << flags;
      if (wanted.is_null()) continue;
      EXPECT_NEAR(got.number(), wanted.number(), 0.01 * wanted.number() + 1e-6) << name << " " << flags;
    }
  }
}

TEST_F(MeasureLogs, CommandsArePairedInAnyOrderAndWithGapsInTheirNumbers) {
  write("client.log", lines(1000, [](int n) { return command("predict", n / 100.0, 3 * n, 1, 900); }));
  // Each pair of commands is applied in reverse, 50 and 70 ms late, and one in five is not.
  write("server.log", lines(1000, [](int n) {
          return (n ^ 1) % 5 == 2 ? "" : command("apply", n / 100.0 + 0.06, 3 * (n ^ 1), 1.25, 900);
        }));
  const Json result = json("measure server.log client.log");
  EXPECT_NEAR(figure(result, "input_delay.min"), 50, 0.01);
  EXPECT_NEAR(figure(result, "input_delay.max"), 70, 0.01);
  EXPECT_NEAR(figure(result, "inputs_lost"), 20, 0.01);
  EXPECT_EQ(figure(result, "prediction_error.mean"), 0.25);
  EXPECT_EQ(result["clients"].items().at(0)["id"], Json(900));
}

TEST_F(MeasureLogs, CommandsOnTheirWayAtTheEndAreNotLostButThoseOfAServerThatHangsAre) {
  write("client.log", lines(2001, [](int n) { return command("predict", n / 100.0, n); }));
  const auto lost_if_applied_up_to = [](int count) {
    write("server.log", lines(count, [](int n) { return command("apply", n / 100.0 + 0.3, n); }));
    return figure(json("measure server.log client.log"), "inputs_lost");
  };
  EXPECT_EQ(lost_if_applied_up_to(1970), 0);
  // The last second is not yet overdue.
  EXPECT_NEAR(lost_if_applied_up_to(1000), 100 * 900.0 / 1900, 0.3);
}

TEST_F(MeasureLogs, WhatWasNotMeasuredIsNullFailsItsRuleAndIsExplained) {
  write("client.log", lines(100, [](int n) { return command("predict", n / 10.0, n); }));
  const Json result = json("measure client.log");
  for (const auto& [name, metric] : result["metrics"].members())
    EXPECT_TRUE(metric["value"].is_null() && metric["max"].is_null()) << name;
  for (const char* rule : {"inputs_lost < 101%", "correction_causes.code < 1", "entities.drone.remote_error.max < 1m"})
    EXPECT_EQ(netplay(fmt::format("measure client.log --expect '{}'", rule)).code, 1) << rule;
  for (const char* rule : {"entities_missing < 1%", "down_bandwidth.mean < 1Mbit/s"})
    expect_refused(fmt::format("measure client.log --expect '{}'", rule), {"logs hold only probes", "view_lag"});
  EXPECT_THAT(result["findings"].items().at(0)["text"].text(),
              testing::HasSubstr("print `apply` lines from the server"));
  EXPECT_EQ(netplay("measure client.log --out a.json --out a.html --out a.md --out a.csv --out a.xml").code, 0);
  EXPECT_EQ(netplay("report a.json").out, netplay("measure client.log").out);
}

TEST_F(MeasureLogs, ProbesThatContradictEachOtherAreNamed) {
  write("client.log", lines(500, [](int n) { return command("predict", n / 50.0, n); }));
  write("early.log", lines(500, [](int n) { return command("apply", n / 50.0 - 0.4, n, 0.5); }));
  const Json early = json("measure early.log client.log");
  EXPECT_THAT(findings_in(early), testing::Contains("clocks_differ"));
  EXPECT_TRUE(early.at_path("metrics.input_delay.mean").is_null());
  EXPECT_EQ(figure(early, "prediction_error.mean"), 0.5);

  write("other.log", lines(500, [](int n) { return command("apply", n / 50.0, n, 0, 4); }));
  EXPECT_THAT(findings_in(json("measure other.log client.log")), testing::Contains("missing_client"));
  write("sampled.log", lines(250, [](int n) { return command("predict", n / 25.0, 2 * n); }));
  write("all.log", lines(500, [](int n) { return command("apply", n / 50.0 + 0.05, n); }));
  EXPECT_THAT(findings_in(json("measure all.log sampled.log")), testing::Contains("unmatched_probes"));
  write("another_day.log", lines(500, [](int n) { return command("apply", n / 50.0 - 1e6, n); }));
  expect_refused("measure another_day.log client.log", {"client.log begins", "after another_day.log ends"});
  write("twice.log", lines(1000, [](int n) { return command("predict", n / 100.0, n / 2); }));
  EXPECT_THAT(findings_in(json("measure twice.log")), testing::Contains("repeated_probes"));
}

TEST_F(MeasureLogs, TheLagOfAPathThatRepeatsIsTheLeastThatFits) {
  const Course strafe = [](double seconds) { return Vec3{5 * std::abs(std::fmod(seconds, 2) - 1), 0, 0}; };
  for (const double lag : {-0.04, 0.13, 0.7}) {
    const Json result = view_of(strafe, [&](double seconds) { return strafe(seconds - lag) + Vec3{0, 0.03, 0}; });
    EXPECT_NEAR(figure(result, "view_lag.min"), 1000 * lag, 1);
    EXPECT_NEAR(figure(result, "view_lag.max"), 1000 * lag, 1);
    EXPECT_NEAR(figure(result, "remote_error.mean"), 0.03, 0.001);
  }
}

TEST_F(MeasureLogs, AnEntityAtRestSaysNothingOfLag) {
  // It runs for a second, and rests for two.
  const Course stop_and_go = [](double seconds) {
    return Vec3{std::floor(seconds / 3) + std::min(std::fmod(seconds, 3), 1.0), 0, 0};
  };
  const Json result = view_of(stop_and_go, [&](double seconds) { return stop_and_go(seconds - 0.4); });
  EXPECT_NEAR(figure(result, "view_lag.min"), 400, 1);
  EXPECT_NEAR(figure(result, "view_lag.max"), 400, 1);
  EXPECT_LT(figure(result, "remote_error.max"), 0.002);
  EXPECT_THAT(findings_in(result), testing::Each("no_probe"));
  const Course still = [](double /*seconds*/) { return Vec3{1, 2, 3}; };
  EXPECT_TRUE(view_of(still, still).at_path("metrics.view_lag.max").is_null());
}

TEST_F(MeasureLogs, ARestThatIsDrawnRoundedOrSmoothedIsNoLag) {
  const Course stop_and_go = [](double seconds) {
    return Vec3{5.003 * (std::floor(seconds / 4) + std::min(std::fmod(seconds, 4), 1.0)), 0, 0};
  };
  for (const double grain_m : {1e-13, 0.01, 1 / 32.0}) {
    const Json result = view_of(stop_and_go, [&](double seconds) {
      return Vec3{std::floor(stop_and_go(seconds - 0.12).x / grain_m) * grain_m, 0, 0};
    });
    // At 5 m/s, 1/32 m is 6 ms.
    EXPECT_NEAR(figure(result, "view_lag.min"), 120, 7) << grain_m;
    EXPECT_NEAR(figure(result, "view_lag.max"), 120, 7) << grain_m;
    EXPECT_LT(figure(result, "remote_error.max"), grain_m + 0.002) << grain_m;
  }
  // A fifth of the way in each frame of 12.5 ms trails by 4 frames.
  Vec3 smoothed = stop_and_go(2);
  const Json result =
      view_of(stop_and_go, [&](double seconds) { return smoothed = lerp(smoothed, stop_and_go(seconds - 0.07), 0.2); });
  EXPECT_NEAR(figure(result, "view_lag.p50"), 120, 5);
  EXPECT_LT(figure(result, "view_lag.max"), 250);
}

TEST_F(MeasureLogs, ARestInTheWrongPlaceIsNamed) {
  const Json result =
      view_of([](double /*seconds*/) { return Vec3{1, 2, 3}; }, [](double /*seconds*/) { return Vec3{1, 2, 7}; });
  EXPECT_THAT(findings_in(result), testing::Contains("misplaced_at_rest"));
}

TEST_F(MeasureLogs, AnEntityThatIsExtrapolatedForEverIsNamed) {
  const auto circling = [](double seconds) { return Vec3{std::cos(seconds), 0, std::sin(seconds)}; };
  EXPECT_THAT(findings_in(view_of(circling, [](double seconds) { return Vec3{1, 0, 3 * seconds}; })),
              testing::Contains("stale_entity"));
  EXPECT_THAT(findings_in(view_of(circling, [&](double seconds) { return circling(seconds - 0.9); })),
              testing::Not(testing::Contains("stale_entity")));
}

TEST_F(MeasureLogs, FieldsMessagesAndMetricsAreCheckedLikeOtherKeys) {
  const auto with_fields = [](const std::string& fields) {
    return probe("predict", 0, R"("player":0,"command":1,"position":[0],"fields":)" + fields);
  };
  for (const auto& [log, cause] : std::vector<std::pair<std::string, std::string>>{
           {with_fields("[1]"), "should be an object"},
           {with_fields(R"({"aim":{"x":1}})"), "'aim' should be a number"},
           {with_fields(R"({"a.b":1})"), "cannot be a name"},
           {with_fields(R"({"v":[1,2]})") + with_fields(R"({"v":[1,2,3]})"), "has 3 numbers, and had 2"},
           {probe("message", 0, R"("player":0,"name":"chat","bytes":-1,"direction":"up")"), "below zero"},
           {probe("message", 0, R"("player":0,"name":"chat","bytes":1,"direction":"out")"), "use down"},
           {probe("metric", 0, R"("name":"load","value":"high")"), "should be a number"},
           {probe("metric", 0, R"("name":"a","value":1,"unit":"s")") +
                probe("metric", 1, R"("name":"a","value":1,"unit":"ms")"),
            "had 's' before"}}) {
    write("wrong.log", log);
    expect_refused("measure wrong.log", {cause});
  }
  write("game.log",
        with_fields(R"({"crouching":true,"target":null,"v":[1,2]})") +
            probe("apply", 0.1, R"("player":0,"command":1,"position":[0],"fields":{"v":[1,2],"crouching":0})"));
  const Json fields = json("measure game.log")["fields"];
  EXPECT_EQ(fields.at_path("crouching.mispredicted.value"), Json(100));
  EXPECT_EQ(fields.at_path("v.mispredicted.value"), Json(0));
}

TEST_F(MeasureLogs, GhostsSilentClientsAndBadClocksAreNamed) {
  write("server.log",
        lines(1000, [](int n) { return probe("state", n / 50.0, fmt::format(R"("entity":1,"position":[{}])", n)); }));
  const auto findings_if_drawn = [](int frames, double lag) {
    write("client.log", lines(frames, [&](int n) {
            return probe(
                "draw", n / 50.0,
                fmt::format(R"("player":0,"entity":1,"position":[{}],"shown":{})", n - 5, kStart + n / 50.0 - lag));
          }));
    return findings_in(json("measure server.log client.log"));
  };
  EXPECT_THAT(findings_if_drawn(1000, 0.1), testing::Each("no_probe"));
  EXPECT_THAT(findings_if_drawn(1500, 0.1), testing::Contains("silent_server"));
  EXPECT_THAT(findings_if_drawn(500, 0.1), testing::Contains("silent_client"));
  EXPECT_THAT(findings_if_drawn(1000, -0.1), testing::Contains("drawn_ahead"));
  EXPECT_THAT(findings_if_drawn(1000, kStart), testing::Contains("shown_on_another_clock"));
  EXPECT_THAT(findings_if_drawn(1000, -2), testing::Contains("clocks_differ"));
  EXPECT_EQ(netplay("measure server.log client.log --expect 'view_lag.max < 1s'").code, 1);
  write("coarse.log", lines(1000, [](int n) { return command("predict", std::floor(n / 50.0), n); }));
  expect_refused("measure coarse.log", {"too coarse"});
}

TEST_F(MeasureLogs, OneSessionFailsItsBaselineOnlyByWhatLuckCannotExplain) {
  write("client.log", lines(500, [](int n) { return command("predict", n / 50.0, n, n / 10.0); }));
  const auto code_at = [](double delay, const std::string& flags) {
    write("server.log", lines(500, [&](int n) { return command("apply", n / 50.0 + delay, n, n / 10.0); }));
    return netplay("measure server.log client.log " + flags).code;
  };
  ASSERT_EQ(code_at(0.01, "--out old.json"), 0);
  EXPECT_EQ(code_at(0.04, "--baseline old.json"), 0);
  EXPECT_EQ(code_at(0.2, "--baseline old.json"), 1);
  EXPECT_EQ(netplay("measure client.log --baseline old.json").code, 1);
}

TEST_F(MeasureLogs, AClientThatFreezesShowsInLagAndError) {
  const Course line = [](double seconds) { return Vec3{2 * seconds, 0, 0}; };
  const Json result =
      view_of(line, [&](double seconds) { return line(seconds > 10 && seconds < 13 ? 9.9 : seconds - 0.1); });
  EXPECT_NEAR(figure(result, "view_lag.p50"), 100, 1);
  EXPECT_NEAR(figure(result, "view_lag.max"), 3100, 300);
  EXPECT_NEAR(figure(result, "remote_error.max"), 6, 0.6);
}

TEST_F(MeasureLogs, ALongLogHasATimelineOfAtMost300Steps) {
  write("client.log", lines(2001, [](int n) { return probe("correct", n, R"("player":0,"from":0,"to":[0.5])"); }));
  const Json result = json("measure client.log");
  EXPECT_EQ(result.at_path("timeline.step_seconds"), Json(8));
  const std::vector<Json>& counts = result.at_path("timeline.series.corrections.values").items();
  EXPECT_EQ(counts.size(), 250);
  EXPECT_EQ(counts.at(100), Json(8));
  EXPECT_NEAR(figure(result, "correction_distance"), 30, 0.1);
  EXPECT_EQ(figure(json("measure client.log --set warmup=100s --duration 50s"), "correction_size.count"), 50);
}

TEST_F(MeasureLogs, LogsReadAlikeAsToolsSaveThem) {
  const std::string plain =
      lines(3000, [](int n) { return command(n % 2 == 0 ? "predict" : "apply", n / 50.0, n / 2, n); });
  write("a.log", plain);
  const Json wanted = json("measure a.log")["metrics"];
  const auto with_ends = [&](const std::string& before, const std::string& after) {
    std::string text;
    for (const std::string_view line : split(plain, '\n')) text += before + std::string(line) + after;
    return text;
  };
  const auto in_json = [](const std::string& log, const std::string& key) {
    std::string text;
    for (const std::string_view line : split(log, '\n'))
      text += write_json_line(Json::object({{"level", 30}, {key, std::string(line) + "\n"}, {"again", line}})) + "\n";
    return text;
  };
  const auto replaced = [](std::string text, const std::string& old, const std::string& with) {
    for (std::size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
      text.replace(at, old.size(), with);
    return text;
  };
  const std::string coloured = replaced(plain, "@netplay ", "\x1b[1m@netplay\x1b[0m\t");
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char letter : with_ends("", "\r\n")) {
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  for (const std::string& text :
       {little, big, "\xef\xbb\xbf" + with_ends("", "\r"), with_ends("\x1b[32m", "\x1b[0m\n"), coloured,
        in_json(coloured, "log"), in_json(in_json(plain, "msg"), "log"),
        replaced(in_json(plain, "Message"), "\\\"", "\\u0022"), replaced(plain, "}\n", "}"),
        with_ends("\"@netplay {Json:l}\" ", "\n"), with_ends("<color=green>", "</color>\n"),
        with_ends("[1:INFO:CONSOLE(1)] \"", "\", source: a.js (1)\n"),
        with_ends("12:00 \xe9 @netplay on: ", " \r\n\nat Foo()\n"),
        std::string(3 * LineDecoder::kMaxLineBytes, 'x') + "\n" + plain + std::string(9000, '\0')}) {
    write("a.log", text);
    EXPECT_EQ(json("measure a.log")["metrics"], wanted) << printable(text.substr(0, 30));
  }
  write("a.log", plain);
  EXPECT_EQ(parse_json(shell("netplay measure - --json <a.log").out, "the result")["metrics"], wanted);
}

TEST_F(MeasureLogs, IdsOf64BitsAndStringsStayApart) {
  std::string log;
  for (const auto& [id, x] : {std::pair{"76561198000000001", 1}, {"76561198000000002", 2}, {"\"<b>\"", 3}}) {
    const std::string keys = fmt::format(R"("player":{},"command":18446744073709551615,"position":)", id);
    log += probe("predict", 0, keys + "[0]") + probe("apply", 0.1, fmt::format("{}[{}]", keys, x));
  }
  write("a.log", log);
  std::map<std::string, double> errors_m;
  const Json result = json("measure a.log --out a.html");
  for (const Json& client : result["clients"].items())
    errors_m[client["player"].text()] = figure(client, "prediction_error.max");
  EXPECT_EQ(errors_m, (std::map<std::string, double>{{"76561198000000001", 1}, {"76561198000000002", 2}, {"<b>", 3}}));
  EXPECT_THAT(read("a.html"), testing::HasSubstr("(&lt;b&#62;)"));
  write("a.log", probe("predict", 0, R"("player":"7","command":1.0,"position":0)") +
                     probe("apply", 0.1, R"("player":7.0,"command":1,"position":4)"));
  EXPECT_EQ(figure(json("measure a.log"), "prediction_error.max"), 4);
}

TEST_F(MeasureLogs, PositionsInCentimetresAreNamed) {
  for (const double speed : {6, 600}) {
    write("a.log", lines(100, [&](int n) { return command("predict", n / 50.0, n, speed * n / 50); }));
    EXPECT_EQ(std::ranges::count(findings_in(json("measure a.log")), "positions_not_in_metres"), speed > 100 ? 1 : 0);
  }
}

TEST_F(MeasureLogs, UpToOneDamagedProbeInAHundredIsNamedAndLeftOut) {
  const auto good = [](int from, int until) {
    return lines(until - from, [&](int n) { return command("predict", (from + n) / 50.0, from + n); });
  };
  for (const auto& [line, word] : std::vector<std::pair<std::string, std::string>>{
           {probe("predict", 0, R"("player":0,"command":1,"position":[NaN])"), "no NaN"},
           {probe("predict", 0, R"("player":0,"command":1,"position":[1,null])"), "NaN"},
           {command("predict", 1e12, 1), "milliseconds"},
           {command("predict", -kStart, 1), "t is 0.000"},
           {command("predict", 1e6, 1), "order of time"},
           {"@netplay {\"type\":\"preLoaded a texture\n", "not a whole JSON object"}}) {
    for (const int place : {0, 30, 500, 990}) {
      const auto log_with = [&](int count) {
        write("a.log", good(0, place) + lines(count, [&](int /*n*/) { return line; }) + good(place, 990));
      };
      log_with(10);
      const Json result = json("measure a.log");
      const std::string text = result["findings"].items().at(0)["text"].text();
      EXPECT_THAT(text, testing::HasSubstr(fmt::format("(10 of 1000). The first is on line {}:", place + 1)));
      EXPECT_THAT(text, testing::HasSubstr(word));
      EXPECT_EQ(result.at_path("probes.predict"), Json(990));
      log_with(11);
      expect_refused("measure a.log", {"a.log: line", word, "11 of its 1001"});
    }
  }
  write("a.log", good(0, 500) + command("predict", 40, 1) + good(500, 990));
  EXPECT_EQ(json("measure a.log").at_path("scenario.duration"), Json("19.78s"));
  write("a.log", good(0, 2000) + good(0, 2000));
  expect_refused("measure a.log", {"since line 2001", "order of time"});
}

TEST_F(MeasureLogs, AWrongProbeOrALogThatCannotBeUsedIsNamed) {
  const std::string good = lines(5000, [](int n) { return command("predict", n, n); });
  for (const auto& [line, word] : std::vector<std::pair<std::string, std::string>>{
           {probe("predict", 5000, R"("player":0,"position":[0])"), "lacks the key `command`"},
           {probe("predcit", 5000, R"("player":0)"), "did you mean predict"},
           {probe("predict", 5000, R"("player":0,"command":1,"position":[1,5,2,5])"), "decimal commas"},
           {probe("predict", 5000, R"("player":0,"command":1,"position":{"x":1})"), "list of 1 to 3"},
           {probe("predict", 5000, R"("player":0,"command":1.5,"position":[0])"), "whole number"},
           {probe("predict", 5000, R"("player":[0],"command":1,"position":[0])"), "player"},
           {probe("state", 5000, R"("entity":1,"kind":"a.b","position":[0])"), "kind"}}) {
    write("a.log", good + line);
    expect_refused("measure a.log", {"a.log: line 5001", word});
  }
  write("a.log", good);
  ASSERT_EQ(netplay("--duration 1s --out run.pcap").code, 0);
  write("none.log", "hello\n");
  write("a.log.gz", "\x1f\x8b\x08");
  write("server.log", command("apply", 0, 0));
  expect_refused("measure a.log run.pcap", {"run.pcap", "packet capture"});
  expect_refused("measure a.log a.log.gz", {"a.log.gz", "gzip"});
  expect_refused("measure a.log none.log", {"none.log", "has no probes"});
  expect_refused("measure server.log", {"no log has a client's probe"});
  expect_refused("measure a.log ./a.log", {"twice"});
  expect_refused("measure missing.log", {"missing.log", "cannot be read"});
}

}  // namespace
}  // namespace netplay
