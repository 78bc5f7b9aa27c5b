// Keeps V8's garbage collector from moving the timers of a program on Node. Its helper threads race with the game's
// thread, it sets timers of its own, and it reads the clock so often that it looks like a spin loop.

#include <dlfcn.h>
#include <link.h>

#include <string_view>

#include "netem/os/linux/preload/preload.h"

// Node exports these for its add-ons, as v8::V8::SetFlagsFromString and v8::base::TimeTicks::Now. They are null in any
// other program.
extern "C" [[gnu::weak, gnu::visibility("default")]] void set_v8_flags(const char* flags) __asm__(
    "_ZN2v82V818SetFlagsFromStringEPKc");
extern "C" [[gnu::weak, gnu::visibility("default")]] void read_v8_clock() __asm__("_ZN2v84base9TimeTicks3NowEv");

namespace netplay {
namespace {

std::size_t v8_clock_code_bytes = 0;  ///< The length of `read_v8_clock`, or 0 if the program has none.

// Nothing is lost, since the threads share one core, and a pause to collect garbage takes no virtual time.
[[gnu::constructor]] void stop_races_in_v8(int count, char** arguments) {
  // Node 20 refuses a start-up snapshot that was built with other flags.
  const auto names_snapshot = [](std::string_view argument) { return argument.starts_with("--snapshot"); };
  if (set_v8_flags != nullptr && std::none_of(arguments, arguments + count, names_snapshot))
    set_v8_flags("--single-threaded --no-incremental-marking --no-memory-reducer");
}

[[gnu::constructor]] void find_v8_clock() {
  Dl_info library{};
  void* symbol = nullptr;
  if (read_v8_clock != nullptr) dladdr1(reinterpret_cast<void*>(read_v8_clock), &library, &symbol, RTLD_DL_SYMENT);
  if (symbol != nullptr) v8_clock_code_bytes = static_cast<const ElfW(Sym)*>(symbol)->st_size;
}

}  // namespace

bool is_v8_timing_itself(const void* caller) {
  return reinterpret_cast<std::uintptr_t>(caller) - reinterpret_cast<std::uintptr_t>(read_v8_clock) <
         v8_clock_code_bytes;
}

}  // namespace netplay
