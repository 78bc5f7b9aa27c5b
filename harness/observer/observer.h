#pragma once

#include "harness/observer/command_matcher.h"
#include "harness/observer/view_comparer.h"

namespace netplay {

/// Computes a game's metrics from its events. HostedEvents and PeerEvents supply the events of a simulation, and
/// ProbeEvents those of a real game. Times count from the start of the warm-up.
class Observer {
 public:
  explicit Observer(Recorder& recorder);

  /// Adds a client and returns its index. Use it when the clients are not known in advance, as with saved logs.
  std::uint32_t add_client();
  void join(std::uint32_t client, Nanos now_ns);   ///< Starts the client's time in the game.
  void leave(std::uint32_t client, Nanos now_ns);  ///< Adds the time since `join`, less any warm-up, to its total.

  /// Receives this client's predict and apply events, and the outcome of each packet of commands.
  CommandMatcher& commands(std::uint32_t client) { return clients_[client].commands; }
  WaitTimer& waits(std::uint32_t client) { return clients_[client].waits; }  ///< It is empty without links.
  ViewComparer& views() { return views_; }  ///< Measures the draws of all clients against the true positions.
  /// Records a reconciliation or rollback that moved the client's own player by `moved_m`, which may be 0.
  /// `mispredicted` has a bit for each of the player's fields that was wrong. It does nothing in the warm-up.
  void correct(std::uint32_t client, double moved_m, FieldMask mispredicted = 0);
  /// Records that a reconciliation or rollback moved another entity that the client predicts.
  void correct_other(std::uint32_t client, std::size_t kind, double moved_m);
  void tick(std::uint32_t peer, bool is_stalled);  ///< Records a peer's tick, which advanced or stalled.
  void rollback(std::uint32_t peer, Nanos now_ns, std::int64_t depth_ticks);  ///< It simulated so many ticks again.

  /// Records `join_time` and `recovery_time`. Without `has_commands`, packets alone end a wait.
  void finish_waits(bool has_commands);
  void finish();  ///< Computes the derived metrics. Call it after every client has left.

 private:
  struct Client {  ///< One client's commands in flight, and its time in the game.
    CommandMatcher commands;
    WaitTimer waits{};
    Nanos measured_from_ns = 0;   ///< When the client last joined, or the end of the warm-up if that is later.
    double measured_minutes = 0;  ///< The client's total time in the game after the warm-up. `leave` adds to it.
  };

  Recorder& recorder_;
  ViewComparer views_;
  std::vector<Client> clients_;
};

}  // namespace netplay
