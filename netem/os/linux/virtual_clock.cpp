// netplay's side of the virtual clock. It does one thing at a time: it ends one thread's wait, or its caller delivers
// one packet. It then waits until that program is idle again, and only then lets time jump to the next event.

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <deque>
#include <map>
#include <thread>

#include "netem/base/random.h"
#include "netem/os/linux/clock_memory.h"
#include "netem/os/linux/escapes.h"
#include "netem/os/linux/one_core.h"
#include "netem/os/linux/process_tree.h"
#include "netem/os/program_clock.h"
#include "netem/os/system.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

constexpr const char* kLibraryName = "libnetplay-clock.so";
/// How soon netplay looks again at a program that has not announced that it blocks. The time doubles up to the maximum.
constexpr Nanos kFirstLookNs = 100 * kMicrosecond;
constexpr Nanos kMaxLookNs = 2 * kMillisecond;
/// A program that runs this many times while the clock stands still will never let it move on.
constexpr int kMaxTurnsAtOneTime = 20'000;
/// If start-up takes longer than this, the programs may be waiting for something outside. Time then passes as real
/// time.
constexpr Nanos kQuickStartupNs = 3 * kSecond;
/// A real wait never ends exactly on time, and games rely on that: six sleeps of 16,666 µs must exceed 100 ms.
constexpr Nanos kLatenessNs = kMicrosecond;
constexpr Nanos kExitGraceNs = 2 * kSecond;

Nanos real_now_ns() { return static_cast<Nanos>(uv_hrtime()); }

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

  void add_program(const std::string& name, int supervisor_id) override {
    programs_.push_back({name, memory_->program(programs_.size()), ProcessTree(supervisor_id)});
    last_added_ns_ = now_ns();
    await_idle(programs_.back());
    inspect(programs_.back());
  }

  void let_run(std::size_t program) override {
    if (program >= programs_.size()) return;
    // A look before a woken thread has run is wasted. So netplay sleeps first if the program usually wakes.
    Program& woken = programs_[program];
    memory_->is_netplay_waiting = 1;
    if (woken.wakes_in_a_row >= 3 && woken.memory.woke_before_ns == 0) sleep_after_waking(woken);
    woken.wakes_in_a_row = await_idle(woken) ? std::min(woken.wakes_in_a_row + 1, 3) : 0;
  }

  void serve_until(Nanos deadline_ns) override {
    if (phase_ == Phase::kStopped) return loop_.serve_until(deadline_ns);  // NOLINT(*-return-with-void-value)
    if (loop_.serve_ready()) return;
    Program* first = nullptr;
    for (Program& program : programs_)
      if (program.deadline_ns < (first != nullptr ? first->deadline_ns : deadline_ns)) first = &program;
    advance_to(first != nullptr ? first->deadline_ns : deadline_ns);
    if (first == nullptr || first->deadline_ns > now_ns()) return;
    end_first_wait(*first);
    loop_.serve_ready();
  }

  bool has_exited(std::size_t program) const override { return programs_[program].tree.has_exited(); }

  void end_startup() override {
    for (Program& program : programs_) await_idle(program);
    require_no_escape();
    phase_ = Phase::kRunning;
    memory_->traps_cycle_counter_until_ns = now_ns() + 250 * kMillisecond;
  }

  void require_no_escape() override {
    if (phase_ == Phase::kStopping || phase_ == Phase::kStopped) return;
    for (const Program& program : programs_) {
      inspect(program);
      require_no_outside_wake(program);
    }
  }

  void require_ordinary_exit(std::size_t program, int signal) override {
    if (signal == SIGSYS)
      refuse(programs_[program], 0,
             "read the time by a raw system call that netplay could not answer, as a statically linked program does");
  }

  std::string cycle_counter_reader() const override {
    const auto reader =
        std::ranges::find_if(programs_, [](const Program& program) { return program.memory.has_read_cycle_counter; });
    return reader != programs_.end() ? reader->name : "";
  }

  std::string_view hint_on_exit() const override {
    return "\nOn the virtual clock, timing a piece of work gives exactly 0. If that may be the cause, try --clock "
           "real.";
  }

  void stop_programs() override {
    if (std::exchange(phase_, Phase::kStopping) != Phase::kStopped && !has_escaped_) let_programs_exit();
    for (const Program& program : programs_) signal_processes(program, SIGKILL);
    programs_.clear();
    phase_ = Phase::kStopped;
    loop_.release_clock();
  }

  std::vector<TcpWrite> take_tcp_writes(std::size_t program, std::uint16_t ports) override {
    if (program >= programs_.size()) return {};
    auto taken = programs_[program].tcp_writes.extract(ports);
    return taken ? std::move(taken.mapped()) : std::vector<TcpWrite>();
  }

 private:
  enum class Phase : std::uint8_t { kStarting, kRunning, kStopping, kStopped };

  struct Program {
    std::string name;
    ProgramMemory& memory;
    ProcessTree tree;
    TimedWait* first_wait = nullptr;  ///< The wait that times out first, if there is any.
    Nanos deadline_ns = kNever;       ///< When netplay ends `first_wait`.
    std::map<std::uint16_t, std::vector<TcpWrite>> tcp_writes{};
    std::map<std::uint16_t, Nanos> corked_since_ns{};  ///< By connection, while its writes are corked.
    int announcements_in_a_row = 0;  ///< How often, after netplay woke it, it announced that it blocks again.
    int wakes_in_a_row = 0;          ///< How many of the latest calls of `let_run`, up to 3, found that it had run.

    // These measure how long the program has held the clock at one time.
    Nanos ran_at_ns = -1;
    int turns = 0;
    Nanos busy_since_real_ns = 0;
    std::optional<Nanos> busy_since_cpu_ns{};  ///< It is read only once the program has been busy for a while.
  };

  Nanos now_ns() const { return memory_->now_ns; }

  void advance_to(Nanos time_ns) {
    if (time_ns <= now_ns()) return;
    if (phase_ == Phase::kStarting) {
      if (now_ns() > last_added_ns_ + kQuickStartupNs)
        std::this_thread::sleep_for(std::chrono::nanoseconds(time_ns - now_ns()));
    }
    if (phase_ == Phase::kStarting || has_direct_traffic_) await_unexpected_work();
    for (Program& program : programs_) program.tree.skip_ids_up_to(newest_id_);
    // A wait for real time that ends between two inspections is found too, because it wakes the program.
    const Nanos inspection_interval_ns = phase_ == Phase::kStarting ? kSecond : 10 * kSecond;
    if (time_ns / inspection_interval_ns > now_ns() / inspection_interval_ns) require_no_escape();
    memory_->now_ns = time_ns;
    loop_.hold_clock_at(time_ns);
  }

  /// Programs may also reach each other directly, as a client does a matchmaker on the server's second port. If they do
  /// that in the start-up, netplay looks at all of them before every jump of the clock, which is slower.
  void await_unexpected_work() {
    const auto has_woken = [](const Program& program) { return program.memory.woke_before_ns != 0; };
    if (programs_.empty()) return;
    has_direct_traffic_ = has_direct_traffic_ || await_idle(programs_[0]) || std::ranges::any_of(programs_, has_woken);
    for (bool has_run = has_direct_traffic_; std::exchange(has_run, false);)
      for (Program& program : programs_) has_run |= await_idle(program);
  }

  void end_first_wait(Program& program) {
    TimedWait& wait = *program.first_wait;
    wait.deadline_ns = kNever;
    // A thread that was cancelled or killed in its wait has left its entry behind.
    const bool is_alive = std::ranges::count(program.tree.threads(), wait.thread.load(), &ProcessTree::Thread::id) > 0;
    memory_->is_netplay_waiting = 1;
    if (!is_alive || tgkill(wait.process, wait.thread, kDeadlineSignal) != 0) {
      wait.thread = 0;
      await_idle(program);
      return;
    }
    sleep_after_waking(program);
    if (!await_idle(program))
      refuse(program, fmt::format("blocks or takes signal {}, with which netplay ends its waits", kDeadlineSignal));
  }

  void sleep_until_announced(Nanos limit_ns) {
    const timespec limit{0, limit_ns};
    syscall(SYS_futex, &memory_->is_netplay_waiting, FUTEX_WAIT, 1, &limit);
  }

  // A short timeout costs 2 µs, as the kernel must set the hardware's timer. A program that always announces needs
  // none.
  void sleep_after_waking(Program& program) {
    constexpr int kEnoughToTrust = 200;
    sleep_until_announced(program.announcements_in_a_row >= kEnoughToTrust ? 10 * kMillisecond : kFirstLookNs);
    program.announcements_in_a_row =
        memory_->is_netplay_waiting == 0 ? std::min(program.announcements_in_a_row + 1, kEnoughToTrust) : 0;
  }

  /// Returns whether the program has run since it was last idle.
  bool await_idle(Program& program) {
    if (std::exchange(program.ran_at_ns, now_ns()) != now_ns()) {
      program.turns = 0;
      program.busy_since_real_ns = real_now_ns();
      program.busy_since_cpu_ns.reset();
    }
    for (Nanos look_ns = kFirstLookNs;; look_ns = std::min(2 * look_ns, kMaxLookNs)) {
      memory_->is_netplay_waiting = 1;
      require_progress(program);
      // A lookup may start while the threads are looked at, or end then, so it is tested for twice.
      const auto is_looking_up = [&] { return program.memory.lookup_count > 0 && phase_ != Phase::kStopping; };
      if (!is_looking_up() && program.tree.is_idle() && !is_looking_up()) break;
      sleep_until_announced(look_ns);
    }
    memory_->is_netplay_waiting = 0;
    newest_id_ = program.tree.newest_seen_id();
    require_no_outside_wake(program);
    const bool has_run = program.memory.woke_before_ns.exchange(0) != 0;
    program.turns += has_run ? 1 : 0;
    read_waits(program);
    for (const LoggedTcpWrite& write : std::span(program.memory.tcp_writes)
                                           .first(std::min<std::size_t>(program.memory.tcp_write_count.exchange(0),
                                                                        program.memory.tcp_writes.size())))
      take_tcp_write(program, write);
    return has_run;
  }

  void take_tcp_write(Program& program, const LoggedTcpWrite& write) {
    constexpr Nanos kMaxCorkNs = 200 * kMillisecond;
    program.tcp_writes[write.connection].push_back({write.total_bytes, write.has_nodelay, write.is_corked});
    if (!write.is_corked)
      program.corked_since_ns.erase(write.connection);
    else if (now_ns() > program.corked_since_ns.try_emplace(write.connection, now_ns()).first->second + kMaxCorkNs)
      refuse(program,
             "keeps a TCP socket corked (TCP_CORK or MSG_MORE) for over 200 ms, after which the kernel sends its data "
             "by a real timer");
  }

  static std::span<TimedWait> waits_of(const Program& program) {
    return std::span(program.memory.waits)
        .first(std::min<std::size_t>(program.memory.wait_count, program.memory.waits.size()));
  }

  // Of two equal deadlines, the older thread's comes first. The order of the entries depends on how the threads raced.
  void read_waits(Program& program) const {
    program.first_wait = nullptr;
    std::pair<Nanos, int> first{kNever, 0};
    for (TimedWait& wait : waits_of(program)) {
      if (wait.thread == 0 || std::pair(wait.deadline_ns, wait.thread.load()) >= first) continue;
      first = {wait.deadline_ns, wait.thread};
      program.first_wait = &wait;
    }
    program.deadline_ns = first.first > now_ns() ? first.first + kLatenessNs : first.first;
  }

  [[noreturn]] void refuse(const Program& program, int process, std::string_view reason) {
    has_escaped_ = true;
    const std::string command = command_name_of(process);
    throw ClockEscape(command.empty() ? program.name : fmt::format("{} ({})", program.name, command), reason);
  }
  [[noreturn]] void refuse(const Program& program, std::string_view reason) {
    inspect(program);
    refuse(program, program.tree.threads().empty() ? 0 : program.tree.threads()[0].process, reason);
  }

  /// Throws ClockEscape if a process lacks the library, or if a thread waits for real time.
  void inspect(const Program& program) {
    const std::span<const TimedWait> waits = waits_of(program);
    for (const int process : program.tree.processes()) {
      const auto is_own = [&](const TimedWait& wait) { return wait.thread != 0 && wait.process == process; };
      if (std::ranges::any_of(waits, is_own)) continue;
      if (const std::string reason = why_library_is_missing(process, kLibraryName); !reason.empty())
        refuse(program, process, reason);
    }
    for (const ProcessTree::Thread& thread : program.tree.threads()) {
      if (std::ranges::any_of(waits, [&](const TimedWait& wait) { return wait.thread == thread.id; })) continue;
      if (const std::string reason = describe_real_wait(thread.process, thread.id); !reason.empty())
        refuse(program, thread.process, reason);
    }
  }

  /// netplay waits for every program that it wakes before time moves on. So one that ran earlier woke by other means.
  void require_no_outside_wake(const Program& program) {
    const Nanos woke_before_ns = program.memory.woke_before_ns;
    if (phase_ != Phase::kRunning || woke_before_ns == 0 || woke_before_ns > now_ns()) return;
    refuse(
        program,
        "was woken by something that runs in real time, such as a service that its own command did not start, traffic "
        "that bypasses netplay's ports, or a timer set by a raw system call");
  }

  // The limit is on CPU time, so that it does not depend on the machine's load. A stopped process uses none.
  void require_progress(Program& program) {
    if (program.turns > kMaxTurnsAtOneTime)
      refuse(program, "never goes idle: it keeps sending or printing without waiting for time to pass");
    const Nanos real_ns = real_now_ns() - program.busy_since_real_ns;
    if (real_ns < 10 * kMillisecond) return;
    stop_if_interrupted();
    if (!program.busy_since_cpu_ns) program.busy_since_cpu_ns = program.tree.cpu_ns();
    const Nanos limit_ns = phase_ == Phase::kStopping ? kExitGraceNs : setup_.max_busy_ns;
    if (program.tree.cpu_ns() - *program.busy_since_cpu_ns < limit_ns && real_ns < 10 * limit_ns) return;
    refuse(program, fmt::format("never goes idle: it was busy for over {} s (--start-timeout) without waiting",
                                to_seconds(limit_ns)));
  }

  static void signal_processes(const Program& program, int signal) {
    for (const int process : program.tree.processes()) kill(process, signal);
  }

  // A program may need its next tick to notice SIGTERM, and then to flush its probes.
  void let_programs_exit() {
    try {
      for (Program& program : programs_) {
        await_idle(program);
        signal_processes(program, SIGTERM);
        await_idle(program);
      }
      const auto is_running = [](const Program& program) { return !program.tree.threads().empty(); };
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
  Descriptor library_{open(support_file(kLibraryName).c_str(), O_RDONLY | O_CLOEXEC)};
  Descriptor memory_file_{memfd_create("netplay-clock", MFD_CLOEXEC)};
  ClockMemory* memory_ = nullptr;
  std::deque<Program> programs_;
  Phase phase_ = Phase::kStarting;
  Nanos last_added_ns_ = 0;
  int newest_id_ = 0;                ///< The newest thread id on the machine when a program was last found idle.
  bool has_direct_traffic_ = false;  ///< Whether a program woke in the start-up although netplay had not woken it.
  bool has_escaped_ = false;
};

}  // namespace

std::unique_ptr<ProgramClock> make_virtual_clock(EventLoop& loop, const VirtualClockSetup& setup) {
  return std::make_unique<VirtualClock>(loop, setup);
}

}  // namespace netplay
