# SPDX-License-Identifier: MIT
"""Short guards on what a capture costs. They count instructions as scripts/bench does, so the
machine's speed plays no part. If a change moves a figure on purpose, correct docs/overhead.md."""
import json

import pytest

import tracers
import worst_case
from counting import Counter
from events import Figures
from harness.host import PROJECT
from loads import MIXED, SWITCH

HEADINGS = {"kernel": "Kernel side", "file": "To a file"}


def documented(heading):
    """Returns ringside's figure for each load, from the table under the heading."""
    section = (PROJECT / "docs/overhead.md").read_text().split(f"\n### {heading}\n")[1]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]]
            for line in section.split("\n#")[0].splitlines() if line.startswith("|")]
    ours = next(row for row in rows if row[0] == "ringside")
    return dict(zip(rows[0][1:], ours[1:]))


@pytest.mark.only("6.12")
def test_events_cost_what_the_manual_says(kernel):
    loads, figures = [SWITCH, MIXED], {}
    with Counter(kernel) as counter:
        bench = Figures(counter, loads, figures)

        def measure(kind):
            with kind(counter) as tracer:
                for load in loads:
                    bench.measure_load(tracer, load)

        # Each cost is shared among the events that ftrace counts.
        measure(tracers.Ftrace)
        # On a fresh kernel, the first few runs of `mixed` are cheaper than all later ones.
        bench.measure_untraced()
        measure(tracers.Ringside)

    cases = [(quantity, load.name) for quantity in HEADINGS for load in loads]
    measured = {(quantity, load): figures[quantity]["ringside"][load] for quantity, load in cases}
    expected = {(quantity, load): float(documented(HEADINGS[quantity])[load])
                for quantity, load in cases}
    print(measured)
    assert measured == pytest.approx(expected, rel=0.05)


@pytest.mark.only("6.12")
def test_a_real_time_thread_is_no_later_than_under_ftrace(kernel):
    """The capture starts, turns over, takes a snapshot and stops."""
    with Counter(kernel) as counter:
        counter.run(f"load threads {worst_case.THREADS} >/dev/null 2>&1")
        # As in scripts/bench, each tracer has run before it is measured.
        for kind in worst_case.Flight, tracers.Ftrace:
            worst_case.run(counter, kind, worst_case.USUAL_EVENTS, "true")
        worst = {name: worst_case.snapshot_lateness(counter, name)
                 for name in ("ringside", "ftrace")}
    print(worst)
    assert worst["ringside"] <= worst["ftrace"]


@pytest.mark.only("6.12")
def test_a_stack_that_would_be_dropped_is_not_taken(kernel):
    """Otherwise a CPU that stacks have overloaded would never get relief."""
    def load_time(kinds):
        # The collector is stopped, so the ring soon fills.
        command = tracers.Ringside(counter).command(SWITCH, SWITCH.iterations, False, "")
        job, run = counter.measure(f"ringside record -b 64k -e sched --stacks {kinds} -- {command}",
                                   "ringside status --json")
        return run.load_time, sum(cpu["lost"] for cpu in json.loads(job.out)["cpus"])

    with Counter(kernel) as counter:
        # This load never waits for a lock, and so has no stacks of the first kind.
        (bare, lost_events), (time, lost) = load_time("lock"), load_time("offcpu,waker")
    stacks = 4 * SWITCH.iterations
    print((time - bare) / stacks, lost, lost_events)
    assert (time - bare) / stacks < 200
    assert lost - lost_events == pytest.approx(stacks, rel=0.1)


@pytest.mark.only("6.12")
def test_the_collector_stays_small(kernel):
    with Counter(kernel) as counter, tracers.Ringside(counter) as tracer:
        kib = tracer.memory(MIXED)
        assert "libdw" not in tracer.job.text("smaps")
    print(kib)
    assert kib <= 3.5 * 1024
