#include "netem/base/histogram.h"

#include <array>
#include <cmath>
#include <numeric>

namespace netplay {

double Histogram::Buckets::middle_of(std::int64_t key) {
  return key == kLowestKey ? 0 : std::bit_cast<double>((2 * static_cast<std::uint64_t>(key) + 1) << 45U);
}

void Histogram::Buckets::cover(std::int64_t key) {
  // The range grows with a margin of two powers of two, so that it seldom has to grow again.
  constexpr std::int64_t kMargin = 128;
  if (low_.empty()) first_key_ = key;
  if (key < first_key_ || low_.empty()) {
    const auto more = static_cast<std::size_t>(first_key_ - std::max(key - kMargin, kLowestKey));
    low_.insert(low_.begin(), more, 0);
    if (!high_.empty()) high_.insert(high_.begin(), more, 0);
    first_key_ -= static_cast<std::int64_t>(more);
  }
  const auto index = static_cast<std::size_t>(key - first_key_);
  if (index >= low_.size()) low_.resize(index + kMargin);
}

void Histogram::Buckets::count(std::int64_t key, std::uint64_t times) {
  cover(key);
  count_within(key, times);
}

void Histogram::Buckets::merge(const Buckets& other, std::uint64_t times) {
  for (std::int64_t first = other.first_key(); first < other.end_key(); first += kBlock) {
    if (other.count_in_block(first) == 0) continue;
    const std::int64_t end = std::min(first + kBlock, other.end_key());
    cover(first);
    cover(end - 1);
    if (times == 1 && end == first + kBlock && other.high_.empty() && add_block(other, first)) continue;
    for (std::int64_t key = first; key < end; ++key)
      if (const std::uint64_t count = other.at(key); count > 0) count_within(key, count * times);
  }
}

bool Histogram::Buckets::add_block(const Buckets& other, std::int64_t first) {
  std::uint16_t* const counts = &low_[static_cast<std::size_t>(first - first_key_)];
  const std::uint16_t* const more = &other.low_[static_cast<std::size_t>(first - other.first_key_)];
  std::array<std::uint16_t, kBlock> sums{};
  std::uint16_t overflows = 0;
  for (std::size_t index = 0; index < sums.size(); ++index) {
    sums[index] = static_cast<std::uint16_t>(counts[index] + more[index]);
    overflows = static_cast<std::uint16_t>(overflows + (sums[index] < more[index] ? 1 : 0));
  }
  if (overflows == 0) std::ranges::copy(sums, counts);
  return overflows == 0;
}

std::uint64_t Histogram::Buckets::count_in_block(std::int64_t first) const {
  if (high_.empty() && first + kBlock <= end_key()) {
    const std::uint16_t* const counts = &low_[static_cast<std::size_t>(first - first_key_)];
    return std::accumulate(counts, counts + kBlock, std::uint32_t{0});
  }
  std::uint64_t count = 0;
  for (std::int64_t key = first; key < std::min(first + kBlock, end_key()); ++key) count += at(key);
  return count;
}

// `times` has already been added to the 16-bit count, which wrapped. This adds what was lost.
void Histogram::Buckets::carry(std::size_t index, std::uint64_t times) {
  if (index >= high_.size()) high_.resize(low_.size());
  high_[index] += times + static_cast<std::uint16_t>(low_[index] - times) - low_[index];
}

std::uint64_t Histogram::Buckets::at(std::int64_t key) const {
  const auto index = static_cast<std::size_t>(key - first_key_);
  return low_[index] + (index < high_.size() ? high_[index] : 0);
}

void Histogram::place_extreme(double value, std::uint64_t times) {
  if (times == 0) return;
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  const auto magnitude_bits = std::bit_cast<std::uint64_t>(std::abs(value));
  (value < 0 ? negative_ : positive_).count(Buckets::key_of(magnitude_bits), times);
  if (value >= 0) widen_fast_span(magnitude_bits);
}

void Histogram::widen_fast_span(std::uint64_t first_bits) {
  first_fast_bits_ = std::min(first_fast_bits_, first_bits);
  fast_span_ = std::bit_cast<std::uint64_t>(std::abs(max_)) - first_fast_bits_ + 1;
}

void Histogram::add_all(std::span<const double> values) {
  double sum = sum_;
  for (const double value : values) {
    sum += value;
    place(value, 1);
  }
  sum_ = sum;
  count_ += values.size();
}

void Histogram::merge(const Histogram& other, std::uint64_t times) {
  if (other.count_ == 0) return;
  count_ += other.count_ * times;
  sum_ += other.sum_ * static_cast<double>(times);
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  if (other.fast_span_ > 0) widen_fast_span(other.first_fast_bits_);
  positive_.merge(other.positive_, times);
  negative_.merge(other.negative_, times);
}

double Histogram::percentile(double fraction) const {
  // The factor just under 1 keeps a product that rounds to slightly over 95 from becoming rank 96.
  const auto rank =
      static_cast<std::uint64_t>(std::max(1.0, std::ceil(fraction * static_cast<double>(count_) * (1 - 1e-14))));
  std::uint64_t seen = 0;
  for (std::int64_t key = negative_.end_key() - 1; key >= negative_.first_key(); --key) {
    seen += negative_.at(key);
    if (seen >= rank) return std::clamp(-Buckets::middle_of(key), min_, max_);
  }
  std::int64_t key = positive_.first_key();
  for (; key < positive_.end_key(); key += Buckets::kBlock) {
    const std::uint64_t count = positive_.count_in_block(key);
    if (seen + count >= rank) break;
    seen += count;
  }
  for (; key < positive_.end_key(); ++key) {
    seen += positive_.at(key);
    if (seen >= rank) return std::clamp(Buckets::middle_of(key), min_, max_);
  }
  return max_;
}

}  // namespace netplay
