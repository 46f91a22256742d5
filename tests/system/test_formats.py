# SPDX-License-Identifier: MIT
"""A trace of each format version, as it was written then. They are of examples/server.c."""
import json
import re
from pathlib import Path

import pytest

from harness.host import PROJECT
from support import UNNAMED_THREADS, is_whole, own_packets

FORMATS = Path(__file__).parents[1] / "formats"
ROWS = {1: {"sched": 125, "slice": 846, "flow": 24, "counter": 429, "thread": 70,
            "perf_sample": 28},
        2: {"sched": 577, "slice": 3125, "flow": 24, "counter": 631, "thread": 71,
            "perf_sample": 37}}


def test_the_present_version_has_a_trace():
    header = (PROJECT / "collector/perfetto/trace_info.h").read_text()
    assert int(re.search(r"TRACE_FORMAT_VERSION (\d+)", header)[1]) == max(ROWS)


@pytest.mark.parametrize("version", ROWS)
def test_it_opens_whole(processor, version):
    path = FORMATS / f"v{version}.pftrace"
    processor.load(path)
    assert own_packets(path)[0][1] == [version] and is_whole(path)
    assert processor.problems() == [] and processor.rows(UNNAMED_THREADS) == []
    assert {table: processor.value(f"select count(*) from {table}")
            for table in ROWS[version]} == ROWS[version]


def calls_in_perfetto(processor, path):
    processor.load(path)
    return [tuple(row) for row in processor.rows(
        "select ts, name from slice where name glob 'sys_*' order by ts")]


def calls_in_print(ringside, path):
    events = map(json.loads, ringside("print", "--json", path).out.splitlines())
    return [(each["ts"], each["name"]) for each in events if each["event"] == "syscall_entry"]


@pytest.mark.parametrize("version", ROWS)
def test_it_and_its_copy_have_the_times_that_perfetto_reads(processor, ringside, tmp_path, version):
    path = FORMATS / f"v{version}.pftrace"
    calls = calls_in_perfetto(processor, path)
    assert calls_in_print(ringside, path) == calls != []
    ringside("cut", path, "--from", "0s", "-o", "copy")
    assert calls_in_perfetto(processor, tmp_path / "copy") == calls


def test_in_perfetto_joined_files_each_have_their_own_clocks(processor, ringside, tmp_path):
    first, second, joined = tmp_path / "first", tmp_path / "second", tmp_path / "joined"
    ringside("cut", FORMATS / "v2.pftrace", "--to", "300ms", "-o", first)
    ringside("cut", FORMATS / "v2.pftrace", "--from", "400ms", "-o", second)
    joined.write_bytes(first.read_bytes() + second.read_bytes())
    before, after = calls_in_perfetto(processor, first), calls_in_perfetto(processor, second)
    assert before and after
    times = [ts for ts, _ in calls_in_perfetto(processor, joined)]
    assert times == [ts for ts, _ in before + after]
