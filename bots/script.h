#pragma once

#include <algorithm>
#include <memory>

#include "bots/bot.h"
#include "bots/controls.h"

namespace netplay {

/// A looping sequence of steps, each of which holds one input for a set time.
struct Script {
  /// The end time of each step, in increasing order. The last is the length of the loop, and is above 0.
  std::vector<Nanos> ends_ns;
  /// Each step's input values, one step after another.
  std::vector<double> values;
};

/// Plays a Script. The first step begins at `start_ns`, and before that time the bot plays the end of the loop.
class ScriptBot : public Bot {
 public:
  ScriptBot(std::shared_ptr<const Script> script, Nanos start_ns) : script_(std::move(script)), start_ns_(start_ns) {}

  void think(const View& view, std::span<double> input) override {
    const std::vector<Nanos>& ends_ns = script_->ends_ns;
    const Nanos loop_ns = ends_ns.back();
    const Nanos into_loop_ns = ((view.now_ns - start_ns_) % loop_ns + loop_ns) % loop_ns;
    const auto step = std::upper_bound(ends_ns.begin(), ends_ns.end(), into_loop_ns) - ends_ns.begin();
    std::copy_n(script_->values.begin() + step * std::ssize(input), input.size(), input.begin());
  }

 private:
  std::shared_ptr<const Script> script_;
  Nanos start_ns_;  ///< When the first step begins, on the clock of `View::now_ns`.
};

/// Reads a CSV of timed inputs: a `time` column in seconds (or `time_ms`) and a column for each input that is used. A
/// row lasts until the next one, and the last row lasts as long as the one before. Errors name `source` and the line.
Script read_recording(std::string_view text, std::string_view source, const Controls& controls);

}  // namespace netplay
