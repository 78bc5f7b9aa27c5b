#include "cli/loader/game_library.h"

#include <uv.h>

#include "cli/loader/game_guard.h"
#include "cli/options/scenario_flags.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

const netplay_game& open_library(const std::string& path) {
  const auto refuse = [&](std::string_view reason) { return InputError("{}: {}", printable(path), reason); };
  if (is_folder(path)) throw refuse("is a folder; name the game's shared library");
  if (!is_file(path)) throw refuse("there is no such file");
  if (is_truncated_library(path)) throw refuse("is a shared library that has been cut short; build or copy it again");
  uv_lib_t library{};
  const auto fail = [&](const std::string& reason) {
    uv_dlclose(&library);
    return refuse(reason);
  };
  if (call_game(Callback::kStartup, [&] { return uv_dlopen(path.c_str(), &library); }) != 0) {
    std::string_view reason = uv_dlerror(&library);
    if (reason.starts_with(path + ": ")) reason.remove_prefix(path.size() + 2);
    throw fail(fmt::format("is not a shared library that can be loaded here ({})", printable(reason)));
  }
  // What the library prints as the process ends must not follow the result.
  static_cast<void>(std::atexit(divert_output));
  const std::string entry_point(name_of(Callback::kEntry));
  void* entry = nullptr;
  if (uv_dlsym(&library, entry_point.c_str(), &entry) != 0)
    throw fail(fmt::format("lacks the entry point {}; define it, in a file that includes netplay/game.h", entry_point));
  const netplay_game* table = call_game(
      Callback::kEntry, [&] { return reinterpret_cast<decltype(&netplay_game_entry)>(entry)(NETPLAY_GAME_VERSION); });
  if (table == nullptr) throw refuse(fmt::format("its {} returned no table", entry_point));
  if (table->version == 0) throw refuse("its table has no version; set it to NETPLAY_GAME_VERSION");
  if (table->version > NETPLAY_GAME_VERSION) {
    throw refuse(
        fmt::format("was built for version {} of netplay/game.h, which is newer than this netplay's {}; "
                    "update netplay",
                    table->version, NETPLAY_GAME_VERSION));
  }
  return *table;
}

/// The library that the command line allows for one that a file names. A result has only the name of the library's
/// file, so that is enough where the path leads nowhere.
std::string allowed_library(const std::string& named, const std::vector<std::string>& allowed) {
  std::vector<std::string> namesakes;
  for (const std::string& path : allowed) {
    if (same_file(path, named)) return named;
    const bool is_new = namesakes.empty() || !same_file(namesakes[0], path);
    if (is_new && shared_library_name(path) == shared_library_name(named)) namesakes.push_back(path);
  }
  if (namesakes.size() == 1 && !is_file(named)) return namesakes[0];
  throw InputError(
      "loading a library runs its code, so only the command line can ask for it; if you trust this one, add "
      "--allow-game {}",
      is_file(named) ? shell_word(named) : "with the path of one " + quote(shared_library_name(named).substr(2)));
}

}  // namespace

GameSource load_game_library(const std::string& path) {
  static std::map<std::string, const netplay_game*> loaded;
  const auto guard = guard_loaded_game();
  // A path with no folder would be looked for among the system's libraries.
  const std::string absolute = absolute_path(path, "");
  const netplay_game*& table = loaded[absolute];
  if (table == nullptr) table = &open_library(absolute);
  return {table, GameOrigin::kLibrary, guard_loaded_game, absolute};
}

GameFinder game_finder(const Arguments& arguments) {
  std::vector<std::string> allowed;
  for (const char* flag : {"--game", "--allow-game"})
    allowed.insert(allowed.end(), arguments.values(flag).begin(), arguments.values(flag).end());
  return [allowed](const std::string& name, const std::string& named_in) {
    if (!names_a_library(name)) {
      try {
        return find_builtin_game(name, named_in);
      } catch (const InputError& error) {
        throw InputError("{}, or the path of a library, as in ./libmygame.so", error.what());
      }
    }
    // A file can be named like a flag.
    const bool named_by_flag = named_in.starts_with("--") && !is_file(named_in);
    return load_game_library(named_by_flag ? name : allowed_library(name, allowed));
  };
}

bool may_load_library(const Arguments& arguments) {
  for (const char* flag : {"--set", "--vary", "--across"}) {
    const auto is_of_game = [](const std::string& setting) {
      return lower_case(setting).find("game") < setting.find('=');
    };
    if (std::ranges::any_of(arguments.values(flag), is_of_game)) return true;
  }
  return arguments.has("--allow-game") || std::ranges::any_of(arguments.values("--game"), names_a_library);
}

Scenario load_with_flags(const std::string& scenario, const Arguments& arguments, const Console& console) {
  Scenario loaded = load_scenario({.scenario = scenario, .overrides = overrides_of(arguments)}, game_finder(arguments));
  for (const std::string& warning : loaded.warnings) console.warn(warning);
  return loaded;
}

}  // namespace netplay
