#pragma once

#include "netem/base/time.h"

namespace netplay {

/// The programs at the ends of a match's network: a simulated host and its clients, simulated peers, or a real game.
/// `Match::play` moves each of them through time in the same way. Times count from the start of the warm-up.
class Netcode {
 public:
  virtual ~Netcode() = default;

  /// Runs everything that is due before this time, which is never later than `next_tick_ns`.
  virtual void run_until(Nanos until_ns) = 0;
  /// The next time at which all players must stop for a common step, such as a host's tick.
  virtual Nanos next_tick_ns() const { return kNever; }
  virtual void tick(Nanos /*now_ns*/) {}  ///< Runs the common step that `next_tick_ns` announced.

  virtual void start_measuring() = 0;  ///< The warm-up has ended.
  /// A second of the measured time has ended. The network has not yet reset its traffic counts for that second.
  virtual void close_second(Window second) = 0;
  virtual void finish() = 0;  ///< The measured time has ended. This completes the match's measurements.
};

}  // namespace netplay
