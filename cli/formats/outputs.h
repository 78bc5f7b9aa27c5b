#pragma once

#include <list>

#include "cli/formats/formats.h"
#include "cli/options/command.h"
#include "netem/os/atomic_file.h"

namespace netplay {

/// --format, --json and --out, for a command that has these forms, and records files with these endings.
Flags output_flags(std::span<const Format> formats, std::span<const std::string_view> recordings = {});

/// The --out files with this ending.
std::vector<std::string> out_files(const Arguments& arguments, std::string_view ending);

/// Prints each crash in the result to standard error, and returns the exit code: 3 for a crash, 1 for a failure, or 0.
int conclude(const Result& result, const Console& console);

/// Where a command's result goes: standard output, and each --out file.
class Outputs {
 public:
  /// Checks everything before any work is done. `inputs` are files that were read, and must not be replaced.
  /// `recordings` are the endings of --out files that something else writes during the work. Throws InputError.
  Outputs(const Arguments& arguments, std::span<const Format> formats, std::span<const std::string> inputs,
          std::span<const std::string_view> recordings = {});

  /// Replaces no report file until all of them are written in full. It also commits the `recordings`. One file that
  /// cannot be put in place does not stop the others, or standard output. Throws OutsideError at the end if any failed.
  void write(const Result& result, const Console& console, RenderOptions options = {},
             std::list<AtomicFile> recordings = {}) const;
  /// Calls `write`, and then returns `conclude(result, console)`.
  int finish(const Result& result, const Console& console, RenderOptions options = {},
             std::list<AtomicFile> recordings = {}) const;
  /// Whether anything is written in this form.
  bool keeps(std::string_view format_name) const;

 private:
  struct File {
    std::string path;
    Format format;
  };

  Format standard_format_;
  std::vector<File> files_;
};

}  // namespace netplay
