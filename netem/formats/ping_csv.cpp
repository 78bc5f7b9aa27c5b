#include "netem/formats/ping_formats.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "netem/formats/lines.h"
#include "netem/text/csv.h"
#include "netem/text/quantity.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxLinesAboveRows = 20;
constexpr char kOneColumn = '\n';

constexpr std::array<UnitSpellings, 4> kTitleUnitsMillis{{{1, "ms msec millis milliseconds \u043c\u0441"},
                                                          {1e3, "s sec secs seconds"},
                                                          {1e-3, "us usec micros microseconds \u00b5s \u03bcs \ufffds"},
                                                          {1e-6, "ns nanos nanoseconds"}}};

/// A column title split into words and a time unit. "rtt_us" and "Latency (ms)" each have one word and a unit.
struct ColumnTitle {
  explicit ColumnTitle(std::string_view title) {
    std::string spaced;
    for (std::size_t at = 0; at < title.size(); ++at) {
      const bool is_capital = title[at] >= 'A' && title[at] <= 'Z';
      if (is_capital && at > 0 && title[at - 1] >= 'a') spaced += ' ';
      spaced += std::string_view("_-()[]/.,:").find(title[at]) == std::string_view::npos ? title[at] : ' ';
    }
    spaced = lower_case(spaced);
    for (const std::string_view word : split(spaced, ' '))
      if (const std::optional<double> scale = find_scale(kTitleUnitsMillis, word))
        unit_ms = scale;
      else if (!word.empty() && word != "in")
        words.emplace_back(word);
  }

  bool is(std::string_view names) const { return is_listed(join(words, ""), names); }
  bool has(std::string_view names) const {
    return std::ranges::any_of(words, [&](const std::string& word) { return is_listed(word, names); });
  }

  /// How likely this column is to hold the round trips, from 0 (it does not) to 3 (its name is an exact match).
  int round_trip_rank() const {
    constexpr std::string_view kNames =
        "rtt rttms ping latency roundtrip roundtriptime responsetime pingtime delay lag latenz latence latencia";
    if (is(kNames)) return 3;
    if (!has(kNames) || has("id seq no number count loss lost status jitter")) return 0;
    return has("min max") ? 1 : 2;
  }
  bool is_clock() const { return has("time t timestamp date datetime elapsed epoch") || (words.empty() && unit_ms); }

  std::vector<std::string> words;
  std::optional<double> unit_ms;
};

bool means_lost(const std::string& cell) {
  std::string word = lower_case(cell);
  std::erase_if(word, [](char letter) { return letter == ' ' || letter == '.'; });
  return is_listed(word, "timeout timedout requesttimedout lost loss failed nan na n/a #n/a null none * - -1");
}

bool is_round_trip_cell(const std::string& cell) {
  const std::optional<NumberAndUnit> quantity =
      split_quantity(with_decimal_point(cell.substr(cell.starts_with('<') ? 1 : 0), ';'));
  return means_lost(cell) ||
         (quantity && (quantity->unit.empty() || is_listed(lower_case(quantity->unit), "ms s us \u00b5s")));
}

std::string cell_at(const std::vector<std::string>& cells, std::size_t column) {
  return column < cells.size() ? cells[column] : "";
}

class PingCsvReader {
 public:
  PingCsvReader(std::string_view text, std::string_view source)
      : rest_(text), source_(source), ends_in_line_end_(text.ends_with('\n')) {}

  std::optional<ParsedPingLog> read() {
    try {
      if (!find_header()) return std::nullopt;
      while (const std::optional<std::string_view> line = take_line(rest_, line_number_)) read_row(*line);
    } catch (const InputError& error) {
      throw InputError("{}: line {}: {}", printable(source_), line_number_, error.what());
    }
    finish();
    return std::move(parsed_);
  }

 private:
  /// Removes and returns the next line that is not a comment, counting lines in `number`.
  static std::optional<std::string_view> take_line(std::string_view& text, std::size_t& number) {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      ++number;
      if (!is_csv_comment(line) || means_lost(std::string(line))) return line;
    }
    return std::nullopt;
  }

  std::vector<std::string> next_row(char separator, int skipped = 0) const {
    std::string_view ahead = rest_;
    std::size_t unused = 0;
    while (const std::optional<std::string_view> line = take_line(ahead, unused))
      if (std::vector<std::string> cells = cells_of(*line, separator); !cells.empty() && skipped-- == 0) return cells;
    return {};
  }

  /// Tells a header from a title line that mentions ping: below a title, another header comes before any data.
  bool has_data_below(std::size_t column, char separator) const {
    for (int skipped = 0; skipped <= kMaxTitleLines; ++skipped) {
      const std::vector<std::string> row = next_row(separator, skipped);
      if (is_round_trip_cell(cell_at(row, column))) return true;
      if (std::ranges::any_of(row, [](const std::string& cell) { return ColumnTitle(cell).round_trip_rank() > 0; }))
        return false;
    }
    return next_row(separator).size() > 1 || (column > 0 && next_row(kOneColumn).empty());
  }

  // Lines above the header are treated as a title and skipped.
  bool find_header() {
    const std::vector<std::string> first = next_row(kOneColumn);
    if (!first.empty() && is_round_trip_cell(first[0]) && first[0].find(',') == std::string::npos) return true;
    for (std::size_t tried = 0; tried < kMaxLinesAboveRows; ++tried) {
      const std::optional<std::string_view> line = take_line(rest_, line_number_);
      if (!line) return false;
      for (const char separator : kCellSeparators)
        if (take_header(cells_of(*line, separator), separator)) return true;
      const std::vector<std::string> title = cells_of(*line, kOneColumn);
      const bool stands_alone = line->find_first_of(kCellSeparators) == std::string_view::npos && !title.empty();
      const std::string below = cell_at(next_row(kOneColumn), 0);
      if (!stands_alone || !is_round_trip_cell(below)) continue;
      titles_ = title;
      unit_ms_ = ColumnTitle(title[0]).unit_ms;
      return true;
    }
    return false;
  }

  bool take_header(const std::vector<std::string>& cells, char separator) {
    if (cells.size() < 2) return false;
    const std::vector<ColumnTitle> titles(cells.begin(), cells.end());
    const auto best = std::ranges::max_element(titles, {}, &ColumnTitle::round_trip_rank);
    const auto column = static_cast<std::size_t>(best - titles.begin());
    if (best->round_trip_rank() == 0 || !has_data_below(column, separator)) return false;
    const std::vector<std::string> row = next_row(separator);
    separator_ = separator;
    titles_ = cells;
    round_trip_column_ = column;
    unit_ms_ = best->unit_ms;
    for (std::size_t other = 0; other < titles.size(); ++other) {
      if (other == column) continue;
      if (titles[other].round_trip_rank() == best->round_trip_rank()) {
        throw InputError(
            "the columns {} and {} could both be the round trips; keep one, or rename the right one to rtt_ms",
            quote(cells[column]), quote(cells[other]));
      }
      note_column(other, titles[other], cell_at(row, other));
    }
    return true;
  }

  void note_column(std::size_t column, const ColumnTitle& title, const std::string& first_cell) {
    if (title.is("seq icmpseq sequence seqno")) {
      sequence_column_ = column;
    } else if (title.is("host target destination")) {
      host_column_ = column;
      host_ = first_cell;
    } else if (!clock_column_ && title.is_clock() && title.round_trip_rank() == 0) {
      clock_unit_ms_ = title.unit_ms;
      if (seconds_in(first_cell) || seconds_in(cell_at(next_row(separator_, 1), column))) clock_column_ = column;
    }
  }

  static std::optional<double> number_in(const std::string& cell) {
    const std::optional<NumberAndUnit> quantity = split_quantity(with_decimal_point(cell, ';'));
    return quantity && quantity->unit.empty() ? std::optional(quantity->number) : std::nullopt;
  }

  /// Reads a time in seconds from a number, or from the hh:mm:ss part of a date.
  std::optional<double> seconds_in(const std::string& cell) const {
    if (const std::optional<double> number = number_in(cell)) {
      if (clock_unit_ms_) return *number * *clock_unit_ms_ / 1000;
      // No Unix time in seconds is as large as 1e11, so such a number is in milli-, micro- or nanoseconds.
      double seconds = *number;
      for (int step = 0; step < 3 && seconds > 1e11; ++step) seconds /= 1000;
      return seconds;
    }
    const std::vector<std::string_view> parts = split(cell, ':');
    if (parts.size() < 3) return std::nullopt;
    double seconds = 0;
    for (const std::string_view part :
         {parts[0].substr(parts[0].find_last_not_of("0123456789") + 1), parts[1], parts[2]}) {
      const std::optional<NumberAndUnit> quantity = split_quantity(with_decimal_point(std::string(part), ';'));
      if (!quantity) return std::nullopt;
      seconds = 60 * seconds + quantity->number;
    }
    // A time of day wraps at midnight, and a 12-hour clock wraps at noon too.
    const double last_seconds = stamps_.empty() ? seconds : stamps_.back().sent_seconds;
    return last_seconds + std::remainder(seconds - last_seconds, 43'200);
  }

  Nanos round_trip_in(const std::vector<std::string>& cells) {
    const std::string cell = cell_at(cells, round_trip_column_);
    // Some tools write 0 for a loss, and say so in another column.
    if (cell.empty() || means_lost(cell) || (cell == "0" && std::ranges::any_of(cells, means_lost)))
      return PingLog::kLost;
    const bool is_bound = cell.starts_with('<');
    const std::string text = with_decimal_point(cell.substr(is_bound ? 1 : 0), separator_);
    const std::optional<NumberAndUnit> quantity = split_quantity(text);
    const bool is_bare = quantity && quantity->unit.empty();
    const double millis =
        is_bare ? quantity->number * unit_ms_.value_or(1) : parse_quantity(text, Dimension::kMilliseconds);
    if (millis < 0 || millis > kMaxPingRoundTripMillis)
      throw InputError("{} is not a round trip of 0 to 1 h", quote(cell));
    lacks_unit_ = lacks_unit_ || (is_bare && !unit_ms_);
    return round_to_whole(millis * (is_bound ? 0.5e6 : 1e6));
  }

  void add_losses(double count) {
    std::vector<Nanos>& all = parsed_.log.round_trips_ns;
    if (count + static_cast<double>(all.size()) >= kMaxProbes)
      throw InputError("takes the log over the limit of {} probes", kMaxProbes);
    if (count > 0) all.resize(all.size() + static_cast<std::size_t>(count), PingLog::kLost);
  }

  void read_row(std::string_view line) {
    const std::vector<std::string> cells = cells_of(line, separator_);
    if (cells.empty() || cells == titles_) {
      // In a single column, a blank line is how a spreadsheet saves an empty cell.
      if (!cells.empty() || separator_ != kOneColumn) return;
      if (trim(line) == "\"\"")
        add_losses(1);
      else if (!parsed_.log.round_trips_ns.empty())
        ++blank_lines_;
      return;
    }
    add_probe(line, cells);
  }

  /// Whether this is a truncated last line: it lacks cells, or has no newline and under half of every other round trip.
  bool is_cut_short(std::string_view line, const std::vector<std::string>& cells) {
    if (!rest_.empty()) return false;
    if (cells.size() <= round_trip_column_)
      return std::cmp_less(std::ranges::count(line, separator_), round_trip_column_);
    const std::vector<Nanos>& all = parsed_.log.round_trips_ns;
    if (ends_in_line_end_ || cells.size() > round_trip_column_ + 1 || all.size() < 2) return false;
    const Nanos last_ns = round_trip_in(cells);
    return last_ns != PingLog::kLost && std::ranges::max(all) > 2 * last_ns &&
           std::ranges::all_of(all,
                               [&](Nanos other_ns) { return other_ns == PingLog::kLost || other_ns > 2 * last_ns; });
  }

  void add_probe(std::string_view line, const std::vector<std::string>& cells) {
    std::vector<Nanos>& all = parsed_.log.round_trips_ns;
    if (cells.size() > std::max<std::size_t>(titles_.size(), 1))
      throw InputError("{} cells under {} titles; quote a number that has a decimal comma", cells.size(),
                       titles_.size());
    if (is_cut_short(line, cells)) {
      parsed_.warnings.push_back(fmt::format("the last line, {}, is cut short, and is left out", quote(line)));
      return;
    }
    if (host_column_ && !cell_at(cells, *host_column_).empty() && cells[*host_column_] != host_)
      throw InputError("it probes {} as well as {}; keep the rows of one host", quote(cells[*host_column_]),
                       quote(host_));
    const std::optional<double> sequence =
        sequence_column_ ? number_in(cell_at(cells, *sequence_column_)) : std::nullopt;
    has_blank_losses_ = has_blank_losses_ || blank_lines_ > 0;
    add_losses(sequence && last_sequence_ ? *sequence - *last_sequence_ - 1 : std::exchange(blank_lines_, 0));
    last_sequence_ = sequence;
    if (const std::string stamp = clock_column_ ? cell_at(cells, *clock_column_) : ""; !stamp.empty()) {
      const std::optional<double> seconds = seconds_in(stamp);
      if (!seconds) throw InputError("{} is not a time like those above it; keep only the probes' rows", quote(stamp));
      stamps_.push_back({std::ssize(all), *seconds});
    }
    all.push_back(round_trip_in(cells));
  }

  void finish() {
    const std::vector<Nanos>& all = parsed_.log.round_trips_ns;
    if (titles_.empty() && all.size() > 5 && std::ranges::is_sorted(all) && all.front() < all.back()) {
      throw InputError(
          "{}: its numbers only rise, as a Mahimahi trace's do; if they are round trips, put rtt_ms above them",
          printable(source_));
    }
    if (const auto zeros = std::ranges::count(all, 0); zeros > 0)
      parsed_.warnings.push_back(
          fmt::format("a round trip of 0 counts as answered ({} here); a loss is an empty cell", zeros));
    if (has_blank_losses_) parsed_.warnings.emplace_back("blank lines in a single column count as lost probes");
    if (lacks_unit_)
      parsed_.warnings.emplace_back(
          "the round trips have no unit, and are taken as milliseconds; a title such as rtt_ms or rtt_s gives one");
    std::vector<double> intervals_seconds;
    add_interval_estimates(stamps_, intervals_seconds);
    // A spreadsheet stores dates as days since 1900. Steps under 0.001 in that range are days, not seconds.
    const bool may_be_days =
        !clock_unit_ms_ && !stamps_.empty() && stamps_[0].sent_seconds > 36'000 && stamps_[0].sent_seconds < 73'000;
    for (double& interval : intervals_seconds)
      if (may_be_days && interval < 1e-3) interval = significant(interval * 86'400, 3);
    set_interval(parsed_, std::move(intervals_seconds));
    if (clock_column_ && !clock_unit_ms_ && parsed_.log.interval_ns >= 10 * kSecond)
      parsed_.warnings.emplace_back(
          "the times have no unit, and are taken as seconds; a title such as time_ms gives one");
  }

  std::string_view rest_;
  std::string_view source_;
  bool ends_in_line_end_;
  std::size_t line_number_ = 0;
  char separator_ = kOneColumn;
  std::vector<std::string> titles_;
  std::size_t round_trip_column_ = 0;
  std::optional<std::size_t> clock_column_, sequence_column_, host_column_;
  std::optional<double> unit_ms_, clock_unit_ms_, last_sequence_;
  std::string host_;
  double blank_lines_ = 0;
  bool has_blank_losses_ = false;
  bool lacks_unit_ = false;
  std::vector<PingTimestamp> stamps_;
  ParsedPingLog parsed_;
};

}  // namespace

std::optional<ParsedPingLog> read_ping_csv(std::string_view text, std::string_view source) {
  return PingCsvReader(text, source).read();
}

}  // namespace netplay
