#pragma once

namespace netplay {

/// Starts loading memory into the cache. It must be inlined, or g++ removes the call as having no effect.
[[gnu::always_inline]] inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

}  // namespace netplay
