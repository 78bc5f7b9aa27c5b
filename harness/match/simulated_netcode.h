#pragma once

#include "harness/match/match.h"
#include "harness/wire/protocol.h"
#include "harness/world/host_world.h"

namespace netplay {

struct MatchOptions {
  /// Compares every snapshot that a client decodes with what the host sent.
  bool audits = false;
  /// Measures the CPU time that the host or the peers take. Without it no clock is read.
  bool times_host = false;
  /// Is given each packet that was sent in the measured time, in order, at the end of each second.
  NetworkTap tap{};
  /// Takes each packet as it leaves its link, and must pass it to `SimulatedNetcode::arrive`. If this is empty, packets
  /// arrive at once.
  std::function<void(std::uint32_t connection, Direction direction, Bytes datagram)> carrier{};
  /// Is told of every change to the true world, so that a run log can be written.
  WorldListener world_listener{};
  /// Gets the events of a netcode with a host, in addition to the observer.
  Watcher* watcher = nullptr;
};

/// What netplay's own netcodes have in common. They do no I/O and read no clock: they are given the time and bytes, and
/// say when they next need to run.
class SimulatedNetcode : public Netcode {
 public:
  virtual Nanos next_event_ns(std::uint32_t player) const = 0;
  /// Runs the one event that is due first for this player: an arrival, a timer, a tick or a frame.
  virtual void run_event(std::uint32_t player, Nanos now_ns) = 0;
  /// A packet has reached the end of its connection.
  virtual void arrive(std::uint32_t connection, Direction direction, Nanos now_ns, Bytes datagram) = 0;

  void start_measuring() override;
  void close_second(Window second) final;
  /// Also checks that every packet and every bit is accounted for.
  void finish() override;

 protected:
  SimulatedNetcode(Match& match, MatchOptions options);

  /// The host's world. Among peers, it is one more world that gets every real input and never rolls back.
  virtual HostWorld& true_world() = 0;
  /// Throws OutsideError if the game has saved a NaN or an infinity.
  void require_finite_state();
  /// Takes the packet that is due off its link.
  void deliver(std::uint32_t connection, Direction direction, Nanos now_ns);
  /// The first time, from this one on, at which the player is not frozen by a hitch.
  Nanos awake_from(std::uint32_t player, Nanos time_ns) const {
    for (const Window& hitch : scenario_.players[player].hitches)
      if (hitch.contains(time_ns)) time_ns = hitch.until_ns;
    return time_ns;
  }

  Match& match_;
  Recorder& recorder_ = match_.recorder;
  Network& network_ = match_.network;
  const Scenario& scenario_ = recorder_.scenario;
  MatchOptions options_;
  Protocol protocol_{scenario_};
  BothWays<Ledger> ledgers_{Ledger(protocol_.labels().size()), Ledger(protocol_.labels().size())};

 private:
  /// How far the players had moved by `Scenario::movement_due_from_ns`.
  PlayerTravel travel_before_due_;
};

/// The one that the scenario's `authority` names. The match must outlive it.
std::unique_ptr<SimulatedNetcode> make_simulated_netcode(Match& match, MatchOptions options);
std::unique_ptr<SimulatedNetcode> make_hosted_netcode(Match& match, MatchOptions options);
std::unique_ptr<SimulatedNetcode> make_peer_netcode(Match& match, MatchOptions options);

}  // namespace netplay
