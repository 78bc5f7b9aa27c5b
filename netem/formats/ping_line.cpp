#include "netem/formats/ping_formats.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "netem/text/text.h"

namespace netplay {
namespace {

using Shape = PingLine::Shape;
constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";

bool starts_beyond_ascii(std::string_view text) { return !text.empty() && (text[0] & 0x80) != 0; }

/// Takes the number, with a decimal point or comma, from the front of the text.
std::optional<double> take_number(std::string_view& text) {
  std::string digits(text.substr(0, text.find_first_not_of("0123456789.,")));
  digits.resize(digits.find_last_of(kDigits) + 1);
  std::ranges::replace(digits, ',', '.');
  double number = 0;
  const auto [end, failure] = fast_float::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (failure != std::errc{} || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - digits.data()));
  return number;
}

std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  for (std::size_t at = text.find_first_of(kDigits); at != kNowhere; at = text.find_first_of(kDigits)) {
    text.remove_prefix(at);
    const std::optional<double> number = take_number(text);
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

/// A labelled number in a line of ping's output, such as "ttl=64", "Zeit=40ms" or "time<1ms".
struct PingField {
  std::string_view before;
  bool is_bound = false;
  double number = 0;
  std::string_view after;

  bool is_hop_count() const { return before.ends_with("ttl") || before.ends_with("hlim"); }
  /// Czech translates the label, and Georgian misspells it on one line.
  bool is_sequence() const {
    return before.ends_with("seq") || before.ends_with("icmp_req") || before.ends_with("po\u0159ad\u00ed") ||
           before.ends_with("icmp_sql");
  }
  /// Non-ASCII text is a unit (translated or garbled) if it touches the number. After a space it is the next label.
  bool is_time() const {
    const std::string_view unit = trim(after);
    // Kabyle writes "mts".
    return !before.ends_with("mtu") && (unit.starts_with("ms") || unit.starts_with("mts") ||
                                        unit.starts_with("\u043c\u0441") || starts_beyond_ascii(after));
  }
};

std::vector<PingField> fields_in(std::string_view line) {
  std::vector<PingField> fields;
  for (std::size_t at = line.find_first_of("=<"); at != kNowhere; at = line.find_first_of("=<", at + 1)) {
    std::string_view rest = trim(line.substr(at + 1));
    if (const std::optional<double> number = take_number(rest))
      fields.push_back({trim(line.substr(0, at)), line[at] == '<', *number, rest});
  }
  return fields;
}

std::optional<double> sequence_in(std::string_view line, const std::vector<PingField>& fields) {
  if (const auto field = std::ranges::find_if(fields, &PingField::is_sequence); field != fields.end())
    return field->number;
  // In every language, Linux prints the sequence number before the hop count and the time.
  if (fields.size() == 3 && fields[1].is_hop_count()) return fields[0].number;
  const std::size_t at = line.find("icmp_seq ");
  if (at == kNowhere) return std::nullopt;
  line.remove_prefix(at + 9);
  return take_number(line);
}

/// The round trip is the last field other than the hop count. A bound such as "time<1ms" counts as half: 0.5 ms.
std::optional<double> round_trip_ms_in(const std::vector<PingField>& fields) {
  const auto field = std::find_if_not(fields.rbegin(), fields.rend(), std::mem_fn(&PingField::is_hop_count));
  if (field == fields.rend() || field->is_sequence() || field->number > kMaxPingRoundTripMillis) return std::nullopt;
  const bool is_whole_reply = fields.size() > 2 && std::ranges::any_of(fields, &PingField::is_hop_count);
  if (!field->is_time() && !(is_whole_reply && starts_beyond_ascii(trim(field->after)))) return std::nullopt;
  return field->is_bound ? field->number / 2 : field->number;
}

/// Windows ends a heading with a colon, and gives the size of a probe apart from the address.
bool is_windows_heading(std::string_view line) {
  return std::ranges::any_of(split(line, ' '), [](std::string_view word) {
    const std::size_t end = std::min(word.find_first_not_of(kDigits), word.size());
    return end > 0 && (end == word.size() || starts_beyond_ascii(word.substr(end)));
  });
}

/// In any language, Linux gives the address in brackets, and then the size.
bool is_heading(std::string_view line) {
  const std::size_t bracket = line.find(')');
  const bool has_address =
      bracket != kNowhere && line.substr(0, bracket).find_first_of(".:", line.find('(')) != kNowhere;
  // Only Ukrainian translates the word.
  const bool says_ping = line.starts_with("ping ") || line.starts_with("\u041f\u0406\u041d\u0413 ");
  return contains_any(line, {"bytes of data", "data bytes"}) || line.starts_with("ping6(") ||
         (says_ping && has_address && line.find_first_of(kDigits, bracket) != kNowhere && !contains_any(line, {"="}));
}

/// Matches warnings, macOS's dump of a rejected header, and the interim counts that Ctrl-\ or Ctrl-T prints.
bool is_remark(std::string_view line) {
  std::string_view rest = line;
  // An interim count starts with "4/5", or in Ukrainian with "4 of 5".
  const bool is_count_so_far =
      take_number(rest) && (rest.starts_with('/') || rest.starts_with(" \u0437 ")) && contains_any(rest, {"%"});
  return contains_any(line, {"(dup!)", "redirect", "vr hl tos", "ping: send", "ping: warning"}) || is_count_so_far ||
         line.empty() || line.starts_with("ping: ") || line.starts_with("4  5  ") || line.starts_with("load: ") ||
         line == "control-c";
}

/// Reads the ", time 9800ms" that follows the loss percentage on Linux. Without its unit, the line may be cut off.
std::optional<double> duration_ms_in(std::string_view after_percent) {
  const std::size_t at = after_percent.find_first_of(kDigits, after_percent.find(", "));
  if (at == kNowhere) return std::nullopt;
  std::string_view rest = after_percent.substr(at);
  const std::optional<double> millis = take_number(rest);
  // macOS may go on with another count, as in ", 2 packets out of wait time".
  const bool is_unit = !trim(rest).empty() && !contains_any(trim(rest), {" "});
  return is_unit ? millis : std::nullopt;
}

/// Reads the counts line: packets sent and received, any other counts, then the loss percentage ("%10" in Turkish).
std::optional<PingLine> as_counts(std::string_view line) {
  const std::size_t percent = std::min(line.find('%'), line.size());
  const std::vector<double> counts = numbers_in(line.substr(0, percent));
  const bool has_percentage =
      percent < line.size() && (counts.size() > 2 || line.find_first_of(kDigits, percent) == percent + 1);
  const bool has_counts =
      contains_any(line, {"packets transmitted"}) || (has_percentage && contains_any(line, {", ", "\uff0c"}));
  if (!has_counts || counts.size() < 2) return std::nullopt;
  return PingLine{.shape = Shape::kCounts,
                  .summary = {.probes = counts[0], .answered = counts[1]},
                  .duration_ms = duration_ms_in(line.substr(percent))};
}

std::optional<PingLine> as_summary(std::string_view line, const std::vector<PingField>& fields) {
  // Finnish has two dashes, and the other languages three.
  if (line.starts_with("--") && line.find_first_not_of('-') != kNowhere) return PingLine{Shape::kSummaryHeading};
  if (fields.size() == 3 && std::ranges::none_of(fields, &PingField::is_hop_count) && !fields[0].is_sequence()) {
    const auto [first, second, third] = std::array{fields[0].number, fields[1].number, fields[2].number};
    if (first == second + third && !fields[2].is_time())
      return PingLine{.shape = Shape::kCounts, .summary = {.probes = first, .answered = second}};
    if (first <= third && third <= second && !contains_any(line, {"ttl", "from"}))
      return PingLine{.shape = Shape::kExtremes, .summary = {.min_ms = first, .mean_ms = third, .max_ms = second}};
  }
  if (fields.size() == 1 && fields[0].after.starts_with('/')) {
    // Linux may go on, as with ", pipe 2".
    line = line.substr(0, line.find(", ", fields[0].before.size()));
    const std::vector<double> millis = numbers_in(line.substr(fields[0].before.size()));
    // A line that does not end in a unit may have been cut off.
    if (millis.size() < 3 || line.find_last_of("0123456789./,") + 1 == line.size()) return PingLine{Shape::kRemark};
    return PingLine{.shape = Shape::kExtremes,
                    .summary = {.min_ms = millis[0],
                                .mean_ms = millis[1],
                                .max_ms = millis[2],
                                .deviation_ms = millis.size() > 3 ? std::optional(millis[3]) : std::nullopt}};
  }
  return fields.empty() ? as_counts(line) : std::nullopt;
}

/// An East Asian code page is garbled when it is read as UTF-8. Its full stop is 81 42 in Shift JIS, A1 43 in Big5 and
/// A1 A3 in GBK. The first byte may have joined the previous character, and the second may have been lower-cased.
bool ends_in_garbled_full_stop(std::string_view line, bool may_be_cut) {
  if (!contains_any(line, {"\ufffd"})) return false;
  if (line.ends_with('b') || line.ends_with('c')) return starts_beyond_ascii(line.substr(line.size() - 2));
  return line.ends_with("\xa1\xa3") || (line.ends_with("\ufffd") && !may_be_cut);
}

Shape shape_of_words(std::string_view line, bool may_be_cut) {
  if (contains_any(line, {"timed out", "unreachable", "exceeded", "expired in transit", "general failure",
                          "transmit failed", "filtered"})) {
    // macOS names the router that refused a probe on one line, and the probe on another.
    return contains_any(line, {"bytes from"}) ? Shape::kRemark : Shape::kUnanswered;
  }
  if (contains_any(line, {"ping statistics", "ping6 statistics"})) return Shape::kSummaryHeading;
  if (contains_any(line, {"bytes from", "seq=", "time=", "ttl="})) return Shape::kDamaged;
  if (line.ends_with(':') || line.ends_with("\uff1a"))
    return is_windows_heading(line) ? Shape::kWindowsHeading : Shape::kSummaryHeading;
  const bool ends = line.ends_with("\u3002") || ends_in_garbled_full_stop(line, may_be_cut) ||
                    (line.ends_with('.') && line.find_last_of(kDigits) + 2 != line.size());
  if (ends && !contains_any(line, {"=", "..."})) return Shape::kSentence;
  return contains_any(line, {"reply from"}) ? Shape::kDamaged : Shape::kOther;
}

}  // namespace

PingLine read_ping_line(std::string_view text, bool may_be_cut) {
  const std::string lower = lower_case(text);
  std::string_view line = lower;
  while (line.starts_with("^c") || line.starts_with("^\\")) line = trim(line.substr(2));
  if (is_heading(line)) return {Shape::kHeading};
  if (is_remark(line)) return {Shape::kRemark};
  const std::vector<PingField> fields = fields_in(line);
  if (const std::optional<PingLine> summary = as_summary(line, fields)) return *summary;
  PingLine read{.sequence = sequence_in(line, fields)};
  if (const std::optional<double> millis = round_trip_ms_in(fields)) {
    read.shape = Shape::kReply;
    read.round_trip_ms = *millis;
    std::string_view stamp = line.substr(1);
    const std::optional<double> seconds = take_number(stamp);
    if (line.starts_with('[') && stamp.starts_with(']')) read.epoch_seconds = seconds;
  } else if (read.sequence) {
    // A reply opens with its size, and has a hop count.
    const bool may_be_a_reply = may_be_cut || fields.size() > 1 || contains_any(line, {"bytes from"}) ||
                                line.find_first_not_of(kDigits) == line.find(' ');
    const bool says_why =
        contains_any(line, {"timeout for", "no answer yet", "unreachable", "exceeded", "filtered", "mtu"});
    read.shape = may_be_a_reply && !says_why ? Shape::kDamaged : Shape::kUnanswered;
  } else {
    read.shape = shape_of_words(line, may_be_cut);
  }
  return read;
}

}  // namespace netplay
