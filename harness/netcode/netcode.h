#pragma once

#include "harness/netcode/records.h"
#include "harness/wire/message_channel.h"
#include "harness/world/host_world.h"

namespace netplay {

/// One player's side of a netcode.
class NetcodeClient {
 public:
  virtual ~NetcodeClient() = default;
  /// A packet that makes no sense is ignored.
  virtual void receive(Nanos now_ns, Bytes message) = 0;
  Nanos next_wake_ns() const { return next_wake_ns_; }
  /// Does the next thing that is due.
  virtual void wake(Nanos now_ns) = 0;

 protected:
  Nanos next_wake_ns_ = 0;
};

/// A way to keep players in one world: the true world, what ticks it, and a client for each player. It does no I/O and
/// reads no clock. It is given the time and bytes, says when it next needs to run, and sends only at its ticks.
class Netcode {
 public:
  struct Setup {
    const Protocol& protocol;
    std::uint64_t seed;
    BothWays<Ledger>& ledgers;
    Watcher& watcher;
    MessageWatcher& message_watcher;
    /// Checks what each client decodes against what it was sent.
    bool audits = false;
  };

  virtual ~Netcode() = default;
  /// `ends` are by the direction in which each sends. They and the client must last until the player leaves.
  virtual std::unique_ptr<NetcodeClient> join(std::uint32_t player, Nanos now_ns, BothWays<Endpoint>& ends) = 0;
  virtual void leave(std::uint32_t player) = 0;
  /// A packet that makes no sense is ignored.
  virtual void receive(std::uint32_t player, Nanos now_ns, Bytes message) = 0;
  Nanos next_tick_ns() const { return next_tick_ns_; }
  virtual void tick(Nanos now_ns) = 0;

  virtual HostWorld& world() = 0;
  virtual RewindCounts& rewind_counts() = 0;

 protected:
  Nanos next_tick_ns_ = 0;
};

}  // namespace netplay
