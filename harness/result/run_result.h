#pragma once

#include "harness/observer/measurements.h"
#include "harness/result/comparison_result.h"

namespace netplay {

/// Diagnostic counters of a run, which are not metrics. They are the `counts` object of a result.
struct RunCounts {
  struct RefusedSnapshots {  ///< How many snapshots reached a client but could not be used, by reason.
    std::uint64_t late = 0, missing_baseline = 0, malformed = 0;  ///< `late` includes duplicates.
    void serialize(auto& json) {
      json("late_or_duplicate", late)("missing_baseline", missing_baseline)("malformed", malformed);
    }
  };
  struct Clamped {  ///< How often a value of the game's state was outside its field's declared range.
    std::uint64_t count = 0;
    std::string first;  ///< Describes the first value that was clamped to its field's range.
    void serialize(auto& json) { json("count", count)("first", first); }
  };

  std::uint64_t reconciliations = 0;               ///< Snapshots that predictions were checked against, or rollbacks.
  Named<std::uint64_t> effects, lag_compensation;  ///< Counts of one-time effects, like sounds, and of rewinding.
  RefusedSnapshots snapshots_refused;              ///< Snapshots that reached a client but could not be used.
  std::uint64_t samples_unmeasured = 0;            ///< Samples skipped because the true state was not available.
  Clamped values_clamped;                          ///< State values that were outside their field's declared range.
  Number movement_rounded_away_percent;            ///< The share of the players' movement that quantization undid.
  Number entities_in_view;  ///< The mean number of entities in a client's area of interest. Empty among peers.

  void serialize(auto& json) {
    json("reconciliations", reconciliations)("effects", effects)("snapshots_refused", snapshots_refused);
    json("lag_compensation", lag_compensation)("samples_unmeasured", samples_unmeasured);
    json("values_clamped", values_clamped)("movement_rounded_away_percent", movement_rounded_away_percent);
    json.if_any("entities_in_view", entities_in_view);
  }
};

/// One of a run's largest corrections, with the player's path just before and after it.
struct CorrectionMoment {
  struct Positions {  ///< A series of positions in metres, with one list for each axis.
    std::vector<Number> x, y, z;
    void serialize(auto& json) { json("x", x)("y", y)("z", z); }
  };
  struct Path {  ///< Where the player was around the correction. Each point is a PathPoint.
    bool has_points = false;
    std::vector<double> seconds;
    Positions host, predicted, drawn;  ///< The player's position at each of `seconds`, in metres.
    void serialize(auto& json) {
      if (json.has("seconds", has_points))
        json("seconds", seconds)("host", host)("predicted", predicted)("drawn", drawn);
    }
  };

  std::uint32_t client = 0;    ///< The client that was corrected.
  std::uint64_t seed = 0;      ///< The seed of the run in which it happened.
  double seconds = 0;          ///< When it happened, from the end of the warm-up.
  Number size_m;               ///< How far the player jumped.
  std::optional<Cause> cause;  ///< Why the prediction was wrong. Empty if a real game's probes cannot tell.
  std::string field;           ///< The player's field that first differed from the host's, or in a rollback.
  Path path{};
  std::optional<Moment> detail{};  ///< Results of earlier releases lack it.

  void serialize(auto& json) {
    json("client", client)("seed", seed)("seconds", seconds)("size", size_m)("cause", cause)("field", field);
    json("path", path).if_any("detail", detail);
  }
};

struct MomentPlace {  ///< Where `netplay inspect` finds a moment.
  std::uint32_t client = 0;
  std::uint64_t seed = 0;
  double seconds = 0;
  void serialize(auto& json) { json("client", client)("seed", seed)("seconds", seconds); }
};

struct ClientResult : Figures {         ///< The figures of one client.
  std::int64_t id = 0;                  ///< The number by which reports name the client.
  std::size_t group = 0;                ///< An index into the scenario's `bots`.
  std::optional<std::string> player{};  ///< The player id in a real game's probes, if it differs from `id`.
  bool is_host = false;  ///< Whether this is a listen server's own player. It has no link, and so lacks some figures.
  std::optional<Timeline> timeline{};  ///< Only in a run of up to 8 clients, and for the clients of the worst moments.

  void serialize(auto& json) {
    json("id", id).if_any("player", player);
    if (json.has("host", is_host)) json("host", is_host);
    json("group", group)("metrics", metrics)("entities", entities);
    json("correction_causes", correction_causes)("messages", messages);
    json.or_default("fields", fields).if_any("timeline", timeline);
  }
};

/// The figures of a subset of the clients: one group of bots, or the worst client.
struct ClientSubsetResult : Figures {
  void serialize(auto& json) {
    json("metrics", metrics)("entities", entities)("messages", messages).or_default("fields", fields);
  }
};

/// Takes the worst value of each figure over all clients. Different figures may come from different clients.
ClientSubsetResult worst_client_of(std::span<const ClientResult> clients);

struct SeedResult : Figures {  ///< The figures of one seed alone, in a run of several seeds.
  std::uint64_t seed = 0;
  bool passed = true;  ///< Whether this seed alone passes.
  std::optional<std::vector<ClientSubsetResult>> groups{};
  std::optional<ClientSubsetResult> worst_client{};

  void serialize(auto& json) {
    json("seed", seed)("passed", passed)("metrics", metrics)("game", game)("entities", entities)("messages", messages);
    json.or_default("fields", fields).if_any("groups", groups).if_any("worst_client", worst_client);
  }
};

struct RealTimeFigures {                 ///< How well netplay itself kept up in a run on the real clock.
  Figure late;                           ///< How late netplay itself ran, in ms.
  std::uint64_t sent = 0, received = 0;  ///< Datagrams on real sockets.
  void serialize(auto& json) { json("late", late)("datagrams_sent", sent)("datagrams_received", received); }
};

struct LiveFigures {            ///< The conditions of a `netplay live` run, which plays a real game's programs.
  Named<std::string> settings;  ///< The settings that were passed to the server and client commands.
  Number machine_busy_percent;  ///< The CPU load of the whole machine during a run on the real clock.
  Clock clock = Clock::kReal;
  /// On the virtual clock: whether a second run of the first seed gave the same figures. Empty if there was none.
  std::optional<bool> repeats{};
  std::optional<std::string> protocol{};  ///< As --protocol takes it. Results of earlier releases lack it.
  bool has_outside_server = false;        ///< Whether the server was already running, so that its probes were not read.
  void serialize(auto& json) {
    json("settings", settings)("machine_busy_percent", machine_busy_percent).or_default("clock", clock);
    json.if_any("repeats", repeats).if_any("protocol", protocol);
    if (json.has("outside_server", has_outside_server)) json("outside_server", has_outside_server);
  }
};

struct RunResult : ResultHead<ResultKind::kRun>, JudgedFigures {  ///< One scenario, pooled over its seeds.
  ResolvedScenario scenario;
  std::vector<Finding> findings;
  Named<Number> correction_distance_by_cause;  ///< In metres for each minute that a client was present.
  Named<Named<double>> correction_fields;  ///< By cause: in how many corrections each field was the first to differ.
  BothWays<TrafficTotals> traffic;
  BothWays<LinkFigures> link;
  RunCounts counts;
  std::vector<ClientResult> clients;
  std::optional<std::vector<ClientSubsetResult>> groups;  ///< One for each group in `bots`, if several have clients.
  std::vector<CorrectionMoment> worst_moments;            ///< The largest corrections.
  std::optional<MomentPlace> longest_wait;  ///< The longest wait for a packet, or for a command to be applied.
  Timeline timeline;
  bool has_multiple_seeds = false;  ///< `intervals` and `runs` are set only if this is true.
  Intervals intervals;              ///< The confidence interval of each measure, from the spread between the seeds.
  std::vector<SeedResult> runs;     ///< The metrics of each seed alone.
  std::optional<Timing> timing;
  std::optional<RealTimeFigures> realtime;     ///< Set for --realtime, and for a real game on the real clock.
  std::optional<LiveFigures> live;             ///< Set for `netplay live`.
  std::optional<Named<std::uint64_t>> probes;  ///< For a real game, the number of probes of each type.
  std::optional<Comparison> comparison;
  /// If there are phases, they hold the figures. The match has only its verdict, its findings and `metrics`.
  std::vector<RunResult> phases;
  std::optional<PhaseLabel> phase;  ///< Set for each of those.

  std::span<const RunResult> parts() const { return phases.empty() ? std::span(this, 1) : std::span(phases); }
  std::span<RunResult> parts() { return phases.empty() ? std::span(this, 1) : std::span(phases); }
  /// The phase with the least margin to a rule, or else with the most traffic. A run with no phases returns itself.
  const RunResult& worst_part() const;
  /// Sets `passed`, `expectations` and `findings` from those of the phases. Each rule gets its worst outcome.
  void judge_phases();
  /// The figures of the measure's group of bots, or else of all clients.
  const Figures& figures_for(const Measure& measure) const {
    static const Figures none;
    if (!measure.group) return *this;
    // If only one group has clients, the result lists no groups.
    if (!groups)
      return !clients.empty() && clients[0].group != measure.group ? none : static_cast<const Figures&>(*this);
    return *measure.group < groups->size() ? static_cast<const Figures&>((*groups)[*measure.group]) : none;
  }
  Expectation outcome_of(const Rule& rule) const { return judge(rule, figures_for(rule.measure), clients); }
  /// Any measure, of a group or the worst client too. If the match itself lacks it, it is that of the worst phase.
  Number measured(const Measure& measure) const;
  /// Whether the run's data came from any of these sources: kSimulated, kHasPackets or kHasProbes.
  bool has_source(Traits any_of) const {
    const Traits real = (live ? kHasPackets : 0) | (probes ? kHasProbes : 0);
    return ((real != 0 ? real : kSimulationSource) & any_of) != 0;
  }
  bool is_in_virtual_time() const {
    return live ? live->clock == Clock::kVirtual : !realtime && has_source(kSimulated);
  }
  /// Whether the same seed gives the same figures. Empty for a real game on the virtual clock that was not tested.
  std::optional<bool> repeats() const { return live && is_in_virtual_time() ? live->repeats : is_in_virtual_time(); }
  std::optional<MomentPlace> worst_place() const {  ///< The largest correction, or else the longest wait.
    if (worst_moments.empty()) return longest_wait;
    return MomentPlace{worst_moments[0].client, worst_moments[0].seed, worst_moments[0].seconds};
  }
  bool is_peer_to_peer() const { return !has("host_bandwidth"); }
  /// Fails the run if it has a failing finding. This is called only for a run that has rules or a baseline.
  void fail_on_findings() {
    passed &= std::ranges::none_of(findings, &Finding::fails);
    for (RunResult& each : phases) each.fail_on_findings();
  }
  /// The rules' outcomes. If the run failed, each failing finding comes first, as a failed rule.
  std::vector<Expectation> verdicts() const { return verdicts_of(expectations, findings, passed); }
  std::optional<Interval> interval_of(const Measure& measure) const {  ///< Its confidence interval, if it has one.
    const std::optional<Interval>* found = intervals.find(measure.name());
    return found != nullptr ? *found : std::nullopt;
  }
  void serialize(auto& json) {
    head(json);
    if (bool is_phase = phase.has_value(); json.has("name", is_phase))
      json("name", (phase ? *phase : phase.emplace()).name)("for_seconds", phase->seconds);
    json("scenario", scenario)("passed", passed)("expectations", expectations)("findings", findings);
    json("metrics", metrics);
    for (const auto& [name, figure] : metrics)
      if (figure.form == Figure::Form::kBareNumber)
        throw InputError("metrics: {} should be an object with a unit", printable(name));
    if (bool has_phases = !phases.empty(); json.has("phases", has_phases)) {
      json("phases", phases).if_any("timing", timing).if_any("comparison", comparison);
      if (phases.empty() || !std::ranges::all_of(phases, [](const RunResult& each) { return each.phase.has_value(); }))
        throw InputError("it lacks its phases");
      return;
    }
    json("game", game)("entities", entities).or_default("fields", fields);
    json("correction_causes", correction_causes);
    json("correction_distance_by_cause", correction_distance_by_cause)("correction_fields", correction_fields);
    json("traffic", traffic)("link", link)("messages", messages)("counts", counts)("clients", clients);
    json.if_any("groups", groups)("worst_moments", worst_moments)
        .if_any("longest_wait", longest_wait)("timeline", timeline);
    if (json.has("intervals", has_multiple_seeds)) json("intervals", intervals)("runs", runs);
    json.if_any("timing", timing).if_any("realtime", realtime).if_any("live", live).if_any("probes", probes);
    json.if_any("comparison", comparison);
  }
};

struct MomentResult : ResultHead<ResultKind::kMoment>, Moment {  ///< What `netplay inspect` tells.
  std::string name;                                              ///< The scenario's.
  bool has_peers = false, is_real_game = false;
  bool has_packets = true;  ///< False for saved logs, which hold only probes.

  void serialize(auto& json) {
    head(json)("name", name)("peers", has_peers)("real_game", is_real_game)("has_packets", has_packets);
    Moment::serialize(json);
  }
};

struct Crash {               ///< A scenario, a sweep cell or a step of a breakpoint search in which the game crashed.
  std::string name, reason;  ///< What was being played, and the error message.
  void serialize(auto& json) { json("name", name)("reason", reason); }
};

struct SuiteResult : ResultHead<ResultKind::kSuite> {  ///< The runs of several scenarios.
  bool passed = true;
  std::vector<Crash> crashed;
  std::vector<RunResult> results;
  std::optional<Comparison> comparison;

  void serialize(auto& json) {
    head(json)("passed", passed)("crashed", crashed)("results", results).if_any("comparison", comparison);
  }
};

enum class Detail : std::uint8_t {  ///< How much a result holds. Less of it takes less time.
  kVerdict,                         ///< The figures of all clients and of each group, and what decides the verdict.
  kClients,                         ///< Also each client's figures, and every finding.
  kSummary,                         ///< Also when and for whom the worst moments were. A text report needs no more.
  kAll                              ///< Also the timelines, and each worst moment's packets, commands and path.
};
constexpr auto names_of(Detail /*each*/) {
  return std::to_array<std::string_view>({"verdict", "clients", "summary", "all"});
}

/// Turns measurements into a result, and checks the scenario's rules. The caller adds the findings.
RunResult summarize(const Scenario& scenario, const Measurements& measurements, Detail detail = Detail::kClients);
/// netplay's own metrics that apply to a run with these traits, from the samples of one client or of several.
Named<Figure> metric_figures(Traits traits, const ClientMeasurements& client, bool of_one_client);
/// The result of a match. `pooled` has the samples of all clients in each of `phases`.
RunResult result_of_phases(const Scenario& match, std::vector<RunResult> phases,
                           std::span<const ClientMeasurements> pooled);
void add_worst_moments(RunResult& result, const Scenario& scenario, const Measurements& measurements);
/// The result must have its clients and its worst moments. `all` is the pooled measurements.
void add_timelines(RunResult& result, const Scenario& scenario, const Measurements& measurements,
                   const ClientMeasurements& all);

}  // namespace netplay
