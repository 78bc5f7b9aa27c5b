#pragma once

#include "netem/base/error.h"
#include "netem/text/json.h"
#include "netem/text/text.h"

namespace netplay {

/// Reads a result of one of these kinds. Throws InputError if it is cut short, newer, of another kind or no result.
/// `use` ends the message about another kind, as in "compare takes a run or a suite".
Json read_saved_result(const std::string& path, std::initializer_list<std::string_view> kinds, std::string_view use);

/// Calls `read`, and blames the file for any part that it finds missing or of the wrong type.
template <typename Read>
auto blaming_result(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(printable(path) + ": is not a whole netplay result: " + error.what());
  }
}

/// A list's item, or InputError.
const Json& item_at(const Json& list, std::size_t index);

}  // namespace netplay
