#include "cli/options/live_flags.h"

#include <atomic>

#include "harness/load/read_parts.h"
#include "netem/os/atomic_file.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

/// A process each is a lot already.
constexpr std::uint32_t kMostLiveClients = 1000;

/// Whether one path is the other, or holds it.
bool paths_meet(std::string_view a, std::string_view b) {
  const auto keys_of = [](std::string_view path) { return split(path.substr(0, path.find('[')), '.'); };
  const std::vector<std::string_view> first = keys_of(a);
  const std::vector<std::string_view> second = keys_of(b);
  const auto [in_first, in_second] = std::ranges::mismatch(first, second, same_name);
  return in_first == first.end() || in_second == second.end();
}

/// One run has the folder itself, and each of several has one inside it.
auto folders_under(const std::string& top, bool is_sweep) {
  return [top, is_sweep, runs = std::make_shared<std::atomic<int>>()](const Scenario& scenario, std::uint64_t seed) {
    std::string folder = is_sweep || scenario.repeat > 1 ? fmt::format("{}/run-{}", top, ++*runs) : top;
    make_folder(folder);
    // Those of an earlier run with more players would pass for this one's.
    for (std::uint32_t client = scenario.player_count(); client < kMostLiveClients; ++client)
      for (const char* ending : {"log", "err"})
        if (const std::string old = fmt::format("{}/client-{}.{}", folder, client, ending); is_file(old))
          remove_path(old);
    if (folder == top) return folder;
    Json settings = scenario.resolved;
    settings.set("seed", seed);
    settings.set("repeat", 1);
    write_file(folder + "/scenario.json", write_json(settings));
    return folder;
  };
}

}  // namespace

Flag protocol_flag(const std::string& heading) {
  return {"--protocol", "udp|tcp", "What the programs speak; WebSocket is tcp (udp)", heading};
}

bool is_tcp(const Arguments& arguments) {
  const std::string protocol = arguments.value("--protocol").value_or("udp");
  if (same_name(protocol, "udp") || same_name(protocol, "tcp")) return same_name(protocol, "tcp");
  throw InputError("--protocol: {} is not known; use udp (as for ENet, KCP or QUIC) or tcp (as for WebSocket)",
                   quote(protocol));
}

Flags live_flags() {
  const std::string heading = "A real game";
  return {
      {"--server", "'COMMAND'", "Starts its server, which listens on {port}; a setting goes in braces too", heading},
      {"--client", "'COMMAND'", "Starts client number {player}, which connects to {host} and {port}", heading},
      protocol_flag(heading),
      {"--logs", "FOLDER", "Keep what each program prints", heading},
      {"--start-timeout", "TIME", "How long the server may take to listen, and the clients to speak (30s)", heading}};
}

bool has_live_flags(const Arguments& arguments) {
  return std::ranges::any_of(live_flags(), [&](const Flag& flag) { return arguments.has(flag.name); });
}

LiveGame live_game_of(const Arguments& arguments, const Console& console, bool is_sweep) {
  const auto command = [&](const std::string& flag) {
    if (arguments.has(flag)) return LiveCommand(flag, *arguments.value(flag));
    throw InputError(flag + " is missing; the form is --server './server {port}' --client './bot {host} {port}'");
  };
  LiveGame game{command("--server"), command("--client")};
  if (arguments.has("--timing")) throw InputError("--timing times netplay's own host, and cannot time a real server");
  if (const std::optional<double> seconds = arguments.quantity("--start-timeout", Dimension::kSeconds, 0.1, 3600))
    game.start_timeout_ns = from_seconds(*seconds);
  if (const std::optional<std::string> folder = arguments.value("--logs"))
    game.folder_for_logs = folders_under(*folder, is_sweep);
  game.warn = [&console](const std::string& warning) { console.warn(warning); };
  return game;
}

void require_effect_on(const LiveGame& game, const std::string& path, const std::string& source) {
  std::vector<std::string> paths{"name",     "description", "seed",          "repeat",       "players",
                                 "duration", "warmup",      "link",          "bots",         "host",
                                 "events",   "expect",      "inputs.fields", "transport.ip", "transport.overhead"};
  for (const LiveCommand* command : {&game.server, &game.client})
    std::ranges::copy(command->setting_paths(), std::back_inserter(paths));
  if (same_name(path, "transport.name"))
    throw InputError(source + ": a real game has its own transport; see --protocol");
  if (std::ranges::any_of(paths, [&](const std::string& known) { return paths_meet(known, path); })) return;
  throw InputError("{0}: {1} does nothing to a real game, unless --server or --client passes it on as {{{1}}}", source,
                   printable(path));
}

void make_live(ScenarioSources& sources, const LiveGame& game, const Arguments& arguments) {
  for (const Override& override : sources.overrides) require_effect_on(game, override.path, override.source);
  sources.source = Source::kLive;
  // A real game's packets hold its transport's own headers already.
  sources.overrides.insert(sources.overrides.begin(),
                           {{"transport.name", is_tcp(arguments) ? "tcp" : "udp", "--protocol"},
                            {"transport.max_payload", "null", "--protocol"},
                            {"transport.overhead", "0", "--protocol"}});
}

void check_commands(const LiveGame& game, const Scenario& scenario) {
  if (scenario.player_count() > kMostLiveClients)
    throw InputError("players: over the limit of {} real clients", kMostLiveClients);
  game.server.words(scenario, 0, std::nullopt);
  game.client.words(scenario, 0, 0);
}

}  // namespace netplay
