#pragma once

#include "harness/netcode/beat.h"
#include "harness/netcode/records.h"
#include "harness/snapshot/predictor.h"
#include "harness/snapshot/scene.h"
#include "harness/snapshot/state_audit.h"
#include "harness/wire/message_channel.h"

namespace netplay {

/// What a host and its clients are made from.
struct HostSetup {
  const Protocol& protocol;
  std::uint64_t seed;
  BothWays<Ledger>& ledgers;
  Watcher& watcher;
  MessageWatcher& message_watcher;
  /// Compares what each client decodes with what it was sent.
  bool audits = false;
};

/// One bot's game client: what host authority and client authority share. Its ticks and its frames each start at a
/// phase of their own.
class Client {
 public:
  struct Setup : HostSetup {
    std::uint32_t player;
    Nanos start_ns;
    Endpoint& endpoint;
    StateAudit* audit;
  };

  virtual ~Client() = default;
  /// A packet that cannot be decoded is ignored.
  void receive(Nanos now_ns, Bytes message);
  Nanos next_wake_ns() const { return next_wake_ns_; }
  /// Late ticks are made up, up to a second's worth; late frames are skipped.
  void wake(Nanos now_ns);

 protected:
  /// The last two are the Predictor's.
  Client(const Setup& setup, bool simulates, std::size_t history_limit);

  virtual void tick(Nanos now_ns);
  virtual void command_made(Nanos now_ns, PredictedCommand command) = 0;
  virtual void send_packet(Nanos now_ns, ClientHeader header) = 0;
  /// `own_words` is null if it says nothing of this player. `started` says that the predictor has just begun from them.
  virtual void snapshot_taken(Nanos /*now_ns*/, const DecodedUnit& /*unit*/, const Word* /*own_words*/,
                              bool /*started*/) {}
  virtual void take_relayed_state(Nanos /*now_ns*/, BitReader& /*reader*/) {}
  /// Also fills in its own parts of `frame_`.
  virtual void draw_scene(Nanos local_ns, Nanos host_moment_ns) = 0;

  void send(Nanos now_ns);

  HostSetup setup_;
  Nanos next_wake_ns_ = 0;
  std::uint32_t player_;
  Endpoint& endpoint_;
  const Scenario& scenario_;
  const BotGroup& group_;
  LocalClock clock_;
  FrameBeat frames_;
  Replica replica_;
  PlaybackClock playback_;
  Predictor predictor_;
  RoundTrip round_trip_;
  std::uint64_t contents_key_;
  Scene scene_;
  Frame frame_;
  std::vector<Word> scratch_words_;
  BitWriter writer_;
  /// How much longer its ticks are, as a share, and until when.
  double bend_ = 0;
  Nanos bend_until_ns_ = 0;

 private:
  void plan_wake();
  void sample_command(Nanos now_ns, Nanos due_ns);
  void pack(Nanos now_ns, Prediction& command);
  const Seen* first_hit(const Shot& shot) const;
  void draw(Nanos now_ns);
  void take_snapshot(Nanos now_ns, BitReader& reader);

  StateAudit* audit_;
  std::unique_ptr<Bot> bot_;
  MessageSchedule message_schedule_;
  std::optional<MessageChannel> messages_;
  Beat ticks_;
  Beat sends_;  ///< Only when packets go more often than ticks.
  PacketAllowance allowance_;
  Nanos newest_unit_arrived_ns_ = 0;
};

}  // namespace netplay
