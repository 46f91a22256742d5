# SPDX-License-Identifier: MIT
"""The rings under CPUs that truly run at once, and CPUs that come and go."""
import pytest

from support import UNNAMED_THREADS, counts, gaps, renames


def serials_by_cpu(trace, cpus):
    found = {cpu: [] for cpu in cpus}
    for event in renames(trace, "n[0-9]*"):
        found[event.cpu].append(int(event.name[1:]))
    return found


@pytest.mark.parametrize("ring", ["64k", pytest.param("16M", marks=pytest.mark.long)])
def test_parallel_writers_and_a_reader(boot, load, sized, ring):
    """Each CPU counts, while interrupts nest in its probes and the reader chases it."""
    count = sized(30000, 4000, on="6.12-arm64")
    job = boot(cpus=4).run(f"""
        ringside record -b {ring} -- sh -c '
            for mask in 1 2 4 8; do taskset $mask tasks count n {count} & done
            disk deep /dev/vda 8 100
            wait'
        ringside status --json >status
    """)
    cpus = counts(job)
    is_lossy = any(cpu["lost"] for cpu in cpus.values())
    assert ring == "64k" or not is_lossy
    trace = load(job, lossy=is_lossy)
    shown = gaps(trace)
    for cpu, serials in serials_by_cpu(trace, range(4)).items():
        assert serials and serials == sorted(set(serials))
        assert count - cpus[cpu]["lost"] <= len(serials) <= count
        assert sum(gap.lost for gap in shown if gap.cpu == cpu) == cpus[cpu]["lost"]
        assert len(serials) == count or any("names" in gap.shed for gap in shown if gap.cpu == cpu)


@pytest.mark.kernels("latest")
def test_starting_and_killing_under_load(guest, load, sized):
    job = guest.run(f"""
        memory churn 100000000 & renice 10 $!
        timing switch 100000000 & renice 10 $!
        for _ in $(seq {sized(20, 2, on="6.12-arm64")}); do
            ringside record -e +alloc,+syscall,+fault,+power -b 64k -o /dev/null --background
            killall -9 ringside
            until ringside status --json | grep -q '"running": false'; do sleep 0.05; done
        done
        ringside record -e sched,irq -d 200ms
        killall churner switcher
        wait
    """)
    assert load(job).rows(UNNAMED_THREADS) == []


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
