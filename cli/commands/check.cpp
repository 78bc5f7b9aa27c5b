#include <fstream>

#include "cli/loader/game_library.h"
#include "cli/options/scenario_flags.h"
#include "cli/phrases/units.h"
#include "harness/check/check.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

int report_verdict(const GameVerdict& verdict, const std::string& subject, std::string_view good,
                   const Console& console) {
  for (const std::string& warning : verdict.warnings) console.warn(warning);
  if (verdict.fault.empty()) {
    console.out(fmt::format("ok  {}: {} in {}{}\n", printable(subject), good, counted(as_number(verdict.ticks), "tick"),
                            verdict.shortened ? ", which is all that fits in memory" : ""));
    return kExitPassed;
  }
  std::string text = fmt::format("FAIL  {}\n", printable(subject));
  for (const std::string_view line : split(verdict.fault, '\n')) text += fmt::format("  {}\n", printable(line));
  console.out(text);
  return kExitFailed;
}

int check_one_scenario(const std::string& source, const Arguments& arguments, const Console& console) {
  const Scenario scenario = load_with_flags(source, arguments, console);
  const bool loaded = scenario.game.source.is_library();
  console.out(fmt::format("ok  {}: {}, {}\n", source.empty() ? "the defaults" : printable(source),
                          counted(scenario.player_count(), "player"),
                          counted(as_number(scenario.rules.size()), "expectation")));
  if (!loaded && !arguments.has("--game")) return kExitPassed;
  GameVerdict verdict;
  scenario.game.source.enter([&] { verdict = check_game(scenario, stop_if_interrupted); });
  return report_verdict(
      verdict, arguments.value("--game").value_or(scenario.resolved["game"]["name"].text()),
      verdict.warnings.empty() ? "nothing that would ruin prediction" : "no fault beyond the warnings", console);
}

int check_one_log(const std::string& path, const Arguments& arguments, const Console& console) {
  if (!is_file(path) && !is_folder(path)) throw InputError("{}: there is no such file", printable(path));
  std::ifstream log = open_to_read(path);
  const GameFinder find_allowed = game_finder(arguments);
  const auto find_game = [&](const std::string& recorded, const Origin& origin) {
    return find_allowed(arguments.value("--game").value_or(recorded), origin);
  };
  const GameVerdict verdict = check_replay(log, path, find_game, stop_if_interrupted);
  return report_verdict(verdict, path, "the game simulates the same", console);
}

void refuse_settings_beside_replay(const Arguments& arguments) {
  std::string unwanted = arguments.operands.empty() ? "" : quote(arguments.operands[0]);
  for (const Override& override : overrides_of(arguments))
    if (override.source != "--game") unwanted = override.source;
  if (!unwanted.empty()) throw InputError("--replay takes its settings from the log; remove {}", unwanted);
}

int check_all(const Arguments& arguments, const Console& console) {
  const bool replays = arguments.has("--replay");
  if (replays) refuse_settings_beside_replay(arguments);
  const std::span<const std::string> logs = arguments.values("--replay");
  const std::vector<std::string> sources =
      replays ? std::vector(logs.begin(), logs.end()) : scenarios_named_by(arguments, console);
  int code = kExitPassed;
  for (const std::string& source : sources) {
    try {
      code = std::max(code, (replays ? check_one_log : check_one_scenario)(source, arguments, console));
    } catch (const InputError& error) {
      console.err(fmt::format("netplay: {}\n", error.what()));
      code = kExitBadInput;
    }
  }
  return code;
}

}  // namespace

Command check_command() {
  const Flag replay{"--replay", "LOG", "Check the game against a log saved with --out run.replay; may repeat", true,
                    "Your own game"};
  return {.name = "check",
          .summary = "Validate scenarios, or test that a game is safe to predict or still matches a run log",
          .operands = "[SCENARIO|FOLDER...]",
          .flags = joined_flags({scenario_flags(), {replay}}),
          .examples =
              "netplay check starter\n"
              "netplay check --game arena",
          .run = check_all};
}

}  // namespace netplay
