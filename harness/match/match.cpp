#include "harness/match/match.h"

namespace netplay {

Measurements Match::play(Netcode& netcode, const OnProgress& on_progress, const RunUntil& run_until) {
  const Window measured = recorder.scenario.measured;
  constexpr unsigned kTicksPerReport = 8;  // In a small match, a report at every tick would take 1% of the time.
  unsigned ticks = 0;
  const auto play_second_until = [&](Nanos end_ns) {
    for (second_end_ns_ = end_ns;;) {
      const Nanos stop_ns = std::min(netcode.next_tick_ns(), end_ns);
      if (!run_until) netcode.run_until(stop_ns);
      const Nanos now_ns = run_until ? run_until(stop_ns) : stop_ns;
      if (on_progress && (stop_ns == end_ns || ++ticks % kTicksPerReport == 0))
        on_progress(as_number(stop_ns) / as_number(measured.until_ns));
      if (stop_ns == end_ns) break;
      netcode.tick(now_ns);
    }
    // A live run hands its packets to the journal that has its probes.
    if (recorder.scenario.has(kSimulated)) recorder.journal.advance_to(end_ns);
  };
  for (Nanos end_ns = kSecond; end_ns < measured.from_ns; end_ns += kSecond) {
    play_second_until(end_ns);
    network.close_warmup_second();
  }
  play_second_until(measured.from_ns);
  recorder.measuring = true;
  network.start_measuring();
  netcode.start_measuring();
  for (Nanos from_ns = measured.from_ns; from_ns < measured.until_ns; from_ns += kSecond) {
    const Window second{from_ns, std::min(from_ns + kSecond, measured.until_ns)};
    play_second_until(second.until_ns);
    netcode.close_second(second);
    network.close_second(second);
    recorder.move_timeline_to(second.until_ns);
  }
  netcode.finish();
  if (recorder.scenario.has(kSimulated)) recorder.journal.advance_to(kNever);
  return std::move(recorder.measurements);
}

}  // namespace netplay
