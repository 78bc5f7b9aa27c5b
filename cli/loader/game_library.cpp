#include "cli/loader/game_library.h"

#include "cli/loader/game_guard.h"
#include "cli/options/scenario_flags.h"
#include "cli/runtimes/runtimes.h"
#include "netem/os/files.h"
#include "netem/os/shell.h"
#include "netem/os/system.h"
#include "netem/os/system_path.h"

namespace netplay {
namespace {

const netplay_game& open_library(const std::string& path) {
  if (is_truncated_library(path))
    throw InputError("is a shared library that has been cut short; build or copy it again");
  uv_lib_t library{};
  const auto fail = [&](const std::string& reason) {
    uv_dlclose(&library);
    return InputError(reason);
  };
  if (call_game(Callback::kStartup, [&] { return uv_dlopen(native_path(path).c_str(), &library); }) != 0) {
    throw fail(
        fmt::format("is not a shared library that can be loaded here ({}), a .NET assembly, or a Node module "
                    "that ends in .js, .mjs or .cjs",
                    printable(load_failure(library, path))));
  }
  const std::string entry_point(name_of(Callback::kEntry));
  void* entry = nullptr;
  if (uv_dlsym(&library, entry_point.c_str(), &entry) != 0)
    throw fail(fmt::format("lacks the entry point {}; define it, in a file that includes netplay/game.h", entry_point));
  const netplay_game* table = call_game(
      Callback::kEntry, [&] { return reinterpret_cast<decltype(&netplay_game_entry)>(entry)(NETPLAY_GAME_VERSION); });
  if (table == nullptr) throw InputError("its {} returned no table", entry_point);
  if (table->version == 0) throw InputError("its table has no version; set it to NETPLAY_GAME_VERSION");
  if (table->version > NETPLAY_GAME_VERSION) {
    throw InputError(
        "was built for version {} of netplay/game.h, which is newer than this netplay's {}; update netplay",
        table->version, NETPLAY_GAME_VERSION);
  }
  return *table;
}

const netplay_game& open_module(const std::string& path) {
  if (!node_thread.open_module) throw InputError("is a Node module, which must be named by --game or --allow-game");
  const CallbackScope mark(Callback::kStartup, call_site());
  try {
    return node_thread.open_module(path);
  } catch (const ForeignException&) {
    rethrow_as_game_error(Callback::kStartup);
  }
}

GameSource open_game(const std::string& path) {
  if (is_folder(path)) throw InputError("is a folder; name the game's shared library, .NET assembly or Node module");
  if (!is_file(path)) throw InputError("there is no such file");
  for (const auto& [extension, built] : {std::pair<std::string_view, std::string_view>{".ts", ".js"},
                                         {".mts", ".mjs"},
                                         {".cs", ".dll"},
                                         {".csproj", ".dll"},
                                         {".c", kSystem.library_extension},
                                         {".cpp", kSystem.library_extension}})
    if (path.ends_with(extension))
      throw InputError("is source code; build it, and name the {} file that the build makes", built);
  auto* open = is_dotnet_assembly(path) ? open_assembly : open_library;
  if (is_node_module(path)) open = open_module;
  const netplay_game& table = open(path);
  // Whatever the game prints during exit must go to standard error, and not after the result on standard output.
  static_cast<void>(std::atexit(divert_output));
  GameSource source{&table, enter_loaded_game, path, open != open_library};
  if (source.has_runtime) source.undeclared_members = Bridge::undeclared_members;
  return source;
}

/// Returns the path to load for a library that a scenario or log names, or throws unless the command line allows it.
/// A saved result keeps only the file name, so if `named` does not exist, the one allowed file of that name is used.
std::string allowed_library(const std::string& named, const std::vector<std::string>& allowed) {
  std::vector<std::string> namesakes;
  for (const std::string& path : allowed) {
    if (same_file(path, named)) return named;
    const bool is_new = namesakes.empty() || !same_file(namesakes[0], path);
    if (is_new && file_name_of(path) == file_name_of(named)) namesakes.push_back(path);
  }
  if (namesakes.size() == 1 && !is_file(named)) return namesakes[0];
  throw InputError(
      "loading a library runs its code, so only the command line can ask for it; if you trust this one, add "
      "--allow-game {}",
      is_file(named) ? shell_word(named) : "with the path of one " + quote(file_name_of(named)));
}

/// Whether a flag's value, which may be a list or JSON, contains a path that ends in .js, .mjs or .cjs.
bool mentions_node_module(std::string_view text) {
  for (std::size_t end = 0; end <= text.size(); ++end) {
    const bool ends_a_name = end == text.size() || std::string_view(",\"} ").find(text[end]) != std::string_view::npos;
    if (ends_a_name && is_node_module(text.substr(0, end))) return true;
  }
  return false;
}

}  // namespace

GameSource load_game_library(const std::string& path) {
  static std::map<std::string, GameSource> loaded;
  // A path with no folder would be looked for among the system's libraries.
  const std::string absolute = absolute_path(path, "");
  GameSource source;
  try {
    guard_loaded_game([&] {
      if (!loaded.contains(absolute)) loaded.emplace(absolute, open_game(absolute));
      source = loaded.at(absolute);
    });
  } catch (const InputError& error) {
    throw InputError("{}: {}", printable(absolute), error.what());
  }
  return source;
}

GameFinder game_finder(const Arguments& arguments) {
  std::vector<std::string> allowed;
  for (const char* flag : {"--game", "--allow-game"})
    allowed.insert(allowed.end(), arguments.values(flag).begin(), arguments.values(flag).end());
  return [allowed](const std::string& name, const Origin& origin) {
    if (!names_a_library(name)) {
      try {
        return find_builtin_game(name, origin);
      } catch (const InputError& error) {
        throw InputError("{}, or the path of your own, as in ./libmygame.so, MyGame.dll or game.js", error.what());
      }
    }
    return load_game_library(origin.kind == Origin::Kind::kFlag ? name : allowed_library(name, allowed));
  };
}

bool may_load_library(const Arguments& arguments) {
  const auto sets_game = [](const std::string& text) { return lower_case(text).find("game") < text.find('='); };
  for (const char* flag : {"--set", "--vary", "--across"})
    if (std::ranges::any_of(arguments.values(flag), sets_game)) return true;
  return arguments.has("--allow-game") || std::ranges::any_of(arguments.values("--game"), names_a_library);
}

bool may_load_node_module(const Arguments& arguments) {
  const auto names_one = [&](const char* flag) {
    return std::ranges::any_of(arguments.values(flag), mentions_node_module);
  };
  return may_load_library(arguments) &&
         std::ranges::any_of(std::array{"--game", "--allow-game", "--set", "--vary", "--across"}, names_one);
}

Scenario load_with_flags(const std::string& scenario, const Arguments& arguments, const Console& console) {
  Scenario loaded = load_scenario({.scenario = scenario, .overrides = overrides_of(arguments)}, game_finder(arguments));
  for (const std::string& warning : loaded.warnings) console.warn(warning);
  return loaded;
}

}  // namespace netplay
