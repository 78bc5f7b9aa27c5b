#pragma once

#include "harness/netcode/records.h"
#include "harness/wire/protocol.h"
#include "harness/world/peer_world.h"
#include "netem/base/ring.h"
#include "netem/base/round_trip.h"
#include "netem/transport/endpoint.h"

namespace netplay {

/// A peer's own quantized inputs, starting with the oldest that some other peer has not acknowledged.
struct OwnInputs {
  struct Input {  ///< One tick's input, as the quantized values of its fields.
    std::vector<Word> words;
    FieldMask changed = 0;  ///< The fields that differ from the previous input.
  };

  std::int64_t newest_tick() const { return first_tick + std::ssize(inputs) - 1; }

  std::int64_t first_tick = 0;  ///< The tick of `inputs[0]`.
  Ring<Input> inputs{};
};

/// One peer's end of its connection to another. Each packet repeats every input that has not been acknowledged.
class InputStream {
 public:
  InputStream(const Protocol& protocol, Endpoint& endpoint, Ledger& ledger);

  /// Sends the unacknowledged inputs. `now_ns` is true time, and `local_ns` is the time on this peer's clock.
  void send(Nanos now_ns, Nanos local_ns, const OwnInputs& own, BitWriter& writer);
  /// Reads a packet, and calls `on_input(tick, words)` for each new input, in order. It stops at a malformed part.
  void receive(Nanos local_ns, Bytes message, std::int64_t own_newest_tick,
               const std::function<void(std::int64_t, const Word*)>& on_input);

  std::int64_t received_tick() const { return received_tick_; }  ///< The other peer's newest input that we have.
  std::int64_t acknowledged_tick() const { return acknowledged_tick_; }  ///< Our newest input that the peer has.
  const RoundTrip& round_trip() const { return round_trip_; }            ///< The estimate from echoed timestamps.

  /// Adds a sample to the moving average of how many ticks this peer runs ahead of the other. Latency makes each peer
  /// seem ahead, so the sample is half the difference between the two peers' leads.
  void sample_lead(std::int64_t own_newest_tick);
  double mean_lead_ticks() const { return as_number(lead_difference_sum_) / as_number(2 * average_ticks_); }

 private:
  const Protocol& protocol_;
  const Layout& layout_ = protocol_.schema.input;
  std::int64_t average_ticks_ = protocol_.scenario.rollback.sync_average_ticks;  ///< Samples in the mean lead.
  Endpoint& endpoint_;
  Ledger& ledger_;
  std::int64_t received_tick_;                       ///< The tick of the other peer's newest input that we have.
  std::int64_t acknowledged_tick_ = received_tick_;  ///< The tick of our newest input that it has.
  std::int64_t remote_lead_ticks_ = 0;    ///< How far ahead of our inputs the other peer last said that it was.
  Ring<std::int64_t> lead_differences_;   ///< Our lead minus the other's, which is twice the true lead.
  std::int64_t lead_difference_sum_ = 0;  ///< The sum of `lead_differences_`.
  std::uint32_t received_stamp_ = 0;      ///< The timestamp in the other peer's last packet, which we echo.
  Nanos received_ns_ = 0;                 ///< When the other peer's last packet arrived, on our clock.
  RoundTrip round_trip_;
  std::vector<Word> words_;  ///< The input that was decoded last.
};

}  // namespace netplay
