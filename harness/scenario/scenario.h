#pragma once

#include "bots/behaviors.h"
#include "bots/script.h"
#include "harness/game/world.h"
#include "harness/metrics/rule.h"
#include "netem/transport/transport.h"

namespace netplay {

/// An error for settings that are each valid, but conflict with each other. A sweep skips such a cell.
class Contradiction : public InputError {
 public:
  using InputError::InputError;
};

// The table of settings in settings.cpp fills in these structs, and holds their defaults.

/// When the host ticks and sends. Both sides know it, so a snapshot's number gives its time.
struct Rates {
  double tick_hz = 0;
  double send_hz = 0;
  double input_hz = 0;
  double relay_hz = 0;  ///< Under client authority, how often the host relays each player's state. Otherwise 0.

  double tick_ns() const { return 1e9 / tick_hz; }
  Nanos time_of_tick(std::int64_t tick) const { return round_to_whole(static_cast<double>(tick) * tick_ns()); }
  /// The tick at which a snapshot is sent: the first one at or after `number / send_hz` seconds.
  std::int64_t tick_of_snapshot(std::int64_t number) const {
    return static_cast<std::int64_t>(static_cast<double>(number) * tick_hz / send_hz + (1 - 1e-6));
  }
  Nanos time_of_snapshot(std::int64_t number) const { return time_of_tick(tick_of_snapshot(number)); }
};

/// Which netcode is played: who decides where a player is.
enum class Authority : std::uint8_t { kHost, kClient, kPeers };

enum class OnStarved : std::uint8_t { kWait, kRepeat, kNeutral };

struct InputSettings {
  int redundancy = 0;
  int queue_commands = 0;
  int target_depth = 0;
  int credits = 0;
  bool paced = false;
  bool steering = false;
  OnStarved on_starved = OnStarved::kWait;
  bool drops_oldest = false;
};

/// How a client guesses another player's unknown command. With kOff, it does not predict other players.
enum class CommandGuess : std::uint8_t { kOff, kRepeat, kDecay, kNeutral };

struct PredictionSettings {
  bool enabled = false;
  CommandGuess others = CommandGuess::kOff;
  Nanos decay_ns = 0;
  /// How many of each player's next commands a snapshot holds, in the player's last field.
  std::size_t forwarded_commands = 0;
  Nanos smoothing_ns = 0;
  Nanos reconcile_delay_ns = 0;
  FieldMask omitted = 0;  ///< The player's fields that a reconciliation does not reset.
  bool snap_state = false;

  /// By how many steps of its precision a field may differ and still count as correctly predicted. If state is rounded
  /// only in packets, that adds up to half a step to the start of a replay, and half a step to the state that the
  /// replay is compared with.
  double tolerance_steps() const { return snap_state ? 0.5 : 1.5; }
};

struct RollbackSettings {
  std::int64_t input_delay_ticks = 0;
  std::int64_t window_ticks = 0;
  bool time_sync = false;
  std::int64_t sync_average_ticks = 0;
  std::int64_t sync_interval_ticks = 0;
  std::optional<Nanos> timeout_ns;
};

struct InterpolationSettings {
  bool adaptive = false;
  Nanos delay_ns = 0;
  Nanos min_delay_ns = 0;
  bool is_delay_under_floor = false;  ///< Whether `delay_ns` was raised to `min_delay_ns`.
  Nanos max_delay_ns = 0;
  Nanos max_extrapolation_ns = 0;
  double clock_gain = 0;
  double jitter_rise_gain = 0;
  double jitter_fall_gain = 0;
  std::size_t buffer_snapshots = 0;
};

enum class Oversize : std::uint8_t { kFragment, kSplit, kPrioritize };

struct SnapshotSettings {
  bool delta = false;
  double interest_radius_m = 0;  ///< 0 means no limit.
  Oversize oversize = Oversize::kFragment;
  std::int64_t budget_bytes = 0;  ///< The limit for each part under kSplit, and for a snapshot under kPrioritize.
  std::int64_t baselines = 0;
};

struct LagCompensationSettings {
  bool enabled = false;
  Nanos max_rewind_ns = 0;
  Nanos history_ns = 0;
  bool strict = false;
};

struct BotGroup {
  // Exactly one of these three gives the bots their inputs.
  const Behavior* behavior = nullptr;
  std::optional<std::uint32_t> game_bot;  ///< An index into the bots that the game declares.
  std::shared_ptr<const Script> script;

  std::size_t count = 0;
  double frame_rate_hz = 0;
  double clock_skew = 0;  ///< 0.01 runs 1% fast.
  Nanos claim_offset_ns = 0;
};

/// What the scenario schedules for one player: its group of bots, its link over time, and when its client freezes.
struct PlayerPlan {
  std::size_t group = 0;
  BothWays<std::shared_ptr<const LinkPlan>> link;
  std::vector<Window> hitches;
  bool present_at_start = true;
};

enum class Delivery : std::uint8_t { kUnreliable, kSequenced, kReliableUnordered, kReliableOrdered };
enum class MessageRoute : std::uint8_t { kClientToHost, kClientToAll, kHostToOne, kHostToAll };

struct MessageSpec {
  std::string name;
  MessageRoute route = MessageRoute::kClientToHost;
  std::int64_t size_bytes = 0;
  double rate_hz = 0;
  Delivery delivery = Delivery::kUnreliable;
  std::optional<std::int64_t> max_resends;

  bool from_client() const { return route == MessageRoute::kClientToHost || route == MessageRoute::kClientToAll; }
  bool reliable() const { return delivery == Delivery::kReliableUnordered || delivery == Delivery::kReliableOrdered; }
};

/// An event that changes the host's world, at the first tick at or after `at_ns`. PlayerPlan holds the other events.
struct WorldEvent {
  enum class Type : std::uint8_t { kDisplace, kJoin, kLeave };
  Nanos at_ns = 0;
  Type type = Type::kDisplace;
  std::vector<std::uint32_t> players;
  Vec3 by;
};

/// The duration that means "measure saved logs to their end". It is a week, the longest that a scenario may have.
constexpr Nanos kWholeLogs = 604'800 * kSecond;

/// A valid scenario. Its times count from the start of the warm-up.
struct Scenario {
  /// Every setting, as a scenario file that gives this scenario again on this machine.
  Json resolved;
  /// `resolved` as results hold it, with NAME#DIGEST in place of the path of each data file.
  Json shareable;
  std::vector<std::string> warnings;
  /// Every file that was read to load the scenario. No output may overwrite one of them.
  std::vector<std::string> files;

  Traits source = kSimulationSource;  ///< Where the run's data comes from: a simulation, packets or probes.
  std::uint64_t seed = 1;
  std::uint32_t repeat = 1;
  Window measured;  ///< From the end of the warm-up to the end of the run.
  Rates rates;
  Game game;
  Schema schema;
  Transport transport;
  LinkSettings host_uplink;  ///< Only its bandwidth and its queue.
  Authority authority = Authority::kHost;
  InputSettings inputs;
  PredictionSettings prediction;
  RollbackSettings rollback;
  InterpolationSettings interpolation;
  SnapshotSettings snapshots;
  LagCompensationSettings lag_compensation;
  std::vector<BotGroup> groups;
  std::vector<PlayerPlan> players;
  std::vector<MessageSpec> messages;
  std::vector<WorldEvent> world_events;  ///< In order of time.
  std::vector<Rule> rules;
  std::vector<std::string> accepted_findings;
  Nanos longest_delay_ns = 0;  ///< The longest one-way delay of any link, including jitter.
  Nanos longest_hold_ns = 0;   ///< The length of the longest stall or hitch event.

  bool accepts(std::string_view finding) const { return has_item(accepted_findings, finding); }
  std::uint32_t player_count() const { return static_cast<std::uint32_t>(players.size()); }
  /// The age at which something that has not arrived counts as lost: 1 s more than two round trips, one input interval
  /// and the wait in the host's queue.
  Nanos overdue_ns() const {
    return 4 * longest_delay_ns +
           from_seconds(constant("overdue_margin") + 1 / rates.input_hz + inputs.target_depth / rates.tick_hz);
  }
  const BotGroup& group_of(std::uint32_t player) const { return groups[players[player].group]; }
  /// False if every bot is meant to stand still.
  bool should_players_move() const;
  /// Whether some bot should move along the ground, so that jumping in place does not count as movement.
  bool should_players_walk() const;
  /// Unless a player moves after this time, the run fails. A long run uses its midpoint, to catch a stuck game.
  Nanos movement_due_from_ns() const { return movement_due_from_ns(measured.until_ns); }
  Nanos movement_due_from_ns(Nanos end_ns) const;
  Traits traits() const {
    if (authority == Authority::kPeers) return source | kPeerToPeer | kPredictsOthers;
    const bool draws_past = !std::ranges::all_of(schema.kinds, &Kind::is_drawn_ahead);
    const bool applies_commands = authority == Authority::kHost && (source & kSimulated) != 0;
    return source | kHasHost | (applies_commands ? kHostAuthority : 0) | (draws_past ? kInterpolates : 0) |
           (prediction.others == CommandGuess::kOff ? 0 : kPredictsOthers);
  }
  bool has(Traits any_of) const { return (traits() & any_of) != 0; }
  /// Every figure that a rule could name.
  std::vector<FigureInfo> figures() const {
    return figures_of(schema, to_strings(messages, &MessageSpec::name), traits());
  }
};

/// Both directions between a player and the host, or between two peers. Down is the direction toward `player`.
struct Connection {
  std::uint32_t player = 0;
  std::optional<std::uint32_t> peer;
  BothWays<std::shared_ptr<const LinkPlan>> link;

  /// The player that receives in this direction, or nothing if the host does.
  std::optional<std::uint32_t> receiver(Direction direction) const {
    return direction == Direction::kDown ? player : peer;
  }
};

/// One connection for each player, in order. Among peers, one for each pair.
std::vector<Connection> connections_of(const Scenario& scenario);

/// Throws InputError if the run cannot measure the figure, and Contradiction if its netcode has no such figure.
void require_figure(const Scenario& scenario, const std::string& name);

}  // namespace netplay
