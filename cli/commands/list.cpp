#include "cli/loader/game_library.h"
#include "cli/phrases/listings.h"
#include "cli/phrases/units.h"
#include "cli/terminal/text_table.h"
#include "harness/result/parts.h"

namespace netplay {
namespace {

std::string listing_text(const Json& rows, bool colour) {
  if (rows.items().empty()) return "The game declares none.\n";
  TextTable table("l");
  table.add(to_strings(rows.items().at(0).members(), &JsonMember::key), Style::kDim);
  const auto cell = [](const JsonMember& member) { return member.value.is_null() ? "" : setting_text(member.value); };
  for (const Json& row : rows.items()) table.add(to_strings(row.members(), cell));
  return table.text(colour);
}

int show_list(const Arguments& arguments, const Console& console) {
  const std::string wanted = arguments.operands.empty() ? "" : arguments.operands[0];
  std::vector<std::string> names;
  for (const auto& [name, use, rows, rows_of_game] : listings()) {
    names.push_back(name);
    if (!same_name(name, wanted) && !same_name(name, wanted + "s")) continue;
    JsonFields head;
    Json result = ResultHead<ResultKind::kList>().head(head).written;
    const bool of_game = arguments.has("--game");
    if (of_game && rows_of_game == nullptr)
      throw InputError("--game: a game has no {}; list its behaviors, inputs, metrics or settings", name);
    result.set(name, of_game ? rows_of_game(load_with_flags("", arguments, console)) : rows());
    console.out(arguments.has("--json") ? write_json(result) : listing_text(result[name], console.colour));
    return kExitPassed;
  }
  throw InputError(wanted.empty() ? "say what to list: " + one_of(names)
                                  : fmt::format("there is no list of {}; {}", quote(wanted), suggest(wanted, names)));
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List settings, metrics, causes, findings, profiles, presets, scenarios and more",
          .operands = "[WHAT]",
          .flags = {{"--game", "NAME|LIBRARY", "List this game's behaviors, inputs, metrics or settings"},
                    {"--json", "", "Print the list as JSON"}},
          .examples = "netplay list metrics\nnetplay list profiles --json\nnetplay list settings --game arena",
          .run = show_list};
}

}  // namespace netplay
