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
  void restart(std::uint32_t peer) { peer_at(peer).newest_tick.reset(); }  ///< Its program has started again.
  bool has_ticks() const { return has_ticks_; }  ///< Whether any peer has printed a tick, even in the warm-up.

  /// Completes the metrics, and adds the findings. `played_seconds` has each peer's measured time in the match.
  void finish(std::span<const double> played_seconds, const NameOf& name_of_peer);

 private:
  struct Peer {
    std::optional<std::int64_t> newest_tick{};
    std::uint64_t measured_probes = 0;
    std::uint64_t miscounted_probes = 0;  ///< The measured `tick` probes that repeat a number or skip some.
    Nanos last_tick_ns = -kNever;
    Nanos paused_ns = 0;            ///< The measured time in long pauses between its ticks.
    std::int64_t shared_ticks = 0;  ///< How many ticks it has confirmed while some other peer was confirming too.
    std::string last_checksum;
    Nanos last_checksum_ns = -kNever;
    /// By other peer: the value of `shared_ticks` at the newest tick at which their changing checksums were compared.
    std::map<std::uint32_t, std::int64_t> compared_at;
    bool is_desynced = false;
  };
  struct Checksums {  ///< What the peers have printed for one tick.
    std::int64_t tick = 0;
    Nanos first_ns = 0;  ///< When the first peer confirmed the tick.
    std::map<std::uint32_t, std::string> by_peer{};
    std::map<std::uint32_t, std::int64_t> shared_ticks{};  ///< Each peer's count when it printed this tick.
    bool is_new = false;  ///< Some peer's checksum differs from its previous one. One that never does shows nothing.
  };

  Peer& peer_at(std::uint32_t peer);  ///< Adds the peer if it is new.
  void take_checksum(std::uint32_t peer, const Probe& probe);
  void compare(const Checksums& checksums);  ///< Call it once no more peers will print that tick.
  /// Whether the two were compared until near the end of `peer`. A desync lasts, so that would show any earlier one.
  bool was_checked(std::uint32_t peer, std::uint32_t against) const;
  /// A peer whose state no chain of such comparisons ties to the others', if there is one.
  std::optional<std::uint32_t> unchecked_peer(std::vector<std::uint32_t> tickers) const;
  void count_desyncs(const NameOf& name_of_peer);
  void report_desync(const NameOf& name_of_peer);
  void report_if_miscounted(std::uint32_t peer, double seconds, const std::string& name);

  Recorder& recorder_;
  Observer& observer_;
  std::vector<Peer> peers_;
  std::map<std::int64_t, Checksums> open_ticks_;  ///< The ticks that some peer has yet to print.
  std::optional<Checksums> first_desync_;
  bool do_checksums_change_ = false;               ///< Some peer has printed two different checksums.
  std::array<std::uint32_t, 2> newest_tickers_{};  ///< The peer that ticked last, and the last other one before it.
  bool has_ticks_ = false;
  bool has_rollbacks_ = false;
};

}  // namespace netplay
