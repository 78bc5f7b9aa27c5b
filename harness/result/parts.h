#pragma once

// Parts that several kinds of result share. docs/reference/results.md explains the JSON keys.

#include "harness/metrics/finding.h"
#include "harness/observer/moment.h"
#include "harness/scenario/settings.h"
#include "netem/link/link.h"
#include "netem/link/traffic_meter.h"

namespace netplay {

std::string_view netplay_version();

enum class ResultKind : std::uint8_t {  ///< The `kind` key of a JSON result, which says what command made it.
  kRun,
  kSuite,
  kSweep,
  kShard,
  kCompare,
  kSize,
  kLink,
  kFit,
  kProxy,
  kList,
  kBreakpoint,
  kMoment
};
constexpr auto names_of(ResultKind /*each*/) {
  return std::to_array<std::string_view>(
      {"run", "suite", "sweep", "shard", "compare", "size", "link", "fit", "proxy", "list", "breakpoint", "moment"});
}

/// The clock that a real game's programs run on. Virtual time jumps when they all wait, and stands still while one
/// works.
enum class Clock : std::uint8_t { kReal, kVirtual };
constexpr auto names_of(Clock /*each*/) { return std::to_array<std::string_view>({"real", "virtual"}); }

/// The base of every result. `head` writes or reads the first three keys: format_version, kind and netplay.
template <ResultKind Kind>
struct ResultHead {
  static constexpr ResultKind kKind = Kind;
  std::string version{netplay_version()};  ///< The version of netplay that made the result.

  JsonFields& head(JsonFields& json) {
    int format_version = kFormatVersion;
    ResultKind kind = Kind;
    return json("format_version", format_version)("kind", kind)("netplay", version);
  }
};

/// A scenario's settings with the defaults filled in, as a result stores them.
struct ResolvedScenario {
  Json settings;

  /// Reads a setting by a path such as "link.loss". Throws std::logic_error if no setting has that path.
  const Json& operator[](std::string_view path) const;
  const std::string& name() const { return (*this)["name"].text(); }
  Json json() const { return settings; }  ///< How a result writes the settings as JSON.
  static ResolvedScenario from(const Json& json) { return {json}; }
};

/// Returns `rules`. Unless the run `passed`, each failing finding comes first, as a rule like "the check for desync".
std::vector<Expectation> verdicts_of(const std::vector<Expectation>& rules, const std::vector<Finding>& findings,
                                     bool passed);

/// Returns the settings of one direction of a resolved link. A symmetric link has the same ones for both.
inline const Json& link_keys_of(const Json& link, Direction direction) {
  return link.has(name_of(direction)) ? link[name_of(direction)] : link;
}

struct TrafficTotals {  ///< All that was sent in one direction in the measured time.
  double packets = 0, wire_bytes = 0, header_bytes = 0, payload_bytes = 0;  ///< Wire is headers plus payload.
  bool is_itemized = false;                 ///< Whether `headers` and `payload_bits` are filled in.
  Named<double> headers{}, payload_bits{};  ///< Header bytes by protocol layer, and payload bits by what they encode.

  static TrafficTotals of(const TrafficCounts& sent);  ///< Copies the totals, and does not itemize them.
  void serialize(auto& json) {
    json("packets", packets)("wire_bytes", wire_bytes)("header_bytes", header_bytes)("payload_bytes", payload_bytes);
    if (json.has("headers", is_itemized)) json("headers", headers)("payload_bits", payload_bits);
  }
};

/// What a link did to the packets in one direction. `mean_burst` is the mean number of packets lost in a row.
struct LinkFigures {
  double sent = 0, duplicated = 0, delivered = 0, in_flight = 0, reordered = 0, mean_burst = 0;
  Figure delay;             ///< The one-way delay, in ms.
  Named<double> dropped{};  ///< The number of dropped packets, by the name of the DropCause.

  static LinkFigures of(const LinkCounts& counts);
  double dropped_by(DropCause cause) const {  ///< It is 0 for a cause that a result of an earlier release lacks.
    const double* count = dropped.find(kDropCauseNames[static_cast<std::size_t>(cause)]);
    return count != nullptr ? *count : 0;
  }
  void serialize(auto& json) {
    json("sent", sent)("duplicated", duplicated)("delivered", delivered)("in_flight", in_flight)("dropped", dropped);
    json("reordered", reordered)("mean_burst", mean_burst)("delay", delay);
  }
};

struct Timeline {  ///< Figures over time. Each series has one value for each step of `step_seconds`.
  struct Series {  ///< One figure's value in each step. A value is empty if it was not measured.
    std::string unit;
    std::vector<Number> values;
    void serialize(auto& json) { json("unit", unit)("values", values); }
  };

  double step_seconds = 1;
  Named<Series> series;
  std::vector<Moment::PlannedEvent> events{};  ///< The first 100 of the scenario's events that concern it.
  void serialize(auto& json) { json("step_seconds", step_seconds)("series", series).or_default("events", events); }
};

struct Timing {             ///< The CPU time that --timing measures.
  struct DeepestRollback {  ///< The cost of the run's deepest rollbacks, against the time of one frame.
    double ticks = 0, cpu_ms = 0, frame_ms = 0;  ///< The rollback's depth and CPU time, and a frame's length.
    bool fits_in_frame = false;
    void serialize(auto& json) {
      json("ticks", ticks)("cpu_ms", cpu_ms)("frame_ms", frame_ms)("fits_in_frame", fits_in_frame);
    }
  };

  Number host_cpu_ms_per_tick, matches_per_core;      ///< The second is how many matches one core could host.
  std::optional<DeepestRollback> deepest_rollback{};  ///< Set only for a peer-to-peer run.
  void serialize(auto& json) {
    json("host_cpu_ms_per_tick", host_cpu_ms_per_tick)("matches_per_core", matches_per_core);
    json.if_any("deepest_rollback", deepest_rollback);
  }
};

/// Confidence intervals, keyed by a measure's name such as "rtt.mean".
using Intervals = Named<std::optional<Interval>>;

}  // namespace netplay
