#pragma once

#include <list>

#include "cli/formats/formats.h"
#include "cli/options/command.h"
#include "netem/os/atomic_file.h"

namespace netplay {

/// The flags --format, --json and --out. `recordings` lists more file extensions that --out accepts, such as ".pcap".
Flags output_flags(std::span<const Format> formats, std::span<const std::string_view> recordings = {});

/// The paths given to --out that have this file extension.
std::vector<std::string> out_files(const Arguments& arguments, std::string_view extension);

/// Prints each crash in the result to standard error, and returns the exit code: 3 for a crash, 1 for a failure, or 0.
int report_exit_code(const Result& result, const Console& console);

/// Where a command's result goes: standard output, and each --out file.
class Outputs {
 public:
  /// Validates the output flags before any work is done, or throws InputError. --out may not overwrite `inputs` or the
  /// --baseline. `recordings` lists the extensions of --out files that are recorded during the run, such as ".pcap".
  Outputs(const Arguments& arguments, std::span<const Format> formats, std::span<const std::string> inputs,
          std::span<const std::string_view> recordings = {});

  /// Writes all reports to temporary files, renames those and the `recordings` into place, and prints the result. If
  /// one rename fails, the other steps still happen, and OutsideError is thrown at the end.
  void write(const Result& result, const Console& console, RenderOptions options = {},
             std::list<AtomicFile> recordings = {}) const;
  /// Calls `write`, and then returns `report_exit_code(result, console)`.
  int finish(const Result& result, const Console& console, RenderOptions options = {},
             std::list<AtomicFile> recordings = {}) const;
  /// Whether standard output or any --out file uses this format.
  bool writes_format(std::string_view format_name) const;

 private:
  Format stdout_format_;
  Named<Format> files_;  ///< The format of each report file, by its path.
};

}  // namespace netplay
