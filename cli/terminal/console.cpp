#include "cli/terminal/console.h"

#include <uv.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "netem/base/error.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

bool write_all(std::FILE* stream, std::string_view text) {
  return text.empty() || (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0);
}

}  // namespace

Console system_console() {
  const bool capable = environment_variable("TERM") != "dumb";
  return {.out =
              [](std::string_view text) {
                // A reader that has seen enough, as `head` has, is no failure.
                if (!write_all(stdout, text) && errno != EPIPE)
                  throw OutsideError(std::string("cannot write to standard output: ") + uv_strerror(-errno));
              },
          .err = [](std::string_view text) { write_all(stderr, text); },
          .colour = capable && uv_guess_handle(1) == UV_TTY && environment_variable("NO_COLOR").empty(),
          .err_is_terminal = capable && uv_guess_handle(2) == UV_TTY};
}

}  // namespace netplay
