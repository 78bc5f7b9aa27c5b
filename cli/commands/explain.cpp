#include "cli/options/command.h"
#include "cli/phrases/listings.h"
#include "cli/phrases/units.h"
#include "cli/terminal/text_table.h"

namespace netplay {
namespace {

/// The part of a dotted name to look up: "view_lag" in "worst_client.view_lag.p99". An entity kind's `missing` is
/// listed as `entities_missing`.
std::string last_key(std::string_view name) {
  std::vector<std::string_view> keys = split(name, '.');
  const auto is_last_key = [&](std::string_view statistic) { return same_name(statistic, keys.back()); };
  if (keys.size() > 1 && std::ranges::any_of(names_of(Statistic()), is_last_key)) keys.pop_back();
  return keys.back() == "missing" ? "entities_missing" : std::string(keys.back());
}

std::string explanation(const Listing& listing, const Json& row, bool colour) {
  const std::string& name = row["name"].text();
  std::string text = fmt::format("{}, one of the {}\n", paint(name, Style::kBold, colour), listing.name);
  const auto add = [&](std::string_view sentence) { text += wrap_words(sentence, "  "); };
  if (row["description"].is_text()) add(row["description"].text());
  for (const auto& [key, value] : row.members())
    if (key != "name" && key != "description" && !value.is_null()) add(key + ": " + setting_text(value));
  add(listing.use);
  return text;
}

int explain(const Arguments& arguments, const Console& console) {
  const std::string& typed = arguments.operands[0];
  std::vector<std::string> names;
  std::vector<std::string> exact;
  std::vector<std::string> alike;
  for (const Listing& listing : listings()) {
    const Json rows = listing.rows();
    for (const Json& row : rows.items()) {
      const std::string& name = names.emplace_back(row["name"].text());
      if (same_name(name, typed))
        exact.push_back(explanation(listing, row, console.colour));
      else if (same_name(name.substr(name.rfind('.') + 1), last_key(typed)))
        alike.push_back(explanation(listing, row, console.colour));
    }
  }
  // A name with no dots can match several things: input_delay is both a metric and rollback.input_delay.
  if (exact.empty() || typed.find('.') == std::string::npos) exact.insert(exact.end(), alike.begin(), alike.end());
  if (!exact.empty()) {
    console.out(join(exact, "\n"));
    return kExitPassed;
  }
  throw InputError("nothing is named {}; {}", quote(typed),
                   suggest(typed, names, "see netplay list for all names, or netplay size for a game's fields"));
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .summary = "Explain a metric, a cause of corrections, a finding or a setting",
          .operands = "NAME",
          .examples = "netplay explain frames_unbuffered\nnetplay explain world\nnetplay explain inputs.redundancy",
          .run = explain};
}

}  // namespace netplay
