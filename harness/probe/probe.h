#pragma once

#include "harness/observer/measurements.h"

namespace netplay {

inline constexpr std::string_view kProbeMarker = "@netplay";  ///< The text that marks a line of output as a probe.

/// One parsed probe: a line that a real game printed, in the format of docs/reference/probes.md. Each type uses only
/// some of the members. Ids are kept as text, so that 64-bit numbers lose no digits.
struct Probe {
  ProbeType type = ProbeType::kPredict;
  Nanos time_ns = 0;                ///< The probe's `t`, by the game's clock.
  std::string player{};             ///< The game's id of the player. It is empty for a `state` probe.
  std::int64_t command = 0;         ///< For a `predict` or `apply` probe, the command's number.
  Vec3 position{};                  ///< In metres. For a `correct` probe, the position after the correction.
  Vec3 before{};                    ///< For a `correct` probe, the position before the correction.
  std::string entity{};             ///< For a `state` or `draw` probe, the entity's id.
  std::string kind{};               ///< For a `state` probe, the kind of entity. It may be empty.
  std::optional<Nanos> shown_ns{};  ///< For a `draw` probe, the server time that the frame shows.
  std::uint64_t line_number = 0;    ///< The probe's line in the log, counted from 1.
  Nanos arrived_ns = 0;             ///< When netplay read the line, by its own clock. It is 0 for a saved log.

  /// Whether only a client prints this type of probe. False for `leave`, which either side may print.
  bool is_from_client() const {
    return type == ProbeType::kPredict || type == ProbeType::kCorrect || type == ProbeType::kDraw;
  }
};

/// Formats a probe as a game prints it: "@netplay {...}" and a newline.
inline std::string probe_line(const Json& keys) { return fmt::format("{} {}\n", kProbeMarker, write_json_line(keys)); }

}  // namespace netplay
