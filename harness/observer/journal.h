#pragma once

#include "harness/observer/measurements.h"

namespace netplay {

/// A command, as a client predicts it or as the authority applies it.
struct CommandEvent {
  std::int64_t number = 0;          ///< The command's sequence number.
  Nanos time_ns = 0;                ///< When the command was predicted or applied.
  std::optional<Vec3> position{};   ///< The player's position after the command. Empty without prediction.
  EffectMask effects = 0;           ///< The one-time effects, such as a sound, that the command triggered.
  std::span<const double> state{};  ///< The values of the player's fields after the command. NaN is a missing one.
};

struct JournalOptions {  ///< What a run's Journal is asked for, besides the details of the worst moments.
  struct Request {
    std::uint32_t client = 0;
    Nanos at_ns = 0, around_ns = kSecond;  ///< `at_ns` counts from the end of the warm-up.
    /// In saved logs, whose clients are numbered only at the end, the id that the probes give the client's player.
    std::optional<std::string> player{};
    std::function<void(Moment)> receive{};  ///< It is not called if the run has no such client.
  };

  bool is_on = true;
  bool explains_worst_moments = true;  ///< Without it or a request, the journal only finds the longest wait.
  std::optional<Request> request{};    ///< Asks for one moment.
  /// Receives every client's whole measured time, a second at a time.
  std::function<void(const Moment&)> on_second{};
};

/// Remembers the last seconds of each client's packets, commands and corrections, and cuts Moments from them.
class Journal {
 public:
  static constexpr Nanos kBeforeWorstMoment = kSecond;  ///< How long before a correction its Moment begins.
  /// A real game's command is examined this long after it was predicted, and so is a correction's cause.
  static constexpr Nanos kMaxProbedLateness = 3 * kSecond;
  /// The time of a probe is known to about a millisecond, and a game may print it just after it sends.
  static constexpr Nanos kProbeSlack = 2 * kMillisecond;

  struct StateField {  ///< Where one of the player's fields is in `CommandEvent::state`.
    std::string name;
    std::size_t first = 0, count = 0;
    const Field* declared = nullptr;  ///< Null for a field that a real game's probes name.
  };
  struct CommandRecord {
    std::int64_t number = 0;
    Nanos predicted_ns = 0, applied_ns = kNever;
    bool was_dropped_by_full_queue = false;
    std::optional<Vec3> predicted_position, true_position;
    std::vector<double> predicted_state, true_state;

    bool differs_in(const StateField& field, double tolerance_steps = 0) const;  ///< False if a side lacks the field.
  };
  using PacketRings = BothWays<Ring<PacketRecord>>;

  Journal(const Scenario& scenario, std::uint64_t seed, Measurements& measurements, JournalOptions options);

  bool is_on() const { return options_.is_on; }
  bool cuts_moments() const { return cuts_moments_; }
  /// The links of a connection, as `connections_of` numbers them, write their packets here.
  PacketRings& packets_of(std::size_t connection) { return connections_[connection].packets; }
  std::size_t connection_count() const { return connections_.size(); }
  std::vector<StateField> fields;  ///< The player's fields. A real game's are added as its probes name them.

  void name_client(std::uint32_t client, const std::string& player);  ///< For `JournalOptions::Request::player`.
  void add_prediction(std::uint32_t client, const CommandEvent& command);
  void add_application(std::uint32_t client, Nanos predicted_ns, const CommandEvent& command);
  void add_full_queue(std::uint32_t client, std::int64_t number, Nanos predicted_ns);
  void add_correction(std::uint32_t client, Nanos now_ns, const Vec3& moved, std::optional<Cause> cause);
  void add_incident(std::uint32_t client, Nanos now_ns, IncidentType type, Number size = {});
  /// A real game has sent a message. It is shown as the contents of the next packet in that direction.
  void add_message(std::uint32_t client, Direction direction, Nanos now_ns, const std::string& name);

  /// Keeps the longest wait of the run, and `shown_ns` as the time at which to look at it.
  void note_wait(std::uint32_t client, Window wait, Nanos shown_ns);

  const Ring<CommandRecord>& commands_of(std::uint32_t client) { return client_at(client).commands; }
  /// Whether a later command has been applied, and this one has not.
  bool was_passed_over(std::uint32_t client, const CommandRecord& command) const {
    return command.applied_ns == kNever && command.predicted_ns < clients_[client].settled_ns;
  }
  /// The index in `commands_of` of the command with this number and time, if it is still remembered.
  std::optional<std::size_t> find_command(std::uint32_t client, std::int64_t number, Nanos predicted_ns);

  /// Cuts the moments that are complete by this time, and forgets what no later one needs. kNever ends the run.
  void advance_to(Nanos now_ns);

 private:
  struct ConnectionRecords {
    Connection ends;
    PacketRings packets{};
    BothWays<Nanos> last_arrival_ns{kNever, kNever};  ///< Among the packets that have been forgotten.
  };
  struct MessageRecord {
    Nanos time_ns = 0;
    std::string name;
  };
  struct ClientRecords {
    std::vector<std::size_t> connections;
    Ring<CommandRecord> commands;
    Ring<Moment::Incident> incidents;
    BothWays<Ring<MessageRecord>> messages;
    Nanos settled_ns = -kNever;         ///< When the newest command that has been applied was predicted.
    Window longest_command_wait{0, 0};  ///< From a command's prediction until it was applied.
    Nanos streamed_ns = 0;              ///< How much of the measured time `on_second` has received.
    Nanos needed_from_ns = 0;           ///< Older records may be forgotten.
  };

  ClientRecords& client_at(std::uint32_t client);  ///< Adds the client if it is new.
  double seconds_of(Nanos time_ns) const;          ///< On the report's clock, to the microsecond.
  /// Whether the fate of the client's commands in this window is known by now. If not, it keeps the window's records.
  bool is_complete(std::uint32_t client, Window window, Nanos now_ns);
  Moment cut(std::uint32_t client, Nanos at_ns, Window window, bool with_all_fields);
  void add_events(Moment& moment, Window window) const;
  void add_packets(Moment& moment, Window window, const ConnectionRecords& connection, Direction way) const;
  void add_commands(Moment& moment, Window window, bool with_all_fields);
  Named<Moment::FieldValues> values_of(const CommandRecord& record) const;
  void cut_complete_moments(Nanos now_ns);
  void forget_packets(ConnectionRecords& connection);  ///< Also notes the waits for them.

  const Scenario& scenario_;
  std::uint64_t seed_;
  Measurements& measurements_;
  JournalOptions options_;
  bool cuts_moments_ = is_on() && (options_.explains_worst_moments || options_.request || options_.on_second);
  std::size_t max_values_;  ///< How much of a state is kept.
  std::vector<ConnectionRecords> connections_;
  std::vector<ClientRecords> clients_;
};

}  // namespace netplay
