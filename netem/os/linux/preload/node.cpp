// Makes a program on Node repeat. V8's helper threads race with the game's thread, which changes when garbage is
// collected. The collector's own timers then wake the event loop at other times, and that moves the game's timers.

/// This is v8::V8::SetFlagsFromString, which Node exports for its add-ons. It is null in any other program.
extern "C" [[gnu::weak, gnu::visibility("default")]] void set_v8_flags(const char* flags) __asm__(
    "_ZN2v82V818SetFlagsFromStringEPKc");

namespace netplay {
namespace {

// Nothing is lost, since the threads share one core, and computing takes no virtual time.
[[gnu::constructor]] void stop_races_in_v8() {
  if (set_v8_flags != nullptr) set_v8_flags("--single-threaded --no-memory-reducer");
}

}  // namespace
}  // namespace netplay
