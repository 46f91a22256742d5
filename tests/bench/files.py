# SPDX-License-Identifier: MIT
"""The time and memory that reading and importing take on this machine. Nothing here traces."""
import os
import subprocess
import tempfile
import time
from pathlib import Path

from ctf import Recording
from harness import build, host
from harness.perfetto import Trace

MILLION = 1_000_000


def timed(*command):
    """Returns its seconds and its peak of memory in MiB."""
    start = time.monotonic()
    done = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise host.Failure(done.stderr)
    return time.monotonic() - start, int(done.stderr.split()[-1]) / 1024


def record(folder, count):
    """Four CPUs of switches, wakings, interrupts and calls, in the ratio 3:3:2:2."""
    recording = Recording(folder)
    for step in range(count // 10):
        cpu, now = step % 4, step * 10_000
        tids = [100 + cpu + 4 * ((step // 4 * 3 + each) % 50) for each in range(4)]
        for turn in range(3):
            recording.add(now + turn * 2000 + 1, cpu, "sched_waking", comm=f"t{tids[turn + 1]}",
                          tid=tids[turn + 1], prio=20, target_cpu=cpu)
            recording.switch(now + turn * 2000 + 1000, cpu, tids[turn], tids[turn + 1])
        recording.add(now + 6000, cpu, "irq_handler_entry", irq=5, name="eth0")
        recording.add(now + 7000, cpu, "irq_handler_exit", irq=5, ret=1)
        recording.add(now + 8000, cpu, "syscall_entry_read", fd=3, count=100)
        recording.add(now + 9000, cpu, "syscall_exit_read", ret=100)
    recording.save()


def measure():
    program = build.make_programs("host", "collector") / "ringside"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        imports, reports = {}, {}
        for count in MILLION, 10 * MILLION:
            host.say(f"Making a recording of {count:,} events")
            record(Path(scratch, str(count)), count)
            imports[count] = timed(program, "import", str(count), "-o", f"{count}.pftrace")
            reports[count] = min(timed(program, "report", f"{count}.pftrace") for _ in range(3))
        explaining = min(timed(program, "explain", f"{10 * MILLION}.pftrace") for _ in range(3))
        large = f"{10 * MILLION}.pftrace"
        checking = min(timed(program, "check", large, "--max", "wakeup.p99=1h",
                             "--max", "syscall.p99:read=1h") for _ in range(3))
        comparing = min(timed(program, "diff", large, large) for _ in range(3))
        printing = timed("babeltrace2", str(MILLION))
        with Trace(host.PROJECT / "tests/formats/v1.pftrace") as trace:
            start = time.monotonic()
            trace.load(Path(f"{10 * MILLION}.pftrace"))
            trace.rows("select utid, state, sum(dur) from thread_state group by 1, 2")
            processor = time.monotonic() - start
        os.chdir("/")

    print(f"\n{'On this machine':44}  seconds      MiB")
    for name, (seconds, memory) in [
            *((f"ringside report, {count:,} events", each) for count, each in reports.items()),
            (f"ringside explain, {10 * MILLION:,} events", explaining),
            (f"ringside check, {10 * MILLION:,} events", checking),
            (f"ringside diff, twice {10 * MILLION:,} events", comparing),
            *((f"ringside import, {count:,} events", each) for count, each in imports.items()),
            (f"babeltrace2 printing, {MILLION:,} events", printing)]:
        print(f"{name:44} {seconds:8.2f} {memory:8.1f}")
    print(f"{f'The trace processor, {10 * MILLION:,} events':44} {processor:8.2f}")
    (short, _), (long, memory) = reports.values()
    return [(memory <= 64, "A report of ten million events: at most 64 MiB"),
            (long <= processor / 5, "... and a fifth of the trace processor's time"),
            (long <= 13 * short, "... and about ten times as long as one of a million"),
            (explaining[0] <= 2 * long, "explain of ten million events: twice the report's time"),
            (explaining[1] <= 64, "... and at most 64 MiB"),
            (checking[0] <= 1.5 * long, "check: one and a half times the report's time"),
            (comparing[0] <= 3 * long, "diff: the same for each file"),
            (max(checking[1], comparing[1]) <= 64, "... and each at most 64 MiB"),
            (imports[MILLION][0] < printing[0], "An import: faster than babeltrace2 prints"),
            (imports[10 * MILLION][1] <= imports[MILLION][1] + 16, "... in bounded memory")]
