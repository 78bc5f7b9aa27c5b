#pragma once

#include "harness/load/load.h"
#include "harness/load/overlaps.h"
#include "harness/play/play.h"
#include "harness/result/result.h"

namespace netplay {

/// What the user asked `netplay sweep` to do.
struct SweepPlan {
  ScenarioSources sources;  ///< The base scenario and its overrides. Each cell adds its axes' values to them.
  std::vector<Axis> axes{};
  /// The metric to minimize. If it is empty, that is usually the host's bandwidth, and costs within 5% count as equal.
  std::string minimize{};
  std::string quality{};  ///< The metric to weigh against bandwidth. If it is empty, netplay chooses one.
  std::optional<double> concurrent_players{};  ///< --ccu, for the estimate of monthly traffic.
  std::optional<double> price_per_gb{};        ///< The price of one GB that the host sends.
  bool timing = false;                         ///< Whether to measure CPU time (--timing).
  /// With --repeat auto, a cell with an uncertain verdict is played again with twice as many seeds, up to this limit.
  std::optional<std::uint32_t> max_seeds{};
  /// Validates each cell's scenario before any cell is played. It may throw InputError.
  std::function<void(const Scenario&)> check_cell{};
  /// Any other input that all shards must have in common, such as a real game's command lines.
  std::string extra_digest_input{};
  std::optional<Clock> clock{};  ///< The clock that a real game is played on. Empty for a simulated one.
};

using PlaySeeds = std::function<RunResult(const Scenario&, const SeedPlan&)>;
using SeedLimit = std::optional<std::uint32_t>;  ///< If it has a value, a cell is cut short after that many seeds.

/// Every combination (cell) of a sweep's values, validated. Cells are numbered so that the last axis changes fastest,
/// and --across axes come last.
class Grid {
 public:
  /// Loads and validates every cell. Throws InputError. `on_cell` is called before each cell, and may throw to stop.
  Grid(SweepPlan plan, GameFinder find_game, const std::function<void()>& on_cell);

  std::size_t cell_count() const { return cells_.size(); }
  const SweepDefinition& definition() const { return definition_; }  ///< The axes, cost metric and base scenario.
  const std::vector<std::string>& files() const { return files_; }   ///< Every file that the cells' scenarios read.
  const std::vector<std::string>& warnings() const { return warnings_; }  ///< From loading the cells' scenarios.
  /// True with --minimize or --quality, because those may name a `worst_client.` figure.
  bool needs_client_figures() const { return !plan_.minimize.empty() || !plan_.quality.empty(); }
  /// A rough, relative estimate of how long the cell takes to play. It is 0 for a cell that is skipped.
  double effort(std::size_t cell) const { return cells_[cell].effort; }

  double client_count(std::size_t cell) const { return cells_[cell].client_count; }  ///< In all of its phases.
  /// Whether cells that cannot change the recommendation are cut short. That needs something to choose.
  bool cuts_short() const;

  /// Plays a cell's seeds, up to the `limit`, and summarizes the result. It is thread-safe.
  /// An impossible cell is marked as skipped, and one whose `play` throws OutsideError as crashed.
  SweepCell play_cell(std::size_t cell, const PlaySeeds& play, SeedLimit limit,
                      std::shared_ptr<PlayedSeeds> kept) const;
  /// Plays a cell with one of its `longer_delays`. Empty if that is impossible, or the scenario turns trials off.
  std::optional<SweepCell> play_with_delay(std::size_t cell, const SweepCell& entry, const Json& longer,
                                           const PlaySeeds& play, SeedLimit limit,
                                           std::shared_ptr<PlayedSeeds> kept) const;

 private:
  struct Cell {                   ///< What validation learned about one combination of values.
    std::string contradiction{};  ///< Why the cell's settings cannot be combined. Empty if they can.
    std::uint64_t digest = 0;     ///< A hash of the cell's settings, to detect a file that changes during the sweep.
    double effort = 0;            ///< A relative estimate of the time to play the cell.
    double client_count = 0;
  };

  std::vector<Override> overrides_of(std::size_t cell) const;  ///< The value that each axis has in this cell.
  Scenario load(std::size_t cell) const;
  /// Plays the scenario of a cell that has these swept values, and summarizes the result.
  SweepCell played(SweptSettings settings, Scenario scenario, const PlaySeeds& play, SeedLimit limit,
                   std::shared_ptr<PlayedSeeds> kept) const;
  void check_cell(std::size_t cell);   ///< Loads and validates the cell, and fills in its entry in `cells_`.
  void choose_default_cost();          ///< Picks the metric to minimize when --minimize is not given.
  void define(const Scenario& first);  ///< Fills in `definition_` from the first valid cell.

  SweepPlan plan_;
  GameFinder find_game_;  ///< Finds the game that a cell's scenario names.
  std::vector<Cell> cells_;
  SweepDefinition definition_;            ///< The sweep's axes, cost metric and base scenario, for the result.
  bool ranking_needs_all_seeds_ = false;  ///< See `AutoSeeds::needs_all`.
  bool has_hosts_ = false;                ///< Whether any cell has a host, rather than peers.
  std::vector<std::string> files_, libraries_, warnings_;  ///< Of all cells. Libraries are paths of loaded games.
};

}  // namespace netplay
