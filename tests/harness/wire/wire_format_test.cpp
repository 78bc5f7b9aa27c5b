#if __has_include(<rapidcheck.h>)
#include <rapidcheck.h>
#endif

#include "harness/load/load.h"
#include "harness/play/play.h"
#include "harness/snapshot/replica.h"
#include "tests/support/program.h"
#include "tests/support/random_scenario.h"

namespace netplay {
namespace {

using Buffer = std::vector<std::uint8_t>;
using testing::ElementsAre;

Buffer buffer_of(const BitWriter& writer) { return {writer.bytes().begin(), writer.bytes().end()}; }

/// Packs a string of bits, first bit first, with spaces between the fields.
Buffer packed(std::string bits) {
  std::erase(bits, ' ');
  Buffer bytes((bits.size() + 7) / 8);
  for (std::size_t at = 0; at < bits.size(); ++at)
    if (bits[at] == '1') bytes[at / 8] |= static_cast<std::uint8_t>(1U << (at % 8));
  return bytes;
}

/// A number's bits, lowest first.
std::string binary(std::uint64_t value, unsigned bits) {
  std::string text;
  for (unsigned at = 0; at < bits; ++at) text += ((value >> at) & 1U) != 0 ? '1' : '0';
  return " " + text + " ";
}

TEST(GoldenBytes, BitsFillEachByteFromItsLowEnd) {
  BitWriter writer;
  writer.field(0b101, 3);
  writer.field(0x1234, 16);
  writer.gamma(0);  // 1
  writer.gamma(5);  // 00 1 01
  EXPECT_THAT(buffer_of(writer), ElementsAre(0xa5, 0x91, 0x48, 0x01));
}

TEST(GoldenBytes, SnapshotHeader) {
  SnapshotHeader header{.number = 0x01020304,
                        .age = 2,
                        .has_applied = true,
                        .applied_command = 77,
                        .queue_depth = 3,
                        .has_echo = true,
                        .echo = 0xabcde,
                        .sequence = 513,
                        .first_slot = 2,
                        .end_slot = 19};
  const std::string plain = binary(0x01020304, 32) + "0 011 1" + binary(77, 32) + "00100 1" + binary(0xabcde, 20);
  for (const auto& [shape, rest] : std::vector<std::pair<HeaderShape, std::string>>{
           {{}, ""},
           {{.split = true, .slot_bits = 5}, binary(513, 16) + "01000 11001"},
           {{.prioritized = true}, "1"}}) {
    BitWriter writer;
    header.serialize(writer, shape);
    EXPECT_EQ(buffer_of(writer), packed(plain + rest));
  }
}

TEST(GoldenBytes, ClientHeaderAndCommandRun) {
  BitWriter writer;
  ClientHeader{.stamp = 999, .ack = {.any = true, .sequence = 40000, .held = 12, .earlier = 0x81, .needs_full = true}}
      .serialize(writer, {.ack_history_bits = 8});
  CommandRun{.count = 4, .first = 70000}.serialize(writer);
  EXPECT_EQ(buffer_of(writer), packed(binary(999, 20) + "1" + binary(40000, 16) + binary(12, 16) + "10000001 1 00110" +
                                      binary(70000, 32)));
}

TEST(GoldenBytes, TheFirstSnapshotOfARun) {
  const Scenario scenario =
      load_scenario({.overrides = {{"players", "1", "test"}, {"warmup", "0", "test"}, {"duration", "1", "test"}}});
  Buffer first;
  const auto tap = [&](std::uint32_t, Direction direction, Nanos, Bytes payload, std::uint32_t) {
    if (direction == Direction::kDown && first.empty()) first.assign(payload.begin(), payload.end());
  };
  play(scenario, {.match = {.tap = tap}});
  // Full, with nothing applied or echoed, and the target depth of 2. Then slot 0, whole, in its first generation.
  const std::string header = "00" + binary(0, 32) + "1 1 0 011 0" + "010 10" + binary(1, 8);
  // At rest in the centre, each field is at the middle step of its range.
  const std::string position = binary(20000, 16) + binary(20000, 16) + binary(20000, 16);
  const std::string velocity = binary(800, 11) + binary(20000, 16) + binary(800, 11);
  const std::string rest = binary(3000, 13) + binary(3000, 13) + binary(18000, 16) + binary(1800, 12) + binary(0, 8);
  EXPECT_EQ(first, packed(header + position + velocity + rest + "1"));
}

std::vector<double> across_the_wire(const Field& field, std::vector<double> values) {
  Layout layout;
  layout.add(field.spec, true);
  std::vector<Word> words(field.word_count);
  field.quantize(values.data(), words.data());
  BitWriter writer;
  write_fields(writer, layout, layout.all_fields, words.data());
  EXPECT_EQ(writer.bit_count(), field.bits);
  BitReader reader(writer.bytes());
  std::vector<Word> received(field.word_count);
  read_fields(reader, layout, layout.all_fields, received.data());
  field.dequantize(received.data(), values.data());
  return values;
}

// Debian has no RapidCheck for MinGW.
#if __has_include(<rapidcheck.h>)

TEST(WireProperties, AnyRunOfFieldsIsReadBack) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint64_t>& draws) {
    const auto width = [](std::uint64_t draw) { return static_cast<unsigned>(draw % (kMaxWordBits + 1)); };
    const auto small = [](std::uint64_t draw) {
      return static_cast<std::uint32_t>(scramble(draw) & bit_mask(static_cast<unsigned>(draw % 27)));
    };
    BitWriter writer;
    std::size_t bits = 0;
    for (const std::uint64_t draw : draws) {
      writer.field(scramble(draw), width(draw));
      writer.gamma(small(draw));
      bits += width(draw) + gamma_bits(small(draw));
    }
    RC_ASSERT(writer.bit_count() == bits);
    const Buffer bytes = buffer_of(writer);
    BitReader reader(bytes);
    for (const std::uint64_t draw : draws) {
      RC_ASSERT(reader.read(width(draw)) == (scramble(draw) & bit_mask(width(draw))));
      RC_ASSERT(reader.read_gamma() == small(draw));
    }
    RC_ASSERT(!reader.failed());
    reader.read(8);
    RC_ASSERT(reader.failed());
  }));
}

TEST(WireProperties, AVectorComesBackWithinHalfAStep) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    Random random(seed);
    const double min = random.between(-900, 10);
    const double max = min + random.between(1, 2000);
    const double precision = std::pow(10, random.between(-5, 0));
    const Field field({.name = "v", .type = FieldType::kVec3, .min = min, .max = max, .precision = precision});
    const std::vector<double> sent{min, random.between(min, max), max};
    const std::vector<double> got = across_the_wire(field, sent);
    for (std::size_t axis = 0; axis < 3; ++axis) RC_ASSERT(std::abs(got[axis] - sent[axis]) <= precision * 0.50001);
    RC_ASSERT(across_the_wire(field, got) == got);
  }));
}

TEST(WireProperties, AQuaternionComesBackWithinItsPrecision) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    Random random(seed);
    const auto bits = static_cast<std::uint32_t>(6 + random.below(13));
    const std::vector<double> q{random.between(-1, 1), random.between(-1, 1), random.between(-1, 1),
                                random.between(-1, 1)};
    const std::vector<double> got =
        across_the_wire(Field({.name = "q", .type = FieldType::kQuaternion, .size = bits}), q);
    const double size = std::sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    const double cosine = std::abs(q[0] * got[0] + q[1] * got[1] + q[2] * got[2] + q[3] * got[3]) / size;
    // Three parts off by half a step of sqrt(2) / 2^bits, and the fourth by up to three times as much.
    RC_ASSERT(2 * std::acos(std::min(cosine, 1.0)) < 5.2 / std::ldexp(1, static_cast<int>(bits)));
  }));
}

TEST(WireProperties, BytesComeBackExactly) {
  EXPECT_TRUE(rc::check([](Buffer bytes) {
    bytes.push_back(255);
    const Field field({.name = "b", .type = FieldType::kBytes, .size = static_cast<std::uint32_t>(bytes.size())});
    const std::vector<double> values(bytes.begin(), bytes.end());
    RC_ASSERT(across_the_wire(field, values) == values);
  }));
}

#endif

TEST(Fields, TakeTheFewestBitsAndClampToTheirRange) {
  EXPECT_EQ(Field({.name = "f", .type = FieldType::kBool}).bits, 1);
  EXPECT_EQ(Field({.name = "f", .type = FieldType::kUint, .max = 255}).bits, 8);
  EXPECT_EQ(Field({.name = "f", .type = FieldType::kUint, .max = 256}).bits, 9);
  EXPECT_EQ(Field({.name = "f", .type = FieldType::kVec3, .min = -300, .max = 300, .precision = 0.02}).bits, 3 * 15);
  EXPECT_EQ(Field({.name = "f", .type = FieldType::kQuaternion}).bits, 32);
  const Field small({.name = "f", .type = FieldType::kInt, .size = 5});
  EXPECT_THAT(across_the_wire(small, {99}), ElementsAre(15));
  EXPECT_THAT(across_the_wire(small, {-99}), ElementsAre(-16));
  EXPECT_THAT(across_the_wire(small, {std::nan("")}), ElementsAre(-16));
}

DecodeResult decode_alone(const Protocol& protocol, Bytes bytes) {
  Replica replica(protocol, 0);
  BitReader reader(bytes);
  reader.skip(kPacketTypeBits);
  DecodedPart unit;
  return replica.decode(reader, unit);
}

TEST(Decoders, NoTruncatedSnapshotIsTaken) {
  const Scenario scenario = load_scenario({.overrides = {{"warmup", "0", "test"}, {"duration", "1", "test"}}});
  const Protocol protocol(scenario);
  std::vector<Buffer> sent;
  const auto tap = [&](std::uint32_t, Direction direction, Nanos, Bytes payload, std::uint32_t) {
    if (direction == Direction::kDown) sent.emplace_back(payload.begin(), payload.end());
  };
  play(scenario, {.match = {.tap = tap}});
  EXPECT_EQ(decode_alone(protocol, sent.front()), DecodeResult::kAccepted);
  EXPECT_EQ(decode_alone(protocol, sent.back()), DecodeResult::kMissingBaseline);
  for (std::size_t size = 0; size < sent.front().size(); ++size)
    EXPECT_EQ(decode_alone(protocol, Bytes(sent.front()).first(size)), DecodeResult::kMalformed) << size;
}

TEST(Decoders, ASnapshotOfRandomBytesLeavesTheReplicaInOrder) {
  Random random(3);
  int taken = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Scenario scenario = load_scenario({.scenario = "random", .document = random_scenario(seed)});
    const Protocol protocol(scenario);
    Replica replica(protocol, 0);
    for (std::uint32_t number = 0; number < 300; ++number) {
      // Most have a sound header, or the records would never be reached.
      BitWriter writer;
      if (number % 4 != 0) {
        SnapshotHeader{.number = number, .full = true, .sequence = number, .end_slot = scenario.schema.slot_count()}
            .serialize(writer, protocol.shape);
      }
      for (std::uint64_t left = random.below(120); left > 0; --left) writer.field(random.bits(), 8);
      const Buffer bytes = buffer_of(writer);
      BitReader reader(bytes);
      DecodedPart unit;
      taken += replica.decode(reader, unit) == DecodeResult::kAccepted ? 1 : 0;
      std::int64_t last_slot = -1;
      for (const RemoteEntity& entity : replica.entities())
        ASSERT_GT(entity.slot, std::exchange(last_slot, entity.slot));
      ASSERT_LT(last_slot, scenario.schema.slot_count());
    }
  }
  EXPECT_GT(taken, 1000);
}

}  // namespace
}  // namespace netplay
