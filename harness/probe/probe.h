#pragma once

#include "harness/observer/measurements.h"

namespace netplay {

inline constexpr std::string_view kProbeMarker = "@netplay";  ///< The text that marks a line of output as a probe.

constexpr std::size_t kMaxProbedFields = 32;  ///< How many `fields` a game's probes may name.

/// One parsed probe: a line that a real game printed, in the format of docs/reference/probes.md. Each type uses only
/// some of the members. Ids are kept as text, so that 64-bit numbers lose no digits.
struct Probe {
  ProbeType type = ProbeType::kPredict;
  Nanos time_ns = 0;                       ///< The probe's `t`, by the game's clock.
  std::string player{};                    ///< The game's id of the player. It is empty for a `state` probe.
  std::int64_t number = 0;                 ///< The number of the command or the tick, or the depth of the rollback.
  std::string checksum{};                  ///< For a `tick` probe. It may be empty.
  Vec3 position{};                         ///< In metres. For a `correct` probe, the position after the correction.
  Vec3 before{};                           ///< For a `correct` probe, the position before the correction.
  std::string entity{};                    ///< For a `state` or `draw` probe, the entity's id.
  std::string kind{};                      ///< For a `state` probe, the kind of entity. It may be empty.
  std::optional<Nanos> shown_ns{};         ///< For a `draw` probe, the server time that the frame shows.
  std::uint64_t line_number = 0;           ///< The probe's line in the log, counted from 1.
  Nanos arrived_ns = 0;                    ///< When netplay read the line, by its own clock. It is 0 for a saved log.
  Named<std::vector<double>> fields{};     ///< For `predict` and `apply`: the player's other fields. NaN is missing.
  std::string name{};                      ///< The name of a `message` or of a `metric`.
  double amount = 0;                       ///< A message's bytes, or a metric's value.
  std::string unit{};                      ///< For a `metric` probe. It may be empty.
  Direction direction = Direction::kDown;  ///< For a `message` probe.

  /// Whether only a client or a peer prints this type of probe. Either side may print `leave`, `message` or `metric`.
  bool is_from_client() const {
    return type == ProbeType::kPredict || type == ProbeType::kCorrect || type == ProbeType::kDraw ||
           type == ProbeType::kTick || type == ProbeType::kRollback;
  }
};

/// A few mismatches among probes are normal at the start and end of a log. More than 10, and more than 5%, are not.
constexpr bool is_common_mismatch(std::uint64_t count, std::uint64_t all) { return count > 10 && 20 * count > all; }

/// Formats a probe as a game prints it: "@netplay {...}" and a newline.
inline std::string probe_line(const Json& keys) { return fmt::format("{} {}\n", kProbeMarker, write_json_line(keys)); }

}  // namespace netplay
