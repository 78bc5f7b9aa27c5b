#pragma once

// The parts of a sweep's report that tell what launching with the recommended choice means.

#include "cli/reports/report.h"

namespace netplay {

/// For documents: the rates, who can play, the peak and the bill, in plain sentences.
ReportBlock overview_block(const SweepResult& sweep);
/// The recommended choice's egress per match, per player-hour and per month, with prices if --price-per-gb was given.
ReportBlock launch_block(const SweepResult& sweep);
/// Warns that the players were spread out, if an area of interest hid most of the world. Otherwise it is empty.
std::string assumption_text(const SweepResult& sweep);

}  // namespace netplay
