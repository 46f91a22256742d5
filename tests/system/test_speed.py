# SPDX-License-Identifier: MIT
"""A short guard on what an event costs. It counts instructions as scripts/bench does, so the
machine's speed plays no part. If a change moves a figure on purpose, correct docs/overhead.md."""
import pytest

import tracers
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
