#pragma once

#include <string_view>

#include "netem/base/math.h"
#include "netem/base/time.h"

namespace netplay {

/// SplitMix64's finalizer: each bit of the input reaches every bit of the output.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

constexpr std::uint64_t kGoldenGamma = 0x9e3779b97f4a7c15U;  ///< SplitMix64's increment: 2^64 / the golden ratio.

constexpr std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t index) {  ///< An independent seed for each index.
  return scramble(scramble(seed + kGoldenGamma) + index);
}

/// Derives a separate seed for each purpose, so that changing one setting does not change other random draws.
constexpr std::uint64_t derive_seed(std::uint64_t seed, std::string_view purpose, std::uint64_t index = 0) {
  for (const char letter : purpose) seed = derive_seed(seed, static_cast<unsigned char>(letter));
  return derive_seed(seed, index);
}

/// Maps 64 random bits to [0, 1).
constexpr double to_unit_interval(std::uint64_t bits) {
  return static_cast<double>(static_cast<std::int64_t>(bits >> 11U)) * 0x1p-53;
}

/// The SplitMix64 generator. Draw only once per statement: compilers order the draws within an expression differently.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}
  Random(std::uint64_t seed, std::string_view purpose, std::uint64_t index = 0)
      : state_(derive_seed(seed, purpose, index)) {}

  std::uint64_t bits() { return scramble(state_ += kGoldenGamma); }  ///< The next 64 random bits.
  double uniform() { return to_unit_interval(bits()); }              ///< In [0, 1).
  double between(double low, double high) { return low + (high - low) * uniform(); }
  bool chance(double probability) { return uniform() < probability; }  ///< True with this probability, 0 to 1.
  std::uint64_t below(std::uint64_t count) { return bits() % count; }  ///< An integer from 0 to `count` - 1.
  double exponential_with_mean(double mean) { return -mean * natural_log(1 - uniform()); }

 private:
  std::uint64_t state_;
};

}  // namespace netplay
