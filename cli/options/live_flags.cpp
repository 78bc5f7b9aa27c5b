#include "cli/options/live_flags.h"

#include <atomic>
#include <cstring>

#include "cli/options/scenario_flags.h"
#include "harness/load/load.h"
#include "harness/load/real_game_settings.h"
#include "netem/os/program_clock.h"
#include "netem/os/shell.h"

namespace netplay {
namespace {

/// Each real client is a separate process.
constexpr std::uint32_t kMaxLiveClients = 1000;

std::vector<std::string> settings_passed_to(const LiveGame& game) {
  std::vector<std::string> paths = game.server.setting_paths();
  std::ranges::copy(game.client.setting_paths(), std::back_inserter(paths));
  return paths;
}

/// Returns a function that opens a run's log folder: `top` for a single run, and else top/run-1, top/run-2 and so on.
auto folders_under(const std::string& top, bool is_sweep) {
  LogFolder::refuse_foreign_files(top);
  return [top, is_sweep, runs = std::make_shared<std::atomic<int>>()](const Scenario& scenario, std::uint64_t seed) {
    if (!is_sweep && scenario.repeat == 1) return std::make_unique<LogFolder>(top);
    auto folder = std::make_unique<LogFolder>(fmt::format("{}/run-{}", top, ++*runs));
    Json settings = scenario.resolved;
    settings.set("seed", seed);
    settings.set("repeat", 1);
    folder->append("scenario.json", write_json(settings));
    return folder;
  };
}

}  // namespace

Flag protocol_flag() { return {"--protocol", "udp|tcp", "The game's protocol; use tcp for WebSocket (default udp)"}; }

bool is_tcp(const Arguments& arguments) {
  const std::string protocol = arguments.value("--protocol").value_or("udp");
  if (same_name(protocol, "udp") || same_name(protocol, "tcp")) return same_name(protocol, "tcp");
  throw InputError("--protocol: {} is not known; use udp (as for ENet, KCP or QUIC) or tcp (as for WebSocket)",
                   quote(protocol));
}

Clock clock_of(const Arguments& arguments) {
  const std::string clock = arguments.value("--clock").value_or("real");
  if (same_name(clock, "real")) return Clock::kReal;
  if (!same_name(clock, "virtual")) throw InputError("--clock: {} is not known; use real or virtual", quote(clock));
  if (kHasVirtualClock) return Clock::kVirtual;
  throw InputError(
      "--clock virtual needs Linux on x86-64 or arm64. Run your game's Linux build in WSL or in CI, or use --clock "
      "real here");
}

Flags live_flags() {
  return flag_group(
      "A real game",
      {{"--server", "'COMMAND'", "Starts the server, which listens on {port}; pass settings as in {send_rate}"},
       {"--client", "'COMMAND'", "Starts client number {player}, which connects to {host} and {port}"},
       protocol_flag(),
       {"--clock", "real|virtual", "virtual is faster, and a seed repeats on it; Linux only (default real)"},
       {"--logs", "FOLDER", "Save the output of each program in this folder"},
       {"--start-timeout", "TIME", "How long the programs may take to start, or work without waiting (default 30s)"}});
}

LiveGame live_game_of(const Arguments& arguments, const Console& console, bool is_sweep) {
  const auto command = [&](const std::string& flag) {
    if (arguments.has(flag)) return LiveCommand(flag, *arguments.value(flag));
    throw InputError(flag + " is missing; the form is --server './server {port}' --client './bot {host} {port}'");
  };
  LiveGame game{command("--server"), command("--client"), clock_of(arguments)};
  if (arguments.has("--timing")) throw InputError("--timing times netplay's own host, and cannot time a real server");
  if (const std::optional<double> seconds = arguments.quantity("--start-timeout", Dimension::kSeconds, 0.1, 3600))
    game.start_timeout_ns = from_seconds(*seconds);
  if (const std::optional<std::string> folder = arguments.value("--logs"))
    game.folder_for_logs = folders_under(*folder, is_sweep);
  game.warn = [&console](const std::string& warning) { console.warn(warning); };
  return game;
}

bool has_effect_on(const LiveGame& game, const std::string& path) {
  return acts_on_real_game(path, settings_passed_to(game));
}

void require_effect_on(const LiveGame& game, const std::string& path, const std::string& source) {
  if (same_name(path, "transport.name"))
    throw InputError(source + ": a real game has its own transport; see --protocol");
  if (has_effect_on(game, path)) return;
  throw InputError("{0}: {1} does nothing to a real game, unless --server or --client passes it on as {{{1}}}", source,
                   printable(path));
}

void configure_live_run(ScenarioSources& sources, const LiveGame& game, const Arguments& arguments) {
  for (const Override& override : sources.overrides) require_effect_on(game, override.path, override.source);
  sources.source = kLiveSource;
  sources.passed_settings = settings_passed_to(game);
  // A real game's packets already contain its own transport headers, so netplay adds no overhead and no size limit.
  sources.overrides.insert(sources.overrides.begin(),
                           {{"transport.name", is_tcp(arguments) ? "tcp" : "udp", "--protocol"},
                            {"transport.max_payload", "null", "--protocol"},
                            {"transport.overhead", "0", "--protocol"}});
}

void check_live_commands(const LiveGame& game, const Scenario& scenario) {
  if (scenario.player_count() > kMaxLiveClients)
    throw InputError("players: over the limit of {} real clients", kMaxLiveClients);
  game.server.words(scenario, 0, std::nullopt);
  game.client.words(scenario, 0, 0);
}

Scenario load_live_scenario(const std::string& source, const LiveGame& game, const Arguments& arguments) {
  ScenarioSources sources{.scenario = source, .overrides = overrides_of(arguments)};
  configure_live_run(sources, game, arguments);
  Scenario scenario = load_scenario(sources);
  check_live_commands(game, scenario);
  return scenario;
}

std::string live_command_line(const Arguments& arguments) {
  std::string command = command_line_for(arguments.scenario(), arguments, "").insert(std::strlen("netplay"), " live");
  for (const Flag& flag : without_flags(live_flags(), {"--logs"}))
    for (const std::string& value : arguments.values(flag.name))
      command += fmt::format(" {} {}", flag.name, shell_word(value));
  return command;
}

}  // namespace netplay
