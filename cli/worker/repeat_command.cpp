#include "cli/worker/worker.h"

#include "cli/loader/game_library.h"
#include "cli/options/scenario_flags.h"
#include "netem/os/files.h"
#include "netem/os/shell.h"
#include "netem/os/system.h"

namespace netplay {
namespace {

void add_differences(const Json& given, const Json& wanted, const std::string& path, std::vector<std::string>& sets) {
  if (given == wanted) return;
  if (!given.is_object() || !wanted.is_object()) {
    sets.push_back(path + "=" + as_typed(wanted));
    return;
  }
  for (const JsonMember& member : wanted.members())
    add_differences(given[member.key], member.value, path.empty() ? member.key : path + "." + member.key, sets);
}

/// Builds a command from `source`, `flags` and any --set that is needed. Empty unless loading it gives `wanted`.
std::optional<std::string> verified_command(const std::string& source, Arguments flags, const Json& wanted) {
  const auto load = [&] {
    return with_library_path(load_scenario({.scenario = source, .overrides = overrides_of(flags)}, game_finder(flags)));
  };
  try {
    add_differences(load(), wanted, "", flags.flags["--set"]);
    if (load() != wanted) return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
  return command_line_for(source, flags);
}

}  // namespace

Json with_library_path(const Scenario& scenario) {
  Json settings = scenario.resolved;
  if (const std::string& path = scenario.game.source.library_path; !path.empty())
    settings.slot("game").set("name", path);
  return settings;
}

std::string without_library_folders(std::string message, const Scenario& scenario, const Arguments& arguments) {
  const auto replace = [&](const std::string& from, const std::string& to) {
    for (std::size_t at = message.find(from); at != std::string::npos; at = message.find(from, at + to.size()))
      message.replace(at, from.size(), to);
  };
  std::vector<std::string> paths{scenario.game.source.library_path};
  for (const char* flag : {"--game", "--allow-game"})
    paths.insert(paths.end(), arguments.values(flag).begin(), arguments.values(flag).end());
  const std::string here = absolute_path("./", "");
  for (const std::string& path : paths) {
    if (!is_absolute_path(path)) continue;
    const std::string whole = absolute_path(path, "");
    const std::string nearby = whole.starts_with(here) ? "./" + whole.substr(here.size()) : shared_library_name(whole);
    replace(" " + shell_word(path), " " + shell_word(nearby));
    for (const char* before : {"=", "\"", " "}) replace(before + path, before + nearby);
  }
  return message;
}

std::string command_for_one_run(const Scenario& scenario, std::uint64_t seed, const Arguments& arguments) {
  Json wanted = with_library_path(scenario);
  wanted.set("seed", seed);
  wanted.set("repeat", 1);
  const std::string& library = wanted["game"]["name"].text();

  Arguments all = arguments;
  all.flags.erase("--repeat");
  all.flags["--seed"] = {std::to_string(seed)};
  Arguments fewest{.operands = {}, .flags = {{"--seed", {std::to_string(seed)}}}};
  fewest.flags["--game"] = {arguments.value("--game").value_or(library)};
  if (const auto timeout = arguments.value("--game-timeout")) fewest.flags["--game-timeout"] = {*timeout};
  std::vector<std::string> sources;
  for (const std::string& operand : arguments.operands) {
    const std::vector<std::string> files = is_folder(operand) ? json_files_in(operand) : std::vector{operand};
    sources.insert(sources.end(), files.begin(), files.end());
  }
  if (sources.empty()) sources.emplace_back();

  for (const Arguments& flags : {all, fewest}) {
    std::optional<std::string> shortest;
    for (const std::string& source : sources) {
      const std::optional<std::string> command = verified_command(source, flags, wanted);
      if (command && (!shortest || command->size() < shortest->size())) shortest = command;
    }
    if (shortest) return *shortest;
  }
  return command_with_scenario_text(shell_word(write_json_line(wanted))) + " --allow-game " + shell_word(library);
}

std::string single_run_command(const Arguments& arguments, std::uint64_t seed) {
  return repeating_command(arguments, seed) + (arguments.has("--realtime") ? " --realtime" : "");
}

}  // namespace netplay
