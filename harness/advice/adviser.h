#pragma once

#include "harness/advice/netcode_model.h"
#include "harness/result/run_result.h"

namespace netplay {

constexpr const char* kNoSettingHelps = "netplay knows no single setting that helps";

/// A candidate for a finding with advice. Only the most severe candidates are reported.
struct Diagnosis {
  double weight = 0;                      ///< How severe the symptom is: usually its figure divided by its threshold.
  std::string symptom;                    ///< What is wrong, in words for the user.
  std::string metric;                     ///< The metric that shows the symptom.
  Advice advice;                          ///< The changes of settings that should cure the symptom.
  std::optional<std::uint32_t> client{};  ///< Set if only one client has the symptom.
  /// The text to report if the advice cannot be taken. If this is empty too, the finding is left out.
  std::string text_without_advice{};
  FindingKind kind = "no_cure";  ///< The kind of finding. `Adviser::add` overwrites this default.
};

/// A percentage metric that is over a finding's threshold, for a reason that a setting can fix.
struct Breach {
  double weight = 0;                    ///< How severe the breach is: the fixable percentage divided by its threshold.
  double measured_percent = 0;          ///< The metric over all clients, or for `client` if that is set.
  double fixable_percent = 0;           ///< The part of `measured_percent` that the finding's advice could remove.
  std::optional<std::uint32_t> client;  ///< Set if one client is much worse than the average.
  std::vector<std::uint32_t> affected_clients;  ///< The clients for which the advice must be enough.

  /// The breach as text, such as "18% of client 3's frames". It adds the fixable part if that is much smaller.
  std::string percent_of(std::string_view things) const;
};

/// What every finding's check receives: a finished run to examine, and the lists to which it adds what it finds.
class Adviser : public RunFacts {
 public:
  Adviser(const Scenario& played, const Measurements& measured, const RunResult& summary)
      : RunFacts{played, measured}, result(summary) {}

  /// A statistic of a metric, over all clients or for one client. It is 0 if the metric was not measured.
  double metric(Metric which, Statistic statistic = Statistic::kValue) const {
    return result[which][statistic].value_or(0);
  }
  double metric(std::uint32_t client, Metric which, Statistic statistic = Statistic::kValue) const {
    return result.clients[client][which][statistic].value_or(0);
  }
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
  /// The field that most often differed first in corrections with this cause. At least one correction must have it.
  const std::string& field_first_for(Cause cause) const {
    const Named<double>& fields = result.correction_fields.at(name_of(cause));
    return std::ranges::max_element(fields, {}, &Named<double>::value_type::second)->first;
  }
  /// The client for which a figure is greatest.
  std::uint32_t client_with_most(const std::function<double(std::uint32_t)>& figure_of) const;
  /// Compares a percentage metric with the thresholds of `kind`, over all clients and for each client. `fixable_part`
  /// takes a client and its percentage, and returns the points that advice could remove. Empty if those are too few.
  std::optional<Breach> find_breach(Metric which,
                                    const std::function<double(std::uint32_t, double)>& fixable_part) const;
  /// The value, over all clients, at which the current `kind` of finding is reported.
  double threshold() const { return kind.info().thresholds.of_all; }
  double tick_ms() const { return 1000 / scenario.rates.tick_hz; }

  /// Adds a diagnosis of the current `kind`, if its advice can be taken or it has a `text_without_advice`.
  void add(Diagnosis diagnosis);
  /// Adds a finding of the current `kind` that recommends no settings.
  void report(std::string metric, std::string text, std::optional<std::uint32_t> client = {}) {
    findings.push_back({kind.name(), std::move(text), std::move(metric), Json::object(), client});
  }
  /// Whether an earlier check has added a diagnosis of this kind.
  bool has_found(FindingKind earlier) const { return std::ranges::count(diagnoses, earlier, &Diagnosis::kind) > 0; }
  bool has_reported(FindingKind earlier) const {
    return std::ranges::count(findings, earlier.name(), &Finding::kind) > 0;
  }
  const ClientMeasurements& pooled() const {  ///< The measurements of all clients together.
    if (!pooled_) pooled_ = measurements.pooled();
    return *pooled_;
  }

  const RunResult& result;  ///< The run's summarized metrics, still without findings.
  std::unique_ptr<NetcodeModel> netcode = model_of_netcode(*this);
  FindingKind kind{kFindings[0]};    ///< The kind of finding whose check is running.
  std::vector<Diagnosis> diagnoses;  ///< Candidates with advice. Only the most severe become findings.
  std::vector<Finding> findings;     ///< The findings to report.

 private:
  mutable std::optional<ClientMeasurements> pooled_;
};

/// The greatest `need_of(client)` among the clients, and at least 0.
double max_over_clients(const std::vector<std::uint32_t>& clients, const auto& need_of) {
  double most = 0;
  for (const std::uint32_t client : clients) most = std::max<double>(most, need_of(client));
  return most;
}

/// Returns up to `max_count` findings about clearly bad figures that `run.findings` does not mention yet.
std::vector<Finding> findings_without_advice(Adviser& run, std::size_t max_count);

/// Raises the limits of lag compensation too, since `added_ms` more interpolation delay makes shots rewind further.
void allow_longer_rewinds(const Adviser& run, Advice& advice, double added_ms);

}  // namespace netplay
