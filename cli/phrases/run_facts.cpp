#include "cli/phrases/run_facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/phrases/units.h"
#include "harness/metrics/metric_table.h"
#include "netem/text/quantity.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

std::string rules_summary(const std::vector<Json>& rules) {
  if (rules.empty()) return "no expectations; add one with --expect";
  const auto failed =
      std::count_if(rules.begin(), rules.end(), [](const Json& rule) { return !rule["passed"].flag(); });
  if (rules.size() == 1) return failed == 0 ? "the expectation holds" : "the expectation failed";
  return failed == 0 ? fmt::format("all {} expectations hold", rules.size())
                     : fmt::format("{} of {} expectations failed", failed, rules.size());
}

}  // namespace

std::string verdict_summary(const Json& result) {
  const std::vector<Json>& rules = result["expectations"].items();
  if (rules.empty() && result.has("comparison")) return "no expectations" + baseline_summary(result);
  const auto uncertain =
      std::count_if(rules.begin(), rules.end(), [](const Json& rule) { return rule["uncertain"] == Json(true); });
  return rules_summary(rules) + (uncertain > 0 ? fmt::format(" ({} uncertain)", uncertain) : "") +
         baseline_summary(result);
}

double possibly_worse_count(const Json& comparison) {
  return comparison["possibly_worse"].optional_number().value_or(0);
}

std::string comparison_summary(const Json& comparison) {
  if (!comparison["passed"].flag()) return "worse than the baseline";
  const double doubts = possibly_worse_count(comparison);
  return doubts > 0 ? counted(doubts, "figure") + " may be worse, and more runs would tell" : "no regression";
}

std::string baseline_summary(const Json& result) {
  return result.has("comparison") ? "; " + comparison_summary(result["comparison"]) : "";
}

std::string percentage_points(double gap) {
  const std::string number = human_number(gap);
  return number + (number == "1" ? " point" : " points");
}

std::string margin_of(const Json& expectation) {
  const std::string client = expectation.has("client") ? fmt::format(", client {}", expectation["client"].whole()) : "";
  if (expectation["value"].is_null()) return "could not be measured" + client;
  const double limit = expectation["limit"].number();
  const double gap = std::abs(expectation["value"].number() - limit);
  if (gap == 0) return "at the limit" + client;
  const std::string share =
      limit == 0 ? "" : fmt::format(" ({})", human(significant(100 * gap / std::abs(limit), 2), "%"));
  const char* missed = expectation["op"].text().starts_with('<') ? "over" : "under";
  const std::string& unit = expectation["unit"].text();
  return fmt::format("{} {}{}{}", unit == "%" ? percentage_points(gap) : human(gap, unit),
                     expectation["passed"].flag() ? "to spare" : missed, share, client);
}

std::vector<std::string> caveats_of(const Json& result) {
  const auto count = [&](std::string_view path) {
    return result["counts"].at_path(path).optional_number().value_or(0);
  };
  std::vector<std::string> caveats;
  if (const double clamped = count("values_clamped.count"); clamped > 0) {
    caveats.push_back(
        fmt::format("{} left the declared range and the wire clamped them, so errors may read too low. First: {}.",
                    counted(clamped, "value"), setting_text(result.at_path("counts.values_clamped.first"))));
  }
  if (const double percent = count("movement_rounded_away_percent"); percent >= 10) {
    caveats.push_back(fmt::format(
        "Rounding undid {:.0f}% of the players' movement, so errors may read too low. Declare a finer precision for "
        "their position.",
        percent));
  }
  const double late = count("snapshots_refused.late_or_duplicate");
  if (late > 0.05 * result.at_path("metrics.snapshot_size.count").optional_number().value_or(0)) {
    caveats.push_back(counted(late, "snapshot packet") +
                      " came late or twice, and could not be used; snapshots_lost does not count them.");
  }
  if (const double unmeasured = count("samples_unmeasured"); unmeasured > 0) {
    caveats.push_back(fmt::format("{} samples were too far from the host's present to measure, and are left out.",
                                  exact_number(unmeasured)));
  }
  return caveats;
}

std::vector<std::string> settings_summary(const Json& scenario) {
  const auto text = [&](std::string_view path) { return setting_text(scenario.at_path(path)); };
  std::vector<std::string> parts{counted(scenario["players"].number(), "player"), text("duration")};
  if (scenario["repeat"].number() > 1) parts.back() = text("repeat") + " runs of " + text("duration");
  if (!scenario["preset"].is_null()) parts.push_back("preset " + text("preset"));
  if (text("game.name") != "arena")
    parts.push_back("game " + text("game.name").substr(text("game.name").rfind('/') + 1));
  for (const char* rate : {"tick", "send", "input"})
    parts.push_back(fmt::format("{} {} Hz", rate, exact_number(scenario[rate + std::string("_rate")].number())));
  parts.push_back(exact_number(scenario["frame_rate"].number()) + " fps");
  const std::string floor = text("interpolation.min_delay");
  parts.push_back(fmt::format("buffer {}{}{}", text("interpolation.delay"),
                              floor == "0ms" ? "" : " (at least " + floor + ")",
                              text("interpolation.mode") == "adaptive" ? " + jitter" : ""));
  if (text("authority") == "client") parts.emplace_back("client authority");
  parts.push_back(fmt::format("{}/IP{}", text("transport.name"), text("transport.ip")));
  if (!scenario["events"].items().empty())
    parts.push_back(counted(static_cast<double>(scenario["events"].items().size()), "event"));
  return parts;
}

const Json& link_keys_of(const Json& link, std::string_view direction) {
  return link.has(direction) ? link[direction] : link;
}

std::string link_as_asked(const Json& keys) {
  std::vector<std::string> parts;
  for (const JsonMember& key : keys.members()) {
    if (key.value.is_null() || key.key == "profile") continue;
    const std::string value = setting_text(key.value);
    parts.push_back(key.key + " " + (value.starts_with('/') ? value.substr(value.rfind('/') + 1) : value));
  }
  const bool named = keys["profile"].is_text() && keys["profile"].text() != "perfect";
  return (named ? setting_text(keys["profile"]) + ": " : "") + join(parts, ", ");
}

std::string link_both_ways(const Json& link) {
  if (!link.has("down")) return link_as_asked(link);
  return fmt::format("down {}; up {}", link_as_asked(link["down"]), link_as_asked(link["up"]));
}

std::string round_trip_as_asked(const Json& link) {
  Nanos round_trip_ns = 0;
  for (const char* direction : {"down", "up"}) {
    const Json& keys = link_keys_of(link, direction);
    if (!keys["delay"].is_text() || keys["ping_log"].is_text()) return "";
    round_trip_ns += parse_time(keys["delay"].text());
  }
  return spell_time(round_trip_ns);
}

std::string round_trip_as_measured(const Json& result) {
  const std::optional<double> down_ms = result.at_path("link.down.delay.mean").optional_number();
  const std::optional<double> up_ms = result.at_path("link.up.delay.mean").optional_number();
  return human(down_ms && up_ms ? Json(*down_ms + *up_ms) : Json(), "ms");
}

std::string link_as_measured(const Json& counts) {
  const double sent = counts["sent"].number();
  if (sent == 0) return "nothing was sent";
  std::vector<std::string> parts;
  const Json& delay = counts["delay"];
  if (!delay["mean"].is_null()) {
    parts.push_back(
        fmt::format("{} ({} to {})", human(delay["mean"], "ms"),
                    human_number(delay["min"].number()) + (delay["max"].number() < 999.5 ? "" : " ms"),
                    delay["max"].number() < 999.5 ? human_number(delay["max"].number()) : human(delay["max"], "ms")));
  }
  for (const JsonMember& cause : counts["dropped"].members()) {
    if (cause.value.number() > 0 || cause.key == "loss")
      parts.push_back(printable(cause.key) + " " + human(100 * cause.value.number() / sent, "%"));
  }
  if (counts["mean_burst"].number() >= 1.5)
    parts.push_back("in runs of " + human_number(counts["mean_burst"].number()));
  for (const char* what : {"duplicated", "reordered"}) {
    if (counts[what].number() > 0)
      parts.push_back(fmt::format("{} {}", what, human(100 * counts[what].number() / sent, "%")));
  }
  return join(parts, ", ");
}

std::optional<WorstClient> worst_client_of(const Json& result, std::string_view metric, std::string_view statistic) {
  const MetricInfo* info = find_metric(metric);
  const double sign = info != nullptr && info->higher_is_better ? -1 : 1;
  std::optional<WorstClient> worst;
  bool differ = false;
  for (const Json& client : result["clients"].items()) {
    const Json& value = client["metrics"][metric][statistic];
    differ = differ || value != result["clients"].items()[0]["metrics"][metric][statistic];
    if (value.is_number() && (!worst || sign * value.number() > sign * worst->value.number()))
      worst = {client["id"].whole(), value};
  }
  return differ ? worst : std::nullopt;
}

std::vector<ByteShare> byte_shares(const Json& traffic) {
  std::vector<ByteShare> shares;
  for (const JsonMember& header : traffic["headers"].members()) {
    if (header.value.number() > 0) shares.push_back({printable(header.key) + " headers", header.value.number()});
  }
  for (const JsonMember& label : traffic["payload_bits"].members())
    shares.push_back({printable(label.key), label.value.number() / 8});
  std::stable_sort(shares.begin(), shares.end(),
                   [](const ByteShare& a, const ByteShare& b) { return a.bytes > b.bytes; });
  return shares;
}

}  // namespace netplay
