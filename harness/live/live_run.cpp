#include "harness/live/live_run.h"

#include <mutex>

#include "harness/live/live_programs.h"
#include "harness/live/live_traffic.h"
#include "harness/world/make_bot.h"
#include "netem/os/resources.h"
#include "netem/real/relay.h"

namespace netplay {
namespace {

constexpr Nanos kStartupPollInterval = 20 * kMillisecond;

/// How well the machine kept up, in one run or in several.
struct LiveRecord {
  Histogram late_ms;                     ///< How long after its due time each packet was forwarded.
  std::uint64_t lost_outside_links = 0;  ///< Datagrams and connections that overflowed, were refused, or were not sent.
  MachineTimes machine;
};

using LinkPlans = std::vector<BothWays<std::shared_ptr<LinkPlan>>>;

/// Gives each player its own link plans, with only their first phase. `start_plans` later adds the other phases.
Scenario with_startup_links(Scenario scenario, LinkPlans& plans) {
  for (PlayerPlan& player : scenario.players) {
    plans.emplace_back();
    for (const Direction direction : kDirections) {
      plans.back()[direction] = std::make_shared<LinkPlan>(LinkPlan{{player.link[direction]->phases[0]}, {}});
      player.link[direction] = plans.back()[direction];
    }
  }
  return scenario;
}

/// A real server and real clients, run by the wall clock. Each client connects through its own relay port and links.
class RealPrograms final : public Netcode {
 public:
  /// Starts the programs, and returns once every client has sent a packet. `match` must use `with_startup_links`.
  RealPrograms(Match& match, const Scenario& scenario, LinkPlans& plans, const LiveGame& game, LiveRecord& record,
               const OnProgress& on_progress)
      : scenario_(scenario),
        game_(game),
        record_(record),
        on_progress_(on_progress),
        recorder_(match.recorder),
        network_(match.network),
        traffic_(recorder_, network_),
        probes_(scenario, recorder_.seed,
                game.folder_for_logs ? game.folder_for_logs(scenario, recorder_.seed) : nullptr),
        programs_(loop_, probes_) {
    start_programs();
    await_clients();
    start_plans(plans);
  }

 private:
  void run_until(Nanos until_ns) override {
    const Nanos seconds = (until_ns - 1 - scenario_.measured.from_ns) / kSecond;
    serve_until(start_ns_ + until_ns,
                recorder_.measuring ? fmt::format("after {} s of the run", seconds) : "in the warm-up");
  }

  void start_measuring() override {
    record_.machine = machine_times();
    counts_.late_ms = {};
    traffic_.start_measuring(loop_.now_ns() - start_ns_);
  }

  void close_second(Window second) override { traffic_.close_second(second); }

  void finish() override {
    for (std::uint32_t player = 0; player < clients_.size(); ++player) {
      for (const Direction direction : kDirections) end_silence(player, direction, loop_.now_ns());
      record_.lost_outside_links += clients_[player].listener.datagrams_missed();
    }
    const MachineTimes now = machine_times();
    record_.machine = {now.busy_ms - record_.machine.busy_ms, now.all_ms - record_.machine.all_ms};
    record_.late_ms = counts_.late_ms;
    clients_.clear();
    programs_.stop_all();
    record_.lost_outside_links += counts_.turned_away + counts_.unsent + counts_.missed;
    probes_.finish_reading(game_.warn);
    traffic_.finish(probes_.events().evidence(), probes_.events().has_clients(), has_server_sent_);
    probes_.finish_into(recorder_.measurements);
  }

  struct ClientRelay {
    ClientRelay(RealPrograms& match, std::uint32_t player)
        : listener(match.loop_, Address::loopback(false), match.is_tcp(), match.counts_,
                   [this](const Address& /*from*/) { return relay ? &*relay : nullptr; }),
          route(match.network_.route(player)) {}

    RelayListener listener;
    Network::Route& route;
    std::optional<Relay> relay;
  };

  bool is_tcp() const { return scenario_.transport.kind->is_tcp(); }
  std::string timeout_text() const {
    return fmt::format("within {} s (--start-timeout)", to_seconds(game_.start_timeout_ns));
  }

  void start_programs() {
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) clients_.emplace_back(*this, player);
    const Address server = start_server();
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) {
      ClientRelay& client = clients_[player];
      client.relay.emplace(RelaySetup{loop_, scenario_.transport, client.route, server, counts_,
                                      [this, player](Direction direction, Nanos now_ns) {
                                        has_server_sent_ |= direction == Direction::kDown;
                                        end_silence(player, direction, now_ns);
                                      }});
      programs_.start(game_.client.words(scenario_, client.listener.address().ip_port().port, player),
                      make_bot(scenario_, recorder_.seed, player));
    }
  }

  Address start_server() {
    const std::uint16_t port =
        RelayListener(loop_, Address::loopback(false), is_tcp(), counts_, {}).address().ip_port().port;
    programs_.start(game_.server.words(scenario_, port, std::nullopt));
    for (const Nanos until_ns = loop_.now_ns() + game_.start_timeout_ns; loop_.now_ns() < until_ns;) {
      serve_until(loop_.now_ns() + kStartupPollInterval, "before it listened");
      const std::string host = loopback_with_open_port(port, is_tcp());
      if (!host.empty()) return Address::parse(fmt::format("{}:{}", host, port));
      // The server listens on the other protocol. It gets 3 s more, because it may be about to open both.
      if (loopback_with_open_port(port, !is_tcp()).empty() ||
          ++other_protocol_polls_ < kSecond / kStartupPollInterval * 3)
        continue;
      throw programs_.failure_of({}, fmt::format("listens only on {0}; add --protocol {0}", is_tcp() ? "udp" : "tcp"));
    }
    throw programs_.failure_of(
        {}, fmt::format("did not listen on port {} {}; check its {{port}}, and --protocol", port, timeout_text()));
  }

  void await_clients() {
    const Nanos until_ns = loop_.now_ns() + game_.start_timeout_ns;
    for (std::uint32_t player = 0; player < clients_.size(); ++player) {
      while (clients_[player].route.wires.up.meter.counts.packets == 0) {
        if (loop_.now_ns() >= until_ns)
          throw programs_.failure_of(
              player, fmt::format("sent nothing {}; it must use its own {{host}} and {{port}}, and match --protocol",
                                  timeout_text()));
        serve_until(loop_.now_ns() + kStartupPollInterval, "before all clients had sent a packet");
      }
    }
  }

  /// Starts the warm-up. The links have run since startup, so their phases and stalls are shifted to count from now.
  void start_plans(LinkPlans& plans) {
    network_.close_warmup_second();
    next_startup_second_ns_ = kNever;
    start_ns_ = loop_.now_ns();
    probes_.start_warmup(start_ns_);
    for (std::uint32_t player = 0; player < plans.size(); ++player) {
      for (const Direction direction : kDirections) {
        LinkPlan& plan = *plans[player][direction] = *scenario_.players[player].link[direction];
        for (LinkPhase& phase : std::span(plan.phases).subspan(1)) phase.from_ns += start_ns_;
        for (Window& stall : plan.stalls) stall = {stall.from_ns + start_ns_, stall.until_ns + start_ns_};
      }
    }
  }

  void end_silence(std::uint32_t player, Direction direction, Nanos now_ns) {
    const std::uint64_t misdirected =
        direction == Direction::kDown ? clients_[player].relay->take_stale_port_count() : 0;
    traffic_.end_silence(player, direction, now_ns - start_ns_, misdirected);
  }

  void serve_until(Nanos until_ns, std::string_view when) {
    for (Nanos now_ns = loop_.now_ns(); now_ns < until_ns; now_ns = loop_.now_ns()) {
      if (now_ns >= next_startup_second_ns_) {
        network_.close_warmup_second();
        next_startup_second_ns_ = now_ns + kSecond;
      }
      if (now_ns >= next_input_ns_) {
        const Nanos run_ns = std::max<Nanos>(now_ns - start_ns_, 0);
        probes_.rethrow_failure();
        programs_.require_all_running(when);
        programs_.send_bot_inputs(scenario_.schema, run_ns);
        on_progress_(to_seconds(run_ns) / to_seconds(scenario_.measured.until_ns));
        next_input_ns_ = scenario_.rates.time_of_tick(
            static_cast<std::int64_t>(as_number(now_ns + 1) / scenario_.rates.tick_ns()) + 1);
      }
      Nanos wake_ns = std::min({until_ns, next_input_ns_, next_startup_second_ns_});
      for (ClientRelay& client : clients_) {
        if (!client.relay) continue;
        if (client.relay->next_due_ns() <= now_ns) client.relay->run_due();
        wake_ns = std::min(wake_ns, client.relay->next_due_ns());
      }
      loop_.serve_until(wake_ns);
    }
    programs_.require_all_running(when);
  }

  const Scenario& scenario_;
  const LiveGame& game_;
  LiveRecord& record_;
  const OnProgress& on_progress_;
  Recorder& recorder_;
  Network& network_;
  LiveTraffic traffic_;
  RelayCounts counts_;
  bool has_server_sent_ = false;
  EventLoop loop_;
  std::deque<ClientRelay> clients_;
  LiveProbes probes_;
  LivePrograms programs_;
  Nanos start_ns_ = kNever;
  Nanos next_input_ns_ = 0;
  /// The time in which the programs start and connect counts as warm-up too.
  Nanos next_startup_second_ns_ = 0;
  int other_protocol_polls_ = 0;
};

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

}  // namespace

RunResult play_live(const Scenario& scenario, const LiveGame& game, PlayOptions options) {
  LiveRecord all;
  std::mutex merging;
  options.driver = [&](const Scenario& played, std::uint64_t seed, const MatchOptions& /*options*/,
                       const OnProgress& on_progress) {
    LiveRecord record;
    LinkPlans plans;
    const Scenario at_startup = with_startup_links(played, plans);
    Match match(at_startup, seed);
    RealPrograms programs(match, played, plans, game, record, on_progress);
    Measurements measured = match.play(programs);
    const std::scoped_lock lock(merging);
    all.late_ms.merge(record.late_ms);
    all.lost_outside_links += record.lost_outside_links;
    all.machine = {all.machine.busy_ms + record.machine.busy_ms, all.machine.all_ms + record.machine.all_ms};
    return measured;
  };
  LiveFigures live{game.server.settings_in(scenario), {}};
  for (const auto& [path, value] : game.client.settings_in(scenario)) live.settings.slot(path) = value;
  RunResult result = play(scenario, options);
  live.machine_busy_percent = Ratio{all.machine.busy_ms, all.machine.all_ms}.value(100);
  result.live = live;
  const std::uint64_t relayed = all.late_ms.count();
  result.realtime = {Figure::of(all.late_ms, "ms"), relayed + all.lost_outside_links, relayed};
  if (std::string message = describe_slow_machine(result, all.lost_outside_links); !message.empty())
    result.findings.insert(result.findings.begin(),
                           {FindingKind("machine_too_slow").name(), message, "input_delay", Json::object(), {}});
  return result;
}

}  // namespace netplay
