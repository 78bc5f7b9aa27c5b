#pragma once

#include "harness/snapshot/client_watcher.h"
#include "harness/wire/message_channel.h"
#include "harness/world/local_clock.h"

namespace netplay {

/// One bot's game client. It does no I/O and reads no clock: it is given the time and bytes, and says when it next
/// needs to run. Its ticks and its frames each start at a phase of their own.
class Client {
 public:
  struct Setup {
    const Protocol& protocol;
    std::uint64_t seed;
    std::uint32_t player;
    Nanos start_ns;
    Endpoint& endpoint;
    Ledger& ledger;
    ClientWatcher& watcher;
    MessageWatcher& message_watcher;
  };

  explicit Client(const Setup& setup);

  /// A packet that makes no sense is ignored.
  void receive(Nanos now_ns, Bytes message);
  Nanos next_wake_ns() const { return next_wake_ns_; }
  /// Does the next thing that is due. Late ticks are made up, up to a second's worth; late frames are skipped.
  void wake(Nanos now_ns);

 private:
  /// A repeating moment. Its fraction of a nanosecond is kept, so that it does not drift.
  struct Beat {
    double next_ns = static_cast<double>(kNever);
    double gap_ns = 0;
  };

  void plan_wake();
  void sway_frames();
  void tick(Nanos now_ns);
  void sample_command(Nanos now_ns, Nanos due_ns);
  void pack(Nanos now_ns, Prediction& command);
  const Seen* first_hit(const Shot& shot) const;
  void send(Nanos now_ns);
  void send_commands(Nanos now_ns, ClientHeader header);
  void send_state(Nanos now_ns, ClientHeader header);
  void draw(Nanos now_ns);

  void take_snapshot(Nanos now_ns, BitReader& reader);
  void take_relayed_state(Nanos now_ns, BitReader& reader);
  void steer(Nanos now_ns, std::uint32_t queue_depth);
  void reconcile(Nanos now_ns, const DecodedUnit& unit);

  Setup setup_;
  const Scenario& scenario_;
  const BotGroup& group_;
  LocalClock clock_;
  std::unique_ptr<Bot> bot_;
  Replica replica_;
  PlaybackClock playback_;
  Predictor predictor_;
  RoundTrip round_trip_;
  MessageSchedule message_schedule_;
  std::optional<MessageChannel> messages_;
  std::uint64_t contents_key_;

  Beat ticks_;
  Beat frames_;
  Beat sends_;             ///< Only when packets go more often than ticks.
  double frame_sway_ = 0;  ///< In frames.
  /// By the golden ratio, which shares no period with any rate.
  double frame_sway_step_ = 0.01618034;
  Nanos next_wake_ns_ = 0;
  double packets_earned_ = 0;
  double bend_ = 0;
  Nanos bend_until_ns_ = 0;

  Nanos newest_unit_arrived_ns_ = 0;
  std::int64_t applied_ = -1;
  std::int64_t first_to_send_ = 0;
  Nanos state_sampled_ns_ = 0;
  Vec3 smoothing_offset_;
  double smoothing_kept_a_frame_;
  Scene scene_;
  std::vector<Word> scratch_words_;
  BitWriter writer_;
};

}  // namespace netplay
