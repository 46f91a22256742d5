# SPDX-License-Identifier: MIT
"""Scheduling and interrupts, against /proc and against ftrace."""
import re
from collections import Counter, defaultdict
from statistics import median

import pytest

from support import ENDLESS, MS, X86_KERNELS, numbers, renames

# /proc/interrupts' rows for x86's vectors.
VECTORS = {"LOC": "local_timer", "RES": "reschedule", "CAL": "call_function", "IWI": "irq_work"}


def interrupt_counts(text):
    """Returns the counts in the text of /proc/interrupts, by name and CPU."""
    totals = Counter()
    for row, first, second, rest in re.findall(r"^ *(\w+): +(\d+) +(\d+) +(.*)", text, re.M):
        is_ipi = row.startswith("IPI")
        name = "IPI" if is_ipi else VECTORS.get(row) or (row.isdigit() and rest.split()[-1])
        for cpu, count in enumerate([first, second] if name else []):
            totals[name, cpu] += int(count)
    return totals


def test_a_timer_wakeup_is_credited_to_the_interrupt(guest, load):
    job = guest.run(f"""
        taskset 2 timing spin {ENDLESS} &
        await in-state R $! spinner
        cat /proc/interrupts >outer_before
        ringside record --background
        cat /proc/interrupts >inner_before
        taskset 2 timing sleep 80 5 >sleeps
        disk deep /dev/vda 1 80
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
    # Each sleep and each read needs an interrupt of its own.
    assert sum(least.values()) >= 160
    for key in {*least, *found}:
        assert least[key] <= found[key] <= most[key], key


@pytest.mark.only("6.12")
def test_every_x86_vector_is_a_handler_that_ends(boot, load):
    """It takes more than two CPUs for one to call a function on several others."""
    names = [*VECTORS.values(), "call_function_single"]
    trace = load(boot(cpus=4).run(f"""
        instance=/sys/kernel/tracing/instances/vectors
        mkdir $instance
        ringside record -e irq --background
        # Switching these on patches the kernel's text, which calls a function on every other CPU.
        for name in {" ".join(names)}; do echo ${{name}}_exit >>$instance/set_event; done
        # ftrace wakes its reader by irq_work.
        cat $instance/trace_pipe >seen &
        reader=$!
        # Waking a thread on another CPU takes a single call, or a reschedule if that is busy.
        taskset 2 timing spin {ENDLESS} &
        for name in {" ".join(names)}; do
            await sh -c "taskset 3 timing switch 10; grep -q ${{name}}_exit seen"
        done
        kill $reader $!
        wait
        ringside stop
        rmdir $instance
    """))
    found = trace.rows("select name, depth from slice where name glob 'IRQ*' group by 1, 2")
    assert {f"IRQ ({name})" for name in names} <= {handler.name for handler in found}
    # After a handler with no end, the later ones would lie inside it.
    assert {handler.depth for handler in found} == {0}


def test_migrations_and_priorities(guest, load):
    trace = load(guest.run(f"""
        ringside record -e sched --background
        taskset 1 timing spin {ENDLESS} &
        await in-state R $! spinner
        renice -n 7 -p $!
        taskset -p 2 $!
        kill $!
        wait
        ringside stop
    """))
    last = trace.rows("""select cpu, priority, tid from sched join thread using (utid)
        where name = 'spinner' order by ts desc limit 1""")[0]
    assert last[:2] == (1, 127)
    assert trace.rows(f"""select extract_arg(arg_set_id, 'orig_cpu'),
        extract_arg(arg_set_id, 'dest_cpu') from ftrace_event where name = 'sched_migrate_task'
        and extract_arg(arg_set_id, 'pid') = {last.tid} order by ts""")[-1] == (0, 1)


def twins_of(ours, theirs):
    """Returns ftrace's events, from its record of our first event to its record of our last.
    Its probe runs before ours, but it prints whole microseconds, so each end has several
    candidates. The stretch that agrees best with ours is taken."""
    def places(event):
        surely, maybe = (sum(time <= event[0] + slack for time, _ in theirs)
                         for slack in (-500, 500))
        return range(max(surely - 1, 0), maybe)

    stretches = [theirs[first:last + 1] for first in places(ours[0]) for last in places(ours[-1])]
    return max(stretches, key=lambda stretch: (
        [subject for _, subject in stretch] == [subject for _, subject in ours],
        len(stretch) == len(ours), stretch[:1]))


# A waking that came before its target had left the CPU is written again, 1 ns after that switch.
IS_REPEATED_WAKING = """(name = 'sched_waking' and (ts - 1, extract_arg(arg_set_id, 'pid')) in (
    select ts + dur, tid from sched join thread using (utid)))"""


def ftrace_events(text):
    """Returns a list for each event name and CPU. On PREEMPT_RT a softirq can be switched out.
    As in our traces, it then exits, and enters again when its thread is back."""
    events, softirqs = defaultdict(list), {}
    for tid, cpu, seconds, name, rest in re.findall(
            r"-(\d+) +\[(\d+)\] \S+ +([\d.]+): (\w+): (.*)", text):
        tid, cpu, time = int(tid), int(cpu), round(float(seconds) * 1e6) * 1000
        found = re.search(r"(?:next_pid|\bpid|irq|vec)=(\d+)|\) (\d+) \+", rest)
        subject = int(found[1] or found[2])
        events[name, cpu].append((time, subject))
        if name == "softirq_entry":
            softirqs[tid, cpu] = subject
        elif name == "softirq_exit":
            softirqs.pop((tid, cpu), None)
        elif name == "sched_switch":
            for edge, thread in ("softirq_exit", tid), ("softirq_entry", subject):
                if (thread, cpu) in softirqs:
                    events[edge, cpu].append((time, softirqs[thread, cpu]))
    return events


def record_beside_ftrace(guest, load):
    """Returns the trace, and a pair of lists for each event name and CPU: ftrace's events between
    two marks, and ours. An event is its time and its subject, such as a pid or a sector."""
    points = ["sched_switch", "sched_waking", "irq_handler_entry", "irq_handler_exit",
              "softirq_entry", "softirq_exit", "block_rq_insert", "block_rq_issue",
              "block_rq_complete"]
    job = guest.run(f"""
        modprobe null_blk irqmode=2 completion_nsec=100000
        echo mq-deadline >/sys/block/nullb0/queue/scheduler
        instance=/sys/kernel/tracing/instances/beside
        mkdir $instance
        echo 8192 >$instance/buffer_size_kb
        echo boot >$instance/trace_clock
        # Events are enabled one by one, and an entry must not be left without its exit.
        echo 0 >$instance/tracing_on
        echo task_rename {" ".join(points)} >$instance/set_event
        echo 1 >$instance/tracing_on
        ringside record -- sh -c '
            timing mark from
            taskset 1 timing switch 500 & disk deep /dev/nullb0 8 300; wait
            disk deep /dev/vda 4 100
            timing mark to'
        echo 0 >$instance/tracing_on
        cat $instance/trace >ftrace
        rmdir $instance
        rmmod null_blk
    """)
    trace = load(job)
    theirs, ours = ftrace_events(job.text("ftrace")), defaultdict(list)
    for name, cpu, *event in trace.rows(f"""
            select name, cpu, ts, coalesce({", ".join(
                f"extract_arg(arg_set_id, '{field}')"
                for field in ("next_pid", "pid", "irq", "vec", "sector"))}) as subject
            from ftrace_event where subject is not null and not {IS_REPEATED_WAKING}
            order by ts"""):
        ours[name, cpu].append(tuple(event))

    [start], [end] = renames(trace, "from"), renames(trace, "to")
    pairs = {}
    for key in theirs:
        if key[0] in points:
            inside = [event for event in ours[key] if start.ts < event[0] < end.ts]
            pairs[key] = twins_of(inside, theirs[key]) if inside else [], inside
    assert {name for (name, _), (_, inside) in pairs.items() if inside} == set(points)
    return trace, pairs


def test_events_agree_with_ftrace(guest, load):
    _, pairs = record_beside_ftrace(guest, load)
    for key, (theirs, ours) in pairs.items():
        assert [subject for _, subject in ours] == [subject for _, subject in theirs], key
    assert sum(len(ours) for (name, _), (_, ours) in pairs.items() if name == "sched_switch") > 1000
    assert sum(len(ours) for (name, _), (_, ours) in pairs.items()
               if name == "block_rq_issue") == 400


@pytest.mark.only(*X86_KERNELS)
def test_times_agree_with_ftrace(counted_guest, load):
    """With instructions for nanoseconds, only an interrupt can come between the two probes."""
    trace, pairs = record_beside_ftrace(counted_guest, load)
    interrupt_ends = trace.column("select ts + dur from slice where name glob 'IRQ*'")
    times = [(name, their[0], our[0]) for (name, _), (theirs, ours) in pairs.items()
             for their, our in zip(theirs, ours, strict=True)]
    delays = [our - their for _, their, our in times]
    # ftrace rounds its times to whole microseconds.
    assert min(delays) >= -500
    assert median(delays) < 1000
    late = [(name, their, our) for name, their, our in times if our - their > 2000
            and not any(their - 500 <= end < our for end in interrupt_ends)]
    assert late == [], trace.rows(f"""select ts, name from ftrace_event
        where ts between {late[0][1] - 20_000} and {late[0][2] + 20_000}""")
