#include <gmock/gmock.h>

#include "netem/base/error.h"
#include "netem/formats/readers.h"

namespace netplay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(MahimahiTrace, PassesOverATitleAndBlankLines) {
  EXPECT_THAT(parse_capacity_trace("time_ms\n\n0\n 5 \n5\n\n9", "t").timestamps_ms, ElementsAre(0, 5, 5, 9));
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

}  // namespace
}  // namespace netplay
