#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// A command that starts a real program, with placeholders such as {port} and {tick_rate}.
class LiveCommand {
 public:
  /// Splits `text` into words as a shell would. `flag`, such as "--server", names it in messages. Throws InputError.
  LiveCommand(std::string flag, std::string_view text);

  /// Returns the placeholders that name scenario settings, which are all but those for addresses and {player}.
  std::vector<std::string> setting_paths() const;
  /// Returns the scenario's value for each of the `setting_paths`. Throws InputError if one has no usable value.
  Named<std::string> settings_in(const Scenario& scenario) const;
  /// Returns the program and its arguments, with placeholders filled in. `own_values` has those that are not settings.
  std::vector<std::string> words(const Scenario& scenario, const Named<std::string>& own_values) const;
  const std::string& text() const { return text_; }  ///< The command as the user gave it.

 private:
  std::string flag_;  ///< The option that gave the command, such as "--server", for error messages.
  std::string text_;
  std::vector<std::string> words_;  ///< The program and its arguments, with the placeholders still in them.
};

}  // namespace netplay
