#include "netem/formats/ping_formats.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "netem/base/serial.h"
#include "netem/formats/lines.h"

namespace netplay {
namespace {

/// Combines the summaries of two runs of ping as if they were one run.
PingSummary pooled(const PingSummary& a, const PingSummary& b) {
  PingSummary both{a.probes + b.probes, a.answered + b.answered, std::min(a.min_ms, b.min_ms), 0,
                   std::max(a.max_ms, b.max_ms)};
  both.mean_ms = (a.answered * a.mean_ms + b.answered * b.mean_ms) / both.answered;
  const auto squares = [&](const PingSummary& one) {
    const double offset_ms = one.mean_ms - both.mean_ms;
    return one.answered * (*one.deviation_ms * *one.deviation_ms + offset_ms * offset_ms);
  };
  if (a.deviation_ms && b.deviation_ms) both.deviation_ms = std::sqrt((squares(a) + squares(b)) / both.answered);
  return both;
}

/// Reads the text output of ping. A file may hold several runs, one after another.
class PingTextReader {
 public:
  PingTextReader(std::string_view text, std::string_view source) : lines_(text, source) {}

  ParsedPingLog read() {
    while (lines_.next()) read_line(read_ping_line(lines_.line(), lines_.is_unfinished()));
    end_run();
    const bool has_replies = std::ranges::any_of(parsed_.log.round_trips_ns, is_answer);
    if (has_replies && parsed_.summary) {
      parsed_.warnings.emplace_back("the runs that have only a summary, as from ping -q, are left out");
      parsed_.summary.reset();
    } else if (parsed_.summary) {
      parsed_.summary->probes += static_cast<double>(std::exchange(parsed_.log.round_trips_ns, {}).size());
    } else if (parsed_.log.round_trips_ns.empty() && first_title_) {
      throw InputError(*first_title_);
    }
    set_interval(parsed_, std::move(intervals_seconds_));
    return std::move(parsed_);
  }

 private:
  /// One run of ping. Sequence numbers are unwrapped.
  struct Run {
    std::vector<Nanos> round_trips_ns;
    std::optional<std::int64_t> first_sequence;
    std::vector<PingTimestamp> stamps;
    bool has_heading = false;
    bool starts_at_first_probe = false;
    bool summed_up = false;
    double replies = 0;  ///< Includes duplicate replies, because some summaries count them.
    PingLine counts;
    std::optional<PingSummary> extremes;
  };

  static bool is_answer(Nanos round_trip_ns) { return round_trip_ns != PingLog::kLost; }
  bool is_under_way() const { return !run_.summed_up && (run_.has_heading || !run_.round_trips_ns.empty()); }

  void read_line(const PingLine& line) {
    using enum PingLine::Shape;
    if (line.shape == kHeading || line.shape == kWindowsHeading) {
      end_run();
      run_.has_heading = true;
      run_.starts_at_first_probe = line.shape == kHeading;
      loose_sentences_ = 0;
    } else if (line.shape == kReply) {
      add_reply(line);
    } else if (line.shape == kUnanswered) {
      // In a line that was cut off, the sequence number may have lost its last digits.
      const bool goes_back = line.sequence && *line.sequence < last_sequence_;
      if (!goes_back || !lines_.is_unfinished()) probe_at(line.sequence);
    } else if (line.shape == kSentence && is_under_way() && !run_.first_sequence) {
      probe_at(std::nullopt);
    } else if (line.shape == kSentence && !is_under_way()) {
      ++loose_sentences_;
      if (!first_title_) first_title_ = not_ping();
    } else if (line.shape == kCounts || line.shape == kExtremes || line.shape == kSummaryHeading) {
      read_summary(line);
    } else if (line.shape != kRemark) {
      pass_over(line);
    }
  }

  void read_summary(const PingLine& line) {
    const bool is_counts = line.shape == PingLine::Shape::kCounts;
    if (is_counts && run_.counts.shape == line.shape) end_run();
    if (is_counts) run_.counts = line;
    if (line.shape == PingLine::Shape::kExtremes) run_.extremes = line.summary;
    run_.summed_up = run_.summed_up || is_counts || is_under_way();
    loose_sentences_ = 0;
  }

  InputError not_ping() const {
    return lines_.error(fmt::format("is not a line of ping's output; {}", kPingFormatsHint));
  }

  void pass_over(const PingLine& line) {
    const bool damaged = line.shape == PingLine::Shape::kDamaged;
    if (run_.summed_up && !damaged) return;
    if (is_under_way() && lines_.is_last()) {
      parsed_.warnings.push_back(
          fmt::format("the last line, {}, is cut short or not ping's, and is left out", quote(lines_.line())));
      return;
    }
    if (damaged || run_.starts_at_first_probe || !run_.round_trips_ns.empty()) throw not_ping();
    if (!first_title_) first_title_ = not_ping();
    if (++titles_ > kMaxTitleLines) throw InputError(*first_title_);
  }

  void add_reply(const PingLine& line) {
    // Unless a heading came between, unknown sentences above a translated Windows reply were timeouts.
    const bool were_losses = !line.sequence && lower_case(lines_.line()).find("reply from") == std::string::npos;
    for (; loose_sentences_ > 0; --loose_sentences_)
      if (were_losses) probe_at(std::nullopt);
    const std::size_t index = probe_at(line.sequence);
    const Nanos round_trip_ns = round_to_whole(line.round_trip_ms * 1e6);
    ++run_.replies;
    if (is_answer(run_.round_trips_ns[index])) {
      // macOS does not mark duplicates. One that comes after later pings has a longer round trip than the original.
      if (index + 3 >= run_.round_trips_ns.size() || round_trip_ns > run_.round_trips_ns[index]) return;
      throw lines_.error("answers a probe that was already answered; if a new run starts here, keep its PING heading");
    }
    run_.round_trips_ns[index] = round_trip_ns;
    if (!line.epoch_seconds || !line.sequence) return;
    run_.stamps.push_back(
        {*run_.first_sequence + static_cast<std::int64_t>(index), *line.epoch_seconds - line.round_trip_ms / 1000});
  }

  /// Returns a ping's index in the run, growing the run if needed. A ping with no number (Windows) is appended.
  std::size_t probe_at(std::optional<double> sequence) {
    if (run_.summed_up) end_run();
    const auto count = static_cast<std::int64_t>(run_.round_trips_ns.size());
    std::int64_t index = count;
    if (sequence) {
      if (*sequence > 4e9) throw lines_.error("has a sequence number out of range");
      last_sequence_ = *sequence;
      const auto number = static_cast<std::int64_t>(*sequence) % 65536;
      // Linux counts from 1 and prints nothing for a loss. An excerpt with no heading starts at its first number.
      if (!run_.first_sequence) {
        run_.first_sequence = run_.starts_at_first_probe ? std::min<std::int64_t>(number, 1) : number;
        if (number - *run_.first_sequence >= 10) {
          parsed_.warnings.push_back(fmt::format(
              "the probes before number {} count as lost; if their lines were cut, cut the PING heading too", number));
        }
      }
      const std::int64_t unwrapped =
          count == 0 ? number : unwrap(static_cast<std::uint32_t>(number), 16, *run_.first_sequence + count);
      index = unwrapped - *run_.first_sequence;
      if (index < -64) throw lines_.error("goes back in the sequence; if a new run starts here, keep its PING heading");
    }
    grow_to(std::max(index + 1, count - std::min<std::int64_t>(index, 0)));
    if (index >= 0) return static_cast<std::size_t>(index);
    std::rotate(run_.round_trips_ns.begin(), run_.round_trips_ns.begin() + count, run_.round_trips_ns.end());
    *run_.first_sequence += index;
    return 0;
  }

  void grow_to(std::int64_t count) {
    if (count + static_cast<std::int64_t>(parsed_.log.round_trips_ns.size()) > kMaxProbes)
      throw lines_.error(fmt::format("takes the log over the limit of {} probes", kMaxProbes));
    run_.round_trips_ns.resize(std::max(run_.round_trips_ns.size(), static_cast<std::size_t>(count)), PingLog::kLost);
  }

  /// Pings that were lost at the very end of a run show only in the summary's counts.
  void apply_counts() {
    const PingSummary& counts = run_.counts.summary;
    if (counts.probes > kMaxProbes) grow_to(kMaxProbes + 1);
    // Windows has a line for every probe, and counts a refusal as a reply.
    const bool has_probes = !run_.round_trips_ns.empty();
    if (has_probes && (!run_.starts_at_first_probe || !run_.first_sequence)) return;
    if (counts.answered > 0 && run_.replies == 0) {
      add_summary(counts);
    } else if (counts.answered > run_.replies) {
      parsed_.warnings.push_back(
          fmt::format("a summary counts {} replies, but {} are there; any that were cut from the middle count as lost",
                      counts.answered, run_.replies));
    } else {
      grow_to(static_cast<std::int64_t>(counts.probes));
    }
  }

  void add_summary(const PingSummary& counts) {
    PingSummary summary = run_.extremes.value_or(PingSummary{.min_ms = 1});
    if (summary.min_ms > summary.mean_ms || summary.mean_ms > summary.max_ms ||
        summary.max_ms > kMaxPingRoundTripMillis)
      throw lines_.error("ends a run that has neither replies nor a complete min/avg/max line");
    summary.probes = std::max(counts.probes, 1.0);
    summary.answered = std::min(counts.answered, summary.probes);
    parsed_.summary = parsed_.summary ? pooled(*parsed_.summary, summary) : summary;
    run_.round_trips_ns.clear();
  }

  void end_run() {
    apply_counts();
    std::ranges::sort(run_.stamps, {}, &PingTimestamp::probe);
    const PingLine& counts = run_.counts;
    // With few timestamps, a wrong one cannot be outvoted, so the run's duration is used instead.
    if (run_.stamps.size() < 4 && counts.duration_ms && counts.summary.probes > 1)
      intervals_seconds_.push_back(*counts.duration_ms / 1000 / (counts.summary.probes - 1));
    else
      add_interval_estimates(run_.stamps, intervals_seconds_);
    std::vector<Nanos>& all = parsed_.log.round_trips_ns;
    all.insert(all.end(), run_.round_trips_ns.begin(), run_.round_trips_ns.end());
    run_ = {};
  }

  LogLines lines_;
  ParsedPingLog parsed_;
  Run run_;
  std::vector<double> intervals_seconds_;
  double last_sequence_ = 0;
  std::int64_t loose_sentences_ = 0;
  std::optional<InputError> first_title_;
  int titles_ = 0;
};

}  // namespace

ParsedPingLog read_ping_text(std::string_view text, std::string_view source) {
  return PingTextReader(text, source).read();
}

}  // namespace netplay
