#pragma once

namespace netplay {

/// Asks for memory that is about to be used. g++ drops a call that it has not inlined, as one with no effect.
[[gnu::always_inline]] inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

}  // namespace netplay
