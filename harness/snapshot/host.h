#pragma once

#include "harness/snapshot/client.h"
#include "harness/snapshot/interest.h"
#include "harness/snapshot/lag_compensation.h"
#include "harness/world/host_world.h"

namespace netplay {

/// What host authority and client authority share: the true world, and the snapshots and messages that go out from it.
class Host {
 public:
  explicit Host(const HostSetup& setup);
  virtual ~Host() = default;

  /// `ends` are indexed by the direction in which each sends. They and the client must last until the player leaves.
  std::unique_ptr<Client> join(std::uint32_t player, Nanos now_ns, BothWays<Endpoint>& ends);
  void leave(std::uint32_t player);
  void receive(std::uint32_t player, Nanos now_ns, Bytes message);
  Nanos next_tick_ns() const { return next_tick_ns_; }
  void tick(Nanos now_ns);
  HostWorld& world() { return world_; }
  RewindCounts& rewind_counts() { return compensation_.counts(); }

 protected:
  struct Session {
    Session(Host& host, std::uint32_t player, Endpoint& connection);

    Endpoint& endpoint;
    SnapshotSender sender;
    RoundTrip round_trip;
    std::optional<MessageChannel> messages;
    std::uint32_t stamp = 0;
    Nanos stamp_arrived_ns = -1;
  };

  /// Starts afresh with a player, and makes its client.
  virtual std::unique_ptr<Client> admit(const Client::Setup& setup) = 0;
  /// The reader is past the client's header.
  virtual void read_body(std::uint32_t player, PacketType type, BitReader& reader) = 0;
  /// Takes the world through one tick.
  virtual void simulate(Nanos now_ns);
  /// Adds to the drafts of the snapshot that is about to be published.
  virtual void forward_commands() {}
  virtual void acknowledge_commands(std::uint32_t /*player*/, SnapshotHeader& /*header*/) {}
  virtual void relay_states(Nanos /*now_ns*/) {}

  HostSetup setup_;
  Nanos next_tick_ns_ = 0;
  const Protocol& protocol_;
  const Scenario& scenario_;
  HostWorld world_;
  LagCompensation compensation_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::int64_t tick_ = 0;
  BitWriter writer_;

 private:
  void read_client_header(Session& session, Nanos now_ns, BitReader& reader);
  void relay_message(std::uint32_t origin, std::size_t type, Nanos now_ns);
  void send_snapshots(Nanos now_ns);
  void send_messages(Nanos now_ns);

  Interest interest_;
  RecordCache records_;
  MessageSchedule message_schedule_;
  std::vector<std::uint32_t> next_recipient_;  ///< By message type.
  std::unique_ptr<StateAudit> audit_;
  std::int64_t next_snapshot_ = 0;
  std::int64_t next_snapshot_tick_ = 0;
};

/// The host applies each player's commands, and its clients predict them.
std::unique_ptr<Host> make_host_authority(const HostSetup& setup);
/// Each client moves its own player, and the host relays the states.
std::unique_ptr<Host> make_client_authority(const HostSetup& setup);

}  // namespace netplay
