#include "cli/loader/game_library.h"

#include <fmt/core.h>
#include <uv.h>

#include <fstream>
#include <map>

#include "harness/game/game.h"
#include "netem/os/files.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

/// A copy of a library's table stands in for it, so that `describe` is guarded wherever a scenario is loaded.
struct LoadedGame {
  const netplay_game* real = nullptr;
  GuardOptions guard;
  netplay_game stand_in{};
};

const LoadedGame& loaded_game_of(void* context) { return *static_cast<const LoadedGame*>(context); }

void describe_under_guard(void* context, netplay_schema* schema) {
  const LoadedGame& game = loaded_game_of(context);
  const CrashGuard guard(game.guard);
  game.real->describe(game.real->context, schema);
}

void make_stand_in(LoadedGame& game) {
  netplay_game& table = game.stand_in = read_table(*game.real);
  table.context = &game;
  if (table.describe != nullptr) table.describe = describe_under_guard;
  if (table.create_world != nullptr) {
    table.create_world = [](void* context, netplay_env* env) {
      const netplay_game& real = *loaded_game_of(context).real;
      return real.create_world(real.context, env);
    };
  }
  if (table.think != nullptr) {
    table.think = [](void* context, std::uint32_t bot, const netplay_view* view, double* input) {
      const netplay_game& real = *loaded_game_of(context).real;
      real.think(real.context, bot, view, input);
    };
  }
}

/// The loader maps a library without looking at its length, and then crashes on the part that is missing.
bool is_truncated_elf(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string head(64, '\0');
  // Only the 64-bit little-endian form. Its table of sections comes last.
  if (!file.read(head.data(), std::ssize(head)) || !head.starts_with("\177ELF\2\1")) return false;
  const auto number = [&](std::size_t at, std::size_t size) {
    std::uint64_t value = 0;
    while (size-- > 0) value = value << 8U | static_cast<std::uint8_t>(head[at + size]);
    return value;
  };
  return static_cast<std::uint64_t>(file.seekg(0, std::ios::end).tellg()) <
         number(40, 8) + number(58, 2) * number(60, 2);
}

const netplay_game& open_library(const std::string& path) {
  const auto refuse = [&](std::string_view reason) {
    return InputError(fmt::format("{}: {}", printable(path), reason));
  };
  if (is_folder(path)) throw refuse("is a folder; name the game's shared library");
  if (!is_file(path)) throw refuse("there is no such file");
  if (is_truncated_elf(path)) throw refuse("is a shared library that has been cut short; build or copy it again");
  uv_lib_t library{};
  const auto fail = [&](const std::string& reason) {
    uv_dlclose(&library);
    return refuse(reason);
  };
  if (call_game(kLibraryStartup, [&] { return uv_dlopen(path.c_str(), &library); }) != 0) {
    std::string_view reason = uv_dlerror(&library);
    if (reason.starts_with(path + ": ")) reason.remove_prefix(path.size() + 2);
    throw fail(fmt::format("is not a shared library that can be loaded here ({})", printable(reason)));
  }
  divert_output_at_exit();
  void* entry = nullptr;
  if (uv_dlsym(&library, kEntryPoint, &entry) != 0) {
    throw fail(fmt::format("lacks the entry point {}; define it, in a file that includes netplay/game.h", kEntryPoint));
  }
  const netplay_game* table = call_game(
      kEntryPoint, [&] { return reinterpret_cast<decltype(&netplay_game_entry)>(entry)(NETPLAY_GAME_VERSION); });
  if (table == nullptr) throw refuse(fmt::format("its {} returned no table", kEntryPoint));
  if (table->version == 0) throw refuse("its table has no version; set it to NETPLAY_GAME_VERSION");
  if (table->version > NETPLAY_GAME_VERSION) {
    throw refuse(
        fmt::format("was built for version {} of netplay/game.h, which is newer than this netplay's {}; "
                    "update netplay",
                    table->version, NETPLAY_GAME_VERSION));
  }
  return *table;
}

}  // namespace

const netplay_game& load_game_library(const std::string& path, const GuardOptions& guard) {
  static std::map<std::pair<std::string, GuardOptions>, LoadedGame> loaded;
  const CrashGuard one_thread(guard);
  // A path with no folder would be looked for among the system's libraries.
  const std::string absolute = absolute_path(path, "");
  LoadedGame& game = loaded[{absolute, guard}];
  if (game.real == nullptr) {
    game.real = &open_library(absolute);
    game.guard = guard;
    make_stand_in(game);
  }
  return game.stand_in;
}

bool is_loaded_game(const netplay_game& table) { return table.describe == describe_under_guard; }

}  // namespace netplay
