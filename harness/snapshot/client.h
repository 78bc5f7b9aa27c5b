#pragma once

#include "harness/netcode/clocks.h"
#include "harness/netcode/records.h"
#include "harness/snapshot/predictor.h"
#include "harness/snapshot/scene.h"
#include "harness/snapshot/state_audit.h"
#include "harness/wire/message_channel.h"
#include "harness/world/make_bot.h"

namespace netplay {

struct HostSetup {  ///< What a host and its clients are made from.
  const Protocol& protocol;
  std::uint64_t seed;
  Watcher& watcher;  ///< Receives the events that the observer measures.
  MessageWatcher& message_watcher;
  bool audits = false;  ///< Whether a StateAudit compares what each client decodes with what it was sent.
};

/// The base class of a bot's game client under host authority or client authority. It samples commands, decodes
/// snapshots and draws frames. Its ticks and its frames each start at a random phase.
class Client {
 public:
  struct Setup : HostSetup {  ///< The arguments of one client's constructor.
    std::uint32_t player;
    Nanos start_ns;  ///< When the player joins.
    Endpoint& endpoint;
    Ledger& ledger;     ///< Counts the bits that the client sends.
    StateAudit* audit;  ///< Null unless `audits` is true.
  };

  virtual ~Client() = default;
  void receive(Nanos now_ns, Bytes message);  ///< Handles a packet from the host. An undecodable one is ignored.
  Nanos next_wake_ns() const { return next_wake_ns_; }  ///< When the next tick, send or frame is due.
  /// Runs the tick, send or frame that is due. After a hitch it catches up on at most 1 s of ticks, and skips frames.
  void wake(Nanos now_ns);
  std::size_t entity_count() const { return replica_.entities().size(); }
  void warm_cache() const { replica_.warm_cache(); }

 protected:
  /// If `simulates` is false, the client does not predict its player. It keeps at most `history_limit` past commands.
  Client(const Setup& setup, bool simulates, std::size_t history_limit);

  virtual void tick(Nanos now_ns);  ///< Makes and predicts a command, and sends input and messages that are due.
  /// Called each tick, after the bot's new command has been predicted.
  virtual void command_made(Nanos now_ns, PredictedCommand& command) = 0;
  virtual void send_packet(Nanos now_ns, ClientHeader header) = 0;  ///< Sends the commands, or the player's state.
  /// Called after decoding. `own_words` is this player's state, or null if this part of the snapshot does not cover it.
  /// `started` is true if prediction has just started from that state.
  virtual void snapshot_decoded(Nanos /*now_ns*/, const DecodedPart& /*part*/, const Word* /*own_words*/,
                                bool /*started*/) {}
  /// Under client authority: reads another player's state, which the host has relayed.
  virtual void receive_relayed_state(Nanos /*now_ns*/, BitReader& /*reader*/) {}
  /// Draws the remote entities into `scene_`, and sets the members of `frame_` that depend on the type of authority.
  /// `local_ns` is the client's clock, and `host_moment_ns` the host's time to show, or -kNever before any snapshot.
  virtual void draw_scene(Nanos local_ns, Nanos host_moment_ns) = 0;

  void send(Nanos now_ns);  ///< Fills in a header and calls `send_packet`, unless the send buffer is full.

  HostSetup setup_;
  Nanos next_wake_ns_ = 0;
  std::uint32_t player_;
  Endpoint& endpoint_;
  Ledger& ledger_;
  const Scenario& scenario_ = setup_.protocol.scenario;
  const BotGroup& group_ = scenario_.group_of(player_);
  LocalClock clock_{setup_.seed, player_, group_.clock_skew};
  FrameTimer frames_;  ///< Schedules the frames, and fades corrections on screen.
  Replica replica_{setup_.protocol, player_};
  PlaybackClock playback_{scenario_.interpolation};  ///< Chooses the moment of the host's snapshots to draw.
  Predictor predictor_;
  RoundTrip round_trip_;  ///< The estimate of the round-trip time to the host.
  /// The seed of the made-up contents of the fields that the scenario adds.
  std::uint64_t synthesis_key_ = derive_seed(setup_.seed, "client field contents", player_);
  Scene scene_{setup_.protocol};  ///< The remote entities as they were last drawn.
  Frame frame_;                   ///< The description of the latest frame, for the watcher.
  std::vector<Word> scratch_words_;
  BitWriter writer_;
  double time_dilation_ = 0;          ///< 0.03 makes the client's ticks 3% longer, and -0.03 makes them 3% shorter.
  Nanos time_dilation_until_ns_ = 0;  ///< After this time, the client returns to its normal tick rate.

 private:
  void schedule_next_wake();  ///< Sets `next_wake_ns_` to the earliest of the next tick, send and frame.
  void sample_command(Nanos now_ns, Nanos due_ns);  ///< Asks the bot for this tick's input, and predicts it.
  void pack(Nanos now_ns, Prediction& command);     ///< Quantizes the input. A shot also gets the moment on screen.
  const Seen* first_hit(const Shot& shot) const;    ///< The nearest entity that `shot` hits on this screen, or null.
  void draw(Nanos now_ns);                          ///< Draws one frame, and reports it to the watcher.
  void receive_snapshot(Nanos now_ns, BitReader& reader);  ///< Decodes a snapshot, updates clocks and prediction.

  StateAudit* audit_;
  std::unique_ptr<Bot> bot_ = make_bot(scenario_, setup_.seed, player_);
  MessageSchedule message_schedule_;        ///< Decides when the client creates each type of message, such as chat.
  std::optional<MessageChannel> messages_;  ///< Empty if the scenario has no messages.
  PeriodicTimer ticks_;
  PeriodicTimer sends_;                   ///< Used only if the input rate is above the tick rate.
  SendRateLimiter send_limiter_;          ///< Picks the ticks that send a packet, when `sends_` is not used.
  Nanos newest_snapshot_arrived_ns_ = 0;  ///< On the client's own clock.
};

}  // namespace netplay
