#include "cli/program.h"

#include "cli/runtimes/runtimes.h"
#include "cli/terminal/text_table.h"
#include "cli/worker/worker.h"
#include "harness/result/parts.h"
#include "harness/scenario/builtin.h"
#include "netem/os/event_loop.h"
#include "netem/os/files.h"
#include "netem/os/program_clock.h"
#include "netem/os/supervised_program.h"

namespace netplay {
namespace {

/// Throws InputError if the first word is not a scenario, but is a preset or looks like a misspelled command.
void refuse_mistyped_command(const std::string& word) {
  if (word.starts_with('-') || is_file(word) || is_folder(word) || find_builtin(Builtin::kScenario, word)) return;
  if (find_builtin(Builtin::kPreset, word)) throw InputError("{0} is a preset; write --preset {0}", word);
  const std::vector<std::string> names = to_strings(commands(), &Command::name);
  if (nearest_name(word, names) != nullptr)
    throw InputError("{} is not a command or a scenario; {}", quote(word), suggest(word, names));
}

std::string help_text(const Command& command) {
  const bool is_default = command.name == commands()[0].name;
  std::string text =
      fmt::format("{}\n\nUsage: netplay {} {}{}[flags]\n", command.summary, is_default ? "[run]" : command.name,
                  command.operands, command.operands.empty() ? "" : " ");
  if (is_default) {
    text += "       netplay COMMAND [flags]\n\nCommands, each with its own --help:\n";
    for (const Command& other : std::span(commands()).subspan(1))
      text += fmt::format("  {:<12}{}\n", other.name, other.summary);
  }
  Named<std::string> sections;
  for (const Flag& flag : flags_of(command)) {
    const std::string names = flag.name + (flag.alias.empty() ? "" : ", " + flag.alias) + " " + flag.value;
    sections.slot(flag.heading) += wrap_words(flag.help, fmt::format("  {:<25} ", names));
  }
  for (const auto& [heading, lines] : sections) text += fmt::format("\n{}:\n{}", heading, lines);
  text += "\nExamples:\n";
  for (const std::string_view line : split(command.examples, '\n')) text += fmt::format("  {}\n", line);
  if (is_default)
    text += "\nExit codes: 0 passed, 1 an expectation failed, 2 bad input, 3 something else failed, 130 interrupted\n";
  return text;
}

int dispatch(std::span<const std::string> words, const Console& console) {
  if (!words.empty() && words[0] == "help") {
    console.out(help_text(find_command(words.size() > 1 ? words[1] : "").value_or(commands()[0])));
    return kExitPassed;
  }
  const std::optional<Command> named = words.empty() ? std::nullopt : find_command(words[0]);
  if (!named && !words.empty()) refuse_mistyped_command(words[0]);
  const Command command = named ? *named : *find_command("run");
  const Arguments arguments = parse_arguments(command, words.subspan(named ? 1 : 0));
  if (!arguments.has("--help") && !arguments.has("--version")) {
    game_timeout_seconds(arguments);  // Validates --game-timeout, even if no game is loaded.
    return needs_watched_process(arguments) ? run_watched(words, arguments) : command.run(arguments, console);
  }
  console.out(arguments.has("--help") ? help_text(command) : fmt::format("netplay {}\n", netplay_version()));
  return kExitPassed;
}

Console system_console() {
  const bool capable = environment_variable("TERM") != "dumb";
  return {.out =
              [](std::string_view text) {
                // A closed pipe, as in `netplay | head`, is not an error.
                if (const int status = print_to(Output::kResults, text); status != UV_EPIPE)
                  check_uv(status, "write to standard output");
              },
          .err = [](std::string_view text) { print_to(Output::kMessages, text); },
          .colour = capable && is_terminal(Output::kResults) && environment_variable("NO_COLOR").empty(),
          .err_is_terminal = capable && is_terminal(Output::kMessages)};
}

}  // namespace

int run_program(std::span<const std::string> words, const Console& console) {
  const auto fail = [&](int code, std::string_view message) {
    console.err(fmt::format("netplay: {}\n", message));
    return code;
  };
  try {
    return dispatch(words, console);
  } catch (const InputError& error) {
    return fail(kExitBadInput, error.what());
  } catch (const OutsideError& error) {
    return fail(kExitOutsideFailure, error.what());
  } catch (const ClockEscape& error) {
    return fail(kExitOutsideFailure, error.what());
  } catch (const Interrupted& error) {
    return fail(kExitInterrupted, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kExitOutsideFailure, "out of memory");
  } catch (const std::exception& error) {
    return fail(kExitOutsideFailure,
                fmt::format("a fault in netplay itself, so no figures are given: {}", error.what()));
  }
}

int run_process(std::vector<std::string> words) {
  prepare_process();
  if (words.size() >= 2 && words[0] == SupervisedProgram::kSupervisorFlag)
    return run_supervisor({words.begin() + 1, words.end()});
  enable_watching();
  if (words.size() >= 2 && words[0] == kWatchedWord) {
    become_child();
    prepare_for_dotnet();
    share_game_status(std::stoi(words[1]));
    words.erase(words.begin(), words.begin() + 2);
    if (words.empty()) run_worker();
  }
  const int code = run_program(words, system_console());
  game_status().finished = true;
  return code;
}

}  // namespace netplay
