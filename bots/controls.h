#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace netplay {

/// One value of a game's input. The parts of a larger input are named like look.x and look.y.
struct Control {
  std::string name;
  double min = 0;
  double max = 1;
  bool whole = false;  ///< Whether the control takes only whole numbers.
};

/// A game's input values, in order.
using Controls = std::vector<Control>;

/// The index of the input value with this name, or nothing if the game has none.
inline std::optional<std::size_t> find_control(const Controls& controls, std::string_view name) {
  for (std::size_t index = 0; index < controls.size(); ++index)
    if (controls[index].name == name) return index;
  return std::nullopt;
}

}  // namespace netplay
