# SPDX-License-Identifier: MIT
"""The import of a trace.dat that the real trace-cmd has recorded."""
import re

import pytest

from harness.guest import in_guest
from support import printed, requests, slices
from test_any_event import FIELDS, FRAME, frame

CPU_TIME = """select tid, sum(dur) from sched join thread using (utid)
    where name = 'load' and dur > 0 group by tid"""


@pytest.mark.only("6.12")
def test_a_trace_dat_agrees_with_our_own_recording(boot, kernel, gadget, load, ringside):
    """The guest counts instructions, so no stall can come between the two tracers' probes."""
    guest = boot(private=True, cpus=1, counts_instructions=True)
    root = in_guest(kernel.userland("trace-cmd", "trace-cmd"))
    job = guest.run(f"""
        {gadget(guest)}; modprobe null_blk
        tc() {{ /lib/ld-linux-* --library-path {root}/usr/lib/{kernel.arch.triplet} \\
            {root}/usr/bin/trace-cmd "$@"; }}
        tc start -C mono -b 8192 -e sched -e task -e irq -e block -e workqueue -e gadget
        ringside record -e '+gadget:*' -- sh -c '
            load compute 300 & load block 20; wait
            echo frames 8 >/dev/gadget; echo transfer 1 >/dev/gadget
            echo hello >/sys/kernel/tracing/trace_marker'
        tc stop; tc extract -o trace.dat; tc report -i trace.dat | grep -c '\\[000\\]' >count
    """, 600)
    done = ringside("import", job.folder / "trace.dat", "-o", job.folder / "theirs")
    assert f"Read {int(job.text('count')):,} events" in done.err

    ours = dict(load(job).rows(CPU_TIME))
    trace = load(job, "theirs")
    assert len(ours) == 2 and dict(trace.rows(CPU_TIME)) == pytest.approx(ours, rel=0.01)
    assert [{name: getattr(each, name) for name in FIELDS}
            for each in slices(trace, f"name = '{FRAME}'", *FIELDS)] == list(map(frame, range(8)))
    assert [each.bytes for each in slices(trace, "name = 'gadget:gadget_dma'", "bytes")] \
        == [100, 200]
    [disk] = {each["args"]["dev_name"]
              for each in printed(ringside, job, "-e", "block_rq_issue", name="theirs")}
    assert [each.bytes for each in requests(trace, disk)] == [4096] * 20

    # It has no wall clock, but its times count from the same boot.
    ringside("merge", job.folder / "trace.pftrace", job.folder / "theirs", "-o", job.folder / "m")
    first, second = (each["ts"] for each in printed(ringside, job, "-e", "hello", name="m"))
    assert second - first < 20_000

    cut = job.folder / "cut.dat"
    cut.write_bytes((job.folder / "trace.dat").read_bytes()[:3000])
    assert re.search("damaged", ringside("import", cut, "-o", "x", status=1).err)
