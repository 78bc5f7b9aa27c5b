#pragma once

#include <deque>

#include "harness/probe/probe_parser.h"
#include "netem/text/line_decoder.h"

namespace netplay {

constexpr Nanos kMaxDisorder = constant_ns("max_probe_disorder");

/// Parses one program's output into a queue of probes. It drops and counts damaged probes, including outliers whose
/// time is far from that of their neighbours. Its InputErrors name the log and the line.
class ProbeLog {
 public:
  /// In a live run, `client` is the client whose output this is.
  explicit ProbeLog(const std::string& name, std::optional<std::uint32_t> client = {})
      : name_(printable(name)), client_(client), decoder_(name) {}

  /// Parses more output. In a live run, `arrived_ns` is netplay's clock when the bytes were read.
  void feed(std::string_view bytes, Nanos arrived_ns = 0);
  void end();  ///< Call this after the last `feed`. Throws InputError if too many probes are damaged.
  /// Throws if over 1% of the whole log's probes must be damaged. `fraction_read` is the part read so far, from 0 to 1.
  void refuse_if_too_damaged(double fraction_read) const;

  /// Whether a probe is ready. The first 100 are held back until outliers can be recognized, and a probe whose time
  /// jumps ahead is held back until the next probe confirms the jump.
  bool has_probe() const {
    return has_ended_ ? !probes_.empty() : is_clock_known() && probes_.size() > (jump_ ? 1 : 0);
  }
  Probe& next_probe() { return probes_.front(); }
  void pop_probe() { probes_.pop_front(); }

  const std::string& name() const { return name_; }
  std::optional<std::uint32_t> client() const { return client_; }
  bool has_ended() const { return has_ended_; }
  std::uint64_t probe_count() const { return probe_count_; }
  /// The time from the first probe to the latest one.
  Window times() const { return times_; }
  /// The offset from a probe's `t` to netplay's clock, estimated as the minimum of arrival time minus `t`.
  std::optional<Nanos> clock_offset_ns() const {
    if (!is_clock_known() && !has_ended_) return std::nullopt;
    return jump_ ? jump_->clock_offset_ns : clock_offset_ns_;
  }
  /// Whether a running program is likely to have printed probes that are still in its output buffer.
  bool may_be_behind(Nanos now_ns) const {
    return !clock_offset_ns_ || now_ns - arrived_ns_ < kMaxDisorder + 2 * (greatest_offset_ns_ - *clock_offset_ns_);
  }
  /// A message with the number of damaged probes and the first fault. It is empty if no probe is damaged.
  std::string damage_text() const;

 private:
  static constexpr std::size_t kProbesToKnowClock = 100;
  /// The log's state before its last probe jumped ahead, so that the jump can be undone.
  struct Jump {
    Nanos latest_ns = 0;
    std::optional<Nanos> clock_offset_ns;
  };

  bool is_clock_known() const { return probe_count_ >= kProbesToKnowClock; }
  void read_lines(std::string_view text);
  void take(Probe&& probe);
  void count_damaged(std::uint64_t line_number, const std::string& reason);
  void keep(Probe&& probe);
  void drop_as_outlier(const Probe& probe, Nanos usual_ns);
  void drop_outliers();
  void accept_outliers();

  std::string name_;
  std::optional<std::uint32_t> client_;
  LineDecoder decoder_;
  ProbeParser parser_;
  std::deque<Probe> probes_;
  /// The most recent probes, while their times agree with each other but not with the rest of the log.
  std::vector<Probe> outliers_;
  std::optional<Jump> jump_;
  Window times_{0, 0};
  Nanos arrived_ns_ = 0;
  std::optional<Nanos> clock_offset_ns_;
  /// The maximum of arrival time minus `t`. It shows how long the program buffers its output.
  Nanos greatest_offset_ns_ = -kNever;
  std::uint64_t line_number_ = 1;
  std::uint64_t probe_count_ = 0;
  std::uint64_t damaged_count_ = 0;
  std::uint64_t first_damaged_line_ = 0;
  std::string first_damage_;
  bool has_bytes_ = false;
  bool has_ended_ = false;
};

}  // namespace netplay
