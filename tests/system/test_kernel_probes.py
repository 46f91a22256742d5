# SPDX-License-Identifier: MIT
"""--probe kernel:FUNCTION."""
import pytest

from boards import assert_says, refusal
from support import slices


def calls(trace, name):
    return slices(trace, f"name = '{name}' and category = 'probe'", "ret", "caller")


def test_a_call_in_an_interrupt_is_no_threads(guest, load):
    trace = load(guest.run("ringside record --probe kernel:hrtimer_wakeup -- sleep 0.1"))
    assert calls(trace, "hrtimer_wakeup") == [] or "-rt" in guest.machine.kernel.name
    assert trace.value("select count(*) from slice where name = 'hrtimer_wakeup'") > 0


def test_probing_what_the_tracer_calls_does_no_harm(guest, load):
    load(guest.run("""ringside record --probe kernel:__wake_up --stacks probe,offcpu \
        --probe kernel:stack_trace_save -- sleep 0.1"""))


@pytest.mark.parametrize("probe, words", [
    ("kernel:vfs_raed", ["no function 'vfs_raed'", "Did you mean 'vfs_read'"]),
    ("kernel:rcu_read_lock_held_zzzzzzzzzzzzzzzzzzzzzzzzzzzzzz", ["unknown, or inlined"]),
    ("kernel:notify_die", ["forbids"]),
])
def test_a_function_that_cannot_be_probed(guest, probe, words):
    assert_says(refusal(guest, f"echo old >trace.pftrace; ringside record --probe {probe} -d 1ms"),
                *words)
    assert guest.run("ringside status --json").out.count('"running": false') == 1


@pytest.mark.long
@pytest.mark.only("6.12-tiny")
def test_a_kernel_without_kprobes(guest):
    assert_says(refusal(guest, "ringside record --probe kernel:vfs_read -d 1ms"),
                "CONFIG_KPROBES")


def test_every_function_of_a_name_is_probed(guest, gadget, load):
    job = guest.run(f"""
        {gadget(guest)}
        ringside record -e sched --probe kernel:gadget_twin -- sh -c 'echo twins 50 >/dev/gadget'
        rmmod gadget
    """)
    assert load(job).value("select count(*) from slice where name = 'gadget_twin'") == 51
