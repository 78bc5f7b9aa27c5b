#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/runtimes/bridge.h"

namespace netplay {

/// Starts .NET in this process if need be, and loads an assembly for good. Throws InputError for a file that is no
/// game, and OutsideError if .NET cannot be had.
const netplay_game& open_assembly(const std::string& path);
/// For a watched process, before it has threads: sets what .NET reads only from the environment.
void prepare_for_dotnet();

// Node cannot be loaded into a program, so netplay is also built as an addon that Node loads.

bool is_node_module(std::string_view path);
/// Whether one is named anywhere in a flag's value.
bool mentions_node_module(std::string_view text);
/// The words that start this program under Node. Throws OutsideError.
std::vector<std::string> node_command();

/// Set under Node alone.
struct NodeThread {
  /// Does some work on the one thread that may call JavaScript, and waits for it.
  std::function<void(const std::function<void()>& work)> run;
  /// Imports a module for good. It cannot be called from `run`.
  std::function<const netplay_game&(const std::string& path)> open_module;
};
inline NodeThread node_thread;

}  // namespace netplay
