#pragma once

#include <filesystem>

#include "netem/os/files.h"
#include "tests/support/program.h"

namespace netplay {

/// Each game of tests/games.cmake is ./libNAME.so in the scratch folder. Only the real program starts workers, so
/// these tests go through the shell.
class OwnGameTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    for (const auto& library : std::filesystem::directory_iterator(folder_of(NETPLAY_PROGRAM) + "/tests/games"))
      std::filesystem::copy_file(library, library.path().filename());
  }

  static Json result_of(const std::string& arguments, int code = 0) {
    const Outcome outcome = shell("netplay " + arguments + " --json");
    EXPECT_EQ(outcome.code, code) << arguments << "\n" << outcome.err;
    return parse_json(outcome.out, "the output of netplay " + arguments);
  }

  /// Expects the exit code, and each of the words: on standard error after an error, and else on standard output.
  static Outcome expect_exit(int code, const std::string& arguments, const std::vector<std::string>& words = {}) {
    const Outcome outcome = shell("netplay " + arguments);
    EXPECT_EQ(outcome.code, code) << arguments << "\n" << outcome.out << outcome.err;
    for (const std::string& word : words)
      EXPECT_THAT(code > 1 ? outcome.err : outcome.out, testing::HasSubstr(word)) << arguments;
    return outcome;
  }
};

}  // namespace netplay
