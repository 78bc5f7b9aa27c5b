#include "harness/live/live_programs.h"

#include <fstream>

#include "netem/os/files.h"

namespace netplay {
namespace {

std::string err_path_of(const LogFile& log) { return log.path.substr(0, log.path.rfind('.')) + ".err"; }

/// Indented, and without probes.
std::string last_lines_of(const std::string& path) {
  constexpr std::uint64_t kTailBytes = 1U << 16U;
  constexpr std::size_t kMostLines = 15;
  constexpr std::size_t kWidestLine = 300;
  const std::uint64_t skipped = std::max(size_of_file(path).value_or(0), kTailBytes) - kTailBytes;
  if (!is_file(path)) return "";
  std::ifstream file = open_to_read(path);
  file.seekg(static_cast<std::streamoff>(skipped));
  std::string line;
  if (skipped > 0) std::getline(file, line);
  std::vector<std::string> lines;
  while (std::getline(file, line)) {
    if (line.ends_with('\r')) line.pop_back();
    if (!trim(line).empty() && probe_text_in(line).empty())
      lines.push_back("\n  " + printable(line.substr(0, kWidestLine)));
  }
  return join(std::span(lines).last(std::min(lines.size(), kMostLines)), "");
}

}  // namespace

void LivePrograms::start(const std::string& stem, std::vector<std::string> words, std::optional<std::uint32_t> client) {
  const LogFile log{fmt::format("{}/{}.log", folder_, stem), stem + ".log", client};
  programs_.emplace_back(loop_, std::move(words), log.path, err_path_of(log));
  logs_.push_back(log);
}

void LivePrograms::start_client(std::vector<std::string> words, std::unique_ptr<Bot> bot) {
  const auto client = static_cast<std::uint32_t>(drivers_.size());
  start(fmt::format("client-{}", client), std::move(words), client);
  drivers_.push_back({std::move(bot)});
}

void LivePrograms::drive_clients(const Schema& schema, Nanos run_ns) {
  std::vector<Word> words(schema.input.word_count);
  for (std::size_t client = 0; client < drivers_.size(); ++client) {
    Driver& driver = drivers_[client];
    std::vector<double> input(schema.input.value_count);
    driver.bot->think({run_ns, {}, {}, {}}, input);
    schema.input.snap(input.data(), words.data());
    if (input == driver.told) continue;
    Json values = Json::object();
    for (std::size_t index = 0; index < input.size(); ++index)
      values.append(schema.controls[index].name, rounded(input[index]) + 0.0);
    const Json line = Json::object({{"type", "input"}, {"input", values}});
    if (programs_[client + 1].offer_input(fmt::format("{}{}\n", kProbeWord, write_json_line(line))))
      driver.told = input;
  }
}

void LivePrograms::require_all_running(std::string_view when) {
  for (std::size_t index = 0; index < programs_.size(); ++index) {
    const std::string& ending = programs_[index].ending();
    if (!ending.empty()) throw failure_of(logs_[index].client, fmt::format("{} {}", ending, when));
  }
}

OutsideError LivePrograms::failure_of(std::optional<std::uint32_t> client, std::string_view fault) {
  // What they print as they are ended would push out what says why.
  const auto last_lines = [&](const LogFile& log) { return last_lines_of(log.path) + last_lines_of(err_path_of(log)); };
  const std::string own = last_lines(logs_[client ? *client + 1 : 0]);
  const std::string servers = client ? last_lines(logs_[0]) : "";
  end_all();
  return OutsideError("{} {}. {}{}{}{}", client ? fmt::format("client {}", *client) : "the server", fault,
                      own.empty() ? "It printed no message." : "Its last lines:", own,
                      servers.empty() ? "" : "\nThe server's last lines:", servers);
}

void LivePrograms::mark_logs() {
  for (LogFile& log : logs_) log.marks.push_back(size_of_file(log.path).value_or(0));
}

void LivePrograms::end_all() {
  for (KeptProgram& program : programs_) program.start_ending();
  programs_.clear();
}

}  // namespace netplay
