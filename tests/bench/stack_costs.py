# SPDX-License-Identifier: MIT
"""Instructions for each stack and its event, to a file, beside perf record -g."""
import json
from collections import namedtuple

from counting import BUFFER_MIB, Counter
from harness import host, peers
from harness.perfetto import Trace

Kind = namedtuple("Kind", "kind name iterations ours theirs count_sql")

WITH = "select count(*) from slice join args using (arg_set_id) where key = 'debug.{}'".format
KINDS = [
    # Samples land in other programs by chance, and reading one file's symbols takes millions of
    # instructions. Only a long run makes that small beside the stacks themselves.
    Kind("cpu", "compute", 100000, "-e marker -F 10000", "-e cpu-clock -F 10000",
         "select count(*) from perf_sample"),
    Kind("offcpu", "switch", 3000, "-e sched_switch --min-wait 0s", "-e sched:sched_switch",
         WITH("stack")),
    Kind("waker", "switch", 3000, "-e sched_switch --min-wait 0s", "-e sched:sched_waking",
         WITH("waker_stack")),
    Kind("alloc", "kmem", 3000, "-e kmalloc", "-e kmem:kmalloc", WITH("stack")),
    Kind("lock", "contend", 3000, "-e lock", "-e lock:contention_begin", WITH("stack")),
    Kind("probe", "syscall", 6000, "-e marker --probe kernel:__x64_sys_getppid",
         "-e bench:call -e bench:back/call-graph=no/", WITH("stack")),
]


def ringside(unwinding):
    def run(counter, kind, iterations):
        job, times = counter.measure(f"""
            ringside record -b {BUFFER_MIB}M {kind.ours} --stacks {kind.kind} \\
                --unwind {unwinding} -- {counter.command(kind, iterations)}
        """, "ringside status --json")
        if any(cpu["lost"] for cpu in json.loads(job.out)["cpus"]):
            raise host.Failure(f"ringside lost events:\n{job.out}")
        with Trace(job.folder / "trace.pftrace") as trace:
            return times._replace(events=trace.value(kind.count_sql),
                                  size=trace.path.stat().st_size)

    return run


def perf(counter, kind, iterations):
    probes = "/sys/kernel/tracing/kprobe_events"
    job, times = counter.measure(f"""
        echo 'p:bench/call __x64_sys_getppid %di %si %dx %cx %r8 %r9' >{probes}
        echo 'r:bench/back __x64_sys_getppid $retval' >>{probes}
        perf record -a -g -k mono -m {BUFFER_MIB}M -B -N --no-bpf-event --synth=no {kind.theirs} \\
            -- {counter.command(kind, iterations)} >&2
    """, f"""
        perf report --stats >stats
        stat -c %s perf.data
        rm perf.data
        echo >{probes}
    """)
    stats = job.text("stats")
    if "LOST events" in stats:
        raise host.Failure(f"perf lost events:\n{stats}")
    first_event = stats.partition(" stats:")[2].partition(" stats:")[2].partition(" stats:")[0]
    samples = first_event.partition("SAMPLE events:")[2].split()[:1] or [0]
    return times._replace(events=int(samples[0]), size=int(job.out))


def cost(counter, kind, tracer):
    """Its run less its own short one, and less the same difference untraced. A short run meets the
    same functions, so naming them, which is done once, is left out."""
    short = kind.iterations // 10
    counter.untraced(kind, short)
    bare = counter.untraced(kind, kind.iterations).time_to_close \
        - counter.untraced(kind, short).time_to_close
    tracer(counter, kind, short)
    brief, full = tracer(counter, kind, short), tracer(counter, kind, kind.iterations)
    return full.time_to_close - brief.time_to_close - bare, full.size - brief.size, \
        full.events - brief.events


def measure(chosen):
    with Counter() as counter:
        counter.install(peers.userland(counter.kernel), "/usr/bin/perf")
        return compare(counter, chosen)


def compare(counter, chosen):
    kinds = [kind for kind in KINDS if not chosen or kind.kind in chosen]
    tracers = {"perf record -g": perf, "ringside, fp": ringside("fp"),
               "ringside, dwarf": ringside("dwarf")}
    costs, stacks = {}, 0
    for kind in kinds:
        for name, tracer in tracers.items():
            host.say(f"{kind.kind}: {name}")
            *totals, count = cost(counter, kind, tracer)
            # One wait for a mutex is several events, and each has its stack taken.
            stacks = count if kind.kind != "lock" or tracer is perf else stacks
            costs[name, kind] = [total / stacks for total in totals]
    print(f"\n{'Per stack':32}", *(f"{kind.kind:>8}" for kind in kinds))
    for place, what in enumerate(["Instructions", "Bytes"]):
        for name in tracers:
            print(f"{f'{what}: {name}':32}",
                  *(f"{costs[name, kind][place]:8.0f}" for kind in kinds))
    verdicts = []
    for name, most in ("ringside, fp", 0.5), ("ringside, dwarf", 1):
        for kind in kinds:
            share = costs[name, kind][0] / costs["perf record -g", kind][0]
            verdicts.append((share <= most,
                             f"stack, {kind.kind}: {name} at most {most} of perf ({share:.3f})"))
    return verdicts
