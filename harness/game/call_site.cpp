#include "harness/game/call_site.h"

#include <fmt/core.h>

#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {

std::string place_in_run(const char* callback) {
  if (!is_called_in_a_run(callback)) return fmt::format("in {}", callback);
  return fmt::format("in {} at tick {}, seed {}", callback, call_site.tick.load(), call_site.seed.load());
}

void blame_game_for_exception(const char* callback) {
  std::string what;
  try {
    throw;
  } catch (const GameMisuse&) {
    throw;
  } catch (const std::exception& error) {
    what = printable(error.what());
  } catch (...) {
    what = "of an unknown type";
  }
  throw GameError(fmt::format("the game threw an exception ({}) {}", what, place_in_run(callback)));
}

bool is_called_in_a_run(const char* callback) {
  const std::string_view name = callback;
  return name != "describe" && name != kEntryPoint && name != kLibraryStartup;
}

}  // namespace netplay
