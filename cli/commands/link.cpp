#include "cli/formats/outputs.h"
#include "cli/options/scenario_flags.h"
#include "cli/terminal/progress.h"
#include "harness/traffic/traffic.h"

namespace netplay {
namespace {

PlainTraffic plain_traffic_of(const Arguments& arguments) {
  PlainTraffic traffic;
  traffic.packets = arguments.integer("--packets", 1, 1e11).value_or(traffic.packets);
  traffic.rate_hz = arguments.quantity("--packet-rate", Dimension::kHertz, 0.001, 1e6).value_or(traffic.rate_hz);
  traffic.wire_bytes = static_cast<std::uint32_t>(
      arguments.integer("--packet-size", 1, 65535, Dimension::kBytes).value_or(traffic.wire_bytes));
  if (static_cast<double>(traffic.packets) / traffic.rate_hz > 1e8)
    throw InputError("--packets at this --packet-rate would take over 3 years; send fewer, or faster");
  return traffic;
}

int show_link(const Arguments& arguments, const Console& console) {
  const PlainTraffic traffic = plain_traffic_of(arguments);
  std::vector<Override> overrides = overrides_of(arguments);
  refuse_other_settings(overrides, {"link", "events", "host", "seed"}, "link");
  overrides.push_back({"players", "1", "netplay link"});
  const Scenario scenario = load_links({.overrides = overrides});
  for (const std::string& warning : scenario.warnings) console.warn(warning);
  const Outputs outputs(arguments, kTextAndJson, scenario.files);
  const Result result = measure_link(scenario, traffic, Progress(console, "sending").callback());
  return outputs.finish(result, console);
}

}  // namespace

Command link_command() {
  const Flags traffic =
      flag_group("Traffic", {{"--packets", "N", "Packets to send in each direction (default 100000)"},
                             {"--packet-rate", "HZ", "Packets per second (default 60)"},
                             {"--packet-size", "SIZE", "Bytes per packet, including headers (default 100)"}});
  return {
      .name = "link",
      .summary = "Send test packets through a simulated link, and report their delay and loss",
      .flags = joined_flags({traffic, link_flags(), scenario_flags({"--seed", "--set"}), output_flags(kTextAndJson)}),
      .examples =
          "netplay link --link 4g\n"
          "netplay link --loss 5% --burst 200ms --packet-rate 240\n"
          "netplay link --netem 'delay 50ms 10ms loss gemodel 1% 25%'",
      .run = show_link};
}

}  // namespace netplay
