#include "cli/options/command.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/result/result.h"
#include "harness/scenario/builtin.h"
#include "harness/scenario/normalize.h"
#include "netem/os/files.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

const Command* find_command(std::string_view name) {
  for (const Command& command : commands()) {
    if (command.name == name) return &command;
  }
  return nullptr;
}

/// A first word that is no scenario, and is nearly a command, was meant as one.
void refuse_mistyped_command(const std::string& word) {
  if (word.starts_with('-') || is_file(word) || is_folder(word) || find_builtin(Builtin::kScenario, word)) return;
  if (find_builtin(Builtin::kPreset, word)) throw InputError(fmt::format("{0} is a preset; write --preset {0}", word));
  std::vector<std::string> names;
  for (const Command& command : commands()) names.push_back(command.name);
  const std::string nearest = suggest(word, names);
  if (nearest.starts_with("did"))
    throw InputError(fmt::format("{} is not a command or a scenario; {}", quote(word), nearest));
}

int dispatch(std::span<const std::string> words, const Console& console) {
  if (!words.empty() && words[0] == "help") {
    const Command* topic = words.size() > 1 ? find_command(words[1]) : nullptr;
    console.out(help_text(topic != nullptr ? *topic : commands()[0]));
    return kExitPassed;
  }
  const Command* named = words.empty() ? nullptr : find_command(words[0]);
  if (named == nullptr && !words.empty()) refuse_mistyped_command(words[0]);
  const Command& command = named != nullptr ? *named : commands()[0];
  const Arguments arguments = parse_arguments(command, words.subspan(named != nullptr ? 1 : 0));
  if (!arguments.has("--help") && !arguments.has("--version")) return command.run(arguments, console);
  console.out(arguments.has("--help") ? help_text(command) : fmt::format("netplay {}\n", netplay_version()));
  return kExitPassed;
}

}  // namespace

Flags joined_flags(std::initializer_list<Flags> groups) {
  Flags all;
  for (const Flags& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

std::span<const std::string> Arguments::values(std::string_view flag) const {
  const auto found = flags.find(flag);
  return found == flags.end() ? std::span<const std::string>() : found->second;
}

std::optional<std::string> Arguments::value(std::string_view flag) const {
  return values(flag).empty() ? std::nullopt : std::optional(values(flag).back());
}

std::optional<double> Arguments::quantity(std::string_view flag, Dimension dimension, double min, double max) const {
  const std::optional<std::string> text = value(flag);
  if (!text) return std::nullopt;
  const Setting row{
      .name = "", .kind = SettingKind::kQuantity, .help = "", .dimension = dimension, .min = min, .max = max};
  return amount_of(normalize(*text, row, {std::string(flag)}), dimension);
}

std::optional<std::int64_t> Arguments::whole(std::string_view flag, double min, double max, Dimension dimension) const {
  const std::optional<double> number = quantity(flag, dimension, min, max);
  if (!number) return std::nullopt;
  if (*number != std::floor(*number)) throw InputError(fmt::format("{}: {} is not a whole number", flag, *number));
  return static_cast<std::int64_t>(*number);
}

int run_program(std::span<const std::string> words, const Console& console) {
  const auto fail = [&](int code, std::string_view message) {
    console.err(fmt::format("netplay: {}\n", message));
    return code;
  };
  try {
    return dispatch(words, console);
  } catch (const InputError& error) {
    return fail(kExitBadInput, error.what());
  } catch (const OutsideError& error) {
    return fail(kExitOutsideFailure, error.what());
  } catch (const Interrupted& error) {
    return fail(kExitInterrupted, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kExitOutsideFailure, "out of memory");
  } catch (const std::exception& error) {
    return fail(kExitOutsideFailure,
                fmt::format("a fault in netplay itself, so no figures are given: {}", error.what()));
  }
}

}  // namespace netplay
