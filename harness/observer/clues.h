#pragma once

#include "harness/metrics/figures.h"
#include "netem/link/link_settings.h"

namespace netplay {

/// Merges each of `more` into the part of the same name, which is added if it is new.
template <typename Part>
void merge_by_name(Named<Part>& parts, const Named<Part>& more) {
  for (const auto& [name, part] : more) parts.slot(name).merge(part);
}

enum class PredictionFault : std::uint8_t { kNone, kOffByOne, kDifferingCode, kUnrewoundState };

/// What a real client's prediction errors have in common. Except for `mispredicted`, it counts only "clean" commands:
/// those that the server applied, and whose error no lost command can explain.
struct PredictionClues {
  struct OfField {
    Ratio mispredicted;          ///< Of all applied commands, those after which the field differed at all.
    double wrong = 0;            ///< The commands after which it was clearly wrong.
    double persisted = 0;        ///< Those of them at which it had been wrong for longer than a correction takes.
    double persisted_alone = 0;  ///< Those of them at which no other player was near, who could have pushed this one.
    /// How much its error grew, relative to its size: across a reconciliation, and between two commands without one.
    Ratio growth_in_reconciliations, growth_in_steps;

    /// Whether reconciliations make its error smaller, and the steps between them make it larger again.
    bool is_restored() const {
      return growth_in_reconciliations.value().value_or(0) < -0.02 && growth_in_steps.value() > 0;
    }
    void merge(const OfField& other);
  };

  double commands = 0;
  double moving_commands = 0;
  double large_errors = 0;       ///< The commands with an error that is too large for the rounding in snapshots.
  double ahead = 0, behind = 0;  ///< The moving commands whose error was one command's movement, in each direction.
  Histogram step_ratio;          ///< The predicted length of a step over its true length, if both go the same way.
  Ratio worsening_corrections;   ///< Of the clear corrections, those that moved the player away from its true place.
  Named<OfField> fields;         ///< The position comes first.

  PredictionFault fault() const;
  /// The printed fields that are wrong when the position is, or that stay wrong. The most often wrong one is first.
  std::vector<std::string> wrong_fields() const;
  bool has_steady_step_ratio() const;  ///< Whether the client always moves the same part further, or less far.
  bool has_worsening_corrections() const;
  bool has_only_small_errors() const { return fields.empty() || large_errors <= 0.02 * fields[0].second.wrong; }
  bool never_corrects() const;  ///< Whether the client reconciles, has large errors, and never moves its player.
  void merge(const PredictionClues& other);
};

/// What a real client's probes show when they are set beside its packets. It leaves out the times of outages.
struct DeliveryClues {
  struct LateRun {  ///< A time in which every command was applied long after a packet could have delivered it.
    Window applied{0, 0};
    Ratio wait_ms, link_ms;  ///< The mean time after that packet's arrival, and the mean time until it.
  };

  LateRun longest_late_run;
  double commands = 0;
  double with_own_packet = 0;  ///< The applied commands that a packet followed before the next command.
  double lost_on_link = 0;     ///< The lost commands whose first packet was dropped or overtaken.
  double lost_unsent = 0;      ///< Those that no packet followed before the next command.
  double lost_otherwise = 0;   ///< Those whose packet arrived, or whose packets are not known.
  /// Of the pauses in reconciliations that follow a dropped packet, those in which newer packets arrived unused.
  Ratio held_pauses;
  Ratio held_ms;  ///< The mean time for which such a pause lasted after the first of those packets.

  double lost() const { return lost_on_link + lost_unsent + lost_otherwise; }
  void merge(const DeliveryClues& other);
};

struct FreezeClues {  ///< How a real client's draws of moving entities stood still. It leaves out the times of outages.
  Ratio frozen;
  Ratio lone_moves;  ///< Of the draws that moved, those that came directly between two frozen ones.
  Ratio freeze_ms;   ///< The mean time for which an entity stayed in one place.

  void merge(const FreezeClues& other);
};

/// A time in which a real game kept a link busy without a pause, because it sent more than the link carries.
struct Overload {
  std::optional<std::uint32_t> client{};  ///< Empty for the host's link.
  Direction direction = Direction::kDown;
  Window sending{0, 0};  ///< From the first packet to the last.
  double wire_bytes = 0;
  double bits_per_second = 0;  ///< The link's capacity.
  double backlog_seconds = 0;  ///< The longest that a packet would have waited in a queue with no limit.
  double dropped_packets = 0;  ///< How many the link's real queue dropped.

  /// TCP keeps a full link's queue short, so a long busy time counts too.
  double severity_seconds() const { return std::max(backlog_seconds, to_seconds(length_of(sending)) / 8); }
};

struct ProbedMessage {  ///< What the `message` probes with one name add up to.
  double sent = 0;
  BothWays<double> bytes;
  BothWays<double>
      peak_bytes;  ///< The most in one second, over all players. Unlike the others, it includes the warm-up.
  BothWays<double> second_bytes;  ///< The bytes since `second_from_ns`.
  Nanos second_from_ns = -kNever;

  void add(Direction direction, Nanos now_ns, double message_bytes, bool is_measured);
  void merge(const ProbedMessage& other);
};

struct ProbedMetric {  ///< The samples of the `metric` probes with one name.
  std::string unit;
  Histogram samples;

  void merge(const ProbedMetric& other) {
    unit = other.unit;
    samples.merge(other.samples);
  }
};

}  // namespace netplay
