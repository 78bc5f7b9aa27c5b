#pragma once

#include <cstddef>
#include <span>

namespace netplay {

/// Starts loading memory into the cache. It must be inlined, or g++ removes the call as having no effect.
[[gnu::always_inline]] inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

/// Reads a whole array into the cache. It uses real loads, because a CPU drops prefetches when many are waiting.
inline void load_into_cache(std::span<const std::byte> bytes) {
  constexpr std::size_t kCacheLineBytes = 64;
  for (std::size_t offset = 0; offset < bytes.size(); offset += kCacheLineBytes) [[maybe_unused]]
    const std::byte loaded = *static_cast<const volatile std::byte*>(&bytes[offset]);
}

}  // namespace netplay
