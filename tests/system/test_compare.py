# SPDX-License-Identifier: MIT
"""diff and check, on a service with planted regressions. The guest counts instructions, so the only
noise is what the service's seed makes."""
import json
import math
import random
import re
import shutil
from xml.etree import ElementTree as xml

import pytest

from support import MS

pytestmark = pytest.mark.only("6.12")

DISK = "modprobe null_blk irqmode=2 completion_nsec=100000; ip link set lo up"
RECORD = "ringside record -e +syscall,+timer --stacks cpu -F 499 --unwind fp -p command"
# Each regression, and the row that shows it.
REGRESSIONS = {
    "cpu": ("cpu.total", "decoder"),
    "function": ("stack.total", "decode_by_fallback"),
    "priority": ("timer.p", "audio"),
    "process": ("cpu.total", "updater"),
    "slice": ("slice.", "frame"),
    "lock": ("futex.total", "renderer"),
    "disk": ("block_bytes.total", "nullb0 write"),
    "calls": ("syscall.", "sys_getppid"),
    "errors": ("error.count", "sys_access"),
    "network": ("softirq.", "NET_RX"),
    "memory": ("rss.max", "service"),
    "underruns": ("marker.count", "underrun"),
}


def record(guest, runs, command=RECORD):
    """Takes the arguments of each run, by the name of its file."""
    return guest.run("\n".join([
        DISK, *(f"{command} -o {name}.pftrace -- service {arguments}"
                for name, arguments in runs.items()), "await rmmod null_blk"]), 3000).folder


def diff(ringside, *arguments):
    return json.loads(ringside("diff", "--json", *arguments).out)


def folder_of(path, traces):
    path.mkdir()
    for trace in traces:
        shutil.copy(trace, path)
    return path


def test_each_regression_is_in_the_first_three_rows(counted_guest, ringside, tmp_path):
    folder = record(counted_guest, {"old": 0, **{
        name: f"{seed} {name}" for seed, name in enumerate(REGRESSIONS, 1)}})
    missed = {}
    for name, (metric, subject) in REGRESSIONS.items():
        rows = diff(ringside, folder / "old.pftrace", folder / f"{name}.pftrace")
        print(name, *((row["metric"], row["subject"]) for row in rows[:4]))
        if not any(row["metric"].startswith(metric) and row["subject"] == subject
                   and row["new"] > row["old"] for row in rows[:3]):
            missed[name] = rows[:6]
    assert not missed

    old, new = folder / "old.pftrace", folder / "process.pftrace"
    for pair, status in ((old, new), "new"), ((new, old), "gone"):
        assert {row["status"] for row in diff(ringside, *pair, "-p", "updater")} == {status}
    assert not ringside("diff", old, new).err and diff(ringside, old, old) == []

    ringside("diff", old, folder / "function.pftrace", "--svg", "change.svg")
    colours = {each[0].text.split(" (")[0]: bytes.fromhex(each[1].get("fill")[1:])
               for each in xml.parse(tmp_path / "change.svg").iterfind("{*}g")}
    assert colours["decode_by_fallback"][0] > colours["decode_by_fallback"][2] + 100
    assert colours["decode_quickly"][2] > colours["decode_quickly"][0] + 100


def test_noise_raises_no_alarm(counted_guest, ringside, tmp_path, sized):
    """Under --all, no run is in two pairs."""
    count = sized(200, 14)
    folder = record(counted_guest, {**{seed: seed for seed in range(count)},
                                    **{f"cpu{seed}": f"{1000 + seed} cpu" for seed in range(5)}})
    traces = [folder / f"{seed}.pftrace" for seed in range(count)]
    chance, alarms, large = random.Random(1), [], 0
    for pair in range(20):
        runs = traces[10 * pair:][:10] if count == 200 else chance.sample(traces, 10)
        alarms.append(diff(ringside, folder_of(tmp_path / f"old{pair}", runs[:5]),
                           folder_of(tmp_path / f"new{pair}", runs[5:])))
        large += bool(diff(ringside, runs[0], runs[5]))
    # From one run a side, the same noise does show as changes.
    assert large >= 15 and sum(map(bool, alarms)) <= 1, alarms

    slow = folder_of(tmp_path / "slow", folder.glob("cpu*"))
    rows = diff(ringside, tmp_path / "old0", slow)
    assert ("cpu.total", "decoder", True) in [
        (row["metric"], row["subject"], row["significant"]) for row in rows[:3]]
    ringside("diff", tmp_path / "old0", slow, "--exit-code", status=1)
    assert "No change stands out" in ringside("diff", slow, slow, "--exit-code").out


def figures(values):
    values = sorted(values)
    return {"count": len(values), "total": sum(values), "mean": sum(values) // len(values),
            "max": values[-1], **{name: values[math.ceil(len(values) * permille / 1000) - 1]
                                  for name, permille in [("p50", 500), ("p90", 900), ("p99", 990),
                                                         ("p999", 999)]}}


def test_check_equals_sql(counted_guest, ringside, opened):
    path = record(counted_guest, {"t": "1 lock"}, RECORD + " -e +fault") / "t.pftrace"
    trace = opened(path)

    def states(thread, condition):
        return f"""select dur, ts from thread_state join thread using (utid)
            where thread.name glob '{thread}' and dur >= 0 and {condition}"""

    on_disk = "from slice join track on track.id = track_id where track.name = 'nullb0 requests'"
    queries = {
        "cpu:decoder": states("decoder", "state = 'Running'"),
        "cpu:*er": states("*er", "state = 'Running' and tid != 0"),
        "runnable:sensor": states("sensor", "state in ('R', 'R+')"),
        "wakeup:audio": states("audio", "state = 'R' and waker_utid is not null"),
        "blocked:logger": states("logger", "state = 'D'"),
        "sleep:audio": states("audio", "state = 'S'"),
        "timer:audio": """select s.ts + s.dur - due, due from thread_state s
            join thread using (utid)
            join (select ts, dur, ts - extract_arg(arg_set_id, 'debug.late_ns') as due from slice
                where category = 'hrtimer') t on s.ts between t.ts and t.ts + t.dur
            where thread.name = 'audio' and state = 'R'""",
        "slice:frame": "select dur, ts from slice where name = 'frame'",
        "syscall:pwrite64": "select dur, ts from slice where name = 'sys_pwrite64'",
        "irq:local_timer": "select dur, ts from slice where name = 'IRQ (local_timer)'",
        "softirq:RCU": "select dur, ts from slice where name = 'RCU'",
        "block:nullb0": f"select dur, ts {on_disk}",
        "block_bytes:nullb0 write": f"""select extract_arg(arg_set_id, 'debug.bytes'), ts {on_disk}
            and slice.name = 'write'""",
        "fault:service": """select dur, ts from slice
            join thread_track on thread_track.id = track_id
            join thread using (utid) where thread.name = 'service' and slice.name glob '* fault'""",
    }
    for name, query in queries.items():
        quantity, subject = name.split(":")
        rows = [tuple(row) for row in trace.rows(query + " order by 2")]
        expected = figures(value for value, _ in rows)
        unit = {"block_bytes": ""}.get(quantity, "ns")

        def rules(option, change):
            return [word for statistic, value in expected.items() for word in (
                option, f"{quantity}.{statistic}:{subject}={max(value + change, 0)}"
                + ("" if statistic == "count" else unit))]

        done = ringside("check", path, "--json", *rules("--max", 0), *rules("--min", 0))
        for rule in json.loads(done.out)["rules"]:
            assert rule["value"] == expected[rule["metric"].split(".")[1]], name
            assert (rule["worst"], rule["worst_ts"]) == max(rows, key=lambda row: row[0]), name
        done = ringside("check", path, "--json", *rules("--min", 1), status=1)
        assert not any(rule["passed"] for rule in json.loads(done.out)["rules"])

    done = ringside("check", path, "--max", "timer.max:decoder=1us", status=1)
    command = re.search(r"See why: ringside (.*)", done.out)[1].split()
    [delay] = json.loads(ringside(*command, "--json").out)
    assert delay["name"] == "decoder"


def test_check_fails_for_lack_of_evidence(counted_guest, ringside):
    job = counted_guest.run("""
        ringside record -b 64k -o lossy -- sh -c '
            kill -STOP $PPID; timing switch 5000; kill -CONT $PPID'
        ringside record -e sched -- timing late-wakeup 400""")
    done = ringside("check", job.folder / "lossy", "--max", "cpu.max=1h", status=1)
    assert "Events were lost" in done.out
    # The sleeper's last wait has not ended when this part of the trace does.
    ringside("cut", job.folder / "trace.pftrace", "--to", "350ms", "-o", "part")
    done = ringside("check", "part", "--json", "--max", "wakeup.max:sleeper=200ms", status=1)
    result = json.loads(done.out)
    assert not result["doubt"] and result["rules"][0]["value"] > 200 * MS
