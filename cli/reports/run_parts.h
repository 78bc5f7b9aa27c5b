#pragma once

// The tables and notes that make up a run's report.

#include "cli/reports/report.h"

namespace netplay {

/// The table of the most useful metrics, for a terminal. Markdown and HTML list all metrics instead.
ReportBlock main_metrics_block(const RunResult& run);
/// A row of metrics for each entity kind. Empty if there is only one kind and clients do not predict remote entities.
ReportBlock kinds_block(const RunResult& run);
/// A row of metrics for each group of bots. Empty unless the groups have different links.
ReportBlock groups_block(const RunResult& run);
ReportBlock phases_block(const RunResult& match);  ///< A row of metrics for each phase, and one for the whole match.
ReportBlock messages_block(const RunResult& run);  ///< A row of counts and latencies for each message type.

/// Maps each configured link's description to the indexes of the bot groups that use it and have any clients.
Named<std::vector<std::size_t>> groups_by_link(const RunResult& run);
/// Notes on how the links were configured, and on the delay and loss that were measured.
std::vector<ReportNote> link_notes(const RunResult& run);
/// Notes that explain what the packet loss did, why players were corrected, and where the bytes went.
std::vector<ReportNote> explanation_notes(const RunResult& run);
/// Notes on CPU time, warnings that a metric may be misleading, and the run's findings.
std::vector<ReportNote> warning_notes(const RunResult& run);

}  // namespace netplay
