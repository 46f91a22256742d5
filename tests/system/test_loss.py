# SPDX-License-Identifier: MIT
"""A ring that overflows: exact counts, visible gaps, and what survives them."""
import pytest

from harness.kernels import KERNELS
from support import (ENDLESS, FIND_COLLECTOR, MS, STOP_COLLECTOR, UNNAMED_THREADS, counts, gaps,
                     is_whole, numbers, renames, requests)

AWAIT_REQUEST = "await grep -q '^ *[1-9]' /sys/block/nullb0/inflight"


def test_loss_is_exact(boot, load, sized):
    """CPU 1 is isolated, so that between two readings it has the workload's events alone.
    The sleep lies wholly inside a gap."""
    produced = sized(1_000_000, 30_000)
    job = boot(private=True, arguments="isolcpus=1").run(f"""
        mkfifo go done
        taskset 2 tasks count-on-cue n {produced} <go >done &
        exec 3>go 4<done
        read -r _ <&4
        ringside record -b 64k -e task_rename --background
        {FIND_COLLECTOR}
        ringside status --json >before
        {STOP_COLLECTOR}
        echo >&3
        await status-has '"cpu": 1,.*"lost": [1-9]'
        sleep 1
        kill -CONT $collector
        read -r _ <&4
        ringside stop
        ringside status --json >status
        exec 3>&-
        wait
    """, 900)
    trace = load(job, lossy=True)
    before, after = counts(job, "before")[1], counts(job)[1]
    assert (before["recorded"], before["lost"]) == (0, 0)
    assert after["recorded"] + after["lost"] == produced and after["lost"] > 0
    assert f"{after['lost']:,} on CPU 1" in job.err
    assert trace.value("select value from stats where name = 'ftrace_cpu_overrun_delta' "
                       "and idx = 1") == after["lost"]

    # Each jump in the serial numbers is a gap in the trace, of just that many events.
    events = [event for event in renames(trace, "n[0-9]*") if event.cpu == 1]
    assert len(events) == after["recorded"]
    serials = [-1, *(int(event.name[1:]) for event in events), produced]
    jumps = [(at, b - a - 1) for at, (a, b) in enumerate(zip(serials, serials[1:])) if b != a + 1]
    shown = [gap for gap in gaps(trace) if gap.cpu == 1]
    assert [gap.lost for gap in shown] == [size for _, size in jumps]
    for gap, (at, _) in zip(shown, jumps):
        assert events[at - 1].ts < gap.ts
        assert at == len(events) or gap.ts + gap.dur < events[at].ts
    assert max(gap.dur for gap in shown) > 1000 * MS


def test_nothing_is_paired_across_a_gap(guest, load):
    """Each CPU is busy before, in and after a gap on CPU 1. The sleep lies wholly inside it."""
    job = guest.run(f"""
        modprobe null_blk irqmode=2 completion_nsec=30000000
        ringside record -b 64k --background
        {FIND_COLLECTOR}
        disk deep /dev/nullb0 1 1
        await-flush
        taskset 1 disk deep /dev/nullb0 32 {ENDLESS} &
        {AWAIT_REQUEST}
        taskset 2 timing switch {ENDLESS} &
        await running 2 switcher
        {STOP_COLLECTOR}
        taskset 2 timing switch 2000
        sleep 1
        kill -CONT $collector
        await-flush
        taskset 2 timing switch 200
        disk deep /dev/nullb0 1 2
        killall switcher reader
        wait
        ringside stop
        ringside status --json >status
        await rmmod null_blk
    """)
    trace = load(job, lossy=True)
    shown = gaps(trace)
    assert sum(gap.lost for gap in shown) == sum(cpu["lost"] for cpu in counts(job).values())
    assert max(gap.dur for gap in shown if "sched" in gap.shed and gap.cpu == 1) > 1000 * MS
    assert trace.value("select count(*) from slice where dur < 0") == 0

    def overlapping(rows, gap):
        return [row for row in rows if row.ts < gap.ts + gap.dur and row.ts + row.dur > gap.ts]

    slices = requests(trace, "nullb0")
    assert min(request.dur for request in slices if not request.cut) >= 30 * MS
    runs = trace.rows("select ts, dur, cpu from sched where utid != 0")
    waits = trace.rows("""select ts, dur from thread_state join thread using (utid)
        where name = 'switcher' and state in ('R', 'R+')""")
    handlers = trace.rows("select ts, dur, cpu from slice join cpu_track t on t.id = track_id")
    for gap in shown:
        assert overlapping(slices, gap) == []
        assert [each for each in overlapping(handlers, gap) if each.cpu == gap.cpu] == []
        if "sched" in gap.shed:
            assert [each for each in overlapping(runs, gap) if each.cpu == gap.cpu] == []
        if "sched" in gap.shed and gap.cpu == 1:
            assert [each for each in waits
                    if each.ts < gap.ts and each.ts + each.dur > gap.ts + gap.dur] == []


def test_a_gap_cuts_the_request_that_is_in_flight(counted_guest, load):
    """The guest counts instructions, so the ring is full long before the request completes."""
    trace = load(counted_guest.run(f"""
        modprobe null_blk irqmode=2 completion_nsec={2000 * MS}
        ringside record -b 64k -e block --background
        {FIND_COLLECTOR}
        disk deep /dev/nullb0 1 1 &
        {AWAIT_REQUEST}
        {STOP_COLLECTOR}
        tasks count n 5000
        kill -CONT $collector
        wait
        ringside stop
        await rmmod null_blk
    """), lossy=True)
    [request] = requests(trace, "nullb0")
    assert request.cut and request.ts + request.dur == gaps(trace)[0].ts


def test_names_are_found_again_after_their_loss(guest, load):
    """One process dies and another is born while both rings are full. The kernel frees a task
    some time after its death, and ftrace says when."""
    job = guest.run(f"""
        tracing=/sys/kernel/tracing
        echo 1 >$tracing/events/sched/sched_process_free/enable
        ringside record -b 64k --background
        {FIND_COLLECTOR}
        sleep {ENDLESS} & doomed=$!
        await-flush
        {STOP_COLLECTOR}
        taskset 1 tasks count n 5000
        taskset 2 tasks count n 5000
        kill $doomed
        await grep -q "sched_process_free: .* pid=$doomed " $tracing/trace
        echo 0 >$tracing/events/sched/sched_process_free/enable
        echo >$tracing/trace
        timing spin {ENDLESS} & spinner=$!
        await in-state R $spinner spinner
        timing mark stopped
        kill -CONT $collector
        await-flush
        await-flush
        timing mark drained
        ringside stop
        kill $spinner
        echo $doomed $spinner
    """)
    [stopped], [drained], [doomed, spinner] = numbers(job.out)
    trace = load(job, lossy=True)
    assert {gap.cpu for gap in gaps(trace) if "names" in gap.shed} == {0, 1}
    assert trace.rows(f"""select thread.name, cmdline from thread join process using (upid)
        where tid = {spinner}""") == [("spinner", f"timing spin {ENDLESS}")]
    assert trace.value(f"select end_ts from thread where tid = {doomed}") is not None
    assert trace.value("select end_ts from thread where tid = 1") is None
    # Each CPU leaves its gap once the collector has caught up, and not only at the stop.
    assert max(gap.ts + gap.dur for gap in gaps(trace) if gap.ts < stopped) < drained


@pytest.mark.only(*KERNELS)  # KASAN cannot boot in so little memory.
@pytest.mark.parametrize("events", ["", pytest.param("-e +alloc", marks=pytest.mark.long)])
def test_a_small_board_with_slow_output_in_an_allocation_storm(boot, load, sized, events):
    """What is lost depends on the CPU's speed beside the output's, so instructions are counted."""
    job = boot(cpus=1, memory_mib=128, counts_instructions=True).run(f"""
        ringside record {events} -o - -- sh -c '
            memory churn {sized(40000, 8000)} &
            tasks brief 100 >children
            timing sleep 100 5 >sleeps
            wait' | pipe slow 200 >trace.pftrace
        ringside status --json >status
    """, 900)
    trace = load(job, lossy=bool(events))
    assert is_whole(trace.path)
    assert bool(counts(job)[0]["lost"]) == bool(events)
    assert {gap.shed for gap in gaps(trace)} == ({"alloc"} if events else set())
    assert trace.rows(UNNAMED_THREADS) == []
    assert trace.value("select count(*) from thread where name glob '[pt][0-9]*'") == 300
    assert trace.value("""select count(*) from thread_state join thread using (utid)
        where name = 'sleeper' and state = 'S'""") >= 100


def test_a_corrupt_ring_is_reported_and_the_rest_is_kept(guest, load):
    """A false tail lets the module overwrite blocks that have not been read. The shell keeps to
    CPU 0, so that CPU 1's ring has the numbered events alone."""
    job = guest.run(f"""
        taskset -p 1 $$ >/dev/null
        ringside record -b 64k -e task_rename --background
        {FIND_COLLECTOR}
        taskset 2 tasks count early 100
        await-flush
        {STOP_COLLECTOR}
        taskset 2 tasks count lapped 750
        misuse move-tail $collector 1 36864
        taskset 2 tasks count lapped 750
        kill -CONT $collector
        await-flush
        taskset 2 tasks count late 100
        ringside stop || echo $?
    """)
    assert job.out == "1\n"
    assert "CPU 1's ring was corrupt" in job.err and "the rest are kept" in job.err
    trace = load(job, lossy=True)
    assert is_whole(trace.path)
    assert len(renames(trace, "early*")) == len(renames(trace, "late*")) == 100
    assert 0 < len(renames(trace, "lapped*")) < 1500
    assert sum(gap.lost for gap in gaps(trace)) >= 1500 - len(renames(trace, "lapped*"))
