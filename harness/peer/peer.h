#pragma once

#include <list>

#include "bots/bot.h"
#include "harness/netcode/clocks.h"
#include "harness/peer/input_stream.h"

namespace netplay {

/// One player in rollback or lockstep. It simulates the whole world from everyone's inputs. It predicts missing inputs
/// for up to rollback.window ticks, and rolls back when a prediction was wrong. It does no I/O and reads no clock.
class Peer {
 public:
  /// `ends` has the connection to each player, and null for this one. The endpoints must outlive the peer.
  Peer(const Protocol& protocol, std::uint64_t seed, std::uint32_t player, std::span<Endpoint* const> ends,
       Ledger& ledger, Watcher& watcher);

  void receive(std::uint32_t sender, Nanos now_ns, Bytes message);  ///< Stores the inputs in another peer's packet.
  Nanos next_tick_ns() const { return ticks_.due_ns(); }
  Nanos next_frame_ns() const { return frames_.due_ns(); }
  /// Rolls back if necessary, samples and sends input, and advances one tick or stalls. Returns how many ticks it
  /// simulated again, or 0. If the call is late, the ticks that it missed are skipped.
  std::int64_t tick(Nanos now_ns);
  /// Call this after each tick. It reports and discards the ticks that no rollback can change any more.
  void confirm(Nanos now_ns);
  /// Plays on without a peer that has left or timed out. It takes that peer's remaining inputs, so that all peers agree
  /// on its last one, and uses neutral inputs for it from then on.
  void drop(const Peer& leaver);
  void draw(Nanos now_ns);  ///< Reports a frame to the watcher, updates what the bot sees, and fades the smoothing.

 private:
  struct Tick {                  ///< One entry of the history that a rollback replays.
    std::vector<double> inputs;  ///< For each player: its real input if that has arrived, or else a predicted one.
    WorldState state;            ///< The world after this tick.
  };

  Tick& at(std::int64_t tick);  ///< Returns that tick's entry, and first extends the history to it if necessary.
  double* input_at(std::int64_t tick, std::uint32_t player) {  ///< The player's input values in the history.
    return &at(tick).inputs[std::size_t{player} * layout_.value_count];
  }
  std::int64_t newest_received_tick() const;  ///< The newest tick for which every other peer's input has arrived.
  /// Stores another peer's real input for a tick, and notes whether that tick was simulated with another one.
  void store_input(std::int64_t tick, std::uint32_t player, const double* values);
  void store_input(std::int64_t tick, std::uint32_t player, const Word* words);
  void sample_input(Nanos now_ns);  ///< Asks the bot for its next input, and queues it to be sent.
  /// Simulates a tick and saves its state. A missing input repeats the one before. `replaying` is true in a rollback.
  void simulate(std::int64_t tick, bool replaying);
  std::int64_t roll_back(Nanos now_ns);  ///< Resimulates from `first_wrong_tick_`. Returns the number of ticks.
  void sync_time();                      ///< Schedules a pause if this peer runs 3 or more ticks ahead of another.

  const Scenario& scenario_;
  const RollbackSettings& settings_ = scenario_.rollback;
  const Layout& layout_ = scenario_.schema.input;
  std::uint32_t player_;
  Watcher& watcher_;
  LocalClock clock_;              ///< This peer's own clock, which can differ from true time.
  PeriodicTimer ticks_;           ///< Says when the next tick is due.
  FrameTimer frames_;             ///< Says when the next frame is due, and fades the smoothing offsets.
  SendRateLimiter send_limiter_;  ///< Picks the ticks that send a packet, to keep to the input rate.
  std::unique_ptr<Bot> bot_;
  std::uint64_t synthesis_key_;  ///< The seed of the made-up contents of the input fields that the scenario adds.
  PeerWorld world_;              ///< This peer's own copy of the world, at `present_tick_`.
  using Streams = std::list<std::pair<std::uint32_t, InputStream>>;
  Streams streams_;  ///< Each other player that is still in the match, and the stream to it.
  std::vector<Streams::iterator> stream_of_player_;
  OwnInputs own_{settings_.input_delay_ticks};  ///< This peer's inputs that some other peer has not acknowledged.
  std::vector<Word> last_words_;  ///< This peer's previous input, quantized, to find the fields that changed.
  std::vector<double> neutral_inputs_ = neutral_inputs(scenario_);

  Ring<Tick> history_;                      ///< The inputs and state of each tick from `confirmed_tick_` on.
  std::int64_t confirmed_tick_ = -1;        ///< The newest tick that no rollback can change.
  std::int64_t present_tick_ = -1;          ///< The newest tick that has been simulated.
  std::int64_t first_wrong_tick_ = kNever;  ///< The earliest tick that was simulated with a mispredicted input.
  WorldState before_rollback_;              ///< The present state as it was before the last rollback.
  std::int64_t ticks_to_wait_ = 0;          ///< The ticks left in a pause that lets slower peers catch up.
  std::int64_t next_sync_tick_ = 0;         ///< The earliest tick at which another such pause may be scheduled.

  std::vector<std::int64_t> shown_ticks_;  ///< By player: the newest simulated tick that has its real input.
  std::vector<Vec3> smoothing_offsets_;    ///< By slot: added to the drawn position, so that corrections fade in.
  std::vector<Seen> seen_;                 ///< The other entities as last drawn, which is what the bot sees.
  std::vector<double> scratch_values_;
  BitWriter writer_;  ///< The reused buffer for outgoing packets.
};

}  // namespace netplay
