#pragma once

#include "harness/load/layers.h"
#include "harness/metrics/figures.h"

namespace netplay {

/// The values that a search may give one numeric setting, numbered as steps. Step 0 is FROM, the easy end. The distance
/// between steps is a round number of at most 1% of the range, or 1 for an integer setting.
class Range {
 public:
  /// Parses PATH=FROM..TO. `scenario` supplies the game's own settings. Throws InputError.
  Range(const Override& given, const Scenario& scenario);

  const std::string& path() const { return path_; }  ///< The setting that is searched, such as link.loss.
  /// The unit of `value`. Fractions are given in percent, and times in milliseconds.
  std::string unit() const;
  std::int64_t last_step() const { return last_step_; }  ///< The step whose value is TO, the hard end.
  double value(std::int64_t step) const;                 ///< The searched setting's value at this step, in `unit`.
  Override at(std::int64_t step) const;                  ///< Gives the searched setting this step's value.
  bool is_of_link() const { return path_.starts_with("link."); }
  /// The searched setting's value in a resolved scenario, in `unit`, or empty if it has another unit. For a link
  /// setting that names no direction, it is the larger direction's value, but an rtt is the sum of both delays.
  Number value_in(const Json& resolved) const;

 private:
  void choose_steps(bool is_whole);          ///< Sets `stride_` and `last_step_`. `is_whole` means an integer setting.
  double read(std::string_view text) const;  ///< Parses a value, in the searched setting's unit or in `count_unit_`.
  double scale() const;                      ///< The factor from the searched setting's own unit to `unit`.

  std::string path_;
  Dimension dimension_ = Dimension::kNumber;  ///< What the searched setting measures, such as a time or a length.
  std::string count_unit_;                    ///< "ticks", "snapshots" or "packets" if the range is a count of those.
  double from_ = 0, to_ = 0;                  ///< The ends of the range, as `read` returns them.
  double stride_ = 1;                         ///< The distance between steps. It is negative if `to_` is below `from_`.
  std::int64_t last_step_ = 0;
};

}  // namespace netplay
