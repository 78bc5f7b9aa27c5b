#pragma once

#include "harness/metrics/metric_table.h"
#include "netem/base/time.h"

namespace netplay {

struct Constant {  ///< One row of kConstants: a threshold or limit that is built in, and that no setting changes.
  std::string_view name;  ///< The key that `constant` looks up, such as "min_correction".
  double value;
  std::string_view unit;     ///< The unit of `value`, such as "m", "s" or "%".
  std::string_view meaning;  ///< A sentence for the user that says what the number decides.
};

/// The fixed numbers that a user needs to judge a result. The code, `netplay list constants` and the manual read them.
inline constexpr auto kConstants = std::to_array<Constant>({
    {"min_correction", 0.001, "m",
     "A reconciliation is a correction if it moves the predicted position further than this"},
    {"overdue_margin", 1, "s",
     "What has not arrived at the end of a run is lost if its age exceeds two round trips, one input interval and "
     "inputs.target_depth ticks by this much"},
    {"time_dilation_per_command", 3, "%",
     "A client changes the length of its tick by this much for each command that its input queue is off its target"},
    {"max_time_dilation", 8, "%", "A client never lengthens or shortens its tick by more than this"},
    {"time_dilation_timeout", 0.5, "s",
     "A client returns to its normal tick after this long without a snapshot, or two snapshot intervals if longer"},
    {"max_catch_up", 1, "s", "After a hitch, a client runs at most this much of its missed ticks"},
    {"message_resend_margin", 1.25, "ticks",
     "A reliable message is resent after the smoothed round trip, plus four times its variation, plus this"},
    {"message_backoff_after", 1, "s",
     "Resends slow down when nothing was acknowledged for this long, or for four resend timeouts if that is longer"},
    {"max_message_resend_interval", 2, "s", "While resends slow down, the time between them grows up to this"},
    {"rounding_warning", 10, "%", "netplay check warns if rounding cancels or adds this much of a field's movement"},
    {"rounding_fault", 50, "%", "netplay check fails if rounding cancels or adds this much of a position's movement"},
    {"max_trials", 24, "runs", "To try its advice, netplay plays at most this many extra runs, unless trials is set"},
    {"default_tolerance", 5, "%",
     "In a comparison, a figure must change by more than this, unless --tolerance is given"},
    // The level is half of the 1% of false alarms that the manual promises, as runs are not exactly normal.
    {"significance_level", 0.5, "%",
     "The significance level of a whole comparison, which is divided among its figures (Bonferroni correction)"},
    // Rare events split runs into two tight clusters. With fewer runs, a t-test often takes that for a change.
    {"min_runs_for_t_test", 5, "runs", "Each side of a comparison needs this many runs for the two-sample t-test"},
    // With fewer runs, a confidence interval is too wide to decide anything.
    {"min_auto_seeds", 4, "seeds", "--repeat auto gives a cell at least this many seeds, unless it is cut short"},
    {"clear_miss", 50, "%", "A large run that misses a limit by this much may count as a failure after two seeds"},
    {"large_run", 1000, "player-seconds", "In a sweep, a run is large from this many players times seconds"},
    {"max_auto_seeds", 32, "seeds", "--repeat auto doubles the seeds up to this many, while the verdict is in doubt"},
    {"equal_cost_margin", 5, "%", "A sweep treats choices as equally cheap if their bandwidth is this near the lowest"},
    {"breakpoint_seed_sets", 4, "sets",
     "breakpoint reports a value as passing only if it passes on so many sets of seeds"},
    {"max_probe_gap", 2, "s", "A longer gap in a real game's probes or packets is a failing finding"},
    {"min_probe_pause", 0.5, "s",
     "Longer pauses in a client's probes are added up, and fail if they total max_probe_gap and a tenth of the run"},
    {"max_error_at_rest", 0.1, "m", "An entity at rest is misplaced if it is drawn further off than this"},
    {"max_damaged_probes", 1, "%", "So many of a log's probes may be damaged and left out. With more, netplay exits 2"},
    {"max_probe_disorder", 1, "s", "The times in one log may go back by this much, as when several threads print"},
    {"late_command", 0.1, "s",
     "A real game's command counts as late if it waits in the server this much longer than commands once did"},
    {"command_timeout", 60, "s", "A real game's command is lost if the server has not applied it after this long"},
});

/// Looks up a value of kConstants, in its own unit, as in `constant("min_correction")`. A wrong name does not compile.
consteval double constant(RowOf<kConstants> row) { return row.info().value; }
/// Looks up a value of kConstants by name that is a count.
consteval std::uint32_t constant_count(RowOf<kConstants> row) { return static_cast<std::uint32_t>(constant(row)); }
/// Looks up a value of kConstants by name, and converts it to nanoseconds. The row's unit must be seconds.
consteval Nanos constant_ns(RowOf<kConstants> row) { return static_cast<Nanos>(constant(row) * kSecond); }

}  // namespace netplay
