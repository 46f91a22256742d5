# SPDX-License-Identifier: MIT
"""What an idle module and an idle collector cost. scripts/bench measures the rest."""
import re

import pytest

from harness.host import PROJECT


def test_an_idle_module_has_no_thread_or_timer(guest):
    job = guest.run("""
        ringside record --stacks cpu -- cat /proc/timer_list >recording
        cat /proc/timer_list >idle
        ps -o comm >threads
    """)
    assert "take_sample" in job.text("recording")
    assert not re.search("ringside|take_sample", job.text("idle") + job.text("threads"))


@pytest.mark.only("6.12")
def test_an_idle_board_is_woken_only_to_flush(counted_guest, load):
    trace = load(counted_guest.run("ringside record -d 3s"))
    # Starting and stopping wait for the kernel too, so only the middle second counts.
    assert 1 <= trace.value("""select count(*) from sched join thread using (utid), trace_bounds
        where name = 'ringside' and end_state = 'S'
            and ts - trace_bounds.start_ts between 1.25e9 and 2.25e9""") <= 3


@pytest.mark.long
@pytest.mark.only("6.12", "6.12-armhf")
def test_the_benchmark_runs_on_a_board(guest):
    native = guest.share(PROJECT / "tests/bench/native")
    job = guest.run(f"taskset 1 {native} 1; {native} 0 || echo status $?", 900)
    rows = {name: [float(bare), float(traced)] for name, bare, traced
            in re.findall(r"^(\w+, .*?) +([\d.]+) +([\d.]+)", job.out, re.M)}
    assert list(rows) == ["switch, -e sched", "syscall, -e syscall", "kmem, -e kmem",
                          "kmem, -e alloc", "mean, microseconds", "worst, microseconds"]
    assert min(min(row) for row in rows.values()) > 0
    assert all(map(float.__le__, rows["mean, microseconds"], rows["worst, microseconds"]))
    assert job.out.endswith("status 2\n") and "whole number" in job.err
