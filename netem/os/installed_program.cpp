#include "netem/os/installed_program.h"

#include <csignal>

#include "netem/os/child_process.h"
#include "netem/os/files.h"
#include "netem/os/system.h"
#include "netem/os/this_process.h"

namespace netplay {

bool may_be_launcher(const std::string& path, std::string_view command) {
  const std::string real = real_path(path);
  return !lower_case(file_name_of(real)).starts_with(command) || size_of_file(real) < kSystem.max_launcher_bytes;
}

std::string output_of_program(const std::vector<std::string>& words) {
  EventLoop loop;
  ChildPipe output;
  ChildPipe errors;
  std::array streams{uv_stdio_container_t{UV_IGNORE, {}}, output.open(loop, false), errors.open(loop, false)};
  std::optional<std::int64_t> exit_code;
  const auto note_end = [](uv_process_t* ended, std::int64_t code, int signal) {
    *static_cast<std::optional<std::int64_t>*>(ended->data) = signal != 0 ? 128 + signal : code;
  };
  const std::string command = printable(join(words, " "));
  const Handle process(new uv_any_handle());
  check_uv(spawn(loop, process->process, words, streams, note_end), "run " + command);
  process->handle.data = &exit_code;
  output.start_reading();
  errors.start_reading();
  while (!exit_code || ((output.handle || errors.handle) && !interrupt_requested())) {
    if (interrupt_requested() && !exit_code) uv_process_kill(&process->process, SIGKILL);
    loop.serve_until(loop.now_ns() + 50 * kMillisecond);
  }
  stop_if_interrupted();
  if (exit_code == 0) return output.text;
  std::string message = fmt::format("`{}` failed with exit code {}", command, *exit_code);
  for (const std::string_view line : split(errors.text, '\n'))
    if (!trim(line).empty()) message += "\n  " + printable(trim(line));
  throw OutsideError(message);
}

}  // namespace netplay
