# SPDX-License-Identifier: MIT
"""Whatever cuts a capture short, what was written opens, and the module lets go."""
import json
import random

import pytest

from support import (AWAIT_IDLE, ENDLESS, FIND_COLLECTOR, MS, UNNAMED_THREADS, is_whole, numbers,
                     renames)

# Checks that recording has ended: a workload leaves the counts unchanged, and the module is unused.
CHECK_IDLE = f"""
    {AWAIT_IDLE}
    ringside status --json >status
    timing switch 100
    ringside status --json | cmp - status
    await grep -q '^ringside [0-9]* 0 ' /proc/modules
"""


@pytest.mark.parametrize("options", ["", "--compress"])
def test_a_killed_collector_leaves_all_but_the_last_second(counted_guest, load, options):
    job = counted_guest.run(f"""
        ringside record {options} --background
        {FIND_COLLECTOR}
        for serial in $(seq 25); do timing mark m$serial; sleep 0.1; done
        timing mark killed
        kill -9 $collector
        {CHECK_IDLE}
        ringside status >&2
    """)
    trace = load(job)
    *marks, [killed] = numbers(job.out)
    due = sum(time < killed - 1000 * MS for [time] in marks)
    assert due > 10
    assert [mark.name for mark in renames(trace, "m[0-9]*")][:due] == \
        [f"m{serial + 1}" for serial in range(due)]
    assert trace.rows(UNNAMED_THREADS) == []
    assert not is_whole(trace.path)
    assert json.loads(job.text("status"))["failed"] and "collector died" in job.err


def test_a_full_disk(counted_guest, load):
    job = counted_guest.run(f"""
        mkdir small
        mount -t tmpfs -o size=256k none small
        echo earlier >small/trace.pftrace
        timing switch {ENDLESS} &
        await running 2 switcher
        ringside record -o small/trace.pftrace || echo $?
        killall switcher
        wait
        {CHECK_IDLE}
        ringside record -o small/second.pftrace -- touch ran 2>second || echo $?
        cp small/trace.pftrace* .
        umount small
    """)
    assert job.out == "1\n125\n"
    assert "No space left on device" in job.err and "Make room" in job.err
    assert "No space left on device" in job.text("second") and not (job.folder / "ran").exists()
    assert job.text("trace.pftrace.old") == "earlier\n"
    trace = load(job)
    assert trace.value("select count(*) from ftrace_event join thread using (utid) "
                       "where thread.name = 'switcher'") > 5000
    assert trace.rows(UNNAMED_THREADS) == []


def test_stop_tells_of_a_failure_in_the_background(guest):
    job = guest.run(f"""
        (ulimit -f 200; ringside record --background)
        taskset 1 timing switch 30000
        {AWAIT_IDLE}
        ringside stop || echo $?
    """)
    assert job.out == "1\n"
    assert "cannot write trace.pftrace: File too large" in job.err


def test_a_closed_pipe(guest, load):
    job = guest.run(f"""
        timing switch {ENDLESS} &
        await running 2 switcher
        (ringside record -o - || echo $? >result) | head -c 200000 >trace.pftrace
        killall switcher
        wait
        {CHECK_IDLE}
    """)
    assert job.text("result") == "1\n"
    assert "cannot write standard output: Broken pipe" in job.err
    assert load(job).value("select count(*) from thread where name = 'switcher'") == 2


@pytest.mark.only("6.12")
@pytest.mark.parametrize("options", ["", pytest.param("--compress", marks=pytest.mark.long)])
def test_a_file_cut_anywhere_opens(counted_guest, load, sized, options):
    """The sleeps spread the marks over ten flushes of about the same size."""
    job = counted_guest.run(f"""
        modprobe null_blk
        ringside record {options} -- sh -c '
            for serial in $(seq 20); do
                tasks brief 2; disk deep /dev/nullb0 2 4; timing mark m$serial; sleep 0.25
            done'
        await rmmod null_blk
    """)
    data = (job.folder / "trace.pftrace").read_bytes()
    marks_so_far = []
    for offset in sorted(random.Random(1).sample(range(100, len(data)), sized(99, 19))
                         + [len(data) - 1]):
        (job.folder / "cut.pftrace").write_bytes(data[:offset])
        trace = load(job, "cut.pftrace")
        assert trace.rows("select tid from sched join thread using (utid) where name is null") == []
        marks_so_far.append(len(renames(trace, "m[0-9]*")))
    assert marks_so_far == sorted(marks_so_far)
    assert marks_so_far[-1] == 20 and len(set(marks_so_far)) > 4
