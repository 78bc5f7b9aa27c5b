#include "netem/formats/readers.h"

#include <algorithm>
#include <charconv>

#include "netem/base/serial.h"
#include "netem/formats/lines.h"
#include "netem/text/json.h"

namespace netplay {
namespace {

constexpr std::int64_t kMaxProbes = 20'000'000;
constexpr double kLongestRoundTripMillis = 3'600'000;
constexpr std::size_t kNowhere = std::string_view::npos;

bool mentions(std::string_view line, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view one) { return line.find(one) != kNowhere; });
}

/// Takes the number, with a decimal point or comma, from the front of the text.
std::optional<double> take_number(std::string_view& text) {
  std::string digits(text.substr(0, text.find_first_not_of("0123456789.,")));
  std::ranges::replace(digits, ',', '.');
  double number = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (failure != std::errc{}) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - digits.data()));
  return number;
}

std::optional<double> number_after(std::string_view line, std::string_view label) {
  if (line.find(label) == kNowhere) return std::nullopt;
  line.remove_prefix(line.find(label) + label.size());
  return take_number(line);
}

/// From "time=87ms", "time=0.068 ms" or "time<1ms", which is taken as half of that.
std::optional<double> round_trip_ms_in(std::string_view line) {
  const std::size_t at = std::min(line.find("time="), line.find("time<"));
  if (at == kNowhere) return std::nullopt;
  std::string_view rest = line.substr(at + 5);
  const std::optional<double> millis = take_number(rest);
  if (!millis || *millis > kLongestRoundTripMillis || !trim(rest).starts_with("ms")) return std::nullopt;
  return line[at + 4] == '<' ? *millis / 2 : *millis;
}

void set_interval(ParsedPingLog& parsed, double seconds) {
  if (seconds < 1e-6 || seconds > 86400) return;
  parsed.log.interval_ns = from_seconds(seconds);
  parsed.states_interval = true;
}

/// Reads ping's text. A file may hold several runs of it, one after another.
class PingTextReader {
 public:
  PingTextReader(std::string_view text, std::string_view source) : lines_(text, source) {}

  ParsedPingLog read() {
    while (lines_.next()) read_line(lower_case(lines_.line()));
    end_run();
    if (parsed_.log.round_trips_ns.empty() && first_title_) throw InputError(*first_title_);
    if (timed_gaps_ > 0) set_interval(parsed_, timed_seconds_ / timed_gaps_);
    return std::move(parsed_);
  }

 private:
  struct Stamp {
    std::int64_t sequence = 0;
    double sent_seconds = 0;
  };
  /// One run of ping. Sequence numbers are unwrapped.
  struct Run {
    std::vector<Nanos> round_trips_ns;
    std::optional<std::int64_t> first_sequence;
    bool has_heading = false;
    bool summed_up = false;
    std::optional<Stamp> first_stamp;
    Stamp last_stamp;
    std::optional<double> summary_seconds;
  };

  void read_line(std::string_view line) {
    if (line.starts_with("^c")) line.remove_prefix(2);
    const bool heading = mentions(line, {"bytes of data", "data bytes"}) || line.starts_with("ping6(");
    const bool unanswered = mentions(line, {"timed out", "timeout for", "no answer yet", "unreachable", "exceeded",
                                            "expired in transit", "general failure", "transmit failed", "filtered"});
    std::optional<double> sequence = number_after(line, "seq=");
    if (!sequence) sequence = number_after(line, "icmp_seq ");
    if (!sequence) sequence = number_after(line, "icmp_req=");
    if (heading) {
      end_run();
      run_.has_heading = true;
    } else if (line.empty() || is_remark(line)) {
      return;
    } else if (const std::optional<double> millis = round_trip_ms_in(line)) {
      add_reply(line, sequence, *millis);
    } else if (unanswered) {
      // macOS names the router that refused a probe on one line, and the probe on another.
      if (sequence || !mentions(line, {"bytes from"})) probe_at(sequence);
    } else if (mentions(line, {"ping statistics", "ping6 statistics", "packets transmitted"})) {
      read_summary(line);
    } else {
      pass_over(line);
    }
  }

  /// Lines that say nothing of a probe's fate: second copies, complaints, and macOS's dump of a refused header.
  static bool is_remark(std::string_view line) {
    return mentions(line, {"(dup!)", "redirect", "vr hl tos", "ping: send", "ping: warning"}) ||
           line.starts_with("4  5  ") || line == "control-c";
  }

  void pass_over(std::string_view line) {
    constexpr std::string_view kFault =
        "is not a line of ping's output in English, as in 'icmp_seq=1 ttl=64 time=31.9 ms'";
    const bool damaged = mentions(line, {"bytes from", "reply from", "seq=", "time=", "ttl="});
    if (run_.summed_up && !damaged) return;
    if (damaged || run_.has_heading || !run_.round_trips_ns.empty()) throw lines_.error(kFault);
    if (!first_title_) first_title_ = lines_.error(kFault);
    if (++titles_ > kMostTitleLines) throw InputError(*first_title_);
  }

  void add_reply(std::string_view line, std::optional<double> sequence, double millis) {
    const std::size_t index = probe_at(sequence);
    if (run_.round_trips_ns[index] != PingLog::kLost)
      throw lines_.error("answers a probe that has its answer; if a new run starts here, keep its PING heading");
    run_.round_trips_ns[index] = round_to_whole(millis * 1e6);
    if (!line.starts_with('[') || !sequence) return;
    line.remove_prefix(1);
    const std::optional<double> epoch_seconds = take_number(line);
    if (!epoch_seconds || !line.starts_with(']')) return;
    run_.last_stamp = {*run_.first_sequence + static_cast<std::int64_t>(index), *epoch_seconds - millis / 1000};
    if (!run_.first_stamp) run_.first_stamp = run_.last_stamp;
  }

  /// The place of a probe in the run, which grows to hold it. Windows does not number them.
  std::size_t probe_at(std::optional<double> sequence) {
    if (run_.summed_up) end_run();
    const auto count = static_cast<std::int64_t>(run_.round_trips_ns.size());
    std::int64_t index = count;
    if (sequence) {
      if (*sequence > 4e9) throw lines_.error("has a sequence number out of range");
      const auto number = static_cast<std::int64_t>(*sequence) % 65536;
      // Linux counts from 1 and is silent about a loss. An excerpt, with no heading, starts where it starts.
      if (!run_.first_sequence) run_.first_sequence = run_.has_heading ? std::min<std::int64_t>(number, 1) : number;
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

  // Only the summary tells of probes that were lost at the very end.
  void read_summary(std::string_view line) {
    run_.summed_up = true;
    const std::optional<double> transmitted = take_number(line);
    if (!transmitted || !run_.has_heading) return;
    grow_to(static_cast<std::int64_t>(std::min(*transmitted, 1e12)));
    if (const std::optional<double> millis = number_after(line, ", time ")) run_.summary_seconds = *millis / 1000;
  }

  void end_run() {
    if (run_.first_stamp && run_.last_stamp.sequence > run_.first_stamp->sequence) {
      timed_seconds_ += run_.last_stamp.sent_seconds - run_.first_stamp->sent_seconds;
      timed_gaps_ += static_cast<double>(run_.last_stamp.sequence - run_.first_stamp->sequence);
    } else if (run_.summary_seconds && run_.round_trips_ns.size() > 1) {
      timed_seconds_ += *run_.summary_seconds;
      timed_gaps_ += static_cast<double>(run_.round_trips_ns.size() - 1);
    }
    std::vector<Nanos>& all = parsed_.log.round_trips_ns;
    all.insert(all.end(), run_.round_trips_ns.begin(), run_.round_trips_ns.end());
    run_ = {};
  }

  LogLines lines_;
  ParsedPingLog parsed_;
  Run run_;
  double timed_seconds_ = 0;
  double timed_gaps_ = 0;
  std::optional<InputError> first_title_;
  int titles_ = 0;
};

ParsedPingLog read_irtt(std::string_view text, std::string_view source) {
  const Json document = parse_json(std::string(text), source);
  if (!document["round_trips"].is_list())
    throw InputError("{}: line 1: is JSON, but not irtt's: it has no list round_trips", printable(source));
  ParsedPingLog parsed;
  const Json& interval_ns = document.at_path("config.params.interval");
  if (interval_ns.is_number()) set_interval(parsed, interval_ns.number() / 1e9);
  for (const Json& trip : document["round_trips"].items()) {
    const Json& lost = trip["lost"];
    const Json& rtt_ns = trip["delay"]["rtt"];
    if (lost == Json(true) || (lost.is_text() && lost.text().starts_with("true"))) {
      parsed.log.round_trips_ns.push_back(PingLog::kLost);
      if (lost == Json("true_down")) ++parsed.lost_on_the_way.down;
      if (lost == Json("true_up")) ++parsed.lost_on_the_way.up;
    } else if (rtt_ns.is_number() && rtt_ns.number() >= 0 && rtt_ns.number() <= kLongestRoundTripMillis * 1e6) {
      parsed.log.round_trips_ns.push_back(round_to_whole(rtt_ns.number()));
    } else {
      throw InputError("{}: round_trips[{}]: is not lost, yet has no delay.rtt of 0 to 1 h in nanoseconds",
                       printable(source), parsed.log.round_trips_ns.size());
    }
  }
  return parsed;
}

}  // namespace

ParsedPingLog parse_ping_log(std::string_view text, std::string_view source) {
  if (text.starts_with('\x1f')) throw InputError("{}: is compressed; unpack it with gunzip first", printable(source));
  ParsedPingLog parsed = trim(text).starts_with('{') ? read_irtt(text, source) : PingTextReader(text, source).read();
  const std::vector<Nanos>& round_trips_ns = parsed.log.round_trips_ns;
  if (round_trips_ns.empty())
    throw InputError("{}: holds no probes; give the output of ping, or irtt's JSON", printable(source));
  if (std::ranges::max(round_trips_ns) == PingLog::kLost) {
    throw InputError("{}: none of its {} probes was answered, so it says nothing of the delay", printable(source),
                     round_trips_ns.size());
  }
  return parsed;
}

}  // namespace netplay
