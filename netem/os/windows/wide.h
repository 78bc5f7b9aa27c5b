#pragma once

// libuv's header brings Windows' own, in the order that they need.
#include <uv.h>

#include <string>
#include <string_view>

namespace netplay {

// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): each is given the size.
inline std::wstring wide(std::string_view text) {  ///< Converts UTF-8 to UTF-16.
  std::wstring units(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  units.resize(static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, units.data(), size)));
  return units;
}

inline std::string narrow(std::wstring_view units) {  ///< Converts UTF-16 to UTF-8.
  std::string text(3 * units.size(), '\0');
  const int size = static_cast<int>(units.size());
  text.resize(static_cast<std::size_t>(
      WideCharToMultiByte(CP_UTF8, 0, units.data(), size, text.data(), 3 * size, nullptr, nullptr)));
  return text;
}
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

}  // namespace netplay
