#pragma once

#include <fstream>
#include <map>

#include "netem/text/json.h"

namespace netplay {

/// The folder that saves the programs' output in one live run. A hidden file lists what netplay wrote there, so that a
/// later run replaces only those files.
class LogFolder {
 public:
  static constexpr const char* kTraceName = "run.trace";  ///< The file from which `netplay inspect` reads the run.

  /// Throws InputError if a run would replace a file that netplay did not write, in `folder` or its run-N subfolders.
  static void refuse_foreign_files(const std::string& folder);

  /// Makes the folder, and removes the files of an earlier run. Throws InputError or OutsideError.
  explicit LogFolder(std::string folder);
  LogFolder(const LogFolder&) = delete;
  LogFolder& operator=(const LogFolder&) = delete;
  ~LogFolder();

  /// Adds `bytes` to the file `name` in the folder, and creates it on first use. Throws OutsideError if it cannot.
  void append(const std::string& name, std::string_view bytes);
  void flush();  ///< Writes the buffered output and the hidden list to disk. Throws OutsideError if it cannot.

 private:
  void write_list() const;  ///< Writes `sizes_` to the hidden file that lists netplay's own files.

  std::string folder_;
  std::map<std::string, std::ofstream> files_;
  Json sizes_ = Json::object();  ///< By file name: its size in bytes, or null until the run has ended.
  bool is_list_stale_ = false;   ///< A file has been added since the hidden list was last written.
};

}  // namespace netplay
