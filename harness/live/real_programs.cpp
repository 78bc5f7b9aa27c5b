#include "harness/live/real_programs.h"

#include "harness/live/live_programs.h"
#include "harness/live/live_traffic.h"
#include "harness/world/make_bot.h"
#include "netem/real/relay.h"

namespace netplay {
namespace {

constexpr Nanos kStartupPollInterval = 20 * kMillisecond;

/// Returns a port that is free now. It is below the ports that systems give to outgoing sockets, so that no socket of a
/// run in parallel takes it before the server has started.
std::uint16_t free_server_port(EventLoop& loop, bool is_tcp) {
  constexpr std::uint64_t kFirstPort = 12'000;
  constexpr std::uint64_t kPortCount = 20'000;
  static std::atomic<std::uint64_t> next_try = scramble(uv_hrtime()) % kPortCount;
  for (int tries_left = 100;; --tries_left) {
    const auto port = static_cast<std::uint16_t>(kFirstPort + next_try++ % kPortCount);
    try {
      const auto lock = hold_off_spawning();
      RelayCounts unused;
      const RelayListener trial(loop, Address::parse(std::to_string(port)), is_tcp, unused, {});
      return port;
    } catch (const OutsideError&) {
      if (tries_left == 0) throw;
    }
  }
}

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

/// A real server and real clients, on either clock. Each client connects through its own relay port and links.
class RealPrograms final : public Netcode {
 public:
  /// Starts the programs, and returns once every client has sent a packet. `match` must use `with_startup_links`.
  RealPrograms(Match& match, const Scenario& scenario, LinkPlans& plans, const LiveGame& game, LiveRecord& record,
               RunTrace* trace, const OnProgress& on_progress)
      : scenario_(scenario),
        game_(game),
        record_(record),
        trace_(trace),
        on_progress_(on_progress),
        recorder_(match.recorder),
        network_(match.network),
        traffic_(recorder_, network_),
        probes_(scenario, recorder_.seed, game.clock,
                game.folder_for_logs ? game.folder_for_logs(scenario, recorder_.seed) : nullptr),
        clock_(is_virtual() ? make_virtual_clock(
                                  loop_, {scenario.player_count() + 1, recorder_.seed, is_tcp(), game.start_timeout_ns})
                            : std::make_unique<ProgramClock>(loop_)),
        programs_(loop_, *clock_, probes_, trace) {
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
    clock_->require_no_escape();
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
    if (is_virtual() && record_.lost_outside_links > 0)
      throw OutsideError(
          "{} datagrams or connections were lost outside the simulated links, so the figures would be wrong{}",
          record_.lost_outside_links, counts_.why_turned_away.empty() ? "" : ": " + counts_.why_turned_away);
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
  bool is_virtual() const { return game_.clock == Clock::kVirtual; }
  std::string timeout_text() const {
    return fmt::format("within {} s (--start-timeout)", to_seconds(game_.start_timeout_ns));
  }

  void start_programs() {
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) clients_.emplace_back(*this, player);
    const Address server = start_server();
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) {
      ClientRelay& client = clients_[player];
      client.relay.emplace(relay_setup(player, server));
      for (const Direction direction : kDirections) {
        if (trace_ == nullptr) break;
        client.route.wires[direction].tap = [this, player, direction](Nanos now_ns, Bytes payload,
                                                                      std::uint32_t /*wire_bytes*/) {
          trace_->add_packet(now_ns, player, direction, payload.size());
        };
      }
      wait_for_turn_to_start(player + 1);
      programs_.start(game_.client.words(scenario_, client.listener.address().ip_port().port, player),
                      make_bot(scenario_, recorder_.seed, player));
    }
  }

  RelaySetup relay_setup(std::uint32_t player, const Address& server) {
    RelaySetup setup{loop_,
                     scenario_.transport,
                     clients_[player].route,
                     server,
                     counts_,
                     [this, player](Direction direction, Nanos now_ns) {
                       has_server_sent_ |= direction == Direction::kDown;
                       end_silence(player, direction, now_ns);
                     }};
    if (is_virtual()) setup.virtual_clock = clock_.get();
    setup.receivers = {.down = player + 1, .up = 0};
    return setup;
  }

  /// On the virtual clock all programs would start at one instant, and tick in step. The seed spaces them out.
  void wait_for_turn_to_start(std::uint32_t program) {
    if (!is_virtual()) return;
    const Nanos max_gap_ns = std::min(100 * kMillisecond, 4 * kSecond / scenario_.player_count());
    const std::uint64_t gap_ns = derive_seed(recorder_.seed, "start", program) % static_cast<std::uint64_t>(max_gap_ns);
    serve_until(loop_.now_ns() + static_cast<Nanos>(gap_ns), "before all clients had started");
  }

  Address start_server() {
    const std::uint16_t port = free_server_port(loop_, is_tcp());
    wait_for_turn_to_start(0);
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
    clock_->end_startup();
    start_ns_ = loop_.now_ns();
    if (trace_ != nullptr)
      trace_->set_measured_time({start_ns_ + scenario_.measured.from_ns, start_ns_ + scenario_.measured.until_ns});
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
        record_.cycle_counter_reader = clock_->cycle_counter_reader();
        probes_.parse_queued_output(now_ns);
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
      clock_->serve_until(wake_ns);
    }
    programs_.require_all_running(when);
  }

  const Scenario& scenario_;
  const LiveGame& game_;
  LiveRecord& record_;
  RunTrace* trace_;
  const OnProgress& on_progress_;
  Recorder& recorder_;
  Network& network_;
  LiveTraffic traffic_;
  RelayCounts counts_;
  bool has_server_sent_ = false;
  EventLoop loop_;
  std::deque<ClientRelay> clients_;
  LiveProbes probes_;  ///< It comes before the clock, so that its thread is not kept on the programs' core.
  std::unique_ptr<ProgramClock> clock_;
  LivePrograms programs_;
  Nanos start_ns_ = kNever;
  Nanos next_input_ns_ = 0;
  /// The time in which the programs start and connect counts as warm-up too.
  Nanos next_startup_second_ns_ = 0;
  int other_protocol_polls_ = 0;
};

}  // namespace

Measurements run_real_programs(const Scenario& scenario, std::uint64_t seed, const LiveGame& game,
                               const OnProgress& on_progress, LiveRecord& record, RunTrace* trace) {
  LinkPlans plans;
  const Scenario at_startup = with_startup_links(scenario, plans);
  Match match(at_startup, seed);
  RealPrograms programs(match, scenario, plans, game, record, trace, on_progress);
  try {
    return match.play(programs);
  } catch (const InputError& error) {
    if (record.cycle_counter_reader.empty()) throw;
    throw InputError(
        "{}\nIf {} keeps time with the processor's cycle counter, which it reads, that may be why; use --clock real",
        error.what(), record.cycle_counter_reader);
  }
}

}  // namespace netplay
