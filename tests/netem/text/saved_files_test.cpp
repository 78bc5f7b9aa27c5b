#include "tests/support/program.h"

namespace netplay {
namespace {

using SavedFiles = ProgramTest;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// From ASCII.
std::string as_utf16(const std::string& text, bool big_endian) {
  std::string wide = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char letter : text) wide += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  return wide;
}

std::vector<std::string> encodings_of(const std::string& text) {
  return {"\xef\xbb\xbf" + text,        replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"),
          replaced(text, "\n", "\n\n"), as_utf16(text, false),        as_utf16(text, true)};
}

TEST_F(SavedFiles, AScenarioReadsTheSameHoweverItWasSaved) {
  const std::string clean = R"({
    "name": "a // b", "players": 2, "duration": "1.5s", "send_rate": 15,
    "game": {"move_speed": "4m/s"},
    "link": {"delay": "12.5ms", "loss": "1.5%"},
    "inputs": {"on_starved": "repeat", "steering": false},
    "bots": [{"behavior": "wander"}]
  })";
  const Json expected = play(clean);
  std::vector<std::string> forms = encodings_of(clean);
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{{"\n", " // \"why\", {not}\n"},
                                                                                 {": ", ": /* , */ "},
                                                                                 {"}", ",}"},
                                                                                 {"]", ", /* last */ ]"},
                                                                                 {"send_rate", "sendRate"},
                                                                                 {"move_speed", "MoveSpeed"},
                                                                                 {"on_starved", "ON-STARVED"},
                                                                                 {"repeat", "Repeat"},
                                                                                 {"wander", "WANDER"},
                                                                                 {"15", "\"15 hz\""},
                                                                                 {": 2,", ": \"2\","},
                                                                                 {": 2,", ": 2.0,"},
                                                                                 {"false", "\"False\""},
                                                                                 {"12.5ms", "12,5 ms"},
                                                                                 {"12.5ms", "0.0125\u00a0s"},
                                                                                 {"1.5%", "1,5 %"},
                                                                                 {"\"1.5s\"", "1.5"}}) {
    forms.push_back(replaced(clean, from, to));
  }
  for (const std::string& form : forms) {
    ASSERT_NE(form, clean);
    EXPECT_EQ(play(form), expected) << form;
  }
}

TEST_F(SavedFiles, AnOldCodePageOpensAndDamagedUtf16IsNamed) {
  // 0xe9 is a small e with an acute accent in Windows-1252, and begins a longer character in UTF-8.
  const Json scenario = play("{\"name\": \"caf\xe9\", \"players\": 2, \"duration\": 1} // \xe9")["scenario"];
  EXPECT_EQ(scenario["players"], 2);
  EXPECT_EQ(scenario["name"], "caf\ufffd");
  // U+1F3AE is the pair D83C DFAE.
  const std::string start = as_utf16(R"({"duration": 1, "name": ")", true);
  const std::string end = as_utf16("\"}", true).substr(2);
  EXPECT_EQ(play(start + "\xd8\x3c\xdf\xae" + end)["scenario"]["name"], "\U0001f3ae");
  write("half.json", start + "\xd8\x3c" + end);
  expect_refused("half.json", {"half.json", "UTF-16"});
  write("unmarked.json", as_utf16("{}", false).substr(2));
  expect_refused("unmarked.json", {"unmarked.json", "byte-order mark"});
}

TEST_F(SavedFiles, WhatIsAmbiguousIsRefusedByName) {
  for (const auto& [scenario, word] :
       std::vector<std::pair<std::string, std::string>>{{R"({"tick_rate": 30, "tickRate": 60})", "tick_rate"},
                                                        {R"({"game": {"size": 9, "Size": 8}})", "Size"},
                                                        {R"({"link": {"loss": "1%", "loss": "2%"}})", "loss"},
                                                        {R"({"players": "2,5"})", "players"},
                                                        {R"({"link": {"delay": "1,000 ms"}})", "1000 or 1.000"},
                                                        {R"({"link": {"up": {"rtt": 9, "delay": 9}}})", "rtt"},
                                                        {R"({"link": {"loss": 0.1}})", "10% or 0.1%"},
                                                        {R"({"link": {"burst": 4}})", "packets"}}) {
    write("s.json", scenario);
    expect_refused("s.json", {"s.json", word});
  }
}

TEST_F(SavedFiles, LogsTracesAndRecordingsReadTheSameFromAnyPath) {
  const std::vector<std::pair<std::string, std::string>> kinds{
      {R"({"link": {"trace": "\u00e9t\u00e9 1.txt"}})", "5\n5\n12\n40\n"},
      {R"({"link": {"ping_log": "\u00e9t\u00e9 1.txt"}})",
       "64 bytes from 192.0.2.1: icmp_seq=1 ttl=64 time=41.5 ms\n64 bytes from 192.0.2.1: icmp_seq=2 ttl=64 time=90.1 "
       "ms\n"
       "64 bytes from 192.0.2.1: icmp_seq=4 ttl=64 time=60.0 ms\n"},
      {R"({"bots": [{"recording": "\u00e9t\u00e9 1.txt"}]})", "time,move_x,jump\n0,1,0\n0.5,-0.5,1\n"}};
  for (const auto& [scenario, clean] : kinds) {
    write("my cr\u00e8me/s.json", scenario);
    const auto metrics_with = [&](const std::string& bytes) {
      write("my cr\u00e8me/\u00e9t\u00e9 1.txt", bytes);
      return json("'my cr\u00e8me/s.json' --duration 4s --players 2")["metrics"];
    };
    const Json expected = metrics_with(clean);
    EXPECT_NE(expected, json("--duration 4s --players 2")["metrics"]);
    std::vector<std::string> forms = encodings_of(clean);
    forms.push_back("Saved on the train\n" + clean);
    if (clean.starts_with("time")) forms.push_back(replaced(replaced(clean, ",", ";"), ".", ","));
    for (const std::string& form : forms) EXPECT_EQ(metrics_with(form), expected) << form;
  }
}

}  // namespace
}  // namespace netplay
