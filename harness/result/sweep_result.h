#pragma once

#include "harness/result/parts.h"

namespace netplay {

constexpr std::size_t kMostSweepRuns = 100'000;

/// From the best to the worst.
enum class CellStatus : std::uint8_t { kPassed, kFailed, kSkipped, kCrashed };
constexpr auto names_of(CellStatus /*each*/) {
  return std::to_array<std::string_view>({"passed", "failed", "skipped", "crashed"});
}
constexpr bool was_played(CellStatus status) { return status <= CellStatus::kFailed; }

/// Values by their paths.
using SweptSettings = Named<Json>;
using SweptLists = Named<std::vector<Json>>;

/// Throws InputError if the lists make no grid.
inline std::size_t combination_count(const SweptLists& lists) {
  std::size_t count = 1;
  for (const auto& [path, values] : lists) {
    count *= values.size();
    if (count == 0 || count > kMostSweepRuns) throw InputError("its lists of values make no grid");
  }
  return count;
}

/// All that a sweep says before its cells.
struct SweepDefinition {
  struct Ranking {
    std::string metric, unit;
    std::optional<double> equal_within_percent{};
    void serialize(auto& json) {
      json("metric", metric)("unit", unit).if_any("equal_within_percent", equal_within_percent);
    }
  };

  ResolvedScenario scenario;
  SweptLists vary, across;
  Ranking cost;
  Number ccu, price_per_gb;
  bool timed = false;
  std::optional<Ranking> quality;
  bool quality_was_asked = true;      ///< Or else it follows from the cells, and the digest does not cover it.
  std::optional<std::string> digest;  ///< Of everything that decides the cells.

  /// With --repeat auto, the most that a cell gets. The scenario's `repeat` is then the least.
  std::optional<std::uint32_t> most_seeds;
  bool has_peers = false;  ///< In some cell. Choices then trade their cost for quality, and no host has egress.

  Ranking traded() const { return has_peers ? cost : Ranking{"host_bandwidth.mean", "kbit/s"}; }
  bool has_rules() const { return !scenario["expect"].items().empty(); }
  /// What is varied though nobody chooses it: the players' links, and how many they are.
  std::vector<std::string> varied_conditions() const {
    std::vector<std::string> paths;
    for (const auto& [path, values] : vary)
      if (const auto keys = split(path, '.'); path == "players" || std::ranges::count(keys, "link") > 0)
        paths.push_back(path);
    return paths;
  }
  bool varies_only_conditions() const { return !vary.empty() && varied_conditions().size() == vary.size(); }
  void serialize(auto& json) {
    json("scenario", scenario)("vary", vary)("across", across)("cost", cost)("ccu", ccu)("price_per_gb", price_per_gb)(
        "timed", timed);
    if (json.has("has_peers", has_peers)) json("has_peers", has_peers);
    json.if_any("most_seeds", most_seeds);
    if (quality_was_asked) json.if_any("quality", quality);
    json.if_any("digest", digest);
    if (!quality_was_asked) json("quality", quality);
  }
};

struct SweepCell : Figures {
  SweptSettings settings;
  CellStatus status = CellStatus::kPassed;
  std::string reason;  ///< Why it was not played. The rest is for one that was.
  double players = 0, seconds = 0, host_kbit_per_second = 0;
  Number cost, quality;
  bool has_quality = false;
  std::vector<Expectation> expectations;
  std::vector<Finding> findings;  ///< Those that fail or are accepted, and a real game's caveats.
  std::optional<Intervals> intervals;
  std::optional<Timing> timing;
  std::optional<std::uint32_t> seeds;  ///< With --repeat auto.

  /// A setting that rolls back less only hides the fault, so one such cell fails the sweep.
  bool has_desync() const { return (*this)["desyncs"].value > 0 && !accepts_desync(); }
  bool accepts_desync() const {
    return std::ranges::any_of(findings, [](const Finding& found) { return found.is("desync") && found.is_accepted; });
  }
  std::vector<Expectation> verdicts() const {
    return verdicts_of(expectations, findings, status == CellStatus::kPassed);
  }
  void serialize(auto& json) {
    std::optional<bool> passed =
        status == CellStatus::kSkipped ? std::nullopt : std::optional(status == CellStatus::kPassed);
    json("settings", settings)("status", status)("passed", passed);
    if (!was_played(status)) {
      Json none;
      json("reason", reason)("metrics", none);
      return;
    }
    json("players", players)("seconds", seconds)("host_kbit_per_second", host_kbit_per_second)("cost", cost);
    if (json.has("quality", has_quality)) json("quality", quality);
    json("expectations", expectations)
        .or_default("findings", findings)("metrics", metrics)("game", game)
        .if_any("intervals", intervals)
        .if_any("timing", timing)
        .if_any("seeds", seeds);
  }
};

/// One choice, at its worst over the conditions.
struct SweepChoice {
  SweptSettings settings;
  CellStatus status = CellStatus::kPassed;
  bool uncertain = false, best_trade = false;
  Number cost, quality;
  double host_kbit_per_second = 0;
  std::optional<Expectation> tightest;

  double traded_in(const SweepDefinition& sweep) const {
    return sweep.has_peers ? cost.value_or(0) : host_kbit_per_second;
  }
  void serialize(auto& json) {
    json("settings", settings)("status", status);
    if (!was_played(status)) return;
    json("uncertain", uncertain)("cost", cost)("host_kbit_per_second", host_kbit_per_second)("quality", quality);
    json("best_trade", best_trade)("tightest", tightest);
  }
};

struct LaunchCosts {
  Number host_kbit_per_second, bytes_per_match, bytes_per_match_hour, bytes_per_player_hour;
  Number price_per_player_hour, bytes_per_month, price_per_month;
  std::optional<Timing> timing;

  void serialize(auto& json) {
    json("host_kbit_per_second", host_kbit_per_second)("bytes_per_match", bytes_per_match);
    json("bytes_per_match_hour", bytes_per_match_hour)("bytes_per_player_hour", bytes_per_player_hour);
    json.if_any("price_per_player_hour", price_per_player_hour).if_any("bytes_per_month", bytes_per_month);
    json.if_any("price_per_month", price_per_month).if_any("timing", timing);
  }
};

struct SweepResult : ResultHead<ResultKind::kSweep>, SweepDefinition {
  bool passed = true;
  std::optional<SweepChoice> recommended, next_cheaper, nearest, dearest;
  std::optional<LaunchCosts> launch;
  std::vector<SweepChoice> trade_off, choices;
  std::vector<SweepCell> cells;

  bool recommends(const SweepChoice& choice) const {
    return recommended && recommended->settings == choice.settings && !varies_only_conditions();
  }
  void serialize(auto& json) {
    SweepDefinition::serialize(head(json));
    json("passed", passed)("recommended", recommended)("next_cheaper", next_cheaper)("nearest", nearest);
    json.if_any("dearest", dearest);
    json("launch", launch)("trade_off", trade_off)("choices", choices)("cells", cells);
    if (!quality || combination_count(vary) != choices.size()) throw InputError("it lacks its choices");
  }
};

/// Whether a cell is one of a choice's.
inline bool belongs_to(const SweepCell& cell, const SweepChoice& choice) {
  return std::ranges::all_of(choice.settings,
                             [&](const auto& own) { return std::ranges::count(cell.settings, own) > 0; });
}

/// Shard I of N plays every Nth cell, so that each gets some of the heavy ones.
struct Shard {
  std::size_t index = 1;  ///< From 1.
  std::size_t count = 1;
  void serialize(auto& json) { json("index", index)("count", count); }
};

struct ShardResult : ResultHead<ResultKind::kShard> {
  Shard shard;
  SweepDefinition sweep;
  std::string cells_digest;
  std::vector<SweepCell> cells;

  void serialize(auto& json) {
    head(json)("shard", shard)("sweep", sweep)("cells_digest", cells_digest)("cells", cells);
  }
};

}  // namespace netplay
