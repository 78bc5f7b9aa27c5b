#include "cli/options/live_flags.h"

#include <atomic>

#include "cli/options/scenario_flags.h"
#include "harness/load/read_parts.h"
#include "harness/load/real_game_settings.h"
#include "netem/os/program_clock.h"

namespace netplay {
namespace {

/// Each real client is a separate process.
constexpr std::uint32_t kMaxLiveClients = 1000;

std::vector<std::string> settings_passed_to(const LiveGame& game) {
  std::vector<std::string> paths;
  for (const LiveCommand* command : game.commands())
    std::ranges::copy(command->setting_paths(), std::back_inserter(paths));
  return paths;
}

/// Returns a function that opens a run's log folder: `top` for a single run, and else top/run-1, top/run-2 and so on.
auto folders_under(const std::string& top, bool is_sweep) {
  LogFolder::refuse_foreign_files(top);
  return [top, is_sweep, runs = std::make_shared<std::atomic<std::uint64_t>>()](const Scenario& scenario,
                                                                                std::uint64_t seed) {
    if (!is_sweep && scenario.repeat == 1) return std::make_unique<LogFolder>(top);
    auto folder =
        std::make_unique<LogFolder>(fmt::format("{}/run-{}", top, is_sweep ? ++*runs : seed - scenario.seed + 1));
    Json settings = scenario.resolved;
    settings.set("seed", seed);
    settings.set("repeat", 1);
    folder->append("scenario.json", write_json(settings));
    return folder;
  };
}

/// Reads the flags that say which programs there are: peers, or clients with a server that may already be running.
LiveGame programs_of(const Arguments& arguments) {
  const auto command = [&](const std::string& flag) {
    if (arguments.has(flag)) return LiveCommand(flag, *arguments.value(flag));
    throw InputError(flag +
                     " is missing; the form is --server './server {port}' --client './bot {host} {port}', or "
                     "--peer './game {player} {peers}'");
  };
  if (arguments.has("--peer")) {
    for (const char* flag : {"--server", "--client", "--to"})
      if (arguments.has(flag))
        throw InputError("--peer and {} are both given; peers have no server and no clients", flag);
    return {.player = command("--peer"), .has_peers = true};
  }
  const std::optional<std::string> address = arguments.value("--to");
  std::optional<LiveCommand> server;
  if (!address || arguments.has("--server")) server = command("--server");
  return {.player = command("--client"),
          .server = server,
          .server_address = address ? std::optional(server_address_of(*address)) : std::nullopt};
}

}  // namespace

Flag protocol_flag() {
  return {"--protocol", "udp|tcp", "The game's protocol: tcp for WebSocket, udp,tcp for both (default udp)"};
}

Protocols protocols_of(const Arguments& arguments) {
  const std::string text = arguments.value("--protocol").value_or("udp");
  Protocols protocols{false, false};
  bool has_other = false;
  for (const std::string_view name : split(text, ',')) {
    protocols.udp |= same_name(trim(name), "udp");
    protocols.tcp |= same_name(trim(name), "tcp");
    has_other |= !same_name(trim(name), "udp") && !same_name(trim(name), "tcp");
  }
  if (!has_other) return protocols;
  throw InputError(
      "--protocol: {} is not known; use udp (as for ENet, KCP or QUIC), tcp (as for WebSocket), or udp,tcp for both",
      quote(text));
}

Address server_address_of(const std::string& text) {
  Address address;
  with_location({"--to"}, [&] { address = Address::parse(text); });
  if (address.ip_port().port != 0 && !address.is_wildcard()) return address;
  throw InputError("--to: {} is not the address of a single server; write it like 127.0.0.1:7777", address.text());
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
       {"--peer", "'COMMAND'", "In place of those two: starts peer {player}, given every peer's address in {peers}"},
       {"--to", "[HOST:]PORT", "A server that is already running, or with --server, its fixed port"},
       protocol_flag(),
       {"--clock", "real|virtual", "virtual is faster, and a seed repeats on it; Linux only (default real)"},
       {"--logs", "FOLDER", "Save the output of each program in this folder"},
       {"--start-timeout", "TIME", "How long the programs may take to start, or work without waiting (default 30s)"}});
}

LiveGame live_game_of(const Arguments& arguments, const Console& console, bool is_sweep) {
  LiveGame game = programs_of(arguments);
  game.protocols = protocols_of(arguments);
  game.clock = clock_of(arguments);
  game.warns_of_exits = !is_sweep;
  if (game.has_peers && game.protocols.tcp)
    throw InputError(
        "--protocol: peers play only over udp; if one player accepts the others' connections, start it with --server");
  if (game.has_outside_server() && game.clock == Clock::kVirtual)
    throw InputError(
        "a server that is already running cannot be on the virtual clock; give --server too, or use --clock real");
  if (game.server_address && arguments.integer("--jobs", 1, 1024) > 1)
    throw InputError("--jobs: runs cannot be played in parallel, because they would share the server's port (--to)");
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
  throw InputError("{0}: {1} does nothing to a real game, unless one of its commands passes it on as {{{1}}}", source,
                   printable(path));
}

bool plays_one_run_at_a_time(const Arguments& arguments) {
  // On the real clock, games would delay each other if they competed for cores.
  return arguments.has("--to") || (arguments.has_any(live_flags()) && clock_of(arguments) == Clock::kReal);
}

void configure_live_run(ScenarioSources& sources, const LiveGame& game) {
  // Peers' ticks are counted against tick_rate, so it matters even if it is not passed on.
  for (const Override& override : sources.overrides)
    if (!game.has_peers || !same_name(override.path, "tick_rate"))
      require_effect_on(game, override.path, override.source);
  sources.source = kLiveSource | (game.protocols.tcp ? kHasConnections : 0);
  sources.passed_settings = settings_passed_to(game);
  // A real game's packets already contain its own transport headers, so netplay adds no overhead and no size limit.
  sources.overrides.insert(sources.overrides.begin(),
                           {{"transport.name", game.protocols.udp ? "udp" : "tcp", "--protocol"},
                            {"transport.max_payload", "null", "--protocol"},
                            {"transport.overhead", "0", "--protocol"}});
  if (game.has_peers) sources.overrides.insert(sources.overrides.begin(), {"authority", "peers", "--peer"});
}

void check_live_commands(const LiveGame& game, const Scenario& scenario) {
  if (scenario.player_count() > kMaxLiveClients)
    throw InputError("players: over the limit of {} real clients", kMaxLiveClients);
  if (scenario.has(kPeerToPeer) && !game.has_peers)
    throw InputError(
        "the scenario's authority is peers, which have no server; start them with --peer, or remove authority");
  if (game.has_outside_server() && !scenario.host_hitches.empty())
    throw InputError(
        "events: netplay cannot freeze a server that is already running; give --server, or remove the host's hitch");
  for (const LiveCommand* command : game.commands()) command->settings_in(scenario);
}

Scenario load_live_scenario(const std::string& source, const LiveGame& game, const Arguments& arguments) {
  ScenarioSources sources{.scenario = source, .overrides = overrides_of(arguments)};
  configure_live_run(sources, game);
  Scenario scenario = load_scenario(sources);
  check_live_commands(game, scenario);
  return scenario;
}

std::string live_command_line(const Arguments& arguments) {
  return command_line_for(arguments.scenario(), arguments, "", "netplay live", without_flags(live_flags(), {"--logs"}));
}

}  // namespace netplay
