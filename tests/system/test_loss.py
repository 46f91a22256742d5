# SPDX-License-Identifier: MIT
"""A ring that overflows: exact counts, visible gaps, and what survives them."""
import pytest

from harness.kernels import KERNELS
from support import (FIND_COLLECTOR, MS, UNNAMED_THREADS, counts, gaps, is_whole, numbers, renames,
                     requests)


def test_loss_is_exact(boot, load, sized):
    """CPU 1 is isolated, so that between two readings it has the workload's events alone."""
    produced = sized(1_000_000, 30_000)
    job = boot(private=True, arguments="isolcpus=1").run(f"""
        mkfifo go done
        taskset 2 tasks count-on-cue n {produced} <go >done &
        exec 3>go 4<done
        read -r _ <&4
        ringside record -b 64k -e task_rename --background
        {FIND_COLLECTOR}
        ringside status --json >before
        kill -STOP $collector
        echo >&3
        sleep 2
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
    job = guest.run(f"""
        modprobe null_blk irqmode=2 completion_nsec=30000000
        ringside record -b 64k --background
        {FIND_COLLECTOR}
        taskset 1 disk deep /dev/nullb0 32 100000 & reader=$!
        until read -r reads _ </sys/block/nullb0/inflight && [ $reads != 0 ]; do :; done
        taskset 2 timing switch 10000000 &
        sleep 1
        kill -STOP $collector
        taskset 2 timing switch 2000
        sleep 1.2
        kill -CONT $collector
        sleep 1
        killall switcher reader
        wait
        ringside stop
        ringside status --json >status
        rmmod null_blk
    """)
    trace = load(job, lossy=True)
    shown = gaps(trace)
    assert sum(gap.lost for gap in shown) == sum(cpu["lost"] for cpu in counts(job).values())
    assert max(gap.dur for gap in shown if "sched" in gap.shed and gap.cpu == 1) > 1000 * MS
    assert trace.value("select count(*) from slice where dur < 0") == 0

    def overlapping(rows, gap):
        return [row for row in rows if row.ts < gap.ts + gap.dur and row.ts + row.dur > gap.ts]

    slices = requests(trace, "nullb0")
    assert any(request.cut for request in slices)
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


def test_names_are_found_again_after_their_loss(guest, load):
    job = guest.run(f"""
        ringside record -b 64k --background
        {FIND_COLLECTOR}
        sleep 1000 & doomed=$!
        sleep 0.7
        kill -STOP $collector
        taskset 1 tasks count n 5000
        taskset 2 tasks count n 5000
        kill $doomed
        timing spin 60000 & spinner=$!
        sleep 0.5
        kill -CONT $collector
        sleep 2.5
        ringside stop
        kill $spinner
        echo $doomed $spinner
    """)
    [[doomed, spinner]] = numbers(job.out)
    trace = load(job, lossy=True)
    assert {gap.cpu for gap in gaps(trace) if "names" in gap.shed} == {0, 1}
    assert trace.rows(f"""select thread.name, cmdline from thread join process using (upid)
        where tid = {spinner}""") == [("spinner", "timing spin 60000")]
    assert trace.value(f"select end_ts from thread where tid = {doomed}") is not None
    assert trace.value("select end_ts from thread where tid = 1") is None
    # Even a CPU with nothing more to say must leave its gap.
    last_gap_end = max(gap.ts + gap.dur for gap in gaps(trace))
    assert last_gap_end < trace.value("select trace_end()") - 500 * MS


@pytest.mark.only(*KERNELS)  # KASAN cannot boot in so little memory.
@pytest.mark.parametrize("events", ["", pytest.param("-e +alloc", marks=pytest.mark.long)])
def test_a_small_board_with_slow_output_in_an_allocation_storm(boot, load, sized, events):
    job = boot(cpus=1, memory_mib=128).run(f"""
        ringside record {events} -o - -- sh -c '
            memory churn {sized(40000, 8000)} &
            tasks brief 100 >children
            timing sleep 100 5 >sleeps
            wait' | pipe slow 200 >/host/slow.pftrace
        ringside status --json >status
    """, 900)
    (job.folder / "../slow.pftrace").rename(job.folder / "trace.pftrace")
    trace = load(job, lossy=bool(events))
    assert is_whole(trace.path)
    assert bool(counts(job)[0]["lost"]) == bool(events)
    assert {gap.shed for gap in gaps(trace)} == ({"alloc"} if events else set())
    assert trace.rows(UNNAMED_THREADS) == []
    assert trace.value("select count(*) from thread where name glob '[pt][0-9]*'") == 300
    assert trace.value("""select count(*) from thread_state join thread using (utid)
        where name = 'sleeper' and state = 'S'""") >= 100


def test_a_corrupt_ring_is_reported_and_the_rest_is_kept(guest, load):
    """A false tail lets the module overwrite blocks that have not been read."""
    job = guest.run(f"""
        ringside record -b 64k -e task_rename --background
        {FIND_COLLECTOR}
        taskset 2 tasks count early 100
        sleep 1
        kill -STOP $collector
        taskset 2 tasks count lapped 750
        misuse move-tail $collector 1 36864
        taskset 2 tasks count lapped 750
        kill -CONT $collector
        sleep 1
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
