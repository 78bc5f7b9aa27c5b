#pragma once

#include "netem/base/bits.h"
#include "netem/base/ring.h"
#include "netem/base/time.h"

namespace netplay {

struct Packet {  ///< A datagram that is in flight on a simulated link.
  Nanos sent_ns = 0;
  Nanos arrives_ns = 0;
  std::uint64_t number = 0;           ///< Counts up in order of sending. A duplicate has the same number.
  std::uint32_t wire_bytes = 0;       ///< The size on the network, with all headers.
  std::uint32_t size = 0;             ///< How many bytes of `storage` the datagram fills.
  std::vector<std::uint8_t> storage;  ///< A reused buffer, which may be longer than the datagram.

  Bytes bytes() const { return {storage.data(), size}; }
};

/// A queue of packets sorted by arrival time. Most are pushed in that order and use a ring; the rest use a heap.
class PacketQueue {
 public:
  void push(Nanos sent_ns, Nanos arrives_ns, std::uint64_t number, std::uint32_t wire_bytes, Bytes bytes) {
    const bool overtakes = !in_order_.empty() && arrives_ns < in_order_.back().arrives_ns;
    if (overtakes && overtaking_count_ == overtaking_.size()) overtaking_.emplace_back();
    Packet& packet = overtakes ? overtaking_[overtaking_count_++] : in_order_.recycle_back();
    packet.sent_ns = sent_ns;
    packet.arrives_ns = arrives_ns;
    packet.number = number;
    packet.wire_bytes = wire_bytes;
    packet.size = static_cast<std::uint32_t>(bytes.size());
    if (packet.storage.size() < bytes.size()) packet.storage.resize(bytes.size() + bytes.size() / 2);
    std::copy(bytes.begin(), bytes.end(), packet.storage.begin());
    if (overtakes) std::push_heap(overtaking_.begin(), heap_end(), arrives_later);
    next_arrival_ns_ = std::min(next_arrival_ns_, arrives_ns);
  }

  std::size_t size() const { return in_order_.size() + overtaking_count_; }
  Nanos next_arrival_ns() const { return next_arrival_ns_; }  ///< kNever if the queue is empty.

  /// Removes and returns the packet that arrives first. It stays valid until the next push.
  const Packet& pop() {
    const Packet* packet = nullptr;
    if (overtaking_count_ > 0 && (in_order_.empty() || arrives_later(in_order_.front(), overtaking_.front()))) {
      std::pop_heap(overtaking_.begin(), heap_end(), arrives_later);
      packet = &overtaking_[--overtaking_count_];
    } else {
      packet = &in_order_.front();
      in_order_.pop_front();
    }
    next_arrival_ns_ = in_order_.empty() ? kNever : in_order_.front().arrives_ns;
    if (overtaking_count_ > 0) next_arrival_ns_ = std::min(next_arrival_ns_, overtaking_.front().arrives_ns);
    return *packet;
  }

 private:
  static bool arrives_later(const Packet& a, const Packet& b) {  ///< On a tie, the higher number is later.
    return a.arrives_ns != b.arrives_ns ? a.arrives_ns > b.arrives_ns : a.number > b.number;
  }
  std::vector<Packet>::iterator heap_end() {  ///< The end of the part of `overtaking_` that is in use.
    return overtaking_.begin() + static_cast<std::ptrdiff_t>(overtaking_count_);
  }

  Ring<Packet> in_order_;           ///< The packets that were pushed in order of arrival.
  std::vector<Packet> overtaking_;  ///< A heap of the packets that overtake `in_order_`, then spare entries for reuse.
  std::size_t overtaking_count_ = 0;  ///< How many entries of `overtaking_` are in the heap.
  Nanos next_arrival_ns_ = kNever;
};

}  // namespace netplay
