#pragma once

#include <string>

namespace netplay {

/// From now on Ctrl-C and SIGTERM set a flag in place of ending the process, and a closed pipe is a failed write.
void prepare_process();
bool interrupt_requested();
/// Throws Interrupted once one has been.
void stop_if_interrupted();

/// Empty if it is not set. The environment changes only before there are threads.
std::string environment_variable(const char* name);

/// For a ChildProcess: it ends with its parent, leaves Ctrl-C, hang-ups and crashes to the parent, and keeps its
/// channel from the programs that it starts.
void become_child();
/// Whether all the bytes were written to the parent.
bool write_to_channel(std::string_view bytes);
/// Waits for a line from the parent, which sends one at a time. Empty once it has gone.
std::string read_line_from_channel();

/// Sends all that is printed to standard error, from now on.
void divert_output();

/// The same, for as long as it lives.
class OutputDiversion {
 public:
  OutputDiversion();
  OutputDiversion(const OutputDiversion&) = delete;
  OutputDiversion& operator=(const OutputDiversion&) = delete;
  ~OutputDiversion();

 private:
  int real_output_;
};

}  // namespace netplay
