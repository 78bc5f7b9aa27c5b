#pragma once

#include <span>
#include <string_view>

namespace netplay {

/// Gives one parser any bytes. It may refuse them with InputError; anything else that it throws is a fault.
struct FuzzTarget {
  std::string_view name;
  void (*feed)(std::string_view bytes);
};

std::span<const FuzzTarget> fuzz_targets();
/// Returns whether the parser took the bytes.
bool fuzz(const FuzzTarget& target, std::string_view bytes);

void feed_packets(std::string_view bytes);

}  // namespace netplay
