#include <bit>
#include <thread>

#include "netem/os/child_process.h"
#include "netem/os/files.h"
#include "netem/os/supervised_program.h"
#include "netem/os/system.h"
#include "netem/os/this_process.h"

namespace netplay {
namespace {

/// Suspends or resumes every process of the job except this one. Only ntdll has functions that do that.
void set_frozen(HANDLE job, bool is_frozen) {
  struct {
    JOBOBJECT_BASIC_PROCESS_ID_LIST list;
    std::array<ULONG_PTR, 1024> room_for_ids;
  } members{};
  const auto change = std::bit_cast<LONG(NTAPI*)(HANDLE)>(
      GetProcAddress(GetModuleHandleW(L"ntdll"), is_frozen ? "NtSuspendProcess" : "NtResumeProcess"));
  QueryInformationJobObject(job, JobObjectBasicProcessIdList, &members, sizeof members, nullptr);
  for (const ULONG_PTR id : std::span(&members.list.ProcessIdList[0], members.list.NumberOfProcessIdsInList)) {
    if (id == GetCurrentProcessId()) continue;
    HANDLE process = OpenProcess(PROCESS_SUSPEND_RESUME, FALSE, static_cast<DWORD>(id));
    change(process);
    CloseHandle(process);
  }
}

/// Carries out the ProgramSignals on the lifeline, until one ends the program or the lifeline closes.
void obey_lifeline(HANDLE job) {
  for (std::string line = read_line_from_channel(); !line.empty(); line = read_line_from_channel()) {
    for (const char letter : line) {
      const auto signal = static_cast<ProgramSignal>(letter);
      if (signal == ProgramSignal::kFreeze || signal == ProgramSignal::kThaw)
        set_frozen(job, signal == ProgramSignal::kFreeze);
      else if (letter != '\n')
        return;
    }
  }
}

}  // namespace

// Everything that the supervisor starts belongs to its job object, which Windows kills when the supervisor exits.
int run_supervisor(std::vector<std::string> words) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  HANDLE job = CreateJobObjectW(nullptr, nullptr);
  if (SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) == FALSE ||
      AssignProcessToJobObject(job, GetCurrentProcess()) == FALSE) {
    print_to(Output::kMessages, fmt::format("cannot make a job for it: {}\n", last_error_text()));
    return 126;
  }
  // The program inherits this, and so leaves Ctrl-C to netplay.
  SetConsoleCtrlHandler(nullptr, TRUE);
  static_assert(SupervisedProgram::kLifelineDescriptor == ChildProcess::kChannel);
  SetHandleInformation(uv_get_osfhandle(SupervisedProgram::kLifelineDescriptor), HANDLE_FLAG_INHERIT, 0);

  EventLoop loop;
  const Handle program(new uv_any_handle());
  std::array streams{inherited(0), inherited(1), inherited(2)};
  const auto end_too = [](uv_process_t* /*process*/, std::int64_t code, int /*signal*/) {
    TerminateProcess(GetCurrentProcess(), static_cast<UINT>(code));
  };
  if (const int status = spawn(loop, program->process, words, streams, end_too); status < 0) {
    const std::string reason = error_text(status);
    print_to(Output::kMessages,
             fmt::format("cannot run {}: {}; a script, as npm is, needs cmd /c in front\n", quote(words[0]), reason));
    return 127;
  }
  std::thread([job] {
    obey_lifeline(job);
    TerminateProcess(GetCurrentProcess(), 0);
  }).detach();
  return uv_run(loop.raw(), UV_RUN_DEFAULT);
}

}  // namespace netplay
