# SPDX-License-Identifier: MIT
"""The triggers that measure no thread's delay, and the command that follows a snapshot."""
import json

import pytest

from support import MS, numbers


def first_trigger(trace):
    return trace.rows("""select name, extract_arg(arg_set_id, 'debug.thread') as thread,
        extract_arg(arg_set_id, 'debug.latency_ns') as latency
        from slice where category = 'trigger' order by ts""")[0]


@pytest.mark.parametrize("trigger, harmless, firing", [
    ("event:gadget:gadget_frame: seq == 7", "echo frames 7 >/dev/gadget",
     "echo frames 8 >/dev/gadget"),
    ("event:gadget_dma_*", "echo frames 7 >/dev/gadget", "echo transfer 1 >/dev/gadget"),
    ("event:sys_chdir", "ls /", "sh -c 'cd /'"),
    ("event:user_marker", "ls /", "ringside mark instant hello"),
    ("log:under*run", "echo all is well >/dev/kmsg", "echo codec: underrun at 5 >/dev/kmsg"),
    ("log:[error]", "echo 0123 >/dev/kmsg", "echo '[error] 1' >/dev/kmsg"),
], ids=["filter", "pattern", "call", "own", "log", "literal"])
def test_an_event_or_a_message_fires(driven, load, trigger, harmless, firing):
    job = driven.run(f"""
        ringside record -e marker -o calm.pftrace --trigger '{trigger}' --background
        {harmless}; ringside stop
        ringside record -e marker --trigger '{trigger}' --background
        {firing}; ringside stop""")
    assert not list(job.folder.glob("calm.0*"))
    assert first_trigger(load(job, "trace.0001.pftrace")).name == f"trigger {trigger}"


@pytest.mark.parametrize("trigger, command, who", [
    ("softirq:5ms:TASKLET", "tasklet 8", "gadget_tasklet [gadget]"),
    ("irq:5ms", "slow-handler 8", "gadget"),
])
def test_a_long_handler_fires_and_is_named(counted_guest, kernel, gadget, ringside, trigger,
                                           command, who):
    # Linux 5.10 has no tracepoints for tasklets.
    if "tasklet" in command and kernel.name == "5.10":
        who = "TASKLET"
    job = counted_guest.run(f"""{gadget(counted_guest)}
        # On PREEMPT_RT, only a high priority keeps a softirq in one stretch.
        ringside record --trigger {trigger} -- \\
            sh -c 'poller boost $$; echo {command} >/dev/gadget; usleep 20000'
        rmmod gadget""")
    [delay] = json.loads(ringside("explain", job.folder / "trace.0001.pftrace", "--json").out)
    assert delay["parts"][0]["who"] == who
    assert delay["parts"][0]["ns"] == pytest.approx(8 * MS, rel=0.05)


def test_a_thread_that_stays_blocked_fires(counted_guest, gadget, ringside):
    job = counted_guest.run(f"""{gadget(counted_guest)}
        ringside record --trigger blocked:500ms --after 0s 2>log &
        await status-has '"flight": true'
        (echo await 0 >/dev/gadget) & echo $!
        await grep -q Wrote log
        echo queue-work 0 >/dev/gadget; ringside stop; wait; rmmod gadget""")
    [delay] = json.loads(ringside("explain", job.folder / "trace.0001.pftrace", "--json").out)
    assert delay["tid"] == int(job.out) and delay["total_ns"] > 1000 * MS
    assert [(part["cause"], part["record_with"]) for part in delay["parts"]] == \
        [("unknown", "--stacks offcpu")]


def test_a_command_follows_each_snapshot(counted_guest):
    """The file's name and the trigger would run a command if they became part of the text."""
    job = counted_guest.run("""
        ringside record -o '$(touch hurt).pftrace' --trigger 'timer:10ms:au[d;]io' --after 0s \\
            --run 'env | grep ^RINGSIDE_ | sort >>env; ls "$RINGSIDE_FILE" >>files
                cat /proc/self/oom_score_adj >>scores; exit 3' 2>err &
        await status-has '"flight": true'
        planted preempted_at_timer >log
        await test -s scores
        ringside snapshot; ringside stop; wait""")
    [[tid, late_ns, _]] = numbers(job.text("log"))
    lines = [line.split("=", 1) for line in job.text("env").splitlines()]
    fired, asked = dict(lines[:5]), dict(lines[5:])
    assert int(fired.pop("RINGSIDE_LATENCY_NS")) == pytest.approx(late_ns, rel=0.05)
    assert fired == {"RINGSIDE_FILE": "$(touch hurt).0001.pftrace", "RINGSIDE_PID": str(tid),
                     "RINGSIDE_TID": str(tid), "RINGSIDE_TRIGGER": "timer:10ms:au[d;]io"}
    assert {name for name, value in asked.items() if value} == {"RINGSIDE_FILE"}
    assert len(job.text("files").splitlines()) == 2 and job.text("scores") == "0\n0\n"
    assert job.text("err").count("--run failed, with status 3") == 2
    assert not (job.folder / "hurt").exists()


def test_commands_that_hang_hold_up_no_snapshot(guest):
    job = guest.run("""
        ringside record --flight 1M --run 'await test -e release; echo >>ended' 2>err &
        await status-has '"flight": true'
        for each in 1 2 3 4 5 6; do ringside snapshot; done
        ringside stop; touch release; wait""")
    assert len(list(job.folder.glob("trace.0*.pftrace"))) == 6
    assert job.text("ended") == "\n" * 4 and job.text("err").count("not starting --run") == 2


@pytest.mark.parametrize("options, advice", [
    ("--trigger marker:frame:16ms", "--trigger slice:16ms:frame"),
    ("--trigger marker:16ms", "--trigger slice:16ms\n"),
    ("--trigger timer:1ms:5ms", "timer:TIME:NAME"),
    ("--trigger blocked:1s", "can never fire in a --duration"),
    ("--trigger 'timer:1ms:a-very-long-thread-name*'", "at most 15 characters"),
])
def test_a_trigger_that_cannot_fire_gets_a_warning(guest, options, advice):
    assert advice in guest.run(f"ringside record -d 10ms {options}").err
