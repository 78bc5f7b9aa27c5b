#pragma once

#include <variant>

#include "harness/result/breakpoint_result.h"
#include "harness/result/run_result.h"
#include "harness/result/size_result.h"
#include "harness/result/sweep_result.h"
#include "harness/result/traffic_results.h"

namespace netplay {

using Result = std::variant<RunResult, SuiteResult, SweepResult, ShardResult, Comparison, SizeResult, LinkResult,
                            FitResult, ProxyResult, BreakpointResult, MomentResult>;

Json result_json(const Result& result);
/// Rebuilds a result from its JSON, by its `kind`. Throws InputError for a missing part or one of the wrong type.
Result result_from_json(const Json& json);

/// Returns all runs of a suite, or the one run of a RunResult. Other kinds of result have no runs.
std::span<const RunResult> runs_in(const Result& result);
/// Like `runs_in`, with the phases of a match in its place.
std::vector<const RunResult*> parts_in(const Result& result);
/// Returns the result itself if it is a Comparison, or else its comparison with a baseline, or else null.
const Comparison* comparison_in(const Result& result);

/// Reads a saved result as JSON. Throws InputError if the file is damaged, has a newer format or is of an unwanted
/// kind. `use` ends the message about an unwanted kind, as in "compare takes a run or a suite".
Json read_result_file(const std::string& path, const std::function<bool(ResultKind)>& is_wanted, std::string_view use);

/// Returns `read()`. If that throws InputError, the error is thrown again as "PATH: is not a whole netplay result".
auto naming_file_in_errors(const std::string& path, const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(printable(path) + ": is not a whole netplay result: " + error.what());
  }
}

}  // namespace netplay
