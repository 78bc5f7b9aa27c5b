#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace netplay {

/// Whether a metric is a distribution of samples, such as `rtt`, or a single number, such as `inputs_lost`.
enum class Shape : std::uint8_t {
  kDistribution,
  kIntDistribution,  ///< The samples are integers, so the percentiles are rounded down to integers.
  kSingle,
};

/// Bit flags that describe a run. A metric applies to a run that has at least one of the traits that it needs.
using Traits = int;
constexpr Traits kHasHost = 1;          ///< The players are clients of a host, which is simulated or real.
constexpr Traits kPeerToPeer = 2;       ///< There is no host: peers use rollback or lockstep.
constexpr Traits kInterpolates = 4;     ///< Some entities are drawn in the past, interpolated between snapshots.
constexpr Traits kPredictsOthers = 8;   ///< Other players are drawn at their predicted positions.
constexpr Traits kHostAuthority = 128;  ///< A simulated host applies the commands that its clients send.
constexpr Traits kAnyNetcode = kHasHost | kPeerToPeer;  ///< Every run has either kHasHost or kPeerToPeer.
// The traits from kSimulated on say where a run's data comes from. Each metric names the source it is measured from.
constexpr Traits kSimulated = 16;        ///< netplay simulates the netcode, so it can measure every metric.
constexpr Traits kHasPackets = 32;       ///< Traffic crosses netplay's links.
constexpr Traits kHasProbes = 64;        ///< A real game prints probes.
constexpr Traits kHasConnections = 256;  ///< A real game's TCP connections cross netplay's links.
/// Peers confirm ticks. So may the clients of a real game, whose server passes their inputs on.
constexpr Traits kHasTicks = kPeerToPeer | kHasProbes;
constexpr Traits kSimulationSource = kSimulated | kHasPackets;  ///< The source traits of a simulated run.
constexpr Traits kLiveSource = kHasPackets | kHasProbes;        ///< A real game runs over netplay's links.

/// Whether a run with these traits has the source of data that a metric needs. A simulated run always has.
constexpr bool can_measure(Traits run, Traits metric_source) { return (run & (metric_source | kSimulated)) != 0; }

/// One row of the table of metrics, which gives the result, the rules, comparisons and `netplay list metrics`.
struct MetricInfo {
  std::string_view name;
  std::string_view unit;
  Shape shape;
  Traits needs;   ///< The metric applies to a run that has any of these traits.
  Traits source;  ///< The source of data that the metric is measured from.
  /// The statistics that `compare` checks by default, such as "mean p99". Empty if neither direction is better.
  std::string_view compared_statistics;
  double negligible_change;  ///< `compare` ignores any change up to this size, in the metric's unit.
  std::string_view help;     ///< The description that the user reads.
  bool higher_is_better = false;
  bool per_client = true;  ///< Whether each client has its own value too.
};

/// A kSingle metric with this unit is summed over clients and seeds. All other kSingle metrics are ratios.
inline constexpr std::string_view kCountUnit = "count";

inline constexpr auto kMetrics = [] {  ///< The table of netplay's own metrics, with one row for each.
  using enum Shape;
  return std::to_array<MetricInfo>({
      {"prediction_error", "m", kDistribution, kAnyNetcode, kHasProbes, "mean p99", 0.001,
       "How far a client's prediction of its own player was wrong. For each applied command, it is the distance "
       "between the position that the client first predicted and the host's position"},
      {"correction_size", "m", kDistribution, kAnyNetcode, kHasProbes, "max", 0.01,
       "How far a player jumps when the host corrects its predicted position. Each reconciliation that moves the "
       "player over 1 mm is one sample. The figure is 0 if there were none"},
      {"correction_rate", "1/min", kSingle, kAnyNetcode, kHasProbes, "", 1,
       "The number of corrections of over 1 mm, for each minute that a client was present"},
      {"correction_distance", "m/min", kSingle, kAnyNetcode, kHasProbes, "value", 0.1,
       "The total distance of all corrections, for each minute that a client was present"},
      {"smoothing_offset", "m", kDistribution, kAnyNetcode, kSimulated, "", 0.001,
       "How far the player is drawn from its predicted position in each frame, while corrections are smoothed"},
      {"effects_mispredicted", "%", kSingle, kAnyNetcode, kSimulated, "value", 0.5,
       "The percentage of one-time effects (such as jumps and shots) that a client played, but that did not happen at "
       "that tick in the true game"},
      {"effects_missed", "%", kSingle, kAnyNetcode, kSimulated, "value", 0.5,
       "The percentage of the true game's one-time effects that a client which simulates that player did not play at "
       "that tick. Replays are muted, so an effect that appears only in a replay is missed"},
      {"remote_error", "m", kDistribution, kInterpolates, kHasProbes, "mean p99", 0.001,
       "How far other entities are drawn from their true path, not counting lag. For each moving entity in each frame, "
       "it is the distance to the true position at the time shown, interpolated linearly between ticks. An "
       "entity at rest counts too while it is drawn over 10 cm, and over its precision, from its place"},
      {"remote_rotation_error", "deg", kDistribution, kInterpolates, kSimulated, "mean p99", 0.1,
       "The angle between the drawn and the true rotation, for each moving entity that has a rotation"},
      {"update_age", "ms", kDistribution, kInterpolates, kSimulated, "mean p99", 1,
       "The age of the newest position that a client has received for an entity, at each sample of remote_error, and "
       "for every player in a frozen frame. While an entity is missing, each frame samples the time since it should "
       "have appeared"},
      {"entities_missing", "%", kSingle, kHasHost, kSimulated, "value", 0.1,
       "The percentage of entities that a client should have drawn but did not, counted in every frame. If there was "
       "nothing to draw it is 0, and the figure for one kind, entities.KIND.missing, is null"},
      {"view_lag", "ms", kDistribution, kInterpolates, kHasProbes, "mean p99", 1,
       "How far in the past a client sees other entities. For each frame, it is the host's current time minus the time "
       "that the frame shows. The time shown keeps advancing during an outage"},
      {"frames_unbuffered", "%", kSingle, kInterpolates, kSimulated, "value", 0.1,
       "Stutter: the percentage of frames in which the interpolation buffer had no newer snapshot, so other entities "
       "were extrapolated or frozen"},
      {"frames_frozen", "%", kSingle, kInterpolates, kHasProbes, "value", 0.1,
       "The percentage of all frames in which other entities were frozen, because extrapolation had reached its limit "
       "or the client did not yet have two snapshots. For a real game, the percentage of the draws of a moving entity "
       "that repeat its position in the frame before"},
      {"input_delay", "ms", kDistribution, kHasHost, kHasProbes, "mean p99", 1,
       "The time from when a client samples a command until the host applies it. This is not a fighting game's input "
       "delay: that is the setting rollback.input_delay, and it shows in input_response"},
      {"input_response", "ms", kDistribution, kAnyNetcode, kSimulated, "mean", 1,
       "The time from when a client samples a command until that client draws the first frame with its effect"},
      {"input_to_screen", "ms", kDistribution, kAnyNetcode, kSimulated, "mean", 1,
       "The time from one player's input until another player sees it, also called the peeker's advantage. Each frame "
       "samples one other player. For an extrapolated player, the age of its newest data replaces view_lag"},
      {"inputs_lost", "%", kSingle, kHasHost, kHasProbes, "value", 0.1,
       "The percentage of commands that the host never applied, for any reason"},
      {"states_lost", "%", kSingle, kHasHost, kSimulated, "value", 0.1,
       "Under client authority, the percentage of a client's own states that the link loses on the way to the host"},
      {"queue_depth", "commands", kIntDistribution, kHasHost, kSimulated, "", 0.5,
       "The number of a player's commands that are waiting on the host at the start of each tick"},
      {"ticks_starved", "%", kSingle, kHasHost, kSimulated, "value", 0.5,
       "The percentage of the host's ticks at which a player had no command waiting, over all players"},
      {"inputs_overflowed", "%", kSingle, kHasHost, kSimulated, "value", 0.1,
       "The percentage of commands that the host dropped because its queue was full. inputs_lost includes them"},
      {"snapshot_size", "B", kIntDistribution, kHasHost, kSimulated, "mean p99", 1,
       "The payload size of each snapshot, before fragmentation and without transport headers"},
      {"snapshots_lost", "%", kSingle, kHasHost, kSimulated, "value", 0.1,
       "The percentage of snapshots that never arrived complete. A snapshot that arrived too late to be used is "
       "counted in counts.snapshots_refused.late_or_duplicate instead"},
      {"snapshots_fragmented", "%", kSingle, kHasHost, kSimulated, "value", 0.1,
       "The percentage of snapshots that needed more than one packet, including those that were split"},
      {"down_packet_size", "B", kIntDistribution, kAnyNetcode, kHasPackets, "mean", 1,
       "The size of each packet sent to a client, including IP headers"},
      {"up_packet_size", "B", kIntDistribution, kAnyNetcode, kHasPackets, "mean", 1,
       "The size of each packet that a client sent, including IP headers"},
      {"down_packet_rate", "1/s", kIntDistribution, kAnyNetcode, kHasPackets, "mean", 0.5,
       "The number of packets sent to one client, sampled each second"},
      {"up_packet_rate", "1/s", kIntDistribution, kAnyNetcode, kHasPackets, "mean", 0.5,
       "The number of packets that one client sent, sampled each second"},
      {"down_bandwidth", "kbit/s", kDistribution, kAnyNetcode, kHasPackets, "mean max", 0.5,
       "The traffic sent to one client, including IP headers, sampled each second"},
      {"up_bandwidth", "kbit/s", kDistribution, kAnyNetcode, kHasPackets, "mean max", 0.5,
       "The traffic that one client sent, including IP headers, sampled each second"},
      {"host_bandwidth", "kbit/s", kDistribution, kHasHost, kHasPackets, "mean", 0.5,
       "The host's traffic to all clients together, sampled each second. There is no value for each client", false,
       false},
      {"down_silence", "ms", kDistribution, kAnyNetcode, kHasPackets, "max", 1,
       "The time between one packet and the next that a client's game reads, including the last gap of the run. A "
       "frozen client reads no packets. Use the max in rules"},
      {"up_silence", "ms", kDistribution, kAnyNetcode, kHasPackets, "max", 1,
       "The time between one packet and the next that the host's game reads from a client, including the last gap of "
       "the run. Use the max in rules"},
      {"join_time", "ms", kDistribution, kAnyNetcode, kHasPackets, "mean", 50,
       "The time from a client's start until the host first applies one of its commands, or until a peer first "
       "confirms a tick. If the game shows neither, it ends when the first packet reaches the client. It includes the "
       "clients that start before the warm-up"},
      {"recovery_time", "ms", kDistribution, kAnyNetcode, kHasPackets, "mean", 50,
       "The time from the end of an outage, a stall or a rebind until new packets flow both ways, and a new command "
       "of that client is applied. A client that never recovers counts to the end of the run. The figure is 0 if "
       "there were no such events"},
      {"connections_opened", kCountUnit, kSingle, kHasConnections, kHasPackets, "", 0.5,
       "The number of TCP connections that a real game's clients opened, including those before the warm-up"},
      {"connections_closed", kCountUnit, kSingle, kHasConnections, kHasPackets, "", 0.5,
       "The number of those connections that either end closed in an orderly way (FIN) before the run ended"},
      {"connections_reset", kCountUnit, kSingle, kHasConnections, kHasPackets, "value", 0.5,
       "The number of those connections that were reset: by either end, by a rebind, or as the server was down"},
      {"rtt", "ms", kDistribution, kAnyNetcode, kSimulated, "mean", 1,
       "A client's smoothed estimate of the round-trip time, without the time that the host held the timestamp. It is "
       "sampled at each snapshot, but not while the host receives nothing from the client. The host echoes the newest "
       "timestamp, which favours fast packets, so with high jitter this is below the link's mean"},
      {"hits_confirmed", "%", kSingle, kAnyNetcode, kSimulated, "value", 0.5,
       "The percentage of hits on the shooter's screen that also hit the same target on the host. A shot counts as a "
       "miss if its command was lost, or if its target was gone when the host tested it",
       true},
      {"rewind_error", "m", kDistribution, kHasHost, kSimulated, "mean", 0.001,
       "The distance between where the shooter saw a target and where the host placed it to test the shot. Each shot "
       "that hit on screen and that the host tested is one sample"},
      {"rewinds_clamped", "%", kSingle, kInterpolates, kSimulated, "value", 0.5,
       "The percentage of shots for which the host limited the rewind time that the client asked for"},
      {"rewind_time", "ms", kDistribution, kInterpolates, kSimulated, "mean", 1,
       "How far back in time the host rewound the targets to test each shot"},
      {"hit_behind", "m", kDistribution, kHasHost, kSimulated, "mean", 0.01,
       "For each hit, the distance from where the victim was hit to where it is on the host by then"},
      {"remote_correction_size", "m", kDistribution, kPredictsOthers, kSimulated, "p99", 0.01,
       "How far another entity jumps when a rollback or a reconciliation moves it over 1 mm, before smoothing. The "
       "figure is 0 if none moved. For one kind, use entities.KIND.correction_size"},
      {"remote_correction_distance", "m/min", kSingle, kPredictsOthers, kSimulated, "value", 0.1,
       "The total distance of the jumps in remote_correction_size, for each minute that a client was present"},
      {"rollback_depth", "ticks", kIntDistribution, kHasTicks, kHasProbes, "mean p99", 0.2,
       "The number of ticks that each rollback simulated again. The figure is 0 if there were no rollbacks"},
      {"rollback_rate", "1/s", kSingle, kHasTicks, kHasProbes, "", 0.1,
       "The number of rollbacks that one peer makes each second"},
      {"ticks_stalled", "%", kSingle, kHasTicks, kHasProbes, "value", 0.1,
       "The percentage of ticks at which a peer waited instead of advancing, for an input or for time sync. For "
       "a real game, it is what game_speed lacks of 100%"},
      {"game_speed", "%", kSingle, kHasTicks, kHasProbes, "value", 0.1,
       "The ticks that a peer advanced, as a percentage of what tick_rate allows", true},
      {"simulation_load", "x", kSingle, kHasTicks, kHasProbes, "value", 0.02,
       "The ticks that a peer simulated, including rollbacks, for each tick that it advanced"},
      {"desyncs", kCountUnit, kSingle, kHasTicks, kHasProbes, "value", 0.5,
       "The number of peers whose confirmed state diverged from the true one, summed over seeds, including the "
       "warm-up. For a real game, those whose checksum differed from that of most other peers"},
  });
}();

/// Returns the row of kMetrics with this name, or null.
constexpr const MetricInfo* find_metric(std::string_view name) {
  for (const MetricInfo& metric : kMetrics)
    if (metric.name == name) return &metric;
  return nullptr;
}

/// Refers to a row of a table by its name, as in `Metric("rtt")`. An unknown name is a compile error.
template <const auto& Table>
struct RowOf {
  // NOLINTNEXTLINE(google-explicit-constructor): a row is written as its name.
  consteval RowOf(const char* name) {
    while (Table.at(row).name != name) ++row;
  }
  explicit constexpr RowOf(decltype(Table[0]) info) : row(static_cast<std::size_t>(&info - Table.data())) {}

  constexpr const auto& info() const { return Table[row]; }
  std::string name() const { return std::string(info().name); }
  bool operator==(const RowOf&) const = default;

  std::size_t row = 0;  ///< The index in `Table`.
};
using Metric = RowOf<kMetrics>;  ///< One of netplay's own metrics, written as its name, which the compiler checks.

}  // namespace netplay
