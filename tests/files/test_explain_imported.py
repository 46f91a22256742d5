# SPDX-License-Identifier: MIT
"""`ringside explain` on stories that we write as LTTng would, so that each time is exact."""
import json

import pytest

from ctf import Recording
from support import MS

AUDIO, VIDEO, LOGGER = 10, 20, 30
# LTTng gives the kernel's priority less 100.
PRIO = {0: 20, AUDIO: -81, VIDEO: -51, LOGGER: -11}
NAME = {0: "swapper/0", AUDIO: "audio", VIDEO: "video", LOGGER: "logger"}
RUNNABLE, SLEEPING, UNINTERRUPTIBLE = 0, 1, 2


class Story(Recording):
    """It has one CPU. Times are in milliseconds."""
    current = 0

    def at(self, ms, event, /, **fields):
        self.add(round(ms * MS), 0, event, **fields)

    def run(self, ms, tid, state):
        self.at(ms, "sched_switch", prev_comm=NAME[self.current], prev_tid=self.current,
                prev_prio=PRIO[self.current], prev_state=state, next_comm=NAME[tid], next_tid=tid,
                next_prio=PRIO[tid])
        self.current = tid

    def wake(self, ms, tid):
        self.at(ms, "sched_waking", comm=NAME[tid], tid=tid, prio=PRIO[tid], target_cpu=0)


@pytest.fixture
def story(tmp_path):
    return Story(tmp_path / "kernel")


@pytest.fixture
def explain(story, ringside):
    def run(*options, **settings):
        story.save()
        ringside("import", "kernel", "-o", "trace")
        return ringside("explain", "trace", *options, **settings)

    return run


def parts(delay):
    return [(part["cause"], part["who"], part["ns"] / MS) for part in delay["parts"]]


def tell_inversion(story):
    story.run(1, LOGGER, RUNNABLE)
    story.wake(2, AUDIO)
    story.run(2.001, AUDIO, RUNNABLE)
    story.run(3, LOGGER, SLEEPING)
    story.wake(4, VIDEO)
    story.run(4.5, VIDEO, RUNNABLE)
    story.run(24.5, LOGGER, SLEEPING)
    story.wake(25, AUDIO)
    story.run(25.25, AUDIO, RUNNABLE)
    story.run(26, LOGGER, SLEEPING)


def test_an_inversion(story, explain):
    tell_inversion(story)
    delay = json.loads(explain("--json").out)[0]
    assert (delay["name"], delay["total_ns"]) == ("audio", 22.25 * MS)
    assert parts(delay) == [("inversion", "video", 20), ("waiting", "logger", 2),
                            ("unknown", "logger", 0.25)]


def tell_inheritance(story):
    story.run(1, LOGGER, RUNNABLE)
    story.wake(2, AUDIO)
    story.run(2.001, AUDIO, RUNNABLE)
    story.at(2.9, "sched_pi_setprio", comm="logger", tid=LOGGER, oldprio=PRIO[LOGGER],
             newprio=PRIO[AUDIO])
    story.run(3, LOGGER, SLEEPING)


def test_an_inherited_priority_is_kept(story, explain, ringside):
    tell_inheritance(story)
    explain()
    [line] = ringside("print", "--json", "-e", "sched_pi_setprio", "trace").out.splitlines()[:1]
    assert json.loads(line)["args"]["tid"] == LOGGER


def tell_late_timer(story):
    story.run(1, AUDIO, RUNNABLE)
    story.at(1.5, "timer_hrtimer_start", hrtimer=8, function=64, expires=10 * MS)
    story.run(2, LOGGER, SLEEPING)
    story.at(9, "irq_handler_entry", irq=5, name="eth0")
    story.at(17, "irq_handler_exit", irq=5, ret=1)
    story.at(17.001, "irq_handler_entry", irq=1, name="timer")
    story.at(17.002, "timer_hrtimer_expire_entry", hrtimer=8, now=17_002_000, function=64)
    story.wake(17.003, AUDIO)
    story.at(17.004, "timer_hrtimer_expire_exit", hrtimer=8)
    story.at(17.005, "irq_handler_exit", irq=1, ret=1)
    story.run(17.01, AUDIO, RUNNABLE)
    story.run(18, LOGGER, SLEEPING)


def test_lateness_counts_from_when_the_timer_was_due(story, explain):
    tell_late_timer(story)
    [delay] = json.loads(explain("--json", "-p", "audio").out)
    assert delay["total_ns"] == 7_010_000 and parts(delay)[0] == ("irq", "eth0", 7)


def test_a_timer_is_not_taken_for_the_disk_of_an_earlier_interrupt(story, explain):
    """The timer's own interrupt is not in the recording, as is usual on x86."""
    request = dict(dev=8 << 20, sector=0, nr_sector=8, rwbs=0)
    story.run(1, AUDIO, RUNNABLE)
    story.at(1.1, "block_rq_issue", bytes=4096, tid=AUDIO, **request)
    story.at(1.2, "irq_handler_entry", irq=5, name="ata")
    story.at(1.3, "block_rq_complete", error=0, **request)
    story.at(1.4, "irq_handler_exit", irq=5, ret=1)
    story.at(1.5, "timer_hrtimer_start", hrtimer=8, function=64, expires=10 * MS)
    story.run(2, 0, SLEEPING)
    story.at(17, "timer_hrtimer_expire_entry", hrtimer=8, now=17 * MS, function=64)
    story.wake(17.003, AUDIO)
    story.at(17.004, "timer_hrtimer_expire_exit", hrtimer=8)
    story.run(17.01, AUDIO, RUNNABLE)
    story.run(18, 0, SLEEPING)
    [delay] = json.loads(explain("--json", "-p", "audio").out)
    assert delay["total_ns"] == 7_010_000 and parts(delay)[0][0] == "idle"


def test_a_delay_is_explained_before_its_past_is_forgotten(story, explain):
    tell_inversion(story)
    for step in range(120_000):
        story.run(30 + step / 100, (VIDEO, LOGGER)[step % 2], RUNNABLE)
    delay = json.loads(explain("--json").out)[0]
    assert parts(delay)[0] == ("inversion", "video", 20)


def test_a_wait_across_a_loss_is_not_stated_as_a_fact(story, explain):
    story.run(1, AUDIO, RUNNABLE)
    story.run(2, LOGGER, UNINTERRUPTIBLE)
    story.new_packet(0, lost=70)
    story.run(28, VIDEO, RUNNABLE)
    story.wake(29, AUDIO)
    story.run(30, AUDIO, RUNNABLE)
    story.run(31, LOGGER, SLEEPING)
    sentence = explain("-p", "audio").out.splitlines()[0]
    assert "may have been blocked for 28.0 ms" in sentence and "events were lost" in sentence


@pytest.mark.parametrize("options, message", [
    (["-p", "nobody"], "has no thread 'nobody'"),
    (["--slice", "frame"], "no such slice"),
    (["--at", "5"], "is past the end"),
])
def test_a_question_without_an_answer_fails(story, explain, options, message):
    tell_inversion(story)
    assert message in explain(*options, status=1).err
