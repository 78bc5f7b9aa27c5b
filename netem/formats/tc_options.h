#pragma once

// The options of one qdisc or class, with tc's meanings. Each reader throws InputError.

#include <map>

#include "netem/formats/shell_script.h"
#include "netem/link/link_settings.h"

namespace netplay {

const std::vector<std::string>& netem_option_names();  ///< The words that start an option, such as "delay" and "loss".
/// Turns netem's options, such as "delay 50ms loss 1%", into link settings. Appends notes for the user to `warnings`.
LinkSettings read_netem_options(const ShellWords& options, std::vector<std::string>& warnings);
/// The rate that follows `name`, in bits a second, or 0 if there is none.
double read_rate_option(const ShellWords& options, std::string_view name, std::vector<std::string>& warnings);

/// The kernel's state for one netem qdisc. Of the options that `tc change` omits, some are reset and others are kept.
class NetemState {
 public:
  /// Applies the options of an `add`, a `change` or a `replace`. Returns all the options that are then in effect.
  ShellWords change(const ShellWords& options, std::vector<std::string>& warnings);
  /// Like `change`, for a line of `tc qdisc show`, which lists every option except the distribution.
  ShellWords show(const ShellWords& options);

 private:
  /// Returns `options`, each a name and its values, as one list together with the options kept from earlier commands.
  ShellWords with_kept(std::vector<ShellWords> options);
  void note_correlations(const std::vector<ShellWords>& options);  ///< Replaces `correlations_` with those given.

  std::map<std::string, ShellWords> kept_;  ///< By name, the options that stay in effect if a change omits them.
  std::map<std::string, std::string> correlations_;  ///< By option name, the correlation for delay, loss and duplicate.
};

}  // namespace netplay
