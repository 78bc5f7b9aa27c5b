#include "harness/breakpoint/breakpoint.h"

#include "cli/formats/outputs.h"
#include "cli/loader/game_library.h"
#include "cli/options/live_flags.h"
#include "cli/options/scenario_flags.h"
#include "cli/phrases/verdicts.h"
#include "cli/runner/runner.h"

namespace netplay {
namespace {

int find_breakpoints(const Arguments& arguments, const Console& console) {
  std::vector<Override> ranges;
  for (const std::string& range : arguments.values("--range")) ranges.push_back(parse_assignment(range, "--range"));
  if (ranges.empty()) throw InputError("--range is missing; name a setting to search, as in --range link.loss=0%..50%");
  Runner runner(arguments, console);
  ScenarioSources sources{.scenario = arguments.scenario(), .overrides = overrides_of(arguments)};
  if (arguments.has_any(live_flags())) runner.live_game = live_game_of(arguments, console, true);
  const std::optional<LiveGame>& live = runner.live_game;
  if (live) {
    for (const Override& range : ranges) require_effect_on(*live, range.path, range.source);
    configure_live_run(sources, *live);
  }
  BreakpointSearch search(sources, ranges, game_finder(arguments), [&](const Scenario& scenario) {
    if (live) check_live_commands(*live, scenario);
  });
  const Outputs outputs(arguments, kReportFormats, search.scenario().files);
  for (const std::string& warning : search.scenario().warnings) console.warn(warning);
  runner.detail = Detail::kVerdict;
  BreakpointResult result = search.run([&](const char* stage, std::size_t count, double plays, const auto& task) {
    const auto search_one = [&](std::size_t index, const Runner::Play& play) {
      task(index,
           {[&](const Scenario& scenario, unsigned cores) { return play.on_cores(scenario, {}, cores); }, play.cores});
    };
    runner.play_batch(stage, std::vector(count, 1.0), search_one, plays);
  });
  if (live) result.clock = live->clock;
  const std::string command =
      live ? live_command_line(arguments) : command_line_for(arguments.scenario(), arguments, "");
  RenderOptions options;
  for (const BreakingPoint& point : result.ranges)
    if (point.fails_at) options.repeat_commands.push_back(command + failure_flags(point));
  return outputs.finish(result, console, options);
}

}  // namespace

Command breakpoint_command() {
  const Flag range{"--range", "PATH=FROM..TO",
                   "A numeric setting to search, from its easiest value to its hardest; may repeat", true, "Search"};
  const Flags batch = without_flags(batch_flags(), {"--timing"});
  return {.name = "breakpoint",
          .summary = "Find how bad the link, or how high the player count, can get before expectations fail",
          .operands = "[SCENARIO]",
          .flags = joined_flags({{range}, scenario_flags(), live_flags(), batch, output_flags(kReportFormats)}),
          .examples =
              "netplay breakpoint --range link.loss=0%..50% --expect 'frames_unbuffered < 2%'\n"
              "netplay breakpoint starter --range link.rtt=0ms..1s --range link.loss=0%..50% --out region.html\n"
              "netplay breakpoint starter --duration 10s --range players=2..200\n"
              "netplay breakpoint gate.json --range link.loss=0%..50% --clock virtual --server './server {port}' "
              "--client './bot {port}'",
          .run = find_breakpoints};
}

}  // namespace netplay
