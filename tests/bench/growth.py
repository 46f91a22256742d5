# SPDX-License-Identifier: MIT
"""How the costs of ringside and its peers grow with the CPUs, the threads and a capture's length.

The guest's clock counts the instructions of all CPUs together, and its busy time is CPU 0's. So
each tracer runs on CPU 0, and the load keeps that CPU busy for as long as any other."""
from collections import defaultdict, namedtuple

import tracers
from counting import Counter
from events import Figures
from harness import host
from loads import SCHED, Load
from table import print_columns

Shape = namedtuple("Shape", "cpus threads wakings")

MOST_GROWTH = 1.3
# Resident memory varies by a few pages between runs.
MOST_MEMORY_GROWTH = 1.05
SMALL = Shape(cpus=1, threads=200, wakings=40_000)
FIRST, LONG, ENDED = "1 CPU, 200 threads", "ten times as long", "20,000 threads have ended"
SHAPES = {
    FIRST: SMALL,
    "4 CPUs": SMALL._replace(cpus=4),
    "32 CPUs": SMALL._replace(cpus=32),
    LONG: SMALL._replace(wakings=10 * SMALL.wakings),
    "20,000 threads": SMALL._replace(threads=20_000),
    f"20,000 threads, {LONG}": SMALL._replace(threads=20_000, wakings=10 * SMALL.wakings),
}
CHURN = Load("churn", 20_000, SCHED)
WRITERS = tracers.Ringside, tracers.Perfetto, tracers.Bpf
KERNEL_SIDE, TO_A_FILE = "ringside, kernel side", "ringside, to a file"


def kernel_side(bench, kind, load, shape):
    with kind(bench.counter) as tracer:
        # Nothing reads it, so it must hold the whole load.
        tracer.buffer_mib *= shape.wakings // SMALL.wakings
        empty, full = (tracer.run(load, count, is_read=False) for count in (0, load.iterations))
    return bench.extra(load, "load_time", full, empty) \
        / bench.count_events(tracer, load, empty, full)[1]


def to_a_file(bench, tracer, load):
    empty, full = tracer.run(load, 0), tracer.run(load, load.iterations)
    return bench.extra(load, "time_to_close", full, empty) \
        / bench.count_events(tracer, load, empty, full)[1]


def measure_shape(name, costs, memory):
    """Adds to costs[tracer][shape], in instructions an event, and memory[tracer][shape], in MiB."""
    shape = SHAPES[name]
    with Counter(cpus=shape.cpus) as counter:
        pid = int(counter.run(f"""
            echo 32768 >/proc/sys/kernel/threads-max
            # Every job is a child of init, and inherits its CPU.
            taskset -p 1 1 >&2
            load threads {shape.threads - 1}""").out)
        load = Load(f"wake {pid}", shape.wakings, SCHED)
        bench = Figures(counter, [load], {})
        for kind in tracers.Ftrace, tracers.Ringside:
            host.say(f"{kind.name}, kernel side: {name}")
            costs[f"{kind.name}, kernel side"][name] = kernel_side(bench, kind, load, shape)
        for kind in WRITERS:
            host.say(f"{kind.name}, to a file: {name}")
            with kind(counter) as tracer:
                # This also brings its programs into memory.
                memory[kind.name][name] = tracer.memory(load, load.iterations) / 1024
                costs[f"{kind.name}, to a file"][name] = to_a_file(bench, tracer, load)
                if name == FIRST:
                    memory[kind.name][ENDED] = tracer.memory(CHURN, CHURN.iterations) / 1024


def measure():
    costs, memory = defaultdict(dict), defaultdict(dict)
    for name in SHAPES:
        measure_shape(name, costs, memory)
    print_columns("Growth, instructions an event", costs)
    print_columns("Growth, MiB", memory, 1)

    def verdict(what, figures, name, most):
        growth = figures[name] / figures[FIRST]
        return growth <= most, f"growth, {name}: {what} at most {most} times ({growth:.3f})"

    return [*(verdict(what, costs[what], name, MOST_GROWTH)
              for what in (KERNEL_SIDE, TO_A_FILE) for name in SHAPES if name != FIRST),
            *(verdict("ringside's memory", memory[tracers.Ringside.name], name, MOST_MEMORY_GROWTH)
              for name in (LONG, ENDED))]
