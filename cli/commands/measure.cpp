#include "cli/formats/outputs.h"
#include "cli/options/scenario_flags.h"
#include "cli/phrases/story.h"
#include "cli/runner/baseline.h"
#include "cli/terminal/progress.h"
#include "harness/probe/measure_logs.h"
#include "netem/os/files.h"
#include "netem/os/shell.h"

namespace netplay {
namespace {

int run_measure(const Arguments& arguments, const Console& console) {
  ScenarioSources sources{.scenario = arguments.value("--scenario").value_or(""),
                          .overrides = overrides_of(arguments),
                          .perfect_link = true,
                          .source = kHasProbes};
  refuse_other_settings(sources.overrides,
                        {"expect", "accept", "warmup", "duration", "tick_rate", "name", "description"}, "measure");
  const Scenario scenario = load_scenario(sources);
  std::vector<std::string> inputs = scenario.files;
  std::vector<std::string> logs;
  double all_bytes = 1;
  for (const std::string& path : arguments.operands) {
    if (is_folder(path)) throw InputError("{0}: is a folder; name its logs, as in {0}/*.log", printable(path));
    for (const std::string& earlier : logs)
      if (earlier == path || same_file(earlier, path)) throw InputError("{} is given twice; keep one", printable(path));
    logs.push_back(path);
    inputs.push_back(path);
    const std::optional<std::uint64_t> bytes = size_of_file(path);
    all_bytes += bytes ? as_number(*bytes) : HUGE_VAL;
  }
  const Baseline baseline(arguments, {scenario}, false);
  const Outputs outputs(arguments, kReportFormats, inputs);
  Result result = [&] {
    Progress progress(console, "reading");
    return measure_logs(scenario, logs, [&](double bytes) { progress.update(bytes / all_bytes); });
  }();
  baseline.judge(result, console);
  RenderOptions options;
  if (const std::optional<MomentPlace> place = runs_in(result)[0].worst_place(); place && !has_item(logs, "-")) {
    options.inspect_command =
        "netplay inspect " + join(to_strings(logs, shell_word), " ") + inspect_flags(*place, false);
    if (scenario.measured.from_ns > 0)
      options.inspect_command += " --set warmup=" + format_time(scenario.measured.from_ns);
  }
  return outputs.finish(result, console, options);
}

}  // namespace

Command measure_command() {
  const Flags own = flag_group(
      "Scenario", {{"--scenario", "FILE", "Use this scenario's name, expect, accept, warmup, duration and tick_rate"},
                   {"--duration", "TIME", "How long to measure; the logs must cover it (default: all of them)"},
                   {"--set", "PATH=VALUE", "Set one of those settings, as in warmup=5s", true}});
  return {.name = "measure",
          .summary = "Measure a real game from the probe lines in its saved logs",
          .operands = "LOG...",
          .flags = joined_flags(
              {scenario_flags({"--expect", "--tick-rate"}), own, baseline_flags(), output_flags(kReportFormats)}),
          .examples =
              "netplay measure server.log Player.log\n"
              "netplay measure logs/*.log --set warmup=5s --expect 'prediction_error.p99 < 10cm' --out report.html\n"
              "docker logs server | netplay measure - client.log",
          .run = run_measure};
}

}  // namespace netplay
