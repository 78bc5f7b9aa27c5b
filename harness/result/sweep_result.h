#pragma once

#include "harness/result/parts.h"

namespace netplay {

constexpr std::size_t kMaxSweepRuns = 100'000;  ///< The limit on a sweep's cells times its seeds.

/// The outcome of one cell of a sweep, from best to worst. A cell is skipped if its settings contradict each other.
enum class CellStatus : std::uint8_t { kPassed, kFailed, kSkipped, kCrashed };
constexpr auto names_of(CellStatus /*each*/) {  ///< The name of each value in JSON, in the enum's order.
  return std::to_array<std::string_view>({"passed", "failed", "skipped", "crashed"});
}
constexpr bool was_played(CellStatus status) { return status <= CellStatus::kFailed; }  ///< It passed or failed.

using SweptSettings = Named<Json>;  ///< One value for each swept setting, keyed by a path such as "link.loss".
using SweptLists = Named<std::vector<Json>>;  ///< The values to try for each swept setting, keyed by its path.

/// Returns the product of the lists' lengths, or 1 for no lists. Throws InputError if it is 0 or over kMaxSweepRuns.
inline std::size_t combination_count(const SweptLists& lists) {
  std::size_t count = 1;
  for (const auto& [path, values] : lists) {
    count *= values.size();
    if (count == 0 || count > kMaxSweepRuns) throw InputError("its lists of values are empty or too long");
  }
  return count;
}

/// The inputs of a sweep: the scenario, the values to sweep, and how to rank the choices. All shards share them.
struct SweepDefinition {
  struct Ranking {  ///< A metric that ranks the choices. Lower is better.
    std::string metric, unit;
    std::optional<double> equal_within_percent{};  ///< Costs this near the lowest count as equal to it.
    void serialize(auto& json) {
      json("metric", metric)("unit", unit).if_any("equal_within_percent", equal_within_percent);
    }
  };

  ResolvedScenario scenario;          ///< The base scenario, to which each cell applies its swept values.
  SweptLists vary, across;            ///< The values to choose among, and the conditions that each choice must pass.
  Ranking cost;                       ///< The metric to minimize among the choices that pass.
  Number ccu, price_per_gb;           ///< The number of concurrent players, and the price of the host's egress.
  bool timed = false;                 ///< Whether CPU time was measured (--timing).
  std::optional<Ranking> quality;     ///< The metric that is weighed against cost. Empty until one is chosen.
  bool is_quality_given = true;       ///< If false, `quality` was chosen from the results, and `digest` leaves it out.
  std::optional<std::string> digest;  ///< A hash of all inputs, so that `merge` can refuse another sweep's shard.

  /// With --repeat auto, the maximum number of seeds for a cell. The scenario's `repeat` is the minimum.
  std::optional<std::uint32_t> max_seeds;
  bool has_peers = false;      ///< Whether any cell is peer-to-peer. There is then no host egress to price.
  std::optional<Clock> clock;  ///< The clock that a real game was played on. Empty for a simulated one.

  /// The metric that the table of best trade-offs weighs against `quality`.
  Ranking trade_off_cost() const { return has_peers ? cost : Ranking{"host_bandwidth.mean", "kbit/s"}; }
  bool has_rules() const {  ///< Whether `expect` lists any rule, in the scenario or in one of its phases.
    const auto lists_rules = [](const Json& settings) { return !settings["expect"].items().empty(); };
    const auto sets_rules = [&](const Json& phase) { return lists_rules(phase["set"]); };
    return lists_rules(scenario.settings) || std::ranges::any_of(scenario["phases"].items(), sets_rules);
  }
  /// The paths under --vary that a developer cannot choose: link settings, and the number of players.
  std::vector<std::string> varied_conditions() const {
    std::vector<std::string> paths;
    for (const auto& [path, values] : vary)
      if (path == "players" || has_item(split(path, '.'), "link")) paths.push_back(path);
    return paths;
  }
  /// Whether --vary is given, and lists only what a developer cannot choose: link settings or the number of players.
  bool varies_only_conditions() const { return !vary.empty() && varied_conditions().size() == vary.size(); }
  void serialize(auto& json) {
    json("scenario", scenario)("vary", vary)("across", across)("cost", cost)("ccu", ccu);
    json("price_per_gb", price_per_gb)("timed", timed);
    if (json.has("has_peers", has_peers)) json("has_peers", has_peers);
    json.if_any("most_seeds", max_seeds).if_any("clock", clock);
    if (is_quality_given) json.if_any("quality", quality);
    json.if_any("digest", digest);
    if (!is_quality_given) json("quality", quality);
  }
};

struct PhaseTraffic {  ///< One phase of a sweep's cell.
  std::string name;
  bool passed = true;
  double seconds = 0, players = 0, host_kbit_per_second = 0;  ///< `seconds` is its length in a real match.
  void serialize(auto& json) {
    json("name", name)("passed", passed)("for_seconds", seconds)("players", players);
    json("host_kbit_per_second", host_kbit_per_second);
  }
};

struct SweepCell : Figures {  ///< The result of one combination of --vary and --across values.
  SweptSettings settings;     ///< This cell's value of each swept setting.
  CellStatus status = CellStatus::kPassed;
  std::string reason;  ///< Why the cell was skipped or crashed. The members below are then unset.
  /// `seconds` is one run's measured time. With phases it is a real match's length, and the others are means over it.
  double players = 0, seconds = 0, host_kbit_per_second = 0;
  std::vector<PhaseTraffic> phases;
  bool host_plays = false;
  Number in_view_percent;  ///< With an area of interest and no phases: how much of the world a client was sent.
  /// If a fixed interpolation.delay covers under two snapshots: longer ones to try, each as settings by path.
  std::vector<Json> longer_delays;
  std::vector<SweepCell> with_longer_delays;  ///< What those gave, if they were played. Only a shard keeps these two.
  Number cost, quality;      ///< The values of the sweep's two ranking metrics. Lower is better for both.
  bool has_quality = false;  ///< Whether --quality was given. If not, `quality` is empty.
  std::vector<Expectation> expectations;
  std::vector<Finding> findings;  ///< Failing and accepted findings, and the caveats on a real game's figures.
  std::optional<Intervals> intervals;
  std::optional<Timing> timing;
  std::optional<std::uint32_t> seeds;  ///< With --repeat auto, how many seeds were played.
  bool is_cut_short = false;           ///< It stopped early, because more seeds could not change the answer.
  double cost_noise = 0;               ///< How far one seed's cost may be from `cost`. It is not saved.
  bool is_large = false;               ///< Whether it, or one of its phases, `is_large_run`. It is not saved.

  /// Whether the peers' states diverged, and the scenario does not accept that. One such cell fails the whole sweep,
  /// because a setting that rolls back less would only hide the bug.
  bool has_desync() const {
    const auto accepts_it = [](const Finding& finding) { return finding.is("desync") && finding.is_accepted; };
    return (*this)["desyncs"].value > 0 && std::ranges::none_of(findings, accepts_it);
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
    json("expectations", expectations).or_default("findings", findings)("metrics", metrics)("game", game);
    json.if_any("intervals", intervals).if_any("timing", timing).if_any("seeds", seeds);
    if (json.has("cut_short", is_cut_short)) json("cut_short", is_cut_short);
    json.if_any("phases", phases).if_any("in_view_percent", in_view_percent);
    if (json.has("host_plays", host_plays)) json("host_plays", host_plays);
    json.if_any("longer_delays", longer_delays).if_any("with_longer_delays", with_longer_delays);
  }
};

/// One combination of --vary values. Each figure is its worst value over the --across conditions.
struct SweepChoice {
  SweptSettings settings;                   ///< The --vary values that make up this choice.
  CellStatus status = CellStatus::kPassed;  ///< The worst status among its cells.
  /// `uncertain`: other seeds could change its verdict. `best_trade`: no choice beats it on both cost and quality.
  bool uncertain = false, best_trade = false;
  bool is_cut_short = false;            ///< Whether any of its cells is.
  Number cost, quality;                 ///< The values of the sweep's two ranking metrics. Lower is better for both.
  double host_kbit_per_second = 0;      ///< The host's mean egress, in the condition where that is highest.
  std::optional<Expectation> tightest;  ///< The rule with the smallest margin, or the one that fails by the most.

  double trade_off_cost_in(const SweepDefinition& sweep) const {  ///< The value that is weighed against `quality`.
    return sweep.has_peers ? cost.value_or(0) : host_kbit_per_second;
  }
  void serialize(auto& json) {
    json("settings", settings)("status", status);
    if (!was_played(status)) return;
    json("uncertain", uncertain)("cost", cost)("host_kbit_per_second", host_kbit_per_second)("quality", quality);
    json("best_trade", best_trade)("tightest", tightest);
    if (json.has("cut_short", is_cut_short)) json("cut_short", is_cut_short);
  }
};

struct LaunchCosts {  ///< The host's egress under the recommended choice, and its price.
  Number host_kbit_per_second, bytes_per_match, bytes_per_match_hour, bytes_per_player_hour;
  Number price_per_player_hour, bytes_per_month, price_per_month;  ///< Prices need --price-per-gb, and months --ccu.
  std::optional<Timing> timing;
  Number peak_host_kbit_per_second, peak_player_kbit_per_second;  ///< In the busiest measured second.
  Number joining_host_kbit_per_second;  ///< The host's busiest second of the warm-up, in which everyone joins.
  std::vector<PhaseTraffic> phases;     ///< In the condition in which the host sends most.

  void serialize(auto& json) {
    json("host_kbit_per_second", host_kbit_per_second)("bytes_per_match", bytes_per_match);
    json("bytes_per_match_hour", bytes_per_match_hour)("bytes_per_player_hour", bytes_per_player_hour);
    json.if_any("price_per_player_hour", price_per_player_hour).if_any("bytes_per_month", bytes_per_month);
    json.if_any("price_per_month", price_per_month).if_any("timing", timing);
    json.if_any("peak_host_kbit_per_second", peak_host_kbit_per_second);
    json.if_any("joining_host_kbit_per_second", joining_host_kbit_per_second);
    json.if_any("peak_player_kbit_per_second", peak_player_kbit_per_second).if_any("phases", phases);
  }
};

struct BestForCondition {  ///< The cheapest choice that passes under one combination of --across values.
  SweptSettings condition;
  std::optional<SweepChoice> best;
  void serialize(auto& json) { json("condition", condition)("best", best); }
};

/// A cheaper choice that fails only because a fixed interpolation.delay is too short for its send rate.
struct ShortDelay {
  SweepChoice choice;
  std::vector<SweepChoice> tried;  ///< The same choice with longer delays, up to the first that passes.
  void serialize(auto& json) { json("choice", choice)("tried", tried); }
};

struct SweepResult : ResultHead<ResultKind::kSweep>, SweepDefinition {  ///< The cells of a sweep, and its verdict.
  bool passed = true;  ///< False if a cell crashed or desynced, or if there are rules and no choice is recommended.
  std::optional<SweepChoice> recommended, most_expensive;  ///< The cheapest and the most expensive choice that pass.
  std::optional<SweepChoice> next_cheaper;                 ///< The most expensive failing choice below `recommended`.
  std::optional<SweepChoice> nearest;                      ///< If no choice passes, the one that comes closest.
  std::optional<LaunchCosts> launch;            ///< Empty if no choice is recommended, or if any cell has peers.
  std::vector<SweepChoice> trade_off, choices;  ///< The best trade-offs between cost and quality, and all choices.
  std::vector<BestForCondition> by_condition;   ///< Empty unless there are several choices and conditions, and rules.
  std::optional<ShortDelay> short_delay;
  std::vector<SweepCell> cells;

  /// Whether this is the recommended choice. Always false if only link settings or the number of players were varied.
  bool recommends(const SweepChoice& choice) const {
    return recommended && recommended->settings == choice.settings && !varies_only_conditions();
  }
  void serialize(auto& json) {
    SweepDefinition::serialize(head(json));
    json("passed", passed)("recommended", recommended)("next_cheaper", next_cheaper)("nearest", nearest);
    json.if_any("dearest", most_expensive).if_any("by_condition", by_condition).if_any("short_delay", short_delay);
    json("launch", launch)("trade_off", trade_off)("choices", choices)("cells", cells);
    if (!quality || combination_count(vary) != choices.size()) throw InputError("it lacks its choices");
  }
};

/// Whether the cell has all of the choice's settings.
inline bool belongs_to(const SweepCell& cell, const SweepChoice& choice) {
  return std::ranges::all_of(choice.settings, [&](const auto& own) { return has_item(cell.settings, own); });
}

/// A part of a sweep. Shard I of N plays every Nth cell from cell I, which spreads the slow cells evenly.
struct Shard {
  std::size_t index = 1;  ///< The first shard is 1.
  std::size_t count = 1;  ///< How many shards the sweep is divided into.
  void serialize(auto& json) { json("index", index)("count", count); }
};

struct ShardResult : ResultHead<ResultKind::kShard> {  ///< The cells that one shard played, for `merge` to combine.
  Shard shard;
  SweepDefinition sweep;
  std::string cells_digest;  ///< A hash of `cells`, so that `merge` can detect a damaged file.
  std::vector<SweepCell> cells;

  void serialize(auto& json) {
    head(json)("shard", shard)("sweep", sweep)("cells_digest", cells_digest)("cells", cells);
  }
};

}  // namespace netplay
