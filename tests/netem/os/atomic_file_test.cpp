#include <filesystem>

#include "netem/os/atomic_file.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

using AtomicFiles = ProgramTest;

TEST_F(AtomicFiles, AppearOnlyOnCommitWhereTheSystemWouldPutThem) {
  write("x/y/kept", "");
  std::filesystem::create_directory_symlink("x/y", "z");
  AtomicFile file("z/../new.txt");
  file.write("whole");
  file.finish();
  EXPECT_FALSE(std::filesystem::exists("x/new.txt"));
  file.commit();
  EXPECT_EQ(read("x/new.txt"), "whole");
  AtomicFile("x/y/kept").write("never committed");
  EXPECT_EQ(shell("ls x/y; cat x/y/kept").out, "kept\n");
}

TEST_F(AtomicFiles, KeepTheModeOfWhatTheyReplace) {
  for (const std::string mode : {"600", "666", "444"}) {
    shell("rm -f old; touch old; chmod " + mode + " old");
    AtomicFile("old").commit();
    EXPECT_EQ(shell("stat -c %a old").out, mode + "\n");
  }
}

}  // namespace

}  // namespace netplay
