#pragma once

// Data files are traces, ping logs, recordings and profiles. People share results, so a result names such a file as
// NAME#DIGEST, which is the same on every machine and reveals no folder names.

#include "netem/text/json.h"

namespace netplay {

Json without_file_paths(Json settings);  ///< The settings, with NAME#DIGEST in place of each data file's path.

/// The absolute path for a file that a setting names. For NAME#DIGEST it is that of a file with those contents, in
/// `folder` or in the working folder. If there is none, the name stays as it is, since a flag may still replace it.
std::string find_data_file(const std::string& named, const std::string& folder);
bool has_file_digest(std::string_view named);  ///< Whether a file's name ends in # and a hash of 16 hex digits.

std::string read_data_file(const std::string& path);  ///< Reads what `find_data_file` found, or throws InputError.

}  // namespace netplay
