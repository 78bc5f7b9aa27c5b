#pragma once

#include "harness/scenario/scenario.h"

namespace netplay {

/// A command that starts a real program, with placeholders such as {port} and {tick_rate}.
class LiveCommand {
 public:
  /// `flag` gave it. Throws InputError.
  LiveCommand(std::string flag, std::string_view text);

  /// The placeholders that stand for settings.
  std::vector<std::string> setting_paths() const;
  /// What each of those stands for. Throws InputError.
  Named<std::string> settings_in(const Scenario& scenario) const;
  /// The server has no `player`. Throws InputError.
  std::vector<std::string> words(const Scenario& scenario, std::uint16_t port,
                                 std::optional<std::uint32_t> player) const;

 private:
  std::string flag_;
  std::vector<std::string> words_;
};

}  // namespace netplay
