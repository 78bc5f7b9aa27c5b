#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

#include "netem/base/error.h"

namespace netplay {

/// The entry points of a game's code. Those from kCreateWorld on are called during a run.
enum class Callback : std::uint8_t {
  kNone,
  kStartup,  ///< The code that runs while the game is loaded, or its runtime starts.
  kEntry,    ///< The function that returns the game's table of callbacks.
  kDescribe,
  kCreateWorld,
  kDestroyWorld,
  kAddPlayer,
  kRemovePlayer,
  kApplyInput,
  kStep,
  kSave,
  kRestore,
  kHit,
  kThink,
  kSaveWorld,
  kLoadWorld
};
std::string_view name_of(Callback callback);  ///< The callback's name for messages, such as "apply_input".

/// The callback, tick and seed that a thread is running. A parent process reads it to say where a game crashed or hung.
struct CallSite {
  std::atomic<Callback> callback{Callback::kNone};
  std::atomic<std::int64_t> tick{0};
  std::atomic<std::uint64_t> seed{0};

  void start_run(std::uint64_t run_seed) {  ///< Stores the seed of a new run, and sets the tick to 0.
    seed.store(run_seed, std::memory_order_relaxed);
    tick.store(0, std::memory_order_relaxed);
  }
  /// Returns text for an error message, such as "in step at tick 30, seed 1".
  std::string describe(Callback called) const;
};

/// Points to memory shared with the parent process while this thread runs a loaded game. Otherwise it is null.
inline constinit thread_local CallSite* watched_call_site = nullptr;

inline CallSite& call_site() {  ///< This thread's CallSite: the watched one if it is set, or else a private one.
  static constinit thread_local CallSite own;
  return watched_call_site != nullptr ? *watched_call_site : own;
}

/// Records in a CallSite, for the lifetime of this object, that the thread is inside one of the game's callbacks.
class CallbackScope {
 public:
  CallbackScope(Callback callback, CallSite& site) : site_(site) {
    site_.callback.store(callback, std::memory_order_relaxed);
  }
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;
  ~CallbackScope() { site_.callback.store(Callback::kNone, std::memory_order_relaxed); }

 private:
  CallSite& site_;
};

/// The game threw an exception, or broke a rule of the game interface.
class GameError : public OutsideError {
 public:
  using OutsideError::OutsideError;
  GameError with_stack(std::string its_stack) && {  ///< Returns this error with `stack` set.
    stack = std::move(its_stack);
    return *this;
  }
  std::string stack;  ///< The stack trace, if the game's language provides one.
};

/// An exception from a game in C# or TypeScript, with its stack trace.
class ForeignException : public std::runtime_error {
 public:
  ForeignException(const std::string& message, std::string its_stack)
      : std::runtime_error(message), stack(std::move(its_stack)) {}
  std::string stack;  ///< The stack trace as text, in the format of the game's runtime.
};

/// The game broke a rule of the game interface. `netplay check` reports this as a fault in the game.
class GameMisuse : public GameError {
 public:
  using GameError::GameError;
};

/// Call this in a catch block. It rethrows the game's exception as a GameError that names the callback, tick and seed.
[[noreturn]] void rethrow_as_game_error(Callback callback);

/// Like rethrow_as_game_error, but never throws. For a loaded game, it keeps the first error in `deferred_game_error`.
void defer_game_error(Callback callback) noexcept;
/// A game's error that could not be thrown at once, or null. The code that guards a loaded game rethrows it later.
inline std::exception_ptr deferred_game_error;

/// Runs `call`, which calls the game. It records the callback in `site`, and turns any exception into a GameError.
[[gnu::always_inline]] inline auto call_game(Callback callback, const auto& call, CallSite& site = call_site()) {
  const CallbackScope mark(callback, site);
  try {
    return call();
  } catch (...) {
    rethrow_as_game_error(callback);
  }
}

}  // namespace netplay
