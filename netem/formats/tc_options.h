#pragma once

// Readers for the options of one qdisc or class, with tc's meanings. Each throws InputError.

#include "netem/formats/shell_script.h"
#include "netem/link/link_settings.h"

namespace netplay {

const std::vector<std::string>& netem_option_names();
LinkSettings read_netem_options(const ShellWords& options, std::vector<std::string>& warnings);
/// The rate that follows `name`, in bits a second, or 0 if there is none.
double read_rate_option(const ShellWords& options, std::string_view name, std::vector<std::string>& warnings);

}  // namespace netplay
