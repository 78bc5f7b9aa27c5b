#include "cli/terminal/console.h"

#include "netem/os/alarm.h"

namespace netplay {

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

}  // namespace netplay
