#pragma once

#include "harness/metrics/figures.h"
#include "harness/scenario/event.h"

namespace netplay {

/// Why a correction happened: lost commands, a wrong replay state, an unforeseen event, or host and client code differ.
enum class Cause : std::uint8_t { kInput, kState, kWorld, kCode };
inline constexpr std::array kCauses{Cause::kInput, Cause::kState, Cause::kWorld, Cause::kCode};
constexpr auto names_of(Cause /*each*/) { return std::to_array<std::string_view>({"input", "state", "world", "code"}); }

enum class CommandFate : std::uint8_t {
  kApplied,
  kLost,       ///< The host applied a later command, and never this one.
  kQueueFull,  ///< It reached the host, whose full queue dropped it.
  kPending,    ///< The record ends before it was applied or lost.
};
constexpr auto names_of(CommandFate /*each*/) {
  return std::to_array<std::string_view>({"applied", "lost", "queue_full", "pending"});
}

enum class IncidentType : std::uint8_t { kCorrection, kRollback, kMadeUpCommand, kUnusedPackets };
constexpr auto names_of(IncidentType /*each*/) {
  return std::to_array<std::string_view>({"correction", "rollback", "made_up_command", "unused_packets"});
}

/// All that happened to one client in a short time. Times are seconds from the end of the warm-up.
struct Moment {
  struct Packet {
    Direction direction = Direction::kDown;  ///< kDown if the client receives it.
    double sent = 0;
    Number arrived{};  ///< Empty if the link dropped it.
    std::uint32_t bytes = 0;
    std::string fate{};                   ///< "delivered", or the name of a DropCause.
    std::string carries{};                ///< Such as "commands 717 to 720". Empty if that is not known.
    std::optional<std::uint32_t> peer{};  ///< Among peers, the one at the other end.

    void serialize(auto& json) {
      json("direction", direction)("sent", sent)("arrived", arrived)("bytes", bytes)("fate", fate)("carries", carries);
      json.if_any("peer", peer);
    }
  };
  struct FieldValues {  ///< One field of the player after a command. A list is empty if that side gave no value.
    std::vector<Number> predicted, actual;
    void serialize(auto& json) { json("predicted", predicted)("true", actual); }
  };
  struct Command {  ///< Among peers it is a tick, which counts as applied when it is confirmed.
    double number = 0;
    double predicted = 0;
    Number applied{};
    CommandFate fate = CommandFate::kPending;
    Number error_m{};                      ///< From the predicted position to the true one.
    std::vector<std::string> differing{};  ///< The fields that were predicted wrongly.
    std::optional<Named<FieldValues>> fields{};

    bool is_lost() const { return fate == CommandFate::kLost || fate == CommandFate::kQueueFull; }
    void serialize(auto& json) {
      json("number", number)("predicted", predicted)("applied", applied)("fate", fate)("error", error_m);
      json("differing", differing).if_any("fields", fields);
    }
  };
  struct Incident {
    IncidentType type = IncidentType::kCorrection;
    double seconds = 0;
    /// A correction's length in metres, a rollback's depth in ticks, or for how many milliseconds a real client had
    /// left newer packets unused after a loss.
    Number size{};
    std::optional<Cause> cause{};
    std::optional<bool> is_backward{};  ///< Whether a correction moved the player against its motion.

    void serialize(auto& json) {
      json("type", type)("seconds", seconds)
          .if_any("size", size)
          .if_any("cause", cause)
          .if_any("backward", is_backward);
    }
  };
  struct PlannedEvent {  ///< One of the scenario's events.
    EventType type = EventType::kLink;
    double from = 0;
    Number until{};                        ///< Empty if it lasts to the end of the run.
    std::optional<Direction> direction{};  ///< Set if it changes only one direction of a link.
    std::string subject{};                 ///< Whom it hits, if that is not this client: "the host" or "peer 2".

    bool overlaps(double begin, double end) const { return from < end && until.value_or(end) >= begin; }
    void serialize(auto& json) {
      json("type", type)("from", from)("until", until).if_any("direction", direction)("subject", subject);
    }
  };

  std::uint32_t client = 0;
  std::uint64_t seed = 0;
  double at = 0, from = 0, until = 0;
  std::vector<PlannedEvent> events{};
  std::vector<Packet> packets{};  ///< In the order in which they were sent.
  std::uint64_t packets_left_out = 0;
  std::vector<Command> commands{};
  std::vector<Incident> incidents{};

  const Incident* largest(IncidentType type) const;  ///< Null if there is none.
  const Incident* largest_correction() const { return largest(IncidentType::kCorrection); }
  /// The command that shows best what went wrong: the one at which the error behind the largest correction began, or
  /// else the one with the largest error, or else the one nearest to `at`. Null if none was applied.
  const Command* telling_command() const;

  void serialize(auto& json) {
    json("client", client)("seed", seed)("at", at)("from", from)("until", until)("events", events);
    json("packets", packets)("packets_left_out", packets_left_out)("commands", commands)("incidents", incidents);
  }
};

/// A time as a Moment holds it: in seconds, to the microsecond. Adding zero turns a negative zero into a plain one.
inline double moment_seconds(Nanos time_ns) { return std::round(as_number(time_ns) / 1e3) / 1e6 + 0.0; }
/// An event with its times counted from `origin_ns`. Its subject is set only if that is the host.
Moment::PlannedEvent planned_event(const Event& event, Nanos origin_ns);

}  // namespace netplay
