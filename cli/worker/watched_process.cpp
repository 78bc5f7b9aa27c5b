#include "cli/worker/watched_process.h"

#include "cli/loader/game_library.h"
#include "cli/worker/worker.h"
#include "netem/os/atomic_file.h"
#include "netem/os/files.h"
#include "netem/os/system.h"

namespace netplay {
namespace {

constexpr Nanos kHangPollPeriod = 20 * kMillisecond;
/// After Ctrl-C, the child is killed if it stays in one callback for this long.
constexpr double kInterruptGraceSeconds = 0.5;

bool watching_is_enabled = false;

/// Finds the real Node executable. A launcher such as Volta would hide how the game's process ended, and on Windows
/// would not pass on the worker's pipe. Only a suspected launcher is asked for the path, since asking starts Node.
std::string find_node() {
  std::string found = find_on_path("node");
  if (found.empty()) {
    throw OutsideError(
        "a JavaScript game needs Node.js, and there is no `node` on the PATH; install version 20 or later from "
        "https://nodejs.org");
  }
  if (!may_be_launcher(found, "node")) return found;
  const std::string answer = output_of_program({found, "-p", "process.execPath"});
  // A launcher may print lines of its own first.
  std::string real(split(trim(answer), '\n').back());
  if (!is_file(real))
    throw OutsideError("`{} -p process.execPath` printed {}, and not the path of Node.js", printable(found),
                       quote(real));
  return real;
}

/// The command line that starts netplay as an addon inside Node. Throws OutsideError if Node cannot be found.
std::vector<std::string> node_command() {
  static const std::string node = find_node();
  return {node, "--enable-source-maps", support_file("netplay-node.cjs"), support_file("netplay.node"), program_path()};
}

std::vector<std::string> watched_words(std::span<const std::string> words, bool under_node, const SharedPage& page) {
  std::vector<std::string> all = under_node ? node_command() : std::vector{program_path()};
  all.insert(all.end(), {std::string(kWatchedWord), std::to_string(page.descriptor())});
  all.insert(all.end(), words.begin(), words.end());
  return all;
}

}  // namespace

void enable_watching() { watching_is_enabled = true; }

bool can_watch(const Arguments& arguments) { return watching_is_enabled && !arguments.has("--in-process"); }

bool needs_watched_process(const Arguments& arguments) {
  if (is_watched() || !watching_is_enabled || !may_load_library(arguments)) return false;
  return can_watch(arguments) || may_load_node_module(arguments);
}

double game_timeout_seconds(const Arguments& arguments) {
  return arguments.quantity("--game-timeout", Dimension::kSeconds, 0.1, 86400).value_or(10);
}

WatchedProcess::WatchedProcess(std::span<const std::string> words, bool under_node, double timeout_seconds)
    : child_(watched_words(words, under_node, page_), page_, words.empty()), timeout_seconds_(timeout_seconds) {}

// A hang is timed by counting polls and not by the clock, so that Ctrl-Z or a sleeping laptop does not count as one.
bool WatchedProcess::wait() {
  if (child_.now_ns() >= next_poll_ns_ && stuck_seconds_ < timeout_seconds_) {
    next_poll_ns_ = child_.now_ns() + kHangPollPeriod;
    const CallSite& site = status().call_site;
    const std::tuple seen{site.callback.load(), site.tick.load(), site.seed.load()};
    const bool stuck = std::exchange(last_seen_, seen) == seen && std::get<0>(seen) != Callback::kNone;
    stuck_seconds_ = stuck ? stuck_seconds_ + to_seconds(kHangPollPeriod) : 0;
    if (interrupt_requested()) page_.contents().interrupted = true;
    if (stuck_seconds_ >= (interrupt_requested() ? kInterruptGraceSeconds : timeout_seconds_)) child_.kill();
  }
  return child_.wait_until(std::max(next_poll_ns_, child_.now_ns() + kMillisecond));
}

std::string WatchedProcess::failure() const {
  const CallSite& site = status().call_site;
  const std::string place = site.describe(site.callback);
  const std::string crash = crash_cause(child_.exit_code, child_.ending_signal);
  if (status().in_game && !crash.empty()) return fmt::format("the game crashed ({}) {}", crash, place);
  if (status().in_game && child_.ending_signal == 0) {
    const std::array<std::string, 3> exits{silent_exit_text(child_.exit_code), "called exit()", "called quick_exit()"};
    return fmt::format("the game {} {}", exits.at(static_cast<std::size_t>(status().exit_call.load())), place);
  }
  if (stuck_seconds_ >= timeout_seconds_)
    return fmt::format("the game hung (for over {} s, the --game-timeout) {}", timeout_seconds_, place);
  return fmt::format("the game's process {} {}, with no result, at seed {}",
                     child_.ending_signal != 0 ? "was killed by signal" : "exited with code",
                     child_.ending_signal != 0 ? child_.ending_signal : child_.exit_code, site.seed.load());
}

int run_watched(std::span<const std::string> words, const Arguments& arguments) {
  // A game that a debugger has stopped is not hung.
  WatchedProcess process(
      words, may_load_node_module(arguments),
      can_watch(arguments) ? game_timeout_seconds(arguments) : std::numeric_limits<double>::infinity());
  while (process.wait()) {
  }
  const ChildProcess& child = process.child();
  if (process.status().finished) return child.ending_signal != 0 ? 128 + child.ending_signal : child.exit_code;
  for (const std::string& path : arguments.values("--out")) AtomicFile::remove_drafts(path, child.id());
  stop_if_interrupted();
  throw OutsideError(process.failure() +
                     (process.status().in_single_run
                          ? how_to_repeat(single_run_command(arguments, process.status().call_site.seed))
                          : "; to debug it, add --in-process and run the same command in a debugger"));
}

}  // namespace netplay
