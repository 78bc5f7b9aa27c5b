#pragma once

#include "cli/options/live_flags.h"
#include "cli/options/scenario_flags.h"
#include "cli/phrases/story.h"
#include "netem/os/files.h"
#include "netem/os/shell.h"

namespace netplay {

/// The `netplay inspect` command for the worst moment of a run that was played from `source` with these flags. It is
/// empty if the run has no such moment.
inline std::string inspect_hint(const RunResult& run, const std::string& source, Arguments arguments) {
  const std::optional<MomentPlace> place = run.worst_place();
  if (!place) return "";
  if (const std::optional<std::string> logs = arguments.value("--logs")) {
    const std::string of_seed = fmt::format("run-{}", run.runs.empty() ? 1 : place->seed - run.runs.front().seed + 1);
    return "netplay inspect " + shell_word(run.has_multiple_seeds ? path_in(*logs, of_seed) : *logs) +
           inspect_flags(*place, false);
  }
  if (!run.repeats().value_or(true))
    return run.live ? "this run does not repeat, so add --logs FOLDER to record the next one for netplay inspect" : "";
  if (run.phase) arguments.flags["--phase"] = {run.phase->name};
  arguments.flags.erase("--seed");
  arguments.flags.erase("--repeat");
  return command_line_for(source, arguments, inspect_flags(*place, true), "netplay inspect", live_flags());
}

}  // namespace netplay
