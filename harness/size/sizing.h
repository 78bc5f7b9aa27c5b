#pragma once

#include "harness/result/size_result.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// One message, sent over and over.
struct SizeQuestion {
  Transport transport;
  Direction direction = Direction::kDown;
  std::int64_t payload_bytes = 0;
  double rate_hz = 20;
  std::int64_t players = 1;
  std::optional<double> loss_share{};
  /// What the game adds to each fragment when it cuts a message up itself.
  std::int64_t fragment_header_bytes = 0;
};

MessageSize size_arithmetic(const SizeQuestion& question);
/// The same for a scenario's full snapshot, with its fields, its kinds, the other packets and the totals.
SizeResult scenario_sizes(const Scenario& scenario);

}  // namespace netplay
