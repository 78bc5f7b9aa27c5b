#pragma once

#include <memory>

#include "bots/bot.h"
#include "bots/controls.h"

namespace netplay {

/// Inputs held for set times, in a loop.
struct Script {
  /// When each step ends, rising. The last is the length of the loop, and is above 0.
  std::vector<Nanos> ends_ns;
  /// Each step's input values, one step after another.
  std::vector<double> values;
};

/// The script's first step begins at `start_ns`. Before that the bot plays the end of the loop.
std::unique_ptr<Bot> make_script_bot(std::shared_ptr<const Script> script, Nanos start_ns);

/// Reads a CSV of timed inputs: a `time` column in seconds (or `time_ms`) and a column for each input that is used.
/// A row holds until the next, and the last for as long as the one before it. Errors name `source` and the line.
Script read_recording(std::string_view text, std::string_view source, const Controls& controls);

}  // namespace netplay
