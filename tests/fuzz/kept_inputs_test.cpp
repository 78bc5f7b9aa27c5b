#include <filesystem>

#include "netem/os/files.h"
#include "tests/fuzz/fuzz_targets.h"
#include "tests/support/program.h"

namespace netplay {
namespace {

// Those named seed-* are good input for the fuzzer to start from. The rest each once broke their parser.
TEST(FuzzInputs, SeedsAreTakenAndNothingBreaksAParser) {
  for (const FuzzTarget& target : fuzz_targets()) {
    int seeds = 0;
    for (const auto& file :
         std::filesystem::directory_iterator(source_path("tests/fuzz/inputs/") + std::string(target.name))) {
      SCOPED_TRACE(file.path().string());
      bool taken = false;
      EXPECT_NO_THROW(taken = fuzz(target, read_file(file.path().string(), kMebibyte)));
      if (!file.path().filename().string().starts_with("seed")) continue;
      EXPECT_TRUE(taken);
      ++seeds;
    }
    EXPECT_GT(seeds, 0) << target.name;
  }
}

}  // namespace
}  // namespace netplay
