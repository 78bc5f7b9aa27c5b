#include "cli/formats/outputs.h"
#include "cli/loader/game_library.h"
#include "cli/options/live_flags.h"
#include "cli/options/scenario_flags.h"
#include "cli/runner/runner.h"
#include "cli/terminal/progress.h"
#include "harness/probe/measure_logs.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

using Request = JournalOptions::Request;

constexpr std::array kMomentFormats{kReportFormats[0], kReportFormats[1], kReportFormats[2], kReportFormats[5]};

bool names_recording(const Arguments& arguments) {
  return arguments.operands.size() == 1 &&
         (is_folder(arguments.scenario()) || lower_case(arguments.scenario()).ends_with(".trace"));
}

bool names_logs(const Arguments& arguments) {
  const std::string first = arguments.scenario();
  return !names_recording(arguments) && !first.empty() && !lower_case(first).ends_with(".json") &&
         (arguments.operands.size() > 1 || is_file(first));
}

/// Reads the flags that pick the moment, and removes them. A `--client` that is no number is a real game's command.
Request take_request(Arguments& arguments) {
  const auto given = arguments.values("--client");
  std::vector<std::string> commands;
  std::optional<std::uint32_t> client;
  for (const std::string& value : given) {
    const std::string_view digits = trim(value).substr(trim(value).starts_with('#') ? 1 : 0);
    if (const auto number = parse_integer<std::uint32_t>(digits); number && !client)
      client = number;
    else
      commands.push_back(value);
  }
  // Saved logs may name a player by any id.
  std::optional<std::string> player;
  if (!client && commands.size() == 1 && names_logs(arguments)) player = std::exchange(commands, {})[0];
  if (!(client || player) || commands.size() > 1 || (!commands.empty() && !arguments.has("--server")))
    throw InputError("--client: give one client's number, as in --client 1. With --server, give its command too");
  const std::optional<double> at_seconds = arguments.quantity("--at", Dimension::kSeconds, -86'400, 604'800);
  if (!at_seconds) throw InputError("--at is missing; give a time after the warm-up, as in --at 12.4s");
  const double around_seconds = arguments.quantity("--around", Dimension::kSeconds, 0.001, 60).value_or(1);
  for (const char* flag : {"--client", "--at", "--around"}) arguments.flags.erase(flag);
  if (!commands.empty()) arguments.flags["--client"] = commands;
  return {client.value_or(0), from_seconds(*at_seconds), from_seconds(around_seconds), player};
}

void require_time(const Request& request, Nanos warmup_ns, Nanos duration_ns) {
  if (request.at_ns < -warmup_ns || request.at_ns > duration_ns)
    throw InputError("--at: the run lasts from 0 s to {} s, after a warm-up of {} s", to_seconds(duration_ns),
                     to_seconds(warmup_ns));
}

MomentResult from_trace(const std::string& operand, const Request& request, const Arguments& arguments) {
  if (arguments.has_any(joined_flags({scenario_flags(), live_flags()})))
    throw InputError("{} is a recorded run, so it takes only --client, --at, --around and the flags of output",
                     printable(operand));
  const std::string path = is_folder(operand) ? path_in(operand, LogFolder::kTraceName) : operand;
  if (is_folder(operand) && !is_file(path))
    throw InputError(
        "{0}: has no {1}, which --logs saves. Name the folder of one run, as in {0}/run-1, or one scenario",
        printable(operand), LogFolder::kTraceName);
  return read_moment(path, request.client, to_seconds(request.at_ns), to_seconds(request.around_ns));
}

// The logs are read twice, because their clients get their numbers only at the end.
MomentResult from_logs(Request request, const Arguments& arguments) {
  ScenarioSources sources{.overrides = overrides_of(arguments), .perfect_link = true, .source = kHasProbes};
  refuse_other_settings(sources.overrides, {"warmup", "duration", "tick_rate"}, "inspect of logs");
  const Scenario scenario = load_scenario(sources);
  const auto ignore_progress = [](double /*bytes*/) { stop_if_interrupted(); };
  const RunResult run = measure_logs(scenario, arguments.operands, ignore_progress);
  const auto client = std::ranges::find_if(run.clients, [&](const ClientResult& each) {
    return request.player ? each.player == request.player : each.id == request.client;
  });
  if (client == run.clients.end())
    throw InputError("--client: the logs have no client {}",
                     request.player ? quote(*request.player) : std::to_string(request.client));
  require_time(request, scenario.measured.from_ns, time_of(run.scenario["duration"]));
  MomentResult told;
  request.player = client->player.value_or(std::to_string(client->id));
  request.receive = [&](Moment moment) { static_cast<Moment&>(told) = std::move(moment); };
  measure_logs(scenario, arguments.operands, ignore_progress, {.request = request});
  told.client = static_cast<std::uint32_t>(client->id);
  told.name = "logs";
  told.is_real_game = true;
  told.has_packets = false;
  return told;
}

/// The saved result that the operand names, if it is one. Throws InputError if its run cannot be played again.
std::optional<RunResult> saved_result(const Arguments& arguments) {
  const std::string path = arguments.scenario();
  if (!is_file(path)) return std::nullopt;
  const Json saved = parse_json(read_text_file(path, kMaxDataFileBytes), path);
  if (!saved.has("netplay") || saved["kind"] != Json("run")) return std::nullopt;
  auto run = naming_file_in_errors(path, [&] { return from_json<RunResult>(saved); });
  if (!run.phases.empty()) run = RunResult(run.phases[0]);
  if (!run.has_source(kHasPackets))
    throw InputError("{}: was measured from logs, so name those logs instead", printable(path));
  if (!run.is_in_virtual_time())
    throw InputError("{}: was played on the real clock, and would not repeat; inspect the folder of its --logs",
                     printable(path));
  if (run.live && !arguments.has_any(live_flags()))
    throw InputError(
        "{}: is of a real game; give its commands and --clock virtual again, or inspect the folder of its --logs",
        printable(path));
  return run;
}

MomentResult from_replay(Request request, Arguments arguments, const Console& console,
                         std::vector<std::string>& inputs) {
  if (arguments.operands.size() > 1)
    throw InputError("inspect takes one scenario, result, trace or folder, or several .log files");
  const std::optional<RunResult> saved = saved_result(arguments);
  const bool is_unchanged = overrides_of(arguments).empty();
  arguments.flags.erase("--repeat");
  arguments.flags["--set"].emplace_back("repeat=1");
  Runner runner(arguments, console, true);
  if (arguments.has_any(live_flags())) runner.live_game = live_game_of(arguments, console, false);
  if (runner.live_game && runner.live_game->clock != Clock::kVirtual)
    throw InputError(
        "a run on the real clock does not repeat; add --clock virtual, or play with --logs and inspect that folder");
  const Scenario scenario = runner.live_game ? load_live_scenario(arguments.scenario(), *runner.live_game, arguments)
                                             : load_with_flags(arguments.scenario(), arguments, console);
  inputs = scenario.files;
  if (!scenario.phases.empty())
    throw InputError("the scenario has phases; choose one, as in --phase {}", scenario.phases[0].phase->name);
  require_time(request, scenario.measured.from_ns, length_of(scenario.measured));
  const auto refuse_client = [&] {
    return InputError("--client: the run has no client {}; its clients are 0 to {}", request.client,
                      scenario.player_count() - 1);
  };
  // One further client may be a listen server's own player.
  if (request.client >= scenario.player_count() + (runner.live_game ? 1 : 0)) throw refuse_client();
  std::optional<MomentResult> told;
  request.receive = [&](Moment moment) { static_cast<Moment&>(told.emplace()) = std::move(moment); };
  Progress progress(console, "playing");
  PlayOptions options{.on_progress = progress.callback()};
  options.match.journal.request = request;
  const RunResult run = runner.play(scenario, options);
  if (!told) throw refuse_client();
  const auto is_as_saved = [&](const auto& named) {
    const Figure* again = run.metrics.find(named.first);
    return !named.second.mean || again == nullptr || again->mean == named.second.mean;
  };
  if (saved && is_unchanged && !saved->has_multiple_seeds && !std::ranges::all_of(saved->metrics, is_as_saved))
    console.warn(
        "this run gave other figures than the saved result has, so the moment may differ too. Either the game "
        "or netplay has changed since, or the game does not repeat");
  told->name = scenario.resolved["name"].text();
  told->has_peers = scenario.has(kPeerToPeer);
  told->is_real_game = !scenario.has(kSimulated);
  return *told;
}

int run_inspect(const Arguments& given, const Console& console) {
  Arguments arguments = given;
  const Request request = take_request(arguments);
  std::vector<std::string> inputs = arguments.operands;
  const Outputs checked_early(arguments, kMomentFormats, inputs);
  MomentResult told;
  if (names_recording(arguments))
    told = from_trace(arguments.scenario(), request, arguments);
  else if (names_logs(arguments))
    told = from_logs(request, arguments);
  else
    told = from_replay(request, arguments, console, inputs);
  return Outputs(arguments, kMomentFormats, inputs).finish(told, console);
}

}  // namespace

Command inspect_command() {
  const Flags own = flag_group(
      "The moment", {{"--client", "N", "The client or peer to look at. For a real game, also --client 'COMMAND'", true},
                     {"--at", "TIME", "The time on the report's clock, where 0 is the end of the warm-up"},
                     {"--around", "TIME", "How much to show before and after that time (default 1s)"}});
  return {.name = "inspect",
          .summary = "Tell one moment of a run, packet by packet",
          .operands = "[SCENARIO|RESULT|TRACE|FOLDER|LOG...]",
          .flags = joined_flags({own, scenario_flags(), without_flags(live_flags(), {"--client", "--logs"}),
                                 output_flags(kMomentFormats)}),
          .examples =
              "netplay inspect --client 1 --at 12.4s --loss 20% --set inputs.redundancy=1\n"
              "netplay inspect result.json --client 1 --at 12.4s --around 300ms --out moment.html\n"
              "netplay inspect logs --client 1 --at 12.4s\n"
              "netplay inspect --client 1 --at 5s --clock virtual --server './server {port}' --client './bot {port}'",
          .run = run_inspect};
}

}  // namespace netplay
