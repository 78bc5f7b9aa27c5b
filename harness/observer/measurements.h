#pragma once

#include "harness/metrics/finding.h"
#include "harness/netcode/records.h"
#include "harness/observer/clues.h"
#include "harness/observer/moment.h"
#include "harness/scenario/scenario.h"
#include "harness/wire/ledger.h"
#include "netem/transport/wire.h"

namespace netplay {

struct TrafficMetrics {  ///< The three metrics that describe the traffic in one direction.
  Metric packet_size, packet_rate, bandwidth;
};
constexpr TrafficMetrics traffic_metrics(Direction direction) {
  if (direction == Direction::kDown) return {"down_packet_size", "down_packet_rate", "down_bandwidth"};
  return {"up_packet_size", "up_packet_rate", "up_bandwidth"};
}

/// The samples of every metric. A metric that is a distribution uses `histogram`, and a single value uses `ratio`.
class MetricSet {
 public:
  Histogram& histogram(Metric metric) { return histograms_[metric.row]; }
  const Histogram& histogram(Metric metric) const { return histograms_[metric.row]; }
  Ratio& ratio(Metric metric) { return ratios_[metric.row]; }
  const Ratio& ratio(Metric metric) const { return ratios_[metric.row]; }
  void merge(const MetricSet& other, std::uint64_t weight = 1);
  /// Adds a sample from the warm-up, of which only the maximum and the mean are kept. For a percentage, add 100 or 0.
  void add_in_warmup(Metric metric, double sample) { warmup_[metric.row].merge({sample, {sample, 1}}); }
  /// Replaces the samples of packet size, packet rate and bandwidth in one direction with those of `sent`.
  void set_traffic(Direction direction, const TrafficCounts& sent);
  void set_waits(const WaitTimes& waits);  ///< Replaces the samples of `join_time` and `recovery_time`.
  void forget_network();                   ///< Removes the samples that describe a link, for a player who has none.
  void set_connections(std::uint64_t opened, std::uint64_t closed, std::uint64_t reset);
  Histogram& silence(Direction direction) {  ///< The gaps between received packets, in ms.
    return histogram(direction == Direction::kDown ? Metric("down_silence") : Metric("up_silence"));
  }
  Figure figure(Metric metric) const;  ///< Summarizes the metric's samples for a result.

 private:
  struct WarmupSamples {  ///< The maximum and the mean of one metric's samples during the warm-up.
    double max = 0;
    Ratio mean;

    void merge(const WarmupSamples& other) {
      max = std::max(max, other.max);
      mean.merge(other.mean);
    }
  };

  /// Whether `recovery_time` is 0 if it has no samples. It is not if a player was cut off until the end.
  std::optional<bool> is_never_cut_off_;
  std::uint64_t unfinished_joins_ = 0, unfinished_recoveries_ = 0;
  std::array<WarmupSamples, kMetrics.size()> warmup_;
  std::array<Histogram, kMetrics.size()> histograms_;
  std::array<Ratio, kMetrics.size()> ratios_;
};

/// One client's samples for one kind of entity.
struct KindSamples {
  std::string name;                ///< The kind's name, such as "ball".
  bool is_predicted = false;       ///< Clients simulate this kind together with their own player.
  bool is_drawn_ahead = false;     ///< Clients draw this kind at predicted positions, without interpolation.
  Histogram remote_error_m{};      ///< From the drawn position to the true position at the moment drawn.
  Histogram update_age_ms{};       ///< The age of the client's newest state of an entity, when it is drawn.
  Ratio missing{};                 ///< The entities that were not drawn, over those that should have been.
  Histogram prediction_error_m{};  ///< From the first predicted position to the true one.
  Histogram correction_size_m{};   ///< How far a reconciliation or rollback moved an entity.
};

/// The figures of one interval of the timeline, for one client or for several.
struct TimelineStep {
  double seconds = 0;           ///< The length of the interval.
  double client_seconds = 0;    ///< The time for which each client was present, summed over the clients.
  BothWays<double> wire_bytes;  ///< The bytes sent, including headers.
  BothWays<double> dropped;     ///< The number of packets that the links dropped.
  Ratio round_trip_ms;          ///< The mean of the round-trip time estimates.
  Ratio queue_depth;            ///< The mean number of commands in a player's input queue on the host.
  Ratio unbuffered;             ///< The fraction of frames that had no newer state to interpolate toward.
  Ratio input_delay_ms, view_lag_ms, remote_error_m;  ///< The means of those metrics.
  double worst_prediction_error_m = 0;
  double corrections = 0;            ///< How many times a client's own player was corrected.
  double correction_distance_m = 0;  ///< The total size of the corrections of clients' own players.
  double deepest_rollback_ticks = 0;
  Ratio stalled;  ///< The fraction of ticks in which a peer waited and did not advance.

  void merge(const TimelineStep& other);
};

/// Counters that are not metrics, but help to explain them.
enum class Count : std::uint8_t {
  kEffectsPlayed,         ///< One-time effects, such as sounds, that clients played from their prediction.
  kEffectsMuted,          ///< One-time effects that a replay triggered again, and that were not played.
  kEffectsNeverHappened,  ///< One-time effects that a client played, but that did not really happen.
  kEffectsMissed,         ///< One-time effects that really happened, but that the client did not predict.
  kSnapshotsLate,         ///< Snapshot packets refused as duplicates, or as older than the newest.
  kMissingBaselines,      ///< Delta snapshot packets refused because the client lacked their baseline.
  kMalformedSnapshots,
  kUnmeasured,            ///< Samples that were skipped because the true state was not available.
  kUnrewoundCorrections,  ///< Corrections with the cause `state` that come from a fault in the game, not a setting.
  kValuesClamped,         ///< Values that the game saved outside their declared range, including in the warm-up.
};
constexpr std::size_t kCountCount = static_cast<std::size_t>(Count::kValuesClamped) + 1;  ///< The number of counters.

struct ClientMeasurements {           ///< The raw samples and counts of one client or peer, or of all of them merged.
  std::uint32_t id = 0;               ///< The client's index, from 0.
  std::optional<std::string> player;  ///< The player's name in a real game's probes, if that differs from `id`.
  bool is_host = false;               ///< Whether this is a listen server's own player, which has no link.
  MetricSet metrics;
  std::vector<KindSamples> kinds;
  std::vector<Histogram> message_latency_ms;           ///< By type of message: the time from creation to delivery.
  std::array<std::uint64_t, kCauses.size()> causes{};  ///< The number of corrections with each cause.
  bool were_causes_sought = true;
  std::array<std::uint64_t, kCountCount> counts{};  ///< Indexed by Count. What belongs to no client is in the first.
  std::uint64_t reconciliations = 0;  ///< The client's reconciliations or rollbacks, even if nothing moved.
  /// For each field of the player: the number of reconciliations in which it was mispredicted.
  std::vector<std::uint64_t> mispredicted_fields;
  bool has_confirmed = false;  ///< This peer has simulated at least one tick with every player's real input.
  Ratio snapshots_cut_short;   ///< The fraction of snapshots from which the budget left updates out.
  double joining_seconds = 0;  ///< The measured time that went on receiving the world, in joins that came to an end.
  std::uint64_t ticks_awaited = 0;     ///< The ticks in which other peers stalled because of this one.
  BothWays<double> waiting_bytes;      ///< At the end: a stream's send buffer, or the overdue reliable messages.
  std::vector<TimelineStep> timeline;  ///< Only the first kMaxClientTimelines clients have one. `merge` leaves it out.
  PredictionClues prediction_clues;    ///< Only a real game has these three.
  DeliveryClues delivery_clues;
  FreezeClues freeze_clues;

  /// Finds a kind's samples, or adds them. A real game's kinds are not known until its probes name them.
  KindSamples& kind(std::string_view name);
  /// Whether the client ever checked its prediction. If not, the correction metrics have no value, rather than 0.
  bool could_be_corrected() const { return reconciliations > 0 || has_confirmed; }
  /// Pools the kinds' samples, and computes the corrections per minute of presence. Call it once, at the end.
  void close(double measured_minutes);
  void merge(const ClientMeasurements& other);
};

/// The totals for one type of message. `sent`, `delivered` and `lost` count a message once for each recipient.
struct MessageCounts {
  std::int64_t created = 0;  ///< Each message counts once, however many recipients it has.
  std::int64_t sent = 0;
  std::int64_t delivered = 0;
  std::int64_t lost = 0;     ///< Messages that cannot arrive, are overdue at the end, or whose player left.
  std::int64_t gave_up = 0;  ///< Messages that the sender abandoned, or had no room to queue.
  std::int64_t resends = 0;  ///< How many times a message, or a part of a large one, was sent again.

  void merge(const MessageCounts& other);
};

/// The `type` of a probe, which is a line that a real game prints to report an event.
enum class ProbeType : std::uint8_t {
  kPredict,
  kApply,
  kCorrect,
  kState,
  kDraw,
  kLeave,
  kTick,
  kRollback,
  kMessage,
  kMetric
};
constexpr auto names_of(ProbeType /*each*/) {
  return std::to_array<std::string_view>(
      {"predict", "apply", "correct", "state", "draw", "leave", "tick", "rollback", "message", "metric"});
}

/// Where a client's own player is at one frame, or among peers at one tick: in truth, as predicted, and as drawn.
struct PathPoint {
  Nanos time_ns = 0;  ///< The frame's or tick's time, from the start of the warm-up.
  Vec3 on_host;       ///< The true position: at the host's latest tick, or among peers at this same tick.
  Vec3 predicted;
  Vec3 drawn;  ///< The predicted position plus the smoothing offset.
};

/// One of the largest corrections of a run, with the player's path around it.
struct WorstMoment {
  std::uint64_t seed = 0;
  std::uint32_t client = 0;
  Nanos time_ns = 0;           ///< When the correction happened, from the start of the warm-up.
  double size_m = 0;           ///< How far the correction moved the player.
  std::optional<Cause> cause;  ///< Empty if a real game's probes cannot tell.
  std::string field;           ///< The name of the player's field that differed first.
  std::vector<PathPoint> path;
  std::optional<Moment> detail;  ///< The Journal adds it, once the fate of its commands is known.
};

/// The longest wait for a packet or for a command to be applied. It is the worst moment of a run without corrections.
struct LongestWait {
  std::uint64_t seed = 0;
  std::uint32_t client = 0;
  Nanos shown_ns = 0, length_ns = 0;
};

/// The depth of the deepest rollback, and the mean CPU time of the ticks that rolled back that far.
struct DeepestRollbacks {
  std::int64_t depth = -1;  ///< In ticks. It is -1 until the first sample.
  Ratio cpu_ns;             ///< The mean CPU time of a tick that rolled back by `depth`.

  void merge(const DeepestRollbacks& other) {  ///< Keeps the deeper rollback, or pools the times at equal depth.
    if (other.depth > depth) *this = {other.depth, {}};
    if (other.depth == depth) cpu_ns.merge(other.cpu_ns);
  }
};

/// Evidence that the game is broken, including from the warm-up. Each text describes the first case, or is empty.
struct Faults {
  /// A field, such as "runner.ammo", that `restore` does not set, that a replay does not reproduce, or that host and
  /// client code compute differently.
  std::string unrestored_field, unrepeatable_field, differing_field;
  std::string desync;         ///< Describes where a peer's confirmed state first differed from the true state.
  std::string disconnection;  ///< A sentence that says which peer first timed out, and when.
  std::optional<std::uint32_t> disconnected_peer;  ///< The peer that the first timeout dropped from the match.

  bool has_unrewound_state() const { return !unrestored_field.empty() || !unrepeatable_field.empty(); }
  void merge(const Faults& other);  ///< Fills each member that is still empty from `other`.
};

/// Everything that a run measures. Its size does not depend on the run's length.
struct Measurements {
  explicit Measurements(const Scenario& scenario);

  std::uint64_t count(Count which) const;  ///< The total of all clients.
  /// Adds another run's measurements to this object, and any clients that this one lacks. The timeline is not merged.
  void merge(const Measurements& other);
  bool has_finding(FindingKind kind) const {
    return std::ranges::count(findings, kind.info().name, &Finding::kind) > 0;
  }
  /// Adds a finding, unless there is one of this kind. `client` is an index into `clients`.
  void report(FindingKind kind, const char* metric, std::string text, std::optional<std::uint32_t> client = {});
  bool has_probes(ProbeType type) const { return probes[static_cast<std::size_t>(type)] > 0; }
  /// Appends a client, and returns its index.
  std::uint32_t add_client();
  std::vector<TimelineStep> timeline_of_all() const;  ///< The sum of `timeline` and of each client's.
  void merge_timelines(const Measurements& other);    ///< For two parts of one run, whose steps are the same.
  /// Makes the timelines cover this much measured time. Steps are joined in pairs whenever there are too many.
  void lengthen_timelines(Nanos length_ns);
  /// Returns the measurements of all clients merged, plus the host's bandwidth. See `has_local_player`.
  ClientMeasurements pooled() const;

  std::vector<ClientMeasurements> clients;
  /// Whether client 0 is on a simulated host's machine. `pooled` then leaves it out, or it could hide the guests'
  /// faults.
  bool has_local_player = false;
  Histogram host_kbit_per_s;  ///< The bandwidth that the host sends, with one sample for each second.
  BothWays<TrafficCounts> traffic;
  BothWays<Ledger> ledgers;             ///< The payload bits sent, split by header part, field and type of message.
  BothWays<LinkCounts> links;           ///< What happened to the packets on the links, such as drops and delays.
  std::vector<MessageCounts> messages;  ///< By type of message, in the scenario's order.
  std::vector<Histogram> game_metrics;  ///< The samples of each metric that the game itself declares.
  /// The number of corrections, indexed by cause and then by the player's field that differed first.
  std::array<Named<double>, kCauses.size()> first_fields;
  std::array<double, kCauses.size()> corrected_m{};  ///< The total size of the corrections with each cause.
  std::array<std::uint64_t, names_of(ProbeType()).size()> probes{};  ///< By ProbeType: the count after the warm-up.
  RewindCounts rewinds;                                              ///< The counters of lag compensation.
  std::string first_clamped;      ///< Describes the first value that was outside its declared range.
  Ratio movement_rounded_away_m;  ///< The players' movement that quantization undid, over their total movement.
  Ratio entities_in_view;         ///< The mean number of entities within a client's area of interest, itself included.
  bool has_player_moved = false;  ///< Some simulated player moved late enough in the run to show that it is not stuck.
  Nanos host_cpu_ns = 0;          ///< The CPU time that the host took after the warm-up. 0 unless the run was timed.
  DeepestRollbacks deepest_rollbacks;  ///< The depth and CPU cost of the deepest rollbacks, if the run was timed.
  Faults faults;                       ///< Evidence of bugs in the game, and of peers that timed out.
  /// What was noticed while a real game's probes and packets were read, with at most one of each kind.
  std::vector<Finding> findings;
  std::int64_t timeline_step_seconds = 1;  ///< The length of each interval of `timeline`.
  std::vector<TimelineStep> timeline;      ///< What belongs to no client that has a timeline of its own.
  std::vector<WorstMoment> worst_moments;  ///< The largest corrections, largest first.
  LongestWait longest_wait;
  Overload overload;                     ///< For a real game: when it most exceeded a link's capacity.
  Named<ProbedMessage> probed_messages;  ///< What a real game's `message` probes add up to, by name.
  Named<ProbedMetric> probed_metrics;    ///< The samples of a real game's `metric` probes, by name.
};

constexpr std::size_t kWorstMoments = 5;          ///< How many of the largest corrections a result keeps.
constexpr std::size_t kMaxClientTimelines = 256;  ///< More would take much memory in a crowd.
constexpr std::int64_t kMaxTimelineSteps = 300;   ///< The most intervals in a timeline. A long run widens them.

}  // namespace netplay
