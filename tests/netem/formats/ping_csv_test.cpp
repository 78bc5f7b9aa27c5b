#include <gmock/gmock.h>

#include <map>

#include "netem/formats/readers.h"
#include "tests/netem/formats/ping_samples.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(PingCsv, AColumnOfRoundTripsIsReadAsPeopleSaveIt) {
  for (const char* log :
       {"time,rtt_ms\n0,38.5\n0.5,\n1,42\n",
        "Ping test\nExported;today\n\nTime (ms);Latency (ms)\n0;38,5\n500;\n1000;42\n;\n",
        "\"Timestamp\"\t\"pingMs\"\n1700000000000\t38.5\n1700000000500\ttimeout\n1700000001000\t42",
        "date|clock time|RTT_S|rtt_max\n1-1|23:59:59.5|0.0385|9\n1-2|00:00:00|NaN|9\n1-2|00:00:00.5|0.042|9\n",
        "rtt_us,timestamp\n\"38500,0\",2024-01-01T10:00:00.0Z\n,2024-01-01T10:00:00.5Z\n42000,2024-01-01T10:00:01.0Z\n",
        "Ping,192.0.2.1\nBy,me\ndate,rtt\n45000.5,3.85e1\n45000.500005787,\n45000.500011574,42\n",
        "time,rtt_ms\n,38.5\n0.5,\n1,42\n", "seq,t,Round-trip time\n7,0,38.5 ms\n9,1,42 ms\n"}) {
    const PingLog read = parse_ping_log(log, "log").log;
    EXPECT_THAT(read.round_trips_ns, ElementsAre(38'500'000, kLostPing, 42'000'000)) << log;
    EXPECT_EQ(read.interval_ns, 500 * kMillisecond) << log;
  }
  for (const char* log : {"My line\nms\n38,5\n\n42\n\n", "38.5\n\"\"\n42\n"})
    EXPECT_THAT(parse_ping_log(log, "log").log.round_trips_ns, ElementsAre(38'500'000, kLostPing, 42'000'000)) << log;
}

TEST(PingCsv, WhatHasTwoReadingsGetsAWarning) {
  for (const auto& [log, warning] : std::map<std::string, std::string>{
           {"t,rtt_ms\n0,140\n1,141\n2,1", "is cut short"},
           {"t,rtt_ms\n0,40\n1,0\n2,42\n", "0 counts as answered"},
           {"time,rtt_ms\n0,40\n200,41\n400,42\n", "taken as seconds"},
           {"PING a (192.0.2.1) 56(84) bytes of data.\n64 bytes from a: icmp_seq=3001 ttl=50 time=40 ms\n",
            "before number 3001"}}) {
    EXPECT_THAT(parse_ping_log(log, "log").warnings, ElementsAre(HasSubstr(warning)));
  }
  EXPECT_EQ(parse_ping_log("t,rtt_ms\n0,140\n1,141\n2,1", "log").log.round_trips_ns.size(), 2U);
  EXPECT_EQ(parse_ping_log("t,rtt_ms\n0,140\n1,141\n2,1\n", "log").log.round_trips_ns.size(), 3U);
}

}  // namespace
}  // namespace netplay
