#pragma once

// Each *_chart function returns a fragment of the HTML report: inline SVG, or "" if the result has nothing to draw.

#include "cli/phrases/story.h"
#include "cli/phrases/verdicts.h"

namespace netplay {

/// Plots a run's time series, one lane for each. A comparison passes `old_timeline`, which is drawn dashed behind.
std::string timeline_chart(const Timeline& timeline, const Timeline& old_timeline = {});
/// The run's timeline. With `offers_clients`, the reader can switch to that of each client that has one.
std::string timelines_chart(const RunResult& run, bool offers_clients);
std::string distributions_chart(const RunResult& run);  ///< Bars for the percentiles of the main errors and delays.
std::string bytes_chart(const RunResult& run);          ///< Bars for each direction's bytes, by field and by header.
std::string packet_sizes_chart(const RunResult& run);   ///< Snapshot and packet sizes beside the transport's limit.
/// Each of the largest corrections, which opens into its story, packets, fields and path. Without `details_all`, only
/// the largest has its packets.
std::string worst_moments_charts(const RunResult& run, bool details_all);
/// The packets that cross between a client and its host or peers, with its commands, corrections and events.
std::string packets_chart(const Moment& moment, const MomentCast& cast);

/// Labels for a grid of a sweep's --vary combinations. The last setting makes the columns, and the others the rows.
struct ChoiceGrid {
  explicit ChoiceGrid(const SweepResult& sweep);

  std::string column_setting;  ///< The path of the last --vary setting. Empty if nothing is varied.
  std::vector<std::string> columns;
  std::vector<std::string> rows;
};

std::string heat_map_chart(const SweepResult& sweep);   ///< The ChoiceGrid, with the verdict and cost of each choice.
std::string trade_off_chart(const SweepResult& sweep);  ///< Plots each choice's quality metric against its cost.
/// Shades the region of the first two searched settings in which the expectations pass, and marks the link profiles.
std::string region_chart(const BreakpointResult& search);
/// Bars for the old and new value of each metric, for the scenario at `comparison.pairs[pair]`.
std::string old_and_new_chart(const Comparison& comparison, std::size_t pair);

}  // namespace netplay
