#pragma once

#include <atomic>
#include <functional>
#include <string>

namespace netplay {

/// Makes Ctrl-C and SIGTERM set `interrupt_flag` instead of ending the process, and makes a closed pipe a write error.
void prepare_process();
/// Set on Ctrl-C or SIGTERM. In a child process it points into the page that is shared with the parent.
extern std::atomic<bool>* interrupt_flag;
inline bool interrupt_requested() { return interrupt_flag->load(std::memory_order_relaxed); }  ///< Ctrl-C or SIGTERM.
/// Throws Interrupted if `interrupt_requested()` is true.
void stop_if_interrupted();

/// The variable's value, or "" if it is not set. netplay changes the environment only before it starts threads.
std::string environment_variable(const char* name);
/// On Linux, registers `handler` to run if the process calls quick_exit(). It does nothing on other systems.
void on_quick_exit(void (*handler)());

/// Writes all of the bytes. Returns 0, or a negative libuv error.
int write_all(int descriptor, std::string_view bytes);

enum class Output : std::uint8_t { kResults, kMessages };  ///< Standard output and standard error.
/// Writes UTF-8 to standard output (kResults) or error (kMessages), keeping its line ends. Returns libuv's status.
int print_to(Output output, std::string_view text);
/// Whether the output is a terminal that understands escape sequences.
bool is_terminal(Output output);

/// A ChildProcess calls this at startup. It then exits when its parent does, leaves Ctrl-C, hang-ups and crash reports
/// to the parent, and does not pass its channel to programs that it starts.
void become_child();
/// Runs `work` in a forked process and waits for it. `done` must be in a SharedPage. If the fork dies before it sets
/// `done`, this process ends in the same way. On a system without fork, `work` runs in this process.
void run_in_fork(const std::function<void()>& work, std::atomic<bool>& done);
/// In a child, waits for the parent's next line (it sends one at a time). Returns "" once the parent has gone.
std::string read_line_from_channel();

/// Sends standard output to standard error from now on, to keep a game's printing out of results. No effect on Windows.
void divert_output();

/// Redirects standard output to standard error until it is destroyed. On Windows, a child starts already redirected.
class OutputDiversion {
 public:
  OutputDiversion();
  OutputDiversion(const OutputDiversion&) = delete;
  OutputDiversion& operator=(const OutputDiversion&) = delete;
  ~OutputDiversion();

 private:
  int real_output_ = -1;  ///< A copy of the original standard output's descriptor, to restore it from.
};

}  // namespace netplay
