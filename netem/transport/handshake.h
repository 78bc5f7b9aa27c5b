#pragma once

#include "netem/transport/wire.h"

namespace netplay {

/// Both ends of TCP's three-way handshake. Each end is named by the direction in which it sends, so the client is kUp.
class Handshake {
 public:
  /// Sends the client's SYN. `flow` is the connection's number on the route.
  Handshake(const Transport& tcp, Route& route, std::uint32_t flow, Nanos now_ns);

  /// The client's end opens when the SYN-ACK arrives, and the server's when any later packet of the client does.
  bool is_open(Direction end) const { return ends_[end].is_open; }
  bool has_timed_out() const { return has_timed_out_; }  ///< Whether the client has given up, after 127 s.
  /// The round trip that an open end measured. It is empty if that end sent its packet twice (Karn's rule).
  std::optional<Nanos> round_trip_ns(Direction end) const { return ends_[end].round_trip_ns; }

  /// Call this for every packet of the connection. Returns false if the packet belongs to the Stream instead.
  bool receive(Direction direction, Nanos now_ns, Bytes packet);
  Nanos next_wake_ns() const { return std::min(ends_.down.resend_ns, ends_.up.resend_ns); }
  void wake(Nanos now_ns);  ///< Resends a SYN or a SYN-ACK that has not been answered.

 private:
  /// A packet's only byte. The two lowest bits of a Stream's packet are always set, so it is never one of these.
  enum class Step : std::uint8_t { kSyn, kSynAck, kAck };
  struct End {
    bool is_open = false;
    int sent_count = 0;        ///< How often this end has sent its SYN or SYN-ACK.
    Nanos sent_ns = 0;         ///< When it last did.
    Nanos resend_ns = kNever;  ///< When it sends that packet again.
    std::optional<Nanos> round_trip_ns{};
  };

  void send(Direction direction, Step step, Nanos now_ns);
  void send_syn(Direction end, Nanos now_ns);  ///< Sends the end's SYN or SYN-ACK, and starts its timer.
  void open(Direction end, Nanos now_ns);

  const Transport& tcp_;
  Route& route_;
  std::uint32_t flow_;
  BothWays<End> ends_;
  bool has_timed_out_ = false;
};

}  // namespace netplay
