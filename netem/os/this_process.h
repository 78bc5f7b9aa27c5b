#pragma once

#include <atomic>
#include <functional>
#include <string>

namespace netplay {

/// From now on Ctrl-C and SIGTERM set a flag in place of ending the process, and a closed pipe is a failed write.
void prepare_process();
/// A child's lies in the page that it shares with its parent.
extern std::atomic<bool>* interrupt_flag;
inline bool interrupt_requested() { return interrupt_flag->load(std::memory_order_relaxed); }
/// Throws Interrupted once one has been.
void stop_if_interrupted();

/// Empty if it is not set. The environment changes only before there are threads.
std::string environment_variable(const char* name);
/// As std::at_quick_exit, on the systems that have it.
void on_quick_exit(void (*handler)());

/// Returns libuv's status.
int write_all(int descriptor, std::string_view bytes);

enum class Output : std::uint8_t { kResults, kMessages };
/// To standard output or standard error, as UTF-8 with its line ends untouched. Returns libuv's status.
int print_to(Output output, std::string_view text);
/// Whether it is a terminal that reads escape sequences.
bool is_terminal(Output output);

/// For a ChildProcess: it ends with its parent, leaves Ctrl-C, hang-ups and crashes to the parent, and keeps its
/// channel from the programs that it starts.
void become_child();
/// Does the work in a copy of this process, which then sets `done`, in a shared page, and ends. If it ends sooner, this
/// process ends in the same way. A system that cannot copy a process does the work in this one.
void work_in_a_copy(const std::function<void()>& work, std::atomic<bool>& done);
/// Waits for a line from the parent, which sends one at a time. Empty once it has gone.
std::string read_line_from_channel();

/// Sends all that a game prints to standard error, from now on.
void divert_output();

/// The same, for as long as it lives.
class OutputDiversion {
 public:
  OutputDiversion();
  OutputDiversion(const OutputDiversion&) = delete;
  OutputDiversion& operator=(const OutputDiversion&) = delete;
  ~OutputDiversion();

 private:
  int real_output_ = -1;
};

}  // namespace netplay
