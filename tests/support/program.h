#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "harness/play/play.h"
#include "netem/os/files.h"

namespace netplay {

struct Outcome {
  int code = 0;
  std::string out;
  std::string err;
};

/// Runs the program as a user would, in a scratch folder that is the working one for the length of a test.
class ProgramTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// In this process. Spaces separate words, except inside single quotes.
  static Outcome netplay(const std::string& arguments);
  /// In a real shell, where `netplay` is the built program.
  static Outcome shell(const std::string& command);

  /// Adds --json, and expects the exit code.
  static Json json(const std::string& arguments, int code = 0);
  /// Writes the scenario to scenario.json, and plays it.
  static Json play(const std::string& scenario, const std::string& arguments = "", int code = 0);
  /// Expects exit code 2, no output, and a message with each of the words.
  static void expect_refused(const std::string& arguments, const std::vector<std::string>& words);

  static void write(const std::string& path, const std::string& bytes);
  static std::string read(const std::string& path);

 private:
  ScratchFolder folder_;
  std::string folder_before_;
};

/// Plays in this process, and gives the JSON of the result.
Json play_to_json(const Scenario& scenario, const PlayOptions& options = {});
/// "inputs_lost" or "view_lag.mean" of a result, or of one of its clients.
double figure(const Json& result, const std::string& name);
/// A result's finding of this kind. If it has none, the test fails.
Json finding_of(const Json& result, const std::string& kind);
/// The figure that a finding is about, in a result: that of its phase and its client, if it names them.
std::optional<double> figure_of_finding(const Json& result, const Json& finding);
/// For a POSIX extended expression. GoogleTest's own know no brackets on Windows.
testing::Matcher<std::string> has_match(const std::string& pattern);
/// A path in the checkout.
std::string source_path(const std::string& relative);

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
void PrintTo(const Json& value, std::ostream* out);

}  // namespace netplay
