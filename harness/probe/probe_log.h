#pragma once

#include "harness/probe/probe.h"
#include "netem/os/file_lines.h"

namespace netplay {

/// How far a log may step back in time, as threads that print at once make it do.
constexpr Nanos kMostDisorder = kSecond;

/// What one program printed.
struct LogFile {
  std::string path;
  std::string name = path;  ///< In messages.
  // The rest are of a live run.
  std::optional<std::uint32_t> client{};
  /// Its lengths as the measured time began and ended. So its clock need not be netplay's.
  std::vector<std::uint64_t> marks{};
};

/// The probes of one log, in turn. Throws InputError, which names the line.
class ProbeLog {
 public:
  explicit ProbeLog(const LogFile& file) : file_(file), lines_(file.path, file.marks) {}

  /// Returns false at the end.
  bool advance();
  const Probe& probe() const { return *probe_; }
  const LogFile& file() const { return file_; }
  const FileLines& lines() const { return lines_; }
  std::string place() const { return fmt::format("{}: line {}", printable(file_.name), lines_.line_number()); }

  /// Once it has ended. Empty if all was well.
  std::string warning;

 private:
  std::optional<Json> parse(std::string_view text);

  const LogFile& file_;
  FileLines lines_;
  std::optional<Probe> probe_;
  std::optional<Nanos> latest_ns_;
};

}  // namespace netplay
