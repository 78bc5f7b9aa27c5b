#pragma once

#include "harness/advice/netcode_model.h"
#include "harness/result/run_result.h"

namespace netplay {

constexpr const char* kNoSettingHelps = "netplay knows no one setting that helps";

/// A finding that has advice, before the most severe ones are chosen.
struct Diagnosis {
  double weight = 0;  ///< How severe it is: usually its figure divided by its threshold.
  std::string symptom;
  std::string metric;
  Advice advice;
  /// Set if only one client has the symptom.
  std::optional<std::uint32_t> client{};
  /// What to say when no setting would help. If this is empty, the finding is then left out.
  std::string last_resort{};
  FindingKind kind = "no_cure";  ///< `Adviser::add` sets it.
};

/// A fault that a setting can cure.
struct Fault {
  double weight = 0;
  double measured = 0;  ///< The metric, over all clients or of `client`.
  double curable = 0;   ///< The part of that which is not excused.
  std::optional<std::uint32_t> client;
  /// The clients that the advice has to serve.
  std::vector<std::uint32_t> sufferers;
};

/// What each finding looks at, and adds its diagnosis to.
class Adviser : public RunFacts {
 public:
  Adviser(const Scenario& played, const Measurements& measured, const RunResult& summary)
      : RunFacts{played, measured}, result(summary) {}

  /// Over all clients, or of one. 0 if it was not measured.
  double metric(Metric which, Statistic statistic = Statistic::kValue) const {
    return result[which][statistic].value_or(0);
  }
  double metric(std::uint32_t client, Metric which, Statistic statistic = Statistic::kValue) const {
    return result.clients[client][which][statistic].value_or(0);
  }
  /// Whether the transport sends a usual snapshot again until it arrives, and holds up later ones meanwhile.
  bool resends_snapshots() const {
    return scenario.transport.resends(round_to_whole(metric("snapshot_size", Statistic::kP95)));
  }
  double percent_of_corrections(double count) const {
    return count == 0 ? 0 : 100 * count / metric("correction_size", Statistic::kCount);
  }
  /// The percentage of corrections that came from state which the game does not rewind.
  double percent_unrewound() const {
    return percent_of_corrections(as_number(measurements.count(Count::kUnrewoundCorrections)));
  }
  double percent_caused_by(Cause cause) const {
    return percent_of_corrections(result.correction_causes.at(name_of(cause)).value.value_or(0));
  }
  /// The field that most often differed first, for a cause that has corrections.
  const std::string& field_first_for(Cause cause) const {
    const Named<double>& fields = result.correction_fields.at(name_of(cause));
    return std::ranges::max_element(fields, {}, &Named<double>::value_type::second)->first;
  }
  /// The client for which a figure is greatest.
  std::uint32_t client_with_most(const std::function<double(std::uint32_t)>& figure_of) const;
  /// Judges a percentage against the thresholds of `kind`, over all clients and for each alone. `curable_part` takes a
  /// client and its figure.
  std::optional<Fault> fault_in(Metric which, const std::function<double(std::uint32_t, double)>& curable_part) const;
  double threshold() const { return kind.info().thresholds.of_all; }
  double tick_ms() const { return 1000 / scenario.rates.tick_hz; }

  /// Adds advice of the kind that is being checked. It is kept only if it can be taken, or has a last resort.
  void add(Diagnosis diagnosis);
  /// Adds a finding of the kind that is being checked, with no settings to try.
  void report(std::string metric, std::string text, std::optional<std::uint32_t> client = {}) {
    findings.push_back({kind.name(), std::move(text), std::move(metric), Json::object(), client});
  }
  bool has_found(FindingKind earlier) const { return std::ranges::count(diagnoses, earlier, &Diagnosis::kind) > 0; }

  const RunResult& result;
  std::unique_ptr<NetcodeModel> netcode = model_of_netcode(*this);
  FindingKind kind{kFindings[0]};  ///< The row whose check is running.
  std::vector<Diagnosis> diagnoses;
  std::vector<Finding> findings;
};

double most_needed(const Fault& fault, const auto& need_of) {
  double most = 0;
  for (const std::uint32_t client : fault.sufferers) most = std::max<double>(most, need_of(client));
  return most;
}

/// "12% of frames" or "18% of client 3's frames", and the part that advice can cure if that is much less.
std::string share_of(const Fault& fault, std::string_view things);

/// Findings with no settings, on the figures that are plainly bad and that none of `run.findings` is about.
std::vector<Finding> findings_without_advice(Adviser& run, std::size_t most);

/// A longer buffer makes every claim older, and the host must then rewind further.
void keep_shots_honest(const Adviser& run, Advice& advice, double added_ms);

}  // namespace netplay
