#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>
#include <vector>

#include "netem/base/prefetch.h"

namespace netplay {

/// Hands out many small arrays from a few blocks, and frees them only all at once. They then lie side by side, so the
/// CPU can load them as one stream, which is far quicker than one cache miss after another.
class MemoryPool {
 public:
  template <typename Item>
  Item* make(std::size_t count, const Item& value = {}) {
    static_assert(std::is_trivially_destructible_v<Item> && sizeof(Item) % alignof(std::uint64_t) == 0);
    const std::size_t bytes = count * sizeof(Item);
    if (blocks_.empty() || blocks_.back().size() + bytes > blocks_.back().capacity())
      blocks_.emplace_back().reserve(std::max({bytes, kMinBlockBytes, total_bytes_ / 2}));
    std::vector<std::byte>& block = blocks_.back();
    block.resize(block.size() + bytes);
    total_bytes_ += bytes;
    auto* const items = reinterpret_cast<Item*>(block.data() + block.size() - bytes);
    std::uninitialized_fill_n(items, count, value);
    return items;
  }

  void warm_cache() const {
    for (const std::vector<std::byte>& block : blocks_) load_into_cache(block);
  }

 private:
  static constexpr std::size_t kMinBlockBytes = 4096;

  std::vector<std::vector<std::byte>> blocks_;
  std::size_t total_bytes_ = 0;
};

}  // namespace netplay
