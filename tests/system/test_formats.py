# SPDX-License-Identifier: MIT
"""A trace of each format version, as it was written then. They are of examples/server.c."""
import re
from pathlib import Path

import pytest

from harness.host import PROJECT
from support import UNNAMED_THREADS, is_whole, own_packets

FORMATS = Path(__file__).parents[1] / "formats"
ROWS = {1: {"sched": 125, "slice": 846, "flow": 24, "counter": 429, "thread": 70,
            "perf_sample": 28}}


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
