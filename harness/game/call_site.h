#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

#include "netem/base/error.h"

namespace netplay {

/// The ways into a game. Those from kCreateWorld on are called in a run.
enum class Callback : std::uint8_t {
  kNone,
  kStartup,
  kEntry,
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
std::string_view name_of(Callback callback);

/// Where a thread is in a run, kept so that a crash or a hang in a game can be named. Another process may read it.
struct CallSite {
  std::atomic<Callback> callback{Callback::kNone};
  std::atomic<std::int64_t> tick{0};
  std::atomic<std::uint64_t> seed{0};

  void start_run(std::uint64_t run_seed) {
    seed.store(run_seed, std::memory_order_relaxed);
    tick.store(0, std::memory_order_relaxed);
  }
  /// Such as "in step at tick 30, seed 1".
  std::string place_of(Callback called) const;
};

/// Set while the thread is in a loaded game that another process watches.
inline constinit thread_local CallSite* watched_call_site = nullptr;

inline CallSite& call_site() {
  static constinit thread_local CallSite own;
  return watched_call_site != nullptr ? *watched_call_site : own;
}

/// Marks the time that a thread spends inside one of the game's callbacks.
class CallbackMark {
 public:
  CallbackMark(Callback callback, CallSite& site) : site_(site) {
    site_.callback.store(callback, std::memory_order_relaxed);
  }
  CallbackMark(const CallbackMark&) = delete;
  CallbackMark& operator=(const CallbackMark&) = delete;
  ~CallbackMark() { site_.callback.store(Callback::kNone, std::memory_order_relaxed); }

 private:
  CallSite& site_;
};

/// The game threw, or broke the seam's rules.
class GameError : public OutsideError {
 public:
  using OutsideError::OutsideError;
  GameError with_stack(std::string its_stack) && {
    stack = std::move(its_stack);
    return *this;
  }
  std::string stack;  ///< As the game's own language gives it, if it does.
};

/// What a game in another language has thrown.
class ForeignException : public std::runtime_error {
 public:
  ForeignException(const std::string& message, std::string its_stack)
      : std::runtime_error(message), stack(std::move(its_stack)) {}
  std::string stack;
};

/// The game broke a rule of the seam, which a check reports as a fault.
class GameMisuse : public GameError {
 public:
  using GameError::GameError;
};

/// From a catch block: throws the game's exception on as a GameError that says where it came from.
[[noreturn]] void blame_game_for_exception(Callback callback);

/// The same where nothing may be thrown: it is kept for whoever guards the game, which one thread does at a time.
void blame_game_later(Callback callback) noexcept;
inline std::exception_ptr later_blame;

/// Makes one call into a game.
[[gnu::always_inline]] inline auto call_game(Callback callback, const auto& call, CallSite& site = call_site()) {
  const CallbackMark mark(callback, site);
  try {
    return call();
  } catch (...) {
    blame_game_for_exception(callback);
  }
}

}  // namespace netplay
