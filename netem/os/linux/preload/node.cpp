// Makes a program on Node repeat. V8's helper threads race with the game's thread, which changes when garbage is
// collected. The collector also sets timers and works to time budgets, and both of those move the game's own timers.

#include <algorithm>
#include <string_view>

/// This is v8::V8::SetFlagsFromString, which Node exports for its add-ons. It is null in any other program.
extern "C" [[gnu::weak, gnu::visibility("default")]] void set_v8_flags(const char* flags) __asm__(
    "_ZN2v82V818SetFlagsFromStringEPKc");

namespace netplay {
namespace {

// Nothing is lost, since the threads share one core, and a pause to collect garbage takes no virtual time.
[[gnu::constructor]] void stop_races_in_v8(int count, char** arguments) {
  // Node 20 refuses a start-up snapshot that was built with other flags.
  const auto names_snapshot = [](std::string_view argument) { return argument.starts_with("--snapshot-blob"); };
  if (set_v8_flags != nullptr && std::none_of(arguments, arguments + count, names_snapshot))
    set_v8_flags("--single-threaded --no-incremental-marking --no-memory-reducer");
}

}  // namespace
}  // namespace netplay
