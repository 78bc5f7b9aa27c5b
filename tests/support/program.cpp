#include "tests/support/program.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <regex>

#include "cli/program.h"
#include "harness/result/result.h"
#include "netem/os/files.h"
#include "netem/os/shell.h"
#include "netem/os/system_path.h"

namespace netplay {
namespace {

std::vector<std::string> words_of(const std::string& arguments) {
  std::vector<std::string> words;
  bool quoted = false;
  bool in_word = false;
  for (const char letter : arguments) {
    const bool separates = letter == ' ' && !quoted;
    if (!separates && !in_word) words.emplace_back();
    in_word = !separates;
    if (letter == '\'') quoted = !quoted;
    if (in_word && letter != '\'') words.back() += letter;
  }
  return words;
}

}  // namespace

void ProgramTest::SetUp() {
  folder_before_ = std::filesystem::current_path().string();
  std::filesystem::current_path(folder_.path());
}

void ProgramTest::TearDown() { std::filesystem::current_path(folder_before_); }

Outcome ProgramTest::netplay(const std::string& arguments) {
  Outcome outcome;
  const Console console{.out = [&](std::string_view text) { outcome.out += text; },
                        .err = [&](std::string_view text) { outcome.err += text; }};
  outcome.code = run_program(words_of(arguments), console);
  return outcome;
}

#ifdef _WIN32
Outcome ProgramTest::shell(const std::string& /*command*/) {
  [] { GTEST_SKIP() << "it needs bash"; }();
  // GoogleTest takes this for the end of a test that has had its say.
  throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, ""});
}
#else
Outcome ProgramTest::shell(const std::string& command) {
  setenv("TEST_COMMAND", command.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  const std::string line = "PATH=" + shell_word(folder_of(NETPLAY_PROGRAM)) + ":$PATH bash -c \"$TEST_COMMAND\"" +
                           " >.shell-out 2>.shell-err </dev/null";
  const int status = std::system(line.c_str());  // NOLINT(cert-env33-c, concurrency-mt-unsafe)
  Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".shell-out"), read(".shell-err")};
  std::filesystem::remove(".shell-out");
  std::filesystem::remove(".shell-err");
  return outcome;
}
#endif

Json ProgramTest::json(const std::string& arguments, int code) {
  const Outcome outcome = netplay(arguments + " --json");
  EXPECT_EQ(outcome.code, code) << "netplay " << arguments << "\n" << outcome.err;
  return parse_json(outcome.out, "the output of netplay " + arguments);
}

Json ProgramTest::play(const std::string& scenario, const std::string& arguments, int code) {
  write("scenario.json", scenario);
  return json("scenario.json " + arguments, code);
}

void ProgramTest::expect_refused(const std::string& arguments, const std::vector<std::string>& words) {
  const Outcome outcome = netplay(arguments);
  EXPECT_EQ(outcome.code, 2) << "netplay " << arguments << "\n" << outcome.err;
  EXPECT_EQ(outcome.out, "") << "netplay " << arguments;
  for (const std::string& word : words) EXPECT_THAT(outcome.err, testing::HasSubstr(word)) << "netplay " << arguments;
}

void ProgramTest::write(const std::string& path, const std::string& bytes) {
  make_folder(folder_of(path));
  std::ofstream(system_path(path), std::ios::binary) << bytes;
}

std::string ProgramTest::read(const std::string& path) { return read_file(path, kMaxDataFileBytes); }

Json play_to_json(const Scenario& scenario, const PlayOptions& options) { return result_json(play(scenario, options)); }

std::optional<double> figure_of_finding(const Json& result, const Json& finding) {
  const Json& part = finding.has("phase") ? result["phases"].child(finding["phase"].text()) : result;
  const Json& whose = finding.has("client") ? part["clients"].child(as_typed(finding["client"])) : part;
  const std::string& metric = finding["metric"].text();
  const Json& found = (metric.starts_with("entities.") ? whose : whose["metrics"]).at_path(metric);
  return (found.is_object() ? found["value"] : found).optional_number();
}

double figure(const Json& result, const std::string& name) {
  return result["metrics"].at_path(name.find('.') == std::string::npos ? name + ".value" : name).number();
}

Json finding_of(const Json& result, const std::string& kind) {
  for (const Json& finding : result["findings"].items())
    if (finding["kind"] == Json(kind)) return finding;
  throw std::runtime_error("there is no " + kind + " in " + write_json(result["findings"]));
}

// NOLINTNEXTLINE(readability-identifier-naming)
MATCHER_P(HasMatch, pattern, "") { return std::regex_search(arg, std::regex(pattern, std::regex::extended)); }
testing::Matcher<std::string> has_match(const std::string& pattern) { return HasMatch(pattern); }

std::string source_path(const std::string& relative) { return NETPLAY_SOURCE_DIR "/" + relative; }

// NOLINTNEXTLINE(readability-identifier-naming)
void PrintTo(const Json& value, std::ostream* out) { *out << write_json_line(value).substr(0, 2000); }

}  // namespace netplay
