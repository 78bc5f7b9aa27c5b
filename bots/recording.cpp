#include "bots/script.h"

#include <algorithm>

#include "netem/base/error.h"
#include "netem/text/csv.h"
#include "netem/text/quantity.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

constexpr std::size_t kMaxRecordedValues = std::size_t{32} << 20U;

/// If `title` names a time column, returns the length of its unit in seconds.
std::optional<double> time_scale(std::string title) {
  std::erase_if(title, [](char letter) { return letter == '(' || letter == ')' || letter == '[' || letter == ']'; });
  for (const std::string_view name : {"time", "t", "time_s", "time_seconds", "seconds"})
    if (same_name(title, name)) return 1;
  if (same_name(title, "time_ms") || same_name(title, "ms")) return 1e-3;
  return std::nullopt;
}

class RecordingReader {
 public:
  explicit RecordingReader(const Controls& controls) : controls_(controls), input_(controls.size()) {}

  void read_line(std::string_view line) {
    if (is_csv_comment(line)) return;
    if (separator_ == 0) {
      look_for_header(line);
      return;
    }
    const std::vector<std::string> cells = cells_of(line, separator_);
    if (!cells.empty() && cells != titles_) read_row(cells);
  }

  Script finish() {
    if (separator_ == 0) throw InputError("no header row; it needs a column named time, and one for each input");
    if (starts_ns_.empty()) throw InputError("no rows under the header");
    for (std::size_t row = 1; row < starts_ns_.size(); ++row)
      script_.ends_ns.push_back(starts_ns_[row] - starts_ns_[0]);
    const std::size_t last = starts_ns_.size() - 1;
    const Nanos last_row_ns = last == 0 ? kSecond : starts_ns_[last] - starts_ns_[last - 1];
    script_.ends_ns.push_back(starts_ns_[last] - starts_ns_[0] + last_row_ns);
    return std::move(script_);
  }

 private:
  // Lines above the header are treated as a title and skipped.
  void look_for_header(std::string_view line) {
    for (const char separator : kCellSeparators) {
      const std::vector<std::string> cells = cells_of(line, separator);
      const auto is_time = [](const std::string& cell) { return time_scale(cell).has_value(); };
      if (cells.size() < 2 || std::ranges::none_of(cells, is_time)) continue;
      separator_ = separator;
      titles_ = cells;
      for (const std::string& title : cells) add_column(title);
      return;
    }
  }

  void add_column(const std::string& title) {
    if (const std::optional<double> scale = time_scale(title)) {
      if (seconds_per_unit_ != 0) throw InputError("there are two time columns; keep one");
      seconds_per_unit_ = *scale;
      time_column_ = columns_.size();
      columns_.emplace_back();
      return;
    }
    const std::vector<std::string> names = to_strings(controls_, &Control::name);
    const std::optional<std::size_t> control = find_name(names, title);
    if (!control && !title.empty())
      throw InputError("the column {} is not an input of the game; {}", quote(title), suggest(title, names));
    if (control && has_item(columns_, control))
      throw InputError("the column {} is there twice; keep one", quote(title));
    columns_.push_back(control);
  }

  double value_of(const std::string& cell) const {
    const std::string word = lower_case(cell);
    if (word == "true" || word == "yes") return 1;
    if (word.empty() || word == "false" || word == "no") return 0;
    return parse_quantity(with_decimal_point(cell, separator_), Dimension::kNumber);
  }

  Nanos time_of(const std::string& cell) const {
    const std::optional<NumberAndUnit> quantity = split_quantity(with_decimal_point(cell, separator_));
    const double seconds = quantity && quantity->unit.empty()
                               ? quantity->number * seconds_per_unit_
                               : parse_quantity(with_decimal_point(cell, separator_), Dimension::kSeconds);
    if (seconds < 0 || seconds > 4e9) throw InputError("the time {} is out of range", quote(cell));
    return from_seconds(seconds);
  }

  void read_row(const std::vector<std::string>& cells) {
    if (cells.size() > columns_.size()) throw InputError("{} cells under {} titles", cells.size(), columns_.size());
    const Nanos start_ns = time_of(time_column_ < cells.size() ? cells[time_column_] : "");
    if (!starts_ns_.empty() && start_ns <= starts_ns_.back())
      throw InputError("the time {} is not after the row above; times must rise", quote(cells[time_column_]));
    std::fill(input_.begin(), input_.end(), 0);
    for (std::size_t column = 0; column < cells.size(); ++column)
      if (const std::optional<std::size_t>& control = columns_[column]) input_[*control] = value_of(cells[column]);
    if (script_.values.size() > kMaxRecordedValues)
      throw InputError("over the limit of {} input values", kMaxRecordedValues);
    starts_ns_.push_back(start_ns);
    script_.values.insert(script_.values.end(), input_.begin(), input_.end());
  }

  const Controls& controls_;
  char separator_ = 0;
  std::vector<std::string> titles_;
  std::vector<std::optional<std::size_t>> columns_;
  std::size_t time_column_ = 0;
  double seconds_per_unit_ = 0;
  std::vector<double> input_;
  std::vector<Nanos> starts_ns_;
  Script script_;
};

}  // namespace

Script read_recording(std::string_view text, std::string_view source, const Controls& controls) {
  RecordingReader reader(controls);
  std::size_t line = 0;
  try {
    while (!text.empty()) {
      ++line;
      const std::size_t end = std::min(text.find('\n'), text.size());
      reader.read_line(text.substr(0, end));
      text.remove_prefix(std::min(end + 1, text.size()));
    }
    line = 0;
    return reader.finish();
  } catch (const InputError& error) {
    throw InputError("{}: {}{}", printable(source), line == 0 ? "" : fmt::format("line {}: ", line), error.what());
  }
}

}  // namespace netplay
