#pragma once

#include <queue>
#include <set>

#include "harness/probe/probe_log.h"
#include "harness/probe/probed_predictions.h"
#include "harness/probe/probed_ticks.h"
#include "harness/probe/probed_views.h"

namespace netplay {

/// Turns the probes in a real game's logs, in order of time, into events for the Observer and the EvidenceCheck.
class ProbeEvents {
 public:
  /// In a live run, the clients and the duration are known in advance. For saved logs, they come from the probes.
  ProbeEvents(Recorder& recorder, std::deque<ProbeLog>& logs);

  /// Sets the value of `t` at which the warm-up starts. The default is the `t` of the first probe.
  void set_origin(Nanos time_ns) { origin_ns_ = time_ns; }
  /// Processes probes in order of time until a log that `is_awaited` has none ready, and returns that log's index, if
  /// there is one. Probes with `t` below `overdue_before_ns` are processed without waiting. Throws InputError.
  std::optional<std::size_t> take_ready_probes(const std::function<bool(std::size_t log)>& is_awaited,
                                               Nanos overdue_before_ns = -kNever);
  /// Takes a probe from so long before the warm-up that it is not measured. Only `join_time` needs it.
  void skip(const Probe& probe);
  EvidenceCheck& evidence() { return evidence_; }
  bool has_clients() const { return has_clients_; }  ///< Whether any client has printed a probe.
  bool has_counts() const { return !measurements_.probed_messages.empty() || !measurements_.probed_metrics.empty(); }

  /// Whether probes show when a client plays: a command is both predicted and applied, or a tick is confirmed.
  bool has_commands() const { return has_paired_commands_ || ticks_.has_ticks(); }
  bool shows_states_arriving() const {  ///< Whether any client has used what the server sends.
    return measurements_.has_probes(ProbeType::kCorrect) || measurements_.has_probes(ProbeType::kDraw);
  }
  /// Whether the client printed a `correct` probe in the same second of the measured time as the window begins in.
  bool has_reconciled_in(std::uint32_t client, Window window) const {
    return clients_[client].reconciled_seconds.contains((window.from_ns - measured_.from_ns) / kSecond);
  }
  /// For a live run: when the client's commands were first applied after each join and interruption.
  const WaitTimer& waits_of(std::uint32_t client) { return observer_.waits(client); }
  std::string name_of_client(std::uint32_t client) const;  ///< As in "client 1". Empty if it is in no saved log.

  /// Completes the measurements and adds the findings. Returns the length of the measured time. Throws InputError.
  Nanos finish();

 private:
  using NextProbe = std::pair<Nanos, std::size_t>;  ///< The time of a log's next probe, and the log's index.
  struct RecentLogs {                               ///< The last two logs that printed one type of probe for a player.
    const ProbeLog* last = nullptr;
    const ProbeLog* before = nullptr;
  };
  struct Player {                             ///< What is known about one `player` id in the probes.
    std::optional<std::uint32_t> client{};    ///< In a live run, empty until some client prints this player.
    bool has_printed = false;                 ///< Some client probe has named this player.
    std::optional<Window> applied{};          ///< From the player's first to last `apply` probe in the measured time.
    std::optional<Nanos> first_skipped_ns{};  ///< The `t` of its first `apply` or `tick` probe, if `skip` took that.
    std::array<RecentLogs, names_of(ProbeType()).size()> recent_logs{};  ///< Indexed by ProbeType.
  };
  struct Client {                          ///< What the probes have shown about one client so far.
    std::optional<std::string> player;     ///< The id of the client's player in the probes. Empty until that is known.
    std::optional<Nanos> last_present_ns;  ///< When the client's last measured probe was. Empty once it leaves.
    const ProbeLog* log = nullptr;         ///< The log that has the client's latest probe.
    std::optional<Nanos> left_ns;          ///< When the client first left.
    TimedPosition last_predicted;          ///< The time and position of the client's last new `predict` probe.
    std::optional<Vec3> last_position;     ///< The server's position of the client's player when it last moved.
    std::set<Nanos> reconciled_seconds;    ///< Kept only in a live run.
    Nanos longest_delay_ns = 0;            ///< The longest time from a `predict` probe to the matching `apply`.
    std::optional<Nanos> first_probe_ns;
    const Window* stay = nullptr;  ///< In a live run: the scenario's stay in which the client last printed a probe.
    std::array<std::uint64_t, names_of(ProbeType()).size()>
        probes{};  ///< By ProbeType: the count in the measured time.

    std::uint64_t count_of(ProbeType type) const { return probes[static_cast<std::size_t>(type)]; }
    bool has_printed() const { return log != nullptr; }
  };

  /// Passes one probe to the observer and the checks, after making its times count from the origin. Throws InputError.
  void take(Probe& probe, const ProbeLog& log);
  void move_to(Nanos time_ns);   ///< Moves the time, `measuring` and the timeline to a probe's time.
  void catch_up(Nanos time_ns);  ///< Every 250 ms: measures waiting draws, and expires old commands.
  Player* player_of(const Probe& probe, const ProbeLog& log);  ///< Finds or adds a player. Null: ignore the probe.
  /// In a live run, gives the player to the program that printed its client probe. Throws InputError if another has it.
  void assign_to_program(Player& player, const Probe& probe, const ProbeLog& log);
  /// The stay of the scenario that has this time. Null while the client is away, and if the scenario has no such
  /// client.
  const Window* planned_stay(std::uint32_t client, Nanos time_ns) const;
  /// Throws InputError if two saved logs take turns to print this type of probe for the player.
  void refuse_player_in_two_logs(Player& player, const Probe& probe, const ProbeLog& log) const;
  void hear_from(std::uint32_t client, Nanos now_ns);  ///< Counts the client as present, since it printed a probe.
  /// Marks the client as gone, unless the server printed the `leave` after a long silence, which means a timeout.
  void take_leave(std::uint32_t client, const Probe& probe, const ProbeLog& log);
  void end_presence(std::uint32_t client);  ///< Ends the client's measured time at its last probe.
  void take_predict_or_apply(std::uint32_t client, const Probe& probe);  ///< Pairs a command's two probes.
  void take_count(const Probe& probe);  ///< Takes a `message` or a `metric`. Throws InputError.
  void take_tick(std::uint32_t client, const Probe& probe);
  void follow_movement(Client& client, const Probe& applied);  ///< Notes from an `apply` probe if the player moved.

  void number_clients();             ///< Gives each client the id that the result shows.
  void waive_what_the_host_lacks();  ///< A listen server's player need not print every type of probe that clients do.
  void finish_ticks(Nanos end_ns);
  void report_missing_clients();  ///< Reports a player whose commands are applied, but who has no client probes.
  /// Adds a finding if clients left well before `end_ns`. It is all_clients_left if the user set the duration
  /// (`is_length_given`) and nobody played in its second half, and otherwise client_left.
  void report_clients_that_left(Nanos end_ns, bool is_length_given);
  void report_if_no_player_moved(Nanos end_ns);  ///< Adds a finding if players should move, but stopped too soon.
  void report_mismatches();        ///< Reports probes that often repeat, or that match none from the other side.
  void report_clock_faults();      ///< Reports programs that share no clock. Throws InputError if `t` is too coarse.
  void report_if_not_in_metres();  ///< Adds a finding if the median speed is over 100 units a second.

  std::deque<ProbeLog>& logs_;
  std::priority_queue<NextProbe, std::vector<NextProbe>, std::greater<>> next_probes_;
  std::vector<std::size_t> idle_;  ///< The logs that have no probe ready and have not ended.
  Recorder& recorder_;
  Measurements& measurements_;
  const Window measured_;  ///< The measured time, counted from the start of the warm-up.
  const bool is_live_;     ///< True in a live run, and false for saved logs.
  Observer observer_;
  EvidenceCheck evidence_;
  ProbedViews views_;  ///< Measures the `draw` probes against the `state` probes.
  ProbedTicks ticks_{recorder_, observer_};
  ProbedPredictions predictions_{recorder_, evidence_};
  std::map<std::string, Player> players_;
  std::set<std::string> counted_players_;  ///< The players that `message` and `metric` probes name.
  std::vector<Client> clients_;
  Histogram player_speeds_;                     ///< In units per second, to detect positions that are not in metres.
  std::uint64_t predictions_at_same_time_ = 0;  ///< `predict` probes with the same `t` as the one before.
  std::optional<Nanos> origin_ns_;              ///< The value of `t` at which the warm-up starts.
  bool has_own_warmup_ = false;                 ///< Whether saved logs are measured from a `t` of 0 on.
  /// When the server last applied any player's command, and when any player last moved.
  Nanos last_applied_ns_ = -kNever, last_moved_ns_ = -kNever;
  Nanos now_ns_ = -kNever, caught_up_ns_ = -kNever;  ///< The latest probe's time, and that of the last `catch_up`.
  bool has_paired_commands_ = false;
  bool has_clients_ = false;  ///< Some client has printed a probe.
};

}  // namespace netplay
