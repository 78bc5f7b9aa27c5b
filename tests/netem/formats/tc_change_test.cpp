#include <gmock/gmock.h>

#include "netem/formats/readers.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The first options are added, and each of the others is a change.
ParsedNetem after_changes(const std::vector<std::string>& steps) {
  return parse_netem("tc qdisc add dev a root netem " + join(steps, "\ntc qdisc change dev a root netem "));
}

// The expected values in these tests follow netem_change in Linux, and netem_parse_opt in iproute2.
TEST(TcChange, KeepsTheRateCorruptionAndSlotAndResetsTheRest) {
  const std::string first =
      "delay 9ms loss gemodel 5% duplicate 2% reorder 5% gap 3 limit 7 rate 1mbit 20 corrupt 1% slot 2ms";
  const ParsedNetem parsed = after_changes({first, "delay 5ms", "limit 1000"});
  const LinkSettings& link = parsed.settings;
  EXPECT_EQ(link.bits_per_second, 1e6);
  EXPECT_EQ(link.packet_overhead_bytes, 20);
  EXPECT_EQ(link.corrupt.probability, 0.01);
  EXPECT_EQ(link.slot_max_ns, 2 * kMillisecond);
  EXPECT_EQ(link.delay_ns, 0);
  EXPECT_FALSE(link.gilbert_elliott);
  EXPECT_EQ(link.duplicate.probability + link.reorder.probability, 0);
  EXPECT_THAT(parsed.warnings, IsEmpty());

  const LinkSettings cleared = after_changes({first, "rate 0bit corrupt 0% slot 0", "delay 5ms"}).settings;
  EXPECT_EQ(cleared.bits_per_second + cleared.corrupt.probability, 0);
  EXPECT_EQ(cleared.slot_max_ns + cleared.packet_overhead_bytes, 0);
  EXPECT_EQ(cleared.queue_packets, 1000);
  EXPECT_TRUE(after_changes({"rate 1mbit", "delay 5ms 2ms"}).settings.keeps_order);
  EXPECT_EQ(after_changes({"delay $LAG rate 1mbit", "delay 5ms"}).settings.bits_per_second, 1e6);
}

TEST(TcChange, KeepsTheDistributionEvenThroughAChangeWithNoJitter) {
  const std::string first = "delay 50ms 10ms distribution pareto";
  EXPECT_EQ(after_changes({first, "delay 9ms"}).settings.jitter_ns, 0);
  EXPECT_EQ(after_changes({first, "delay 9ms", "delay 9ms 2ms"}).settings.jitter_shape, JitterShape::kPareto);
  EXPECT_EQ(after_changes({first, "delay 9ms 2ms distribution normal"}).settings.jitter_shape, JitterShape::kNormal);
  const std::string shown = first + "\nqdisc netem 8001: dev a root refcnt 2 limit 1000 delay 50ms 10ms";
  EXPECT_EQ(after_changes({shown}).settings.jitter_shape, JitterShape::kPareto);
}

TEST(TcChange, KeepsTheThreeCorrelationsOrReplacesThemTogether) {
  const auto correlations = [](const std::vector<std::string>& steps) {
    const LinkSettings link = after_changes(steps).settings;
    return std::array{link.jitter_correlation, link.loss.correlation, link.duplicate.correlation};
  };
  const std::string first = "delay 9ms 1ms 10% loss 1% 20 % duplicate 1% 30%";
  const std::string plain = "latency 5ms 2ms loss random 2% duplicate 3%";
  EXPECT_THAT(correlations({first, "limit 9", plain}), ElementsAre(0.1, 0.2, 0.3));
  EXPECT_THAT(correlations({first, "delay 5ms 2ms loss 2% 50% duplicate 3%"}), ElementsAre(0, 0.5, 0));
  EXPECT_THAT(correlations({first, plain + " corrupt 1% 5%"}), ElementsAre(0, 0, 0));
  EXPECT_THAT(correlations({first, plain + " 70%"}), ElementsAre(0.1, 0.2, 0.3));
  EXPECT_THAT(correlations({"duplicate 3% 70%"}), ElementsAre(0, 0, 0));
  EXPECT_THAT(parse_netem("duplicate 3% 70%").warnings, ElementsAre(HasSubstr("duplicate is ignored")));
  EXPECT_EQ(after_changes({first, "loss gemodel 25%"}).settings.gilbert_elliott->to_good, 0.75);
}

TEST(TcChange, OnlyTheSameQdiscKeepsAnything) {
  for (const auto& [next, rate] :
       std::vector<std::pair<std::string, double>>{{"tc qdisc replace dev a root netem", 1e6},
                                                   {"tc qdisc replace dev a root handle 1: netem", 1e6},
                                                   {"tc qdisc replace dev a root handle 2: netem", 0},
                                                   {"tc qdisc del dev a root; tc qdisc add dev a root netem", 0},
                                                   {"qdisc netem 1: dev a root limit 1000", 0}}) {
    const std::string script = "tc qdisc add dev a root handle 1: netem rate 1mbit\n" + next + " delay 5ms";
    EXPECT_EQ(parse_netem(script).settings.bits_per_second, rate) << next;
  }
}

}  // namespace
}  // namespace netplay
