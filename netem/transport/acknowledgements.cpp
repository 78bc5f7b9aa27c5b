#include "netem/transport/transport.h"

#include <algorithm>
#include <cmath>

namespace netplay {
namespace {

/// Follows Stream's delayed ACKs: every second segment is acknowledged at once. The others wait for data or a timer.
double delayed_acknowledgements_per_second(const ResendRules& rules, const SteadyExchange& exchange, double phase) {
  constexpr int kBatches = 1200;
  const double segments_in_batch = exchange.segments_received_per_second / exchange.batches_received_per_second;
  const double delay_seconds = to_seconds(rules.ack_delay_ns);
  double acknowledgements = 0;
  double waiting = 0;
  double waiting_since_seconds = 0;
  for (int batch = 0; batch < kBatches; ++batch) {
    const double now_seconds = batch / exchange.batches_received_per_second;
    const double next_send_seconds =
        (std::ceil(waiting_since_seconds * exchange.batches_sent_per_second - phase) + phase) /
        exchange.batches_sent_per_second;
    const double due_seconds = waiting_since_seconds + delay_seconds;
    if (waiting > 0 && std::min(due_seconds, next_send_seconds) <= now_seconds) {
      if (due_seconds < next_send_seconds) ++acknowledgements;
      waiting = 0;
    }
    waiting += std::floor((batch + 1) * segments_in_batch) - std::floor(batch * segments_in_batch);
    acknowledgements += std::floor(waiting / 2);
    waiting = std::fmod(waiting, 2);
    waiting_since_seconds = now_seconds;
  }
  return acknowledgements * exchange.batches_received_per_second / kBatches;
}

}  // namespace

double acknowledgement_bytes_per_second(const Transport& transport, const SteadyExchange& exchange) {
  const ResendRules& rules = transport.kind->resend;
  const double segments = exchange.segments_received_per_second;
  double lone = segments;
  if (segments > 0 && rules.is_tcp()) {
    constexpr int kPhases = 20;
    lone = 0;
    for (int step = 0; step < kPhases; ++step)
      lone += delayed_acknowledgements_per_second(rules, exchange, (step + 0.5) / kPhases) / kPhases;
  } else if (segments > 0 && rules.ack_delay_ns > 0) {
    // On average an acknowledgement waits half a flush interval, during which outgoing data may carry it.
    const double flush_seconds = to_seconds(rules.ack_delay_ns);
    lone = std::min(exchange.batches_received_per_second, 1 / flush_seconds) *
           std::max(0.0, 1 - exchange.batches_sent_per_second * flush_seconds / 2);
  }
  return lone * static_cast<double>(transport.base_header_bytes()) +
         segments * static_cast<double>(transport.kind->ack_framing_bytes);
}

}  // namespace netplay
