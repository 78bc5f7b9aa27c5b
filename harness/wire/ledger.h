#pragma once

#include <numeric>

#include "netem/base/bits.h"

namespace netplay {

/// The parts of a payload that are protocol overhead. They are a Ledger's first labels; fields and messages follow.
enum class Overhead : std::uint8_t {
  kSnapshotHeader,
  kEntityIds,    ///< Each record's slot number, type and generation.
  kChangeMasks,  ///< The bits that say which fields follow.
  kInputHeader,
  kMomentDrawn,  ///< The moment that a shooter was viewing, for lag compensation.
  kStateHeader,  ///< The header of a player's state, under client authority.
  kMessageHeaders,
  kFragmentHeaders,
  kResent,   ///< What a reliable transport sends again.
  kPadding,  ///< The bits that fill the last byte of a packet.
};
constexpr std::size_t kOverheadCount = static_cast<std::size_t>(Overhead::kPadding) + 1;

/// Counts the payload bits sent in one direction, by label: a part of a header, a field or a type of message.
class Ledger {
 public:
  explicit Ledger(std::size_t label_count = 0) : bits_(label_count) {}

  void add(std::size_t label, std::size_t bits) { bits_[label] += bits; }
  void add(Overhead part, std::size_t bits) { add(static_cast<std::size_t>(part), bits); }
  /// Counts commands that were sent with every field. The bits of those fields are added only when the run ends.
  void count_commands(std::size_t count) { commands_ += count; }
  std::uint64_t commands() const { return commands_; }  ///< The total from `count_commands`.
  /// Counts the padding that fills a finished packet's last byte, and returns the packet.
  Bytes finish_packet(const BitWriter& writer) {
    add(Overhead::kPadding, 8 * writer.bytes().size() - writer.bit_count());
    return writer.bytes();
  }

  const std::vector<std::uint64_t>& bits() const { return bits_; }  ///< Indexed by label.
  std::uint64_t total_bits() const { return std::accumulate(bits_.begin(), bits_.end(), std::uint64_t{0}); }
  /// Subtracts bits that were counted but are still in a send buffer, from every label in proportion. If `bits` is
  /// negative, the buffer has shrunk, and they are added.
  void subtract_unsent(std::int64_t bits) {
    if (bits == 0) return;
    std::uint64_t counted = total_bits();
    std::uint64_t sent = counted - static_cast<std::uint64_t>(bits);
    for (std::uint64_t& label_bits : bits_) {
      if (label_bits == 0) continue;
      const double fraction = static_cast<double>(label_bits) / static_cast<double>(counted);
      counted -= label_bits;
      label_bits = static_cast<std::uint64_t>(fraction * static_cast<double>(sent));
      sent -= label_bits;
    }
    add(Overhead::kPadding, sent);
  }
  void clear() { *this = Ledger(bits_.size()); }
  void merge(const Ledger& other) {  ///< Adds the other ledger's bits, label by label.
    commands_ += other.commands_;
    bits_.resize(other.bits_.size());
    for (std::size_t label = 0; label < bits_.size(); ++label) bits_[label] += other.bits_[label];
  }

 private:
  std::vector<std::uint64_t> bits_;
  std::uint64_t commands_ = 0;  ///< How many commands were sent with every field, resends included.
};

}  // namespace netplay
