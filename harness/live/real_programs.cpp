#include "harness/live/real_programs.h"

#include "harness/live/live_players.h"

namespace netplay {
namespace {

constexpr Nanos kStartupPollInterval = 20 * kMillisecond;

/// A real server with real clients, or real peers, on either clock. All their traffic crosses the match's links.
class RealPrograms final : public Netcode {
 public:
  /// Starts the programs, and returns once every player that is there from the start has sent a packet.
  RealPrograms(Match& match, const LiveGame& game, LiveRecord& record, RunTrace* trace, const OnProgress& on_progress,
               const JournalOptions& journal)
      : game_(game),
        record_(record),
        trace_(trace),
        on_progress_(on_progress),
        recorder_(match.recorder),
        network_(match.network),
        probes_(recorder_, game, journal) {
    network_.start_plans_at(kNever);
    start_relays(game_.server ? start_server() : game_.server_address.value_or(Address()));
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) {
      if (!scenario_.players[player].is_present_at_start) continue;
      wait_for_turn_to_start(program_of(player));
      players_.start(player, scenario_.players[player].stays[0]);
    }
    await_players();
    start_warmup();
  }

 private:
  void run_until(Nanos until_ns) override {
    const Nanos seconds = (until_ns - 1 - scenario_.measured.from_ns) / kSecond;
    serve_until(start_ns_ + until_ns,
                recorder_.measuring ? fmt::format("after {} s of the run", seconds) : "in the warm-up");
  }

  void start_measuring() override {
    record_.machine = machine_times();
    relays_.counts().late_ms = {};
    traffic_.start_measuring(loop_.now_ns());
  }

  void close_second(Window second) override { traffic_.close_second(second); }

  void finish() override {
    clock_->require_no_escape();
    const Nanos end_ns = loop_.now_ns();
    finish_relays(end_ns);
    programs_.stop_all();
    probes_.finish_reading();
    traffic_.finish(probes_.events(), end_ns);
    players_.report_exits(probes_.events().evidence(), start_ns_);
    probes_.finish_into(recorder_.measurements);
  }

  void finish_relays(Nanos end_ns) {
    for (std::uint32_t index = 0; index < network_.connections().size(); ++index) {
      Relay& relay = relays_.relay_of(index);
      for (const Direction direction : kDirections)
        traffic_.end_silence(index, direction, end_ns, relay.take_misdirected_count(direction));
      const auto [opened, closed, reset] = relay.connections();
      if (game_.protocols.tcp) recorder_.metrics(index).set_connections(opened, closed, reset);
    }
    const MachineTimes now = machine_times();
    record_.machine = {now.busy_ms - record_.machine.busy_ms, now.all_ms - record_.machine.all_ms};
    record_.late_ms = relays_.counts().late_ms;
    record_.lost_outside_links = relays_.close();
    const std::string& why = relays_.counts().why_turned_away;
    if (is_virtual() && record_.lost_outside_links > 0)
      throw OutsideError(
          "{} datagrams or connections were lost outside the simulated links, so the figures would be wrong{}",
          record_.lost_outside_links, why.empty() ? "" : ": " + why);
  }

  bool is_virtual() const { return game_.clock == Clock::kVirtual; }
  std::string timeout_text() const {
    return fmt::format("within {} s (--start-timeout)", to_seconds(game_.start_timeout_ns));
  }

  std::unique_ptr<ProgramClock> make_clock() {
    if (!is_virtual()) return std::make_unique<ProgramClock>(loop_);
    return make_virtual_clock(loop_, {scenario_.player_count() + 1, recorder_.seed, game_.protocols.tcp,
                                      game_.start_timeout_ns, [this](std::size_t program) {
                                        if (!has_item(programs_that_ran_, program))
                                          programs_that_ran_.push_back(program);
                                      }});
  }

  /// On the virtual clock all programs would start at one instant, and tick in step. The seed spaces them out.
  void wait_for_turn_to_start(std::size_t program) {
    if (!is_virtual()) return;
    const Nanos max_gap_ns = std::min(100 * kMillisecond, 4 * kSecond / scenario_.player_count());
    const std::uint64_t gap_ns = derive_seed(recorder_.seed, "start", program) % static_cast<std::uint64_t>(max_gap_ns);
    serve_until(loop_.now_ns() + static_cast<Nanos>(gap_ns), "before all clients had started");
  }

  /// The loopback address at which something listens on the server's port by one of the protocols, or "".
  std::string listening_host(Protocols protocols) const {
    const std::string host = protocols.tcp ? loopback_with_open_port(relays_.server_port(), true) : "";
    return host.empty() && protocols.udp ? loopback_with_open_port(relays_.server_port(), false) : host;
  }

  Address start_server() {
    const std::uint16_t port = relays_.server_port();
    const Protocols wanted = game_.protocols;
    if (game_.server_address && !listening_host(wanted).empty())
      throw OutsideError(
          "--to: a program already listens on port {}; stop it, or leave out --server to play against it", port);
    wait_for_turn_to_start(kServerProgram);
    programs_.start(kServerProgram, game_.server->words(scenario_, relays_.placeholders_for(std::nullopt)));
    // A server that has opened one protocol gets 3 s more for the other, which it may also open only after a login.
    int polls_left = 3 * kSecond / kStartupPollInterval;
    for (const Nanos until_ns = loop_.now_ns() + game_.start_timeout_ns; loop_.now_ns() < until_ns;) {
      serve_until(loop_.now_ns() + kStartupPollInterval, "before it listened");
      const std::string host = listening_host(wanted);
      const bool has_all =
          !host.empty() && !(wanted.udp && wanted.tcp &&
                             (listening_host({true, false}).empty() || listening_host({false, true}).empty()));
      if (!has_all && (listening_host({true, true}).empty() || --polls_left > 0)) continue;
      if (host.empty())
        throw programs_.failure_of(kServerProgram,
                                   fmt::format("listens only on {0}; add --protocol {0}", wanted.tcp ? "udp" : "tcp"));
      const bool is_named = game_.server_address && !game_.server_address->is_loopback();
      return is_named ? *game_.server_address : Address::parse(fmt::format("{}:{}", host, port));
    }
    throw programs_.failure_of(
        kServerProgram, fmt::format("did not listen on port {} {}; check {}, and --protocol", port, timeout_text(),
                                    game_.server_address ? "--to" : "its {port}"));
  }

  void start_relays(const Address& server) {
    relays_.start(server, is_virtual() ? clock_.get() : nullptr,
                  [this](std::uint32_t connection, const Forwarded& packet) {
                    traffic_.packet_delivered(connection, packet,
                                              relays_.relay_of(connection).take_misdirected_count(packet.direction));
                  });
    for (std::uint32_t index = 0; index < network_.connections().size(); ++index) {
      for (const Direction direction : kDirections) {
        const std::optional<std::uint32_t> sender = network_.connections()[index].receiver(opposite(direction));
        const std::optional<std::uint32_t> receiver = network_.connections()[index].receiver(direction);
        network_.route(index).wires[direction].tap = [=, this](Nanos now_ns, Bytes payload,
                                                               std::uint32_t /*wire_bytes*/) {
          traffic_.packet_sent(index, sender, now_ns);
          if (trace_ != nullptr)
            trace_->add_packet(now_ns, game_.name_of(program_of(sender)), game_.name_of(program_of(receiver)),
                               payload.size());
        };
      }
    }
  }

  void await_players() {
    const Nanos until_ns = loop_.now_ns() + game_.start_timeout_ns;
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) {
      while (scenario_.players[player].is_present_at_start && !traffic_.has_sent(player)) {
        if (loop_.now_ns() >= until_ns)
          throw programs_.failure_of(program_of(player),
                                     fmt::format("sent nothing {}; it must use its own {}, and match --protocol",
                                                 timeout_text(), game_.has_peers ? "{peers}" : "{host} and {port}"));
        serve_until(loop_.now_ns() + kStartupPollInterval, "before all clients had sent a packet");
      }
    }
  }

  /// The links have run since the start-up, so their plans are shifted to count from now.
  void start_warmup() {
    network_.close_warmup_second();
    next_startup_second_ns_ = kNever;
    clock_->end_startup();
    start_ns_ = loop_.now_ns();
    if (trace_ != nullptr)
      trace_->set_measured_time({start_ns_ + scenario_.measured.from_ns, start_ns_ + scenario_.measured.until_ns});
    probes_.start_warmup(start_ns_);
    traffic_.start_warmup(start_ns_);
    network_.start_plans_at(start_ns_);
  }

  Nanos next_change_ns() const { return start_ns_ + players_.next_change_ns(); }

  /// Notices that a program has exited, or has begun to connect.
  void look_at(std::size_t program, std::string_view when) {
    const auto player = static_cast<std::uint32_t>(program - 1);
    if (program != kServerProgram) relays_.look_for_callers(player);
    const std::optional<LivePrograms::Exit> exit = programs_.take_exit(program);
    if (!exit) return;
    // A program that fails before it has sent anything most likely has a wrong command.
    if (program == kServerProgram || (start_ns_ == kNever && !traffic_.has_sent(player))) {
      const std::string event = scenario_.describe_event(std::nullopt, loop_.now_ns() - start_ns_);
      throw programs_.failure_of(program,
                                 fmt::format("{} {}{}", exit->description, when, event.empty() ? "" : ", " + event));
    }
    players_.note_exit(player, *exit);
  }

  void do_once_a_tick(Nanos now_ns, std::string_view when) {
    const Nanos run_ns = std::max<Nanos>(now_ns - start_ns_, 0);
    record_.cycle_counter_reader = clock_->cycle_counter_reader();
    probes_.parse_queued_output(now_ns);
    // A script may have started the server only just now. A TCP client has already seen its connection fail.
    const Nanos grace_ns = game_.protocols.tcp ? 0 : std::min(scenario_.measured.from_ns, 5 * kSecond);
    if (game_.has_outside_server() && relays_.counts().server_was_down && !traffic_.has_server_sent() &&
        run_ns >= grace_ns)
      throw OutsideError("--to: nothing listens at {} by {}; start the server first, or give --server",
                         game_.server_address->text(), game_.protocols.name());
    for (std::size_t program = 0; !is_virtual() && program <= scenario_.player_count(); ++program)
      look_at(program, when);
    programs_.send_bot_inputs(scenario_.schema, run_ns);
    on_progress_(to_seconds(run_ns) / to_seconds(scenario_.measured.until_ns));
    next_input_ns_ =
        scenario_.rates.time_of_tick(static_cast<std::int64_t>(as_number(now_ns + 1) / scenario_.rates.tick_ns()) + 1);
  }

  /// Nothing wakes the loop for a client that waits to connect. Many clients are asked less often, to bound the cost.
  void poll_for_callers(Nanos now_ns) {
    for (std::uint32_t player = 0; player < scenario_.player_count(); ++player) relays_.look_for_callers(player);
    next_poll_ns_ = is_virtual() || !relays_.keeps_callers_waiting()
                        ? kNever
                        : now_ns + kCallerPollInterval * (1 + scenario_.player_count() / 50);
  }

  void serve_until(Nanos until_ns, std::string_view when) {
    for (Nanos now_ns = loop_.now_ns(); now_ns < until_ns; now_ns = loop_.now_ns()) {
      if (now_ns >= next_startup_second_ns_) {
        network_.close_warmup_second();
        next_startup_second_ns_ = now_ns + kSecond;
      }
      while (now_ns >= next_change_ns()) players_.follow_plan();
      if (now_ns >= next_input_ns_) do_once_a_tick(now_ns, when);
      if (now_ns >= next_poll_ns_) poll_for_callers(now_ns);
      const Nanos relays_due_ns = relays_.run_due();
      // A look can give the relays more to do at this same time.
      if (look_at_programs_that_ran(when)) continue;
      clock_->serve_until(std::min(
          {until_ns, next_input_ns_, next_startup_second_ns_, next_poll_ns_, next_change_ns(), relays_due_ns}));
      look_at_programs_that_ran(when);
    }
  }

  bool look_at_programs_that_ran(std::string_view when) {
    const bool has_any = !programs_that_ran_.empty();
    while (!programs_that_ran_.empty()) {
      const std::size_t program = programs_that_ran_.back();
      programs_that_ran_.pop_back();
      look_at(program, when);
    }
    return has_any;
  }

  const LiveGame& game_;
  LiveRecord& record_;
  RunTrace* trace_;
  const OnProgress& on_progress_;
  Recorder& recorder_;
  Network& network_;
  const Scenario& scenario_ = recorder_.scenario;
  std::vector<std::size_t> programs_that_ran_;  ///< On the virtual clock: those that have run since the last look.
  EventLoop loop_;
  LiveRelays relays_{loop_, scenario_, game_, network_};
  LiveTraffic traffic_{recorder_, network_, relays_};
  /// It comes before the clock, so that its thread is not kept on the programs' core.
  LiveProbes probes_;
  std::unique_ptr<ProgramClock> clock_ = make_clock();
  LivePrograms programs_{loop_, *clock_, game_, scenario_.player_count() + 1, probes_, trace_};
  LivePlayers players_{loop_, recorder_, game_, programs_, relays_, traffic_};
  Nanos start_ns_ = kNever;  ///< When the warm-up started.
  Nanos next_input_ns_ = 0;
  Nanos next_poll_ns_ = 0;
  /// The time in which the programs start and connect counts as warm-up too.
  Nanos next_startup_second_ns_ = 0;
};

}  // namespace

Measurements run_real_programs(const Scenario& scenario, std::uint64_t seed, const LiveGame& game,
                               const OnProgress& on_progress, LiveRecord& record, RunTrace* trace,
                               const JournalOptions& journal) {
  Match match(scenario, seed);
  RealPrograms programs(match, game, record, trace, on_progress, journal);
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
