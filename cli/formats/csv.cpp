// A sweep's cells, a comparison's changes, or the timeline of a run or of each in a suite.

#include <algorithm>

#include "cli/formats/render.h"
#include "harness/compare/comparison.h"
#include "harness/result/saved_result.h"

namespace netplay {
namespace {

std::string csv_field(const Json& value) {
  if (value.is_null()) return "";
  if (!value.is_text())
    return value.is_number() || value.is_flag() ? write_json_line(value) : csv_field(write_json_line(value));
  std::string text = printable(value.text());
  // A spreadsheet would run these as formulas. Some split at a semicolon whatever the quotes say.
  for (std::size_t at = text.size(); at-- > 0;) {
    if (std::string_view("=+-@").find(text[at]) == std::string_view::npos) continue;
    const std::size_t before = at == 0 ? std::string::npos : text.find_last_not_of(" \"", at - 1);
    if (before == std::string::npos || text[before] == ',' || text[before] == ';') text.insert(at, "'");
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

std::string csv_line(const std::vector<Json>& values) {
  std::vector<std::string> fields;
  fields.reserve(values.size());
  for (const Json& value : values) fields.push_back(csv_field(value));
  return join(fields, ",") + "\n";
}

std::string timelines_csv(std::span<const Json> runs) {
  std::vector<Json> head{"scenario", "seconds"};
  if (runs.empty()) return csv_line(head);
  const std::vector<JsonMember>& columns = runs[0]["timeline"]["series"].members();
  if (columns.empty()) throw InputError("it lacks its timeline");
  for (const auto& [name, series] : columns) head.emplace_back(name + " (" + series["unit"].text() + ")");
  std::string text = csv_line(head);
  for (const Json& run : runs) {
    const Json& timeline = run["timeline"];
    for (std::size_t step = 0; step < timeline["series"][columns[0].key]["values"].items().size(); ++step) {
      std::vector<Json> row{run["scenario"]["name"], static_cast<double>(step) * timeline["step_seconds"].number()};
      for (const JsonMember& column : columns) row.push_back(item_at(timeline["series"][column.key]["values"], step));
      text += csv_line(row);
    }
  }
  return text;
}

std::string sweep_csv(const Json& sweep) {
  const std::vector<Json>& cells = sweep["cells"].items();
  const auto played =
      std::find_if(cells.begin(), cells.end(), [](const Json& cell) { return cell["metrics"].is_object(); });
  const Json& model = played == cells.end() ? item_at(sweep["cells"], 0) : *played;
  std::vector<Json> head;
  for (const JsonMember& setting : model["settings"].members()) head.emplace_back(setting.key);
  head.insert(head.end(), {"status", "recommended", "reason"});
  std::vector<std::string> paths;
  for (const JsonMember& figure : model["timing"].members()) {
    head.emplace_back(figure.key);
    paths.push_back("timing." + figure.key);
  }
  for (const auto& [name, figure] : model["metrics"].members()) {
    for (const char* statistic : {"value", "mean", "p50", "p95", "p99", "max"}) {
      if (!figure.has(statistic)) continue;
      head.emplace_back((figure.has("value") ? name : name + "." + statistic) + " (" + figure["unit"].text() + ")");
      paths.push_back("metrics." + name + "." + statistic);
    }
  }
  std::string text = csv_line(head);
  for (const Json& cell : cells) {
    std::vector<Json> row;
    for (const JsonMember& setting : model["settings"].members()) row.push_back(cell["settings"][setting.key]);
    bool recommended = !sweep["recommended"].is_null();
    for (const auto& [path, value] : sweep["recommended"]["settings"].members())
      recommended = recommended && cell["settings"][path] == value;
    std::vector<std::string> failures;
    for (const Json& rule : cell["expectations"].items()) {
      if (!rule["passed"].flag()) failures.push_back(rule["rule"].text());
    }
    row.insert(row.end(),
               {cell["status"], recommended, cell.has("reason") ? cell["reason"] : Json(join(failures, "; "))});
    for (const std::string& path : paths) row.push_back(cell.at_path(path));
    text += csv_line(row);
  }
  return text;
}

std::string changes_csv(const Json& comparison) {
  const std::vector<Json> head{"scenario",          "metric", "unit", "old", "new", "change_percent",
                               "tolerance_percent", "verdict"};
  std::string text = csv_line(head);
  for (const Json& change : comparison["changes"].items()) {
    std::vector<Json> row;
    row.reserve(head.size());
    for (const Json& key : head) row.push_back(change[key.text()]);
    text += csv_line(row);
  }
  return text;
}

}  // namespace

std::string result_csv(const Json& result) {
  if (result["kind"].text() == "sweep") return sweep_csv(result);
  return result["kind"].text() == "compare" ? changes_csv(result) : timelines_csv(runs_in(result));
}

}  // namespace netplay
