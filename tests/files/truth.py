# SPDX-License-Identifier: MIT
"""Runs our reports, and checks them against what Perfetto makes of the same file."""
import json
import math
from collections import Counter, defaultdict

from harness.host import PROJECT

SAMPLE = PROJECT / "tests/formats/v1.pftrace"
SCHEDULING_REPORTS = "cpus", "threads", "oncpu", "offcpu", "wakeup", "irq"
# The length of a row, which lasts to the trace's end if Perfetto has left it open.
LASTED = "iif(dur < 0, (select end_ts from trace_bounds) - ts, dur)"
# The thread states that count: those that ended, and each thread's last. The others lost their end.
STATES = """(select * from (select *, max(ts) over (partition by utid) as last from thread_state)
    where dur >= 0 or ts = last)"""


def report(ringside, *arguments, **settings):
    return json.loads(ringside("report", "--json", *arguments, **settings).out)


def folded(ringside, kind, *arguments):
    """Returns the weight of each stack of that kind. A stack is a tuple, with its thread first."""
    lines = ringside("report", "stacks", "--kind", kind, "--folded", *arguments).out
    return {tuple(stack.split(";")): int(weight)
            for stack, weight in (line.rsplit(" ", 1) for line in lines.splitlines())}


def tallies(rows):
    """Takes rows of (key, time, duration), and returns each key's count, total and longest."""
    found = defaultdict(list)
    for key, _, duration in rows:
        found[key].append(duration)
    assert found
    return {key: (len(each), sum(each), max(each)) for key, each in found.items()}


def tally_rows(rows, *keys):
    """Returns a table of a report in the form that tallies() has."""
    return {tuple(row[key] for key in keys): (row["count"], row["total_ns"], row["max_ns"])
            for row in rows}


def assert_threads(trace, report):
    theirs = trace.rows(f"""
        select tid, name, sum(iif(state = 'Running', {LASTED}, 0)),
            sum(iif(state in ('R', 'R+'), {LASTED}, 0)),
            sum(iif(state in ('S', 'I', 'T', 't', 'P'), {LASTED}, 0)),
            sum(iif(state = 'D', {LASTED}, 0)),
            (select count(*) from sched where utid = t.utid and end_state not in ('R', 'R+')),
            (select count(*) from sched where utid = t.utid and end_state in ('R', 'R+'))
        from {STATES} t join thread using (utid) where tid != 0 group by utid""")
    assert sorted((row["tid"], row["name"], row["running_ns"], row["runnable_ns"],
                   row["sleeping_ns"] + row["futex_ns"], row["io_ns"], row["voluntary_switches"],
                   row["forced_switches"]) for row in report) \
        == sorted(tuple(row) for row in theirs if any(row[2:6]))


def assert_cpus(trace, report):
    assert [(row["cpu"], row["busy_ns"], row["idle_ns"], row["switches"], row["preemptions"])
            for row in report] == [tuple(row) for row in trace.rows(f"""
        select cpu, sum(iif(utid, {LASTED}, 0)), sum(iif(utid, 0, {LASTED})), count(*),
            sum(utid != 0 and ifnull(end_state, '') in ('R', 'R+'))
        from sched group by cpu order by cpu""")]
    assert sum(row["migrations"] for row in report) == trace.value(
        "select count(*) from ftrace_event where name = 'sched_migrate_task'")
    for column, condition in ("irq_ns", "category = 'irq' and slice.name glob 'IRQ*'"), \
            ("softirq_ns", "category = 'irq' and slice.name not glob 'IRQ*'"):
        assert sum(row[column] for row in report) == trace.value(
            f"select ifnull(sum(dur), 0) from slice where {condition} and depth = 0 and dur > 0")


def assert_histogram(trace, report, condition):
    values = sorted(trace.column(
        f"select dur from thread_state where utid != 0 and dur >= 0 and {condition}"))
    histogram = report["histogram"]
    assert (histogram["count"], histogram["total_ns"], histogram["max_ns"]) \
        == (len(values), sum(values), values[-1])
    for name, permille in ("p50", 500), ("p99", 990), ("p999", 999):
        assert histogram[f"{name}_ns"] == values[math.ceil(len(values) * permille / 1000) - 1]
    assert {each["to_ns"].bit_length(): each["count"] for each in histogram["buckets"]} \
        == Counter(value.bit_length() for value in values)
    assert sum(row["total_ns"] for row in report["threads"]) == sum(values)


def assert_scheduling_agrees(trace, reports):
    """Checks the JSON of each of SCHEDULING_REPORTS, which `reports` has by name."""
    assert_threads(trace, reports["threads"])
    assert_cpus(trace, reports["cpus"])
    assert_histogram(trace, reports["oncpu"], "state = 'Running'")
    assert_histogram(trace, reports["offcpu"], "state in ('S', 'D', 'I', 'T', 't', 'P')")
    assert_histogram(trace, reports["wakeup"], "state = 'R' and waker_utid is not null")
    assert tally_rows(reports["irq"], "name") == tallies(
        ((name.removeprefix("IRQ (").removesuffix(")"),), ts, dur) for name, ts, dur in trace.rows(
            "select name, ts, dur from slice where category = 'irq' and dur >= 0"))
