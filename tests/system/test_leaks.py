# SPDX-License-Identifier: MIT
"""record --leaks and report leaks, against a program's own count of what it holds."""
import json
import re
from collections import Counter

import pytest

from harness.host import PROJECT, run
from stacks import compile_special
from support import ALL_BUT_ARMHF, MS

SOURCE = PROJECT / "tests/special/leaky.c"
CPP = "g++", "-O2", "-g", "-pthread", "-x", "c++", SOURCE, "-x", "none"


def leaks(ringside, trace, *options, unseen=0):
    done = ringside("report", "leaks", "--json", trace, *options)
    if unseen:
        assert f"warning: {unseen} allocations are left out" in done.err
    else:
        assert not done.err
    return json.loads(done.out)["leaks"]


def assert_equals_own_count(ringside, job, unseen=0):
    own = {name: (int(size), int(count))
           for name, size, count in map(str.split, job.out.splitlines())}
    rows = leaks(ringside, job.folder / "trace.pftrace", unseen=unseen)
    sizes, counts = Counter(), Counter()
    for row in rows:
        assert "tidy" not in row["stack"] and not re.match("operator|_Zn", row["stack"])
        for site in re.findall(r"\bleak_\w+", row["stack"]):
            sizes[site] += row["held_bytes"]
            counts[site] += row["objects"]
    assert len(own) >= 14 and {site: (sizes[site], counts[site]) for site in sizes} == own
    return rows


@pytest.mark.only(*ALL_BUT_ARMHF)
def test_a_c_program(guest, kernel, ringside, load, tmp_path):
    program = compile_special(tmp_path, "leaky", "-D_GNU_SOURCE", "-pthread",
                              for_kernel=kernel.name)
    job = guest.run(f"cp {guest.share(program)} .; ringside record --leaks -- ./leaky; rm leaky")
    assert "warning" not in job.err
    # In glibc before 2.34, the first malloc(), realloc() and memalign() jump to a hook.
    unseen = 3 if kernel.base_suite == "bullseye" else 0
    rows = assert_equals_own_count(ringside, job, unseen)
    trace = load(job)
    ends = trace.column("""select ts + dur from slice
        where name = 'calloc' and extract_arg(arg_set_id, 'debug.arg1') = 11 order by ts""")
    [row] = [row for row in rows if row["stack"].startswith("leak_calloc < main")]
    assert row["oldest_ns"] - row["newest_ns"] == ends[-1] - ends[0] >= 40 * MS

    recorded = job.folder / "trace.pftrace"
    folded = ringside("report", "leaks", "--folded", recorded).out
    assert re.search(r"^leaky;.*;main;leak_wrapped;checked_malloc;\w*malloc 15000$", folded, re.M)
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) \
        == sum(row["held_bytes"] for row in rows)
    # Another thread frees what the first has allocated, whichever threads are asked for.
    [tid] = trace.column("select tid from thread where name = 'leaky' and is_main_thread")
    assert not [row for row in leaks(ringside, recorded, "-p", tid, unseen=unseen)
                if "tidy" in row["stack"]]
    ringside("check", recorded, "--max", "leak.total:leak_malloc=500", "--min",
             "leak.total:leak_malloc=500", "--max", "leak.total:tidy_later=0")


@pytest.mark.only("6.12")
@pytest.mark.parametrize("linking", ["-static-libstdc++", "-static", "allocator"])
def test_a_cpp_program(guest, ringside, tmp_path, linking):
    files, flags = [tmp_path / "leaky"], [linking]
    if linking == "allocator":
        files.append(tmp_path / "libown.so")
        run(*CPP, "-DALLOCATOR", "-shared", "-fPIC", "-Wl,--as-needed",
            "-fno-optimize-sibling-calls", "-o", files[1])
        flags = ["-DHAS_ALLOCATOR", f"-L{tmp_path}", "-lown", "-static-libstdc++"]
    run(*CPP, *flags, "-o", files[0])
    job = guest.run(f"""cp {" ".join(map(guest.share, files))} .
        LD_LIBRARY_PATH=. ringside record --leaks -- ./leaky""")
    assert_equals_own_count(ringside, job)
    sites = json.loads(ringside("report", "memory", "--json", job.folder / "trace.pftrace").out)
    assert [row["outstanding_bytes"] for row in sites["sites"]
            if row["call_site"] == "leak_new"] == [20000]

    ringside("symbolize", job.folder / "trace.pftrace", "--sysroot", ".", "-o", "named")
    line = next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                if text.startswith("LEAK(leak_new,"))
    for kind in "leaks", "memory", "stacks":
        assert f"leak_new (leaky.c:{line})" in ringside(
            "report", kind, "--lines", "--json", "named").out


@pytest.mark.only("6.12")
def test_a_running_process_by_name(guest, ringside, tmp_path):
    """What the shell holds until it runs the program is no leak."""
    program = compile_special(tmp_path, "leaky", "-D_GNU_SOURCE", "-pthread", for_kernel="6.12")
    job = guest.run(f"""cp {guest.share(program)} .; mkfifo go
        cp $(which pipe) idler; ./idler terminal sh -c 'read line <go; exec ./leaky' >log &
        await running 1 idler
        ringside record --leaks -p 'idle?' --background
        echo >go; wait $!; ringside stop; tr -d '\\r' <log; rm idler leaky go
        fails 2 ringside record --leaks -d 1s
        fails 2 ringside record -p no-such-name -d 1s""")
    assert_equals_own_count(ringside, job)
    assert "--leaks follows a program" in job.err
    assert "no running process or thread has that name" in job.err


@pytest.mark.only("6.12", "latest", "6.12-rt", "6.12-arm64")
def test_the_kernel(driven, ringside):
    """The pages behind a vmalloc are not counted again."""
    job = driven.run(
        "ringside record --stacks alloc -p command -- sh -c 'echo leak 5 >/dev/gadget'")
    rows = [row for row in leaks(ringside, job.folder / "trace.pftrace")
            if "gadget_leak" in row["stack"] and row["held_bytes"] > 100_000]
    assert [(row["held_bytes"], row["objects"], row["allocator"]) for row in rows] \
        == [(5 << 20, 5, "vmalloc")]
    assert rows[0]["stack"].startswith("gadget_leak")


@pytest.mark.only("6.12-armhf")
def test_where_returns_cannot_be_probed(guest):
    job = guest.run("fails 125 ringside record --leaks -- true; test ! -e trace.pftrace")
    assert "Thumb code" in job.err or "needs the result of malloc" in job.err
