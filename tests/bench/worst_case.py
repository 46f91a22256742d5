# SPDX-License-Identifier: MIT
"""What a tracer does to a real-time thread at the worst, and to a board that is idle."""
import loads
import tracers
from counting import Counter
from harness import build, host
from harness.kernels import KERNELS
from table import print_row

THREADS = 2000
BUFFER_MIB = 4  # ringside's default
# A stall is seen, less what is left of the pause in which it begins.
PAUSE_NS = 10_000
IDLE_SECONDS = 100
# The peers' events that are nearest to ringside's default groups.
USUAL_EVENTS = loads.SCHED + loads.IRQ + loads.BLOCK
PEERS = tracers.Ftrace, tracers.Perfetto, tracers.Bpf

# What runs between a tracer's start and its stop.
START_AND_STOP, TURNOVER, SNAPSHOT = "start and stop", "turn-over", "snapshot"
COMMANDS = {START_AND_STOP: "usleep 20000", TURNOVER: "timing switch 12500"}


class Untraced(tracers.Tracer):
    name = "untraced"

    def script(self, tracepoints, command, is_read):
        return command


class Usual(tracers.Default):
    name = "ringside"


class WithStacks(Usual):
    name = "ringside, with stacks"
    options = "--stacks cpu,offcpu,waker"


class AllocStacks(tracers.Ringside):
    name = WithStacks.name
    options = "--stacks alloc"


class Flight(tracers.Default):
    name = "ringside, flight"
    options = "--flight 8M"


class Triggered(tracers.Default):
    name = tracers.Triggered.name
    options = tracers.Triggered.options


def run(counter, kind, tracepoints, command, before="", after=""):
    with kind(counter) as tracer:
        tracer.buffer_mib = BUFFER_MIB
        return counter.run(f"""{before}
            {tracer.script(tracepoints, command, True)}
            {after}
            {tracer.afterwards}
            rm -f out*""", 900)


def worst_lateness(counter, kind, command):
    job = run(counter, kind, USUAL_EVENTS, command,
              f"load lateness {PAUSE_NS} >worst & watcher=$!; await grep -q lateness /proc/$!/comm",
              "kill $watcher; wait $watcher")
    return int(job.text("worst"))


def snapshot_lateness(counter):
    """Each tracer has recorded the load when it is asked for a snapshot."""
    def after_load(request):
        return f"sh -c '{COMMANDS[TURNOVER]}; {request}'"

    instance = tracers.Ftrace.instance
    return {
        Untraced.name: worst_lateness(counter, Untraced, after_load("usleep 1")),
        Usual.name: worst_lateness(counter, Flight, after_load("ringside snapshot")),
        tracers.Ftrace.name: worst_lateness(counter, tracers.Ftrace, after_load(
            f"echo 1 >{instance}/snapshot; "
            f"dd if={instance}/per_cpu/cpu0/snapshot_raw of=out.raw bs=4096 count=400")),
    }


def measure_lateness(kernel, peers):
    """Returns figures[what happens][tracer]."""
    figures = {}
    with Counter(kernel) as counter:
        counter.run(f"load threads {THREADS} >/dev/null 2>&1")
        for what, command in COMMANDS.items():
            for kind in Untraced, Usual, WithStacks, *peers:
                host.say(f"{kernel.name}, {kind.name}: {what}")
                # The first run brings the programs into memory.
                if what == START_AND_STOP:
                    run(counter, kind, USUAL_EVENTS, command)
                figures.setdefault(what, {})[kind.name] = worst_lateness(counter, kind, command)
        figures[SNAPSHOT] = snapshot_lateness(counter)
    return figures


def longest_kmalloc(counter, kind):
    host.say(f"{kind.name}: the longest probe")
    job = run(counter, kind, ["kmem:kmalloc"], "sh -c 'echo time-kmalloc 10000 >/dev/gadget'",
              after="cat /sys/module/gadget/parameters/longest_ns >longest")
    return int(job.text("longest"))


def idle_switches(counter, kind):
    host.say(f"{kind.name}: idle")
    count = "grep ctxt /proc/stat >>counts"
    job = run(counter, kind, USUAL_EVENTS,
              f"sh -c 'sleep 5; {count}; sleep {IDLE_SECONDS}; {count}'")
    before, after = map(int, job.text("counts").split()[1::2])
    return (after - before) / IDLE_SECONDS


def added(figures):
    return {name: figure - figures[Untraced.name] for name, figure in figures.items()
            if name != Untraced.name}


def print_columns(heading, columns, decimals=0):
    print()
    print_row(heading, list(columns))
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        print_row(name, [f"{column[name]:.{decimals}f}" if name in column else ""
                         for column in columns.values()])


def measure():
    verdicts = []
    for name, peers in ("6.12", PEERS), ("6.12-rt", [tracers.Ftrace]):
        figures = measure_lateness(KERNELS[name], peers)
        print_columns(f"Worst lateness on {name}", figures)
        verdicts += [(row[Usual.name] <= row[tracers.Ftrace.name],
                      f"worst lateness, {name}, {what}: at most ftrace's "
                      f"({row[Usual.name] / row[tracers.Ftrace.name]:.3f})")
                     for what, row in figures.items()]

    with Counter() as counter:
        idle = added({kind.name: idle_switches(counter, kind) for kind in (
            Untraced, tracers.Default, Flight, Triggered, tracers.DefaultBlackBox, *PEERS)})
        counter.run(f"insmod {counter.share(build.gadget(counter.kernel))}")
        longest = added({kind.name: longest_kmalloc(counter, kind) for kind in (
            Untraced, tracers.Ringside, AllocStacks, *PEERS)})
    print_columns("The longest probe", {"kmalloc": longest})
    print_columns("Idle", {"switches/s": idle}, 1)
    # The kernel's own workers vary by a few switches in a run.
    return verdicts + [(idle[kind.name] < 0.5, f"idle, {kind.name}: no switches "
                                               f"({idle[kind.name]:.2f} a second)")
                       for kind in (Flight, tracers.DefaultBlackBox)]
