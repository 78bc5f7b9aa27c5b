#pragma once

#include <queue>

#include "harness/probe/probe_log.h"
#include "harness/probe/probed_views.h"

namespace netplay {

/// Takes the probes from a real game's logs in order of time, and turns them into events for the Observer and the
/// EvidenceCheck.
class ProbeEvents {
 public:
  /// In a live run, the clients and the duration are known in advance. For saved logs, they come from the probes.
  ProbeEvents(Recorder& recorder, std::deque<ProbeLog>& logs);

  /// Sets the value of `t` at which the warm-up starts. The default is the `t` of the first probe.
  void set_origin(Nanos time_ns) { origin_ns_ = time_ns; }
  /// Processes probes until a log for which `is_awaited` is true has none ready, and returns that log's index. Probes
  /// older than `overdue_before_ns` are processed without waiting. Throws InputError.
  std::optional<std::size_t> take_ready_probes(const std::function<bool(std::size_t log)>& is_awaited,
                                               Nanos overdue_before_ns = -kNever);
  EvidenceCheck& evidence() { return evidence_; }
  /// Whether any client has printed a probe.
  bool has_clients() const { return has_clients_; }

  /// Completes the measurements and adds the findings. Returns the length of the measured time. Throws InputError.
  Nanos finish();

 private:
  using Turn = std::pair<Nanos, std::size_t>;  ///< The time of a log's next probe, and the log's index.
  /// The last two logs that printed one type of probe for a player.
  struct Printers {
    const ProbeLog* last = nullptr;
    const ProbeLog* before = nullptr;
  };
  struct Player {
    std::optional<std::uint32_t> client{};  ///< In a live run, empty until some client prints this player.
    bool has_printed = false;
    std::optional<Window> applied{};  ///< From its first to its last `apply` probe in the measured time.
    std::array<Printers, names_of(ProbeType()).size()> printers{};
  };
  struct Client {
    std::optional<std::string> player;
    std::optional<Nanos> last_present_ns;  ///< The time of its last measured probe. Empty after it leaves.
    const ProbeLog* log = nullptr;         ///< The log that has its latest probe.
    std::optional<Nanos> left_ns;          ///< When the client first left.
    TimedPosition last_predicted;
    std::optional<Vec3> last_position;  ///< The server's position of its player when the player last moved.
    Nanos longest_delay_ns = 0;
    std::uint64_t command_probes = 0;

    bool has_printed() const { return log != nullptr; }
  };

  /// Processes the next probe, and changes its times to count from the origin. Throws InputError.
  void take(Probe& probe, const ProbeLog& log);
  void move_to(Nanos time_ns);              ///< Advances the current time to that of a probe.
  void catch_up(Nanos time_ns);             ///< Does the periodic work: measures waiting draws, and expires commands.
  void lengthen_timeline(Nanos length_ns);  ///< Makes the timeline cover this much measured time.
  Player* player_of(const Probe& probe, const ProbeLog& log);
  void refuse_second_printer(Player& player, const Probe& probe, const ProbeLog& log) const;
  void hear_from(std::uint32_t client, Nanos now_ns);  ///< Notes that the client printed a probe.
  void take_leave(std::uint32_t client, const Probe& probe, const ProbeLog& log);
  void end_presence(std::uint32_t client);
  void take_command(std::uint32_t client, const Probe& probe);
  void follow_movement(Client& client, const Probe& applied);  ///< Updates when a player last moved.

  void number_clients();  ///< Gives each client the id that the result shows.
  std::string name_of_client(std::uint32_t client) const;
  void report(FindingKind kind, const char* metric, std::string text, std::optional<std::uint32_t> client = {});
  void report_missing_clients();
  void report_leaves(Nanos end_ns, bool is_length_given);
  void report_movement(Nanos end_ns);
  void report_mismatches();
  void report_clocks();
  void report_units();

  std::deque<ProbeLog>& logs_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::vector<std::size_t> idle_;  ///< The logs that have no probe ready and have not ended.
  Recorder& recorder_;
  Measurements& measurements_;
  const Window measured_;
  const bool is_live_;  ///< True in a live run, and false for saved logs.
  Observer observer_;
  EvidenceCheck evidence_;
  ProbedViews views_;
  std::map<std::string, Player> players_;
  std::vector<Client> clients_;
  Histogram player_speeds_;
  std::uint64_t predictions_at_same_time_ = 0;
  std::optional<Nanos> origin_ns_;
  /// When the server last applied any player's command, and when any player last moved.
  Nanos last_applied_ns_ = -kNever, last_moved_ns_ = -kNever;
  Nanos now_ns_ = -kNever, caught_up_ns_ = -kNever;
  bool has_clients_ = false;
};

}  // namespace netplay
