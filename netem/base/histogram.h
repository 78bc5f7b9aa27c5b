#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace netplay {

/// A distribution in bounded memory. Count, least, mean and greatest are exact. Each power of two has 64 buckets, so
/// a percentile is within 0.8%; sizes under 2^-30 count as zero in percentiles.
class Histogram {
 public:
  [[gnu::always_inline]] void add(double value) { add(value, 1); }
  [[gnu::always_inline]] void add(double value, std::uint64_t times) {
    count_ += times;
    sum_ += value * static_cast<double>(static_cast<std::int64_t>(times));
    place(value, times);
  }
  void add_all(std::span<const double> values);
  void merge(const Histogram& other);

  std::uint64_t count() const { return count_; }
  double sum() const { return sum_; }
  // These need at least one sample.
  double min() const { return min_; }
  double max() const { return max_; }
  double mean() const { return std::clamp(sum_ / static_cast<double>(count_), min_, max_); }
  /// The least sample that at least `share` of the samples do not exceed.
  double percentile(double share) const;

 private:
  /// Counts of sizes, by their exponent and the top six bits of their mantissa, over the range that has been met.
  class Buckets {
   public:
    static constexpr std::int64_t kLowestKey = ((1023 - 30) << 6) - 1;  ///< Zero, and all that counts as zero.

    static std::int64_t key_of(std::uint64_t size_bits) {
      return std::max(static_cast<std::int64_t>(size_bits >> 46U), kLowestKey);
    }
    static double middle_of(std::int64_t key);

    /// For a key within the range.
    [[gnu::always_inline]] void count_within(std::int64_t key, std::uint64_t times) {
      const auto index = static_cast<std::size_t>(key - first_key_);
      const std::uint64_t sum = low_[index] + times;
      low_[index] = static_cast<std::uint16_t>(sum);
      if (sum > UINT16_MAX) [[unlikely]]
        carry(index, times);
    }
    void count(std::int64_t key, std::uint64_t times);
    std::uint64_t at(std::int64_t key) const;
    std::int64_t first_key() const { return first_key_; }
    std::int64_t end_key() const { return first_key_ + std::ssize(low_); }

   private:
    [[gnu::cold]] void carry(std::size_t index, std::uint64_t times);

    std::int64_t first_key_ = 0;
    // A crowd's histograms must share the cache, so the counts are narrow, and overflow into wide ones.
    std::vector<std::uint16_t> low_;
    std::vector<std::uint64_t> high_;
  };

  // Values that are not negative are in the order of their bits, so one comparison tells that a value is no new
  // extreme.
  [[gnu::always_inline]] void place(double value, std::uint64_t times) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    if (bits - first_quick_bits_ < quick_span_) [[likely]]
      positive_.count_within(Buckets::key_of(bits), times);
    else
      place_extreme(value, times);
  }
  void place_extreme(double value, std::uint64_t times);
  void widen_quick_span(std::uint64_t first_bits);

  std::uint64_t count_ = 0;
  double sum_ = 0;
  /// From the least sample that is not negative to the greatest, where the buckets are sure to be there.
  std::uint64_t first_quick_bits_ = ~std::uint64_t{0};
  std::uint64_t quick_span_ = 0;
  Buckets positive_;
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = -std::numeric_limits<double>::infinity();
  Buckets negative_;
};

}  // namespace netplay
