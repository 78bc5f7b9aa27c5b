#include "harness/live/live_run.h"

#include <mutex>

#include "harness/live/live_programs.h"
#include "harness/live/live_traffic.h"
#include "harness/world/make_bot.h"
#include "netem/os/resources.h"
#include "netem/real/relay.h"

namespace netplay {
namespace {

constexpr Nanos kGlance = 20 * kMillisecond;

/// How well the machine kept up.
struct LiveRecord {
  RelayCounts relayed;
  MachineTimes machine;
};

using LinkPlans = std::vector<BothWays<std::shared_ptr<LinkPlan>>>;

/// Each player has links of its own, which keep their first phase until `start_plans`.
Scenario with_waiting_links(Scenario scenario, LinkPlans& plans) {
  for (PlayerPlan& player : scenario.players) {
    plans.emplace_back();
    for (const Direction direction : kDirections) {
      plans.back()[direction] = std::make_shared<LinkPlan>(LinkPlan{{player.link[direction]->phases[0]}, {}});
      player.link[direction] = plans.back()[direction];
    }
  }
  return scenario;
}

/// A real server and real clients on the wall clock. Each client is behind its own port and its own links.
class RealPrograms final : public Netcode {
 public:
  /// Returns once every client has sent a packet. The match has the links that `with_waiting_links` made.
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
    for (std::uint32_t player = 0; player < seats_.size(); ++player) {
      for (const Direction direction : kDirections) end_silence(player, direction, loop_.now_ns());
      record_.relayed.missed += seats_[player].entrance.datagrams_missed();
    }
    const MachineTimes now = machine_times();
    record_.machine = {now.busy_ms - record_.machine.busy_ms, now.all_ms - record_.machine.all_ms};
    record_.relayed.late_ms = counts_.late_ms;
    record_.relayed.missed += counts_.turned_away + counts_.unsent;
    seats_.clear();
    programs_.end_all();
    record_.relayed.missed += counts_.missed;
    probes_.finish_reading(game_.warn);
    traffic_.finish(probes_.events().evidence(), probes_.events().has_clients(), has_server_sent_);
    probes_.finish_into(recorder_.measurements);
  }

  struct Seat {
    Seat(RealPrograms& match, std::uint32_t player)
        : entrance(match.loop_, Address::loopback(false), match.is_tcp(), match.counts_,
                   [this](const Address& /*from*/) { return relay ? &*relay : nullptr; }),
          route(match.network_.route(player)) {}

    Entrance entrance;
    Network::Route& route;
    std::optional<Relay> relay;
  };

  bool is_tcp() const { return scenario_.transport.kind->is_tcp(); }
  std::string waited() const {
    return fmt::format("within {} s (--start-timeout)", to_seconds(game_.start_timeout_ns));
  }

  void start_programs() {
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) seats_.emplace_back(*this, player);
    const Address server = start_server();
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) {
      Seat& seat = seats_[player];
      seat.relay.emplace(RelaySetup{loop_, scenario_.transport, seat.route, server, counts_,
                                    [this, player](Direction direction, Nanos now_ns) {
                                      has_server_sent_ |= direction == Direction::kDown;
                                      end_silence(player, direction, now_ns);
                                    }});
      programs_.start_client(game_.client.words(scenario_, seat.entrance.address().ip_port().port, player),
                             make_bot(scenario_, recorder_.seed, player));
    }
  }

  Address start_server() {
    const std::uint16_t port =
        Entrance(loop_, Address::loopback(false), is_tcp(), counts_, {}).address().ip_port().port;
    programs_.start_server(game_.server.words(scenario_, port, std::nullopt));
    for (const Nanos until_ns = loop_.now_ns() + game_.start_timeout_ns; loop_.now_ns() < until_ns;) {
      serve_until(loop_.now_ns() + kGlance, "before it listened");
      const std::string host = loopback_with_open_port(port, is_tcp());
      if (!host.empty()) return Address::parse(fmt::format("{}:{}", host, port));
      // It may yet open both, so it has a little longer.
      if (loopback_with_open_port(port, !is_tcp()).empty() || ++glances_at_other_protocol_ < kSecond / kGlance * 3)
        continue;
      throw programs_.failure_of({}, fmt::format("listens by {0} alone; add --protocol {0}", is_tcp() ? "udp" : "tcp"));
    }
    throw programs_.failure_of(
        {}, fmt::format("did not listen on port {} {}; check its {{port}}, and --protocol", port, waited()));
  }

  void await_clients() {
    const Nanos until_ns = loop_.now_ns() + game_.start_timeout_ns;
    for (std::uint32_t player = 0; player < seats_.size(); ++player) {
      while (seats_[player].route.wires.up.meter.counts.packets == 0) {
        if (loop_.now_ns() >= until_ns)
          throw programs_.failure_of(
              player, fmt::format("sent nothing {}; it must use its own {{host}} and {{port}}, by the --protocol given",
                                  waited()));
        serve_until(loop_.now_ns() + kGlance, "before all clients had spoken");
      }
    }
  }

  /// The scenario's time begins now, and the links' began when they were made.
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
        direction == Direction::kDown ? seats_[player].relay->take_count_to_old_ports() : 0;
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
        probes_.check();
        programs_.require_all_running(when);
        programs_.drive_clients(scenario_.schema, run_ns);
        on_progress_(to_seconds(run_ns) / to_seconds(scenario_.measured.until_ns));
        next_input_ns_ = scenario_.rates.time_of_tick(
            static_cast<std::int64_t>(as_number(now_ns + 1) / scenario_.rates.tick_ns()) + 1);
      }
      Nanos wake_ns = std::min({until_ns, next_input_ns_, next_startup_second_ns_});
      for (Seat& seat : seats_) {
        if (!seat.relay) continue;
        if (seat.relay->next_due_ns() <= now_ns) seat.relay->run_due();
        wake_ns = std::min(wake_ns, seat.relay->next_due_ns());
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
  std::deque<Seat> seats_;
  LiveProbes probes_;
  LivePrograms programs_;
  Nanos start_ns_ = kNever;
  Nanos next_input_ns_ = 0;
  /// The time in which the programs start and connect counts as warm-up too.
  Nanos next_startup_second_ns_ = 0;
  int glances_at_other_protocol_ = 0;
};

/// Empty if the machine kept up.
std::string trouble_with_machine(const RunResult& result, std::uint64_t missed) {
  constexpr double kMostLateMillis = 5;
  constexpr double kMostBusyPercent = 90;
  std::vector<std::string> signs;
  if (result.realtime->late.p99 > kMostLateMillis)
    signs.push_back(fmt::format("1% of packets were passed on over {:.0f} ms late", *result.realtime->late.p99));
  if (result.live->machine_busy_percent > kMostBusyPercent)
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
    const Scenario waiting = with_waiting_links(played, plans);
    Match match(waiting, seed);
    RealPrograms programs(match, played, plans, game, record, on_progress);
    Measurements measured = match.play(programs);
    const std::scoped_lock lock(merging);
    all.relayed.late_ms.merge(record.relayed.late_ms);
    all.relayed.missed += record.relayed.missed;
    all.machine = {all.machine.busy_ms + record.machine.busy_ms, all.machine.all_ms + record.machine.all_ms};
    return measured;
  };
  LiveFigures live{game.server.settings_in(scenario), {}};
  for (const auto& [path, value] : game.client.settings_in(scenario)) live.settings.slot(path) = value;
  RunResult result = play(scenario, options);
  live.machine_busy_percent = Ratio{all.machine.busy_ms, all.machine.all_ms}.value(100);
  result.live = live;
  const std::uint64_t relayed = all.relayed.late_ms.count();
  result.realtime = {Figure::of(all.relayed.late_ms, "ms"), relayed + all.relayed.missed, relayed};
  if (std::string trouble = trouble_with_machine(result, all.relayed.missed); !trouble.empty())
    result.findings.insert(result.findings.begin(),
                           {FindingKind("machine_too_slow").name(), trouble, "input_delay", Json::object(), {}});
  return result;
}

}  // namespace netplay
