#include "cli/program.h"
#include "cli/worker/watched_process.h"
#include "cli/worker/worker.h"

int main(int argc, char** argv) {
  std::vector<std::string> words(argv + (argc > 0 ? 1 : 0), argv + argc);
  netplay::prepare_process();
  netplay::enable_watching();
  if (words.size() >= 2 && words[0] == netplay::kWatchedWord) {
    netplay::become_child();
    netplay::show_game_status(std::stoi(words[1]));
    words.erase(words.begin(), words.begin() + 2);
    if (words.empty()) netplay::run_worker();
  }
  const int code = netplay::run_program(words, netplay::system_console());
  netplay::game_status().finished = true;
  return code;
}
