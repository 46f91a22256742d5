# SPDX-License-Identifier: MIT
"""Planted faults: a trigger catches each, and `ringside explain` names its cause."""
import json

import pytest

from planted import FAULTS, script
from support import MS, numbers


@pytest.fixture
def stage(counted_guest, gadget):
    """A guest that counts instructions, with the test driver loaded."""
    counted_guest.run(gadget(counted_guest))
    yield counted_guest
    if counted_guest.is_sound:
        counted_guest.run("await grep -qx 0 /sys/module/gadget/refcnt; rmmod gadget")


@pytest.fixture
def explained(ringside):
    """explained(file, *options) is explain's JSON. The parts must sum to the whole, in order."""
    def explain(file, *options):
        delays = json.loads(ringside("explain", file, "--json", *options).out)
        for delay in delays:
            times = [part["ns"] for part in delay["parts"]]
            assert sum(times) == delay["total_ns"] and times == sorted(times, reverse=True)
        return delays

    return explain


def assert_is_the_truth(delay, job, name):
    fault, [[tid, total_ns, fault_ns]] = FAULTS[name], numbers(job.text(f"{name}.log"))
    first = delay["parts"][0]
    shown = "\n".join([delay["text"], *(f"{part['ns']} {part['text']}" for part in delay["parts"])])
    assert (delay["name"], delay["tid"]) == ("audio", tid), shown
    assert (first["cause"], first["who"]) == (fault.cause, fault.who), shown
    assert first["ns"] == pytest.approx(fault_ns, rel=0.05), shown
    assert delay["total_ns"] == pytest.approx(total_ns, rel=0.05), shown
    assert fault.chain in (None, tuple(link["name"] for link in first["chain"])), shown


@pytest.mark.parametrize("load", ["", "loaded"], ids=["quiet", "loaded"])
@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught_and_named(stage, explained, name, load):
    trigger = FAULTS[name].trigger
    job = stage.run(script(name, f"-e marker --trigger {trigger}", load))
    delay = explained(job.folder / f"{name}.0001.pftrace")[0]
    assert delay["trigger"] == trigger
    assert_is_the_truth(delay, job, name)
    assert sum(part["ns"] for part in delay["parts"] if part["cause"] == "unknown") < MS / 2
