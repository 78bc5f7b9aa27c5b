#pragma once

#include "bots/behaviors.h"
#include "bots/script.h"
#include "harness/game/world.h"
#include "harness/metrics/rule.h"
#include "netem/transport/transport.h"

namespace netplay {

/// Settings that are each valid, but cannot hold together. A sweep skips such a cell.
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
  double relay_hz = 0;  ///< How often the host passes on each player's own state, if it does.

  double tick_ns() const { return 1e9 / tick_hz; }
  Nanos time_of_tick(std::int64_t tick) const { return round_to_whole(static_cast<double>(tick) * tick_ns()); }
  /// The first tick at or after the snapshot's even place in time.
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

/// What a client takes for another player's command that it does not know.
enum class Guess : std::uint8_t { kOff, kRepeat, kDecay, kNeutral };

struct PredictionSettings {
  bool enabled = false;
  Guess others = Guess::kOff;
  Nanos decay_ns = 0;
  /// How many of each player's next commands a snapshot holds, in the player's last field.
  std::size_t forwarded_commands = 0;
  Nanos smoothing_ns = 0;
  Nanos reconcile_delay_ns = 0;
  FieldMask omitted = 0;
  bool snap_state = false;

  /// How many steps of its precision a field may be off, and still count as predicted. Unless both sides round, the
  /// wire alone puts half a step into the start of a replay, and half a step into the state that it is compared with.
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
  bool is_delay_under_floor = false;  ///< If so, `delay_ns` has been raised to `min_delay_ns`.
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
  double interest_radius_m = 0;  ///< 0 sees everything.
  Oversize oversize = Oversize::kFragment;
  std::int64_t budget_bytes = 0;  ///< For one part when splitting, and for the whole when prioritizing.
  std::int64_t baselines = 0;
};

struct LagCompensationSettings {
  bool enabled = false;
  Nanos max_rewind_ns = 0;
  Nanos history_ns = 0;
  bool strict = false;
};

struct BotGroup {
  // One of these three drives it.
  const Behavior* behavior = nullptr;
  std::optional<std::uint32_t> game_bot;
  std::shared_ptr<const Script> script;

  std::size_t count = 0;
  double frame_rate_hz = 0;
  double clock_skew = 0;  ///< 0.01 runs 1% fast.
  Nanos claim_offset_ns = 0;
};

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

/// An event that acts on the host's world, at the first tick from its time. The others are in the players' plans.
struct WorldEvent {
  enum class Type : std::uint8_t { kDisplace, kJoin, kLeave };
  Nanos at_ns = 0;
  Type type = Type::kDisplace;
  std::vector<std::uint32_t> players;
  Vec3 by;
};

/// The duration of saved logs that are measured to their end, which is the longest that a scenario may have.
constexpr Nanos kWholeLogs = 604'800 * kSecond;

/// A valid scenario. Its times count from the start of the warm-up.
struct Scenario {
  /// Every setting, as a scenario file that gives this scenario again on this machine.
  Json resolved;
  /// The same as results hold it, with no paths of files.
  Json shareable;
  std::vector<std::string> warnings;
  /// Every file that was read for it, none of which an output may replace.
  std::vector<std::string> files;

  Traits source = kSimulationSource;
  std::uint64_t seed = 1;
  std::uint32_t repeat = 1;
  Window measured;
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
  /// The most that any link's delay and jitter, and that any stall or hitch, can hold a packet.
  Nanos longest_delay_ns = 0;
  Nanos longest_hold_ns = 0;

  bool accepts(std::string_view finding) const { return std::ranges::count(accepted_findings, finding) > 0; }
  std::uint32_t player_count() const { return static_cast<std::uint32_t>(players.size()); }
  /// What is still on its way after so long is lost: a second past two round trips, and the wait for its turn.
  Nanos overdue_ns() const {
    return 4 * longest_delay_ns +
           from_seconds(constant("overdue_margin") + 1 / rates.input_hz + inputs.target_depth / rates.tick_hz);
  }
  const BotGroup& group_of(std::uint32_t player) const { return groups[players[player].group]; }
  /// Unless every bot is meant to stand still.
  bool should_players_move() const;
  /// If bots steer as well as jump, a game in which they only go up and down is stuck.
  bool should_players_walk() const;
  /// Some player must move after this time. It is half-way through a long run, to catch a game that seizes up.
  Nanos movement_due_from_ns() const { return movement_due_from_ns(measured.until_ns); }
  Nanos movement_due_from_ns(Nanos end_ns) const;
  Traits traits() const {
    if (authority == Authority::kPeers) return source | kPeerToPeer | kPredictsOthers;
    const bool draws_past = !std::ranges::all_of(schema.kinds, &Kind::is_drawn_ahead);
    const bool applies_commands = authority == Authority::kHost && (source & kSimulated) != 0;
    return source | kHasHost | (applies_commands ? kHostAuthority : 0) | (draws_past ? kInterpolates : 0) |
           (prediction.others == Guess::kOff ? 0 : kPredictsOthers);
  }
  bool has(Traits any_of) const { return (traits() & any_of) != 0; }
  /// All that a rule could name.
  std::vector<FigureInfo> figures() const {
    std::vector<std::string> message_names(messages.size());
    std::ranges::transform(messages, message_names.begin(), &MessageSpec::name);
    return figures_of(schema, message_names, traits());
  }
  WorldSetup world_setup(std::uint64_t run_seed, bool is_host) const {
    return {game, schema, run_seed, player_count(), 1 / rates.tick_hz, is_host};
  }
};

/// A player's two links. Down runs to it from the host, or from another player if they are peers.
struct Connection {
  std::uint32_t player = 0;
  std::optional<std::uint32_t> peer;
  BothWays<std::shared_ptr<const LinkPlan>> link;

  /// Nothing for the host.
  std::optional<std::uint32_t> receiver(Direction direction) const {
    return direction == Direction::kDown ? player : peer;
  }
};

/// One for each player, in order; or one for each pair of peers.
std::vector<Connection> connections_of(const Scenario& scenario);

/// Throws Contradiction if the figure means nothing under the scenario's netcode.
void require_figure(const Scenario& scenario, const std::string& name);

}  // namespace netplay
