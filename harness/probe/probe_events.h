#pragma once

#include "harness/probe/probe_log.h"
#include "harness/probe/probed_views.h"

namespace netplay {

/// Gives the observer the events of a real game, from its probes in order of time. It also tells `EvidenceCheck` of
/// them.
class ProbeEvents {
 public:
  /// A live run has its clients and its timeline from the start. Saved logs get theirs from the probes.
  explicit ProbeEvents(Recorder& recorder);

  /// Which `t` is the start of the warm-up. Unless this is called, it is that of the first probe.
  void set_origin(Nanos time_ns) { origin_ns_ = time_ns; }
  /// Throws InputError.
  void take(Probe& probe, const ProbeLog& log);
  EvidenceCheck& evidence() { return evidence_; }
  /// Whether any client has printed a probe.
  bool has_clients() const { return has_clients_; }

  /// Adds the findings too. Returns how long the measured time was. Throws InputError.
  Nanos finish(const std::deque<ProbeLog>& logs);

 private:
  /// The last two logs that printed one type of probe for a player.
  struct Printers {
    const ProbeLog* last = nullptr;
    const ProbeLog* before = nullptr;
  };
  struct Player {
    /// Nothing in a live run until a client prints this player.
    std::optional<std::uint32_t> client{};
    bool has_printed = false;
    /// Of the measured time in which the server applied its commands.
    std::optional<Window> applied{};
    std::array<Printers, names_of(ProbeType()).size()> printers{};
  };
  struct Client {
    std::optional<std::string> player;
    /// Of its last probe in the measured time, until it leaves.
    std::optional<Nanos> last_present_ns;
    /// Where it last printed.
    const ProbeLog* log = nullptr;
    /// When it first left.
    std::optional<Nanos> left_ns;
    Stamped last_predicted;
    /// Where the server had its player when that last moved.
    std::optional<Vec3> last_place;
    Nanos longest_delay_ns = 0;
    std::uint64_t command_probes = 0;

    bool has_printed() const { return log != nullptr; }
  };

  void move_to(Nanos time_ns);
  void catch_up(Nanos time_ns);
  void lengthen_timeline(Nanos length_ns);
  Player* player_of(const Probe& probe, const ProbeLog& log);
  void refuse_second_printer(Player& player, const Probe& probe, const ProbeLog& log) const;
  void hear_from(std::uint32_t client, Nanos now_ns);
  void take_leave(std::uint32_t client, const Probe& probe, const ProbeLog& log);
  void end_presence(std::uint32_t client);
  void take_command(std::uint32_t client, const Probe& probe);
  void follow_movement(Client& client, const Probe& applied);

  void number_clients();
  std::string name_of_client(std::uint32_t client) const;
  void report(FindingKind kind, const char* metric, std::string text, std::optional<std::uint32_t> client = {});
  void report_missing_clients();
  void report_leaves(Nanos end_ns, bool is_length_given);
  void report_movement(Nanos end_ns);
  void report_mismatches();
  void report_clocks();
  void report_units();

  Recorder& recorder_;
  Measurements& measurements_;
  const Window measured_;
  const bool knows_clients_;
  Observer observer_;
  EvidenceCheck evidence_;
  ProbedViews views_;
  std::map<std::string, Player> players_;
  std::vector<Client> clients_;
  Histogram player_speeds_;
  std::uint64_t predictions_at_same_time_ = 0;
  std::optional<Nanos> origin_ns_;
  /// Of any player, by the server's probes.
  Nanos last_applied_ns_ = -kNever;
  Nanos last_moved_ns_ = -kNever;
  Nanos now_ns_ = -kNever;
  Nanos caught_up_ns_ = -kNever;
  bool has_clients_ = false;
};

}  // namespace netplay
