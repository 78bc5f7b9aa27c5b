#pragma once

#include "harness/snapshot/host_watcher.h"
#include "harness/snapshot/input_queue.h"
#include "harness/snapshot/interest.h"
#include "harness/wire/message_channel.h"
#include "harness/world/host_world.h"

namespace netplay {

/// The authoritative host. It does no I/O and reads no clock, and it sends only at its ticks.
class Host {
 public:
  Host(const Protocol& protocol, std::uint64_t seed, Ledger& ledger, HostWatcher& watcher,
       MessageWatcher& message_watcher);

  void connect(std::uint32_t player, Endpoint& endpoint);
  void disconnect(std::uint32_t player);

  /// A packet that makes no sense is ignored.
  void receive(std::uint32_t player, Nanos now_ns, Bytes message);
  Nanos next_tick_ns() const { return next_tick_ns_; }
  void tick(Nanos now_ns);

  HostWorld& world() { return world_; }
  RewindCounts& rewind_counts() { return compensation_.counts(); }

 private:
  struct Session {
    Session(Host& host, std::uint32_t player, Endpoint& connection);

    Endpoint& endpoint;
    InputQueue queue;
    SnapshotSender sender;
    RoundTrip round_trip;
    std::optional<MessageChannel> messages;
    std::uint32_t stamp = 0;
    Nanos stamp_arrived_ns = -1;
    /// The last command applied, and whether the watcher has yet to hear of it.
    std::vector<double> input;
    AppliedCommand applied;
    bool unreported = false;
    std::optional<double> claimed_tick;
    std::uint64_t newest_state_us = 0;
  };
  struct PendingShot {
    std::uint32_t player = 0;
    std::int64_t command = -1;
    std::optional<double> claimed_tick;
    Shot shot;
  };
  struct RelayedState {
    std::uint32_t player = 0;
    std::uint64_t sampled_us = 0;
    std::vector<Word> words;
  };

  void read_client_header(Session& session, Nanos now_ns, BitReader& reader);
  void read_commands(std::uint32_t player, Session& session, BitReader reader);
  void read_state(std::uint32_t player, Session& session, BitReader& reader);
  void relay_message(std::uint32_t origin, std::size_t type, Nanos now_ns);

  void apply_commands(std::uint32_t player, Session& session, Nanos now_ns);
  void apply(std::uint32_t player, Session& session, std::int64_t number);
  void resolve_shots();
  void relay_states(Nanos now_ns);
  void send_snapshots(Nanos now_ns);
  void send_messages(Nanos now_ns);

  const Protocol& protocol_;
  const Scenario& scenario_;
  Ledger& ledger_;
  HostWatcher& watcher_;
  MessageWatcher& message_watcher_;
  HostWorld world_;
  LagCompensation compensation_;
  Interest interest_;
  RecordCache records_;
  MessageSchedule message_schedule_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::vector<std::uint32_t> next_recipient_;  ///< By message type.
  std::int64_t tick_ = 0;
  Nanos next_tick_ns_ = 0;
  std::int64_t next_snapshot_ = 0;
  std::int64_t next_snapshot_tick_ = 0;
  std::vector<PendingShot> shots_;
  Ring<RelayedState> relayed_;
  std::vector<Word> scratch_words_;
  std::vector<Word> neutral_words_;
  BitWriter writer_;
};

}  // namespace netplay
