#include "cli/loader/game_guard.h"

#include <cstdlib>
#include <mutex>

#include "cli/runtimes/runtimes.h"
#include "netem/os/child_process.h"
#include "netem/os/this_process.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

static_assert(sizeof(GameStatus) <= sizeof(SharedPage::Contents::bytes));
GameStatus private_status;
GameStatus* current_status = &private_status;
std::mutex game_mutex;

class GameGuard {
 public:
  GameGuard() {
    watched_call_site = &game_status().call_site;
    game_status().in_game = true;
  }
  ~GameGuard() {
    game_status().in_game = false;
    watched_call_site = nullptr;
  }

 private:
  std::scoped_lock<std::mutex> one_thread_{game_mutex};
  OutputDiversion diversion_;
};

}  // namespace

GameStatus& game_status() { return *current_status; }

void share_game_status(int page_descriptor) {
  // It is never freed, since a game may still run as the process ends.
  static const SharedPage* const page = new SharedPage(page_descriptor);
  current_status = reinterpret_cast<GameStatus*>(page->contents().bytes.data());
  interrupt_flag = &page->contents().interrupted;
  static_cast<void>(std::atexit([] { game_status().exit_call = GameStatus::ExitCall::kExit; }));
  on_quick_exit([] { game_status().exit_call = GameStatus::ExitCall::kQuickExit; });
}

bool is_watched() { return current_status != &private_status; }

void guard_loaded_game(const std::function<void()>& work) {
  const GameGuard guard;
  try {
    work();
  } catch (const GameError& error) {
    std::string lines;
    for (const std::string_view line : split(error.stack, '\n'))
      if (!trim(line).empty()) lines += printable(line) + '\n';
    print_to(Output::kMessages, lines);
    throw;
  }
}

void enter_loaded_game(const std::function<void()>& work) {
  if (watched_call_site != nullptr) {
    work();
    return;
  }
  const auto work_to_the_end = [&] {
    watched_call_site = &game_status().call_site;
    deferred_game_error = nullptr;
    work();
    if (deferred_game_error) std::rethrow_exception(deferred_game_error);
  };
  guard_loaded_game([&] { node_thread.run ? node_thread.run(work_to_the_end) : work_to_the_end(); });
}

}  // namespace netplay
