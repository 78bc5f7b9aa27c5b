#pragma once

// What several kinds of result are made of. Each struct names its keys once, in `serialize`; docs/reference/results.md
// explains them.

#include "harness/metrics/finding_table.h"
#include "harness/scenario/settings.h"
#include "netem/link/link.h"
#include "netem/link/traffic_meter.h"

namespace netplay {

std::string_view netplay_version();

enum class ResultKind : std::uint8_t {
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
  kBreakpoint
};
constexpr auto names_of(ResultKind /*each*/) {
  return std::to_array<std::string_view>(
      {"run", "suite", "sweep", "shard", "compare", "size", "link", "fit", "proxy", "list", "breakpoint"});
}

/// How every result begins.
template <ResultKind Kind>
struct ResultHead {
  static constexpr ResultKind kKind = Kind;
  std::string version{netplay_version()};

  JsonFields& head(JsonFields& json) {
    int format_version = kFormatVersion;
    ResultKind kind = Kind;
    return json("format_version", format_version)("kind", kind)("netplay", version);
  }
};

/// A scenario as a result holds it. The table of settings gives its shape.
struct ResolvedScenario {
  Json settings;

  /// By keys joined with dots. Throws std::logic_error for a path that the table lacks.
  const Json& operator[](std::string_view path) const;
  const std::string& name() const { return (*this)["name"].text(); }
  Json json() const { return settings; }
  static ResolvedScenario from(const Json& json) { return {json}; }
};

/// All that decided a verdict: each finding that failed it, as a rule such as "the check for desync", and then the
/// rules.
std::vector<Expectation> verdicts_of(const std::vector<Expectation>& rules, const std::vector<Finding>& findings,
                                     bool passed);

/// One direction's keys of a resolved link.
inline const Json& link_keys_of(const Json& link, Direction direction) {
  return link.has(name_of(direction)) ? link[name_of(direction)] : link;
}

struct TrafficTotals {
  double packets = 0, wire_bytes = 0, header_bytes = 0, payload_bytes = 0;
  bool is_itemized = false;
  Named<double> headers{}, payload_bits{};

  static TrafficTotals of(const TrafficCounts& sent);
  void serialize(auto& json) {
    json("packets", packets)("wire_bytes", wire_bytes)("header_bytes", header_bytes)("payload_bytes", payload_bytes);
    if (json.has("headers", is_itemized)) json("headers", headers)("payload_bits", payload_bits);
  }
};

/// What a link did to one direction's packets.
struct LinkFigures {
  double sent = 0, duplicated = 0, delivered = 0, in_flight = 0, reordered = 0, mean_burst = 0;
  Figure delay;
  Named<double> dropped{};

  static LinkFigures of(const LinkCounts& counts);
  double dropped_by(DropCause cause) const { return dropped.at(kDropCauseNames[static_cast<std::size_t>(cause)]); }
  void serialize(auto& json) {
    json("sent", sent)("duplicated", duplicated)("delivered", delivered)("in_flight", in_flight)("dropped", dropped);
    json("reordered", reordered)("mean_burst", mean_burst)("delay", delay);
  }
};

struct Timeline {
  struct Series {
    std::string unit;
    std::vector<Number> values;
    void serialize(auto& json) { json("unit", unit)("values", values); }
  };

  double step_seconds = 1;
  Named<Series> series;
  void serialize(auto& json) { json("step_seconds", step_seconds)("series", series); }
};

struct Timing {
  struct DeepestRollback {
    double ticks = 0, cpu_ms = 0, frame_ms = 0;
    bool fits_in_frame = false;
    void serialize(auto& json) {
      json("ticks", ticks)("cpu_ms", cpu_ms)("frame_ms", frame_ms)("fits_in_frame", fits_in_frame);
    }
  };

  Number host_cpu_ms_per_tick, matches_per_core;
  std::optional<DeepestRollback> deepest_rollback{};  ///< Among peers, in place of the others.
  void serialize(auto& json) {
    json("host_cpu_ms_per_tick", host_cpu_ms_per_tick)("matches_per_core", matches_per_core);
    json.if_any("deepest_rollback", deepest_rollback);
  }
};

/// By the name of each measure.
using Intervals = Named<std::optional<Interval>>;

}  // namespace netplay
