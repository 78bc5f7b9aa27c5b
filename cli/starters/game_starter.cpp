#include "cli/starters/game_starter.h"

#include "harness/scenario/builtin.h"
#include "netem/base/error.h"
#include "netem/os/atomic_file.h"
#include "netem/os/files.h"
#include "netem/os/shell.h"
#include "netem/os/system.h"
#include "netem/text/json_fields.h"

namespace netplay {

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

}  // namespace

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

}  // namespace netplay
