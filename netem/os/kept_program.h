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

  /// Its standard output and error replace these files. Throws OutsideError.
  KeptProgram(EventLoop& loop, std::vector<std::string> words, const std::string& out_path,
              const std::string& err_path);
  KeptProgram(const KeptProgram&) = delete;
  KeptProgram& operator=(const KeptProgram&) = delete;
  /// Ends it, and waits.
  ~KeptProgram();

  /// Writes to its standard input. Returns false, having taken nothing, while it has not read what came before.
  bool offer_input(std::string_view bytes);
  /// With SIGTERM, and after two seconds by force.
  void start_ending() { lifeline_ = {}; }
  /// Once it has ended. As in a shell, a signal gives 128 plus its number.
  std::optional<int> exit_code() const { return exit_code_; }

 private:
  struct Closer {
    void operator()(const int* descriptor) const;
  };
  using Descriptor = std::unique_ptr<int, Closer>;

  EventLoop& loop_;
  Handle keeper_;
  Descriptor input_;
  Descriptor lifeline_;
  std::string unwritten_input_;
  std::optional<int> exit_code_;
};

/// The whole life of a keeper. Returns the program's exit code.
int keep_program(std::vector<std::string> words);

}  // namespace netplay
