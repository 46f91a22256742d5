# SPDX-License-Identifier: MIT
"""Every column of every report. A recorded trace is judged by SQL in Perfetto. What that trace
lacks is judged on a trace that this file builds, whose answers are known."""
import json
import math
from collections import Counter, defaultdict

import pytest

from harness.protobuf import field
from truth import (LASTED, SAMPLE, SCHEDULING_REPORTS, STATES, assert_scheduling_agrees, folded,
                   report)

BLOCKED = "state in ('S', 'D', 'I', 'T', 't', 'P')"
WOKEN = "state = 'R' and waker_utid is not null"


@pytest.fixture
def trace(opened):
    return opened(SAMPLE)


def slices(trace, condition, *arguments):
    """Returns the slices that meet the condition, with those arguments, in order of their ends."""
    columns = "".join(f", extract_arg(arg_set_id, 'debug.{name}') as {name}" for name in arguments)
    return trace.rows(f"""select ts, dur, name, track_id {columns} from slice
        where dur >= 0 and {condition} order by ts + dur""")


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups.items()


def stats(rows, value="dur", unit="_ns"):
    """Returns the five columns that most tables have."""
    values = [getattr(row, value) for row in rows]
    return {"count": len(values), f"total{unit}": sum(values), f"max{unit}": max(values),
            f"mean{unit}": sum(values) // len(values), "max_ts": rows[values.index(max(values))].ts}


def histogram(name, detail, values, unit="_ns"):
    values = sorted(values)
    buckets = sorted(Counter(value.bit_length() for value in values).items())
    return {"name": name, "detail": detail, "count": len(values), f"total{unit}": sum(values),
            f"max{unit}": values[-1],
            **{key + unit: values[math.ceil(len(values) * permille / 1000) - 1]
               for key, permille in [("p50", 500), ("p90", 900), ("p99", 990), ("p999", 999)]},
            "buckets": [{f"from{unit}": (1 << bits) // 2, f"to{unit}": (1 << bits) - 1,
                         "count": count} for bits, count in buckets]}


def assert_table(ours, expected, sort_key):
    """The table must have just the expected rows, with the largest of one column first."""
    def in_any_order(rows):
        return Counter(repr(sorted(row.items())) for row in rows)

    assert expected and in_any_order(ours) == in_any_order(expected)
    assert ours == sorted(ours, key=lambda row: -row[sort_key])


def test_scheduling(ringside, trace):
    reports = {kind: report(ringside, kind, SAMPLE) for kind in SCHEDULING_REPORTS}
    assert_scheduling_agrees(trace, reports)
    assert {row["tid"]: row["pid"] for row in reports["threads"]}.items() <= dict(
        trace.rows("select tid, pid from thread join process using (upid)")).items()
    assert {row["tid"]: row["futex_ns"] for row in reports["threads"] if row["futex_ns"]} == dict(
        trace.rows(f"""select tid, sum({LASTED}) from {STATES} t join thread using (utid)
            where state = 'S' and exists (
                select 1 from slice s join thread_track track on track.id = track_id
                where track.utid = t.utid and s.name = 'sys_futex'
                    and t.ts between s.ts and s.ts + s.dur) group by tid""")) != {}
    for column, names in ("faults", "'m*or fault'"), ("syscalls", "'sys_*'"):
        assert sum(cpu[column] for cpu in reports["cpus"]) == trace.value(
            f"select count(*) from slice where name glob {names}") > 0
    assert {row["cpu"]: row["ipis"] for row in reports["cpus"]} == dict(trace.rows("""
        select cpu, count(*) from ftrace_event where name = 'irq_handler_entry'
            and extract_arg(arg_set_id, 'irq') is null
            and extract_arg(arg_set_id, 'name') != 'local_timer' group by cpu"""))


@pytest.mark.parametrize("kind, condition, sort_key", [
    ("oncpu", "state = 'Running'", "total_ns"), ("offcpu", BLOCKED, "total_ns"),
    ("wakeup", WOKEN, "max_ns")], ids=["oncpu", "offcpu", "wakeup"])
def test_times_in_a_state(ringside, trace, kind, condition, sort_key):
    states = trace.rows(f"""select ts, dur, tid, pid, thread.name from thread_state
        join thread using (utid) join process using (upid)
        where tid != 0 and dur >= 0 and {condition} order by ts""")
    ours = report(ringside, kind, SAMPLE)
    prios = dict(trace.rows("select tid, priority from sched join thread using (utid) order by ts"))
    assert_table(ours["threads"], [
        {"tid": tid, "pid": rows[0].pid, "name": rows[0].name, **stats(rows),
         "priority": f"nice {prios[tid] - 120}",
         **{key: value for key, value in histogram("", "", [row.dur for row in rows]).items()
            if key.startswith("p")}}
        for tid, rows in grouped(states, lambda state: state.tid)], sort_key)
    assert ours["histogram"] == histogram(ours["histogram"]["name"], "",
                                          [state.dur for state in states])


def test_irq(ringside, trace):
    assert_table(report(ringside, "irq", SAMPLE), [
        {"name": name.removeprefix("IRQ (").removesuffix(")"),
         "kind": "hard" if name.startswith("IRQ (") else "soft", **stats(rows)}
        for name, rows in grouped(slices(trace, "category = 'irq'"), lambda row: row.name)],
        "total_ns")


def block_requests(trace):
    return slices(trace, "track_id in (select id from track where name = 'vda requests')",
                  "thread", "bytes", "queued_ns")


def test_block(ringside, trace):
    def figures(rows):
        return {"op": rows[0].name, "bytes": sum(row.bytes for row in rows),
                "queued_ns": sum(row.queued_ns for row in rows), **stats(rows)}

    ours, requests = report(ringside, "block", SAMPLE), block_requests(trace)
    by_op = grouped(requests, lambda row: row.name)
    assert_table(ours["disks"], [{"disk": "vda", **figures(rows)} for _, rows in by_op], "total_ns")
    assert_table(ours["threads"], [
        {"thread": thread, **figures(rows)}
        for (thread, _), rows in grouped(requests, lambda row: (row.thread, row.name))], "total_ns")
    assert_table(ours["histograms"], [histogram("vda", op, [row.dur for row in rows])
                                      for op, rows in by_op], "total_ns")


def test_syscalls(ringside, trace):
    def figures(rows):
        moves_bytes = rows[0].name in ("sys_read", "sys_write", "sys_pread64", "sys_sendto",
                                       "sys_recvfrom")
        return {"name": rows[0].name, "errors": sum(bool(row.errno) for row in rows),
                "bytes": sum(max(row.ret or 0, 0) for row in rows if moves_bytes), **stats(rows)}

    ours = report(ringside, "syscalls", SAMPLE)
    calls = slices(trace, "name glob 'sys_*'", "path", "errno", "ret")
    assert_table(ours["calls"], [figures(rows) for _, rows in grouped(calls, lambda row: row.name)],
                 "total_ns")
    assert_table(ours["files"], [
        {"path": path, **figures(rows)}
        for (path, _), rows in grouped(calls, lambda row: (row.path, row.name)) if path],
        "total_ns")


@pytest.mark.parametrize("options, value, unit, extra, sort_key", [
    ([], "dur", "_ns", {}, "count"), (["--arg", "2"], "arg2", "", {"negative": 0}, "total")],
    ids=["duration", "argument"])
def test_probes(ringside, trace, options, value, unit, extra, sort_key):
    ours = report(ringside, "probes", *options, SAMPLE)
    calls = grouped(slices(trace, "category = 'probe'", "caller", "arg2"),
                    lambda row: (row.name, row.caller))
    assert_table(ours["calls"], [
        {"function": function, "caller": caller, **stats(rows, value, unit), **extra}
        for (function, caller), rows in calls], sort_key)
    assert_table(ours["histograms"], [histogram(*key, [getattr(row, value) for row in rows], unit)
                                      for key, rows in calls], f"total{unit}")


def test_futexes(ringside, trace):
    waits = [wait for wait in slices(trace, "category = 'wait'", "stack")
             if "futex" in (wait.stack or "")]
    assert report(ringside, "locks", SAMPLE)["futexes"] == [
        {"thread": "server", "caller": "main", **stats(waits)}]


def test_rss(ringside, trace):
    values = trace.rows("""select ts, cast(value / 1024 as int) as kib, pid, thread.name
        from counter join process_counter_track t on t.id = track_id join process using (upid)
        join thread on tid = pid where t.name = 'mem.rss' order by ts, counter.id""")
    assert_table(report(ringside, "memory", SAMPLE)["processes"], [
        {"pid": pid, "name": rows[0].name, "first_rss_kib": rows[0].kib,
         "peak_rss_kib": max(row.kib for row in rows), "peak_ts": stats(rows, "kib")["max_ts"],
         "last_rss_kib": rows[-1].kib, "oom_kill_ts": None}
        for pid, rows in grouped(values, lambda row: row.pid)], "peak_rss_kib")


def test_requests(ringside, trace):
    def time_in(states):
        return f"""(select ifnull(sum(min(t.ts + t.dur, s.ts + s.dur) - max(t.ts, s.ts)), 0)
            from thread_state t where t.utid = track.utid and state in ({states})
                and t.ts < s.ts + s.dur and t.ts + t.dur > s.ts)"""

    def request(flow, steps):
        total = max(step.ts + step.dur for step in steps) - steps[0].ts
        parts = {key: sum(getattr(step, key) for step in steps)
                 for key in ("running_ns", "runnable_ns", "blocked_ns", "io_ns")}
        return {"ts": steps[0].ts, "total_ns": total, "other_ns": total - sum(parts.values()),
                "threads": len({step.utid for step in steps}), "flow": flow, "cut": False,
                "name": steps[0].name, **parts}

    steps = trace.rows(f"""select extract_arg(arg_set_id, 'debug.flow') as flow, s.ts, s.dur,
            s.name, utid, {time_in("'Running'")} as running_ns, {time_in("'D'")} as io_ns,
            {time_in("'R', 'R+'")} as runnable_ns, {time_in("'S'")} as blocked_ns
        from slice s join thread_track track on track.id = track_id where flow > 0 order by ts""")
    assert_table([row for row in report(ringside, "requests", SAMPLE) if row["flow"]],
                 [request(*each) for each in grouped(steps, lambda step: step.flow)], "total_ns")


def stacks_in(node, path=()):
    """Returns a call tree's stacks with their weights, and checks each node's total."""
    assert node["total"] == node["self"] + sum(child["total"] for child in node["children"])
    stacks = Counter({path: node["self"]})
    for child in node["children"]:
        stacks += stacks_in(child, (*path, child["name"]))
    return +stacks


def test_stacks(ringside, trace):
    sites = {site.id: site for site in trace.rows("""select site.id, parent_id, name
        from stack_profile_callsite site join stack_profile_frame frame on frame.id = frame_id""")}

    def functions(site):
        return () if site is None else (*functions(sites[site].parent_id), sites[site].name)

    # A report has a thread's name at the time, and Perfetto its last, so threads are left out.
    ours = Counter()
    for stack, weight in folded(ringside, "cpu", SAMPLE).items():
        ours[stack[1:]] += weight
    assert ours == Counter(map(functions, trace.column("select callsite_id from perf_sample")))

    waits = slices(trace, "category = 'wait'", "stack", "waker_stack")
    for kind, argument in ("offcpu", "stack"), ("waker", "waker_stack"):
        tree = report(ringside, "stacks", "--kind", kind, SAMPLE)["tree"]
        assert tree["total"] == sum(wait.dur for wait in waits if getattr(wait, argument)) > 0
        assert stacks_in(tree) == folded(ringside, kind, SAMPLE)


def test_summary(ringside, trace):
    def worst(kind, rows, subject):
        return [{"kind": kind, "latency_ns": row.dur, "ts": row.ts, "subject": subject(row)}
                for row in sorted(rows, key=lambda row: -row.dur)[:3]]

    cpus = report(ringside, "cpus", SAMPLE)
    [(start, end)] = trace.rows("select start_ts, end_ts from trace_bounds")
    system = dict(trace.rows("select name, str_value from metadata"))
    wakeups = trace.rows(f"""select ts, dur, tid from thread_state join thread using (utid)
        where tid != 0 and {WOKEN}""")
    irqs = trace.rows("""select ts, dur, slice.name, cpu from slice
        join cpu_track on cpu_track.id = track_id where slice.name glob 'IRQ (*'""")
    events = map(json.loads, ringside("print", "--json", SAMPLE).out.splitlines())
    # The summary names a thread as it was called when it got its CPU. Perfetto has its last name.
    names = {event["ts"]: event["args"]["next_comm"] for event in events
             if event["event"] == "sched_switch"}
    assert report(ringside, SAMPLE) == {
        "start_ts": start, "duration_ns": end - start, "whole": True, "lost": 0, "gaps": 0,
        "skipped_markers": 0, "missed_returns": 0, "kernel": system["system_release"],
        "machine": system["system_machine"], "cpus": len(cpus),
        **{key: sum(cpu[key] for cpu in cpus)
           for key in ("busy_ns", "idle_ns", "irq_ns", "softirq_ns", "switches")},
        "busiest_threads": report(ringside, "threads", SAMPLE)[:5],
        "worst": worst("wakeup", wakeups, lambda row: f"{names[row.ts + row.dur]} (tid {row.tid})")
        + worst("irq", irqs, lambda row: f"{row.name[len('IRQ ('):-1]} on CPU {row.cpu}")
        + worst("disk", block_requests(trace),
                lambda row: f"vda {row.name} of {row.bytes // 1024} KiB by {row.thread}")}


def test_a_terminal_shows_the_same_figures(ringside):
    start, rows = report(ringside, SAMPLE)["start_ts"], report(ringside, "irq", SAMPLE)
    lines = ringside("report", "irq", "--top", 2, SAMPLE).out.splitlines()
    assert [line.split() for line in lines[1:3]] == [
        [f"{row['count']:,}", f"{row['total_ns'] / 1e6:.3f}", f"{row['mean_ns'] / 1e3:.1f}",
         f"{row['max_ns'] / 1e3:.1f}", f"0.{(row['max_ts'] - start) // 1000:06}", row["kind"],
         row["name"]] for row in rows[:2]]
    assert lines[3:] == [f"... and {len(rows) - 2} more. --top 0 shows all."]


class BuiltTrace:
    """A file in our own format, with one thread. The numbers are those of proto/trace.proto."""
    PID = 7
    BEGIN, END, INSTANT = 1, 2, 3
    SLEEPING, UNINTERRUPTIBLE = 1, 2

    def __init__(self):
        self.packets, self.last_id = [], 0
        events = field(3, b"contention_begin") + field(3, b"user_marker")
        stacks = field(6, b"alloc") + field(6, b"lock") + field(6, b"probe")
        self.packet(field(7274, field(1, 1) + events + stacks))
        self.packet(field(2, field(2, field(1, self.PID) + field(2, b"app") + field(3, self.PID))))
        self.packet(field(60, field(1, 1) + field(4, field(1, self.PID) + field(2, self.PID))))

    def packet(self, data, time=0):
        self.packets.append(field(1, field(8, time) + field(10, 1) + data))

    def intern(self, list_number, entry):
        self.last_id += 1
        self.packet(field(12, field(list_number, field(1, self.last_id) + entry)))
        return self.last_id

    def string(self, list_number, text):
        return self.intern(list_number, field(2, text.encode()))

    def callstack(self, functions):
        mapping = self.intern(19, field(7, self.string(17, "kernel")))
        return self.intern(7, b"".join(
            field(2, self.intern(6, field(2, self.string(5, function)) + field(3, mapping)))
            for function in functions))

    def value(self, value):
        if isinstance(value, list):
            return field(17, self.callstack(value))
        return field(6, value.encode()) if isinstance(value, str) else field(4, value % (1 << 64))

    def event(self, time, phase, name="", category="", **arguments):
        data = field(9, phase) + field(11, 1)
        if name:
            data += field(10, self.string(2, name))
        if category:
            data += field(3, self.string(1, category))
        for key, value in arguments.items():
            data += field(4, field(1, self.string(3, key)) + self.value(value))
        self.packet(field(11, data), time)

    def slice(self, start, end, name, **arguments):
        self.event(start, self.BEGIN, name, **arguments)
        self.event(end, self.END)

    def ftrace(self, time, number, fields):
        self.packet(field(1, field(2, field(1, time) + field(number, fields))))

    def run(self, start, end, end_state):
        """The thread has a CPU for that time."""
        self.ftrace(start, 4, field(6, self.PID))
        self.ftrace(end, 4, field(2, self.PID) + field(4, end_state))

    def wake(self, time):
        self.ftrace(time, 20, field(2, self.PID))

    def write(self, folder, trailer=b""):
        self.packet(field(7274, field(4, 1) + trailer))
        (folder / "built").write_bytes(b"".join(self.packets))
        return "built"


def test_kernel_locks(ringside, tmp_path):
    built = BuiltTrace()
    for start, end, kind, caller in [(100, 130, "mutex", "f"), (200, 270, "mutex", "f"),
                                     (300, 311, "rwsem", "g")]:
        built.slice(start, end, "lock wait", kind=kind, caller=caller, stack=["top", caller])
    name = built.write(tmp_path)
    assert report(ringside, "locks", name)["kernel"] == [
        {"kind": "mutex", "caller": "f", "count": 2, "total_ns": 100, "mean_ns": 50, "max_ns": 70,
         "max_ts": 200},
        {"kind": "rwsem", "caller": "g", "count": 1, "total_ns": 11, "mean_ns": 11, "max_ns": 11,
         "max_ts": 300}]
    assert folded(ringside, "lock", name) == {("app", "top", "f"): 100, ("app", "top", "g"): 11}


def test_a_request_that_blocks(ringside, tmp_path):
    built = BuiltTrace()
    built.slice(110, 200, "ask", category="marker")
    built.run(100, 120, built.SLEEPING)
    built.wake(150)
    built.run(155, 160, built.UNINTERRUPTIBLE)
    built.wake(167)
    built.run(170, 210, built.SLEEPING)
    assert report(ringside, "requests", built.write(tmp_path)) == [
        {"name": "ask", "ts": 110, "total_ns": 90, "running_ns": 45, "runnable_ns": 8,
         "blocked_ns": 30, "io_ns": 7, "other_ns": 0, "threads": 1, "flow": 0, "cut": False}]


def sites(ringside, name):
    return [(row["allocator"], row["call_site"], row["outstanding_bytes"], row["outstanding_count"],
             row["allocated_bytes"], row["count"])
            for row in report(ringside, "memory", name)["sites"]]


def test_kernel_allocations(ringside, tmp_path):
    built = BuiltTrace()
    for number, size in (1, 16), (2, 32), (3, 64):
        built.event(100 + number, built.INSTANT, "kmalloc", call_site="f", object=number,
                    bytes=size, stack=["f"])
    # A page is apart from a slab object with the same id, and its site comes from its stack.
    built.event(200, built.INSTANT, "mm_page_alloc", object=2, bytes=4096,
                stack=["g", "__alloc_pages"])
    built.event(300, built.INSTANT, "kfree", object=2)
    built.event(301, built.INSTANT, "kfree", object=9)
    name = built.write(tmp_path)
    assert sites(ringside, name) == [("mm_page_alloc", "g", 4096, 1, 4096, 1),
                                     ("kmalloc", "f", 80, 2, 112, 3)]
    assert folded(ringside, "alloc", name) == {("app", "f"): 112,
                                               ("app", "g", "__alloc_pages"): 4096}


def test_probed_calls_of_libc(ringside, tmp_path):
    built = BuiltTrace()
    for step, (function, arg0, arg1, result) in enumerate([
            ("malloc", 10, 0, 0x100), ("malloc", 20, 0, 0x200), ("malloc", 1 << 40, 0, 0),
            ("calloc", 3, 100, 0x300), ("realloc", 0x100, 50, 0x400), ("realloc", 0x300, 9, 0),
            ("malloc", 5, 0, 0x500), ("free", 0x500, 0, 0), ("write", 1, 2, -9)], 1):
        built.slice(10 * step, 10 * step + 5, function, category="probe", caller="main", arg0=arg0,
                    arg1=arg1, ret=result, stack=["main"])
    name = built.write(tmp_path)
    assert sites(ringside, name) == [("calloc", "main", 300, 1, 300, 1),
                                     ("realloc", "main", 50, 1, 50, 1),
                                     ("malloc", "main", 20, 1, 35, 3)]
    assert folded(ringside, "probe", name) == {("app", "main"): 9}
    assert [(row["function"], row["count"], row["negative"])
            for row in report(ringside, "probes", "--arg", "ret", name)["calls"]
            if row["negative"]] == [("write", 0, 1)]


def heap_story():
    """Each call is at ten times its number. The comments say what is held afterwards."""
    built = BuiltTrace()
    page, failed = 0x1000, -1
    steps = [("malloc", [99], {"ret": 0x100}), "exec",  # nothing
             ("posix_memalign", [1, 64, 40], {"ret": 0, "address": 0x200}),  # 40
             ("posix_memalign", [1, 3, 41], {"ret": 22}),
             ("posix_memalign", [1, 64, 42], {"ret": 0}),  # Its address is unknown.
             ("malloc", [7], {"ret": 0x300}), ("realloc", [0x300, 70], {}),  # So is this one.
             ("mmap", [0, 5 * page, 3], {"ret": 16 * page}), ("munmap", [17 * page, 1], {}),
             ("mmap", [19 * page, page, 0], {"ret": 19 * page}),  # pages 16, 18 and 20
             ("mmap", [0, page, 3], {"ret": failed}),
             ("mremap", [20 * page, page, 2 * page, 1], {"ret": 32 * page})]  # 16, 18, 32 and 33
    for number, step in enumerate(steps, 1):
        if step == "exec":
            built.ftrace(10 * number, 237, field(2, built.PID))
            continue
        function, arguments, results = step
        built.slice(10 * number, 10 * number + 5, function, category="probe", caller="main",
                    **{f"arg{index}": value for index, value in enumerate(arguments)}, **results)
    # What malloc() maps is its own.
    built.event(200, built.BEGIN, "malloc", category="probe", caller="big", arg0=9000, ret=0x40010)
    built.slice(201, 202, "mmap", category="probe", arg1=3 * page, arg2=3, ret=0x40000)
    built.event(205, built.END)
    built.event(300, built.INSTANT, "mm_page_alloc", object=2, bytes=page,
                stack=["g", "__alloc_pages"])
    return built


def test_what_is_still_held(ringside, tmp_path):
    name = heap_story().write(tmp_path)
    done = ringside("report", "leaks", "--json", name)
    assert "2 allocations are left out" in done.err
    assert [(row["allocator"], row["held_bytes"], row["objects"], row["oldest_ns"], row["stack"])
            for row in json.loads(done.out)["leaks"]] == [
        ("malloc", 9000, 1, 95, "big < [cut]"), ("mmap", 8192, 2, 215, "main < [cut]"),
        ("mremap", 8192, 1, 175, "main < [cut]"), ("mm_page_alloc", 4096, 1, 0, "g"),
        ("posix_memalign", 40, 1, 265, "main < [cut]")]


def test_losses_and_an_oom_kill(ringside, tmp_path):
    built = BuiltTrace()
    built.slice(100, 200, "events lost", lost=30)
    built.slice(300, 400, "events lost", lost=12)
    built.ftrace(500, 334, field(1, built.PID))
    name = built.write(tmp_path, trailer=field(5, 3) + field(9, 5))
    summary = report(ringside, name)
    assert [summary[key] for key in ("lost", "gaps", "skipped_markers", "missed_returns")] \
        == [42, 2, 3, 5]
    assert "42 in all; 2 gaps" in ringside("report", name).out
    assert [(row["pid"], row["oom_kill_ts"])
            for row in report(ringside, "memory", name)["processes"]] == [(built.PID, 500)]
