#include <csignal>
#include <cstdio>

#include "netem/base/error.h"
#include "netem/os/child_process.h"
#include "netem/os/system.h"
#include "netem/os/this_process.h"
#include "netem/os/windows/wide.h"

namespace netplay {
namespace {

constexpr DWORD kAborted = 0x40000015;

/// Each C runtime in a process has its own standard output, so a game's output cannot be redirected after startup. A
/// child therefore starts with it redirected, and gets the real standard output at the channel's descriptor.
int results_descriptor = 1;

int descriptor_of(Output output) { return output == Output::kResults ? results_descriptor : 2; }

BOOL WINAPI note_interrupt(DWORD event) {
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) return FALSE;
  // A child gets the interrupt from its parent. A second Ctrl-C exits at once, in case something is stuck.
  if (results_descriptor == 1 && interrupt_flag->exchange(true)) TerminateProcess(GetCurrentProcess(), 130);
  return TRUE;
}

void check_started(bool has_succeeded) {
  if (!has_succeeded) check_uv(uv_translate_sys_error(static_cast<int>(GetLastError())), ChildProcess::kStartAction);
}

int create_page() {
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  HANDLE mapping =
      CreateFileMappingW(INVALID_HANDLE_VALUE, &inheritable, PAGE_READWRITE, 0, sizeof(SharedPage::Contents), nullptr);
  check_started(mapping != nullptr);
  return HandleToLong(mapping);
}

}  // namespace

void prepare_process() {
  // A dialog would wait for ever on a machine that nobody watches.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  SetConsoleCtrlHandler(note_interrupt, TRUE);
}

int print_to(Output output, std::string_view text) {
  HANDLE handle = uv_get_osfhandle(descriptor_of(output));
  if (DWORD mode = 0; GetConsoleMode(handle, &mode) == FALSE) {
    const int status = write_all(descriptor_of(output), text);
    return status == UV_EOF ? UV_EPIPE : status;
  }
  const std::wstring units = wide(text);
  DWORD written = 0;
  if (WriteConsoleW(handle, units.data(), static_cast<DWORD>(units.size()), &written, nullptr) != FALSE) return 0;
  return uv_translate_sys_error(static_cast<int>(GetLastError()));
}

bool is_terminal(Output output) {
  HANDLE handle = uv_get_osfhandle(descriptor_of(output));
  DWORD mode = 0;
  return GetConsoleMode(handle, &mode) != FALSE &&
         SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != FALSE;
}

// libuv has already put the child in a job object that ends with its parent.
void become_child() {
  results_descriptor = ChildProcess::kChannel;
  SetHandleInformation(uv_get_osfhandle(ChildProcess::kChannel), HANDLE_FLAG_INHERIT, 0);
  // This keeps a debugger or crash reporter from starting, because waiting for one would look like a hang.
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* fault) -> LONG {
    return TerminateProcess(GetCurrentProcess(), fault->ExceptionRecord->ExceptionCode);
  });
  // The old C runtime, which MinGW's games share with us, would exit with an ordinary code.
  static_cast<void>(std::signal(SIGABRT, [](int /*signal*/) { TerminateProcess(GetCurrentProcess(), kAborted); }));
  // Windows has no line buffering, so only unbuffered output keeps what the game prints just before a crash.
  for (std::FILE* stream : {stdout, stderr}) static_cast<void>(std::setvbuf(stream, nullptr, _IONBF, 0));
}

void run_in_fork(const std::function<void()>& work, std::atomic<bool>& /*done*/) { work(); }

void divert_output() {}

OutputDiversion::OutputDiversion() = default;

OutputDiversion::~OutputDiversion() { static_cast<void>(std::fflush(stdout)); }

SharedPage::SharedPage() : SharedPage(create_page()) {}

SharedPage::SharedPage(int descriptor)
    : descriptor_(descriptor),
      contents_(static_cast<Contents*>(MapViewOfFile(LongToHandle(descriptor), FILE_MAP_WRITE, 0, 0, 0))) {
  check_started(contents_ != nullptr);
}

SharedPage::~SharedPage() {
  UnmapViewOfFile(contents_);
  CloseHandle(LongToHandle(descriptor_));
}

std::vector<uv_stdio_container_t> ChildProcess::inherited_streams(const SharedPage& /*page*/) {
  return {inherited(0), inherited(2), inherited(2), inherited(results_descriptor)};
}

std::string crash_cause(int exit_code, int /*signal*/) {
  const auto code = static_cast<DWORD>(exit_code);
  for (const auto& [known, cause] : std::initializer_list<std::pair<DWORD, std::string_view>>{
           {0xC0000005, "a bad memory access"},
           {0xC00000FD, "a stack overflow"},
           {0xC0000094, "a division by zero"},
           {0xC000001D, "an illegal instruction"},
           {0xC0000374, "a damaged heap"},
           {0xC0000409, "an abort, an assertion or an overrun buffer"},
           {0xC0000135, "a missing DLL"},
           {0x80000003, "a trap"},
           {kAborted, "an abort or an assertion"},
           {0xE06D7363, "an uncaught C++ exception"},
           {0xE0434352, "an uncaught .NET exception"}}) {
    if (known == code) return fmt::format("0x{:08X}, {}", code, cause);
  }
  return code >> 28U == 0xC ? fmt::format("0x{:08X}", code) : "";
}

// A game with a C runtime of its own runs none of our handlers, and neither does Task Manager.
std::string silent_exit_text(int exit_code) {
  return fmt::format("exited or was ended, with code {}{},", exit_code, exit_code == 3 ? " (as abort() gives)" : "");
}

}  // namespace netplay
