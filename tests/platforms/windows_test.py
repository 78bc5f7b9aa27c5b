#!/usr/bin/env python3
"""Uses netplay.exe under Wine, and holds it to Linux's netplay. tests/checks/windows.sh builds it, and runs this."""

import contextlib
import json
import os
import pty
import re
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any, Iterator

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / "build-windows"
LINUX, WINDOWS, ZIP = (os.environ[name] for name in ("LINUX_NETPLAY", "WINDOWS_NETPLAY", "UNPACKED_ZIP"))
ODD = "Игры 遊戲 🎮 and spaces"
FAULTY = "--game faulty.dll --duration 1s"


def windows_path(path: Path) -> str:
    return "Z:" + str(path.absolute()).replace("/", "\\")


def compile_c(source: str, program: str) -> None:
    subprocess.run(["x86_64-w64-mingw32-gcc-posix", "-x", "c", "-", "-o", program, "-lntdll"], input=source, text=True,
                   check=True)


def is_running(word: str) -> bool:
    """Whether a command line still holds the word after a patient wait."""
    for _ in range(100):
        if subprocess.run(["pgrep", "-f", "--", word], capture_output=True).returncode != 0:
            return False
        time.sleep(0.1)
    return True


class Windows(unittest.TestCase):
    def setUp(self) -> None:
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory(suffix=ODD))))
        shutil.copy(BUILD / "tests/games/libfaulty.so", "faulty.dll")
        os.environ["WINEPATH"] = windows_path(BUILD / "runtimes")
        os.environ["DOTNET_ROOT"] = windows_path(BUILD / "runtimes/dotnet")

    def expect(self, code: int, arguments: str, *words: str, program: str = WINDOWS) -> str:
        done = subprocess.run([program, *shlex.split(arguments)], capture_output=True, timeout=120,
                              stdin=subprocess.DEVNULL)
        out, err = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, code, f"{arguments}\n{out}{err}")
        for word in words:
            self.assertIn(word, err if code > 1 else out, arguments)
        return out

    def linux(self, arguments: str) -> str:
        return self.expect(0, arguments, program=LINUX)

    def figures(self, arguments: str, program: str = WINDOWS) -> Any:
        return json.loads(self.expect(0, f"{arguments} --json", program=program))["metrics"]

    @contextlib.contextmanager
    def started(self, arguments: str, awaited: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
        """Gives the process, and the first line of its standard error that has the words."""
        with subprocess.Popen([WINDOWS, *shlex.split(arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              stdin=subprocess.DEVNULL, text=True) as process:
            try:
                assert process.stderr
                yield process, next(line for line in process.stderr if awaited in line)
            finally:
                process.kill()

    def test_each_command_that_needs_no_other_program_prints_what_linux_does(self) -> None:
        Path(ODD).mkdir()
        shutil.copy(TOP / "tests/pins/inputs/ping.txt", ODD)
        self.expect(0, f"init '{ODD}\\é.json'")
        self.expect(0, f"--duration 2s --out '{ODD}\\run.json' --out '{windows_path(Path(ODD))}\\run.log'")
        for part in (1, 2):
            self.expect(0, f"sweep --duration 1s --shard {part}/2 --out '{ODD}\\part-{part}.json'")
        for command in ("--players 4 --loss 5% --json", f"run '{ODD}/é.json' --format html", f"check '{ODD}/é.json'",
                        "breakpoint --duration 1s --range link.loss=0%..50% --expect 'inputs_lost < 1%'", "schema",
                        f"compare '{ODD}/run.json' '{ODD}/run.json'", "explain view_lag", f"fit '{ODD}/ping.txt'",
                        "link --packets 500", "list presets", f"measure '{ODD}/run.log'", f"report '{ODD}/run.json'",
                        "size --payload 3000", "sweep --duration 1s --repeat 2"):
            self.assertEqual(self.expect(0, command), self.linux(command), command)
        self.assertEqual(self.expect(0, f"merge '{ODD}\\part-*.json' --json"), self.linux("sweep --duration 1s --json"))

    def test_the_zip_has_what_a_game_needs(self) -> None:
        for path in ("sdk/csharp/Game.cs", "sdk/typescript/package.json", "docs/examples/c-game/hovercraft.c",
                     "include/netplay/game.h", "licences/libuv1.txt"):
            self.assertTrue(Path(ZIP, path).is_file(), path)
        self.expect(0, f"{ZIP}/netplay.exe init", program="wine")
        self.assertEqual(json.loads(Path("scenario.json").read_text())["$schema"],
                         f"file:///Z:{ZIP}/scenario.schema.json")

    def test_errors_are_in_the_systems_words(self) -> None:
        self.expect(2, "fit absent.txt", "absent.txt: cannot be read: File not found")
        self.expect(3, "--duration 1s --out 'a|b.json'", "cannot write a|b.json: Invalid name")
        self.expect(2, f"--game {Path(LINUX).parent}/tests/games/libfaulty.so", "can be loaded here (Bad EXE format")

    def test_the_c_starter_is_safe_and_its_baseline_and_log_hold_on_linux(self) -> None:
        build = next(line for line in self.expect(0, "init --game c").splitlines() if "gcc" in line)
        subprocess.run("x86_64-w64-mingw32-" + build.strip(), shell=True, check=True)
        shutil.copy(Path(LINUX).parent / "tests/games/libhovercraft.so", ".")
        self.expect(0, "check --game '.\\hovercraft.dll' --duration 10s", "nothing that would ruin prediction")
        run = "--duration 10s --loss 10% --game"
        self.expect(0, f"{run} hovercraft.dll --out desk.json --out desk.replay")
        self.linux(f"{run} libhovercraft.so --baseline desk.json --tolerance 0% --out runner.replay")
        self.expect(1, f"--send-rate 30 {run} libhovercraft.so --baseline desk.json", program=LINUX)
        self.linux("check --replay desk.replay --game libhovercraft.so")
        self.expect(0, "check --replay runner.replay --game hovercraft.dll")

    def test_csharp_and_typescript_give_the_figures_of_c(self) -> None:
        run = "--duration 5s --loss 10% --repeat 2 --game"
        wanted = self.figures(f"{run} {Path(LINUX).parent}/tests/games/libhovercraft.so", LINUX)
        for language, game in (("csharp", "bin\\Hovercraft.dll"), ("typescript", "dist\\hovercraft.js")):
            steps = self.expect(0, f"init --game {language} {language}").splitlines()[1:-1]
            subprocess.run(["bash", "-ec", "\n".join(["unset DOTNET_ROOT", *steps])], check=True, capture_output=True)
            self.assertEqual(self.figures(f"{run} '{language}\\{game}'"), wanted)
            self.expect(0, f"check --duration 2s --game '{language}\\{game}'")

    def test_a_node_behind_a_launcher_plays_in_workers(self) -> None:
        # Like Volta's, this passes on only the three standard streams.
        Path("launcher").mkdir()
        compile_c(r"""#include <windows.h>
            int main(void) {
              STARTUPINFOW start = {sizeof start, .dwFlags = STARTF_USESTDHANDLES,
                .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE), .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
              PROCESS_INFORMATION child;
              DWORD code = 1;
              if (!CreateProcessW(_wgetenv(L"REAL_NODE"), GetCommandLineW(), 0, 0, TRUE, 0, 0, 0, &start, &child))
                return 1;
              WaitForSingleObject(child.hProcess, INFINITE);
              GetExitCodeProcess(child.hProcess, &code);
              return code;
            }""", "launcher/node.exe")
        subprocess.run(["bash", "-ec", "\n".join(self.linux("init --game typescript").splitlines()[1:-1])], check=True,
                       capture_output=True)
        run = "--duration 1s --repeat 2 --game dist/hovercraft.js"
        os.environ["REAL_NODE"] = windows_path(BUILD / "runtimes/node.exe")
        os.environ["WINEPATH"] = windows_path(Path("launcher"))
        self.assertEqual(self.figures(run), self.figures(run, LINUX))

    def test_the_c_probe_builds_with_mingw_and_prints_unix_time(self) -> None:
        self.expect(0, "init --probe c")
        for compiler in ("gcc-posix -std=c11", "g++-posix -std=c++17 -x c++"):
            subprocess.run([*f"x86_64-w64-mingw32-{compiler} -Wall -Wextra -Wpedantic -Wconversion -Werror".split(),
                            "-static", "-I.", TOP / "tests/probes/probes.c", "-o", "probes.exe"], check=True)
            before = time.time()
            printed = subprocess.run(["wine", "probes.exe"], input=b'{"move_x": -0.25}', capture_output=True).stdout
            predict = json.loads(printed.splitlines()[2].removeprefix(b"@netplay "))
            self.assertTrue(before <= predict["t"] <= time.time(), predict)
            self.assertEqual(predict["command"], 6)
            Path("probes.log").write_bytes(printed)
            figures = self.figures("measure probes.log")
            self.assertEqual((figures["prediction_error"]["max"], figures["correction_size"]["max"]), (0.25, 5))

    @contextlib.contextmanager
    def held_open(self, name: str, milliseconds: int) -> Iterator[None]:
        """Another program has the file open until that long after a draft of it appears, or until the block ends."""
        compile_c(r"""#include <stdio.h>
            #include <stdlib.h>
            #include <windows.h>
            int main(int count, char** words) {
              WIN32_FIND_DATAA found;
              if (!fopen(words[1], "r") || puts("open") < 0 || fflush(stdout)) return 1;
              while (FindFirstFileA("*.part", &found) == INVALID_HANDLE_VALUE) Sleep(10);
              Sleep(atoi(words[2]));
            }""", "holder.exe")
        with subprocess.Popen(["wine", "holder.exe", name, str(milliseconds)], stdout=subprocess.PIPE) as holder:
            try:
                assert holder.stdout
                self.assertIn(b"open", holder.stdout.readline())
                yield
            finally:
                holder.kill()

    def test_a_file_that_another_program_has_open_costs_no_other_output(self) -> None:
        run = "--duration 1s --out a.csv --out b.json --out c.pcap"
        report = self.linux(run)
        wanted = {name: Path(name).read_bytes() for name in ("a.csv", "b.json", "c.pcap")}
        for name in wanted:
            Path(name).write_text("earlier")
        with self.held_open("a.csv", 100_000):
            self.assertEqual(self.expect(3, run, "cannot replace a.csv", "may have it open", ".part"), report)
        self.assertEqual(Path("a.csv").read_text(), "earlier")
        next(Path().glob("a.csv.*.part")).rename("a.csv")
        self.assertEqual({name: Path(name).read_bytes() for name in wanted}, wanted)

    def test_a_file_that_is_open_for_a_moment_is_replaced(self) -> None:
        Path("a.json").write_text("earlier")
        with self.held_open("a.json", 300):
            printed = self.expect(0, "--duration 1s --json --out a.json")
        self.assertEqual(Path("a.json").read_text(), printed)

    def test_a_live_programs_logs_have_the_right_that_git_bash_needs(self) -> None:
        compile_c(r"""#include <windows.h>
            #include <winternl.h>
            int may_write(DWORD stream) {
              PUBLIC_OBJECT_BASIC_INFORMATION facts = {0};
              NtQueryObject(GetStdHandle(stream), ObjectBasicInformation, &facts, sizeof facts, 0);
              return (facts.GrantedAccess & FILE_WRITE_DATA) != 0;
            }
            int main(void) { return 40 + may_write(STD_OUTPUT_HANDLE) + may_write(STD_ERROR_HANDLE); }""", "rights.exe")
        self.expect(3, "live --server 'rights.exe {port}' --client rights.exe", "exited with code 42")

    def test_a_fault_in_a_game_is_named_and_costs_one_run(self) -> None:
        for fault, words in (("crash", "crashed (0xC0000005, a bad memory access)"), ("exit", "called exit()"),
                             ("abort", "an abort or an assertion)"), ("overflow", "the game"),
                             ("killed", "was ended, with code 1,"), ("hang", "hung")):
            self.expect(3, f"{FAULTY} --game-timeout 1s --set game.fault={fault}", words, "in step at tick 30")
        sweep = json.loads(self.expect(3, f"sweep {FAULTY} --vary game.fault=chatter,crash,none --json"))
        self.assertEqual([cell["status"] for cell in sweep["cells"]], ["passed", "crashed", "passed"])
        self.assertTrue(json.loads(self.expect(0, f"{FAULTY} --set game.fault=chatter --json"))["passed"])

    def test_ctrl_c_ends_a_run_and_leaves_no_file(self) -> None:
        for game in ("", "--game faulty.dll"):
            with self.started(f"{game} --players 8 --duration 20h --out run.replay", "s left") as (process, _):
                process.send_signal(signal.SIGINT)
                self.assertEqual(process.wait(30), 130)
            self.assertEqual(os.listdir(), ["faulty.dll"])

    def test_a_hung_game_ends_with_a_netplay_that_is_killed(self) -> None:
        mark = f"name=orphan-{os.getpid()}"
        with self.started(f"{FAULTY} --set game.fault=hang --game-timeout 100s --set {mark}", "hanging"):
            pass
        self.assertFalse(is_running(mark))

    def test_the_repeat_line_pastes_into_powershell(self) -> None:
        Path("it's $x.json").write_text('{"duration": 1}')
        odd = shlex.quote("description=a\t'\"`$x “b” ‘c’, @d\\")
        first = self.expect(0, f"\"it's $x.json\" --set bots=idle,wander --set {odd} --expect 'rtt.mean < 1s' --json")
        report = self.expect(0, f"\"it's $x.json\" --set bots=idle,wander --set {odd} --expect 'rtt.mean < 1s'")
        Path("again.ps1").write_text(report.split("Repeat: ")[1].splitlines()[0] + " --out again.json")
        environment = os.environ | {"PATH": f"{Path(WINDOWS).parent}:{os.environ['PATH']}", "HOME": os.getcwd(),
                                    "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        subprocess.run([BUILD / "powershell/bin/pwsh", "-NoProfile", "again.ps1"], env=environment, check=True,
                       capture_output=True)
        self.assertEqual(Path("again.json").read_text(), first)

    def test_a_console_gets_any_alphabet_and_colour(self) -> None:
        ours, theirs = pty.openpty()
        with subprocess.Popen([WINDOWS, "--duration", "1s", "--set", "name=Игра", "--expect", "rtt.mean < 1s"],
                              stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True,
                              env=os.environ | {"TERM": "xterm", "NO_COLOR": ""}):
            os.close(theirs)
            shown = b""
            with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
                while part := terminal.read(4096):
                    shown += part
        self.assertIn("Игра", shown.decode())
        self.assertRegex(shown.decode(), r"\[[0-9;]*32m")

    def test_the_proxy_delays_both_protocols_and_says_how_late_it_was(self) -> None:
        for protocol, kind in (("udp", socket.SOCK_DGRAM), ("tcp", socket.SOCK_STREAM)):
            server, client = (self.enterContext(socket.socket(type=kind)) for _ in range(2))
            server.bind(("127.0.0.1", 0))
            if protocol == "tcp":
                server.listen()
            flags = f"--listen 0 --to {server.getsockname()[1]} --protocol {protocol} --link perfect --delay 20ms"
            with self.started(f"proxy {flags} --json", "listening on") as (process, line):
                server.settimeout(30)
                client.connect(("127.0.0.1", int(line.split(":")[-1])))
                end = self.enterContext(server.accept()[0]) if protocol == "tcp" else server
                for _ in range(10):
                    sent = time.monotonic()
                    client.send(b"ping")
                    self.assertEqual(end.recv(9), b"ping")
                    self.assertGreaterEqual(time.monotonic() - sent, 0.02)
                process.send_signal(signal.SIGINT)
                report = json.loads(process.communicate(timeout=30)[0])
            self.assertGreaterEqual(report["proxy"]["late"]["count"], 10)

    def test_live_drives_real_programs_and_ends_all_that_they_start(self) -> None:
        Path("two.json").write_text("""{"players": 2, "duration": 2, "warmup": 1, "link": "perfect",
            "inputs": {"fields": [{"name": "push", "type": "float", "range": [0, 9], "precision": 0.5}]},
            "bots": [{"script": [{"for": 9, "input": {"push": 2.5}}]},
                     {"behavior": "idle", "link": {"delay": 300}}]}""")
        shutil.copy(TOP / "tests/platforms/counter.cjs", ".")
        node = f'node "{windows_path(Path("counter.cjs"))}"'
        for protocol in ("udp", "tcp"):
            clients = json.loads(self.expect(
                0, f"live two.json --json --logs 'kept\\logs' --protocol {protocol} --server '{node} server {protocol} "
                f"{{port}}' --client '{node} client {protocol} {{port}} {{player}}'"))["clients"]
            self.assertEqual(clients[0]["metrics"]["prediction_error"]["p50"], 2.5)
            self.assertGreaterEqual(clients[1]["metrics"]["input_delay"]["min"], 290)
            self.assertFalse(is_running(re.findall(r"grandchild-\d+", Path("kept/logs/server.log").read_text())[0]))
        self.expect(3, "live --server 'absent {port}' --client absent", "cannot run 'absent': File not found")
        self.expect(2, "live --clock virtual --server absent --client absent", "in WSL or in CI")


if __name__ == "__main__":
    unittest.main()
