#pragma once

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
