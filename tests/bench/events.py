# SPDX-License-Identifier: MIT
"""What ringside and its peers cost on the same loads and events."""
from collections import defaultdict

import loads
import tracers
from counting import Counter
from harness import host
from harness.kernels import KERNELS
from loads import GCC, LOADS, MIXED

PEERS = [tracers.TraceCmd, tracers.Perfetto, tracers.Lttng, tracers.Perf, tracers.Bpf]

# A file must hold this much of what ftrace saw. Ringside leaves out kfree(NULL), which frees
# nothing: so its costs are over the events that it does hold, and the others' over ftrace's.
LEAST_KEPT = defaultdict(lambda: 0.98, ringside=0.85)


def steadily(run, load, **settings):
    """What the kernel does for a new process varies, by more than some of our costs."""
    runs = [run(load, load.iterations, **settings) for _ in range(3 if load == MIXED else 1)]
    return sorted(runs)[len(runs) // 2]


class Figures:
    """figures[quantity][tracer][load]"""

    def __init__(self, counter, chosen, figures, prefix=""):
        self.counter, self.loads, self.figures, self.prefix = counter, chosen, figures, prefix
        self.bare, self.fired = {}, {}
        self.measure_untraced()

    def measure_untraced(self):
        counter = self.counter
        for load in self.loads:
            counter.untraced(load, max(load.iterations // 10, 1))
            self.bare[load] = [counter.untraced(load, 0), steadily(counter.untraced, load)]
            self.put("untraced", "none", load.name, self.bare[load][1].load_time / load.iterations)

    def put(self, quantity, tracer, load, value):
        self.figures.setdefault(self.prefix + quantity, {}).setdefault(tracer, {})[load] = value

    def extra(self, load, field, full, empty=None):
        """Over the untraced load, and with an `empty` recording taken off."""
        bare_empty, bare = (getattr(run, field) for run in self.bare[load])
        return getattr(full, field) - bare - (getattr(empty, field) - bare_empty if empty else 0)

    def count_events(self, tracer, load, empty, full):
        kept = full.events - empty.events
        fired = self.fired.setdefault(load, kept)
        if kept < LEAST_KEPT[tracer.name] * fired:
            raise host.Failure(f"{tracer.name} kept {kept} of the {fired} events of {load.name}")
        self.put("kept", tracer.name, load.name, kept / load.iterations)
        return kept, min(kept, fired) if isinstance(tracer, tracers.Ringside) else fired

    def put_slowdown(self, tracer, load, empty, full):
        extra = self.extra(load, "time_to_close", full, empty)
        self.put("slower", tracer.name, load.name, 100 * extra / self.bare[load][1].load_time)

    def measure_load(self, tracer, load):
        host.say(f"{self.prefix}{tracer.name}: {load.name}")
        empty, full = tracer.run(load, 0), steadily(tracer.run, load)
        kept, events = self.count_events(tracer, load, empty, full)
        if tracer.writes_file and load in (MIXED, GCC):
            self.put_slowdown(tracer, load, empty, full)
        if tracer.writes_file and load == loads.SWITCH:
            self.put("once", tracer.name, "start",
                     (empty.time_to_start + tracer.time_for_daemons) / 1e6)
        # So few events in so much work give no steady figure for each.
        if load == GCC:
            return
        if tracer.writes_file:
            self.put("file", tracer.name, load.name,
                     self.extra(load, "time_to_close", full, empty) / events)
            self.put("bytes", tracer.name, load.name, (full.size - empty.size) / kept)
        if tracer.has_kernel_side:
            unread = steadily(tracer.run, load, is_read=False) if tracer.writes_file else full
            self.put("kernel", tracer.name, load.name,
                     self.extra(load, "load_time", unread) / events)
        if isinstance(tracer, tracers.Ringside):
            for kind in tracers.Flight, tracers.BlackBox:
                run = steadily(kind(self.counter).run, load)
                self.put("kernel", kind.name, load.name,
                         self.extra(load, "load_time", run) / events)

    def measure(self, kind):
        with kind(self.counter) as tracer:
            # This also brings its programs into memory.
            if tracer.writes_file:
                self.put("once", tracer.name, "memory", tracer.memory(MIXED) / 1024)
            for load in self.loads:
                self.measure_load(tracer, load)

    def measure_default_groups(self):
        for tracer in (kind(self.counter) for kind in (tracers.Default, tracers.Triggered,
                                                       tracers.DefaultBlackBox, tracers.Top)):
            for load in {MIXED, GCC} & set(self.loads):
                self.put_slowdown(tracer, load, tracer.run(load, 0), steadily(tracer.run, load))


def measure_compression(figures):
    """Counted time is so regular that it would compress to nothing, so this clock runs free."""
    with Counter(counts_instructions=False) as counter:
        for kind in tracers.Perfetto, tracers.Ringside:
            row = figures.setdefault("bytes", {}).setdefault(f"{kind.name}, compressed", {})
            with kind(counter) as tracer:
                tracer.compresses = True
                for load in (load for load in LOADS if load != GCC):
                    host.say(f"{kind.name}, compressed: {load.name}")
                    empty, full = tracer.run(load, 0), tracer.run(load, load.iterations)
                    row[load.name] = (full.size - empty.size) / (full.events - empty.events)


def measure(chosen, figures):
    """Adds to the figures. What is @chosen may name loads, peers, "arm64" and "compressed"."""
    def some(everything, name):
        return [each for each in everything if name(each).lower() in chosen]

    wanted = some(LOADS, lambda load: load.name) or LOADS
    extras = some(["arm64", "compressed"], str)
    peers = some([tracers.Ringside, *PEERS], lambda peer: peer.name)
    if peers or not extras:
        with Counter() as counter:
            if GCC in wanted:
                loads.install_gcc(counter)
            bench = Figures(counter, wanted, figures)
            for kind in [tracers.Ftrace, *(peers or [tracers.Ringside, *PEERS])]:
                bench.measure(kind)
                if kind is tracers.Ringside:
                    bench.measure_default_groups()
    if "compressed" in extras or not chosen:
        measure_compression(figures)
    if "arm64" in extras or not chosen:
        with Counter(KERNELS["6.12-arm64"]) as counter:
            bench = Figures(counter, [load for load in wanted if load != GCC], figures, "arm64 ")
            bench.measure(tracers.Ftrace)
            bench.measure(tracers.Ringside)
