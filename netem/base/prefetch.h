#pragma once

#include <cstddef>
#include <span>

namespace netplay {

/// Reads memory into the cache, without waiting for it. It is a real load, because a CPU drops prefetch
/// instructions when many are waiting.
[[gnu::always_inline]] inline void load_into_cache(const void* address) {
  [[maybe_unused]] const std::byte loaded = *static_cast<const volatile std::byte*>(address);
}

inline void load_into_cache(std::span<const std::byte> bytes) {
  constexpr std::size_t kCacheLineBytes = 64;
  for (std::size_t offset = 0; offset < bytes.size(); offset += kCacheLineBytes) load_into_cache(&bytes[offset]);
}

}  // namespace netplay
