#pragma once

#include "harness/observer/recorder.h"
#include "harness/probe/probe_log.h"
#include "harness/result/run_result.h"

namespace netplay {

struct LogListener {
  std::function<void(const std::string&)> warn = [](const std::string& /*warning*/) {};
  /// Now and then, with the bytes read so far. It may throw to stop.
  std::function<void(double bytes)> on_progress = [](double /*bytes*/) {};
};

/// Reads the logs side by side, in order of time, and gives the recorder their samples. Of logs alone, it also makes
/// the clients and the timeline. Returns how long the measured probes last. Throws InputError.
Nanos observe_logs(Recorder& recorder, std::span<const LogFile> files, const LogListener& listener);

/// The result of saved logs, under a scenario of Source::kLogs. Throws InputError.
RunResult measure_logs(Scenario scenario, std::span<const LogFile> files, const LogListener& listener);

}  // namespace netplay
