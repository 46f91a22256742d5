# SPDX-License-Identifier: MIT
"""Instructions per event, for ringside and its peers."""
import json
import re
from collections import namedtuple

from counting import BUFFER_MIB, Run
from harness import host
from harness.kernels import DEFAULT_KERNEL
from harness.perfetto import Trace

Load = namedtuple("Load", "name iterations tracepoints count_sql events", defaults=[None])
Cost = namedtuple("Cost", "instructions size events")

LOADS = [
    Load("switch", 12500, "sched:sched_switch sched:sched_waking",
         "select count(*) from ftrace_event where name in ('sched_switch', 'sched_waking')"),
    Load("syscall", 30000, "raw_syscalls:sys_enter raw_syscalls:sys_exit",
         "select 2 * count(*) from slice where name glob 'sys_*'", "syscall"),
    Load("block", 15000, "block:block_rq_issue block:block_rq_complete",
         "select count(*) from ftrace_event where name glob 'block_rq_*'"),
    Load("kmem", 6000, "kmem:kmalloc kmem:kfree kmem:kmem_cache_alloc kmem:kmem_cache_free "
         "kmem:mm_page_alloc kmem:mm_page_free",
         "select count(*) from slice where name glob 'k*' or name glob 'mm_page_*'"),
]


class Tracers:
    def __init__(self, counter):
        self.run, self.command, self.untraced = counter.run, counter.command, counter.untraced

    def ftrace(self, load, iterations):
        job, *times = self.run(f"""
            instance=/sys/kernel/tracing/instances/bench
            mkdir $instance
            echo {BUFFER_MIB << 10} >$instance/buffer_size_kb
            echo boot >$instance/trace_clock
            echo {load.tracepoints} >$instance/set_event
            {self.command(load, iterations)}
            echo 0 >$instance/tracing_on
            load busy >closed
            cat $instance/per_cpu/cpu0/stats
            rmdir $instance
        """)
        stats = dict(line.split(": ") for line in job.out.splitlines())
        if int(stats["overrun"]) or int(stats["dropped events"]):
            raise host.Failure(f"ftrace lost events:\n{job.out}")
        return Run(*times, int(stats["entries"]), 0)

    def trace_cmd(self, load, iterations):
        events = " ".join(f"-e {point}" for point in load.tracepoints.split())
        job, *times = self.run(f"""
            trace-cmd record -C boot -b {BUFFER_MIB << 10} --no-filter --compression none \\
                -o trace.dat {events} {self.command(load, iterations)} >&2
            load busy >closed
            trace-cmd report -N -R trace.dat >report
            grep -c '^ .*: ' report || true
            grep -c DROPPED report || true
            stat -c %s trace.dat
            rm trace.dat report
            trace-cmd reset
        """)
        stored, gaps, size = map(int, job.out.split())
        if gaps:
            raise host.Failure("trace-cmd lost events")
        return Run(*times, stored, size)

    def ringside(self, load, iterations, pause="", resume="", options=""):
        events = load.events or ",".join(re.findall(r":(\w+)", load.tracepoints))
        job, *times = self.run(f"""
            ringside record -b {BUFFER_MIB}M -e {events} {options} -- \\
                sh -c '{pause} load {load.name} {iterations} >log; {resume}'
            load busy >closed
            ringside status --json
        """)
        if any(cpu["lost"] for cpu in json.loads(job.out)["cpus"]):
            raise host.Failure(f"ringside lost events:\n{job.out}")
        with Trace(job.folder / "trace.pftrace") as trace:
            if trace.problems():
                raise host.Failure(f"Perfetto objects to the trace: {trace.problems()}")
            return Run(*times, trace.value(load.count_sql), trace.path.stat().st_size)

    def ringside_unread(self, load, iterations):
        return self.ringside(load, iterations, "kill -STOP $PPID; sleep 0.01;", "kill -CONT $PPID")

    def ringside_flight(self, load, iterations):
        """Its memory turns over, so its events are taken to be as many as the run's before."""
        return self.ringside(load, iterations, options="--flight 256k")

    def costs(self, load):
        """Each tracer's run less its own empty one and the untraced load, over its own events."""
        self.untraced(load, load.iterations // 10)
        bare, bare_empty = self.untraced(load, load.iterations), self.untraced(load, 0)
        costs = {}
        for name, tracer, field in [
                ("ftrace", self.ftrace, "load_time"),
                ("ringside, kernel side", self.ringside_unread, "load_time"),
                ("ringside, flight", self.ringside_flight, "load_time"),
                ("trace-cmd", self.trace_cmd, "time_to_close"),
                ("ringside, to a file", self.ringside, "time_to_close")]:
            host.say(f"{load.name}: {name}")
            tracer(load, 0)
            empty, full = tracer(load, 0), tracer(load, load.iterations)
            if tracer != self.ringside_flight:
                events = full.events - empty.events
            extra = getattr(full, field) - getattr(empty, field) \
                - (getattr(bare, field) - getattr(bare_empty, field))
            costs[name] = Cost(extra / events, (full.size - empty.size) / events,
                               events / load.iterations)
        return costs


def ratio(ours, theirs):
    return lambda costs: costs[ours].instructions / costs[theirs].instructions


def figure(tracer, field):
    return lambda costs: getattr(costs[tracer], field)


# A heading, a format, how to get the figure, and the most that it may be on each load.
ROWS = [
    ("Events per iteration: ftrace", ".2f", figure("ftrace", "events"), {}),
    ("Events per iteration: ringside", ".2f", figure("ringside, to a file", "events"), {}),
    ("Kernel side: ftrace", ".0f", figure("ftrace", "instructions"), {}),
    ("Kernel side: ringside", ".0f", figure("ringside, kernel side", "instructions"), {}),
    ("Kernel side: ratio", ".3f", ratio("ringside, kernel side", "ftrace"),
     {"switch": 1 / 5, "syscall": 0.3, "block": 1 / 4, "kmem": 1 / 4}),
    ("Flight: ringside", ".0f", figure("ringside, flight", "instructions"), {}),
    ("Flight: ratio to kernel side", ".3f", ratio("ringside, flight", "ringside, kernel side"),
     dict.fromkeys((load.name for load in LOADS), 1.25)),
    ("To a file: trace-cmd", ".0f", figure("trace-cmd", "instructions"), {}),
    ("To a file: ringside", ".0f", figure("ringside, to a file", "instructions"), {}),
    ("To a file: ratio", ".3f", ratio("ringside, to a file", "trace-cmd"), {"switch": 0.4}),
    ("Bytes per event: trace-cmd", ".1f", figure("trace-cmd", "size"), {}),
    ("Bytes per event: ringside", ".1f", figure("ringside, to a file", "size"), {"switch": 8}),
]


def report(results):
    print(f"Instructions per event, Linux {DEFAULT_KERNEL.release}\n")
    print(f"{'':32}", *(f"{name:>8}" for name in results))
    verdicts = []
    for heading, form, get, targets in ROWS:
        print(f"{heading:32}", *(f"{get(costs):8{form}}" for costs in results.values()))
        verdicts += [(get(results[name]) <= most, f"{heading}, {name}: at most {most:g}")
                     for name, most in targets.items() if name in results]
    return verdicts


def measure(counter, chosen):
    tracers = Tracers(counter)
    return report({load.name: tracers.costs(load) for load in LOADS
                   if not chosen or load.name in chosen})
