# SPDX-License-Identifier: MIT
"""What a trace event costs when it is recorded as SYSTEM:EVENT, and not by a built-in group."""
import json

import tracers
from counting import BUFFER_MIB, Counter
from events import Figures
from harness import build
from harness.perfetto import Trace
from harness.protobuf import decode
from loads import SWITCH, Load
from table import print_row

DRIVER = Load("driver", 50000, ("gadget:gadget_frame",))
LOADS = [DRIVER, SWITCH]
# A quantity, its heading, the peer, the most that ringside may take of that peer's, and on which
# loads. Perfetto has a compact form for switches, whose match is our group "sched".
TARGETS = [("kernel", "Kernel side", "ftrace", 1.1, LOADS),
           ("file", "To a file", "Perfetto", 0.8, [DRIVER])]


class AnyEvent(tracers.Tracer):
    name = "ringside"
    afterwards = tracers.Ringside.afterwards

    def command(self, *arguments):
        return tracers.Ringside(self.counter).command(*arguments)

    def script(self, tracepoints, command, is_read):
        return f"ringside record -b {BUFFER_MIB}M -e {','.join(tracepoints)} -o out -- {command}"

    def count(self, file):
        cpus = json.loads(file.with_name("status").read_text())["cpus"]
        with Trace(file) as trace:
            return trace.value("select count(*) from slice where category = 'tracepoint'"), \
                any(cpu["lost"] for cpu in cpus)


class Perfetto(tracers.Perfetto):
    def count(self, file):
        """A driver's event has a field number from 65536, which the trace processor v47 skips."""
        known, has_lost = super().count(file)
        packets = decode(file.read_bytes())[1]
        bundles = (bundle for packet in packets for bundle in decode(packet)[1])
        events = (decode(event) for bundle in bundles for event in decode(bundle)[2])
        return known + sum(max(event) >= 65536 for event in events), has_lost


def measure():
    figures = {}
    with Counter() as counter:
        counter.run(f"insmod {counter.share(build.gadget(counter.kernel))}")
        bench = Figures(counter, LOADS, figures)
        for kind in tracers.Ftrace, AnyEvent, Perfetto:
            with kind(counter) as tracer:
                for load in LOADS:
                    bench.measure_load(tracer, load)

    verdicts = []
    print_row("Any event, instructions", [load.name for load in LOADS])
    for quantity, heading, peer, most, loads in TARGETS:
        rows = figures[quantity]
        for tracer in "ringside", peer:
            print_row(f"{heading}, {tracer}", [f"{rows[tracer][load.name]:.0f}" for load in LOADS])
        for load in loads:
            share = rows["ringside"][load.name] / rows[peer][load.name]
            verdicts.append((share <= most, f"{quantity}, any event, {load.name}: "
                                            f"at most {most} of {peer} ({share:.3f})"))
    return verdicts
