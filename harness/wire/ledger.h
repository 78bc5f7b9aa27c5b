#pragma once

#include <numeric>

#include <string>

#include "netem/base/bits.h"

namespace netplay {

/// The parts of the payload that are netplay's own. Fields and messages have labels after these.
enum class Overhead : std::uint8_t {
  kSnapshotHeader,
  kEntityIds,
  kChangeMasks,
  kInputHeader,
  kMomentDrawn,
  kStateHeader,
  kMessageHeaders,
  kFragmentHeaders,
  kResent,
  kPadding,
};
constexpr std::size_t kOverheadCount = static_cast<std::size_t>(Overhead::kPadding) + 1;

/// Every bit of payload that one direction has carried, under its label.
class Ledger {
 public:
  explicit Ledger(std::size_t labels = 0) : bits_(labels) {}

  void add(std::size_t label, std::size_t bits) { bits_[label] += bits; }
  void add(Overhead part, std::size_t bits) { add(static_cast<std::size_t>(part), bits); }
  /// Commands all hold the same fields, so they are only counted, and booked by field at the end.
  void count_commands(std::size_t count) { commands_ += count; }
  std::uint64_t commands() const { return commands_; }
  /// Books the padding of a finished packet, and gives its bytes.
  Bytes close(const BitWriter& writer) {
    add(Overhead::kPadding, 8 * writer.bytes().size() - writer.bit_count());
    return writer.bytes();
  }

  const std::vector<std::uint64_t>& bits() const { return bits_; }
  std::uint64_t total_bits() const { return std::accumulate(bits_.begin(), bits_.end(), std::uint64_t{0}); }
  /// For bits that were booked and not sent, or if negative the other way about. The labels keep their shares.
  void take_off(std::int64_t bits) {
    if (bits == 0) return;
    std::uint64_t booked = total_bits();
    std::uint64_t sent = booked - static_cast<std::uint64_t>(bits);
    for (std::uint64_t& own : bits_) {
      if (own == 0) continue;
      const double share = static_cast<double>(own) / static_cast<double>(booked);
      booked -= own;
      own = static_cast<std::uint64_t>(share * static_cast<double>(sent));
      sent -= own;
    }
    add(Overhead::kPadding, sent);
  }
  void clear() { *this = Ledger(bits_.size()); }
  void merge(const Ledger& other) {
    bits_.resize(other.bits_.size());
    for (std::size_t label = 0; label < bits_.size(); ++label) bits_[label] += other.bits_[label];
  }

 private:
  std::vector<std::uint64_t> bits_;
  std::uint64_t commands_ = 0;
};

}  // namespace netplay
