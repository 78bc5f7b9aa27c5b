#include <cctype>

#include "cli/options/scenario_flags.h"
#include "cli/starters/game_starter.h"
#include "harness/scenario/builtin.h"
#include "netem/base/error.h"
#include "netem/os/atomic_file.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

std::string file_url(std::string_view path) {
  std::string url = path.starts_with('/') ? "file://" : "file:///";
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~:").find(letter) != std::string_view::npos;
    url += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return url;
}

/// The "$schema" for a new scenario. A file in its folder comes before the installed one, as it works on any machine.
std::optional<std::string> schema_for(const std::string& scenario_path) {
  const std::string name = "scenario.schema.json";
  if (is_file(absolute_path(name, folder_of(scenario_path)))) return "./" + name;
  const std::string program = program_path();
  if (program.empty()) return std::nullopt;
  for (const std::string& place : {"../share/netplay/" + name, name}) {
    const std::string installed = absolute_path(place, folder_of(program));
    if (is_file(installed)) return file_url(installed);
  }
  return std::nullopt;
}

int write_starter(const Arguments& arguments, const Console& console) {
  if (arguments.flags.count("--game") + arguments.flags.count("--probe") + arguments.flags.count("--from") > 1)
    throw InputError("--game writes a game, --probe a probe, and --from a scenario; give one at a time");
  for (const auto& [flag, write] :
       {std::pair("--game", &write_game_starter), std::pair("--probe", &write_probe_file)}) {
    if (!arguments.has(flag)) continue;
    console.out(write(*arguments.value(flag), arguments.scenario()));
    return kExitPassed;
  }
  const std::string wanted = arguments.value("--from").value_or("starter");
  const std::optional<std::string> name = find_builtin(Builtin::kScenario, wanted);
  if (!name) {
    throw InputError("--from: {} is not a built-in scenario; {}", quote(wanted),
                     suggest(wanted, builtin_names(Builtin::kScenario)));
  }
  const std::string path = arguments.operands.empty() ? "scenario.json" : arguments.operands[0];
  if (is_file(path) || is_folder(path)) throw InputError("{} already exists; name another file", printable(path));
  std::string text(builtin_text(Builtin::kScenario, *name));
  if (const std::optional<std::string> schema = schema_for(path))
    text.insert(text.find('{') + 1, fmt::format("\n  \"$schema\": \"{}\",", *schema));
  write_file(path, text);
  console.out(fmt::format("Wrote {}. Edit it, and play it with: {}\n", printable(path), command_line_for(path, {})));
  return kExitPassed;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Write a starter scenario (to scenario.json) or a starter game (to this folder)",
          .operands = "[PATH]",
          .flags = {{"--from", "NAME", "The built-in scenario to copy (default starter)"},
                    {"--game", "c|csharp|typescript", "Write an example game project in this language, with its SDK"},
                    {"--probe", "LANGUAGE", "Write the probe library for c, csharp, gdscript or typescript"}},
          .examples = "netplay init\nnetplay init crowd.json --from battle\nnetplay init --game typescript my-game",
          .run = write_starter};
}

}  // namespace netplay
