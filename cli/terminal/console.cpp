#include "cli/terminal/console.h"

#include <uv.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "netem/base/error.h"

namespace netplay {
namespace {

std::atomic<bool> interrupted{false};

extern "C" void note_interrupt(int signal_number) {
  // A second Ctrl-C is for whatever did not answer the first.
  if (interrupted.exchange(true) && signal_number == SIGINT) std::_Exit(130);
}

bool write_all(std::FILE* stream, std::string_view text) {
  return text.empty() || (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0);
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): read before any thread starts.
  return value == nullptr ? "" : value;
}

}  // namespace

Console system_console() {
  const bool capable = environment("TERM") != "dumb";
  return {.out =
              [](std::string_view text) {
                if (!write_all(stdout, text))
                  throw OutsideError(std::string("cannot write to standard output: ") + uv_strerror(-errno));
              },
          .err = [](std::string_view text) { write_all(stderr, text); },
          .colour = capable && uv_guess_handle(1) == UV_TTY && environment("NO_COLOR").empty(),
          .err_is_terminal = capable && uv_guess_handle(2) == UV_TTY};
}

void catch_signals() {
  static_cast<void>(std::signal(SIGINT, note_interrupt));
  static_cast<void>(std::signal(SIGTERM, note_interrupt));
#ifdef SIGPIPE
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
#endif
}

bool interrupt_requested() { return interrupted.load(std::memory_order_relaxed); }

void stop_if_interrupted() {
  if (interrupt_requested()) throw Interrupted();
}

}  // namespace netplay
