#pragma once

#include "harness/result/run_result.h"

namespace netplay {

/// Writes a whole run in Chrome's JSON trace format, which Perfetto opens. Each client is a process, and each event is
/// on a line of its own, so that `read_moment` can pick a few from a large file.
class TraceWriter {
 public:
  TraceWriter(const Scenario& scenario, std::function<void(std::string_view)> sink);

  void write(const Moment& second);  ///< Takes each client's seconds in order.
  void finish() { sink_("\n]}\n"); }

 private:
  /// `phase` is the format's `ph`. `more` has further keys, each with a comma before it.
  void add_event(std::uint32_t client, std::string_view category, char phase, double seconds, std::string_view name,
                 std::string_view more);
  void add_instant(std::uint32_t client, std::string_view category, double seconds, std::string_view name,
                   const Json& item);
  /// Spans may overlap, as packets in flight do. Those with the same name share a track.
  void add_span(std::uint32_t client, std::string_view category, double from, double until, std::string_view name,
                const Json& item);

  std::function<void(std::string_view)> sink_;
  bool has_peers_;
  double end_seconds_;
  std::string text_;  ///< The events of the current second.
  std::uint64_t spans_ = 0;
};

/// Reads one client's time around `at` from a file of TraceWriter. Throws InputError if it is not such a file, or has
/// no such client or time.
MomentResult read_moment(const std::string& path, std::uint32_t client, double at_seconds, double around_seconds);

}  // namespace netplay
