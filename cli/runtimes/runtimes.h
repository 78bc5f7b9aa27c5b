#pragma once

#include "cli/runtimes/bridge.h"

namespace netplay {

/// Starts .NET in this process if needed, and loads a game's assembly, which is never unloaded. Throws InputError if
/// the file is not a game, and OutsideError if .NET cannot be found or started.
const netplay_game& open_assembly(const std::string& path);
/// Sets the .NET options that are read only from environment variables. Call it before the process starts any thread.
void prepare_for_dotnet();

// Node cannot be loaded into a program, so netplay is also built as an addon that Node loads.

inline bool is_node_module(std::string_view path) {
  return path.ends_with(".js") || path.ends_with(".mjs") || path.ends_with(".cjs");
}

/// Access to Node's JavaScript thread. Both functions are empty unless netplay is running as a Node addon.
struct NodeThread {
  /// Runs `work` on the JavaScript thread, and waits for it to finish.
  std::function<void(const std::function<void()>& work)> run;
  /// Imports a game's module, which is never unloaded. It must not be called from inside `run`.
  std::function<const netplay_game&(const std::string& path)> open_module;
};
inline NodeThread node_thread;  ///< Set by netplay's Node addon, and otherwise empty.

}  // namespace netplay
