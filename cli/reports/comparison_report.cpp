#include <fmt/core.h>

#include <algorithm>

#include "cli/phrases/run_facts.h"
#include "cli/phrases/units.h"
#include "cli/reports/report.h"
#include "harness/compare/comparison.h"
#include "netem/base/error.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

ReportRow change_row(const Json& change, bool names_scenario) {
  const std::string& verdict = change["verdict"].text();
  ReportCell mark{printable(verdict), verdict == "uncertain" ? Ink::kWarning : Ink::kDim};
  if (verdict == "better") mark.ink = Ink::kGood;
  if (verdict == "worse") mark = {"WORSE", Ink::kBad};
  if (verdict == "changed") mark = {"CHANGED", Ink::kBad};
  if (verdict == "unmeasured") mark = {"UNMEASURED", Ink::kBad};
  const std::string& unit = change["unit"].text();
  return {mark, (names_scenario ? setting_text(change["scenario"]) + ": " : "") + setting_text(change["metric"]),
          human(change["old"], unit), human(change["new"], unit), change_size(change)};
}

std::string short_setting(const Json& value) {
  const std::string text = value.is_null() ? "none" : setting_text(value);
  return text.size() > 60 ? quote(text) : text;
}

ReportBlock differences_block(const Json& comparison) {
  ReportBlock block{.heading = "What differs", .head = {"Setting", "Old", "New"}};
  const std::vector<Json>& pairs = comparison["pairs"].items();
  for (const Json& pair : pairs) {
    for (const Json& difference : pair["differences"].items()) {
      block.rows.push_back(
          {(pairs.size() > 1 ? setting_text(pair["name"]) + ": " : "") + setting_text(difference["setting"]),
           short_setting(difference["old"]), short_setting(difference["new"])});
    }
  }
  if (block.rows.empty()) block.notes.push_back({"Settings", "the same, and so is netplay's version"});
  for (const Json& name : comparison["only_old"].items())
    block.notes.push_back({"Not compared", setting_text(name) + " is only in the old result"});
  for (const Json& name : comparison["only_new"].items())
    block.notes.push_back({"Not compared", setting_text(name) + " is only in the new result"});
  for (const Json& pair : pairs) {
    const std::string caveat = printable(pair["caveat"].text());
    const auto says_it = [&](const ReportNote& note) { return note.text == caveat; };
    if (!caveat.empty() && std::none_of(block.notes.begin(), block.notes.end(), says_it))
      block.notes.push_back({"Luck", caveat});
  }
  return block;
}

}  // namespace

std::string change_size(const Json& change) {
  if (change["old"].is_null() || change["new"].is_null()) return "";
  const double gap = change["new"].number() - change["old"].number();
  const Json& percent = change["change_percent"];
  if (gap == 0) return "0%";
  // A share of a share would be misread.
  if (change["unit"].text() == "%") return (gap > 0 ? "+" : "-") + percentage_points(std::abs(gap));
  return (gap > 0 ? "+" : "-") + (percent.is_null() ? human(std::abs(gap), change["unit"].text())
                                                    : human_number(std::abs(percent.number())) + "%");
}

Report comparison_report(const Json& comparison) {
  const std::vector<Json>& pairs = comparison["pairs"].items();
  if (pairs.empty() || !comparison["changes"].is_list()) throw InputError("it lacks its changes");
  ReportBlock moved{.alignment = "llr", .head = {"", "Metric", "Old", "New", "Change"}};
  ReportBlock steady{.heading = "Within tolerance", .alignment = "llr", .head = moved.head, .is_detail = true};
  std::vector<std::string> counts;
  for (const std::string_view verdict :
       {"worse", "changed", "unmeasured", "better", "uncertain", "unjudged", "new", "same"}) {
    std::size_t count = 0;
    for (const Json& change : comparison["changes"].items()) {
      if (change["verdict"].text() != verdict) continue;
      (verdict == "same" ? steady : moved).rows.push_back(change_row(change, pairs.size() > 1));
      ++count;
    }
    if (count > 0) counts.push_back(fmt::format("{} {}", count, verdict == "same" ? "within tolerance" : verdict));
    if (count > 0 && verdict == "uncertain")
      moved.notes.push_back(
          {"uncertain", "past the tolerance, but luck could explain it; raise --repeat on both sides"});
    if (count > 0 && verdict == "unjudged")
      moved.notes.push_back({"unjudged", "the game's own metric; name it in --tolerance to fail on a change"});
  }
  const bool passed = comparison["passed"].flag();
  const ReportCell pass =
      possibly_worse_count(comparison) > 0 ? ReportCell("PASS?", Ink::kWarning) : ReportCell("PASS", Ink::kGood);
  return {passed ? pass : ReportCell("FAIL", Ink::kBad),
          (pairs.size() == 1 ? setting_text(pairs[0]["name"]) : "suite") + ", old against new",
          (passed ? comparison_summary(comparison) + "; " : "") + join(counts, ", "),
          {},
          {moved, differences_block(comparison), steady}};
}

}  // namespace netplay
