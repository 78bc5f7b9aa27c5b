#pragma once

#include "harness/match/network.h"
#include "harness/netcode/netcode.h"
#include "harness/observer/observer.h"

namespace netplay {

struct MatchOptions {
  /// Checks every decoded snapshot against the host's.
  bool audits = false;
  /// Measures the CPU time that the host takes. Without it no clock is read.
  bool times_host = false;
  /// Sees each packet that is sent in the measured time, in order, at the end of each second.
  NetworkTap tap{};
  /// Takes each packet as it leaves its link, and must bring it to `Match::arrive`. If absent, it arrives at once.
  std::function<void(std::uint32_t player, Direction direction, Bytes datagram)> carrier{};
  /// Hears of all that is done to the host's world.
  WorldListener world_listener{};
  /// Watches beside the observer.
  Watcher* watcher = nullptr;
};

/// A netcode on a network, with the observer. It has no clock: a driver moves it through time, virtual or real.
///
/// Players affect each other only at barriers: the host's ticks, and the whole seconds of the measured time. A driver
/// runs each player's events up to the next barrier, in any order of players, and then the barrier.
class Match {
 public:
  Match(const Scenario& scenario, std::uint64_t seed, MatchOptions options);
  ~Match();

  Nanos next_barrier_ns() const { return std::min(netcode_->next_tick_ns(), next_second_ns_); }
  /// Returns false when the run is over.
  bool pass_barrier(Nanos now_ns);

  Nanos next_event_ns(std::uint32_t player) const;
  /// Does the one thing that is due first for this player.
  void run_event(std::uint32_t player, Nanos now_ns);
  /// Runs, each at its own time, those of the player's events that the barrier at `until_ns` depends on.
  void run_events_before(std::uint32_t player, Nanos until_ns);
  /// Whether events of different players must run in order of time, between barriers too.
  bool needs_one_order() const;
  void arrive(std::uint32_t player, Direction direction, Nanos now_ns, Bytes datagram);

  /// Checks that every packet and bit is accounted for.
  Measurements finish();

 private:
  struct Session;
  struct Seat;

  void deliver(std::uint32_t player, Direction direction, Nanos now_ns);
  /// Hands a whole message to the game at that end.
  void read(std::uint32_t player, Direction direction, Nanos now_ns, Bytes message);
  void join(std::uint32_t player, Nanos now_ns);
  void leave(std::uint32_t player, Nanos now_ns);
  void run_world_events(Nanos now_ns);
  void start_measuring();
  void as_host(const auto& work);

  const Scenario& scenario_;
  std::uint64_t seed_;
  MatchOptions options_;
  Protocol protocol_;
  Observer observer_;
  BothWays<Ledger> ledgers_;
  Network network_;
  std::unique_ptr<Netcode> netcode_;
  std::vector<Seat> seats_;
  std::size_t next_world_event_ = 0;
  Nanos second_started_ns_ = 0;
  Nanos next_second_ns_;
};

}  // namespace netplay
