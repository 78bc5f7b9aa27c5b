#pragma once

// The events that a simulated netcode reports to a Watcher. Their pointers and spans are valid only during the call.

#include "bots/bot.h"
#include "harness/game/world.h"
#include "harness/world/entity_table.h"
#include "harness/world/predicted_world.h"
#include "netem/base/ring.h"

namespace netplay {

/// A command that a client has just sampled and predicted.
struct PredictedCommand {
  std::int64_t number = 0;       ///< The command's sequence number.
  Nanos due_ns = 0;              ///< When the command's tick was due. After a hitch, that is earlier than now.
  Vec3 predicted;                ///< The player's position after the command.
  EffectMask effects = 0;        ///< The one-time effects, such as a sound, that the command triggered on the client.
  const Seen* target = nullptr;  ///< What the command's first shot hit on the shooter's screen, or null.
  std::span<const double> state{};  ///< The values of the player's fields after the command.
  bool is_final = false;  ///< True under client authority: no host applies it, and `predicted` is the true position.
  std::span<const PredictedEntity> others{};  ///< The other entities that the client predicts, after the command.
};

/// A command that the host has just applied.
struct AppliedCommand {
  std::uint32_t player = 0;
  std::int64_t number = -1;       ///< -1 if the queue was empty and the host substituted a command of its own.
  const double* input = nullptr;  ///< One value for each of the game's controls.
  /// The player's state after the command. For the last command of a tick, it includes the world's step and any hits.
  const double* state = nullptr;
  EffectMask effects = 0;  ///< The one-time effects, such as a sound, that the command triggered on the host.
  std::span<const Placement> placements{};  ///< Where every entity is after the command, indexed by slot.
};

/// The positions of the entities that shots can hit, rewound to the moment that a shooter was viewing.
struct RewoundBodies {
  static constexpr std::uint32_t kNoColumn = ~0U;  ///< In `column_of_slot`: shots cannot hit this slot.

  /// Returns nullopt if the slot is empty or cannot be hit, or if its entity had not yet spawned at that moment. An
  /// entity that clients draw at its predicted position is not rewound.
  std::optional<Vec3> position(std::uint32_t slot) const {
    const std::uint32_t column = column_of_slot[slot];
    if (column == kNoColumn) return std::nullopt;
    const std::uint8_t generation = present[column].generation;
    if (generation != 0 && schema->kind_at(slot).is_drawn_ahead) return present[column].position;
    if (generation == 0 || later[column].generation != generation) return std::nullopt;
    if (earlier[column].generation != generation) return later[column].position;
    return lerp(earlier[column].position, later[column].position, fraction);
  }

  const Schema* schema = nullptr;
  std::span<const std::uint32_t> column_of_slot;  ///< By slot: its index in `present`, `earlier` and `later`.
  const Placement* present = nullptr;             ///< The entities at the host's newest tick, not rewound.
  const Placement* earlier = nullptr;             ///< The entities at the tick just before the moment.
  const Placement* later = nullptr;               ///< The entities at the tick just after the moment.
  double fraction = 0;                            ///< How far the moment is from `earlier` (0) to `later` (1).
};

/// A shot that the host has tested against the rewound entities.
struct ResolvedShot {
  std::uint32_t player = 0;
  std::int64_t command = -1;  ///< The number of the command that fired it, or -1 if the host substituted one.
  RewoundBodies bodies;       ///< The positions that the shot was tested against.
  Nanos rewound_ns = 0;       ///< How far back the host rewound.
  bool clamped = false;       ///< The moment that the shooter claimed was outside the allowed range.
  std::optional<std::uint32_t> victim{};  ///< The slot that the shot hit. Empty for a miss.
  double behind_m = 0;                    ///< From the victim's rewound position to its present one.
};

/// Counts the work of the host's lag compensation.
struct RewindCounts {
  std::uint64_t captured_ticks = 0;   ///< Ticks whose positions were stored in the lag compensation history.
  std::uint64_t adopted_bodies = 0;   ///< Entities that entered the lag compensation history.
  std::uint64_t released_bodies = 0;  ///< Entities that left the lag compensation history.
  std::uint64_t clamped_claims = 0;   ///< Shots that claimed a moment outside the allowed range.
};

/// The totals of one snapshot, over all its parts. `packets` is 0 if the transport had no room to send it.
struct SentSnapshot {
  std::size_t bytes = 0;        ///< The encoded size, without the transport's headers.
  std::uint32_t packets = 0;    ///< How many packets the snapshot took, counting each fragment.
  bool arrives = true;          ///< False if the snapshot was not sent, or the link will lose any of its packets.
  bool is_cut_short = false;    ///< Whether updates were left out, to keep within the byte budget.
  bool is_for_joining = false;  ///< Whether the client had yet to acknowledge some of what was in its first view.
};

/// What a client did with a snapshot packet. kLate means a duplicate, or older than the newest snapshot.
enum class DecodeResult : std::uint8_t { kAccepted, kLate, kMissingBaseline, kMalformed };

/// One entry in a client's history: a command, and the state that the client now predicts after it.
struct Prediction {
  std::int64_t number = -1;  ///< The command's sequence number.
  std::vector<double> input;
  std::vector<double> state;
  EffectMask effects = 0;   ///< The one-time effects, such as a sound, that the command triggered.
  std::vector<Word> words;  ///< The input, as CommandCodec packs it.
  std::int64_t moment = 0;  ///< The moment that the player was viewing, in 256ths of a tick, if it may shoot.
  int packets = 0;          ///< How many packets have carried the command.
};

/// The result of restoring the host's state and replaying the unacknowledged commands.
struct ReplayOutcome {
  Vec3 moved;  ///< The correction: the player's new predicted position minus the old one.
  /// The player's state that the replay started from. Null if there was no replay, as when none was needed.
  const double* replayed_from = nullptr;
  /// The player's fields in which the host's state differs from the client's prediction for the same command.
  FieldMask mispredicted = 0;
  /// The fields that ended differently although the start and the commands were the same. This is a fault in the game.
  FieldMask unrepeatable = 0;
  std::uint64_t effects_muted = 0;  ///< How many one-time effects, such as sounds, the replay did not play again.
  bool skipped = false;             ///< No replay was possible, because the history no longer has all the commands.
};

/// A client has reconciled its prediction with a snapshot.
struct Reconciliation {
  std::int64_t snapshot = 0;        ///< The snapshot's number.
  std::int64_t applied = -1;        ///< The client's newest command that the host had applied as of `snapshot`.
  ReplayOutcome outcome;            ///< What the replay changed, such as how far it moved the player.
  Vec3 position;                    ///< The player's predicted position after the replay.
  const Ring<Prediction>& history;  ///< The client's commands. Those up to `applied` keep their old predictions.
  std::span<const PredictedEntity> others{};  ///< The other entities that the client predicts, after the replay.
};

/// How a remote entity is drawn. kStale means frozen: extrapolation is at its limit, or under two states have arrived.
enum class Playback : std::uint8_t { kInterpolating, kExtrapolating, kStale };

/// The moment that a frame shows of one sender's states, on the sender's clock, and how they are drawn.
struct StreamPlayback {
  Nanos moment_ns = 0;                   ///< The time that is drawn, on the sender's clock.
  Playback playback = Playback::kStale;  ///< Whether that moment is interpolated, extrapolated or frozen.
};

struct ViewChange {  ///< An entity has entered or left a player's view, or has taken another's place in it.
  std::uint32_t slot = 0;
  std::uint8_t generation = 0;  ///< That of the entity which the player should now see in this slot, or 0 for none.
};

struct ViewUpdate {  ///< How what a snapshot should show to one player differs from the snapshot before.
  std::span<const ViewChange> changes;  ///< Sorted by slot.
  std::size_t entity_count = 0;         ///< How many entities are now in view.
};

/// What the client knows of an entity that it draws. `Frame::drawn[i]` is about the entity in `Frame::seen[i]`.
struct DrawnEntity {
  Nanos newest_ns = 0;  ///< When the client's newest state of the entity was taken, on the sender's clock.
  bool exists = true;   ///< False once the client knows that the entity has despawned.
  bool is_far = false;  ///< Whether snapshots.distance_rates may thin its updates, so that gaps are no fault.
};

/// What a client drew in one frame.
struct Frame {
  std::optional<StreamPlayback> snapshots;  ///< The playback of the host's snapshots. Empty until one arrives.
  Nanos newest_snapshot_ns = 0;             ///< The host's time at the newest snapshot that has arrived.
  /// Under client authority: the playback of each other player. These players come first in `seen`, in the same order.
  std::span<const StreamPlayback> relayed;
  /// The weight of `snapshots` in the frame metrics: 1, or under client authority the number of movable non-players.
  std::size_t snapshot_weight = 1;
  std::span<const Seen> seen;              ///< The remote entities that were drawn, in order of slot.
  std::span<const DrawnEntity> drawn;      ///< For each entity in `seen`: what the client knows of it.
  std::span<const std::size_t> kind_ends;  ///< By kind: the index after its last entity in `seen`.
  std::span<const Quat> rotations;         ///< Indexed like `seen`. Valid only for kinds that have a rotation.
  bool has_own_player = false;             ///< If false, `predicted` and `smoothing_offset` have no meaning.
  Vec3 predicted;                          ///< The local player's position. Drawing adds `smoothing_offset` to it.
  Vec3 smoothing_offset;                   ///< The part of past corrections that smoothing still hides, in metres.
  std::int64_t shown_command = -1;  ///< The number of the client's newest own command that the frame shows, or -1.
};

class PeerWorld;    ///< One peer's copy of the game, which it can roll back.
struct WorldState;  ///< The saved state of a whole world at one tick.

/// Receives the events of a simulated netcode. It only observes, and cannot change the run.
class Watcher {
 public:
  virtual ~Watcher() = default;
  virtual void player_left(std::uint32_t /*player*/, Nanos /*now_ns*/) {}
  virtual void command_predicted(std::uint32_t /*player*/, Nanos /*now_ns*/, const PredictedCommand& /*command*/) {}
  /// A packet carried the commands from `first` to the newest. No later packet will carry any below `next_first`.
  virtual void commands_sent(std::uint32_t /*player*/, std::int64_t /*first*/, std::int64_t /*next_first*/,
                             bool /*arrives*/) {}  ///< `arrives` is false if the link will lose the packet.
  /// Under client authority, the client sent its player's state. `arrives` is false if the link will lose the packet.
  virtual void own_state_sent(std::uint32_t /*player*/, bool /*arrives*/) {}
  virtual void command_dropped(std::uint32_t /*player*/, std::int64_t /*number*/) {}  ///< The host's queue was full.
  /// Reports how many of the player's commands are in the host's input queue, before a tick takes any.
  virtual void queue_sampled(std::uint32_t /*player*/, std::size_t /*depth*/) {}
  virtual void command_applied(Nanos /*now_ns*/, const AppliedCommand& /*command*/) {}
  /// `number` is the newest queued command that a snapshot of this tick would forward to the other players.
  virtual void command_forwarded(std::uint32_t /*player*/, std::int64_t /*number*/) {}
  virtual void shot_resolved(const ResolvedShot& /*shot*/) {}
  virtual void tick_finished(std::int64_t /*tick*/, const EntityTable& /*table*/) {}  ///< The host ran a tick.
  virtual void snapshot_published(std::int64_t /*number*/) {}                         ///< Before sending.
  virtual void view_chosen(std::uint32_t /*player*/, const ViewUpdate& /*view*/, const EntityTable& /*table*/) {}
  virtual void snapshot_sent(std::uint32_t /*player*/, std::int64_t /*number*/, const SentSnapshot& /*sent*/) {}
  /// It is called for a refused snapshot too.
  virtual void snapshot_arrived(std::uint32_t /*player*/, Nanos /*now_ns*/, std::int64_t /*number*/) {}
  virtual void snapshot_refused(std::uint32_t /*player*/, DecodeResult /*reason*/) {
  }  ///< A client discarded a snapshot packet.
  virtual void round_trip_estimated(std::uint32_t /*player*/, Nanos /*round_trip_ns*/) {}  ///< A smoothed value.
  virtual void reconciled(std::uint32_t /*player*/, Nanos /*now_ns*/, const Reconciliation& /*reconciliation*/) {}
  virtual void frame_drawn(std::uint32_t /*player*/, Nanos /*now_ns*/, const Frame& /*frame*/) {}

  // The remaining events occur only in rollback and lockstep.
  /// Called for each tick in order. The first ticks, within the input delay, use neutral inputs and are left out.
  virtual void input_sampled(std::uint32_t /*peer*/, Nanos /*now_ns*/, const double* /*input*/) {}
  /// The peer skipped a tick to wait for others, of which `awaited` was the furthest behind.
  virtual void tick_stalled(std::uint32_t /*peer*/, std::uint32_t /*awaited*/) {}
  /// The peer has simulated its next tick for the first time.
  virtual void tick_advanced(std::uint32_t /*peer*/, Nanos /*now_ns*/, const PeerWorld& /*world*/,
                             const Vec3& /*smoothing_offset*/) {}
  /// The peer simulated `depth` ticks again. `before` and `after` are its newest tick's state around that rollback.
  virtual void rolled_back(std::uint32_t /*peer*/, Nanos /*now_ns*/, std::int64_t /*depth*/,
                           const WorldState& /*before*/, const WorldState& /*after*/) {}
  /// Called for each tick in order, once the peer has simulated it with every player's real input.
  virtual void tick_confirmed(std::uint32_t /*peer*/, Nanos /*now_ns*/, const WorldState& /*state*/) {}
  /// `shown_ticks` has, for each player, the newest tick whose real input the frame shows.
  virtual void peer_frame_drawn(std::uint32_t /*peer*/, Nanos /*now_ns*/, std::span<const std::int64_t> /*shown_ticks*/,
                                const Vec3& /*smoothing_offset*/) {}
};

}  // namespace netplay
