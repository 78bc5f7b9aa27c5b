#include "cli/formats/outputs.h"
#include "cli/options/live_flags.h"
#include "cli/options/scenario_flags.h"
#include "cli/runner/baseline.h"
#include "cli/terminal/progress.h"

namespace netplay {
namespace {

int run_live(const Arguments& arguments, const Console& console) {
  const LiveGame game = live_game_of(arguments, console, false);
  ScenarioSources sources{.scenario = arguments.scenario(), .overrides = overrides_of(arguments)};
  configure_live_run(sources, game, arguments);
  const Scenario scenario = load_scenario(sources);
  check_live_commands(game, scenario);
  const Baseline baseline(arguments, {scenario}, false);
  const Outputs outputs(arguments, kReportFormats, scenario.files);
  for (const std::string& warning : scenario.warnings) console.warn(warning);
  Result result = play_live(scenario, game, {.on_progress = Progress(console, "playing").callback()});
  baseline.judge(result, console);
  return outputs.finish(result, console);
}

}  // namespace

Command live_command() {
  const Flags settings = without_flags(
      scenario_flags(), {"--game", "--allow-game", "--game-timeout", "--in-process", "--transport", "--preset"});
  return {
      .name = "live",
      .summary = "Playtest a real server and real clients, with a simulated link for each client",
      .operands = "[SCENARIO]",
      .flags = joined_flags({live_flags(), settings, baseline_flags(), output_flags(kReportFormats)}),
      .examples =
          "netplay live --server 'node server.js {port}' --client 'node bot.js {host} {port} {player}' --protocol tcp\n"
          "netplay live gate.json --server './server {port} {send_rate}' --client './bot {host} {port}' --logs logs",
      .run = run_live};
}

}  // namespace netplay
