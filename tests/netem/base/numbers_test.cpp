#include <gmock/gmock.h>

#include <cmath>
#include <cstdio>

#include "netem/base/error.h"
#include "netem/base/histogram.h"
#include "netem/base/math.h"
#include "netem/base/random.h"
#include "netem/base/ring.h"
#include "netem/base/round_trip.h"
#include "netem/base/serial.h"
#include "netem/text/quantity.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

TEST(OwnMath, AgreesWithLibm) {
  Random random(5);
  for (int draw = 0; draw < 20'000; ++draw) {
    const double x = random.between(-300, 300);
    const double y = random.between(-300, 300);
    ASSERT_NEAR(sine_cosine(x).sine, std::sin(x), 1e-11) << x;
    ASSERT_NEAR(sine_cosine(x).cosine, std::cos(x), 1e-11) << x;
    ASSERT_NEAR(arc_tangent(y, x), std::atan2(y, x), 1e-11) << y << " " << x;
    ASSERT_NEAR(exponential(x) / std::exp(x), 1, 1e-11) << x;
    ASSERT_NEAR(natural_log(std::exp(x)), x, 1e-11) << x;
  }
}

TEST(OwnMath, HandlesTheAxesAndTheExtremes) {
  for (const double y : {-1.0, 0.0, 1.0})
    for (const double x : {-1.0, 0.0, 1.0}) EXPECT_NEAR(arc_tangent(y, x), std::atan2(y, x), 1e-12) << y << " " << x;
  EXPECT_NEAR(exponential(-1e9), 0, 1e-300);
  EXPECT_NEAR(natural_log(1), 0, 1e-15);
}

TEST(OwnMath, TheNormalQuantileInvertsErfc) {
  for (int tenths = -40; tenths <= 40; ++tenths) {
    const double z = tenths / 10.0;
    EXPECT_NEAR(normal_quantile(std::erfc(-z / std::sqrt(2.0)) / 2), z, 5e-4);
  }
}

TEST(SeededRandom, IsSplitMix64) {
  // The published first outputs for the seed 1234567.
  Random random(1234567);
  EXPECT_EQ(random.bits(), 6457827717110365317U);
  EXPECT_EQ(random.bits(), 3203168211198807973U);
}

TEST(Histograms, PercentilesAreWithinOnePercentAndTheRestIsExact) {
  Random random(9);
  for (const int count : {1, 2, 7, 101, 9001}) {
    for (const double negative_share : {0.0, 0.7}) {
      std::array<Histogram, 2> halves;
      std::vector<double> samples;
      double sum = 0;
      for (int index = 0; index < count; ++index) {
        const double size = std::exp(random.between(-12, 12));
        sum += samples.emplace_back(random.chance(negative_share) ? -size : size);
        halves[random.below(2)].add(samples.back());
      }
      Histogram& all = halves[0];
      all.merge(halves[1]);
      std::ranges::sort(samples);
      EXPECT_EQ(all.count(), count);
      EXPECT_EQ(all.min(), samples.front());
      EXPECT_EQ(all.max(), samples.back());
      EXPECT_NEAR(all.mean(), sum / count, 1e-7);
      for (const double share : {0.01, 0.5, 0.95, 0.99}) {
        const double exact = samples[static_cast<std::size_t>(std::ceil(share * count)) - 1];
        EXPECT_NEAR(all.percentile(share), exact, std::abs(exact) / 100) << share << " of " << count;
      }
    }
  }
}

TEST(Significant, RoundsAsPrintfDoes) {
  Random random(1);
  for (int draw = 0; draw < 20'000; ++draw) {
    // Short decimals that end in 5 are nearly ties.
    const double mantissa = draw % 2 == 0 ? random.between(-10, 10) : std::round(random.between(0, 2e4)) * 0.0005;
    const double value = mantissa * std::pow(10.0, draw % 61 - 30);
    for (const int digits : {1, 3, 4, 9, 12}) {
      std::array<char, 40> text{};
      ASSERT_GT(std::snprintf(text.data(), text.size(), "%.*e", digits - 1, value), 0);
      ASSERT_EQ(significant(value, digits), std::strtod(text.data(), nullptr)) << text.data();
    }
  }
}

TEST(Histograms, MergingKeepsCountsThatOutgrowSixteenBits) {
  Histogram part;
  part.add(1, 30'000);
  part.add(1000, 10'000);
  Histogram all;
  for (int merges = 0; merges < 10; ++merges) all.merge(part);
  EXPECT_NEAR(all.percentile(0.75), 1, 0.01);
  EXPECT_NEAR(all.percentile(0.7501), 1000, 10);
}

TEST(Names, AreTheSameWhateverTheirCaseAndSeparators) {
  for (const char* name : {"tick_rate", "TickRate", "_tick - rate_"})
    EXPECT_TRUE(same_name(name, "Tick-Rate") && same_name("tickrate ", name)) << name;
  for (const char* name : {"tick", "tick_rates", "", "_", "tock_rate"})
    EXPECT_FALSE(same_name(name, "tick_rate") || same_name("tick_rate", name)) << name;
}

TEST(Histograms, ZerosStayZero) {
  Histogram histogram;
  histogram.add(0, 98);
  histogram.add(4, 2);
  EXPECT_EQ(histogram.percentile(0.95), 0);
  EXPECT_NEAR(histogram.percentile(0.99), 4, 0.04);
}

TEST(Counters, AreReadBackAcrossTheWrap) {
  for (const unsigned bits : {8U, 16U, 32U}) {
    const std::int64_t span = std::int64_t{1} << bits;
    for (const std::int64_t nearby : {std::int64_t{0}, span - 1, span, 5 * span + 3}) {
      for (const std::int64_t ahead : {-span / 2, std::int64_t{-1}, std::int64_t{0}, std::int64_t{1}, span / 2 - 1})
        EXPECT_EQ(unwrap(low_bits(nearby + ahead, bits), bits, nearby), nearby + ahead);
      EXPECT_EQ(unwrap_back(low_bits(nearby, bits), bits, nearby), nearby);
      EXPECT_EQ(unwrap_back(low_bits(nearby + 1, bits), bits, nearby), nearby + 1 - span);
    }
  }
}

TEST(RoundTrips, FollowRfc6298) {
  RoundTrip round_trip;
  round_trip.add(80 * kMillisecond);
  EXPECT_EQ(round_trip.timeout_ns(0), (80 + 4 * 40) * kMillisecond);
  round_trip.add(160 * kMillisecond);
  EXPECT_EQ(round_trip.smoothed_ns(), 90 * kMillisecond);
  EXPECT_EQ(round_trip.timeout_ns(0), (90 + 4 * 50) * kMillisecond);
}

TEST(Rings, KeepTheirOrderAsTheyWrapAndGrow) {
  Ring<int> ring;
  int next_out = 0;
  for (int next_in = 0; next_in < 200; ++next_in) {
    ring.push_back(next_in);
    if (next_in % 3 != 0) continue;
    ASSERT_EQ(ring.front(), next_out++);
    ring.pop_front();
  }
  ASSERT_EQ(ring.size(), 200 - next_out);
  for (std::size_t index = 0; index < ring.size(); ++index) EXPECT_EQ(ring[index], next_out++);
}

TEST(Quantities, EachSpellingHasItsValueAndIsWrittenBack) {
  using enum Dimension;
  for (const auto& [text, dimension, value] :
       std::vector<std::tuple<const char*, Dimension, double>>{{"70ms", kMilliseconds, 70},
                                                               {"70 ms", kMilliseconds, 70},
                                                               {"0.07s", kMilliseconds, 70},
                                                               {"250us", kMilliseconds, 0.25},
                                                               {"70", kMilliseconds, 70},
                                                               {"70", kSeconds, 70},
                                                               {"3min", kSeconds, 180},
                                                               {"2h", kSeconds, 7200},
                                                               {"7 %", kPercent, 7},
                                                               {"0,25%", kPercent, 0.25},
                                                               {"7", kPercent, 7},
                                                               {"0", kPercent, 0},
                                                               {"144Hz", kHertz, 144},
                                                               {"7cm", kMetres, 0.07},
                                                               {"3mm", kMetres, 0.003},
                                                               {"8m/s", kMetresPerSecond, 8},
                                                               {"1.3kB", kBytes, 1300},
                                                               {"3KiB", kBytes, 3072},
                                                               {"96kbit", kBitsPerSecond, 96e3},
                                                               {"96kbps", kBitsPerSecond, 96e3},
                                                               {"3Mbit/s", kBitsPerSecond, 3e6},
                                                               {"12kB/s", kBitsPerSecond, 96e3}}) {
    EXPECT_EQ(parse_quantity(text, dimension), value) << text;
    EXPECT_EQ(parse_quantity(format_quantity(value, dimension), dimension), value) << text;
  }
}

TEST(Quantities, WhatIsAmbiguousOrWrongIsRefusedWithWhatWouldBeRight) {
  using enum Dimension;
  for (const auto& [text, dimension, words] :
       std::vector<std::tuple<std::string, Dimension, const char*>>{{"0.07", kPercent, "7% or 0.07%"},
                                                                    {"1", kPercent, "100% or 1%"},
                                                                    {"1,200", kBytes, "1200 or 1.200"},
                                                                    {"9600", kBitsPerSecond, "kbit/s"},
                                                                    {"5m", kSeconds, "2min"},
                                                                    {"", kHertz, "60Hz"},
                                                                    {"nan", kNumber, "number"},
                                                                    {"1e999", kNumber, "number"},
                                                                    {"1.2.3", kNumber, "number"}}) {
    EXPECT_THAT([&] { parse_quantity(text, dimension); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(words)));
  }
}

}  // namespace
}  // namespace netplay
