#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

namespace netplay {

/// A first-in, first-out queue that grows when full and never overwrites. Popped items keep their own buffers for
/// the next push, so a warm queue allocates nothing.
template <typename Item>
class Ring {
 public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item& operator[](std::size_t index) { return items_[(head_ + index) & mask_]; }  ///< Index 0 is the oldest item.
  const Item& operator[](std::size_t index) const { return items_[(head_ + index) & mask_]; }
  Item& front() { return items_[head_]; }
  const Item& front() const { return items_[head_]; }
  Item& back() { return (*this)[size_ - 1]; }
  const Item& back() const { return (*this)[size_ - 1]; }

  /// Appends an item and returns it. It is not reset, so it may still hold the contents of a popped item.
  Item& recycle_back() {
    if (size_ == capacity_) [[unlikely]]
      grow();
    return (*this)[size_++];
  }
  void push_back(const Item& item) { recycle_back() = item; }
  void pop_front() {  ///< Removes the oldest item, without destroying it. The queue must not be empty.
    head_ = (head_ + 1) & mask_;
    --size_;
  }
  void clear() { size_ = 0; }

 private:
  [[gnu::noinline]] void grow() {  ///< A small start keeps few buffers in use, where items have large ones.
    std::vector<Item> larger(std::max<std::size_t>(4, 2 * capacity_));
    for (std::size_t index = 0; index < size_; ++index) larger[index] = std::move((*this)[index]);
    items_ = std::move(larger);
    head_ = 0;
    capacity_ = items_.size();
    mask_ = capacity_ - 1;
  }

  std::vector<Item> items_;
  std::size_t head_ = 0;  ///< The index in `items_` of the oldest item.
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;  ///< The size of `items_`: 0 or a power of two.
  std::size_t mask_ = 0;      ///< `capacity_` - 1, which wraps an index around.
};

/// Copies `count` items into `buffer`, like `assign`. It is faster when the buffer already has that size.
template <typename Item>
[[gnu::always_inline]] inline void refill(std::vector<Item>& buffer, const Item* items, std::size_t count) {
  if (buffer.size() != count) [[unlikely]]
    buffer.resize(count);
  // For a few items, calling memmove costs more than the copy. Copying in pairs stops the compiler from calling it.
  Item* into = buffer.data();
  for (std::size_t index = 0; index + 1 < count; index += 2) std::memcpy(into + index, items + index, 2 * sizeof(Item));
  if (count % 2 != 0) into[count - 1] = items[count - 1];
}

}  // namespace netplay
