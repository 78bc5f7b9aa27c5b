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

void LivePrograms::start(std::size_t program, std::vector<std::string> words, std::unique_ptr<Bot> bot) {
  Program& started = programs_[program];
  if (started.process) {
    kill(program);
    started.process.reset();
    // The earlier program may have ended in the middle of a line.
    for (const auto stream : {SupervisedProgram::Stream::kOutput, SupervisedProgram::Stream::kError})
      if (const std::string& tail = started.tails[static_cast<std::size_t>(stream)];
          !tail.empty() && !tail.ends_with('\n'))
        take_output(program, stream, "\n");
  }
  started.tails = {};
  started.process.emplace(loop_, std::move(words), clock_.variables_for(program),
                          std::bind_front(&LivePrograms::take_output, this, program),
                          [this, program] { clock_.let_run(program); });
  started.state = State::kRunning;
  started.bot = std::move(bot);
  started.last_sent.clear();
  clock_.add_program(program, game_.name_of(program), started.process->supervisor_id());
}

void LivePrograms::take_output(std::size_t program, SupervisedProgram::Stream stream, std::string_view bytes) {
  probes_.queue_output(program, stream, bytes, loop_.now_ns());
  if (trace_ != nullptr)
    trace_->add_output(loop_.now_ns(), game_.name_of(program), static_cast<std::size_t>(stream), bytes);
  std::string& tail = programs_[program].tails[static_cast<std::size_t>(stream)];
  tail += bytes;
  if (tail.size() > 2 * kTailBytes) tail.erase(0, std::min(tail.find('\n', tail.size() - kTailBytes), tail.size() - 1));
}

void LivePrograms::send_bot_inputs(const Schema& schema, Nanos run_ns) {
  std::vector<Word> words(schema.input.word_count);
  for (Program& client : programs_) {
    if (!client.bot || !client.is_playing()) continue;
    std::vector<double> input(schema.input.value_count);
    client.bot->think({run_ns, {}, {}, {}}, input);
    schema.input.snap(input.data(), words.data());
    if (input == client.last_sent) continue;
    Json values = Json::object();
    for (std::size_t index = 0; index < input.size(); ++index)
      values.append(schema.controls[index].name, rounded(input[index]) + 0.0);
    if (client.process->offer_input(probe_line(Json::object({{"type", "input"}, {"input", values}}))))
      client.last_sent = input;
  }
}

void LivePrograms::signal(std::size_t program, ProgramSignal signal, State next) {
  programs_[program].state = next;
  clock_.signal(program, *programs_[program].process, signal);
}

void LivePrograms::set_frozen(std::size_t program, bool is_frozen) {
  if (is_frozen && programs_[program].state == State::kRunning) signal(program, ProgramSignal::kFreeze, State::kFrozen);
  if (!is_frozen && programs_[program].state == State::kFrozen) signal(program, ProgramSignal::kThaw, State::kRunning);
}

void LivePrograms::ask_to_exit(std::size_t program) {
  set_frozen(program, false);
  if (programs_[program].is_playing()) signal(program, ProgramSignal::kAskToExit, State::kLeaving);
}

void LivePrograms::kill(std::size_t program) {
  if (programs_[program].state != State::kEnded) signal(program, ProgramSignal::kKill, State::kEnded);
}

std::optional<LivePrograms::Exit> LivePrograms::take_exit(std::size_t program) {
  std::optional<SupervisedProgram>& process = programs_[program].process;
  if (!programs_[program].is_playing() || (!clock_.has_exited(program) && process->exit_description().empty()))
    return std::nullopt;
  kill(program);
  process->await_exit();
  clock_.require_ordinary_exit(program, process->ending_signal());
  loop_.serve_ready();
  return Exit{process->exit_description(), process->has_succeeded(), last_output_of(program)};
}

std::string LivePrograms::last_output_of(std::size_t program) const {
  const auto last_lines = [&](std::size_t number) {
    return last_lines_of(programs_[number].tails[0]) + last_lines_of(programs_[number].tails[1]);
  };
  const std::string own = last_lines(program);
  const std::string from_server = program != kServerProgram ? last_lines(kServerProgram) : "";
  return (own.empty() ? "It printed no message." : "Its last lines:" + own) +
         (from_server.empty() ? "" : "\nThe server's last lines:" + from_server);
}

OutsideError LivePrograms::failure_of(std::size_t program, std::string_view fault) {
  clock_.require_no_escape();
  // Collect the output before stopping the programs, since their shutdown messages could push out the real error.
  loop_.serve_ready();
  const std::string last_output = last_output_of(program);
  const bool has_exited = programs_[program].state == State::kEnded;
  stop_all();
  return OutsideError("{} {}. {}{}", game_.name_of(program), fault, last_output,
                      has_exited ? clock_.hint_on_exit() : "");
}

void LivePrograms::stop_all() {
  clock_.stop_programs();
  for (Program& program : programs_)
    if (program.process) program.process->request_stop();
  for (Program& program : programs_) {
    program.state = State::kEnded;
    program.process.reset();
  }
}

}  // namespace netplay
