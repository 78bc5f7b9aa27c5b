#include "cli/formats/outputs.h"
#include "cli/options/live_flags.h"
#include "cli/options/scenario_flags.h"
#include "cli/runner/baseline.h"
#include "cli/runner/inspect_hint.h"
#include "cli/runner/runner.h"
#include "cli/terminal/progress.h"

namespace netplay {
namespace {

int run_live(const Arguments& arguments, const Console& console) {
  const LiveGame game = live_game_of(arguments, console, false);
  const Scenario scenario = load_live_scenario(arguments.scenario(), game, arguments);
  const Baseline baseline(arguments, {scenario}, false);
  const Outputs outputs(arguments, kReportFormats, scenario.files, kLiveRecordingExtensions);
  for (const std::string& warning : scenario.warnings) console.warn(warning);
  Runner runner(arguments, console, true);
  runner.live_game = game;
  // A comparison may pair two runs only if the game repeats, so a result that can be compared is tested for that.
  runner.tests_repeat = arguments.has("--baseline") || !out_files(arguments, ".json").empty();
  Result result =
      runner.play(scenario, {.on_progress = Progress(console, "playing").callback(), .jobs = jobs_of(arguments)});
  baseline.judge(result, console);
  return outputs.finish(result, console,
                        {.inspect_command = inspect_hint(runs_in(result)[0], arguments.scenario(), arguments)},
                        runner.take_recordings());
}

}  // namespace

Command live_command() {
  const Flags settings = without_flags(
      scenario_flags(), {"--game", "--allow-game", "--game-timeout", "--in-process", "--transport", "--preset"});
  return {
      .name = "live",
      .summary = "Playtest a real server and its clients, or real peers, over simulated links",
      .operands = "[SCENARIO]",
      .flags = joined_flags({live_flags(), settings, without_flags(batch_flags(), {"--timing"}), baseline_flags(),
                             output_flags(kReportFormats, kLiveRecordingExtensions)}),
      .examples =
          "netplay live --clock virtual --server './server {port}' --client './bot {host} {port}' --players 4 --loss "
          "5%\n"
          "netplay live --server 'node server.js {port}' --client 'node bot.js {host} {port} {player}' --protocol tcp\n"
          "netplay live --peer './game {player} {peers}' --players 2 --tick-rate 60 --rtt 120ms\n"
          "netplay live --to 7777 --client './bot {host} {port}'\n"
          "netplay live gate.json --server './server {port} {send_rate}' --client './bot {host} {port}' --logs logs",
      .run = run_live};
}

}  // namespace netplay
