#pragma once

// The parts of a sweep's report that recommend settings and estimate their cost.

#include "cli/reports/report.h"

namespace netplay {

/// The report's headline, such as "launch with tick_rate=30 send_rate=20".
std::string sweep_summary(const SweepResult& sweep);
/// A choice's settings as text. If the sweep has only --across, its one choice is "the settings as given".
std::string choice_text(const SweepChoice& choice);

/// Notes on the recommended choice, its smallest margin, and why the next cheaper choice fails.
ReportBlock advice_block(const SweepResult& sweep);
/// A table that compares the recommended choice with the most expensive one that passes.
ReportBlock versus_most_expensive_block(const SweepResult& sweep);
/// A table of the Pareto front: the choices that no other beats on both bandwidth (for peers, cost) and quality.
ReportBlock trade_off_block(const SweepResult& sweep);
/// The recommended choice's egress per match, per player-hour and per month, with prices if --price-per-gb was given.
ReportBlock launch_block(const SweepResult& sweep);

}  // namespace netplay
