# SPDX-License-Identifier: MIT
"""Tests cut and merge, by what Perfetto makes of the files that they write."""
import json

import pytest

from stacks import samples
from support import UNNAMED_THREADS, is_whole, open_slices
from truth import SAMPLE

MACHINE = 10_000_000

RUNS = "select ts, dur, cpu, tid from sched join thread using (utid) where tid != 0"
SLICES = """select ts, dur, slice.name, depth, ifnull(tid, 0) as tid from slice
    left join thread_track on thread_track.id = track_id left join thread using (utid)"""
ARGUMENTS = """select ts, key, display_value from slice join args using (arg_set_id)
    where key glob 'debug.*'"""
COUNTERS = "select ts, name, value from counter join counter_track t on t.id = track_id"
NAMES = "select tid, thread.name, pid, cmdline from thread join process using (upid)"


def rows(trace, sql):
    return sorted(map(tuple, trace.rows(sql)), key=repr)


def test_a_copy_of_all_is_the_same(ringside, opened):
    def contents(trace):
        return [rows(trace, sql) for sql in (
            RUNS, SLICES, ARGUMENTS, COUNTERS, NAMES, "select count(*) from flow",
            "select ts, name, cpu from ftrace_event",
            "select ts, blocked_function from thread_state")], samples(trace)

    ringside("cut", SAMPLE, "-o", "copy", "--compress")
    assert contents(opened("copy")) == contents(opened(SAMPLE))


@pytest.mark.parametrize("begin, end", [(0, 40), (290, 291), (245, 380), (300, 100_000)])
def test_a_window_stands_alone(ringside, opened, tmp_path, begin, end):
    trace = opened(SAMPLE)
    start = trace.value("select start_ts from trace_bounds")
    low, high = start + begin * 10 ** 6, start + end * 10 ** 6

    def clipped(found):
        return sorted(((max(ts, low), min(ts + dur, high) - max(ts, low), *rest)
                       for ts, dur, *rest in found if ts < high and (ts + dur > low or ts >= low)),
                      key=repr)

    slices = f"{SLICES} where ifnull(category, '') != 'irq'"
    expected = clipped(trace.rows(RUNS)), clipped(trace.rows(slices))
    free = [value for ts, name, value in trace.rows(f"{COUNTERS} order by ts")
            if name == "Memory free" and ts < low][-1:]
    ringside("cut", SAMPLE, "--from", f"{begin}ms", "--to", f"{end}ms", "-o", "window")
    trace = opened("window")
    assert (rows(trace, RUNS), rows(trace, slices)) == expected
    assert trace.rows(UNNAMED_THREADS) == [] and open_slices(trace) == []
    assert is_whole(tmp_path / "window")
    assert trace.value(f"select start_ts >= {low} and end_ts <= {high} from trace_bounds")
    assert [value for ts, name, value in trace.rows(f"{COUNTERS} where ts = {low}")
            if name == "Memory free"][:len(free)] == free


def test_windows_of_one_boot_merge_into_one_machine(ringside, opened):
    total = opened(SAMPLE).value(f"select sum(dur) from ({RUNS})")
    threads = opened(SAMPLE).value("select count(*) from thread")
    ringside("cut", SAMPLE, "--to", "330ms", "-o", "early")
    ringside("cut", SAMPLE, "--from", "330.001ms", "-o", "late")
    ringside("merge", "late", "early", "-o", "both")
    trace = opened("both")
    assert trace.value(f"select sum(dur) from ({RUNS})") == pytest.approx(total, abs=2000)
    assert trace.value("select count(*) from thread") == threads
    assert trace.column("select distinct cpu from sched order by cpu") == [0, 1]


def test_machines_stay_apart(ringside, opened, tmp_path):
    trace = opened(SAMPLE)
    runs, flows = rows(trace, RUNS), trace.value("select count(*) from flow")
    (tmp_path / "twin.pftrace").write_bytes(SAMPLE.read_bytes())
    done = ringside("merge", SAMPLE, "twin.pftrace", "--offset", "twin.pftrace=-1.5ms", "-o", "two")
    assert "10,000,000 higher" in done.err
    trace = opened("two")
    assert rows(trace, RUNS) == sorted(runs + [
        (ts - 1_500_000, dur, cpu + 2, tid + MACHINE) for ts, dur, cpu, tid in runs], key=repr)
    assert trace.rows(UNNAMED_THREADS) == [] and trace.value("select count(*) from flow") > flows
    assert {"vda depth", "twin: vda depth"} <= set(trace.column("select name from track"))

    # This is how Perfetto's UI finds the threads for its group "Kernel threads".
    kernel_threads = trace.column("""select tid from thread join process using (upid)
        where pid = 2 or parent_upid in (select upid from process where pid = 2) order by tid""")
    own = [tid for tid in kernel_threads if tid < MACHINE]
    assert len(own) > 10 and kernel_threads == own + [tid + MACHINE for tid in own]

    ringside("merge", "two", SAMPLE, "-o", "three")
    assert {row["tid"] // MACHINE for row in json.loads(
        ringside("report", "threads", "--json", "three").out)} == {0, 1, 2}


@pytest.mark.parametrize("arguments, status, words", [
    ("cut T", 2, "-o new.pftrace"), ("merge T -o new", 2, "two traces"),
    ("merge T T --offset 5 -o new", 2, "with a unit"),
    ("merge T T --offset other=1s -o new", 2, "names none"),
    ("merge T missing -o new", 1, "No such file"), ("cut T -o /dev/full", 1, "No space left"),
    ("symbolize T --sysroot nowhere -o new", 2, "cannot look in nowhere"),
])
def test_mistakes_write_nothing(ringside, tmp_path, arguments, status, words):
    assert words in ringside(*(SAMPLE if word == "T" else word for word in arguments.split()),
                             status=status).err
    assert list(tmp_path.iterdir()) == []
