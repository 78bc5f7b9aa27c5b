#pragma once

#include <string>

namespace netplay {

/// Writes a language's example into a folder (empty for the working one), with its SDK in netplay/ beside it. Gives
/// the words that say how to play it. Throws InputError, having written nothing, if a file is in the way.
std::string write_game_starter(const std::string& language, const std::string& folder);
/// Likewise, the one file that prints probes.
std::string write_probe_file(const std::string& language, const std::string& folder);

}  // namespace netplay
