#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace netplay {

enum class Shape : std::uint8_t {
  kDistribution,
  kWholeDistribution,  ///< Of whole numbers, and so with whole percentiles.
  kSingle,
};

/// What a run has, as bits. A figure means something only under a netcode that has one of the traits that it needs.
using Traits = int;
constexpr Traits kHasHost = 1;
constexpr Traits kAmongPeers = 2;
constexpr Traits kDrawsPast = 4;        ///< Some entity, between snapshots.
constexpr Traits kDrawsAhead = 8;       ///< The other players, where they are predicted to be.
constexpr Traits kHostAuthority = 128;  ///< A simulated host applies the commands that its clients send.
constexpr Traits kAnyNetcode = kHasHost | kAmongPeers;
// The source of a run's figures. A figure can be measured only if the run has the source that gives it.
constexpr Traits kSimulated = 16;   ///< netplay's own netcode, which gives every figure.
constexpr Traits kHasPackets = 32;  ///< Traffic crosses netplay's links.
constexpr Traits kHasProbes = 64;   ///< A real game prints what it does.
constexpr Traits kSimulationSource = kSimulated | kHasPackets;
constexpr Traits kLiveSource = kHasPackets | kHasProbes;

constexpr bool can_measure(Traits run, Traits figures_source) { return (run & (figures_source | kSimulated)) != 0; }

/// One row of the table of metrics, which gives the result, the rules, comparisons and `netplay list metrics`.
struct MetricInfo {
  std::string_view name;
  std::string_view unit;
  Shape shape;
  Traits needs;
  Traits source;
  /// The statistics that a comparison judges, separated by spaces. Empty where a change has no plain meaning.
  std::string_view compared;
  /// A change smaller than this, in the metric's unit, matters to nobody.
  double floor;
  std::string_view help;
  bool higher_is_better = false;
  bool per_client = true;
};

/// A single figure with this unit is a sum, where the others are ratios.
inline constexpr std::string_view kCountUnit = "count";

inline constexpr auto kMetrics = [] {
  using enum Shape;
  return std::to_array<MetricInfo>({
      {"prediction_error", "m", kDistribution, kAnyNetcode, kHasProbes, "mean p99", 0.001,
       "How wrong a client was about its own player. For each command that the host applied: from where the client "
       "first predicted that it would leave the player to where the host put it"},
      {"correction_size", "m", kDistribution, kAnyNetcode, kHasProbes, "max", 0.01,
       "How far a player jumps when the host corrects it. For each reconciliation that moved the predicted position "
       "over 1 mm; all zero if none did"},
      {"correction_rate", "1/min", kSingle, kAnyNetcode, kHasProbes, "", 1,
       "Corrections of over 1 mm, for each minute that a client was present"},
      {"correction_distance", "m/min", kSingle, kAnyNetcode, kHasProbes, "value", 0.1,
       "The sizes of corrections added up, for each minute that a client was present"},
      {"smoothing_offset", "m", kDistribution, kAnyNetcode, kSimulated, "", 0.001,
       "For each frame: how far from its predicted position the player is drawn, while corrections fade"},
      {"effects_mispredicted", "%", kSingle, kAnyNetcode, kSimulated, "value", 0.5,
       "Of the one-time effects that clients played (jumps and shots), those that the true game did not have at the "
       "same tick"},
      {"effects_missed", "%", kSingle, kAnyNetcode, kSimulated, "value", 0.5,
       "Of the one-time effects in the true game, those that a client or peer which simulates that player did not "
       "play at that tick. An effect that appears only in a replay is muted, and so is missed"},
      {"remote_error", "m", kDistribution, kDrawsPast, kHasProbes, "mean p99", 0.001,
       "How wrongly others are drawn, apart from lateness. For each moving remote entity in each frame: from where it "
       "was drawn to where it was at the moment being drawn, taken as linear between ticks"},
      {"remote_rotation_error", "deg", kDistribution, kDrawsPast, kSimulated, "mean p99", 0.1,
       "For the samples of remote_error that have a rotation: the angle between the drawn and the true one"},
      {"update_age", "ms", kDistribution, kDrawsPast, kSimulated, "mean p99", 1,
       "For the samples of remote_error: the age of the newest position that the client holds. For each frame in which "
       "an entity is missing: the time since it was due"},
      {"entities_missing", "%", kSingle, kHasHost, kSimulated, "value", 0.1,
       "Of the pairs of an entity and a frame in which the client should by then draw it, those in which it does not. "
       "0 if none was due. For one kind it is entities.KIND.missing, which is then null"},
      {"view_lag", "ms", kDistribution, kDrawsPast, kHasProbes, "mean p99", 1,
       "How far in the past others are seen. For each frame: how far the moment drawn is behind the host's present. "
       "That moment keeps advancing through an outage"},
      {"frames_unbuffered", "%", kSingle, kDrawsPast, kSimulated, "value", 0.1,
       "Stutter: frames in which the interpolation buffer held no later snapshot to blend toward, so others were "
       "extrapolated or frozen"},
      {"frames_frozen", "%", kSingle, kDrawsPast, kSimulated, "value", 0.1,
       "Frames, of all frames, past the limit of extrapolation, or before a client's second snapshot"},
      {"input_delay", "ms", kDistribution, kHasHost, kHasProbes, "mean p99", 1,
       "For each applied command: from its sampling to its application on the host. A fighting game's input delay is "
       "rollback.input_delay, and shows in input_response"},
      {"input_response", "ms", kDistribution, kAnyNetcode, kSimulated, "mean", 1,
       "For each command: from its sampling to the first frame of its own client that reflects it"},
      {"input_to_screen", "ms", kDistribution, kAnyNetcode, kSimulated, "mean", 1,
       "The peeker's advantage. For each frame, taking the other players in turn: the time since the command being "
       "shown was sampled. While a player is extrapolated, the age of its newest data stands in for the view lag"},
      {"inputs_lost", "%", kSingle, kHasHost, kHasProbes, "value", 0.1,
       "Commands that the host never applied, for any reason"},
      {"queue_depth", "commands", kWholeDistribution, kHasHost, kSimulated, "", 0.5,
       "For each player at each tick: commands waiting on the host, before it applies any"},
      {"ticks_starved", "%", kSingle, kHasHost, kSimulated, "value", 0.5,
       "For each player: the host's ticks at which none of its commands was waiting"},
      {"inputs_overflowed", "%", kSingle, kHasHost, kSimulated, "value", 0.1,
       "Commands that a full queue dropped. They are in inputs_lost too"},
      {"snapshot_size", "B", kWholeDistribution, kHasHost, kSimulated, "mean p99", 1,
       "For each snapshot: its payload, before fragmenting and without transport headers"},
      {"snapshots_lost", "%", kSingle, kHasHost, kSimulated, "value", 0.1,
       "Snapshots that never reached the game whole. One that arrived too late to use is in "
       "counts.snapshots_refused.late_or_duplicate instead"},
      {"snapshots_fragmented", "%", kSingle, kHasHost, kSimulated, "value", 0.1,
       "Snapshots that needed more than one packet, split ones included"},
      {"down_packet_size", "B", kWholeDistribution, kAnyNetcode, kHasPackets, "mean", 1,
       "For each packet to a client: its size, IP headers included"},
      {"up_packet_size", "B", kWholeDistribution, kAnyNetcode, kHasPackets, "mean", 1,
       "For each packet to the host: its size, IP headers included"},
      {"down_packet_rate", "1/s", kWholeDistribution, kAnyNetcode, kHasPackets, "mean", 0.5,
       "For each client in each second: packets sent to it"},
      {"up_packet_rate", "1/s", kWholeDistribution, kAnyNetcode, kHasPackets, "mean", 0.5,
       "For each client in each second: packets that it sent"},
      {"down_bandwidth", "kbit/s", kDistribution, kAnyNetcode, kHasPackets, "mean max", 0.5,
       "For each client in each second: what was sent to it, IP headers included"},
      {"up_bandwidth", "kbit/s", kDistribution, kAnyNetcode, kHasPackets, "mean max", 0.5,
       "For each client in each second: what it sent, IP headers included"},
      {"host_bandwidth", "kbit/s", kDistribution, kHasHost, kHasPackets, "mean", 0.5,
       "For each second: all that the host sent. It is not kept for each client", false, false},
      {"down_silence", "ms", kDistribution, kAnyNetcode, kHasPackets, "max", 1,
       "For each client: the gaps between packets that its game reads, with the one still open at the end. A frozen "
       "client reads none. Judge by max"},
      {"up_silence", "ms", kDistribution, kAnyNetcode, kHasPackets, "max", 1,
       "For each client: the gaps between its packets that the host's game reads, with the one still open at the end. "
       "Judge by max"},
      {"rtt", "ms", kDistribution, kAnyNetcode, kSimulated, "mean", 1,
       "At each snapshot taken: the client's smoothed estimate of the round trip, without the time that the host held "
       "its stamp. There is no sample while the host hears nothing from the client. The host echoes the newest stamp "
       "that has reached it, which favours quick packets, so under wide jitter this reads below the link's mean"},
      {"hits_confirmed", "%", kSingle, kAnyNetcode, kSimulated, "value", 0.5,
       "Of the shots that hit on the shooter's screen, those that hit the same target on the host. A shot whose "
       "command was lost is a miss, and so is one at a target that is gone by the time that the host tests it",
       true},
      {"rewind_error", "m", kDistribution, kHasHost, kSimulated, "mean", 0.001,
       "For each shot that hit on screen and that the host tested: from where the target was drawn to where it was "
       "tested"},
      {"rewinds_clamped", "%", kSingle, kDrawsPast, kSimulated, "value", 0.5,
       "Of all shots on the host, those whose claimed time was clamped"},
      {"rewind_time", "ms", kDistribution, kDrawsPast, kSimulated, "mean", 1,
       "For each shot on the host: how far back it looked"},
      {"hit_behind", "m", kDistribution, kHasHost, kSimulated, "mean", 0.01,
       "For each hit on the host: from where the victim was hit to where it is by then"},
      {"remote_correction_size", "m", kDistribution, kDrawsAhead, kSimulated, "p99", 0.01,
       "For each other entity that a rollback or a reconciliation moved over 1 mm: how far, before smoothing. For one "
       "kind it is entities.KIND.correction_size. All zero if none was"},
      {"remote_correction_distance", "m/min", kSingle, kDrawsAhead, kSimulated, "value", 0.1,
       "The sizes in remote_correction_size added up, for each minute of each client"},
      {"rollback_depth", "ticks", kWholeDistribution, kAmongPeers, kSimulated, "mean p99", 0.2,
       "For each rollback: the ticks simulated again. All zero if there were none"},
      {"rollback_rate", "1/s", kSingle, kAmongPeers, kSimulated, "", 0.1, "Rollbacks, for each second of each peer"},
      {"ticks_stalled", "%", kSingle, kAmongPeers, kSimulated, "value", 0.1,
       "Tick times at which a peer waited, for an input or for time sync"},
      {"game_speed", "%", kSingle, kAmongPeers, kSimulated, "value", 0.1,
       "Ticks advanced, of those that tick_rate allows in the time", true},
      {"simulation_load", "x", kSingle, kAmongPeers, kSimulated, "value", 0.02,
       "Ticks simulated for each one advanced"},
      {"desyncs", kCountUnit, kSingle, kAmongPeers, kSimulated, "value", 0.5,
       "Peers whose confirmed state came to differ from the truth, in the warm-up too. Seeds add up"},
  });
}();

/// Null if there is none of this name.
constexpr const MetricInfo* find_metric(std::string_view name) {
  for (const MetricInfo& metric : kMetrics)
    if (metric.name == name) return &metric;
  return nullptr;
}

/// A row of the table, named in the source. A name that the table lacks does not compile.
struct Metric {
  // NOLINTNEXTLINE(google-explicit-constructor): a metric is written as its name.
  consteval Metric(const char* name) {
    while (kMetrics.at(row).name != name) ++row;
  }
  explicit constexpr Metric(const MetricInfo& info) : row(static_cast<std::size_t>(&info - kMetrics.data())) {}

  const MetricInfo& info() const { return kMetrics[row]; }

  std::size_t row = 0;
};

}  // namespace netplay
