#include "cli/formats/outputs.h"
#include "cli/loader/game_library.h"
#include "cli/options/scenario_flags.h"
#include "cli/runner/baseline.h"
#include "cli/runner/inspect_hint.h"
#include "cli/runner/runner.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

std::vector<Scenario> load_operands(const Arguments& arguments, const Console& console,
                                    std::map<std::string, std::string>& source_of_name) {
  std::vector<Scenario> scenarios;
  for (const std::string& source : scenarios_named_by(arguments, console)) {
    stop_if_interrupted();
    scenarios.push_back(load_with_flags(source, arguments, console));
    const auto [first, is_new] = source_of_name.emplace(scenarios.back().resolved["name"].text(), source);
    if (!is_new) {
      throw InputError("{} and {} are both named {}; give each scenario of a suite its own \"name\"",
                       printable(first->second), printable(source), quote(first->first));
    }
  }
  return scenarios;
}

SuiteResult suite_of(std::vector<std::variant<RunResult, Crash>> outcomes) {
  SuiteResult suite;
  for (auto& outcome : outcomes) {
    RunResult* run = std::get_if<RunResult>(&outcome);
    suite.passed &= run != nullptr && run->passed;
    if (run != nullptr)
      suite.results.push_back(std::move(*run));
    else
      suite.crashed.push_back(std::get<Crash>(outcome));
  }
  return suite;
}

int run_playtest(const Arguments& arguments, const Console& console) {
  const std::vector<std::string>& operands = arguments.operands;
  const bool is_suite = operands.size() > 1 || (operands.size() == 1 && is_folder(operands[0]));
  std::map<std::string, std::string> source_of_name;
  const std::vector<Scenario> scenarios = load_operands(arguments, console, source_of_name);
  std::vector<std::string> inputs;
  std::vector<double> efforts;
  for (const Scenario& scenario : scenarios) {
    inputs.insert(inputs.end(), scenario.files.begin(), scenario.files.end());
    efforts.push_back(to_seconds(scenario.measured.until_ns) * scenario.player_count() * scenario.repeat);
  }
  const Baseline baseline(arguments, scenarios, is_suite);
  for (const std::string_view extension : kRecordingExtensions)
    if (is_suite && !out_files(arguments, extension).empty())
      throw InputError("--out: a {} file records one scenario, not a suite", extension);
  const Outputs outputs(arguments, kReportFormats, inputs, kRecordingExtensions);
  Runner runner(arguments, console, !is_suite);
  runner.advises = true;
  if (!arguments.has("--out") && outputs.writes_format("text")) runner.detail = Detail::kSummary;
  std::vector<std::variant<RunResult, Crash>> outcomes(scenarios.size());
  runner.play_batch("playing", efforts, [&](std::size_t index, const Runner::Play& play_one) {
    try {
      outcomes[index] = play_one(scenarios[index], {});
    } catch (const OutsideError& error) {
      if (!is_suite) throw;
      outcomes[index] = Crash{scenarios[index].resolved["name"].text(), error.what()};
    }
  });
  Result result = is_suite ? Result(suite_of(std::move(outcomes))) : std::get<RunResult>(std::move(outcomes[0]));
  baseline.judge(result, console);
  RenderOptions options;
  const auto badness = [](const RunResult& run) {
    const std::vector<CorrectionMoment>& moments = run.worst_part().worst_moments;
    return std::pair(!run.passed, moments.empty() ? Number() : moments[0].size_m);
  };
  if (const std::span<const RunResult> runs = runs_in(result); !runs.empty()) {
    const RunResult& worst = *std::ranges::max_element(runs, {}, badness);
    options.inspect_command = inspect_hint(worst.worst_part(), source_of_name.at(worst.scenario.name()), arguments);
  }
  if (!is_suite) options.repeat_commands = {repeating_command(arguments, scenarios[0].seed)};
  return outputs.finish(result, console, options, runner.take_recordings());
}

}  // namespace

Command run_command() {
  const Flags realtime{{"--realtime", "", "Run in real time, over UDP sockets on loopback"}};
  return {.name = "run",
          .summary = "Playtest netcode: run a host and bot clients over a simulated link, and measure the result",
          .operands = "[SCENARIO|FOLDER...]",
          .flags = joined_flags({scenario_flags(), realtime, batch_flags(), baseline_flags(),
                                 output_flags(kReportFormats, kRecordingExtensions)}),
          .examples =
              "netplay --players 4 --loss 5%\n"
              "netplay --link 4g --tick-rate 30 --expect 'prediction_error.p99 < 1m'\n"
              "netplay starter --set inputs.redundancy=2 --out result.json --out report.html\n"
              "netplay scenarios/ --repeat 10 --baseline main.json --out junit.xml",
          .run = run_playtest};
}

}  // namespace netplay
