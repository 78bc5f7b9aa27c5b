#include "harness/sweep/sweep.h"
#include "cli/formats/outputs.h"
#include "cli/loader/game_library.h"
#include "cli/options/live_flags.h"
#include "cli/options/scenario_flags.h"
#include "cli/runner/runner.h"
#include "harness/sweep/rounds.h"

namespace netplay {
namespace {

constexpr std::uint32_t kMaxAutoSeeds = constant_count("max_auto_seeds");

Axis axis_of(const Override& list, bool is_condition) {
  Axis axis{list.path, {}, list.source, is_condition};
  for (const std::string_view value : split(list.value, ',')) axis.values.emplace_back(trim(value));
  if (axis.values.empty()) axis.values.emplace_back();
  return axis;
}

void add_default_axes(SweepPlan& plan, const std::optional<LiveGame>& live) {
  const std::vector<Override>& fixed = plan.sources.overrides;
  const auto add = [&](const char* path, const char* values) {
    if (std::ranges::none_of(fixed, [&](const Override& one) { return same_name(one.path, path); }))
      plan.axes.insert(std::ranges::find_if(plan.axes, &Axis::is_condition),
                       axis_of({path, values, "the default grid"}, false));
  };
  if (merge_settings(plan.sources).settings["authority"] == Json("peers")) {
    const auto replaces_default = [](const Axis& axis) {
      return !axis.is_condition || same_name(axis.path, "rollback.input_delay");
    };
    if (std::ranges::any_of(plan.axes, replaces_default)) return;
    add("rollback.input_delay",
        "0 ticks,1 ticks,2 ticks,3 ticks,4 ticks,5 ticks,6 ticks,7 ticks,8 ticks,9 ticks,10 ticks");
    return;
  }
  if (!plan.axes.empty()) return;
  // If a real game's commands take only one of the two rates as a placeholder, only that rate is swept.
  const bool takes_both_or_neither = !live || has_effect_on(*live, "tick_rate") == has_effect_on(*live, "send_rate");
  if (takes_both_or_neither || has_effect_on(*live, "tick_rate")) add("tick_rate", "20,30,60");
  if (takes_both_or_neither || has_effect_on(*live, "send_rate")) add("send_rate", "10,20,30");
}

SweepPlan plan_of_sweep(const Arguments& arguments, const std::optional<LiveGame>& live) {
  SweepPlan plan{.sources = ScenarioSources{.scenario = arguments.scenario()},
                 .minimize = arguments.value("--minimize").value_or(""),
                 .quality = arguments.value("--quality").value_or(""),
                 .concurrent_players = arguments.quantity("--ccu", Dimension::kNumber, 0, 1e9),
                 .price_per_gb = arguments.quantity("--price-per-gb", Dimension::kNumber, 0, 1e9),
                 .timing = arguments.has("--timing")};
  for (Override& override : overrides_of(arguments)) {
    if (override.source == "--repeat" && same_name(override.value, "auto")) {
      override.value = std::to_string(kMinAutoSeeds);
      plan.max_seeds = kMaxAutoSeeds;
    }
    if (override.source == "--tick-rate" || override.source == "--send-rate") {
      plan.axes.push_back(axis_of(override, false));
      continue;
    }
    // Other commands read "1,5%" as 1.5%. In a sweep the user may have meant a list, so it is refused.
    const bool takes_text = override.source == "--set" || override.appends || override.source == "--netem";
    if (!takes_text && override.value.find(',') != std::string::npos) {
      throw InputError(override.source + " takes one value; for a list use --vary or --across " + override.path + "=" +
                       printable(override.value) + ", and for a decimal number use a point");
    }
    plan.sources.overrides.push_back(override);
  }
  for (const std::string flag : {"--vary", "--across"})
    for (const std::string& list : arguments.values(flag))
      plan.axes.push_back(axis_of(parse_assignment(list, flag), flag == "--across"));
  if (live) configure_live_run(plan.sources, *live);
  add_default_axes(plan, live);
  check_axes_take_effect(plan.axes, plan.sources.overrides);
  if (!live) return plan;
  for (const Axis& axis : plan.axes) require_effect_on(*live, axis.path, axis.source);
  plan.check_cell = [&live](const Scenario& scenario) { check_live_commands(*live, scenario); };
  plan.clock = live->clock;
  plan.extra_digest_input = join(to_strings(live->commands(), &LiveCommand::text), "\n");
  return plan;
}

int run_sweep(const Arguments& arguments, const Console& console) {
  const bool is_shard = arguments.has("--shard");
  const Shard shard = is_shard ? parse_shard(*arguments.value("--shard")) : Shard();
  std::optional<LiveGame> live;
  if (arguments.has_any(live_flags())) live = live_game_of(arguments, console, true);
  Runner runner(arguments, console);
  const Grid grid(plan_of_sweep(arguments, live), game_finder(arguments), stop_if_interrupted);
  const Outputs outputs(arguments, is_shard ? kTextAndJson : kReportFormats, grid.files());
  for (const std::string& warning : grid.warnings()) console.warn(warning);
  for (const std::string flag : {"--ccu", "--price-per-gb"})
    if (arguments.has(flag) && !grid.definition().has_rules())
      console.warn(flag + " has no effect: with no expectations there is no recommendation to price; add --expect");
  if (is_shard && !outputs.writes_format("json")) console.warn("merge needs this shard's result; add --out FILE.json");
  const std::vector<std::size_t> numbers = cells_of_shard(shard, grid.cell_count());
  runner.detail = grid.needs_client_figures() ? Detail::kClients : Detail::kVerdict;
  runner.live_game = live;
  std::vector<SweepCell> cells = play_cells(
      grid, numbers, is_shard,
      [&](const char* stage, const auto& efforts, const auto& task) { runner.play_batch(stage, efforts, task); });
  const Result result = is_shard ? Result(shard_result(grid.definition(), shard, std::move(cells)))
                                 : judge_sweep(grid.definition(), std::move(cells));
  stop_if_interrupted();
  return outputs.finish(result, console);
}

}  // namespace

Command sweep_command() {
  const std::string repeat_help =
      fmt::format("Seeds per cell (default 1); auto gives {} to {} to each cell that can change the answer",
                  kMinAutoSeeds, kMaxAutoSeeds);
  const Flags grid = flag_group(
      "Grid",
      {{"--tick-rate", "HZ,HZ", "Tick rates to try (default 20,30,60 if nothing else is swept)"},
       {"--send-rate", "HZ,HZ", "Send rates to try (default 10,20,30 if nothing else is swept)"},
       {"--vary", "PATH=A,B", "A setting that you can choose, and the values to try; may repeat", true},
       {"--across", "PATH=A,B", "Conditions, such as links; a choice must pass in all; may repeat", true},
       {"--minimize", "METRIC", "The cost to minimize (default host_bandwidth.mean; for peers, the input delay)"},
       {"--quality", "METRIC", "The measure of quality in the trade-off table (usually update_age.p99)"},
       {"--repeat", "N|auto", repeat_help},
       {"--shard", "I/N", "Run only part I of N (from 1); join the parts with netplay merge"}});
  const Flags egress =
      flag_group("Egress cost", {{"--ccu", "N", "Concurrent players, averaged over the month"},
                                 {"--price-per-gb", "PRICE", "The price of 1 GB of egress, in any currency"}});
  const Flags shared = without_flags(scenario_flags(), {"--tick-rate", "--send-rate", "--repeat"});
  return {
      .name = "sweep",
      .summary = "Run a grid of settings, and recommend the cheapest that meets the expectations",
      .operands = "[SCENARIO]",
      .flags = joined_flags({grid, egress, shared, live_flags(), batch_flags(), output_flags(kReportFormats)}),
      .examples =
          "netplay sweep starter --tick-rate 20,30,60 --send-rate 10,20,30 --repeat auto\n"
          "netplay sweep starter --send-rate 20,30 --across link.profile=wifi-bursty,4g-bursty --ccu 2000\n"
          "netplay sweep starter --vary inputs.redundancy=2,4,8 --shard 1/3 --out 1.json\n"
          "netplay sweep gate.json --send-rate 10,20 --server './server {port} {send_rate}' --client './bot {port}'",
      .run = run_sweep};
}

}  // namespace netplay
