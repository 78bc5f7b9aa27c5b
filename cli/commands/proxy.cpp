#include "cli/formats/outputs.h"
#include "cli/options/live_flags.h"
#include "cli/options/scenario_flags.h"
#include "cli/phrases/units.h"
#include "cli/runner/baseline.h"
#include "harness/load/read_parts.h"
#include "harness/traffic/traffic.h"

namespace netplay {
namespace {

/// Shows the current packet rate and bandwidth on standard error: each second on a terminal, and else every 10 s.
class LiveRates {
 public:
  explicit LiveRates(const Console& console) : console_(console) {}

  void update(const Proxy& proxy) {
    const Nanos now_ns = proxy.now_ns();
    if (now_ns < since_ns_ + kSecond) return;
    const double seconds = to_seconds(now_ns - std::exchange(since_ns_, now_ns));
    std::string line = counted(as_number(proxy.client_count()), "client");
    bool busy = false;
    for (const Direction direction : kDirections) {
      const TrafficCounts& sent = proxy.traffic_so_far(direction);
      const auto packets = as_number(sent.packets - std::exchange(packets_[direction], sent.packets));
      const auto bytes = as_number(sent.wire_bytes - std::exchange(wire_bytes_[direction], sent.wire_bytes));
      line += fmt::format("; {} {} packets/s, {}", name_of(direction), human_number(packets / seconds),
                          human(bytes * 8 / 1000 / seconds, "kbit/s"));
      busy = busy || packets > 0;
    }
    if (!console_.err_is_terminal && (!busy || now_ns < next_logged_ns_)) return;
    console_.show_status(line);
    next_logged_ns_ = now_ns + 10 * kSecond;
  }

 private:
  const Console& console_;
  Nanos since_ns_ = 0;
  Nanos next_logged_ns_ = 0;
  BothWays<std::uint64_t> packets_;
  BothWays<std::uint64_t> wire_bytes_;
};

/// Pairs each --listen with its --to. There is one pair for a server, and there are two for peers.
std::vector<Forwarding> forwardings_of(const Arguments& arguments) {
  const std::span<const std::string> listens = arguments.values("--listen");
  const std::span<const std::string> targets = arguments.values("--to");
  if (listens.empty() || targets.empty()) {
    throw InputError("{} is missing; the form is netplay proxy --listen 7778 --to 127.0.0.1:7777",
                     listens.empty() ? "--listen" : "--to");
  }
  if (listens.size() != targets.size() || listens.size() > 2)
    throw InputError("give --listen and --to once each for a server, or twice each for two peers");
  std::vector<Forwarding> forwardings(listens.size());
  for (std::size_t index = 0; index < listens.size(); ++index) {
    with_location({"--listen"}, [&] { forwardings[index].listen = Address::parse(listens[index]); });
    forwardings[index].to = server_address_of(targets[index]);
  }
  for (const Forwarding& own : forwardings) {
    for (const Forwarding& other : forwardings) {
      const IpPort listen = own.listen.ip_port();
      const IpPort server = other.to.ip_port();
      const bool covers_server = own.listen.is_wildcard() && other.to.is_loopback() && listen.v6 == server.v6;
      if (listen == server || (covers_server && listen.port == server.port))
        throw InputError("--listen and --to are the same address, so the proxy would send to itself; use two ports");
    }
  }
  return forwardings;
}

void require_two_fixed_peers(const ProxySetup& setup) {
  const Forwarding& first = *setup.first_peer;
  if (setup.protocols.tcp) throw InputError("--protocol: the proxy stands between two peers only over udp");
  if (first.listen.ip_port().port == 0 || setup.server.listen.ip_port().port == 0)
    throw InputError("--listen: each peer must know the port to send to, so it cannot be 0");
  if (first.to.ip_port() == setup.server.to.ip_port()) throw InputError("--to: the two peers have the same address");
  // What goes to a peer is sent from the address that this peer sends to.
  if (first.to.v6() != setup.server.listen.v6() || setup.server.to.v6() != first.listen.v6())
    throw InputError("each peer needs the same IP version as the --listen that it sends to");
}

ProxySetup proxy_setup_of(const Arguments& arguments, const Scenario& scenario) {
  const std::vector<Forwarding> forwardings = forwardings_of(arguments);
  ProxySetup setup{.server = forwardings[0], .protocols = protocols_of(arguments), .client_plans = {}};
  if (forwardings.size() == 2) {
    setup.first_peer = forwardings[1];
    require_two_fixed_peers(setup);
  }
  if (setup.protocols.tcp && !out_files(arguments, ".pcap").empty())
    throw InputError("--out: a .pcap records only UDP; capture TCP with tcpdump");
  for (const PlayerPlan& player : scenario.players) setup.client_plans.push_back(player.link);
  setup.host_link = scenario.host_link;
  setup.seed = scenario.seed;
  if (const std::optional<double> seconds = arguments.quantity("--idle-timeout", Dimension::kSeconds, 0.1, 7 * 86400))
    setup.idle_timeout_ns = from_seconds(*seconds);
  return setup;
}

Scenario proxy_scenario_of(const Arguments& arguments) {
  std::vector<Override> overrides = overrides_of(arguments);
  refuse_other_settings(overrides, {"link", "events", "bots", "host", "expect", "duration", "seed", "name"}, "proxy");
  const std::int64_t max_clients = arguments.integer("--max-clients", 1, kMaxPlayers).value_or(256);
  overrides.push_back({"players", std::to_string(max_clients), "--max-clients"});
  Scenario scenario = load_links({.scenario = arguments.scenario(), .overrides = overrides});
  if (protocols_of(arguments).tcp) scenario.source |= kHasConnections;
  scenario.rules = proxy_rules(scenario);
  return scenario;
}

// Ctrl-C is the usual way to stop a proxy, so the exit code comes from the expectations and not from the signal.
int run_proxy(const Arguments& arguments, const Console& console) {
  const Scenario scenario = proxy_scenario_of(arguments);
  ProxySetup setup = proxy_setup_of(arguments, scenario);
  constexpr std::array<std::string_view, 1> kRecordings{".pcap"};
  const Baseline baseline(arguments, {scenario}, false);
  const Outputs outputs(arguments, kReportFormats, scenario.files, kRecordings);
  for (const std::string& warning : scenario.warnings) console.warn(warning);
  const std::vector<std::string> capture_paths = out_files(arguments, ".pcap");
  PcapWriter capture(capture_paths);
  if (!capture_paths.empty()) setup.capture = &capture;
  LiveRates live(console);
  setup.warn = [&](const std::string& warning) {
    console.clear_status();
    console.warn(warning);
  };

  Proxy proxy(setup);
  console.err(fmt::format("listening on {}\n", proxy.address().text()));
  while (!interrupt_requested() && proxy.now_ns() < scenario.measured.until_ns) {
    proxy.run_until(std::min(proxy.now_ns() + 50 * kMillisecond, scenario.measured.until_ns));
    live.update(proxy);
  }
  console.clear_status();
  Result result = proxy_result(scenario, proxy.finish(), proxy.address(), setup);
  baseline.judge(result, console);
  return outputs.finish(result, console, {}, capture.take_files());
}

}  // namespace

Command proxy_command() {
  const Flags own = flag_group(
      "Proxy",
      {{"--listen", "ADDR", "Where clients connect: HOST:PORT, or PORT on loopback; port 0 picks a free one", true},
       {"--to", "ADDR", "The address of the server. For two peers, give --listen and --to once for each", true},
       protocol_flag(),
       {"--duration", "TIME", "How long to run (default: until Ctrl-C)"},
       {"--max-clients", "N", "Refuse clients beyond this many at once (default 256)"},
       {"--idle-timeout", "TIME", "Forget a client after this long with no packets (default 60s)"},
       {"--expect", "'RULE'", "Exit 1 if this rule fails, as in 'down_bandwidth.max < 256kbit/s'; may repeat", true}});
  return {.name = "proxy",
          .summary = "Put a simulated link between a real server and its clients, and measure their traffic",
          .operands = "[SCENARIO]",
          .flags = joined_flags(
              {own, link_flags(), scenario_flags({"--seed", "--set"}), baseline_flags(), output_flags(kReportFormats)}),
          .examples =
              "netplay proxy --listen 7778 --to 127.0.0.1:7777 --link 4g\n"
              "netplay proxy --listen 2568 --to 2567 --protocol tcp --loss 2%\n"
              "netplay proxy --listen 7101 --to 7001 --listen 7100 --to 7000 --rtt 100ms\n"
              "netplay proxy --listen 7778 --to 7777 --duration 60s --expect 'down_bandwidth.max < 256kbit/s'\n"
              "netplay proxy events.json --listen [::1]:7778 --to [::1]:7777 --out session.pcap",
          .run = run_proxy};
}

}  // namespace netplay
