#pragma once

#include "netem/transport/fragments.h"
#include "netem/transport/sequencer.h"
#include "netem/transport/stream.h"

namespace netplay {

/// One end of a connection. It sends and receives whole messages, and fragments or resends them as the transport would.
class Endpoint {
 public:
  Endpoint(const Transport& transport, Direction sends, Wire& wire)  ///< `sends` is the direction that `wire` goes in.
      : transport_(transport), wire_(wire), fragments_(transport), stream_(transport, sends, wire) {}

  /// False while the transport is backed up. The caller should then skip what it would have sent.
  bool has_room(Nanos now_ns) const { return stream_.has_room() && wire_.has_room(now_ns); }

  /// Sends one message: whole, in fragments or through the reliable stream. `cargo` says what is in it.
  Sent send(Nanos now_ns, Bytes message, const Cargo& cargo = {}) {
    const auto size = static_cast<std::int64_t>(message.size());
    if (transport_.resends(size)) {
      sequencer_.note_reliable_sent();
      return stream_.send(now_ns, message, cargo);
    }
    wire_.label(cargo);
    if (size <= transport_.max_payload_bytes) {
      const Bytes datagram = transport_.kind->sequenced ? sequencer_.wrap(wire_, message) : message;
      return {.arrives = wire_.put(now_ns, datagram, message.size(), transport_.packet_framing_bytes(size, false))};
    }
    ensure(transport_.kind->above_limit != AboveLimit::kRefused, "no message is over a limit that refuses it");
    return fragments_.send(wire_, now_ns, message);
  }

  /// Calls `on_message` with each message that the datagram completes.
  void receive(Nanos now_ns, Bytes datagram, const auto& on_message) {
    if (!is_control(datagram)) {
      on_message(datagram);
      return;
    }
    const auto tag = static_cast<ControlTag>(datagram[0] & bit_mask(kControlTagBits));
    if (tag == ControlTag::kFragment) {
      if (const std::optional<Bytes> message = fragments_.receive(now_ns, datagram)) on_message(*message);
    } else if (tag == ControlTag::kSequenced) {
      sequencer_.receive(datagram, on_message);
    } else {
      stream_.receive(now_ns, datagram);
      while (const std::optional<Bytes> message = stream_.take_message()) {
        on_message(*message);
        sequencer_.note_reliable_delivered(on_message);
      }
    }
  }

  Nanos next_wake_ns() const { return stream_.next_wake_ns(); }  ///< When `wake` is next due, or kNever.
  void wake(Nanos now_ns) { stream_.wake(now_ns); }              ///< Sends the retransmissions and ACKs that are due.

 private:
  const Transport& transport_;
  Wire& wire_;
  Fragments fragments_;  ///< Splits and reassembles the unreliable messages that exceed one packet.
  Sequencer sequencer_;  ///< Keeps unreliable messages in order, for a sequenced transport such as ENet.
  Stream stream_;        ///< Carries the messages that the transport sends reliably.
};

}  // namespace netplay
