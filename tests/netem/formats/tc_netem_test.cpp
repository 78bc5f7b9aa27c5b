#include <gmock/gmock.h>

#include "netem/base/error.h"
#include "netem/formats/readers.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

TEST(TcNetem, ReadsEveryOptionInAnyOrder) {
  const ParsedNetem parsed = parse_netem(
      "limit 50 corrupt 0.5% rate 2mbit -14 48 5 reorder 25% gap 5 duplicate 1% loss random 2% "
      "distribution pareto delay 0.1s 500us");
  const LinkSettings& link = parsed.settings;
  EXPECT_EQ(link.delay_ns, 100 * kMillisecond);
  EXPECT_EQ(link.jitter_ns, 500 * kMicrosecond);
  EXPECT_EQ(link.jitter_shape, JitterShape::kPareto);
  EXPECT_EQ(link.loss.probability, 0.02);
  EXPECT_EQ(link.duplicate.probability, 0.01);
  EXPECT_EQ(link.corrupt.probability, 0.005);
  EXPECT_EQ(link.reorder.probability, 0.25);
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
    EXPECT_EQ(link.loss.probability, 0.03) << text;
  }
}

TEST(TcNetem, ReadsAScriptAsAShellWould) {
  EXPECT_EQ(
      parse_netem("tc qdisc add dev $IF root handle 1: tbf rate 1mbit\ntc qdisc add dev ${IF} parent 1:1 netem loss 3%")
          .settings.bits_per_second,
      1e6);
  EXPECT_EQ(parse_netem("tc qdisc del dev a root netem loss 3%").settings.loss.probability, 0.03);
  for (const char* text :
       {"delay 80ms # far\nloss 3% # and poor", "# at home\ndelay 80ms loss 3%;",
        "tc qdisc add dev eth0 root netem delay '80ms' loss \"3%\";",
        "tc qdisc add dev eth0 root netem delay 80ms\n  loss 3%",
        "tc qdisc add dev eth0 root netem \\\r\n> delay 80ms \\ \n loss 3%",
        "#!/bin/sh\nset -e\nIF=eth0\necho \"netem #1\" && sudo tc qdisc del dev $IF root 2>/dev/null || true\n"
        "# tc qdisc add dev $IF root netem delay 5ms\nsudo tc qdisc add dev $IF root netem delay 80ms loss 3% >log "
        "2>&1",
        "me@box:~$ tc q a dev $(ls /sys/class/net | head -1) root netem delay 80ms loss 3%",
        "/ # tc qdisc add dev eth0 root netem delay 80ms loss 3%",
        "ssh box 'tc qdisc replace dev eth0 root netem delay 80ms loss 3%'",
        "tc qdisc add dev a root netem delay 1ms duplicate 9% # base\ntc qdisc change dev a root netem delay 80ms loss "
        "3%",
        "tc qdisc add dev a root handle 1: netem delay 1ms; tc qdisc change dev a handle 1:0 netem delay 80ms loss 3%",
        "tc qdisc add dev a root tbf rate 1mbit; tc qdisc replace dev a root netem delay 80ms loss 3%",
        "tc qdisc add dev a root netem delay 1ms; tc qdisc del dev a root; tc qdisc add dev a root netem delay 80ms "
        "loss 3%",
        "tc qdisc add dev a root netem delay 80ms loss 3%; tc qdisc add dev b root netem delay 80ms loss 3%",
        "tc qdisc add dev a root netem delay 80ms loss 3%\n$ tc qdisc show dev a\n"
        "qdisc netem 8001: root refcnt 2 limit 1000 delay 80ms loss 3%",
        "$ tc -s qdisc show\nqdisc noqueue 0: dev lo root refcnt 2\n Sent 0 bytes 0 pkt (dropped 0, overlimits 0 "
        "requeues 0)\n"
        "qdisc netem 8001: dev a root refcnt 2 limit 1000 delay 80ms loss 3%\n Sent 90 bytes 1 pkt (dropped 0)\n"
        " rate 0bit 0pps backlog 0b 0p requeues 0\nqdisc fq_codel 0: dev b root refcnt 2 limit 10240p flows 1024 ecn\n"
        " Sent 0 bytes 0 pkt\n  maxpacket 0 drop_overlimit 0\nqdisc ingress ffff: dev a parent ffff:fff1 "
        "----------------"}) {
    const ParsedNetem parsed = parse_netem(text);
    EXPECT_EQ(parsed.settings.delay_ns, 80 * kMillisecond) << text;
    EXPECT_EQ(parsed.settings.loss.probability, 0.03) << text;
    EXPECT_EQ(parsed.settings.duplicate.probability + parsed.settings.bits_per_second, 0) << text;
    EXPECT_THAT(parsed.warnings, IsEmpty()) << text;
  }
}

TEST(TcNetem, TheLowestRateOnItsWayIsTheBandwidth) {
  const std::string add = "\ntc qdisc add dev a ";
  const std::string htb_class = "\ntc class add dev a ";
  const std::string tbf = " tbf rate 2mbit burst 32kbit latency 50ms";
  const std::string two_classes = htb_class + "parent 1: classid 1:1 htb rate 5mbit" + htb_class +
                                  "parent 1: classid 1:a htb rate 2mbit ceil 9mbit";
  for (const std::string& text :
       {add + "root handle 1:" + tbf + add + "parent 1:1 handle 10: netem delay 5ms 1ms",
        add + "root handle 1:0 netem delay 5ms 1ms" + add + "parent 1:1 handle 10:" + tbf,
        add + "root" + tbf + add + "root netem delay 5ms 1ms",
        add + "root handle 1: htb" + two_classes + add + "parent 1:a netem delay 5ms 1ms",
        add + "root handle 9: netem delay 5ms 1ms" + add + "parent 9:1 handle 1: htb default 0xa" + two_classes,
        add + "root handle 1: htb" + two_classes + htb_class + "parent 1:1 classid 1:2 htb rate 1mbit ceil 2mbit" +
            add + "parent 1:2 netem delay 5ms 1ms",
        add + "root handle 1: tbf rate 1mbit" + add + "parent 1: netem delay 5ms 1ms; tc qdisc change dev a root" + tbf,
        std::string(
            "qdisc htb 1: root refcnt 2 r2q 10 default 0x1\nqdisc netem 10: parent 1:1 limit 1000 delay 5ms  1ms\n"
            "class htb 1:1 root leaf 10: prio 0 rate 2Mbit ceil 2Mbit burst 1600b cburst 1600b")}) {
    const ParsedNetem parsed = parse_netem(text);
    EXPECT_EQ(parsed.settings.bits_per_second, 2e6) << text;
    EXPECT_FALSE(parsed.settings.keeps_order) << text;
    EXPECT_THAT(parsed.warnings, testing::Contains(HasSubstr("not modelled"))) << text;
  }
  const std::string shaper = add + "root handle 1:" + tbf + add + "parent 1:1 netem rate ";
  EXPECT_EQ(parse_netem(shaper + "1mbit").settings.bits_per_second, 1e6);
  EXPECT_EQ(parse_netem(shaper + "3mbit").settings.bits_per_second, 2e6);
}

TEST(TcNetem, WarnsOfWhatItLeavesOut) {
  for (const auto& [rest, word] : std::vector<std::pair<std::string, std::string>>{
           {"tc qdisc add dev b root tbf rate 1mbit", "do not pass it"},
           {"tc qdisc add dev a parent 1:2 tbf rate 1mbit", "do not pass it"},
           {"tc qdisc add dev a parent 10:1 cake bandwidth 1mbit", "only tbf and htb"},
           {"tc qdisc add dev a root handle 1: htb", "tc class show"},
           {"tc filter add dev a parent 1: u32 match ip dport 7 0xffff flowid 1:1", "filters"},
           {"tc qdisc del dev a parent 1:1", "removes"},
           {"los 5%", "passed over"}}) {
    const ParsedNetem parsed = parse_netem("tc qdisc add dev a parent 1:1 handle 10: netem delay 5ms\n" + rest);
    EXPECT_EQ(parsed.settings.delay_ns, 5 * kMillisecond) << rest;
    EXPECT_EQ(parsed.settings.bits_per_second, 0) << rest;
    EXPECT_THAT(parsed.warnings, ElementsAre(HasSubstr(word))) << rest;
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
  EXPECT_EQ(parse_netem("loss 0.5").settings.loss.probability, 0.005);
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
           {"tc qdisc add dev lo root netem delay $LAG", "'$lag' is a shell variable"},
           {"delay \"${LAG}ms\"", "shell variable"},
           {"tc qdisc del dev lo root", "no netem"},
           {"# a note", "empty"},
           {"delay 5ms\nlos 1%", "did you mean loss"},
           {"tc qdisc add dev a root netem delay 1ms; tc qdisc add dev b root netem delay 2ms",
            "dev a root and at dev b"},
           {"tc qdisc add dev a root handle 1: netem delay 1ms; tc qdisc add dev a parent 1:1 netem delay 1ms",
            "inside"},
           {"tc qdisc add dev a root handle 1: netem delay 1ms; tc qdisc add dev a parent 1:1 handle 2: htb\n"
            "tc class add dev a parent 2: classid 2:1 htb rate 1mbit; tc class add dev a parent 2: classid 2:2 htb "
            "rate 2mbit",
            "several classes"},
           {"tc qdisc add dev a parent 2: handle 1: netem; tc qdisc add dev a parent 1: handle 2: tbf", "circle"},
           {"netem delay 1ms; tc qdisc add dev lo netem loss 1%", "more than one"}}) {
    const std::string& arguments = text;
    EXPECT_THAT([&] { parse_netem(arguments); }, ThrowsMessage<InputError>(HasSubstr(word))) << text;
  }
}

}  // namespace
}  // namespace netplay
