#include "tests/fuzz/fuzz_targets.h"

#include <fstream>
#include <sstream>

#include "bots/script.h"
#include "cli/formats/formats.h"
#include "cli/reports/report.h"
#include "harness/check/check.h"
#include "harness/load/load.h"
#include "harness/play/play.h"
#include "harness/probe/measure_logs.h"
#include "netem/formats/readers.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

const Scenario& battle() {
  static const Scenario scenario = load_scenario({.scenario = "battle"});
  return scenario;
}

std::string as_text(std::string_view bytes) { return decode_text(bytes, "the input"); }

void feed_quantity(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto dimension = static_cast<Dimension>(static_cast<unsigned char>(bytes[0]) % 9);
  const double value = parse_quantity(bytes.substr(1), dimension);
  if (std::abs(value) > 1e300 || std::abs(value) < 1e-290) return;
  const double again = parse_quantity(format_quantity(value, dimension), dimension);
  ensure(std::abs(again - value) <= 1e-13 * std::abs(value), "a quantity reads back as it was spelled");
}

void feed_rule(std::string_view bytes) {
  static const std::vector<FigureInfo> figures = figures_of(battle().schema, {"loot"}, kHasHost);
  ensure(std::isfinite(parse_rule(bytes, figures).limit), "a rule's limit is a number");
}

void feed_recording(std::string_view bytes) {
  const Script script = read_recording(as_text(bytes), "inputs.csv", battle().schema.controls);
  ensure(script.ends_ns.front() > 0 && std::is_sorted(script.ends_ns.begin(), script.ends_ns.end()),
         "steps end in order");
}

void feed_probes(std::string_view bytes) {
  static const Scenario scenario = load_scenario({.source = kHasProbes});
  static const ScratchFolder folder;
  const std::string log = folder.path() + "/fuzzed.log";
  std::ofstream(log, std::ios::binary) << bytes;
  const RunResult result = measure_logs(scenario, {&log, 1}, [](double /*bytes*/) {});
  ensure(result["inputs_lost"].value <= 100 && result["input_delay"].min.value_or(0) >= 0, "figures are in range");
}

// A scenario that loads is also played for a moment, if it is small.
void feed_scenario(std::string_view bytes) {
  const Scenario scenario =
      load_scenario({.scenario = "fuzzed.json",
                     .document = parse_json(as_text(bytes), "fuzzed.json"),
                     .overrides = {{"duration", "200ms", "fuzz"}, {"warmup", "0", "fuzz"}, {"repeat", "1", "fuzz"}}});
  double bits = 0;
  for (const Kind& kind : scenario.schema.kinds) bits += kind.capacity * (100.0 + kind.layout.bits);
  for (const MessageSpec& message : scenario.messages)
    bits += static_cast<double>(message.size_bytes) * message.rate_hz;
  bits += 100.0 * scenario.schema.input.bits;
  if (bits * scenario.player_count() * scenario.rates.tick_hz > 2e7) return;
  try {
    const Json result = result_json(play(scenario, {.match = {.audits = true}}));
    ensure(load_scenario({.document = parse_json(write_json(result), "result")}).resolved == scenario.resolved,
           "a resolved scenario resolves to itself");
  } catch (const InputError& error) {
    throw std::logic_error(std::string("a scenario that loaded was then refused: ") + error.what());
  }
}

/// A link that was read must also carry packets.
void exercise(const LinkSettings& settings) {
  Link link({.plan = std::make_shared<LinkPlan>(LinkPlan{.phases = {{0, settings, false}}, .stalls = {}})});
  for (Nanos now_ns = 0; now_ns < kSecond; now_ns += 20 * kMillisecond) {
    link.send(now_ns, {}, 1000);
    while (link.next_arrival_ns() <= now_ns) {
      const Packet& packet = link.deliver();
      ensure(packet.arrives_ns >= packet.sent_ns, "no packet arrives before it is sent");
    }
  }
}

void feed_netem(std::string_view bytes) { exercise(parse_netem(bytes).settings); }

void feed_trace(std::string_view bytes) {
  LinkSettings settings;
  settings.trace = std::make_shared<CapacityTrace>(parse_capacity_trace(as_text(bytes), "trace"));
  exercise(settings);
}

void feed_log(std::string_view bytes) {
  LinkSettings settings;
  settings.ping_log = std::make_shared<PingLog>(parse_ping_log(as_text(bytes), "log").log);
  if (!settings.ping_log->round_trips_ns.empty()) exercise(settings);
}

void feed_result(std::string_view bytes) {
  const Result result = result_from_json(parse_json(as_text(bytes), "result.json"));
  const bool has_every_form = !reports_of(result).empty();
  for (const Format& format : has_every_form ? kReportFormats : kTextAndJson) format.render(result, {});
}

void feed_run_log(std::string_view bytes) {
  std::istringstream log{std::string(bytes)};
  check_replay(log, "the run log", find_builtin_game);
}

constexpr auto kFuzzTargets = std::to_array<FuzzTarget>({
    {"packets", feed_packets},
    {"quantity", feed_quantity},
    {"rule", feed_rule},
    {"recording", feed_recording},
    {"probes", feed_probes},
    {"scenario", feed_scenario},
    {"netem", feed_netem},
    {"trace", feed_trace},
    {"log", feed_log},
    {"result", feed_result},
    {"run_log", feed_run_log},
});

}  // namespace

std::span<const FuzzTarget> fuzz_targets() { return kFuzzTargets; }

bool fuzz(const FuzzTarget& target, std::string_view bytes) {
  try {
    target.feed(bytes);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace netplay
