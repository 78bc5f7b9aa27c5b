#include <fstream>

#include "cli/loader/game_library.h"
#include "cli/options/live_flags.h"
#include "cli/options/scenario_flags.h"
#include "cli/phrases/units.h"
#include "cli/terminal/progress.h"
#include "harness/check/check.h"
#include "netem/os/files.h"
#include "netem/os/program_clock.h"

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

int check_one_real_game(const std::string& source, const Arguments& arguments, const Console& console) {
  const LiveGame game = live_game_of(arguments, console, false);
  if (game.clock == Clock::kReal)
    throw InputError("check tests whether a real game repeats, which it can do only with --clock virtual");
  const Scenario scenario = load_live_scenario(source, game, arguments);
  for (const std::string& warning : scenario.warnings) console.warn(warning);
  const RepeatCheck check = check_repeat(scenario, game, Progress(console, "playing twice").callback());
  const std::string subject =
      fmt::format("{}: two runs of seed {}", printable(scenario.resolved["name"].text()), scenario.seed);
  if (!check.desync.empty()) {
    console.out(fmt::format("FAIL  {}: {}\n", printable(scenario.resolved["name"].text()), printable(check.desync)));
    return kExitFailed;
  }
  if (!check.difference && check.has_same_figures) {
    console.out(fmt::format("ok  {} gave the same {} and {}\n", subject, counted(as_number(check.packets), "packet"),
                            counted(as_number(check.probes), "probe")));
    return kExitPassed;
  }
  std::string text = fmt::format("FAIL  {} differ", subject);
  if (const std::optional<RunTrace::Difference>& difference = check.difference) {
    const auto shown = [](const std::string& event) {
      return event.empty() ? "there was no such packet or probe at that time" : printable(event.substr(0, 400));
    };
    text += fmt::format(", first at {:.6f} s{}\n  Run 1: {}\n  Run 2: {}", to_seconds(difference->time_ns),
                        difference->time_ns < 0 ? " (the warm-up ends at 0 s)" : "", shown(difference->first),
                        shown(difference->second));
  }
  text += fmt::format(
      "\n  Their figures {}.\n  Look for threads that race, and for values made from a process id, a port number or a "
      "file{}.\n",
      check.has_same_figures ? "are still the same" : "differ, so use --repeat 10 to compare this game with a baseline",
      can_fix_addresses() ? ""
                          : ".\n  This system also gives a program other memory addresses in each run, as Docker does");
  console.out(text);
  return kExitFailed;
}

void refuse_settings_beside_replay(const Arguments& arguments) {
  std::string unwanted = arguments.operands.empty() ? "" : quote(arguments.operands[0]);
  for (const Override& override : overrides_of(arguments))
    if (override.source != "--game") unwanted = override.source;
  if (arguments.has_any(live_flags())) unwanted = "the flags for a real game";
  if (!unwanted.empty()) throw InputError("--replay takes its settings from the log; remove {}", unwanted);
}

int check_all(const Arguments& arguments, const Console& console) {
  const bool replays = arguments.has("--replay");
  if (replays) refuse_settings_beside_replay(arguments);
  const std::span<const std::string> logs = arguments.values("--replay");
  const std::vector<std::string> sources =
      replays ? std::vector(logs.begin(), logs.end()) : scenarios_named_by(arguments, console);
  auto* check_one = arguments.has_any(live_flags()) ? check_one_real_game : check_one_scenario;
  if (replays) check_one = check_one_log;
  int code = kExitPassed;
  for (const std::string& source : sources) {
    try {
      code = std::max(code, check_one(source, arguments, console));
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
          .summary = "Validate scenarios, or test that a game is safe to predict, matches a run log, or repeats",
          .operands = "[SCENARIO|FOLDER...]",
          .flags = joined_flags({scenario_flags(), {replay}, live_flags()}),
          .examples =
              "netplay check starter\n"
              "netplay check --game arena\n"
              "netplay check --clock virtual --server './server {port}' --client './bot {host} {port}'",
          .run = check_all};
}

}  // namespace netplay
