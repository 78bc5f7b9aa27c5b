#include <gmock/gmock.h>

#include "netem/formats/readers.h"
#include "netem/text/text.h"
#include "tests/netem/formats/ping_samples.h"

namespace netplay {
namespace {

using testing::ElementsAre;

TEST(PingText, LinuxShowsLossAsGapsAndInItsSummary) {
  const ParsedPingLog parsed =
      parse_ping_log("$ ping -O host\nPING host (192.0.2.1) 56(84) bytes of data.\n" + linux_reply(2, 0.068) +
                         "64 bytes from 192.0.2.1: icmp_seq=2 ttl=64 time=9 ms (DUP!)\nno answer yet for icmp_seq=3\n" +
                         linux_reply(4, 20) + linux_reply(3, 300) +
                         "From 192.0.2.9 icmp_seq=5 Destination Host Unreachable\n^C\n--- host ping statistics ---\n"
                         "6 packets transmitted, 3 received, +1 duplicates, 50% packet loss, time 1000ms\n"
                         "rtt min/avg/max/mdev = 0.068/106.689/300.000/136.9 ms\n$ exit\n",
                     "log");
  EXPECT_THAT(parsed.log.round_trips_ns, ElementsAre(kLostPing, 68'000, 300'000'000, 20'000'000, kLostPing, kLostPing));
  EXPECT_EQ(parsed.log.interval_ns, 200 * kMillisecond);
}

TEST(PingText, StampsGiveTheIntervalAndTheSequenceWraps) {
  const ParsedPingLog parsed =
      parse_ping_log("[100.010] " + linux_reply(65534, 10) + "[101.000] " + linux_reply(1, 250), "log");
  EXPECT_THAT(parsed.log.round_trips_ns, ElementsAre(10'000'000, kLostPing, kLostPing, 250'000'000));
  EXPECT_EQ(parsed.log.interval_ns, 250 * kMillisecond);
}

TEST(PingText, AnExcerptMayStartOutOfOrder) {
  EXPECT_EQ(parse_ping_log("Taken on 5 May:\n$ ping h\n" + linux_reply(52), "log").log.round_trips_ns.size(), 1U);
  EXPECT_THAT(parse_ping_log(linux_reply(52, 3) + linux_reply(50, 1), "log").log.round_trips_ns,
              ElementsAre(1'000'000, kLostPing, 3'000'000));
}

TEST(PingText, MacosCountsFromZeroAndRunsMayFollowEachOther) {
  const std::string run =
      "PING host (192.0.2.1): 56 data bytes\nRequest timeout for icmp_seq 0\nping: sendto: No route to host\n" +
      linux_reply(1, 12.5);
  const ParsedPingLog parsed = parse_ping_log(run + run, "log");
  EXPECT_THAT(parsed.log.round_trips_ns, ElementsAre(kLostPing, 12'500'000, kLostPing, 12'500'000));
  EXPECT_FALSE(parsed.has_interval);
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
      ElementsAre(87'000'000, kLostPing, kLostPing, 500'000));
}

TEST(PingText, OneLateStampDoesNotSetTheInterval) {
  for (int late = 1; late <= 5; ++late) {
    std::string log;
    for (int probe = 1; probe <= 5; ++probe)
      log += fmt::format("[{}.{}] ", probe, probe == late ? 8 : 0) + linux_reply(probe);
    EXPECT_EQ(parse_ping_log(log, "log").log.interval_ns, kSecond) << late;
  }
}

TEST(PingText, SecondCopiesAndCountsSoFarChangeNothing) {
  const std::string log = linux_reply(0, 1) + linux_reply(0, 2) +
                          "^\\1/1 packets, 0% loss, min/avg/ewma/max = 1.0/1.0/1.0/1.0 ms\n" + linux_reply(4, 3) +
                          linux_reply(0, 4100);
  EXPECT_THAT(parse_ping_log(log, "log").log.round_trips_ns,
              ElementsAre(1'000'000, kLostPing, kLostPing, kLostPing, 3'000'000));
}

TEST(PingText, ALastLineCutAnywhereIsRightOrLeftOut) {
  for (const auto& [first, last] : std::vector<std::pair<std::string, std::string>>{
           {linux_reply(122, 41), "[1.5] 64 bytes from 192.0.2.1: icmp_seq=123 ttl=64 time=41.0 ms"},
           {linux_reply(122, 41), "64 Bytes von 192.0.2.1: icmp_seq=123 ttl=64 Zeit=41,0 ms"},
           {"Reply from 192.0.2.1: bytes=32 time=41ms TTL=50\n", "Reply from 192.0.2.1: bytes=32 time=41ms TTL=50"},
           {"Ответ от ::1: время=41мс\n", "Ответ от 192.0.2.1: число байт=32 время=41мс TTL=50"}}) {
    for (std::size_t size = 1; size <= last.size(); ++size) {
      const std::string log = decode_text(first + last.substr(0, size), "log");
      EXPECT_THAT(parse_ping_log(log, "log").log.round_trips_ns, testing::Each(41'000'000)) << log;
    }
  }
}

TEST(PingText, MacosCountOfLateRepliesIsNoDuration) {
  const std::string summary =
      "2 packets transmitted, 2 packets received, 0.0% packet loss, 1 packets out of wait time\n";
  EXPECT_FALSE(parse_ping_log(linux_reply(0) + linux_reply(1) + summary, "log").has_interval);
}

TEST(PingText, SummariesAlonePool) {
  const auto run = [](const char* millis) {
    return fmt::format(
        "PING h (192.0.2.1) 56(84) bytes of data.\n\n--- h ping statistics ---\n"
        "11 packets transmitted, 10 received, 9% packet loss, time 5000ms\nrtt min/avg/max/mdev = {} ms\n",
        millis);
  };
  const ParsedPingLog parsed = parse_ping_log(run("30/37/50/4") + run("35/43/60/4"), "log");
  const PingSummary& both = parsed.summary.value();
  EXPECT_THAT((std::array{both.probes, both.answered, both.min_ms, both.mean_ms, both.max_ms, *both.deviation_ms}),
              ElementsAre(22, 20, 30, 40, 60, 5));
  EXPECT_EQ(parsed.log.interval_ns, 500 * kMillisecond);
}

TEST(PingText, ASummaryMayGoOnPastItsUnit) {
  for (const std::string more : {", pipe 2", ", pipe 2, ipg/ewma 10.1/30.2 ms"}) {
    const std::string log =
        "9 packets transmitted, 8 received, 11% packet loss, time 8000ms\nrtt min/avg/max/mdev = 20.1/30.5/80.5/8.0 ms";
    EXPECT_EQ(parse_ping_log(log + more + "\n", "log").summary->deviation_ms, 8);
  }
}

}  // namespace
}  // namespace netplay
