#include <gmock/gmock.h>

#include "netem/base/error.h"
#include "netem/formats/readers.h"
#include "tests/netem/formats/ping_samples.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(PingText, IrttHoldsNanoseconds) {
  const ParsedPingLog parsed = parse_ping_log(R"({"config": {"params": {"interval": 20000000}}, "round_trips": [
      {"lost": "false", "delay": {"rtt": 1234567}}, {"lost": "true_up", "delay": {}}, {"lost": "true", "delay": {}}]})",
                                              "log");
  EXPECT_THAT(parsed.log.round_trips_ns, ElementsAre(1'234'567, kLostPing, kLostPing));
  EXPECT_EQ(parsed.log.interval_ns, 20 * kMillisecond);
}

TEST(PingText, NamesTheLineThatItCannotRead) {
  for (const auto& [text, word] : std::vector<std::pair<std::string, std::string>>{
           {linux_reply(1) + "\nhello\n" + linux_reply(2), "log: line 3"},
           {linux_reply(1) + "64 bytes from 192.0.2.1: icmp_seq=2 ttl=64 time=1\n" + linux_reply(3), "line 2"},
           {"64 bytes from 192.0.2.1: icmp_seq=1 ttl=64 time=-1 ms\n" + linux_reply(2), "line 1"},
           {linux_reply(1) + linux_reply(9) + linux_reply(1), "line 3"},
           {linux_reply(900) + linux_reply(1), "line 2"},
           {"a shopping list\n", "line 1"},
           {"a,b\n1,2\n", "irtt's JSON, or a CSV"},
           {"rtt_a,rtt_b\n1,2\n", "'rtt_a' and 'rtt_b'"},
           {"time,rtt\n0,fast\n1,1\n", "line 2: 'fast'"},
           {"time,rtt\n0,1\n1,2,5\n", "decimal comma"},
           {"time,rtt\n0,1\nmean,1\n", "'mean' is not a time"},
           {"host,rtt\na,1\nb,2\n", "'b' as well as 'a'"},
           {"1\n2\n2\n3\n5\n8\n", "Mahimahi"},
           {"9 packets transmitted, 8 received, 11% packet loss\n", "min/avg/max"},
           {"9 packets transmitted, 0 received, 100% packet loss\n", "none of its 9"},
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
