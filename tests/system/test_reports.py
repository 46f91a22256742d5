# SPDX-License-Identifier: MIT
"""Each report, made on the board, against SQL in Perfetto on the same file."""
import json
import math
from collections import Counter, defaultdict

import pytest

from stacks import ARCHITECTURES, samples, waits
from support import requests, slices
from test_faults import FILE_ON_DISK
from truth import assert_scheduling_agrees, tallies, tally_rows

pytestmark = pytest.mark.only(*ARCHITECTURES, "6.12-arm64")

KINDS = "summary cpus threads oncpu offcpu wakeup irq block syscalls memory locks probes " \
    "requests stacks".split()


def assert_block(trace, report):
    found = requests(trace, "vda")
    assert tally_rows(report["disks"], "disk", "op") == tallies(
        (("vda", each.op), each.ts, each.dur) for each in found)
    assert sum(row["bytes"] for row in report["threads"]) == sum(each.bytes for each in found)
    assert sum(row["queued_ns"] for row in report["disks"]) == sum(each.queued_ns for each in found)
    reads = sorted(each.dur for each in found if each.op == "read")
    [histogram] = [each for each in report["histograms"] if each["detail"] == "read"]
    assert histogram["p90_ns"] == reads[math.ceil(len(reads) * 9 / 10) - 1]


def assert_syscalls(trace, report):
    calls = slices(trace, "name glob 'sys_*'", "path", "errno", "ret")
    assert tally_rows(report["calls"], "name") == tallies(
        ((call.name,), call.ts, call.dur) for call in calls)
    assert tally_rows(report["files"], "path", "name") == tallies(
        ((call.path, call.name), call.ts, call.dur) for call in calls if call.path)
    # A call that a signal interrupts has an errno, but has not failed.
    errnos = [call.errno for call in calls if call.errno]
    assert "ERESTARTSYS" in errnos
    assert sum(row["errors"] for row in report["calls"]) == sum(
        not errno.startswith("ERESTART") for errno in errnos)
    assert [row["bytes"] for row in report["calls"] if row["name"] == "sys_read"] == [
        sum(max(call.ret or 0, 0) for call in calls if call.name == "sys_read")]


def assert_memory(trace, report):
    live = {}
    for name, site, address, size in trace.rows("""select name, extract_arg(arg_set_id,
            'debug.call_site'), extract_arg(arg_set_id, 'debug.object'), extract_arg(arg_set_id,
            'debug.bytes') from slice where name in ('kmalloc', 'kfree') order by ts"""):
        live[address] = (site, size) if name == "kmalloc" else (site, 0)
    outstanding = Counter()
    for site, size in live.values():
        outstanding[site] += size
    assert {row["call_site"]: row["outstanding_bytes"] for row in report["sites"]
            if row["outstanding_bytes"]} == +outstanding != {}
    assert max(row["peak_rss_kib"] for row in report["processes"]) * 1024 == trace.value(
        "select max(value) from counter join counter_track t on t.id = track_id "
        "where name = 'mem.rss'")


def assert_requests(trace, report):
    steps = defaultdict(list)
    for step in trace.rows("""
            select extract_arg(arg_set_id, 'debug.flow') as flow, s.ts, s.dur, (
                select ifnull(sum(min(t.ts + t.dur, s.ts + s.dur) - max(t.ts, s.ts)), 0)
                from thread_state t where t.utid = track.utid and state = 'Running'
                    and t.ts < s.ts + s.dur and t.ts + t.dur > s.ts) as running
            from slice s join thread_track track on track.id = track_id where flow > 0"""):
        steps[step.flow].append(step)
    assert len(steps) == 8
    assert {row["flow"]: (row["total_ns"], row["running_ns"]) for row in report if row["flow"]} == {
        flow: (max(each.ts + each.dur for each in found) - min(each.ts for each in found),
               sum(each.running for each in found)) for flow, found in steps.items()}
    assert [row["total_ns"] for row in report] == sorted(row["total_ns"] for row in report)[::-1]


def assert_stacks(trace, job):
    def folded(name):
        return {stack: int(weight) for stack, weight in
                (line.rsplit(" ", 1) for line in job.text(name).splitlines())}

    # A report has a thread's name at the time, and Perfetto its last.
    by_stack = Counter()
    for stack, weight in folded("cpu.folded").items():
        by_stack[stack.partition(";")[2]] += weight
    assert by_stack == Counter(";".join(reversed(each.stack)) for each in samples(trace)) != {}
    assert sum(folded("offcpu.folded").values()) == sum(
        wait.dur for wait in waits(trace) if wait.stack)
    assert sum(folded("waker.folded").values()) == sum(
        wait.dur for wait in waits(trace) if wait.waker_stack)


def test_every_report_agrees_with_perfetto(guest, load):
    job = guest.run(f"""
        {FILE_ON_DISK}
        ringside record -b 16M -e +syscall,+fault,+lock,+kmalloc,+kfree --stacks cpu,offcpu,waker \
            --probe kernel:vfs_write --compress -- sh -c '
                stacks hold 2 & server /mnt/data; timing switch 200 & disk deep /dev/vda 4 50; wait
                refused interrupted
            ' >/dev/null
        umount /mnt
        for kind in {" ".join(KINDS)}; do
            ringside report $kind trace.pftrace >>text
            ringside report $kind --json trace.pftrace >$kind.json
        done
        ringside report probes --arg 2 --json trace.pftrace >sizes.json
        for kind in cpu offcpu waker; do
            ringside report stacks --kind $kind --folded trace.pftrace >$kind.folded
        done
    """)
    trace = load(job)
    reports = {kind: json.loads(job.text(f"{kind}.json")) for kind in [*KINDS, "sizes"]}
    assert max(map(len, job.text("text").splitlines())) <= 100

    assert_scheduling_agrees(trace, reports)
    for column, names in ("faults", "'m*or fault'"), ("syscalls", "'sys_*'"):
        assert sum(cpu[column] for cpu in reports["cpus"]) == trace.value(
            f"select count(*) from slice where name glob {names}")
    assert_block(trace, reports["block"])
    assert_syscalls(trace, reports["syscalls"])
    assert_memory(trace, reports["memory"])
    assert_requests(trace, reports["requests"])
    assert_stacks(trace, job)

    writes = slices(trace, "category = 'probe'", "caller", "arg2")
    assert tally_rows(reports["probes"]["calls"], "function", "caller") == tallies(
        ((each.name, each.caller), each.ts, each.dur) for each in writes)
    assert sum(row["total"] for row in reports["sizes"]["calls"]) == sum(x.arg2 for x in writes)
    assert sum(row["total_ns"] for row in reports["locks"]["kernel"]) == trace.value(
        "select ifnull(sum(dur), 0) from slice where name = 'lock wait'")
    assert sum(row["total_ns"] for row in reports["locks"]["futexes"]
               if row["caller"] == "take_the_lock") == sum(
        wait.dur for wait in waits(trace) if "take_the_lock" in (wait.stack or "")) > 0
    # Two workers are blocked throughout each of the holder's two sleeps of 100 ms.
    assert sum(thread["futex_ns"] for thread in reports["threads"]) > 400e6

    summary = reports["summary"]
    assert (summary["whole"], summary["lost"]) == (True, 0)
    assert (summary["start_ts"], summary["duration_ns"]) == tuple(trace.rows(
        "select start_ts, end_ts - start_ts from trace_bounds")[0])
    worst = {kind: max(row["latency_ns"] for row in summary["worst"] if row["kind"] == kind)
             for kind in ("wakeup", "irq", "disk")}
    assert worst == {"wakeup": reports["wakeup"]["histogram"]["max_ns"],
                     "irq": max(row["max_ns"] for row in reports["irq"] if row["kind"] == "hard"),
                     "disk": max(each.dur for each in requests(trace, "vda"))}


def test_a_loss_is_on_the_first_screen(guest):
    job = guest.run("""
        ringside record -b 64k -- sh -c 'kill -STOP $PPID; timing switch 5000; kill -CONT $PPID'
        ringside status --json >status
        ringside report trace.pftrace >text
        ringside report --json trace.pftrace >json
        ringside report threads trace.pftrace 2>warning
    """)
    lost = sum(cpu["lost"] for cpu in json.loads(job.text("status"))["cpus"])
    assert json.loads(job.text("json"))["lost"] == lost > 0
    assert "LOST" in job.text("text") and len(job.text("text").splitlines()) <= 25
    assert "events were lost" in job.text("warning")
