#include "cli/runtimes/runtimes.h"

#include "netem/os/files.h"
#include "netem/os/system.h"

namespace netplay {
namespace {

constexpr std::array<std::string_view, 3> kModuleEndings{".js", ".mjs", ".cjs"};

}  // namespace

bool is_node_module(std::string_view path) {
  return std::ranges::any_of(kModuleEndings, [&](std::string_view ending) { return path.ends_with(ending); });
}

bool mentions_node_module(std::string_view text) {
  for (std::size_t end = 0; end <= text.size(); ++end) {
    const bool ends_a_name = end == text.size() || std::string_view(",\"} ").find(text[end]) != std::string_view::npos;
    if (ends_a_name && is_node_module(text.substr(0, end))) return true;
  }
  return false;
}

std::vector<std::string> node_command() {
  const std::string node = find_on_path("node");
  if (node.empty()) {
    throw OutsideError(
        "a JavaScript game needs Node.js, and there is no `node` on the PATH; install version 20 or later from "
        "https://nodejs.org");
  }
  return {node, "--enable-source-maps", support_file("netplay-node.cjs"), support_file("netplay.node"), program_path()};
}

}  // namespace netplay
