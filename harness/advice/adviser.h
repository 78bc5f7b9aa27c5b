#pragma once

#include "harness/advice/advice.h"
#include "harness/advice/connectivity.h"
#include "harness/metrics/figure_text.h"

namespace netplay {

constexpr std::size_t kMaxAdvice = 3;

inline std::string rough_percent(double value) { return fmt::format("{}%", significant(value, 2)); }

struct Symptom {      ///< What is wrong in a run, if a setting may cure it.
  double weight = 0;  ///< How severe it is: usually its figure divided by its threshold.
  std::string text;
  std::string metric;                     ///< The metric that shows it.
  std::optional<std::uint32_t> client{};  ///< Set if one client has it, or causes it. The metric is then that client's.
  double best = 0;  ///< The best value that a setting could give the metric. A cure must get at least halfway there.
  Number enough{};  ///< The value that ends the symptom, if halfway is not enough.
};

struct RunFacts {  ///< A run's scenario and figures.
  /// A statistic of a metric, over all clients or for one client. It is 0 if the metric was not measured.
  double metric(Metric which, Statistic statistic = Statistic::kValue) const {
    return result[which][statistic].value_or(0);
  }
  double metric(std::uint32_t client, Metric which, Statistic statistic = Statistic::kValue) const {
    return result.clients[client][which][statistic].value_or(0);
  }
  /// The client for which a figure is greatest.
  std::uint32_t client_with_most(const std::function<double(std::uint32_t)>& figure_of) const;
  /// That client, if its figure is at least 1.5 times that of every other.
  std::optional<std::uint32_t> outlier(const std::function<double(std::uint32_t)>& figure_of) const;

  const Scenario& scenario;
  const RunResult& result;
  Connectivity connectivity{scenario};  ///< When each player is present, and when it is cut off.
};

/// What every finding's check receives: a finished run to examine, and the list to which it adds what it finds.
class Adviser : public RunFacts {
 public:
  Adviser(const Scenario& played, const Measurements& measured, const RunResult& summary)
      : RunFacts{played, summary}, measurements(measured) {}

  /// Whether the transport resends a lost snapshot of the 95th-percentile size, which can delay later ones.
  bool resends_snapshots() const {
    return scenario.transport.resends(round_to_whole(metric("snapshot_size", Statistic::kP95)));
  }
  double percent_of_corrections(double count) const {  ///< `count` as a percentage of all the run's corrections.
    return count == 0 ? 0 : 100 * count / metric("correction_size", Statistic::kCount);
  }
  /// The percentage of corrections that came from state which the game does not rewind.
  double percent_unrewound() const {
    return percent_of_corrections(as_number(measurements.count(Count::kUnrewoundCorrections)));
  }
  double percent_caused_by(Cause cause) const {  ///< The percentage of the run's corrections that had this cause.
    return percent_of_corrections(result.correction_causes.at(name_of(cause)).value.value_or(0));
  }
  /// How much of the measured time the client spent receiving the world, on average over the seeds.
  double seconds_joining(std::uint32_t client) const {
    return measurements.clients[client].joining_seconds / scenario.repeat;
  }
  double percent_joining(std::uint32_t client) const {
    return Ratio{seconds_joining(client), connectivity.seconds_present(client)}.value(100).value_or(0);
  }
  std::uint32_t last_to_join() const {
    return client_with_most([&](std::uint32_t each) { return seconds_joining(each); });
  }
  /// Compares a percentage metric with the thresholds of `kind`, over all clients and for each client. `fixable_part`
  /// takes a client and its percentage, and returns the points that a setting could remove. The symptom's text is
  /// like "18% of client 3's frames", for the `things` "frames". Empty if those points are too few.
  std::optional<Symptom> find_breach(Metric which, std::string_view things,
                                     const std::function<double(std::uint32_t, double)>& fixable_part) const;
  /// The value, over all clients, at which the current `kind` of finding is reported.
  double threshold() const { return kind.info().thresholds.of_all; }
  double tick_ms() const { return 1000 / scenario.rates.tick_hz; }

  /// Adds a finding of the current `kind`, with the cures to try in order of preference.
  void add(const Symptom& symptom, std::vector<Cure> cures);
  /// Adds a finding of the current `kind` that recommends no settings.
  void report(std::string metric, std::string text, std::optional<std::uint32_t> client = {}) {
    findings.push_back({kind.name(), std::move(text), std::move(metric), Json::object(), client});
  }
  bool has_reported(FindingKind earlier) const {
    return std::ranges::count(findings, earlier.name(), &Finding::kind) > 0;
  }
  const ClientMeasurements& pooled() const {  ///< The measurements of all clients together.
    if (!pooled_) pooled_ = measurements.pooled();
    return *pooled_;
  }

  const Measurements& measurements;
  FindingKind kind{kFindings[0]};  ///< The kind of finding whose check is running.
  std::vector<Finding> findings;

 private:
  mutable std::optional<ClientMeasurements> pooled_;
};

inline Json setting(const std::string& path, const Json& value) { return Json::object({{path, value}}); }
inline Cure one_step(const std::string& path, const Json& value) { return {{setting(path, value)}}; }
/// A cure that raises a number from `now`. It has the round value at or above `likely`, up to two below that, and three
/// above. `step` gives the settings for a value, and null for one that is too high.
Cure raising(double now, double likely, const std::function<Json(double)>& step);
Cure raising_send_rate(const Scenario& scenario);
Cure raising_distance_rates(const Scenario& scenario);
/// The value of a finding's metric in this run or phase: its client's, if it has one.
Number value_for(const Finding& finding, const Measure& measure, const RunResult& part);

bool is_about(const Finding& finding, const SanityLimit& limit);  ///< Whether it covers the limit's figure.
/// The value by which a figure is over its limit, for all clients or for one. Empty if it is within it.
Number badness_in(const RunResult& result, const SanityLimit& limit);
/// Returns up to `max_count` findings about clearly bad figures that the result's findings do not mention. `is_cured`
/// says whether following those would end one.
std::vector<Finding> findings_without_advice(const RunFacts& run, std::size_t max_count,
                                             const std::function<bool(const SanityLimit&)>& is_cured);

}  // namespace netplay
