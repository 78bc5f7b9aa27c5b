#include "netem/os/linux/clocked_program.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "netem/os/linux/escapes.h"
#include "netem/os/this_process.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

/// How soon netplay looks again at a program that has not announced that it blocks. The time doubles up to the maximum.
constexpr Nanos kFirstLookNs = 100 * kMicrosecond;
constexpr Nanos kMaxLookNs = 2 * kMillisecond;
/// A program that runs this many times while the clock stands still will never let it move on.
constexpr int kMaxTurnsAtOneTime = 20'000;
/// A real wait never ends exactly on time, and games rely on that: six sleeps of 16,666 µs must exceed 100 ms.
constexpr Nanos kLatenessNs = kMicrosecond;
constexpr Nanos kMaxCorkNs = 200 * kMillisecond;

Nanos real_now_ns() { return static_cast<Nanos>(uv_hrtime()); }
void sleep_for_a_moment() { std::this_thread::sleep_for(std::chrono::nanoseconds(kFirstLookNs)); }

}  // namespace

bool ClockedProgram::await_idle() {
  if (is_frozen_) return false;
  if (stint_.at_ns != clock_.now_ns) stint_ = {clock_.now_ns, real_now_ns()};
  // A name lookup counts as work. It may start or end while the threads are looked at, so it is tested for twice.
  const auto is_looking_up = [&] { return memory_.lookup_count > 0; };
  for (Nanos look_ns = kFirstLookNs;; look_ns = std::min(2 * look_ns, kMaxLookNs)) {
    clock_.is_netplay_waiting = 1;
    require_progress();
    const bool was_looking_up = is_looking_up();
    if (tree_.is_idle() && (tree_.threads().empty() || !(was_looking_up || is_looking_up()))) break;
    sleep_until_announced(look_ns);
  }
  clock_.is_netplay_waiting = 0;
  if (memory_.why_refused[0] != 0)
    refuse(0, printable(std::string_view(memory_.why_refused.data(),
                                         strnlen(memory_.why_refused.data(), memory_.why_refused.size()))));
  require_no_outside_wake();
  const bool has_run = memory_.woke_before_ns.exchange(0) != 0;
  stint_.turns += has_run ? 1 : 0;
  find_first_wait();
  read_tcp_log();
  return has_run;
}

// A look before a woken thread has run is wasted. So netplay sleeps first if the program usually wakes.
void ClockedProgram::let_run() {
  constexpr int kEnoughWakes = 3;
  if (is_frozen_) return;
  clock_.is_netplay_waiting = 1;
  if (wakes_in_a_row_ == kEnoughWakes && !has_woken()) sleep_after_waking();
  wakes_in_a_row_ = await_idle() ? std::min(wakes_in_a_row_ + 1, kEnoughWakes) : 0;
}

void ClockedProgram::end_first_wait() {
  TimedWait& wait = *first_wait_;
  wait.deadline_ns = kNever;
  // A thread that was cancelled or killed in its wait has left its entry behind.
  const bool is_alive = std::ranges::count(tree_.threads(), wait.thread.load(), &ProcessTree::Thread::id) > 0;
  clock_.is_netplay_waiting = 1;
  if (!is_alive || tgkill(wait.process, wait.thread, kDeadlineSignal) != 0) {
    wait.thread = 0;
    await_idle();
    return;
  }
  sleep_after_waking();
  if (!await_idle())
    refuse(wait.process, fmt::format("blocks or takes signal {}, with which netplay ends its waits", kDeadlineSignal));
}

void ClockedProgram::sleep_until_announced(Nanos limit_ns) {
  const timespec limit{0, limit_ns};
  syscall(SYS_futex, &clock_.is_netplay_waiting, FUTEX_WAIT, 1, &limit);
}

// A short timeout costs 2 µs, as the kernel must set the hardware's timer. Most programs never need it.
void ClockedProgram::sleep_after_waking() {
  constexpr int kEnoughAnnouncements = 200;
  sleep_until_announced(announcements_in_a_row_ == kEnoughAnnouncements ? 10 * kMillisecond : kFirstLookNs);
  announcements_in_a_row_ =
      clock_.is_netplay_waiting == 0 ? std::min(announcements_in_a_row_ + 1, kEnoughAnnouncements) : 0;
}

std::span<TimedWait> ClockedProgram::waits() const {
  return std::span(memory_.waits).first(std::min<std::size_t>(memory_.wait_count, memory_.waits.size()));
}

// Of two equal deadlines, the older thread's comes first. The order of the entries depends on how the threads raced.
void ClockedProgram::find_first_wait() {
  first_wait_ = nullptr;
  std::pair<Nanos, int> first{kNever, 0};
  for (TimedWait& wait : waits()) {
    if (wait.thread == 0 || std::pair(wait.deadline_ns, wait.thread.load()) >= first) continue;
    first = {wait.deadline_ns, wait.thread};
    first_wait_ = &wait;
  }
  deadline_ns_ = first.first > clock_.now_ns ? std::min(first.first + kLatenessNs, kNever) : first.first;
}

void ClockedProgram::read_tcp_log() {
  const std::size_t count = std::min<std::size_t>(memory_.tcp_write_count.exchange(0), memory_.tcp_writes.size());
  const Nanos now_ns = clock_.now_ns;
  for (const LoggedTcpWrite& write : std::span(memory_.tcp_writes).first(count)) {
    tcp_writes_[write.connection].push_back({write.total_bytes, write.has_nodelay, write.is_corked});
    if (!write.is_corked)
      corked_since_ns_.erase(write.connection);
    else if (now_ns > corked_since_ns_.try_emplace(write.connection, now_ns).first->second + kMaxCorkNs)
      refuse_busiest(
          "keeps a TCP socket corked (TCP_CORK or MSG_MORE) for over 200 ms, after which the kernel sends its data by "
          "a real timer");
  }
}

std::vector<TcpWrite> ClockedProgram::take_tcp_writes(ConnectionKey connection) {
  auto taken = tcp_writes_.extract(connection);
  return taken ? std::move(taken.mapped()) : std::vector<TcpWrite>();
}

void ClockedProgram::signal(ProgramSignal signal) {
  if (signal == ProgramSignal::kFreeze) {
    await_idle();
    // A packet could still wake a thread that the signal has not reached.
    for (send_signal(SIGSTOP); !tree_.is_stopped(); stop_if_interrupted()) sleep_for_a_moment();
    is_frozen_ = true;
    deadline_ns_ = kNever;
    return;
  }
  if (signal != ProgramSignal::kThaw) send_signal(signal == ProgramSignal::kKill ? SIGKILL : SIGTERM);
  if (std::exchange(is_frozen_, false)) send_signal(SIGCONT);
  await_idle();
  // A thread may have been killed in a lookup, and a program that starts again gets the same memory.
  if (signal == ProgramSignal::kKill) memory_.lookup_count = 0;
}

void ClockedProgram::send_signal(int signal) const {
  for (const int process : tree_.processes()) kill(process, signal);
}

void ClockedProgram::refuse(int process, std::string_view reason) {
  was_refused_ = true;
  const std::string command = command_name_of(process);
  throw ClockEscape(command.empty() ? name_ : fmt::format("{} ({})", name_, command), reason);
}

void ClockedProgram::refuse_busiest(std::string_view reason) {
  // A missing library or a wait for real time would be the cause behind any other reason.
  require_library_and_virtual_waits();
  refuse(tree_.threads().empty() ? 0 : tree_.threads()[0].process, reason);
}

void ClockedProgram::require_no_escape() {
  if (is_frozen_) return;
  require_library_and_virtual_waits();
  require_no_outside_wake();
}

// A thread that has an entry is in the library, so its process has that, and its wait is virtual.
void ClockedProgram::require_library_and_virtual_waits() {
  for (const int process : tree_.processes()) {
    const auto is_own = [&](const TimedWait& wait) { return wait.thread != 0 && wait.process == process; };
    if (std::ranges::any_of(waits(), is_own)) continue;
    if (const std::string reason = why_library_is_missing(process, kClockLibraryName); !reason.empty())
      refuse(process, reason);
  }
  for (const ProcessTree::Thread& thread : tree_.threads()) {
    if (std::ranges::any_of(waits(), [&](const TimedWait& wait) { return wait.thread == thread.id; })) continue;
    if (const std::string reason = describe_real_wait(thread.process, thread.id); !reason.empty())
      refuse(thread.process, reason);
  }
}

// netplay waits for every program that it wakes before time moves on. So one that ran earlier woke by other means.
void ClockedProgram::require_no_outside_wake() {
  const Nanos woke_before_ns = memory_.woke_before_ns;
  if (rules_.may_wake_by_itself || woke_before_ns == 0 || woke_before_ns > clock_.now_ns) return;
  refuse_busiest(
      "was woken by something that runs in real time, such as a service that its own command did not start, traffic "
      "that bypasses netplay's ports, or a timer set by a raw system call");
}

// The limit is on CPU time, so that it does not depend on the machine's load. A stopped process uses none.
void ClockedProgram::require_progress() {
  if (stint_.turns > kMaxTurnsAtOneTime)
    refuse_busiest("never goes idle: it keeps sending or printing without waiting for time to pass");
  const Nanos real_ns = real_now_ns() - stint_.from_real_ns;
  if (real_ns < 10 * kMillisecond) return;
  stop_if_interrupted();
  if (!stint_.from_cpu_ns) stint_.from_cpu_ns = tree_.cpu_ns();
  if (tree_.cpu_ns() - *stint_.from_cpu_ns < rules_.max_busy_ns && real_ns < 10 * rules_.max_busy_ns) return;
  refuse_busiest(fmt::format("never goes idle: it was busy for over {} s (--start-timeout) without waiting",
                             to_seconds(rules_.max_busy_ns)));
}

}  // namespace netplay
