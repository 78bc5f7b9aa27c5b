#include "cli/runtimes/runtimes.h"

#include "netem/os/files.h"
#include "netem/os/installed_program.h"
#include "netem/os/system.h"

namespace netplay {
namespace {

constexpr std::array<std::string_view, 3> kModuleExtensions{".js", ".mjs", ".cjs"};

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

}  // namespace

bool is_node_module(std::string_view path) {
  return std::ranges::any_of(kModuleExtensions, [&](std::string_view extension) { return path.ends_with(extension); });
}

bool mentions_node_module(std::string_view text) {
  for (std::size_t end = 0; end <= text.size(); ++end) {
    const bool ends_a_name = end == text.size() || std::string_view(",\"} ").find(text[end]) != std::string_view::npos;
    if (ends_a_name && is_node_module(text.substr(0, end))) return true;
  }
  return false;
}

std::vector<std::string> node_command() {
  static const std::string node = find_node();
  return {node, "--enable-source-maps", support_file("netplay-node.cjs"), support_file("netplay.node"), program_path()};
}

}  // namespace netplay
