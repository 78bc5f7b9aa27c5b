#pragma once

// The options of one qdisc or class, with tc's meanings. Each reader throws InputError.

#include <map>

#include "netem/formats/shell_script.h"
#include "netem/link/link_settings.h"

namespace netplay {

const std::vector<std::string>& netem_option_names();  ///< The words that start an option, such as "delay" and "loss".
/// Turns netem's options, such as "delay 50ms loss 1%", into link settings. Appends notes for the user to `warnings`.
LinkSettings read_netem_options(const ShellWords& options, std::vector<std::string>& warnings);
/// Reads the rate after the word `name`, such as "ceil", in bits a second, or 0 if `name` is absent. May add warnings.
double read_rate_option(const ShellWords& options, std::string_view name, std::vector<std::string>& warnings);

/// The kernel's state for one netem qdisc. Of the options that `tc change` omits, some are reset and others are kept.
class NetemState {
 public:
  /// Applies the options of an `add`, a `change` or a `replace`. Returns all the options that are then in effect.
  ShellWords change(const ShellWords& options, std::vector<std::string>& warnings);
  /// Takes the state from a line of `tc qdisc show`. Returns its options, plus the kept distribution, which tc omits.
  ShellWords show(const ShellWords& options);

 private:
  /// Joins `options`, each a name and its values, with the kept ones that they omit, in one list. Updates `kept_`.
  ShellWords with_kept(std::vector<ShellWords> options);
  void note_correlations(const std::vector<ShellWords>& options);  ///< Replaces `correlations_` with those given.

  std::map<std::string, ShellWords> kept_;  ///< By name, the options that stay in effect if a change omits them.
  std::map<std::string, std::string> correlations_;  ///< By option name, the correlation for delay, loss and duplicate.
};

}  // namespace netplay
