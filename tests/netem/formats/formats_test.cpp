#include <fmt/core.h>

#include "netem/base/error.h"
#include "netem/formats/readers.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr Nanos kGone = PingLog::kLost;

TEST(TcNetem, ReadsEveryOptionInAnyOrder) {
  const ParsedNetem parsed = parse_netem(
      "limit 50 corrupt 0.5% rate 2mbit -14 48 5 reorder 25% gap 5 duplicate 1% loss random 2% "
      "distribution pareto delay 0.1s 500us");
  const LinkSettings& link = parsed.settings;
  EXPECT_EQ(link.delay_ns, 100 * kMillisecond);
  EXPECT_EQ(link.jitter_ns, 500 * kMicrosecond);
  EXPECT_EQ(link.jitter_shape, JitterShape::kPareto);
  EXPECT_EQ(link.loss.share, 0.02);
  EXPECT_EQ(link.duplicate.share, 0.01);
  EXPECT_EQ(link.corrupt.share, 0.005);
  EXPECT_EQ(link.reorder.share, 0.25);
  EXPECT_EQ(link.reorder_gap, 5);
  EXPECT_EQ(link.bits_per_second, 2e6);
  EXPECT_EQ(link.packet_overhead_bytes, -14);
  EXPECT_EQ(link.cell_bytes, 48);
  EXPECT_EQ(link.cell_overhead_bytes, 5);
  EXPECT_EQ(link.queue_packets, 50);
  EXPECT_THAT(parsed.warnings, IsEmpty());
}

TEST(TcNetem, ReadsASlotButNotBesideJitter) {
  const LinkSettings link = parse_netem("slot 1ms 3ms delay 5ms").settings;
  EXPECT_EQ(link.slot_min_ns, kMillisecond);
  EXPECT_EQ(link.slot_max_ns, 3 * kMillisecond);
  EXPECT_THAT([] { parse_netem("slot 1ms delay 50ms 20ms"); },
              ThrowsMessage<InputError>(HasSubstr("slot with jitter")));
}

TEST(TcNetem, ReadsAPastedCommandOrAShownQdisc) {
  for (const char* text : {"sudo tc qdisc add dev eth0 root handle 1: netem delay 80ms loss 3%",
                           "# tc qdisc change dev eth0 root netem \\\n  delay 80ms\tloss 3% # like home",
                           "qdisc netem 8001: dev eth0 root refcnt 2 limit 1000 delay 80.0ms loss 3%"}) {
    const LinkSettings link = parse_netem(text).settings;
    EXPECT_EQ(link.delay_ns, 80 * kMillisecond) << text;
    EXPECT_EQ(link.loss.share, 0.03) << text;
  }
}

TEST(TcNetem, ChainsTakeTcsDefaults) {
  const GilbertElliott gilbert = *parse_netem("loss gemodel 25%").settings.gilbert_elliott;
  EXPECT_EQ(gilbert.to_good, 0.75);
  EXPECT_EQ(gilbert.loss_when_bad, 1);
  EXPECT_EQ(gilbert.loss_when_good, 0);
  const FourState state = *parse_netem("loss state 25%").settings.four_state;
  EXPECT_THAT((std::array{state.p31, state.p32, state.p23, state.p14}), ElementsAre(0.75, 0, 1, 0));
}

TEST(TcNetem, KeepsTcsMeaningOfEachTrapAndWarns) {
  EXPECT_EQ(parse_netem("rate 100kbps").settings.bits_per_second, 800e3);
  EXPECT_THAT(parse_netem("rate 100kbps").warnings, ElementsAre(HasSubstr("bytes")));
  EXPECT_EQ(parse_netem("loss 0.5").settings.loss.share, 0.005);
  EXPECT_THAT(parse_netem("loss 0.5").warnings, ElementsAre(HasSubstr("percent")));
  EXPECT_EQ(parse_netem("delay 100").settings.delay_ns, 100 * kMicrosecond);
  EXPECT_THAT(parse_netem("delay 100").warnings, ElementsAre(HasSubstr("100ms")));
  EXPECT_THAT(parse_netem("loss 1% 25%").warnings, ElementsAre(HasSubstr("burst")));
}

TEST(TcNetem, RefusesWhatItCannotRead) {
  for (const auto& [text, word] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"dealy 5ms", "did you mean delay"},
           {"delay", "needs a value"},
           {"delay -5ms", "-5ms"},
           {"delay 5min", "5min"},
           {"loss 101%", "101%"},
           {"reorder 5%", "needs a delay"},
           {"delay 5ms gap 3", "reorder"},
           {"delay 5ms distribution normal", "jitter"},
           {"rate 5k", "5k"},
           {"rate 1 mbit", "a space before its unit, which tc does not allow; write '1mbit'"},
           {"delay 100 ms", "write '100ms'"},
           {"delay 100ms 10 ms", "write '10ms'"},
           {"limit 1.5", "whole"},
           {"slot 5ms 1ms", "second"},
           {"slot 1ms packets 4", "modelled"},
           {"tc qdisc add dev lo root tbf", "no netem"},
           {"netem delay 1ms; tc qdisc add dev lo netem loss 1%", "more than one"}}) {
    const std::string& arguments = text;
    EXPECT_THAT([&] { parse_netem(arguments); }, ThrowsMessage<InputError>(HasSubstr(word))) << text;
  }
}

TEST(MahimahiTrace, PassesOverATitleAndBlankLines) {
  EXPECT_THAT(parse_capacity_trace("time_ms\n\n0\n 5 \n5\n\n9", "t").stamps_ms, ElementsAre(0, 5, 5, 9));
}

TEST(MahimahiTrace, NamesTheLineThatItCannotRead) {
  for (const auto& [text, word] : std::vector<std::pair<std::string, std::string>>{{"1\n\n3\n2\n", "t: line 4"},
                                                                                   {"1\nx\n", "line 2"},
                                                                                   {"0.5\n1\n", "line 1"},
                                                                                   {"-1\n1\n", "line 1"},
                                                                                   {"1\n99999999999\n", "line 2"},
                                                                                   {"words\n", "line 1"},
                                                                                   {"0\n0\n", "above 0"},
                                                                                   {"", "above 0"}}) {
    const std::string& trace = text;
    EXPECT_THAT([&] { parse_capacity_trace(trace, "t"); }, ThrowsMessage<InputError>(HasSubstr(word))) << text;
  }
}

std::string linux_reply(int sequence, double millis = 1) {
  return fmt::format("64 bytes from 192.0.2.1: icmp_seq={} ttl=64 time={} ms\n", sequence, millis);
}

TEST(PingText, LinuxShowsLossAsGapsAndInItsSummary) {
  const ParsedPingLog parsed =
      parse_ping_log("$ ping -O host\nPING host (192.0.2.1) 56(84) bytes of data.\n" + linux_reply(2, 0.068) +
                         "64 bytes from 192.0.2.1: icmp_seq=2 ttl=64 time=9 ms (DUP!)\nno answer yet for icmp_seq=3\n" +
                         linux_reply(4, 20) + linux_reply(3, 300) +
                         "From 192.0.2.9 icmp_seq=5 Destination Host Unreachable\n^C\n--- host ping statistics ---\n"
                         "6 packets transmitted, 3 received, +1 duplicates, 50% packet loss, time 1000ms\n"
                         "rtt min/avg/max/mdev = 0.068/106.689/300.000/136.9 ms\n$ exit\n",
                     "log");
  EXPECT_THAT(parsed.log.round_trips_ns, ElementsAre(kGone, 68'000, 300'000'000, 20'000'000, kGone, kGone));
  EXPECT_EQ(parsed.log.interval_ns, 200 * kMillisecond);
}

TEST(PingText, StampsGiveTheIntervalAndTheSequenceWraps) {
  const ParsedPingLog parsed =
      parse_ping_log("[100.010] " + linux_reply(65534, 10) + "[101.000] " + linux_reply(1, 250), "log");
  EXPECT_THAT(parsed.log.round_trips_ns, ElementsAre(10'000'000, kGone, kGone, 250'000'000));
  EXPECT_EQ(parsed.log.interval_ns, 250 * kMillisecond);
}

TEST(PingText, AnExcerptMayStartOutOfOrder) {
  EXPECT_THAT(parse_ping_log(linux_reply(52, 3) + linux_reply(50, 1), "log").log.round_trips_ns,
              ElementsAre(1'000'000, kGone, 3'000'000));
}

TEST(PingText, MacosCountsFromZeroAndRunsMayFollowEachOther) {
  const std::string run =
      "PING host (192.0.2.1): 56 data bytes\nRequest timeout for icmp_seq 0\nping: sendto: No route to host\n" +
      linux_reply(1, 12.5);
  const ParsedPingLog parsed = parse_ping_log(run + run, "log");
  EXPECT_THAT(parsed.log.round_trips_ns, ElementsAre(kGone, 12'500'000, kGone, 12'500'000));
  EXPECT_FALSE(parsed.states_interval);
}

TEST(PingText, WindowsHasNoSequence) {
  EXPECT_THAT(
      parse_ping_log("\nPinging 192.0.2.1 with 32 bytes of data:\nReply from 192.0.2.1: bytes=32 time=87ms TTL=51\n"
                     "Request timed out.\nReply from 192.0.2.9: Destination host unreachable.\n"
                     "Reply from ::1: time<1ms\n\nPing statistics for 192.0.2.1:\n"
                     "    Packets: Sent = 4, Received = 3, Lost = 1 (25% loss),\n"
                     "Approximate round trip times in milli-seconds:\n"
                     "    Minimum = 0ms, Maximum = 87ms, Average = 43ms\nControl-C\n^C",
                     "log")
          .log.round_trips_ns,
      ElementsAre(87'000'000, kGone, kGone, 500'000));
}

TEST(PingText, IrttHoldsNanoseconds) {
  const ParsedPingLog parsed = parse_ping_log(R"({"config": {"params": {"interval": 20000000}}, "round_trips": [
      {"lost": "false", "delay": {"rtt": 1234567}}, {"lost": "true_up", "delay": {}}, {"lost": "true", "delay": {}}]})",
                                              "log");
  EXPECT_THAT(parsed.log.round_trips_ns, ElementsAre(1'234'567, kGone, kGone));
  EXPECT_EQ(parsed.log.interval_ns, 20 * kMillisecond);
}

TEST(PingText, NamesTheLineThatItCannotRead) {
  for (const auto& [text, word] : std::vector<std::pair<std::string, std::string>>{
           {linux_reply(1) + "\nhello\n", "log: line 3"},
           {linux_reply(1) + "64 bytes from 192.0.2.1: icmp_seq=2 ttl=64 time=1", "line 2"},
           {"64 bytes from 192.0.2.1: icmp_seq=1 ttl=64 time=-1 ms\n" + linux_reply(2), "line 1"},
           {linux_reply(1) + linux_reply(1), "line 2"},
           {linux_reply(900) + linux_reply(1), "line 2"},
           {"a shopping list\n", "line 1"},
           {"", "no probes"},
           {"Request timed out.\n", "none of its 1"},
           {"{}", "round_trips"},
           {R"({"round_trips": [{"lost": "false"}]})", "round_trips[0]"},
           {"\x1f\x8b", "gunzip"}}) {
    const std::string& log = text;
    EXPECT_THAT([&] { parse_ping_log(log, "log"); }, ThrowsMessage<InputError>(HasSubstr(word))) << text;
  }
}

}  // namespace
}  // namespace netplay
