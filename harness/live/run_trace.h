#pragma once

#include <map>

#include "netem/link/link_settings.h"

namespace netplay {

/// Every packet and probe of one live run, so that two runs of one seed can be compared. Times are on the run's loop.
class RunTrace {
 public:
  struct Difference {           ///< The first moment at which two runs differ.
    Nanos time_ns = 0;          ///< When that is, counted from the end of the warm-up.
    std::string first, second;  ///< What happened then in each run and not in the other. Empty if nothing did.
  };

  /// Records a packet's size. Its bytes are left out, because they may hold port numbers, which the system picks.
  void add_packet(Nanos now_ns, const std::string& sender, const std::string& receiver, std::size_t payload_bytes);
  /// Records the probes in a piece of what `program` printed to `stream`, which is 0 for output and 1 for error.
  void add_output(Nanos now_ns, const std::string& program, std::size_t stream, std::string_view bytes);
  void set_measured_time(Window measured) { measured_ = measured; }  ///< What happens after it is not recorded.

  std::uint64_t packet_count() const { return packet_count_; }
  std::uint64_t probe_count() const { return events_.size() - packet_count_; }
  /// Compares this run with a second one. The order of the events within one moment does not count.
  std::optional<Difference> first_difference(RunTrace& second);

 private:
  void add(Nanos now_ns, std::string text);  ///< Throws InputError once the events take over 1 GiB.

  /// Replaces each long `player` or `entity` id by its order of appearance. Such ids often come from a memory address,
  /// a port or a process id, and no figure depends on them.
  std::string with_plain_ids(std::string probe);

  std::map<std::string, std::size_t> id_numbers_;
  std::vector<std::pair<Nanos, std::string>> events_;
  std::map<std::pair<std::string, std::size_t>, std::string> open_lines_;  ///< By program and stream.
  Window measured_{0, kNever};
  std::uint64_t packet_count_ = 0;
  std::size_t used_bytes_ = 0;
};

}  // namespace netplay
