# SPDX-License-Identifier: MIT
"""print and report, on files that are whole, cut, foreign, hostile or no traces at all."""
import gzip
import json
import random
import re
import shlex
import xml.etree.ElementTree as xml
import zlib

import pytest

from harness.protobuf import field, varint
from truth import (SAMPLE, SCHEDULING_REPORTS, assert_scheduling_agrees, folded, report, tallies,
                   tally_rows)


def events(ringside, *arguments):
    return [json.loads(line) for line in ringside("print", "--json", *arguments).out.splitlines()]


def test_print_has_each_event_in_order(ringside, opened):
    trace = opened(SAMPLE)
    found = events(ringside, SAMPLE)
    assert [event["ts"] for event in found] == sorted(event["ts"] for event in found)
    for name in "sched_switch", "sched_waking", "irq_handler_entry", "block_rq_issue":
        assert [(each["ts"], each["cpu"]) for each in found if each["event"] == name] == [
            tuple(row) for row in trace.rows(
                f"select ts, cpu from ftrace_event where name = '{name}' order by ts, id")] != []
    assert [(each["name"], each["args"].get("path")) for each in found
            if each["event"] == "syscall_entry" and each["name"] == "sys_read"] == [
        tuple(row) for row in trace.rows("""select name, extract_arg(arg_set_id, 'debug.path')
            from slice where name = 'sys_read' order by ts""")]
    assert len(ringside("print", SAMPLE).out.splitlines()) == len(found)


def test_print_filters(ringside):
    everything = events(ringside, SAMPLE)
    start = report(ringside, SAMPLE)["start_ts"]
    pid = next(each["pid"] for each in everything if each.get("name") == "start-up")
    for arguments, wants in [
            (["-e", "Sched_Switch, sys_open*"], lambda each: each["event"] == "sched_switch"
             or each.get("name", "").startswith("sys_open")),
            (["-e", "block"], lambda each: each["event"].startswith("block_")),
            (["-e", "-sched_*"], lambda each: not each["event"].startswith("sched_")),
            (["--cpu", "1-3"], lambda each: each.get("cpu") == 1),
            (["-e", "syscall", "-p", pid], lambda each: each["event"].startswith("syscall_")
             and each["pid"] == pid),
            (["--from", "20ms", "--to", "0.05s"], lambda each: 20e6 <= each["ts"] - start < 50e6)]:
        assert events(ringside, *arguments, SAMPLE) == list(filter(wants, everything)) != []


def test_a_window_and_a_pid_limit_a_report(ringside, opened):
    trace = opened(SAMPLE)
    start, pid = trace.value("select start_ts from trace_bounds"), trace.value(
        "select pid from process where name glob '*server' order by pid limit 1")
    found = report(ringside, "threads", SAMPLE, "--from", "290ms", "--to", "380ms", "--pid", pid)
    assert {row["tid"]: row["running_ns"] for row in found if row["running_ns"]} == dict(trace.rows(
        f"""select tid, sum(min(ts + dur, {start + 380_000_000}) - max(ts, {start + 290_000_000}))
        from sched join thread using (utid) join process using (upid) where pid = {pid}
            and ts < {start + 380_000_000} and ts + dur > {start + 290_000_000}
            group by tid""")) != {}


def test_a_zipped_file_and_a_pipe_read_alike(ringside, tmp_path):
    (tmp_path / "zipped").write_bytes(gzip.compress(SAMPLE.read_bytes()))
    assert report(ringside, "zipped") == report(ringside, SAMPLE) \
        == report(ringside, "-", input=SAMPLE.read_bytes())


def test_a_cut_file_is_read_up_to_the_cut(ringside, tmp_path):
    data, lengths = SAMPLE.read_bytes(), []
    for size in len(data) // 2, len(data) * 3 // 4, len(data) - 1:
        (tmp_path / "cut").write_bytes(data[:size])
        done = ringside("report", "cut")
        assert "cut short" in done.err and "NOT whole" in done.out
        lengths.append(len(events(ringside, "cut")))
    assert 0 < lengths[0] <= lengths[1] <= lengths[2] == len(events(ringside, SAMPLE))
    (tmp_path / "damaged").write_bytes(data + bytes(100))
    assert "is damaged near byte" in ringside("report", "damaged").err


@pytest.mark.parametrize("data, words", [
    (b"", "is empty"),
    (b"\nhello, world\n" * 100, "not a Perfetto trace"),
    (b'{"traceEvents": []}', "is a trace in Chrome's JSON"),
    (field(1, field(7274, field(1, 3))), "has format 3"),
    (field(1, field(8, 1)) + b"\n" + varint(1 << 40), "limit of 32 MiB"),
    (field(1, field(50, zlib.compress(bytes(40 << 20)))), "would inflate to more than the limit"),
], ids=lambda each: each if isinstance(each, str) else "")
def test_what_is_no_trace_is_refused(ringside, tmp_path, data, words):
    (tmp_path / "file").write_bytes(data)
    for subcommand in "print", "report":
        done = ringside(subcommand, "file", status=1)
        assert words in done.err and done.out == ""


@pytest.mark.parametrize("arguments, status, words", [
    ("report", 2, "needs a trace"), ("report threads", 2, "needs a trace"),
    ("report thread T", 2, "Did you mean 'threads'"), ("report T --from 5x", 2, "with a unit"),
    ("report T --from 2s --to 1s", 2, "not before"), ("report T --from 1h", 1, "past the end"),
    ("report T --folded", 2, "report stacks"), ("report stacks T --group x", 2, "PATTERN=NAME"),
    ("report stacks T --kind lock", 1, "--stacks lock"),
    ("report stacks T --svg T", 2, "overwrite"),
    ("report missing", 1, "No such file"), ("report .", 1, "ringside import"),
    ("print T --cpu x", 2, "not a CPU"), ("print T --pid 0", 2, "not a pid"),
    ("print T --pid x", 1, "has no thread 'x'"), ("report irq T --by-name", 2, "report threads"),
    ("report stacks T --lines", 0, "ringside symbolize"),
    ("report leaks T --kind cpu", 2, "stacks"),
    ("report /dev/zero", 1, "not a Perfetto trace"),
])
def test_mistakes(ringside, arguments, status, words):
    assert words in ringside(*(SAMPLE if word == "T" else word for word in arguments.split()),
                             status=status).err


def offcpu_stacks(ringside, *options):
    return folded(ringside, "offcpu", SAMPLE, *options)


def test_stacks_are_reshaped(ringside):
    plain = offcpu_stacks(ringside)
    assert offcpu_stacks(ringside, "--include", "*futex*", "--exclude", "pthread_join") == {
        stack: weight for stack, weight in plain.items()
        if any("futex" in name for name in stack) and "pthread_join" not in stack} != {}
    grouped = offcpu_stacks(ringside, "--group", "kernel=linux", "--group", "libc.so*=libc")
    assert sum(grouped.values()) == sum(plain.values())
    assert all(stack[-1] == "linux" and stack.count("linux") == 1 for stack in grouped)
    assert any(stack[-2] == "libc" != stack[-3] for stack in grouped)
    without = offcpu_stacks(ringside, "--fold", "*schedule")
    assert sum(without.values()) == sum(plain.values())
    assert not any(name.endswith("schedule") for stack in without for name in stack)


@pytest.mark.parametrize("name", [b"\x1b[2J", b'"\\\n\r', b"<a>&'", b"a;b\n", b"\xff\xc2\x9b\x01",
                                  "\u202e界".encode()])
def test_names_stay_text(ringside, tmp_path, name):
    data = SAMPLE.read_bytes()
    for old in b"worker", b"look up", b"server", b"futex_wait":
        data = data.replace(old, name.ljust(len(old), b"_"))
    (tmp_path / "t").write_bytes(data)
    for kind in "summary", "threads", "requests", "syscalls", "locks", "stacks", "memory":
        text = ringside("report", kind, "t").stdout.decode()
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)
        assert max(map(len, text.splitlines())) <= 100
        report(ringside, kind, "t")
    assert len(ringside("print", "t").stdout.decode().split("\n")) - 1 == len(events(ringside, "t"))
    stacks = ["report", "stacks", "--kind", "offcpu", "t"]
    lines = ringside(*stacks, "--folded").stdout.decode().splitlines()
    original = offcpu_stacks(ringside)
    assert sum(int(line.rsplit(" ", 1)[1]) for line in lines) == sum(original.values())
    assert max(line.count(";") for line in lines) == max(map(len, original)) - 1
    drawing = xml.fromstring(ringside(*stacks, "--svg", "-").stdout)
    assert {each.tag.rpartition("}")[2] for each in drawing.iter()} \
        == {"svg", "style", "rect", "text", "tspan", "g", "title", "script"}
    [script] = drawing.iterfind(".//{*}script")
    clean = xml.fromstring(ringside(*stacks[:-1], SAMPLE, "--svg", "-").stdout)
    assert script.text == clean.find("{*}script").text
    for command in ("diff", SAMPLE, "t"), ("check", "t", "--max", "cpu.max:[!k]?????=1h"):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]",
                             ringside(*command).stdout.decode())
    xml.fromstring(ringside("check", "t", "--max", "slice.max=1h", "--junit", "-").stdout)


def foreign_trace(is_compact):
    """Returns a file as Perfetto's recorder writes one: a CPU at a time, and the processes last.
    The numbers are fields of proto/trace.proto."""
    chance, packets = random.Random(3), []
    for cpu in 0, 1:
        time, running, plain, columns = 10 ** 9 + cpu, 0, b"", [b""] * 7
        last = 0
        for _ in range(200):
            def event(number, *fields):
                nonlocal time, plain
                time += chance.randrange(2, 50_000, 2)
                plain += field(2, field(1, time) + field(2, running) + field(number, b"".join(
                    field(place, value) for place, value in enumerate(fields, 1))))

            following = chance.choice([tid for tid in (0, 10 + cpu, 20 + cpu) if tid != running])
            name, state = f"t{following}".encode(), chance.choice([0, 1, 2, 256]) * bool(running)
            event(20, name, following, 120, 1, cpu)
            event(36, 5, b"eth0")
            event(37, 5, 1)
            if running:
                event(329, 1)
                event(330, 1, chance.choice([10, (1 << 64) - 11]))
            if is_compact:
                time += 2
                for place, value in (1, time - last), (2, state), (3, following), (4, 120), \
                        (6, following // 10):
                    columns[place] += varint(value)
                last = time
            else:
                event(4, f"t{running}".encode(), running, 120, state, name, following, 120)
            running = following
        names = b"".join(field(5, f"t{tid}".encode()) for tid in (0, 10 + cpu, 20 + cpu))
        compact = names + b"".join(field(place, columns[place]) for place in (1, 2, 3, 4, 6))
        packets.append(field(1, field(1, cpu) + plain + (field(4, compact) if is_compact else b"")))
    system = field(45, field(1, field(1, b"Linux") + field(3, b"6.1.0") + field(4, b"x86_64")))
    tree = field(2, field(2, field(1, 21) + field(3, 11))
                 + field(1, field(1, 11) + field(3, b"t11")))
    return b"".join(field(1, packet) for packet in [system, *packets, tree])


@pytest.mark.parametrize("is_compact", [False, True])
def test_a_file_of_perfettos_own_recorder(ringside, processor, tmp_path, is_compact):
    (tmp_path / "theirs").write_bytes(foreign_trace(is_compact))
    processor.load(tmp_path / "theirs")
    assert_scheduling_agrees(
        processor, {kind: report(ringside, kind, "theirs") for kind in SCHEDULING_REPORTS})
    assert tally_rows(report(ringside, "syscalls", "theirs")["calls"], "name") == tallies(
        ((name,), ts, dur) for name, ts, dur in processor.rows(
            "select name, ts, dur from slice where name = 'sys_write'"))
    assert {row["tid"] for row in report(ringside, "threads", "-p", 11, "theirs")} == {11, 21}
    for kind in "block", "memory", "probes", "requests", "stacks":
        assert "only scheduling" in ringside("report", kind, "theirs", status=1).err
    assert "any loss is not known" in ringside("report", "theirs").out
    assert "another recorder's" in ringside("cut", "theirs", "-o", "new", status=1).err


def test_print_tells_a_typo_from_an_absent_event(ringside):
    for typo, meant in ("sched_swich", "sched_switch"), ("sys_opnat", "sys_openat"):
        assert f"Did you mean '{meant}'" in ringside("print", "-e", typo, SAMPLE, status=2).err
    assert "'vmalloc' was not recorded" in ringside("print", "-e", "vmalloc", SAMPLE).err
    assert "no event, group or slice is called" in ringside("print", "-e", "my frame", SAMPLE).err
    assert ringside("print", "-e", "sys_reboot", SAMPLE).err.count("\n") == 1


def test_print_escapes_quotes(ringside, tmp_path):
    (tmp_path / "log.jsonl").write_text(json.dumps(
        {"time": "2026-01-01T00:00:00Z", "name": "n", "a": 'say "hi" b=\\', "c": 'x"y'}))
    ringside("import", "log.jsonl", "-o", "log")
    assert shlex.split(ringside("print", "log").out)[-2:] == ['a=say "hi" b=\\', 'c=x"y']


def ftrace_file(*cpus):
    """Each CPU has a list of events: a time in us, a tid, an FtraceEvent's field, and fields."""
    def event(time, tid, kind, fields):
        return field(2, field(1, 10**9 + time * 1000) + field(2, tid)
                     + field(kind, b"".join(field(*each) for each in fields.items())))

    return b"".join(field(1, field(1, field(1, cpu) + b"".join(event(*each) for each in events)))
                    for cpu, events in enumerate(cpus))


def switch(time, tid, state, next_tid):
    return time, tid, 4, {2: tid, 4: state, 5: b"t%d" % next_tid, 6: next_tid}


def early_waking_file(wakings):
    return ftrace_file(
        [switch(0, 0, 0, 10), switch(1000, 10, 1, 30), switch(51_000, 30, 0, 10)],
        [switch(0, 0, 0, 20), *((time, 20, 20, {1: b"t10", 2: 10}) for time in wakings)])


@pytest.mark.parametrize("wakings, runnable_us", [([950], 50_000), ([950, 41_000], 10_000)])
def test_another_tracers_early_waking(ringside, tmp_path, wakings, runnable_us):
    """A waking before the switch counts, unless another one shows that the thread did sleep."""
    (tmp_path / "t").write_bytes(early_waking_file(wakings))
    [row] = report(ringside, "threads", "-p", 10, "t")
    assert row["runnable_ns"] == runnable_us * 1000


def test_another_tracers_preempted_softirq(ringside, tmp_path):
    (tmp_path / "t").write_bytes(ftrace_file([
        switch(0, 0, 0, 10), (100, 10, 24, {1: 3}), switch(150, 10, 0x100, 30),
        switch(5000, 30, 1, 10), (5020, 10, 25, {1: 3})]))
    [row] = report(ringside, "irq", "t")
    assert (row["name"], row["count"], row["total_ns"]) == ("NET_RX", 1, 70_000)
