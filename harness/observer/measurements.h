#pragma once

#include <map>

#include "harness/metrics/finding_table.h"
#include "harness/netcode/records.h"
#include "harness/scenario/scenario.h"
#include "harness/wire/ledger.h"
#include "netem/transport/wire.h"

namespace netplay {

/// A single figure, kept as its two sums so that clients and runs pool exactly.
struct Ratio {
  double amount = 0;
  double base = 0;

  void count(bool happened, double weight = 1) {
    amount += happened ? weight : 0;
    base += weight;
  }
  Number value(double scale = 1) const { return base > 0 ? if_finite(rounded(scale * amount / base)) : std::nullopt; }
  void merge(const Ratio& other) {
    amount += other.amount;
    base += other.base;
  }
};

struct TrafficMetrics {
  Metric packet_size, packet_rate, bandwidth;
};
constexpr TrafficMetrics traffic_metrics(Direction direction) {
  if (direction == Direction::kDown) return {"down_packet_size", "down_packet_rate", "down_bandwidth"};
  return {"up_packet_size", "up_packet_rate", "up_bandwidth"};
}

/// Every metric's samples. A metric uses the half that its shape calls for.
class MetricSet {
 public:
  Histogram& spread(Metric metric) { return spreads_[metric.row]; }
  const Histogram& spread(Metric metric) const { return spreads_[metric.row]; }
  Ratio& ratio(Metric metric) { return ratios_[metric.row]; }
  const Ratio& ratio(Metric metric) const { return ratios_[metric.row]; }
  void merge(const MetricSet& other);
  /// Takes a sample of the warm-up, of which a distribution keeps only the greatest. A share takes 100 or 0.
  void add_in_warmup(Metric metric, double sample) { warmup_[metric.row].merge({sample, {sample, 1}}); }
  /// Takes the sizes and rates of one direction.
  void set_traffic(Direction direction, const TrafficCounts& sent);
  Histogram& silence(Direction direction) {
    return spread(direction == Direction::kDown ? Metric("down_silence") : Metric("up_silence"));
  }
  Figure figure(Metric metric) const;

 private:
  struct WarmupSamples {
    double greatest = 0;
    Ratio mean;

    void merge(const WarmupSamples& other) {
      greatest = std::max(greatest, other.greatest);
      mean.merge(other.mean);
    }
  };

  std::array<WarmupSamples, kMetrics.size()> warmup_;
  std::array<Histogram, kMetrics.size()> spreads_;
  std::array<Ratio, kMetrics.size()> ratios_;
};

enum class Cause : std::uint8_t { kInput, kState, kWorld, kCode };
inline constexpr std::array kCauses{Cause::kInput, Cause::kState, Cause::kWorld, Cause::kCode};
constexpr auto names_of(Cause /*each*/) { return std::to_array<std::string_view>({"input", "state", "world", "code"}); }

struct KindSamples {
  std::string name;
  bool is_predicted = false;
  bool is_drawn_ahead = false;
  Histogram remote_error_m{};
  Histogram update_age_ms{};
  Ratio missing{};
  Histogram prediction_error_m{};
  Histogram correction_size_m{};
};

struct ClientMeasurements {
  std::uint32_t id = 0;
  /// What a real game's probes call it, if that is not its id.
  std::optional<std::string> player;
  MetricSet metrics;
  std::vector<KindSamples> kinds;
  std::vector<Histogram> message_latency_ms;
  std::array<std::uint64_t, kCauses.size()> causes{};
  std::uint64_t reconciliations = 0;
  /// For each field of the player: the reconciliations in which it differed from the prediction.
  std::vector<std::uint64_t> mispredicted_fields;
  bool has_confirmed = false;
  /// Of the snapshots that a budget cut short: what they would have come to.
  Histogram wanted_snapshot_bytes;
  /// What its streams had not got on the wire by the end.
  BothWays<double> waiting_bytes;

  /// It is added if need be, since a real game's kinds are known only from its probes.
  KindSamples& kind(std::string_view name);
  /// Then a lack of corrections is a measurement, and a good one. So it is for a peer that has confirmed a tick.
  bool could_be_corrected() const { return reconciliations > 0 || has_confirmed; }
  /// Gives the figures that follow from the others, once all samples are in.
  void close(double measured_minutes);
  void merge(const ClientMeasurements& other);
};

/// `sent`, `delivered` and `lost` count each recipient.
struct MessageCounts {
  std::int64_t created = 0;
  std::int64_t sent = 0;
  std::int64_t delivered = 0;
  std::int64_t lost = 0;
  std::int64_t gave_up = 0;
  std::int64_t resends = 0;
};

/// Counts that explain the metrics.
enum class Count : std::uint8_t {
  kEffectsPlayed,
  kEffectsMuted,
  kEffectsNeverHappened,
  kEffectsMissed,
  kSnapshotsLate,
  kMissingBaselines,
  kMalformedSnapshots,
  /// Samples whose truth was no longer, or not yet, on record.
  kUnmeasured,
  /// Of the cause kState: those that are the game's fault, and not the scenario's choice.
  kUnrewoundCorrections,
  /// Of the game's state, over the warm-up too.
  kValuesClamped,
};
constexpr std::size_t kCountCount = static_cast<std::size_t>(Count::kValuesClamped) + 1;

enum class ProbeType : std::uint8_t { kPredict, kApply, kCorrect, kState, kDraw, kLeave };
constexpr auto names_of(ProbeType /*each*/) {
  return std::to_array<std::string_view>({"predict", "apply", "correct", "state", "draw", "leave"});
}

/// One stretch of the run, over all clients.
struct TimelineStep {
  double seconds = 0;
  double client_seconds = 0;
  BothWays<double> wire_bytes;
  BothWays<double> dropped;
  Ratio round_trip_ms;
  Ratio queue_depth;
  Ratio unbuffered;
  double worst_prediction_error_m = 0;
  double corrections = 0;
  double correction_distance_m = 0;
  double deepest_rollback_ticks = 0;
  Ratio stalled;

  /// Adds the figures that probes give.
  void merge_errors(const TimelineStep& other) {
    worst_prediction_error_m = std::max(worst_prediction_error_m, other.worst_prediction_error_m);
    corrections += other.corrections;
    correction_distance_m += other.correction_distance_m;
  }
};

/// A client's own player at one frame.
struct PathPoint {
  Nanos time_ns = 0;
  Vec3 on_host;
  Vec3 predicted;
  Vec3 drawn;
};

struct WorstMoment {
  std::uint64_t seed = 0;
  std::uint32_t client = 0;
  Nanos time_ns = 0;
  double size_m = 0;
  Cause cause = Cause::kWorld;
  std::string field;
  std::vector<PathPoint> path;
};

/// The CPU time of the peers' ticks that rolled back furthest.
struct DeepestTicks {
  std::int64_t depth = -1;
  Ratio cpu_ns;

  void merge(const DeepestTicks& other) {
    if (other.depth > depth) *this = {other.depth, {}};
    if (other.depth == depth) cpu_ns.merge(other.cpu_ns);
  }
};

/// Evidence that the game is broken, from the warm-up too. Each is the first that was seen, or is empty.
struct Faults {
  /// These three name a field, such as "runner.ammo".
  std::string unrestored_field, unrepeatable_field, differing_field;
  std::string desync;
  std::string disconnection;
  std::optional<std::uint32_t> disconnected_peer;

  bool has_unrewound_state() const { return !unrestored_field.empty() || !unrepeatable_field.empty(); }
  void merge(const Faults& other);
};

/// All that a run measures. Its size does not depend on the run's length.
struct Measurements {
  explicit Measurements(const Scenario& scenario);

  std::uint64_t& count(Count which) { return counts[static_cast<std::size_t>(which)]; }
  std::uint64_t count(Count which) const { return counts[static_cast<std::size_t>(which)]; }
  /// Pools another run into this one. The timeline stays this one's.
  void merge(const Measurements& other);
  bool has_finding(FindingKind kind) const {
    return std::ranges::count(findings, kind.info().name, &Finding::kind) > 0;
  }
  bool has_probes(ProbeType type) const { return probes[static_cast<std::size_t>(type)] > 0; }
  /// All clients together, with the host's own metrics.
  ClientMeasurements pooled() const;

  std::vector<ClientMeasurements> clients;
  Histogram host_kbit_per_s;
  BothWays<TrafficCounts> traffic;
  BothWays<Ledger> ledgers;
  BothWays<LinkCounts> links;
  std::vector<MessageCounts> messages;
  std::vector<Histogram> game_metrics;
  /// By cause, then by the player's field that differed first.
  std::array<std::vector<std::uint64_t>, kCauses.size()> first_fields;
  std::array<double, kCauses.size()> corrected_m{};
  std::array<std::uint64_t, kCountCount> counts{};
  std::array<std::uint64_t, names_of(ProbeType()).size()> probes{};  ///< In the measured time, by type.
  RewindCounts rewinds;
  std::string first_clamped;
  Ratio movement_rounded_away_m;  ///< Of the players, over the warm-up too.
  bool has_player_moved = false;
  Nanos host_cpu_ns = 0;       ///< Only if the host was timed.
  DeepestTicks deepest_ticks;  ///< Likewise, for peers.
  Faults faults;
  /// What was noticed while a real game's probes and packets were read, with at most one of each kind.
  std::vector<Finding> findings;
  std::int64_t timeline_step_seconds = 1;
  std::vector<TimelineStep> timeline;
  std::vector<WorstMoment> worst_moments;  ///< Largest first.
};

constexpr std::size_t kWorstMoments = 5;
constexpr std::int64_t kMostTimelineSteps = 300;

}  // namespace netplay
