# SPDX-License-Identifier: MIT
"""What a tracer does to a real-time thread at the worst, and to a board that is idle."""
import loads
import tracers
from counting import Counter
from harness import build, host
from harness.kernels import KERNELS
from table import print_columns

THREADS = 2000
BUFFER_MIB = 4  # ringside's default
# A stall is seen, less what is left of the pause in which it begins.
PAUSE_NS = 10_000
# For each kernel. PREEMPT_RT's own longest stalls are short and rare, so one run often has none.
RUNS = {"6.12": 1, "6.12-rt": 3}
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


class FlightWithStacks(Flight):
    options = f"{Flight.options} {WithStacks.options}"


class PerfettoFlight(tracers.Perfetto):
    """Its buffer turns over, and a second client copies that to a file."""

    def install(self):
        super().install()
        self.counter.run(f"echo '{self.client} --clone-by-name bench -o out.clone' >/clone")

    def output(self, is_read):
        return 'unique_session_name: "bench"'


class BpfFlight(tracers.Bpf):
    """Its ring cannot turn over. The nearest thing is to leave that unread until the end."""

    def script(self, tracepoints, command, is_read):
        return super().script(tracepoints, command, False)


class Triggered(tracers.Default):
    name = tracers.Triggered.name
    options = tracers.Triggered.options


# For each tracer, how it keeps its last events and how it is asked for them.
SNAPSHOTS = {
    Untraced.name: (Untraced, "usleep 1"),
    Usual.name: (Flight, "ringside snapshot"),
    WithStacks.name: (FlightWithStacks, "ringside snapshot"),
    tracers.Ftrace.name: (tracers.Ftrace, f"""echo 1 >{tracers.Ftrace.instance}/snapshot
        dd if={tracers.Ftrace.instance}/per_cpu/cpu0/snapshot_raw of=out.raw bs=4096 count=400"""),
    tracers.Perfetto.name: (PerfettoFlight, "sh /clone; test -s out.clone"),
    tracers.Bpf.name: (BpfFlight, "usleep 1"),
}


def run(counter, kind, tracepoints, command, before="", after=""):
    with kind(counter) as tracer:
        tracer.buffer_mib = BUFFER_MIB
        return counter.run(f"""{before}
            {tracer.script(tracepoints, command, True)}
            {after}
            {tracer.afterwards}
            rm -f out*""", 900)


def worst_lateness(counter, kind, command):
    watch = f"load lateness {PAUSE_NS} >worst & watcher=$!; await grep -q lateness /proc/$!/comm"
    jobs = [run(counter, kind, USUAL_EVENTS, command, watch, "kill $watcher; wait $watcher")
            for _ in range(RUNS[counter.kernel.name])]
    return max(int(job.text("worst")) for job in jobs)


def snapshot_lateness(counter, name):
    """The tracer has recorded the load when it is asked for a snapshot."""
    kind, request = SNAPSHOTS[name]
    return worst_lateness(counter, kind, f"sh -ec '{COMMANDS[TURNOVER]}; {request}'")


def measure_lateness(kernel):
    """Returns figures[what happens][tracer]."""
    figures = {}
    with Counter(kernel) as counter:
        counter.run(f"load threads {THREADS} >/dev/null 2>&1")
        for what, command in COMMANDS.items():
            for kind in Untraced, Usual, WithStacks, *PEERS:
                host.say(f"{kernel.name}, {kind.name}: {what}")
                # The first run brings the programs into memory.
                if what == START_AND_STOP:
                    run(counter, kind, USUAL_EVENTS, command)
                figures.setdefault(what, {})[kind.name] = worst_lateness(counter, kind, command)
        for name in SNAPSHOTS:
            host.say(f"{kernel.name}, {name}: {SNAPSHOT}")
            figures.setdefault(SNAPSHOT, {})[name] = snapshot_lateness(counter, name)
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


def measure():
    verdicts = []
    for name in RUNS:
        figures = measure_lateness(KERNELS[name])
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
