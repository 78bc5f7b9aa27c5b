#pragma once

#include "harness/result/size_result.h"
#include "harness/scenario/scenario.h"

namespace netplay {

/// The input of `message_size`: a message that is sent `rate_hz` times a second to or from each of `players`.
struct MessageSizeQuery {
  Transport transport;
  Direction direction = Direction::kDown;
  std::int64_t payload_bytes = 0;  ///< The size of one message, without any headers.
  double rate_hz = 20;
  std::int64_t players = 1;                ///< How many players each send or receive it. It multiplies the bandwidth.
  std::optional<double> loss_fraction{};   ///< Packet loss, from 0 to 1. If empty, message loss is not calculated.
  std::int64_t fragment_header_bytes = 0;  ///< Added to each fragment when the game splits a message itself.
};

/// Calculates a message's packets, headers and bandwidth, without running anything.
MessageSize message_size(const MessageSizeQuery& query);
/// Calculates the sizes of a scenario's full snapshot and its other packets, and the total bandwidth.
SizeResult scenario_sizes(const Scenario& scenario);

}  // namespace netplay
