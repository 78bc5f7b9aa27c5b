#!/usr/bin/env python3
"""usage: clock_costs.py NAME COMMAND...   Measures one `netplay live --json` command for clock.sh."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple

name, *command = sys.argv[1:]


class Run(NamedTuple):
    result: Any
    wall_seconds: float
    netplay_cpu_seconds: float
    programs_cpu_seconds: float


def play(clock: str, duration: str, *flags: str) -> Run:
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        process = subprocess.Popen([*command, "--clock", clock, "--duration", duration, *flags], stdout=output,
                                   stderr=subprocess.DEVNULL)
        # Until it is reaped, its stat file has its own CPU time apart from that of its children.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        wall_seconds = time.monotonic() - started
        with open(f"/proc/{process.pid}/stat") as stat:
            seconds = [int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in stat.read().rsplit(")")[-1].split()[11:15]]
        if process.wait() != 0:
            sys.exit(f"{name} failed on the {clock} clock")
        output.seek(0)
        return Run(json.load(output), wall_seconds, sum(seconds[:2]), sum(seconds[2:]))


virtual = min((play("virtual", "60s") for _ in range(3)), key=lambda run: run.wall_seconds)
real = play("real", "60s")
print(f"{name}: {virtual.wall_seconds:.2f} s, {62 / virtual.wall_seconds:.1f} x real time; netplay's CPU "
      f"{virtual.netplay_cpu_seconds:.2f} s; {virtual.wall_seconds / virtual.programs_cpu_seconds:.2f} x the programs' "
      f"CPU, and {virtual.wall_seconds / real.programs_cpu_seconds:.2f} x their CPU on the real clock")

# The phases of the clients' ticks move the delays of one run, so several seeds are pooled.
pooled = [play(clock, "8s", "--repeat", "10", "--set", "expect=[]").result["metrics"] for clock in ("virtual", "real")]
for metric in ("input_delay", "view_lag", "down_bandwidth", "up_bandwidth", "up_packet_rate"):
    on_virtual, on_real = (metrics[metric]["mean"] for metrics in pooled)
    if on_real is not None:
        print(f"  {metric}: {on_virtual:.3g} virtual, {on_real:.3g} real ({100 * (on_virtual / on_real - 1):+.1f}%)")

quiet = play("virtual", "10s").result
hogs = [subprocess.Popen(["timeout", "900", "sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
try:
    same = sum(play("virtual", "10s").result == quiet for _ in range(10))
    print(f"  {same} of 10 runs on busy cores gave the same result as on quiet ones")
finally:
    for hog in hogs:
        hog.terminate()
