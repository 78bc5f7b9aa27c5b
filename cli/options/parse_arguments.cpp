// Only this file includes CLI11, which is slow to compile.

#include <CLI/CLI.hpp>

#include "cli/options/command.h"
#include "cli/terminal/text_table.h"
#include "netem/base/error.h"
#include "netem/os/system.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

void declare_flags(CLI::App& app, const Command& command) {
  app.set_help_flag();
  app.allow_extras();
  for (const Flag& flag : flags_of(command)) {
    const std::string names = flag.alias.empty() ? flag.name : flag.name + "," + flag.alias;
    (flag.value.empty() ? app.add_flag(names)->disable_flag_override() : app.add_option(names))->take_all();
  }
}

[[noreturn]] void refuse_flag(const Command& command, const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  if (name == "--latency")
    throw InputError("--latency is ambiguous; use --delay for one way, or --rtt for the round trip");
  throw InputError("{} is not a flag of netplay {}; {}", quote(name), command.name,
                   suggest(name, to_strings(flags_of(command), &Flag::name),
                           fmt::format("`netplay {} --help` lists them", command.name)));
}

void read_flags(const CLI::App& app, const Command& command, Arguments& arguments) {
  const std::vector<const CLI::Option*> options = app.get_options();  // In the order of `declare_flags`.
  auto next_option = options.begin();
  for (const Flag& flag : flags_of(command)) {
    const CLI::Option* option = *next_option++;
    if (option->count() == 0) continue;
    std::vector<std::string>& values = arguments.flags[flag.name];
    if (flag.value.empty()) continue;
    values = option->results();
    if (values.size() > 1 && !flag.repeats) throw InputError("{} is given twice; keep one", flag.name);
    for (const std::string& value : values)
      if (value.starts_with("--"))
        throw InputError("{} needs a value ({}), but {} follows it", flag.name, flag.value, quote(value));
  }
}

void check_operand_count(const Command& command, const std::vector<std::string>& operands) {
  const std::string& syntax = command.operands;
  const std::string usage = fmt::format("usage: netplay {} {}", command.name, syntax.empty() ? "[flags]" : syntax);
  const std::size_t count = syntax.empty() ? 0 : split(syntax, ' ').size();
  if (operands.size() < count && !syntax.starts_with('[')) throw InputError("an argument is missing; " + usage);
  if (operands.size() > count && syntax.find("...") == std::string::npos)
    throw InputError("{} is one argument too many; {}", quote(operands[count]), usage);
}

}  // namespace

Arguments parse_arguments(const Command& command, std::span<const std::string> words) {
  CLI::App app;
  declare_flags(app, command);
  const auto end_of_flags = std::ranges::find(words, "--");
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(end_of_flags), words.rend()));
  } catch (const CLI::ParseError& error) {
    const std::string message = error.what();
    const bool lacks_value = message.find("required") != std::string::npos;
    throw InputError(printable(lacks_value ? message.substr(0, message.find(':')) + " needs a value" : message));
  }
  Arguments arguments;
  const auto add_operands = [&](const std::string& word) {
    std::ranges::move(expand_wildcards(word), std::back_inserter(arguments.operands));
  };
  for (const std::string& word : app.remaining()) {
    if (word.size() > 1 && word[0] == '-') refuse_flag(command, word);
    add_operands(word);
  }
  if (end_of_flags != words.end()) std::for_each(end_of_flags + 1, words.end(), add_operands);
  read_flags(app, command, arguments);
  if (arguments.has("--help") || arguments.has("--version")) return arguments;
  check_operand_count(command, arguments.operands);
  return arguments;
}

}  // namespace netplay
