#include "harness/sweep/recommend.h"

#include <algorithm>
#include <tuple>

#include "harness/result/result.h"
#include "harness/sweep/grid.h"

namespace netplay {
namespace {

constexpr double kHoursInMonth = 730;
constexpr double kBytesInKilobit = 125;
constexpr double kUnmeasuredCost = std::numeric_limits<double>::infinity();

/// What a rule has to spare, as a share of its limit. Negative if it is missed.
double spare_share(const Json& expectation) {
  if (expectation["value"].is_null()) return -kUnmeasuredCost;
  const double limit = expectation["limit"].number();
  const double gap = std::abs(expectation["value"].number() - limit);
  const double share = limit != 0 ? gap / std::abs(limit) : gap;
  return expectation["passed"].flag() ? share : -share - 1e-12;
}

/// One choice, at its worst over the conditions.
struct SweptChoice {
  std::span<const Json> cells;
  Json settings = Json::object();
  std::string status = "passed";
  bool uncertain = false;
  double tick_hz = 0;
  double send_hz = 0;
  double cost = -kUnmeasuredCost;
  double host_kbit_per_s = 0;
  double quality = 0;
  double spare = kUnmeasuredCost;
  Json tightest{};
  bool best_trade = false;

  bool was_played() const { return status == "passed" || status == "failed"; }
};

Json condition_of(const Json& cell, const Json& across) {
  Json condition = Json::object();
  for (const JsonMember& axis : across.members()) condition.append(axis.key, cell["settings"][axis.key]);
  return condition;
}

/// Fresh data is what bandwidth buys. remote_error would mislead: it vanishes whenever every tick is sent, however
/// rare the ticks. Where nothing remote moves there is no age, only a buffer that runs dry.
Json quality_measure(const Json& cells) {
  const auto lacks_age = [](const Json& cell) {
    return !cell["metrics"].is_null() && cell.at_path("metrics.update_age.p99").is_null();
  };
  if (std::none_of(cells.items().begin(), cells.items().end(), lacks_age))
    return Json::object({{"metric", "update_age.p99"}, {"unit", "ms"}});
  return Json::object({{"metric", "frames_unbuffered"}, {"unit", "%"}});
}

void weigh_cell(SweptChoice& choice, const Json& cell, const Json& sweep) {
  const std::string& metric = sweep["quality"]["metric"].text();
  const Json& quality =
      cell.has("quality") ? cell["quality"]
                          : cell["metrics"].at_path(metric.find('.') == std::string::npos ? metric + ".value" : metric);
  choice.tick_hz = std::max(choice.tick_hz, cell["settings"]["tick_rate"].number());
  choice.send_hz = std::max(choice.send_hz, cell["settings"]["send_rate"].number());
  choice.cost = std::max(choice.cost, cell["cost"].optional_number().value_or(kUnmeasuredCost));
  choice.host_kbit_per_s = std::max(choice.host_kbit_per_s, cell["host_kbit_per_second"].number());
  choice.quality = std::max(choice.quality, quality.optional_number().value_or(kUnmeasuredCost));
  for (const Json& expectation : cell["expectations"].items()) {
    if (spare_share(expectation) >= choice.spare) continue;
    choice.spare = spare_share(expectation);
    choice.tightest = expectation;
    choice.tightest.set("condition", condition_of(cell, sweep["across"]));
  }
}

SweptChoice weigh_choice(std::span<const Json> cells, const Json& sweep) {
  SweptChoice choice{.cells = cells};
  for (const JsonMember& setting : cells[0]["settings"].members()) {
    const auto shares_it = [&](const Json& cell) { return cell["settings"][setting.key] == setting.value; };
    if (!sweep["across"].has(setting.key) && std::all_of(cells.begin(), cells.end(), shares_it))
      choice.settings.append(setting.key, setting.value);
  }
  for (const char* status : {"failed", "skipped", "crashed"}) {
    if (std::any_of(cells.begin(), cells.end(), [&](const Json& cell) { return cell["status"].text() == status; }))
      choice.status = status;
  }
  if (!choice.was_played()) return choice;
  bool surely_fails = false;
  for (const Json& cell : cells) {
    weigh_cell(choice, cell, sweep);
    for (const Json& expectation : cell["expectations"].items()) {
      const bool uncertain = expectation["uncertain"] == Json(true);
      choice.uncertain = choice.uncertain || uncertain;
      surely_fails = surely_fails || (!uncertain && !expectation["passed"].flag());
    }
  }
  choice.uncertain = choice.uncertain && !surely_fails;
  return choice;
}

Json choice_json(const SweptChoice& choice) {
  Json entry = Json::object({{"settings", choice.settings}, {"status", choice.status}});
  if (!choice.was_played()) return entry;
  entry.append("uncertain", choice.uncertain);
  entry.append("cost", choice.cost);
  entry.append("host_kbit_per_second", choice.host_kbit_per_s);
  entry.append("quality", choice.quality);
  entry.append("best_trade", choice.best_trade);
  entry.append("tightest", choice.tightest);
  return entry;
}

/// Differences under 5% are taken for none, or luck would put near twins among the best trades.
constexpr double kAlike = 1.05;

bool uses_less_bandwidth(const SweptChoice* a, const SweptChoice* b) {
  return std::tie(a->host_kbit_per_s, a->quality) < std::tie(b->host_kbit_per_s, b->quality);
}

/// Those that no other beats on both bandwidth and quality. Of twins, the recommended one stands for all, or else the
/// one with the lowest tick rate.
std::vector<SweptChoice*> unbeaten_among(std::vector<SweptChoice*> choices, const SweptChoice* recommended) {
  std::stable_sort(choices.begin(), choices.end(), uses_less_bandwidth);
  const auto rank = [&](const SweptChoice* choice) { return std::pair(choice != recommended, choice->tick_hz); };
  std::vector<SweptChoice*> best;
  double step_kbit_per_s = -1;
  for (SweptChoice* choice : choices) {
    const double best_quality = best.empty() ? kUnmeasuredCost : best.back()->quality;
    const bool is_better = choice->quality * kAlike < best_quality;
    if (choice->host_kbit_per_s <= step_kbit_per_s * kAlike) {
      const bool is_preferred_twin = choice->quality <= best_quality * kAlike && rank(choice) < rank(best.back());
      if (is_better || is_preferred_twin) best.back() = choice;
    } else if (is_better) {
      best.push_back(choice);
      step_kbit_per_s = choice->host_kbit_per_s;
    }
  }
  return best;
}

/// Marks the best trades, and lists them from the cheapest. A choice that fails never hides one that passes.
Json mark_best_trades(std::vector<SweptChoice>& choices, const SweptChoice* recommended) {
  std::vector<SweptChoice*> played;
  std::vector<SweptChoice*> passing;
  for (SweptChoice& choice : choices) {
    if (choice.was_played()) played.push_back(&choice);
    if (choice.status == "passed") passing.push_back(&choice);
  }
  passing = unbeaten_among(passing, recommended);
  std::vector<SweptChoice*> best = passing;
  for (SweptChoice* choice : unbeaten_among(played, recommended)) {
    const auto is_as_good = [&](const SweptChoice* other) {
      return other->host_kbit_per_s <= choice->host_kbit_per_s * kAlike && other->quality <= choice->quality * kAlike;
    };
    if (choice->status == "failed" && std::none_of(passing.begin(), passing.end(), is_as_good)) best.push_back(choice);
  }
  std::stable_sort(best.begin(), best.end(), uses_less_bandwidth);
  Json trades = Json::list();
  for (SweptChoice* choice : best) {
    choice->best_trade = true;
    trades.push(choice_json(*choice));
  }
  return trades;
}

/// The first of the eligible choices with the least key.
template <typename Eligible, typename Key>
const SweptChoice* least_choice(const std::vector<SweptChoice>& choices, const Eligible& eligible, const Key& key) {
  const SweptChoice* least = nullptr;
  for (const SweptChoice& choice : choices) {
    if (eligible(choice) && (least == nullptr || key(choice) < key(*least))) least = &choice;
  }
  return least;
}

const SweptChoice* cheapest_passing(const std::vector<SweptChoice>& choices, double equal_within) {
  const auto passes = [](const SweptChoice& choice) {
    return choice.status == "passed" && !choice.tightest.is_null() && choice.cost < kUnmeasuredCost;
  };
  const SweptChoice* cheapest = least_choice(
      choices, passes, [](const SweptChoice& choice) { return std::pair(choice.cost, choice.host_kbit_per_s); });
  if (cheapest == nullptr || equal_within == 0) return cheapest;
  const auto costs_alike = [&](const SweptChoice& choice) {
    return passes(choice) && choice.cost <= cheapest->cost * (1 + equal_within);
  };
  const SweptChoice* slowest = least_choice(
      choices, costs_alike, [](const SweptChoice& choice) { return std::pair(choice.tick_hz, choice.cost); });
  if (slowest == nullptr) return cheapest;
  // At the same rates so small a difference in cost is luck, and the user's order is the better guide.
  return &*std::find_if(choices.begin(), choices.end(), [&](const SweptChoice& choice) {
    return costs_alike(choice) && choice.tick_hz == slowest->tick_hz && choice.send_hz == slowest->send_hz;
  });
}

// Each figure is taken in the condition that is worst for it.
Json launch_json(const SweptChoice& choice, const Json& sweep) {
  double match_bytes = 0;
  double player_kbit_per_s = 0;
  Json timing;
  for (const Json& cell : choice.cells) {
    const double host_kbit_per_s = cell["host_kbit_per_second"].number();
    match_bytes = std::max(match_bytes, host_kbit_per_s * kBytesInKilobit * cell["seconds"].number());
    const Json& per_player = cell.at_path("metrics.down_bandwidth.mean");
    player_kbit_per_s =
        std::max(player_kbit_per_s, per_player.optional_number().value_or(host_kbit_per_s / cell["players"].number()));
    const Json& matches = cell["timing"]["matches_per_core"];
    if (matches.is_number() && (timing.is_null() || matches.number() < timing["matches_per_core"].number()))
      timing = cell["timing"];
  }
  const double player_hour_bytes = player_kbit_per_s * kBytesInKilobit * 3600;
  Json launch = Json::object({{"host_kbit_per_second", choice.host_kbit_per_s},
                              {"bytes_per_match", figure_json(match_bytes)},
                              {"bytes_per_match_hour", figure_json(choice.host_kbit_per_s * kBytesInKilobit * 3600)},
                              {"bytes_per_player_hour", figure_json(player_hour_bytes)}});
  const std::optional<double> price = sweep["price_per_gb"].optional_number();
  if (price) launch.append("price_per_player_hour", figure_json(player_hour_bytes / 1e9 * *price));
  if (const std::optional<double> players = sweep["ccu"].optional_number()) {
    const double month_bytes = player_hour_bytes * *players * kHoursInMonth;
    launch.append("bytes_per_month", figure_json(month_bytes));
    if (price) launch.append("price_per_month", figure_json(month_bytes / 1e9 * *price));
  }
  if (!timing.is_null()) launch.append("timing", timing);
  return launch;
}

}  // namespace

std::size_t combination_count(const Json& axes) {
  std::size_t count = 1;
  for (const JsonMember& axis : axes.members()) {
    count *= axis.value.items().size();
    if (count == 0 || count > kMostSweepRuns) throw InputError("its lists of values make no grid");
  }
  return count;
}

Json sweep_result(const Json& definition, Json cells) {
  Json sweep = new_result("sweep");
  for (const JsonMember& part : definition.members()) sweep.set(part.key, part.value);
  if (!sweep.has("quality")) sweep.set("quality", quality_measure(cells));
  const std::size_t conditions = combination_count(sweep["across"]);
  ensure(cells.items().size() == conditions * combination_count(sweep["vary"]), "a sweep has every cell");
  std::vector<SweptChoice> choices;
  for (std::size_t first = 0; first < cells.items().size(); first += conditions)
    choices.push_back(weigh_choice(std::span(cells.items()).subspan(first, conditions), sweep));

  const SweptChoice* recommended = cheapest_passing(choices, sweep["cost"]["equal_within_percent"].number() / 100);
  Json trades = mark_best_trades(choices, recommended);
  const bool any_passes =
      std::ranges::any_of(choices, [](const SweptChoice& choice) { return choice.status == "passed"; });
  const SweptChoice* cheaper = least_choice(
      choices,
      [&](const SweptChoice& choice) {
        return recommended != nullptr && choice.status == "failed" && choice.cost < recommended->cost;
      },
      [](const SweptChoice& choice) { return -choice.cost; });
  const SweptChoice* nearest = least_choice(
      choices, [&](const SweptChoice& choice) { return !any_passes && choice.status == "failed"; },
      [](const SweptChoice& choice) { return std::pair(-choice.spare, choice.cost); });
  const auto any_cell = [&](std::string_view status) {
    return std::any_of(cells.items().begin(), cells.items().end(),
                       [&](const Json& cell) { return cell["status"].text() == status; });
  };
  const bool judges = !sweep["scenario"]["expect"].items().empty();
  sweep.set("passed", !any_cell("crashed") && (recommended != nullptr || !judges));
  for (const auto& [name, choice] :
       {std::pair{"recommended", recommended}, {"next_cheaper", cheaper}, {"nearest", nearest}})
    sweep.set(name, choice == nullptr ? Json() : choice_json(*choice));
  sweep.set("launch", recommended == nullptr ? Json() : launch_json(*recommended, sweep));
  sweep.set("trade_off", std::move(trades));
  for (const SweptChoice& choice : choices) sweep.slot("choices").push(choice_json(choice));
  sweep.set("cells", std::move(cells));
  return sweep;
}

}  // namespace netplay
