# SPDX-License-Identifier: MIT
"""report requests on more unfinished flows than it keeps in memory."""
import random

import pytest

from harness import build
from harness.host import run
from truth import report

MS = 1_000_000


def write_log(path, count):
    """Each flow has a slice at the start, and some have one more, long after. Every tenth row has
    no flow. Returns the length of each request, by its name and flow."""
    chance = random.Random(1)
    lengths, late_rows = {}, []
    with open(path, "w") as log:
        log.write("time_ns,name,duration_ns,flow\n")
        for serial in range(count):
            flow = (serial + 1) * bool(serial % 10)
            start, length = (serial + 1) * MS, chance.randrange(1, MS)
            log.write(f"{start},r{serial % 999},{length},{flow or ''}\n")
            if flow and serial % 50 == 1:
                length = count * MS + chance.randrange(MS // 2)
                late_rows.append(f"{start + length - 9},late,9,{flow}\n")
            lengths[start, f"r{serial % 999}", flow] = length
        log.writelines(late_rows)
    return lengths


def test_several_replays_give_the_whole_answer(ringside, tmp_path):
    lengths = write_log(tmp_path / "log", 120_000)
    ringside("import", "log", "-o", "trace")
    slowest = sorted(lengths.items(), key=lambda each: (-each[1], each[0]))[:10_000]
    # A log without dates starts at 1 s. Row by row, a failure is quick to show.
    for row, expected in zip(report(ringside, "requests", "trace"), slowest, strict=True):
        assert ((row["ts"] - 1000 * MS, row["name"], row["flow"]), row["total_ns"]) == expected


@pytest.mark.long
def test_a_million_flows_take_little_memory(tmp_path):
    """The sanitizers' own memory would hide ours."""
    program = build.make_programs("host", "collector") / "ringside"
    write_log(tmp_path / "log", 1_000_000)
    run(program, "import", tmp_path / "log", "-o", tmp_path / "trace")
    run("time", "-o", tmp_path / "kib", "-f", "%M",
        program, "report", "requests", tmp_path / "trace")
    assert int((tmp_path / "kib").read_text()) < 64 << 10
