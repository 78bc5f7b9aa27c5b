// libFuzzer's entry. NETPLAY_FUZZ names the target; tests/fuzz/run drives it.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/fuzz_targets.h"

namespace {

const netplay::FuzzTarget& chosen_target() {
  const char* name = std::getenv("NETPLAY_FUZZ");  // NOLINT(concurrency-mt-unsafe)
  for (const netplay::FuzzTarget& target : netplay::fuzz_targets())
    if (name != nullptr && target.name == name) return target;
  static_cast<void>(std::fputs("Set NETPLAY_FUZZ to the name of a folder in tests/fuzz/inputs.\n", stderr));
  std::_Exit(2);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const netplay::FuzzTarget& target = chosen_target();
  netplay::fuzz(target, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
