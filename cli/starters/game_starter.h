#pragma once

#include <string>

namespace netplay {

/// Writes an example game into `folder` ("" for the working folder), with its SDK in netplay/. Returns instructions for
/// building and playing it. If any of its files already exists, it throws InputError and writes nothing.
std::string write_game_starter(const std::string& language, const std::string& folder);
/// Writes a language's one-file probe library into `folder`/netplay/, and returns a message. It never overwrites.
std::string write_probe_file(const std::string& language, const std::string& folder);

}  // namespace netplay
