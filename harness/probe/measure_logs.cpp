#include "harness/probe/measure_logs.h"

#include <fstream>
#include <iostream>

#include "harness/advice/advice.h"
#include "harness/probe/probe_events.h"
#include "netem/os/files.h"
#include "netem/text/quantity.h"

namespace netplay {
namespace {

/// Logs from different times would otherwise look like one session with a very long silence.
void refuse_logs_of_different_times(const std::deque<ProbeLog>& logs) {
  std::vector<const ProbeLog*> in_order(logs.size());
  std::ranges::transform(logs, in_order.begin(), [](const ProbeLog& log) { return &log; });
  std::ranges::sort(in_order, {}, [](const ProbeLog* log) { return log->times().from_ns; });
  const ProbeLog* last_to_end = in_order[0];
  for (const ProbeLog* log : in_order) {
    if (const Nanos apart_ns = log->times().from_ns - last_to_end->times().until_ns; apart_ns > 60 * kSecond) {
      throw InputError(
          "{} begins {:.0f} s after {} ends. Either the programs share no clock, and should print Unix "
          "time as t, or the logs are of different sessions",
          log->name(), to_seconds(apart_ns), last_to_end->name());
    }
    if (log->times().until_ns > last_to_end->times().until_ns) last_to_end = log;
  }
}

}  // namespace

RunResult measure_logs(Scenario scenario, std::span<const std::string> paths,
                       const std::function<void(double bytes)>& on_progress, JournalOptions journal) {
  std::deque<ProbeLog> logs;
  std::vector<std::ifstream> files;
  for (const std::string& path : paths) {
    logs.emplace_back(path == "-" ? "standard input" : path);
    files.push_back(path == "-" ? std::ifstream() : open_to_read(path));
  }
  Recorder recorder(scenario, scenario.seed, std::move(journal));
  ProbeEvents events(recorder, logs);
  std::string block(std::size_t{1} << 16U, '\0');
  double bytes_read = 0;
  while (const std::optional<std::size_t> next = events.take_ready_probes([](std::size_t) { return true; })) {
    std::istream& stream = paths[*next] == "-" ? std::cin : files[*next];
    ProbeLog& log = logs[*next];
    if (stream.read(block.data(), std::ssize(block)).bad()) throw unreadable_file(paths[*next]);
    log.feed({block.data(), static_cast<std::size_t>(stream.gcount())});
    on_progress(bytes_read += as_number(stream.gcount()));
    if (!stream.eof()) continue;
    log.end();
    if (log.probe_count() == 0)
      throw InputError(
          "{}: has no probes, which are lines with {} {{...}}; give a logger each probe as one string, marker included",
          log.name(), kProbeMarker);
  }
  refuse_logs_of_different_times(logs);
  if (!events.has_clients() && !events.has_counts())
    throw InputError("no log has a client's probe, of the type predict, correct, draw or tick");
  const Nanos length_ns = events.finish();
  const Measurements& measurements = recorder.measurements;
  if (std::ranges::none_of(measurements.probes, std::identity())) throw InputError("the logs end within the warmup");
  scenario.measured.until_ns = scenario.measured.from_ns + length_ns;
  scenario.repeat = 1;
  scenario.players.assign(measurements.clients.size(), {});
  scenario.shareable.set("players", scenario.player_count());
  scenario.shareable.set("repeat", 1);
  scenario.shareable.set("duration",
                         format_quantity(std::max(std::round(to_millis(length_ns)), 1.0) / 1000, Dimension::kSeconds));
  return judged_result(scenario, measurements, Detail::kAll);
}

}  // namespace netplay
