#pragma once

#include <map>

#include "harness/observer/observer.h"
#include "harness/probe/probe.h"

namespace netplay {

/// Measures real peers from their `tick` and `rollback` probes: their speed, their rollbacks, and whether they agree.
class ProbedTicks {
 public:
  using NameOf = std::function<std::string(std::uint32_t peer)>;  ///< Gives a name such as "peer 1".

  ProbedTicks(Recorder& recorder, Observer& observer) : recorder_(recorder), observer_(observer) {}

  bool take_tick(std::uint32_t peer, const Probe& probe);  ///< Returns false if the peer has confirmed it before.
  void take_rollback(std::uint32_t peer, const Probe& probe);
  void restart(std::uint32_t peer) { peer_at(peer).newest_tick.reset(); }  ///< The peer's program has started again.
  bool has_ticks() const { return has_ticks_; }  ///< Whether any peer has printed a tick, even in the warm-up.

  /// Completes the metrics, and adds the findings. `played_seconds` has each peer's measured time in the match.
  void finish(std::span<const double> played_seconds, const NameOf& name_of_peer);

 private:
  struct Peer {
    std::optional<std::int64_t> newest_tick{};
    std::uint64_t measured_probes = 0;
    std::uint64_t miscounted_probes = 0;  ///< The measured `tick` probes that repeat a number or skip some.
    bool was_compared = false;            ///< Another peer has printed a checksum for one of the same ticks.
    bool is_desynced = false;
  };
  struct Checksums {  ///< What the peers have printed for one tick.
    std::int64_t tick = 0;
    Nanos first_ns = 0;  ///< When the first peer confirmed the tick.
    std::map<std::uint32_t, std::string> by_peer{};
  };

  Peer& peer_at(std::uint32_t peer);  ///< Adds the peer if it is new.
  void take_checksum(std::uint32_t peer, const Probe& probe);
  void compare(const Checksums& checksums);  ///< Call it once no more peers will print that tick.
  void report_desync(const NameOf& name_of_peer);
  void report_if_miscounted(std::uint32_t peer, double seconds, const std::string& name);

  Recorder& recorder_;
  Observer& observer_;
  std::vector<Peer> peers_;
  std::map<std::int64_t, Checksums> open_ticks_;  ///< The ticks that some peer has yet to print.
  std::optional<Checksums> first_desync_;
  std::string first_checksum_;
  bool do_checksums_change_ = false;  ///< A checksum that never changes could not show a desync.
  bool has_ticks_ = false;
  bool has_rollbacks_ = false;
};

}  // namespace netplay
