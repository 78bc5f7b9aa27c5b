#include "cli/loader/game_guard.h"

#include <cstdlib>
#include <mutex>

#include "netem/os/child_process.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

static_assert(sizeof(GameStatus) <= SharedPage::kBytes);
GameStatus unseen_status;
GameStatus* present_status = &unseen_status;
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

GameStatus& game_status() { return *present_status; }

void show_game_status(int page_descriptor) {
  // It is never freed, since a game may still run as the process ends.
  static const SharedPage* const page = new SharedPage(page_descriptor);
  present_status = static_cast<GameStatus*>(page->bytes());
  static_cast<void>(std::atexit([] { game_status().exit_call = GameStatus::ExitCall::kExit; }));
  static_cast<void>(std::at_quick_exit([] { game_status().exit_call = GameStatus::ExitCall::kQuickExit; }));
}

bool is_watched() { return present_status != &unseen_status; }

std::shared_ptr<void> guard_loaded_game() {
  return watched_call_site != nullptr ? nullptr : std::make_shared<GameGuard>();
}

}  // namespace netplay
