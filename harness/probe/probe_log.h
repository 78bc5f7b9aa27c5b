#pragma once

#include <deque>

#include "harness/probe/probe_parser.h"
#include "netem/text/line_decoder.h"

namespace netplay {

constexpr Nanos kMaxDisorder = constant_ns("max_probe_disorder");  ///< How far `t` may step back within one log.

/// Parses one program's output into a queue of probes. It drops and counts damaged probes, including outliers whose
/// time is far from that of their neighbours. Its InputErrors name the log and the line.
class ProbeLog {
 public:
  /// In a live run, `client` is the client whose output this is.
  explicit ProbeLog(const std::string& name, std::optional<std::uint32_t> client = {})
      : name_(printable(name)), client_(client), decoder_(name) {}

  /// Parses more output. In a live run, `arrived_ns` is netplay's clock when the bytes were read.
  void feed(std::string_view bytes, Nanos arrived_ns = 0);
  void end();  ///< Parses the last line, after the last `feed`. Throws InputError if too many probes are damaged.
  /// Throws InputError if the damaged probes so far exceed one, and 1% of all that the whole log is expected to have.
  /// `fraction_read` is the part of the log that has been read, from 0 to 1.
  void refuse_if_too_damaged(double fraction_read) const;

  /// Whether a probe is ready. The first 100 are held back until outliers can be recognized, and a probe whose time
  /// jumps ahead is held back until the next probe confirms the jump.
  bool has_probe() const {
    return has_ended_ ? !probes_.empty() : has_enough_probes_to_trust_time() && probes_.size() > (jump_ ? 1 : 0);
  }
  Probe& next_probe() { return probes_.front(); }  ///< The oldest queued probe. `has_probe` must be true.
  void pop_probe() { probes_.pop_front(); }

  const std::string& name() const { return name_; }
  std::optional<std::uint32_t> client() const { return client_; }  ///< Empty for the server and for saved logs.
  bool has_ended() const { return has_ended_; }
  std::uint64_t probe_count() const { return probe_count_; }  ///< Not counting damaged probes.
  Window times() const { return times_; }                     ///< From the first probe's `t` to the latest.
  /// The offset from a probe's `t` to netplay's clock, estimated as the minimum of arrival time minus `t`.
  std::optional<Nanos> clock_offset_ns() const {
    if (!has_enough_probes_to_trust_time() && !has_ended_) return std::nullopt;
    return jump_ ? jump_->clock_offset_ns : clock_offset_ns_;
  }
  /// Whether a running program is likely to have printed probes that are still in its output buffer.
  bool may_be_behind(Nanos now_ns) const {
    return !clock_offset_ns_ || now_ns - arrived_ns_ < kMaxDisorder + 2 * (greatest_offset_ns_ - *clock_offset_ns_);
  }
  /// A message with the number of damaged probes and the first fault. It is empty if no probe is damaged.
  std::string damage_text() const;

 private:
  static constexpr std::size_t kProbesToKnowClock = 100;  ///< After this many, outliers in time can be recognized.
  struct Jump {  ///< The log's state before its last probe jumped ahead, so that the jump can be undone.
    Nanos latest_ns = 0;
    std::optional<Nanos> clock_offset_ns;
  };

  bool has_enough_probes_to_trust_time() const { return probe_count_ >= kProbesToKnowClock; }
  void read_lines(std::string_view text);          ///< Queues the probes in the text, and counts the damaged ones.
  void enqueue_or_hold_as_outlier(Probe&& probe);  ///< Holds it in `outliers_` if its time is far off.
  void count_damaged(std::uint64_t line_number, const std::string& reason);  ///< Keeps the earliest line's reason.
  void enqueue(Probe&& probe);  ///< Adds it to `probes_`, and updates the log's times, clock offset and `jump_`.
  void drop_as_outlier(const Probe& probe, Nanos usual_ns);  ///< Counts it as damaged, for its wrong time.
  void drop_outliers();                                      ///< Discards `outliers_`, and counts them as damaged.
  void accept_outliers();  ///< Queues `outliers_` and adopts their time. Throws InputError if a trusted time went back.

  std::string name_;
  std::optional<std::uint32_t> client_;
  LineDecoder decoder_;  ///< Turns the raw bytes into whole lines of text.
  ProbeParser parser_;
  std::deque<Probe> probes_;
  /// The most recent probes, while their times agree with each other but not with the rest of the log.
  std::vector<Probe> outliers_;
  std::optional<Jump> jump_;              ///< Set while the last probe's jump ahead in time is not confirmed.
  Window times_{0, 0};                    ///< From the first probe's `t` to the latest.
  Nanos arrived_ns_ = 0;                  ///< When the latest bytes were read, by netplay's clock.
  std::optional<Nanos> clock_offset_ns_;  ///< The minimum of arrival time minus `t`.
  Nanos greatest_offset_ns_ = -kNever;    ///< The maximum of arrival time minus `t`, which reveals buffering.
  std::uint64_t line_number_ = 1;         ///< The line that is being read.
  std::uint64_t probe_count_ = 0;         ///< All probes accepted so far, without the damaged ones.
  std::uint64_t damaged_count_ = 0;
  std::uint64_t first_damaged_line_ = 0;
  std::string first_damage_;  ///< What is wrong with the first damaged probe.
  bool has_bytes_ = false;    ///< `feed` has been called.
  bool has_ended_ = false;
};

}  // namespace netplay
