#include "tests/support/program.h"

namespace netplay {
namespace {

// These files were saved by the first release. They must open in every later one, so never write them again.
class FormatOne : public ProgramTest {
 protected:
  static std::string saved(const std::string& name) {
    return "'" + source_path("tests/fixtures/format_1/" + name) + "'";
  }
};

/// Every value that was saved is still there. A later release may add keys.
void expect_holds_all_of(const Json& now, const Json& then, const std::string& path) {
  if (then.is_object()) {
    for (const JsonMember& member : then.members())
      expect_holds_all_of(now[member.key], member.value, path + "." + member.key);
  } else if (then.is_list()) {
    ASSERT_EQ(now.items().size(), then.items().size()) << path;
    for (std::size_t index = 0; index < then.items().size(); ++index)
      expect_holds_all_of(now.items()[index], then.items()[index], path);
  } else {
    EXPECT_EQ(now, then) << path;
  }
}

TEST_F(FormatOne, AScenarioResolvesAsItDid) {
  const Json then = parse_json(read(source_path("tests/fixtures/format_1/result.json")), "result.json");
  expect_holds_all_of(json(saved("scenario.json"))["scenario"], then["scenario"], "scenario");
  expect_holds_all_of(json(saved("result.json"))["scenario"], then["scenario"], "the result's scenario");
}

TEST_F(FormatOne, ResultsOpenWholeAndInEveryForm) {
  for (const std::string name : {"result.json", "sweep.json"}) {
    Json then = parse_json(read(source_path("tests/fixtures/format_1/" + name)), name);
    then.erase("format_version");
    expect_holds_all_of(json("report " + saved(name)), then, name);
    for (const std::string format : {"text", "markdown", "csv", "junit", "html"}) {
      const Outcome outcome = netplay("report " + saved(name) + " --format " + format);
      EXPECT_EQ(outcome.code, 0) << name << format << outcome.err;
      EXPECT_GT(outcome.out.size(), 100U) << name << format;
    }
  }
  EXPECT_TRUE(json("compare " + saved("result.json") + " " + saved("result.json"))["passed"].flag());
}

TEST_F(FormatOne, ARunLogReplays) { EXPECT_EQ(netplay("check --replay " + saved("run.replay")).code, 0); }

TEST_F(FormatOne, AFittedLinkOpens) {
  const Json then = parse_json(read(source_path("tests/fixtures/format_1/link.json")), "link.json");
  EXPECT_EQ(json("--duration 1s --link " + saved("link.json"))["scenario"]["link"]["loss"], then["link"]["loss"]);
}

}  // namespace
}  // namespace netplay
