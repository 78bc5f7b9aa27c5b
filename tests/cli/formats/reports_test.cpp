#include "tests/support/program.h"

namespace netplay {
namespace {

using testing::HasSubstr;
using testing::Not;

class Reports : public ProgramTest {
 protected:
  /// Saves NAME.json and every other form of a run, a suite, a sweep and a comparison. Returns the names.
  static std::vector<std::string> save_each_kind() {
    write("s.json",
          R"({"name": "=1+1 </script><b id=\"x\">&é| *a* [l](u) \u001b[2J\uffff", "description": "<b id=y>\n# h",
                        "duration": 3, "repeat": 2, "expect": ["down_bandwidth.max < 1kbit/s", "view_lag.mean < 10s"]})");
    write("t.json", R"({"extends": "s.json", "name": "=2+2 <b id=t>"})");
    const std::vector<std::pair<std::string, std::string>> commands{
        {"run", "s.json"},
        {"suite", "s.json t.json --send-rate 30 --baseline run.json"},
        {"sweep", "sweep s.json --vary 'description=<b id=z>,=2' --send-rate 20,90"},
        {"compare", "compare run.json suite.json"}};
    std::vector<std::string> names;
    for (auto [name, command] : commands) {
      for (const char* ending : {".json", ".txt", ".md", ".csv", ".xml", ".html"}) command += " --out " + name + ending;
      EXPECT_EQ(netplay(command).code, 1) << command;
      names.push_back(name);
    }
    return names;
  }
};

TEST_F(Reports, ASavedResultRendersLikeAFreshOne) {
  for (const std::string& name : save_each_kind()) {
    for (const std::string ending : {".json", ".txt", ".md", ".csv", ".xml", ".html"}) {
      EXPECT_EQ(netplay("report " + name + ".json --out again" + ending).code, 0);
      EXPECT_TRUE(read("again" + ending) == read(name + ending)) << name << ending;
    }
  }
}

TEST_F(Reports, NamesStayText) {
  for (const std::string& name : save_each_kind()) {
    SCOPED_TRACE(name);
    EXPECT_THAT(read(name + ".txt"), Not(HasSubstr("\x1b")));
    EXPECT_THAT(read(name + ".html"), Not(HasSubstr("<b id=")));
    EXPECT_THAT(read(name + ".csv"), Not(has_match("(^|\n|,)\"?=")));
    const std::string markdown = shell("cmark-gfm --unsafe -e table -e autolink " + name + ".md").out;
    EXPECT_THAT(markdown, HasSubstr("=1+1 &lt;/script&gt;&lt;b id=&quot;x&quot;&gt;&amp;é| *a* [l](u)"));
    EXPECT_THAT(shell("xmllint --xpath 'string(//testsuite/@name)' " + name + ".xml").out,
                HasSubstr("=1+1 </script><b id=\"x\">&é|"));
  }
  EXPECT_EQ(shell("xmllint --xpath 'concat(count(//testcase), count(//failure), /*/@tests, /*/@failures)' run.xml").out,
            "2121\n");
}

TEST_F(Reports, TheTimelineHasARowForEachSecond) {
  const std::string csv = netplay("--duration 7s --format csv").out;
  EXPECT_EQ(std::count(csv.begin(), csv.end(), '\n'), 8);
  EXPECT_THAT(csv, HasSubstr("\ndefault,6,"));
}

TEST_F(Reports, APageStaysUnderTwoMegabytes) {
  EXPECT_THAT(netplay("--duration 2h --players 1 --tick-rate 10 --frame-rate 10 --format html").out.size(),
              testing::AllOf(testing::Gt(20'000U), testing::Lt(200'000U)));
  write("other.json", "{}");
  Json suite = json("--duration 2s starter other.json");
  const Json run = suite["results"].items()[0];
  for (int copy = 0; copy < 80; ++copy) suite.slot("results").push(run);
  write("suite.json", write_json(suite));
  const std::string page = netplay("report suite.json --format html").out;
  EXPECT_LT(page.size(), 2'000'000U);
  EXPECT_NE(page.find("not drawn"), std::string::npos);
}

}  // namespace
}  // namespace netplay
