#include "harness/live/live_run.h"

#include <mutex>

#include "netem/os/program_clock.h"

namespace netplay {
namespace {

/// Returns the text of the machine_too_slow finding, or an empty string if the machine kept up.
std::string describe_slow_machine(const RunResult& result, std::uint64_t missed) {
  constexpr double kMaxLateMillis = 5;
  constexpr double kMaxBusyPercent = 90;
  std::vector<std::string> signs;
  if (result.realtime->late.p99 > kMaxLateMillis)
    signs.push_back(fmt::format("1% of packets were forwarded more than {:.0f} ms late", *result.realtime->late.p99));
  if (result.live->machine_busy_percent > kMaxBusyPercent)
    signs.push_back(fmt::format("its cores were {:.0f}% busy", *result.live->machine_busy_percent));
  if (missed > 0) signs.push_back(fmt::format("it lost {} datagrams or connections outside the links", missed));
  if (signs.empty()) return "";
  return fmt::format("This machine did not keep up, and the figures include that: {}. Use fewer players, or more cores",
                     join(signs, ", and "));
}

void add_real_time_figures(const LiveRecord& record, RunResult& result) {
  result.live->machine_busy_percent = Ratio{record.machine.busy_ms, record.machine.all_ms}.value(100);
  const std::uint64_t relayed = record.late_ms.count();
  result.realtime = {Figure::of(record.late_ms, "ms"), relayed + record.lost_outside_links, relayed};
  if (std::string message = describe_slow_machine(result, record.lost_outside_links); !message.empty())
    result.findings.insert(result.findings.begin(),
                           {FindingKind("machine_too_slow").name(), message, "input_delay", Json::object(), {}});
}

/// Plays the first seed once more, without saving logs, and returns whether it gives the same figures as `first`.
bool repeats(const Scenario& scenario, LiveGame game, const Measurements& first, const OnProgress& on_progress,
             RunTrace* trace = nullptr) {
  game.folder_for_logs = nullptr;
  game.warns_of_exits = false;
  LiveRecord unused;
  const Measurements second = run_real_programs(scenario, scenario.seed, game, on_progress, unused, trace);
  return summarize(scenario, first).figures_text() == summarize(scenario, second).figures_text();
}

/// Turns the progress of the first or the second of two equal runs into the progress of both.
OnProgress half_of(const OnProgress& on_progress, int half) {
  return [&on_progress, half](double fraction) { on_progress((half + fraction) / 2); };
}

}  // namespace

RunResult play_live(const Scenario& scenario, const LiveGame& game, PlayOptions options, bool tests_repeat) {
  LiveFigures live{{}, {}, game.clock, {}, game.protocols.name(), game.has_outside_server()};
  for (const LiveCommand* command : game.commands())
    for (const auto& [path, value] : command->settings_in(scenario)) live.settings.slot(path) = value;
  options.seeds.kept.reset();  // `all` must cover every seed.
  LiveRecord all;
  std::mutex merging;
  options.driver = [&](const Scenario& played, std::uint64_t seed, const MatchOptions& match,
                       const OnProgress& on_progress) {
    const bool plays_twice = tests_repeat && game.clock == Clock::kVirtual && seed == played.seed;
    LiveRecord record;
    Measurements measured = run_real_programs(played, seed, game, plays_twice ? half_of(on_progress, 0) : on_progress,
                                              record, nullptr, match.journal);
    // Many programs read the cycle counter only to profile themselves. One that keeps time with it does not repeat.
    if (const bool reads_counter = !record.cycle_counter_reader.empty();
        seed == played.seed && (plays_twice || reads_counter)) {
      live.repeats = repeats(played, game, measured, half_of(on_progress, 1));
      if (reads_counter && !*live.repeats)
        throw ClockEscape(
            record.cycle_counter_reader,
            "seems to keep time with the processor's cycle counter: it reads that, and a seed does not repeat");
    }
    const std::scoped_lock lock(merging);
    all.late_ms.merge(record.late_ms);
    all.lost_outside_links += record.lost_outside_links;
    all.machine = {all.machine.busy_ms + record.machine.busy_ms, all.machine.all_ms + record.machine.all_ms};
    return measured;
  };
  RunResult result = play(scenario, options);
  result.live = live;
  if (game.clock == Clock::kReal) add_real_time_figures(all, result);
  return result;
}

RepeatCheck check_repeat(const Scenario& scenario, const LiveGame& game, const OnProgress& on_progress) {
  RunTrace first;
  RunTrace second;
  LiveRecord unused;
  const Measurements measured =
      run_real_programs(scenario, scenario.seed, game, half_of(on_progress, 0), unused, &first);
  const bool has_same_figures = repeats(scenario, game, measured, half_of(on_progress, 1), &second);
  const auto desync = std::ranges::find_if(measured.findings, [&](const Finding& finding) {
    return (finding.is("desync") || finding.is("unchecked_ticks")) && !scenario.accepts(finding.kind);
  });
  return {first.packet_count(), first.probe_count(), first.first_difference(second), has_same_figures,
          desync != measured.findings.end() ? desync->text : ""};
}

}  // namespace netplay
