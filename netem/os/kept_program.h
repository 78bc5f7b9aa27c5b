#pragma once

#include <string>

#include "netem/os/event_loop.h"

namespace netplay {

/// A user's program, which runs under a keeper: a second netplay that ends it and all that it has started once a pipe
/// from here closes. So nothing is left running however this process ends.
class KeptProgram {
 public:
  /// The first word of a keeper's command line.
  static constexpr std::string_view kKeeperWord = "--as-keeper";
  /// The keeper's end of that pipe.
  static constexpr int kLifeline = 3;

  /// Its standard output and error replace these files. Throws OutsideError.
  KeptProgram(EventLoop& loop, std::vector<std::string> words, const std::string& out_path,
              const std::string& err_path);
  KeptProgram(const KeptProgram&) = delete;
  KeptProgram& operator=(const KeptProgram&) = delete;
  /// Ends it, and waits.
  ~KeptProgram();

  /// Writes to its standard input. Returns false, having taken nothing, while it has not read what came before.
  bool offer_input(std::string bytes);
  /// With SIGTERM, and after two seconds by force. Windows has only force.
  void start_ending() { lifeline_.reset(); }
  /// Such as "exited with code 1". Empty while it runs.
  const std::string& ending() const { return ending_; }

 private:
  EventLoop& loop_;
  Handle keeper_;
  Handle input_;
  Handle lifeline_;
  std::string unwritten_input_;
  uv_write_t writing_{};  ///< Has `data` while it is pending.
  std::string ending_;
};

/// The whole life of a keeper. Returns the program's exit code.
int keep_program(std::vector<std::string> words);
/// That code in words.
std::string ending_of_kept_program(int code);

}  // namespace netplay
