#include "harness/game/call_site.h"

#include <array>

#include "netem/text/text.h"

namespace netplay {

std::string_view name_of(Callback callback) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"", "the code that runs as it loads", "netplay_game_entry", "describe",
                                       "create_world", "destroy_world", "add_player", "remove_player", "apply_input",
                                       "step", "save", "restore", "hit", "think", "save_world", "load_world"});
  // The modulo guards against a game that has corrupted this value in memory.
  return kNames[static_cast<std::size_t>(callback) % kNames.size()];
}

std::string CallSite::describe(Callback called) const {
  const std::string moment = fmt::format(" at tick {}, seed {}", tick.load(), seed.load());
  if (called == Callback::kNone) return "between callbacks, perhaps from memory that one of them damaged," + moment;
  return fmt::format("in {}{}", name_of(called), called >= Callback::kCreateWorld ? moment : "");
}

void rethrow_as_game_error(Callback callback) {
  std::string what;
  std::string stack;
  try {
    throw;
  } catch (const GameMisuse&) {
    throw;
  } catch (const ForeignException& error) {
    what = printable(error.what());
    stack = error.stack;
  } catch (const std::exception& error) {
    what = printable(error.what());
  } catch (...) {
    what = "of an unknown type";
  }
  throw GameError(fmt::format("the game threw an exception ({}) {}", what, call_site().describe(callback)))
      .with_stack(stack);
}

void defer_game_error(Callback callback) noexcept {
  try {
    rethrow_as_game_error(callback);
  } catch (const GameError&) {
    if (watched_call_site != nullptr && !deferred_game_error) deferred_game_error = std::current_exception();
  }
}

}  // namespace netplay
