#include "harness/sweep/rounds.h"

#include <map>

#include "harness/sweep/sweep.h"

namespace netplay {
namespace {

/// What a seed measured is kept for a later round only up to this many clients in all, or about 150 MB.
constexpr double kMaxKeptClients = 4000;

class Rounds {
 public:
  Rounds(const Grid& grid, std::span<const std::size_t> numbers, const RunBatch& run_batch)
      : grid_(grid), numbers_(numbers), run_batch_(run_batch), cells_(numbers.size()), kept_(numbers.size()) {}

  std::vector<SweepCell> play(bool is_shard) {
    std::vector<std::size_t> all(numbers_.size());
    double clients = 0;
    for (std::size_t index = 0; index < all.size(); ++index) {
      all[index] = index;
      clients += grid_.client_count(numbers_[index]);
      if (grid_.cuts_short() && clients <= kMaxKeptClients) kept_[index] = keep_seeds();
    }
    for_each("sweeping", all, [&](std::size_t index, const PlaySeeds& play) { play_cell(index, play, first_limit_); });
    while (grid_.cuts_short()) {
      const std::vector<std::size_t> unsettled = cells_to_settle(grid_.definition(), numbers_, cells_);
      if (unsettled.empty()) break;
      for_each("adding seeds", unsettled, [&](std::size_t index, const PlaySeeds& play) {
        play_cell(index, play, may_fail_on_two_seeds(cells_[index]) ? SeedLimit(2) : std::nullopt);
      });
    }
    try_longer_delays(cells_to_retry(grid_.definition(), cells_, is_shard));
    return std::move(cells_);
  }

 private:
  void for_each(const char* stage, const std::vector<std::size_t>& indexes,
                const std::function<void(std::size_t, const PlaySeeds&)>& task) const {
    std::vector<double> efforts(indexes.size());
    std::ranges::transform(indexes, efforts.begin(), [&](std::size_t index) { return grid_.effort(numbers_[index]); });
    run_batch_(stage, efforts, [&](std::size_t turn, const PlaySeeds& play) { task(indexes[turn], play); });
  }

  void play_cell(std::size_t index, const PlaySeeds& play, SeedLimit limit) {
    cells_[index] = grid_.play_cell(numbers_[index], play, limit, kept_[index]);
    if (!limit) kept_[index].reset();
  }

  std::optional<SweepCell> play_until_it_passes_or_surely_fails(std::size_t index, const Json& longer,
                                                                const PlaySeeds& play) const {
    const std::shared_ptr<PlayedSeeds> kept = grid_.cuts_short() ? keep_seeds() : nullptr;
    for (SeedLimit limit = first_limit_;; limit = limit == 1U ? SeedLimit(2) : std::nullopt) {
      std::optional<SweepCell> tried = grid_.play_with_delay(numbers_[index], cells_[index], longer, play, limit, kept);
      if (!limit || !tried || tried->status != CellStatus::kFailed || !is_verdict_uncertain(tried->verdicts()))
        return tried;
    }
  }

  // A longer delay is said to pass only on all its seeds, so it gets those if no condition has failed.
  void try_longer_delays(const std::vector<std::size_t>& indexes) {
    for_each("trying longer delays", indexes, [&](std::size_t index, const PlaySeeds& play) {
      SweepCell& cell = cells_[index];
      for (const Json& longer : cell.longer_delays) {
        std::optional<SweepCell> tried = play_until_it_passes_or_surely_fails(index, longer, play);
        if (!tried) break;
        if (!fails_only_for_its_buffer(cell.with_longer_delays.emplace_back(std::move(*tried)))) break;
      }
    });
    if (!grid_.cuts_short()) return;
    const std::size_t conditions = combination_count(grid_.definition().across);
    std::map<std::pair<std::size_t, std::size_t>, bool> fails;  // By choice and delay.
    for (const std::size_t index : indexes) {
      const std::vector<SweepCell>& tried = cells_[index].with_longer_delays;
      for (std::size_t delay = 0; delay < cells_[index].longer_delays.size(); ++delay)
        fails[{numbers_[index] / conditions, delay}] |=
            delay >= tried.size() || tried[delay].status != CellStatus::kPassed;
    }
    for_each("adding seeds to longer delays", indexes, [&](std::size_t index, const PlaySeeds& play) {
      SweepCell& cell = cells_[index];
      for (std::size_t delay = 0; delay < cell.with_longer_delays.size(); ++delay)
        if (!fails.at({numbers_[index] / conditions, delay}))
          cell.with_longer_delays[delay] =
              grid_.play_with_delay(numbers_[index], cell, cell.longer_delays[delay], play, std::nullopt, nullptr)
                  .value_or(SweepCell());
    });
  }

  const Grid& grid_;
  std::span<const std::size_t> numbers_;
  const RunBatch& run_batch_;
  SeedLimit first_limit_ = grid_.cuts_short() ? SeedLimit(1) : std::nullopt;
  std::vector<SweepCell> cells_;
  std::vector<std::shared_ptr<PlayedSeeds>> kept_;
};

}  // namespace

std::vector<SweepCell> play_cells(const Grid& grid, std::span<const std::size_t> numbers, bool is_shard,
                                  const RunBatch& run_batch) {
  return Rounds(grid, numbers, run_batch).play(is_shard);
}

}  // namespace netplay
