# SPDX-License-Identifier: MIT
"""The rings under CPUs that truly run at once, and CPUs that come and go."""
import os

import pytest

from support import AWAIT_IDLE, ENDLESS, UNNAMED_THREADS, counts, gaps, numbers, renames


def serials_by_cpu(trace, cpus):
    found = {cpu: [] for cpu in cpus}
    for event in renames(trace, "n[0-9]*"):
        found[event.cpu].append(int(event.name[1:]))
    return found


@pytest.mark.kernels("6.12", "6.12-armhf")
@pytest.mark.parametrize("ring", ["64k", pytest.param("16M", marks=pytest.mark.long)])
def test_parallel_writers_and_a_reader(boot, kernel, load, sized, ring):
    """Each CPU counts, while interrupts nest in its probes and the reader chases it.

    The writers go on until each has seen others make progress during each of 16 system calls in a
    row. CPUs that take turns cannot do that, because a turn lasts for many calls. Where they can
    only take turns, each writer must have been interrupted by another within one call."""
    least = sized(30000, 4000, on="6.12-arm64")
    is_parallel = "thread=multi" in kernel.arch.qemu and len(os.sched_getaffinity(0)) > 1
    streak = 16 if is_parallel else 1
    job = boot(cpus=4).run(f"""
        ringside record -b {ring} -- sh -ec '
            timing overlap {least} {streak} &
            disk deep /dev/vda 8 100
            wait $!'
        ringside status --json >status
    """)
    written, streaks = zip(*numbers(job.out))
    assert len(written) == 4 and min(written) >= least and min(streaks) >= streak
    cpus = counts(job)
    trace = load(job, lossy=any(cpu["lost"] for cpu in cpus.values()))
    shown = gaps(trace)
    for cpu, serials in serials_by_cpu(trace, range(4)).items():
        count, lost = written[cpu], cpus[cpu]["lost"]
        assert serials and serials == sorted(set(serials))
        assert count - lost <= len(serials) <= count and serials[-1] < count
        assert sum(gap.lost for gap in shown if gap.cpu == cpu) == lost
        assert len(serials) == count or any("names" in gap.shed for gap in shown if gap.cpu == cpu)
        # The large ring holds this many events even if the collector never runs.
        if ring == "16M" and count < 200_000:
            assert lost == 0

    # The trace agrees with the writers: none had finished before all had begun.
    events = renames(trace, "n[0-9]*")
    times = [[event.ts for event in events if event.cpu == cpu]
             + [gap.ts + gap.dur for gap in shown if gap.cpu == cpu] for cpu in range(4)]
    assert max(map(min, times)) < min(map(max, times))


@pytest.mark.kernels("latest")
def test_starting_and_killing_under_load(guest, load, sized):
    job = guest.run(f"""
        memory churn {ENDLESS} & renice 10 $!
        timing switch {ENDLESS} & renice 10 $!
        await running 1 churner
        await running 2 switcher
        for _ in $(seq {sized(20, 2, on="6.12-arm64")}); do
            ringside record -e +alloc,+syscall,+fault,+power -b 64k -o /dev/null --background
            killall -9 ringside
            {AWAIT_IDLE}
        done
        killall -STOP churner switcher
        ringside record -o quiet.pftrace -- true
        killall -CONT churner switcher
        ringside record -e sched,irq -- timing mark alive
        ringside status --json >status
        killall churner switcher
        wait
    """)
    # No loss is left over from the captures that were killed.
    assert load(job, "quiet.pftrace").rows(UNNAMED_THREADS) == []
    # The load never ends, so a stall of the collector's CPU can lose events.
    trace = load(job, lossy=any(cpu["lost"] for cpu in counts(job).values()))
    assert trace.rows(UNNAMED_THREADS) == []
    assert renames(trace, "alive") or gaps(trace)


def test_late_cpus_and_hotplug_under_load(boot, load, sized):
    toggles = sized(200, 5, on="6.12-arm64")
    job = boot(private=True, cpus=4, arguments="maxcpus=2").run(f"""
        cpus=/sys/devices/system/cpu
        ringside record --background
        echo 1 >$cpus/cpu2/online
        echo 1 >$cpus/cpu3/online
        taskset 4 tasks count n 100
        while :; do timing switch 20; sleep 0.1; done &
        for _ in $(seq {toggles}); do
            taskset 8 tasks count n 1
            echo 0 >$cpus/cpu3/online
            echo 1 >$cpus/cpu3/online
        done
        taskset 8 tasks count last 100
        echo 0 >$cpus/cpu3/online
        kill $!
        ringside stop
        ringside status --json >status
    """, 1200)
    trace = load(job)
    assert list(counts(job)) == [0, 1, 2, 3]
    assert serials_by_cpu(trace, [2, 3]) == {2: list(range(100)), 3: [0] * toggles}
    assert [event.cpu for event in renames(trace, "last*")] == [3] * 100
    assert trace.rows(UNNAMED_THREADS) == []

    absences = trace.rows("""select ts, dur from slice join track on track.id = track_id
        where track.name = 'Hotplug Cpu 3' and slice.name = 'offline'""")
    assert len(absences) == toggles + 1
    runs = trace.rows("select ts, dur from sched where cpu = 3 and utid != 0")
    assert not any(run.ts < absence.ts + absence.dur and run.ts + run.dur > absence.ts
                   for absence in absences for run in runs)
