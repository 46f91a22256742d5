# SPDX-License-Identifier: MIT
"""Races and preemptions that the test driver makes certain."""
import json

import pytest

from stacks import functions, waits
from support import MS


def report(job, name):
    return json.loads(job.text(name))


def test_a_waking_that_comes_before_its_target_has_left_the_cpu(guest, gadget, load):
    job = guest.run(f"""
        {gadget(guest)}
        ringside record --trigger wakeup:40ms:sleeper --stacks offcpu --background
        echo wake-early 50 >/dev/gadget
        await test -e trace.0001.pftrace
        ringside stop
        rmmod gadget
        ringside report wakeup --json trace.0001.pftrace >wakeup
    """)
    trace = load(job, "trace.0001.pftrace")
    [wait] = trace.rows(f"""select ts, dur from thread_state join thread using (utid)
        where thread.name = 'sleeper' and state = 'R' and dur >= {50 * MS}
            and waker_utid = (select utid from thread where name = 'waker')""")
    [row] = [row for row in report(job, "wakeup")["threads"] if row["name"] == "sleeper"]
    assert row["max_ns"] >= wait.dur
    assert not [each for each in waits(trace)
                if each.thread == "sleeper" and each.ts <= wait.ts < each.ts + each.dur]


@pytest.mark.only("6.12-rt")
def test_a_preempted_softirq_has_only_its_own_time(counted_guest, gadget, load):
    job = counted_guest.run(f"""
        {gadget(counted_guest)}
        ringside record -- sh -c 'echo preempt-softirq 10 >/dev/gadget'
        rmmod gadget
        ringside report irq --json trace.pftrace >irq
        ringside report cpus --json trace.pftrace >cpus
    """)
    pieces = load(job).column("select dur from slice where name = 'TASKLET'")
    assert len(pieces) >= 2 and sum(pieces) == pytest.approx(10 * MS, rel=0.05)
    [tasklet] = [row for row in report(job, "irq") if row["name"] == "TASKLET"]
    assert tasklet["count"] == 1 and tasklet["total_ns"] == pytest.approx(10 * MS, rel=0.05)
    assert tasklet["total_ns"] <= report(job, "cpus")[0]["softirq_ns"] < 20 * MS


@pytest.mark.only("6.12-rt")
def test_a_wait_for_a_sleeping_spinlock_has_its_stacks(counted_guest, gadget, load):
    job = counted_guest.run(f"""
        {gadget(counted_guest)}
        ringside record --stacks offcpu,waker -- sh -c 'echo hold-spinlock 20 >/dev/gadget'
        rmmod gadget
    """)
    [wait] = [each for each in waits(load(job))
              if each.thread == "wanter" and "rt_spin_lock" in functions(each.stack)]
    assert wait.dur == pytest.approx(20 * MS, rel=0.05)
    assert "gadget_hold_spinlock [gadget]" in functions(wait.waker_stack)
