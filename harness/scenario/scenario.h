#pragma once

#include "bots/behaviors.h"
#include "bots/script.h"
#include "harness/game/world.h"
#include "harness/metrics/rule.h"
#include "harness/scenario/event.h"
#include "netem/link/wait_timer.h"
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
  double tick_hz = 0;   ///< Simulation steps per second.
  double send_hz = 0;   ///< Snapshots per second to each client.
  double input_hz = 0;  ///< Packets of input per second from each client or peer.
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

/// What the host applies when a player's input queue is empty: nothing, the last command again, or all zeros.
enum class OnStarved : std::uint8_t { kWait, kRepeat, kNeutral };

struct InputSettings {     ///< How clients send commands (one tick's input each), and how the host queues them.
  int redundancy = 0;      ///< The most packets that carry one command. 1 means no repeats.
  int queue_commands = 0;  ///< The capacity of the host's queue for one player.
  int target_depth = 0;    ///< How many commands should be waiting in the host's queue for one player at each tick.
  int credits = 0;         ///< The most commands of one player that the host applies in one tick.
  bool paced = false;      ///< Whether the host limits a player to one command a tick on average.
  bool steering = false;   ///< Whether clients tick faster or slower to hold `target_depth`.
  OnStarved on_starved = OnStarved::kWait;
  bool drops_oldest = false;  ///< Whether a full queue drops its oldest command, and not the new one.
};

/// How a client guesses another player's unknown command. With kOff, it does not predict other players.
enum class CommandGuess : std::uint8_t { kOff, kRepeat, kDecay, kNeutral };

struct PredictionSettings {  ///< How a client predicts its player, and reconciles it with the host's state.
  bool enabled = false;      ///< Whether a client applies its own commands without waiting for the host.
  CommandGuess others = CommandGuess::kOff;  ///< How other players' unknown commands are guessed.
  Nanos decay_ns = 0;                        ///< Under kDecay: the time in which a guessed command fades to zero.
  /// How many of each player's next commands a snapshot holds, in the player's last field.
  std::size_t forwarded_commands = 0;
  Nanos smoothing_ns = 0;        ///< How long a correction takes to fade on screen. 0 shows it at once.
  Nanos reconcile_delay_ns = 0;  ///< A snapshot is reconciled only when one this much newer has arrived.
  FieldMask omitted = 0;         ///< The player's fields that a reconciliation does not reset.
  bool snap_state = false;       ///< Whether state is quantized after every step, and not only in packets.

  /// By how many steps of its precision a field may differ and still count as correctly predicted. If state is rounded
  /// only in packets, that adds up to half a step to the start of a replay, and half a step to the state that the
  /// replay is compared with.
  double tolerance_steps() const { return snap_state ? 0.5 : 1.5; }
};

struct RollbackSettings {                ///< The settings of rollback and lockstep between peers.
  std::int64_t input_delay_ticks = 0;    ///< How long a peer waits before it uses its own input.
  std::int64_t window_ticks = 0;         ///< The most ticks simulated on predicted inputs. 0 means lockstep.
  bool time_sync = false;                ///< Whether a peer that runs ahead pauses to let the others catch up.
  std::int64_t sync_average_ticks = 0;   ///< The time over which a peer averages how far ahead it is.
  std::int64_t sync_interval_ticks = 0;  ///< The shortest time between two such pauses.
  std::optional<Nanos> timeout_ns;       ///< The silence after which a peer counts as disconnected. Empty means never.
};

struct InterpolationSettings {        ///< How a client draws other entities between snapshots.
  bool adaptive = false;              ///< Whether the measured jitter is added to the delay.
  Nanos delay_ns = 0;                 ///< How far behind the arriving snapshots a client draws other entities.
  Nanos min_delay_ns = 0;             ///< The lower limit of `delay_ns`, which the loader applies.
  bool is_delay_under_floor = false;  ///< Whether `delay_ns` was raised to `min_delay_ns`.
  Nanos max_delay_ns = 0;             ///< The upper limit of the delay, if `adaptive`.
  Nanos max_extrapolation_ns = 0;     ///< How long an entity moves on past its newest state before it freezes.
  double clock_gain = 0;              ///< A new sample's weight, 0 to 1, in the moving average of the clock offset.
  double jitter_rise_gain = 0;        ///< A sample's weight in the moving average of jitter, if it raises that.
  double jitter_fall_gain = 0;        ///< A sample's weight in the moving average of jitter, if it lowers that.
  std::size_t buffer_snapshots = 0;   ///< The most received states that a client keeps of each entity.
};

/// How the host sends a snapshot that exceeds one packet: as fragments that must all arrive, as parts that are each
/// usable alone, or with only its most urgent entities.
enum class Oversize : std::uint8_t { kFragment, kSplit, kPrioritize };

struct DistanceRate {  ///< What is further than `beyond_m` from a client's player is sent to it at most at `send_hz`.
  double beyond_m = 0;
  double send_hz = 0;
};

struct SnapshotSettings {        ///< How the host sends the state of the world to each client.
  bool delta = false;            ///< Whether a snapshot has only the fields with unacknowledged changes.
  double interest_radius_m = 0;  ///< A client is sent only the entities this near its player. 0 means no limit.
  std::vector<DistanceRate> distance_rates;  ///< The nearest first. The rates never rise.
  Oversize oversize = Oversize::kFragment;
  std::int64_t budget_bytes = 0;  ///< The limit for each part under kSplit, and for a snapshot under kPrioritize.
  std::int64_t baselines = 0;     ///< The greatest age of a delta's baseline, in snapshots. Then a full one is sent.
};

struct LagCompensationSettings {  ///< How the host rewinds targets to what a shooter saw, when it tests a shot.
  bool enabled = false;
  Nanos max_rewind_ns = 0;  ///< The limit of a rewind. Unless `strict`, the shooter's round trip is added to it.
  Nanos history_ns = 0;     ///< How long the host keeps past positions.
  bool strict = false;      ///< Whether a rewind is also limited to the shooter's round trip plus 2 ticks.
};

struct BotGroup {  ///< Bots that share a source of inputs, a frame rate and a clock error.
  // Exactly one of `behavior`, `game_bot` and `script` gives the bots their inputs.
  const Behavior* behavior = nullptr;     ///< A built-in behavior, or null.
  std::optional<std::uint32_t> game_bot;  ///< An index into the bots that the game declares.
  std::shared_ptr<const Script> script;   ///< Timed inputs that play in a loop, or null.

  std::size_t count = 0;  ///< How many players in a row it takes, before the next group. The list of groups repeats.
  double frame_rate_hz = 0;
  double clock_skew = 0;      ///< How much too fast the clocks of this group's bots run. 0.01 is 1% fast.
  Nanos claim_offset_ns = 0;  ///< A cheat: how much further back than they really saw the bots ask to rewind a shot.
};

/// What the scenario schedules for one player: its group of bots, its link over time, and when it plays.
struct PlayerPlan {
  std::size_t group = 0;                           ///< An index into `Scenario::groups`.
  BothWays<std::shared_ptr<const LinkPlan>> link;  ///< The player's link settings over the run, each way.
  Windows hitches;                                 ///< When the player's client is frozen, sorted by their start.
  Windows stays;                                   ///< When the player is in the game, in order. They do not overlap.
  bool is_present_at_start = true;                 ///< False if the player first enters by a join event.
};

/// The delivery guarantee of a message. kSequenced is sent once, and is dropped if a newer one has arrived.
enum class Delivery : std::uint8_t { kUnreliable, kSequenced, kReliableUnordered, kReliableOrdered };
/// Who sends a message to whom. The host relays kClientToAll, and sends kHostToOne to each client in turn.
enum class MessageRoute : std::uint8_t { kClientToHost, kClientToAll, kHostToOne, kHostToAll };

struct MessageSpec {  ///< A type of message: traffic other than snapshots and commands, such as chat.
  std::string name;
  MessageRoute route = MessageRoute::kClientToHost;
  std::int64_t size_bytes = 0;  ///< The payload of one message, without headers.
  double rate_hz = 0;           ///< How many each sender creates per second.
  Delivery delivery = Delivery::kUnreliable;
  std::optional<std::int64_t> max_resends;  ///< The sender gives up after this many. Empty means no limit.

  bool from_client() const { return route == MessageRoute::kClientToHost || route == MessageRoute::kClientToAll; }
  bool reliable() const { return delivery == Delivery::kReliableUnordered || delivery == Delivery::kReliableOrdered; }
};

/// A duration that means "measure saved probe logs to their end". It is a week, the longest that a scenario may have.
constexpr Nanos kWholeLogs = 604'800 * kSecond;

struct PhaseLabel {  ///< What makes a scenario, or its result, one phase of a match.
  std::string name;
  double seconds = 0;  ///< How long the phase lasts in a real match.
};

struct ScenarioSources;

/// A valid scenario. Its times count from the start of the warm-up.
struct Scenario {
  Json resolved;   ///< Every setting, as a scenario file that gives this scenario again on this machine.
  Json shareable;  ///< `resolved` as results hold it, with NAME#DIGEST in place of the path of each data file.
  std::vector<std::string> warnings;
  /// Every file that was read to load the scenario. No output may overwrite one of them.
  std::vector<std::string> files;
  std::shared_ptr<const ScenarioSources> sources;  ///< What it was loaded from, for `with_settings`.
  std::vector<Scenario> phases;                    ///< If there are any, these are played in its place.
  std::optional<PhaseLabel> phase;
  Json phase_settings;  ///< The `set` of `phase`.

  Traits source = kSimulationSource;  ///< Where the run's data comes from: a simulation, packets or probes.
  std::uint64_t seed = 1;
  std::uint32_t repeat = 1;  ///< How many runs to pool, with consecutive seeds.
  Window measured;           ///< From the end of the warm-up to the end of the run.
  Rates rates;
  Game game;      ///< The game to play: its code and its settings.
  Schema schema;  ///< The kinds of entity, and how their fields and the commands are encoded.
  Transport transport;
  /// The host's own connection. As in a client's link, `down` carries what the host sends. Null where there is none.
  BothWays<std::shared_ptr<const LinkPlan>> host_link;
  bool host_plays = false;  ///< Whether player 0 is on the host's machine: a listen server.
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
  std::vector<Event> events;                   ///< In order of their start.
  Windows host_hitches;                        ///< When the host is frozen, sorted by their start.
  std::vector<Rule> rules;                     ///< The scenario's expectations, such as "prediction_error.p99 < 5cm".
  std::vector<FigureInfo> probed_figures;      ///< The fields, messages and metrics of a real game that `rules` name.
  std::vector<std::string> accepted_findings;  ///< The names of detected problems that must not fail the run.
  Nanos longest_delay_ns = 0;                  ///< An estimate of any link's longest one-way delay, without queueing.
  Nanos longest_hold_ns = 0;                   ///< The length of the longest stall or hitch event.

  /// Whether the scenario lists the finding with this name under `accept`, so that it does not fail the run.
  bool accepts(std::string_view finding) const { return has_item(accepted_findings, finding); }
  /// The scenarios to play: the phases, or else this one.
  std::span<const Scenario> parts() const { return phases.empty() ? std::span(this, 1) : std::span(phases); }
  std::uint32_t player_count() const { return static_cast<std::uint32_t>(players.size()); }
  bool is_on_host(std::uint32_t player) const { return host_plays && player == 0; }
  std::uint32_t guest_count() const { return player_count() - (host_plays ? 1 : 0); }  ///< The players with a link.
  /// The age at which something that has not arrived counts as lost: 1 s more than two round trips, one input interval
  /// and the wait in the host's queue.
  Nanos overdue_ns() const {
    return 4 * longest_delay_ns +
           from_seconds(constant("overdue_margin") + 1 / rates.input_hz + inputs.target_depth / rates.tick_hz);
  }
  const BotGroup& group_of(std::uint32_t player) const { return groups[players[player].group]; }
  bool should_players_move() const;  ///< False if every bot is meant to stand still.
  /// Whether some bot should move along the ground, so that jumping in place does not count as movement.
  bool should_players_walk() const;
  /// The run fails unless a player moves after this time. It is the end of the warm-up, or, to catch a stuck game, the
  /// middle of the measured time if that is 10 s or more and has no scripts or events.
  Nanos movement_due_from_ns() const { return movement_due_from_ns(measured.until_ns); }
  Nanos movement_due_from_ns(Nanos end_ns) const;  ///< A player must move after this, if the run ends at `end_ns`.
  /// Bits that describe this kind of run, such as kHasHost.
  Traits traits() const {
    if (authority == Authority::kPeers) return source | kPeerToPeer | kPredictsOthers;
    const bool draws_past = !std::ranges::all_of(schema.kinds, &Kind::is_drawn_ahead);
    const bool applies_commands = authority == Authority::kHost && (source & kSimulated) != 0;
    return source | kHasHost | (applies_commands ? kHostAuthority : 0) | (draws_past ? kInterpolates : 0) |
           (prediction.others == CommandGuess::kOff ? 0 : kPredictsOthers);
  }
  bool has(Traits any_of) const { return (traits() & any_of) != 0; }      ///< Whether the run has any of `any_of`.
  bool is_live() const { return (source & kLiveSource) == kLiveSource; }  ///< A real game plays on netplay's links.
  /// Times the player's joins and recoveries.
  WaitTimer wait_timer_of(std::uint32_t player) const {
    return {players[player].stays, players[player].link, concatenated(players[player].hitches, host_hitches)};
  }
  /// Whether the event acts on this run. A real game cannot be displaced, and saved logs have no events.
  bool plays(const Event& event) const { return has(kSimulated) || (is_live() && event.type != EventType::kDisplace); }
  /// Calls `describe_event_at`. Among peers, every player's events count.
  std::string describe_event(std::optional<std::uint32_t> player, Nanos time_ns, Nanos max_age_ns = kNever) const {
    return describe_event_at(events, has(kPeerToPeer) ? std::nullopt : player, time_ns, measured.from_ns, max_age_ns);
  }
  /// The metrics that a rule could name, including those of each kind of entity and type of message.
  std::vector<FigureInfo> figures() const {
    std::vector<FigureInfo> all = figures_of(schema, to_strings(messages, &MessageSpec::name), traits());
    if (!has(kSimulated))
      std::erase_if(all, [](const FigureInfo& figure) { return figure.name.starts_with("fields."); });
    all.insert(all.end(), probed_figures.begin(), probed_figures.end());
    return all;
  }
};

/// Both directions between a player and the host, or between two peers. Down is the direction toward `player`.
struct Connection {
  std::uint32_t player = 0;
  std::optional<std::uint32_t> peer;               ///< The player at the other end. Empty if that is the host.
  BothWays<std::shared_ptr<const LinkPlan>> link;  ///< The link's settings over the run, in each direction.

  bool has_player(std::uint32_t number) const { return player == number || peer == number; }
  /// The player that receives in this direction, or nothing if the host does.
  std::optional<std::uint32_t> receiver(Direction direction) const {
    return direction == Direction::kDown ? player : peer;
  }
};

/// One connection for each player, in order. Among peers, one for each pair.
std::vector<Connection> connections_of(const Scenario& scenario);

/// Throws InputError if the run cannot give this measure, and Contradiction if its netcode has no such metric or group.
void require_measure(const Scenario& scenario, const Measure& measure);

}  // namespace netplay
