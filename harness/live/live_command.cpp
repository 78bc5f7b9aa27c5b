#include "harness/live/live_command.h"

#include "harness/load/read_parts.h"
#include "netem/os/shell.h"

namespace netplay {
namespace {

/// Replaces each {name} by `value_of(name)`. Other braces, as in JSON or a shell's ${NAME}, are left unchanged.
std::string with_placeholders_filled(const std::string& word, const auto& value_of) {
  const auto is_name_character = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_.-[]").find(letter) != std::string::npos;
  };
  std::string filled;
  for (auto at = word.begin(); at != word.end(); ++at) {
    const auto end =
        *at == '{' && !filled.ends_with('$') ? std::find_if_not(at + 1, word.end(), is_name_character) : at;
    if (end - at < 2 || end == word.end() || *end != '}' || at[1] == '[') {
      filled += *at;
      continue;
    }
    filled += value_of(std::string(at + 1, end));
    at = end;
  }
  return filled;
}

bool is_setting_path(std::string_view name) { return !is_listed(name, "host port player peers server_port"); }

void require_placeholder_fits(std::string_view flag, std::string_view name) {
  if (name == "player" && flag == "--server") throw InputError("{player} is for a client; the count is {players}");
  if (name == "peers" && flag != "--peer")
    throw InputError("{peers} is for --peer; a client connects to {host} and {port}");
  if (name == "server_port" && flag == "--peer")
    throw InputError("peers have no {server_port}; their addresses are {peers}");
}

/// Returns a setting's value as text. A quantity becomes a plain number in the setting's default unit, which
/// is ticks for the settings of rollback.
std::string setting_as_text(const Scenario& scenario, std::string path) {
  const Setting* row = nullptr;
  try {
    row = &find_setting(path);
  } catch (const InputError& error) {
    throw InputError("{} (a game's own setting is {{game.NAME}})", error.what());
  }
  const Json& value = scenario.resolved.at_path(path);
  if (value.is_null()) throw InputError("has no value of its own; give it one, as in --set {}=VALUE", path);
  if (value.is_list() || value.is_object()) throw InputError("is {}; name one value", type_name(value.type()));
  if (!value.is_text()) return as_typed(value);
  const Dimension dimension = row->dimension;
  if (row->is_stored_in_ticks && scenario.has(kPeerToPeer))
    return std::to_string(round_to_whole(exact_ticks_of(value.text(), scenario.rates)));
  if (dimension == Dimension::kMilliseconds && contains_any(value.text(), {"ticks", "snapshots"}))
    throw InputError("is {}, which only your game can convert; give a time, as in --set {}=100ms", value.text(), path);
  if (dimension != Dimension::kNumber) return as_typed(significant(parse_quantity(value.text(), dimension), 12));
  // The command may pass its arguments to a shell, and a scenario file must never be able to run code.
  if (value.text() != printable(value.text()) || value.text().find_first_of("|&;<>()$`\\\"'") != std::string::npos)
    throw InputError("{} is not plain text; a placeholder takes none of |&;<>()$`\\\"'", quote(value.text()));
  return value.text();
}

}  // namespace

LiveCommand::LiveCommand(std::string flag, std::string_view text) : flag_(std::move(flag)), text_(text) {
  with_location({flag_}, [&] {
    words_ = shell_words(text);
    if (words_.empty()) throw InputError("is empty; give a command, as in 'node server.js {port}'");
    with_placeholders_filled(words_[0], [](const std::string& name) {
      if (!is_setting_path(name)) return "";
      throw InputError("{{{}}} would let a scenario choose the program; name it in the command", name);
    });
    for (const std::string& word : words_) {
      with_placeholders_filled(word, [&](const std::string& name) {
        require_placeholder_fits(flag_, name);
        return "";
      });
    }
  });
}

std::vector<std::string> LiveCommand::setting_paths() const {
  std::vector<std::string> paths;
  for (const std::string& word : words_) {
    with_placeholders_filled(word, [&](const std::string& name) {
      if (is_setting_path(name)) paths.push_back(name);
      return "";
    });
  }
  return paths;
}

Named<std::string> LiveCommand::settings_in(const Scenario& scenario) const {
  Named<std::string> settings;
  for (const std::string& path : setting_paths())
    with_location({flag_, "", "{" + path + "}"}, [&] { settings.slot(path) = setting_as_text(scenario, path); });
  return settings;
}

std::vector<std::string> LiveCommand::words(const Scenario& scenario, const Named<std::string>& own_values) const {
  const Named<std::string> settings = settings_in(scenario);
  return to_strings(words_, [&](const std::string& word) {
    return with_placeholders_filled(
        word, [&](const std::string& name) { return (is_setting_path(name) ? settings : own_values).at(name); });
  });
}

}  // namespace netplay
