#include "cli/options/scenario_flags.h"

#include "netem/os/files.h"
#include "netem/os/shell.h"

namespace netplay {
namespace {

/// A flag that is a shortcut for one setting: --loss 5% means --set link.loss=5%.
struct SettingFlag {
  std::string_view name;
  std::string_view value;
  std::string_view path;
  /// If this is empty, the setting's own help is used.
  std::string_view help{};
  std::string_view alias{};

  bool is_link() const { return path.starts_with("link."); }
  bool appends() const { return path == "expect"; }
};

constexpr auto kSettingFlags = std::to_array<SettingFlag>({
    {"--players", "N", "players"},
    {"--duration", "TIME", "duration"},
    {"--seed", "N", "seed"},
    {"--repeat", "N", "repeat"},
    {"--phase", "NAME", "phase"},
    {"--tick-rate", "HZ", "tick_rate"},
    {"--send-rate", "HZ", "send_rate"},
    {"--input-rate", "HZ", "input_rate", "Input packets per second (default: the tick rate)"},
    {"--frame-rate", "HZ", "frame_rate"},
    {"--preset", "NAME", "preset"},
    {"--game", "NAME|LIBRARY", "game.name",
     "The game: arena, pitch, or a path such as ./libmygame.so, MyGame.dll or game.js"},
    {"--transport", "NAME", "transport.name", "The transport protocol; see netplay list transports"},
    {"--ip", "v4|v6", "transport.ip"},
    {"--expect", "'RULE'", "expect", "Exit 1 if this rule fails, as in 'prediction_error.p99 < 5cm'; may repeat"},
    {"--link", "PROFILE|FILE", "link.profile", "The link profile to start from; see netplay list profiles"},
    {"--rtt", "TIME", "link.rtt", "", "--ping"},
    {"--delay", "TIME", "link.delay"},
    {"--jitter", "TIME", "link.jitter"},
    {"--loss", "PERCENT", "link.loss"},
    {"--burst", "LENGTH", "link.burst"},
    {"--bandwidth", "RATE", "link.bandwidth"},
    {"--netem", "'ARGS'", "link.netem"},
});

Flag flag_of(const SettingFlag& named) {
  const Setting& row = named.help.empty() ? setting_at(named.path) : scenario_settings();
  std::string help = named.help.empty() ? row.help : std::string(named.help);
  if (!row.default_value.is_null()) help += fmt::format(" (default {})", as_typed(row.default_value));
  const char* heading = named.is_link() ? "Link, for both directions" : "Scenario";
  return {std::string(named.name), std::string(named.value), help, named.appends(), heading, std::string(named.alias)};
}

}  // namespace

Flags link_flags() {
  Flags flags;
  for (const SettingFlag& named : kSettingFlags)
    if (named.is_link()) flags.push_back(flag_of(named));
  return flags;
}

Flags scenario_flags() {
  Flags flags;
  for (const SettingFlag& named : kSettingFlags) flags.push_back(flag_of(named));
  flags.push_back(
      {"--set", "PATH=VALUE", "Change a setting, as in link.up.loss=2%; see netplay list settings", true, "Scenario"});
  const Flags own_game{{"--allow-game", "LIBRARY", "Let a scenario or a log load this library; may repeat", true},
                       {"--game-timeout", "TIME", "Treat the game as hung if a callback takes this long (default 10s)"},
                       {"--in-process", "", "Run the game in this process, with no crash guard, for a debugger"}};
  return joined_flags({flags, flag_group("Your own game", own_game)});
}

Flags scenario_flags(std::initializer_list<std::string_view> names) {
  Flags flags = scenario_flags();
  std::erase_if(flags, [&](const Flag& flag) { return !has_item(names, flag.name); });
  return flags;
}

Override parse_assignment(const std::string& assignment, const std::string& flag) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || equals == 0)
    throw InputError("{}: {} should be PATH=VALUE, as in inputs.redundancy=2", flag, quote(assignment));
  return {std::string(trim(assignment.substr(0, equals))), assignment.substr(equals + 1), flag};
}

std::vector<Override> overrides_of(const Arguments& arguments) {
  if (arguments.has("--rtt") && arguments.has("--delay"))
    throw InputError("--rtt and --delay are both given; keep --rtt for the round trip, or --delay for one way");
  std::vector<Override> overrides;
  for (const SettingFlag& named : kSettingFlags)
    for (const std::string& value : arguments.values(named.name))
      overrides.push_back({std::string(named.path), value, std::string(named.name), named.appends()});
  for (const std::string& assignment : arguments.values("--set"))
    overrides.push_back(parse_assignment(assignment, "--set"));
  return overrides;
}

std::vector<std::string> scenarios_named_by(const Arguments& arguments, const Console& console) {
  if (arguments.operands.empty()) return {""};
  // Earlier runs may have left their results among the scenarios.
  const auto is_result = [&](const std::string& path) {
    const Json document = parse_json(read_text_file(path, kMaxDataFileBytes), path);
    if (!document.has("kind") || !document.has("netplay")) return false;
    console.warn(printable(path) + " is a result, so it is left out of the suite");
    return true;
  };
  std::vector<std::string> sources;
  for (const std::string& operand : arguments.operands) {
    std::vector<std::string> paths{operand};
    if (is_folder(operand)) std::erase_if(paths = json_files_in(operand), is_result);
    if (paths.empty()) throw InputError(printable(operand) + ": is a folder with no scenario in it; they end in .json");
    sources.insert(sources.end(), paths.begin(), paths.end());
  }
  return sources;
}

std::string command_line_for(const std::string& scenario, const Arguments& arguments, const std::string& first_flags,
                             const std::string& program, const Flags& other_flags) {
  // A file that is named like a flag or a command needs "./" in front.
  const bool is_ambiguous =
      scenario.starts_with('-') || (scenario.find_first_of("./\\") == std::string::npos && is_file(scenario));
  std::string command =
      program + (scenario.empty() ? "" : " " + shell_word((is_ambiguous ? "./" : "") + scenario)) + first_flags;
  for (const Flag& flag : joined_flags({scenario_flags(), other_flags}))
    for (const std::string& value : arguments.values(flag.name))
      command += fmt::format(" {}{}{}", flag.name, value.starts_with('-') ? '=' : ' ', shell_word(value));
  return command;
}

std::string repeating_command(const Arguments& arguments, std::uint64_t seed) {
  return command_line_for(arguments.scenario(), arguments,
                          arguments.has("--seed") ? "" : fmt::format(" --seed {}", seed));
}

}  // namespace netplay
