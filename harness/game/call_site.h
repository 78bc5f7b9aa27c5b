#pragma once

#include <atomic>
#include <cstdint>

#include "netem/base/error.h"

namespace netplay {

/// Where a thread is in a run, kept so that a crash or a hang in a game can be named. A signal handler or another
/// thread may read it.
struct CallSite {
  std::atomic<const char*> callback{nullptr};
  std::atomic<std::int64_t> tick{0};
  std::atomic<std::uint64_t> seed{0};
};

inline constinit thread_local CallSite call_site;

/// Marks the time that a thread spends inside one of the game's callbacks.
class CallbackMark {
 public:
  explicit CallbackMark(const char* callback) { call_site.callback.store(callback, std::memory_order_relaxed); }
  CallbackMark(const CallbackMark&) = delete;
  CallbackMark& operator=(const CallbackMark&) = delete;
  ~CallbackMark() { call_site.callback.store(nullptr, std::memory_order_relaxed); }
};

constexpr const char* kEntryPoint = "netplay_game_entry";
constexpr const char* kLibraryStartup = "the code that runs as it loads";
/// Whether a tick and a seed mean anything for this callback. Safe in a signal handler.
bool is_called_in_a_run(const char* callback);

/// The game threw, or broke the seam's rules.
class GameError : public OutsideError {
 public:
  using OutsideError::OutsideError;
};

/// The game broke a rule of the seam, which a check reports as a fault.
class GameMisuse : public GameError {
 public:
  using GameError::GameError;
};

/// Such as "in step at tick 30, seed 1".
std::string place_in_run(const char* callback);

/// From a catch block: throws the game's exception on as a GameError that says where it came from.
[[noreturn]] void blame_game_for_exception(const char* callback);

/// Makes one call into a game.
template <typename Call>
[[gnu::always_inline]] inline auto call_game(const char* callback, const Call& call) {
  const CallbackMark mark(callback);
  try {
    return call();
  } catch (...) {
    blame_game_for_exception(callback);
  }
}

}  // namespace netplay
