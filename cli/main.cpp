#include "cli/options/command.h"
#include "cli/worker/worker.h"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + (argc > 0 ? 1 : 0), argv + argc);
  if (words.size() == 1 && words[0] == netplay::kWorkerWord) netplay::run_worker();
  netplay::enable_workers();
  netplay::catch_signals();
  return netplay::run_program(words, netplay::system_console());
}
