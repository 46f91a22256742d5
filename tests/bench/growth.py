# SPDX-License-Identifier: MIT
"""The collector alone, on this machine: how its cost grows, and what it does to small caches."""
import tempfile
from collections import namedtuple
from pathlib import Path

import tracers
from counting import BUFFER_MIB, Counter
from events import Figures
from harness import build, host
from loads import GCC, LOADS, SWITCH
from table import print_row

Cost = namedtuple("Cost", "instructions first_level_misses last_level_misses heap_kib")
Shape = namedtuple("Shape", "cpus busy idle events")

# Those of a Cortex-A7 with 512 KiB of L2: size, ways and line.
CACHES = "--I1=32768,2,32", "--D1=32768,4,64", "--LL=524288,8,64"
MOST_GROWTH = 1.3
SMALL = Shape(cpus=1, busy=8, idle=192, events=200_000)
SHAPES = {
    "1 CPU, 200 threads": SMALL,
    "4 CPUs": SMALL._replace(cpus=4, busy=32, idle=168),
    "32 CPUs": SMALL._replace(cpus=32, busy=192, idle=8),
    "20,000 threads": SMALL._replace(idle=19_992),
    "20,000 threads, all busy": SMALL._replace(busy=20_000, idle=0),
    "ten times as long": SMALL._replace(events=10 * SMALL.events),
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


def cost_to_a_file(counter):
    """Returns all that an event of the load `switch` costs, on one CPU."""
    figures = {}
    bench = Figures(counter, [SWITCH], figures)
    for kind in tracers.Ftrace, tracers.Ringside:
        with kind(counter) as tracer:
            bench.measure_load(tracer, SWITCH)
    return figures["file"][tracers.Ringside.name][SWITCH.name]


def measure():
    with Counter() as counter:
        print_costs("Recorded rings", {load.name: replay_recorded(counter, load)
                                       for load in LOADS if load != GCC})
        whole = cost_to_a_file(counter)
    costs = {name: replay("switch", *shape) for name, shape in SHAPES.items()}
    print_costs("Growth", costs)
    (_, small), *larger = costs.items()
    # A probe touches only its own CPU's ring, so the collector's is the only cost that can grow.
    growths = {name: 1 + (cost.instructions - small.instructions) / whole for name, cost in larger}
    return [*((growth <= MOST_GROWTH, f"growth, {name}: at most {MOST_GROWTH} times ({growth:.3f})")
              for name, growth in growths.items()),
            (costs["ten times as long"].heap_kib <= small.heap_kib,
             "growth, ten times as long: no more memory")]
