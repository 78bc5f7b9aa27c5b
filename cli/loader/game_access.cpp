#include "cli/loader/game_access.h"

#include <fmt/core.h>

#include "cli/formats/outputs.h"
#include "cli/loader/game_library.h"
#include "cli/worker/repeat_command.h"
#include "cli/worker/worker.h"
#include "harness/game/game_name.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr std::string_view kRunLogEnding = ".replay";

/// Callbacks cannot cross to another process.
bool fits_a_worker(const PlayOptions& options) {
  const auto* driver = options.driver.target<decltype(&run_in_virtual_time)>();
  return driver != nullptr && *driver == run_in_virtual_time && !options.match.tap && !options.match.carrier &&
         !options.match.world_listener;
}

std::string how_to_repeat(std::string_view command) {
  return fmt::format("; to repeat it (add --in-process under a debugger): {}", command);
}

}  // namespace

Flags game_flags() {
  const std::string heading = "Your own game";
  return {{"--allow-game", "LIBRARY", "Let a scenario or a log load this library; may repeat", heading, true},
          {"--game-timeout", "TIME", "How long one of its callbacks may take before it counts as hung (10s)", heading},
          {"--in-process", "", "Run it in this process with no crash guard, for a debugger", heading}};
}

GuardOptions guard_options(const Arguments& arguments) {
  GuardOptions options{.enabled = !arguments.has("--in-process")};
  options.timeout_seconds =
      arguments.quantity("--game-timeout", Dimension::kSeconds, 0.1, 86400).value_or(options.timeout_seconds);
  return options;
}

GameFinder game_finder(const Arguments& arguments) {
  std::vector<std::string> allowed;
  for (const char* flag : {"--game", "--allow-game"}) {
    allowed.insert(allowed.end(), arguments.values(flag).begin(), arguments.values(flag).end());
  }
  return [allowed, guard = guard_options(arguments)](const std::string& name,
                                                     const std::string& named_in) -> const netplay_game& {
    if (!names_a_library(name)) {
      try {
        return find_builtin_game(name, named_in);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}, or the path of a library, as in ./libmygame.so", error.what()));
      }
    }
    // A file can be named like a flag.
    const bool named_by_flag = named_in.starts_with("--") && !is_file(named_in);
    const auto is_it = [&](const std::string& path) { return same_file(path, name); };
    if (!named_by_flag && std::none_of(allowed.begin(), allowed.end(), is_it)) {
      throw InputError(
          fmt::format("loading a library runs its code, so only the command line can ask for it; if you "
                      "trust this one, add --allow-game {}",
                      printable(shell_word(name))));
    }
    return load_game_library(name, guard);
  };
}

std::vector<std::string_view> GamePlayer::recording_endings() { return {kRunLogEnding}; }

GamePlayer::GamePlayer(const Arguments& arguments, std::string lone_command)
    : arguments_(arguments), guard_(guard_options(arguments)), lone_command_(std::move(lone_command)) {}

Json GamePlayer::play(const Scenario& scenario, const PlayOptions& options) {
  const std::vector<std::string> paths = out_files(arguments_, kRunLogEnding);
  if (paths.empty()) return play_guarded(scenario, options, {});
  const std::scoped_lock lock(recording_);
  if (!log_) {
    for (const std::string& path : paths) log_files_.emplace_back(path);
    log_.emplace([this](std::string_view bytes) {
      for (AtomicFile& file : log_files_) file.write(bytes);
    });
  }
  return play_guarded(scenario, options, [this](std::string_view records) { log_->write(records); });
}

Json GamePlayer::play_guarded(const Scenario& scenario, const PlayOptions& options, const ByteSink& records) const {
  if (!is_loaded_game(*scenario.game.table)) return play_and_record(scenario, options, records);
  if (guard_.enabled && !lone_command_.empty() && scenario.repeat == 1) {
    const CrashGuard guard(guard_, {.after = how_to_repeat(lone_command_)});
    try {
      return play_and_record(scenario, options, records);
    } catch (const GameError& error) {
      throw OutsideError(error.what() + how_to_repeat(lone_command_));
    }
  }
  if (!guard_.enabled || !workers_enabled() || !fits_a_worker(options)) {
    const CrashGuard guard(guard_);
    return play_and_record(scenario, options, records);
  }
  try {
    return play_in_worker(scenario, options, guard_, records);
  } catch (const GameFailure& failure) {
    throw OutsideError(failure.what() + how_to_repeat(command_for_one_run(scenario, failure.seed, arguments_)));
  }
}

void GamePlayer::commit_recordings() {
  if (!log_) return;
  log_->finish();
  log_.reset();
  for (AtomicFile& file : log_files_) file.finish();
  for (AtomicFile& file : log_files_) file.commit();
  log_files_.clear();
}

}  // namespace netplay
