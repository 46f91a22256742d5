# SPDX-License-Identifier: MIT
"""Captures that run beside one another, and beside the black box."""
import json
import random

from support import CHECKING, UNNAMED_THREADS, gaps, is_whole, renames

# What each choice of events must leave in a trace, and no other may.
EVIDENCE = {
    "sched": "select count(*) from sched where utid != 0",
    "marker": "select count(*) from slice where name = 'step'",
    "sys_getppid": "select count(*) from slice where name = 'sys_getppid'",
    "block": "select count(*) from ftrace_event where name = 'block_rq_issue'",
}


def test_names_choose_among_captures(guest, load):
    job = guest.run("""
        ringside record --flight 1M --name always -o flight --background
        ringside record -d 1ms -o quick
        ringside record --name brief -e sched -o brief --background
        ringside record --name brief -o other 2>clash || echo $?
        ringside stop 2>ambiguous || echo $?
        ringside stop --name nobody 2>unknown || echo $?
        ringside status --json >both
        ringside status --name brief --json >one
        ringside status >text
        timing mark shared >/dev/null
        ringside snapshot
        ringside stop --name brief
        ringside stop
    """)
    both, one = json.loads(job.text("both")), json.loads(job.text("one"))
    assert job.out.split() == ["1"] * 3 and "already recording as 'brief'" in job.text("clash")
    assert "one of: always, brief" in job.text("ambiguous")
    assert "no running capture has that name" in job.text("unknown")
    assert [each["name"] for each in both["captures"]] == ["always", "brief"]
    assert both["window_ns"] > 0 and (one["name"], one["window_ns"]) == ("brief", None)
    assert "always: Process" in job.text("text") and "It holds the last" in job.text("text")
    assert is_whole(load(job, "quick").path)
    for name in "flight.0001", "flight", "brief":
        assert len(renames(load(job, name), "shared")) == 1


def test_the_ninth_is_refused(guest):
    job = guest.run("""
        for n in 1 2 3 4 5 6 7 8; do
            ringside record -e marker -b 64k --name c$n -o $n --background
        done
        ringside record 2>refusal || echo $?
        for n in 1 2 3 4 5 6 7 8; do ringside stop --name c$n; done
    """)
    assert job.out == "1\n" and "8 captures are running" in job.text("refusal")


def test_one_that_loses_events_costs_the_other_none(guest, load):
    job = guest.run("""
        ringside record --name roomy -e sched -b 8M -o roomy --background
        ringside record --name small -e sched -b 64k -o small &
        await test -s small
        kill -STOP $!; await in-state T $!
        taskset 1 tasks count n 5000
        kill -CONT $!
        ringside stop --name small
        ringside stop
        wait
    """)
    assert gaps(load(job, "small", lossy=True))
    assert len(renames(load(job, "roomy"), "n[0-9]*")) == 5000


def test_each_has_just_its_own_events_while_others_come_and_go(boot, sized, load):
    """Between any two changes, each kind of event happens once, and a rename numbers the step."""
    chance, script, running, finished = random.Random(18), [], {}, {}
    steps = sized(80, 14, on=CHECKING)
    for step in range(steps + 4):
        if step < steps and (len(running) < 2 or len(running) < 4 and chance.random() < 0.5):
            events = chance.sample(sorted(EVIDENCE), chance.randint(1, 3))
            extra = chance.choice(["", "", "--stacks cpu --unwind fp", "--probe kernel:vfs_write"])
            if "--stacks" in extra:
                events = sorted({*events, "sched"})
            running[f"c{step}"] = step, events
            script.append(f"ringside record -e {','.join(events)} {extra} --name c{step} "
                          f"-o c{step} & c{step}=$!; await test -s c{step}")
        elif running:
            name = chance.choice(sorted(running))
            first, events = running.pop(name)
            if chance.random() < 0.3:
                script.append(f"kill -KILL ${name}; wait ${name} || rm {name}")
            else:
                script.append(f"ringside stop --name {name}; wait ${name}")
                finished[name] = range(first, step), events
        script.append(f"timing mark step{step} >/dev/null; echo 'I|1|step' >/dev/ringside-marker")
        script.append("markers many 0 >/dev/null; disk stretch /dev/vda 0 1")
    # Meanwhile, others start and are killed at any point of their start.
    job = boot(private=True).run("\n".join(["""
        rmmod ringside
        insmod /ringside.ko blackbox=1M
        until [ -e finished ]; do
            ringside record -e +syscall,+fault,+timer -b 64k -o /dev/null 2>/dev/null &
            usleep $((RANDOM * 30))
            kill -KILL $!
            wait $! || :
        done &
    """, *script, "touch finished; wait; ringside status --json >status"]), 1500)

    assert finished and json.loads(job.text("status"))["blackbox"]["total_lost"] == 0
    for name, (span, events) in finished.items():
        trace = load(job, name)
        assert [each.name for each in renames(trace, "step*")] == [f"step{n}" for n in span]
        assert trace.rows(UNNAMED_THREADS) == []
        counts = {kind: trace.value(query) for kind, query in EVIDENCE.items()}
        assert {kind for kind in counts if counts[kind]} == set(events), name
        assert counts["marker"] in (0, len(span)) and counts["block"] in (0, len(span))
