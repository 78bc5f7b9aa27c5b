#pragma once

#include <functional>

#include "netem/base/histogram.h"
#include "netem/link/link_settings.h"

namespace netplay {

struct WaitTimes {          ///< How long players waited until they could play.
  Histogram joins_ms;       ///< After a client started.
  Histogram recoveries_ms;  ///< After an outage, a stall or a rebind ended.
  /// Whether a player was still cut off at the end, so that its recovery could not be timed.
  bool has_endless_outage = false;
  /// The waits that the end of the run or of the player's stay cut short. Their samples are only lower bounds.
  std::uint64_t unfinished_joins = 0, unfinished_recoveries = 0;

  void merge(const WaitTimes& other) {
    joins_ms.merge(other.joins_ms);
    recoveries_ms.merge(other.recoveries_ms);
    has_endless_outage |= other.has_endless_outage;
    unfinished_joins += other.unfinished_joins;
    unfinished_recoveries += other.unfinished_recoveries;
  }
};

/// Times one player's waits: from each join, and from the end of each interruption of its link, until it plays again.
class WaitTimer {
 public:
  WaitTimer() = default;
  /// `stays` are the times for which the player is in the game. If one of the `hitches` outlasts an interruption, the
  /// wait begins when that hitch ends.
  WaitTimer(const Windows& stays, const BothWays<std::shared_ptr<const LinkPlan>>& link, const Windows& hitches = {});

  /// A packet has reached a game. One that was sent before a wait began does not end that wait.
  void note_packet(Direction direction, Nanos sent_ns, Nanos now_ns) {
    note(static_cast<std::size_t>(direction), sent_ns, now_ns);
  }
  /// One of the player's commands has been applied. One that was made before a wait began does not end that wait.
  void note_command(Nanos made_ns, Nanos now_ns) { note(kCommand, made_ns, now_ns); }
  void take_commands_of(const WaitTimer& other);  ///< Copies what a timer of the same waits has noted of commands.
  /// The player was still not served in `unserved`, whatever packets it got after the interruptions since `since_ns`.
  void lengthen_recoveries(Nanos since_ns, Window unserved, bool is_endless);
  /// When the player's link is interrupted or a hitch stops its game, in order. A rebind has no length.
  const Windows& pauses() const { return pauses_; }
  void leave_at(Nanos time_ns);  ///< The player chose to leave for good, which ends its waits.
  /// For a first stay that begins at -kNever, because its start was not known in advance.
  void set_first_start(Nanos time_ns) { waits_.front().span.from_ns = time_ns; }

  /// A wait that has not ended counts until `end_ns`. Without `has_commands`, packets alone end a wait. If `is_playing`
  /// is given, the waits that begin at a time for which it is false are left out.
  WaitTimes times(Nanos end_ns, bool has_commands, const std::function<bool(Nanos)>& is_playing = {}) const;
  /// Whether the player's link is interrupted at this time, or the player has not yet recovered from that.
  bool is_interrupted(Nanos time_ns, bool has_commands) const;

 private:
  static constexpr std::size_t kCommand = 2;  ///< The third sign of play, after a packet in each Direction.
  struct Wait {
    Window span;  ///< From the start of the wait until the player leaves.
    bool is_join = false;
    bool is_abandoned = false;                                        ///< See `leave_at`.
    std::array<Nanos, kCommand + 1> seen_ns{kNever, kNever, kNever};  ///< When each sign of play first came.

    Nanos playing_ns(bool has_commands) const;  ///< When the wait ended, or kNever.
  };

  void note(std::size_t sign, Nanos made_ns, Nanos now_ns) {
    for (std::size_t& next = next_[sign]; next < waits_.size() && waits_[next].span.from_ns <= made_ns; ++next)
      waits_[next].seen_ns[sign] = now_ns;
  }

  std::vector<Wait> waits_;                       ///< In order of their start.
  std::array<std::size_t, kCommand + 1> next_{};  ///< For each sign: the first wait that has not seen it.
  Windows pauses_;
  Windows cut_off_;  ///< When the player is in the game, but its link is interrupted.
};

}  // namespace netplay
