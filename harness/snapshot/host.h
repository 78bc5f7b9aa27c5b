#pragma once

#include "harness/snapshot/client.h"
#include "harness/snapshot/interest.h"
#include "harness/snapshot/lag_compensation.h"
#include "harness/world/host_world.h"
#include "netem/os/thread_team.h"

namespace netplay {

/// The base class of the host under either type of authority. It runs the world, and sends snapshots and messages.
///
/// Its work for each player is shared among the team's threads, and so is `receive`. What a packet means for other
/// players therefore waits until `take_arrivals`.
class Host {
 public:
  Host(const HostSetup& setup, ThreadTeam& team);
  virtual ~Host() = default;

  /// Adds a player to the world, and returns its new client. `ends.down` is the host's endpoint, and `ends.up` is the
  /// client's. They and the client must last until the player leaves.
  std::unique_ptr<Client> join(std::uint32_t player, Nanos now_ns, BothWays<Endpoint>& ends);
  void leave(std::uint32_t player);  ///< Ends the player's session, and removes the player from the world.
  void receive(std::uint32_t player, Nanos now_ns, Bytes message);  ///< Handles a client's packet, unless it has left.
  /// Call it after each pass over the players, or the order of what arrived would depend on the number of threads.
  virtual void take_arrivals();
  BothWays<Ledger> take_ledgers();  ///< Returns the bits that the host and its clients have sent since the last call.
  Nanos next_tick_ns() const { return next_tick_ns_; }
  Nanos next_send_ns() const { return next_send_ns_; }  ///< The host sends nothing before this time.
  void tick(Nanos now_ns);  ///< Simulates one tick, and sends the snapshots, relayed states and messages that are due.
  HostWorld& world() { return world_; }
  RewindCounts& rewind_counts() { return compensation_.counts(); }  ///< Statistics of lag compensation.

 protected:
  struct Workspace : SnapshotSender::Workspace {  ///< What the players of one slice share.
    using SnapshotSender::Workspace::Workspace;

    Ledger up_ledger = ledger;
    InterestGrid::Scratch interest;
  };
  struct Session {  ///< The host's state for one connected client.
    Session(Host& host, std::uint32_t player, Endpoint& connection);

    Endpoint& endpoint;
    Workspace& work;
    InterestGrid::Viewer viewer;
    SnapshotSender sender;
    RoundTrip round_trip;
    std::optional<MessageChannel> messages;
    std::uint32_t stamp = 0;      ///< The client's newest timestamp, which snapshots echo.
    Nanos stamp_arrived_ns = -1;  ///< When `stamp` arrived, or -1 before the client's first packet.
  };

  /// Resets the state kept for a player who joins, and creates its client.
  virtual std::unique_ptr<Client> admit(const Client::Setup& setup) = 0;
  /// Reads the rest of a client's packet. The caller has already read its type and its ClientHeader.
  virtual void read_body(std::uint32_t player, PacketType type, BitReader& reader) = 0;
  virtual void simulate(Nanos now_ns);  ///< Advances the world by one tick.
  /// Writes each player's queued commands into the snapshot that is about to be published.
  virtual void forward_commands() {}
  /// Writes the player's last applied command, and the depth of its input queue, into a snapshot's header.
  virtual void acknowledge_commands(std::uint32_t /*player*/, SnapshotHeader& /*header*/) {}
  virtual void relay_states(Nanos /*now_ns*/) {}  ///< Under client authority: sends players' states to their viewers.

  HostSetup setup_;
  ThreadTeam& team_;
  Nanos next_tick_ns_ = 0;  ///< When the running tick was due, or between ticks when the next one is.
  const Protocol& protocol_ = setup_.protocol;
  const Scenario& scenario_ = protocol_.scenario;
  HostWorld world_{scenario_, setup_.seed};
  LagCompensation compensation_{scenario_.lag_compensation, scenario_.rates, scenario_.schema};
  std::vector<std::unique_ptr<Session>> sessions_;  ///< By player. Null while the player is not in the game.
  std::int64_t tick_ = 0;                           ///< The tick that is running, or between ticks the next one.

 private:
  void read_client_header(Session& session, Nanos now_ns, BitReader& reader);  ///< Takes the timestamp and the ack.
  void send_snapshots(Nanos now_ns);  ///< Publishes the next snapshot, and sends each client its view of it.
  void send_snapshot(std::uint32_t player, Nanos now_ns, std::int64_t number, RecordCache& records);
  void send_messages(Nanos now_ns);  ///< Creates the host's messages that are due, and flushes each client's channel.

  Workspace& workspace_of(std::uint32_t player) {
    return scenario_.is_on_host(player) ? *local_work_ : work_.of(player);
  }

  PerSlice<Workspace> work_{team_, protocol_};
  /// What the host exchanges with its own player crosses no network, so those bits are counted apart and ignored.
  std::optional<Workspace> local_work_;
  std::optional<RecordCache> local_records_;
  std::vector<RecordCache> records_{team_.thread_count(), RecordCache(protocol_)};  ///< By thread.
  /// The sender and the type of each message to all that has arrived since the last tick.
  PerSlice<std::vector<std::pair<std::uint32_t, std::size_t>>> unrelayed_{team_};
  InterestGrid interest_{scenario_.snapshots.interest_radius_m, scenario_.schema, world_.table()};
  MessageSchedule message_schedule_{scenario_.messages, false, derive_seed(setup_.seed, "host messages"), 0};
  std::optional<DownloadLimit> downloads_;
  std::size_t first_to_flush_ = 0;  ///< Clients take turns to be first, so that they share `downloads_` evenly.
  std::vector<std::uint32_t> next_recipient_;  ///< By message type: the next player in the round robin.
  std::unique_ptr<StateAudit> audit_ =
      setup_.audits ? std::make_unique<StateAudit>(protocol_, world_.table()) : nullptr;
  std::int64_t next_snapshot_ = 0;  ///< The number of the next snapshot.
  std::int64_t next_snapshot_tick_ = 0;
  Nanos next_send_ns_ = 0;
};

/// Creates a netcode in which the host applies each player's commands, and the clients predict the result.
std::unique_ptr<Host> make_host_authority(const HostSetup& setup, ThreadTeam& team);
/// Creates a netcode in which each client moves its own player, and the host relays the states.
std::unique_ptr<Host> make_client_authority(const HostSetup& setup, ThreadTeam& team);

}  // namespace netplay
