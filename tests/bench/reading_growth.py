# SPDX-License-Identifier: MIT
"""Whether any command that reads a file is worse than linear, by Valgrind's count."""
import re
import shlex
import tempfile
from collections import namedtuple
from pathlib import Path

from ctf import Recording
from harness import build, host
from table import print_row

Shape = namedtuple("Shape", "threads turns")

# Each pair has a small shape, and one that is ten times its size. In the second pair, work that
# follows the square of the threads, or the threads times the events, grows a hundred times.
PAIRS = {
    "ten times as long": (Shape(200, 400), Shape(200, 4000)),
    "and ten times the threads": (Shape(2000, 500), Shape(20_000, 5000)),
}
# This leaves room for a sort.
MOST_GROWTH = 13

REPORTS = ("", "cpus", "threads", "threads --by-name", "oncpu", "offcpu", "wakeup", "irq", "block",
           "syscalls", "memory", "leaks", "locks", "probes", "requests", "stacks --kind cpu",
           "stacks --kind offcpu --svg out", "events", "events -e sched_switch --by tid")
COMMANDS = (
    "print trace", "print -p 't1*' --json trace",
    *(f"report {kind} trace".replace("  ", " ") for kind in REPORTS),
    "report threads --json trace",
    "explain trace", "explain --all trace", "explain --slice step -o out trace",
    "check trace --max wakeup.p99=1h --max 'cpu.max:t*=1h' --max leak.total=1G",
    "diff trace trace", "cut trace --from 100ms -o out", "merge trace copy -o out",
    "symbolize trace -o out", "import lttng -o out", "import log.csv -o out",
)


def write_lttng(folder, shape):
    recording = Recording(folder)
    running = [0] * 4
    for turn in range(shape.turns):
        tid, now = 1000 + turn % shape.threads, turn * 1_000_000
        cpu = tid % 4
        recording.add(now + 1, cpu, "sched_waking", comm=f"t{tid}", tid=tid, prio=20,
                      target_cpu=cpu)
        recording.switch(now + 1000, cpu, running[cpu], tid)
        recording.add(now + 2000, cpu, "syscall_entry_read", fd=3, count=100)
        recording.add(now + 3000, cpu, "syscall_exit_read", ret=100)
        running[cpu] = tid
    recording.save()


def write_inputs(invent, folder, shape):
    build_id = re.search(r"Build ID: (\w+)", host.run("readelf", "--notes", invent))[1]
    folder.mkdir()
    for name in "trace", "copy":
        host.run(invent, "trace", folder / name, *map(str, shape), invent, build_id)
    write_lttng(folder / "lttng", shape)
    (folder / "log.csv").write_text("time,name,duration,track,flow\n" + "".join(
        f"{1_700_000_000_000 + turn},step,100us,t{turn % shape.threads},{turn // 2 + 1}\n"
        for turn in range(shape.turns)))


def instructions(program, folder, command):
    host.run("sh", "-c", f"""cd {folder} && valgrind --tool=cachegrind --cache-sim=no \\
        --log-file=/dev/null --cachegrind-out-file=counts {shlex.quote(str(program))} {command} \\
        >/dev/null""")
    return int(re.search(r"^summary: (\d+)", (folder / "counts").read_text(), re.M)[1])


def measure(commands=COMMANDS):
    programs = build.make_programs("host", "collector", "invent")
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:
        folders = {shape: Path(scratch, f"{shape.threads}-{shape.turns}")
                   for pair in PAIRS.values() for shape in pair}
        for shape, folder in folders.items():
            write_inputs(programs / "invent", folder, shape)
        print()
        print_row("Millions of instructions",
                  [f"{shape.threads}, {shape.turns}" for shape in folders])
        for command in commands:
            costs = {shape: instructions(programs / "ringside", folder, command)
                     for shape, folder in folders.items()}
            print_row(command, [f"{cost / 1e6:.0f}" for cost in costs.values()])
            for name, (small, large) in PAIRS.items():
                growth = costs[large] / costs[small]
                verdicts.append((growth <= MOST_GROWTH,
                                 f"{command}, {name}: at most {MOST_GROWTH} times ({growth:.1f})"))
    return verdicts
