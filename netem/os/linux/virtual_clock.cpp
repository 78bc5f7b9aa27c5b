// netplay's side of the virtual clock. It does one thing at a time: it ends one thread's wait, or its caller delivers
// one packet. It then waits until that program is idle again, and only then lets time jump to the next event.

#include <sys/mman.h>

#include <algorithm>
#include <list>
#include <thread>

#include "netem/base/random.h"
#include "netem/os/linux/clocked_program.h"
#include "netem/os/linux/one_core.h"
#include "netem/os/system.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

/// After this much start-up, the programs may be waiting for something outside, so time then passes at real speed.
constexpr Nanos kQuickStartupNs = 3 * kSecond;

/// A path by which a program can open one of netplay's descriptors. It has no space or colon, which LD_PRELOAD would
/// split at, and is always equally long, so that the programs' memory addresses repeat.
std::string path_of(const Descriptor& file) { return fmt::format("/proc/{:/<8}fd/{:/>8}", getpid(), file.number()); }

class VirtualClock final : public ProgramClock {
 public:
  VirtualClock(EventLoop& loop, const VirtualClockSetup& setup) : ProgramClock(loop), setup_(setup) {
    const std::size_t bytes = ClockMemory::bytes_for(setup.program_count);
    const bool is_open = library_.number() >= 0 && ftruncate(memory_file_.number(), static_cast<off_t>(bytes)) == 0;
    void* mapped =
        is_open ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file_.number(), 0) : MAP_FAILED;
    check_uv(mapped == MAP_FAILED ? -errno : 0, "set up the virtual clock");
    memory_ = static_cast<ClockMemory*>(mapped);
    memory_->logs_tcp_writes = setup.has_tcp;
    for (std::size_t index = 0; index < setup.program_count; ++index)
      memory_->program(index).seed = derive_seed(setup.seed, "program", index);
    loop.hold_clock_at(0);
  }
  ~VirtualClock() override { munmap(memory_, ClockMemory::bytes_for(setup_.program_count)); }

  std::vector<std::string> variables_for(std::size_t program) const override {
    // Godot makes a client's id from a stack address. Each program's variables have another length, which moves that.
    return {fmt::format("{}={:0{}} {}", kClockVariable, program, 16 * (program + 1), path_of(memory_file_)),
            fmt::format("LD_PRELOAD={} {}", path_of(library_), environment_variable("LD_PRELOAD")),
            "ASAN_OPTIONS=verify_asan_link_order=0:" + environment_variable("ASAN_OPTIONS")};
  }

  void add_program(std::size_t number, const std::string& name, int supervisor_id) override {
    programs_.remove_if([&](const ClockedProgram& earlier) { return earlier.index() == number; });
    ClockedProgram& program = programs_.emplace_back(name, *memory_, number, supervisor_id, rules_);
    by_number_[number] = &program;
    last_added_ns_ = now_ns();
    about_to_run(program).await_idle();
    program.require_no_escape();
  }

  // The supervisor runs in real time, so it must not be the one that ends the program's descendants.
  void signal(std::size_t program, SupervisedProgram& supervised, ProgramSignal signal) override {
    if (signal == ProgramSignal::kAskToExit) supervised.signal(ProgramSignal::kAwaitExit);
    about_to_run(*by_number_[program]).signal(signal);
  }

  void let_run(std::size_t program) override {
    if (by_number_[program] != nullptr) about_to_run(*by_number_[program]).let_run();
  }

  void serve_until(Nanos deadline_ns) override {
    if (phase_ == Phase::kStopped)
      loop_.serve_until(deadline_ns);
    else if (!loop_.serve_ready() && !await_unexpected_work())
      run_next_event(deadline_ns);
  }

  bool has_exited(std::size_t program) const override { return by_number_[program]->tree().has_exited(); }

  void end_startup() override {
    for (ClockedProgram& program : programs_) program.await_idle();
    require_no_escape();
    phase_ = Phase::kRunning;
    rules_.may_wake_by_itself = false;
    memory_->traps_cycle_counter_until_ns = now_ns() + 250 * kMillisecond;
  }

  void require_no_escape() override {
    for (ClockedProgram& program : programs_)
      if (phase_ != Phase::kStopping) program.require_no_escape();
  }

  void require_ordinary_exit(std::size_t program, int signal) override {
    if (signal != SIGSYS) return;
    by_number_[program]->refuse(
        0, "read the time by a raw system call that netplay could not answer, as a statically linked program does");
  }

  std::string cycle_counter_reader() const override {
    const auto reader = std::ranges::find_if(programs_, &ClockedProgram::has_read_cycle_counter);
    return reader != programs_.end() ? reader->name() : "";
  }

  std::string_view hint_on_exit() const override {
    return "\nOn the virtual clock, timing a piece of work gives exactly 0. If that is the cause, use --clock real.";
  }

  void stop_programs() override {
    phase_ = Phase::kStopping;
    rules_ = {kExitGraceNs};
    if (std::ranges::none_of(programs_, &ClockedProgram::was_refused)) let_programs_exit();
    for (const ClockedProgram& program : programs_) program.send_signal(SIGKILL);
    programs_.clear();
    std::ranges::fill(by_number_, nullptr);
    phase_ = Phase::kStopped;
    loop_.release_clock();
  }

  std::vector<TcpWrite> take_tcp_writes(std::size_t program, ConnectionKey connection) override {
    return by_number_[program] != nullptr ? by_number_[program]->take_tcp_writes(connection) : std::vector<TcpWrite>();
  }

 private:
  enum class Phase : std::uint8_t { kStarting, kRunning, kStopping, kStopped };

  Nanos now_ns() const { return memory_->now_ns; }

  ClockedProgram& about_to_run(ClockedProgram& program) {
    if (!program.is_frozen()) last_run_ = &program;
    setup_.on_ran(program.index());
    return program;
  }

  /// Jumps to the first deadline of any program, and ends that wait. If none is before `until_ns`, it jumps there.
  void run_next_event(Nanos until_ns) {
    const auto first = std::ranges::min_element(programs_, {}, &ClockedProgram::deadline_ns);
    const bool is_due = first != programs_.end() && first->deadline_ns() < until_ns;
    advance_to(is_due ? first->deadline_ns() : until_ns);
    if (!is_due) return;
    about_to_run(*first).end_first_wait();
    loop_.serve_ready();
  }

  void advance_to(Nanos time_ns) {
    if (time_ns <= now_ns()) return;
    // No program has made a thread since the last one went idle, so the ids that others took meanwhile need no look.
    for (ClockedProgram& program : programs_) program.tree().skip_ids_up_to(last_run_->tree().newest_seen_id());
    if (phase_ == Phase::kStarting && now_ns() > last_added_ns_ + kQuickStartupNs)
      std::this_thread::sleep_for(std::chrono::nanoseconds(time_ns - now_ns()));
    // A wait for real time that ends between two inspections is found too, because it wakes the program.
    const Nanos inspection_interval_ns = phase_ == Phase::kStarting ? kSecond : 10 * kSecond;
    if (time_ns / inspection_interval_ns > now_ns() / inspection_interval_ns) require_no_escape();
    memory_->now_ns = time_ns;
    loop_.hold_clock_at(time_ns);
  }

  /// Programs may also reach each other directly, as a client does a matchmaker on the server's second port. If they do
  /// that in the start-up, netplay looks at all of them before every event, which is slower. Returns whether any ran.
  bool await_unexpected_work() {
    bool has_run = false;
    if (phase_ == Phase::kStarting && !has_direct_traffic_ && !programs_.empty())
      has_direct_traffic_ = has_run =
          programs_.front().await_idle() || std::ranges::any_of(programs_, &ClockedProgram::has_woken);
    if (!has_direct_traffic_) return false;
    for (ClockedProgram& program : programs_) {
      if (!program.await_idle()) continue;
      has_run = true;
      setup_.on_ran(program.index());
    }
    return has_run;
  }

  // A program may need its next tick to notice SIGTERM, and then to flush its probes.
  void let_programs_exit() {
    try {
      for (ClockedProgram& program : programs_) {
        program.await_idle();
        program.signal(ProgramSignal::kAskToExit);
      }
      const auto is_running = [](const ClockedProgram& program) { return !program.tree().threads().empty(); };
      for (const Nanos until_ns = now_ns() + kExitGraceNs;
           now_ns() < until_ns && std::ranges::any_of(programs_, is_running);)
        serve_until(until_ns);
    } catch (const std::exception&) {
      // The run is over, so a program that does not exit in good order is simply killed.
      return;
    }
  }

  VirtualClockSetup setup_;
  OneCore core_;
  Descriptor library_{open(support_file(kClockLibraryName).c_str(), O_RDONLY | O_CLOEXEC)};
  Descriptor memory_file_{memfd_create("netplay-clock", MFD_CLOEXEC)};
  ClockMemory* memory_ = nullptr;
  ClockedProgram::Rules rules_{setup_.max_busy_ns};
  std::list<ClockedProgram> programs_;  ///< In the order in which they started.
  std::vector<ClockedProgram*> by_number_ =
      std::vector<ClockedProgram*>(setup_.program_count);  ///< Null until it starts.
  ClockedProgram* last_run_ = nullptr;                     ///< The program that netplay woke last.
  Phase phase_ = Phase::kStarting;
  Nanos last_added_ns_ = 0;
  bool has_direct_traffic_ = false;  ///< Whether a program woke in the start-up although netplay had not woken it.
};

}  // namespace

std::unique_ptr<ProgramClock> make_virtual_clock(EventLoop& loop, const VirtualClockSetup& setup) {
  return std::make_unique<VirtualClock>(loop, setup);
}

}  // namespace netplay
