# SPDX-License-Identifier: MIT
"""The collector alone, on this machine: what it does to a small CPU's caches."""
import tempfile
from collections import namedtuple
from pathlib import Path

import tracers
from counting import BUFFER_MIB, Counter
from growth import FIRST, LONG
from harness import build, host
from loads import GCC, LOADS
from table import print_row

Cost = namedtuple("Cost", "instructions first_level_misses last_level_misses heap_kib")
Shape = namedtuple("Shape", "cpus busy idle events")

# Those of a Cortex-A7 with 512 KiB of L2: size, ways and line.
CACHES = "--I1=32768,2,32", "--D1=32768,4,64", "--LL=524288,8,64"
SMALL = Shape(cpus=1, busy=8, idle=192, events=200_000)
SHAPES = {
    FIRST: SMALL,
    "4 CPUs": SMALL._replace(cpus=4, busy=32, idle=168),
    "32 CPUs": SMALL._replace(cpus=32, busy=192, idle=8),
    "20,000 threads": SMALL._replace(idle=19_992),
    "20,000 threads, all busy": SMALL._replace(busy=20_000, idle=0),
    LONG: SMALL._replace(events=10 * SMALL.events),
}


def replay(*arguments):
    """Returns the Cost for each event."""
    program = build.make_programs("host", "replay") / "replay"
    with tempfile.NamedTemporaryFile("r") as profile:
        log = host.run("valgrind", "-q", "--tool=callgrind", "--cache-sim=yes", *CACHES,
                       "--toggle-collect=replay", f"--callgrind-out-file={profile.name}",
                       "--log-file=/dev/null", program, *map(str, arguments))
        lines = dict(line.split(": ", 1) for line in profile
                     if line.startswith(("events", "totals")))
    totals = dict(zip(lines["events"].split(), map(int, lines["totals"].split())))
    events, heap = map(int, log.split())

    def each(*names):
        return sum(totals.get(name, 0) for name in names) / events

    return Cost(each("Ir"), each("I1mr", "D1mr", "D1mw"), each("ILmr", "DLmr", "DLmw"), heap / 1024)


def replay_recorded(counter, load):
    """The collector is stopped, so its ring keeps the whole load, and is read from its memory."""
    Path(counter.work, "copy-ring").write_text(f"""
        kill -STOP $1; load {load.name} {load.iterations}
        start=$(awk -F- '/ 00200000 .*ringside/ {{ print $1 }}' /proc/$1/maps)
        dd if=/proc/$1/mem of=ring bs=4096 skip=$((0x$start / 4096)) count={BUFFER_MIB << 8}
        kill -CONT $1""")
    job = counter.run(f"""cp /host/copy-ring .
        ringside record {tracers.Ringside(counter).events(load.tracepoints)} -o /dev/null -- \\
            sh -c 'sleep 1; sh -e copy-ring $PPID'""")
    return replay("ring", job.folder / "ring")


def print_costs(heading, costs):
    print()
    print_row(heading, ["Instructions", "L1 misses", "L2 misses", "Heap, KiB"])
    for name, cost in costs.items():
        print_row(name, [f"{figure:.{decimals}f}" for figure, decimals in zip(cost, (0, 2, 2, 0))])


def measure():
    with Counter() as counter:
        print_costs("Recorded rings", {load.name: replay_recorded(counter, load)
                                       for load in LOADS if load != GCC})
    costs = {name: replay("switch", *shape) for name, shape in SHAPES.items()}
    print_costs("Generated rings", costs)
    return [(costs[LONG].heap_kib <= costs[FIRST].heap_kib, f"replayed, {LONG}: no more heap")]
