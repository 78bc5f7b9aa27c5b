#include "cli/formats/outputs.h"
#include "harness/traffic/traffic.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

int show_fit(const Arguments& arguments, const Console& console) {
  const std::string& path = arguments.operands[0];
  const Outputs outputs(arguments, kTextAndJson, arguments.operands);
  const std::optional<double> interval_ms =
      arguments.quantity("--interval", Dimension::kMilliseconds, 0.001, 3'600'000);
  ParsedPingLog parsed = parse_ping_log(read_text_file(path, kMaxDataFileBytes), path);
  for (const std::string& warning : parsed.warnings) console.warn(printable(path) + ": " + warning);
  if (interval_ms) parsed.log.interval_ns = round_to_whole(*interval_ms * 1e6);
  const FitResult result = fit_link(parsed);
  if (!interval_ms && !parsed.has_interval && !parsed.summary && result.observed.lost > 0) {
    console.warn(
        "the log does not give the time between probes, so burst lengths assume 1s; change that with --interval");
  }
  if (result.observed.probes < 100)
    console.warn("the log has under 100 probes, too few to estimate loss or the slowest round trips well");
  const std::vector<std::string> profiles = out_files(arguments, ".json");
  return outputs.finish(result, console, {.profile_path = profiles.empty() ? "" : profiles[0]});
}

}  // namespace

Command fit_command() {
  return {
      .name = "fit",
      .summary = "Fit a link profile to a ping, irtt or CSV log",
      .operands = "LOG",
      .flags = joined_flags({{{"--interval", "TIME", "The time between probes (default: from the log, or else 1s)"}},
                             output_flags(kTextAndJson)}),
      .examples =
          "netplay fit ping.txt --out player.json\n"
          "netplay --link player.json",
      .run = show_fit};
}

}  // namespace netplay
