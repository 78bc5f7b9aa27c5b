// Plays scenarios on a game that is linked into the caller, so that a test can assert on the figures.
//
//   const netplay_game* game = netplay_game_entry(NETPLAY_GAME_VERSION);
//   const auto result = netplay::Playtest(*game).set("link.loss", "5%").run();
//   EXPECT_LT(result.figure("prediction_error.p99"), 0.05);
//
// The game runs on the calling thread, with no crash guard. This header needs C++17.
#ifndef NETPLAY_PLAYTEST_H
#define NETPLAY_PLAYTEST_H

#include <netplay/game.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace netplay {

/// Thrown for a wrong setting, file, rule or name, or a game that broke the rules of game.h. The message says which.
class PlaytestError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class PlaytestResult {  ///< The figures and the verdict that `Playtest::run` returns.
 public:
  /// False if an expectation fails, or an unaccepted finding shows a broken game (with no expectations, a desync only).
  bool passed() const;
  /// One line for each failing finding, and one for each failing expectation with the value that was measured.
  std::vector<std::string> failures() const;
  /// Returns one measured number by its name in a rule, such as "inputs_lost" or "view_lag.p99", in the metric's unit.
  /// With the prefix "worst_client." it is the worst value of any client: the lowest for hits_confirmed and game_speed,
  /// and the highest for the rest. Returns NaN if it could not be measured. Throws PlaytestError for an unknown name.
  double figure(const std::string& name) const;
  /// The whole result, as `netplay --json` prints it.
  std::string json() const;

 private:
  friend class Playtest;
  struct Data;  ///< The measurements and the verdict.
  explicit PlaytestResult(std::shared_ptr<const Data> data);

  std::shared_ptr<const Data> data_;
};

/// A game and a scenario. Mistakes in either are thrown by `run` and `check`, as PlaytestError.
class Playtest {
 public:
  /// `game` must outlive this object. It is played even if the scenario names another game; no library is ever loaded.
  explicit Playtest(const netplay_game& game);

  /// Starts from a scenario file or a built-in scenario, in place of the defaults.
  Playtest& scenario(const std::string& file_or_name);
  /// Changes one setting, as `--set path=value` does.
  Playtest& set(const std::string& path, const std::string& value);
  /// Adds an expectation, as `--expect rule` does.
  Playtest& expect(const std::string& rule);

  PlaytestResult run() const;  ///< Plays the scenario on the game, and returns the measurements.
  /// Tests the game as `netplay check --game` does. Returns the first fault (never a warning), or "". It calls `srand`.
  std::string check() const;

 private:
  struct Data;   ///< The game, the scenario, and the changes and rules that were added.
  Data& edit();  ///< Replaces `data_` with a copy to change, so that copies of this object are not affected.

  std::shared_ptr<const Data> data_;
};

}  // namespace netplay

#endif
