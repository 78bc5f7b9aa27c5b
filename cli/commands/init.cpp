#include <cctype>

#include "cli/options/scenario_flags.h"
#include "harness/scenario/builtin.h"
#include "netem/os/atomic_file.h"
#include "netem/os/files.h"
#include "netem/os/shell.h"
#include "netem/os/system.h"

namespace netplay {

/// The example games, SDKs and probe libraries, which the build compiles in.
std::span<const EmbeddedFile> starter_files();

namespace {

struct Starter {
  std::string_view language;
  std::string_view sdk_folder;
  std::string_view source;
  std::string_view build_command;
  std::string game;
};

Starter starter_for(const std::string& language) {
  const std::array<Starter, 3> starters{{
      {"c", "include/netplay/", "hovercraft.c", kSystem.c_build_command,
       fmt::format("./{}hovercraft{}", kSystem.library_prefix, kSystem.library_extension)},
      {"csharp", "sdk/csharp/", "Hovercraft.cs", "dotnet build Hovercraft.csproj", "bin/Hovercraft.dll"},
      {"typescript", "sdk/typescript/", "hovercraft.ts", "npm install\n  npm run build", "dist/hovercraft.js"},
  }};
  std::vector<std::string> names;
  for (const Starter& starter : starters)
    if (same_name(names.emplace_back(starter.language), language)) return starter;
  throw InputError("--game: there is no starter for {}; use {}", quote(language), one_of(names));
}

using Files = std::vector<std::pair<std::string, std::string_view>>;

/// If any of the files already exists, it throws InputError and writes nothing.
void write_new_files(const Files& files) {
  for (const auto& [path, text] : files) {
    const bool is_taken = is_file(path) || is_folder(path);
    if (is_taken || is_file(folder_of(path)))
      throw InputError("{} already exists; name a new folder", printable(is_taken ? path : folder_of(path)));
  }
  for (const auto& [path, text] : files) {
    make_folder(folder_of(path));
    write_file(path, text);
  }
}

/// Writes a language's one-file probe library into `folder`/netplay/, and returns a message.
std::string write_probe_file(const std::string& language, const std::string& folder) {
  const Named<std::string_view> sources{{"c", "include/netplay/probe.h"},
                                        {"csharp", "sdk/csharp/Probe.cs"},
                                        {"gdscript", "sdk/gdscript/probe.gd"},
                                        {"typescript", "sdk/typescript/src/probe.ts"}};
  std::vector<std::string> names;
  for (const auto& [name, source] : sources) {
    if (!same_name(names.emplace_back(name), language)) continue;
    const std::string path = path_in(folder, "netplay/" + file_name_of(std::string(source)));
    write_new_files({{path, std::ranges::find(starter_files(), source, &EmbeddedFile::path)->text}});
    return fmt::format("Wrote {}. Call it where your game predicts, applies, corrects and draws.\n", printable(path));
  }
  throw InputError("--probe: there is none for {}; use {}", quote(language), one_of(names));
}

/// Writes an example game into `folder` ("" for the working folder), and returns instructions for building it.
std::string write_game_starter(const std::string& language, const std::string& folder) {
  const Starter starter = starter_for(language);
  const std::string example = fmt::format("docs/examples/{}-game/", starter.language);
  Files files;
  for (const auto& [path, text] : starter_files()) {
    if (path.starts_with(example)) files.emplace_back(path_in(folder, path.substr(example.size())), text);
    if (path.starts_with(starter.sdk_folder))
      files.emplace_back(path_in(path_in(folder, "netplay"), path.substr(starter.sdk_folder.size())), text);
  }
  write_new_files(files);
  return fmt::format(
      "Wrote a game, {}, and its SDK in netplay/. Build it and play it with:\n{}  {}\n  netplay --game {}\n",
      starter.source, folder.empty() ? "" : fmt::format("  cd {}\n", printable(shell_word(folder))),
      starter.build_command, starter.game);
}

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
