#include "harness/live/live_programs.h"

namespace netplay {
namespace {

constexpr std::size_t kTailBytes = 1U << 16U;

/// Formats the last lines of a program's output for an error message. Probe lines are left out.
std::string last_lines_of(std::string_view tail) {
  constexpr std::size_t kMaxLines = 15;
  constexpr std::size_t kMaxLineLength = 300;
  std::vector<std::string> lines;
  for (std::string_view line : split(tail, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const bool is_probe = line.find('{', line.find(kProbeMarker)) != std::string_view::npos;
    if (!trim(line).empty() && !is_probe) lines.push_back("\n  " + printable(line.substr(0, kMaxLineLength)));
  }
  return join(std::span(lines).last(std::min(lines.size(), kMaxLines)), "");
}

}  // namespace

void LivePrograms::start(std::vector<std::string> words, std::unique_ptr<Bot> bot) {
  const std::size_t program = tails_.size();
  tails_.emplace_back();
  programs_.emplace_back(loop_, std::move(words), clock_.variables_for(program),
                         std::bind_front(&LivePrograms::take_output, this, program),
                         [this, program] { clock_.let_run(program); });
  if (bot) bots_.push_back({std::move(bot)});
  clock_.add_program(live_program_name(program), programs_.back().supervisor_id());
}

void LivePrograms::take_output(std::size_t program, SupervisedProgram::Stream stream, std::string_view bytes) {
  probes_.queue_output(program, stream, bytes, loop_.now_ns());
  if (trace_ != nullptr)
    trace_->add_output(loop_.now_ns(), live_program_name(program), static_cast<std::size_t>(stream), bytes);
  std::string& tail = tails_[program][static_cast<std::size_t>(stream)];
  tail += bytes;
  if (tail.size() > 2 * kTailBytes) tail.erase(0, std::min(tail.find('\n', tail.size() - kTailBytes), tail.size() - 1));
}

void LivePrograms::send_bot_inputs(const Schema& schema, Nanos run_ns) {
  std::vector<Word> words(schema.input.word_count);
  for (std::size_t client = 0; client < bots_.size(); ++client) {
    ClientBot& client_bot = bots_[client];
    std::vector<double> input(schema.input.value_count);
    client_bot.bot->think({run_ns, {}, {}, {}}, input);
    schema.input.snap(input.data(), words.data());
    if (input == client_bot.last_sent) continue;
    Json values = Json::object();
    for (std::size_t index = 0; index < input.size(); ++index)
      values.append(schema.controls[index].name, rounded(input[index]) + 0.0);
    if (programs_[client + 1].offer_input(probe_line(Json::object({{"type", "input"}, {"input", values}}))))
      client_bot.last_sent = input;
  }
}

void LivePrograms::require_all_running(std::string_view when) {
  for (std::size_t index = 0; index < programs_.size(); ++index) {
    if (clock_.has_exited(index)) programs_[index].await_exit();
    const std::string& ending = programs_[index].exit_description();
    const auto client = index > 0 ? std::optional(static_cast<std::uint32_t>(index - 1)) : std::nullopt;
    clock_.require_ordinary_exit(index, programs_[index].ending_signal());
    if (!ending.empty()) throw failure_of(client, fmt::format("{} {}", ending, when));
  }
}

OutsideError LivePrograms::failure_of(std::optional<std::uint32_t> client, std::string_view fault) {
  clock_.require_no_escape();
  // Collect the output before stopping the programs, since their shutdown messages could push out the real error.
  loop_.serve_ready();
  const auto last_lines = [&](std::size_t program) {
    return last_lines_of(tails_[program][0]) + last_lines_of(tails_[program][1]);
  };
  const std::string own = last_lines(client ? *client + 1 : 0);
  const std::string from_server = client ? last_lines(0) : "";
  const bool has_exited = !programs_[client ? *client + 1 : 0].exit_description().empty();
  stop_all();
  return OutsideError("{} {}. {}{}{}{}{}", live_program_name(client ? *client + 1 : 0), fault,
                      own.empty() ? "It printed no message." : "Its last lines:", own,
                      from_server.empty() ? "" : "\nThe server's last lines:", from_server,
                      has_exited ? clock_.hint_on_exit() : "");
}

void LivePrograms::stop_all() {
  clock_.stop_programs();
  for (SupervisedProgram& program : programs_) program.request_stop();
  programs_.clear();
}

}  // namespace netplay
