# SPDX-License-Identifier: MIT
"""Scheduling and interrupts, against /proc and against ftrace."""
import re
from collections import Counter, defaultdict
from statistics import median

import pytest

from support import MS, X86_KERNELS, numbers, renames

# /proc/interrupts' rows for x86's vectors.
VECTORS = {"LOC": "local_timer", "RES": "reschedule", "CAL": "call_function", "IWI": "irq_work"}


def interrupt_counts(text):
    totals = Counter()
    for row, first, second, rest in re.findall(r"^ *(\w+): +(\d+) +(\d+) +(.*)", text, re.M):
        is_ipi = row.startswith("IPI")
        name = "IPI" if is_ipi else VECTORS.get(row) or (row.isdigit() and rest.split()[-1])
        for cpu, count in enumerate([first, second] if name else []):
            totals[name, cpu] += int(count)
    return totals


def test_a_timer_wakeup_is_credited_to_the_interrupt(guest, load):
    job = guest.run("""
        taskset 2 timing spin 60000 &
        cat /proc/interrupts >outer_before
        ringside record --background
        cat /proc/interrupts >inner_before
        taskset 2 timing sleep 50 5 >sleeps
        disk deep /dev/vda 1 50
        cat /proc/interrupts >inner_after
        ringside stop
        cat /proc/interrupts >outer_after
        kill $!
    """)
    trace = load(job)
    wakeups = trace.rows("""
        select woken.ts, woken.irq_context, waker.name as waker from thread_state woken
        join thread using (utid) join thread waker on waker.utid = woken.waker_utid
        where thread.name = 'sleeper'""")
    handlers = trace.rows("""select ts, dur from slice join track on track.id = track_id
        where track.name in ('Irq Cpu 1', 'SoftIrq Cpu 1')""")
    for before, after in numbers(job.text("sleeps")):
        wakeup = min((wakeup for wakeup in wakeups if before + 5 * MS <= wakeup.ts < after),
                     key=lambda wakeup: wakeup.ts)
        assert wakeup.irq_context == 1
        assert any(handler.ts < wakeup.ts < handler.ts + handler.dur for handler in handlers)

    found = Counter()
    for name, cpu, count in trace.rows("""select slice.name, cpu, count(*) from slice join cpu_track
            on cpu_track.id = track_id where slice.name glob 'IRQ*' and depth = 0 group by 1, 2"""):
        found[name[5:-1].removesuffix("_single"), cpu] += count
    logged = {name: interrupt_counts(job.text(name))
              for name in ("outer_before", "inner_before", "inner_after", "outer_after")}
    least = logged["inner_after"] - logged["inner_before"]
    most = logged["outer_after"] - logged["outer_before"]
    assert sum(least.values()) > 150
    for key in {*least, *found}:
        assert least[key] <= found[key] <= most[key], key


def test_migrations_and_priorities(guest, load):
    trace = load(guest.run("""
        ringside record -e sched --background
        taskset 1 timing spin 60000 &
        sleep 0.5
        renice -n 7 -p $!
        taskset -p 2 $!
        sleep 0.2
        kill $!
        ringside stop
    """))
    last = trace.rows("""select cpu, priority, tid from sched join thread using (utid)
        where name = 'spinner' order by ts desc limit 1""")[0]
    assert last[:2] == (1, 127)
    assert trace.rows(f"""select extract_arg(arg_set_id, 'orig_cpu'),
        extract_arg(arg_set_id, 'dest_cpu') from ftrace_event where name = 'sched_migrate_task'
        and extract_arg(arg_set_id, 'pid') = {last.tid} order by ts""")[-1] == (0, 1)


def twins_of(ours, theirs):
    """ftrace's events from the twin of our first to that of our last. Its probe runs first, but it
    prints whole microseconds, so the event after a twin can seem to be the twin."""
    def places(event):
        surely, maybe = (sum(time <= event[0] + slack for time, _ in theirs)
                         for slack in (-500, 500))
        return range(max(surely - 1, 0), maybe)

    stretches = [theirs[first:last + 1] for first in places(ours[0]) for last in places(ours[-1])]
    return max(stretches, key=lambda stretch: (
        [subject for _, subject in stretch] == [subject for _, subject in ours],
        len(stretch) == len(ours), stretch[:1]))


def record_beside_ftrace(guest, load):
    """Returns the events between two marks, by name and CPU: ftrace's, and ours."""
    points = ["sched_switch", "sched_waking", "irq_handler_entry", "softirq_entry",
              "block_rq_issue", "block_rq_complete"]
    job = guest.run(f"""
        modprobe null_blk irqmode=2 completion_nsec=100000
        instance=/sys/kernel/tracing/instances/beside
        mkdir $instance
        echo 8192 >$instance/buffer_size_kb
        echo boot >$instance/trace_clock
        echo task_rename {" ".join(points)} >$instance/set_event
        ringside record -- sh -c '
            timing mark from
            timing switch 500 & disk deep /dev/nullb0 8 300; wait
            disk deep /dev/vda 4 100
            timing mark to'
        echo 0 >$instance/tracing_on
        cat $instance/trace >ftrace
        rmdir $instance
        rmmod null_blk
    """)
    trace = load(job)
    theirs, ours = defaultdict(list), defaultdict(list)
    for cpu, seconds, name, rest in re.findall(r"\[(\d+)\] \S+ +([\d.]+): (\w+): (.*)",
                                               job.text("ftrace")):
        subject = re.search(r"(?:next_pid|\bpid|irq|vec)=(\d+)|\) (\d+) \+", rest)
        theirs[name, int(cpu)].append((round(float(seconds) * 1e6) * 1000,
                                       int(subject[1] or subject[2])))
    for name, cpu, *event in trace.rows(f"""
            select name, cpu, ts, coalesce({", ".join(
                f"extract_arg(arg_set_id, '{field}')"
                for field in ("next_pid", "pid", "irq", "vec", "sector"))}) as subject
            from ftrace_event where subject is not null order by ts"""):
        ours[name, cpu].append(tuple(event))

    [start], [end] = renames(trace, "from"), renames(trace, "to")
    pairs = {}
    for key in theirs:
        if key[0] in points:
            inside = [event for event in ours[key] if start.ts < event[0] < end.ts]
            pairs[key] = twins_of(inside, theirs[key]) if inside else [], inside
    assert {name for (name, _), (_, inside) in pairs.items() if inside} == set(points)
    return pairs


def test_events_agree_with_ftrace(guest, load):
    pairs = record_beside_ftrace(guest, load)
    for key, (theirs, ours) in pairs.items():
        assert [subject for _, subject in ours] == [subject for _, subject in theirs], key
    assert sum(len(ours) for (name, _), (_, ours) in pairs.items() if name == "sched_switch") > 1000
    assert sum(len(ours) for (name, _), (_, ours) in pairs.items()
               if name == "block_rq_issue") == 400


@pytest.mark.only(*X86_KERNELS)
def test_times_agree_with_ftrace(boot, load):
    """With instructions for nanoseconds, the host cannot come between the two probes."""
    pairs = record_beside_ftrace(boot(private=True, cpus=1, counts_instructions=True), load)
    # The disk's timer can fall into step with the requests, and so between an issue's two probes.
    completions = [time for time, _ in pairs["block_rq_complete", 0][0]]
    delays = [our[0] - their[0] for (name, _), (theirs, ours) in pairs.items()
              for their, our in zip(theirs, ours, strict=True)
              if name != "block_rq_issue" or not any(their[0] < at < our[0] for at in completions)]
    # ftrace prints whole microseconds, and another interrupt can fall between the probes.
    assert min(delays) >= -500
    assert median(delays) < 1000
    assert sum(delay > 2000 for delay in delays) <= len(delays) // 200
