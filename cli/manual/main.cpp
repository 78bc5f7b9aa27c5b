// Runs during the build. It writes the man page, the shell completions and the manual's tables into a folder.

#include <cstdio>

#include "cli/phrases/listings.h"
#include "cli/phrases/units.h"
#include "cli/program.h"
#include "cli/terminal/text_table.h"
#include "harness/result/parts.h"
#include "netem/os/atomic_file.h"
#include "netem/os/shell.h"

namespace netplay {
namespace {

Flags flags_with_help(const Command& command) {
  return joined_flags({command.flags, {{"--help", "", "Show the help"}}});
}

std::string replaced(std::string_view text, std::initializer_list<std::pair<char, std::string_view>> escapes) {
  std::string result;
  for (const char letter : text) {
    const auto* found = std::ranges::find_if(escapes, [&](auto pair) { return pair.first == letter; });
    result += found == escapes.end() ? std::string_view(&letter, 1) : found->second;
  }
  return result;
}

/// The mark in front keeps a line that starts with a dot from being a request.
std::string roff(std::string_view text) {
  return "\\&" + replaced(text, {{'\\', "\\e"}, {'-', "\\-"}, {'\'', "\\(aq"}});
}

std::string man_section(const Command& command) {
  std::string text =
      fmt::format(".SS netplay {} {}\n{}\n", command.name, roff(command.operands), roff(command.summary));
  const Flags& run_flags = commands()[0].flags;
  std::vector<std::string> shared;
  for (const Flag& flag : command.flags) {
    const auto same = [&](const Flag& other) { return other.name == flag.name && other.help == flag.help; };
    if (&command != commands().data() && std::ranges::any_of(run_flags, same)) {
      shared.push_back(flag.name);
      continue;
    }
    text +=
        fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(flag.name + (flag.alias.empty() ? "" : ", " + flag.alias)),
                    roff(flag.value), roff(flag.help));
  }
  if (!shared.empty()) text += fmt::format(".PP\nAs for run: {}.\n", roff(join(shared, ", ")));
  text += ".PP\nExamples:\n";
  for (const std::string_view line : split(command.examples, '\n')) text += fmt::format(".IP\n{}\n", roff(line));
  return text;
}

std::string man_page() {
  std::string text = fmt::format(R"(.TH NETPLAY 1 "" "netplay {}" "User Commands"
.nh
.ad l
.SH NAME
netplay \- playtest netcode with bots over a simulated link
.SH SYNOPSIS
.B netplay
[\fICOMMAND\fR] [\fIOPERAND\fR...] [\fIFLAG\fR...]
.SH DESCRIPTION
netplay runs a host and bot clients over simulated links, and measures prediction, interpolation and traffic.
With no command it does \fBrun\fR.
Results go to standard output; progress, warnings and errors go to standard error.
.SH COMMANDS
)",
                                 netplay_version());
  for (const Command& command : commands()) text += man_section(command);
  text += ".SH EXIT STATUS\n";
  for (const auto& [code, meaning] : {std::pair{kExitPassed, "Done, and every expectation holds."},
                                      {kExitFailed, "An expectation or a check failed."},
                                      {kExitBadInput, "Bad input. Nothing was run or written."},
                                      {kExitOutsideFailure, "Something else failed: a write, a socket or the game."},
                                      {kExitInterrupted, "Interrupted."}}) {
    text += fmt::format(".TP\n{}\n{}\n", code, meaning);
  }
  return text + ".SH SEE ALSO\nThe manual, in share/doc/netplay under the folder that netplay is installed in.\n";
}

std::string bash_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : commands()) {
    const std::vector<std::string> flags = to_strings(flags_with_help(command), &Flag::name);
    const std::string line = fmt::format("flags='{}' ;;\n", join(flags, " "));
    // The first command is the default, so its case comes last and matches anything.
    cases = fmt::format("    {}) {}{}", names.empty() ? "*" : command.name, line, cases);
    names += (names.empty() ? "" : " ") + command.name;
  }
  return fmt::format(R"(# shellcheck shell=bash
_netplay() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} flags
  case ${{COMP_WORDS[1]}} in
{}  esac
  COMPREPLY=()
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$word")
  elif ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W '{}' -- "$word"; compgen -f -- "$word")
  fi
}}
complete -o default -o filenames -F _netplay netplay
)",
                     cases, names);
}

std::string zsh_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : commands()) {
    std::string flags;
    for (const Flag& flag : flags_with_help(command)) {
      flags += "\n      " + shell_word(fmt::format("{}{}[{}]{}", flag.repeats ? "*" : "", flag.name,
                                                   replaced(flag.help, {{'[', "\\["}, {']', "\\]"}}),
                                                   flag.value.empty() ? "" : ":value:_files"));
    }
    cases = fmt::format("  {})\n    flags=({})\n    ;;\n{}", names.empty() ? "*" : command.name, flags, cases);
    names += "\n  " + shell_word(command.name + ":" + command.summary);
  }
  return fmt::format(R"(#compdef netplay
local -a flags names=({})
case $words[2] in
{}esac
((CURRENT == 2)) && [[ $PREFIX != -* ]] && _describe command names
_arguments $flags '*:file:_files'
)",
                     names, cases);
}

std::string tables_page() {
  std::string text =
      "# Every name\n\nThe build writes this page from the program's own tables. `netplay list` prints each, and "
      "`netplay explain NAME` one row.\n";
  for (const Listing& listing : listings()) {
    const Json rows = listing.rows();
    std::string head = "|";
    std::string rule = "|";
    for (const JsonMember& column : rows.items().at(0).members()) {
      head += " " + column.key + " |";
      rule += "---|";
    }
    text += fmt::format("\n## {}\n\n{}\n\n{}\n{}\n", listing.name, listing.use, head, rule);
    for (const Json& row : rows.items()) {
      for (const auto& [key, value] : row.members())
        text += fmt::format("| {0}{1}{0} ", key == "name" ? "`" : "", value.is_null() ? "" : setting_text(value));
      text += "|\n";
    }
  }
  return text;
}

}  // namespace
}  // namespace netplay

int main(int argc, char** argv) {
  if (argc != 2) {
    static_cast<void>(std::fputs("name the folder to write to\n", stderr));
    return netplay::kExitBadInput;
  }
  for (const auto& [name, text] : {std::pair{"netplay.1", netplay::man_page()},
                                   {"netplay.bash", netplay::bash_completion()},
                                   {"_netplay", netplay::zsh_completion()},
                                   {"tables.md", netplay::tables_page()}}) {
    netplay::write_file(fmt::format("{}/{}", argv[1], name), text);
  }
}
