#include "cli/runner/runner.h"

#include <fmt/core.h>

#include <mutex>

#include "cli/formats/outputs.h"
#include "harness/match/real_time.h"
#include "harness/match/run_capture.h"
#include "harness/result/result.h"

namespace netplay {
namespace {

[[noreturn]] void refuse_capture_of_several() {
  throw InputError("--out: a .pcap holds the packets of one run; give one scenario, with a repeat of 1");
}

}  // namespace

Flags runner_flags() { return {{"--realtime", "", "Play by the wall clock, over UDP sockets on loopback"}}; }

std::vector<std::string_view> recording_endings() {
  std::vector<std::string_view> endings = GamePlayer::recording_endings();
  endings.emplace_back(".pcap");
  return endings;
}

Runner::Runner(const Arguments& arguments, const Console& console, const std::string& lone_command)
    : console_(console),
      game_player_(arguments,
                   lone_command + (!lone_command.empty() && arguments.has("--realtime") ? " --realtime" : "")),
      real_time_(arguments.has("--realtime")),
      capture_paths_(out_files(arguments, ".pcap")) {
  if (!capture_paths_.empty() && arguments.operands.size() > 1) refuse_capture_of_several();
}

Json Runner::play(const Scenario& scenario, const PlayOptions& options) {
  PlayOptions chosen = options;
  std::optional<RunCapture> tap;
  if (!capture_paths_.empty()) {
    if (scenario.repeat > 1 || capture_taken_.exchange(true)) refuse_capture_of_several();
    chosen.match.tap = std::ref(tap.emplace(scenario, capture_.emplace(capture_paths_)));
  }
  return real_time_ ? play_in_real_time(scenario, chosen) : game_player_.play(scenario, chosen);
}

Json Runner::play_in_real_time(const Scenario& scenario, PlayOptions options) {
  RealTimeRecord all;
  std::mutex merging;
  options.driver = [&](const Scenario& played, std::uint64_t seed, const MatchOptions& match,
                       const OnProgress& progress) {
    RealTimeRecord record;
    Measurements measured = run_in_real_time(played, seed, match, progress, record);
    const std::scoped_lock lock(merging);
    all.merge(record);
    return measured;
  };
  Json result = game_player_.play(scenario, options);
  result.set("realtime", Json::object({{"late", distribution_json(all.late_ms, "ms")},
                                       {"datagrams_sent", all.datagrams_sent},
                                       {"datagrams_received", all.datagrams_received}}));
  const double late_ms = all.late_ms.count() > 0 ? all.late_ms.percentile(0.99) : 0;
  if (late_ms > scenario.rates.tick_ns() / 4e6) {
    console_.warn(
        fmt::format("this machine did not keep up: 1% of events ran over {:.1f} ms late, and the figures "
                    "include that; virtual time does not depend on the machine",
                    late_ms));
  }
  if (all.datagrams_received < all.datagrams_sent) {
    console_.warn(fmt::format("loopback itself lost {} of {} datagrams, which the link's counts take as delivered",
                              all.datagrams_sent - all.datagrams_received, all.datagrams_sent));
  }
  return result;
}

void Runner::commit_recordings() {
  if (capture_) capture_->commit();
  game_player_.commit_recordings();
}

}  // namespace netplay
