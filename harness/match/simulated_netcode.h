#pragma once

#include "harness/match/match.h"
#include "harness/wire/protocol.h"
#include "harness/world/host_world.h"

namespace netplay {

struct MatchOptions {   ///< Optional checks and hooks for one simulated run. All are off by default.
  bool audits = false;  ///< Whether to compare every snapshot that a client decodes with what the host sent.
  /// Measures the CPU time that the host or the peers take. Without it no clock is read.
  bool measures_cpu_time = false;
  /// Receives each packet that is sent in the measured time. It is called at the end of each second, in time order.
  NetworkTap tap{};
  /// Transports each packet after it leaves its link, for example over a real socket, and must then pass it to
  /// `SimulatedNetcode::arrive`. If this is empty, packets arrive at once.
  std::function<void(std::uint32_t connection, Direction direction, Bytes datagram)> carrier{};
  /// Is called for every change to the authoritative world, so that a run log can be written.
  WorldListener world_listener{};
  /// An optional second receiver of the events that the observer gets. Only netcodes with a host use it.
  Watcher* watcher = nullptr;
  JournalOptions journal{};
  bool finds_causes = true;  ///< Whether to find the cause of each correction, under a host.
  unsigned threads = 1;  ///< How many threads a host's players may be shared among. The result does not depend on it.
};

/// The base class of the netcodes that netplay simulates. They do no I/O and read no clock: the caller passes in the
/// time and the packets, and asks when they next need to run.
class SimulatedNetcode : public Netcode {
 public:
  virtual Nanos next_event_ns(std::uint32_t player) const = 0;  ///< When `run_event` is next due for this player.
  /// Runs the one event that is due first for this player: an arrival, a timer, a tick or a frame.
  virtual void run_event(std::uint32_t player, Nanos now_ns) = 0;
  /// Passes a packet to the receiver at the end of its connection.
  virtual void arrive(std::uint32_t connection, Direction direction, Nanos now_ns, Bytes datagram) = 0;

  void start_measuring() override;  ///< Forgets the warm-up's bit counts, and starts to record the game's own metrics.
  void close_second(Window second) final;  ///< Throws if the game's state is not finite. Updates `travel_before_due_`.
  void finish() override;  ///< Stores the run's totals, and checks that every packet and bit is accounted for.

 protected:
  SimulatedNetcode(Match& match, MatchOptions options) : match_(match), options_(std::move(options)) {}

  /// The host's world. For peers, it is an extra reference world that gets every real input and never rolls back.
  virtual HostWorld& true_world() = 0;
  void require_finite_state();  ///< Throws OutsideError if the game has saved a NaN or an infinity.
  /// Removes the next packet from a link, and passes it to the carrier or to `arrive`.
  void deliver(std::uint32_t connection, Direction direction, Nanos now_ns);
  /// Returns the first time at or after `time_ns` at which the player is not frozen by a hitch.
  Nanos unfrozen_at_ns(std::uint32_t player, Nanos time_ns) const {
    return first_time_outside(scenario_.players[player].hitches, time_ns);
  }

  Match& match_;
  Recorder& recorder_ = match_.recorder;
  Network& network_ = match_.network;
  const Scenario& scenario_ = recorder_.scenario;
  MatchOptions options_;
  Protocol protocol_{scenario_};  ///< The packet format, which senders and receivers share.
  BothWays<Ledger> ledgers_{Ledger(protocol_.labels.size()), Ledger(protocol_.labels.size())};

 private:
  PlayerTravel travel_before_due_;  ///< How far the players had moved by `Scenario::movement_due_from_ns`.
};

/// Creates the netcode that the scenario's `authority` selects. The match must outlive it.
std::unique_ptr<SimulatedNetcode> make_simulated_netcode(Match& match, MatchOptions options);
std::unique_ptr<SimulatedNetcode> make_hosted_netcode(Match& match, MatchOptions options);  ///< A host and its clients.
std::unique_ptr<SimulatedNetcode> make_peer_netcode(Match& match, MatchOptions options);    ///< Rollback or lockstep.

}  // namespace netplay
