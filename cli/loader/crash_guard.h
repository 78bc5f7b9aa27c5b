#pragma once

#include <mutex>
#include <string>
#include <tuple>

#include "harness/game/call_site.h"

namespace netplay {

/// How the command line wants a loaded game guarded.
struct GuardOptions {
  /// Off leaves crashes and hangs to a debugger.
  bool enabled = true;
  double timeout_seconds = 10;

  auto operator<=>(const GuardOptions&) const = default;
};

/// Where the last words go when a game ends the process. They are one line, with the failure between the two texts.
struct LastWords {
  int descriptor = 2;
  std::string before = "netplay: ";
  std::string after = "; to debug it, add --in-process and run the same command in a debugger";
};

/// Surrounds all use of a loaded game. If the game crashes, hangs or calls exit meanwhile, the guard says where and
/// ends the process with code 3. It also keeps other threads out of the game, and sends what the game prints to
/// standard error, away from results. A guard inside another does nothing.
///
/// This is the only code that needs POSIX signals.
class CrashGuard {
 public:
  explicit CrashGuard(const GuardOptions& options, LastWords last_words = {});
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

  /// Safe in a signal handler. `what` is such as "crashed (SIGSEGV)".
  [[noreturn]] void end_process(std::string_view what) const;

 private:
  /// The watchdog's whole life. One thread serves every guard, since starting one would show in a short run.
  [[noreturn]] static void watch();
  void look_for_hang();

  std::unique_lock<std::recursive_mutex> one_thread_;
  bool outermost_ = false;
  GuardOptions options_;
  LastWords last_words_;
  const CallSite& watched_ = call_site;
  int real_output_ = -1;
  std::tuple<const char*, std::int64_t, std::uint64_t> last_seen_{};
  double stuck_seconds_ = 0;
};

/// As _Exit, which a guard would take for the game's doing. Safe in a signal handler.
[[noreturn]] void exit_at_once(int code);
/// Call it after loading a library: what the library prints as the process ends then goes to standard error.
void divert_output_at_exit();
/// Keeps a descriptor from the programs that a game starts.
void keep_from_children(int descriptor);
/// Whether all the bytes were written. Safe in a signal handler.
bool write_to_descriptor(int descriptor, std::string_view bytes);

}  // namespace netplay
