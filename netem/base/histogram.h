#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "netem/base/prefetch.h"

namespace netplay {

/// A distribution of samples in bounded memory. The count, minimum, mean and maximum are exact. Each power of two has
/// 64 buckets, so a percentile is within 0.8%. Magnitudes under 2^-30 count as zero in percentiles.
class Histogram {
 public:
  [[gnu::always_inline]] void add(double value, std::uint64_t times = 1) {  ///< Adds `times` equal samples.
    count_ += times;
    sum_ += value * static_cast<double>(static_cast<std::int64_t>(times));
    place(value, times);
  }
  void add_all(std::span<const double> values);
  void merge(const Histogram& other, std::uint64_t times = 1);  ///< Adds each of its samples `times` times.

  void warm_cache() const { positive_.warm_cache(); }  ///< Speeds up many calls of `add` after a long pause.

  std::uint64_t count() const { return count_; }
  double sum() const { return sum_; }
  double min() const { return min_; }  ///< The smallest sample, or infinity if there is none.
  double max() const { return max_; }  ///< The largest sample, or -infinity if there is none.
  double mean() const { return std::clamp(sum_ / static_cast<double>(count_), min_, max_); }  ///< Needs a sample.
  /// The approximate nearest-rank percentile. `fraction` is from 0 to 1, so 0.99 gives p99. It needs a sample.
  double percentile(double fraction) const;

 private:
  /// Counts magnitudes. A bucket's key is the exponent and the top six mantissa bits of the double.
  class Buckets {
   public:
    static constexpr std::int64_t kLowestKey = ((1023 - 30) << 6) - 1;  ///< The bucket for values that count as zero.
    static constexpr std::int64_t kBlock = 32;  ///< Most buckets are empty, so scans skip this many at a time.

    static std::int64_t key_of(std::uint64_t magnitude_bits) {  ///< The bucket for a non-negative double's bits.
      return std::max(static_cast<std::int64_t>(magnitude_bits >> 46U), kLowestKey);
    }
    static double middle_of(std::int64_t key);  ///< The magnitude at the middle of a bucket.

    /// Like `count`, but the key must be from `first_key()` to below `end_key()`.
    [[gnu::always_inline]] void count_within(std::int64_t key, std::uint64_t times) {
      const auto index = static_cast<std::size_t>(key - first_key_);
      const std::uint64_t sum = low_[index] + times;
      low_[index] = static_cast<std::uint16_t>(sum);
      if (sum > UINT16_MAX) [[unlikely]]
        carry(index, times);
    }
    void count(std::int64_t key, std::uint64_t times);  ///< Adds `times` samples to a bucket, creating it if needed.
    std::uint64_t at(std::int64_t key) const;           ///< The number of samples in an existing bucket.
    std::uint64_t count_in_block(std::int64_t first) const;
    void merge(const Buckets& other, std::uint64_t times);
    void warm_cache() const { load_into_cache(std::as_bytes(std::span(low_))); }
    std::int64_t first_key() const { return first_key_; }
    std::int64_t end_key() const { return first_key_ + std::ssize(low_); }  ///< One past the last bucket's key.

   private:
    bool add_block(const Buckets& other, std::int64_t first);  ///< Adds nothing, and fails, if a count would overflow.
    void cover(std::int64_t key);                              ///< Creates the bucket if needed.
    [[gnu::cold]] void carry(std::size_t index, std::uint64_t times);  ///< Adds to `high_` what `low_` overflowed.

    std::int64_t first_key_ = 0;       ///< The key of the bucket at index 0.
    std::vector<std::uint16_t> low_;   ///< Each bucket's count modulo 2^16, small so that many fit in the CPU cache.
    std::vector<std::uint64_t> high_;  ///< The high bits of each bucket's count. Empty until a count overflows.
  };

  /// Updates the buckets, minimum and maximum. Non-negative doubles sort as their bits do, so one test is enough.
  [[gnu::always_inline]] void place(double value, std::uint64_t times) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    if (bits - first_fast_bits_ < fast_span_) [[likely]]
      positive_.count_within(Buckets::key_of(bits), times);
    else
      place_extreme(value, times);
  }
  void place_extreme(double value, std::uint64_t times);  ///< Counts a negative or a new extreme in its bucket.
  void widen_fast_span(std::uint64_t first_bits);  ///< Extends the range of `fast_span_` to `first_bits` and `max_`.

  std::uint64_t count_ = 0;
  double sum_ = 0;
  std::uint64_t first_fast_bits_ = ~std::uint64_t{0};  ///< The bit pattern of the smallest non-negative sample.
  std::uint64_t fast_span_ = 0;  ///< The number of bit patterns from `first_fast_bits_` to `max_`. All have buckets.
  Buckets positive_;             ///< The samples of 0 or more.
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = -std::numeric_limits<double>::infinity();
  Buckets negative_;  ///< The magnitudes of the samples below 0.
};

}  // namespace netplay
